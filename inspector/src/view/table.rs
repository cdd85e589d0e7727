//! The table of where the bytes went. Its rows hold still while they are being looked at.

use std::{cmp::Reverse, ops::Range};

use egui::{Align2, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::{
    graph,
    list::{List, ROW_HEIGHT, cells},
    theme::{self, BODY},
    widgets::text_in,
};
use crate::model::{Category, Filter, Group, Micros, Model, Row, SECOND, Table, units};

/// "Now" is the mean of this many seconds, so that a section which changes rarely can be read.
const RECENT_SECONDS: usize = 5;
const GRAPH_SECONDS: usize = 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Column {
    Name,
    Rate,
    Raw,
    Encoded,
    #[default]
    Wire,
    Share,
}

#[derive(Default)]
pub(super) struct TableView {
    pub list: List,
    sort: Column,
    order: Vec<Category>,
    is_attended: bool,
    pub selected: Option<Category>,
    /// A row that was picked a second time.
    pub opened: Option<Category>,
}

/// The widths of the small graph and of the columns after it. A narrow table has only the first few.
fn widths(width: f32) -> [f32; 6] {
    match width {
        ..400.0 => [64.0, 96.0, 0.0, 0.0, 0.0, 0.0],
        ..560.0 => [0.0, 92.0, 0.0, 0.0, 82.0, 62.0],
        ..740.0 => [44.0, 92.0, 80.0, 82.0, 82.0, 62.0],
        _ => [90.0, 100.0, 92.0, 92.0, 92.0, 70.0],
    }
}

impl TableView {
    /// Shows a range's table, or with none the whole trace's with the rates before `end`.
    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        model: &Model,
        filter: Filter,
        range: Option<Range<Micros>>,
        end: Micros,
    ) -> Table {
        let table = model.table(range.clone().unwrap_or(0..end.saturating_add(1)), filter);
        let recent = model.recent::<GRAPH_SECONDS>(
            range.as_ref().map_or(end, |range| range.end.next_multiple_of(SECOND)),
            filter,
        );
        let rate = |row: &Row| match range {
            Some(_) => table.rate(row.sums.wire),
            None => {
                recent
                    .get(&row.category)
                    .map_or(0, |seconds| seconds[GRAPH_SECONDS - RECENT_SECONDS..].iter().sum())
                    as f64
                    / RECENT_SECONDS as f64
            }
        };
        let heading =
            rect.with_max_y(rect.top() + super::device::target_height(ui.ctx(), ROW_HEIGHT));
        let is_sorted_anew = self.heading(ui, heading, range.is_some());
        // A pointer that happens to rest here must not hold the order of a table with nothing in it yet.
        let is_new = model.latest() < 3 * SECOND;
        let rows = self.arrange(&table, rate, is_sorted_anew || is_new);

        self.list.selected = rows
            .iter()
            .position(|row| Some(row.category) == self.selected)
            .filter(|_| self.is_attended);

        let total = table.total().max(1) as f64;
        let touch = self.list.show(
            ui,
            rect.with_min_y(heading.bottom() + 5.0),
            "Rows",
            rows.len(),
            |painter, position, place| {
                let row = rows[position];
                let (name, [spark, places @ ..]) =
                    cells(place.with_max_x(rect.right() - 18.0), widths(rect.width()));
                let colour = theme::account_colour(row.category, row.group);
                painter.rect_filled(
                    Rect::from_center_size(name.left_center() + vec2(6.0, 0.0), vec2(12.0, 12.0)),
                    3,
                    colour,
                );

                text_in(
                    painter,
                    name.with_min_x(name.left() + 20.0),
                    Align2::LEFT_CENTER,
                    &row.name,
                    BODY,
                    if row.sums.wire > 0 { theme::TEXT } else { theme::MUTED },
                );

                if spark.width() > 0.0 {
                    graph::spark(
                        painter,
                        spark.shrink2(vec2(0.0, 6.0)),
                        recent.get(&row.category).unwrap_or(&[0; GRAPH_SECONDS]),
                        colour,
                    );
                }

                let size = |bytes: u64, applies: bool| {
                    if applies { units::bytes(bytes as f64) } else { String::new() }
                };
                let share = format!("{:.0} %", 100.0 * row.sums.wire as f64 / total);
                let figures = [
                    units::rate(rate(row)),
                    size(row.sums.raw, row.group == Group::Sections),
                    size(row.sums.encoded, row.group != Group::Transport),
                    size(row.sums.wire, true),
                    share,
                ];

                for (place, figure) in
                    places.into_iter().zip(&figures).filter(|(place, _)| place.width() > 0.0)
                {
                    text_in(
                        painter,
                        place,
                        Align2::RIGHT_CENTER,
                        figure,
                        BODY,
                        if figure.starts_with("0 ") {
                            theme::MUTED.gamma_multiply(0.7)
                        } else {
                            theme::TEXT
                        },
                    );
                }

                format!(
                    "{}: {} {}, {} on the wire",
                    row.name,
                    figures[0],
                    if range.is_some() { "on average" } else { "now" },
                    figures[3]
                )
            },
        );

        self.opened = touch
            .picked
            .map(|position| rows[position].category)
            .filter(|category| Some(*category) == self.selected);

        self.selected = touch.moved_to.map(|position| rows[position].category).or(self.selected);
        self.is_attended = touch.is_attended;
        table
    }

    fn arrange<'a>(
        &mut self,
        table: &'a Table,
        rate: impl Fn(&Row) -> f64,
        is_sorted_anew: bool,
    ) -> Vec<&'a Row> {
        let mut rows: Vec<_> = table.rows.iter().collect();
        match self.sort {
            Column::Name => rows.sort_by_key(|row| row.name.to_lowercase()),
            Column::Rate => rows.sort_by(|a, b| rate(b).total_cmp(&rate(a))),
            Column::Raw => rows.sort_by_key(|row| Reverse(row.sums.raw)),
            Column::Encoded => rows.sort_by_key(|row| Reverse(row.sums.encoded)),
            Column::Wire | Column::Share => rows.sort_by_key(|row| Reverse(row.sums.wire)),
        }

        if self.is_attended && !is_sorted_anew {
            let places: std::collections::HashMap<_, _> = self.order.iter().zip(0usize..).collect();
            rows.sort_by_key(|row| places.get(&row.category).copied().unwrap_or(usize::MAX));
        }

        self.order = rows.iter().map(|row| row.category).collect();
        rows
    }

    /// Returns whether a column was chosen to sort by.
    fn heading(&mut self, ui: &Ui, rect: Rect, is_a_range: bool) -> bool {
        let inner = rect.with_min_x(rect.left() + 6.0).with_max_x(rect.right() - 18.0);
        let (name, [_, places @ ..]) = cells(inner, widths(rect.width()));
        let columns =
            [Column::Name, Column::Rate, Column::Raw, Column::Encoded, Column::Wire, Column::Share];
        let mut is_chosen = false;

        for (column, place) in columns
            .into_iter()
            .zip([name].into_iter().chain(places))
            .filter(|(_, place)| place.width() > 0.0)
        {
            let title = if column == Column::Rate {
                if is_a_range { "Mean" } else { "Now" }.into()
            } else {
                format!("{column:?}")
            };

            let response =
                ui.interact(place, egui::Id::unique(("sort by", column as u8)), Sense::click());
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Button, true, format!("Sort by {title}"))
            });

            if response.clicked() {
                self.sort = column;
                is_chosen = true;
            }

            let align =
                if column == Column::Name { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
            let colour = if self.sort == column { theme::ACCENT } else { theme::MUTED };
            text_in(ui.painter(), place, align, &title, BODY, colour);

            if self.sort == column {
                ui.painter().hline(
                    place.shrink(2.0).x_range(),
                    place.bottom(),
                    (2.0, theme::ACCENT),
                );
            }

            match column {
                Column::Raw => response.on_hover_text("What the sections would have taken whole"),
                Column::Encoded => {
                    response.on_hover_text("After deltas and compression, as handed to QUIC")
                }
                Column::Wire => response
                    .on_hover_text("What crossed the socket. This column adds up to its bytes"),
                _ => response,
            };
        }
        is_chosen
    }
}
