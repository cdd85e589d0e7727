//! The messages of Godot 3's high-level multiplayer, as it sends them over ENet from version 3.2 on.
//!
//! ```text
//! sender (4), target (4), kind, then for
//!   a call:        node (4), name, 0, the number of arguments, the arguments
//!   a variable:    node (4), name, 0, the value
//!   a new path:    its number (4), the path, 0
//!   its receipt:   the path, 0
//! ```

use super::{CUT_SHORT, MessageDecoder, Named, Payload};
use crate::{base::codec, game::Layer};

const CALL: u8 = 0;
const SET: u8 = 1;
const NEW_PATH: u8 = 2;
const PATH_RECEIVED: u8 = 3;
const RAW: u8 = 4;

/// On it the server says who has come and gone.
const SYSTEM_CHANNEL: u8 = 0;
const SYSTEM_MESSAGE_BYTES: usize = 8;
/// Where the node's number ends.
const NAME_STARTS: usize = 13;
/// In a node's number, this says that its path follows the arguments.
const HAS_PATH: u8 = 0x80;
const VARIANT_TYPES: u8 = 27;
const VALUES_REMEMBERED: usize = 1024;

#[derive(Default)]
pub(super) struct Godot {
    /// Whether a message has come that only Godot would send.
    is_known: bool,
    /// The hash of the last message for each node and name. Two that share a place only hide a repeat.
    values: Vec<u64>,
    /// The last name that was read. The next is often the same, and needs no check then.
    name: String,
}

/// A text that ends with a zero, and what follows it.
fn text(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let end = bytes.iter().position(|byte| *byte == 0)?;
    let text = str::from_utf8(&bytes[..end]).ok()?;
    (!text.is_empty() && !text.contains(char::is_control)).then(|| (text, &bytes[end + 1..]))
}

/// Whether `rest`, which follows the name of a call or a variable, is as Godot writes it.
fn is_sound(kind: u8, payload: Payload, rest: &[u8]) -> bool {
    let has_path = payload.bytes[NAME_STARTS - 1] & HAS_PATH != 0;
    let is_cut = payload.bytes.len() < payload.length;

    let is_a_value = |bytes: &[u8]| match *bytes {
        [variant, 0, 0 | 1, 0, ..] => variant < VARIANT_TYPES,
        _ => is_cut && bytes.len() < 4,
    };
    match (kind, rest) {
        (SET, value) => is_a_value(value),
        (_, []) => is_cut,
        (_, [0, path @ ..]) => path.is_empty() || has_path,
        (_, [_, arguments @ ..]) => is_a_value(arguments),
    }
}

impl Godot {
    /// Leaves the name of a call or a variable in `self.name`, and gives what follows it.
    fn read_name<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        if let Some([0, rest @ ..]) = bytes.strip_prefix(self.name.as_bytes())
            && !self.name.is_empty()
        {
            return Some(rest);
        }

        let is_a_letter =
            |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '/' | ':');
        let (name, rest) = text(bytes).filter(|(name, _)| name.chars().all(is_a_letter))?;
        name.clone_into(&mut self.name);
        Some(rest)
    }

    fn is_repeat(&mut self, payload: Payload, name_ends: usize) -> bool {
        if payload.bytes.len() < payload.length {
            return false;
        }

        self.values.resize(VALUES_REMEMBERED, 0);
        let subject = codec::hash(&payload.bytes[..name_ends]) ^ payload.direction as u64;
        let value = codec::hash(payload.bytes);
        std::mem::replace(&mut self.values[subject as usize % VALUES_REMEMBERED], value) == value
    }

    fn read_message(&mut self, payload: Payload, name: &mut String) -> Option<Named> {
        let (sender, rest) = payload.bytes.split_first_chunk()?;
        let (&kind, rest) = rest.get(4..)?.split_first()?;
        if i32::from_le_bytes(*sender) <= 0 {
            return None;
        }

        let is_a_path = |bytes| text(bytes).is_some_and(|(_, rest)| rest.is_empty());
        match kind {
            CALL | SET => {
                let rest = self.read_name(payload.bytes.get(NAME_STARTS..)?)?;
                if !is_sound(kind, payload, rest) {
                    return None;
                }

                name.push_str(if kind == CALL { "rpc" } else { "rset" });
                name.push(' ');
                name.push_str(&self.name);
                let name_ends = NAME_STARTS + self.name.len();
                Some(Named { layer: Layer::Call, is_repeat: self.is_repeat(payload, name_ends) })
            }
            NEW_PATH if is_a_path(rest.get(4..)?) => {
                Some(named(Layer::Transport, "Godot paths", name))
            }
            PATH_RECEIVED if is_a_path(rest) => Some(named(Layer::Transport, "Godot paths", name)),
            RAW if self.is_known => Some(named(Layer::Call, "Godot raw bytes", name)),
            _ => None,
        }
    }
}

fn named(layer: Layer, row: &str, name: &mut String) -> Named {
    name.push_str(row);
    Named { layer, is_repeat: false }
}

impl MessageDecoder for Godot {
    fn read(&mut self, payload: Payload, name: &mut String) -> Option<Named> {
        if payload.channel == SYSTEM_CHANNEL {
            let is_ours = self.is_known && payload.length == SYSTEM_MESSAGE_BYTES;
            return is_ours.then(|| named(Layer::Transport, "Godot peer list", name));
        }

        let found = self.read_message(payload, name);
        self.is_known |= found.is_some();

        let is_cut = self.is_known && payload.bytes.len() < payload.length;
        found.or_else(|| is_cut.then(|| named(Layer::Transport, CUT_SHORT, name)))
    }
}
