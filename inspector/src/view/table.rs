//! The table of where the bytes went. A row opens into its fields, and the rows hold still while they
//! are being looked at.

use std::{collections::BTreeSet, ops::Range};

use egui::{Align2, Painter, Rect, Role, Sense, Shape, Ui, WidgetInfo, vec2};
use partyline_net::{FieldId, TypeIndex, trace::Topic};

use super::{
    graph,
    list::{List, ROW_HEIGHT, cells},
    theme::{self, BODY},
    widgets::text_in,
};
use crate::model::{Category, FieldRow, Filter, Group, Micros, Model, Row, SECOND, Table, units};

/// "Now" is the mean of this long, so that a section which changes rarely can be read.
const RECENT: Micros = 5 * SECOND;
const RECENT_GRAPH: Micros = 30 * SECOND;
const GRAPH_BARS: usize = 32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Column {
    Name,
    Rate,
    #[default]
    Full,
    Count,
    Wire,
    Share,
}

const FIGURES: [Column; 5] =
    [Column::Rate, Column::Full, Column::Count, Column::Wire, Column::Share];

/// The time that a table is of.
pub(super) struct Period {
    pub time: Range<Micros>,
    /// Whether the rates are those of its last seconds, and not its means.
    pub is_live: bool,
}

/// A line of the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Key {
    Row(Category),
    Field(TypeIndex, Option<FieldId>),
}

/// What a table showed.
pub(super) struct Shown {
    pub table: Table,
    pub fields: Vec<FieldRow>,
}

impl Shown {
    fn of(model: &Model, time: Range<Micros>, filter: Filter) -> Self {
        let table = model.table(time, filter);
        Self { fields: model.fields(&table, filter), table }
    }

    pub fn field(&self, index: TypeIndex, field: Option<FieldId>) -> Option<&FieldRow> {
        self.fields.iter().find(|row| (row.index, row.field) == (index, field))
    }

    fn rates(&self, key: Key) -> [f64; 2] {
        let rates = match key {
            Key::Row(category) => self.table.row(category).map(|row| self.table.rates_of(row)),
            Key::Field(index, field) => {
                self.field(index, field).map(|field| self.table.rates_of_field(field))
            }
        };
        rates.unwrap_or_default()
    }
}

struct Line<'a> {
    key: Key,
    row: &'a Row,
    name: &'a str,
    count: u64,
    bytes: u64,
    /// For a row that has fields, whether they are showing.
    is_open: Option<bool>,
}

#[derive(Default)]
pub(super) struct TableView {
    pub list: List,
    sort: Column,
    order: Vec<Category>,
    is_attended: bool,
    open: BTreeSet<TypeIndex>,
    pub selected: Option<Key>,
}

/// The widths of the small graph and of the columns after it. A narrow table has only some.
fn widths(width: f32) -> [f32; 6] {
    match width {
        ..400.0 => [64.0, 96.0, 0.0, 0.0, 0.0, 0.0],
        ..560.0 => [0.0, 92.0, 92.0, 0.0, 82.0, 0.0],
        ..740.0 => [44.0, 92.0, 92.0, 0.0, 82.0, 62.0],
        _ => [80.0, 100.0, 100.0, 80.0, 88.0, 64.0],
    }
}

/// The library's own rows are what the game's rows cause.
fn is_a_cause(row: &Row) -> bool {
    !matches!(row.group, Group::Transport | Group::Session)
        && row.category != Category::Topic(Topic::Results)
}

fn index_of(category: Category) -> Option<TypeIndex> {
    if let Category::Topic(Topic::Declared(index)) = category { Some(index) } else { None }
}

