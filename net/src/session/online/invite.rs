//! An invite: a link with a host's key and addresses.

use std::{fmt, net::SocketAddr, str::FromStr};

use data_encoding::BASE32_NOPAD;

use crate::{PlayerKey, SessionError, codec, limits};

const SCHEME: &str = "partyline://";
const FORMAT: u8 = 1;
const CHECKSUM_BYTES: usize = 3;

/// A link that leads to one host. Whoever follows it checks the host's key.
///
/// It is base 32, so it survives a change of letter case, being wrapped over lines, and
/// punctuation around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    key: PlayerKey,
    addresses: Vec<SocketAddr>,
}

impl Invite {
    pub(crate) fn new(key: PlayerKey, addresses: &[SocketAddr]) -> Self {
        // A link-local address means nothing without its interface, which is the reader's to know.
        let portable =
            |a: &&SocketAddr| !matches!(a, SocketAddr::V6(v6) if v6.ip().is_unicast_link_local());
        Self { key, addresses: addresses.iter().filter(portable).take(8).copied().collect() }
    }

    /// The host's key.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// The host's addresses.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    pub(crate) fn looks_like(text: &str) -> bool {
        squeeze(text).contains(SCHEME)
    }
}

fn squeeze(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).collect::<String>().to_lowercase()
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let [a, b, c, ..] = codec::hash(bytes).to_le_bytes();
    [a, b, c]
}

impl fmt::Display for Invite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let body = codec::encode_own(&(self.key, &self.addresses));
        // The length tells a link that was cut off from one with a typo.
        let mut bytes = [&[FORMAT, body.len() as u8], &body[..]].concat();
        bytes.extend(checksum(&bytes));
        write!(formatter, "{SCHEME}{}", BASE32_NOPAD.encode(&bytes).to_lowercase())
    }
}

impl FromStr for Invite {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let bad = |why: &str| SessionError::BadInvite(why.into());
        let (typo, cut_off) = (|| bad("it has a typo"), || bad("its end is cut off"));
        let text = squeeze(text);
        let (_, rest) =
            text.split_once(SCHEME).ok_or_else(|| bad("it does not start with partyline://"))?;
        let code: Vec<u8> = rest
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_uppercase())
            .collect();
        let head = BASE32_NOPAD.decode(code.get(..8).ok_or_else(cut_off)?).map_err(|_| typo())?;
        let length = BASE32_NOPAD.encode_len(2 + usize::from(head[1]) + CHECKSUM_BYTES);
        let bytes =
            BASE32_NOPAD.decode(code.get(..length).ok_or_else(cut_off)?).map_err(|_| typo())?;
        let (content, _) = bytes
            .split_last_chunk()
            .filter(|(content, sum)| checksum(content) == **sum)
            .ok_or_else(typo)?;
        if content[0] != FORMAT {
            return Err(bad("it is from a newer version of Partyline"));
        }
        let (key, mut addresses): (_, Vec<_>) =
            codec::decode_own(&content[2..]).map_err(|_| typo())?;
        addresses.truncate(limits::ADDRESSES_PER_HOST);
        Ok(Self { key, addresses })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invite() -> Invite {
        let addresses = ["192.0.2.7:7643".parse().unwrap(), "[2001:db8::1]:7643".parse().unwrap()];
        Invite::new(PlayerKey::from_bytes([9; 32]), &addresses)
    }

    #[test]
    fn it_survives_a_chat_program() {
        let link = invite().to_string();
        let (head, tail) = link.split_at(40);
        for mangled in [
            link.to_uppercase(),
            format!("<{head}\r\n {tail}>."),
            format!("join \"{link}\" now"),
            format!("{link} see you"),
        ] {
            assert_eq!(mangled.parse(), Ok(invite()), "{mangled}");
        }
    }

    #[test]
    fn a_typo_and_a_cut_are_told_apart() {
        let link = invite().to_string();
        let message = |text: &str| text.parse::<Invite>().unwrap_err().to_string();
        assert!(message(&link[..link.len() - 3]).contains("cut off"));
        assert!(message(&format!("{}7{}", &link[..30], &link[31..])).contains("typo"));
    }
}
