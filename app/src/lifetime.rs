//! How long a run lasts.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// The run's clock, and whether a signal or `--for` has ended it.
#[derive(Clone)]
pub struct Lifetime {
    began: Instant,
    length: Option<Duration>,
    interrupted: Arc<AtomicBool>,
}

/// Ignores the hang-up of a terminal, and says whether it was ignored before, as under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "a signal's disposition can be read only by setting it")]
fn ignore_hang_up() -> bool {
    use nix::sys::signal::{SIGHUP, SigHandler, signal};
    // SAFETY: no handler is installed, and the one that is given back is not called.
    matches!(unsafe { signal(SIGHUP, SigHandler::SigIgn) }, Ok(SigHandler::SigIgn))
}

#[cfg(not(unix))]
fn ignore_hang_up() -> bool {
    false
}

impl Lifetime {
    #[expect(clippy::disallowed_methods, reason = "a run is timed by the real clock")]
    pub fn begin(length: Option<Duration>) -> Self {
        let interrupted = Arc::<AtomicBool>::default();
        let flag = interrupted.clone();
        let outlives_its_terminal = ignore_hang_up();
        if let Err(error) = ctrlc::set_handler(move || flag.store(true, Relaxed)) {
            tracing::warn!("signals will not leave the session cleanly: {error}");
        }

        if outlives_its_terminal {
            ignore_hang_up();
        }
        Self { began: Instant::now(), length, interrupted }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn has_run_out(&self) -> bool {
        self.length.is_some_and(|length| self.elapsed() >= length)
    }

    pub fn is_over(&self) -> bool {
        self.interrupted.load(Relaxed) || self.has_run_out()
    }
}
