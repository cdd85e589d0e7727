//! A launched game's own packets: their rates, sizes and spacing for each port and player.

use egui::{Align2, Color32, Id, Painter, Rect, Ui, vec2};
use egui_plot::{AxisHints, Bar, BarChart};
use partyline_net::trace::{Bin, Histogram, Origin};

use super::state::STRIP_HEIGHT;
use crate::{
    model::{Model, PortFigures, PortWay, SECOND, units},
    view::{
        Scene, caption, graph,
        list::{List, ROW_HEIGHT, cells},
        plot,
        theme::{self, BODY, GRID},
        widgets::{area, card_in, empty_state, text_in},
    },
};

const ROWS_SHOWN: usize = 4;
const COLUMNS: [&str; 9] =
    ["Out/s", "Ticks/s", "Stalls", "Mean", "In/s", "Ticks/s", "Stalls", "Mean", "Largest"];
/// A histogram shows at least this many bins, which is three doublings.
const FEWEST_BINS: u8 = 12;

#[derive(Default)]
pub(super) struct PortsView(List);

fn paint_line(
    painter: &Painter,
    place: Rect,
    name: &str,
    figures: &[String; 9],
    colours: [Color32; 2],
) {
    let (first, places) = cells(place, [76.0, 80.0, 68.0, 80.0, 92.0, 80.0, 68.0, 80.0, 92.0]);
    text_in(painter, first, Align2::LEFT_CENTER, name, BODY, colours[0]);
    for (place, figure) in places.into_iter().zip(figures) {
        text_in(painter, place, Align2::RIGHT_CENTER, figure, BODY, colours[1]);
    }
}

/// Paints one port's line, and gives it in words.
fn paint_port(painter: &Painter, place: Rect, model: &Model, port: &PortFigures) -> String {
    let name = format!("{} · {}", model.peer_name(port.peer), port.label());
    let words = |way: &PortWay| {
        let ticks = way.ticks_per_second.map_or("-".into(), |rate| format!("{rate:.1}"));
        let stalls = way.ticks_per_second.map_or("-".into(), |_| way.stalls.len().to_string());
        [format!("{:.1}", way.packets_per_second), ticks, stalls, units::bytes(way.mean_bytes)]
    };
    let [[out, out_ticks, out_stalls, out_size], [into, in_ticks, in_stalls, in_size]] =
        port.ways.each_ref().map(words);
    let largest = units::bytes(port.ways[0].largest_bytes.max(port.ways[1].largest_bytes).into());

    let label =
        format!("{name}: {out} packets a second out, of {out_size}; {into} in, of {in_size}");
    let figures =
        [out, out_ticks, out_stalls, out_size, into, in_ticks, in_stalls, in_size, largest];
    paint_line(painter, place, &name, &figures, [theme::peer_colour(port.peer), theme::TEXT]);
    label
}

impl PortsView {
    pub fn has_any(model: &Model) -> bool {
        model.manifest().is_some_and(|manifest| manifest.ports().next().is_some())
    }

    /// Its figures are of the range, or else of all that the time axis shows.
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let model = scene.model;
        let time =
            scene.axis.range.clone().unwrap_or(scene.axis.shown().start..scene.axis.horizon() + 1);
        let is_shown = |peer| scene.peer.is_none_or(|only| only == peer);
        let ports: Vec<_> =
            model.ports(time.clone()).into_iter().filter(|port| is_shown(port.peer)).collect();
        let dropped: Vec<_> =
            model.dropped_packets().filter(|(peer, ..)| is_shown(*peer)).collect();

        let (strip, rest) = rect.split_top_bottom_at_y(rect.top() + STRIP_HEIGHT);
        card_in(ui, strip, |ui| {
            graph::strip(ui, strip.shrink2(vec2(2.0 * GRID, GRID)), scene, false);
        });
        let rest = rest.with_min_y(rest.top() + GRID);
        let rows = ports.len() + dropped.len();
        if rows == 0 {
            let (title, words) = if model.origin() == Some(Origin::Probe) {
                (
                    "The game has reported no packets",
                    "It can call partyline_probe_packet for each one.",
                )
            } else {
                (
                    "The game has sent nothing yet",
                    "Its packets appear here once a guest's game connects.",
                )
            };
            return card_in(ui, rest, |ui| empty_state(ui, title, words));
        }

        let row_height = crate::view::device::target_height(ui.ctx(), ROW_HEIGHT);
        let list_height = ROW_HEIGHT + rows.min(ROWS_SHOWN) as f32 * row_height + 2.0 * GRID + 1.0;
        let (card, histograms) = rest.split_top_bottom_at_y(rest.top() + list_height);
        card_in(ui, card, |ui| {
            let rect = card.shrink2(vec2(2.0 * GRID, GRID));
            let right = rect.right() - 18.0;
            let (titles, body) = rect.split_top_bottom_at_y(rect.top() + ROW_HEIGHT);
            let [from, to] = [time.start, time.end].map(|at| units::clock(at / SECOND));
            let title = format!("Packets by player, from {from} to {to}");
            let titles = titles.with_min_x(rect.left() + 6.0).with_max_x(right);
            paint_line(
                ui.painter(),
                titles,
                &title,
                &COLUMNS.map(Into::into),
                [theme::ACCENT, theme::MUTED],
            );

            self.0.selected.get_or_insert(0);
            self.0.show(ui, body, "Ports", rows, |painter, position, place| {
                let Some(port) = ports.get(position) else {
                    let words = model.describe_drop(dropped[position - ports.len()]);
                    text_in(painter, place, Align2::LEFT_CENTER, &words, BODY, theme::MUTED);
                    return words;
                };
                paint_port(painter, place.with_max_x(right), model, port)
            });
        });

