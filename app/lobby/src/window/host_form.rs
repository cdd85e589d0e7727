//! The form before hosting or playing solo.

use egui::{TextEdit, Ui};
use partyline_inspector::view::{
    theme::{self, GRID},
    widgets::{self, button, choice, field, focus_by_default, heading, muted, primary, row},
};
use partyline_net::{
    HostOptions, NO_GAME, SavedAccess, Snapshot, Start, Visibility, WorldOptions, limits,
};

use super::{Page, Request, Screen, saved_games};
use partyline_client::{Action, Controller, saves::SavedGame};

pub(super) const FORM_WIDTH: f32 = 800.0;
/// With less height than this, a form's lines are set closer.
const ROOMY: f32 = 640.0;

/// A card of settings in the middle of the screen.
pub(super) fn form(ui: &mut Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui)) {
    let whole = ui.max_rect();
    let id = ui.unique_id().with(title);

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
                    ui.spacing_mut().item_spacing.y =
                        if whole.height() < ROOMY { GRID } else { 1.5 * GRID };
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
    new_name: String,
    save: Option<SavedGame>,
    continues: bool,
    /// The game was last hosted with a password.
    had_password: bool,
    drops_password: bool,
    /// The player has tried to start with neither a password nor the choice to drop it.
    lacks_password: bool,
}

impl HostForm {
    pub fn new(
        controller: &Controller,
        snapshot: &Snapshot,
        solo: bool,
        game: Option<String>,
    ) -> Self {
        let mut form = Self {
            solo,
            game,
            has_game: snapshot.role.is_some(),
            map: controller.session().game().maps().first().cloned(),
            new_name: controller.saves().usual_name().into(),
            ..Self::default()
        };

        form.take_access(controller.session().saved_access().unwrap_or_default(), controller);
        if !form.has_game && form.game.is_none() {
            form.choose_latest(controller);
        }
        form
    }

    pub fn choose_latest(&mut self, controller: &Controller) {
        self.save = None;
        self.continues = false;
        if let Some(save) = controller.saves().latest() {
            self.continue_from(save, controller);
        }
    }

    pub fn continue_from(&mut self, save: SavedGame, controller: &Controller) {
        self.continues = save.latest.is_ok();
        if let Ok(latest) = &save.latest {
            self.take_access(latest.access.clone(), controller);
        }
        self.save = Some(save);
    }

    fn take_access(&mut self, access: SavedAccess, controller: &Controller) {
        self.label = if access.label.is_empty() && self.game.as_deref() == Some(NO_GAME) {
            format!("{}'s party", controller.session().name())
        } else if access.label.is_empty() {
            format!("{}'s game", controller.session().name())
        } else {
            access.label.to_string()
        };

        // A game that was never hosted has only defaults to remember.
        let most = self.most_seats(controller);
        self.seats =
            if access == SavedAccess::default() { most } else { access.max_players.clamp(2, most) };
        self.visibility = access.visibility;
        self.had_password = access.has_password;
        self.drops_password = false;
    }

    fn most_seats(&self, controller: &Controller) -> u8 {
        match &self.game {
            Some(id) => controller.games().get(id).map_or(limits::PARTY, |game| game.max_players),
            None => controller.session().game().max_players(),
        }
    }

    fn choose_seats(&mut self, ui: &mut Ui, most: u8) {
        if most <= limits::PLAYERS {
            choice(
                ui,
                &mut self.seats,
                (2..=most).map(|seats| (seats, format!("{seats} players"))),
            );
            return;
        }

        // It goes round, so that a small party is not thirty presses away.
        if widgets::sign_button(ui, "‹", "Fewer seats").clicked() {
            self.seats = if self.seats > 2 { self.seats - 1 } else { most };
        }
        ui.add_sized(
            [112.0, theme::CONTROL_HEIGHT],
            egui::Label::new(format!("{} players", self.seats)),
        );
        if widgets::sign_button(ui, "›", "More seats").clicked() {
            self.seats = if self.seats < most { self.seats + 1 } else { 2 };
        }
    }

    fn needs_password(&self) -> bool {
        !self.solo && self.had_password && (self.continues || self.has_game)
    }

