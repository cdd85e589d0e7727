//! The home screen's friends who are online, and its sessions nearby.

use egui::{Align2, Id, ScrollArea, Ui, vec2};
use partyline_inspector::{
    model::units,
    view::{
        theme::{self, BODY, CONTROL_HEIGHT, GRID},
        widgets::{self, button, muted, text_in, width_of},
    },
};
use partyline_net::{Listing, people::Standing};

use crate::window::{Request, Screen, browser, chrome::Tab, friends::Friends, joining};

const ROW_HEIGHT: f32 = 56.0;

/// Returns whether its button was pressed.
fn header(ui: &mut Ui, title: &str, more: &str) -> bool {
    let sides = egui::Sides::new().height(CONTROL_HEIGHT);
    sides.show(ui, |ui| widgets::lead(ui, title), |ui| button(ui, more).clicked()).1
}

pub(super) fn show_friends(ui: &mut Ui, screen: &mut Screen, friends: &mut Friends) {
    let people = screen.snapshot.online.people.iter();
    let (online, away): (Vec<_>, Vec<_>) =
        people.filter(|person| person.standing <= Standing::Friend).partition(|it| it.is_online);
    if header(
        ui,
        "Friends online",
        if online.len() + away.len() == 0 { "Add friends" } else { "All friends" },
    ) {
        screen.requests.push(Request::Show(Tab::Friends));
    }

    if !screen.controller.profile().preferences().visible_nearby {
        muted(ui, "You are hidden, and so are they. Show yourself in the Friends tab.");
    } else if online.is_empty() && away.is_empty() {
        muted(
            ui,
            "Add the people you play with, from their seat in a party or by a friend link. You then see here what they play.",
        );
    } else if online.is_empty() {
        muted(ui, "None is online. Pick a game, and send them its link.");
    } else {
        friends.show_list(ui, screen, "online", &online, true);
    }
}

pub(super) fn show_nearby(ui: &mut Ui, screen: &mut Screen) {
    if header(ui, "Nearby", "Browse sessions") {
        screen.requests.push(Request::OpenBrowser { observing: false });
    }

    let mut sessions: Vec<_> = screen.snapshot.online.sessions.iter().collect();
    sessions.sort_by_key(|listing| (listing.label.to_lowercase(), listing.key));
    if !screen.controller.profile().preferences().visible_nearby {
        muted(ui, "While you are hidden, Partyline looks for sessions only when you ask.");
    } else if sessions.is_empty() {
        muted(ui, "A session appears here as soon as someone on this network hosts.");
    }

    ScrollArea::vertical().id_salt("nearby").min_scrolled_height(0.0).show(ui, |ui| {
        for listing in sessions {
            show_session(ui, screen, listing);
        }
        widgets::keep_focus_in_view(ui);
    });
}

fn show_session(ui: &mut Ui, screen: &mut Screen, listing: &Listing) {
    let players = format!("{}/{}", listing.roster.len(), listing.max_players);
    let (note, colour) = match &listing.cannot_play {
        Some(obstacle) => (browser::brief(obstacle).into(), theme::DANGER),
        None if listing.has_password => ("Password".into(), theme::ACCENT),
        None => (units::milliseconds(listing.quality.ping_ms), theme::MUTED),
    };

    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let label = format!("Join {}, {}, {players}", listing.label, listing.game_name);
    if widgets::tile(ui, Id::unique(("nearby", listing.key)), rect, &label, false).clicked() {
        match &listing.cannot_play {
            Some(obstacle) => screen.requests.push(Request::Fail(obstacle.clone())),
            None => joining::join(screen, listing.target.clone(), false, listing.has_password),
        }
    }

    let painter = ui.painter();
    let inner = rect.shrink2(vec2(1.5 * GRID, 5.0));
    let beside = |text: &str| inner.with_max_x(inner.right() - width_of(painter, text) - GRID);
    text_in(painter, beside(&players), Align2::LEFT_TOP, &listing.label, BODY, theme::TEXT);
    text_in(painter, inner, Align2::RIGHT_TOP, &players, BODY, theme::TEXT);
    text_in(painter, beside(&note), Align2::LEFT_BOTTOM, &listing.game_name, BODY, theme::MUTED);
    text_in(painter, inner, Align2::RIGHT_BOTTOM, &note, BODY, colour);
}
