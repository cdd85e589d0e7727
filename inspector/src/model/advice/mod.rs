//! What to fix, in words, with the evidence for it.

mod calls;
mod fields;
mod joining;
mod players;

use partyline_net::{
    FieldId, TypeIndex,
    trace::{Peer, Viewpoint},
};

use super::{Filter, Micros, Model, units};

/// Names past this many are counted.
const NAMES_LISTED: usize = 3;

/// What sort of trouble some advice is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// This section is over the size setting, and keeps changing.
    LargeSection(TypeIndex),
    /// The elements of one of its lists or maps change places, as a hash map's do.
    Reordering(TypeIndex),
    /// Each change rewrites much of one of its fields.
    CostlyChanges(TypeIndex),
    /// One of its fields changes on every tick.
    EveryTick(TypeIndex),
    /// A float in this section or kind of actor jitters in its low bits.
    FloatNoise(TypeIndex),
    /// A field of this command or event is always the same.
    Constant(TypeIndex),
    /// This section makes joining slow. With none, the dormant actors do.
    HeavyJoin(Option<TypeIndex>),
    /// This section changed without being marked.
    Unmarked(TypeIndex),
    /// Copies of it differed at an equal revision.
    Diverged(TypeIndex),
    /// This command is sent every frame.
    CommandFlood(TypeIndex),
    /// Predictions are corrected all the time, this guest's the most.
    Corrections(Peer),
    /// Updates take long to reach some guests, this one the longest.
    SlowGuest(Peer),
    /// This guest took long to join, and the world's size was not why.
    SlowJoin(Peer),
    /// The recording machine's session stalls.
    Stalls,
    /// This call of another engine keeps carrying the same value.
    RepeatedValue(TypeIndex),
    /// This call of another engine is sent reliably on every frame.
    ReliableFlood(TypeIndex),
    /// Another engine's packets stop now and then, this peer's for the longest.
    Pauses(Peer),
}

impl Finding {
    /// A stable word for scripts, such as `every_tick`.
    pub fn word(self) -> &'static str {
        match self {
            Self::LargeSection(_) => "large_section",
            Self::Reordering(_) => "reordering",
            Self::CostlyChanges(_) => "costly_changes",
            Self::EveryTick(_) => "every_tick",
            Self::FloatNoise(_) => "float_noise",
            Self::Constant(_) => "constant",
            Self::HeavyJoin(_) => "heavy_join",
            Self::Unmarked(_) => "unmarked",
            Self::Diverged(_) => "diverged",
            Self::CommandFlood(_) => "command_flood",
            Self::Corrections(_) => "corrections",
            Self::SlowGuest(_) => "slow_guest",
            Self::SlowJoin(_) => "slow_join",
            Self::Stalls => "stalls",
            Self::RepeatedValue(_) => "repeated_value",
            Self::ReliableFlood(_) => "reliable_flood",
            Self::Pauses(_) => "pauses",
        }
    }
}

/// One thing to fix.
#[derive(Debug, Clone, PartialEq)]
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
    /// What the fix would save on the socket, for all guests together, if it saves bytes.
    pub bytes_per_second: Option<f64>,
    /// What it would save each time that someone joins, if that is when it costs.
    pub bytes_per_join: Option<u64>,
    /// The costliest field that it names.
    pub field: Option<FieldId>,
}

impl Advice {
    fn new(
        finding: Finding,
        title: String,
        evidence: String,
        remedy: &'static str,
        at: Micros,
    ) -> Self {
        Self {
            finding,
            title,
            evidence,
            remedy,
            at,
            bytes_per_second: None,
            bytes_per_join: None,
            field: None,
        }
    }

    fn saving(self, bytes_per_second: f64) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }

    /// What the fix would save, as a sentence.
    pub fn saving_in_words(&self) -> Option<String> {
        let rate = units::rate(self.bytes_per_second?);

        Some(match self.bytes_per_join {
            Some(bytes) => format!(
                "Fixing it would save about {} for each join, which is {rate} over this trace.",
                units::bytes(bytes as f64)
            ),
            None => format!("Fixing it would save about {rate}."),
        })
    }
}

impl std::fmt::Display for Advice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}. {} {}", self.title, self.evidence, self.remedy)?;
        self.saving_in_words().map_or(Ok(()), |words| write!(formatter, " {words}"))
    }
}

/// Such as `Bo, Cy and Di`, or `Bo, Cy, Di and 5 more`.
fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<_> = names.into_iter().collect();
    if names.len() > NAMES_LISTED + 1 {
        let more = names.split_off(NAMES_LISTED).len();
        names.push(format!("{more} more"));
    }

    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

impl Model {
    /// What to fix. What would save the most comes first, and what saves no bytes after that.
    pub fn advice(&self) -> Vec<Advice> {
        let table = self.whole_table();
        let fields = self.fields(&table, Filter::default());
        let mut advice = [
            self.advice_on_correctness(),
            self.advice_on_stalls(),
            self.advice_on_fields(&table, &fields),
            self.advice_on_joining(&table),
            self.advice_on_floods(&table),
            self.advice_on_calls(&table),
            self.advice_on_pauses(&table),
            self.advice_on_guests(),
            self.advice_on_sizes(),
        ]
        .concat();

        let saving = |advice: &Advice| advice.bytes_per_second.unwrap_or(-1.0);
        advice.sort_by(|a, b| saving(b).total_cmp(&saving(a)));
        advice
    }

    fn type_name(&self, index: TypeIndex) -> &str {
        self.manifest().map_or("?", |manifest| manifest.name_of(index))
    }

    /// In a guest's trace the link is named for the host, and what happens on it is the guest's doing.
    pub(super) fn doer(&self, peer: Peer) -> String {
        if self.viewpoint == Viewpoint::Guest { "This guest".into() } else { self.peer_name(peer) }
    }

    fn advice_on_correctness(&self) -> Vec<Advice> {
        let diverged = self.evidence.diverged.iter().map(|(&section, (peers, count, at))| {
            Advice::new(
                Finding::Diverged(section),
                format!("A copy of `{}` diverged", self.type_name(section)),
                format!(
                    "It differed from the host's at an equal revision {}, first at {}, for {}.",
                    units::times(*count),
                    units::moment(*at),
                    listed(peers.iter().map(|peer| self.doer(*peer)))
                ),
                "It was sent again whole. Suspect that machine's memory or build.",
                *at,
            )
        });

        let unmarked = self.evidence.unmarked.iter().map(|(&section, &(count, at))| {
            Advice::new(
                Finding::Unmarked(section),
                format!("`{}` changes without being marked", self.type_name(section)),
                format!(
                    "The sweep found that {}, first at {}, so guests got it seconds late.",
                    units::times(count),
                    units::moment(at)
                ),
                "Change it through `edit`, and not through a lock or a cell inside it.",
                at,
            )
        });
        diverged.chain(unmarked).collect()
    }
}
