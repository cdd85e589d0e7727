//! What was sent, and why did it feel slow?

use egui::{Align2, Rect, RichText, TextEdit, Ui, vec2};
use partyline_net::trace::{Direction, Viewpoint};

use super::{
    Jump, detail,
    state::{STRIP_HEIGHT, show_revision},
};
use crate::{
    model::{
        Category, Entry, EntryId, EntryKind, Hop, Micros, Model, Query, Search, SectionState, units,
    },
    view::{
        Scene, graph,
        list::{List, cells},
        theme::{self, BODY, GRID},
        widgets::{
            self, button, card_in, empty_state, fact, field, muted, notes_in, row, split_left,
            split_top, text_in,
        },
    },
};

const HINT: &str = "Filter, as in peer:bo kind:command size>20 -framing";

/// What takes a search to find out about the selected entry.
struct Findings {
    /// The entry, and the second in which this was found: guests' reports come later.
    of: (EntryId, u64),
    revision: Option<(EntryId, SectionState)>,
    command: Option<EntryId>,
    journey: Vec<Hop>,
}

#[derive(Default)]
pub(super) struct MessagesPage {
    typed: String,
    search: Search,
    list: List,
    selected: Option<EntryId>,
    findings: Option<Findings>,
}

fn whom(model: &Model, entry: &Entry) -> String {
    let name = entry.peer.map(|peer| model.name_at(peer, entry.at)).unwrap_or_default();
    match entry.kind {
        EntryKind::Message(Direction::Sent) => format!("to {name}"),
        EntryKind::Message(Direction::Received) => format!("from {name}"),
        _ => name,
    }
}

impl MessagesPage {
    pub fn look_for(&mut self, filter: &str) {
        self.typed = filter.into();
        self.selected = None;
    }

    pub fn select(&mut self, scene: &mut Scene, id: EntryId) {
        self.selected = Some(id);
        if let Some(entry) = scene.model.entry(id) {
            scene.axis.put_cursor(entry.at);
        }
    }

