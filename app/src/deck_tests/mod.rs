//! The whole window with the sample game, on a simulated network, driven by pad events alone.
//!
//! The events go in just above gilrs. These tests are here because the sample's view is the program's own.

mod control_audit;
mod deck;
mod journey;
#[cfg(feature = "pictures")]
mod pictures;
mod text_audit;
mod walk;
