//! The window. Screens read a [`Screen`] and return [`Request`]s; only this module acts on them.

mod browser;
mod chrome;
mod console;
mod dialogs;
mod focus;
mod friends;
mod games;
mod home;
mod host_form;
mod inspect;
mod inviting;
mod play;
mod play_view;
mod room;
mod round;
mod seats;
mod settings;

use std::time::Duration;

use egui::{CentralPanel, Context, Frame, Key, Modifiers, Ui};
use partyline_inspector::view::theme;
use partyline_net::{
    Denial, Event, Role, Session, SessionError, Snapshot, State, people::PersonId,
};

use crate::{Action, Controller, Output};
use chrome::{Tab, Toasts};
use inspect::Inspect;
pub use play_view::PlayView;

/// How often what counts down or streams in is drawn again.
const LIVE_REFRESH: Duration = Duration::from_millis(250);

/// What the lobby tab shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Page {
    /// The home screen, or the room while there is a game.
    Front,
    HostForm,
    Browser,
    Games,
    AddGame,
}

enum Request {
    Do(Action),
    Ask(dialogs::JoinQuestion),
    Show(Tab),
    OpenHostForm { solo: bool, game: Option<String> },
    Open(Page),
    Copy(String),
    OpenBrowser { observing: bool },
    Back,
    CopyInvite,
    OpenInviting,
    KeepPublicAddress(String),
    AskAbout(PersonId),
    Type(String),
}

/// What a screen can read, and where its requests go.
struct Screen<'a> {
    controller: &'a Controller,
    snapshot: &'a Snapshot,
    requests: Vec<Request>,
}

impl Screen<'_> {
    fn act(&mut self, action: Action) {
        self.requests.push(Request::Do(action));
    }
}

type Listener = Box<dyn FnMut(&Output, &Session)>;

/// The lobby, the inspector and the console, around a game.
pub struct Window {
    controller: Controller,
    view: Box<dyn PlayView>,
    tab: Tab,
    page: Page,
    /// The tab to show when a game starts, in place of the usual one.
    first_tab: Option<Tab>,
    was_playing: bool,
    is_styled: bool,
    inspect: Inspect,
    host_form: host_form::HostForm,
    browser: browser::Browser,
    games: games::Games,
    add_game: games::AddGame,
    room: room::Room,
    friends: friends::Friends,
    play: play::Play,
    console: console::Console,
    settings: settings::Settings,
    dialogs: dialogs::Dialogs,
    focus: focus::Focus,
    toasts: Toasts,
    should_close: Box<dyn Fn() -> bool>,
    listener: Listener,
}

impl Window {
    /// A window on the home screen.
    pub fn new(mut controller: Controller, view: impl PlayView + 'static) -> Self {
        controller.keep_detail();
        controller.perform(Action::Presence(controller.profile().preferences().visible_nearby));
        Self {
            controller,
            view: Box::new(view),
            tab: Tab::Lobby,
            page: Page::Front,
            first_tab: None,
            was_playing: false,
            is_styled: false,
            inspect: Inspect::default(),
            host_form: Default::default(),
            browser: Default::default(),
            games: Default::default(),
            add_game: Default::default(),
            room: Default::default(),
            friends: Default::default(),
            play: Default::default(),
            console: Default::default(),
            settings: Default::default(),
            dialogs: Default::default(),
            focus: Default::default(),
            toasts: Toasts::default(),
            should_close: Box::new(|| false),
            listener: Box::new(|_, _| {}),
        }
    }

    /// The controller.
    pub fn controller(&self) -> &Controller {
        &self.controller
    }

    /// Closes the window once `should_close` says so. It is asked a few times a second.
    pub fn close_when(mut self, should_close: impl Fn() -> bool + 'static) -> Self {
        self.should_close = Box::new(should_close);
        self
    }

    /// Shows each output to `listener` too.
    pub fn on_output(mut self, listener: impl FnMut(&Output, &Session) + 'static) -> Self {
        self.listener = Box::new(listener);
        self
    }

    /// Shows the inspector when the next game starts, in place of the game.
    pub fn open_inspector_first(&mut self) {
        self.first_tab = Some(Tab::Inspector);
    }

    /// Opens a capture in the inspector.
    pub fn open_capture(&mut self, capture: &std::path::Path) {
        self.inspect.inspector.open(capture);
        self.tab = Tab::Inspector;
    }

    /// Gives the controller back, once the window has closed.
    pub fn into_controller(self) -> Controller {
        self.controller
    }

    fn perform(&mut self, action: Action) {
        if let Action::Demo = action {
            self.open_inspector_first();
        }
        let is_major = action.starts_a_session();
        match self.controller.try_perform(action) {
            Err(error) if is_major => self.dialogs.error = Some(error),
            Err(error) => self.toasts.add(error.to_string()),
            Ok(()) => {}
        }
    }

