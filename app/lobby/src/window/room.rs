//! The party's screen: its game, its seats, the one next step, and the chat.

use egui::{ScrollArea, Ui, vec2};
use partyline_client::Action;
use partyline_inspector::view::{
    theme::{self, CONTROL_HEIGHT, GRID},
    widgets::{
        self, area, button, card_in, focus_by_default, muted, primary, row, split_left, split_top,
    },
};
use partyline_net::{Lack, Lobby, Player, Role, Slot};

use super::{
    PlayView, Request, Screen, banner, chat::Chat, chrome::Tab, observers, offer::OfferDialog,
    party::PartyDialog, roster, round, seats,
};

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, view: &dyn PlayView, chat: &mut Chat) {
    let Some(lobby) = &screen.snapshot.lobby else { return };
    let whole = ui.max_rect();
    let (left, mut right) =
        split_left(whole, whole.width() - (whole.width() * 0.3).clamp(320.0, 368.0));
    let (main, actions) = split_top(left, left.height() - CONTROL_HEIGHT - 2.0 * GRID);

    area(ui, main, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            show_party(ui, main.height(), screen, lobby, view);
            if screen.controller.launcher().is_some() {
                widgets::scroll_by_keys(ui);
            }
            widgets::keep_focus_in_view(ui);
        });
    });
    area(ui, actions, |ui| row(ui, |ui| show_actions(ui, screen, lobby)));

    if !lobby.observers.is_empty() {
        let (top, rest) = split_top(right, 68.0 + 52.0 * lobby.observers.len().min(3) as f32);
        card_in(ui, top, |ui| observers::show_list(ui, screen, lobby));
        right = rest;
    }

    // Its own id, so that a line that is being typed keeps the focus when an observer comes.
    let builder = egui::UiBuilder::new().scope_id(egui::Id::unique("chat")).max_rect(right);
    card_in(&mut ui.new_child(builder), right, |ui| chat.show_in_room(ui, screen));
}

fn show_party(ui: &mut Ui, height: f32, screen: &mut Screen, lobby: &Lobby, view: &dyn PlayView) {
    // The rest is for the characters, or for a launched game's options and its news.
    let room = height - if round::has_a_failure(screen, lobby) { 400.0 } else { 168.0 };
    if seats::fit(lobby) {
        let banner_height = (0.4 * room).clamp(112.0, 200.0);
        banner::show(ui, banner_height, screen, lobby, view);
        let (_, cards) = ui
            .allocate_space(vec2(ui.available_width(), (room - banner_height).clamp(160.0, 376.0)));
        seats::show_seats(ui, cards, screen, lobby, view);
    } else {
        banner::show(
            ui,
            if lobby.players.len() > 11 { 112.0 } else { (0.55 * room).clamp(112.0, 240.0) },
            screen,
            lobby,
            view,
        );
        roster::show(ui, screen, lobby);
    }

    show_own_obstacle(ui, screen, lobby);
    show_guests_obstacle(ui, screen, lobby);
    seats::show_characters(ui, screen, lobby, view);
    seats::show_bot_button(ui, screen, lobby);
    round::show(ui, screen, lobby);
    if lobby.shares_private {
        muted(ui, "The host shows observers everything, private state included.");
    }
}

pub(super) fn is_without_a_game(screen: &Screen, lobby: &Lobby) -> bool {
    screen.snapshot.me().is_some_and(|me| lobby.game.is_none() || !lobby.can_play(me))
}

fn show_own_obstacle(ui: &mut Ui, screen: &Screen, lobby: &Lobby) {
    let Some((me, game)) = screen.snapshot.me().zip(lobby.game.as_ref()) else { return };
    let name = &game.name;
    let advice = match me.lacks {
        _ if screen.controller.offered_profile().is_some() => {
            format!("The host offers its profile of {name}. None of it runs until you agree.")
        }
        // The round's own part says what to install.
        Some(Lack::Install) if screen.snapshot.world.is_some() => return,
        Some(Lack::Install) => format!("{name} is not installed here."),
        Some(Lack::Version) => {
            format!("The host has version {} of {name}, and yours differs.", game.version)
        }
        Some(_) => format!(
            "You do not have {name} among your games. Ask the host to offer you its profile."
        ),
        None if lobby.is_waiting(me) => {
            format!("{name} has {} seats. You get the next that comes free.", game.max_players)
        }
        None => return,
    };
    ui.colored_label(theme::ACCENT, advice);
}

