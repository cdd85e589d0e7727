//! What tests of the library, of a game and of a provider are built from.

#[cfg(feature = "online")]
pub mod conformance;
#[cfg(any(all(test, feature = "online"), feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "sim")]
pub mod sim;
