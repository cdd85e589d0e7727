//! Choosing the party's next game, or suggesting one, with who has each.

use egui::{Align2, Context, Id, ScrollArea, Ui, vec2};
use partyline_client::{Action, Controller};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{self, button, dialog, focus_by_default, muted, row, text_in, tile, width_of},
};
use partyline_net::{Lobby, NO_GAME, PartyGame, Role, Snapshot, WorldOptions};

use super::Screen;

const ROW_HEIGHT: f32 = 64.0;
const NAMES_LISTED: usize = 3;

struct Entry {
    id: String,
    title: String,
    /// What choosing it does to its world.
    note: Option<String>,
    world: Option<WorldOptions>,
    /// Why this machine cannot host it.
    obstacle: Option<String>,
}

impl Entry {
    fn new(id: &str, title: &str) -> Self {
        Self { id: id.into(), title: title.into(), note: None, world: None, obstacle: None }
    }
}

/// The disk is asked as it opens.
pub(super) struct GamePicker {
    entries: Vec<Entry>,
    is_host: bool,
}

fn own_game_entries(controller: &Controller, snapshot: &Snapshot, game: &PartyGame) -> Vec<Entry> {
    let entry =
        |note: String, world| Entry { note: Some(note), world, ..Entry::new(&game.id, &game.name) };
    if snapshot.online.left_games.contains(&game.id) || controller.party_has_a_save() {
        return vec![entry("Goes on where you left it".into(), None)];
    }

    let saves = controller.saves();
    let latest = saves.latest().filter(|save| save.latest.is_ok());
    let continued = latest.map(|save| {
        entry(format!("Continues {}", save.name), Some(WorldOptions::continuing(save.slot)))
    });
    let new = entry("A new game".into(), Some(saves.new_game(saves.usual_name())));
    continued.into_iter().chain([new]).collect()
}

fn names(mut names: Vec<&str>) -> String {
    let more = names.len().saturating_sub(NAMES_LISTED);
    names.truncate(NAMES_LISTED);
    if more == 0 { names.join(", ") } else { format!("{} and {more} more", names.join(", ")) }
}

/// How many have it, and then whatever else there is to say.
fn describe(entry: &Entry, lobby: &Lobby) -> (String, Vec<String>) {
    let mut details = Vec::from_iter(entry.obstacle.clone().or(entry.note.clone()));
    let suggesting =
        lobby.players.iter().filter(|player| player.suggestion.as_deref() == Some(&entry.id));
    let suggesting: Vec<_> = suggesting.map(|player| player.name.as_str()).collect();
    if !suggesting.is_empty() {
        details.push(format!("Suggested by {}", names(suggesting)));
    }

    let Some(game) = lobby.games.iter().find(|game| game.id == entry.id.as_str()) else {
        return (String::new(), details);
    };
    let lacking = game.lacking.iter().filter_map(|slot| lobby.player(*slot));
    let lacking: Vec<_> = lacking.map(|player| player.name.as_str()).collect();
    let people = lobby.players.iter().filter(|player| !player.bot).count();
    let count = format!("{} of {people} have it", people.saturating_sub(lacking.len()));

    if !lacking.is_empty() {
        details.push(format!("Missing: {}", names(lacking)));
    }
    details.push(format!("Up to {} players", game.max_players));
    (count, details)
}

impl GamePicker {
    pub fn new(controller: &Controller, snapshot: &Snapshot) -> Self {
        let is_host = snapshot.role == Some(Role::Host);
        let mut entries = Vec::new();
        let Some(lobby) = &snapshot.lobby else { return Self { entries, is_host } };

        for game in lobby.games.iter().filter(|game| game.id != lobby.game_id()) {
            match controller.games().get(&game.id) {
                _ if !is_host => entries.push(Entry::new(&game.id, &game.name)),
                Some(profile) => {
                    let obstacle = match (profile.fault(), profile.check_installed(true)) {
                        (Some(_), _) => Some("Its profile has a mistake".into()),
                        (None, Err(_)) => Some("Not installed here".into()),
                        (None, Ok(())) => None,
                    };
                    entries.push(Entry { obstacle, ..Entry::new(&game.id, &game.name) });
                }
                None => entries.extend(own_game_entries(controller, snapshot, game)),
            }
        }

        let is_the_hosts = |id: &str| lobby.games.iter().any(|game| game.id == id);
        for profile in
            controller.games().profiles().iter().filter(|profile| !is_the_hosts(profile.id()))
        {
            let note = Some("The host does not have it".into());
            entries.push(Entry { note, ..Entry::new(profile.id(), profile.name()) });
        }

        entries.sort_by_key(|entry| entry.obstacle.is_some());
        if is_host && lobby.game.is_some() {
            let note = Some("Stay together, and choose later".into());
            entries.push(Entry { note, ..Entry::new(NO_GAME, "No game") });
        }
        Self { entries, is_host }
    }

    /// Returns whether it was closed.
    pub fn show(&self, context: &Context, screen: &mut Screen) -> bool {
        let Some(lobby) = &screen.snapshot.lobby else { return true };
        let mut is_done = self.is_host != (screen.snapshot.role == Some(Role::Host));
        let title = if self.is_host { "Choose a game" } else { "Suggest a game" };
        let escaped = dialog(context, title, 760.0, |ui| {
            if self.entries.is_empty() {
                muted(ui, "There is no other game. Add one on the home screen.");
            }

            ScrollArea::vertical().max_height(context.content_rect().height() - 280.0).show(
                ui,
                |ui| {
                    for (position, entry) in self.entries.iter().enumerate() {
                        is_done |= self.show_entry(ui, screen, lobby, position, entry);
                    }
                    widgets::keep_focus_in_view(ui);
                },
            );
            row(ui, |ui| is_done |= button(ui, "Cancel").clicked());
        });
        is_done || escaped
    }

    /// Returns whether it was chosen.
    fn show_entry(
        &self,
        ui: &mut Ui,
        screen: &mut Screen,
        lobby: &Lobby,
        position: usize,
        entry: &Entry,
    ) -> bool {
        let (count, details) = describe(entry, lobby);
        let details = details.join(" · ");
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let label = [&entry.title, &count, &details].map(String::as_str);
        let label = Vec::from_iter(label.into_iter().filter(|part| !part.is_empty())).join(", ");
        let response = tile(ui, Id::unique(("party game", position)), rect, &label, false);

        let painter = ui.painter();
        let inner = rect.shrink2(vec2(2.0 * GRID, 6.0));
        let has_everyone =
            lobby.games.iter().any(|game| game.id == entry.id.as_str() && game.lacking.is_empty());
        let name = inner.with_max_x(inner.right() - width_of(painter, &count) - GRID);
        let colour = if entry.obstacle.is_some() { theme::MUTED } else { theme::TEXT };
        text_in(painter, name, Align2::LEFT_TOP, &entry.title, LEAD, colour);
        text_in(
            painter,
            inner,
            Align2::RIGHT_TOP,
            &count,
            BODY,
            if has_everyone { theme::GOOD } else { theme::ACCENT },
        );
        text_in(painter, inner, Align2::LEFT_BOTTOM, &details, BODY, theme::MUTED);

        let is_chosen = response.clicked();
        if position == 0 {
            focus_by_default(response);
        }
        if is_chosen {
            let id = entry.id.clone();
            screen.act(if self.is_host {
                Action::SwitchGame { id, world: entry.world.clone() }
            } else {
                Action::SuggestGame(id)
            });
        }
        is_chosen
    }
}
