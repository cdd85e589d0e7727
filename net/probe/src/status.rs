//! What a call gives back.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::*;

pub(crate) enum Failure {
    Pending,
    Stopped,
    Full,
    Null,
    BadText,
    BadValue,
    Failed(String),
}

pub(crate) type Outcome = Result<(), Failure>;

impl Failure {
    pub fn of(error: impl ToString) -> Self {
        Self::Failed(error.to_string())
    }
}

thread_local! {
    #[allow(clippy::missing_const_for_thread_local, reason = "clippy misses the `const` when it checks for MinGW")]
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(crate) fn last_error() -> String {
    LAST_ERROR.with_borrow(Clone::clone)
}

/// Runs a call, and keeps any panic from the caller.
pub(crate) fn guarded(call: impl FnOnce() -> Outcome) -> i32 {
    let outcome = catch_unwind(AssertUnwindSafe(call));

    match outcome.unwrap_or_else(|_| Err(Failure::of("The probe has a bug, and this call failed.")))
    {
        Ok(()) => PARTYLINE_PROBE_OK,
        Err(Failure::Pending) => PARTYLINE_PROBE_PENDING,
        Err(Failure::Stopped) => PARTYLINE_PROBE_STOPPED,
        Err(Failure::Full) => PARTYLINE_PROBE_FULL,
        Err(Failure::Null) => PARTYLINE_PROBE_NULL,
        Err(Failure::BadText) => PARTYLINE_PROBE_BAD_TEXT,
        Err(Failure::BadValue) => PARTYLINE_PROBE_BAD_VALUE,
        Err(Failure::Failed(why)) => {
            // A thread that is ending has nowhere to keep it.
            LAST_ERROR.try_with(|last| last.replace(why)).ok();
            PARTYLINE_PROBE_FAILED
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guarded(|| panic!("planted")), PARTYLINE_PROBE_FAILED);
        assert!(last_error().contains("bug"));
    }
}
