//! The graph of one measurement of each link.

use egui::{Align2, Mesh, Rect, Ui, pos2, vec2};
use partyline_net::trace::Peer;

use super::{
    Scene,
    axis::Scale,
    graph::{caption_above, figure, ground, hover_in, paint_marks, round_up, tooltip},
    theme,
};
use crate::model::{Metric, Micros, units};

/// More lines than this cannot be told apart. The rest are a grey crowd behind the worst.
const LINES_IN_COLOUR: usize = 4;
const TOOLTIP_LINES: usize = 8;

/// Enough of a name that a value's colour is not all that says whose it is: its start, or where
/// another name has that too, its initial and the start of its last word.
fn abbreviate(name: &str, all: &[&str]) -> String {
    let start = |text: &str, count| text.chars().take(count).collect::<String>();
    let is_shared = all.iter().filter(|other| start(other, 3) == start(name, 3)).count() > 1;
    match name.rsplit_once(' ').filter(|_| is_shared) {
        Some((first, last)) => format!("{}.{}", start(first, 1), start(last, 3)),
        None => start(name, 3),
    }
}

fn format(metric: Metric, value: f32) -> String {
    match metric {
        Metric::Loss => format!("{value:.1} %"),
        Metric::Window | Metric::Queued => units::bytes(value.into()),
        _ => units::span((value * 1000.0) as Micros),
    }
}

/// One measurement of each link, under a caption that has its values at the cursor.
pub(super) fn lines(ui: &Ui, rect: Rect, scale: Scale, scene: &mut Scene, metric: Metric) {
    let (title, least) = match metric {
        Metric::RoundTrip => ("Round trip", 5.0),
        Metric::Jitter => ("Jitter", 2.0),
        Metric::Loss => ("Loss, last 10 s", 5.0),
        Metric::Window => ("Congestion window", 1000.0),
        Metric::Queued => ("Queued", 100.0),
        Metric::Delivery => ("From the host until applied", 5.0),
    };

    let whole = rect;
    let rect = super::graph::below_the_caption(rect);
    let (area, painter) = ground(ui, rect, scale);
    let model = scene.model;
    let is_shown = |peer: Peer| {
        scene.peer.map_or(peer.slot().is_some() || metric != Metric::Delivery, |only| only == peer)
    };
    let shown = model.links().filter(|(peer, _)| is_shown(*peer));
    let mut series: Vec<_> = shown
        .map(|(peer, link)| {
            (peer, link, link.points(metric, &scale.time(), (scale.width() / 2.0) as usize))
        })
        .collect();

    let is_crowd = series.len() > LINES_IN_COLOUR;
    if is_crowd {
        // In steps of a quarter, so that links which are alike do not keep changing places.
        series.sort_by_cached_key(|(.., points)| {
            let mean = points.iter().map(|point| point.1).sum::<f32>() / points.len().max(1) as f32;
            std::cmp::Reverse(mean.max(least / 5.0).log(1.25) as i32)
        });
    }
    let links: Vec<_> = series.iter().map(|(peer, link, _)| (*peer, *link)).collect();

    let highest =
        series.iter().flat_map(|(.., points)| points).map(|point| point.1).fold(least, f32::max);
    let top = round_up(highest);
    let mut dots = Mesh::default();
    for (rank, (peer, link, points)) in series.iter().enumerate().rev() {
        let place = |&(at, value): &(Micros, f32)| {
            pos2(scale.x(at), area.bottom() - 2.0 - (area.height() - 4.0) * value / top)
        };
        let colour =
            if rank < LINES_IN_COLOUR { theme::peer_colour(*peer) } else { theme::HOVERED };
        if metric == Metric::Delivery {
            for point in points {
                dots.add_colored_rect(Rect::from_center_size(place(point), vec2(3.0, 3.0)), colour);
            }
            continue;
        }

        for stretch in
            points.chunk_by(|a, b| link.stay_at(a.0).is_some_and(|stay| stay.contains(&b.0)))
        {
            painter.line(stretch.iter().map(place).collect(), (1.5, colour));
        }
    }

    painter.add(dots);
    figure(ui, rect, scale, Align2::RIGHT_TOP, &format(metric, top));
    if rect.height() > 46.0 {
        figure(ui, rect, scale, Align2::RIGHT_BOTTOM, "0");
    }

    let hover = hover_in(ui, area);
    let at = hover.map_or(scene.axis.now(), |pointer| scale.at(pointer.x));
    let values: Vec<_> = links
        .iter()
        .filter_map(|(peer, link)| {
            Some((*peer, &link.name, format(metric, link.value_at(metric, at)?)))
        })
        .collect();

    let names: Vec<_> = links.iter().map(|(_, link)| link.name.as_str()).collect();
    let in_colour = &links[..links.len().min(LINES_IN_COLOUR)];
    let readings = values
        .iter()
        .filter(|(peer, ..)| in_colour.iter().any(|(other, _)| other == peer))
        .map(|(peer, name, value)| {
            (format!("{} {value}", abbreviate(name, &names)), theme::peer_colour(*peer))
        });
    let title =
        if is_crowd { format!("{title}, highest of {}", links.len()) } else { title.into() };
    caption_above(ui, whole, scene, &title, readings.collect());

    let marks = paint_marks(ui, area, scale, scene.model, *scene.peer);
    if hover.is_some() {
        tooltip(
            ui,
            marks
                .into_iter()
                .chain(
                    values
                        .iter()
                        .take(TOOLTIP_LINES)
                        .map(|(_, name, value)| format!("{name}: {value}")),
                )
                .collect(),
        );
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_start_alike_are_told_apart() {
        let names = ["Player 2", "Player 3", "Bot Ada", "Bot Bo", "Wilhelmina W", "Cy"];
        assert_eq!(
            names.map(|name| super::abbreviate(name, &names)),
            ["P.2", "P.3", "B.Ada", "B.Bo", "Wil", "Cy"]
        );
    }
}
