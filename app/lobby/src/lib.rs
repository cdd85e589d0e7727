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

mod action;
mod bug_report;
mod captures;
mod console;
mod contacts;
mod controller;
mod demo;
mod games;
mod inbox;
pub mod pad;
mod preferences;
mod profile;
mod saves;
mod stored_toml;
mod text_file;
mod window;

pub use action::{Action, Output, Towards, Who};
pub use bug_report::Log;
pub use console::{CommandHelp, GameConsole, Script, Stats, parse_seconds};
pub use controller::Controller;
pub use games::{GameProfile, LaunchNews, Library, Standing};
pub use inbox::hand_over_link;
pub use preferences::{Preferences, ProviderChoice};
pub use profile::{Profile, home};
pub use text_file::{FileError, read_text};
pub use window::{Platform, PlayView, Unattended, Window, WindowError};
