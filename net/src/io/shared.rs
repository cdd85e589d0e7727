//! The core behind its lock, which the game's thread and the driver share.
//!
//! The lock is never held across I/O or a wait. So a game's call takes as long as one step of the
//! core at most, and a stalled frame loop holds up nobody.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Clock;
use crate::core::Core;

type Waker = Arc<dyn Fn() + Send + Sync>;

/// What the game's thread and the driver share.
pub(crate) struct Shared {
    core: Mutex<Core>,
    pub clock: Clock,
    news: Condvar,
    waker: Mutex<Option<Waker>>,
}

impl Shared {
    pub fn new(core: Core, clock: Clock) -> Self {
        Self { core: Mutex::new(core), clock, news: Condvar::new(), waker: Mutex::new(None) }
    }

    pub fn set_waker(&self, waker: Waker) {
        *self.waker.lock() = Some(waker);
    }

    /// Gives up the lock until a step has something new for the game.
    pub fn wait_for_change(&self, mut core: MutexGuard<Core>, timeout: std::time::Duration) {
        self.news.wait_for(&mut core, timeout);
    }

    pub fn lock(&self) -> MutexGuard<'_, Core> {
        let mut core = self.core.lock();
        core.set_time(self.clock.now());
        core
    }

    /// Runs one step of the core, and then wakes the game if it has something new.
    pub fn step<T>(&self, step: impl FnOnce(&mut Core) -> T) -> T {
        let mut core = self.lock();
        let result = core.step(step);
        core.context.end_step(self.clock.now());
        let changed = std::mem::take(&mut core.context.changed);
        drop(core);

        if changed {
            self.news.notify_all();
            let waker = self.waker.lock().clone();
            if let Some(wake) = &waker {
                wake();
            }
        }
        result
    }
}
