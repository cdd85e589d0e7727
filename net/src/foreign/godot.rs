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
    /// The next call is often like the last, and its name needs no check then.
    last: Subject,
}

/// What is called or set.
#[derive(Default)]
struct Subject {
    kind: u8,
    name: String,
    name_hash: u64,
    row: String,
}

/// A text that ends with a zero, and what follows it.
fn text(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let end = bytes.iter().position(|byte| *byte == 0)?;
    let text = str::from_utf8(&bytes[..end]).ok()?;
    (!text.is_empty() && !text.contains(char::is_control)).then(|| (text, &bytes[end + 1..]))
}

/// Whether `rest`, which follows the name of a call or a variable, is as Godot writes it.
fn is_sound(kind: u8, payload: &Payload, rest: &[u8]) -> bool {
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
    /// Leaves the name of a call or a variable in `self.last`, and gives what follows it.
    fn read_name<'a>(&mut self, kind: u8, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let last = &mut self.last;
        if let Some([0, rest @ ..]) = bytes.strip_prefix(last.name.as_bytes())
            && last.kind == kind
            && !last.name.is_empty()
        {
            return Some(rest);
        }

        let is_a_letter =
            |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '/' | ':');
        let (name, rest) = text(bytes).filter(|(name, _)| name.chars().all(is_a_letter))?;

        last.kind = kind;
        name.clone_into(&mut last.name);
        last.name_hash = codec::hash(name.as_bytes());
        last.row.clear();
        last.row.extend([if kind == CALL { "rpc " } else { "rset " }, name]);
        Some(rest)
    }

    fn is_repeat(&mut self, payload: &Payload) -> bool {
        if payload.bytes.len() < payload.length {
            return false;
        }

        if self.values.is_empty() {
            self.values = vec![0; VALUES_REMEMBERED];
        }
        let node = codec::hash(&payload.bytes[..NAME_STARTS]);
        let subject = node ^ self.last.name_hash ^ payload.direction as u64;
        let value = codec::hash(payload.bytes);
        std::mem::replace(&mut self.values[subject as usize % VALUES_REMEMBERED], value) == value
    }

    fn read_message(&mut self, payload: &Payload) -> Option<Message> {
        let (sender, rest) = payload.bytes.split_first_chunk()?;
        let (&kind, rest) = rest.get(4..)?.split_first()?;
        if i32::from_le_bytes(*sender) <= 0 {
            return None;
        }

        let is_a_path = |bytes| text(bytes).is_some_and(|(_, rest)| rest.is_empty());
        match kind {
            CALL | SET => {
                let rest = self.read_name(kind, payload.bytes.get(NAME_STARTS..)?)?;
                is_sound(kind, payload, rest).then_some(Message::CallOrSet)
            }
            NEW_PATH if is_a_path(rest.get(4..)?) => Some(Message::Path),
            PATH_RECEIVED if is_a_path(rest) => Some(Message::Path),
            RAW if self.is_known => Some(Message::Raw),
            _ => None,
        }
    }
}

enum Message {
    CallOrSet,
    Path,
    Raw,
}

impl MessageDecoder for Godot {
    fn read(&mut self, payload: &Payload) -> Option<Named<'_>> {
        let named = |layer, name| Named { layer, name, is_repeat: false };
        if payload.channel == SYSTEM_CHANNEL {
            let is_ours = self.is_known && payload.length == SYSTEM_MESSAGE_BYTES;
            return is_ours.then(|| named(Layer::Transport, "Godot peer list"));
        }

        let Some(message) = self.read_message(payload) else {
            let is_cut = self.is_known && payload.bytes.len() < payload.length;
            return is_cut.then(|| named(Layer::Transport, CUT_SHORT));
        };

        self.is_known = true;
        Some(match message {
            Message::CallOrSet => {
                let is_repeat = self.is_repeat(payload);
                Named { layer: Layer::Call, name: &self.last.row, is_repeat }
            }
            Message::Path => named(Layer::Transport, "Godot paths"),
            Message::Raw => named(Layer::Call, "Godot raw bytes"),
        })
    }
}
