//! Other programs, launched from the lobby and played through the session.
//!
//! Each profile becomes an ordinary [`Game`](partyline_net::Game) whose state is one round and whose
//! traffic the session carries. What is launched always comes from a profile on this machine's disk.

mod draft;
mod failure;
mod fence;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod installed;
mod launcher;
mod library;
mod numbering;
mod offer;
mod output;
mod private_lan;
mod process;
mod profile;
mod round;
mod sockets;
mod stall;
mod template;
mod trial;
mod variables;
mod words;

pub use draft::{Draft, Fields, describe_ports};
pub use failure::Failure;
pub use installed::{Installed, find_icon};
pub(crate) use launcher::WeakLauncher;
pub use launcher::{GameNetwork, Launcher};
pub use library::Library;
pub use offer::Offer;
pub use profile::{Choice, GameOption, GameProfile, LONGEST_TEXT};
pub(crate) use round::choose;
pub use round::{LaunchNews, Standing};
pub use round::{Phase, Round};
pub use stall::Stall;
pub use trial::{Findings, Trial};
