//! When things reached each guest, and from that who is behind.

use std::collections::{BTreeMap, VecDeque};

use partyline_net::{
    Manifest, Scope, TypeIndex, TypeKind,
    trace::{Cargo, Delivery, Peer, Viewpoint},
};

use super::{Metric, Micros, Model, SECOND, SectionCopy, drop_before};

/// Guests report within 2.75 s, so what is younger than this may simply not be told yet.
const REPORTS_TAKE: Micros = 3_050_000;
/// A trip's times are worked out from ages, and may be a rounding away from its records'.
const ROUNDING: Micros = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    Command,
    Result,
    Section(TypeIndex),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Trip {
    pub number: u64,
    pub sent: Micros,
    pub arrived: Micros,
    pub uncertainty: u32,
}

#[derive(Debug, Default)]
pub(super) struct Trips(BTreeMap<(Peer, Route), VecDeque<Trip>>);

impl Trips {
    /// The trip of this number, whose end on the host was at about this time.
    pub fn find(&self, peer: Peer, route: Route, number: u64, on_host: Micros) -> Option<Trip> {
        let trips = self.0.get(&(peer, route))?;
        let time = |trip: &Trip| if route == Route::Command { trip.arrived } else { trip.sent };

        // A command that overtook another is reported in its turn, so times are only nearly sorted.
        let near = trips.partition_point(|trip| time(trip) + ROUNDING < on_host);
        let around = trips.range(near.saturating_sub(600)..trips.len().min(near + 600));
        around
            .filter(|trip| trip.number == number && time(trip).abs_diff(on_host) < 60 * SECOND)
            .min_by_key(|trip| time(trip).abs_diff(on_host))
            .copied()
    }

    fn latest_command(&self, peer: Peer, number: u64) -> Option<Trip> {
        let trips = self.0.get(&(peer, Route::Command))?;
        let back = usize::try_from(trips.back()?.number.checked_sub(number)?).ok()?;
        trips.iter().rev().nth(back).filter(|trip| trip.number == number).copied()
    }

    pub fn drop_before(&mut self, cut: Micros) {
        for trips in self.0.values_mut() {
            drop_before(trips, cut, |trip| trip.sent);
        }
        self.0.retain(|_, trips| !trips.is_empty());
    }

    pub fn weight(&self) -> usize {
        self.0.values().map(|trips| 64 + trips.capacity() * size_of::<Trip>()).sum()
    }
}

/// How a guest's copy of a section stands to the host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncState {
    /// It has every revision.
    InStep,
    /// Revisions are on their way, the oldest for so long.
    #[allow(missing_docs, reason = "the variant explains its fields")]
    Behind { revisions: u64, time: Micros },
    /// It differs at an equal revision, and its repair has not arrived.
    Diverged,
}

impl Model {
    pub(super) fn add_delivery(&mut self, manifest: &Manifest, at: Micros, delivery: Delivery) {
        let Delivery { peer, cargo, uncertainty_micros: uncertainty, .. } = delivery;
        let sent = at.saturating_sub(delivery.sent_ago_micros.into());
        let arrived = at.saturating_sub(delivery.arrived_ago_micros.into()).max(sent);
        let left = self.departure(sent).min(arrived);
        let link = self.links.entry(peer).or_default();
        let (route, number) = match cargo {
            Cargo::Command(number) => (Route::Command, number),
            Cargo::Result(number) => (Route::Result, number),
            Cargo::Revision { section, revision } if manifest.get(section).is_some() => {
                (Route::Section(section), revision)
            }
            Cargo::Repair(section) => {
                let open = link
                    .divergences
                    .iter_mut()
                    .rev()
                    .take(64)
                    .filter(|(time, which)| *which == section && time.start <= arrived);

                return {
                    for (time, _) in open {
                        time.end = time.end.min(arrived);
                    }
                };
            }
            Cargo::BattleEvent { battle, number, played_ago_micros, rate_percent } => {
                let played = at.saturating_sub(played_ago_micros.into()).max(arrived);
                return self.add_play(
                    peer,
                    battle,
                    super::Play {
                        event: number,
                        received: arrived,
                        played,
                        rate: f32::from(rate_percent) / 100.0,
                        uncertainty: uncertainty.into(),
                    },
                );
            }
            _ => return,
        };

        if route != Route::Command {
            link.deliveries.push(sent, [(arrived - left) as f32 / 1000.0]);
            // What was sent while a guest was joining waited behind its world.
            if self.ledger.steady.contains(&peer) && sent >= link.steady_since {
                self.evidence.lateness.entry(peer).or_default().add(sent, arrived - left);
            }
        }

        if route == Route::Result
            && let Some(command) = self.trips.latest_command(peer, number)
        {
            self.evidence.round_trip(arrived.saturating_sub(command.sent));
        }

        self.trips.0.entry((peer, route)).or_default().push_back(Trip {
            number,
            sent,
            arrived,
            uncertainty,
        });
    }

