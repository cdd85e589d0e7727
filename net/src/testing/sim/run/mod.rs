//! One run of a [`Scenario`]: it starts machines, strikes them, and shows the checks what they see.

mod people;
mod strikes;
mod tunnel;
mod watch;

use std::{
    collections::VecDeque,
    sync::mpsc::{self, Receiver, Sender},
    time::Duration,
};

use super::{
    Check, Machine, Planted, Report, Scenario, Simulation,
    audit::{self, Stamp},
    checks::{self, Checks},
    faults::{self, Strike},
};
use crate::{
    core::{Pretend, State, Submitted},
    game::Game,
    replication::save::SaveSlot,
    session::Session,
    trace::{Batch, Cursor},
};

const STEP: Duration = Duration::from_millis(50);
/// Each guest submits five commands a second.
const STEPS_PER_COMMAND: usize = 4;
/// Longer than a guest waits for a host that will never come back.
const TIME_TO_CONVERGE: Duration = Duration::from_secs(180);

/// A machine, and the owner of a secret that its wiretap saw.
type Overheard = (u8, u8);

/// One machine and its player.
struct Station {
    machine: Machine,
    session: Option<Session>,
    cursor: Cursor,
    stamps: u32,
    heals_at: Duration,
    returns_at: Duration,
    /// Whether the party has lost a host since this guest last joined.
    is_stale: bool,
    is_reconnecting: bool,
    /// As far as its events have been read.
    is_host: bool,
    takes_over_at: Option<Duration>,
    is_taking_over: bool,
    /// When it began its last take-over that happened.
    took_over_at: Option<Duration>,
    asked_to_take_over_at: Duration,
    /// Its session's bytes at the last step.
    udp_bytes: u64,
    running: Option<tunnel::Running>,
}

impl Station {
    fn new(machine: Machine) -> Self {
        Self {
            machine,
            session: None,
            cursor: Cursor::default(),
            stamps: 0,
            heals_at: Duration::ZERO,
            returns_at: Duration::ZERO,
            is_stale: false,
            is_reconnecting: false,
            is_host: false,
            takes_over_at: None,
            is_taking_over: false,
            took_over_at: None,
            asked_to_take_over_at: Duration::ZERO,
            udp_bytes: 0,
            running: None,
        }
    }

    fn state(&self) -> Option<State> {
        self.session.as_ref().map(|session| session.shared.lock().context.state)
    }
}

