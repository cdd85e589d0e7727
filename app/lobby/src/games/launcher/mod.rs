//! Starts and ends this machine's copy of the game as the round asks.
//!
//! It has a thread of its own, because the game's window covers ours, and a hidden window may get no updates.

mod guest;
mod host;

use std::{
    process::ExitStatus,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
    time::Duration,
};

use partyline_net::{Role, Session, SessionError, Snapshot, Submitted, Text, trace::Cursor};

use super::{
    GameProfile,
    process::{Life, Process},
    profile::CommandLine,
    round::{Report, Round, Standing},
    template::Values,
};

const POLL: Duration = Duration::from_millis(50);

/// This machine's part in one round.
#[derive(Default)]
struct Part {
    round: u64,
    began: Duration,
    /// The game's ports here, in the profile's order.
    ports: Vec<u16>,
    /// A host with a dedicated server has that first, and its own copy second.
    processes: Vec<Process>,
    /// When the host's game first listened, or a guest's first sent something.
    reached: Option<Duration>,
    checked: Duration,
    /// How many checks in a row have found a launcher's game gone.
    absences: u8,
}

struct State {
    session: Arc<Session>,
    profile: GameProfile,
    part: Option<Part>,
    /// The round in which this machine last launched, which it does only once unasked.
    last_round: Option<u64>,
    /// Each with the time from which it is to be ended.
    ending: Vec<(Duration, Process)>,
    unsent: Option<Report>,
    install_check_due: Duration,
    trace: Cursor,
    should_stop: bool,
}

fn failure(why: impl AsRef<str>, output: Vec<Text>) -> Standing {
    Standing::Failed { why: Text::new(why), output }
}

fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(
        || format!("was stopped by {status}"),
        |code| format!("ended with status {code}"),
    )
}

impl Part {
    /// The status and the output of a process that has ended, if one has.
    fn ending(&mut self, now: Duration) -> Option<(ExitStatus, Vec<Text>)> {
        self.processes.iter_mut().find_map(|process| match process.life(now) {
            Life::Ended(status) => Some((status, process.last_output())),
            _ => None,
        })
    }
}

fn standing_after((status, output): (ExitStatus, Vec<Text>)) -> Standing {
    if status.success() {
        Standing::Out
    } else {
        failure(format!("The game {}.", describe(status)), output)
    }
}

