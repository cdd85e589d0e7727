//! What must hold throughout a run, however bad the network is.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use super::{
    CommandCounts,
    audit::{self, Stamp, Tally},
    battles::BattleCheck,
};
use crate::{
    core::{CommandId, CommandOutcome, Snapshot},
    game::{Manifest, Scope},
    trace::{BattleNote, Record, What},
};

/// A broken run can break a check on every command; the first few say it all.
const BREACHES_PER_CHECK: usize = 5;

/// One of the promises that a [`Scenario`](super::Scenario) checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Check {
    /// No command is applied twice.
    AppliedOnce,
    /// Each sender's commands are applied in the order sent.
    AppliedInOrder,
    /// Every command gets one true result, and not before the state that it changed.
    Answered,
    /// Equal revisions have equal hashes.
    EqualHashes,
    /// No private section reaches the wrong machine.
    Private,
    /// Nobody is thrown out, and once the network heals everyone holds the host's world.
    Converged,
    /// Each machine plays a battle's events in order, with no gap or repeat, into the host's states.
    Battles,
    /// No two machines host, unless a cut has kept one that took over from the other until moments ago.
    OneHost,
    /// The tunnel changes, doubles and forges nothing, and a connection outlasts every cut.
    Tunnel,
}

/// A check that failed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breach {
    /// Which.
    pub check: Check,
    /// When, since the run began.
    pub at: Duration,
    /// How.
    pub detail: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{:?} broke at {:.2} s: {}",
            self.check,
            self.at.as_secs_f64(),
            self.detail
        )
    }
}

struct Waiting {
    stamp: Stamp,
    /// Whether something happened since that allows it to end as unknown.
    excused: bool,
    /// Whether the world that it was for has been left, so that its state may never be seen.
    is_world_gone: bool,
}

#[derive(Default)]
pub(super) struct Checks {
    pub now: Duration,
    pub breaches: Vec<Breach>,
    pub counts: CommandCounts,
    pub round_trips: Vec<Duration>,
    pub battles: BattleCheck,
    waiting: BTreeMap<(u8, CommandId), Waiting>,
    applied: BTreeSet<Stamp>,
    /// Each revision with its hash. A host that restarts from a save makes a revision again, so one
    /// can have several. The section is left out, since each trace numbers its types in its own way.
    hashes: BTreeSet<(u64, u64)>,
}

impl Checks {
    pub fn breach(&mut self, check: Check, detail: String) {
        if self.breaches.iter().filter(|breach| breach.check == check).count() < BREACHES_PER_CHECK
        {
            self.breaches.push(Breach { check, at: self.now, detail });
        }
    }

    pub fn forwarded(&mut self, id: CommandId, stamp: Stamp, excused: bool) {
        self.counts.submitted += 1;
        self.waiting.insert((stamp.machine, id), Waiting { stamp, excused, is_world_gone: false });
    }

    pub fn applied_on_host(&mut self, stamp: Stamp) {
        let later = self
            .applied
            .range(stamp..)
            .next()
            .filter(|later| later.machine == stamp.machine)
            .copied();

        if !self.applied.insert(stamp) {
            self.counts.duplicated += 1;
            self.breach(Check::AppliedOnce, format!("{stamp:?} was applied again"));
        } else if let Some(later) = later {
            self.breach(Check::AppliedInOrder, format!("{stamp:?} was applied after {later:?}"));
        }
    }

    /// `seen` is the guest's session just after the result came.
    pub fn finished(
        &mut self,
        machine: u8,
        id: CommandId,
        outcome: &CommandOutcome,
        round_trip: Duration,
        seen: Option<&Snapshot>,
    ) {
        let Some(Waiting { stamp, excused, is_world_gone }) = self.waiting.remove(&(machine, id))
        else {
            return self.breach(
                Check::Answered,
                format!("machine {machine} got a second result for {id:?}"),
            );
        };

        let tally = seen
            .and_then(|seen| seen.world.as_ref())
            .map(|world| world.get::<Tally>().0.get(&machine).copied());
        let was_applied = self.applied.contains(&stamp);
        let (count, fault) = match outcome {
            CommandOutcome::Applied if !was_applied => {
                (&mut self.counts.lost, Some("was reported applied, and was not"))
            }
            CommandOutcome::Applied => {
                let early = !excused
                    && !is_world_gone
                    && tally.is_some_and(|last| last < Some(stamp.number));
                (&mut self.counts.applied, early.then_some("got its result before its state"))
            }
            CommandOutcome::Rejected(_) => (
                &mut self.counts.rejected,
                was_applied.then_some("was reported refused, and was applied"),
            ),
            CommandOutcome::Unknown if excused => (&mut self.counts.unknown, None),
            CommandOutcome::Unknown => {
                (&mut self.counts.lost, Some("ended as unknown though both ends kept running"))
            }
        };

        *count += 1;
        if *outcome != CommandOutcome::Unknown {
            self.round_trips.push(round_trip);
        }
        if let Some(fault) = fault {
            self.breach(Check::Answered, format!("{stamp:?} {fault}"));
        }
    }

