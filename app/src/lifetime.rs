//! How long a run lasts.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

#[cfg(windows)]
use crate::windows::catch_interruptions;

/// Whether a signal, or the system, has asked the run to end.
pub static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The run's clock, and whether a signal or `--for` has ended it.
#[derive(Clone)]
pub struct Lifetime {
    began: Instant,
    length: Option<Duration>,
}

/// Ignores the hang-up of a terminal, and says whether it was ignored before, as under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "a signal's disposition can be read only by setting it")]
fn ignore_hang_up() -> bool {
    use nix::sys::signal::{SIGHUP, SigHandler, signal};
    // SAFETY: no handler is installed, and the one that is given back is not called.
    matches!(unsafe { signal(SIGHUP, SigHandler::SigIgn) }, Ok(SigHandler::SigIgn))
}

#[cfg(unix)]
fn catch_interruptions() -> Result<(), ctrlc::Error> {
    let outlives_its_terminal = ignore_hang_up();
    let result = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Relaxed));

    if outlives_its_terminal {
        ignore_hang_up();
    }
    result
}

impl Lifetime {
    #[expect(clippy::disallowed_methods, reason = "a run is timed by the real clock")]
    pub fn begin(length: Option<Duration>) -> Self {
        if let Err(error) = catch_interruptions() {
            tracing::warn!("signals will not leave the session cleanly: {error}");
        }
        Self { began: Instant::now(), length }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn has_run_out(&self) -> bool {
        self.length.is_some_and(|length| self.elapsed() >= length)
    }

    pub fn is_over(&self) -> bool {
        IS_INTERRUPTED.load(Relaxed) || self.has_run_out()
    }
}
