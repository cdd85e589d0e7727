//! Finding sessions, and asking their hosts about them without taking a seat.

pub mod beacon;
pub(crate) mod beacon_client;
pub(crate) mod browser;
pub(crate) mod code_lookup;
pub(crate) mod listing;
pub(crate) mod search;
