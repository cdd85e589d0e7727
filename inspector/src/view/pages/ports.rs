//! The card of a launched game's ports: packet rates and sizes for each player.

use egui::{Align2, Color32, Painter, Rect, Ui};

use crate::{
    model::{Micros, PortWay, SECOND, units},
    view::{
        Scene,
        list::{List, ROW_HEIGHT, cells},
        theme::{self, BODY, GRID},
        widgets::{card_in, split_top, text_in},
    },
};

const ROWS_SHOWN: usize = 6;
const RECENT: Micros = 5 * SECOND;

#[derive(Default)]
pub(super) struct PortsCard(List);

fn paint(painter: &Painter, place: Rect, name: &str, figures: [String; 5], colours: [Color32; 2]) {
    let (first, places) = cells(place, [80.0, 84.0, 80.0, 84.0, 88.0]);
    text_in(painter, first, Align2::LEFT_CENTER, name, BODY, colours[0]);
    for (place, figure) in places.into_iter().zip(figures) {
        text_in(painter, place, Align2::RIGHT_CENTER, &figure, BODY, colours[1]);
    }
}

impl PortsCard {
    /// Takes the top of `rect` if any port has carried anything, and returns the rest.
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &Scene, end: Micros) -> Rect {
        if scene.model.manifest().is_none_or(|manifest| manifest.ports().next().is_none()) {
            return rect;
        }

        let mut ports =
            scene.model.ports(scene.axis.range.clone().unwrap_or(end.saturating_sub(RECENT)..end));
        ports.retain(|port| scene.peer.is_none_or(|peer| peer == port.peer));
        let dropped = scene.model.dropped_packets();
        let dropped: Vec<_> =
            dropped.filter(|(peer, ..)| scene.peer.is_none_or(|it| it == *peer)).collect();
        let rows = ports.len() + dropped.len();
        if rows == 0 {
            return rect;
        }

        let (card, rest) =
            split_top(rect, (rows.min(ROWS_SHOWN) + 1) as f32 * ROW_HEIGHT + 4.0 * GRID + 1.0);
        card_in(ui, card, |ui| {
            let rect = ui.max_rect();
            let right = ui.max_rect().right() - 18.0;
            let titles = rect
                .with_max_y(rect.top() + ROW_HEIGHT)
                .with_min_x(rect.left() + 6.0)
                .with_max_x(right);

            let columns = ["Out/s", "Mean", "In/s", "Mean", "Largest"].map(Into::into);
            paint(
                ui.painter(),
                titles,
                "Packets by player",
                columns,
                [theme::ACCENT, theme::MUTED],
            );

            self.0.show(
                ui,
                rect.with_min_y(titles.bottom()),
                "Ports",
                rows,
                |painter, position, place| {
                    let Some(port) = ports.get(position) else {
                        let words = scene.model.describe_drop(dropped[position - ports.len()]);
                        text_in(painter, place, Align2::LEFT_CENTER, &words, BODY, theme::MUTED);
                        return words;
                    };

                    let name = format!("{} · {}", scene.model.peer_name(port.peer), port.label());

                    let words = |way: PortWay| {
                        (format!("{:.1}", way.packets_per_second), units::bytes(way.mean_bytes))
                    };
                    let [(out, out_size), (into, in_size)] = port.ways.map(words);
                    let label = format!(
                        "{name}: {out} packets a second out, of {out_size}; {into} in, of {in_size}"
                    );
                    let largest = units::bytes(
                        port.ways[0].largest_bytes.max(port.ways[1].largest_bytes).into(),
                    );

                    let colours = [theme::peer_colour(port.peer), theme::TEXT];
                    paint(
                        painter,
                        place.with_max_x(right),
                        &name,
                        [out, out_size, into, in_size, largest],
                        colours,
                    );
                    label
                },
            );
        });
        rest
    }
}
