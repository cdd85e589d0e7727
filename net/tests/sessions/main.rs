//! Sessions through the public API, over real QUIC on a virtual clock.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod action_battles;
mod actors;
mod admission;
mod battles;
mod beacons;
mod brawl;
mod captures;
mod chat;
mod discovery;
#[cfg(feature = "eos")]
mod eos;
mod friends;
mod hand_over;
mod invites;
mod large_party;
mod layers;
mod lobby;
mod observers;
mod party;
mod ports;
mod recovery;
mod saves;
mod scenarios;
mod slow_links;
mod state;
mod steam;
mod support;
mod take_over;
mod timings;
