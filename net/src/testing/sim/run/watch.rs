//! Shows the checks what one machine's game would see.

use super::Run;
use crate::{
    base::SessionError,
    core::{Event, State},
    testing::sim::{Check, Planted},
    trace::{Mark, What},
};

impl Run<'_> {
    pub(super) fn watch(&mut self, number: usize) {
        let Some(session) = self.stations[number].session.take() else { return };
        let machine = number as u8;
        let is_guest = (1..self.observer()).contains(&number);
        let events = session.events();
        let snapshot = (number != 0).then(|| session.snapshot());

        for event in events {
            let host_is_up = self.stations[0].session.is_some();
            match event {
                Event::Game(event) if number == 0 => {
                    if let Some(stamp) = event.read() {
                        self.checks.applied_on_host(stamp);
                    }
                }
                Event::BattleShown { battle, events } if number != 0 => {
                    self.checks.battles.shown(machine, battle, events);
                }
                Event::Battle(_) if number == 0 || self.is_planted(Planted::SkippedBattleEvent) => {
                }
                Event::Battle(event) => {
                    if let Some(fault) = self.checks.battles.played(machine, &event) {
                        self.checks.breach(Check::Battles, fault);
                    }
                }
                Event::LoadMap(_) => session.map_loaded(),
                Event::State(State::Reconnecting) => self.stations[number].is_reconnecting = true,
                Event::State(State::Idle) => self.stations[number].is_reconnecting = false,
                Event::Joined { .. } | Event::Observing => {
                    // A world that was already on its way can come from a host that has since died.
                    let station = &mut self.stations[number];
                    station.is_stale &= !host_is_up;
                    self.report.reconnects +=
                        u64::from(std::mem::take(&mut station.is_reconnecting));
                }
                Event::CommandFinished { .. } if self.is_planted(Planted::SwallowedResult) => {}
                Event::CommandFinished { id, outcome, round_trip } => {
                    self.checks.finished(machine, id, &outcome, round_trip, snapshot.as_ref());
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

        loop {
            let batch = session.read_trace(&mut self.stations[number].cursor);
            for record in &batch.records {
                match &record.what {
                    What::Mark { mark: Mark::Correction(cm), .. } if is_guest => {
                        self.report.corrections_cm.push(*cm);
                    }
                    _ if number == 0 => self.checks.host_recorded(record),
                    _ => self.checks.peer_recorded(machine, record),
                }
            }

            let is_up_to_date = batch.records.is_empty();
            if number == 0 {
                (self.on_trace)(batch);
            }

            if is_up_to_date {
                break;
            }
        }

        if let Some(snapshot) = &snapshot {
            self.checks.peer_holds(machine, snapshot);
        }
        self.stations[number].session = Some(session);
    }
}
