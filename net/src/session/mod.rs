//! [`Session`], a game's handle on the core, with one file for each group of its methods.

#[cfg(feature = "online")]
mod friends;
mod handle;
#[cfg(feature = "online")]
mod online;
#[cfg(feature = "online")]
mod party;
#[cfg(feature = "online")]
mod ports;
mod recorder;
mod trace;

pub use handle::Session;
