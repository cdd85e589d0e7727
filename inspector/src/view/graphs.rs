//! The graphs. They share one time axis and one cursor.

use std::ops::RangeInclusive;

use egui::{Id, Ui};
use egui_plot::{
    Bar, BarChart, GridMark, HLine, HoverPosition, LineStyle, Plot, PlotBounds, PlotUi, VLine,
};
use partyline_net::trace::{LinkSample, Mark};

use super::{Frame, Line, theme, widgets::muted};
use crate::model::units;

const CAPTION_HEIGHT: f32 = 29.0;
const TIME_AXIS_HEIGHT: f32 = 24.0;
const Y_AXIS_WIDTH: f32 = 76.0;

/// The least of 1, 2 and 5 times a power of ten that is not below `value`.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|step| step * power)
        .into_iter()
        .find(|round| *round >= value)
        .unwrap_or(10.0 * power)
}

fn plot<'a>(name: &str, height: f32, levels: Vec<f64>, label: fn(f64) -> String) -> Plot<'a> {
    let step_size = levels.iter().fold(0.0, |most: f64, level| most.max(level.abs())) * 10.0;
    let times = |input: egui_plot::GridInput| {
        let tens = (input.bounds.0 / 10.0).ceil() as i64..=((input.bounds.1 - 2.0) / 10.0) as i64;
        tens.map(|ten| GridMark { value: ten as f64 * 10.0, step_size: 1000.0 }).collect()
    };
    Plot::new(name)
        .height(height.max(24.0))
        .min_size(egui::Vec2::splat(24.0))
        .sense(egui::Sense::hover())
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .grid_color(theme::LINE)
        .link_cursor(Id::unique("inspector time"), [true, false])
        .show_axes([false, true])
        .y_axis_min_width(Y_AXIS_WIDTH)
        .x_grid_spacer(times)
        .y_grid_spacer(move |_| levels.iter().map(|&value| GridMark { value, step_size }).collect())
        .x_axis_formatter(|mark, _| units::clock(mark.value as u64))
        .y_axis_formatter(move |mark, _| label(mark.value.abs()))
        .label_formatter(move |hover| match hover {
            HoverPosition::NearDataPoint { plot_name, position, .. } => Some(format!(
                "{plot_name}\n{} at {}",
                label(position.y.abs()),
                units::clock(position.x as u64)
            )),
            HoverPosition::Elsewhere { .. } => None,
        })
}

fn frame_time(plot: &mut PlotUi, frame: &Frame, seconds_shown: u64, values: RangeInclusive<f64>) {
    let start = frame.seconds.start as f64;
    plot.set_plot_bounds(PlotBounds::from_min_max(
        [start, *values.start()],
        [start + seconds_shown as f64, *values.end()],
    ));
}

pub(super) fn traffic(
    ui: &mut Ui,
    frame: &Frame,
    lines: &[&Line],
    seconds_shown: u64,
    height: f32,
) {
    muted(ui, "Bytes a second: sent above, received below");
    let mut stacked = vec![[0.0; 2]; frame.seconds.clone().count()];
    let mut charts = Vec::new();
    for line in lines {
        let mut bars = Vec::new();
        for ((second, bytes), stack) in frame.seconds.clone().zip(&line.series).zip(&mut stacked) {
            for (way, sign, verb) in [(0, 1.0, "sent"), (1, -1.0, "received")]
                .into_iter()
                .filter(|(way, ..)| bytes[*way] > 0)
            {
                let (size, time) = (bytes[way] as f64, units::clock(second));
                let bar = Bar::new(second as f64 + 0.5, sign * size)
                    .base_offset(sign * stack[way])
                    .width(0.86);
                bars.push(bar.fill(line.colour).stroke(egui::Stroke::NONE).name(format!(
                    "{}\n{} {verb} at {time}",
                    line.row.name,
                    units::bytes(size)
                )));
                stack[way] += size;
            }
        }
        charts.push(
            BarChart::new(&line.row.name, bars)
                .element_formatter(Box::new(|bar, _| bar.name.clone())),
        );
    }
    let [sent, received] =
        [0, 1].map(|way| stacked.iter().map(|stack| stack[way]).fold(0.0, f64::max));
    let least = (sent.max(received) / 4.0).max(10.0);
    let [top, bottom] = [sent, received].map(|most| round_up(most.max(least)));
    let margin = (top + bottom) * 0.08;
    plot("traffic", height - CAPTION_HEIGHT, vec![-bottom, 0.0, top], units::bytes).show(
        ui,
        |plot| {
            frame_time(plot, frame, seconds_shown, -bottom - margin..=top + margin);
            charts.into_iter().for_each(|chart| plot.bar_chart(chart));
            plot.hline(HLine::new("", 0.0).color(theme::MUTED).width(1.0).allow_hover(false));
        },
    );
}