    /// The host crashed, or with `Some` this guest is leaving.
    pub fn excuse(&mut self, machine: Option<u8>) {
        let theirs = self
            .waiting
            .values_mut()
            .filter(|waiting| machine.is_none_or(|machine| waiting.stamp.machine == machine));
        for waiting in theirs {
            waiting.excused = true;
        }
    }

    pub fn note_change_of_game(&mut self) {
        for waiting in self.waiting.values_mut() {
            waiting.is_world_gone = true;
        }
    }

    /// A guest that crashed is not there to hear its results.
    pub fn forget(&mut self, machine: u8) {
        self.counts.unknown +=
            self.waiting.extract_if(.., |(sender, _), _| *sender == machine).count() as u64;
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn require_all_answered(&mut self) {
        for Waiting { stamp, .. } in std::mem::take(&mut self.waiting).into_values() {
            self.counts.lost += 1;
            self.breach(Check::Answered, format!("{stamp:?} never got a result"));
        }
    }

    pub fn host_recorded(&mut self, record: &Record) {
        if let What::Battle(note) = &record.what
            && let BattleNote::Event(event) = &**note
        {
            self.battles.happened(event);
        }

        if let What::Revision(revision) = &record.what {
            self.hashes.extend(revision.hash.map(|hash| (revision.revision, hash)));
        }
    }

    /// Checks a record of a guest's own trace, or of the feed that an observer was given.
    pub fn peer_recorded(&mut self, machine: u8, manifest: &Manifest, record: &Record) {
        let What::Revision(revision) = &record.what else { return };
        if let Some(hash) = revision.hash {
            self.check_hash(machine, manifest.name_of(revision.section), revision.revision, hash);
        }
        for owner in audit::secrets_in(revision.payload.as_deref().unwrap_or_default()) {
            self.overheard(machine, owner);
        }
    }

    pub fn peer_holds(&mut self, machine: u8, snapshot: &Snapshot) {
        for section in &snapshot.sections {
            if section.scope == Scope::HostOnly
                || (section.scope == Scope::PerPlayer && snapshot.slot.is_none())
            {
                self.breach(Check::Private, format!("machine {machine} holds `{}`", section.name));
            }

            self.check_hash(machine, &section.name, section.revision, section.hash);
        }
    }

    fn check_hash(&mut self, machine: u8, section: &str, revision: u64, hash: u64) {
        if !self.hashes.contains(&(revision, hash)) {
            self.breach(
                Check::EqualHashes,
                format!("machine {machine} has bytes at revision {revision} of `{section}` that the host never had"
                ),
            );
        }
    }

    pub fn overheard(&mut self, machine: u8, owner: u8) {
        if owner != machine {
            let whose = if owner == audit::NOBODY {
                "the host-only".into()
            } else {
                format!("machine {owner}'s")
            };
            self.breach(Check::Private, format!("machine {machine} was sent {whose} secret"));
        }
    }
}

/// How a peer's world differs from the host's, once nothing is changing any more.
pub(super) fn difference(host: &Snapshot, peer: &Snapshot) -> Option<String> {
    let Some(ours) = &host.world else {
        return Some("it has no world".into());
    };
    let Some(theirs) = &peer.world else {
        return Some("it has no world".into());
    };

    let mut shared = host.sections.iter().filter(|section| section.scope == Scope::Shared);
    if let Some(section) = shared.find(|section| !peer.sections.contains(section)) {
        return Some(format!("its `{}` differs", section.name));
    }

    let battle = |snapshot: &Snapshot| snapshot.battle.as_ref().map(|view| view.battle.hash());
    if battle(host) != battle(peer) {
        return Some("its battle differs".into());
    }

    if host.lobby != peer.lobby {
        return Some("its lobby differs".into());
    }

    let misplaced = theirs.moving.keys().find(|&&id| theirs.position(id) != ours.position(id));
    let same_dormant = ours.dormant.keys().eq(theirs.dormant.keys());
    misplaced
        .map(|id| format!("its actor {id} is elsewhere"))
        .or_else(|| (!same_dormant).then(|| "its dormant actors differ".into()))
}
