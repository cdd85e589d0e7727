//! How each field behaves in steady play. Advice rests on this.

use std::collections::BTreeMap;

use partyline_net::{FieldId, TypeIndex};

use super::diff::FieldChange;
use crate::model::Micros;

/// A change is large from this size on, if it is also this share of its field.
const LARGE_BYTES: u64 = 128;
const LARGE_SHARE: u64 = 8;
const MOST_COMBINATIONS: usize = 256;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::model) struct Habit {
    pub changes: u64,
    pub first_at: Micros,
    /// Those that no command caused, and that came a tick or two after the one before.
    pub tick_changes: u64,
    pub reorders: u64,
    pub large_changes: u64,
    pub floats: u64,
    pub noisy_floats: u64,
    pub largest_noise: f64,
    /// Of a command or an event: how many had the field, their bytes in it, and how many had the
    /// value of the sender's last.
    pub messages: u64,
    pub message_bytes: u64,
    pub repeats: u64,
}

/// The habits of one declared type.
#[derive(Debug, Default)]
pub(in crate::model) struct Habits {
    pub fields: BTreeMap<FieldId, Habit>,
    pub revisions: u64,
    /// How many of them each command caused.
    pub caused_by: BTreeMap<TypeIndex, u64>,
    /// How many changed each set of fields.
    combinations: BTreeMap<Vec<FieldId>, u64>,
}

impl Habits {
    pub fn of(&mut self, field: FieldId, at: Micros) -> &mut Habit {
        self.fields.entry(field).or_insert(Habit { first_at: at, ..Habit::default() })
    }

    pub(super) fn add_revision(&mut self, changes: &[FieldChange], command: Option<TypeIndex>) {
        self.revisions += 1;
        if let Some(command) = command {
            *self.caused_by.entry(command).or_default() += 1;
        }

        let fields: Vec<_> = changes.iter().map(|change| change.field).collect();
        if self.combinations.len() < MOST_COMBINATIONS || self.combinations.contains_key(&fields) {
            *self.combinations.entry(fields).or_default() += 1;
        }
    }

    /// The share of revisions that changed nothing but these fields.
    pub fn share_of_only(&self, fields: &[FieldId]) -> f64 {
        let is_within = |(changed, _): &(&Vec<FieldId>, &u64)| {
            changed.iter().all(|field| fields.contains(field))
        };
        let count: u64 = self.combinations.iter().filter(is_within).map(|(_, count)| count).sum();
        count as f64 / self.revisions.max(1) as f64
    }
}

impl Habit {
    /// `bytes` is the field's share of the change as it was sent, and `size` the field's own.
    pub(super) fn add_change(&mut self, change: &FieldChange, bytes: u64, size: u64) {
        self.changes += 1;
        self.reorders += u64::from(change.is_reordered);
        self.large_changes += u64::from(bytes >= LARGE_BYTES.max(size / LARGE_SHARE));
        self.floats += u64::from(change.floats);
        self.noisy_floats += u64::from(change.noisy_floats);
        self.largest_noise = self.largest_noise.max(change.largest_noise);
    }
}
