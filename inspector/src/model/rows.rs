//! The table of where the bytes went, and two of them side by side.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{Layer, Manifest, TypeKind, trace::Topic};

use super::{Category, Filter, Micros, Model, SECOND, Sums, series::seconds};

/// What sort of thing a row is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Group {
    /// The game's sections.
    Sections,
    /// Its actors, and movement input.
    Actors,
    /// Its commands, and their results.
    Commands,
    /// Its events.
    Events,
    /// The two streams of battles.
    Battles,
    /// A launched game's ports.
    Ports,
    /// The calls and messages of a game that is not built on the library.
    Calls,
    /// The library's own messages.
    Session,
    /// What is left of the socket's bytes.
    Transport,
}

impl Group {
    /// A stable word for one of its rows, such as `section`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Sections => "section",
            Self::Actors => "actor",
            Self::Commands => "command",
            Self::Events => "event",
            Self::Battles => "battle",
            Self::Ports => "port",
            Self::Calls => "call",
            Self::Session => "session",
            Self::Transport => "transport",
        }
    }
}

/// One thing that bytes were spent on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// What it is.
    pub category: Category,
    /// Its sort.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// Its sizes.
    pub sums: Sums,
    /// The part of those in steady play, which leaves out joining and observers.
    pub steady: Sums,
}

/// Where the bytes of a time range went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The range, widened to whole readings of the socket.
    pub time: Range<Micros>,
    /// Every section and port, and everything else that cost anything, by group and name.
    pub rows: Vec<Row>,
    /// How many packets met the socket.
    pub packets: u64,
    /// Bytes that the emulator dropped before they reached the socket. They are in no row.
    pub dropped_bytes: u64,
    /// Bytes that were still waiting to be sent at the end. They are in no row.
    pub waiting_bytes: u64,
    /// For how long at least one guest was in steady play.
    pub steady_time: Micros,
    /// The same for each guest, added up.
    pub guest_time: Micros,
}

impl Table {
    /// The rows' bytes on the wire.
    pub fn total(&self) -> u64 {
        self.rows.iter().map(|row| row.sums.wire).sum()
    }

    /// So many bytes over the range, as bytes a second.
    pub fn rate(&self, bytes: u64) -> f64 {
        bytes as f64 / seconds(&self.time)
    }

    /// The rows' bytes in steady play.
    pub fn steady_total(&self) -> u64 {
        self.rows.iter().map(|row| row.steady.wire).sum()
    }

    /// The bytes that were spent on observers.
    pub fn observers_total(&self) -> u64 {
        self.rows.iter().filter(|row| row.category.is_of_observers()).map(|row| row.sums.wire).sum()
    }

    /// The bytes of joining and leaving, and of callers who were never let in.
    pub fn joining_total(&self) -> u64 {
        self.total() - self.steady_total() - self.observers_total()
    }

    /// So many bytes of steady play, as bytes a second. It is 0 if there was none.
    pub fn steady_rate(&self, bytes: u64) -> f64 {
        per_second(bytes, self.steady_time)
    }

    /// The same for one guest, as a mean over them.
    pub fn guest_rate(&self, bytes: u64) -> f64 {
        per_second(bytes, self.guest_time)
    }

    /// A row's bytes a second, by themselves and with what they cause. Observers have no part in
    /// steady play, so their rows' rates are over the whole range.
    pub fn rates_of(&self, row: &Row) -> [f64; 2] {
        if row.category.is_of_observers() {
            [self.rate(row.sums.wire); 2]
        } else {
            [row.steady.wire, row.steady.full_cost()].map(|bytes| self.steady_rate(bytes))
        }
    }

    /// The same of a field.
    pub fn rates_of_field(&self, field: &super::FieldRow) -> [f64; 2] {
        [0, field.steady_caused].map(|caused| self.steady_rate(field.steady_bytes + caused))
    }

    /// The row of an account.
    pub fn row(&self, category: Category) -> Option<&Row> {
        self.rows.iter().find(|row| row.category == category)
    }
}

fn per_second(bytes: u64, time: Micros) -> f64 {
    if time == 0 { 0.0 } else { bytes as f64 * SECOND as f64 / time as f64 }
}

/// A topic's group and name.
pub fn describe_topic(manifest: &Manifest, topic: Topic) -> (Group, &str) {
    match topic {
        Topic::Declared(index) => {
            let group = match manifest.get(index).map(|info| info.kind) {
                Some(TypeKind::Section(_)) => Group::Sections,
                Some(TypeKind::Command | TypeKind::PrivateCommand) => Group::Commands,
                Some(TypeKind::Event) => Group::Events,
                Some(TypeKind::Port(_)) => Group::Ports,
                Some(TypeKind::Foreign(Layer::Transport)) => Group::Transport,
                Some(TypeKind::Foreign(_)) => Group::Calls,
                _ => Group::Actors,
            };
            (group, manifest.name_of(index))
        }
        Topic::Input => (Group::Actors, "input"),
        Topic::DormantActors => (Group::Actors, "dormant, at join"),
        Topic::Results => (Group::Commands, "results"),
        Topic::BattleStream => (Group::Battles, "battle stream"),
        Topic::ActionStream => (Group::Battles, "action stream"),
        Topic::Repeats => (Group::Session, "repeats"),
        Topic::Feed => (Group::Session, "observer feed"),
        Topic::Timings => (Group::Session, "timing reports"),
        Topic::Splitting => (Group::Transport, "split packets"),
        Topic::Iroh => (Group::Transport, "iroh"),
        Topic::Framing => (Group::Session, "framing"),
        _ => (Group::Session, "lobby and chat"),
    }
}

