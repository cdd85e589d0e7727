//! One frame of the window.

use egui::{CentralPanel, Context, Frame, Key, Modifiers, Ui};
use partyline_inspector::view::theme;
use partyline_net::{Snapshot, State};

use super::{
    Page, Request, Screen, Window, bottom_bar,
    chrome::{self, Tab},
    dialogs, focus,
    hints::{self, Situation},
    home,
    inspect::Inspect,
    joining, party, play, room,
};

impl Window {
    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let snapshot = self.controller.session().snapshot();
        self.settings.apply_scale(ui.ctx(), self.controller.profile().preferences());
        self.tab = Inspect::tab_for_input(ui).unwrap_or(self.tab);
        self.page = if self.page == Page::Controls && self.tab != Tab::Settings {
            Page::Front
        } else {
            self.page
        };

        if self.owes_invite {
            self.copy_invite_when_ready(ui.ctx());
        }

        let is_in_front = self.tab == Tab::Lobby && self.page == Page::Front;
        let is_in_a_room = snapshot.role.is_some() && snapshot.state != State::Creating;
        self.home.prepare(ui.ctx(), &mut self.controller, is_in_front && !is_in_a_room);

        let shortcut = self
            .input
            .shortcut
            .take()
            .filter(|_| ui.memory(|memory| memory.top_modal_layer().is_none()));

        let requests = Vec::from_iter(self.read_shortcuts(ui));
        let mut screen =
            Screen { controller: &self.controller, snapshot: &snapshot, shortcut, requests };
        self.dialogs.may_prompt = self.tab != Tab::Play;

        let has_dialog = self.dialogs.is_open(&snapshot) || self.chat.is_open;
        // A page can have a dialog of its own, such as the list of files.
        let is_covered = has_dialog || ui.memory(|memory| memory.top_modal_layer().is_some());
        if !is_covered || self.link.is_some() {
            self.dialogs.error = joining::follow_invite(ui, &mut screen, self.link.take()).err();
        }

        if !is_covered {
            chrome::read_tab_keys(ui, self.tab, &mut screen);
        }

        let situation = self.situation(ui.ctx(), &snapshot);
        self.focus.begin(ui.ctx(), (self.tab, self.page, snapshot.role), is_covered);

        if is_in_front && is_in_a_room && !is_covered {
            self.chat.catch_typing(ui.ctx());
        }

        let capture = self.inspect.inspector.capture().filter(|_| self.tab == Tab::Inspector);
        chrome::top_bar(ui, self.tab, situation, capture, &mut screen);
        self.toasts.expire(ui.ctx());

        let notice_area = self
            .view
            .notice_area()
            .filter(|_| self.tab == Tab::Play && focus::is_in_the_game(ui.ctx()));

        let hints = hints::list(ui.ctx(), situation, &self.input.bindings, &*self.view);
        bottom_bar::show(ui, hints, self.toasts.latest().filter(|_| notice_area.is_none()));
        dialogs::reconnect_banner(ui, situation, &mut screen);
        dialogs::closing_banner(ui, &mut screen);
        party::host_change_banner(ui, &mut screen);

        let margin = if self.tab == Tab::Play { 0.0 } else { 2.0 * theme::GRID };
        CentralPanel::no_frame()
            .frame(Frame::new().fill(theme::BACKDROP).inner_margin(margin))
            .show(ui, |ui| {
                let mut tab_ui =
                    ui.new_child(egui::UiBuilder::new().id_salt((self.tab as u8, self.page as u8)));
                let ui = &mut tab_ui;
                match (self.tab, self.page) {
                    (Tab::Lobby, Page::Front) if is_in_a_room => {
                        room::show(ui, &mut screen, &*self.view, &mut self.chat);
                    }
                    (Tab::Lobby, Page::Front | Page::Controls) => {
                        self.home.show(ui, &mut screen, &*self.view, &mut self.friends);
                    }
                    (Tab::Lobby, Page::HostForm) => self.host_form.show(ui, &mut screen),
                    (Tab::Lobby, Page::SavedGames) => self.saved_games.show(ui, &mut screen),
                    (Tab::Lobby, Page::Browser) => self.browser.show(ui, &mut screen),
                    (Tab::Lobby, Page::Games) => self.games.show(ui, &mut screen),
                    (Tab::Lobby, Page::GameForm) => self.game_form.show(ui, &mut screen),
                    (Tab::Play, _) => play::show(
                        ui,
                        &mut screen,
                        &mut *self.view,
                        &mut self.inspect.inspector,
                        !has_dialog,
                    ),
                    (Tab::Inspector, _) => self.inspect.show(ui, &mut screen),
                    (Tab::Friends, _) => self.friends.show(ui, &mut screen),
                    (Tab::Console, _) => self.console.show(ui, &mut screen),
                    (Tab::Settings, Page::Controls) => {
                        self.settings.controls.show(ui, &mut screen, &self.input.bindings);
                    }
                    (Tab::Settings, _) => self.settings.show(ui, &mut screen),
                }
            });

