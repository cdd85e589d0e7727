//! One run of a [`Scenario`]: it starts machines, strikes them, and shows the checks what they see.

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
    faults::{self, Fault, Strike},
};
use crate::{
    base::limits,
    core::{
        Pretend, State, Submitted, WorldOptions,
        options::{HostOptions, JoinOptions},
    },
    game::Game,
    protocol::target::{DEFAULT_PORT, Target},
    replication::save::SaveSlot,
    session::Session,
    trace::{Batch, Cursor},
};

const STEP_SECONDS: f64 = 0.05;
/// Each guest submits five commands a second.
const STEPS_PER_COMMAND: usize = 4;
const TIME_TO_CONVERGE: Duration = Duration::from_secs(90);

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
    /// Whether the host has restarted since this guest last joined.
    is_stale: bool,
    is_reconnecting: bool,
}

pub(super) struct Run<'a> {
    scenario: &'a Scenario,
    game: Game,
    /// The host, the guests, and last the observer.
    stations: Vec<Station>,
    sim: Simulation,
    save: SaveSlot,
    strikes: VecDeque<Strike>,
    planted: Option<Planted>,
    checks: Checks,
    overheard: (Sender<Overheard>, Receiver<Overheard>),
    report: Report,
    on_trace: &'a mut dyn FnMut(Batch),
}

impl<'a> Run<'a> {
    pub fn new(scenario: &'a Scenario, game: Game, on_trace: &'a mut dyn FnMut(Batch)) -> Self {
        let sim = Simulation::new(scenario.seed);
        let players = (1..=scenario.players.clamp(2, limits::PLAYERS)).map(|number| {
            if number == 1 { "Host".into() } else { format!("Guest {}", number - 1) }
        });

        let station = |name: String| Station {
            machine: sim.machine(&name),
            session: Default::default(),
            cursor: Default::default(),
            stamps: Default::default(),
            heals_at: Default::default(),
            returns_at: Default::default(),
            is_stale: Default::default(),
            is_reconnecting: Default::default(),
        };

        let stations: Vec<_> = players.chain(["Observer".into()]).map(station).collect();
        let strikes = if scenario.faults {
            faults::pick(scenario.seed, stations.len() - 1, scenario.length)
        } else {
            Vec::new()
        };

        let report = Report::default();
        let save = SaveSlot::memory();
        let checks = Checks::default();
        let overheard = mpsc::channel();
        Self {
            scenario,
            game,
            stations,
            sim,
            save,
            strikes: strikes.into(),
            planted: scenario.planted,
            checks,
            overheard,
            report,
            on_trace,
        }
    }

