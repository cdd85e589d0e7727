//! The report as one web page, to attach to a bug. It has no script and loads nothing, and the
//! template escapes every name.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Report, charts, sheets::Sheet};
use crate::model::{Micros, PortWay, palette, units};

const BEGINNING: &str = r#"<!DOCTYPE html><html lang="en" class="partyline">"#;
const PORTS_DRAWN: usize = 32;
const ROWS_IN_THE_KEY: usize = 12;

/// Whether a file that begins with these bytes is a report's page.
pub fn is_a_report_page(beginning: &[u8]) -> bool {
    beginning.starts_with(BEGINNING.as_bytes())
}

fn table(sheet: &Sheet) -> Markup {
    html! {
        h2 { (sheet.title) }
        table {
            tr { @for (column, name) in sheet.columns.iter().enumerate() { th.words[column < sheet.word_columns] { (name) } } }
            @for line in &sheet.lines {
                tr.field[line.is_a_field] {
                    @for (column, cell) in line.cells.iter().enumerate() {
                        td.words[column < sheet.word_columns] {
                            @if let Some((category, group)) = line.row.filter(|_| column + 1 == sheet.word_columns) {
                                i style={ "background:" (charts::css(palette::of_row(category, group))) } {}
                            }
                            (cell)
                        }
                    }
                }
            }
        }
    }
}

/// Advice puts names between backticks.
fn with_code(words: &str) -> Markup {
    html! {
        @for (position, part) in words.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

impl Report<'_> {
    /// The report as a page with its graphs.
    pub fn html(&self) -> String {
        let Self { model, table: whole, .. } = self;
        let page = html! {
            (DOCTYPE)
            html lang="en" class="partyline" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (self.title()) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title()) }
                    @for line in self.summary().into_iter().chain(self.conclusions()) { p { (line) } }

                    h2 { "Traffic" }
                    (charts::traffic(model, &whole.time))
                    (self.html_key())
                    p.muted { "A bar shows its highest quarter of a second. An arrow marks one that runs off the graph." }
                    (charts::links(model, &whole.time))

                    (self.html_advice())
                    @for sheet in self.sheets() { (table(&sheet)) }
                    (self.html_histograms())
                }
            }
        };
        page.into_string()
    }

    fn html_key(&self) -> Markup {
        let mut rows: Vec<_> = self.table.rows.iter().filter(|row| row.sums.wire > 0).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.sums.wire));

        html! {
            p {
                @for row in rows.iter().take(ROWS_IN_THE_KEY) {
                    span.key {
                        i style={ "background:" (charts::css(palette::of_row(row.category, row.group))) } {}
                        (row.name)
                    }
                    " "
                }
            }
        }
    }

    fn html_advice(&self) -> Markup {
        html! {
            h2 { "Advice" }
            @if self.advice.is_empty() { p { "There is nothing to fix." } }
            ol {
                @for advice in &self.advice {
                    li {
                        strong { (with_code(&advice.title)) }
                        p { (with_code(&advice.evidence)) " " (advice.saving_in_words().unwrap_or_default()) }
                        p.muted { (with_code(advice.remedy)) }
                    }
                }
            }
        }
    }

    fn html_histograms(&self) -> Markup {
        html! {
            @for port in self.model.ports(0..Micros::MAX).iter().take(PORTS_DRAWN) {
                h3 { (self.model.peer_name(port.peer)) ", " (port.label()) }
                @for (way, word) in port.ways.iter().zip(["out", "in"]) {
                    (charts::histogram(&format!("Sizes {word}"), &way.sizes, |bytes| units::bytes(bytes as f64)))
                    (charts::histogram(&format!("Spacing {word}"), &way.spacing(), PortWay::gap_in_words))
                }
            }
        }
    }
}
