//! What differs between two values of a section.

use std::collections::HashMap;

use partyline_net::Field;

const MOST_CHANGES: usize = 1000;
const VALUE_CHARS: usize = 80;

/// One difference. A path is like `members[2].health`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Change {
    /// The value at this path changed from one text to another.
    Set { path: String, from: String, to: String },
    /// This value is new.
    Added { path: String, value: String },
    /// This value is gone.
    Removed { path: String, value: String },
    /// What it holds is in another order, as in a hash map that was rebuilt.
    Reordered { path: String },
}

impl Change {
    /// Where it is.
    pub fn path(&self) -> &str {
        let (Self::Set { path, .. }
        | Self::Added { path, .. }
        | Self::Removed { path, .. }
        | Self::Reordered { path }) = self;
        path
    }

    /// What happened there.
    pub fn words(&self) -> String {
        match self {
            Self::Set { from, to, .. } => format!("{from} to {to}"),
            Self::Added { value, .. } => format!("added: {value}"),
            Self::Removed { value, .. } => format!("removed: {value}"),
            Self::Reordered { .. } => "reordered".into(),
        }
    }

    /// The path of a field inside the one at `parent`.
    pub(crate) fn path_to(parent: &str, name: &str) -> String {
        if parent.is_empty() || name.starts_with('[') {
            format!("{parent}{name}")
        } else {
            format!("{parent}.{name}")
        }
    }
}

/// The differences, a thousand at most.
pub fn changes(before: &Field, after: &Field) -> Vec<Change> {
    let mut found = Vec::new();
    compare("", before, after, &mut found);
    found.truncate(MOST_CHANGES);
    found
}

fn is_same(a: &Field, b: &Field) -> bool {
    a.value == b.value && a.children == b.children
}

fn compare(path: &str, before: &Field, after: &Field, found: &mut Vec<Change>) {
    let both = |word| before.value.starts_with(word) && after.value.starts_with(word);
    if found.len() >= MOST_CHANGES || is_same(before, after) {
    } else if both("list of ") {
        compare_lists(path, &before.children, &after.children, found);
    } else if both("map of ")
        || before.value == after.value
        || (before.value.ends_with(" bytes") && after.value.ends_with(" bytes"))
    {
        compare_by_name(path, &before.children, &after.children, found);
    } else {
        found.push(Change::Set {
            path: path.into(),
            from: before.summary(VALUE_CHARS),
            to: after.summary(VALUE_CHARS),
        });
    }
}

fn added(path: &str, field: &Field) -> Change {
    Change::Added { path: Change::path_to(path, &field.name), value: field.summary(VALUE_CHARS) }
}

fn removed(path: &str, field: &Field) -> Change {
    Change::Removed { path: Change::path_to(path, &field.name), value: field.summary(VALUE_CHARS) }
}

fn compare_by_name(path: &str, before: &[Field], after: &[Field], found: &mut Vec<Change>) {
    let mut positions: HashMap<_, _> =
        before.iter().enumerate().map(|(at, field)| (field.name.as_str(), at)).collect();
    let pairs: Vec<_> =
        after.iter().map(|field| (positions.remove(field.name.as_str()), field)).collect();
    if !pairs.iter().filter_map(|(at, _)| *at).is_sorted() {
        found.push(Change::Reordered { path: path.into() });
    }

    for (at, field) in pairs {
        match at.map(|at| &before[at]) {
            _ if found.len() >= MOST_CHANGES => return,
            Some(old) if is_same(old, field) => {}
            Some(old) => compare(&Change::path_to(path, &field.name), old, field, found),
            None => found.push(added(path, field)),
        }
    }

    found.extend(
        before
            .iter()
            .filter(|field| positions.contains_key(field.name.as_str()))
            .take(MOST_CHANGES)
            .map(|field| removed(path, field)),
    );
}

/// An element that was put in or taken out moves all that follow, and those have not changed.
fn compare_lists(path: &str, before: &[Field], after: &[Field], found: &mut Vec<Change>) {
    let same = |(a, b): &(&Field, &Field)| is_same(a, b);
    let head = before.iter().zip(after).take_while(same).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(same).count();
    let before = &before[head..before.len() - tail];
    let after = &after[head..after.len() - tail];

    let moved = before.iter().zip(after).filter(|pair| !same(pair)).count();
    if moved > 2 {
        let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
        for (at, field) in before.iter().enumerate().rev() {
            unmatched.entry(field.summary(usize::MAX)).or_default().push(at);
        }

        let matches: Vec<_> = after
            .iter()
            .map(|field| unmatched.get_mut(&field.summary(usize::MAX)).and_then(Vec::pop))
            .collect();
        let new: Vec<_> = after
            .iter()
            .zip(&matches)
            .filter(|(_, at)| at.is_none())
            .map(|(field, _)| field)
            .collect();

        if new.len() < moved / 2 {
            let mut gone: Vec<_> = unmatched.into_values().flatten().collect();
            gone.sort_unstable();
            if !matches.iter().flatten().is_sorted() {
                found.push(Change::Reordered { path: path.into() });
            }

            found.extend(gone.into_iter().take(MOST_CHANGES).map(|at| removed(path, &before[at])));
            return found
                .extend(new.into_iter().take(MOST_CHANGES).map(|field| added(path, field)));
        }
    }

    for (old, new) in before.iter().zip(after).filter(|pair| !same(pair)).take(MOST_CHANGES) {
        compare(&Change::path_to(path, &new.name), old, new, found);
    }

    found.extend(
        before.iter().skip(after.len()).take(MOST_CHANGES).map(|field| removed(path, field)),
    );
    found
        .extend(after.iter().skip(before.len()).take(MOST_CHANGES).map(|field| added(path, field)));
}
