//! An invite: a link with a host's key and addresses, and a secret.

use std::{fmt, net::SocketAddr, str::FromStr};

use super::{
    account::Account,
    address::{Address, InternetAddress},
    friend_link::FriendLink,
    link_text::{self, SCHEME, typo},
    messages::Secret,
    target::Target,
};
use crate::base::{PlayerKey, SessionError, Text, codec, limits};

const FORMAT_FOR_THE_LAN: u8 = 1;
/// The same, followed by an [`InternetAddress`].
const FORMAT_FOR_THE_INTERNET: u8 = 2;
const MOST_ADDRESSES: usize = 6;
pub(crate) const LONGEST_PUBLIC_NAME: usize = 64;

/// A link that leads to one host. Whoever follows it checks the host's key.
///
/// It survives a change of letter case, being wrapped over lines, and punctuation around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    key: PlayerKey,
    addresses: Vec<SocketAddr>,
    /// The host name or address and the port that the host added.
    pub(crate) public: Option<(String, u16)>,
    pub(crate) secret: Option<Secret>,
    pub(crate) internet: Option<InternetAddress>,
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
            internet: None,
        }
    }

    /// Gives none until the target's key is known.
    pub(crate) fn to(target: &Target) -> Option<Self> {
        let public =
            target.name.clone().filter(|(name, _)| Self::check_public_address(name).is_ok());
        let mut invite = Self { public, secret: target.secret, ..Self::new(target.key?, &[]) };
        invite.set_addresses(&target.addresses);
        Some(invite)
    }

    /// Gives it these ways to the host, in place of those that it had.
    pub(crate) fn set_addresses(&mut self, addresses: &[Address]) {
        let target = Target::at(self.key, addresses);
        self.addresses = Self::new(self.key, &target.socket_addresses()).addresses;
        self.internet = target.internet().cloned();
    }

    pub(crate) fn all_addresses(&self) -> Vec<Address> {
        let sockets = self.addresses.iter().copied().map(Address::from);
        sockets.chain(self.internet.clone().map(Address::from)).collect()
    }

    /// The host's key.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// Where the host is found from the internet, if it has a relay or a port that its router opened.
    pub fn internet(&self) -> Option<&InternetAddress> {
        self.internet.as_ref()
    }

    /// The host's addresses on its own networks.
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
        Self { addresses: vec![account.address()], public: None, internet: None, ..self.clone() }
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
        self.public.is_none() && self.internet.is_none() && !self.addresses.iter().any(is_public)
    }

    /// Whether a text has a `partyline://` link in it, sound or not.
    pub fn looks_like(text: &str) -> bool {
        link_text::squeeze(text).contains(SCHEME)
    }

    fn body(&self, addresses: &[SocketAddr]) -> bytes::Bytes {
        match &self.internet {
            None => codec::encode_own(&(self.key, addresses, &self.public, self.secret)),
            Some(internet) => {
                codec::encode_own(&(self.key, addresses, &self.public, self.secret, internet))
            }
        }
    }
}

impl From<&Invite> for Target {
    fn from(invite: &Invite) -> Self {
        Self {
            name: invite.public.clone(),
            secret: invite.secret,
            ..Self::at(invite.key, &invite.all_addresses())
        }
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // The least likely addresses make way for long names.
        let mut bodies =
            (0..=self.addresses.len()).rev().map(|count| self.body(&self.addresses[..count]));
        let body = bodies.find(|body| body.len() <= link_text::LONGEST_BODY).unwrap_or_default();
        let format =
            if self.internet.is_some() { FORMAT_FOR_THE_INTERNET } else { FORMAT_FOR_THE_LAN };
        formatter.write_str(&link_text::write(SCHEME, format, &body))
    }
}

impl FromStr for Invite {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        if FriendLink::looks_like(text) {
            return Err(SessionError::invalid(
                "That is a friend link, which leads to no session. Paste it into the window, or give it to `befriend`.",
            ));
        }

        let (format, body) = link_text::read(SCHEME, text)?;
        let decoded = match format {
            FORMAT_FOR_THE_LAN => codec::decode_own(&body).map(|lan| (lan, None)),
            FORMAT_FOR_THE_INTERNET => codec::decode_own(&body).map(|(lan, far)| (lan, Some(far))),
            _ => return Err(link_text::too_new()),
        };

        let ((key, addresses, public, secret), internet) = decoded.map_err(|_| typo())?;
        let mut invite = Self { key, addresses, public, secret, internet };
        invite.addresses.truncate(limits::ADDRESSES_PER_HOST);
        if invite.public.as_ref().is_some_and(|(name, _)| !super::target::is_host_name(name)) {
            return Err(typo());
        }
        Ok(invite)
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
        let address = target.addresses.first().and_then(Address::socket);
        target.name.or(address.map(|address| (address.ip().to_string(), address.port())))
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

    fn far_away(host: &str) -> Option<InternetAddress> {
        let relay = format!("https://{host}:7600/{}", "a".repeat(42)).parse().ok();
        Some(InternetAddress { endpoint: [3; 32], relay, mapped: "192.0.2.9:65535".parse().ok() })
    }

    fn invite() -> Invite {
        let addresses = ["192.0.2.7:7643".parse().unwrap(), "[2001:db8::1]:7643".parse().unwrap()];
        Invite {
            secret: Some(Secret([5; 12])),
            public: Some(("play.example".into(), 7643)),
            internet: far_away("relay.example"),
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
        assert_eq!(longest.to_string().parse(), Ok(longest.clone()));

        longest.internet = far_away(&"a".repeat(48));
        let read: Invite = longest.to_string().parse().unwrap();
        assert!(longest.addresses.starts_with(&read.addresses));
        assert_eq!(Invite { addresses: longest.addresses.clone(), ..read }, longest);
    }

    #[test]
    fn a_friend_link_reads_back_and_is_no_invite() {
        let link = FriendLink { key: invite().key, address: far_away("relay.example").unwrap() };
        assert_eq!(format!("<{}>", link.to_string().to_uppercase()).parse(), Ok(link.clone()));
        assert!(
            link.to_string().parse::<Target>().unwrap_err().to_string().contains("friend link")
        );
    }
}
