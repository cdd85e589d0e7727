//! The only home of tokio, quinn, sockets and the real clock.
//!
//! ```text
//! core <-> driver <-> quinn <-> emulator <-> meter <-> a provider's packet socket
//! ```

mod clock;
#[cfg(feature = "online")]
mod dial;
#[cfg(feature = "online")]
mod driver;
#[cfg(feature = "online")]
pub(crate) mod emulator;
#[cfg(feature = "online")]
mod endpoint;
#[cfg(feature = "online")]
mod identity;
#[cfg(feature = "online")]
mod link;
#[cfg(feature = "online")]
mod meter;
#[cfg(feature = "online")]
mod network;
#[cfg(feature = "online")]
mod quic;
#[cfg(feature = "online")]
mod seam;
#[cfg(feature = "online")]
mod tls;
#[cfg(feature = "online")]
mod tunnel;

pub(crate) use clock::Clock;
#[cfg(feature = "online")]
pub use identity::Identity;
#[cfg(feature = "online")]
pub(crate) use network::Network;
#[cfg(feature = "online")]
pub(crate) use tunnel::LocalSocket;
