//! The queue between the game's threads and the probe's. It is never freed, so no call needs a lock.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Instant,
};

use crossbeam_queue::ArrayQueue;

use crate::{
    event::Event,
    status::{Failure, Outcome},
};

pub(crate) const CAPACITY: usize = 32_768;

/// A field has no time of its own. Its message has one, and reading the clock is costly.
type Report = (Option<Instant>, Event);

static EVENTS: LazyLock<ArrayQueue<Report>> = LazyLock::new(|| ArrayQueue::new(CAPACITY));
static IS_OPEN: AtomicBool = AtomicBool::new(false);
static DROPPED: AtomicU64 = AtomicU64::new(0);

pub(crate) fn open() {
    // A report that raced with the last stop belongs to no trace.
    while EVENTS.pop().is_some() {}
    DROPPED.store(0, Ordering::Relaxed);
    IS_OPEN.store(true, Ordering::Release);
}

pub(crate) fn close() {
    IS_OPEN.store(false, Ordering::Release);
}

pub(crate) fn push(event: Event) -> Outcome {
    if !IS_OPEN.load(Ordering::Acquire) {
        return Err(Failure::Stopped);
    }

    let at = (!matches!(event, Event::Field { .. })).then(Instant::now);
    EVENTS.push((at, event)).map_err(|_| {
        DROPPED.fetch_add(1, Ordering::Relaxed);
        Failure::Full
    })
}

pub(crate) fn pop() -> Option<Report> {
    EVENTS.pop()
}

pub(crate) fn dropped() -> u64 {
    DROPPED.load(Ordering::Relaxed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_dropped_and_counted() {
        open();
        let taken = (0..CAPACITY + 5).filter(|_| push(Event::Left { peer: 1 }).is_ok()).count();

        assert_eq!((taken, dropped()), (CAPACITY, 5));
    }
}
