//! One command, followed across the machines.

use partyline_net::trace::{Direction, Peer, Topic, Viewpoint};

use super::{Entry, EntryId, EntryKind, Micros, Model, lag::Route};

/// How far apart the entries of one command are looked for.
const WITHIN: u64 = 100_000;

/// One step of a command's way.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// What happened.
    pub what: String,
    /// When, on the clock of the machine that made the trace.
    pub at: Micros,
    /// How long after the step that led to it.
    pub took: Option<Micros>,
    /// By how much its time may be off, if it was read on another machine's clock.
    pub uncertainty: Option<Micros>,
}

impl Hop {
    fn new(
        what: impl Into<String>,
        at: Micros,
        after: Option<Micros>,
        uncertainty: Option<u32>,
    ) -> Self {
        Self {
            what: what.into(),
            at,
            took: after.map(|after| at.saturating_sub(after)),
            uncertainty: uncertainty.map(Into::into),
        }
    }
}

impl Model {
    fn nearest(
        &self,
        from: EntryId,
        forwards: bool,
        is_it: impl Fn(&Entry) -> bool,
    ) -> Option<EntryId> {
        let ids = (0..WITHIN).map_while(|step| {
            if forwards { from.checked_add(step) } else { from.checked_sub(step) }
        });
        ids.map_while(|id| Some((id, self.entry(id)?)))
            .find(|(_, entry)| is_it(entry))
            .map(|(id, _)| id)
    }

    /// The revision that a message about a section carried.
    pub(crate) fn revision_in(&self, message: EntryId) -> Option<EntryId> {
        let entry = self.entry(message)?;
        let EntryKind::Message(direction) = entry.kind else {
            return self.copy_of(message).map(|_| message);
        };

        let Topic::Declared(section) = entry.topic else {
            return self.copy_of(message).map(|_| message);
        };

        self.section_figures(section)?;
        let is_theirs = |other: &Entry| {
            other.peer.is_none() || other.peer == entry.peer || direction == Direction::Received
        };
        let is_it = |other: &Entry| {
            matches!(other.kind, EntryKind::Revision | EntryKind::Baseline)
                && other.topic == entry.topic
                && is_theirs(other)
        };
        self.nearest(message, direction == Direction::Received, is_it)
    }

    /// The message that brought a command to the host or took it there, given any entry that belongs to the command.
    pub(crate) fn command_message(&self, id: EntryId) -> Option<EntryId> {
        let entry = self
            .entry(id)
            .filter(|entry| entry.number().is_some() && self.copy_of(id).is_none())?;
        let is_it = |other: &Entry| {
            matches!((other.kind, other.topic), (EntryKind::Message(_), Topic::Declared(_)))
                && (other.peer, other.number()) == (entry.peer, entry.number())
        };
        self.nearest(id, false, is_it).filter(|found| {
            entry.topic == Topic::Results
                || self.entry(*found).is_some_and(|found| found.topic == entry.topic)
        })
    }

    /// The host's entry of the command that an entry belongs to or was caused by.
    pub fn command_of(&self, id: EntryId) -> Option<EntryId> {
        if let Some(revision) = self.revision_in(id) {
            return self.cause_of(revision);
        }

        let entry = self.entry(id).filter(|entry| entry.number().is_some())?;
        let is_it = |other: &Entry| {
            matches!(other.kind, EntryKind::Applied | EntryKind::Refused)
                && (other.peer, other.number()) == (entry.peer, entry.number())
        };
        self.nearest(id, entry.topic != Topic::Results, is_it)
    }

