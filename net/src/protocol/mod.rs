//! What travels between machines: messages, addresses, invites and codes.

#[cfg(feature = "online")]
pub(crate) mod account;
#[cfg(feature = "online")]
pub(crate) mod address;
#[cfg(feature = "online")]
pub(crate) mod battle;
pub(crate) mod chat;
#[cfg(feature = "online")]
pub(crate) mod code;
#[cfg(feature = "online")]
pub(crate) mod costs;
#[cfg(feature = "online")]
pub(crate) mod emulation;
#[cfg(feature = "online")]
pub(crate) mod framing;
#[cfg(feature = "online")]
pub(crate) mod friend_link;
#[cfg(feature = "online")]
pub(crate) mod invite;
pub(crate) mod library;
#[cfg(feature = "online")]
mod link_text;
pub(crate) mod lobby;
#[cfg(feature = "online")]
pub(crate) mod messages;
#[cfg(feature = "online")]
pub(crate) mod password;
#[cfg(feature = "online")]
pub(crate) mod relay;
#[cfg(feature = "online")]
pub(crate) mod succession;
#[cfg(feature = "online")]
pub(crate) mod target;
#[cfg(feature = "online")]
pub(crate) mod timings;
pub(crate) mod version;
