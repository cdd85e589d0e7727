//! What was in each packet, and did it arrive?

use std::ops::Range;

use egui::{Align2, Color32, Id, Rect, Ui, vec2};
use egui_plot::{HLine, MarkerShape, Points};
use partyline_net::trace::{Direction, Peer};

use super::{detail, ports::PortsView};
use crate::{
    model::{Category, Fate, Micros, Model, PacketList, PacketRow, units},
    view::{
        Scene,
        axis::{RULER_HEIGHT, Scale},
        caption,
        graph::way_and,
        list::{List, cells},
        marks,
        plot::{self, GUTTER, TimePlot},
        theme::{self, BODY, GRID},
        widgets::{card_in, choice, empty_state, fact, muted, notes_in, row, split_left, text_in},
    },
};

/// More cannot be told apart on a graph.
const MOST_PACKETS: usize = 2000;

#[derive(Default)]
pub(super) struct PacketsPage {
    /// Whether to show the link's own packets, although a launched game has ports.
    pub shows_link: bool,
    ports: PortsView,
    list: List,
    packets: PacketList,
    /// The moment that the list is gathered around. It stays while the cursor is among those packets.
    around: Micros,
    selected: Option<(Micros, Direction, u64)>,
}

fn key(row: &PacketRow) -> (Micros, Direction, u64) {
    (row.at, row.direction, row.number)
}

fn way(row: &PacketRow) -> &'static str {
    if row.direction == Direction::Sent { "out" } else { "in" }
}

fn size(row: &PacketRow) -> String {
    row.packet.map(|packet| units::bytes(packet.bytes.into())).unwrap_or_default()
}

/// Each has a shape of its own, so that colour is never the only signal.
fn look(row: &PacketRow) -> usize {
    match (row.fate, row.packet) {
        (Fate::Lost, _) => 3,
        (Fate::Reordered, _) => 2,
        (_, Some(packet)) if packet.needs_ack => 1,
        _ => 0,
    }
}

const LOOKS: [(&str, MarkerShape, f32, Color32); 4] = [
    ("· acks", MarkerShape::Square, 1.5, theme::MUTED),
    ("• data", MarkerShape::Square, 2.5, theme::GOOD),
    ("^ reordered", MarkerShape::Up, 5.0, theme::ACCENT),
    ("× lost", MarkerShape::Cross, 6.0, theme::DANGER),
];

/// Covers the times whose packets are not in the list, so that they do not look silent.
fn shade_unlisted(ui: &Ui, graph: Rect, scale: Scale, listed: &Range<Micros>, end: Micros) {
    for time in [scale.time().start..listed.start, listed.end..end.min(scale.time().end)] {
        if time.is_empty() {
            continue;
        }

        let place = graph
            .with_min_x(scale.x(time.start).max(scale.left))
            .with_max_x(scale.x(time.end).min(graph.right()));
        ui.painter().rect_filled(place, 0, theme::HOVERED.gamma_multiply(0.6));
        if place.width() > 280.0 {
            let upper_half = place.with_max_y(place.center().y);
            text_in(
                ui.painter(),
                upper_half,
                Align2::CENTER_CENTER,
                "Put the cursor here to list these",
                BODY,
                theme::MUTED,
            );
        }
    }
}

impl PacketsPage {
    pub fn step(&mut self, scene: &mut Scene, backwards: bool) {
        let rows = &self.packets.rows;
        let selected = rows.iter().position(|row| Some(key(row)) == self.selected);
        let next = selected.map_or(rows.partition_point(|row| row.at < scene.axis.now()), |at| {
            at + usize::from(!backwards)
        });
        if let Some(position) = next.checked_sub(backwards.into()) {
            self.select(scene, position);
        }
    }

