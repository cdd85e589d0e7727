//! The table of sections and other topics, each with a small graph on its own scale.

use egui::{Align2, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};
use partyline_net::Scope;

use super::{
    Frame, Line,
    theme::{self, BODY, GRID},
    widgets::{self, text_in},
};
use crate::model::units;

const ROW_HEIGHT: f32 = 27.0;
/// "Now" is the mean of this many seconds, so that a section which changes rarely can be read.
const RECENT_SECONDS: usize = 5;
const GRAPH_SECONDS: usize = 30;
const GRAPH_WIDTH: f32 = 78.0;

/// The columns right of the graph: their titles and widths.
const FIGURES: [(&str, f32); 4] =
    [("Now", 88.0), ("Total", 80.0), ("Size", 66.0), ("Changes", 82.0)];

/// The places of a row's name, graph and figures.
fn cells(rect: Rect, figures: usize) -> (Rect, Rect, Vec<Rect>) {
    let mut right = rect.right() - GRID;
    let mut take = |width: f32| {
        right -= width;
        Rect::from_x_y_ranges(right..=right + width, rect.y_range())
    };
    let mut places: Vec<_> =
        FIGURES[..figures].iter().rev().map(|(_, width)| take(*width)).collect();
    places.reverse();
    let graph = take(GRAPH_WIDTH);
    (rect.with_max_x(graph.left() - 4.0), graph, places)
}

fn figures(line: &Line) -> [String; 4] {
    let recent = &line.series[line.series.len().saturating_sub(RECENT_SECONDS)..];
    let rate = recent.iter().flatten().sum::<u64>() as f64 / recent.len().max(1) as f64;
    let (size, changes) = line
        .row
        .section
        .map(|(_, section)| (units::bytes(section.raw_bytes.into()), section.changes.to_string()))
        .unwrap_or_default();
    [units::rate(rate), units::bytes(line.row.total_bytes as f64), size, changes]
}

fn small_graph(ui: &Ui, rect: Rect, line: &Line) {
    let (rect, painter) = (rect.shrink2(vec2(0.0, 5.0)), ui.painter());
    if matches!(line.row.section, Some((Scope::HostOnly, _))) {
        return text_in(painter, rect, Align2::LEFT_CENTER, "host only", BODY, theme::MUTED);
    }
    painter.hline(rect.x_range(), rect.bottom(), (1.0, theme::HOVERED));
    let newest_first: Vec<u64> = line
        .series
        .iter()
        .rev()
        .take(GRAPH_SECONDS)
        .map(|[sent, received]| sent + received)
        .collect();
    let (most, width) = (
        newest_first.iter().copied().max().unwrap_or(1) as f32,
        rect.width() / GRAPH_SECONDS as f32,
    );
    for (age, bytes) in newest_first.into_iter().enumerate().filter(|(_, bytes)| *bytes > 0) {
        let (right, height) =
            (rect.right() - age as f32 * width, (rect.height() * bytes as f32 / most).max(2.0));
        painter.rect_filled(
            Rect::from_min_max(
                pos2(right - width + 0.5, rect.bottom() - height),
                pos2(right, rect.bottom()),
            ),
            0,
            line.colour,
        );
    }
}

/// In full, rows take the focus so that the keyboard can scroll them.
pub(super) fn show(ui: &mut Ui, frame: &Frame, in_full: bool) {
    let count = match ui.available_width() {
        _ if !in_full => 1,
        ..480.0 => 2,
        _ => FIGURES.len(),
    };
    ScrollArea::vertical().id_salt("topics").auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for group in frame.lines.chunk_by(|a, b| a.row.group == b.row.group) {
            let (rect, _) =
                ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
            let (name, graph, places) = cells(rect, count);
            let titled = if group[0].row.section.is_some() { count } else { count.min(2) };
            text_in(
                ui.painter(),
                name,
                Align2::LEFT_CENTER,
                &format!("{:?}", group[0].row.group),
                BODY,
                theme::ACCENT,
            );
            text_in(ui.painter(), graph, Align2::LEFT_CENTER, "Last 30 s", BODY, theme::MUTED);
            for (place, (title, _)) in places.into_iter().zip(FIGURES).take(titled) {
                text_in(ui.painter(), place, Align2::RIGHT_CENTER, title, BODY, theme::MUTED);
            }
            group.iter().for_each(|line| show_row(ui, line, count, in_full));
            ui.add_space(GRID);
        }
        widgets::keep_focus_in_view(ui);
    });
}

fn show_row(ui: &mut Ui, line: &Line, count: usize, takes_focus: bool) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let sense = if takes_focus { Sense::focusable_noninteractive() } else { Sense::hover() };
    let (response, figures) =
        (ui.interact(rect, egui::Id::unique(("topic", line.row.topic)), sense), figures(line));
    response.widget_info(|| {
        WidgetInfo::labeled(
            Role::Row,
            true,
            format!("{}: {} now, {} in all", line.row.name, figures[0], figures[1]),
        )
    });
    if let Some((scope, section)) = line.row.section {
        let change = section.last_change_bytes.map_or("It has not changed.".into(), |bytes| {
            format!("Its last change took {bytes} B.")
        });
        let audience = match scope {
            Scope::Shared => "Everyone gets it.",
            Scope::PerPlayer => "Each player gets their own.",
            _ => "It is never sent.",
        };
        response.on_hover_text(format!("{}\n{audience} {change}", line.row.name));
    }
    let (name, graph, places) = cells(rect, count);
    ui.painter().rect_filled(
        Rect::from_center_size(name.left_center() + vec2(8.0, 0.0), vec2(12.0, 12.0)),
        3,
        line.colour,
    );
    text_in(
        ui.painter(),
        name.with_min_x(name.left() + 22.0),
        Align2::LEFT_CENTER,
        &line.row.name,
        BODY,
        theme::TEXT,
    );
    small_graph(ui, graph, line);
    for (place, figure) in places.into_iter().zip(figures) {
        let colour = if figure.starts_with("0 B") || figure == "0" {
            theme::MUTED.gamma_multiply(0.7)
        } else {
            theme::TEXT
        };
        text_in(ui.painter(), place, Align2::RIGHT_CENTER, &figure, BODY, colour);
    }
}
