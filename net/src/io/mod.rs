//! The only home of tokio, quinn, sockets and the real clock.
//!
//! ```text
//! core <-> driver <-> quinn <-> emulator <-> meter <-> a provider's packet socket
//! ```

mod clock;
#[cfg(feature = "online")]
mod driver;
#[cfg(feature = "online")]
pub(crate) mod emulator;
#[cfg(feature = "online")]
mod fragment;
#[cfg(feature = "online")]
pub(crate) mod halves;
#[cfg(feature = "online")]
#[cfg_attr(not(feature = "internet"), path = "no_internet.rs")]
pub(crate) mod internet;
#[cfg(feature = "online")]
mod meter;
#[cfg(feature = "online")]
pub(crate) mod metered_socket;
#[cfg(feature = "online")]
mod network;
#[cfg(feature = "online")]
pub mod provider;
#[cfg(feature = "online")]
mod quic;
pub(crate) mod shared;
#[cfg(feature = "online")]
pub(crate) mod tunnel;
#[cfg(feature = "online")]
mod udp_reader;

pub(crate) use clock::Clock;
#[cfg(feature = "online")]
pub(crate) use network::Network;
#[cfg(any(all(test, feature = "online"), feature = "fuzzing"))]
pub(crate) use quic::tap::{frames::Frames as QuicFrames, take_excuses_alone};
