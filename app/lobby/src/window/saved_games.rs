//! The list of saved games.

use std::time::SystemTime;

use egui::{RichText, ScrollArea, Ui};
use partyline_inspector::{
    model::units,
    view::{
        theme::{self, GRID},
        widgets::{self, button, card_in, focus_by_default, heading, muted, primary, row},
    },
};
use partyline_net::{SaveError, SaveSummary};

use super::{Request, Screen, confirm::Confirmation};
use partyline_client::{Action, Controller, saves::SavedGame};

const WIDTH: f32 = 960.0;
/// Each is read from the disk as the page opens.
const MOST_LISTED: usize = 200;

pub(super) fn progress(save: &SaveSummary) -> String {
    let parts =
        [save.map.to_string(), save.score_line.to_string(), units::clock(save.played.as_secs())];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

pub(super) fn trouble(error: &SaveError) -> String {
    match error {
        SaveError::Damaged(how) => format!("It is damaged: {how}."),
        other => format!("It cannot be continued: {other}."),
    }
}

fn age(written: SystemTime) -> String {
    match written.elapsed().unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{} ago", units::count(minutes, "minute")),
        minutes @ 60..1440 => format!("{} ago", units::count(minutes / 60, "hour")),
        minutes => format!("{} ago", units::count(minutes / 1440, "day")),
    }
}

#[derive(Default)]
pub(super) struct SavedGames {
    games: Vec<SavedGame>,
}

impl SavedGames {
    pub fn read(controller: &Controller) -> Self {
        Self { games: controller.saves().list().take(MOST_LISTED).collect() }
    }

    pub fn show(&self, ui: &mut Ui, screen: &mut Screen) {
        let whole = ui.max_rect();
        let column = whole.shrink2(egui::vec2(((whole.width() - WIDTH) / 2.0).max(0.0), 0.0));
        card_in(ui, column, |ui| {
            row(ui, |ui| {
                let back = button(ui, "Back");
                if back.clicked() {
                    screen.requests.push(Request::Back);
                }

                if self.games.is_empty() {
                    focus_by_default(back);
                }

                ui.add_space(GRID);
                heading(ui, "Saved games");
            });

            if self.games.is_empty() {
                return widgets::empty_state(
                    ui,
                    "No saved games yet",
                    "Go back and start a new one. It saves by itself.",
                );
            }

            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for (position, game) in self.games.iter().enumerate() {
                    ui.push_id(game.slot.to_string(), |ui| {
                        show_game(ui, screen, game, position == 0);
                    });
                }

                if self.games.len() == MOST_LISTED {
                    muted(
                        ui,
                        format!(
                            "These are the newest {MOST_LISTED}. Delete some to see older ones."
                        ),
                    );
                }

                widgets::scroll_by_keys(ui);
                widgets::keep_focus_in_view(ui);
            });
        });
    }
}

fn show_game(ui: &mut Ui, screen: &mut Screen, game: &SavedGame, is_first: bool) {
    let frame = widgets::card().fill(theme::BACKDROP).inner_margin(1.5 * GRID);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        row(ui, |ui| {
            ui.add(egui::Label::new(RichText::new(&game.name).size(theme::LEAD)).truncate());
            muted(ui, format!("Saved {}", age(game.written)));
        });
        match &game.latest {
            Ok(save) => ui.label(progress(save)),
            Err(error) => ui.colored_label(theme::DANGER, trouble(error)),
        };
        if let Some(previous) = &game.previous {
            muted(ui, format!("The save before: {}", progress(previous)));
        }

        row(ui, |ui| {
            let mut buttons = Vec::new();
            if game.latest.is_ok() {
                buttons.push((
                    primary(ui, "Continue"),
                    "Continue",
                    Request::Continue(Box::new(game.clone())),
                ));
            }

            if game.previous.is_some() {
                let restore = Request::Do(Action::RestoreSave(game.slot.clone()));
                buttons.push((button(ui, "Restore the save before"), "Restore", restore));
            }

            let delete = Confirmation::of_deleting(
                &game.name,
                Action::DeleteSave(game.slot.clone()),
                screen.snapshot,
            );
            buttons.push((button(ui, "Delete"), "Delete", Request::Confirm(Box::new(delete))));

            for (position, (response, verb, request)) in buttons.into_iter().enumerate() {
                let label = format!("{verb} {}", game.name);
                response
                    .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &label));
                if response.clicked() {
                    screen.requests.push(request);
                }

                if is_first && position == 0 {
                    focus_by_default(response);
                }
            }
        });
    });
}
