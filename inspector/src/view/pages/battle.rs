//! The battle timeline: what happened, and when each guest saw it.

use std::ops::Range;

use egui::{Rect, Ui};
use partyline_net::{
    battle::{Control, Kind, Mode, UnitId},
    trace::Viewpoint,
};

use super::{
    detail,
    lanes::{self, Lanes},
};
use crate::{
    model::{BattleLog, Logged, Micros, Model, SECOND, units},
    view::{
        Scene,
        axis::{RULER_HEIGHT, Scale},
        graph,
        theme::GRID,
        widgets::{
            button, card_in, cycle, empty_state, fact, muted, notes_in, row, sign_button,
            split_left,
        },
    },
};

const TRAFFIC_HEIGHT: f32 = 56.0;

/// Which events are marked and stepped to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sieve {
    pub unit: Option<UnitId>,
    kinds: Option<&'static [Kind]>,
}

const KINDS: [(&str, Option<&[Kind]>); 7] = [
    ("All kinds", None),
    ("Hits", Some(&[Kind::Hit, Kind::Heal])),
    ("Knock-outs", Some(&[Kind::KnockOut])),
    ("Turns", Some(&[Kind::Turn, Kind::Chosen, Kind::Timeout])),
    ("Handovers", Some(&[Kind::Timeout, Kind::Takeover, Kind::Return])),
    ("Claims", Some(&[Kind::Accepted, Kind::Refused])),
    ("Refused", Some(&[Kind::Refused])),
];

impl Sieve {
    pub fn passes(self, Logged { event, .. }: &Logged) -> bool {
        self.unit.is_none_or(|unit| [event.unit, event.target].contains(&Some(unit)))
            && self.kinds.is_none_or(|kinds| kinds.contains(&event.kind))
    }
}

#[derive(Default)]
pub(in crate::view) struct BattlePage {
    /// When the chosen battle began. With none, it is the one at the cursor, or the latest.
    chosen: Option<Micros>,
    sieve: Sieve,
    /// A position among the battle's events.
    selected: Option<usize>,
    lanes: Lanes,
}

impl BattlePage {
    fn position(&self, model: &Model) -> Option<usize> {
        let battles = model.battles();
        let begun = self
            .chosen
            .map_or(battles.len(), |at| battles.partition_point(|battle| battle.began <= at));
        (!battles.is_empty()).then(|| begun.saturating_sub(1))
    }

    /// The whole of the chosen battle. One that is going on gets room to grow, in steps.
    pub fn subject(&self, model: &Model) -> Option<Range<Micros>> {
        const STEP: Micros = 10 * SECOND;
        let battle = &model.battles()[self.position(model)?];
        let length = battle
            .ended
            .map_or((model.latest() - battle.began + SECOND).next_multiple_of(STEP), |ended| {
                (ended - battle.began).max(SECOND)
            });
        Some(battle.began.saturating_sub(length / 60)..battle.began + length + length / 60)
    }

    pub fn step(&mut self, scene: &mut Scene, backwards: bool, by_turn: bool) {
        let Some(battle) =
            self.position(scene.model).map(|position| &scene.model.battles()[position])
        else {
            return;
        };

        let passes = |at: &usize| {
            if by_turn {
                battle.events[*at].event.kind == Kind::Turn
                    && Sieve { kinds: None, ..self.sieve }.passes(&battle.events[*at])
            } else {
                self.sieve.passes(&battle.events[*at])
            }
        };

        let here =
            scene.axis.cursor.map_or(if backwards { battle.events.len() } else { 0 }, |at| {
                battle.events.partition_point(|logged| logged.at < at)
            });
        let next = if backwards {
            (0..self.selected.unwrap_or(here).min(battle.events.len())).rfind(passes)
        } else {
            (self.selected.map_or(here, |at| at + 1)..battle.events.len()).find(passes)
        };

        if let Some(position) = next {
            self.select(scene, battle, position);
        }
    }

    /// The detail beside the timeline is the picked event's. With none picked, this picks the last before the cursor.
    pub fn pick_at_the_cursor(&mut self, scene: &mut Scene) {
        if self.selected.is_none() {
            self.step(scene, true, false);
        }
    }