pub(super) struct Run<'a> {
    scenario: &'a Scenario,
    game: Game,
    other_game: Game,
    /// The players, and last the observer.
    stations: Vec<Station>,
    /// The station that hosts, or that hosted last.
    host: usize,
    /// When there last was a host.
    hosted_at: Duration,
    /// The id of the game that the party is to play in place of its own, and until when.
    excursion: Option<(String, Duration)>,
    sim: Simulation,
    /// Every machine has it, as in a shared folder, so that the story goes on after a take-over too.
    save: SaveSlot,
    strikes: VecDeque<Strike>,
    planted: Option<Planted>,
    /// How often programs have been started on the tunnel.
    launches: u64,
    checks: Checks,
    overheard: (Sender<Overheard>, Receiver<Overheard>),
    report: Report,
    on_trace: &'a mut dyn FnMut(Batch),
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, game: Game, on_trace: &'a mut dyn FnMut(Batch)) -> Self {
        let sim = Simulation::new(scenario.seed);
        let guests = (1..scenario.players).map(|number| format!("Guest {number}"));
        let names = ["Host".into()].into_iter().chain(guests).chain(["Observer".into()]);
        let stations = names.map(|name: String| Station::new(sim.machine(&name))).collect();
        let strikes = if scenario.faults {
            faults::pick(scenario.seed, scenario.players.into(), scenario.length)
        } else {
            Vec::new()
        };

        Self {
            scenario,
            game,
            other_game: audit::other_game(),
            stations,
            host: 0,
            hosted_at: Duration::ZERO,
            excursion: None,
            sim,
            save: SaveSlot::memory(),
            strikes: strikes.into(),
            planted: scenario.planted,
            launches: 0,
            checks: Checks::default(),
            overheard: mpsc::channel(),
            report: Report::default(),
            on_trace,
        }
    }

    pub fn play(mut self) -> Report {
        for step in 0.. {
            let now = self.sim.now();
            if now >= self.scenario.length {
                break;
            }

            while let Some(strike) = self.strikes.pop_front_if(|strike| strike.at <= now) {
                self.strike(strike);
            }

            for player in 0..self.observer() {
                if player % STEPS_PER_COMMAND == step % STEPS_PER_COMMAND
                    && !self.stations[player].is_host
                {
                    self.submit(player);
                }
            }
            self.step(true);
        }

        self.converge();
        self.checks.require_all_answered();
        self.checks.round_trips.sort();

        let host = self.stations[self.host].session.as_ref();
        let Checks { breaches, counts, round_trips, battles, .. } = self.checks;
        Report {
            breaches,
            commands: counts,
            battles: battles.counts,
            round_trips,
            world: host.and_then(|host| host.snapshot().world),
            ..self.report
        }
    }

    fn observer(&self) -> usize {
        self.stations.len() - 1
    }

    fn hosts(&self) -> Vec<usize> {
        let is_hosting = |number: &usize| self.stations[*number].state() == Some(State::Hosting);
        (0..self.stations.len()).filter(is_hosting).collect()
    }

    fn step(&mut self, playing: bool) {
        for number in 0..self.stations.len() {
            self.tend(number, playing);
        }
        self.tend_party();

        self.sim.run(STEP.as_secs_f64());
        self.checks.now = self.sim.now();
        self.plant();
        self.watch();
        if self.scenario.tunnel {
            self.tend_programs();
        }
    }

    fn is_planted(&mut self, fault: Planted) -> bool {
        self.sim.now() >= self.scenario.length / 2
            && self.planted.take_if(|planted| *planted == fault).is_some()
    }

    fn submit(&mut self, guest: usize) {
        // The host's own commands are applied at once, and so are not followed.
        if self.stations[guest].state() != Some(State::Connected) {
            return;
        }

        let first = self.stations[guest].stamps;
        let numbers = match first % 20 {
            0 if self.is_planted(Planted::RepeatedCommand) => vec![first, first],
            0 if self.is_planted(Planted::SwappedCommands) => vec![first + 1, first],
            _ => vec![first],
        };

        let station = &mut self.stations[guest];
        for stamp in numbers.into_iter().map(|number| Stamp { machine: guest as u8, number }) {
            if let Some(Submitted::Forwarded(id)) =
                station.session.as_ref().map(|session| session.submit(&stamp))
            {
                station.stamps += 1;
                self.checks.forwarded(id, stamp, station.is_stale);
            }
        }
    }

    /// What keeps the party from being in its own game with one world, if anything does.
    fn obstacle(&self) -> Option<String> {
        let snapshot =
            |station: &Station| station.session.as_ref().map(Session::snapshot).unwrap_or_default();
        let host = snapshot(&self.stations[self.host]);
        if host.online.host_change.is_some()
            || host.lobby.as_ref().is_some_and(|lobby| lobby.game_id() != self.game.id())
        {
            return Some("the party is not back in its game".into());
        }

        if let Some(number) = self.guest_without_tunnel() {
            return Some(format!("the tunnel does not work for machine {number}"));
        }

        let others = self.stations.iter().enumerate().filter(|(number, _)| *number != self.host);
        others.into_iter().find_map(|(number, station)| {
            let peer = snapshot(station);
            let why = if peer.state == State::Connected {
                checks::difference(&host, &peer)
            } else {
                Some(format!("it is {}", peer.state))
            };
            why.map(|why| format!("machine {number} did not converge: {why}"))
        })
    }

    /// Stops the bots and the game's tick, so that there is one world for all to arrive at.
    fn converge(&mut self) {
        let until = self.sim.now() + TIME_TO_CONVERGE;
        for session in self.stations.iter().flat_map(|station| &station.session) {
            session.set_bot(false).ok();
        }

        loop {
            for session in self.stations.iter().flat_map(|station| &station.session) {
                // A battle that stands still never ends, so no hand-over may wait for that.
                session.cancel_hand_over().ok();
                session.pretend(Pretend { authority: Some(false), multiplayer: None });
            }

            self.step(false);
            let obstacle = self.obstacle();
            if obstacle.is_none() && !self.checks.is_waiting() {
                return;
            }

            if self.sim.now() >= until {
                if let Some(obstacle) = obstacle {
                    self.checks.breach(Check::Converged, obstacle);
                }
                return;
            }
        }
    }
}
