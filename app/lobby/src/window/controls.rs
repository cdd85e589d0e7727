//! The page on which the pad's buttons are bound.

use egui::{Align2, Id, RichText, Ui, vec2};
use partyline_inspector::view::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID},
    widgets::{self, button, dialog, focus_by_default, muted, row, text_in},
};

use partyline_client::{Action, Button, bindings::Press};

use super::{Request, Screen, hints::glyphs_of, host_form::form};
use crate::pad::{
    Shown,
    bindings::{Binding, Bindings},
};

#[derive(Default)]
pub(super) struct Controls {
    /// The position of the binding that waits for its button.
    listening: Option<usize>,
    heard: Option<Press>,
    mistake: Option<String>,
}

impl Controls {
    pub fn is_listening(&self) -> bool {
        self.listening.is_some()
    }

    pub fn hear(&mut self, press: Press) {
        self.heard = Some(press);
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen, bindings: &Bindings) {
        form(ui, "Gamepad buttons", 1200.0, |ui| {
            row(ui, |ui| {
                if focus_by_default(button(ui, "Back")).clicked() {
                    screen.requests.push(Request::Back);
                }
                if button(ui, "Use the usual buttons").clicked() {
                    screen.requests.push(screen.changing(|preferences| preferences.pad.clear()));
                }
                muted(ui, "Pick one to change it.");
            });

            ui.columns(4, |columns| {
                for (pair, (title, is_the_games)) in
                    columns.chunks_mut(2).zip([("In the game", true), ("In the inspector", false)])
                {
                    let group: Vec<_> = bindings
                        .0
                        .iter()
                        .enumerate()
                        .filter(|(_, binding)| binding.is_the_games() == is_the_games)
                        .collect();
                    let (first, second) = group.split_at(group.len().div_ceil(2));

                    for (ui, (title, half)) in pair.iter_mut().zip([(title, first), ("", second)]) {
                        ui.spacing_mut().item_spacing.y = GRID;
                        let (_, line) = ui.allocate_space(vec2(ui.available_width(), 3.0 * GRID));
                        text_in(
                            ui.painter(),
                            line,
                            Align2::LEFT_CENTER,
                            title,
                            BODY,
                            theme::ACCENT,
                        );

                        for &(position, binding) in half {
                            if show_binding(ui, position, binding) {
                                *self = Self { listening: Some(position), ..Self::default() };
                            }
                        }
                    }
                }
            });
        });
        self.listen(ui, screen, bindings);
    }

    fn listen(&mut self, ui: &Ui, screen: &mut Screen, bindings: &Bindings) {
        let Some((position, binding)) =
            self.listening.and_then(|at| Some((at, bindings.0.get(at)?)))
        else {
            return;
        };

        let mut is_done = false;
        if let Some(press) = self.heard.take() {
            let mut preferences = Box::new(screen.controller.profile().preferences().clone());
            self.mistake = bindings.change(position, press, &mut preferences.pad).err();
            is_done = self.mistake.is_none() || press.button == Button::Start;
            screen.act(Action::SetPreferences(preferences));
        }

        let start = crate::pad::glyphs::name(Button::Start, Shown::of(ui.ctx()).family);
        let escaped = dialog(
            ui.ctx(),
            &format!("Press a button for {}", binding.name.to_lowercase()),
            620.0,
            |ui| {
                muted(
                    ui,
                    format!(
                        "{}An action that has it now gets this one's button.",
                        if binding.is_the_games() { "" } else { "Hold it for a long press. " }
                    ),
                );

                if let Some(mistake) = &self.mistake {
                    ui.label(RichText::new(mistake).color(theme::DANGER));
                }
                is_done |= focus_by_default(button(ui, &format!("Cancel ({start})"))).clicked();
            },
        );
        self.listening.take_if(|_| is_done || escaped);
    }
}

/// Returns whether it was picked.
fn show_binding(ui: &mut Ui, position: usize, binding: &Binding) -> bool {
    let family = Shown::of(ui.ctx()).family;
    let glyphs = glyphs_of(binding.press);
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), CONTROL_HEIGHT));
    let words: Vec<_> = glyphs.iter().map(|glyph| glyph.words(family)).collect();
    let response = widgets::tile(
        ui,
        Id::unique(("binding", position)),
        rect,
        &format!("{}: {}", binding.name, words.join(" ")),
        false,
    );

    let inner = rect.shrink2(vec2(1.5 * GRID, 0.0));
    let painter = ui.painter();
    let mut at = inner.right_center()
        - vec2(glyphs.iter().map(|glyph| glyph.width(painter, family) + 4.0).sum(), 0.0);
    text_in(painter, inner.with_max_x(at.x), Align2::LEFT_CENTER, binding.name, BODY, theme::TEXT);

    for glyph in &glyphs {
        at.x += glyph.paint(painter, at, family) + 4.0;
    }
    response.clicked()
}
