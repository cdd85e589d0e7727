//! Partyline's client, with no window: actions, the controller, the console, the launcher, game
//! profiles, settings and stored files.
//!
//! A [`Controller`] owns the session and carries out [`Action`]s, whether they come from a screen,
//! the console or a script. `partyline-lobby` puts a window around it, and re-exports what a game needs.

mod action;
pub mod bindings;
pub mod bug_report;
mod button;
pub mod captures;
pub mod console;
mod contacts;
pub mod controller;
mod demo;
pub mod games;
pub mod inbox;
mod preferences;
mod profile;
pub mod recent;
pub mod saves;
mod stored_toml;
mod text_file;
#[cfg(windows)]
pub mod windows;

pub use action::{Action, Output, Towards, Who};
pub use bug_report::Log;
pub use button::Button;
pub use console::{CommandHelp, GameConsole, Script, Stats, parse_seconds};
pub use controller::{Controller, NetworkOptions};
pub use games::{GameProfile, LaunchNews, Library, Standing};
pub use inbox::hand_over_link;
pub use preferences::{Preferences, ProviderChoice};
pub use profile::{Profile, home, relay_identity};
pub use text_file::{FileError, read_text};