    /// Opens the window, and returns when it is closed.
    pub fn run(&mut self) -> eframe::Result {
        let viewport = egui::ViewportBuilder::default()
            .with_app_id("partyline")
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([960.0, 600.0]);
        eframe::run_native(
            "Partyline",
            eframe::NativeOptions { viewport, ..Default::default() },
            Box::new(|_| Ok(Box::new(self))),
        )
    }

    /// Everything but drawing. It also runs while the window is minimised.
    pub fn update(&mut self, context: &Context) {
        if !std::mem::replace(&mut self.is_styled, true) {
            theme::apply(context);
            // The setting is the one scale, so that the two cannot disagree.
            context.options_mut(|options| options.zoom_with_keyboard = false);
            let context = context.clone();
            self.controller
                .session()
                .on_change(move || context.request_repaint_after(Duration::from_millis(30)));
        }
        for output in self.controller.update() {
            self.take(&output);
        }
        let snapshot = self.controller.session().snapshot();
        // A launched game has its own window, so its players stay in the room.
        let is_launched = snapshot.slot.is_some() && self.controller.runs_another_game(&snapshot);
        let is_playing = snapshot.role.is_some()
            && !is_launched
            && snapshot.lobby.as_ref().is_some_and(|lobby| lobby.playing);
        let is_settled = matches!(snapshot.state, State::Idle | State::Hosting | State::Connected);
        if is_settled && is_playing != std::mem::replace(&mut self.was_playing, is_playing) {
            self.page = Page::Front;
            if is_playing {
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
        if self.controller.wants_to_quit() || (self.should_close)() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        let is_live = snapshot.role.is_some() || snapshot.state != State::Idle;
        let refresh = if is_live { LIVE_REFRESH } else { Duration::from_secs(1) };
        context.request_repaint_after(
            self.controller.next_update_in().map_or(refresh, |time| time.min(refresh)),
        );
    }

    fn take(&mut self, output: &Output) {
        (self.listener)(output, self.controller.session());
        self.console.take(output);
        let Output::Event(event) = output else {
            match output {
                Output::ShowLobby => (self.tab, self.page) = (Tab::Lobby, Page::Front),
                Output::Launch(crate::LaunchNews::Player(
                    _,
                    name,
                    crate::Standing::Failed { .. },
                )) if self.tab != Tab::Lobby => {
                    self.toasts.add(format!("{name}'s launch failed. The Lobby tab says why."))
                }
                Output::Launch(news @ crate::LaunchNews::Ended(_)) => {
                    self.toasts.add(news.to_string())
                }
                Output::Refused(error) if self.tab != Tab::Console => {
                    self.toasts.add(error.to_string())
                }
                _ => {}
            }
            return;
        };
        self.view.on_event(event);
        self.room.take(event);
        match event {
            Event::Error(
                error @ SessionError::Denied(Denial::PasswordNeeded | Denial::WrongPassword),
            ) => {
                self.dialogs.question =
                    self.controller.last_join.clone().map(|(target, mut options)| {
                        options.password = Some(String::new());
                        dialogs::JoinQuestion { target, options, reason: error.to_string() }
                    });
            }
            Event::Error(error) => self.dialogs.error = Some(error.clone()),
            Event::Hosting { .. } | Event::Joined { .. } | Event::Observing
                if self.page != Page::Front =>
            {
                (self.page, self.was_playing) = (Page::Front, false);
            }
            Event::Invited(_) if self.tab == Tab::Play => self
                .toasts
                .add(format!("{} Press F7 to answer.", output.describe().unwrap_or_default())),
            Event::Hosting { .. } | Event::Joined { .. } if self.tab == Tab::Friends => {
                (self.tab, self.was_playing) = (Tab::Lobby, false)
            }
            Event::Chat { .. } if self.tab == Tab::Lobby => {}
            _ if self.tab == Tab::Console => {}
            Event::Notice(_) | Event::RolledBack | Event::Chat { .. } => {
                self.toasts.add(output.describe().unwrap_or_default())
            }
            _ => {}
        }
    }

    /// Draws one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let snapshot = self.controller.session().snapshot();
        self.settings.apply_scale(ui.ctx(), self.controller.profile().preferences());
        self.tab = Inspect::tab_for_input(ui).unwrap_or(self.tab);
        let mut screen =
            Screen { controller: &self.controller, snapshot: &snapshot, requests: Vec::new() };
        self.dialogs.may_prompt = self.tab != Tab::Play;
        let has_dialog = self.dialogs.is_open(&snapshot);
        if !has_dialog {
            self.dialogs.error = browser::follow_pasted_invite(ui, &mut screen).err();
            chrome::read_tab_keys(ui, self.tab, &mut screen);
        }
        self.focus.begin(
            ui.ctx(),
            (self.tab, self.page, snapshot.role, has_dialog, self.play.menu_is_open),
        );
        chrome::top_bar(ui, self.tab, &mut screen);
        let spare = chrome::hint_bar(ui, self.tab, &snapshot, self.view.hints());
        dialogs::reconnect_banner(ui, &mut screen);
        let margin = if self.tab == Tab::Play { 0.0 } else { 2.0 * theme::GRID };
        let content = CentralPanel::no_frame()
            .frame(Frame::new().fill(theme::BACKDROP).inner_margin(margin))
            .show(ui, |ui| {
                let mut tab_ui =
                    ui.new_child(egui::UiBuilder::new().id_salt((self.tab as u8, self.page as u8)));
                let ui = &mut tab_ui;
                match (self.tab, self.page) {
                    (Tab::Lobby, Page::Front)
                        if snapshot.role.is_some() && snapshot.state != State::Creating =>
                    {
                        self.room.show(ui, &mut screen, &*self.view)
                    }
                    (Tab::Lobby, Page::Front) => home::show(ui, &mut screen, &*self.view),
                    (Tab::Lobby, Page::HostForm) => self.host_form.show(ui, &mut screen),
                    (Tab::Lobby, Page::Browser) => self.browser.show(ui, &mut screen),
                    (Tab::Lobby, Page::Games) => self.games.show(ui, &mut screen),
                    (Tab::Lobby, Page::AddGame) => self.add_game.show(ui, &mut screen),
                    (Tab::Play, _) => self.play.show(
                        ui,
                        &mut screen,
                        &mut *self.view,
                        &mut self.inspect.inspector,
                        !has_dialog,
                    ),
                    (Tab::Inspector, _) => self.inspect.show(ui, &mut screen),
                    (Tab::Friends, _) => self.friends.show(ui, &mut screen),
                    (Tab::Console, _) => self.console.show(ui, &mut screen),
                    (Tab::Settings, _) => self.settings.show(ui, &mut screen),
                }
            });
        self.dialogs.show(ui.ctx(), &mut screen);
        if !has_dialog
            && self.tab != Tab::Play
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape))
        {
            screen.requests.push(Request::Back);
        }
        self.toasts.show(ui.ctx(), content.response.rect, (self.tab != Tab::Play).then_some(spare));
        self.focus.end(ui.ctx());

