//! What the buttons do here, for the device that was used last.

use egui::Context;
use partyline_inspector::view::{self, Device, Move};

use super::PlayView;
use crate::pad::{
    Button,
    bindings::{Bindings, Effect, Press},
    glyphs::Glyph,
};

/// What the input is for, at the moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Situation {
    /// The first screen, from which there is no way back.
    Home,
    Menus,
    Browser,
    /// A dialog, or a screen of the game's own.
    Dialog,
    Keyboard,
    /// The next button pressed is given to an action.
    Binding,
    /// With what pausing would do.
    Inspector(&'static str),
    /// With whether the player has a seat.
    Game(bool),
}

pub(super) type Hint<'a> = (Vec<Glyph<'a>>, &'a str);

pub(super) fn glyphs_of(press: Press) -> Vec<Glyph<'static>> {
    press.is_long.then_some(Glyph::Hold).into_iter().chain([Glyph::Button(press.button)]).collect()
}

fn for_keys(situation: Situation, view: &dyn PlayView) -> Vec<(&str, &str)> {
    let moving = [("Arrows", "Move"), ("Enter", "Choose"), ("Esc", "Back")];
    match situation {
        Situation::Game(is_seated) => [
            &[("Esc", "Menu")][..],
            if is_seated { view.hints() } else { &[] },
            &[("F8", "Bookmark")],
        ]
        .concat(),
        Situation::Inspector(pause) => {
            [&[("P", pause)], view::HINTS, &[("F8", "Bookmark"), ("Esc", "Back")]].concat()
        }
        Situation::Dialog | Situation::Keyboard | Situation::Binding => moving.into(),
        Situation::Home | Situation::Menus | Situation::Browser => {
            let moving = if situation == Situation::Home { &moving[..2] } else { &moving };
            [moving, &[("Page Up, Down", "Tabs"), ("F10", "Menu")]].concat()
        }
    }
}

fn for_touch(situation: Situation) -> Vec<(&'static str, &'static str)> {
    match situation {
        Situation::Inspector(_) => {
            vec![("Tap", "Choose"), ("Drag", "Mark a range, or scroll"), ("Pinch", "Zoom")]
        }
        _ => vec![("Tap", "Choose"), ("Drag", "Scroll")],
    }
}

fn for_pad<'a>(
    situation: Situation,
    is_in_a_field: bool,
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
    let (stick, choose) = (
        (vec![Glyph::Stick("L")], "Move"),
        fixed(&[Button::A], if is_in_a_field { "Type" } else { "Choose" }),
    );
    let (back, bookmark) = (fixed(&[Button::B], "Back"), bound(&[Effect::Bookmark], "Bookmark"));
    match situation {
        // The shoulders and Start have their signs in the top bar.
        Situation::Home => vec![stick, choose],
        Situation::Menus => vec![stick, choose, back, (vec![Glyph::Stick("R")], "Scroll")],
        Situation::Browser => {
            let is_free = |(button, _): &(Button, &str)| {
                bindings.press_of(Effect::Bookmark) != Some(Press::tap(*button))
            };
            let shortcuts =
                [(Button::X, "Observe"), (Button::Y, "Host")].into_iter().filter(is_free);
            [stick, choose]
                .into_iter()
                .chain(shortcuts.map(|(button, what)| fixed(&[button], what)))
                .chain([back])
                .collect()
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
        Situation::Inspector(pause) => vec![
            choose,
            moves(&[Move::Zoom(2.0), Move::Zoom(0.5)], "Zoom"),
            (vec![Glyph::Stick("R")], "Scrub"),
            moves(&[Move::Step(-1), Move::Step(1)], "Step"),
            moves(&[Move::Pause], pause),
            moves(&[Move::Mark], "Range"),
            moves(&[Move::Detail], "Detail"),
            moves(&[Move::NextPreset], "Emulator"),
            bookmark,
            back,
        ],
        Situation::Game(true) if !view.pad_hints().is_empty() => {
            let own = view.pad_hints().iter().map(|&(key, what)| bound(&[Effect::Game(key)], what));
            [stick].into_iter().chain(own).chain([bookmark]).collect()
        }
        Situation::Game(_) => vec![bookmark],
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
        Device::Pad => for_pad(situation, context.text_edit_focused(), bindings, view),
        Device::Touch => for_touch(situation).into_iter().map(as_keys).collect(),
        _ => for_keys(situation, view).into_iter().map(as_keys).collect(),
    }
}
