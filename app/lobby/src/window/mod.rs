//! The window. Screens read a [`Screen`] and return [`Request`]s; only `requests` acts on them.

mod attention;
mod banner;
mod bottom_bar;
mod browser;
mod chat;
mod chrome;
mod confirm;
mod console;
mod controls;
mod covers;
mod dialogs;
mod focus;
mod frame;
mod friends;
mod game_picker;
mod library;
mod observers;
mod offer;
mod options;
mod welcome;

mod hints;
mod home;
mod host_form;
mod input;
mod inspect;
mod internet;
mod inviting;
mod joining;
mod keyboard;
mod lost_display;
mod menu;
mod native;
mod native_error;
mod outputs;
mod party;
mod play;
mod play_view;
mod requests;
mod room;
mod roster;
mod round;
mod saved_games;
mod screenshot;
mod seats;
mod settings;
mod toasts;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use partyline_net::{Session, Snapshot, people::PersonId};

use chrome::Tab;
use partyline_client::{Action, Controller, Output, Preferences};

use crate::pad::PadEvent;
use inspect::Inspect;
use toasts::Toasts;

pub use lost_display::Unattended;
pub use native::Platform;
pub use native_error::WindowError;
pub use play_view::PlayView;

/// What the lobby tab shows. `Controls` is the settings tab's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Page {
    /// The home screen, or the room while there is a game.
    Front,
    HostForm,
    SavedGames,
    Browser,
    Games,
    GameForm,
    Controls,
}

enum Request {
    Do(Action),
    Ask(dialogs::JoinQuestion),
    Show(Tab),
    OpenHostForm {
        solo: bool,
        game: Option<String>,
    },
    Open(Page),
    Copy(String),
    Tell(&'static str),
    OpenBrowser {
        observing: bool,
    },
    Back,
    CopyInvite,
    OpenInviting,
    OpenInternet(internet::InternetDialog),
    AskForProgram,
    AskForLink,
    FollowLink(String),
    OpenChat,
    /// With none, a new one.
    EditGame(Option<String>),
    ShowGame(String),
    OpenFolder(PathBuf),

    Fail(partyline_net::SessionError),
    OpenGamePicker,
    OpenPartyDialog(party::PartyDialog),
    OpenMenu,
    Confirm(Box<confirm::Confirmation>),
    Confirmed(Action),
    Continue(Box<partyline_client::saves::SavedGame>),
    Bookmark,
    KeepPublicAddress(String),
    AskAbout(PersonId),
    Type(String),
}

/// What a screen can read, and where its requests go.
struct Screen<'a> {
    controller: &'a Controller,
    snapshot: &'a Snapshot,
    /// A button that was just pressed, and has no meaning of its own in the menus.
    shortcut: Option<partyline_client::Button>,
    requests: Vec<Request>,
}

impl Screen<'_> {
    fn act(&mut self, action: Action) {
        self.requests.push(Request::Do(action));
    }

    fn changing(&self, change: impl FnOnce(&mut Preferences)) -> Request {
        let mut preferences = Box::new(self.controller.profile().preferences().clone());
        change(&mut preferences);
        Request::Do(Action::SetPreferences(preferences))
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
    saved_games: saved_games::SavedGames,
    browser: browser::Browser,
    home: home::Home,
    games: library::Games,
    game_form: library::GameForm,
    chat: chat::Chat,
    friends: friends::Friends,
    console: console::Console,
    settings: settings::Settings,
    dialogs: dialogs::Dialogs,
    focus: focus::Focus,
    toasts: Toasts,
    input: input::Input,
    keyboard: keyboard::Keyboard,
    /// When the last bookmark was set. Another press soon after it saves a bug report.
    bookmarked_at: Option<f64>,
    /// A bug report that waits for the next frame's picture.
    screenshot_for: Option<PathBuf>,
    /// The invite is copied as soon as it works from anywhere, or is known not to.
    owes_invite: bool,
    /// A link that another copy handed over.
    link: Option<String>,
    /// Whether changes are drawn at the game's pace, or only at a menu's.
    shows_the_game: Arc<AtomicBool>,
    outside: Option<native::Outside>,
    pad_script: Option<Box<dyn Iterator<Item = PadEvent> + Send>>,
    icon: Option<&'static [u8]>,
    should_close: Arc<dyn Fn() -> bool + Send + Sync>,
    listener: Listener,
    /// Set on each update, for the watchdog.
    has_run: Arc<AtomicBool>,
    unattended: Box<dyn Unattended>,
}

