//! What to fix, in words, with the evidence for it.

use partyline_net::{
    Scope, TypeIndex, TypeKind,
    trace::{Peer, Viewpoint},
};

use super::{
    Change, Micros, Model,
    evidence::{COMMAND_FLOOD, CORRECTION_FLOOD, Lateness, Sample},
    units,
};

/// The library's own default for naming a section in the log.
const LARGE_SECTION_BYTES: u32 = 256 << 10;
/// A section whose changes took less than this in all is not worth rearranging.
const WORTH_SAVING_BYTES: u64 = 8000;

/// A guest is slow if its updates take this long on average, or a third of it and thrice another's.
const SLOW: Micros = 450_000;

/// What sort of trouble some advice is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// This section is over the size setting.
    LargeSection(TypeIndex),
    /// Its bytes change places, as a hash map's do.
    Reordering(TypeIndex),
    /// Each change rewrites much of it.
    CostlyChanges(TypeIndex),
    /// It changed without being marked.
    Unmarked(TypeIndex),
    /// This peer's copy of it differed at an equal revision.
    Diverged(Peer, TypeIndex),
    /// This peer sends this command every frame.
    CommandFlood(Peer, TypeIndex),
    /// This guest's prediction is corrected all the time.
    Corrections(Peer),
    /// Updates take long to reach this guest.
    SlowGuest(Peer),
}

/// One thing to fix.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// What it is about.
    pub finding: Finding,
    /// What is wrong, in a few words.
    pub title: String,
    /// The figures that show it.
    pub evidence: String,
    /// What to do.
    pub remedy: &'static str,
    /// A moment at which it can be seen.
    pub at: Micros,
}

impl std::fmt::Display for Advice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}. {} {}", self.title, self.evidence, self.remedy)
    }
}

impl Model {
    /// What to fix, the gravest first.
    pub fn advice(&self) -> Vec<Advice> {
        [self.advice_on_correctness(), self.advice_on_sections(), self.advice_on_players()].concat()
    }

    fn type_name(&self, index: TypeIndex) -> &str {
        self.manifest().map_or("?", |manifest| manifest.name_of(index))
    }

    /// In a guest's trace the link is named for the host, and what happens on it is the guest's doing.
    fn doer(&self, peer: Peer) -> String {
        if self.viewpoint == Viewpoint::Guest { "This guest".into() } else { self.peer_name(peer) }
    }

    fn advice_on_correctness(&self) -> Vec<Advice> {
        let diverged =
            self.evidence.diverged.iter().map(|(&(peer, section), &(count, at))| Advice {
                finding: Finding::Diverged(peer, section),
                title: format!("A copy of `{}` diverged", self.type_name(section)),
                evidence: format!(
                    "{}'s differed from the host's at an equal revision {}, first at {}.",
                    self.doer(peer),
                    units::times(count),
                    units::moment(at)
                ),
                remedy: "It was sent again whole. Suspect that machine's memory or build.",
                at,
            });

        let unmarked = self.evidence.unmarked.iter().map(|(&section, &(count, at))| Advice {
            finding: Finding::Unmarked(section),
            title: format!("`{}` changes without being marked", self.type_name(section)),
            evidence: format!(
                "The sweep found that {}, first at {}, so guests got it seconds late.",
                units::times(count),
                units::moment(at)
            ),
            remedy: "Change it through `edit`, and not through a lock or a cell inside it.",
            at,
        });
        diverged.chain(unmarked).collect()
    }

