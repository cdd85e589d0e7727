//! The whole window with the sample game, on a simulated network, driven by pad events alone.
//!
//! The events go in just above gilrs. These tests are here because the sample's view is the program's own.

mod audit;
mod deck;
mod journey;
mod walk;