    fn ask_for_password(&mut self, ui: &mut Ui) {
        let needs_password = self.needs_password();
        let hint = if needs_password && !self.drops_password { "Enter it again" } else { "None" };
        entry(ui, "Password", |ui| {
            let edit = TextEdit::singleline(&mut self.password).password(true).hint_text(hint);
            field(ui, "Session password", if needs_password { 280.0 } else { 420.0 }, edit);
            if needs_password && self.password.is_empty() {
                widgets::switch(ui, &mut self.drops_password, "Go on without");
            }
        });

        self.lacks_password &= needs_password && self.password.is_empty() && !self.drops_password;
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let launched = self.game.as_ref().and_then(|id| screen.controller.games().get(id));
        let most = self.most_seats(screen.controller);
        let title = match (launched, &self.game) {
            (Some(game), _) => format!("Host {}", game.name()),
            (None, Some(_)) => "Start a party".into(),
            (None, None) if self.solo => "Play solo".into(),
            (None, None) => "Host a session".into(),
        };
        form(ui, &title, FORM_WIDTH, |ui| {
            if !self.solo {
                entry(ui, "Label", |ui| {
                    _ = field(
                        ui,
                        "Session label",
                        420.0,
                        TextEdit::singleline(&mut self.label).char_limit(limits::LABEL_CHARS),
                    );
                });

                entry(ui, "Seats", |ui| self.choose_seats(ui, most));
                super::inviting::choose_visibility(ui, &mut self.visibility);
                self.ask_for_password(ui);
            }

            if launched.is_some() {
                muted(ui, "The game is launched for everyone when you start it from the lobby.");
            } else if self.game.is_some() {
                muted(ui, "You choose a game in the lobby, and see there who has which.");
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
                    self.lacks_password =
                        self.needs_password() && self.password.is_empty() && !self.drops_password;
                    if !self.lacks_password {
                        screen.act(self.action(screen.controller));
                    }
                }

                if !self.solo
                    && !self.has_game
                    && self.game.is_none()
                    && button(ui, "Play solo").clicked()
                {
                    screen.requests.push(Request::OpenHostForm { solo: true, game: None });
                }
                if button(ui, "Back").clicked() {
                    screen.requests.push(Request::Back);
                }

                if self.lacks_password {
                    ui.colored_label(theme::DANGER, "Enter its password, or go on without.");
                }
            });
        });
    }

    fn choose_world(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let can_continue = self.save.as_ref().is_some_and(|save| save.latest.is_ok());
        entry(ui, "Game", |ui| {
            choice(ui, &mut self.continues, [(false, "New")]);
            ui.add_enabled_ui(can_continue, |ui| {
                choice(ui, &mut self.continues, [(true, "Continue")])
            });
            if button(ui, "Saved games").clicked() {
                screen.requests.push(Request::Open(Page::SavedGames));
            }
        });

        match &self.save {
            Some(SavedGame { name, latest: Ok(save), .. }) if self.continues => {
                return entry(ui, "Saved game", |ui| {
                    ui.add(
                        egui::Label::new(format!("{name}: {}", saved_games::progress(save))).wrap(),
                    );
                });
            }
            Some(SavedGame { name, latest: Err(_), .. }) => {
                ui.colored_label(
                    theme::DANGER,
                    format!("{name} cannot be continued. Saved games says why."),
                );
            }
            _ => {}
        }

        entry(ui, "Save it as", |ui| {
            let edit = TextEdit::singleline(&mut self.new_name).char_limit(limits::NAME_CHARS);
            field(ui, "Name of the new game", 420.0, edit);
        });
        let maps = screen.controller.session().game().maps();
        if !maps.is_empty() {
            entry(ui, "Starting map", |ui| {
                choice(ui, &mut self.map, maps.iter().map(|map| (Some(map.clone()), map)));
            });
        }
    }

    fn action(&self, controller: &Controller) -> Action {
        let mut world = match self.save.as_ref().filter(|_| self.continues) {
            Some(save) => WorldOptions::continuing(save.slot.clone()),
            None => controller.saves().new_game(&self.new_name),
        };
        world.map = self.map.clone();

        if self.solo {
            return Action::PlaySolo(world);
        }

        let mut options = HostOptions::default();
        options.label = Some(self.label.clone());
        // With all the seats that this game has, the party grows when a later game has more.
        options.max_players = if self.seats < self.most_seats(controller) { self.seats } else { 0 };
        options.start = Start::ByHost;
        if self.game.is_none() {
            options.world = world;
        }
        options.password = Some(self.password.clone()).filter(|password| !password.is_empty());
        options.visibility = self.visibility;
        options.game = self.game.clone();

        // The form has shown what the save remembers, so what it holds now is the host's choice.
        options.replaces_saved_access = true;
        options.drops_saved_password = self.drops_password;
        Action::Host(options)
    }
}
