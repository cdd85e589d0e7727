//! Who is behind?

use std::cmp::Reverse;

use egui::{Align2, Color32, Rect, Ui, vec2};
use partyline_net::{
    Scope, TypeKind,
    trace::{Peer, Viewpoint},
};

use crate::{
    model::{Link, Metric, Micros, SyncState, units},
    view::{
        Scene,
        axis::{RULER_HEIGHT, Scale},
        link_graph,
        list::{List, ROW_HEIGHT, cells},
        plot::GUTTER,
        theme::{self, BODY, GRID},
        widgets::{card_in, empty_state, split_top, text_in},
    },
};

/// A revision that has been on its way for this long is worth a second look.
const LATE: Micros = 400_000;

/// The guests who have a column.
const COLUMNS: usize = 3;

#[derive(Default)]
pub(super) struct BehindPage {
    list: List,
}

fn words(standing: Option<SyncState>) -> (String, Color32) {
    match standing {
        Some(SyncState::Behind { revisions, time }) => (
            format!("{} behind, {}", units::count(revisions, "revision"), units::span(time)),
            if time >= LATE { theme::ACCENT } else { theme::TEXT },
        ),
        Some(SyncState::Diverged) => ("Diverged".into(), theme::DANGER),
        Some(_) => ("In step".into(), theme::MUTED.gamma_multiply(0.7)),
        None => ("Not there".into(), theme::MUTED.gamma_multiply(0.7)),
    }
}

impl BehindPage {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let model = scene.model;
        let mut guests: Vec<_> = model.links().filter(|(peer, _)| peer.slot().is_some()).collect();
        if model.viewpoint() == Viewpoint::Guest {
            return card_in(ui, rect, |ui| {
                empty_state(
                    ui,
                    "A guest cannot tell how far behind it is",
                    "The host's trace can. Look there, or observe the session.",
                );
            });
        } else if guests.is_empty() {
            return card_in(ui, rect, |ui| {
                empty_state(
                    ui,
                    "There is no guest yet",
                    "When one joins, this shows how soon each change reaches it.",
                );
            });
        }
        let (top, bottom) = split_top(rect, rect.height() * 0.36);
        card_in(ui, top, |ui| {
            let rect = ui.max_rect().expand2(vec2(0.0, GRID));
            let scale = Scale::new(rect, GUTTER, scene.axis.shown());
            link_graph::lines(
                ui,
                rect.with_max_y(rect.bottom() - RULER_HEIGHT),
                scale,
                scene,
                Metric::Delivery,
            );
            scene.axis.attach(ui, rect, scale);
        });

        let at = scene.axis.now();
        let time = scene.axis.range.clone().unwrap_or(scene.axis.shown());
        let slowest = |link: &Link| {
            let points = link.points(Metric::Delivery, &time, 256).into_iter();
            points
                .filter(|point| time.contains(&point.0))
                .map(|point| (point.1 * 1000.0) as Micros)
                .max()
        };

        // The one who is selected comes first, and then the slowest, by a power of two so that the order holds still.
        let everyone = guests.len();
        if everyone > COLUMNS {
            guests.sort_by_cached_key(|(peer, link)| {
                (*scene.peer != Some(*peer), Reverse(slowest(link).and_then(Micros::checked_ilog2)))
            });
            guests.truncate(COLUMNS);
        }

        let is_sent = |kind| matches!(kind, TypeKind::Section(scope) if scope != Scope::HostOnly);
        let mut sections: Vec<_> = model
            .manifest()
            .into_iter()
            .flat_map(|manifest| manifest.types())
            .filter(|(_, info)| is_sent(info.kind))
            .collect();

        // By a power of ten, so that the order holds still.
        sections.sort_by_key(|(index, _)| {
            Reverse(
                model.section_figures(*index).and_then(|figures| figures.changes.checked_ilog10()),
            )
        });

        card_in(ui, bottom, |ui| {
            let rect = ui.max_rect();
            let paint = |painter: &egui::Painter,
                         place: Rect,
                         name: &str,
                         cell: &dyn Fn(Peer) -> (String, Color32)| {
                let (first, places) = cells(
                    place.with_min_x(rect.left() + 6.0).with_max_x(rect.right() - 18.0),
                    [rect.width() * 0.25; COLUMNS],
                );
                text_in(painter, first, Align2::LEFT_CENTER, name, BODY, theme::TEXT);

                let mut all = name.to_owned();
                for ((peer, link), place) in guests.iter().zip(places) {
                    let (text, colour) = cell(*peer);
                    text_in(painter, place, Align2::LEFT_CENTER, &text, BODY, colour);
                    all += &format!("; {}: {text}", link.name);
                }
                all
            };

            let line = |number: f32| {
                Rect::from_min_size(
                    rect.min + vec2(0.0, number * ROW_HEIGHT),
                    vec2(rect.width(), ROW_HEIGHT),
                )
            };

            let reported =
                guests.iter().map(|(peer, _)| model.reported_until(*peer)).fold(at, Micros::min);
            let crowd =
                if everyone > COLUMNS { format!(", slowest of {everyone}") } else { String::new() };
            paint(
                ui.painter(),
                line(0.0),
                &format!("At {}{crowd}", units::moment(reported)),
                &|peer| (model.peer_name(peer), theme::peer_colour(peer)),
            );

            paint(
                ui.painter(),
                line(1.0),
                if scene.axis.range.is_some() { "Slowest in the range" } else { "Slowest in view" },
                &|peer| {
                    let link =
                        guests.iter().find(|(other, _)| *other == peer).map(|(_, link)| *link);
                    link.and_then(slowest).map_or(
                        ("Nothing reported".into(), theme::MUTED),
                        |slowest| {
                            (
                                units::span(slowest),
                                if slowest >= LATE { theme::ACCENT } else { theme::TEXT },
                            )
                        },
                    )
                },
            );

            ui.painter().hline(rect.x_range(), line(1.0).bottom() + 3.0, (1.0, theme::LINE));
            self.list.show(
                ui,
                rect.with_min_y(line(1.0).bottom() + GRID),
                "Sections by guest",
                sections.len(),
                |painter, position, place| {
                    let (index, info) = sections[position];
                    paint(painter, place, &info.name, &|peer| {
                        words(model.standing(peer, index, at))
                    })
                },
            );
        });
    }
}
