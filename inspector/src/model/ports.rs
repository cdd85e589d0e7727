//! The packets of a launched game's ports, by player.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{
    Protocol, TypeIndex,
    trace::{Carried, Direction, DropCause, Peer, Topic},
};

use super::{Category, Micros, Model, SECOND};

pub(super) type Largest = BTreeMap<(TypeIndex, Peer, Direction), u32>;

pub(super) type DroppedPackets = BTreeMap<(Peer, DropCause), u64>;

/// One direction of one port for one peer. For TCP a packet is what one read gave.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct PortWay {
    /// How many packets there were in the range.
    pub packets: u64,
    /// The same, a second.
    pub packets_per_second: f64,
    /// Their mean size.
    pub mean_bytes: f64,
    /// The largest packet of the whole trace.
    pub largest_bytes: u32,
}

/// What one port carried for one peer.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PortFigures {
    /// The port's name.
    pub name: String,
    /// What is spoken on it.
    pub protocol: Protocol,
    /// The other end.
    pub peer: Peer,
    /// What was sent, and what was received.
    pub ways: [PortWay; 2],
}

impl PortFigures {
    /// Its name with its protocol. A port that was seen on a private LAN has that in its name.
    pub fn label(&self) -> String {
        let is_seen =
            self.name.starts_with(&self.protocol.to_string()) || self.name == "other packets";
        if is_seen { self.name.clone() } else { format!("{} {}", self.protocol, self.name) }
    }
}

impl Model {
    /// How many of a launched game's packets the recording machine dropped, in the whole trace.
    pub fn dropped_packets(&self) -> impl Iterator<Item = (Peer, DropCause, u64)> {
        self.dropped_packets.iter().map(|(&(peer, cause), &packets)| (peer, cause, packets))
    }

    /// One of those in words.
    pub fn describe_drop(&self, (peer, cause, packets): (Peer, DropCause, u64)) -> String {
        format!(
            "{} · dropped {}: {cause}",
            self.peer_name(peer),
            super::units::count(packets, cause.noun())
        )
    }

    pub(super) fn add_carried(&mut self, at: Micros, carried: Carried) {
        let largest = self
            .largest_packets
            .entry((carried.port, carried.peer, carried.direction))
            .or_default();
        *largest = carried.largest.max(*largest);

        let [own, framing] = carried.as_messages();
        self.add_message(at, own, carried.packets);
        if framing.bytes > 0 {
            self.add_message(at, framing, carried.packets);
        }
    }

    /// The figures of a time range, for each port and each peer that has ever used it.
    pub fn ports(&self, time: Range<Micros>) -> Vec<PortFigures> {
        let Some(manifest) = self.manifest() else { return Vec::new() };
        let ledger = &self.ledger;
        let protocols = BTreeMap::from_iter(manifest.ports());
        let covered = ledger.covering(&time);
        let seconds = (ledger.begins(covered.end) - ledger.begins(covered.start)).max(SECOND / 4)
            as f64
            / SECOND as f64;
        let mut figures = BTreeMap::new();

        for (sums, column) in ledger.sums(covered).into_iter().zip(&ledger.columns) {
            let Category::Topic(Topic::Declared(port)) = column.category else {
                continue;
            };
            let Some(peer) = column.peer else {
                continue;
            };

            let Some(&protocol) = protocols.get(&port) else { continue };
            let new = || PortFigures {
                name: manifest.name_of(port).into(),
                protocol,
                peer,
                ways: Default::default(),
            };

            figures.entry((port, peer)).or_insert_with(new).ways[column.direction as usize] =
                PortWay {
                    packets: sums.count,
                    packets_per_second: sums.count as f64 / seconds,
                    mean_bytes: sums.encoded as f64 / sums.count.max(1) as f64,
                    largest_bytes: self
                        .largest_packets
                        .get(&(port, peer, column.direction))
                        .copied()
                        .unwrap_or(0),
                };
        }
        figures.into_values().collect()
    }
}
