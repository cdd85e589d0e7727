//! The graph of one measurement of each link.

use egui::{Color32, Id, Rect, Ui};
use egui_plot::Points;
use partyline_net::trace::Peer;

use super::{
    Scene,
    axis::Scale,
    caption, marks,
    plot::{self, TimePlot},
    theme,
};
use crate::model::{Link, Metric, Micros, units};

/// More lines than this cannot be told apart. The rest are a grey crowd behind the worst.
const LINES_IN_COLOUR: usize = 4;
const TOOLTIP_LINES: usize = 8;

/// Enough of a name that a value's colour is not all that says whose it is: its start, or where
/// another name has that too, its initial and the start of its last word.
fn abbreviate(name: &str, all: &[&str]) -> String {
    let start = |text: &str, count| text.chars().take(count).collect::<String>();
    let is_shared = all.iter().filter(|other| start(other, 3) == start(name, 3)).count() > 1;
    // Addresses start alike, and differ in their ports.
    if let Ok(address) = name.parse::<std::net::SocketAddr>() {
        return format!(":{}", address.port());
    }

    match name.rsplit_once(' ').filter(|_| is_shared) {
        Some((first, last)) => format!("{}.{}", start(first, 1), start(last, 3)),
        None => start(name, 3),
    }
}

pub(super) fn format(metric: Metric, value: f32) -> String {
    match metric {
        Metric::Loss | Metric::LossIn | Metric::ReorderedOut | Metric::ReorderedIn => {
            units::percent(value.into())
        }
        Metric::Window | Metric::Queued => units::bytes(value.into()),
        _ => units::span((value * 1000.0) as Micros),
    }
}

/// Its title, and the least that its graph has room for.
fn title_and_least(metric: Metric) -> (&'static str, f32) {
    match metric {
        Metric::RoundTrip => ("Round trip", 5.0),
        Metric::Jitter => ("Jitter", 2.0),
        Metric::Loss => ("Loss out", 5.0),
        Metric::LossIn => ("Loss in", 5.0),
        Metric::ReorderedOut => ("Reordered out", 5.0),
        Metric::ReorderedIn => ("Reordered in", 5.0),
        Metric::Window => ("Congestion window", 1000.0),
        Metric::Queued => ("Queued", 100.0),
        Metric::Delivery => ("From the host until applied", 5.0),
    }
}

struct Curve<'a> {
    peer: Peer,
    link: &'a Link,
    points: Vec<(Micros, f32)>,
}

/// Of a crowd, the highest come first.
fn curves<'a>(scene: &Scene<'a>, scale: Scale, metric: Metric) -> Vec<Curve<'a>> {
    let is_shown = |peer: Peer| {
        scene.peer.map_or(peer.is_player() || metric != Metric::Delivery, |only| only == peer)
    };
    let columns = (scale.width() / 2.0) as usize;
    let shown = scene.model.links().filter(|(peer, _)| is_shown(*peer));
    let mut curves: Vec<_> = shown
        .map(|(peer, link)| Curve {
            peer,
            link,
            points: link.points(metric, &scale.time(), columns),
        })
        .collect();

    if curves.len() > LINES_IN_COLOUR {
        // In steps of a quarter, so that links which are alike do not keep changing places.
        curves.sort_by_cached_key(|Curve { points, .. }| {
            let mean = points.iter().map(|point| point.1).sum::<f32>() / points.len().max(1) as f32;
            std::cmp::Reverse(mean.max(title_and_least(metric).1 / 5.0).log(1.25) as i32)
        });
    }
    curves
}

fn paint_caption(
    ui: &Ui,
    line: Rect,
    scene: &mut Scene,
    title: &str,
    readings: &[(String, Color32)],
) {
    scene.axis.captions.push(line.y_range());
    caption::paint(ui, line, title, readings);
}

