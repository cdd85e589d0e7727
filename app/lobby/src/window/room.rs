//! The lobby of a session: seats, characters, observers, the host's rules, and chat.

use std::collections::VecDeque;

use egui::{ScrollArea, TextEdit, TextFormat, Ui, text::LayoutJob, vec2};
use partyline_inspector::view::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID},
    widgets::{
        self, area, button, card_in, focus_by_default, heading, lead, muted, primary, row,
        split_left, split_top, switch,
    },
};
use partyline_net::{
    Departure, Event, Lack, Lobby, Role, Session, Slot, State, Text, Visibility, limits,
};

use super::{PlayView, Request, Screen, chrome::Tab, roster, round, seats};
use partyline_client::Action;

const CHAT_LINES_KEPT: usize = 200;

/// One of the host's rules: its value, its label, and the action that sets it.
type Rule = (bool, &'static str, fn(bool) -> Action);

#[derive(Default)]
pub(super) struct Room {
    /// Who it is about, their name, and the rest of the line.
    chat: VecDeque<(Slot, String, String)>,
    draft: String,
}

pub(super) fn describe_game(session: &Session) -> String {
    match session.snapshot().lobby.as_ref().and_then(|lobby| lobby.game.as_ref()) {
        Some(game) => format!("The game is now {}", game.name),
        None => "The party has no game now".into(),
    }
}

impl Room {
    pub fn take(&mut self, event: &Event, session: &Session) {
        let nobody = Text::default();
        let (slot, name, rest) = match event {
            Event::Chat { slot, name, text } | Event::EarlierChat { slot, name, text } => {
                (slot, name, format!(": {text}"))
            }
            Event::PlayerRenamed { slot, was, name } => {
                // A name that is being typed changes with each letter.
                let is_same = |line: &(Slot, String, String)| {
                    line.0 == *slot && line.2 == format!(" is now {was}")
                };
                if let Some(last) = self.chat.back_mut().filter(|last| is_same(last)) {
                    last.2 = format!(" is now {name}");
                    return;
                }
                (slot, was, format!(" is now {name}"))
            }
            Event::HostChanged(name) => (&Slot::HOST, name, " is the host now".into()),
            Event::GameChanged(_) => (&Slot::HOST, &nobody, describe_game(session)),
            Event::PlayerJoined { slot, name } => (slot, name, " joined".into()),
            Event::PlayerLeft { slot, name, how } => (
                slot,
                name,
                if *how == Departure::Dropped { " lost the connection" } else { " left" }.into(),
            ),
            Event::State(State::Idle) => return self.chat.clear(),
            _ => return,
        };

        self.chat.drain(..self.chat.len().saturating_sub(CHAT_LINES_KEPT));
        self.chat.push_back((*slot, name.to_string(), rest));
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen, view: &dyn PlayView) {
        let Some(lobby) = &screen.snapshot.lobby else { return };
        let whole = ui.max_rect();
        let (left, right) =
            split_left(whole, whole.width() - (whole.width() * 0.3).clamp(320.0, 368.0));
        let (main, actions) = split_top(left, left.height() - CONTROL_HEIGHT - 2.0 * GRID);

        area(ui, main, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                show_title(ui, screen, lobby);
                muted(ui, subtitle(screen, lobby));
                ui.add_space(GRID / 2.0);

                if seats::fit(lobby) {
                    let rules = if screen.snapshot.role == Some(Role::Host) { 104.0 } else { 32.0 };
                    let round = if screen.controller.launcher().is_some() { 112.0 } else { 0.0 };
                    let height = (main.height() - 168.0 - rules - round).clamp(220.0, 376.0);
                    let (_, cards) = ui.allocate_space(vec2(ui.available_width(), height));
                    seats::show_seats(ui, cards, screen, lobby, view);
                } else {
                    roster::show(ui, screen, lobby);
                }

                ui.add_space(GRID);
                show_own_obstacle(ui, screen, lobby);
                seats::show_characters(ui, screen, lobby, view);
                round::show(ui, screen, lobby);
                show_rules(ui, screen, lobby);

                if screen.controller.launcher().is_some() {
                    widgets::scroll_by_keys(ui);
                }
                widgets::keep_focus_in_view(ui);
            });
        });

        area(ui, actions, |ui| row(ui, |ui| show_actions(ui, screen, lobby)));
        let (top, bottom) =
            split_top(right, 68.0 + 52.0 * lobby.observers.len().clamp(1, 3) as f32);
        card_in(ui, top, |ui| show_observers(ui, screen, lobby));
        card_in(ui, bottom, |ui| self.show_chat(ui, screen));
    }

    fn show_chat(&mut self, ui: &mut Ui, screen: &mut Screen) {
        lead(ui, "Chat");
        let height = ui.available_height() - CONTROL_HEIGHT - GRID;
        ScrollArea::vertical()
            .id_salt("chat")
            .max_height(height)
            .auto_shrink(false)
            .stick_to_bottom(true)
            .show(ui, |ui| {
                if self.chat.is_empty() {
                    muted(
                        ui,
                        if screen.snapshot.slot.is_some() {
                            "Say hello, in the field below."
                        } else {
                            "Nothing has been said yet."
                        },
                    );
                }

                for (slot, name, rest) in &self.chat {
                    let mut line = LayoutJob::default();
                    line.append(
                        name,
                        0.0,
                        TextFormat::simple(theme::font(BODY), theme::slot_colour(*slot)),
                    );

                    line.append(
                        rest,
                        0.0,
                        TextFormat::simple(
                            theme::font(BODY),
                            if rest.starts_with(':') { theme::TEXT } else { theme::MUTED },
                        ),
                    );
                    ui.label(line);
                }
                widgets::scroll_by_keys(ui);
            });

        if screen.snapshot.slot.is_none() {
            muted(ui, "Observers read, and cannot chat.");
            return;
        }

        let edit = TextEdit::singleline(&mut self.draft)
            .hint_text("Say something")
            .char_limit(limits::CHAT_CHARS);
        if widgets::entered(&widgets::field(ui, "Chat message", ui.available_width(), edit))
            && !self.draft.trim().is_empty()
        {
            screen.act(Action::Say(std::mem::take(&mut self.draft)));
        }
    }
}

