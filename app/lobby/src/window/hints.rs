//! What the buttons do here, for the device that was used last.

use egui::Context;
use partyline_inspector::view::{self, Device, Move, widgets::can_scroll};

use partyline_client::{Button, bindings::Press};

use super::PlayView;
use crate::pad::{
    bindings::{Bindings, Effect},
    glyphs::Glyph,
};

/// What the input is for, at the moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Situation {
    /// The first screen, from which there is no way back.
    Home,
    /// The first start's dialog, which has to be answered.
    Welcome,
    Menus,
    Browser {
        enter_does: Option<&'static str>,
        can_observe: bool,
    },
    /// A dialog, or a screen of the game's own that can be closed.
    Dialog,
    /// A screen of the game's own that stays until it is answered.
    Question,
    Keyboard,
    /// The next button pressed is given to an action.
    Binding,
    Inspector {
        pause_does: &'static str,
        is_live: bool,
    },
    /// The game is on show to someone with no seat.
    Watching,
    Game {
        is_connected: bool,
        has_panel: bool,
    },
}

impl Situation {
    pub fn allows_changing_tabs(self) -> bool {
        !matches!(
            self,
            Self::Welcome
                | Self::Dialog
                | Self::Question
                | Self::Keyboard
                | Self::Binding
                | Self::Game { .. }
        )
    }
}

pub(super) type Hint<'a> = (Vec<Glyph<'a>>, &'a str);

pub(super) fn glyphs_of(press: Press) -> Vec<Glyph<'static>> {
    press.is_long.then_some(Glyph::Hold).into_iter().chain([Glyph::Button(press.button)]).collect()
}

fn for_keys(situation: Situation, view: &dyn PlayView) -> Vec<(&str, &str)> {
    let moving = [("Arrows", "Move"), ("Enter", "Choose"), ("Esc", "Back")];
    match situation {
        Situation::Game { is_connected: true, .. } => [
            &[("Esc", "Menu"), (view.chat_key().name(), "Chat")],
            view.hints(),
            &[("F8", "Bookmark")],
        ]
        .concat(),
        Situation::Game { .. } | Situation::Watching => vec![("Esc", "Menu"), ("F8", "Bookmark")],
        Situation::Inspector { pause_does, is_live } => {
            let mut keys =
                [&[("P", pause_does)], view::HINTS, &[("F8", "Bookmark"), ("Esc", "Back")]]
                    .concat();
            keys.retain(|(key, _)| is_live || !["N", "F8"].contains(key));
            keys
        }
        Situation::Dialog | Situation::Keyboard | Situation::Binding => moving.into(),
        Situation::Welcome => moving[..2].into(),
        Situation::Question => [&moving[..2], &[("Esc", "Menu")]].concat(),
        Situation::Home | Situation::Menus | Situation::Browser { .. } => {
            let moving = if situation == Situation::Home { &moving[..2] } else { &moving };
            [moving, &[("Page Up, Down", "Tabs"), ("F10", "Menu")]].concat()
        }
    }
}

fn for_touch(situation: Situation) -> Vec<(&'static str, &'static str)> {
    match situation {
        Situation::Inspector { .. } => {
            vec![("Tap", "Choose"), ("Drag", "Mark a range, or scroll"), ("Pinch", "Zoom")]
        }
        _ => vec![("Tap", "Choose"), ("Drag", "Scroll")],
    }
}

fn for_pad<'a>(
    context: &Context,
    situation: Situation,
    bindings: &Bindings,
    view: &'a dyn PlayView,
) -> Vec<Hint<'a>> {
    let fixed =
        |buttons: &[Button], what| (buttons.iter().copied().map(Glyph::Button).collect(), what);
    let bound = |effects: &[Effect], what| {
        (
            effects
                .iter()
                .filter_map(|effect| bindings.press_of(*effect))
                .flat_map(glyphs_of)
                .collect(),
            what,
        )
    };

    let moves = |steps: &[Move], what| {
        bound(&steps.iter().copied().map(Effect::Inspector).collect::<Vec<_>>(), what)
    };
    let stick = (vec![Glyph::Stick("L")], "Move");
    let choose = fixed(&[Button::A], if context.text_edit_focused() { "Type" } else { "Choose" });
    let right_stick = |what| (vec![Glyph::Stick("R")], what);
    let back = fixed(&[Button::B], "Back");
    let bookmark = bound(&[Effect::Bookmark], "Bookmark");

    match situation {
        // The shoulders and Start have their signs in the top bar.
        Situation::Home | Situation::Welcome | Situation::Question => vec![stick, choose],
        Situation::Menus => [stick, choose, back]
            .into_iter()
            .chain(can_scroll(context).then(|| right_stick("Scroll")))
            .chain([bookmark])
            .collect(),
        Situation::Browser { enter_does, can_observe } => {
            let is_free = |button| bindings.press_of(Effect::Bookmark) != Some(Press::tap(button));
            let observe =
                (can_observe && is_free(Button::X)).then(|| fixed(&[Button::X], "Observe"));
            let host = is_free(Button::Y).then(|| fixed(&[Button::Y], "Host"));
            let enter = enter_does.map_or(choose, |what| fixed(&[Button::A], what));
            [stick, enter].into_iter().chain(observe).chain(host).chain([back]).collect()
        }
        Situation::Dialog => vec![stick, choose, back],
        Situation::Binding => vec![fixed(&[Button::Start], "Cancel")],
        Situation::Keyboard => vec![
            fixed(&[Button::A], "Type"),
            fixed(&[Button::X], "Delete"),
            fixed(&[Button::Y], "Space"),
            fixed(&[Button::LeftTrigger], "Shift"),
            fixed(&[Button::LeftShoulder, Button::RightShoulder], "Cursor"),
            fixed(&[Button::Start], "Enter"),
            fixed(&[Button::B], "Close"),
        ],
        Situation::Inspector { pause_does, is_live } => {
            let mut hints = vec![
                choose,
                moves(&[Move::Zoom(2.0), Move::Zoom(0.5)], "Zoom"),
                right_stick(if can_scroll(context) { "Scrub, scroll" } else { "Scrub" }),
                moves(&[Move::Step(-1), Move::Step(1)], "Step"),
                moves(&[Move::Pause], pause_does),
                moves(&[Move::Mark], "Range"),
                moves(&[Move::Detail], "Detail"),
            ];

            hints.extend(
                [moves(&[Move::NextPreset], "Emulator"), bookmark]
                    .into_iter()
                    .filter(|_| is_live)
                    .chain([back]),
            );
            hints
        }
        Situation::Watching => vec![bookmark],
        Situation::Game { is_connected, has_panel } => {
            let own = if is_connected { view.pad_hints() } else { &[] };
            let walk = (!own.is_empty()).then_some(stick);
            let own = own.iter().map(|&(key, what)| bound(&[Effect::Game(key)], what));
            walk.into_iter()
                .chain(own)
                .chain([bookmark])
                .chain(has_panel.then(|| right_stick("Panel")))
                .collect()
        }
    }
}

/// What the device that was used last can do here.
pub(super) fn list<'a>(
    context: &Context,
    situation: Situation,
    bindings: &Bindings,
    view: &'a dyn PlayView,
) -> Vec<Hint<'a>> {
    let as_keys = |(key, what)| (vec![Glyph::Key(key)], what);
    match Device::of(context) {
        Device::Pad => for_pad(context, situation, bindings, view),
        Device::Touch => for_touch(situation).into_iter().map(as_keys).collect(),
        _ => for_keys(situation, view).into_iter().map(as_keys).collect(),
    }
}
