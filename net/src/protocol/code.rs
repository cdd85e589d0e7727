//! A short code: eight digits that stand for an invite on a LAN.

use std::fmt;

use crate::base::PlayerKey;

const SECRET_PART: u32 = 1_000_000;

/// Eight digits, such as `4821 7730`, that get a guest an invite from a host on the same network.
///
/// The first two come from the host's key, so that only likely hosts are asked. The rest is proved
/// as a password is, and is never sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code(u32);

fn prefix(host: PlayerKey) -> u32 {
    u32::from(u16::from_le_bytes([host.as_bytes()[0], host.as_bytes()[1]])) % 100
}

impl Code {
    pub(crate) fn new(host: PlayerKey, random: u32) -> Self {
        Self(prefix(host) * SECRET_PART + random % SECRET_PART)
    }

    pub(crate) fn may_be_of(self, host: PlayerKey) -> bool {
        self.0 / SECRET_PART == prefix(host)
    }

    /// None if it does not look like a code, and an error if it has too few digits or too many.
    pub(crate) fn read(text: &str) -> Option<Result<Self, &'static str>> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\"'<>.“”".contains(c));
        let digits: String = text.chars().filter(|c| !c.is_whitespace() && *c != '-').collect();
        let is_digits = !digits.is_empty() && digits.bytes().all(|c| c.is_ascii_digit());
        let code = digits.parse().ok().filter(|_| digits.len() == 8).map(Self);
        is_digits.then_some(code.ok_or("a code has eight digits"))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:04} {:04}", self.0 / 10_000, self.0 % 10_000)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Code(..)")
    }
}