    /// When a revision reached each guest.
    pub fn arrivals(&self, revision: EntryId) -> Vec<Hop> {
        let Some((entry, copy)) = self.entry(revision).zip(self.copy_of(revision)) else {
            return Vec::new();
        };

        let arrival = |(peer, _)| {
            let trip = self
                .trips
                .find(peer, Route::Section(copy.section), entry.number()?, entry.at)
                .filter(|_| copy.owner.is_none_or(|owner| Peer::Player(owner) == peer))?;
            Some(Hop::new(
                format!("It reached {}", self.name_at(peer, entry.at)),
                trip.arrived,
                Some(self.departure(entry.at)),
                Some(trip.uncertainty),
            ))
        };
        let left = self.departure(entry.at);
        let stall = (left > entry.at)
            .then(|| Hop::new("The host's step ended", left, Some(entry.at), None));
        stall.into_iter().chain(self.links().filter_map(arrival)).collect()
    }

    /// The way of the command that an entry belongs to or was caused by. It is empty if there is none.
    pub fn journey(&self, id: EntryId) -> Vec<Hop> {
        let hops = if self.viewpoint == Viewpoint::Guest {
            self.journey_from_here(id)
        } else {
            self.command_of(id).and_then(|ran| self.journey_through_host(ran))
        };
        hops.unwrap_or_default()
    }

    fn verdict(&self, entry: &Entry, is_refused: bool) -> String {
        match self.refusal(entry).filter(|reason| !reason.is_empty()) {
            Some(reason) => format!("Refused: {reason}"),
            None => if is_refused { "Refused" } else { "Applied" }.into(),
        }
    }

    fn journey_from_here(&self, id: EntryId) -> Option<Vec<Hop>> {
        let first = self.command_message(id)?;
        let sent = self.entry(first)?;
        let result = self
            .nearest(first, true, |other| {
                other.topic == Topic::Results && other.number() == sent.number()
            })
            .and_then(|id| self.entry(id));
        let answer = result.map(|result| {
            Hop::new(
                format!("Result arrived. {}", self.verdict(result, false)),
                result.at,
                Some(sent.at),
                None,
            )
        });
        Some([Hop::new("Submitted here", sent.at, None, None)].into_iter().chain(answer).collect())
    }

    fn journey_through_host(&self, id: EntryId) -> Option<Vec<Hop>> {
        let ran = self.entry(id)?;
        let peer = ran.peer?;
        let number = ran.number()?;
        let name = self.name_at(peer, ran.at);
        let trip = self.trips.find(peer, Route::Command, number, ran.at);
        let received =
            self.command_message(id).and_then(|id| self.entry(id)).map(|message| message.at);
        let mut hops = Vec::new();

        hops.extend(trip.map(|trip| {
            Hop::new(format!("{name} submitted it"), trip.sent, None, Some(trip.uncertainty))
        }));
        hops.push(match received {
            Some(at) => Hop::new(
                "The host received it",
                at,
                trip.map(|trip| trip.sent),
                trip.map(|trip| trip.uncertainty),
            ),
            None => Hop::new(format!("{name} submitted it on the host"), ran.at, None, None),
        });

        hops.push(Hop::new(
            self.verdict(ran, ran.kind == EntryKind::Refused),
            ran.at,
            received,
            None,
        ));

        let following = (id + 1..id + WITHIN)
            .map_while(|id| Some((id, self.entry(id).filter(|entry| entry.at == ran.at)?)));
        for (revision, entry) in
            following.filter(|(revision, _)| self.cause_of(*revision) == Some(id))
        {
            hops.push(Hop::new(
                format!(
                    "{}, revision {}",
                    self.copy_name(self.copy_of(revision)?),
                    entry.number()?
                ),
                entry.at,
                None,
                None,
            ));
            hops.extend(self.arrivals(revision));
        }

        let result =
            self.trips.find(peer, Route::Result, number, ran.at).filter(|_| received.is_some());
        hops.extend(result.map(|result| {
            Hop::new(
                format!("The result reached {name}"),
                result.arrived,
                Some(ran.at),
                Some(result.uncertainty),
            )
        }));

        // Both of its ends are on the guest's clock, so this one is exact.
        hops.extend(result.zip(trip).map(|(result, trip)| {
            Hop::new("From submit to result", result.arrived, Some(trip.sent), None)
        }));
        Some(hops)
    }
}
