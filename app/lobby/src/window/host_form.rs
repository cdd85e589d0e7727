//! The form before hosting or playing solo.

use egui::{RichText, TextEdit, Ui};
use partyline_inspector::{
    model::units,
    view::{
        theme::{self, GRID},
        widgets::{self, button, choice, field, focus_by_default, heading, muted, primary, row},
    },
};
use partyline_net::{
    HostOptions, SaveError, SaveSummary, Snapshot, Start, Visibility, WorldOptions, limits,
};

use super::{Request, Screen};
use crate::{Action, Controller};

pub(super) const FORM_WIDTH: f32 = 800.0;

/// A card of settings in the middle of the screen.
pub(super) fn form(ui: &mut Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui)) {
    let (whole, id) = (ui.max_rect(), ui.unique_id().with(title));
    // The most that it has needed, so that it holds still as lines come and go.
    let height: f32 = ui.data(|data| data.get_temp(id)).unwrap_or(0.0);
    let column = whole.shrink2(egui::vec2(((whole.width() - width) / 2.0).max(0.0), 0.0));
    widgets::area(
        ui,
        column.with_min_y(whole.top() + (0.4 * (whole.height() - height)).max(0.0)),
        |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| {
                let card = widgets::card().inner_margin(3.0 * GRID).show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    ui.spacing_mut().item_spacing.y = 1.5 * GRID;
                    heading(ui, title);
                    content(ui);
                });
                if card.response.rect.height() > height + 0.5 {
                    ui.data_mut(|data| data.insert_temp(id, card.response.rect.height()));
                    ui.ctx().request_discard("a form has been measured");
                }
                widgets::keep_focus_in_view(ui);
                widgets::scroll_by_keys(ui);
            });
        },
    );
}

/// One line of a form: its name, and then its controls.
pub(super) fn entry(ui: &mut Ui, name: &str, content: impl FnOnce(&mut Ui)) {
    row(ui, |ui| {
        let used = muted(ui, name).rect.width();
        ui.add_space((200.0 - used).max(0.0));
        content(ui);
    });
}

#[derive(Default)]
pub(super) struct HostForm {
    solo: bool,
    /// The id of a game to launch, in place of the program's own.
    game: Option<String>,
    /// A solo game is running, and is hosted as it stands.
    has_game: bool,
    label: String,
    password: String,
    seats: u8,
    visibility: Visibility,
    map: Option<String>,
    save: Option<Result<SaveSummary, SaveError>>,
    continues: bool,
}

impl HostForm {
    pub fn new(
        controller: &Controller,
        snapshot: &Snapshot,
        solo: bool,
        game: Option<String>,
    ) -> Self {
        let save = controller.save_slot().summary().transpose();
        Self {
            solo,
            game,
            has_game: snapshot.role.is_some(),
            label: format!("{}'s game", controller.session().name()),
            password: String::new(),
            seats: limits::PLAYERS,
            visibility: Visibility::Public,
            map: controller.session().game().maps().first().cloned(),
            continues: matches!(save, Some(Ok(_))),
            save,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let launched = self.game.as_ref().and_then(|id| screen.controller.games().get(id));
        let most = launched.map_or(limits::PLAYERS, |game| game.max_players);
        self.seats = self.seats.min(most);
        let title = launched
            .map_or(if self.solo { "Play solo" } else { "Host a session" }.into(), |game| {
                format!("Host {}", game.name())
            });
        form(ui, &title, FORM_WIDTH, |ui| {
            if !self.solo {
                entry(ui, "Label", |ui| {
                    _ = field(
                        ui,
                        "Session label",
                        420.0,
                        TextEdit::singleline(&mut self.label).char_limit(limits::LABEL_CHARS),
                    )
                });
                entry(ui, "Seats", |ui| {
                    _ = choice(
                        ui,
                        &mut self.seats,
                        (2..=most).map(|seats| (seats, format!("{seats} players"))),
                    )
                });
                super::inviting::choose_visibility(ui, &mut self.visibility);
                let password =
                    TextEdit::singleline(&mut self.password).password(true).hint_text("None");
                entry(ui, "Password", |ui| _ = field(ui, "Session password", 420.0, password));
            }
            if launched.is_some() {
                muted(ui, "The game is launched for everyone when you start it from the lobby.");
            } else if self.has_game {
                muted(ui, "Friends drop into the game that you are playing now.");
            } else {
                self.choose_world(ui, screen);
            }
            ui.add_space(GRID);
            row(ui, |ui| {
                if focus_by_default(primary(
                    ui,
                    if self.solo { "Start playing" } else { "Start hosting" },
                ))
                .clicked()
                {
                    screen.act(self.action(screen.controller));
                }
                if button(ui, "Back").clicked() {
                    screen.requests.push(Request::Back);
                }
            });
        });
    }

    fn choose_world(&mut self, ui: &mut Ui, screen: &Screen) {
        entry(ui, "Game", |ui| {
            choice(ui, &mut self.continues, [(false, "New")]);
            ui.add_enabled_ui(matches!(self.save, Some(Ok(_))), |ui| {
                choice(ui, &mut self.continues, [(true, "Continue")])
            });
        });
        let maps = screen.controller.session().game().maps();
        match &self.save {
            Some(Ok(save)) if self.continues => {
                entry(ui, "Saved game", |ui| {
                    _ = ui.label(format!(
                        "{} · {} · {}",
                        save.map,
                        save.score_line,
                        units::clock(save.played.as_secs())
                    ))
                });
            }
            _ if maps.is_empty() => {}
            _ => entry(ui, "Starting map", |ui| {
                _ = choice(ui, &mut self.map, maps.iter().map(|map| (Some(map.clone()), map)))
            }),
        }
        match &self.save {
            Some(Ok(_)) if !self.continues => {
                _ = muted(
                    ui,
                    "A new game takes the save's place. The one that it replaces is kept beside it.",
                )
            }
            Some(Err(error)) => {
                _ = ui.label(
                    RichText::new(format!(
                        "The save {} cannot be continued: {error}.",
                        screen.controller.save_slot()
                    ))
                    .color(theme::DANGER),
                )
            }
            _ => {}
        }
    }

    fn action(&self, controller: &Controller) -> Action {
        let mut world = WorldOptions::continuing(controller.save_slot());
        (world.resume, world.map) = (self.continues, self.map.clone());
        if self.solo {
            return Action::PlaySolo(world);
        }
        let mut options = HostOptions::default();
        (options.label, options.max_players, options.start, options.world) =
            (Some(self.label.clone()), self.seats, Start::ByHost, world);
        options.password = Some(self.password.clone()).filter(|password| !password.is_empty());
        (options.visibility, options.game) = (self.visibility, self.game.clone());
        Action::Host(options)
    }
}
