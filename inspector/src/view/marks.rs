//! Joins, drops, stalls, bookmarks and corrections on a graph.

use std::collections::VecDeque;

use egui::{Rect, Shape, Ui, pos2, vec2};
use partyline_net::trace::{Mark, Peer};

use super::{axis::Scale, theme};
use crate::model::{Micros, Model};

/// Marks nearer than this are drawn as one, and the pointer finds them from as far.
const MARK_PX: f32 = 5.0;
const MOST_DESCRIBED: usize = 6;

/// The items of a sorted list that are in view, leaving out those too near the one before.
fn spaced<T>(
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

/// Marks as dashes, bookmarks as flags, and corrections as ticks along the top.
pub(super) fn paint(ui: &Ui, rect: Rect, scale: Scale, model: &Model, only: Option<Peer>) {
    let area = rect.with_min_x(scale.left);
    let painter = ui.painter().with_clip_rect(area);
    let marks = model.marks();
    for (at, peer, mark) in spaced(marks, scale, |mark| mark.0) {
        let colour = match mark {
            Mark::Joined(_) | Mark::Left(_) | Mark::Moved { .. } | Mark::Path(_) => {
                peer.map_or(theme::MUTED, theme::peer_colour)
            }
            Mark::Emulation(_) => theme::ACCENT,
            Mark::Bookmark(_) | Mark::GameChanged(_) => theme::TEXT,
            _ => theme::DANGER,
        };
        let ends = [area.top(), area.bottom()].map(|y| pos2(scale.x(*at), y));
        painter.extend(Shape::dashed_line(&ends, (1.0, colour), 5.0, 5.0));
    }

    let in_view = marks
        .range(marks.partition_point(|mark| mark.0 < scale.time().start)..)
        .take_while(|mark| mark.0 <= scale.time().end);
    for (at, peer, _) in in_view.filter(|(.., mark)| matches!(mark, Mark::Bookmark(_))) {
        let top = pos2(scale.x(*at), area.top());
        let colour = peer.map_or(theme::TEXT, theme::peer_colour);
        let flag = vec![top, top + vec2(14.0, 7.0), top + vec2(0.0, 14.0)];
        painter.vline(top.x, area.y_range(), (1.5, colour));
        painter.add(Shape::convex_polygon(flag, colour, (1.0, theme::TEXT)));
    }

    for (peer, link) in model.links().filter(|(peer, _)| only.is_none_or(|only| only == *peer)) {
        for (at, _) in spaced(&link.corrections, scale, |correction| correction.0) {
            painter.vline(
                scale.x(*at),
                area.top()..=area.top() + 7.0,
                (2.0, theme::peer_colour(peer)),
            );
        }
    }
}

/// The marks that are drawn near a time, in words.
pub(super) fn near(at: Micros, scale: Scale, model: &Model, only: Option<Peer>) -> Vec<String> {
    let time = scale.at(scale.x(at) - MARK_PX)..scale.at(scale.x(at) + MARK_PX);
    let marks = model.marks();
    let later = marks.range(marks.partition_point(|mark| mark.0 < time.start)..);
    let near = later.take(MOST_DESCRIBED).filter(|mark| time.contains(&mark.0));
    let mut words: Vec<_> = near.map(|mark| model.describe_mark(mark)).collect();

    for (_, link) in model.links().filter(|(peer, _)| only.is_none_or(|only| only == *peer)) {
        let next =
            link.corrections.get(link.corrections.partition_point(|(at, _)| *at < time.start));
        if let Some((_, cm)) = next.filter(|(at, _)| time.contains(at)) {
            words.push(format!("Prediction corrected by {cm:.0} cm"));
        }
    }
    words
}
