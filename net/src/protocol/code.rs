//! A short code: digits that stand for an invite, on a LAN or at a relay.

use std::fmt;

use ring::digest;

use crate::base::{Identity, PlayerKey};

const SECRET_PART: u32 = 1_000_000;
const MEETING_PART: u32 = 10_000_000;
const DIGITS_FOR_THE_LAN: usize = 8;
const DIGITS_FOR_A_RELAY: usize = 15;

/// Digits that get a guest an invite: eight, such as `4821 7730`, from a host on the same network,
/// or fifteen from one that also waits at a relay.
///
/// The last six are proved as a password is, and are never sent. The two before them come from the
/// host's key, so that only likely hosts on a LAN are asked. At a relay, the first nine name where to meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code {
    meeting: Option<u32>,
    last_eight: u32,
}

fn prefix(host: PlayerKey) -> u32 {
    u32::from(u16::from_le_bytes([host.as_bytes()[0], host.as_bytes()[1]])) % 100
}

impl Code {
    pub(crate) fn new(host: PlayerKey, random: u32, for_a_relay: Option<u32>) -> Self {
        Self {
            meeting: for_a_relay.map(|random| random % MEETING_PART),
            last_eight: prefix(host) * SECRET_PART + random % SECRET_PART,
        }
    }

    /// Whether it also works for those who share the host's relay.
    pub fn is_for_a_relay(self) -> bool {
        self.meeting.is_some()
    }

    pub(crate) fn may_be_of(self, host: PlayerKey) -> bool {
        self.last_eight / SECRET_PART == prefix(host)
    }

    /// The endpoint at which the host waits. Anyone can pose as it, and gets one guess at the rest by that.
    pub(crate) fn meeting_place(self) -> Option<Identity> {
        let name = format!("partyline code {} {}", self.meeting?, self.last_eight / SECRET_PART);
        let secret = digest::digest(&digest::SHA256, name.as_bytes());
        Some(Identity::from_secret(secret.as_ref().try_into().ok()?))
    }

    /// None if it does not look like a code, and an error if it has too few digits or too many.
    pub(crate) fn read(text: &str) -> Option<Result<Self, &'static str>> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\"'<>.“”".contains(c));
        let digits: String = text.chars().filter(|c| !c.is_whitespace() && *c != '-').collect();
        if digits.is_empty() || !digits.bytes().all(|c| c.is_ascii_digit()) {
            return None;
        }
        if ![DIGITS_FOR_THE_LAN, DIGITS_FOR_A_RELAY].contains(&digits.len()) {
            return Some(Err("a code has eight digits, or fifteen"));
        }

        let (meeting, last_eight) = digits.split_at(digits.len() - DIGITS_FOR_THE_LAN);
        Some(Ok(Self { meeting: meeting.parse().ok(), last_eight: last_eight.parse().ok()? }))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { meeting, last_eight } = self;
        let Some(meeting) = meeting else {
            return write!(formatter, "{:04} {:04}", last_eight / 10_000, last_eight % 10_000);
        };
        let digits = format!("{meeting:07}{last_eight:08}");
        write!(formatter, "{} {} {}", &digits[..5], &digits[5..10], &digits[10..])
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Code(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_reads_back_and_its_meeting_place_tells_nothing_of_its_secret() {
        let host = PlayerKey::from_bytes([0; 32]);
        for code in
            [Code::new(host, 7, None), Code::new(host, 7, Some(0)), Code::new(host, 7, Some(9))]
        {
            assert_eq!(Code::read(&code.to_string()), Some(Ok(code)));
        }

        let place =
            |secret, meeting| Code::new(host, secret, Some(meeting)).meeting_place().unwrap().key();
        assert_eq!(place(1, 5), place(2, 5));
        assert_ne!(place(1, 5), place(1, 6));
    }
}