    fn select(&mut self, scene: &mut Scene, battle: &BattleLog, position: usize) {
        self.chosen = Some(battle.began);
        self.selected = Some(position);
        scene.axis.put_cursor(battle.events[position].at);
    }

    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &mut Scene) {
        let model = scene.model;
        if scene.axis.is_live() {
            self.chosen = None;
        } else if scene.axis.is_adjusted {
            // What was panned to wins over what was picked.
            let shown = scene.axis.shown();
            let is_in_view = |battle: &&BattleLog| {
                battle.began < shown.end && battle.ended.is_none_or(|ended| ended > shown.start)
            };
            let current =
                self.position(model).map(|position| &model.battles()[position]).filter(is_in_view);
            self.chosen = current
                .or_else(|| model.battles().iter().rfind(is_in_view))
                .map(|battle| battle.began)
                .or(self.chosen);
        }

        let Some(position) = self.position(model) else {
            return card_in(ui, rect, |ui| {
                empty_state(
                    ui,
                    "No battle yet",
                    "When one starts, its turns and hits appear here, with how far \
                     behind each guest is.",
                );
            });
        };

        let battle = &model.battles()[position];
        self.chosen = self.chosen.or(Some(battle.began).filter(|_| !scene.axis.is_live()));
        self.selected = self.selected.filter(|at| {
            battle.events.get(*at).is_some_and(|logged| Some(logged.at) == scene.axis.cursor)
        });

        let (left, right) = split_left(rect, rect.width() - 356.0);
        card_in(ui, left, |ui| {
            self.show_controls(ui, scene, position);
            let rest = ui.available_rect_before_wrap();
            let graphs = rest.with_max_y(rest.bottom() - lanes::LEGEND_HEIGHT + GRID);
            let scale = Scale::new(graphs, lanes::GUTTER, scene.axis.shown());
            let strip = graphs.with_max_y(graphs.top() + TRAFFIC_HEIGHT);
            graph::Traffic { rect: strip, scale, filter: *scene.filter, highlight: &[] }
                .show(ui, scene);

            let area = graphs
                .with_min_y(graphs.top() + TRAFFIC_HEIGHT + 4.0)
                .with_max_y(graphs.bottom() - RULER_HEIGHT);
            let picked =
                self.lanes.show(ui, (area, scale), scene, battle, &mut self.sieve, self.selected);
            scene.axis.attach(ui, graphs, scale);
            if let Some(position) = picked {
                self.select(scene, battle, position);
            }

            lanes::legend(
                ui,
                rest.with_min_y(graphs.bottom()).with_max_y(rest.bottom() + GRID),
                battle.mode,
            );
        });

        notes_in(ui, right, "battle", |ui| {
            match self.selected.and_then(|at| battle.events.get(at)) {
                Some(logged) => show_event(ui, model, battle, logged),
                None => show_summary(ui, model, battle),
            }
        });
    }

    fn show_controls(&mut self, ui: &mut Ui, scene: &mut Scene, position: usize) {
        let battles = scene.model.battles();
        row(ui, |ui| {
            ui.spacing_mut().button_padding.x = 12.0;
            let earlier = ui
                .add_enabled_ui(position > 0, |ui| sign_button(ui, "‹", "Earlier battle"))
                .inner
                .clicked();

            ui.label(format!("Battle {} of {}", position + 1, battles.len()));
            let later = ui
                .add_enabled_ui(position + 1 < battles.len(), |ui| {
                    sign_button(ui, "›", "Later battle")
                })
                .inner
                .clicked();

            if earlier || later || button(ui, "Fit").clicked() {
                self.chosen =
                    Some(battles[position + usize::from(later) - usize::from(earlier)].began);
                self.selected = None;
                self.sieve.unit = None;
                scene.axis.pause();
                scene.axis.is_adjusted = false;
                scene.axis.cursor = None;
            }

            cycle(ui, &mut self.sieve.kinds, KINDS.map(|(name, kinds)| (kinds, name.into())));
            for (words, backwards) in [("Last turn", true), ("Next turn", false)] {
                if battles[position].mode != Mode::Action && button(ui, words).clicked() {
                    self.step(scene, backwards, true);
                }
            }
        });
    }
}