    fn select(&mut self, scene: &mut Scene, position: usize) {
        if let Some(row) = self.packets.rows.get(position) {
            self.selected = Some(key(row));
            scene.axis.put_cursor(row.at);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, mut rect: Rect, scene: &mut Scene) {
        let model = scene.model;
        if model.origin().is_some() {
            return self.ports.show(ui, rect, scene);
        }

        if PortsView::has_any(model) {
            rect.min.y = crate::view::widgets::area(ui, rect, |ui| {
                row(ui, |ui| {
                    choice(
                        ui,
                        &mut self.shows_link,
                        [(false, "The game's own"), (true, "The link's")],
                    )
                });
                ui.min_rect().bottom() + GRID
            });
            if !self.shows_link {
                return self.ports.show(ui, rect, scene);
            }
        }

        let first_player = model.links().map(|(peer, _)| peer).find(|peer| peer.slot().is_some());
        let Some(peer) = scene.peer.or(first_player) else {
            return card_in(ui, rect, |ui| {
                empty_state(ui, "No packets yet", "They start when someone joins.");
            });
        };

        let now = scene.axis.now();
        if scene.axis.cursor.is_none() || !self.packets.time.contains(&now) {
            self.around = now;
        }
        let time =
            scene.axis.range.clone().unwrap_or(scene.axis.shown().start..scene.axis.horizon() + 1);
        self.packets = model.packets(peer, &time, self.around, MOST_PACKETS);
        self.selected = self.selected.filter(|(at, ..)| Some(*at) == scene.axis.cursor);

        let (top, bottom) = rect.split_top_bottom_at_y(rect.top() + (0.42 * rect.height()).round());
        card_in(ui, top, |ui| {
            self.show_graph(ui, top.shrink2(vec2(2.0 * GRID, GRID)), scene, peer);
        });

        let (left, right) =
            split_left(bottom.with_min_y(bottom.top() + GRID), bottom.width() * 0.66);
        card_in(ui, left, |ui| self.show_list(ui, scene, peer));
        match self.list.selected.filter(|position| *position < self.packets.rows.len()) {
            Some(position) => {
                notes_in(ui, right, "packet", |ui| self.show_detail(ui, model, peer, position));
            }
            None => card_in(ui, right, |ui| {
                empty_state(
                    ui,
                    "Pick a packet",
                    "See what it carried. Choose a peer to see another link.",
                );
            }),
        }
    }

    fn show_graph(&self, ui: &mut Ui, whole: Rect, scene: &mut Scene, peer: Peer) {
        let model = scene.model;
        let PacketList { rows, time, unlisted, .. } = &self.packets;
        let (line, graphs) = caption::split(whole);
        let rect = graphs.with_max_y(graphs.bottom() - RULER_HEIGHT);
        let scale = Scale::new(graphs, GUTTER, scene.axis.shown());

        let mut sizes: Vec<_> =
            rows.iter().filter_map(|row| row.packet).map(|packet| packet.bytes).collect();
        sizes.sort_unstable();
        let usual = sizes.get(sizes.len() * 97 / 100).map_or(100.0, |bytes| f32::from(*bytes));
        let id = Id::unique("packets");
        let range = scene
            .axis
            .zoomed_range(id)
            .unwrap_or_else(|| plot::range_for(rect.height(), [usual; 2]));

        // Larger ones sit on the edge, and one that was never seen just under the line.
        let limit = range.end().abs().max(range.start().abs()) * 0.97;
        let mut points = LOOKS.map(|_| Vec::new());
        for row in rows {
            let bytes = row.packet.map_or(limit / 10.0, |packet| limit.min(packet.bytes.into()));
            points[look(row)].push([
                row.at as f64,
                if row.direction == Direction::Sent { bytes } else { -bytes },
            ]);
        }

        let mut readings: Vec<_> = LOOKS
            .iter()
            .zip(&points)
            .map(|((name, .., colour), points)| (format!("{name} {}", points.len()), *colour))
            .collect();
        if *time != (scale.time().start..scene.axis.horizon() + 1) {
            readings.push((
                format!("from {} to {}", units::moment(time.start), units::moment(time.end)),
                theme::MUTED,
            ));
        }
        if *unlisted > 0 {
            readings.push((
                format!("{} more were only counted", units::grouped(*unlisted)),
                theme::MUTED,
            ));
        }
        caption::paint(ui, line, &model.peer_name(peer), &readings);

        let hover = |at: Micros, value: f64| {
            let this_way =
                rows.iter().filter(|row| (row.direction == Direction::Sent) == (value > 0.0));
            let nearest = this_way
                .min_by_key(|row| row.at.abs_diff(at))
                .filter(|row| (scale.x(row.at) - scale.x(at)).abs() < 6.0);
            let words = nearest.map(|row| {
                format!("{} {}: {}, {}", size(row), way(row), row.cargo(), row.fate.word())
            });
            marks::near(at, scale, model, Some(peer)).into_iter().chain(words).collect()
        };
        let label = |value| way_and(value, units::bytes);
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
            plot.hline(HLine::new("", 0.0).color(theme::MUTED).allow_hover(false));
            for ((_, shape, radius, colour), points) in LOOKS.into_iter().zip(points) {
                plot.points(
                    Points::new("", points)
                        .shape(shape)
                        .radius(radius)
                        .color(colour)
                        .allow_hover(false),
                );
            }
        });

