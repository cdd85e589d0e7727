//! What the window makes of the controller's outputs, and when it needs another frame.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use egui::Context;
use partyline_inspector::view::theme;
use partyline_net::{Denial, Event, Role, SessionError, State};

use super::{Page, Window, attention, chat, chrome::Tab, confirm::Confirmation, dialogs};
use partyline_client::{Action, Output, games::Launcher};

/// How often what counts down or streams in is drawn again.
const LIVE_REFRESH: Duration = Duration::from_millis(250);
const PING_REFRESH: Duration = Duration::from_secs(1);
/// The least time from a change to its frame, in the game and elsewhere. Changes in between share the frame.
const GAME_PACE: Duration = Duration::from_millis(30);
const MENU_PACE: Duration = Duration::from_millis(100);

impl Window {
    /// Everything but drawing. It also runs while the window is minimised.
    pub fn update(&mut self, context: &Context) {
        if !std::mem::replace(&mut self.is_styled, true) {
            theme::apply(context);
            // The setting is the one scale, so that the two cannot disagree.
            context.options_mut(|options| options.zoom_with_keyboard = false);
            let context = context.clone();
            let shows_the_game = self.shows_the_game.clone();
            let pace = move || if shows_the_game.load(Relaxed) { GAME_PACE } else { MENU_PACE };
            self.controller.session().on_change(move || context.request_repaint_after(pace()));

            // Nobody is shown to others before they have a name.
            let is_visible = self.controller.profile().preferences().visible_nearby;
            self.controller.perform(Action::Presence(is_visible && self.dialogs.welcome.is_none()));
        }

        self.has_run.store(true, Relaxed);
        self.follow_closing(context);
        for output in self.controller.update() {
            self.take(&output);
            if let Some(text) = attention::news(&output, &self.controller.session().snapshot()) {
                self.call_for_attention(context, text);
            }
        }

        let snapshot = self.controller.session().snapshot();
        // A launched game has its own window, so its players stay in the room.
        let is_launched = snapshot.slot.is_some() && self.controller.runs_another_game(&snapshot);
        let is_outside_the_game = snapshot.slot.is_some() && snapshot.world.is_none();
        let is_playing = snapshot.role.is_some()
            && !is_launched
            && !is_outside_the_game
            && snapshot.lobby.as_ref().is_some_and(|lobby| lobby.playing);
        let is_settled = matches!(snapshot.state, State::Idle | State::Hosting | State::Connected);

        if is_settled && is_playing != std::mem::replace(&mut self.was_playing, is_playing) {
            self.page = Page::Front;
            if is_playing {
                let name = &self.controller.session().game().manifest().game_name;
                if snapshot.role == Some(Role::Guest) {
                    self.call_for_attention(context, format!("{name} is starting."));
                }
                self.tab =
                    self.first_tab.take().unwrap_or(if snapshot.role == Some(Role::Observer) {
                        Tab::Inspector
                    } else {
                        Tab::Play
                    });
            } else if self.tab == Tab::Play {
                self.tab = Tab::Lobby;
            }
        }

        if self.controller.wants_to_quit() && !self.controller.is_closing() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }

        self.shows_the_game.store(self.tab == Tab::Play, Relaxed);
        let is_streaming =
            snapshot.role.is_some() && matches!(self.tab, Tab::Play | Tab::Inspector);
        let counts_down = !is_settled || self.dialogs.inviting.is_some();
        let shows_pings = (self.tab, self.page) == (Tab::Lobby, Page::Browser)
            && !snapshot.online.sessions.is_empty();
        let refresh = (is_streaming || counts_down)
            .then_some(LIVE_REFRESH)
            .or(shows_pings.then_some(PING_REFRESH));
        let soonest = self
            .controller
            .next_update_in()
            .map(|time| time.max(GAME_PACE))
            .into_iter()
            .chain(refresh)
            .min();