        if let Some(port) =
            self.0.selected.and_then(|position| ports.get(position)).or(ports.first())
        {
            let card = histograms.with_min_y(histograms.top() + GRID);
            card_in(ui, card, |ui| {
                let (left, right) =
                    card.shrink2(vec2(2.0 * GRID, GRID)).split_left_right_at_fraction(0.5);
                let [out, into] = &port.ways;
                histogram(ui, left, "Sizes", [&out.sizes, &into.sizes], |bytes| {
                    units::bytes(bytes as f64)
                });
                histogram(
                    ui,
                    right,
                    "Spacing",
                    [&out.spacing(), &into.spacing()],
                    PortWay::gap_in_words,
                );
            });
        }
    }
}

/// What was sent stands above the line, and what was received hangs below it, as shares of each.
fn histogram(
    ui: &mut Ui,
    whole: Rect,
    title: &str,
    ways: [&Histogram; 2],
    words: fn(u64) -> String,
) {
    const RULER: f32 = 24.0;
    let (line, rect) = caption::split(whole);
    let numbers = || ways.iter().flat_map(|way| &way.0).map(|bin| bin.number);
    let Some((first, last)) = numbers().min().zip(numbers().max()) else {
        return caption::paint(
            ui,
            line,
            title,
            &[("not recorded for this time".into(), theme::MUTED)],
        );
    };

    let mut bars = Vec::new();
    let mut readings = Vec::new();
    let mut highest = [1.0_f32; 2];
    for (way, (histogram, name)) in ways.into_iter().zip(["out", "in"]).enumerate() {
        let all: f64 = histogram.0.iter().map(|bin| f64::from(bin.count)).sum();
        let colour = theme::series_colour(way);
        for bin in &histogram.0 {
            let share = 100.0 * f64::from(bin.count) / all.max(1.0);
            let label = format!(
                "{} to {}: {} {name}",
                words(bin.range().start),
                words(bin.range().end),
                units::count(bin.count.into(), "packet")
            );
            bars.push(
                Bar::new(f64::from(bin.number) + 0.5, if way == 0 { share } else { -share })
                    .width(0.9)
                    .fill(colour)
                    .name(label),
            );
            highest[way] = highest[way].max(share as f32);
        }

        if let Some(usual) =
            histogram.0.iter().filter(|bin| bin.count > 0).max_by_key(|bin| bin.count)
        {
            readings.push((
                format!("{name} most often {}", words(usual.sum / u64::from(usual.count))),
                colour,
            ));
        }
    }
    caption::paint(ui, line, title, &readings);

    let padding = f64::from(FEWEST_BINS.saturating_sub(last - first)) / 2.0 + 2.0;
    let bins = (f64::from(first) - padding).max(-1.0)..=f64::from(last) + padding + 1.0;
    let bins_per_label = ((bins.end() - bins.start()) * 90.0
        / f64::from(rect.width() - plot::GUTTER).max(1.0))
    .ceil() as usize;
    let inside =
        bins.start() + bins_per_label as f64 / 2.0..bins.end() - bins_per_label as f64 / 2.0;
    let edges: Vec<_> = (0..Bin::COUNT)
        .step_by(bins_per_label.max(1))
        .map(f64::from)
        .filter(|edge| inside.contains(edge))
        .collect();

    let limit = crate::model::round_up(highest[0].max(highest[1]));
    let range = plot::range_for(rect.height() - RULER, [limit; 2]);
    let edge_in_words =
        move |number: f64| words(Bin { number: number as u8, count: 0, sum: 0 }.range().start);
    let graph = plot::fixed(Id::unique(("histogram", title)), rect)
        .custom_x_axes(plot::axis(AxisHints::new_x(), RULER, edge_in_words))
        .custom_y_axes(plot::axis(AxisHints::new_y(), plot::GUTTER, |share| {
            graph::way_and(share, units::percent) + "  "
        }))
        .x_grid_spacer(move |_| plot::marks(edges.iter().copied()))
        .y_grid_spacer(move |_| plot::marks([limit.into(), (-limit).into()]));

    let ground = rect.with_min_x(rect.left() + plot::GUTTER).with_max_y(rect.bottom() - RULER);
    ui.painter().rect_filled(ground, 0, theme::BACKDROP);
    area(ui, rect, |ui| {
        graph.show(ui, |plot| {
            plot.set_plot_bounds_x(bins);
            plot.set_plot_bounds_y(range);
            plot.bar_chart(
                BarChart::new("", bars).element_formatter(Box::new(|bar, _| bar.name.clone())),
            );
        })
    });
}
