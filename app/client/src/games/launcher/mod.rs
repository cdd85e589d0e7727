//! Starts and ends this machine's copy of the game as the round asks.
//!
//! It has a thread of its own, because the game's window covers ours, and a hidden window may get no updates.

mod closing;
mod fencing;
mod guest;
mod host;
mod serving;
mod starting;

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::{Arc, Weak},
    thread::JoinHandle,
    time::Duration,
};

use parking_lot::Mutex;
use partyline_net::{
    Role, Session, SessionError, Submitted,
    private_lan::{self, Namespace},
    trace::DropCause,
};

use super::{
    Failure, Phase, Round,
    fence::Fence,
    process::{Process, ProcessState, describe},
    round::Report,
    stall::TrafficWatch,
};
use crate::{GameProfile, Output, Standing};
use closing::{Closing, ClosingStep};
use serving::Serving;

const POLL: Duration = Duration::from_millis(50);

/// How this machine's game reaches the host's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameNetwork {
    /// This machine's address, if its game is on the private LAN.
    pub private_address: Option<Ipv4Addr>,
    /// Where it finds each of the host's ports, by name and in the profile's order.
    pub ports: Vec<(String, SocketAddr)>,
}

/// This machine's part in one round.
struct LocalRun {
    round: u64,
    began: Duration,
    /// The game's ports here, in the profile's order.
    ports: Vec<u16>,
    /// A host with a dedicated server has that first, and its own copy second.
    processes: Vec<Process>,
    /// What the player has run on the private LAN, each with the number of its log.
    programs: Vec<(usize, Process)>,
    lan: Option<Namespace>,
    /// On a host whose game has no private LAN.
    fence: Option<Fence>,
    /// On a host: whether guests have been let in.
    is_open: bool,
    serving: Serving,
    /// On a guest.
    traffic: Option<TrafficWatch>,
    /// As the traffic last showed.
    standing: Standing,
    judge_from: Duration,
    was_connected: bool,
    closing: Option<Closing>,
    is_out_of_reach: bool,
    has_server: bool,
    /// When the host's first copy should have connected to it.
    founder_due: Duration,
    /// How this player stands once the game is gone.
    outcome: Standing,
}

struct LauncherState {
    session: Arc<Session>,
    profile: GameProfile,
    logs: PathBuf,
    now: Duration,
    run: Option<LocalRun>,
    /// The round in which this machine last launched, which it does only once unasked.
    last_round: Option<u64>,
    /// On a host, by the clock that dates files.
    launched_at: Option<std::time::SystemTime>,
    /// This machine's latest, with its round.
    failure: Option<(u64, Failure)>,
    unsent: Option<Report>,
    outputs: Vec<Output>,
    install_check_due: Duration,
    /// The round in which to launch again, once the game has closed.
    relaunch_in: Option<u64>,
    dropped_before: BTreeMap<DropCause, u64>,
    /// When a host first found the game of an earlier run still there.
    earlier_game_seen: Option<Duration>,
    /// A host can be asked to start at once, and be given its options only afterwards.
    awaits_options: bool,
    /// The player is on their way out of the session, so nothing more is launched.
    is_leaving: bool,
    should_stop: bool,
}

fn invalid(why: &str) -> SessionError {
    SessionError::Invalid(why.into())
}

impl LocalRun {
    fn new(round: &Round, now: Duration) -> Self {
        Self {
            round: round.id,
            began: now,
            ports: Vec::new(),
            processes: Vec::new(),
            programs: Vec::new(),
            lan: None,
            fence: None,
            is_open: false,
            serving: Serving::default(),
            traffic: None,
            standing: Standing::Launching,
            judge_from: now,
            was_connected: false,
            closing: None,
            is_out_of_reach: false,
            has_server: false,
            founder_due: now,
            outcome: Standing::Out,
        }
    }

    /// Once a process has ended: its failure, if it was one.
    fn ending(&mut self, now: Duration) -> Option<Option<Failure>> {
        self.processes.iter_mut().find_map(|process| match process.state_at(now) {
            ProcessState::Ended(status) if status.success() => Some(None),
            ProcessState::Ended(status) => {
                Some(Some(process.failure(format!("The game {}.", describe(status)))))
            }
            _ => None,
        })
    }
}

impl LauncherState {
    fn step(&mut self) {
        let snapshot = self.session.snapshot();
        // A simulated session's clock stands still while the launcher's end is waited for.
        self.now = snapshot.at.max(if self.should_stop { self.now + POLL } else { self.now });
        let is_ours = snapshot
            .manifest
            .as_ref()
            .is_some_and(|manifest| manifest.game_id == self.profile.id());

        // A new host may still have the game that it ran as a guest, which has to end first.
        let round = Round::of(&snapshot).filter(|_| is_ours);
        let is_left_over =
            |round: &Round| self.run.as_ref().is_some_and(|run| run.round != round.id);
        let hosts = snapshot.role == Some(Role::Host) && !round.is_some_and(is_left_over);

        match (round, snapshot.role) {
            (Some(round), _) if hosts => self.step_as_host(&snapshot, round),
            (Some(round), Some(Role::Guest)) => self.step_as_guest(&snapshot, round),
            _ => self.close(ClosingStep::Receiving { last_busy: self.now }),
        }
        self.watch_programs();
        let had_run = self.run.is_some();
        self.advance_closing();
        if had_run && self.run.is_none() && hosts {
            self.end_round();
        }
        self.send_report();
    }

