//! Keeping a session safe when its display goes away, or stops answering.
//!
//! The window's thread is then stuck inside the system's libraries, so a watchdog thread sees the
//! session out, and ends the process.

use partyline_net::OrLog;
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use partyline_net::Session;

use partyline_client::{Output, controller::Caretaker};

const INTERVAL: Duration = Duration::from_millis(200);
/// A window that was told to close, and has not run for this many intervals, is stuck.
const MISSED_INTERVALS: u32 = 25;

static IS_X11_LOST: AtomicBool = AtomicBool::new(false);

/// What a program still does once its window is stuck, on the watchdog's thread.
pub trait Unattended: Send {
    /// Hears what the window's own listener would have.
    fn on_output(&mut self, output: &Output, session: &Session);

    /// Runs last, when the session is closed and the process is about to exit.
    fn before_exit(&mut self, session: &Session);
}

impl Unattended for () {
    fn on_output(&mut self, _: &Output, _: &Session) {}

    fn before_exit(&mut self, _: &Session) {}
}

/// Xlib exits the process when its connection breaks, unless this handler never returns.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "Xlib has no other way to hear of a lost connection")]
fn catch_x11_loss() {
    unsafe extern "C" fn wait_for_the_watchdog(_: *mut x11_dl::xlib::Display) -> std::ffi::c_int {
        IS_X11_LOST.store(true, Relaxed);
        loop {
            std::thread::park();
        }
    }

    if let Ok(xlib) = x11_dl::xlib::Xlib::open() {
        // SAFETY: the handler has the signature that Xlib wants, and reads no pointer.
        unsafe { (xlib.XSetIOErrorHandler)(Some(wait_for_the_watchdog)) };
    }
}

/// An ordinary exit runs the graphics libraries' clean-up, which waits for the stuck thread's locks.
#[allow(unsafe_code, reason = "the standard library has no exit without clean-up")]
fn exit_at_once(status: i32) -> ! {
    #[cfg(unix)]
    // SAFETY: it takes no pointer, and all that has to be written has been.
    unsafe {
        nix::libc::_exit(status)
    }
    #[cfg(not(unix))]
    std::process::exit(status)
}

/// It watches until it is dropped.
pub(super) struct Watchdog {
    _stop: mpsc::Sender<()>,
}

impl Watchdog {
    /// The window sets `has_run` on each update.
    pub fn start(
        caretaker: Caretaker,
        has_run: Arc<AtomicBool>,
        should_close: Arc<dyn Fn() -> bool + Send + Sync>,
        mut program: Box<dyn Unattended>,
    ) -> Self {
        #[cfg(target_os = "linux")]
        catch_x11_loss();

        let (stop, stopped) = mpsc::channel();
        std::thread::spawn(move || {
            let mut missed = 0;
            while !IS_X11_LOST.load(Relaxed) && missed < MISSED_INTERVALS {
                if stopped.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
                missed =
                    if has_run.swap(false, Relaxed) || !should_close() { 0 } else { missed + 1 };
            }

            tracing::warn!("the display has gone away or does not answer");
            let is_saved = caretaker
                .see_out(&*should_close, &mut |output, session| program.on_output(output, session));
            if let Some(session) = caretaker.session() {
                session.close();
                session.stop_recording().or_log("finish the capture");
                program.before_exit(&session);
            }
            exit_at_once(i32::from(!is_saved));
        });
        Self { _stop: stop }
    }
}
