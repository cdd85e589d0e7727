//! Standard output and standard error, whose readers may go away or stop reading.
//!
//! A session must outlive either, so while one runs its lines are queued for a thread to write.

use std::{
    collections::VecDeque,
    fmt::Display,
    io::{self, Write},
    time::Duration,
};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Past this much that nobody has read, lines are dropped.
const QUEUED_BYTES: usize = 16 << 20;
/// At the exit, a reader that takes nothing for this long is given up on.
const PATIENCE: Duration = Duration::from_secs(3);
/// Small enough that a slow reader is seen to make progress.
const PIECE_BYTES: usize = 4096;

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    written: u64,
    dropped_lines: u64,
}

struct Stream {
    write: fn(&[u8]) -> io::Result<usize>,
    /// None until the stream is detached.
    queue: Mutex<Option<Queue>>,
    changed: Condvar,
}

static OUTPUT: Stream = Stream::new(|bytes| {
    let mut output = io::stdout().lock();
    let written = output.write(bytes)?;
    // What a failed flush leaves in the buffer goes with the next write.
    output.flush().ok();
    Ok(written)
});
static ERROR: Stream = Stream::new(|bytes| io::stderr().write(bytes));

impl Stream {
    const fn new(write: fn(&[u8]) -> io::Result<usize>) -> Self {
        Self { write, queue: Mutex::new(None), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Queue>> {
        self.queue.lock()
    }

    /// A reader that has gone away, as `head` does, loses the rest.
    fn write_now(&self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            match (self.write)(bytes) {
                Ok(written @ 1..) => bytes = &bytes[written..],
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    ) =>
                {
                    std::thread::park_timeout(Duration::from_millis(10));
                }
                _ => return,
            }
        }
    }

    fn send(&self, bytes: &[u8]) {
        match &mut *self.lock() {
            None => self.write_now(bytes),
            Some(queue) if queue.bytes.len() > QUEUED_BYTES => queue.dropped_lines += 1,
            Some(queue) => queue.bytes.extend(bytes),
        }
        self.changed.notify_all();
    }

    fn write_queued(&self) {
        // A background job that writes to its terminal can be stopped for it, session and all.
        #[cfg(unix)]
        nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTOU).thread_block().ok();

        loop {
            let is_empty = |queue: &mut Option<Queue>| {
                queue.as_ref().is_none_or(|queue| queue.bytes.is_empty())
            };
            let mut waiting = self.lock();
            self.changed.wait_while(&mut waiting, is_empty);
            let piece: Vec<u8> =
                waiting.iter().flat_map(|queue| &queue.bytes).take(PIECE_BYTES).copied().collect();
            drop(waiting);

            self.write_now(&piece);

            let dropped_lines = self.lock().as_mut().map_or(0, |queue| {
                queue.bytes.drain(..piece.len());
                queue.written += piece.len() as u64;
                if queue.bytes.is_empty() { std::mem::take(&mut queue.dropped_lines) } else { 0 }
            });
            self.changed.notify_all();
            if dropped_lines > 0 {
                print_error(format!(
                    "partyline: {dropped_lines} lines were dropped, since nothing read them"
                ));
            }
        }
    }

    fn flush(&self) {
        let mut guard = self.lock();
        while let Some(before) =
            guard.as_ref().filter(|queue| !queue.bytes.is_empty()).map(|queue| queue.written)
        {
            let is_stalled = |queue: &mut Option<Queue>| {
                queue.as_ref().is_some_and(|queue| queue.written == before)
            };
            if self.changed.wait_while_for(&mut guard, is_stalled, PATIENCE).timed_out() {
                return;
            }
        }
    }
}

pub fn print(line: impl Display) {
    OUTPUT.send(format!("{line}\n").as_bytes());
}

pub fn print_error(line: impl Display) {
    ERROR.send(format!("{line}\n").as_bytes());
}

/// From here on nothing waits for a reader, not even a panic's message.
pub fn detach() {
    for stream in [&OUTPUT, &ERROR] {
        *stream.lock() = Some(Queue::default());
        std::thread::spawn(|| stream.write_queued());
    }

    std::panic::set_hook(Box::new(|panic| {
        let trace = std::backtrace::Backtrace::capture();
        match trace.status() {
            std::backtrace::BacktraceStatus::Captured => print_error(format!("{panic}\n{trace}")),
            _ => print_error(panic),
        }
    }));
}

/// Waits until the readers have everything, or have stopped reading.
pub fn flush() {
    OUTPUT.flush();
    ERROR.flush();
}

/// Flushes when it is dropped, which a panic does too.
pub struct FlushAtExit;

impl Drop for FlushAtExit {
    fn drop(&mut self) {
        flush();
    }
}

/// Standard error, for the log.
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        ERROR.send(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
