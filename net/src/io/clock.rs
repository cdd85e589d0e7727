//! The time since a session was made, real or simulated.

use std::time::{Duration, Instant};

#[derive(Debug, Clone)]
pub(crate) enum Clock {
    Real(Instant),
    #[cfg(feature = "sim")]
    Virtual(tokio::runtime::Handle, tokio::time::Instant),
}

#[expect(clippy::disallowed_methods, reason = "this is where the real clock is read")]
impl Clock {
    pub fn real() -> Self {
        Self::Real(Instant::now())
    }

    /// The clock of a runtime whose time is paused.
    #[cfg(feature = "sim")]
    pub fn of(runtime: &tokio::runtime::Handle) -> Self {
        let _inside = runtime.enter();
        Self::Virtual(runtime.clone(), tokio::time::Instant::now())
    }

    pub fn now(&self) -> Duration {
        match self {
            Self::Real(start) => start.elapsed(),
            #[cfg(feature = "sim")]
            Self::Virtual(runtime, start) => {
                let _inside = runtime.enter();
                start.elapsed()
            }
        }
    }
}
