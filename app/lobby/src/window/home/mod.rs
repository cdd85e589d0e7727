//! The home screen: what to go back to, the player's games, their friends, and sessions nearby.

mod company;
mod shelf;
mod title;

use egui::Ui;
use partyline_client::{Action, Controller};
use partyline_inspector::view::{
    theme::{CONTROL_HEIGHT, GRID},
    widgets::{area, button, card_in, row, split_left, split_top},
};
use partyline_net::{JoinOptions, NO_GAME};

use super::{PlayView, Request, Screen, friends::Friends};
use shelf::Shelf;

#[derive(Default)]
pub(super) struct Home {
    /// None while another screen shows, so that the disk is asked again on the way back.
    shelf: Option<Shelf>,
}

/// Whether the program offers other games than its own.
pub(super) fn is_a_front_end(controller: &Controller) -> bool {
    controller.games().folder().is_some()
}

fn quick_join() -> Request {
    Request::Do(Action::QuickJoin {
        label: None,
        search_for: None,
        options: JoinOptions::default(),
    })
}

impl Home {
    /// Call it on each frame, with whether the home screen shows.
    pub fn prepare(
        &mut self,
        context: &egui::Context,
        controller: &mut Controller,
        is_shown: bool,
    ) {
        // Someone who comes back from another window may have installed a game there.
        let is_back =
            context.input(|input| input.events.contains(&egui::Event::WindowFocused(true)));
        if !is_shown || !is_a_front_end(controller) {
            self.shelf = None;
        } else if self.shelf.is_none() || is_back {
            controller.reload_games();
            self.shelf = Some(Shelf::read(controller));
        }
    }

    pub fn show(
        &self,
        ui: &mut Ui,
        screen: &mut Screen,
        view: &dyn PlayView,
        friends: &mut Friends,
    ) {
        let Some(shelf) = &self.shelf else { return title::show(ui, screen, view) };
        let whole = ui.max_rect();
        let (main, actions) = split_top(whole, whole.height() - CONTROL_HEIGHT - 2.0 * GRID);
        let (left, right) =
            split_left(main, main.width() - (main.width() * 0.35).clamp(380.0, 520.0));
        let (top, bottom) = split_top(right, 0.56 * right.height());

        shelf.show(ui, left, screen, view);
        card_in(ui, top, |ui| company::show_friends(ui, screen, friends));
        card_in(ui, bottom, |ui| company::show_nearby(ui, screen));
        area(ui, actions, |ui| row(ui, |ui| show_actions(ui, screen)));
    }
}

fn show_actions(ui: &mut Ui, screen: &mut Screen) {
    let has_bot = screen.controller.session().game().has_bot();
    let actions = [
        ("Start a party", Request::OpenHostForm { solo: false, game: Some(NO_GAME.into()) }),
        ("Join by link or code", Request::AskForLink),
        ("Quick join", quick_join()),
        ("Observe", Request::OpenBrowser { observing: true }),
    ];

    for (text, request) in
        actions.into_iter().chain(has_bot.then_some(("Demo", Request::Do(Action::Demo))))
    {
        if button(ui, text).clicked() {
            screen.requests.push(request);
        }
    }
}