    /// When something left that was sent at this time, which is only after a step that stalled.
    pub(super) fn departure(&self, sent: Micros) -> Micros {
        let stall = self.stalls.get(self.stalls.partition_point(|stall| stall.end < sent));
        stall.filter(|stall| stall.start <= sent + ROUNDING).map_or(sent, |stall| stall.end)
    }

    /// The latest time up to which a guest should have said what it has.
    pub(crate) fn reported_until(&self, peer: Peer) -> Micros {
        let round_trip = self
            .links
            .get(&peer)
            .and_then(|link| link.value_at(Metric::RoundTrip, self.latest))
            .unwrap_or(0.0);
        self.latest.saturating_sub(REPORTS_TAKE + (round_trip * 1000.0) as Micros)
    }

    /// How a guest stood with a section at a time, or at its latest report
    /// if that is earlier. None if it was not there, does not get the section, or this is a guest's trace.
    pub fn standing(&self, peer: Peer, section: TypeIndex, at: Micros) -> Option<SyncState> {
        let link = self.links.get(&peer).filter(|_| self.viewpoint != Viewpoint::Guest)?;
        let slot = peer.slot()?;
        let stay = link.stay_at(at)?;
        let owner = match self.manifest()?.get(section)?.kind {
            TypeKind::Section(Scope::Shared) => None,
            TypeKind::Section(Scope::PerPlayer) => Some(slot),
            _ => return None,
        };

        if link
            .divergences
            .iter()
            .rev()
            .take(4096)
            .any(|(time, which)| *which == section && time.contains(&at))
        {
            return Some(SyncState::Diverged);
        }

        // A guest that leaves does not report on its last moments.
        let last_report = if stay.end == Micros::MAX {
            Micros::MAX
        } else {
            stay.end.saturating_sub(REPORTS_TAKE)
        };
        let at = at.min(self.reported_until(peer)).min(last_report).max(stay.start);
        let copy = SectionCopy { section, owner };
        let trips = self.trips.0.get(&(peer, Route::Section(section)));
        let arrived = trips.and_then(|trips| {
            trips.get(trips.partition_point(|trip| trip.arrived <= at).checked_sub(1)?)
        });

        let number_at = |at| self.entry(self.revision_at(copy, at)?)?.number();
        let (held, since) = match arrived.filter(|trip| trip.sent + ROUNDING >= stay.start) {
            Some(trip) => (Some(trip.number), trip.sent + ROUNDING),
            None => (number_at(stay.start), stay.start),
        };

        Some(match number_at(at).zip(held).map(|(latest, held)| latest.saturating_sub(held)) {
            None | Some(0) => SyncState::InStep,
            Some(revisions) => {
                let oldest = self
                    .next_revision_time(copy, since, false)
                    .filter(|oldest| *oldest <= at)
                    .unwrap_or(since);
                SyncState::Behind { revisions, time: at.saturating_sub(oldest) }
            }
        })
    }
}
