//! The bar that says what the buttons do here, for the device that was used last.

use egui::{Align2, Frame, Margin, Panel, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use partyline_inspector::view::{
    self, Device, Move,
    theme::{self, BODY, GRID},
};

use super::PlayView;
use crate::pad::{
    Button, Shown,
    bindings::{Bindings, Effect, Press},
    glyphs::Glyph,
};

/// What the input is for, at the moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Situation {
    Menus,
    Dialog,
    Keyboard,
    /// The next button pressed is given to an action.
    Binding,
    Inspector,
    /// With whether the player has a seat.
    Game(bool),
}

type Hint<'a> = (Vec<Glyph<'a>>, &'a str);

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
        Situation::Inspector => [view::HINTS, &[("F8", "Bookmark"), ("Esc", "Back")]].concat(),
        Situation::Dialog | Situation::Keyboard | Situation::Binding => moving.into(),
        Situation::Menus => [&moving[..], &[("Page Up, Down", "Tabs"), ("F10", "Menu")]].concat(),
    }
}

fn for_touch(situation: Situation) -> Vec<(&'static str, &'static str)> {
    match situation {
        Situation::Inspector => {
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
    let (back, menu, bookmark) = (
        fixed(&[Button::B], "Back"),
        fixed(&[Button::Start], "Menu"),
        bound(&[Effect::Bookmark], "Bookmark"),
    );
    match situation {
        Situation::Menus => {
            vec![
                stick,
                choose,
                back,
                fixed(&[Button::LeftShoulder, Button::RightShoulder], "Tabs"),
                (vec![Glyph::Stick("R")], "Scroll"),
                menu,
            ]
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
        Situation::Inspector => vec![
            choose,
            moves(&[Move::Zoom(2.0), Move::Zoom(0.5)], "Zoom"),
            (vec![Glyph::Stick("R")], "Scrub"),
            moves(&[Move::Step(-1), Move::Step(1)], "Step"),
            moves(&[Move::Pause], "Pause"),
            moves(&[Move::Mark], "Range"),
            moves(&[Move::Detail], "Detail"),
            moves(&[Move::NextPreset], "Emulator"),
            bookmark,
        ],
        Situation::Game(false) => vec![menu, bookmark],
        Situation::Game(true) => {
            let own = view.pad_hints().iter().map(|&(key, what)| bound(&[Effect::Game(key)], what));
            [menu, bookmark, stick].into_iter().chain(own).collect()
        }
    }
}

/// Returns the whole bar, and where the part begins that is left free.
pub(super) fn show(
    ui: &mut Ui,
    situation: Situation,
    bindings: &Bindings,
    view: &dyn PlayView,
) -> (Rect, f32) {
    let as_keys = |(key, what)| (vec![Glyph::Key(key)], what);
    let hints: Vec<Hint> = match Device::of(ui.ctx()) {
        Device::Pad => for_pad(situation, ui.ctx().text_edit_focused(), bindings, view),
        Device::Touch => for_touch(situation).into_iter().map(as_keys).collect(),
        _ => for_keys(situation, view).into_iter().map(as_keys).collect(),
    };
    let (frame, family) = (
        Frame::new().fill(theme::SURFACE).inner_margin(Margin::symmetric(16, 0)),
        Shown::of(ui.ctx()).family,
    );
    let paint = |ui: &mut Ui| {
        let (bar, mut spoken) = (ui.max_rect(), Vec::new());
        // Above a dialog's shade, since the hints are for the dialog too.
        let above = || {
            ui.ctx().layer_painter(egui::LayerId::new(
                egui::Order::Foreground,
                egui::Id::unique("hints"),
            ))
        };
        let painter = if matches!(situation, Situation::Dialog | Situation::Keyboard) {
            above()
        } else {
            ui.painter().clone()
        };
        let mut at = bar.left_center();
        for (glyphs, what) in &hints {
            let words = painter.layout_no_wrap((*what).into(), theme::font(BODY), theme::MUTED);
            let width = glyphs.iter().map(|glyph| glyph.width(&painter, family) + 4.0).sum::<f32>()
                + words.size().x;
            if at.x + width > bar.right() {
                break;
            }
            glyphs.iter().for_each(|glyph| at.x += glyph.paint(&painter, at, family) + 4.0);
            let place = Align2::LEFT_CENTER.anchor_size(at + vec2(2.0, 0.0), words.size());
            painter.galley(place.min, words, theme::MUTED);
            at.x = place.right() + 2.0 * GRID;
            spoken.push(format!(
                "{} {what}",
                glyphs.iter().map(|glyph| glyph.words(family)).collect::<Vec<_>>().join(" ")
            ));
        }
        ui.interact(bar, egui::Id::unique("spoken hints"), Sense::hover()).widget_info(|| {
            WidgetInfo::labeled(Role::Label, true, format!("Hints: {}", spoken.join(", ")))
        });
        (bar, at.x)
    };
    Panel::bottom("hints")
        .frame(frame)
        .exact_size(40.0)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, paint)
        .inner
}
