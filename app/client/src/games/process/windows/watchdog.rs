//! A second copy of this program, which asks a game to end: when it is told to, or once Partyline has gone.
//!
//! It has to be a process of its own to outlive a crash, and to join the game's console. Its input has
//! our orders, a byte each, and ends when we do. Its output is the game's own input. It keeps the
//! game's log open, by which the next Partyline knows to wait.

use std::{
    env,
    fs::File,
    io::{self, PipeWriter, Read, Write},
    os::windows::process::CommandExt,
    process::{self, ChildStdin, Command, Stdio},
    time::Duration,
};

use partyline_net::OrLog;
use windows_sys::Win32::System::{
    Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT},
    Threading::DETACHED_PROCESS,
};

use super::{asking, job::Job};
use crate::games::profile::{Stop, StopSignal};

/// The job's name, the console event, the seconds to wait, and those after which typing is followed by the event.
const ORDERS: &str = "PARTYLINE_WATCHDOG";
const TEXT: &str = "PARTYLINE_WATCHDOG_TEXT";
const SIGNAL: u8 = b's';
const ASKED: u8 = b'a';
const SECOND: Duration = Duration::from_secs(1);

pub(super) struct Watchdog(ChildStdin);

impl Watchdog {
    pub fn start(job: &Job, stop: &Stop, games_input: PipeWriter, log: File) -> io::Result<Self> {
        let event = if stop.signal == StopSignal::Quit { CTRL_BREAK_EVENT } else { CTRL_C_EVENT };
        let signal_after = match &stop.input {
            None => 0,
            Some(_) if stop.may_have_no_console => 2,
            Some(_) => u64::MAX,
        };

        let mut child = Command::new(env::current_exe()?)
            .env(ORDERS, format!("{} {event} {} {signal_after}", job.name, stop.time.as_secs()))
            .env(TEXT, stop.input.as_deref().unwrap_or_default())
            .creation_flags(DETACHED_PROCESS)
            .stdin(Stdio::piped())
            .stdout(games_input)
            .stderr(log)
            .spawn()?;
        child.stdin.take().map(Self).ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }

    pub fn signal(&mut self) {
        self.0.write_all(&[SIGNAL]).or_log("ask the game to end");
    }

    pub fn note_asked(&mut self) {
        self.0.write_all(&[ASKED]).or_log("tell the watchdog");
    }
}

#[expect(clippy::disallowed_methods, reason = "it waits for another program")]
fn watch(orders: &str) -> Option<()> {
    let (name, numbers) = orders.split_once(' ')?;
    let numbers: Vec<u64> = numbers.split(' ').filter_map(|number| number.parse().ok()).collect();
    let [event, seconds, signal_after] = numbers.try_into().ok()?;
    let job = Job::open(name).ok()?;

    let mut was_asked = false;
    for order in io::stdin().lock().bytes().map_while(Result::ok) {
        was_asked = true;
        if order == SIGNAL {
            asking::ask_to_end(&job, event as u32);
        }
    }

    // Some games take one line from each read, and leave the rest until more comes.
    let text = env::var(TEXT).unwrap_or_default();
    let mut lines = text.lines().filter(|_| !was_asked);

    for waited in (0..seconds).take_while(|_| !job.members().is_empty()) {
        if let Some(line) = lines.next() {
            writeln!(io::stdout(), "{line}").ok();
        }
        if waited == signal_after && !was_asked {
            asking::ask_to_end(&job, event as u32);
        }

        std::thread::sleep(SECOND);
        asking::end_idle_shells(&job);
    }
    Some(())
}

extern "C" fn become_the_watchdog_if_asked() {
    if let Ok(orders) = env::var(ORDERS) {
        // The exit closes the job's last handle, which ends whatever is left of the game.
        process::exit(watch(&orders).map_or(1, |()| 0));
    }
}

/// It runs before `main`, so that any program which has the launcher can be its own watchdog.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static BEFORE_MAIN: extern "C" fn() = become_the_watchdog_if_asked;
