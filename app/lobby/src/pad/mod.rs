//! The gamepad. In menus it moves the focus; in play its buttons press the game's own keys.
//!
//! A game lists its [`PadAction`]s in [`PlayView::pad_actions`](crate::PlayView::pad_actions), and
//! goes on reading keys. Players can bind each to another button.

pub(crate) mod bindings;
pub(crate) mod glyphs;
pub(crate) mod source;
pub(crate) mod translate;

use egui::{Atom, Context, Id, Key, Painter, Pos2, Vec2};
use partyline_inspector::view::{Device, theme};

use glyphs::Glyph;

pub use partyline_client::Button;

/// Whose names and signs a pad's buttons have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// A Steam Deck, and any pad that is not recognised.
    #[default]
    Deck,
    /// Microsoft's pads.
    Xbox,
    /// Sony's.
    PlayStation,
    /// Nintendo's.
    Nintendo,
}

/// Something that a pad did. Sticks run from -1 to 1, to the right and downwards.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum PadEvent {
    /// This button went down.
    Pressed(Button),
    /// It came up.
    Released(Button),
    /// The left stick is here now, from -1 to 1 on each axis.
    LeftStick(Vec2),
    /// The same for the right one.
    RightStick(Vec2),
    /// A pad of this family is the one in use from now on.
    Connected(Family),
    /// The pad in use is gone, so nothing is held any more.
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

/// The sign of what to press for one of the game's keys, on the device that the player used last.
#[derive(Debug, Clone, Copy)]
pub struct Sign(Glyph<'static>, Family);

impl Sign {
    /// The button that is bound to `key`, or else the key.
    pub fn of(context: &Context, key: Key) -> Self {
        let shown = Shown::of(context);
        let bound = shown
            .keys
            .iter()
            .find(|(other, _)| *other == key && Device::of(context) == Device::Pad);
        Self(
            bound.map_or(Glyph::Key(key.name()), |(_, button)| Glyph::Button(*button)),
            shown.family,
        )
    }

    /// Its name, for a sentence or a label.
    pub fn name(self) -> &'static str {
        self.0.words(self.1)
    }

    /// The room that it takes.
    pub fn size(self, painter: &Painter) -> Vec2 {
        egui::vec2(self.0.width(painter, self.1), glyphs::HEIGHT)
    }

    /// Paints it to the right of a point.
    pub fn paint(self, painter: &Painter, left_centre: Pos2) {
        self.0.paint(painter, left_centre, self.1);
    }

    /// It as a part of a button or a label, with a gap after it.
    pub fn atom(self, painter: &Painter) -> Atom<'static> {
        let room = self.size(painter) + Vec2::X * theme::GRID;
        Atom::paint(room, move |ui, place| self.paint(ui.painter(), place.rect.left_center()))
    }
}