    pub fn step(&mut self, scene: &mut Scene, backwards: bool) {
        let from = self.selected.map_or_else(
            || scene.model.entries_in(scene.axis.now()..Micros::MAX).start,
            |id| id + u64::from(!backwards),
        );
        let next = self
            .search
            .position_of(from)
            .checked_sub(backwards.into())
            .and_then(|position| self.search.get(position));

        if let Some(id) = next {
            self.select(scene, id);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let (top, bottom) = split_top(rect, STRIP_HEIGHT);
        card_in(ui, top, |ui| {
            graph::strip(ui, ui.max_rect().expand2(vec2(0.0, GRID)), scene, true);
        });

        // Another engine's rows have longer names, and less detail.
        let list_share = if scene.model.origin().is_some() { 0.68 } else { 0.6 };
        let (left, right) =
            split_left(bottom.with_min_y(top.bottom() + GRID), bottom.width() * list_share);
        card_in(ui, left, |ui| self.show_list(ui, scene));

        let at_the_cursor = self.list.selected.and_then(|position| self.search.get(position));
        match self.selected.or(at_the_cursor).and_then(|id| Some((id, *scene.model.entry(id)?))) {
            Some((id, entry)) => {
                notes_in(ui, right, "entry", |ui| self.show_detail(ui, scene, id, &entry));
            }
            None if scene.model.origin().is_some() => card_in(ui, right, |ui| {
                empty_state(
                    ui,
                    "Sums, not single messages",
                    "Each line is a quarter of a second of one row.",
                );
            }),
            None => card_in(ui, right, |ui| {
                empty_state(
                    ui,
                    "Pick a message",
                    "A command is followed from its submit to each guest. Filter by \
                     kind:command to find one.",
                );
            }),
        }
    }

    fn show_list(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let model = scene.model;
        let query = row(ui, |ui| {
            field(
                ui,
                "Message filter",
                ui.available_width() - 170.0,
                TextEdit::singleline(&mut self.typed).hint_text(HINT).char_limit(200),
            );

            let query = self.typed.parse::<Query>();
            if let Ok(query) = &query {
                self.search.advance(
                    model,
                    query,
                    *scene.peer,
                    scene.axis.range.clone().unwrap_or(0..Micros::MAX),
                );
            }

            let words = if self.search.progress() < 1.0 {
                ui.ctx().request_repaint();
                format!("Searching: {:.0} %", self.search.progress() * 100.0)
            } else {
                format!(
                    "{} {}",
                    self.search.count(),
                    if scene.axis.range.is_some() { "in the range" } else { "in all" }
                )
            };

            ui.add(egui::Label::new(RichText::new(words).color(theme::MUTED)).truncate());
            query
        });
        if let Err(mistake) = query {
            ui.label(RichText::new(mistake).color(theme::DANGER));
        }
        let rect = ui.available_rect_before_wrap();
        if self.search.count() == 0 && self.search.progress() == 1.0 {
            return widgets::empty_state(
                ui,
                "No message matches",
                "Loosen the filter, show all peers, or clear the range.",
            );
        }

        // With nothing picked, the list keeps to the cursor.
        self.selected = self
            .selected
            .filter(|id| model.entry(*id).is_some_and(|entry| Some(entry.at) == scene.axis.cursor));

        let wanted =
            self.selected.or(scene.axis.cursor.map(|at| model.entries_in(at..Micros::MAX).start));
        self.list.selected =
            wanted.map(|id| self.search.position_of(id).min(self.search.count().saturating_sub(1)));
        self.list.sticks_to_the_end = scene.axis.is_live();

        let touch = self.list.show(
            ui,
            rect,
            "Messages",
            self.search.count(),
            |painter, position, place| {
                let Some(entry) = self.search.get(position).and_then(|id| model.entry(id)) else {
                    return String::new();
                };

                let (time, place) = place
                    .with_max_x(rect.right() - 18.0)
                    .split_left_right_at_x(place.left() + 112.0);
                // Another engine's peers may be named by their addresses.
                let peer_share = if model.origin().is_some() { 0.34 } else { 0.27 };
                let (name_cell, [kind, peer, size]) =
                    cells(place, [96.0, place.width() * peer_share, 76.0]);
                let category = Category::Topic(entry.topic);
                let is_command = matches!(entry.kind, EntryKind::Applied | EntryKind::Refused);
                let (group, name) = model.describe(category);
                let bytes =
                    if is_command { String::new() } else { units::bytes(entry.bytes.into()) };

                painter.rect_filled(
                    Rect::from_center_size(
                        name_cell.left_center() + vec2(6.0, 0.0),
                        vec2(12.0, 12.0),
                    ),
                    3,
                    theme::account_colour(category, group),
                );

                text_in(
                    painter,
                    time,
                    Align2::LEFT_CENTER,
                    &units::moment(entry.at),
                    BODY,
                    theme::MUTED,
                );

                text_in(
                    painter,
                    name_cell.with_min_x(name_cell.left() + 20.0),
                    Align2::LEFT_CENTER,
                    name,
                    BODY,
                    theme::TEXT,
                );

                text_in(
                    painter,
                    kind,
                    Align2::LEFT_CENTER,
                    model.kind_of(entry),
                    BODY,
                    if entry.kind == EntryKind::Refused { theme::DANGER } else { theme::MUTED },
                );

                text_in(
                    painter,
                    peer,
                    Align2::LEFT_CENTER,
                    &whom(model, entry),
                    BODY,
                    entry.peer.map_or(theme::MUTED, theme::peer_colour),
                );

                text_in(painter, size, Align2::RIGHT_CENTER, &bytes, BODY, theme::TEXT);
                format!("{} {name} {} {bytes}", model.kind_of(entry), whom(model, entry))
            },
        );

        if touch.has_scrolled {
            scene.axis.pause();
        }

        if let Some(id) =
            touch.moved_to.or(touch.picked).and_then(|position| self.search.get(position))
        {
            self.select(scene, id);
        }
    }

    fn show_detail(&mut self, ui: &mut Ui, scene: &mut Scene, id: EntryId, entry: &Entry) {
        let model = scene.model;
        let of = (id, model.latest().min(entry.at + 30_000_000) / 1_000_000);
        let findings = match self.findings.take() {
            Some(findings) if findings.of == of => findings,
            _ => {
                let revision =
                    model.revision_in(id).map(|revision| (revision, model.state_after(revision)));
                Findings {
                    of,
                    revision,
                    command: model.command_message(id),
                    journey: model.journey(id),
                }
            }
        };

        let Findings { revision, command, journey, .. } = self.findings.insert(findings);
        if let Some((revision, state)) = revision {
            show_revision(ui, model, *revision, state);
            if button(ui, "Show its state").clicked() {
                scene.jump = Some(Jump::Revision(*revision));
            }
        } else {
            let number =
                entry.number().map(|number| format!(", command {number}")).unwrap_or_default();
            detail::title(
                ui,
                &format!("{}{number}", model.describe(Category::Topic(entry.topic)).1),
            );

            if let EntryKind::Message(_) = entry.kind {
                fact(
                    ui,
                    &format!("Encoded, {}", whom(model, entry)),
                    &units::bytes(entry.bytes.into()),
                );
            }
        }

        if !journey.is_empty() {
            detail::part(
                ui,
                if model.viewpoint() == Viewpoint::Guest {
                    "Its way, as far as a guest sees"
                } else {
                    "Its way, on the host's clock"
                },
            );
            detail::hops(ui, journey);
        }

        let contents = model
            .contents(command.and_then(|id| model.entry(id)).unwrap_or(entry))
            .filter(|_| revision.is_none());
        if let Some((value, trouble)) = contents {
            detail::part(ui, "Its fields");
            if let Some(why) = trouble {
                muted(ui, format!("They are shown as bytes, because {why}."));
            }
            detail::fields(ui, &value);
        }
    }
}
