//! The Partyline lobby, for any game built on `partyline-net`.
//!
//! A [`Controller`] owns the session and carries out [`Action`]s, whether they come from a screen,
//! the console or a script. It needs no window. [`Window`] puts the lobby, the inspector and the
//! console around a game's own [`PlayView`].
//!
//! ```no_run
//! use partyline_lobby::{Controller, PlayView, Profile, Window};
//! use partyline_net::{Game, Session, Snapshot};
//!
//! struct View;
//!
//! impl PlayView for View {
//!     fn show(&mut self, ui: &mut egui::Ui, _: &Session, snapshot: &Snapshot, _has_input: bool) {
//!         ui.label(format!("{:?}", snapshot.slot));
//!     }
//! }
//!
//! let game = Game::builder("demo", "1").build()?;
//! let profile = Profile::open(&partyline_lobby::home()?, None)?;
//! let session = Session::new(&game, profile.settings());
//! Window::new(Controller::new(session, profile, ()), View).run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod pad;
mod window;

pub use partyline_client::{
    Action, CommandHelp, Controller, FileError, GameConsole, GameProfile, LaunchNews, Library, Log,
    NetworkOptions, Output, Preferences, Profile, ProviderChoice, Script, Standing, Stats, Towards,
    Who, hand_over_link, home, parse_seconds, read_text, relay_identity,
};
pub use window::{Platform, PlayView, Unattended, Window, WindowError};
