//! What should be fixed?

use egui::{Rect, RichText, Ui};

use super::Jump;
use crate::{
    model::{Advice, Model, SECOND},
    view::{
        Scene,
        theme::{self, GRID},
        widgets::{button, card_in, empty_state, muted, notes_in},
    },
};

const MOST_SHOWN: usize = 50;

#[derive(Default)]
pub(in crate::view) struct AdvicePage {
    /// The generation and the second that the advice is of.
    made_for: (u64, u64),
    advice: Vec<Advice>,
}

/// Advice puts names between backticks, which suits only a terminal.
fn plain(words: &str) -> String {
    words.replace('`', "")
}

impl AdvicePage {
    /// Gives how much advice there is.
    pub fn refresh(&mut self, model: &Model) -> usize {
        let wanted = (model.generation(), model.latest() / SECOND);
        if std::mem::replace(&mut self.made_for, wanted) != wanted {
            self.advice = model.advice();
        }
        self.advice.len()
    }

    pub(super) fn show(&self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        if self.advice.is_empty() {
            let looked_for = "This looks for fields that change on every tick, jitter, reorder or repeat a constant; for what makes joining slow; for commands sent every frame; and for a host that stalls or guests who lag.";
            return card_in(ui, rect, |ui| empty_state(ui, "Nothing to fix so far", looked_for));
        }

        notes_in(ui, rect, "advice", |ui| {
            for (position, advice) in self.advice.iter().take(MOST_SHOWN).enumerate() {
                ui.horizontal_top(|ui| {
                    let show = ui.push_id(position, |ui| button(ui, "Show me")).inner;
                    show.widget_info(|| {
                        egui::WidgetInfo::labeled(
                            egui::Role::Button,
                            true,
                            format!("Show me: {}", advice.title),
                        )
                    });

                    if show.clicked() {
                        scene.jump = Some(Jump::Finding(advice.finding, advice.at, advice.field));
                    }

                    ui.add_space(GRID);
                    ui.vertical(|ui| {
                        ui.label(
                            RichText::new(plain(&advice.title))
                                .size(theme::LEAD)
                                .color(theme::ACCENT),
                        );
                        if let Some(saving) = advice.saving_in_words() {
                            ui.label(RichText::new(saving).color(theme::GOOD));
                        }
                        ui.label(plain(&advice.evidence));
                        muted(ui, plain(advice.remedy));
                    });
                });
                ui.add_space(2.0 * GRID);
            }
        });
    }
}