impl TableView {
    /// Selects a row or one of its fields, with its fields showing.
    pub fn reveal(&mut self, category: Category, field: Option<FieldId>) {
        let index = index_of(category);
        self.open.extend(index);
        self.selected = Some(match index {
            Some(index) if field.is_some() => Key::Field(index, field),
            _ => Key::Row(category),
        });
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        model: &Model,
        filter: Filter,
        period: &Period,
    ) -> Shown {
        let last = |length: Micros| period.time.end.saturating_sub(length)..period.time.end;
        let shown = Shown::of(model, period.time.clone(), filter);
        let recent = period.is_live.then(|| Shown::of(model, last(RECENT), filter));
        let rated = recent.as_ref().unwrap_or(&shown);

        let graph_time = if period.is_live { last(RECENT_GRAPH) } else { period.time.clone() };
        let row_graphs = model.row_rates(filter, &graph_time, GRAPH_BARS);
        let field_graphs =
            (!self.open.is_empty()).then(|| model.field_rates(filter, &graph_time, GRAPH_BARS));

        let heading =
            rect.with_max_y(rect.top() + super::device::target_height(ui.ctx(), ROW_HEIGHT));
        let is_sorted_anew = self.heading(ui, heading, period.is_live);
        // A pointer that happens to rest here must not hold the order of a table with nothing in it yet.
        let is_new = model.latest() < 3 * SECOND;
        let lines = self.arrange(&shown, rated, is_sorted_anew || is_new);
        self.list.selected = lines.iter().position(|line| Some(line.key) == self.selected);

        let total = shown.table.total().max(1) as f64;
        let body = rect.with_min_y(heading.bottom() + 5.0);
        let touch = self.list.show(ui, body, "Rows", lines.len(), |painter, position, place| {
            let line = &lines[position];
            let (name, [spark, places @ ..]) =
                cells(place.with_max_x(rect.right() - 18.0), widths(rect.width()));
            paint_name(painter, name, line);

            let graph = match line.key {
                Key::Row(category) => row_graphs.of.get(&category),
                Key::Field(index, field) => {
                    field_graphs.as_ref().and_then(|graphs| graphs.of.get(&(index, field)))
                }
            };
            if spark.width() > 0.0 {
                let colour = theme::account_colour(line.row.category, line.row.group);
                graph::spark(
                    painter,
                    spark.shrink2(vec2(0.0, 6.0)),
                    graph.map_or(&[], Vec::as_slice),
                    colour,
                );
            }

            let [own, full] = rated.rates(line.key);
            let figures = [
                units::rate(own),
                if is_a_cause(line.row) { units::rate(full) } else { String::new() },
                units::grouped(line.count),
                units::bytes(line.bytes as f64),
                format!("{:.0} %", 100.0 * line.bytes as f64 / total),
            ];
            for (place, figure) in
                places.into_iter().zip(&figures).filter(|(place, _)| place.width() > 0.0)
            {
                let is_zero = figure.starts_with("0 ") || figure == "0";
                let colour = if is_zero { theme::MUTED.gamma_multiply(0.7) } else { theme::TEXT };
                text_in(painter, place, Align2::RIGHT_CENTER, figure, BODY, colour);
            }

            let when = if period.is_live { "now" } else { "on average" };
            format!("{}: {} {when}, {} on the wire", line.name, figures[0], figures[3])
        });

        if let Some(line) =
            touch.picked.map(|position| &lines[position]).filter(|line| line.is_open.is_some())
            && let Some(index) = index_of(line.row.category)
            && !self.open.remove(&index)
        {
            self.open.insert(index);
        }
        self.selected = touch.moved_to.map(|position| lines[position].key).or(self.selected);
        self.is_attended = touch.is_attended;
        shown
    }