        shade_unlisted(ui, rect, scale, time, scene.axis.horizon());
        marks::paint(ui, rect, scale, model, Some(peer));
        scene.axis.follow(ui, &plotted, scale);
        scene.axis.attach(ui, graphs, scale);
    }

    fn show_list(&mut self, ui: &mut Ui, scene: &mut Scene, peer: Peer) {
        let rows = &self.packets.rows;
        if rows.is_empty() {
            self.list.selected = None;
            let why = match peer {
                Peer::Observer(_) => "An observer's packets are only counted.",
                Peer::Player(_) | Peer::Remote(_) => {
                    "Show another time. A capture from the first release has no single packets."
                }
            };
            return empty_state(ui, "No packets here", why);
        }

        // With nothing picked, the list keeps to the cursor.
        let at_the_cursor =
            scene.axis.cursor.map(|at| rows.partition_point(|row| row.at < at).min(rows.len() - 1));
        self.list.selected =
            rows.iter().position(|row| Some(key(row)) == self.selected).or(at_the_cursor);
        self.list.sticks_to_the_end = scene.axis.is_live();

        let rect = ui.max_rect();
        let touch =
            self.list.show(ui, rect, "List of packets", rows.len(), |painter, position, place| {
                let row = &rows[position];
                let (time, rest) = place
                    .with_max_x(rect.right() - 18.0)
                    .split_left_right_at_x(place.left() + 116.0);
                let (number, rest) = rest.split_left_right_at_x(rest.left() + 112.0);
                let (cargo, [bytes, fate]) = cells(rest, [76.0, 104.0]);
                let fate_colour = if look(row) >= 2 { LOOKS[look(row)].3 } else { theme::MUTED };

                let cells = [
                    (time, Align2::LEFT_CENTER, units::moment(row.at), theme::MUTED),
                    (
                        number,
                        Align2::LEFT_CENTER,
                        format!("{} {}", way(row), row.number),
                        theme::MUTED,
                    ),
                    (cargo, Align2::LEFT_CENTER, row.cargo(), theme::TEXT),
                    (bytes, Align2::RIGHT_CENTER, size(row), theme::TEXT),
                    (fate, Align2::RIGHT_CENTER, row.fate.word().into(), fate_colour),
                ];
                for (place, align, words, colour) in &cells {
                    text_in(painter, *place, *align, words, BODY, *colour);
                }
                format!("Packet {}: {}, {}", cells[1].2, cells[2].2, row.fate.word())
            });

        if touch.has_scrolled {
            scene.axis.pause();
        }
        if let Some(position) = touch.moved_to.or(touch.picked) {
            self.select(scene, position);
        }
    }

    fn show_detail(&self, ui: &mut Ui, model: &Model, peer: Peer, position: usize) {
        let row = &self.packets.rows[position];
        detail::title(ui, &format!("Packet {} {}: {}", row.number, way(row), row.fate.word()));
        let Some(packet) = row.packet else {
            muted(
                ui,
                "A later one came at this time, and this one never did. Only its sender knows what was in it.",
            );
            return;
        };

        let contents = model.packet_contents(peer, &self.packets, position);
        let bytes = |count: u32| units::bytes(count.into());
        for &(topic, count) in &contents {
            fact(ui, model.describe(Category::Topic(topic)).1, &bytes(count));
        }

        let payload = u32::from(packet.stream_bytes) + u32::from(packet.datagram_bytes);
        let resent = u32::from(packet.resent_bytes);
        let rest = [
            (
                "Not matched to a message",
                payload.saturating_sub(contents.iter().map(|(_, count)| count).sum()),
            ),
            ("Sent again", resent),
            ("QUIC overhead", u32::from(packet.bytes).saturating_sub(payload + resent)),
        ];
        for (name, count) in rest.into_iter().filter(|(_, count)| *count > 0) {
            fact(ui, name, &bytes(count));
        }

        fact(ui, "In all", &bytes(packet.bytes.into()));
        if row.fate == Fate::Unknown && !packet.needs_ack {
            muted(ui, "It only acknowledged others, so nothing says whether it arrived.");
        }
    }
}
