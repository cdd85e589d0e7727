//! ENet: a row for each channel and kind, unless an engine's decoder can name the message.

mod reliable;
mod wire;

use std::{
    collections::{BTreeMap, VecDeque},
    fmt::Write,
};

use super::{
    COMPRESSED, CUT_SHORT, Datagram, Decoder, MESSAGE_DECODERS, MessageDecoder, Named, Payload,
    Piece,
};
use crate::{
    base::{Text, codec, limits},
    game::Layer,
    trace::{Direction, Gauges},
};
use reliable::{Numbers, Receipt, Trips};
use wire::{Body, Command, Data, Delivery, Fragment, Header, Stop};

const PACKETS_REMEMBERED: usize = 32;
const FRAGMENTED_REMEMBERED: usize = 32;

/// A message in fragments. They all belong to the row that its first one names.
struct Fragmented {
    key: (Direction, u8, Delivery, u16),
    row: Option<(Layer, Text)>,
    /// Of those that came before the first.
    early_bytes: usize,
}

#[derive(Default)]
pub(super) struct Enet {
    connect_went: Option<Direction>,
    connect_id: Option<u32>,
    trips: Trips,
    numbers: BTreeMap<(Direction, u8), Numbers>,
    /// The hashes of each direction's latest packets. No two that ENet makes are alike.
    recent: [VecDeque<u64>; 2],
    fragmented: VecDeque<Fragmented>,
    engines: Vec<Box<dyn MessageDecoder>>,
    name: String,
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
    let is_wrong = |command: Result<Command, Stop>| match command {
        Ok(command) => command.needs_ack && header.sent_time.is_none(),
        Err(stop) => stop == Stop::Unreadable,
    };

    if !header.is_compressed && wire::commands(packet, header).any(is_wrong) {
        return Err(Stop::Unreadable);
    }
    Ok(header)
}

impl Enet {
    /// Returns whether the command acknowledges one that was seen.
    fn time(&mut self, packet: &Datagram, header: Header, command: Command) -> bool {
        let Command { channel, number, .. } = command;
        if let Some(sent_time) = header.sent_time.filter(|_| command.needs_ack) {
            self.trips.expect(
                packet.direction,
                Receipt { channel, number, sent_time },
                packet.micros,
            );
        }

        let Body::Ack { number, sent_time } = command.body else { return false };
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

    fn is_resent(&mut self, direction: Direction, command: Command) -> bool {
        // A socket that connects again starts every channel's numbers again.
        if let Body::Connect { id } = command.body
            && self.connect_id.replace(id) != Some(id)
        {
            self.numbers.clear();
        }

        command.needs_ack
            && self
                .numbers
                .entry((direction, command.channel))
                .or_default()
                .is_resent(command.number)
    }

    /// Leaves the row's name in `self.name`.
    fn name_message(&mut self, direction: Direction, channel: u8, data: Data) -> Named {
        if self.engines.is_empty() {
            self.engines = MESSAGE_DECODERS.map(|new| new()).into();
        }

        let payload = Payload { direction, channel, bytes: data.bytes, length: data.length };
        self.name.clear();
        let named = self.engines.iter_mut().find_map(|engine| engine.read(payload, &mut self.name));

        named.unwrap_or_else(|| {
            let kind = match data.delivery {
                Delivery::Reliable => "reliable",
                Delivery::Unreliable => "unreliable",
                Delivery::Unsequenced => "unsequenced",
            };
            write!(self.name, "ENet channel {channel} {kind}").expect("a string takes any text");
            Named { layer: Layer::Call, is_repeat: false }
        })
    }

    fn fragmented(&mut self, key: (Direction, u8, Delivery, u16)) -> &mut Fragmented {
        let position = self.fragmented.iter().position(|message| message.key == key);
        let position = position.unwrap_or_else(|| {
            self.fragmented.truncate(FRAGMENTED_REMEMBERED);
            self.fragmented.push_front(Fragmented { key, row: None, early_bytes: 0 });
            0
        });
        &mut self.fragmented[position]
    }

    /// Gives none for a fragment that waits for the first of its message, which will be sent again.
    fn piece_of_data(
        &mut self,
        direction: Direction,
        command: Command,
        data: Data,
    ) -> Option<Piece<'_>> {
        let Command { channel, mut bytes, .. } = command;
        let key = |fragment: Fragment| (direction, channel, data.delivery, fragment.group);

        if let Some(fragment) = data.fragment.filter(|fragment| !fragment.is_first) {
            let Fragmented { row, early_bytes, .. } = self.fragmented(key(fragment));
            return match row {
                Some((layer, name)) => {
                    Some(Piece { is_counted: false, ..Piece::new(*layer, name, bytes) })
                }
                None if command.needs_ack => {
                    *early_bytes += bytes;
                    None
                }
                None => Some(own("ENet stray fragments", bytes)),
            };
        }

        let Named { layer, is_repeat } = self.name_message(direction, channel, data);
        if let Some(fragment) = data.fragment {
            let name = Text::cut(&self.name, limits::LABEL_CHARS);
            let message = self.fragmented(key(fragment));
            message.row = Some((layer, name));
            bytes += std::mem::take(&mut message.early_bytes);
        }

        Some(Piece {
            is_reliable: command.needs_ack,
            is_repeat,
            ..Piece::new(layer, &self.name, bytes)
        })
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

        wire::commands(packet, header).flatten().any(|command| match command.body {
            Body::Connect { .. } => header.is_from_a_caller,
            // The connect was compressed or cut short, and these acknowledge it and its answer.
            Body::Ack { number: 1, .. }
                if command.channel == u8::MAX && self.connect_went.is_some() =>
            {
                true
            }
            _ => self.time(packet, header, command),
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
            self.time(packet, header, command);

            found(match command.body {
                _ if self.is_resent(packet.direction, command) => {
                    own("ENet resends", command.bytes)
                }
                Body::Ack { .. } => own("ENet acknowledgements", command.bytes),
                Body::Ping => own("ENet pings", command.bytes),
                Body::Connect { .. } | Body::Housekeeping => own("ENet connection", command.bytes),
                Body::Data(data) => match self.piece_of_data(packet.direction, command, data) {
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