        if let Some(time) = &soonest {
            context.request_repaint_after(*time);
        }
    }

    /// The window stays open while a launched game closes, to show that and to offer a way out.
    fn follow_closing(&mut self, context: &Context) {
        if (self.should_close)() {
            self.controller.perform(Action::Quit);
        }
        if !context.input(|input| input.viewport().close_requested()) {
            return;
        }

        let question = Confirmation::before(
            &Action::Quit,
            &self.controller.session().snapshot(),
            &self.controller,
        )
        .filter(|_| !self.controller.wants_to_quit());
        if question.is_some() {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.dialogs.confirmation = question;
        } else if self.controller.launcher().is_some_and(Launcher::has_game) {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.controller.perform(Action::Quit);
        }
    }

    fn take(&mut self, output: &Output) {
        (self.listener)(output, self.controller.session());
        self.console.take(output);

        let Output::Event(event) = output else {
            match output {
                Output::ShowLobby => {
                    self.tab = Tab::Lobby;
                    self.page = Page::Front;
                }
                Output::Launch(partyline_client::LaunchNews::Player(
                    _,
                    name,
                    partyline_client::Standing::Failed { .. },
                )) if self.tab != Tab::Lobby => {
                    self.toasts.add(format!("{name}'s launch failed. The Lobby tab says why."));
                }
                Output::ProfileOffered(_) if self.tab != Tab::Lobby => {
                    self.toasts.add(output.describe().unwrap_or_default());
                }
                Output::BugReport(folder) => {
                    self.screenshot_for = Some(folder.clone());
                }
                Output::Launch(news @ partyline_client::LaunchNews::Ended(_)) => {
                    self.toasts.add(news.to_string());
                }
                Output::Notice(text) if self.tab != Tab::Console => {
                    self.toasts.add(text.to_string());
                }
                Output::Refused(error) if self.tab != Tab::Console => {
                    self.toasts.add(error.to_string());
                }
                _ => {}
            }
            return;
        };

        self.view.on_event(event);
        self.chat.take(event, self.controller.session());
        match event {
            Event::Error(
                error @ SessionError::Denied(Denial::PasswordNeeded | Denial::WrongPassword),
            ) => {
                self.dialogs.question =
                    self.controller.last_join.clone().map(|(target, mut options)| {
                        options.password = Some(String::new());
                        dialogs::JoinQuestion {
                            title: "Password",
                            target,
                            options,
                            reason: error.to_string(),
                            is_a_retry: matches!(
                                error,
                                SessionError::Denied(Denial::WrongPassword)
                            ),
                        }
                    });
            }
            Event::Error(error) => self.dialogs.error = Some(error.clone()),
            Event::HostChangeFailed(error) => self.toasts.add(error.to_string()),
            Event::HostChanged(_) => self.toasts.add(output.describe().unwrap_or_default()),
            Event::GameChanged(_) => {
                self.view.hidden(self.controller.session());
                if self.tab != Tab::Lobby {
                    self.toasts.add(chat::describe_game(self.controller.session()));
                }
            }
            Event::Hosting { .. } | Event::Joined { .. } | Event::Observing
                if self.page != Page::Front =>
            {
                self.page = Page::Front;
                self.was_playing = false;
            }
            Event::Invited(_) if self.tab == Tab::Play => self.toasts.add(format!(
                "{} Answer in the Friends tab.",
                output.describe().unwrap_or_default()
            )),
            Event::Hosting { .. } | Event::Joined { .. } if self.tab == Tab::Friends => {
                self.tab = Tab::Lobby;
                self.was_playing = false;
            }
            Event::Chat { .. } if self.tab == Tab::Lobby || self.chat.is_open => {}
            _ if self.tab == Tab::Console => {}
            // There the game's chatter would cover the hints, and the answers to the player's own presses.
            Event::Notice(_) if self.tab == Tab::Inspector => {}
            Event::Notice(_) | Event::RolledBack | Event::Chat { .. } => {
                self.toasts.add(output.describe().unwrap_or_default());
            }
            _ => {}
        }
    }
}
