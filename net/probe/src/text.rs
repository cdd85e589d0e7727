//! Texts on their way from C, and back.

use std::ffi::{CStr, c_char};

use arrayvec::ArrayString;

use crate::status::{Failure, Outcome};

/// It lies in its event, so that a report allocates nothing.
pub(crate) type Name = ArrayString<64>;

pub(crate) fn cut(text: &str) -> Name {
    let mut name = Name::new();
    name.push_str(&text[..text.floor_char_boundary(name.capacity())]);
    name
}

/// # Safety
/// `text` is null, or a C string that outlives the result.
pub(crate) unsafe fn optional<'a>(text: *const c_char) -> Result<Option<&'a str>, Failure> {
    if text.is_null() {
        return Ok(None);
    }

    match unsafe { CStr::from_ptr(text) }.to_str() {
        Ok("") | Err(_) => Err(Failure::BadText),
        Ok(text) => Ok(Some(text)),
    }
}

/// # Safety
/// `text` is null or a C string.
pub(crate) unsafe fn name(text: *const c_char) -> Result<Name, Failure> {
    unsafe { optional(text) }?.map(cut).ok_or(Failure::Null)
}

/// # Safety
/// `buffer` is null, or has room for `size` bytes.
pub(crate) unsafe fn copy_out(text: &str, buffer: *mut c_char, size: usize) -> Outcome {
    if buffer.is_null() {
        return Err(Failure::Null);
    }
    if text.len() >= size {
        return Err(Failure::BadValue);
    }

    unsafe {
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        buffer.add(text.len()).write(0);
    }
    Ok(())
}
