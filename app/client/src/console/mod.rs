//! The console: its commands, scripts of them, and what they print.

mod arguments;
mod commands;
pub(crate) mod reports;
mod script;

use partyline_net::{Event, Session};

pub use arguments::parse_seconds;
pub use commands::CommandHelp;
pub(crate) use commands::{DEBUG_COMMANDS, Line, help, parse};
pub(crate) use reports::{Logs, Measurement, status};
pub use reports::{Stats, describe_obstacle};
pub use script::Script;

/// The part of a game that the lobby needs with or without a window.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait GameConsole {
    /// The game's own console commands.
    fn commands(&self) -> &'static [CommandHelp] {
        &[]
    }

    /// Whole lines of them, for the menu that a pad can use.
    fn debug_commands(&self) -> Vec<String> {
        Vec::new()
    }

    /// Says what is wrong with the arguments of one of them, so that a script fails before it runs.
    fn check(&self, name: &str, arguments: &str) -> Result<(), String> {
        Ok(())
    }

    /// Runs one of them.
    fn run(&mut self, session: &Session, name: &str, arguments: &str) -> Result<(), String> {
        Ok(())
    }

    /// Hears each event. The default reports every map as loaded at once.
    fn on_event(&mut self, session: &Session, event: &Event) {
        if let Event::LoadMap(_) = event {
            session.map_loaded();
        }
    }

    /// Runs on each update. Returns whether it needs another soon.
    fn update(&mut self, session: &Session) -> bool {
        false
    }

    /// The game's own lines for `status`.
    fn status(&self, snapshot: &partyline_net::Snapshot) -> Vec<String> {
        Vec::new()
    }
}

/// A game with nothing to add.
impl GameConsole for () {}
