//! The player's games as covers, under what they can go back to.

use egui::{Align2, Id, Rect, ScrollArea, Ui, vec2};
use partyline_client::{Action, Controller};
use partyline_inspector::view::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID, LEAD},
    widgets::{self, button, card_in, focus_by_default, split_top, text_in, tile},
};
use partyline_net::{HostOptions, Start, Target};

use crate::window::{Page, PlayView, Request, Screen, covers, joining, seats::columns};

const NARROWEST_COVER: f32 = 152.0;
const COVER_HEIGHT: f32 = 136.0;
const NAME_HEIGHT: f32 = 36.0;
const RESUME_HEIGHT: f32 = 72.0;

struct Game {
    id: String,
    name: String,
    is_own: bool,
}

/// What the disk said as the screen opened.
pub(super) struct Shelf {
    /// Those that can be hosted here.
    games: Vec<Game>,
    /// The position of the game that was last hosted, with a few words on its world.
    last: Option<(usize, String)>,
}

impl Game {
    /// The program's own game has saves and solo play to choose among first.
    fn host(&self, controller: &Controller) -> Request {
        if self.is_own {
            return Request::OpenHostForm { solo: false, game: None };
        }

        let mut options = HostOptions::default();
        options.label = Some(format!("{}'s party", controller.session().name()));
        options.start = Start::ByHost;
        options.game = Some(self.id.clone());
        Request::Do(Action::Host(options))
    }
}

fn show_resume(ui: &mut Ui, rect: Rect, title: &str, detail: &str) -> bool {
    let response =
        tile(ui, Id::unique(("resume", title)), rect, &format!("{title}, {detail}"), true);
    let inner = rect.shrink2(vec2(2.0 * GRID, 10.0));
    text_in(ui.painter(), inner, Align2::LEFT_TOP, title, LEAD, theme::ACCENT);
    text_in(ui.painter(), inner, Align2::LEFT_BOTTOM, detail, BODY, theme::TEXT);
    focus_by_default(response).clicked()
}

impl Shelf {
    pub fn read(controller: &Controller) -> Self {
        let own = controller.session().game().manifest();
        let mut games = vec![Game {
            id: own.game_id.to_string(),
            name: own.game_name.to_string(),
            is_own: true,
        }];
        for profile in controller.games().profiles().iter().filter(|it| it.check_hostable().is_ok())
        {
            games.push(Game {
                id: profile.id().into(),
                name: profile.name().into(),
                is_own: false,
            });
        }

        let hosted = controller.recent().game.as_ref();
        let position =
            hosted.and_then(|id| games.iter().position(|game| game.id == *id)).unwrap_or(0);
        let world = match controller.games().get(&games[position].id) {
            Some(profile) => Some(match profile.latest_world() {
                Some(world) => format!("{}: {}", world.label, world.shown),
                None => "The game that you last hosted".into(),
            }),
            None => controller
                .saves()
                .latest()
                .filter(|save| save.latest.is_ok())
                .map(|save| save.name.to_string()),
        };
        Self { games, last: world.map(|world| (position, world)) }
    }

    /// Returns the room that is left.
    fn show_resumes(&self, ui: &mut Ui, rect: Rect, screen: &mut Screen) -> Rect {
        let controller = screen.controller;
        let party = controller.recent().party().and_then(|party| Some((party, party.invite()?)));
        let count = usize::from(party.is_some()) + usize::from(self.last.is_some());
        if count == 0 {
            return rect;
        }

        let (top, rest) = split_top(rect, RESUME_HEIGHT);
        let mut places = columns(top, count);
        if let Some((party, invite)) = party
            && let Some(place) = places.next()
        {
            let game = if party.game.is_empty() { "No game yet" } else { &party.game };
            if show_resume(ui, place, &format!("Rejoin {}", party.label), game) {
                joining::join(screen, Target::from(&invite), false, false);
            }
        }

        if let Some(((position, world), place)) = self.last.as_ref().zip(places.next()) {
            let game = &self.games[*position];
            if show_resume(ui, place, &format!("Continue {}", game.name), world) {
                screen.requests.push(game.host(controller));
                for (name, value) in controller.recent().options.iter().filter(|_| !game.is_own) {
                    screen.act(Action::SetOption(name.clone(), value.clone()));
                }
            }
        }
        rest
    }

    pub fn show(&self, ui: &mut Ui, rect: Rect, screen: &mut Screen, view: &dyn PlayView) {
        let rest = self.show_resumes(ui, rect, screen);
        card_in(ui, rest, |ui| {
            egui::Sides::new().height(CONTROL_HEIGHT).show(
                ui,
                |ui| widgets::heading(ui, "Your games"),
                |ui| {
                    if button(ui, "Add a game").clicked() {
                        screen.requests.push(Request::EditGame(None));
                    }
                    if button(ui, "All games").clicked() {
                        screen.requests.push(Request::Open(Page::Games));
                    }
                },
            );

            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.show_covers(ui, screen, view);
                let missing = (screen.controller.games().profiles().len() + 1)
                    .saturating_sub(self.games.len());
                if missing > 0 {
                    widgets::muted(
                        ui,
                        format!("{missing} more can be played once installed. All games says how."),
                    );
                }
                widgets::keep_focus_in_view(ui);
            });
        });
    }

    fn show_covers(&self, ui: &mut Ui, screen: &mut Screen, view: &dyn PlayView) {
        let count = ((ui.available_width() / NARROWEST_COVER) as usize).max(1);
        for games in self.games.chunks(count) {
            let (_, line) = ui.allocate_space(vec2(ui.available_width(), COVER_HEIGHT));
            for (game, rect) in games.iter().zip(columns(line, count)) {
                let label = format!("Host {}", game.name);
                let response = tile(ui, Id::unique(("cover", &game.id)), rect, &label, false);
                let picture = rect.with_max_y(rect.bottom() - NAME_HEIGHT + 4.0).shrink(4.0);
                covers::paint_game(ui, picture, screen.controller, view, [&game.id, &game.name]);

                let name = rect.with_min_y(picture.bottom()).shrink2(vec2(4.0, 0.0));
                text_in(ui.painter(), name, Align2::CENTER_CENTER, &game.name, BODY, theme::TEXT);
                if focus_by_default(response).clicked() {
                    screen.requests.push(game.host(screen.controller));
                }
            }
        }
    }
}
