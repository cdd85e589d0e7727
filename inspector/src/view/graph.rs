//! The traffic graph: sent above the line and received below, stacked by row.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, Id, Mesh, Painter, Rect, Ui, pos2, vec2};
use egui_plot::{HLine, MarkerShape, Points};
use partyline_net::trace::Direction;

use super::{
    Scene,
    axis::{RULER_HEIGHT, Scale},
    marks,
    pages::Jump,
    plot::{self, GUTTER, Plotted, Stacks, TimePlot},
    theme::{self, BODY},
    widgets::text_in,
};
use crate::model::{Bar, Filter, Micros, Model, RateSeries, steady_ceiling, units};

const BAR_PX: f32 = 3.0;
const WAYS: [Direction; 2] = [Direction::Sent, Direction::Received];
const PARTS_DESCRIBED: usize = 6;

fn describe_bar(model: &Model, bar: &Bar) -> Vec<String> {
    let way = if bar.direction == Direction::Sent { "Out" } else { "In" };
    let mut parts = bar.parts.clone();
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));

    let title =
        format!("{way} at {}: {}", units::moment(bar.reading.end), units::rate(bar.rate().into()));
    let parts = parts.into_iter().take(PARTS_DESCRIBED).map(|(category, rate)| {
        format!("   {}  {}", model.describe(category).1, units::rate(rate.into()))
    });
    [title].into_iter().chain(parts).collect()
}

/// The label of a tick on a graph that has what is sent above 0, and what is received below.
pub(super) fn way_and(value: f64, figure: impl Fn(f64) -> String) -> String {
    format!("{} {}", if value > 0.0 { "out" } else { "in" }, units::short(&figure(value.abs())))
}

/// However quiet a direction is, it keeps room to be read.
fn steady_range(bars: &[Bar], height: f32) -> RangeInclusive<f64> {
    let [sent, received] = WAYS.map(|way| steady_ceiling(bars, way));
    let least = (sent.max(received) / 6.0).max(10.0);
    plot::range_for(height, [received.max(least), sent.max(least)])
}

/// A spike can be a pixel wide, so the highest bar near the pointer is the one that is meant.
fn bar_at(bars: &[Bar], scale: Scale, at: Micros, value: f64) -> Option<&Bar> {
    let x = scale.x(at);
    let is_near = |bar: &&Bar| {
        (bar.direction == Direction::Sent) == (value > 0.0)
            && (scale.x(bar.time.start) - 2.0..scale.x(bar.time.end) + 2.0).contains(&x)
    };
    bars.iter().filter(is_near).max_by(|a, b| a.rate().total_cmp(&b.rate()))
}

/// A bar that runs off the graph keeps its proportions, so that it shows the colour of what caused it.
fn stack(bar: &Bar, limit: f32) -> impl Iterator<Item = (crate::model::Category, [f32; 2])> {
    let scale = (limit.abs() / bar.rate()).min(1.0).copysign(limit);
    let mut base = 0.0;
    bar.parts.iter().map(move |&(category, rate)| {
        let edge = base + rate * scale;
        (category, [std::mem::replace(&mut base, edge), edge])
    })
}

pub(super) struct Traffic<'a> {
    pub rect: Rect,
    pub scale: Scale,
    pub filter: Filter,
    /// Drawn over the bars: one field's rates, sent and received.
    pub highlight: &'a [(Micros, [f32; 2])],
}

/// What a traffic graph found as it was drawn.
pub(super) struct Drawn {
    pub plotted: Plotted,
    pub pointed_at: Option<Bar>,
    /// The highest rates in view, sent and received.
    pub peaks: [Option<f32>; 2],
}

fn id() -> Id {
    Id::unique("traffic")
}