pub(super) fn links(ui: &mut Ui, frame: &Frame, seconds_shown: u64, height: f32) {
    let each = (height - 2.0 * CAPTION_HEIGHT - TIME_AXIS_HEIGHT - theme::GRID) / 2.0;
    muted(ui, "Round trip. Dashes mark joins, drops and emulator changes");
    let round_trip = |sample: &LinkSample| sample.round_trip_ms;
    link_graph(ui, frame, seconds_shown, round_trip, |top| {
        plot("round trip", each, vec![0.0, top], |ms| format!("{ms:.0} ms"))
    });
    muted(ui, "Loss of sent packets over the last 10 s");
    let loss = |sample: &LinkSample| sample.loss_percent;
    link_graph(ui, frame, seconds_shown, loss, |top| {
        plot("loss", each + TIME_AXIS_HEIGHT, vec![0.0, top], |share| format!("{share:.0} %"))
            .show_axes(true)
    });
}

fn link_graph<'a>(
    ui: &mut Ui,
    frame: &'a Frame,
    seconds_shown: u64,
    value: fn(&LinkSample) -> f32,
    make: impl FnOnce(f64) -> Plot<'a>,
) {
    let is_shown = |seconds: u64| frame.seconds.contains(&seconds);
    let (mut lines, mut most) = (Vec::new(), 5.0f64);
    for (peer, link) in
        frame.model.links().filter(|(peer, _)| frame.peer.is_none_or(|only| only == *peer))
    {
        let samples = link.samples.iter().filter(|(at, _)| is_shown(at.as_secs()));
        let points: Vec<_> =
            samples.map(|(at, sample)| [at.as_secs_f64(), value(sample).into()]).collect();
        most = points.iter().map(|point| point[1]).fold(most, f64::max);
        // A gap in the samples is a time when the link was down.
        let stretches = points.chunk_by(|a, b| b[0] - a[0] < 1.0);
        lines.extend(stretches.map(|stretch| {
            egui_plot::Line::new(link.name.as_str(), stretch.to_vec())
                .color(theme::peer_colour(peer))
                .width(2.0)
        }));
    }
    let top = round_up(most);
    make(top).show(ui, move |plot| {
        frame_time(plot, frame, seconds_shown, -0.25 * top..=1.25 * top);
        lines.into_iter().for_each(|line| plot.line(line));
        for (at, peer, mark) in
            frame.model.marks().rev().take_while(|(at, ..)| at.as_secs() >= frame.seconds.start)
        {
            let colour = match mark {
                Mark::Joined(_) | Mark::Left(_) => peer.map_or(theme::MUTED, theme::peer_colour),
                Mark::Emulation(_) => theme::ACCENT,
                _ => continue,
            };
            plot.vline(
                VLine::new("", at.as_secs_f64())
                    .color(colour)
                    .style(LineStyle::dashed_dense())
                    .allow_hover(false),
            );
        }
    });
}