    /// A report is refused while the link is down.
    fn send_report(&mut self) {
        let is_running = || {
            self.session
                .snapshot()
                .manifest
                .is_some_and(|manifest| manifest.game_id == self.profile.id())
        };
        self.unsent = self.unsent.take().filter(|report| {
            is_running() && matches!(self.session.submit(report), Submitted::Rejected(_))
        });
    }

    fn report(&mut self, round: u64, standing: Standing) {
        tracing::debug!(round, standing = standing.word(), "the game's standing changed");
        self.unsent = Some(Report(round, Some(standing)));
        self.send_report();
    }

    fn report_failure(&mut self, round: u64, failure: Failure) {
        tracing::debug!(round, cause = %failure.cause, "a launch failed");
        let standing = failure.for_everyone();
        self.failure = Some((round, failure));
        self.report(round, standing);
    }

    /// Ends this machine's game. The host's is the round.
    fn drop_out(&mut self, failure: Option<Failure>) {
        if let Some((run, failure)) = self.run.as_mut().zip(failure) {
            run.outcome = failure.for_everyone();
            let round = run.round;
            self.report_failure(round, failure);
        }
        self.close(ClosingStep::Stopping);
    }

    fn leave(&mut self) {
        self.is_leaving = true;
        self.close(ClosingStep::Stopping);
    }

    fn begin_run(&mut self, round: &Round) -> LocalRun {
        self.last_round = Some(round.id);
        self.dropped_before = self.session.port_activity().dropped;
        LocalRun::new(round, self.now)
    }

    fn join_lan(&self, run: &LocalRun) -> Result<(), Failure> {
        if let Some(lan) = &run.lan {
            let names = self.profile.ports.iter().map(|port| port.name.as_str());
            self.session.join_lan(lan, &Vec::from_iter(names.zip(run.ports.iter().copied())))?;
        }
        Ok(())
    }
}

/// Dropping it asks the game to end, and waits for that.
pub struct Launcher {
    state: Arc<Mutex<LauncherState>>,
    thread: Option<JoinHandle<()>>,
    profile: GameProfile,
}

/// A way to end the game from another thread.
#[derive(Clone, Default)]
pub(crate) struct WeakLauncher(Weak<Mutex<LauncherState>>);

impl WeakLauncher {
    /// As [`Launcher::leave`].
    pub fn leave(&self) -> bool {
        let Some(state) = self.0.upgrade() else { return true };
        let mut state = state.lock();
        state.leave();
        state.run.is_none()
    }
}

fn run(state: &Mutex<LauncherState>) {
    loop {
        let mut state = state.lock();
        state.step();
        if state.should_stop && state.run.is_none() {
            return;
        }
        drop(state);
        std::thread::park_timeout(POLL);
    }
}

impl Launcher {
    /// The game's output goes to files in the folder `logs`. A host begins no round before
    /// [`allow_rounds`](Self::allow_rounds).
    pub(crate) fn start(
        session: &Arc<Session>,
        profile: &GameProfile,
        logs: PathBuf,
    ) -> Result<Self, SessionError> {
        let state = Arc::new(Mutex::new(LauncherState {
            session: session.clone(),
            profile: profile.clone(),
            logs,
            now: Duration::ZERO,
            run: None,
            last_round: None,
            launched_at: None,
            failure: None,
            unsent: None,
            outputs: Vec::new(),
            install_check_due: Duration::ZERO,
            relaunch_in: None,
            dropped_before: session.port_activity().dropped,
            earlier_game_seen: None,
            awaits_options: true,
            is_leaving: false,
            should_stop: false,
        }));

        let shared = state.clone();
        let thread = std::thread::Builder::new()
            .name("partyline-launcher".into())
            .spawn(move || run(&shared))
            .map_err(|error| {
                SessionError::Unavailable(format!("Games cannot be launched: {error}.").into())
            })?;
        Ok(Self { state, thread: Some(thread), profile: profile.clone() })
    }

    pub(crate) fn allow_rounds(&self) {
        self.state.lock().awaits_options = false;
    }

    pub(crate) fn downgrade(&self) -> WeakLauncher {
        WeakLauncher(Arc::downgrade(&self.state))
    }

    /// The profile as it was when the session began.
    pub fn profile(&self) -> &GameProfile {
        &self.profile
    }

    /// How this machine's game reaches the host's, while it is being played.
    pub fn network(&self) -> GameNetwork {
        let state = self.state.lock();
        let Some(run) = state.run.as_ref().filter(|run| run.closing.is_none()) else {
            return GameNetwork::default();
        };

        let slot = run.lan.as_ref().and_then(|_| state.session.snapshot().slot);
        let named = self.profile.ports.iter().zip(&run.ports);
        GameNetwork {
            private_address: slot.map(private_lan::address_of),
            ports: named
                .map(|(port, number)| (port.name.clone(), (run.hosts_address(), *number).into()))
                .collect(),
        }
    }

