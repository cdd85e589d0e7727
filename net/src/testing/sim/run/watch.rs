//! Shows the checks what each machine's game would see.

use std::time::Duration;

use super::{Run, STEP};
use crate::{
    base::SessionError,
    core::{Event, Role, State},
    protocol::emulation::Emulation,
    session::Session,
    testing::sim::{Check, Planted},
    trace::{Batch, Mark, Viewpoint, What},
};

/// How long two hosts have to become one once no cut is between them.
const TIME_TO_MERGE: Duration = Duration::from_secs(15);

impl Run<'_> {
    pub(super) fn watch(&mut self) {
        let mut news = Vec::new();
        for (number, station) in self.stations.iter_mut().enumerate() {
            let Some(session) = &station.session else { continue };
            let mut batches = Vec::new();
            while batches.last().is_none_or(|batch: &Batch| !batch.records.is_empty()) {
                batches.push(session.read_trace(&mut station.cursor));
            }
            news.push((number, session.events(), batches));
        }

        // Whatever a guest has heard of, a host did earlier.
        for (number, events, batches) in &news {
            self.watch_as_host(events, batches);

            let has_begun = events.iter().any(|event| matches!(event, Event::Hosting { .. }));
            if has_begun && self.stations[*number].is_taking_over {
                self.note_lost_host();
            }
        }

        for (number, events, batches) in news {
            let Some(session) = self.stations[number].session.take() else { continue };
            self.watch_events(number, &session, events);
            if self.stations[number].is_host && !self.stations[self.host].is_host {
                self.host = number;
            }
            self.watch_trace(number, batches);

            let station = &mut self.stations[number];
            let bytes = session.traffic().sent + session.traffic().received;
            let added = bytes - std::mem::replace(&mut station.udp_bytes, bytes);
            self.report.host_udp_bytes += if station.is_host { added } else { 0 };
            station.session = Some(session);
        }

        for (machine, owner) in self.overheard.1.try_iter() {
            self.checks.overheard(machine, owner);
        }
        self.count_hosts();
    }

    fn watch_as_host(&mut self, events: &[Event], batches: &[Batch]) {
        for event in events {
            // Only a host's own game is sent these.
            if let Event::Game(event) = event
                && let Some(stamp) = event.read()
            {
                self.checks.applied_on_host(stamp);
            }
        }

        for batch in batches.iter().filter(|batch| batch.viewpoint == Viewpoint::Host) {
            for record in &batch.records {
                self.checks.host_recorded(record);
            }
        }
    }

    fn count_hosts(&mut self) {
        let now = self.sim.now();
        let hosts = self.hosts();
        if !hosts.is_empty() {
            self.hosted_at = now;
            if !hosts.contains(&self.host) {
                self.host = hosts[0];
            }
        }
        if hosts.len() < 2 {
            return;
        }

        let stations = || hosts.iter().map(|number| &self.stations[*number]);
        let healed_at = stations().map(|station| station.heals_at).max().unwrap_or_default();
        let began_at = stations().filter_map(|station| station.took_over_at).max();
        let is_excused = began_at.is_some_and(|at| at < healed_at)
            && now < healed_at.saturating_add(TIME_TO_MERGE);
        if !is_excused {
            self.checks.breach(Check::OneHost, format!("machines {hosts:?} host"));
        }

        self.report.party.split += STEP;
        self.note_lost_host();
    }

    fn note_hosting(&mut self, number: usize, session: &Session) {
        let station = &mut self.stations[number];
        station.is_host = true;
        station.is_reconnecting = false;
        if std::mem::take(&mut station.is_taking_over) {
            station.took_over_at = Some(station.asked_to_take_over_at);
            self.report.party.take_overs += 1;
        }
        if session.snapshot().online.emulation.is_empty() {
            session.emulate(self.scenario.emulation).ok();
        }
    }

    fn watch_events(&mut self, number: usize, session: &Session, events: Vec<Event>) {
        let machine = number as u8;
        let snapshot = session.snapshot();
        let was_taking_over = self.stations[number].is_taking_over;
        for event in events {
            let is_host = self.stations[number].is_host;
            match event {
                Event::Hosting { .. } => self.note_hosting(number, session),
                Event::HostChanged(_) if is_host && !was_taking_over => {
                    self.report.party.hand_overs += 1;
                }
                Event::HostingOffered(_) => {
                    // It is refused if the offer has been taken back since.
                    session.accept_hosting(|_| Some(self.save.clone())).ok();
                }
                Event::HostChangeFailed(_) => {
                    self.report.party.failed_host_changes += 1;
                    // The lobby does the same when a successor goes silent.
                    if snapshot.online.can_take_back {
                        self.stations[number].takes_over_at = Some(self.sim.now());
                    }
                }
                Event::BattleShown { battle, events } if !is_host => {
                    self.checks.battles.shown(machine, battle, events);
                }
                Event::Battle(_) if is_host || self.is_planted(Planted::SkippedBattleEvent) => {}
                Event::Battle(event) => {
                    if let Some(fault) = self.checks.battles.played(machine, &event) {
                        self.checks.breach(Check::Battles, fault);
                    }
                }
                Event::LoadMap(_) => session.map_loaded(),
                Event::State(State::Reconnecting) if is_host => {
                    self.stations[number].is_host = false;
                    self.stations[number].took_over_at = None;
                    session.emulate(Emulation::default()).ok();
                }
                Event::State(State::Reconnecting) => self.stations[number].is_reconnecting = true,
                Event::State(State::Idle) => self.stations[number].is_reconnecting = false,
                Event::Joined { .. } | Event::Observing => {
                    // A world that was already on its way can come from a host that has since died.
                    let host_is_up = self.stations.iter().any(|station| station.is_host);
                    let station = &mut self.stations[number];
                    station.is_stale &= !host_is_up;
                    self.report.reconnects +=
                        u64::from(std::mem::take(&mut station.is_reconnecting));
                }
                Event::CommandFinished { .. } if self.is_planted(Planted::SwallowedResult) => {}
                Event::CommandFinished { id, outcome, round_trip } => {
                    self.checks.finished(machine, id, &outcome, round_trip, Some(&snapshot));
                }
                Event::Error(
                    SessionError::Unreachable { .. }
                    | SessionError::Timeout(_)
                    | SessionError::ConnectionLost,
                ) => {}
                Event::Error(error) => self
                    .checks
                    .breach(Check::Converged, format!("machine {number} was told: {error}")),
                _ => {}
            }
        }

        self.stations[number].is_taking_over &= snapshot.online.host_change.is_some();
        if snapshot.role != Some(Role::Host) && snapshot.role != Some(Role::Solo) {
            self.checks.peer_holds(machine, &snapshot);
        }
    }

    fn watch_trace(&mut self, number: usize, batches: Vec<Batch>) {
        for batch in batches {
            if batch.viewpoint == Viewpoint::Host {
                if self.stations[number].is_host && number == self.host {
                    (self.on_trace)(batch);
                }
                continue;
            }

            for record in &batch.records {
                match &record.what {
                    What::Mark { mark: Mark::Correction(cm), .. }
                        if batch.viewpoint == Viewpoint::Guest =>
                    {
                        self.report.corrections_cm.push(*cm);
                    }
                    _ => self.checks.peer_recorded(number as u8, &batch.manifest, record),
                }
            }
        }
    }
}
