//! Playing: solo, as host, as guest or as observer.
//!
//! One [`Core`](core::Core) owns the game's state and does no I/O. It takes requests, reports
//! from the network and the time, and hands back events, orders for the network and its next
//! deadline. A [`Session`] is a game's handle on it.

mod autosave;
mod context;
pub(crate) mod core;
mod error;
mod event;
mod handle;
mod lobby;
#[cfg(feature = "online")]
pub(crate) mod online;
mod recording;
pub(crate) mod seats;
mod settings;
mod snapshot;
mod stage;
mod trace_api;

pub use error::{Denial, SessionError};
pub use event::{CommandId, CommandOutcome, Departure, Event, State, Submitted};
pub use handle::Session;
pub(crate) use handle::Shared;
pub use lobby::{Lobby, Observer, Visibility};
pub use settings::{Pretend, Settings, WorldOptions};
pub use snapshot::{Role, Snapshot};
