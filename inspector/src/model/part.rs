//! Keeping to a part of a capture: a time range, one peer, or both.

use std::collections::BTreeSet;

use partyline_net::trace::{Mark, Peer, What};

use super::{Micros, Server};

const NAMES_KEPT: usize = 64;

/// The part of a capture that a model is to count. The default is all of it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Part {
    /// The range widens to whole readings of the socket.
    pub from: Micros,
    /// With none it goes to the end.
    pub to: Option<Micros>,
    /// A peer's name, in any letter case.
    pub peer: Option<String>,
    /// In a packet capture, the servers whose flows to count. With none it takes the likeliest.
    pub servers: Vec<Server>,
}

#[derive(Debug, Default)]
pub(super) struct Sieve {
    pub part: Part,
    has_ended: bool,
    /// The places that the peer has, or had last.
    places: BTreeSet<Peer>,
    pub has_met_the_peer: bool,
    pub other_names: BTreeSet<String>,
}

impl Sieve {
    pub fn new(part: Part) -> Self {
        Self { part, ..Self::default() }
    }

    pub fn end_reading(&mut self, at: Micros) {
        self.has_ended = self.part.to.is_some_and(|to| at >= to);
    }

    /// Whether to count a record. It takes other peers out of a reading of the socket.
    pub fn passes(&mut self, what: &mut What) -> bool {
        let Some(wanted) = self.part.peer.as_ref().filter(|_| !self.has_ended) else {
            return !self.has_ended;
        };

        if let What::Mark { peer: Some(peer), mark: Mark::Joined(name) } = what {
            if name.to_lowercase() == wanted.trim().to_lowercase() {
                self.places.insert(*peer);
                self.has_met_the_peer = true;
            } else {
                self.places.remove(peer);
                if self.other_names.len() < NAMES_KEPT {
                    self.other_names.insert(name.to_string());
                }
            }
        }

        let peer = match what {
            What::Socket(flows) => {
                flows.retain(|flow| flow.peer.is_some_and(|peer| self.places.contains(&peer)));
                return true;
            }
            What::Message(message) => message.peer,
            What::Call(call) => call.peer,
            What::Link(peer, _) | What::Gauges(peer, _) | What::Mark { peer: Some(peer), .. } => {
                *peer
            }
            What::Ran(ran) => Peer::Player(ran.sender),
            What::Delivery(delivery) => delivery.peer,
            What::Carried(carried) => carried.peer,
            What::Dropped(dropped) => dropped.peer,
            What::Packets(packets) => packets.peer,
            What::Spread(spread) => spread.peer,
            _ => return true,
        };
        self.places.contains(&peer)
    }
}
