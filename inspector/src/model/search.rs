//! The message list's filter, and a search that takes a bounded time on each frame.

use std::{collections::HashMap, ops::Range};

use partyline_net::trace::{Direction, Peer, Topic};

use super::{Category, Entry, EntryId, EntryKind, Micros, Model};

const ENTRIES_PER_STEP: u64 = 100_000;
const MOST_MATCHES: usize = 4 << 20;

#[derive(Debug, Clone, PartialEq)]
enum Term {
    Peer(String),
    Direction(Direction),
    Kind(String),
    Name(String),
    Size(Range<u64>),
    /// A peer, a kind or a name.
    Any(String),
}

/// A filter, such as `peer:bo dir:in kind:command name:use size>20 -framing`. Every term must
/// hold, and one that starts with a minus must not.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query(Vec<(Term, bool)>);

impl std::str::FromStr for Query {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // "size > 20" and "peer: bo" mean what they would without the spaces.
        let text = [" >", " <", " =", "> ", "< ", "= ", ": "]
            .iter()
            .fold(text.to_lowercase(), |text, gap| text.replace(gap, gap.trim()));

        let mut is_quoted = false;
        let words = text.split(|letter: char| {
            is_quoted ^= letter == '"';
            letter.is_whitespace() && !is_quoted
        });

        let term = |word: &str| {
            let (word, is_wanted) =
                word.strip_prefix('-').map_or((word, true), |rest| (rest, false));
            parse_term(&word.replace('"', "")).map(|term| (term, is_wanted))
        };
        words.filter(|word| !word.is_empty()).map(term).collect::<Result<_, _>>().map(Self)
    }
}

fn parse_term(word: &str) -> Result<Term, String> {
    let direction = |word| match word {
        "in" | "received" => Some(Direction::Received),
        "out" | "sent" => Some(Direction::Sent),
        _ => None,
    };

    let comparison = word
        .strip_prefix("size")
        .filter(|rest| rest.starts_with([':', '>', '<', '=']))
        .or(Some(word).filter(|word| word.starts_with(['>', '<'])));
    if let Some(comparison) = comparison.map(|comparison| comparison.trim_start_matches(':')) {
        let digits = comparison.trim_start_matches(['>', '<', '=']);
        let (number, unit) = digits
            .trim_end_matches('b')
            .strip_suffix('k')
            .map_or((digits.trim_end_matches('b'), 1.0), |number| (number, 1000.0));
        let size = number
            .parse::<f64>()
            .ok()
            .filter(|size| (0.0..1e12).contains(size))
            .map(|size| (size * unit) as u64);

        return match (&comparison[..comparison.len() - digits.len()], size) {
            (">", Some(size)) => Ok(Term::Size(size + 1..u64::MAX)),
            (">=", Some(size)) => Ok(Term::Size(size..u64::MAX)),
            ("<", Some(size)) => Ok(Term::Size(0..size)),
            ("<=", Some(size)) => Ok(Term::Size(0..size + 1)),
            ("" | "=", Some(size)) => Ok(Term::Size(size..size + 1)),
            _ => Err("A size is a number of bytes, as in size>100 or size<2k.".into()),
        };
    }

    Ok(match word.split_once(':') {
        Some(("peer", name)) => Term::Peer(name.into()),
        Some(("kind", kind)) => Term::Kind(kind.into()),
        Some(("name", name)) => Term::Name(name.into()),
        Some(("dir" | "direction", way)) => {
            Term::Direction(direction(way).ok_or("A direction is in or out.")?)
        }
        Some((key, _)) => {
            return Err(format!("There is no filter `{key}`. Use peer, dir, kind, name or size."));
        }
        None => direction(word).map_or(Term::Any(word.into()), Term::Direction),
    })
}

