//! ENet: a row for each channel and kind, unless an engine's decoder can name the message.

mod messages;
mod reliable;
mod wire;

use std::collections::{BTreeMap, VecDeque};

use super::{COMPRESSED, CUT_SHORT, Datagram, Decoder, Piece};
use crate::{
    base::codec,
    game::Layer,
    trace::{Direction, Gauges},
};
use messages::Messages;
use reliable::{Numbers, Receipt, Trips};
use wire::{Body, Command, Header, Stop};

const PACKETS_REMEMBERED: usize = 32;

#[derive(Default)]
pub(super) struct Enet {
    connect_went: Option<Direction>,
    connect_id: Option<u32>,
    trips: Trips,
    numbers: BTreeMap<(Direction, u8), Numbers>,
    /// The hashes of each direction's latest packets. No two that ENet makes are alike.
    recent: [VecDeque<u64>; 2],
    messages: Messages,
}

fn own(name: &str, bytes: usize) -> Piece<'_> {
    Piece::new(Layer::Transport, name, bytes)
}

fn stopped(stop: Stop, bytes: usize) -> Piece<'static> {
    own(if stop == Stop::CutShort { CUT_SHORT } else { "not ENet" }, bytes)
}

/// A packet's header, if nothing that was captured of it contradicts ENet's layout.
fn check(packet: &Datagram) -> Result<Header, Stop> {
    let header = wire::header(packet)?;
    if header.is_compressed {
        return Ok(header);
    }

    for command in wire::commands(packet, header) {
        match command {
            Ok(command) if command.needs_ack() && header.sent_time.is_none() => {
                return Err(Stop::Unreadable);
            }
            Err(Stop::Unreadable) => return Err(Stop::Unreadable),
            Ok(_) | Err(Stop::CutShort) => {}
        }
    }
    Ok(header)
}

impl Enet {
    /// Returns whether the command acknowledges one that was seen.
    #[inline]
    fn time(&mut self, packet: &Datagram, header: Header, command: Command, body: &Body) -> bool {
        let (channel, number) = (command.channel(), command.number());
        if let Some(sent_time) = header.sent_time.filter(|_| command.needs_ack()) {
            self.trips.expect(
                packet.direction,
                Receipt { channel, number, sent_time },
                packet.micros,
            );
        }

        let &Body::Ack { number, sent_time } = body else { return false };
        self.trips.acknowledge(
            packet.direction,
            Receipt { channel, number, sent_time },
            packet.micros,
        )
    }

    fn is_duplicate(&mut self, packet: &Datagram) -> bool {
        if packet.bytes.len() < packet.length {
            return false;
        }

        let hash = codec::hash(packet.bytes);
        let recent = &mut self.recent[packet.direction as usize];
        let is_known = recent.contains(&hash);

        recent.truncate(PACKETS_REMEMBERED);
        recent.push_front(hash);
        is_known
    }

    fn is_resent(&mut self, direction: Direction, command: Command, body: &Body) -> bool {
        // A socket that connects again starts every channel's numbers again.
        if let &Body::Connect { id } = body
            && self.connect_id.replace(id) != Some(id)
        {
            self.numbers.clear();
        }

        command.needs_ack()
            && self
                .numbers
                .entry((direction, command.channel()))
                .or_default()
                .is_resent(command.number())
    }
}

impl Decoder for Enet {
    fn name(&self) -> &'static str {
        "ENet"
    }

    /// A connect proves it, and so does an acknowledgement of a command that was seen.
    fn recognises(&mut self, packet: &Datagram) -> bool {
        let Ok(header) = check(packet) else { return false };
        if header.is_from_a_caller {
            self.connect_went.get_or_insert(packet.direction);
        }
        if header.is_compressed {
            return false;
        }

        wire::commands(packet, header).flatten().any(|command| match command.body() {
            Body::Connect { .. } => header.is_from_a_caller,
            // The connect was compressed or cut short, and these acknowledge it and its answer.
            Body::Ack { number: 1, .. }
                if command.channel() == u8::MAX && self.connect_went.is_some() =>
            {
                true
            }
            body => self.time(packet, header, command, &body),
        })
    }

    fn towards_the_server(&self) -> Option<Direction> {
        self.connect_went
    }

    fn decode(&mut self, packet: &Datagram, found: &mut dyn FnMut(Piece)) {
        let header = match check(packet) {
            Ok(header) => header,
            Err(stop) => return found(stopped(stop, packet.length)),
        };
        if self.is_duplicate(packet) {
            return found(own("ENet duplicates", packet.length));
        }

        found(own("ENet headers", header.bytes));
        let mut left = packet.length - header.bytes;
        if header.is_compressed {
            return found(own(COMPRESSED, left));
        }

        for command in wire::commands(packet, header) {
            let command = match command {
                Ok(command) => command,
                Err(stop) => return found(stopped(stop, left)),
            };
            left -= command.bytes;
            let body = command.body();
            self.time(packet, header, command, &body);

            found(match body {
                _ if self.is_resent(packet.direction, command, &body) => {
                    own("ENet resends", command.bytes)
                }
                Body::Ack { .. } => own("ENet acknowledgements", command.bytes),
                Body::Ping => own("ENet pings", command.bytes),
                Body::Connect { .. } | Body::Housekeeping => own("ENet connection", command.bytes),
                Body::Data(data) => match self.messages.piece(packet.direction, command, data) {
                    Some(piece) => piece,
                    None => continue,
                },
            });
        }
    }

    fn gauges(&self) -> Option<Gauges> {
        let [round_trip_ms, jitter_ms] = self.trips.longer()?.map(Some);
        Some(Gauges { round_trip_ms, jitter_ms, ..Gauges::default() })
    }
}
