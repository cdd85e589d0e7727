//! The whole window with the sample game, on a simulated network, driven by pad events alone.
//!
//! The events go in just above gilrs.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod control_audit;
mod deck;
mod journey;
#[cfg(feature = "pictures")]
mod pictures;
mod text_audit;
mod walk;
#[path = "../../inspector/tests/inspector/wire.rs"]
mod wire;
