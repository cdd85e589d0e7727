//! The values and limits that every other layer uses.

pub(crate) mod codec;
#[cfg(any(all(test, feature = "online"), feature = "fuzzing"))]
pub(crate) mod damage;
pub(crate) mod error;
pub(crate) mod extensions;
#[doc(hidden)]
pub mod files;
#[cfg(feature = "online")]
mod identity;
pub(crate) mod interval;
pub mod limits;
mod log;
pub(crate) mod patch;
pub(crate) mod path;
pub(crate) mod random;
#[cfg(feature = "online")]
pub(crate) mod rate_limit;
mod slot;
mod text;
mod visibility;

pub use codec::{CodecError, Data};
pub use error::{Denial, InternetError, SaveError, SessionError};
#[cfg(feature = "online")]
pub use identity::Identity;
pub use log::OrLog;
pub use path::Path;
pub use random::Random;
pub use slot::{PlayerKey, Slot};
pub use text::Text;
pub use visibility::Visibility;