impl Window {
    /// A window on the home screen.
    pub fn new(mut controller: Controller, view: impl PlayView + 'static) -> Self {
        controller.keep_detail();
        controller.set_windowed();

        Self {
            controller,
            view: Box::new(view),
            tab: Tab::Lobby,
            page: Page::Front,
            first_tab: None,
            was_playing: false,
            is_styled: false,
            owes_invite: false,
            inspect: Inspect::default(),
            host_form: Default::default(),
            saved_games: Default::default(),
            browser: Default::default(),
            games: Default::default(),
            home: Default::default(),
            game_form: Default::default(),
            chat: Default::default(),
            friends: Default::default(),

            console: Default::default(),
            settings: Default::default(),
            dialogs: Default::default(),
            focus: Default::default(),
            toasts: Toasts::default(),
            input: Default::default(),
            keyboard: Default::default(),
            bookmarked_at: None,
            screenshot_for: None,
            link: None,
            shows_the_game: Arc::default(),
            outside: None,
            pad_script: None,
            icon: None,
            should_close: Arc::new(|| false),
            listener: Box::new(|_, _| {}),
            has_run: Arc::default(),
            unattended: Box::new(()),
        }
    }

    /// The controller.
    pub fn controller(&self) -> &Controller {
        &self.controller
    }

    /// Closes the window once `should_close` says so. It is asked a few times a second.
    pub fn close_when(mut self, should_close: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.should_close = Arc::new(should_close);
        self
    }

    /// Gives the window an icon, from the bytes of a PNG file.
    pub fn with_icon(mut self, png: &'static [u8]) -> Self {
        self.icon = Some(png);
        self
    }

    /// Uses this platform's keyboard where it has one, and keeps drawing under its overlay.
    pub fn set_platform(&mut self, platform: impl Platform + 'static) {
        self.keyboard.platform = Some(Arc::new(platform));
    }

    /// Takes these events as a pad's, beside any real one's. They are read on another thread, and may block.
    pub fn replay_pad(&mut self, events: impl Iterator<Item = PadEvent> + Send + 'static) {
        self.pad_script = Some(Box::new(events));
    }

    /// Shows each output to `listener` too.
    pub fn on_output(mut self, listener: impl FnMut(&Output, &Session) + 'static) -> Self {
        self.listener = Box::new(listener);
        self
    }

    /// Has `program` take the place of the code after [`run`](Self::run), if the display goes away or
    /// freezes so that `run` cannot return.
    pub fn when_unattended(mut self, program: impl Unattended + 'static) -> Self {
        self.unattended = Box::new(program);
        self
    }

    /// Begins by asking for the player's name and about the internet, if they have never chosen a name.
    pub fn ask_for_name(&mut self) {
        self.dialogs.welcome = self.controller.must_ask_for_name().then(welcome::Welcome::new);
    }

    /// Shows the inspector when the next game starts, in place of the game.
    pub fn open_inspector_first(&mut self) {
        self.first_tab = Some(Tab::Inspector);
    }

    /// Asks whether to join by an invite link, or shows what is wrong with it.
    pub fn follow_link(&mut self, link: &str) {
        self.link = Some(link.into());
    }

    /// Opens a capture in the inspector.
    pub fn open_capture(&mut self, capture: &std::path::Path) {
        self.open_flows(capture, Vec::new());
    }

    /// The same for a packet capture, with the flows of these servers in place of the likeliest.
    pub fn open_flows(
        &mut self,
        capture: &std::path::Path,
        servers: Vec<partyline_inspector::model::Server>,
    ) {
        self.inspect.inspector.open_flows(capture, servers);
        self.tab = Tab::Inspector;
    }

    /// Gives the controller back, once the window has closed.
    pub fn into_controller(self) -> Controller {
        self.controller
    }
}
