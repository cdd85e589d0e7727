//! Finding friends' sessions. The service's searches show only lobbies that the whole world sees,
//! so a searcher asks each friend directly, and a host answers only its own friends.

use std::{collections::BTreeMap, time::Duration};

use crate::{base::PlayerKey, protocol::account::Account};

/// No packet of a socket's is both halves of one.
pub(super) const CHANNEL: u8 = 0xc0;
const ASK_INTERVAL: Duration = Duration::from_secs(3);
/// An answer can be lost, and a relayed connection takes seconds to form.
const ANSWER_LIFETIME: Duration = Duration::from_secs(10);

pub(super) enum Packet {
    AreYouHosting,
    Hosting(PlayerKey),
}

impl Packet {
    pub fn read(bytes: &[u8]) -> Self {
        bytes
            .try_into()
            .map_or(Self::AreYouHosting, |key| Self::Hosting(PlayerKey::from_bytes(key)))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::AreYouHosting => b"?",
            Self::Hosting(key) => key.as_bytes(),
        }
    }
}

#[derive(Default)]
pub(super) struct FriendSearch {
    ask_at: Duration,
    hosts: BTreeMap<Account, (PlayerKey, Duration)>,
}

impl FriendSearch {
    pub fn is_time_to_ask(&mut self, now: Duration) -> bool {
        let is_time = now >= self.ask_at;
        if is_time {
            self.ask_at = now + ASK_INTERVAL;
            self.hosts.retain(|_, (_, heard_at)| now < *heard_at + ANSWER_LIFETIME);
        }
        is_time
    }

    pub fn note_host(&mut self, friend: Account, key: PlayerKey, now: Duration) {
        self.hosts.insert(friend, (key, now));
    }

    pub fn hosts(&self) -> impl Iterator<Item = (PlayerKey, Account)> {
        self.hosts.iter().map(|(&friend, &(key, _))| (key, friend))
    }
}
