//! Where a capture's bytes went, beside another capture and against a budget: as text, as JSON, and
//! as a web page.

mod charts;
mod html;
mod json;
mod sheets;
mod text;

use super::{Advice, Comparison, FieldRow, Filter, Model, Table, budget::Verdict, compare};

pub use html::is_a_report_page;

/// The findings on one trace. Its `Display` is the report as text.
#[derive(Debug)]
pub struct Report<'a> {
    model: &'a Model,
    table: Table,
    fields: Vec<FieldRow>,
    advice: Vec<Advice>,
    against: Option<Against<'a>>,
    verdicts: &'a [Verdict],
}

#[derive(Debug)]
struct Against<'a> {
    model: &'a Model,
    /// Bytes a second for each guest, before and after.
    totals: [f64; 2],
    rows: Vec<Comparison>,
}

impl<'a> Report<'a> {
    /// `verdicts` are those of a budget, if there is one.
    pub fn new(model: &'a Model, earlier: Option<&'a Model>, verdicts: &'a [Verdict]) -> Self {
        let table = model.whole_table();
        let against = earlier.map(|earlier| {
            let before = earlier.whole_table();
            Against {
                model: earlier,
                totals: [&before, &table].map(|table| table.guest_rate(table.steady_total())),
                rows: compare(&before, &table),
            }
        });

        let fields = model.fields(&table, Filter::default());
        Self { model, table, fields, advice: model.advice(), against, verdicts }
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}
