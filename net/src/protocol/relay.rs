//! Relays, and a player's choice of them.

use std::{fmt, net::Ipv6Addr, str::FromStr};

use data_encoding::BASE32_NOPAD;
use serde::{Deserialize, Serialize};

use crate::base::{SessionError, Text, limits};

/// With this, the longest link's length fits a byte.
const LONGEST_HOST: usize = 48;
const HTTPS_PORT: u16 = 443;

/// What the URL of a relay without a certificate authority carries in its path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RelayKey {
    /// The start of the SHA-256 of its public key, by which a client knows it.
    pub pin: [u8; 16],
    /// By which it knows that a client has its URL.
    pub token: [u8; 10],
}

type RelayParts = (String, u16, Option<RelayKey>);

/// A relay. Its text is its URL, which admits whoever has it.
///
/// `https://HOST:PORT/KEY` is one that `partyline relay` runs. Without the key it is any iroh relay
/// that has an ordinary certificate.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "RelayParts")]
pub struct Relay {
    /// A name or an IP address, without brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) key: Option<RelayKey>,
}

impl TryFrom<RelayParts> for Relay {
    type Error = &'static str;

    fn try_from((host, port, key): RelayParts) -> Result<Self, Self::Error> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
        if host.len() > LONGEST_HOST {
            Err("its host name is longer than 48 letters")
        } else if host.is_empty()
            || !(host.chars().all(is_plain) || host.parse::<Ipv6Addr>().is_ok())
        {
            Err("its host is no name and no IP address")
        } else if port == 0 {
            Err("a port is a number from 1 to 65535")
        } else {
            Ok(Self { host: host.to_ascii_lowercase(), port, key })
        }
    }
}

impl Relay {
    /// Its host and port, which are no secret.
    pub fn name(&self) -> Text {
        let Self { host, port, .. } = self;
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        if *port == HTTPS_PORT { host } else { format!("{host}:{port}") }.into()
    }

    fn read(url: &str) -> Result<Self, &'static str> {
        let url = url.to_ascii_lowercase();
        let rest = url.strip_prefix("https://").ok_or("it does not start with https://")?;
        let (place, key) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = match place.rsplit_once(':') {
            Some((host, port)) if !place.ends_with(']') => (host, port.parse().unwrap_or(0)),
            _ => (place, HTTPS_PORT),
        };

        let key = match key.trim_end_matches('/') {
            "" => None,
            key => Some(RelayKey::read(key).ok_or("its key is cut off or has a typo")?),
        };
        (host.trim_start_matches('[').trim_end_matches(']').into(), port, key).try_into()
    }
}

impl RelayKey {
    fn read(text: &str) -> Option<Self> {
        let bytes = BASE32_NOPAD.decode(text.to_ascii_uppercase().as_bytes()).ok()?;
        let (pin, token) = bytes.split_first_chunk()?;
        Some(Self { pin: *pin, token: token.try_into().ok()? })
    }

    /// As it is shown to the relay.
    #[cfg(feature = "internet")]
    pub fn token_text(&self) -> String {
        BASE32_NOPAD.encode(&self.token)
    }
}

impl FromStr for Relay {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        // The message does not quote it, since a URL with one typo is nearly its secret.
        Self::read(text.trim())
            .map_err(|why| SessionError::invalid(format!("That is not a relay's URL: {why}.")))
    }
}

impl fmt::Display for Relay {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let key = self.key.map(|key| BASE32_NOPAD.encode(&[&key.pin[..], &key.token].concat()));
        write!(formatter, "https://{}/{}", self.name(), key.unwrap_or_default().to_lowercase())
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Relay({})", self.name())
    }
}

/// How a player can be reached from the internet. Its text is `off`, `direct`, `public`, or URLs
/// with commas between them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelayChoice {
    /// Not at all. The player can still follow a link, through the relay that it names.
    #[default]
    Off,
    /// Only through a port that the router opens by UPnP.
    Direct,
    /// Through the relays that n0, the makers of iroh, run for hobby use.
    Public,
    /// Through the nearest of these that works.
    Own(Vec<Relay>),
}

impl RelayChoice {
    /// Whether it names a relay, which friends and codes need.
    pub fn has_relays(&self) -> bool {
        matches!(self, Self::Public | Self::Own(_))
    }
}

impl FromStr for RelayChoice {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let is_gap = |c: char| c == ',' || c.is_whitespace();
        let words: Vec<_> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [word] if word.eq_ignore_ascii_case("off") => Ok(Self::Off),
            [word] if word.eq_ignore_ascii_case("direct") => Ok(Self::Direct),
            [word] if word.eq_ignore_ascii_case("public") => Ok(Self::Public),
            _ if !text.contains("://") => Err(SessionError::invalid(
                "A relay is `public`, `direct`, `off`, or the URL that `partyline relay` prints.",
            )),
            _ if words.len() > limits::RELAYS => {
                Err(SessionError::invalid(format!("Name {} relays at most.", limits::RELAYS)))
            }
            _ if words.iter().any(|word| ["off", "direct", "public"].contains(word)) => {
                Err(SessionError::invalid("`public`, `direct` and `off` cannot go with a URL."))
            }
            _ => words.into_iter().map(str::parse).collect::<Result<_, _>>().map(Self::Own),
        }
    }
}

impl fmt::Display for RelayChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Off => formatter.write_str("off"),
            Self::Direct => formatter.write_str("direct"),
            Self::Public => formatter.write_str("public"),
            Self::Own(relays) => {
                let urls: Vec<_> = relays.iter().map(Relay::to_string).collect();
                formatter.write_str(&urls.join(", "))
            }
        }
    }
}

/// How a session uses the internet. By default it does so only to follow a link.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InternetSettings {
    /// How this player can be reached.
    pub relay: RelayChoice,
    /// Whether all traffic stays on a relay, so that no other player learns this machine's address.
    pub relay_only: bool,
    /// The only network interface to send from. With `lo`, only a relay on this machine is used.
    pub interface: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "aeaqcaibaeaqcaibaeaqcaibaebaeaqcaibaeaqcai";

    #[test]
    fn urls_are_read_as_people_paste_them() {
        for url in [format!("https://192.0.2.1:7600/{KEY}"), format!("https://[2001:db8::1]/{KEY}")]
        {
            for typed in [url.clone(), url.to_uppercase(), format!(" {url}/\r\n")] {
                assert_eq!(typed.parse::<Relay>().unwrap().to_string(), url);
            }
        }

        let choice: RelayChoice = "https://a.example,\n https://b.example:1".parse().unwrap();
        assert_eq!(choice.to_string(), "https://a.example/, https://b.example:1/");
        assert_eq!(" Public ".parse(), Ok(RelayChoice::Public));
    }

    #[test]
    fn a_mistake_is_named_and_the_key_is_never_quoted() {
        for (text, cause) in [
            (format!("http://a.example/{KEY}"), "https://"),
            (format!("https://a.example/{}", &KEY[..30]), "cut off"),
            (format!("https://a.example:70000/{KEY}"), "a port"),
            (format!("https://me@a.example/{KEY}"), "its host"),
            (format!("https://{}/{KEY}", "a".repeat(49)), "longer"),
            ("https://a.example ".repeat(9), "8 relays"),
            ("on".into(), "`public`"),
            (String::new(), "`public`"),
        ] {
            let message = text.parse::<RelayChoice>().unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains(&KEY[..30]), "{message}");
        }

        let relay: Relay = format!("https://a.example/{KEY}").parse().unwrap();
        assert_eq!(format!("{relay:?}"), "Relay(a.example)");
    }
}
