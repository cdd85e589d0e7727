//! Each peer's link: what is measured, beside what the emulator is set to.

use egui::{Align2, Rect, ScrollArea, Ui, vec2};
use partyline_net::trace::Peer;

use super::{
    device::target_height,
    theme::{self, BODY, GRID},
    widgets::{dot, muted, text_in, tile},
};
use crate::model::{Link, Metric, Micros, Model, units};

const ROW_HEIGHT: f32 = 32.0;
const ROWS_SHOWN: usize = 4;
const NOBODY: &str = "No peers. Traffic starts when someone joins.";

pub(super) fn height(ui: &Ui, model: &Model) -> f32 {
    (model.links().count().clamp(1, ROWS_SHOWN) as f32
        * (target_height(ui.ctx(), ROW_HEIGHT) + 4.0))
        .min(ui.available_height())
}

fn measured(link: &Link, at: Micros) -> String {
    let values = link.value_at(Metric::RoundTrip, at).zip(link.value_at(Metric::Loss, at));
    values.map_or("not there".into(), |(ms, loss)| {
        format!("{}, {loss:.1} % loss", units::milliseconds(ms))
    })
}

/// Selecting a peer narrows everything to it, and selecting it again widens that to all.
pub(super) fn show(ui: &mut Ui, model: &Model, at: Micros, selected: &mut Option<Peer>) {
    if model.links().next().is_none() {
        muted(ui, NOBODY);
    }

    ScrollArea::vertical().id_salt("peers").min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        for (peer, link) in model.links() {
            let name = if peer.slot().is_some() {
                link.name.to_string()
            } else {
                format!("{} (observer)", link.name)
            };

            let set = link.emulated().filter(|_| at >= model.latest()).map_or(
                if link.is_up() && at >= model.latest() { "not emulated" } else { "" }.into(),
                |(ms, loss)| format!("set: {ms:.0} ms, {loss:.1} %"),
            );

            let (_, rect) =
                ui.allocate_space(vec2(ui.available_width(), target_height(ui.ctx(), ROW_HEIGHT)));
            let label = format!("{name}: {}; {set}", measured(link, at));
            if tile(ui, egui::Id::unique(("peer", peer)), rect, &label, *selected == Some(peer))
                .clicked()
            {
                *selected = (*selected != Some(peer)).then_some(peer);
            }

            let inner = rect.shrink2(vec2(1.5 * GRID, 0.0));
            let painter = ui.painter();
            let column = |from: f32, to: f32| {
                Rect::from_x_y_ranges(
                    inner.left() + inner.width() * from..=inner.left() + inner.width() * to,
                    inner.y_range(),
                )
            };

            painter.circle_filled(
                inner.left_center() + vec2(4.0, 0.0),
                6.0,
                theme::peer_colour(peer),
            );

            text_in(
                painter,
                column(0.035, if set.is_empty() { 0.6 } else { 0.37 }),
                Align2::LEFT_CENTER,
                &name,
                BODY,
                theme::TEXT,
            );

            text_in(
                painter,
                column(if set.is_empty() { 0.62 } else { 0.38 }, 1.0),
                Align2::LEFT_CENTER,
                &measured(link, at),
                BODY,
                if link.is_up() { theme::TEXT } else { theme::MUTED },
            );

            text_in(
                painter,
                column(0.69, 1.0),
                Align2::RIGHT_CENTER,
                &set,
                BODY,
                if link.emulated().is_some() { theme::ACCENT } else { theme::MUTED },
            );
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
        let players = model.links().filter(|(peer, link)| peer.slot().is_some() && link.is_up());
        players.filter_map(|(_, link)| link.value_at(metric, model.latest())).reduce(f32::max)
    };
    let Some((ping, loss)) = worst(Metric::RoundTrip).zip(worst(Metric::Loss)) else { return };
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
