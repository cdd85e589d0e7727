//! A graph over the shared time axis, drawn by egui_plot from a few hundred buckets.

use std::ops::{Range, RangeInclusive};

use egui::{Color32, Id, Mesh, Rect, Response, Sense, Shape, Ui};
use egui_plot::{
    AxisHints, GridMark, HoverPosition, Line, Plot, PlotBounds, PlotGeometry, PlotItem,
    PlotItemBase, PlotPoint, PlotTransform, PlotUi,
};

use super::{axis::Scale, theme};
use crate::model::{Micros, round_up};

/// The room on the left for a graph's figures.
pub(super) const GUTTER: f32 = 116.0;
/// A label is centred on its tick, which must be this far inside the graph.
const HALF_A_LABEL: f32 = 10.0;
/// A side of the graph that is this tall gets a second tick.
const TALL: f64 = 110.0;

/// Marks that egui_plot draws and labels in full, however near they are to each other.
pub(super) fn marks(values: impl IntoIterator<Item = f64>) -> Vec<GridMark> {
    values.into_iter().map(|value| GridMark { value, step_size: 1e18 }).collect()
}

/// A plot that fills `rect` and moves only when it is told to.
pub(super) fn fixed<'a>(id: Id, rect: Rect) -> Plot<'a> {
    Plot::new(id)
        .id(id)
        .width(rect.width())
        .height(rect.height())
        .min_size(egui::Vec2::ZERO)
        .sense(Sense::hover())
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_crosshair(false)
        .show_background(false)
        .grid_color(theme::LINE)
}

pub(super) fn axis<'a>(
    hints: AxisHints<'a>,
    thickness: f32,
    label: impl Fn(f64) -> String + 'a,
) -> Vec<AxisHints<'a>> {
    vec![
        hints
            .min_thickness(thickness)
            .tick_label_color(theme::MUTED)
            .formatter(move |mark, _| label(mark.value)),
    ]
}

/// The range of a graph of this height that has room for these values below and above 0, and for the
/// labels of round ticks at them.
pub(super) fn range_for(height: f32, [below, above]: [f32; 2]) -> RangeInclusive<f64> {
    let limits = [below, above].map(|value| if value > 0.0 { round_up(value) } else { 0.0 });
    let margins = limits.map(|limit| if limit > 0.0 { HALF_A_LABEL + 1.0 } else { 1.0 });
    let per_px = (limits[0] + limits[1]) / (height - margins[0] - margins[1]).max(1.0);
    f64::from(-limits[0] - margins[0] * per_px)..=f64::from(limits[1] + margins[1] * per_px)
}

fn round_down(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    let rounds = [8.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.5].map(|step| step * power);
    rounds.into_iter().find(|round| *round <= value).unwrap_or(power)
}

fn ticks(range: &RangeInclusive<f64>, height: f32) -> Vec<f64> {
    let per_px = (range.end() - range.start()) / f64::from(height.max(1.0));
    let margin = f64::from(HALF_A_LABEL) * per_px;
    let inside = range.start() + margin..=range.end() - margin;

    let mut ticks = Vec::new();
    let edges = [inside.end().max(0.0), inside.start().min(0.0)];
    for edge in edges.into_iter().filter(|edge| *edge != 0.0) {
        let outermost = round_down(edge.abs()).copysign(edge);
        let halfway = (outermost.abs() / per_px >= TALL).then_some(outermost / 2.0);
        ticks.extend(
            [Some(outermost), halfway].into_iter().flatten().filter(|tick| inside.contains(tick)),
        );
    }

    // A range that was zoomed into may hold no round number.
    if ticks.is_empty() {
        ticks.push(range.start().midpoint(*range.end()));
    }
    ticks.dedup_by(|a, b| (*a - *b).abs() < 2.0 * margin);
    ticks
}

pub(super) struct TimePlot<'a> {
    pub id: Id,
    /// With the gutter.
    pub rect: Rect,
    pub scale: Scale,
    pub range: RangeInclusive<f64>,
    /// With none the gutter is left to the caller.
    pub label: Option<&'a dyn Fn(f64) -> String>,
    /// The lines of a tooltip for a time and a value.
    pub hover: &'a dyn Fn(Micros, f64) -> Vec<String>,
    /// Whether it takes clicks and drags, for the time axis to follow.
    pub is_interactive: bool,
}

pub(super) struct Plotted {
    pub id: Id,
    pub response: Response,
    /// It has the new bounds on the frame when a box zoom ends.
    pub transform: PlotTransform,
}

