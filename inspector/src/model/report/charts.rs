//! The graphs of a report's page, as SVG.

use std::ops::Range;

use maud::{Markup, html};
use partyline_net::trace::{Direction, Histogram};

use crate::model::{
    Filter, Metric, Micros, Model, RateSeries, SECOND,
    palette::{self, Rgb},
    round_up, steady_ceiling, units,
};

const WIDTH: f32 = 1100.0;
const GUTTER: f32 = 110.0;
const RULER: f32 = 24.0;
const COLUMNS: usize = 330;
const TIME_LABELS: u64 = 8;

pub(super) fn css([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn x(time: &Range<Micros>, at: Micros) -> f32 {
    let share = at.saturating_sub(time.start) as f32 / (time.end - time.start).max(1) as f32;
    (GUTTER + (WIDTH - GUTTER) * share.min(1.0)).round()
}

/// The ground, the labels of the top and the bottom, and a ruler under `content`.
fn frame(time: &Range<Micros>, height: f32, [top, bottom]: [String; 2], content: Markup) -> Markup {
    let step = ((time.end - time.start) / TIME_LABELS).next_multiple_of(SECOND).max(SECOND);
    let ticks = (time.start.next_multiple_of(step)..time.end).step_by(step as usize);
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height + RULER) } role="img" {
            rect.ground x=(GUTTER) width=(WIDTH - GUTTER) height=(height) {}
            text x=(GUTTER - 8.0) y="14" text-anchor="end" { (units::short(&top)) }
            text x=(GUTTER - 8.0) y=(height - 2.0) text-anchor="end" { (units::short(&bottom)) }
            @for at in ticks.filter(|at| x(time, *at) < WIDTH - 30.0) {
                line.grid x1=(x(time, at)) x2=(x(time, at)) y2=(height) {}
                text x=(x(time, at)) y=(height + 18.0) text-anchor="middle" { (units::clock(at / SECOND)) }
            }
            (content)
        }
    }
}

pub(super) fn traffic(model: &Model, time: &Range<Micros>) -> Markup {
    const HEIGHT: f32 = 320.0;
    let bars = RateSeries::default().bars(model, Filter::default(), time.clone(), COLUMNS);
    let ceilings = [Direction::Sent, Direction::Received].map(|way| steady_ceiling(&bars, way));
    let limits =
        ceilings.map(|ceiling| round_up(ceiling.max(ceilings[0].max(ceilings[1]) / 5.0).max(10.0)));
    let px = HEIGHT / (limits[0] + limits[1]);
    let zero = limits[0] * px;

    let mut stacks = Vec::new();
    for bar in &bars {
        // A bar that runs off the graph keeps its proportions, and so its colours.
        let limit = limits[bar.direction as usize];
        let scale =
            (limit / bar.rate()).min(1.0) * if bar.direction == Direction::Sent { -px } else { px };
        let left = x(time, bar.time.start);
        let width = (x(time, bar.time.end) - left).max(1.0);
        let mut base = zero;
        for &(category, rate) in &bar.parts {
            let (group, name) = model.describe(category);
            let edge = base + rate * scale;
            stacks.push(html! {
                rect x=(left) width=(width) y=(format!("{:.1}", base.min(edge))) height=(format!("{:.1}", (edge - base).abs()))
                    fill=(css(palette::of_row(category, group))) {
                    title { (name) ": " (units::rate(rate.into())) " at " (units::clock(bar.reading.end / SECOND)) }
                }
            });
            base = edge;
        }

        if bar.rate() > limit {
            let inwards = if bar.direction == Direction::Sent { 7 } else { -7 };
            stacks.push(html! { path.clipped d=(format!("M{} {base:.1}l5 {inwards}h-10z", left + width / 2.0)) {} });
        }
    }

    let labels = [("out", limits[0]), ("in", limits[1])]
        .map(|(way, limit)| format!("{way} {}", units::rate(limit.into())));
    frame(
        time,
        HEIGHT,
        labels,
        html! {
            @for stack in stacks { (stack) }
            line.zero x1=(GUTTER) x2=(WIDTH) y1=(zero) y2=(zero) {}
        },
    )
}

