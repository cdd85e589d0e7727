//! The gamepad. In menus it moves the focus; in play its buttons press the game's own keys.
//!
//! A game lists its [`PadAction`]s in [`PlayView::pad_actions`](crate::PlayView::pad_actions), and
//! goes on reading keys. Players can bind each to another button.

pub(crate) mod bindings;
pub(crate) mod glyphs;
pub(crate) mod source;
pub(crate) mod translate;

use egui::{Context, Id, Key, Vec2};
use partyline_inspector::view::Device;

/// A button, by its place on a Steam Deck or an Xbox pad.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Button {
    A,
    B,
    X,
    Y,
    LeftShoulder,
    RightShoulder,
    LeftTrigger,
    RightTrigger,
    LeftStick,
    RightStick,
    View,
    Start,
    Up,
    Down,
    Left,
    Right,
}

impl Button {
    /// Each with its word in the settings file.
    const WORDS: [(Self, &str); 16] = [
        (Self::A, "a"),
        (Self::B, "b"),
        (Self::X, "x"),
        (Self::Y, "y"),
        (Self::LeftShoulder, "l1"),
        (Self::RightShoulder, "r1"),
        (Self::LeftTrigger, "l2"),
        (Self::RightTrigger, "r2"),
        (Self::LeftStick, "l3"),
        (Self::RightStick, "r3"),
        (Self::View, "view"),
        (Self::Start, "start"),
        (Self::Up, "up"),
        (Self::Down, "down"),
        (Self::Left, "left"),
        (Self::Right, "right"),
    ];

    pub(crate) fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }
}

impl std::str::FromStr for Button {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found =
            Self::WORDS.into_iter().find(|(_, name)| name.eq_ignore_ascii_case(word.trim()));
        found.map(|(button, _)| button).ok_or_else(|| {
            format!("`{word}` is not one of {}", Self::WORDS.map(|(_, name)| name).join(", "))
        })
    }
}

/// Whose names and signs a pad's buttons have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Family {
    #[default]
    Deck,
    Xbox,
    PlayStation,
    Nintendo,
}

/// Something that a pad did. Sticks run from -1 to 1, to the right and downwards.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum PadEvent {
    Pressed(Button),
    Released(Button),
    LeftStick(Vec2),
    RightStick(Vec2),
    /// A pad of this family is the one in use from now on.
    Connected(Family),
    Disconnected,
}

/// One of a game's controls: its name for players, the key that it stands for, and its usual button.
#[derive(Debug, Clone, Copy)]
pub struct PadAction(pub &'static str, pub Key, pub Button);

/// What the game's view can ask of the pad on this frame.
#[derive(Clone, Default)]
pub(crate) struct Shown {
    pub family: Family,
    pub left_stick: Vec2,
    pub keys: Vec<(Key, Button)>,
}

impl Shown {
    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique("pad"))).unwrap_or_default()
    }

    pub fn set(self, context: &Context) {
        context.data_mut(|data| data.insert_temp(Id::unique("pad"), self));
    }
}

/// Where the left stick is pushed while the game has the pad. It also presses the arrow keys.
pub fn left_stick(context: &Context) -> Option<Vec2> {
    Some(Shown::of(context).left_stick).filter(|stick| stick.length() > translate::STICK_RELEASED)
}

/// What to tell the player to press for one of the game's keys, on the device that they used last.
pub fn name_of(context: &Context, key: Key) -> &'static str {
    let shown = Shown::of(context);
    let bound =
        shown.keys.iter().find(|(other, _)| *other == key && Device::of(context) == Device::Pad);
    bound.map_or(key.name(), |(_, button)| glyphs::name(*button, shown.family))
}
