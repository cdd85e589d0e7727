//! A live network inspector for any game built on `partyline-net`.
//!
//! The [`model`] turns a session's trace into series and totals, and needs no window. The `view`
//! draws them with egui, and has the theme that the rest of Partyline shares.

pub mod model;
#[cfg(feature = "view")]
pub mod view;