struct Curve {
    name: String,
    colour: Rgb,
    points: Vec<(Micros, f32)>,
}

fn curves(title: &str, time: &Range<Micros>, mut curves: Vec<Curve>, unit: &str) -> Markup {
    const HEIGHT: f32 = 90.0;
    for curve in &mut curves {
        curve.points.retain(|(at, _)| time.contains(at));
    }
    curves.retain(|curve| !curve.points.is_empty());
    if curves.is_empty() {
        return html! {};
    }

    let top = round_up(
        curves.iter().flat_map(|curve| &curve.points).map(|point| point.1).fold(1.0, f32::max),
    );
    let path = |curve: &Curve| {
        let point = |&(at, value): &(Micros, f32)| {
            format!("{},{:.1} ", x(time, at), (HEIGHT - 1.0) * (1.0 - value / top))
        };
        curve.points.iter().map(point).collect::<String>()
    };
    html! {
        h3 {
            (title)
            @for curve in curves.iter().filter(|curve| !curve.name.is_empty()) {
                span.key { i style={ "background:" (css(curve.colour)) } {} (curve.name) }
            }
        }
        (frame(time, HEIGHT, [format!("{top} {unit}"), "0".into()], html! {
            @for curve in &curves { polyline points=(path(curve)) stroke=(css(curve.colour)) {} }
        }))
    }
}

pub(super) fn links(model: &Model, time: &Range<Micros>) -> Markup {
    let of_players = |metric| {
        let curve = |(peer, link): (partyline_net::trace::Peer, &crate::model::Link)| {
            let colour = palette::of_peer(peer)?;
            Some(Curve {
                name: link.name.to_string(),
                colour,
                points: link.points(metric, time, COLUMNS),
            })
        };
        model.links().filter_map(curve).collect()
    };
    let steps = Curve {
        name: String::new(),
        colour: [0xf0, 0xf3, 0xf8],
        points: model.step_times(time, COLUMNS),
    };

    html! {
        (curves("Round trip", time, of_players(Metric::RoundTrip), "ms"))
        (curves("Jitter", time, of_players(Metric::Jitter), "ms"))
        (curves("Loss out", time, of_players(Metric::Loss), "%"))
        (curves("Loss in", time, of_players(Metric::LossIn), "%"))
        (curves("Reordered out", time, of_players(Metric::ReorderedOut), "%"))
        (curves("Reordered in", time, of_players(Metric::ReorderedIn), "%"))
        (curves("Longest step", time, vec![steps], "ms"))
    }
}

/// `label` gives a bin's edge in words.
pub(super) fn histogram(
    title: &str,
    histogram: &Histogram,
    label: impl Fn(u64) -> String,
) -> Markup {
    let [width, height] = [260.0, 70.0];
    let Some((first, last)) = histogram.0.first().zip(histogram.0.last()) else { return html! {} };
    let step = width / f32::from(last.number - first.number + 1);
    let most = histogram.0.iter().map(|bin| bin.count).max().unwrap_or(1).max(1) as f32;

    html! {
        figure {
            figcaption { (title) }
            svg viewBox={ "0 0 " (width) " " (height + RULER) } role="img" {
                rect.ground width=(width) height=(height) {}
                @for bin in &histogram.0 {
                    @let tall = (height * bin.count as f32 / most).max(1.0);
                    rect.bin x=(step * f32::from(bin.number - first.number)) width=(step - 1.0) y=(height - tall) height=(tall) {
                        title { (label(bin.range().start)) " to " (label(bin.range().end)) ": " (bin.count) }
                    }
                }
                text y=(height + 18.0) { (label(first.range().start)) }
                text x=(width) y=(height + 18.0) text-anchor="end" { (label(last.range().end)) }
            }
        }
    }
}