impl Traffic<'_> {
    /// Draws it on a page. Gives a click's position as well.
    pub fn show(self, ui: &mut Ui, scene: &mut Scene) -> (Drawn, bool) {
        let scale = self.scale;
        let drawn = self.draw(ui, scene.model, scene.profile, Some(scene.axis.zoomed_range(id())));
        let is_clicked = scene.axis.follow(ui, &drawn.plotted, scale);
        (drawn, is_clicked)
    }

    /// `zoomed` is none for a graph that takes no input, and otherwise has the range of a box zoom.
    pub fn draw(
        self,
        ui: &mut Ui,
        model: &Model,
        profile: &mut RateSeries,
        zoomed: Option<Option<RangeInclusive<f64>>>,
    ) -> Drawn {
        let Self { rect, scale, filter, highlight } = self;
        let is_interactive = zoomed.is_some();
        let bars = profile.bars(model, filter, scale.time(), (scale.width() / BAR_PX) as usize);
        let is_zoomed = matches!(zoomed, Some(Some(_)));
        let range = zoomed.flatten().unwrap_or_else(|| steady_range(&bars, rect.height()));
        let limits = [range.end().max(0.0) as f32, range.start().min(-0.0) as f32];
        let arrow_inset = (range.end() - range.start()) * f64::from(5.0 / rect.height().max(1.0));

        let mut stacks = Stacks::default();
        let mut arrows = [Vec::new(), Vec::new()];
        for bar in &bars {
            let limit = limits[bar.direction as usize];
            // A box zoom is for reading values, so it crops bars and does not squeeze them.
            let room = if is_zoomed { f32::MAX.copysign(limit) } else { limit };
            for (category, values) in stack(bar, room) {
                stacks.add(
                    &bar.time,
                    values,
                    theme::account_colour(category, model.describe(category).0),
                );
            }
            if bar.rate() > limit.abs() && limit != 0.0 {
                let tip = f64::from(limit) - arrow_inset.copysign(limit.into());
                arrows[bar.direction as usize]
                    .push([bar.time.start.midpoint(bar.time.end) as f64, tip]);
            }
        }

        let hover = |at, value| {
            let bar = bar_at(&bars, scale, at, value).map(|bar| describe_bar(model, bar));
            [marks::near(at, scale, model, filter.peer), bar.unwrap_or_default()].concat()
        };
        let label = |value| way_and(value, units::rate);
        let graph = TimePlot {
            id: id(),
            rect,
            scale,
            range,
            label: Some(&label),
            hover: &hover,
            is_interactive,
        };
        let plotted = graph.show(ui, |plot| {
            plot.add(stacks);
            plot.hline(HLine::new("", 0.0).color(theme::MUTED).allow_hover(false));
            for (tips, shape) in arrows.into_iter().zip([MarkerShape::Up, MarkerShape::Down]) {
                plot.points(
                    Points::new("", tips)
                        .shape(shape)
                        .radius(5.0)
                        .color(theme::TEXT)
                        .allow_hover(false),
                );
            }
            for (way, sign) in [(0, 1.0), (1, -1.0)] {
                if highlight.iter().any(|(_, rates)| rates[way] > 0.0) {
                    let points = || highlight.iter().map(|(at, rates)| (*at, sign * rates[way]));
                    plot.line(plot::line(points(), theme::BACKDROP).width(4.0));
                    plot.line(plot::line(points(), theme::FOCUS).width(2.0));
                }
            }
        });
        marks::paint(ui, rect, scale, model, filter.peer);

        if model.links().next().is_none() && rect.height() > 120.0 && scale.width() > 300.0 {
            let upper_half = rect.with_min_x(scale.left).with_max_y(rect.center().y);
            text_in(
                ui.painter(),
                upper_half,
                Align2::CENTER_CENTER,
                "Traffic starts when someone joins",
                BODY,
                theme::MUTED,
            );
        }

        let pointer = plotted
            .response
            .interact_pointer_pos()
            .map(|at| plotted.transform.value_from_position(at));
        let pointed_at = pointer.and_then(|at| bar_at(&bars, scale, at.x as Micros, at.y)).cloned();
        let peaks = WAYS.map(|way| {
            bars.iter().filter(|bar| bar.direction == way).map(Bar::rate).reduce(f32::max)
        });
        Drawn { plotted, pointed_at, peaks }
    }
}

/// A slim traffic graph over the ruler, for a page whose subject is something else.
pub(super) fn strip(ui: &mut Ui, rect: Rect, scene: &mut Scene, opens_spikes: bool) {
    let scale = Scale::new(rect, GUTTER, scene.axis.shown());
    let above_ruler = rect.with_max_y(rect.bottom() - RULER_HEIGHT);
    let (drawn, is_clicked) =
        Traffic { rect: above_ruler, scale, filter: *scene.filter, highlight: &[] }.show(ui, scene);
    scene.axis.attach(ui, rect, scale);
    if is_clicked && opens_spikes {
        scene.jump = drawn.pointed_at.map(Jump::Spike);
    }
}

/// A small graph of bars in a table's row, on its own scale.
pub(super) fn spark(painter: &Painter, rect: Rect, rates: &[[f32; 2]], colour: Color32) {
    let values = || rates.iter().map(|[sent, received]| sent + received);
    // The second highest sets the scale, so that a join does not flatten the rest.
    let highest = values().fold(0.0, f32::max);
    let most = values().filter(|value| *value < highest).fold(0.0, f32::max);
    let most = if most > 0.0 { highest.min(1.5 * most) } else { highest };

    let width = rect.width() / rates.len().max(1) as f32;
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect.with_min_y(rect.bottom() - 1.0), theme::HOVERED);
    for (position, value) in values().enumerate().filter(|(_, value)| *value > 0.0) {
        let height = (rect.height() * (value / most).min(1.0)).max(2.0);
        let corner = pos2(rect.left() + position as f32 * width, rect.bottom() - height);
        mesh.add_colored_rect(Rect::from_min_size(corner, vec2(width, height)), colour);
    }
    painter.add(mesh);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Category;

    #[test]
    fn a_clipped_spike_is_mostly_the_colour_of_its_cause() {
        let parts = vec![(Category::Overhead, 2000.0), (Category::Strangers, 198_000.0)];
        let bar =
            Bar { time: 0..1, reading: 0..1, direction: Direction::Sent, parts, is_steady: true };
        let stacked: Vec<_> = stack(&bar, 1000.0).map(|(_, edges)| edges.map(f32::round)).collect();
        assert_eq!(stacked, [[0.0, 10.0], [10.0, 1000.0]]);
    }
}