impl Model {
    /// A word for what an entry is, such as `section` or `refused`.
    pub fn kind_of(&self, entry: &Entry) -> &'static str {
        match entry.kind {
            EntryKind::Message(_) => self.describe(Category::Topic(entry.topic)).0.word(),
            EntryKind::Revision => "revision",
            EntryKind::Baseline => "baseline",
            EntryKind::Applied => "applied",
            EntryKind::Refused => "refused",
        }
    }

    /// Whether an entry passes every term that does not depend on its size.
    fn is_of_the_sort(&self, query: &Query, entry: &Entry) -> bool {
        let name = self.describe(Category::Topic(entry.topic)).1.to_lowercase();
        let peer = entry.peer.map(|peer| self.peer_name(peer).to_lowercase()).unwrap_or_default();
        let slot = entry.peer.and_then(Peer::slot).map(|slot| slot.to_string());
        let is_kind = |word: &str| {
            self.kind_of(entry)
                .starts_with(word.strip_suffix('s').filter(|rest| !rest.is_empty()).unwrap_or(word))
        };

        query.0.iter().all(|(term, is_wanted)| match term {
            Term::Size(_) => true,
            Term::Peer(word) => *is_wanted == (peer.contains(word) || slot.as_ref() == Some(word)),
            Term::Direction(direction) => {
                *is_wanted == (entry.kind == EntryKind::Message(*direction))
            }
            Term::Kind(word) => *is_wanted == is_kind(word),
            Term::Name(word) => *is_wanted == name.contains(word),
            Term::Any(word) => {
                *is_wanted == (name.contains(word) || peer.contains(word) || is_kind(word))
            }
        })
    }
}

/// The entries of a time range that pass a filter. Keep it from frame to frame.
#[derive(Debug, Default)]
pub struct Search {
    made_for: Option<(u64, Query, Option<Peer>, EntryId)>,
    /// The entries to look at, and the first that has not been.
    all: Range<EntryId>,
    next: EntryId,
    /// None while nothing is filtered out.
    matches: Option<Vec<EntryId>>,
    verdicts: HashMap<(Topic, Option<Peer>, EntryKind), bool>,
}

impl Search {
    /// Searches on for a few milliseconds at most.
    pub fn advance(
        &mut self,
        model: &Model,
        query: &Query,
        peer: Option<Peer>,
        time: Range<Micros>,
    ) {
        let all = model.entries_in(time);
        let wanted = Some((model.generation(), query.clone(), peer, all.start));
        if self.made_for != wanted || all.end < self.next {
            let matches = (!query.0.is_empty() || peer.is_some()).then(Vec::new);
            *self = Self { made_for: wanted, next: all.start, matches, ..Self::default() };
        }

        self.all = all;
        let Some(matches) = &mut self.matches else { return self.next = self.all.end };
        let ids = self.next..self.all.end.min(self.next + ENTRIES_PER_STEP);
        self.next = ids.end;

        for (id, entry) in ids.filter_map(|id| Some((id, model.entry(id)?))) {
            let fits = |(term, is_wanted): &(Term, bool)| {
                !matches!(
                    term,
                    Term::Size(sizes) if sizes.contains(&entry.bytes.into()) != *is_wanted
                )
            };
            let passes = (peer.is_none() || entry.peer == peer)
                && query.0.iter().all(fits)
                && *self
                    .verdicts
                    .entry((entry.topic, entry.peer, entry.kind))
                    .or_insert_with(|| model.is_of_the_sort(query, entry));

            if passes && matches.len() < MOST_MATCHES {
                matches.push(id);
            }
        }
    }

    /// How much of the range has been searched, from 0 to 1.
    pub fn progress(&self) -> f32 {
        if self.next == self.all.end {
            1.0
        } else {
            (self.next - self.all.start) as f32 / (self.all.end - self.all.start) as f32
        }
    }

    /// How many have been found.
    pub fn count(&self) -> usize {
        self.matches.as_ref().map_or((self.all.end - self.all.start) as usize, Vec::len)
    }

    /// The one at this position, in the order of time.
    pub fn get(&self, position: usize) -> Option<EntryId> {
        self.matches.as_ref().map_or(
            Some(self.all.start + position as u64).filter(|id| *id < self.all.end),
            |matches| matches.get(position).copied(),
        )
    }

    /// The position of the first that is this entry or a later one.
    pub fn position_of(&self, id: EntryId) -> usize {
        self.matches.as_ref().map_or(id.saturating_sub(self.all.start) as usize, |matches| {
            matches.partition_point(|other| *other < id)
        })
    }
}