    /// How many packets this machine has dropped since it last launched, for each cause.
    pub fn dropped(&self) -> Vec<(DropCause, u64)> {
        let state = self.state.lock();
        let mut dropped = state.session.port_activity().dropped;
        for (cause, packets) in &mut dropped {
            *packets -= state.dropped_before.get(cause).unwrap_or(&0);
        }
        dropped.into_iter().filter(|(_, packets)| *packets > 0).collect()
    }

    /// On a host whose round is not open yet: what its game has yet to do, such as `listen on a port`.
    pub fn awaited(&self) -> Option<String> {
        let state = self.state.lock();
        let run = state.run.as_ref().filter(|run| !run.is_open && run.traffic.is_none())?;
        Some(if run.processes.len() > 1 { "let you in".into() } else { run.awaited(&self.profile) })
    }

    /// Runs a program and its arguments on the party's private LAN, until it or the round ends.
    pub fn run_program(&self, typed: &str) -> Result<(), SessionError> {
        let state = &mut *self.state.lock();
        // A round that was started a moment ago is one to run it in too.
        state.awaits_options = false;
        state.step();
        state.run_program(typed)
    }

    /// Whether this machine's game is running or closing.
    pub fn has_game(&self) -> bool {
        self.state.lock().run.is_some()
    }

    /// While the game is closing: how long it will be waited for yet.
    pub fn closing_time_left(&self) -> Option<Duration> {
        self.state.lock().closing_time_left()
    }

    /// This machine's latest failure.
    pub fn failure(&self) -> Option<Failure> {
        self.state.lock().failure.as_ref().map(|(_, failure)| failure.clone())
    }

    /// Takes what there is to tell the player.
    pub fn take_outputs(&self) -> Vec<Output> {
        std::mem::take(&mut self.state.lock().outputs)
    }

    /// Asks the game to end, and launches nothing more. Returns whether the game is gone.
    pub fn leave(&self) -> bool {
        self.downgrade().leave()
    }

    /// Ends this machine's game. The host's is the round.
    pub fn stop_game(&self) -> Result<(), SessionError> {
        let state = &mut *self.state.lock();
        // A start that was asked for a moment ago is a round to end too.
        state.awaits_options = false;
        state.step();
        if state.run.is_none() {
            return Err(invalid("The game is not running here."));
        }

        state.relaunch_in = None;
        state.drop_out(None);
        Ok(())
    }

    /// Kills a game that is closing, without waiting any longer.
    pub fn force_quit(&self) -> Result<(), SessionError> {
        let state = &mut *self.state.lock();
        if !state.is_closing() {
            return Err(invalid("No game is closing. Ask it to end first, with `stop-game`."));
        }
        state.finish_closing();
        state.step();
        Ok(())
    }

    /// Shows everyone in the session the details and the last output of this machine's failure.
    pub fn share_failure(&self) -> Result<(), SessionError> {
        let state = &mut *self.state.lock();
        let snapshot = state.session.snapshot();
        let standing =
            Round::of(&snapshot).zip(snapshot.me()).and_then(|(round, me)| round.standing(me));
        let (Some(Standing::Failed { .. }), Some((round, failure))) =
            (standing, state.failure.clone())
        else {
            return Err(invalid("No launch has failed here."));
        };

        state.report(round, failure.in_full());
        Ok(())
    }

    /// Joins the round that is on. A game that is running and not playing is closed first.
    pub fn relaunch(&self) -> Result<(), SessionError> {
        let state = &mut *self.state.lock();
        let snapshot = state.session.snapshot();
        let round = Round::of(&snapshot)
            .filter(|round| round.phase == Phase::Open)
            .ok_or_else(|| invalid("No round is on."))?;
        if state.is_closing() {
            return Err(invalid("The game is still closing."));
        }

        // The end of a launcher's game cannot be seen.
        let is_stuck = state.run.as_ref().is_some_and(|run| run.standing != Standing::Playing);
        let has_programs = state.run.as_ref().is_some_and(|run| !run.programs.is_empty());
        let mut processes = state.run.iter_mut().flat_map(|run| &mut run.processes);
        let is_free = processes.all(|process| process.is_out_of_reach(snapshot.at));
        match snapshot.role {
            Some(Role::Guest) if is_free && !has_programs => {
                if state.run.take().is_some() {
                    state.session.close_ports();
                }
                // The next step launches, by when the ports' numbers are free again.
                state.relaunch_in = Some(round.id);
            }
            Some(Role::Guest) if is_stuck => {
                state.relaunch_in = Some(round.id);
                state.drop_out(None);
            }
            Some(Role::Host)
                if state
                    .launch_beside_server(&snapshot, round)
                    .map_err(|why| invalid(&why.detail))? =>
            {
                state.report(round.id, Standing::Playing);
            }
            _ => return Err(invalid("Only a player who is not playing can launch again.")),
        }
        Ok(())
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.should_stop = true;
        state.leave();
        drop(state);

        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}