        if self.chat.is_open && !self.dialogs.is_open(&snapshot) {
            self.chat.show_as_dialog(ui.ctx(), &mut screen);
        }
        self.dialogs.show(ui.ctx(), &mut screen);
        if !is_covered
            && self.tab != Tab::Play
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
        {
            screen.requests.push(Request::Back);
        }

        if let Some(area) = &notice_area {
            self.toasts.show_in(ui, *area);
        }

        self.keyboard.show(ui.ctx());
        self.focus.end(ui.ctx(), self.keyboard.is_open());
        self.keep_pad_going(ui.ctx());
        if let Some(folder) = self.screenshot_for.take() {
            self.toasts.add(
                partyline_client::Output::BugReport(folder.clone()).describe().unwrap_or_default(),
            );
            ui.ctx().request_screenshot(move |image| {
                super::screenshot::add_screenshot(&folder, &image).unwrap_or_else(|error| {
                    tracing::warn!("the report has no screenshot: {error}");
                });
            });
            ui.ctx().request_repaint();
        }

        for request in screen.requests {
            self.grant(ui.ctx(), request, &snapshot);
            ui.ctx().request_repaint();
        }
        let session = self.controller.session();
        if self.tab != Tab::Play {
            self.view.hidden(session);
        }
        // The inspector and the console are for watching the game run, so they are not menus.
        session.set_menu_open(
            self.dialogs.menu_is_open
                || matches!(self.tab, Tab::Lobby | Tab::Friends | Tab::Settings),
        );
        self.look_for_sessions(is_in_front && snapshot.role.is_none());
    }

    fn look_for_sessions(&mut self, is_at_home: bool) {
        // Looking tells each host this player's name, so the home screen does it only for one who shows it anyway.
        let is_shown = self.controller.profile().preferences().visible_nearby
            && self.dialogs.welcome.is_none();
        let looks_from_home = is_at_home && is_shown && home::is_a_front_end(&self.controller);
        let is_in_the_browser = (self.tab, self.page) == (Tab::Lobby, Page::Browser);

        let result = self.controller.session().set_browsing(is_in_the_browser || looks_from_home);
        if let Some(error) = result.err().filter(|_| is_in_the_browser) {
            self.dialogs.error = Some(error);
            self.page = Page::Front;
        }
    }

    fn situation(&self, context: &Context, snapshot: &Snapshot) -> Situation {
        let (focused, has_dialog) =
            context.memory(|memory| (memory.focused(), memory.top_modal_layer().is_some()));
        let inspector = &self.inspect.inspector;
        match self.tab {
            _ if self.keyboard.is_open() => Situation::Keyboard,
            Tab::Settings if self.settings.controls.is_listening() => Situation::Binding,
            _ if has_dialog && self.dialogs.welcome.is_some() => Situation::Welcome,
            _ if has_dialog => Situation::Dialog,
            Tab::Play if focus::is_in_the_game(context) && snapshot.slot.is_none() => {
                Situation::Watching
            }
            Tab::Play if focused == Some(focus::game_id()) => Situation::Game {
                is_connected: snapshot.online.joining.is_none(),
                has_panel: self.controller.profile().preferences().inspector_panel,
            },
            Tab::Play if focus::is_in_the_game(context) => {
                if self.view.can_go_back() {
                    Situation::Dialog
                } else {
                    Situation::Question
                }
            }
            Tab::Inspector if inspector.has_time_axis() => Situation::Inspector {
                pause_does: inspector.pause_does(),
                is_live: inspector.capture().is_none(),
            },
            Tab::Lobby if self.page == Page::Browser => self.browser.situation(focused, snapshot),
            Tab::Lobby if self.page == Page::Front && snapshot.role.is_none() => Situation::Home,
            _ => Situation::Menus,
        }
    }

    /// The keys and buttons that work on every tab.
    fn read_shortcuts(&mut self, ui: &Ui) -> Option<Request> {
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let wants_bookmark = std::mem::take(&mut self.input.wants_bookmark) | pressed(Key::F8);
        if std::mem::take(&mut self.input.wants_menu) | pressed(Key::F10) {
            self.dialogs.menu_is_open = !self.dialogs.menu_is_open
                && ui.memory(|memory| memory.top_modal_layer().is_none());
        }
        wants_bookmark.then_some(Request::Bookmark)
    }
}
