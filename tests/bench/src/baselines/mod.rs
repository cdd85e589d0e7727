//! What Partyline is measured beside: quinn with its defaults, and renet.

pub mod quic;
pub mod renet;
