//! The people in a session, whatever they play.

pub(crate) mod seats;