    fn arrange<'a>(
        &mut self,
        shown: &'a Shown,
        rated: &Shown,
        is_sorted_anew: bool,
    ) -> Vec<Line<'a>> {
        let mut rows: Vec<_> = shown.table.rows.iter().collect();
        let figure = |row: &Row| match self.sort {
            Column::Rate => rated.rates(Key::Row(row.category))[0] as u64,
            Column::Full if is_a_cause(row) => rated.rates(Key::Row(row.category))[1] as u64,
            Column::Full => 0,
            Column::Count => row.sums.count,
            Column::Name | Column::Wire | Column::Share => row.sums.wire,
        };
        if self.sort == Column::Name {
            rows.sort_by_key(|row| row.name.to_lowercase());
        } else {
            rows.sort_by_cached_key(|row| std::cmp::Reverse((figure(row), row.sums.wire)));
        }

        if self.is_attended && !is_sorted_anew {
            let places: std::collections::HashMap<_, _> = self.order.iter().zip(0usize..).collect();
            rows.sort_by_key(|row| places.get(&row.category).copied().unwrap_or(usize::MAX));
        }
        self.order = rows.iter().map(|row| row.category).collect();

        let mut lines = Vec::new();
        for row in rows {
            let index = index_of(row.category);
            let mut fields =
                shown.fields.iter().filter(|field| Some(field.index) == index).peekable();
            let is_open = fields.peek().map(|field| self.open.contains(&field.index));
            let key = Key::Row(row.category);
            lines.push(Line {
                key,
                row,
                name: &row.name,
                count: row.sums.count,
                bytes: row.sums.wire,
                is_open,
            });

            for field in fields.filter(|_| is_open == Some(true)) {
                let key = Key::Field(field.index, field.field);
                lines.push(Line {
                    key,
                    row,
                    name: &field.path,
                    count: field.changes,
                    bytes: field.bytes,
                    is_open: None,
                });
            }
        }
        lines
    }

    /// Returns whether a column was chosen to sort by.
    fn heading(&mut self, ui: &Ui, rect: Rect, is_live: bool) -> bool {
        let inner = rect.with_min_x(rect.left() + 6.0).with_max_x(rect.right() - 18.0);
        let (name, [_, places @ ..]) = cells(inner, widths(rect.width()));
        let columns = [(Column::Name, name)].into_iter().chain(FIGURES.into_iter().zip(places));
        let mut is_chosen = false;

        for (column, place) in columns.filter(|(_, place)| place.width() > 0.0) {
            let (title, meaning) = match column {
                Column::Name => ("Name", "Pick a row to open its fields"),
                Column::Rate if is_live => ("Now", "The last five seconds, without joining"),
                Column::Rate => ("Mean", "In steady play, without joining"),
                Column::Full => (
                    "Full cost",
                    "With the packets, framing and acknowledgements that would go if it did",
                ),
                Column::Count => ("Count", "A row's messages, and a field's changes"),
                Column::Wire => ("Wire", "What crossed the socket. The rows add up to its bytes"),
                Column::Share => ("Share", "Of the bytes on the wire"),
            };

            let response =
                ui.interact(place, egui::Id::unique(("sort by", column as u8)), Sense::click());
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Button, true, format!("Sort by {title}"))
            });
            if response.on_hover_text(meaning).clicked() {
                self.sort = column;
                is_chosen = true;
            }

            let align =
                if column == Column::Name { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
            let colour = if self.sort == column { theme::ACCENT } else { theme::MUTED };
            text_in(ui.painter(), place, align, title, BODY, colour);
            if self.sort == column {
                ui.painter().hline(
                    place.shrink(2.0).x_range(),
                    place.bottom(),
                    (2.0, theme::ACCENT),
                );
            }
        }
        is_chosen
    }
}

/// A row that has fields has an arrow where the others have a square.
fn paint_name(painter: &Painter, place: Rect, line: &Line) {
    let colour = theme::account_colour(line.row.category, line.row.group);
    let centre = place.left_center() + vec2(6.0, 0.0);
    let arrow = |corners: [[f32; 2]; 3]| {
        Shape::convex_polygon(
            corners.map(|[x, y]| centre + vec2(x, y)).into(),
            colour,
            egui::Stroke::NONE,
        )
    };

    let (sign, indent) = match (line.key, line.is_open) {
        (Key::Field(..), _) => (Shape::vline(centre.x, place.y_range(), (2.0, colour)), 32.0),
        (_, Some(true)) => (arrow([[-8.0, -5.0], [8.0, -5.0], [0.0, 7.0]]), 20.0),
        (_, Some(false)) => (arrow([[-6.0, -8.0], [7.0, 0.0], [-6.0, 8.0]]), 20.0),
        (_, None) => {
            (Shape::rect_filled(Rect::from_center_size(centre, vec2(12.0, 12.0)), 3, colour), 20.0)
        }
    };
    painter.add(sign);

    let ink = if line.bytes > 0 { theme::TEXT } else { theme::MUTED };
    text_in(
        painter,
        place.with_min_x(place.left() + indent),
        Align2::LEFT_CENTER,
        line.name,
        BODY,
        ink,
    );
}
