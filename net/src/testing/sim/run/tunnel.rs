//! Running a launched game's doubles on each machine, and judging what they find.

use super::{Run, Station};
use crate::{
    base::{PlayerKey, Slot},
    core::State,
    testing::sim::{Check, Planted, TunnelCounts, programs::Programs},
};

/// What a machine's programs were started for. They start again when it changes.
#[derive(Clone, Copy, PartialEq)]
struct Seat {
    match_id: [u8; 4],
    host: PlayerKey,
    slot: Slot,
}

pub(super) struct Running {
    programs: Programs,
    seat: Seat,
    /// No two have the same.
    number: u64,
    /// Since the faults ended.
    counts: TunnelCounts,
}

impl Run<'_> {
    fn seat_of(&self, station: &Station) -> Option<Seat> {
        let snapshot = station.session.as_ref()?.snapshot();
        let lobby = snapshot.lobby.filter(|lobby| lobby.game_id() == self.game.id())?;
        let seat = Seat {
            match_id: lobby.match_id,
            host: lobby.player(Slot::HOST)?.key,
            slot: snapshot.slot?,
        };

        let is_running = station.running.as_ref().is_some_and(|running| running.seat == seat);
        let is_in = match snapshot.state {
            State::Hosting | State::Connected => snapshot.world.is_some(),
            State::Reconnecting => is_running,
            _ => false,
        };
        is_in.then_some(seat)
    }

    pub(super) fn tend_programs(&mut self) {
        for number in 0..self.observer() {
            let seat = self.seat_of(&self.stations[number]);
            let station = &mut self.stations[number];
            if station.running.as_ref().map(|running| running.seat) == seat {
                continue;
            }

            station.running = None;
            let Some((session, seat)) = station.session.as_ref().zip(seat) else { continue };
            session.close_ports();
            self.launches += 1;
            let seed = self.scenario.seed.rotate_left(32) ^ self.launches;
            match Programs::start(&station.machine, session, seat.slot, seed) {
                Ok(programs) => {
                    let counts = TunnelCounts::default();
                    station.running =
                        Some(Running { programs, seat, number: self.launches, counts });
                }
                Err(error) => self.checks.breach(Check::Tunnel, format!("no launch: {error}")),
            }
        }

        if self.stations[self.host].running.is_some() && self.is_planted(Planted::LostByte) {
            for running in self.stations.iter().flat_map(|station| &station.running) {
                running.programs.notes.lock().must_lose_a_byte = true;
            }
        }
        for number in 0..self.observer() {
            self.judge_programs(number);
        }
    }

    /// None while something is going on that may end this guest's connections. Cuts and new addresses may not.
    fn era_of(&self, guest: &Station) -> Option<u64> {
        let [host] = self.hosts()[..] else { return None };
        let [ours, theirs] = [guest.running.as_ref()?, self.stations[host].running.as_ref()?];
        let is_same_match =
            (ours.seat.match_id, ours.seat.host) == (theirs.seat.match_id, theirs.seat.host);
        (is_same_match && !guest.is_stale).then_some(theirs.number)
    }

    fn judge_programs(&mut self, number: usize) {
        let era = self.era_of(&self.stations[number]);
        let Some(running) = &mut self.stations[number].running else { return };
        let mut notes = running.programs.notes.lock();
        notes.era = era;
        let mut findings = std::mem::take(&mut notes.findings);

        if era.is_some() && findings.broken.contains(&era) {
            findings.faults.push("a connection ended early".into());
        }
        for fault in findings.faults {
            self.checks.breach(Check::Tunnel, format!("on machine {number}, {fault}"));
        }

        self.report.tunnel.add(findings.counts);
        if self.sim.now() > self.scenario.length {
            running.counts.add(findings.counts);
        }
    }

    /// A guest whose programs have not got through in every way since the faults ended.
    pub(super) fn guest_without_tunnel(&self) -> Option<usize> {
        let works = |running: &Running| {
            let TunnelCounts { connections, udp_packets, lan_packets, .. } = running.counts;
            running.seat.slot == Slot::HOST || ![connections, udp_packets, lan_packets].contains(&0)
        };
        let mut players = (0..self.observer()).filter(|_| self.scenario.tunnel);
        players.find(|number| !self.stations[*number].running.as_ref().is_some_and(works))
    }
}
