//! Where did every byte go?

use egui::{Align, Layout, Rect, Ui, vec2};
use partyline_net::trace::Direction;

use super::{Jump, row_detail};
use crate::{
    model::{Metric, Micros, units},
    view::{
        Scene,
        axis::{RULER_HEIGHT, Scale},
        caption,
        graph::Traffic,
        link_graph,
        plot::GUTTER,
        row_lanes::{self, RowLanes},
        table::{Key, Period, TableView},
        theme::{self, CONTROL_HEIGHT, GRID},
        widgets::{area, card_in, chip, cycle, notes_in},
    },
};

const DETAIL_WIDTH: f32 = 392.0;
/// The graph has this share of the page, and the table the rest.
const GRAPH_SHARE: f32 = 0.58;
/// A graph's card that is this tall has room for the links' graphs, and not only their figures.
const TALL: f32 = 480.0;
const LINK_GRAPH_HEIGHT: f32 = 70.0;
const HIGHLIGHT_POINTS: usize = 200;

#[derive(Default)]
pub(super) struct TrafficPage {
    pub table: TableView,
    pub has_lanes: bool,
    lanes: RowLanes,
}

impl TrafficPage {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let split = if self.has_lanes {
            rect.bottom()
        } else {
            rect.top() + (rect.height() * GRAPH_SHARE).round()
        };
        let top = rect.with_max_y(split);
        card_in(ui, top, |ui| self.show_graphs(ui, top.shrink2(vec2(2.0 * GRID, GRID)), scene));
        if split == rect.bottom() {
            return;
        }

        let bottom = rect.with_min_y(split + GRID);
        let left =
            bottom.with_max_x(bottom.right() - DETAIL_WIDTH.min(0.4 * bottom.width()) - GRID);
        let is_live = scene.axis.is_live() && scene.axis.range.is_none();
        let whole = if is_live {
            0..scene.model.latest() + 1
        } else {
            scene.axis.shown().start..scene.axis.horizon() + 1
        };
        let period = Period { time: scene.axis.range.clone().unwrap_or(whole), is_live };

        let shown = card_in(ui, left, |ui| {
            self.table.show(
                ui,
                left.shrink2(vec2(2.0 * GRID, GRID / 2.0)),
                scene.model,
                *scene.filter,
                &period,
            )
        });
        notes_in(ui, bottom.with_min_x(left.right() + GRID), "row", |ui| {
            row_detail::show(ui, scene, &shown, &mut self.table.selected);
        });
    }

    fn show_graphs(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let (bar, graphs) = rect.split_top_bottom_at_y(rect.top() + CONTROL_HEIGHT);
        let has_lanes = self.has_lanes;
        let controls = area(ui, bar, |ui| self.show_controls(ui, scene));
        let title = bar.with_max_x(controls - GRID);
        let graphs = graphs.with_min_y(graphs.top() + GRID / 2.0);

        if has_lanes {
            let scale = Scale::new(graphs, row_lanes::GUTTER, scene.axis.shown());
            caption::paint(
                ui,
                title,
                "Traffic",
                &[("each lane has its own scale".into(), theme::MUTED)],
            );
            self.lanes.show(ui, graphs.with_max_y(graphs.bottom() - RULER_HEIGHT), scale, scene);
            return scene.axis.attach(ui, graphs, scale);
        }

        let is_tall = rect.height() >= TALL;
        let (graphs, figures) = graphs.split_top_bottom_at_y(graphs.bottom() - caption::HEIGHT);
        let scale = Scale::new(graphs, GUTTER, scene.axis.shown());
        let links_height = if is_tall { 2.0 * LINK_GRAPH_HEIGHT } else { 0.0 };
        let bytes = graphs.with_max_y(graphs.bottom() - RULER_HEIGHT - links_height);

        let highlight = self.highlight(scene);
        let (drawn, is_clicked) =
            Traffic { rect: bytes, scale, filter: *scene.filter, highlight: &highlight }
                .show(ui, scene);
        if is_clicked {
            scene.jump = drawn.pointed_at.map(Jump::Spike);
        }

        let peak = |(peak, way): (Option<f32>, _)| {
            Some((format!("peak {way} {}", units::rate(peak?.into())), theme::MUTED))
        };
        let peaks = drawn.peaks.into_iter().zip(["out", "in"]).filter_map(peak);
        let key = (!highlight.is_empty()).then(|| ("line: the field".into(), theme::FOCUS));
        caption::paint(ui, title, "Traffic", &Vec::from_iter(peaks.chain(key)));

        if is_tall {
            let links = graphs.with_min_y(bytes.bottom()).with_max_y(bytes.bottom() + links_height);
            let (round_trip, steps) = links.split_top_bottom_at_fraction(0.5);
            link_graph::lines(ui, round_trip, scale, scene, Metric::RoundTrip);
            link_graph::steps(ui, steps, scale, scene);
        }
        scene.axis.attach(ui, graphs, scale);
        paint_link_figures(ui, figures, scene);
    }

    /// Gives the left edge of the controls.
    fn show_controls(&mut self, ui: &mut Ui, scene: &mut Scene) -> f32 {
        let ways = [
            (None, "Both ways"),
            (Some(Direction::Sent), "Out only"),
            (Some(Direction::Received), "In only"),
        ];
        let controls = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().button_padding.x = 12.0;
            let filter = &mut *scene.filter;
            cycle(ui, &mut filter.direction, ways.map(|(way, words)| (way, words.into())));
            filter.with_headers ^= chip(ui, filter.with_headers, "IP headers").clicked();
            if scene.model.origin().is_none() {
                filter.sections_only ^= chip(ui, filter.sections_only, "Sections only").clicked();
            }
            let lanes = chip(ui, self.has_lanes, "Lanes");
            self.has_lanes ^= lanes.clicked();
            lanes.rect.left()
        });
        controls.inner
    }

    /// The selected field's rates over what is shown.
    fn highlight(&self, scene: &Scene) -> Vec<(Micros, [f32; 2])> {
        let Some(Key::Field(index, field)) = self.table.selected else { return Vec::new() };
        let mut rates =
            scene.model.field_rates(*scene.filter, &scene.axis.shown(), HIGHLIGHT_POINTS);
        let middles = rates.times.iter().map(|time| time.start.midpoint(time.end));
        middles.zip(rates.of.remove(&(index, field)).unwrap_or_default()).collect()
    }
}

/// The chosen link's figures at the cursor, or the worst of the players'.
fn paint_link_figures(ui: &Ui, line: Rect, scene: &Scene) {
    let model = scene.model;
    let at = scene.axis.now();
    let links = || {
        model.links().filter(|(peer, _)| scene.peer.map_or(peer.is_player(), |only| only == *peer))
    };
    let worst = |metric| links().filter_map(|(_, link)| link.value_at(metric, at)).reduce(f32::max);

    let figures = [
        worst(Metric::RoundTrip).map(|ms| format!("round trip {}", units::milliseconds(ms))),
        worst(Metric::Loss).map(|share| format!("loss out {}", units::percent(share.into()))),
        worst(Metric::LossIn).map(|share| format!("loss in {}", units::percent(share.into()))),
        model.step_time_at(at).map(|ms| format!("longest step {}", units::milliseconds(ms))),
    ];
    let readings: Vec<_> =
        figures.into_iter().flatten().map(|words| (words, theme::MUTED)).collect();
    if !readings.is_empty() {
        caption::paint(
            ui,
            line,
            if links().count() > 1 { "Worst link" } else { "Link" },
            &readings,
        );
    }
}
