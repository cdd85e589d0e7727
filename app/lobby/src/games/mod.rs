//! Other programs, launched from the lobby and played through the session.
//!
//! Each profile becomes an ordinary [`Game`](partyline_net::Game) whose state is one round and whose
//! ports the session carries. What is launched always comes from a profile on this machine's disk.

mod failure;
mod launcher;
mod library;
mod output;
mod process;
mod profile;
mod round;
mod sockets;
mod template;

pub(crate) use failure::Failure;
pub(crate) use launcher::{Launcher, WeakLauncher};
pub use library::Library;
pub(crate) use library::NewGame;
pub use profile::GameProfile;
pub use round::{LaunchNews, Standing};
pub(crate) use round::{Phase, Round, choose};