/// Beside it is the way to another game, unless that is the main button.
fn show_title(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let title = if lobby.label.is_empty() { "Solo play" } else { &lobby.label };
    let text = match screen.snapshot.role {
        _ if lobby.games.is_empty() || is_without_a_game(screen, lobby) => None,
        Some(Role::Host) => Some("Change game"),
        Some(Role::Guest) => Some("Suggest a game"),
        _ => None,
    };

    let sides = egui::Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate();
    let (_, is_asked) = sides.show(
        ui,
        |ui| heading(ui, title),
        |ui| text.is_some_and(|text| button(ui, text).clicked()),
    );
    if is_asked {
        screen.requests.push(Request::OpenGamePicker);
    }
}

fn is_without_a_game(screen: &Screen, lobby: &Lobby) -> bool {
    screen.snapshot.me().is_some_and(|me| lobby.game.is_none() || !lobby.can_play(me))
}

fn show_own_obstacle(ui: &mut Ui, screen: &Screen, lobby: &Lobby) {
    let Some((me, game)) = screen.snapshot.me().zip(lobby.game.as_ref()) else { return };
    let name = &game.name;
    let advice = match me.lacks {
        // The round's own part says what to install.
        Some(Lack::Install) if screen.snapshot.world.is_some() => return,
        Some(Lack::Install) => format!("{name} is not installed here."),
        Some(Lack::Version) => {
            format!("The host has version {} of {name}, and yours differs.", game.version)
        }
        Some(_) => {
            format!("You do not have {name}. Once its profile is in your games folder, you are in.")
        }
        None if lobby.is_waiting(me) => {
            format!("{name} has {} seats. You get the next that comes free.", game.max_players)
        }
        None => return,
    };
    ui.colored_label(theme::ACCENT, advice);
}

