//! What was the state at that moment?

use egui::{Align2, Rect, Ui, vec2};
use partyline_net::{Scope, TypeKind, trace::Topic};

use super::{Jump, detail, tree::Tree};
use crate::{
    model::{Category, EntryId, EntryKind, Group, Model, SectionCopy, SectionState, units},
    view::{
        Scene, graph,
        list::List,
        theme::{self, BODY, GRID},
        widgets::{
            button, card_in, empty_state, fact, muted, notes_in, split_left, split_top, text_in,
        },
    },
};

pub(super) const STRIP_HEIGHT: f32 = 104.0;

#[derive(Default)]
pub(super) struct StatePage {
    list: List,
    copy: Option<SectionCopy>,
    tree: Tree,
    /// Rebuilding a value takes a while, so it is kept with the generation and the revision that it is of.
    shown: Option<((u64, EntryId), SectionState)>,
}

impl StatePage {
    pub fn choose(&mut self, copy: Option<SectionCopy>) {
        if std::mem::replace(&mut self.copy, copy) != copy {
            self.tree = Default::default();
            self.shown = Default::default();
        }
    }

    pub fn step(&self, scene: &mut Scene, backwards: bool) {
        let next = self
            .copy
            .and_then(|copy| scene.model.next_revision_time(copy, scene.axis.now(), backwards));
        if let Some(at) = next {
            scene.axis.put_cursor(at);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let model = scene.model;
        let (top, bottom) = split_top(rect, STRIP_HEIGHT);
        card_in(ui, top, |ui| {
            graph::strip(ui, ui.max_rect().expand2(vec2(0.0, GRID)), scene, false);
        });
        let (left, rest) =
            split_left(bottom.with_min_y(top.bottom() + GRID), bottom.width() * 0.21);
        let (middle, right) = split_left(rest, rest.width() * 0.55);
        card_in(ui, left, |ui| self.show_sections(ui, model));

        let Some((copy, revision)) =
            self.copy.and_then(|copy| Some((copy, model.revision_at(copy, scene.axis.now())?)))
        else {
            return card_in(ui, rest, |ui| {
                empty_state(
                    ui,
                    "The trace does not have it at this moment",
                    "Move the cursor on, or pick another section.",
                );
            });
        };

        let key = (model.generation(), revision);
        if self.shown.as_ref().is_none_or(|(shown, _)| *shown != key) {
            let state = model
                .kept_state(copy)
                .filter(|_| model.entry(revision).is_none())
                .unwrap_or_else(|| model.state_after(revision));
            if let Some(value) = &state.value {
                self.tree.set(value, state.changes.as_deref().unwrap_or_default());
            }
            self.shown = Some((key, state));
        }

        let Some((_, state)) = &self.shown else { return };
        card_in(ui, middle, |ui| {
            if let Some(trouble) = &state.trouble {
                muted(ui, trouble);
            }
            if let Some(value) = &state.value {
                self.tree.show(ui, ui.available_rect_before_wrap(), value);
            }
        });

        notes_in(ui, right, "revision", |ui| {
            show_revision(ui, model, revision, state);
            if let Some(cause) =
                model.cause_of(revision).filter(|_| button(ui, "Follow the command").clicked())
            {
                scene.jump = Some(Jump::Entry(cause));
            }
        });
    }

    fn show_sections(&mut self, ui: &Ui, model: &Model) {
        let copies: Vec<_> = model.section_copies().collect();
        if self.copy.is_none() {
            // What stays on the host may have no value in the trace.
            let interest = |copy: &SectionCopy| {
                let kind = model
                    .manifest()
                    .and_then(|manifest| manifest.get(copy.section))
                    .map(|info| info.kind);
                (
                    kind == Some(TypeKind::Section(Scope::Shared)),
                    model.section_figures(copy.section).map(|figures| figures.change_bytes),
                )
            };
            self.choose(copies.iter().copied().max_by_key(interest));
        }

        self.list.selected = copies.iter().position(|copy| Some(*copy) == self.copy);
        let touch = self.list.show(
            ui,
            ui.max_rect(),
            "Sections",
            copies.len(),
            |painter, position, place| {
                let name = model.copy_name(copies[position]);
                let colour = theme::account_colour(
                    Category::Topic(Topic::Declared(copies[position].section)),
                    Group::Sections,
                );

                painter.rect_filled(
                    Rect::from_center_size(place.left_center() + vec2(6.0, 0.0), vec2(12.0, 12.0)),
                    3,
                    colour,
                );

                text_in(
                    painter,
                    place.with_min_x(place.left() + 20.0),
                    Align2::LEFT_CENTER,
                    &name,
                    BODY,
                    theme::TEXT,
                );
                format!("Section {name}")
            },
        );

        if let Some(position) = touch.moved_to {
            self.choose(Some(copies[position]));
        }
    }
}

/// What a revision cost, what caused it, what it changed and when it arrived.
pub(super) fn show_revision(ui: &mut Ui, model: &Model, revision: EntryId, state: &SectionState) {
    let Some((entry, copy)) = model.entry(revision).zip(model.copy_of(revision)) else {
        return drop(muted(ui, "Its last change is older than the detail that a cap has left."));
    };

    detail::title(
        ui,
        &format!("{}, revision {}", model.copy_name(copy), entry.number().unwrap_or(0)),
    );

    let is_change = entry.kind == EntryKind::Revision;
    fact(ui, if is_change { "Changed at" } else { "As it stood at" }, &units::moment(entry.at));
    fact(ui, "Raw", &units::bytes(entry.raw_bytes.into()));
    fact(
        ui,
        if is_change { "Encoded change" } else { "Encoded whole" },
        &units::bytes(entry.bytes.into()),
    );

    if let Some(cause) = model.cause_of(revision).and_then(|id| model.entry(id)) {
        let who = cause.peer.map(|peer| model.name_at(peer, cause.at)).unwrap_or_default();
        fact(
            ui,
            "Caused by",
            &format!("{who}, {}", model.describe(Category::Topic(cause.topic)).1),
        );
    }

    if let Some(changes) = state.changes.as_ref().filter(|_| is_change) {
        detail::part(ui, "What it changed");
        detail::changes(ui, changes);
    }

    let arrivals = model.arrivals(revision);
    if !arrivals.is_empty() && is_change {
        detail::part(ui, "Its arrival");
        detail::hops(ui, &arrivals);
    }
}
