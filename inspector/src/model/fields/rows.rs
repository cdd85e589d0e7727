//! The fields of a table's rows, and their graphs.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{FieldId, TypeIndex, trace::Topic};

use super::{FieldColumn, Measure, PARTS_OF_A_BYTE};
use crate::model::{Category, Filter, Group, Micros, Model, Table, series::seconds};

/// One field of a section, command, event or kind of actor.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldRow {
    /// The declared type that it is in.
    pub index: TypeIndex,
    /// None for bytes whose fields are not known, because they are private or a cap let them go.
    pub field: Option<FieldId>,
    /// Its path, such as `members[*].hp`.
    pub path: String,
    /// Its share of its row's bytes on the wire.
    pub bytes: u64,
    /// The part of that in steady play.
    pub steady_bytes: u64,
    /// Its share of what its row caused in steady play: that of the changes which touched nothing else.
    pub steady_caused: u64,
    /// How many revisions, frames or messages changed it.
    pub changes: u64,
}

#[derive(Default, Clone, Copy)]
struct Figures {
    /// While joining, and in steady play.
    parts: [u64; 2],
    changes: u64,
    lone_changes: u64,
}

/// Shares out `total` by weight, so that the shares add up to it exactly.
fn apportion(total: u64, weights: &[u64]) -> Vec<u64> {
    let whole: u128 = weights.iter().copied().map(u128::from).sum();
    let mut weight_so_far = 0;
    let mut given = 0;
    let share = |weight: &u64| {
        weight_so_far += u128::from(*weight);
        let due = ((u128::from(total) * weight_so_far + whole / 2) / whole.max(1)) as u64;
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(share).collect()
}

fn passes(filter: Filter, measure: Measure) -> bool {
    match measure {
        Measure::Bytes { peer, direction, .. } => {
            filter.peer.is_none_or(|only| only == peer)
                && filter.direction.is_none_or(|only| only == direction)
        }
        Measure::Changes { peer } => filter.peer.zip(peer).is_none_or(|(only, peer)| only == peer),
    }
}

impl Model {
    fn field_path(&self, index: TypeIndex, field: Option<FieldId>) -> String {
        match field
            .zip(self.fields.types.get(&index))
            .map(|(field, fields)| fields.paths.path(field))
        {
            None => "(not described)".into(),
            Some("")
                if self.describe(Category::Topic(Topic::Declared(index))).0 == Group::Actors =>
            {
                "(header)".into()
            }
            Some("") => "(value)".into(),
            Some(path) => path.into(),
        }
    }

    /// The fields of a table that was made with this filter, row by row and the costliest first.
    /// The `bytes` of a row's fields add up to its `wire`.
    pub fn fields(&self, table: &Table, filter: Filter) -> Vec<FieldRow> {
        let series = &self.fields.tally.0;
        let mut figures: BTreeMap<TypeIndex, BTreeMap<Option<FieldId>, Figures>> = BTreeMap::new();
        for (FieldColumn { index, field, measure }, sums) in
            series.totals(series.covering(&table.time))
        {
            if !passes(filter, measure) {
                continue;
            }

            let figures = figures.entry(index).or_default().entry(field).or_default();
            figures.changes += sums.count;
            figures.lone_changes += sums.raw;
            if let Measure::Bytes { is_steady, .. } = measure {
                figures.parts[usize::from(is_steady)] += sums.encoded;
            }
        }

        let mut all = Vec::new();
        for row in &table.rows {
            let Category::Topic(Topic::Declared(index)) = row.category else { continue };
            let is_foreign = matches!(row.group, Group::Ports | Group::Calls | Group::Transport);
            if is_foreign && !figures.contains_key(&index) {
                continue;
            }

            let mut figures = figures.remove(&index).unwrap_or_default();
            let all_changes = std::mem::take(&mut figures.entry(None).or_default().changes);

            let totals = [row.sums.wire - row.steady.wire, row.steady.wire];
            let [joining, steady] = [0, 1].map(|phase| {
                let mut weights: Vec<_> =
                    figures.values().map(|figures| figures.parts[phase]).collect();
                // Bytes that were handed over before the range began are the first field's: the unknown one.
                if weights.iter().all(|weight| *weight == 0) {
                    weights[0] = 1;
                }
                apportion(totals[phase], &weights)
            });

            let first = all.len();
            for (position, (&field, figures)) in figures.iter().enumerate() {
                let is_sent_anyway =
                    matches!(row.group, Group::Commands | Group::Events) || field.is_none();
                let lone_share = figures.lone_changes as f64 / all_changes.max(1) as f64;
                let bytes = joining[position] + steady[position];
                if bytes > 0 || figures.changes > 0 {
                    all.push(FieldRow {
                        index,
                        field,
                        path: self.field_path(index, field),
                        bytes,
                        steady_bytes: steady[position],
                        steady_caused: if is_sent_anyway {
                            0
                        } else {
                            (row.steady.caused as f64 * lone_share) as u64
                        },
                        changes: figures.changes,
                    });
                }
            }
            all[first..].sort_by_key(|field| std::cmp::Reverse((field.steady_bytes, field.bytes)));
        }
        all
    }

    /// Each field's mean bytes a second in about `most` parts of a time range, as they were handed
    /// to the transport.
    pub fn field_rates(
        &self,
        filter: Filter,
        time: &Range<Micros>,
        most: usize,
    ) -> crate::model::Rates<(TypeIndex, Option<FieldId>)> {
        let series = &self.fields.tally.0;
        let groups: Vec<_> = series.groups(time, most).collect();
        let mut rates =
            crate::model::Rates::over(groups.iter().map(|group| series.time_of(group)).collect());
        for (position, group) in groups.into_iter().enumerate() {
            let scale = PARTS_OF_A_BYTE as f64 * seconds(&rates.times[position]);
            for (FieldColumn { index, field, measure }, sums) in series.totals(group) {
                if let Measure::Bytes { direction, .. } = measure
                    && passes(filter, measure)
                {
                    rates.add((index, field), position, direction, sums.encoded as f64 / scale);
                }
            }
        }
        rates
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shares_add_up_whatever_the_rounding() {
        assert_eq!(super::apportion(10, &[1, 1, 1, 0]), [3, 4, 3, 0]);
    }
}