fn subtitle(screen: &Screen, lobby: &Lobby) -> String {
    let game = Some(lobby.game.as_ref().map_or("No game yet".into(), |game| game.name.to_string()));
    let size =
        (!seats::fit(lobby)).then(|| format!("{} of {}", lobby.players.len(), lobby.max_players));
    let port =
        screen.snapshot.online.hosting.as_ref().map(|hosting| format!("port {}", hosting.port));
    let is_closed =
        screen.controller.launcher().is_some_and(|launcher| !launcher.profile().late_join);
    let phase = if lobby.playing && is_closed {
        "playing: newcomers join the next round".into()
    } else if lobby.playing {
        "playing: friends can drop in".into()
    } else {
        match lobby.players.iter().filter(|player| !player.ready && lobby.can_play(player)).count()
        {
            0 if lobby.players.len() == 1 => "waiting for friends".into(),
            0 => "everyone is ready".into(),
            waiting => format!("{waiting} not ready yet"),
        }
    };

    let parts = [
        game,
        Some(lobby.map.to_string()),
        size,
        port,
        match lobby.visibility {
            Visibility::Worldwide => Some("open worldwide".into()),
            Visibility::Public => None,
            Visibility::Friends => Some("friends only".into()),
            Visibility::InviteOnly => Some("invite only".into()),
        },
        lobby.has_password.then(|| "password".into()),
        (screen.snapshot.is_multiplayer() && lobby.game.is_some()).then_some(phase),
    ];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn show_rules(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    if screen.snapshot.role != Some(Role::Host) {
        if lobby.shares_private {
            muted(ui, "The host shows observers everything, private state included.");
        }
        return;
    }

    let rules: [Rule; 4] = [
        (lobby.open_to_players, "Open to new players", Action::OpenToPlayers),
        (lobby.open_to_observers, "Open to observers", Action::OpenToObservers),
        (
            lobby.observers_may_emulate,
            "Observers may set the emulator",
            Action::ObserversMayEmulate,
        ),
        (lobby.shares_private, "Observers see private state", Action::SharePrivate),
    ];

    ui.columns(2, |columns| {
        for (position, (mut on, text, action)) in rules.into_iter().enumerate() {
            if switch(&mut columns[position / 2], &mut on, text) {
                screen.act(action(on));
            }
        }
    });
}

fn show_actions(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let role = screen.snapshot.role;
    let is_ready = screen.snapshot.me().is_some_and(|me| me.ready);
    let (text, request) = match role {
        Some(Role::Observer) => ("Open the inspector", Request::Show(Tab::Inspector)),
        Some(Role::Host) if lobby.game.is_none() => ("Choose a game", Request::OpenGamePicker),
        _ if is_without_a_game(screen, lobby) => ("Suggest a game", Request::OpenGamePicker),
        _ if lobby.playing => ("Back to the game", Request::Show(Tab::Play)),
        Some(Role::Host) => ("Start the game", Request::Do(Action::Start)),
        _ => (
            if is_ready { "I am not ready" } else { "I am ready" },
            Request::Do(Action::Ready(!is_ready)),
        ),
    };

    if !round::show_action(ui, screen) && focus_by_default(primary(ui, text)).clicked() {
        screen.requests.push(request);
    }
    if role == Some(Role::Host) && button(ui, "Invite people").clicked() {
        screen.requests.push(Request::OpenInviting);
    }

    // The dialog has this too, so it gives way where the last button needs the room.
    let has_room = ui.available_size_before_wrap().x > 300.0;
    if role == Some(Role::Host) && has_room && button(ui, "Copy invite").clicked() {
        screen.requests.push(Request::CopyInvite);
    }

    if role == Some(Role::Solo) && button(ui, "Host this game").clicked() {
        screen.requests.push(Request::OpenHostForm { solo: false, game: None });
    }
    let ends_it = role == Some(Role::Host) && !screen.controller.can_hand_over(screen.snapshot);
    if button(ui, if ends_it { "End the session" } else { "Leave" }).clicked() {
        screen.act(Action::Leave);
    }
}

fn show_observers(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    lead(ui, "Observers");
    if lobby.observers.is_empty() {
        muted(
            ui,
            if screen.snapshot.is_multiplayer() {
                "None yet. Others can pick Observe on their home screen."
            } else {
                "Host this game to let others watch."
            },
        );
        return;
    }

    ScrollArea::vertical().id_salt("observers").min_scrolled_height(0.0).show(ui, |ui| {
        for observer in &lobby.observers {
            let is_host = screen.snapshot.role == Some(Role::Host);
            let sides = egui::Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate();
            if sides
                .show(
                    ui,
                    |ui| ui.label(observer.name.as_str()),
                    |ui| is_host && button(ui, "Remove").clicked(),
                )
                .1
            {
                screen.act(Action::RemoveObserver(observer.number));
            }
        }
        widgets::keep_focus_in_view(ui);
    });
}
