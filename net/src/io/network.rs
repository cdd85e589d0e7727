//! A session's network thread, which starts with its first online request.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::{
    driver::Driver,
    meter::Meter,
    provider::{Lan, Provider},
    shared::Shared,
    tunnel::Tunnel,
};
use crate::{base::SessionError, trace::SocketSample};

#[cfg(feature = "sim")]
type Wiretap = Box<dyn Fn(&[u8]) + Send + Sync>;

#[derive(Default)]
pub(super) struct Signals {
    pub wake: Notify,
    started: AtomicBool,
    pub stop: AtomicBool,
    pub meter: Arc<Meter>,
    pub tunnel: Tunnel,
    /// Sees every message that arrives, for a simulation's checks.
    #[cfg(feature = "sim")]
    pub wiretap: std::sync::OnceLock<Wiretap>,
}

enum Runner {
    Waiting(Option<Box<dyn Provider>>),
    Thread(JoinHandle<()>),
    #[cfg(feature = "sim")]
    Task(tokio::task::AbortHandle),
}

pub(crate) struct Network {
    signals: Arc<Signals>,
    runner: Mutex<Runner>,
}

impl Default for Network {
    fn default() -> Self {
        Self { signals: Arc::default(), runner: Mutex::new(Runner::Waiting(None)) }
    }
}

impl Network {
    fn runner(&self) -> MutexGuard<'_, Runner> {
        self.runner.lock()
    }

    pub fn set_provider(&self, provider: Box<dyn Provider>) {
        *self.runner() = Runner::Waiting(Some(provider));
    }

    pub fn start(&self, shared: &Arc<Shared>) -> Result<(), SessionError> {
        let mut runner = self.runner();
        let Runner::Waiting(provider) = &mut *runner else { return Ok(()) };
        let failed = |error| {
            SessionError::Unavailable(
                format!("The network thread could not start: {error}.").into(),
            )
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let provider = provider.take().unwrap_or_else(|| Box::new(Lan::default()));
        let driver = Driver::new(shared, &self.signals, provider, false)?;
        let thread = std::thread::Builder::new().name("partyline-net".into()).spawn(move || {
            runtime.block_on(driver.run());
            // A name lookup cannot be cancelled, and must not hold up the program's exit.
            runtime.shutdown_background();
        });

        *runner = Runner::Thread(thread.map_err(failed)?);
        self.signals.started.store(true, Relaxed);
        Ok(())
    }

    /// Runs the driver as a task of a simulation.
    #[cfg(feature = "sim")]
    pub fn start_on(
        &self,
        runtime: &tokio::runtime::Handle,
        shared: &Arc<Shared>,
        provider: Box<dyn Provider>,
    ) {
        let driver =
            Driver::new(shared, &self.signals, provider, true).expect("any identity is usable");
        *self.runner() = Runner::Task(runtime.spawn(driver.run()).abort_handle());
        self.signals.started.store(true, Relaxed);
    }

    #[cfg(feature = "sim")]
    pub fn set_wiretap(&self, tap: Wiretap) {
        self.signals.wiretap.set(tap).ok();
    }

    /// Ends a simulated driver without a word to its peers.
    #[cfg(feature = "sim")]
    pub fn kill(&self) {
        if let Runner::Task(task) = &*self.runner() {
            task.abort();
        }
    }

    /// It takes no lock, so it can be asked while the core is locked.
    pub fn is_running(&self) -> bool {
        self.signals.started.load(Relaxed)
    }

    pub fn wake(&self) {
        self.signals.wake.notify_one();
    }

    /// Waits for the farewells, which take a little over a second at most.
    pub fn stop(&self) {
        self.signals.stop.store(true, Relaxed);
        self.wake();
        if let Runner::Thread(thread) =
            std::mem::replace(&mut *self.runner(), Runner::Waiting(None))
        {
            thread.join().ok();
        }
    }

    pub fn tunnel(&self) -> &Tunnel {
        &self.signals.tunnel
    }

    pub fn traffic(&self) -> SocketSample {
        self.signals.meter.total()
    }
}
