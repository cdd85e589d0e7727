//! The graphs. Each is painted from a few hundred points, however many records it stands for.

use std::collections::VecDeque;

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Shape, Ui, pos2, vec2};
use partyline_net::trace::{Direction, Mark, Peer};

use super::{
    Scene,
    axis::{RULER_HEIGHT, Scale},
    pages::Jump,
    theme::{self, BODY, GRID},
    widgets::{text_in, width_of},
};
use crate::model::{Bar, Filter, Micros, Model, RateSeries, units};

/// The room on the left for a graph's figures.
pub(super) const GUTTER: f32 = 96.0;
const CAPTION_HEIGHT: f32 = 26.0;
const BAR_PX: f32 = 2.0;
/// Marks nearer than this are drawn as one.
const MARK_PX: f32 = 4.0;
/// Bars this near the highest are part of the same burst.
const BURST: Micros = 1_500_000;

/// The least round number that is not below `value`.
pub(super) fn round_up(value: f32) -> f32 {
    let power = 10f32.powf(value.log10().floor());
    [1.0, 1.5, 2.0, 3.0, 5.0, 7.5]
        .map(|step| step * power)
        .into_iter()
        .find(|round| *round >= value)
        .unwrap_or(10.0 * power)
}

/// Paints a graph's ground, and gives its area and a painter that stays inside it.
pub(super) fn ground(ui: &Ui, rect: Rect, scale: Scale) -> (Rect, Painter) {
    let area = rect.with_min_x(scale.left);
    let painter = ui.painter().with_clip_rect(area.intersect(ui.clip_rect()));
    painter.rect_filled(area, 0, theme::BACKDROP);
    for at in scale.ticks() {
        _ = painter.vline(scale.x(at), area.y_range(), (1.0, theme::LINE.gamma_multiply(0.7)));
    }
    (area, painter)
}

pub(super) fn figure(ui: &Ui, rect: Rect, scale: Scale, align: Align2, text: &str) {
    text_in(ui.painter(), rect.with_max_x(scale.left - GRID), align, text, BODY, theme::MUTED);
}

pub(super) fn below_the_caption(rect: Rect) -> Rect {
    rect.with_min_y(rect.top() + CAPTION_HEIGHT)
}

/// Paints a title and some readings along the top of `rect`. Those that do not fit are counted.
pub(super) fn caption_above(
    ui: &Ui,
    rect: Rect,
    scene: &mut Scene,
    title: &str,
    readings: Vec<(String, Color32)>,
) {
    const GAP: f32 = 1.5 * GRID;
    const ROOM_FOR_A_COUNT: f32 = 36.0;

    let mut line = rect.with_max_y(rect.top() + CAPTION_HEIGHT);
    let painter = ui.painter();
    scene.axis.captions.push(line.y_range());
    text_in(painter, line, Align2::LEFT_CENTER, title, BODY, theme::TEXT);
    line.min.x += width_of(painter, title) + GAP;

    for (position, (words, colour)) in readings.iter().enumerate() {
        let width = width_of(painter, words);
        let left = readings.len() - position;
        if width + if left > 1 { ROOM_FOR_A_COUNT } else { 1.0 } > line.width() {
            return text_in(
                painter,
                line,
                Align2::LEFT_CENTER,
                &format!("+{left}"),
                BODY,
                theme::MUTED,
            );
        }

        text_in(painter, line, Align2::LEFT_CENTER, words, BODY, *colour);
        line.min.x += width + GAP;
    }
}

/// The items of a sorted list that are in view, leaving out those too near the one before.
pub(super) fn spaced<T>(
    items: &VecDeque<T>,
    scale: Scale,
    time: impl Fn(&T) -> Micros,
) -> impl Iterator<Item = &T> {
    let mut from = scale.time().start;
    std::iter::from_fn(move || {
        let item = items
            .get(items.partition_point(|item| time(item) < from))
            .filter(|item| time(item) <= scale.time().end)?;
        from = scale.at(scale.x(time(item)) + MARK_PX).max(time(item) + 1);
        Some(item)
    })
}

