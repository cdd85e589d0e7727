//! Each peer's link: what is measured, beside what the emulator is set to.

use egui::{Align2, Rect, ScrollArea, Ui, vec2};
use partyline_net::trace::Peer;

use super::{
    device::target_height,
    link_graph,
    list::cells,
    theme::{self, BODY, GRID},
    widgets::{dot, muted, text_in, tile},
};
use crate::model::{Link, Metric, Micros, Model, units};

const ROW_HEIGHT: f32 = 32.0;
const HEADING_HEIGHT: f32 = 22.0;

const COLUMNS: [f32; 3] = [132.0, 116.0, 116.0];
/// Another engine's links have no settings to show, and their names are addresses.
const NARROW_COLUMNS: [f32; 3] = [108.0, 92.0, 84.0];
const ROWS_SHOWN: usize = 4;

/// What the table's columns have, with their titles.
pub(super) type Columns = [(Metric, &'static str); 3];
pub(super) const DELAY_AND_LOSS: Columns =
    [(Metric::RoundTrip, "Round trip"), (Metric::Loss, "Loss out"), (Metric::LossIn, "Loss in")];
pub(super) const ORDER_AND_QUEUE: Columns = [
    (Metric::Queued, "Queued"),
    (Metric::ReorderedOut, "Late out"),
    (Metric::ReorderedIn, "Late in"),
];

const NOBODY: &str = "No peers. Traffic starts when someone joins.";

pub(super) fn height(ui: &Ui, model: &Model) -> f32 {
    let rows = model.links().count().clamp(1, ROWS_SHOWN) as f32;
    (HEADING_HEIGHT + GRID + rows * (target_height(ui.ctx(), ROW_HEIGHT) + 4.0))
        .min(ui.available_height())
}

/// The worse of a link's two directions.
fn loss(link: &Link, at: Micros) -> Option<f32> {
    [Metric::Loss, Metric::LossIn]
        .into_iter()
        .filter_map(|metric| link.value_at(metric, at))
        .reduce(f32::max)
}

fn measured(link: &Link, at: Micros) -> String {
    let values = link.value_at(Metric::RoundTrip, at).zip(loss(link, at));
    values.map_or("not there".into(), |(ms, loss)| {
        format!("{}, {loss:.1} % loss", units::milliseconds(ms))
    })
}

/// What the emulators were set to, for the columns that have a setting.
fn settings(link: &Link, at: Micros, columns: Columns) -> Option<[f32; 3]> {
    link.emulated_at(at).filter(|_| columns == DELAY_AND_LOSS)
}

/// Each figure, and its setting.
fn figures(link: &Link, at: Micros, columns: Columns) -> [(String, String); 3] {
    let set = settings(link, at, columns);

    std::array::from_fn(|column| {
        let (metric, _) = columns[column];
        let measured =
            link.value_at(metric, at).map_or("-".into(), |value| link_graph::format(metric, value));
        let set = set.map(|set| format!(" ({})", (set[column] * 10.0).round() / 10.0));
        (measured, set.unwrap_or_default())
    })
}

/// Selecting a peer narrows everything to it, and selecting it again widens that to all.
pub(super) fn show(
    ui: &mut Ui,
    model: &Model,
    at: Micros,
    columns: Columns,
    selected: &mut Option<Peer>,
) {
    if model.links().next().is_none() {
        muted(ui, NOBODY);
        return;
    }

    let (_, heading) = ui.allocate_space(vec2(ui.available_width(), HEADING_HEIGHT));
    let right = heading.right() - 2.0 * GRID;
    let widths = if model.origin().is_some() { NARROW_COLUMNS } else { COLUMNS };
    let (first, places) = cells(heading.with_max_x(right), widths);
    if model.links().any(|(_, link)| settings(link, at, columns).is_some()) {
        text_in(ui.painter(), first, Align2::LEFT_CENTER, "Measured (set)", BODY, theme::ACCENT);
    }
    for (place, (_, title)) in places.into_iter().zip(columns) {
        text_in(ui.painter(), place, Align2::RIGHT_CENTER, title, BODY, theme::MUTED);
    }

    ScrollArea::vertical().id_salt("peers").min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        for (peer, link) in model.links() {
            let name =
                format!("{}{}", link.name, if peer.is_player() { "" } else { " (observer)" });
            let figures = figures(link, at, columns);
            let [first, out, into] =
                figures.each_ref().map(|(measured, set)| format!("{measured}{set}"));
            let [_, out_title, in_title] = columns.map(|(_, title)| title.to_lowercase());
            let label = format!("{name}: {first}, {out_title} {out}, {in_title} {into}");

            let (_, rect) =
                ui.allocate_space(vec2(ui.available_width(), target_height(ui.ctx(), ROW_HEIGHT)));
            if tile(ui, egui::Id::unique(("peer", peer)), rect, &label, *selected == Some(peer))
                .clicked()
            {
                *selected = (*selected != Some(peer)).then_some(peer);
            }

            let painter = ui.painter();
            let (first, places) =
                cells(rect.with_min_x(rect.left() + 4.0 * GRID).with_max_x(right), widths);
            let ink = if link.stay_at(at).is_some() { theme::TEXT } else { theme::MUTED };
            painter.circle_filled(
                rect.left_center() + vec2(2.0 * GRID, 0.0),
                6.0,
                theme::peer_colour(peer),
            );
            text_in(painter, first, Align2::LEFT_CENTER, &name, BODY, ink);
            for (place, (measured, set)) in places.into_iter().zip(&figures) {
                let left = place.with_max_x(place.right() - super::widgets::width_of(painter, set));
                text_in(painter, left, Align2::RIGHT_CENTER, measured, BODY, ink);
                text_in(painter, place, Align2::RIGHT_CENTER, set, BODY, theme::ACCENT);
            }
        }
        super::widgets::keep_focus_in_view(ui);
    });
}

