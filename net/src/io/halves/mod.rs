//! A packet that is too large for a carrier travels in two halves.

#[cfg(any(test, feature = "fuzzing", feature = "eos"))]
pub(super) mod eos;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fuzzing;
#[cfg(any(test, feature = "fuzzing", feature = "internet"))]
pub(super) mod iroh;
