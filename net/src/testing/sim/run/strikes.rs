//! What each fault does to the machines.

use std::time::Duration;

use super::Run;
use crate::{
    core::State,
    game::NO_GAME,
    testing::sim::{
        Planted, audit, corrupt_section,
        faults::{Fault, Strike},
    },
};

/// A fault that cannot strike now is tried again after this.
const POSTPONEMENT: Duration = Duration::from_secs(1);

impl Run<'_> {
    pub(super) fn plant(&mut self) {
        if self.is_planted(Planted::FlippedBit) {
            if let Some(guest) = &self.stations[1].session {
                corrupt_section(guest, audit::TALLY_SECTION);
            }
        } else if self.is_planted(Planted::LeakedSecrets) {
            if let Some(host) = &self.stations[self.host].session {
                host.set_share_private(true).ok();
            }
        } else if self.is_planted(Planted::EndlessCut) {
            self.stations[1].machine.cut();
            self.stations[1].heals_at = Duration::MAX;
        } else if self.is_planted(Planted::SecondHost) {
            self.crash(1);
            let session = self.stations[1].machine.launch(&self.game);
            session.host(Default::default()).ok();
            self.stations[1].session = Some(session);
            self.stations[1].udp_bytes = 0;
        }
    }

    /// Commands that are on their way may now end as unknown.
    pub(super) fn note_lost_host(&mut self) {
        self.checks.excuse(None);
        for station in &mut self.stations {
            station.is_stale = true;
        }
    }

    fn crash(&mut self, number: usize) {
        let station = &mut self.stations[number];
        let was_host = std::mem::take(&mut station.is_host);
        station.is_taking_over = false;
        station.took_over_at = None;
        station.running = None;
        if let Some(session) = station.session.take() {
            station.machine.crash(session);
        }

        // One that has stepped down still holds the party, until its successor has heard of that.
        let was_handing_over = number == self.host && self.hosts().is_empty();
        self.checks.forget(number as u8);
        if was_host || was_handing_over {
            self.note_lost_host();
        }
    }

    /// The first player from this one on who is in the party as a guest.
    fn guest_from(&self, first: usize) -> Option<usize> {
        let players = self.observer();
        let mut numbers = (0..players).map(|step| (first + step) % players);
        numbers.find(|number| self.stations[*number].state() == Some(State::Connected))
    }

    /// Gives the machine that it struck, or none if the party is in no state for it.
    fn strike_party(&mut self, Strike { machine, fault, lasts, .. }: Strike) -> Option<usize> {
        let now = self.sim.now();
        let [host] = self.hosts()[..] else { return None };
        let guest = self.guest_from(machine)?;
        match fault {
            Fault::ChangeOfGame { to_none } => {
                let id = if to_none { NO_GAME } else { self.other_game.id() };
                self.excursion = Some((id.into(), now + lasts));
                return Some(host);
            }
            Fault::HandOver => {
                let slot = self.stations[guest].session.as_ref()?.snapshot().slot?;
                self.stations[host].session.as_ref()?.hand_over(slot).ok()?;
            }
            Fault::TakeOver { has_rival } => {
                let rival = self.guest_from(guest + 1).filter(|_| has_rival);
                // Some do not wait for their link to notice.
                for taker in [guest].into_iter().chain(rival) {
                    self.stations[taker].takes_over_at = Some(now + lasts / 2);
                }
                self.crash(host);
                self.stations[host].returns_at = now + lasts;
            }
            _ => {
                // Across a cut it would be no seizure but a take-over, for all that the guest can tell.
                let is_cut = |number: usize| now < self.stations[number].heals_at;
                if is_cut(host) || is_cut(guest) {
                    return None;
                }
                self.take_over(guest);
            }
        }
        Some(guest)
    }

    fn strike_machine(&mut self, Strike { machine: number, fault, lasts, .. }: Strike) {
        let until = self.sim.now() + lasts;
        let station = &mut self.stations[number];
        match fault {
            Fault::Cut => station.machine.cut(),
            Fault::OneWayCut(direction) => station.machine.cut_one_way(direction),
            Fault::Leave => {
                station.is_taking_over = false;
                station.running = None;
                if let Some(session) = &station.session {
                    session.leave();
                }
                self.checks.excuse(Some(number as u8));
            }
            Fault::Crash => self.crash(number),
            _ => return station.machine.change_address(),
        }

        let station = &mut self.stations[number];
        match fault {
            Fault::Leave | Fault::Crash => station.returns_at = until,
            _ => station.heals_at = until,
        }
    }

    pub(super) fn strike(&mut self, mut strike: Strike) {
        let now = self.sim.now();
        // A host that leaves ends the session, which is no fault to recover from.
        if strike.fault == Fault::Leave && strike.machine == self.host {
            strike.fault = Fault::Crash;
        }

        let struck = match strike.fault {
            Fault::ChangeOfGame { .. }
            | Fault::HandOver
            | Fault::TakeOver { .. }
            | Fault::Seizure => self.strike_party(strike),
            _ => {
                self.strike_machine(strike);
                Some(strike.machine)
            }
        };

        let Some(number) = struck else {
            let at = now + POSTPONEMENT;
            let place = self.strikes.partition_point(|other| other.at <= at);
            return self.strikes.insert(place, Strike { at, ..strike });
        };
        self.report.faults.push(format!(
            "{:.1} s: {} {}",
            now.as_secs_f64(),
            self.stations[number].machine.settings.name,
            strike.fault.describe(strike.lasts)
        ));
    }
}