pub(super) fn hover_in(ui: &Ui, area: Rect) -> Option<Pos2> {
    ui.ctx()
        .pointer_hover_pos()
        .filter(|_| ui.rect_contains_pointer(area) && !ui.input(|input| input.pointer.any_down()))
}

pub(super) fn tooltip(ui: &Ui, lines: Vec<String>) {
    if !lines.is_empty() {
        egui::Tooltip::always_open(
            ui.ctx().clone(),
            ui.layer_id(),
            egui::Id::unique("graph tooltip"),
            egui::PopupAnchor::Pointer,
        )
        .gap(16.0)
        .show(|ui| ui.add(egui::Label::new(lines.join("\n")).extend()));
    }
}

/// Joins, drops and emulator changes as dashes, and corrections as ticks. Gives the words for those at the pointer.
pub(super) fn paint_marks(
    ui: &Ui,
    area: Rect,
    scale: Scale,
    model: &Model,
    only: Option<Peer>,
) -> Vec<String> {
    let painter = ui.painter().with_clip_rect(area);
    let hover = hover_in(ui, area);
    let mut words = Vec::new();
    let is_pointed_at = |at| hover.is_some_and(|pointer| (pointer.x - scale.x(at)).abs() < 5.0);

    for (at, peer, mark) in spaced(model.marks(), scale, |mark| mark.0) {
        let colour = match mark {
            Mark::Joined(_) | Mark::Left(_) | Mark::Moved { .. } | Mark::Path(_) => {
                peer.map_or(theme::MUTED, theme::peer_colour)
            }
            Mark::Emulation(_) => theme::ACCENT,
            Mark::Bookmark(_) | Mark::GameChanged(_) => theme::TEXT,
            _ => theme::DANGER,
        };

        painter.extend(Shape::dashed_line(
            &[pos2(scale.x(*at), area.top()), pos2(scale.x(*at), area.bottom())],
            (1.0, colour),
            5.0,
            5.0,
        ));
    }

    let marks = model.marks();
    let in_view = marks
        .range(marks.partition_point(|mark| mark.0 < scale.time().start)..)
        .take_while(|mark| mark.0 <= scale.time().end);
    for (at, peer, _) in in_view.filter(|(.., mark)| matches!(mark, Mark::Bookmark(_))) {
        let top = pos2(scale.x(*at), area.top());
        let colour = peer.map_or(theme::TEXT, theme::peer_colour);
        painter.vline(top.x, area.y_range(), (1.5, colour));
        painter.add(Shape::convex_polygon(
            vec![top, top + vec2(14.0, 7.0), top + vec2(0.0, 14.0)],
            colour,
            (1.0, theme::TEXT),
        ));
    }

    if let Some(pointer) = hover {
        let near = marks
            .range(marks.partition_point(|mark| mark.0 < scale.at(pointer.x - 5.0))..)
            .take(6)
            .filter(|mark| is_pointed_at(mark.0));
        words.extend(near.map(|mark| model.describe_mark(mark)));
    }

    for (peer, link) in model.links().filter(|(peer, _)| only.is_none_or(|only| only == *peer)) {
        for &(at, cm) in spaced(&link.corrections, scale, |correction| correction.0) {
            painter.vline(
                scale.x(at),
                area.top()..=area.top() + 7.0,
                (2.0, theme::peer_colour(peer)),
            );
            if is_pointed_at(at) {
                words.push(format!("Prediction corrected by {cm:.0} cm"));
            }
        }
    }
    words
}

fn describe_bar(model: &Model, bar: &Bar) -> Vec<String> {
    let way = if bar.direction == Direction::Sent { "Sent" } else { "Received" };
    let mut parts = bar.parts.clone();
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));

    let parts = parts.into_iter().take(6).map(|(category, rate)| {
        format!("   {}  {}", model.describe(category).1, units::rate(rate.into()))
    });
    [format!("{way} at {}: {}", units::moment(bar.reading.end), units::rate(bar.rate().into()))]
        .into_iter()
        .chain(parts)
        .collect()
}

