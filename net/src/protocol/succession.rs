//! The messages by which a party changes its host.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{address::Address, target::Target};
use crate::{
    base::{PlayerKey, Text},
    replication::save::Bans,
};

/// Where a party's next host listens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NextHost {
    pub key: PlayerKey,
    pub addresses: Vec<Address>,
}

impl NextHost {
    pub fn at(target: &Target) -> Option<Self> {
        Some(Self { key: target.key?, addresses: target.addresses.clone() })
    }

    pub fn target(&self) -> Target {
        Target::at(self.key, &self.addresses)
    }

    /// A host's word does not take a player onto the internet who has not chosen to be there.
    pub fn target_for(&self, uses_internet: bool) -> Target {
        let mut target = self.target();
        if !uses_internet {
            target.set_internet(None);
        }
        target
    }
}

/// A host's steps in a hand-over, in their order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum HandOverStep {
    /// To the successor, with the name of the save that goes with the party.
    Offer {
        save_name: Text,
    },
    /// To every other player: try whether you can reach the successor.
    Probe(NextHost),
    /// To the successor: the party and its worlds, compressed.
    Transfer(Bytes),
    Cancel,
}

/// A guest's answers to those steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum HandOverAnswer {
    Accept {
        port: u16,
        addresses: Vec<Address>,
    },
    Decline(Text),
    Reached(bool),
    /// The successor holds all that it needs, and waits for the host to step down.
    Prepared,
}

/// What a guest needs besides the lobby and the chat, to carry the party on after a crash.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standby {
    /// Of the addresses, only those on the host's LAN.
    pub bans: Bans,
    pub observers: Vec<PlayerKey>,
}

/// What a member who is looking for the party's host says of itself, and what it is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Claim {
    None,
    /// It is about to take over.
    Candidate,
    /// It has taken over lately and this many have followed. It gives way to a stronger claim.
    Provisional {
        followers: u8,
    },
    Host,
}
