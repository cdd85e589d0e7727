//! Which row the data in an ENet command belongs to.

use std::{collections::VecDeque, fmt::Write};

use super::wire::{Command, Data, Delivery, Fragment};
use crate::{
    base::{Text, limits},
    foreign::{MESSAGE_DECODERS, MessageDecoder, Named, Payload, Piece},
    game::Layer,
    trace::Direction,
};

const FRAGMENTED_REMEMBERED: usize = 32;

/// A direction, a channel, a delivery and a group of fragments.
type Key = (Direction, u8, Delivery, u16);

/// A message in fragments. They all belong to the row that its first one names.
struct Fragmented {
    key: Key,
    row: Option<(Layer, Text)>,
    /// Of those that came before the first.
    early_bytes: usize,
}

#[derive(Default)]
pub(super) struct Messages {
    fragmented: VecDeque<Fragmented>,
    engines: Vec<Box<dyn MessageDecoder>>,
    /// The row of the last message that no engine knew.
    plain_name: String,
}

fn find(messages: &mut VecDeque<Fragmented>, key: Key) -> &mut Fragmented {
    let position = messages.iter().position(|message| message.key == key);
    let position = position.unwrap_or_else(|| {
        messages.truncate(FRAGMENTED_REMEMBERED);
        messages.push_front(Fragmented { key, row: None, early_bytes: 0 });
        0
    });
    &mut messages[position]
}

fn name_plainly(channel: u8, delivery: Delivery, name: &mut String) -> Named<'_> {
    let kind = match delivery {
        Delivery::Reliable => "reliable",
        Delivery::Unreliable => "unreliable",
        Delivery::Unsequenced => "unsequenced",
    };

    name.clear();
    write!(name, "ENet channel {channel} {kind}").expect("a string takes any text");
    Named { layer: Layer::Call, name, is_repeat: false }
}

impl Messages {
    /// Gives none for a fragment that waits for the first of its message, which will be sent again.
    #[inline]
    pub fn piece(
        &mut self,
        direction: Direction,
        command: Command,
        data: Data,
    ) -> Option<Piece<'_>> {
        let channel = command.channel();
        let mut bytes = command.bytes;
        let key = |fragment: Fragment| (direction, channel, data.delivery, fragment.group);

        if let Some(fragment) = data.fragment.filter(|fragment| !fragment.is_first) {
            let Fragmented { row, early_bytes, .. } = find(&mut self.fragmented, key(fragment));
            return match row {
                Some((layer, name)) => {
                    Some(Piece { is_counted: false, ..Piece::new(*layer, name, bytes) })
                }
                None if command.needs_ack() => {
                    *early_bytes += bytes;
                    None
                }
                None => Some(Piece::new(Layer::Transport, "ENet stray fragments", bytes)),
            };
        }

        if self.engines.is_empty() {
            self.engines = MESSAGE_DECODERS.map(|new| new()).into();
        }
        let payload = Payload { direction, channel, bytes: data.bytes, length: data.length };
        let mut named = None;
        for engine in &mut self.engines {
            named = engine.read(&payload);
            if named.is_some() {
                break;
            }
        }
        let Named { layer, name, is_repeat } =
            named.unwrap_or_else(|| name_plainly(channel, data.delivery, &mut self.plain_name));

        if let Some(fragment) = data.fragment {
            let message = find(&mut self.fragmented, key(fragment));
            message.row = Some((layer, Text::cut(name, limits::LABEL_CHARS)));
            bytes += std::mem::take(&mut message.early_bytes);
        }

        Some(Piece {
            is_reliable: command.needs_ack(),
            is_repeat,
            ..Piece::new(layer, name, bytes)
        })
    }
}