/// The highest rate that each direction needs room for. The handshakes, or one burst that dwarfs
/// all the rest, would flatten it, so those run off the graph and are marked at its edge.
fn heights(bars: &[Bar], model: &Model) -> [f32; 2] {
    let highest = |wanted: &dyn Fn(&Bar) -> bool| {
        [Direction::Sent, Direction::Received].map(|way| {
            bars.iter()
                .filter(|bar| bar.direction == way && wanted(bar))
                .map(Bar::rate)
                .fold(0.0, f32::max)
        })
    };

    let Some(peak) = bars.iter().max_by(|a, b| a.rate().total_cmp(&b.rate())) else {
        return [0.0; 2];
    };

    let is_at_a_join = |at: Micros| {
        let marks = model.marks();
        let near = marks
            .range(marks.partition_point(|mark| mark.0 + BURST < at)..)
            .take_while(|mark| mark.0 <= at + BURST);
        near.take(16).any(|(.., mark)| matches!(mark, Mark::Joined(_)))
    };
    let rest = highest(&|bar| {
        bar.reading.end.abs_diff(peak.reading.end) > BURST && !is_at_a_join(bar.reading.end)
    });

    let ceiling = 1.5 * rest[0].max(rest[1]);
    if ceiling > 0.0 && peak.rate() > 2.0 * ceiling {
        rest.map(|most| 1.5 * most)
    } else {
        highest(&|_| true)
    }
}

/// A side of the line needs this much for its limit and its name.
const NAMED_SIDE_HEIGHT: f32 = 46.0;

fn has_room_for_names(height: f32) -> bool {
    height > 120.0
}

/// The rates at the top and the bottom. However quiet a side is, it keeps room to be read.
fn limits(highest: [f32; 2], height: f32) -> [f32; 2] {
    let larger = round_up(highest[0].max(highest[1]).max(10.0));
    let for_a_name = NAMED_SIDE_HEIGHT / (height - NAMED_SIDE_HEIGHT);
    let least_ratio = if has_room_for_names(height) { for_a_name.max(0.2) } else { 0.2 };
    highest.map(|most| round_up(most.max(larger * least_ratio).max(10.0)))
}

/// What a traffic graph found as it was painted.
pub(super) struct Painted {
    pub pointed_at: Option<Bar>,
    /// The highest rates in view, sent and received.
    pub peaks: [Option<f32>; 2],
}