pub(super) fn show_briefly(ui: &mut Ui, model: &Model) {
    let mut links = model.links().filter(|(_, link)| link.is_up()).take(ROWS_SHOWN).peekable();
    if links.peek().is_none() {
        muted(ui, NOBODY);
    }

    for (peer, link) in links {
        ui.horizontal(|ui| {
            dot(ui, theme::peer_colour(peer));
            egui::Sides::new().shrink_left().truncate().show(
                ui,
                |ui| ui.label(link.name.as_str()),
                |ui| muted(ui, measured(link, model.latest())),
            );
        });
    }

    let more = model.links().filter(|(_, link)| link.is_up()).count().saturating_sub(ROWS_SHOWN);
    if more > 0 {
        muted(ui, format!("And {more} more, in the Inspector tab"));
    }
}

/// A host sees the worst of its players' links.
pub(super) fn show_overlay(ui: &Ui, within: Rect, model: &Model) {
    const LINE: f32 = 24.0;
    let worst = |metric| {
        let players = model.links().filter(|(peer, link)| peer.is_player() && link.is_up());
        players.filter_map(|(_, link)| link.value_at(metric, model.latest())).reduce(f32::max)
    };
    let Some((ping, loss)) = worst(Metric::RoundTrip).zip(worst(Metric::Loss)) else { return };
    let loss = loss.max(worst(Metric::LossIn).unwrap_or(0.0));
    let [sent, received] = model.socket_rate().map(units::rate);
    let lines = [
        ("Ping", units::milliseconds(ping)),
        ("Loss", format!("{loss:.1} %")),
        ("Out", sent),
        ("In", received),
    ];

    let card = Align2::RIGHT_BOTTOM
        .align_size_within_rect(vec2(168.0, 4.0 * LINE + 2.0 * GRID), within.shrink(2.0 * GRID));
    ui.painter().rect_filled(card, theme::RADIUS, theme::BACKDROP);
    super::widgets::cover(ui.ctx(), card);

    for (position, (name, value)) in lines.iter().enumerate() {
        let line = Rect::from_min_size(
            card.min + vec2(12.0, GRID + position as f32 * LINE),
            vec2(card.width() - 24.0, LINE),
        );
        text_in(ui.painter(), line, Align2::LEFT_CENTER, name, BODY, theme::MUTED);
        text_in(ui.painter(), line, Align2::RIGHT_CENTER, value, BODY, theme::TEXT);
    }

    let label = lines.map(|(name, value)| format!("{name} {value}")).join(", ");
    ui.interact(card, egui::Id::unique("overlay"), egui::Sense::hover())
        .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Status, true, &label));
}
