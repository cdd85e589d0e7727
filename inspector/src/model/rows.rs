//! The table of where the bytes went. Rows keep the order of their names, so they hold still.

use std::collections::BTreeMap;

use partyline_net::{
    Manifest, Scope, TypeKind,
    trace::{Peer, Revision, Topic},
};

use super::Model;

/// Which part of the table a row is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Group {
    Sections,
    Actors,
    Commands,
    Events,
    Session,
}

/// What is known of a section apart from its traffic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SectionFigures {
    /// Its latest size, before deltas and compression.
    pub raw_bytes: u32,
    /// How often it has changed in this trace. A per-player section counts everyone's.
    pub changes: u64,
    /// The size of its latest change as it travels.
    pub last_change_bytes: Option<u32>,
}

impl SectionFigures {
    pub(super) fn add(&mut self, revision: &Revision) {
        self.raw_bytes = revision.raw_bytes;
        if !revision.is_baseline {
            (self.changes, self.last_change_bytes) =
                (self.changes + 1, Some(revision.encoded_bytes));
        }
    }
}

/// One thing that bytes were spent on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// What it is.
    pub topic: Topic,
    /// Which part of the table it is in.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// Its bytes in both directions since the trace began.
    pub total_bytes: u64,
    /// For a section: who gets it, and its own figures.
    pub section: Option<(Scope, SectionFigures)>,
}

/// A topic's group and name.
pub fn describe_topic(manifest: &Manifest, topic: Topic) -> (Group, &str) {
    match topic {
        Topic::Declared(index) => {
            let group = match manifest.get(index).map(|info| info.kind) {
                Some(TypeKind::Section(_)) => Group::Sections,
                Some(TypeKind::Command | TypeKind::PrivateCommand) => Group::Commands,
                Some(TypeKind::Event) => Group::Events,
                _ => Group::Actors,
            };
            (group, manifest.name_of(index))
        }
        Topic::Input => (Group::Actors, "input"),
        Topic::Results => (Group::Commands, "results"),
        Topic::Repeats => (Group::Session, "repeats"),
        Topic::Feed => (Group::Session, "observer feed"),
        Topic::Framing => (Group::Session, "framing"),
        _ => (Group::Session, "lobby and chat"),
    }
}

impl Model {
    /// Every section, and everything else that has cost any bytes, for one peer or all.
    pub fn rows(&self, peer: Option<Peer>) -> Vec<Row> {
        let Some(manifest) = self.manifest() else { return Vec::new() };
        let sections =
            manifest.types().filter(|(_, info)| matches!(info.kind, TypeKind::Section(_)));
        let mut totals: BTreeMap<_, u64> =
            sections.map(|(index, _)| (Topic::Declared(index), 0)).collect();
        for (&(topic, other, _), bytes) in &self.totals {
            *totals.entry(topic).or_default() +=
                if peer.is_none_or(|peer| peer == other) { *bytes } else { 0 };
        }
        let row = |(topic, total_bytes)| {
            let (group, name) = describe_topic(manifest, topic);
            let section = match topic {
                Topic::Declared(index) => match manifest.get(index).map(|info| info.kind) {
                    Some(TypeKind::Section(scope)) => {
                        Some((scope, self.sections.get(&index).copied().unwrap_or_default()))
                    }
                    _ => None,
                },
                _ => None,
            };
            Row { topic, group, name: name.into(), total_bytes, section }
        };
        let mut rows: Vec<_> = totals.into_iter().map(row).collect();
        rows.sort_by(|a, b| (a.group, &a.name).cmp(&(b.group, &b.name)));
        rows
    }
}