impl<'a> TimePlot<'a> {
    pub fn show(self, ui: &mut Ui, draw: impl FnOnce(&mut PlotUi<'a>) + 'a) -> Plotted {
        let Self { id, rect, scale, range, label, hover, is_interactive } = self;
        let area = rect.with_min_x(scale.left);
        ui.painter().rect_filled(area, 0, theme::BACKDROP);

        let whole = if label.is_some() { rect } else { area };
        let values = if label.is_some() { ticks(&range, rect.height()) } else { Vec::new() };
        let is_pressed = ui.input(|input| input.pointer.any_down());
        let plot = fixed(id, whole)
            .sense(if is_interactive { Sense::CLICK | Sense::DRAG } else { Sense::hover() })
            .allow_boxed_zoom(is_interactive)
            .show_axes([false, label.is_some()])
            .custom_y_axes(axis(AxisHints::new_y(), scale.left - rect.left(), move |value| {
                label.map(|label| format!("{}  ", label(value))).unwrap_or_default()
            }))
            .x_grid_spacer(move |_| marks(scale.ticks().map(|at| at as f64)))
            .y_grid_spacer(move |_| marks(values.iter().copied()))
            .label_formatter(
                move |(HoverPosition::NearDataPoint { position, .. }
                      | HoverPosition::Elsewhere { position })| {
                    let lines = hover(position.x as Micros, position.y);
                    (!lines.is_empty() && !is_pressed).then(|| lines.join("\n"))
                },
            );

        let shown = super::widgets::area(ui, whole, |ui| {
            plot.show(ui, move |plot| {
                plot.set_plot_bounds_x(scale.time().start as f64..=scale.time().end as f64);
                plot.set_plot_bounds_y(range);
                draw(plot);
            })
        });
        Plotted { id, response: shown.response, transform: shown.transform }
    }
}

pub(super) fn line<'a>(
    points: impl IntoIterator<Item = (Micros, f32)>,
    colour: Color32,
) -> Line<'a> {
    let points: Vec<_> = points.into_iter().map(|(at, value)| [at as f64, value.into()]).collect();
    Line::new("", points).color(colour).width(1.5).allow_hover(false)
}

/// Stacked bars as one mesh. egui_plot's own bar chart makes a feathered shape and a name for each
/// part, which for thousands of parts takes most of a frame.
pub(super) struct Stacks {
    base: PlotItemBase,
    parts: Vec<(Range<Micros>, [f32; 2], Color32)>,
}

impl Default for Stacks {
    fn default() -> Self {
        Self { base: PlotItemBase::new("stacks".into()), parts: Vec::new() }
    }
}

impl Stacks {
    pub fn add(&mut self, time: &Range<Micros>, values: [f32; 2], colour: Color32) {
        self.parts.push((time.clone(), values, colour));
    }
}

impl PlotItem for Stacks {
    fn shapes(&self, _: &Ui, transform: &PlotTransform, shapes: &mut Vec<Shape>) {
        let mut mesh = Mesh::default();
        for (time, [from, to], colour) in &self.parts {
            let corner = |at: Micros, value: f32| {
                transform.position_from_point(&PlotPoint::new(at as f64, value))
            };
            let place = Rect::from_two_pos(corner(time.start, *from), corner(time.end, *to));
            let gap = if place.width() > 6.0 { 1.0 } else { 0.0 };
            let place = place
                .with_max_x((place.right() - gap).max(place.left() + 1.0))
                .intersect(*transform.frame());
            if place.is_positive() {
                mesh.add_colored_rect(place, *colour);
            }
        }
        shapes.push(mesh.into());
    }

    fn initialize(&mut self, _: RangeInclusive<f64>) {}

    fn color(&self) -> Color32 {
        Color32::TRANSPARENT
    }

    fn geometry(&self) -> PlotGeometry<'_> {
        PlotGeometry::None
    }

    fn bounds(&self) -> PlotBounds {
        PlotBounds::NOTHING
    }

    fn base(&self) -> &PlotItemBase {
        &self.base
    }

    fn base_mut(&mut self) -> &mut PlotItemBase {
        &mut self.base
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_has_a_tick_that_covers_its_values_and_whose_label_is_inside() {
        for height in [48.0, 70.0, 230.0] {
            for [below, above] in [[2.0, 11.0], [5_100.0, 76_000.0], [900.0, 300.0]] {
                let range = range_for(height, [below, above]);
                let ticks = ticks(&range, height);
                assert!(
                    ticks.iter().any(|tick| *tick >= above.into()),
                    "{height} {range:?} {ticks:?}"
                );
                assert!(
                    ticks.iter().any(|tick| -tick >= below.into()),
                    "{height} {range:?} {ticks:?}"
                );
            }
        }
    }
}
