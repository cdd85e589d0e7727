//! The table of where the bytes went, and two of them side by side.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{Manifest, TypeKind, trace::Topic};

use super::{Category, Filter, Micros, Model, SECOND, Sums};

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
}

impl Table {
    /// The rows' bytes on the wire.
    pub fn total(&self) -> u64 {
        self.rows.iter().map(|row| row.sums.wire).sum()
    }

    /// So many bytes over the range, as bytes a second.
    pub fn rate(&self, bytes: u64) -> f64 {
        bytes as f64 * SECOND as f64 / (self.time.end - self.time.start).max(SECOND / 4) as f64
    }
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
            (Category::Topic(topic), Some(manifest)) => describe_topic(manifest, topic),
            (Category::Strangers, _) => (Group::Transport, "before admission"),
            (Category::DroppedOnArrival, _) => (Group::Transport, "emulator loss"),
            (Category::Headers, _) => (Group::Transport, "IP and UDP"),
            _ => (Group::Transport, "QUIC overhead"),
        }
    }

    /// Where the bytes of a time range went. With the default filter the rows' `wire` sizes add up
    /// to exactly the UDP payload bytes on the socket.
    pub fn table(&self, time: Range<Micros>, filter: Filter) -> Table {
        let ledger = &self.ledger;
        let passing = self.passing(filter);
        let covered = ledger.covering(&time);
        let types = self.manifest().into_iter().flat_map(Manifest::types);
        let sections =
            types.filter(|(_, info)| matches!(info.kind, TypeKind::Section(_) | TypeKind::Port(_)));
        let mut accounts: BTreeMap<_, Sums> = sections
            .map(|(index, _)| (Category::Topic(Topic::Declared(index)), Sums::default()))
            .collect();

        let mut table = Table {
            time: ledger.begins(covered.start)..ledger.begins(covered.end),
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
                _ if !filter.has_way(column) => {}
                Category::Headers => table.packets += sums.count,
                Category::DroppedBeforeSending => table.dropped_bytes += sums.wire,
                Category::Waiting => table.waiting_bytes += at_the_end[number].wire,
                _ => {}
            }

            if passing[number] && sums != Sums::default() {
                *accounts.entry(column.category).or_default() += sums;
            }
        }

        let row = |(category, sums)| {
            let (group, name) = self.describe(category);
            Row { category, group, name: name.into(), sums }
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

/// One row of two traces, in bytes a second so that their lengths may differ.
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

/// Rows matched by group and name, the largest change first.
pub fn compare(before: &Table, after: &Table) -> Vec<Comparison> {
    let mut rates: BTreeMap<_, [f64; 2]> = BTreeMap::new();
    for (side, table) in [before, after].into_iter().enumerate() {
        for row in table.rows.iter().filter(|row| row.sums.wire > 0) {
            rates.entry((row.group, row.name.clone())).or_default()[side] +=
                table.rate(row.sums.wire);
        }
    }

    let mut rows: Vec<_> = rates
        .into_iter()
        .map(|((group, name), [before, after])| Comparison { group, name, before, after })
        .collect();
    rows.sort_by(|a, b| (b.after - b.before).abs().total_cmp(&(a.after - a.before).abs()));
    rows
}
