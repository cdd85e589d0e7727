//! Where to find a host.

use std::{
    fmt,
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use super::{
    address::{Address, InternetAddress},
    code::Code,
    invite::Invite,
    messages::Secret,
};
use crate::base::{PlayerKey, SessionError, Text, limits, path::is_iroh_alias};

/// The UDP port that a host tries first, and that an address without one means.
pub const DEFAULT_PORT: u16 = 7643;

/// A host to connect to. Parse one from an address, a host name, an invite or a code, or take one from a
/// [`Listing`](crate::Listing).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// Looked up when it is dialled.
    pub(crate) name: Option<(String, u16)>,
    /// All are tried at once, and the first to answer with the right key wins.
    pub(crate) addresses: Vec<Address>,
    pub(crate) key: Option<PlayerKey>,
    pub(crate) secret: Option<Secret>,
    /// With a code there is nothing else: the host has yet to be found.
    pub(crate) code: Option<Code>,
}

const NOWHERE: Target =
    Target { name: None, addresses: Vec::new(), key: None, secret: None, code: None };

/// The resolver also reads link-local addresses with their interface, as in `fe80::1%eth0`.
pub(crate) fn is_host_name(host: &str) -> bool {
    let is_plain = |c: char| {
        c.is_alphanumeric() || ".-_".contains(c) || (host.contains('%') && ":%".contains(c))
    };
    host.parse::<IpAddr>().is_ok()
        || ((1..=253).contains(&host.len()) && host.chars().all(is_plain))
}

impl From<Code> for Target {
    fn from(code: Code) -> Self {
        Self { code: Some(code), ..NOWHERE }
    }
}

impl Target {
    /// The host with this key, at any of these addresses.
    pub fn with_key(key: PlayerKey, addresses: &[SocketAddr]) -> Self {
        let mut target = Self { key: Some(key), ..NOWHERE };
        target.learn(addresses);
        target
    }

    pub(crate) fn at(key: PlayerKey, addresses: &[Address]) -> Self {
        let sockets: Vec<_> = addresses.iter().filter_map(Address::socket).collect();
        let mut target = Self::with_key(key, &sockets);
        target.addresses.extend(addresses.iter().find(|address| address.is_internet()).cloned());
        target
    }

    pub(crate) fn socket_addresses(&self) -> Vec<SocketAddr> {
        self.addresses.iter().filter_map(Address::socket).collect()
    }

    pub(crate) fn internet(&self) -> Option<&InternetAddress> {
        self.addresses.iter().find_map(|address| match address {
            Address::Internet(internet) => Some(&**internet),
            _ => None,
        })
    }

    pub(crate) fn set_internet(&mut self, internet: Option<InternetAddress>) {
        self.addresses.retain(|address| !address.is_internet());
        self.addresses.extend(internet.map(Address::from));
    }

    /// The error for when nothing answered: what was tried, and the likely cause.
    pub(crate) fn unreachable(&self) -> SessionError {
        let sockets = self.socket_addresses();
        let is_local =
            !sockets.is_empty() && sockets.iter().all(|address| address.ip().is_loopback());
        let is_lan_link = self.secret.is_some()
            && self.name.is_none()
            && !self.addresses.iter().any(Address::is_public_ip);

        let (tried, likely_cause) = match self.to_string() {
            _ if self.internet().is_some() => (
                "the host".into(),
                "The way through the relay is too slow, or less than five seconds were allowed.",
            ),
            tried if tried.is_empty() => {
                ("the host".into(), "It gave no address that works from here.")
            }
            _ if self.addresses.iter().all(Address::is_account) && self.name.is_none() => (
                "the host".into(),
                "It is on Steam or Epic Online Services. It may have left, or this program is not using that provider.",
            ),
            tried if is_local && self.name.is_none() => {
                (tried, "Nothing on this machine is hosting on that port.")
            }
            tried if is_lan_link => (
                tried,
                "This link works only on the host's own network. From elsewhere, ask the host to choose a relay and send a new link. On that network, the host may have left or have a firewall that blocks UDP.",
            ),
            tried => (
                tried,
                "The host may have left, be on another network, or have a firewall that blocks UDP on that port.",
            ),
        };
        SessionError::Unreachable { tried: tried.into(), likely_cause: likely_cause.into() }
    }

    /// Adds addresses. When there are too many, the oldest go.
    pub(crate) fn learn(&mut self, addresses: &[SocketAddr]) {
        // What stands for a connection through iroh means nothing once that has closed.
        let lasting = addresses.iter().filter(|address| !is_iroh_alias(**address));
        let new: Vec<_> = lasting.copied().map(Address::from).collect();
        let internet = self.internet().cloned();

        self.addresses.retain(|known| !new.contains(known));
        self.addresses.splice(..0, new);
        self.addresses.truncate(limits::ADDRESSES_PER_HOST);
        self.set_internet(internet);
    }

    pub(crate) fn knows(&self, address: SocketAddr) -> bool {
        self.addresses.contains(&address.into())
    }
}

impl From<SocketAddr> for Target {
    fn from(address: SocketAddr) -> Self {
        Self { addresses: vec![address.into()], ..NOWHERE }
    }
}

impl From<InternetAddress> for Target {
    fn from(address: InternetAddress) -> Self {
        Self { addresses: vec![address.into()], ..NOWHERE }
    }
}

impl FromStr for Target {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        if Invite::looks_like(text) {
            return Ok(Self::from(&text.parse::<Invite>()?));
        }

        // No part of a host name is this long.
        if text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.len() > 63) {
            return Err(SessionError::BadInvite(
                "its beginning is cut off or has a typo: it starts with partyline://".into(),
            ));
        }

        if let Some(code) = Code::read(text) {
            return code.map(Self::from).map_err(|why| SessionError::BadInvite(why.into()));
        }

        let text = text.trim();
        let bad = |why: &str| {
            SessionError::invalid(format!("`{}` is not an address: {why}.", Text::cut(text, 80)))
        };
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                let port = port.parse().ok().filter(|&port| port != 0);
                (host, port.ok_or_else(|| bad("a port is a number from 1 to 65535"))?)
            }
            _ => (text, DEFAULT_PORT),
        };

        let host = host.trim_start_matches('[').trim_end_matches(']');
        if let Ok(ip) = host.parse::<IpAddr>() {
            return Ok(SocketAddr::new(ip, port).into());
        }

        if !is_host_name(host) {
            return Err(bad(
                "give a host name or an IP address, with `:port` if needed, or an invite",
            ));
        }
        Ok(Self { name: Some((host.into(), port)), ..NOWHERE })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.iter().map(|(host, port)| format!("{host}:{port}"));
        let sockets = self.socket_addresses().into_iter().map(|address| address.to_string());
        let all: Vec<_> = name.chain(sockets).collect();
        formatter.write_str(&all.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        let read = |text: &str| {
            text.parse::<Target>().map(|target| target.to_string()).map_err(|e| e.code())
        };
        assert_eq!(read(" 192.0.2.1 "), Ok("192.0.2.1:7643".into()));
        assert_eq!(read("::1"), Ok("[::1]:7643".into()));
        assert_eq!(read("[::1]"), Ok("[::1]:7643".into()));
        assert_eq!(read("[::1]:9"), Ok("[::1]:9".into()));
        assert_eq!(read("deck.local:9"), Ok("deck.local:9".into()));

        for bad in ["", "host:", "host:70000", "host:0", "two words", "http://host"] {
            assert_eq!(read(bad), Err("invalid"), "{bad:?}");
        }
    }
}
