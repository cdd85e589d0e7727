//! An invite: a link with a host's key and addresses, and a secret.

use std::{fmt, net::SocketAddr, str::FromStr};

use data_encoding::BASE32_NOPAD;

use super::{account::Account, messages::Secret, target::Target};
use crate::base::{PlayerKey, SessionError, Text, codec, limits};

const SCHEME: &str = "partyline://";
const FORMAT: u8 = 1;
/// The format, the length, and a check on the length.
const HEAD_BYTES: usize = 3;
const CHECKSUM_BYTES: usize = 3;
/// With these, the longest invite's length fits a byte.
const MOST_ADDRESSES: usize = 6;
pub(crate) const LONGEST_PUBLIC_NAME: usize = 64;

/// A link that leads to one host. Whoever follows it checks the host's key.
///
/// It is base 32, so it survives a change of letter case, being wrapped over lines, and
/// punctuation around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    key: PlayerKey,
    addresses: Vec<SocketAddr>,
    /// The host name or address and the port that the host added.
    pub(crate) public: Option<(String, u16)>,
    pub(crate) secret: Option<Secret>,
}

impl Invite {
    pub(crate) fn new(key: PlayerKey, addresses: &[SocketAddr]) -> Self {
        // A link-local address means nothing without its interface, which is the reader's to know.
        let portable =
            |a: &&SocketAddr| !matches!(a, SocketAddr::V6(v6) if v6.ip().is_unicast_link_local());
        Self {
            key,
            addresses: addresses.iter().filter(portable).take(MOST_ADDRESSES).copied().collect(),
            public: None,
            secret: None,
        }
    }

    /// The host's key.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// The host's addresses.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Says whether a text can be a [public address](crate::HostOptions::public_address).
    pub fn check_public_address(text: &str) -> Result<(), SessionError> {
        read_public_address(text).map(drop)
    }

    /// The same without its secret, for those whom the host lets in anyway.
    pub fn without_secret(&self) -> Self {
        Self { secret: None, ..self.clone() }
    }

    /// The same with only the host's account for an address, which keeps its IP addresses private.
    pub fn through(&self, account: Account) -> Self {
        Self { addresses: vec![account.address()], public: None, ..self.clone() }
    }

    /// Whether it has only addresses that cannot be reached from another network.
    pub fn is_lan_only(&self) -> bool {
        // A home's global IPv6 addresses are nearly always behind its firewall.
        let is_public = |address: &SocketAddr| match address {
            SocketAddr::V4(v4) => {
                !(v4.ip().is_private() || v4.ip().is_loopback() || v4.ip().is_link_local())
            }
            SocketAddr::V6(_) => Account::at(*address).is_some(),
        };
        self.public.is_none() && !self.addresses.iter().any(is_public)
    }

    /// Whether a text has an invite in it, sound or not.
    pub fn looks_like(text: &str) -> bool {
        squeeze(text).contains(SCHEME)
    }
}

impl From<&Invite> for Target {
    fn from(invite: &Invite) -> Self {
        Self {
            name: invite.public.clone(),
            secret: invite.secret,
            ..Self::with_key(invite.key, &invite.addresses)
        }
    }
}

fn squeeze(text: &str) -> String {
    // Chat programs break long words with invisible characters, and mail quotes each line.
    let is_padding = |c: char| {
        c.is_whitespace()
            || matches!(c, '>' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    text.chars().filter(|c| !is_padding(*c)).collect::<String>().to_lowercase()
}

fn length_check(length: u8) -> u8 {
    length.wrapping_mul(167) ^ 0x5a
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let [a, b, c, ..] = codec::hash(bytes).to_le_bytes();
    [a, b, c]
}

impl fmt::Display for Invite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let body = codec::encode_own(&(self.key, &self.addresses, &self.public, self.secret));
        // The length tells a link that was cut off from one with a typo.
        let mut bytes =
            [&[FORMAT, body.len() as u8, length_check(body.len() as u8)], &body[..]].concat();
        bytes.extend(checksum(&bytes));
        write!(formatter, "{SCHEME}{}", BASE32_NOPAD.encode(&bytes).to_lowercase())
    }
}

