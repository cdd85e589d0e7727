//! A friend link: who someone is, and where they are found from anywhere.

use std::{fmt, str::FromStr};

use super::{address::InternetAddress, link_text};
use crate::base::{PlayerKey, SessionError, codec};

const PREFIX: &str = "partyline://friend/";
const FORMAT: u8 = 1;

/// A link with which someone far away can ask this player to be friends. It lets nobody into a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FriendLink {
    pub(crate) key: PlayerKey,
    pub(crate) address: InternetAddress,
}

impl FriendLink {
    /// The player's key.
    pub fn key(&self) -> PlayerKey {
        self.key
    }

    /// Where they are found.
    pub fn address(&self) -> &InternetAddress {
        &self.address
    }

    /// Whether a text has a friend link in it, sound or not.
    pub fn looks_like(text: &str) -> bool {
        link_text::squeeze(text).contains(PREFIX)
    }
}

impl fmt::Display for FriendLink {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let body = codec::encode_own(&(self.key, &self.address));
        formatter.write_str(&link_text::write(PREFIX, FORMAT, &body))
    }
}

impl FromStr for FriendLink {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let (FORMAT, body) = link_text::read(PREFIX, text)? else {
            return Err(link_text::too_new());
        };
        let (key, address) = codec::decode_own(&body).map_err(|_| link_text::typo())?;
        Ok(Self { key, address })
    }
}
