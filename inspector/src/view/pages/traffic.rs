//! Where did every byte go?

use egui::{Rect, RichText, Ui};
use partyline_net::{
    Scope, TypeKind,
    trace::{Direction, Topic},
};

use super::Jump;
use crate::{
    model::{Category, Metric, Model, Table, units},
    view::{
        Scene,
        axis::{RULER_HEIGHT, Scale},
        graph::{self, GUTTER},
        link_graph,
        table::TableView,
        theme::{self, GRID},
        widgets::{area, card_in, chip, cycle, fact, muted, row, split_left},
    },
};

const TOTALS_HEIGHT: f32 = 104.0;
const NOTE_HEIGHT: f32 = 48.0;

#[derive(Default)]
pub(super) struct TrafficPage {
    table: TableView,
    ports: super::ports::PortsCard,
}

impl TrafficPage {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let (left, right) = split_left(rect, (rect.width() * 0.45).max(rect.width() - 800.0));
        let end = if scene.axis.is_live() { scene.model.latest() } else { scene.axis.horizon() };
        let right = self.ports.show(ui, right, scene, end);
        let table = card_in(ui, right, |ui| {
            let rect = ui.max_rect();
            let table = self.table.show(
                ui,
                rect.with_max_y(rect.bottom() - NOTE_HEIGHT - GRID),
                scene.model,
                *scene.filter,
                scene.axis.range.clone(),
                end,
            );

            area(ui, rect.with_min_y(rect.bottom() - NOTE_HEIGHT), |ui| {
                muted(ui, note(scene.model, &table, self.table.selected))
            });
            table
        });

        scene.jump = self
            .table
            .opened
            .filter(|category| matches!(category, Category::Topic(_)))
            .map(Jump::Row);

        card_in(ui, left, |ui| {
            row(ui, |ui| {
                ui.spacing_mut().button_padding.x = 12.0;
                let ways = [
                    (None, "Both ways"),
                    (Some(Direction::Sent), "Sent"),
                    (Some(Direction::Received), "Received"),
                ];

                scene.filter.sections_only ^=
                    chip(ui, scene.filter.sections_only, "Sections only").clicked();
                scene.filter.with_headers ^=
                    chip(ui, scene.filter.with_headers, "IP headers").clicked();

                cycle(
                    ui,
                    &mut scene.filter.direction,
                    ways.map(|(way, words)| (way, words.into())),
                );
            });

            let rest = ui.available_rect_before_wrap();
            let graphs = rest.with_max_y(rest.bottom() - TOTALS_HEIGHT - GRID);
            let scale = Scale::new(graphs, GUTTER, scene.axis.shown());
            let above_ruler = graphs.with_max_y(graphs.bottom() - RULER_HEIGHT);
            let (bytes, round_trip) = above_ruler.split_top_bottom_at_y(
                above_ruler.bottom() - (above_ruler.height() * 0.27).max(72.0),
            );
            let painted = graph::traffic(
                ui,
                graph::below_the_caption(bytes),
                scale,
                scene.model,
                scene.profile,
                *scene.filter,
            );

            let peaks = painted.peaks.into_iter().zip(["out", "in"]).filter_map(|(peak, way)| {
                Some((format!("peak {way} {}", units::rate(peak?.into())), theme::MUTED))
            });
            graph::caption_above(ui, bytes, scene, "Traffic", peaks.collect());
            link_graph::lines(ui, round_trip, scale, scene, Metric::RoundTrip);

            if scene.axis.attach(ui, graphs, scale).is_some() {
                scene.jump = painted.pointed_at.map(Jump::Spike);
            }

            area(ui, rest.with_min_y(rest.bottom() - TOTALS_HEIGHT), |ui| {
                totals(ui, scene, &table);
            });
        });
    }
}

fn totals(ui: &mut Ui, scene: &Scene, table: &Table) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let model = scene.model;
    let filter = *scene.filter;
    let (title, colour) = super::caveat(model)
        .map_or((model.socket_name().into(), theme::ACCENT), |caveat| (caveat, theme::DANGER));
    ui.add(egui::Label::new(RichText::new(title).color(colour)).truncate());

    let time = format!("{} to {}", units::moment(table.time.start), units::moment(table.time.end));
    let what = if filter.sections_only {
        "of sections".into()
    } else {
        format!("in {}", units::count(table.packets, "packet"))
    };

    fact(ui, &time, &format!("{} B {what}", units::grouped(table.total())));
    fact(ui, "Apart: still queued", &units::bytes(table.waiting_bytes as f64));
    fact(ui, "Apart: dropped unsent by the emulator", &units::bytes(table.dropped_bytes as f64));
}

fn note(model: &Model, table: &Table, selected: Option<Category>) -> String {
    let Some(row) = table.rows.iter().find(|row| Some(row.category) == selected) else {
        return "Mark a range for its own table. Pick a spike for its messages, or a row twice."
            .into();
    };

    let words = match row.category {
        Category::Topic(Topic::Declared(index)) => {
            let audience = match model
                .manifest()
                .and_then(|manifest| manifest.get(index))
                .map(|info| info.kind)
            {
                Some(TypeKind::Section(Scope::PerPlayer)) => "for each player",
                Some(TypeKind::Section(Scope::HostOnly)) => "that stays on the host",
                _ => "for everyone",
            };

            match model.section_figures(index) {
                Some(figures) => {
                    let mean =
                        units::bytes(figures.change_bytes as f64 / figures.changes.max(1) as f64);
                    format!(
                        "a section of {} {audience}. It has had {}, of {mean} on average",
                        units::bytes(figures.raw_bytes.into()),
                        units::count(figures.changes, "change")
                    )
                }
                None if row.group == crate::model::Group::Ports => format!(
                    "a port of the game, which carried {}",
                    units::count(row.sums.count, "packet")
                ),
                None => format!(
                    "one of the game's {}s, in {}",
                    row.group.word(),
                    units::count(row.sums.count, "message")
                ),
            }
        }
        Category::Topic(Topic::Repeats) => {
            "copies of commands and updates, sent while a link is losing packets".into()
        }
        Category::Topic(Topic::Framing) => "the tags, numbers and lengths around messages".into(),
        Category::Topic(Topic::Feed) => {
            "the trace on its way to observers, counted once a reading".into()
        }
        Category::Topic(Topic::Splitting) => {
            "the headers of packets that were too large for the provider, and went as two".into()
        }
        Category::Topic(Topic::Iroh) => {
            "iroh's own headers, acknowledgements and probes, around packets that cross the internet".into()
        }
        Category::Topic(Topic::Input) => "movement, and acknowledgements of actors".into(),
        Category::Topic(_) => units::count(row.sums.count, "message"),
        Category::Strangers => "packets of handshakes, browsers and beacons".into(),
        Category::DroppedOnArrival => {
            "packets that crossed the socket and were then dropped by the emulator".into()
        }
        Category::Headers => "28 bytes a packet on IPv4, and 48 on IPv6".into(),
        _ => "headers, encryption tags, acknowledgements and retransmissions".into(),
    };
    format!("{}: {words}.", row.name)
}