impl FromStr for Invite {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let bad = |why: &str| SessionError::BadInvite(why.into());
        let typo = || bad("it has a typo");
        let cut_off = || bad("its end is cut off");
        let text = squeeze(text);
        let (_, rest) =
            text.split_once(SCHEME).ok_or_else(|| bad("it does not start with partyline://"))?;
        let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric());
        let code = words.next().unwrap_or_default().to_ascii_uppercase().into_bytes();
        let after = words.next().map_or(0, str::len);
        let head = BASE32_NOPAD.decode(code.get(..8).ok_or_else(cut_off)?).map_err(|_| typo())?;
        let length = BASE32_NOPAD.encode_len(HEAD_BYTES + usize::from(head[1]) + CHECKSUM_BYTES);

        if head[2] != length_check(head[1]) {
            return Err(typo());
        }

        // A stray sign in the middle is a typo, and not the end.
        if code.len() < length && after > 0 && (length - 1..=length).contains(&(code.len() + after))
        {
            return Err(typo());
        }

        // With one letter missing it may have been dropped anywhere.
        if code.len() + 1 == length {
            return Err(bad("a character is missing, by a typo or because its end is cut off"));
        }

        let bytes =
            BASE32_NOPAD.decode(code.get(..length).ok_or_else(cut_off)?).map_err(|_| typo())?;
        let (content, _) = bytes
            .split_last_chunk()
            .filter(|(content, sum)| checksum(content) == **sum)
            .ok_or_else(typo)?;
        if content[0] != FORMAT {
            return Err(bad("it is from a newer version of Partyline"));
        }

        let (key, mut addresses, public, secret): (_, Vec<_>, Option<(String, u16)>, _) =
            codec::decode_own(&content[HEAD_BYTES..]).map_err(|_| typo())?;
        addresses.truncate(limits::ADDRESSES_PER_HOST);
        if public.as_ref().is_some_and(|(name, _)| !super::target::is_host_name(name)) {
            return Err(typo());
        }
        Ok(Self { key, addresses, public, secret })
    }
}

/// The host and the port, if it names one, of a public address.
pub(crate) fn read_public_address(
    text: &str,
) -> Result<Option<(String, Option<u16>)>, SessionError> {
    let text = text.trim();
    if text.is_empty() {
        return Ok(None);
    }

    let target = text.parse::<Target>().ok().filter(|target| target.key.is_none());
    let place = target.and_then(|target| {
        target
            .name
            .or(target.addresses.first().map(|address| (address.ip().to_string(), address.port())))
    });
    let (name, port) =
        place.filter(|(name, _)| name.len() <= LONGEST_PUBLIC_NAME).ok_or_else(|| {
            SessionError::invalid(format!(
                "`{}` is not a public address: give an IP address or a host name of up \
             to {LONGEST_PUBLIC_NAME} letters, with `:port` if needed.",
                Text::cut(text, 80)
            ))
        })?;
    Ok(Some((name, text.ends_with(&format!(":{port}")).then_some(port))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invite() -> Invite {
        let addresses = ["192.0.2.7:7643".parse().unwrap(), "[2001:db8::1]:7643".parse().unwrap()];
        Invite {
            secret: Some(Secret([5; 12])),
            public: Some(("play.example".into(), 7643)),
            ..Invite::new(PlayerKey::from_bytes([9; 32]), &addresses)
        }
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
            format!("> {head}\n> {tail}"),
            format!("“{head}\u{200b}{tail}”"),
        ] {
            assert_eq!(mangled.parse(), Ok(invite()), "{mangled}");
        }
    }

    #[test]
    fn a_typo_and_a_cut_are_told_apart() {
        let link = invite().to_string();
        let message = |text: &str| text.parse::<Invite>().unwrap_err().to_string();
        assert!(message(&link[..link.len() - 3]).contains("cut off"));
        for at in SCHEME.len()..link.len() {
            for wrong in ["7", "a", "0", ""].into_iter().filter(|wrong| link[at..=at] != **wrong) {
                let text = format!("{}{wrong}{}", &link[..at], &link[at + 1..]);
                assert!(message(&text).contains("typo"), "{text}");
            }
            assert!(message(&link[..at]).contains("cut off"));
        }

        assert!(message(&format!("{}-{}", &link[..30], &link[31..])).contains("typo"));
        for from in [1, 3, SCHEME.len(), 30] {
            assert_eq!(link[from..].parse::<Target>().unwrap_err().code(), "bad_invite");
        }
    }

    #[test]
    fn the_longest_reads_back() {
        let mut longest = Invite::new(invite().key, &["[2001:db8::1]:65535".parse().unwrap(); 20]);
        longest.public = Some(("a".repeat(LONGEST_PUBLIC_NAME), 65_535));
        longest.secret = invite().secret;
        assert_eq!(longest.to_string().parse(), Ok(longest));
    }
}