impl Model {
    /// An account's group and name.
    pub fn describe(&self, category: Category) -> (Group, &str) {
        match (category, self.manifest()) {
            (Category::Topic(Topic::Session), _) if self.origin.is_some() => {
                (Group::Calls, "rows past the limit")
            }
            (Category::Overhead, _) if self.origin.is_some() => (Group::Transport, "in no message"),
            (Category::Topic(topic), Some(manifest)) => describe_topic(manifest, topic),
            (Category::ObserversState, _) => (Group::Session, "observers' state"),
            (Category::ObserversOverhead, _) => (Group::Transport, "observers' overhead"),
            (Category::Strangers, _) => (Group::Transport, "before admission"),
            (Category::DroppedOnArrival, _) => (Group::Transport, "emulator loss"),
            (Category::Headers, _) => (Group::Transport, "IP and UDP"),
            _ => (Group::Transport, "QUIC overhead"),
        }
    }

    /// Where the bytes of a time range went. With the default filter the rows' `wire` sizes add up
    /// to exactly the UDP payload bytes on the socket.
    pub fn table(&self, time: Range<Micros>, filter: Filter) -> Table {
        let ledger = &self.ledger.series;
        let passing = self.passing(filter);
        let covered = ledger.covering(&time);
        let types = self.manifest().into_iter().flat_map(Manifest::types);
        let sections =
            types.filter(|(_, info)| matches!(info.kind, TypeKind::Section(_) | TypeKind::Port(_)));
        let mut accounts: BTreeMap<_, [Sums; 2]> = sections
            .map(|(index, _)| (Category::Topic(Topic::Declared(index)), Default::default()))
            .collect();

        let mut table = Table {
            time: ledger.time_of(&covered),
            steady_time: 0,
            guest_time: 0,
            rows: Vec::new(),
            packets: 0,
            dropped_bytes: 0,
            waiting_bytes: 0,
        };

        let at_the_end = ledger.sums(covered.end.saturating_sub(1)..covered.end);
        for (number, (sums, &column)) in
            ledger.sums(covered).into_iter().zip(&ledger.columns).enumerate()
        {
            match column.category {
                Category::SteadyTime => {
                    if column.peer == filter.peer {
                        table.steady_time += sums.wire;
                    }
                    if column.peer.is_some_and(|peer| filter.peer.is_none_or(|only| only == peer)) {
                        table.guest_time += sums.wire;
                    }
                }
                _ if !filter.has_way(column) => {}
                Category::Headers => table.packets += sums.count,
                Category::DroppedBeforeSending => table.dropped_bytes += sums.wire,
                Category::Waiting => table.waiting_bytes += at_the_end[number].wire,
                _ => {}
            }

            if passing[number] && sums != Sums::default() {
                let [all, steady] = accounts.entry(column.category).or_default();
                *all += sums;
                if column.is_steady {
                    *steady += sums;
                }
            }
        }

        let row = |(category, [sums, steady]): (_, [Sums; 2])| {
            let (group, name) = self.describe(category);
            Row { category, group, name: name.into(), sums, steady }
        };
        table.rows = accounts.into_iter().map(row).collect();
        table.rows.sort_by(|a, b| (a.group, &a.name).cmp(&(b.group, &b.name)));
        table
    }

    /// Why a comparison with an earlier trace may mislead, if there is a reason.
    pub fn comparison_caveat(&self, earlier: &Self) -> Option<String> {
        match self.manifest().zip(earlier.manifest()) {
            Some((ours, theirs)) if ours.game_id != theirs.game_id => {
                Some(format!("The earlier capture is of another game: {}.", theirs.game_name))
            }
            _ if [self, earlier].iter().any(|model| model.whole_table().guest_time == 0) => Some(
                "One of the captures has no steady play to compare: nobody had finished joining."
                    .into(),
            ),
            _ => earlier
                .is_incomplete()
                .then(|| "The earlier capture was cut short or is damaged.".into()),
        }
    }

    /// The table of the whole trace and the whole socket.
    pub fn whole_table(&self) -> Table {
        self.table(0..Micros::MAX, Filter::default())
    }
}

/// One row of two traces, in bytes a second of steady play for each guest. So their lengths, their
/// numbers of guests and their observers may differ.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Its sort.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// Its rate in the trace that is compared against.
    pub before: f64,
    /// Its rate in this one.
    pub after: f64,
}

/// The guests who are in both traces, each with their bytes a second of steady play before and after.
pub fn compare_guests<'a>(before: &Model, after: &'a Model) -> Vec<(&'a str, [f64; 2])> {
    let rates = |guest: &'a super::PeerTotals| {
        let earlier =
            before.peers().find(|other| other.name == guest.name && !other.is_observer)?;
        Some((guest.name.as_str(), [earlier.steady_rate()?, guest.steady_rate()?]))
    };
    after.peers().filter_map(rates).collect()
}

/// Rows matched by group and name, the largest change first.
pub fn compare(before: &Table, after: &Table) -> Vec<Comparison> {
    let mut rates: BTreeMap<_, [f64; 2]> = BTreeMap::new();
    for (side, table) in [before, after].into_iter().enumerate() {
        for row in table.rows.iter().filter(|row| row.steady.wire > 0) {
            rates.entry((row.group, row.name.clone())).or_default()[side] +=
                table.guest_rate(row.steady.wire);
        }
    }

    let mut rows: Vec<_> = rates
        .into_iter()
        .map(|((group, name), [before, after])| Comparison { group, name, before, after })
        .collect();
    rows.sort_by(|a, b| (b.after - b.before).abs().total_cmp(&(a.after - a.before).abs()));
    rows
}
