//! The sample game and the co-op rules, played over real QUIC on a virtual clock.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod actors;
mod battles;
mod dialogs;
mod helping;
mod movement;
mod party;
mod story;
mod support;
mod travel;