        for request in screen.requests {
            self.grant(ui.ctx(), request, &snapshot);
            ui.ctx().request_repaint();
        }
        let session = self.controller.session();
        if self.tab != Tab::Play {
            self.play.menu_is_open = false;
            self.view.hidden(session);
        }
        // The inspector and the console are for watching the game run, so they are not menus.
        session.set_menu_open(
            self.play.menu_is_open || matches!(self.tab, Tab::Lobby | Tab::Friends | Tab::Settings),
        );
        if let Err(error) =
            session.set_browsing((self.tab, self.page) == (Tab::Lobby, Page::Browser))
        {
            self.dialogs.error = Some(error);
            self.page = Page::Front;
        }
    }

    fn grant(&mut self, context: &Context, request: Request, snapshot: &Snapshot) {
        match request {
            Request::Do(action) => self.perform(action),
            Request::Ask(question) => self.dialogs.question = Some(question),
            Request::Show(tab) => self.tab = tab,
            Request::Open(page) => {
                self.controller.reload_games();
                self.games.refresh(self.controller.games());
                (self.tab, self.page) = (Tab::Lobby, page);
            }
            Request::Copy(text) => {
                context.copy_text(text);
                self.toasts.add("Copied.".into());
            }
            Request::OpenHostForm { solo, game } => {
                self.host_form = host_form::HostForm::new(&self.controller, snapshot, solo, game);
                (self.tab, self.page) = (Tab::Lobby, Page::HostForm);
            }
            Request::OpenBrowser { observing } => {
                self.controller.reload_games();
                self.browser.observing = observing;
                (self.tab, self.page) = (Tab::Lobby, Page::Browser);
            }
            Request::Back if (self.tab, self.page) == (Tab::Lobby, Page::AddGame) => {
                self.page = Page::Games
            }
            Request::Back if self.tab == Tab::Lobby && self.page != Page::Front => {
                self.page = Page::Front
            }
            Request::Back => {
                self.tab = if self.was_playing && snapshot.world.is_some() {
                    Tab::Play
                } else {
                    Tab::Lobby
                }
            }
            Request::CopyInvite => {
                if let Some(hosting) = &snapshot.online.hosting {
                    context.copy_text(hosting.invite.to_string());
                    self.toasts.add(match hosting.invite.is_lan_only() {
                        true => "Copied. It works on this network only.".into(),
                        false => "Copied. A friend pastes it into their window.".into(),
                    });
                }
            }
            Request::OpenInviting => {
                self.dialogs.inviting = Some(inviting::Inviting::new(&self.controller))
            }
            Request::AskAbout(id) => self.dialogs.person = Some(id),
            Request::KeepPublicAddress(address) => {
                match self.controller.try_perform(Action::PublicAddress(address.clone())) {
                    Ok(()) => {
                        let mut preferences = self.controller.profile().preferences().clone();
                        preferences.public_address = address;
                        self.perform(Action::SetPreferences(Box::new(preferences)));
                    }
                    Err(error) => self.dialogs.error = Some(error),
                }
            }
            Request::Type(line) => self.controller.type_line(&line),
        }
    }
}

impl eframe::App for &mut Window {
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.update(context);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