    fn advice_on_sections(&self) -> Vec<Advice> {
        let mut advice = Vec::new();
        for (&section, figures) in &self.sections.figures {
            let name = self.type_name(section);
            let (largest, at) = figures.largest;
            let is_sent = self
                .manifest()
                .and_then(|manifest| manifest.get(section))
                .is_some_and(|info| info.kind != TypeKind::Section(Scope::HostOnly));
            let costly = self.evidence.costly.get(&section).filter(|costly| {
                is_sent
                    && costly.count * 4 >= figures.changes
                    && figures.change_bytes >= WORTH_SAVING_BYTES
            });

            if let Some((count, Sample { entry, values, reordered })) =
                costly.and_then(|costly| Some((costly.count, costly.sample.clone()?)))
            {
                let at = entry.at;
                let revision = entry.number().unwrap_or(0);
                let [bytes, raw_bytes, in_all] =
                    [entry.bytes.into(), entry.raw_bytes.into(), figures.change_bytes as f64]
                        .map(units::bytes);
                let what = values
                    .map(|values| format!(" to change {}", units::count(values as u64, "value")))
                    .unwrap_or_default();

                let evidence = format!(
                    "Revision {revision} took {bytes} of its {raw_bytes}{what}. {count} of its {} changes were as costly, and all took {in_all} for each guest.",
                    figures.changes
                );
                advice.push(match reordered {
                    Some(path) => Advice {
                        finding: Finding::Reordering(section),
                        title: format!("The bytes of `{}` reorder", Change::path_to(name, &path).trim_end_matches('.')),
                        evidence,
                        remedy: "Use a `BTreeMap` or a sorted list, so that what is unchanged \
                                 stays in place.",
                        at,
                    },
                    None => Advice {
                        finding: Finding::CostlyChanges(section),
                        title: format!("Each change rewrites much of `{name}`"),
                        evidence,
                        remedy: "Change it less often, round its numbers, or move what changes all the time into actors.",
                        at,
                    },
                });
            }

            if largest > LARGE_SECTION_BYTES || self.evidence.oversized.contains(&section) {
                advice.push(Advice {
                    finding: Finding::LargeSection(section),
                    title: format!("`{name}` is too large"),
                    evidence: format!(
                        "It reached {} at {}, and all of it is encoded again for each of its {}.",
                        units::bytes(largest.into()),
                        units::moment(at),
                        units::count(figures.changes, "change")
                    ),
                    remedy: "Split it by what changes together, or make its parts dormant actors.",
                    at,
                });
            }
        }
        advice
    }

    fn advice_on_players(&self) -> Vec<Advice> {
        let floods = self.evidence.commands.iter().filter_map(|(&(peer, command), streak)| {
            let (words, at) = streak.words(COMMAND_FLOOD)?;
            let title = format!("`{}` is sent every frame", self.type_name(command));
            let evidence = format!("{} sent {words}.", self.doer(peer));
            let remedy = "Send it when something changes, or make it part of the pawn's input.";
            Some(Advice {
                finding: Finding::CommandFlood(peer, command),
                title,
                evidence,
                remedy,
                at,
            })
        });

        let corrections = self.evidence.corrections.iter().filter_map(|(&peer, (streak, largest))| {
            let (words, at) = streak.words(CORRECTION_FLOOD)?;
            let title = format!("{} is corrected all the time", self.doer(peer));
let evidence = format!("There were {words}, the largest of {largest:.0} cm.");
            let remedy = "The host moves the pawn outside its `step`, or `step` reads something \
             that guests do not have.";
            Some(Advice { finding: Finding::Corrections(peer), title, evidence, remedy, at })
        });

        let mean = |lateness: &Lateness| {
            (lateness.count >= 5).then(|| (lateness.total / u128::from(lateness.count)) as Micros)
        };
        let quickest = self
            .evidence
            .lateness
            .iter()
            .filter_map(|(&peer, lateness)| Some((mean(lateness)?, peer)))
            .min();

        let slow = self.evidence.lateness.iter().filter_map(|(&peer, lateness)| {
            let (took, at) = lateness.worst;
            let (best, other) = quickest?;
            let mean =
                mean(lateness).filter(|mean| *mean >= SLOW || *mean >= (SLOW / 3).max(3 * best))?;

            let beside = if other == peer {
                String::new()
            } else {
                format!(" {}'s take {}.", self.peer_name(other), units::span(best))
            };

            let evidence = format!(
                "Its updates take {} on average, and took {} at {}.{beside}",
                units::span(mean),
                units::span(took),
                units::moment(at)
            );

            let remedy = "See its link: a long round trip, loss or queued bytes tell the network \
             from a machine that stalls.";
            Some(Advice {
                finding: Finding::SlowGuest(peer),
                title: format!("{} is slow", self.peer_name(peer)),
                evidence,
                remedy,
                at,
            })
        });
        slow.chain(floods).chain(corrections).collect()
    }
}
