//! The built program, as real processes over real QUIC and mDNS on loopback.
//!
//! No test sleeps or asserts a speed: each waits for the event that it expects.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod captures;
mod command_line;
mod coop;
#[path = "../net/examples/counter.rs"]
#[allow(dead_code, reason = "its `main` is not run")]
mod counter;
mod debug_log;
#[cfg(feature = "eos")]
mod eos;
#[cfg(target_os = "linux")]
mod foreign;
mod friends;
mod internet;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the benchmark uses the rest")]
mod lab;
mod launch;
#[cfg(target_os = "linux")]
mod networks;
mod party;
mod recovery;
mod session;
mod simulation;
mod support;
mod surroundings;
#[allow(dead_code, reason = "`launch` builds it as a program, and here it is only linted")]
mod toy_game;
#[cfg(target_os = "linux")]
mod wine;