/// One measurement of each link, under a caption that has its values at the cursor.
pub(super) fn lines(ui: &mut Ui, rect: Rect, scale: Scale, scene: &mut Scene, metric: Metric) {
    let (title, least) = title_and_least(metric);
    let (line, rect) = caption::split(rect);
    let model = scene.model;
    let only = *scene.peer;
    let curves = curves(scene, scale, metric);
    let highest =
        curves.iter().flat_map(|curve| &curve.points).map(|point| point.1).fold(least, f32::max);

    let value_at =
        |curve: &Curve, at| curve.link.value_at(metric, at).map(|value| format(metric, value));
    let hover = |at, _| {
        let values = curves
            .iter()
            .filter_map(|curve| Some(format!("{}: {}", curve.link.name, value_at(curve, at)?)));
        marks::near(at, scale, model, only).into_iter().chain(values.take(TOOLTIP_LINES)).collect()
    };
    let label = |value| units::short(&format(metric, value as f32));
    let id = Id::unique(("link graph", metric as u8));
    let range = scene
        .axis
        .zoomed_range(id)
        .unwrap_or_else(|| plot::range_for(rect.height(), [0.0, highest]));

    let graph = TimePlot {
        id,
        rect,
        scale,
        range,
        label: Some(&label),
        hover: &hover,
        is_interactive: true,
    };
    let plotted = graph.show(ui, |plot| {
        for (rank, Curve { peer, link, points }) in curves.iter().enumerate().rev() {
            let colour =
                if rank < LINES_IN_COLOUR { theme::peer_colour(*peer) } else { theme::HOVERED };
            if metric == Metric::Delivery {
                let dots: Vec<_> = points.iter().map(|&(at, ms)| [at as f64, ms.into()]).collect();
                plot.points(Points::new("", dots).radius(1.8).color(colour).allow_hover(false));
                continue;
            }

            for stretch in
                points.chunk_by(|a, b| link.stay_at(a.0).is_some_and(|stay| stay.contains(&b.0)))
            {
                plot.line(plot::line(stretch.iter().copied(), colour));
            }
        }
    });
    marks::paint(ui, rect, scale, model, only);

    let at = plotted.response.hover_pos().map_or(scene.axis.now(), |pointer| scale.at(pointer.x));
    let names: Vec<_> = curves.iter().map(|curve| curve.link.name.as_str()).collect();
    let reading = |curve: &Curve| {
        let words = format!("{} {}", abbreviate(&curve.link.name, &names), value_at(curve, at)?);
        Some((words, theme::peer_colour(curve.peer)))
    };
    let mut readings: Vec<_> = curves.iter().take(LINES_IN_COLOUR).filter_map(reading).collect();
    let is_unrecorded = curves.iter().all(|curve| curve.points.is_empty())
        && (model.origin().is_some()
            || curves.iter().any(|curve| curve.link.value_at(Metric::RoundTrip, at).is_some()));
    if is_unrecorded && metric != Metric::Delivery {
        readings.push(("not recorded".into(), theme::MUTED));
    }

    let title = if curves.len() > LINES_IN_COLOUR {
        format!("{title}, highest of {}", curves.len())
    } else {
        title.into()
    };
    paint_caption(ui, line, scene, &title, &readings);
    scene.axis.follow(ui, &plotted, scale);
}

/// The longest step of the recording machine's session, in which nothing could be sent.
pub(super) fn steps(ui: &mut Ui, rect: Rect, scale: Scale, scene: &mut Scene) {
    const LEAST_MS: f32 = 5.0;
    let model = scene.model;
    let (line, rect) = caption::split(rect);
    let points = model.step_times(&scale.time(), (scale.width() / 2.0) as usize);
    let highest = points.iter().map(|point| point.1).reduce(f32::max);

    let words = |ms: f32| units::span((ms * 1000.0) as Micros);
    let hover = |at, _| {
        marks::near(at, scale, model, None)
            .into_iter()
            .chain(model.step_time_at(at).map(words))
            .collect()
    };
    let label = |ms| units::short(&words(ms as f32));
    let id = Id::unique("step graph");
    let usual_range =
        || plot::range_for(rect.height(), [0.0, highest.unwrap_or(0.0).max(LEAST_MS)]);
    let range = scene.axis.zoomed_range(id).unwrap_or_else(usual_range);

    let graph = TimePlot {
        id,
        rect,
        scale,
        range,
        label: Some(&label),
        hover: &hover,
        is_interactive: true,
    };
    let plotted = graph.show(ui, |plot| plot.line(plot::line(points, theme::TEXT)));
    marks::paint(ui, rect, scale, model, None);

    let at = plotted.response.hover_pos().map_or(scene.axis.now(), |pointer| scale.at(pointer.x));
    let now = model.step_time_at(at).map(|ms| (words(ms), theme::TEXT));
    let longest = (
        highest.map_or("not recorded".into(), |ms| format!("longest {}", words(ms))),
        theme::MUTED,
    );
    paint_caption(
        ui,
        line,
        scene,
        model.step_name(),
        &Vec::from_iter(now.into_iter().chain([longest])),
    );
    scene.axis.follow(ui, &plotted, scale);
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