impl State {
    fn step(&mut self) {
        let snapshot = self.session.snapshot();
        self.ending.retain_mut(|(from, process)| match *from <= snapshot.at {
            true => !process.end(snapshot.at),
            false => {
                *from = if matches!(process.life(snapshot.at), Life::Ended(_)) {
                    snapshot.at
                } else {
                    *from
                };
                true
            }
        });
        let is_ours = snapshot
            .manifest
            .as_ref()
            .is_some_and(|manifest| manifest.game_id == self.profile.id());
        match (Round::of(&snapshot).filter(|_| is_ours && !self.should_stop), snapshot.role) {
            (Some(round), Some(Role::Host)) => self.step_as_host(&snapshot, round),
            (Some(round), Some(Role::Guest)) => self.step_as_guest(&snapshot, round),
            _ => self.retire(Duration::ZERO),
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
        self.unsent = Some(Report(round, Some(standing)));
        self.send_report();
    }

    /// Closes the ports, and has the processes ended from this time on.
    fn retire(&mut self, from: Duration) {
        if let Some(part) = self.part.take() {
            self.session.close_ports();
            self.ending.extend(part.processes.into_iter().map(|process| (from, process)));
        }
    }

    fn start(
        &self,
        line: &CommandLine,
        snapshot: &Snapshot,
        round: &Round,
        ports: &[u16],
    ) -> Result<Process, String> {
        let chosen = |option: &super::profile::GameOption| {
            let value = round.value_of(&option.name).unwrap_or(&option.values[option.default].0);
            self.profile
                .check_option(&option.name, value)
                .map(|(_, value)| value)
                .map_err(|error| error.to_string())
        };
        // The seat's name is the host's word, so it only shows that another player has this one.
        let own = self.session.name();
        let name = match snapshot.me().filter(|me| me.name != own) {
            Some(me) => format!("{own} {}", me.slot.number() + 1),
            None => own.to_string(),
        };
        let values = Values {
            ports: ports.into(),
            options: self.profile.options.iter().map(chosen).collect::<Result<_, _>>()?,
            players: round.players.clamp(1, self.profile.max_players),
            name,
        };
        Process::start(&self.profile, line, &values, snapshot.at)
    }
}

/// Dropping it ends the game, and waits for that.
pub(crate) struct Launcher {
    state: Arc<Mutex<State>>,
    thread: Option<JoinHandle<()>>,
    profile: GameProfile,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Launcher {
    pub fn start(session: &Arc<Session>, profile: &GameProfile) -> Result<Self, SessionError> {
        let (part, last_round, ending, unsent, install_check_due, trace, should_stop) =
            Default::default();
        let (session, profile) = (session.clone(), profile.clone());
        let state = State {
            session,
            profile: profile.clone(),
            part,
            last_round,
            ending,
            unsent,
            install_check_due,
            trace,
            should_stop,
        };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let run = move || {
            // A simulated session's clock stands still while this is waited for, so the turns are counted too.
            let mut turns_left = 60;
            while turns_left > 0 {
                let mut state = lock(&shared);
                state.step();
                turns_left = if state.should_stop {
                    (turns_left - 1) * u8::from(!state.ending.is_empty())
                } else {
                    turns_left
                };
                drop(state);
                std::thread::park_timeout(if turns_left > 0 { POLL } else { Duration::ZERO });
            }
        };
        let thread = std::thread::Builder::new().name("partyline-launcher".into()).spawn(run);
        let thread = thread.map_err(|error| {
            SessionError::Unavailable(format!("Games cannot be launched: {error}.").into())
        })?;
        Ok(Self { state, thread: Some(thread), profile })
    }

    /// The profile as it was when the session began.
    pub fn profile(&self) -> &GameProfile {
        &self.profile
    }

    /// The game's ports on this machine while it is being played, in the profile's order.
    pub fn ports(&self) -> Vec<u16> {
        lock(&self.state).part.as_ref().map(|part| part.ports.clone()).unwrap_or_default()
    }

    /// Ends this machine's game. The host's is the round.
    pub fn stop_game(&self) -> Result<(), SessionError> {
        let state = &mut *lock(&self.state);
        let snapshot = state.session.snapshot();
        match (snapshot.role, &state.part) {
            (Some(Role::Host), _) if snapshot.lobby.as_ref().is_some_and(|lobby| lobby.playing) => {
                state.end_round(None)
            }
            (_, Some(_)) => state.drop_out(Standing::Out),
            _ => return Err(SessionError::Invalid("The game is not running here.".into())),
        }
        Ok(())
    }

    /// Joins the round that is on, unless this player's game is known to be running.
    pub fn relaunch(&self) -> Result<(), SessionError> {
        let state = &mut *lock(&self.state);
        let (snapshot, invalid) =
            (state.session.snapshot(), |why: &str| SessionError::Invalid(why.into()));
        let round = Round::of(&snapshot)
            .filter(|round| round.phase == super::Phase::Open)
            .ok_or_else(|| invalid("No round is on."))?;
        // The end of a launcher's game cannot be seen.
        let mut processes = state.part.iter_mut().flat_map(|part| &mut part.processes);
        let is_free = processes.all(|process| process.life(snapshot.at) == Life::HandedOver);
        match snapshot.role {
            Some(Role::Guest) if is_free => {
                state.retire(Duration::ZERO);
                state.launch_as_guest(&snapshot, round);
            }
            Some(Role::Host)
                if state.launch_beside_server(&snapshot, round).map_err(|why| invalid(&why))? =>
            {
                state.report(round.id, Standing::Playing)
            }
            _ => return Err(invalid("Only a player who is out of the round can launch again.")),
        }
        Ok(())
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.should_stop = true;
        state.ending.iter_mut().for_each(|(from, _)| *from = Duration::ZERO);
        drop(state);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}