/// The guests whom this host could offer its profile.
fn without_the_profile(screen: &Screen, lobby: &Lobby) -> Vec<Slot> {
    let can_offer =
        screen.snapshot.role == Some(Role::Host) && screen.controller.launcher().is_some();
    let lacks_it = |player: &&Player| matches!(player.lacks, Some(Lack::Game | Lack::Version));
    let lacking =
        lobby.players.iter().filter(|player| can_offer && player.is_present()).filter(lacks_it);
    lacking.map(|player| player.slot).collect()
}

/// Whether offering it is the next step, since no guest could play without.
fn must_offer(screen: &Screen, lobby: &Lobby) -> bool {
    let mut guests = lobby.players.iter().filter(|player| player.slot != Slot::HOST);
    !lobby.playing
        && !guests.any(|guest| lobby.can_play(guest))
        && !without_the_profile(screen, lobby).is_empty()
}

fn show_guests_obstacle(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let slots = without_the_profile(screen, lobby);
    if slots.is_empty() || must_offer(screen, lobby) {
        return;
    }

    row(ui, |ui| {
        if button(ui, "Offer your profile").clicked() {
            screen.act(Action::OfferProfile(slots));
        }
        muted(ui, "It tells those who lack it how to launch this game.");
    });
}

fn show_actions(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let role = screen.snapshot.role;
    let is_host = role == Some(Role::Host);
    let is_ready = screen.snapshot.me().is_some_and(|me| me.ready);
    let invites_first =
        is_host && lobby.game.is_some() && !lobby.playing && lobby.players.len() == 1;
    let starts_later = invites_first || must_offer(screen, lobby);
    let (text, request) = match role {
        Some(Role::Observer) => ("Open the inspector", Request::Show(Tab::Inspector)),
        Some(Role::Host) if lobby.game.is_none() => ("Choose a game", Request::OpenGamePicker),
        _ if let Some(offer) = screen.controller.offered_profile() => {
            let dialog = Box::new(OfferDialog::new(offer));
            ("Read the profile", Request::OpenPartyDialog(PartyDialog::Offer(dialog)))
        }
        _ if is_without_a_game(screen, lobby) => ("Suggest a game", Request::OpenGamePicker),
        _ if lobby.playing => ("Back to the game", Request::Show(Tab::Play)),
        _ if must_offer(screen, lobby) => (
            "Offer your profile",
            Request::Do(Action::OfferProfile(without_the_profile(screen, lobby))),
        ),
        _ if invites_first => ("Copy invite", Request::CopyInvite),
        Some(Role::Host) => ("Start the game", Request::Do(Action::Start)),
        _ => (
            if is_ready { "I am not ready" } else { "I am ready" },
            Request::Do(Action::Ready(!is_ready)),
        ),
    };

    if !round::show_action(ui, screen) && focus_by_default(primary(ui, text)).clicked() {
        screen.requests.push(request);
    }

    // Each has its own id, so that the focus never passes to another action as guests come and go.
    let mut offer = |ui: &mut Ui, text: &str, request: Request| {
        let builder = egui::UiBuilder::new().scope_id(egui::Id::unique(("room action", text)));
        if ui.scope_builder(builder, |ui| button(ui, text)).inner.clicked() {
            screen.requests.push(request);
        }
    };
    if starts_later {
        offer(ui, "Start the game", Request::Do(Action::Start));
    }
    if is_host {
        offer(ui, "Invite people", Request::OpenInviting);
    }

    // The dialog has this too, so it gives way where the last button needs the room.
    if is_host && !starts_later && ui.available_size_before_wrap().x > 300.0 {
        offer(ui, "Copy invite", Request::CopyInvite);
    }
    if role == Some(Role::Solo) {
        offer(ui, "Host this game", Request::OpenHostForm { solo: false, game: None });
    }

    let ends_it = is_host && !screen.controller.can_hand_over(screen.snapshot);
    if button(ui, if ends_it { "End the session" } else { "Leave" }).clicked() {
        screen.act(Action::Leave);
    }
}
