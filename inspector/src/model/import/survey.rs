//! The first reading of a file: who talked to whom, and which end of each talk is the server.

use std::net::SocketAddr;

use foldhash::HashMap;
use partyline_net::{
    Protocol,
    foreign::{Conversation, Datagram},
    trace::Direction,
};

use super::{Server, headers::Segment};
use crate::model::Micros;

/// Past this many, the smaller half is forgotten.
const MOST_TALKS: usize = 16_384;
/// A talk with fewer packets is a query, and no game.
pub(super) const FEWEST_PACKETS: u64 = 8;
/// A game sends many packets up to this size, and a download few.
const SMALL_BYTES: usize = 600;
/// Systems give their clients' sockets a port from here up.
const FIRST_EPHEMERAL_PORT: u16 = 32_768;

/// Two sockets, the lower first. What goes from the first to the second counts as sent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair(pub Protocol, pub [SocketAddr; 2]);

impl std::hash::Hash for Pair {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}

impl Pair {
    pub fn of(segment: &Segment) -> Self {
        let Segment { protocol, from, to, .. } = *segment;
        Self(protocol, [from.min(to), from.max(to)])
    }

    pub fn other_than(self, end: SocketAddr) -> SocketAddr {
        self.1[usize::from(self.1[0] == end)]
    }
}

/// What passed between two sockets.
pub(super) struct Talk {
    /// By the end that sent them.
    pub packets: [u64; 2],
    pub small_packets: u64,
    pub bytes: u64,
    pub ended: Micros,
    pub conversation: Conversation,
    first_called: SocketAddr,
    accepted_by: Option<SocketAddr>,
}

impl Talk {
    pub fn all_packets(&self) -> u64 {
        self.packets[0] + self.packets[1]
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub talks: HashMap<Pair, Talk>,
    /// Of all talks, also those that were forgotten.
    pub packets: u64,
    pub bytes: u64,
}

impl Survey {
    pub fn add(&mut self, micros: Micros, segment: Segment) {
        self.packets += 1;
        self.bytes += segment.length as u64;
        if self.talks.len() == MOST_TALKS {
            self.forget_the_smaller_half();
        }

        let pair = Pair::of(&segment);
        let talk = self.talks.entry(pair).or_insert_with(|| Talk {
            packets: [0; 2],
            small_packets: 0,
            bytes: 0,
            ended: 0,
            conversation: Conversation::default(),
            first_called: segment.to,
            accepted_by: None,
        });

        let direction =
            if segment.from == pair.1[0] { Direction::Sent } else { Direction::Received };
        talk.packets[direction as usize] += 1;
        talk.small_packets += u64::from((1..=SMALL_BYTES).contains(&segment.length));
        talk.bytes += segment.length as u64;
        talk.ended = micros;
        talk.accepted_by = talk.accepted_by.or(segment.server);

        if segment.protocol == Protocol::Udp {
            talk.conversation.observe(&Datagram {
                micros,
                direction,
                bytes: segment.payload,
                length: segment.length,
            });
        }
    }

    fn forget_the_smaller_half(&mut self) {
        let mut sizes: Vec<_> =
            self.talks.iter().map(|(pair, talk)| (talk.all_packets(), talk.ended, *pair)).collect();
        let (smaller, ..) = sizes.select_nth_unstable(MOST_TALKS / 2);

        for (.., pair) in smaller {
            self.talks.remove(pair);
        }
    }

    /// Each talk with its server. The user's choice counts first, then a handshake, then which end has
    /// more peers, then which port the system did not pick, and last which end was called first.
    pub fn with_servers(
        &self,
        chosen: &[Server],
    ) -> impl Iterator<Item = (Pair, &Talk, SocketAddr)> {
        let mut peers = HashMap::<SocketAddr, u32>::default();
        for (pair, talk) in &self.talks {
            for end in pair.1 {
                *peers.entry(end).or_default() += u32::from(talk.all_packets() >= FEWEST_PACKETS);
            }
        }

        self.talks.iter().map(move |(&pair, talk)| {
            let connected_to =
                talk.conversation.towards_the_server().map(|way| pair.1[1 - way as usize]);
            let claim = |end: SocketAddr| {
                (
                    chosen.iter().any(|server| server.is(end)),
                    talk.accepted_by.or(connected_to) == Some(end),
                    peers[&end],
                    end.port() < FIRST_EPHEMERAL_PORT,
                    talk.first_called == end,
                )
            };

            let [first, second] = pair.1;
            (pair, talk, if claim(first) >= claim(second) { first } else { second })
        })
    }
}
