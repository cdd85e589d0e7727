//! A network inspector for any game built on `partyline-net`, live or from a capture.
//!
//! The [`model`] answers questions about a session's trace, and needs no window. The `view` draws
//! it with egui, and has the theme that the rest of Partyline shares. To put it in a game's own
//! window, see `view::Embedded`.
//!
//! ```no_run
//! use partyline_inspector::model::Model;
//!
//! let model = Model::open("session.plcap".as_ref(), |_| true)?;
//! for row in model.whole_table().rows {
//!     println!("{}: {} bytes", row.name, row.sums.wire);
//! }
//! # Ok::<(), partyline_net::capture::CaptureError>(())
//! ```

#[cfg_attr(not(feature = "view"), allow(dead_code, reason = "the view asks more of it"))]
pub mod model;
mod navigation;
#[cfg(feature = "view")]
pub mod view;

pub use navigation::Move;