/// Sent above the line and received below, stacked by row.
pub(super) fn traffic(
    ui: &Ui,
    rect: Rect,
    scale: Scale,
    model: &Model,
    profile: &mut RateSeries,
    filter: Filter,
) -> Painted {
    let (area, painter) = ground(ui, rect, scale);
    let bars = profile.bars(model, filter, scale.time(), (scale.width() / BAR_PX) as usize);
    let [top, bottom] = limits(heights(&bars, model), area.height());
    let px = area.height() / (top + bottom);
    let zero = area.top() + top * px;
    let mut mesh = Mesh::default();

    for bar in &bars {
        let place = scale.stretch(&bar.time, area);
        let sign = if bar.direction == Direction::Sent { -px } else { px };
        let place = place.with_max_x(
            (place.right() - if place.width() > 4.0 { 1.0 } else { 0.0 }).max(place.left() + 1.0),
        );
        let mut base = zero;

        for &(category, rate) in &bar.parts {
            let edge = base + rate * sign;
            mesh.add_colored_rect(
                Rect::from_x_y_ranges(place.x_range(), base.min(edge)..=base.max(edge)),
                theme::account_colour(category, model.describe(category).0),
            );
            base = edge;
        }
    }

    painter.add(mesh);
    painter.hline(area.x_range(), zero, (1.0, theme::MUTED));

    let peaks = [
        (Direction::Sent, top, area.top(), 7.0),
        (Direction::Received, bottom, area.bottom(), -7.0),
    ]
    .map(|(way, limit, edge, inwards)| {
        let peak = bars
            .iter()
            .filter(|bar| bar.direction == way)
            .max_by(|a, b| a.rate().total_cmp(&b.rate()))?;
        if peak.rate() > limit {
            let tip = pos2(scale.stretch(&peak.time, area).center().x, edge);
            let arrow = vec![tip, tip + vec2(6.0, inwards), tip + vec2(-6.0, inwards)];
            painter.add(Shape::convex_polygon(arrow, theme::TEXT, (1.0, theme::BACKDROP)));
        }
        Some(peak.rate())
    });

    if model.links().next().is_none() && area.height() > 120.0 && area.width() > 300.0 {
        text_in(
            &painter,
            area.with_max_y(zero - GRID),
            Align2::CENTER_BOTTOM,
            "Traffic starts when someone joins",
            BODY,
            theme::MUTED,
        );
    }

    figure(ui, rect, scale, Align2::RIGHT_TOP, &units::rate(top.into()));
    figure(ui, rect, scale, Align2::RIGHT_BOTTOM, &units::rate(bottom.into()));
    for (words, room, align) in [
        ("out", rect.with_max_y(zero), Align2::RIGHT_BOTTOM),
        ("in", rect.with_min_y(zero), Align2::RIGHT_TOP),
    ] {
        if has_room_for_names(area.height()) {
            figure(ui, room, scale, align, words);
        }
    }

    let marks = paint_marks(ui, area, scale, model, filter.peer);
    let Some(pointer) = ui.ctx().pointer_latest_pos().filter(|pointer| area.contains(*pointer))
    else {
        return Painted { pointed_at: None, peaks };
    };

    // A spike can be a pixel wide, so the highest bar near the pointer is the one that is meant.
    let is_near = |bar: &Bar| {
        (bar.direction == Direction::Sent) == (pointer.y < zero)
            && scale.stretch(&bar.time, area).expand2(vec2(3.0, 0.0)).x_range().contains(pointer.x)
    };
    let bar = bars.into_iter().filter(is_near).max_by(|a, b| a.rate().total_cmp(&b.rate()));

    if hover_in(ui, area).is_some() {
        tooltip(
            ui,
            [marks, bar.as_ref().map(|bar| describe_bar(model, bar)).unwrap_or_default()].concat(),
        );
    }
    Painted { pointed_at: bar, peaks }
}

/// A slim traffic graph over the ruler, for a page whose subject is something else.
pub(super) fn strip(ui: &Ui, rect: Rect, scene: &mut Scene, opens_spikes: bool) {
    let scale = Scale::new(rect, GUTTER, scene.axis.shown());
    let painted = traffic(
        ui,
        rect.with_max_y(rect.bottom() - RULER_HEIGHT),
        scale,
        scene.model,
        scene.profile,
        *scene.filter,
    );

    if scene.axis.attach(ui, rect, scale).is_some() && opens_spikes {
        scene.jump = painted.pointed_at.map(Jump::Spike);
    }
}

/// A small graph of bars, on its own scale.
pub(super) fn spark(painter: &Painter, rect: Rect, values: &[u64], colour: Color32) {
    let most = values.iter().copied().max().unwrap_or(1) as f32;
    let width = rect.width() / values.len().max(1) as f32;
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect.with_min_y(rect.bottom() - 1.0), theme::HOVERED);

    for (position, value) in values.iter().enumerate().filter(|(_, value)| **value > 0) {
        let left = rect.left() + position as f32 * width;
        let height = (rect.height() * *value as f32 / most).max(2.0);
        mesh.add_colored_rect(
            Rect::from_min_size(pos2(left, rect.bottom() - height), vec2(width, height)),
            colour,
        );
    }
    painter.add(mesh);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quiet_direction_keeps_room_for_its_name() {
        for height in [121.0, 180.0, 400.0] {
            for sent in [0.0, 11.0, 5_100.0, 76_000.0] {
                let [top, bottom] = limits([sent, 1.0], height);
                assert!(top >= sent && height * bottom / (top + bottom) >= NAMED_SIDE_HEIGHT);
            }
        }
    }
}