pub(super) fn who(model: &Model, control: Control, at: Micros) -> String {
    if let Control::Player(slot) = control {
        model.name_at(partyline_net::trace::Peer::Player(slot), at)
    } else {
        "AI".into()
    }
}

fn show_summary(ui: &mut Ui, model: &Model, battle: &BattleLog) {
    detail::title(ui, &format!("{}: {}", battle.encounter, battle.mode));
    fact(
        ui,
        battle.outcome.as_deref().unwrap_or(if battle.ended.is_some() {
            "Cut off"
        } else {
            "Going on"
        }),
        &units::span(battle.ended.unwrap_or(model.latest()) - battle.began),
    );

    let bytes: u64 = battle.events.iter().map(|logged| u64::from(logged.event.bytes)).sum();
    fact(ui, &units::count(battle.events.len() as u64, "event"), &units::bytes(bytes as f64));

    let kinds = [
        ("Turns", Kind::Turn),
        ("Hits", Kind::Hit),
        ("Knock-outs", Kind::KnockOut),
        ("Timeouts", Kind::Timeout),
        ("AI takeovers", Kind::Takeover),
        ("Claims accepted", Kind::Accepted),
        ("Claims refused", Kind::Refused),
    ];

    for (name, kind) in kinds {
        let count = battle.events.iter().filter(|logged| logged.event.kind == kind).count();
        if count > 0 || (kind == Kind::Refused && battle.mode == Mode::Action) {
            fact(ui, name, &count.to_string());
        }
    }

    if !battle.guests.is_empty() {
        detail::part(ui, "Longest delay, top speed");
    }

    for ((_, name), lane) in &battle.guests {
        let late = |play: &crate::model::Play| {
            Some(play.played.saturating_sub(battle.event(play.event)?.at))
        };
        let latest = lane.plays.iter().filter_map(late).max().unwrap_or(0);
        let fastest = lane.plays.iter().map(|play| play.rate).fold(1.0, f32::max);
        fact(ui, name, &format!("+{}, {fastest:.1}×", units::span(latest)));
    }

    ui.add_space(GRID);
    muted(
        ui,
        "Pick or step to an event for its detail. Pick a unit's name to see only its events.",
    );
}

fn show_event(ui: &mut Ui, model: &Model, battle: &BattleLog, Logged { at, event, .. }: &Logged) {
    detail::title(ui, &event.label);
    fact(ui, &format!("Event {}", event.number), &units::moment(*at));
    fact(ui, "On the stream", &units::bytes(event.bytes.into()));

    let units = [("Unit", event.unit), ("Target", event.target)];
    for (role, unit) in units {
        if let Some(unit) = unit {
            fact(ui, role, battle.unit_name(unit));
        }
    }

    if let Some(control) = event.control {
        fact(ui, "Played by", &who(model, control, *at));
    }

    if !battle.guests.is_empty() {
        detail::part(
            ui,
            if model.viewpoint() == Viewpoint::Guest {
                "Played, after its arrival"
            } else {
                "Received, then played"
            },
        );
    }

    for ((_, name), lane) in &battle.guests {
        let after = |time: Micros| format!("+{}", units::span(time.saturating_sub(*at)));
        let times = lane.play(event.number).map(|play| {
            if model.viewpoint() == Viewpoint::Guest {
                after(play.played)
            } else {
                format!("{}, {}", after(play.received), after(play.played))
            }
        });
        fact(ui, name, times.as_deref().unwrap_or("no report"));
    }

    let doubt = battle
        .guests
        .values()
        .filter_map(|lane| lane.play(event.number))
        .map(|play| play.uncertainty)
        .max();
    if let Some(doubt) = doubt.filter(|doubt| *doubt > 0) {
        fact(ui, "Their clocks", &format!("± {}", units::span(doubt)));
    }

    if let Some(fields) = model.battle_fields(battle, event) {
        detail::part(ui, "Its fields");
        detail::fields(ui, &fields);
    }
}
