//! Sessions through the public API, over real QUIC on a virtual clock.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod actors;
mod admission;
mod beacons;
mod discovery;
mod lobby;
mod observers;
mod recovery;
mod saves;
mod scenarios;
mod state;
mod support;