    pub fn play(mut self) -> Report {
        for step in 0.. {
            if self.sim.now() >= self.scenario.length {
                break;
            }

            while let Some(strike) = self.strikes.pop_front_if(|strike| strike.at <= self.sim.now())
            {
                self.strike(strike);
            }

            let senders = (1..self.observer())
                .filter(|guest| guest % STEPS_PER_COMMAND == step % STEPS_PER_COMMAND);
            for guest in senders {
                self.submit(guest);
            }
            self.step(true);
        }

        self.converge();
        self.checks.require_all_answered();
        self.checks.round_trips.sort();

        let host = self.stations[0].session.as_ref();
        self.report.host_udp_bytes += host.map_or(0, udp_bytes);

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

    fn step(&mut self, playing: bool) {
        for number in 0..self.stations.len() {
            self.tend(number, playing);
        }

        self.sim.run(STEP_SECONDS);
        self.checks.now = self.sim.now();
        self.plant();

        // The host first: whatever a guest has heard of, the host did earlier.
        for number in 0..self.stations.len() {
            self.watch(number);
        }

        for (machine, owner) in self.overheard.1.try_iter() {
            self.checks.overheard(machine, owner);
        }
    }

    /// Does what a person at the machine would: plugs it back in, starts the game, joins again.
    fn tend(&mut self, number: usize, playing: bool) {
        let now = self.sim.now();
        let observe = number == self.observer();
        let host = &self.stations[0].machine;
        let target = Target::with_key(
            host.settings.identity.key(),
            &[(host.address(), DEFAULT_PORT).into()],
        );

        let station = &mut self.stations[number];
        if now >= station.heals_at {
            station.machine.heal();
        }

        if now < station.returns_at {
            return;
        }

        let session = station.session.get_or_insert_with(|| {
            let session = station.machine.launch(&self.game);
            let overheard = self.overheard.0.clone();
            let tap = move |bytes: &[u8]| {
                for owner in audit::secrets_in(bytes) {
                    overheard.send((number as u8, owner)).ok();
                }
            };
            session.network.set_wiretap(Box::new(tap));
            station.cursor = Cursor::default();
            session
        });

        if session.shared.lock().context.state != State::Idle {
            return;
        }

        session.set_bot(playing && self.game.has_bot()).ok();
        let result = if number == 0 {
            let world = WorldOptions {
                seed: Some(self.scenario.seed),
                ..WorldOptions::continuing(self.save.clone())
            };
            let options = HostOptions {
                world,
                max_players: self.scenario.players.clamp(2, limits::PLAYERS),
                ..HostOptions::default()
            };
            session.emulate(self.scenario.emulation).and_then(|()| session.host(options))
        } else {
            session.join(target, JoinOptions { observe, ..JoinOptions::default() })
        };

        result.unwrap_or_else(|error| {
            self.checks
                .breach(Check::Converged, format!("machine {number} could not start: {error}"));
        });
    }

    fn is_planted(&mut self, fault: Planted) -> bool {
        self.sim.now() >= self.scenario.length / 2
            && self.planted.take_if(|planted| *planted == fault).is_some()
    }

    fn plant(&mut self) {
        if self.is_planted(Planted::FlippedBit) {
            if let Some(guest) = &self.stations[1].session {
                super::corrupt_section(guest, audit::TALLY_SECTION);
            }
        } else if self.is_planted(Planted::LeakedSecrets) {
            if let Some(host) = &self.stations[0].session {
                host.set_share_private(true).ok();
            }
        } else if self.is_planted(Planted::EndlessCut) {
            self.stations[1].machine.cut();
            self.stations[1].heals_at = Duration::MAX;
        }
    }

    fn submit(&mut self, guest: usize) {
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

    fn strike(&mut self, Strike { machine: number, fault, lasts, .. }: Strike) {
        let now = self.sim.now();
        let station = &mut self.stations[number];
        let name = &station.machine.settings.name;
        let seconds = now.as_secs_f64();
        self.report
            .faults
            .push(format!("{seconds:.1} s: {name}: {fault:?} for {:.1} s", lasts.as_secs_f64()));

        match fault {
            Fault::Cut => station.machine.cut(),
            Fault::OneWayCut(direction) => station.machine.cut_one_way(direction),
            Fault::NewAddress => return station.machine.change_address(),
            Fault::Leave => {
                self.checks.excuse(Some(number as u8));
                if let Some(session) = &station.session {
                    session.leave();
                }
            }
            Fault::Crash => {
                self.report.host_udp_bytes +=
                    station.session.as_ref().filter(|_| number == 0).map_or(0, udp_bytes);
                if let Some(session) = station.session.take() {
                    station.machine.crash(session);
                }
                self.checks.forget(number as u8);
            }
        }

        *if matches!(fault, Fault::Leave | Fault::Crash) {
            &mut station.returns_at
        } else {
            &mut station.heals_at
        } = now + lasts;

        if (number, fault) == (0, Fault::Crash) {
            self.checks.excuse(None);
            for station in &mut self.stations {
                station.is_stale = true;
            }
        }
    }

    /// Stops the bots and the game's tick, so that there is one world for all to arrive at.
    fn converge(&mut self) {
        let until = self.sim.now() + TIME_TO_CONVERGE;
        for session in self.stations.iter().flat_map(|station| &station.session) {
            session.set_bot(false).ok();
        }

        loop {
            if let Some(host) = &self.stations[0].session {
                host.pretend(Pretend { authority: Some(false), multiplayer: None });
            }

            self.step(false);
            let snapshots: Vec<_> = self
                .stations
                .iter()
                .map(|s| s.session.as_ref().map(Session::snapshot).unwrap_or_default())
                .collect();
            let problem = snapshots.iter().enumerate().skip(1).find_map(|(number, peer)| {
                let why = if peer.state == State::Connected {
                    checks::difference(&snapshots[0], peer)
                } else {
                    Some(format!("it is {}", peer.state))
                };
                why.map(|why| format!("machine {number} did not converge: {why}"))
            });

            if (problem.is_none() && !self.checks.is_waiting()) || self.sim.now() >= until {
                return {
                    if let Some(problem) = problem {
                        self.checks.breach(Check::Converged, problem);
                    }
                };
            }
        }
    }
}

fn udp_bytes(session: &Session) -> u64 {
    session.traffic().sent + session.traffic().received
}
