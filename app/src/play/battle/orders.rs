//! Making the order for a turn, by keys or by pointer.

use egui::{Key, RichText, Sense, Ui};
use partyline_game::{
    combat::{Deed, MOVE_CM, Plan, Skirmish, Style},
    content::{Skill, TILE_CM, centre_of, tile_at},
    heading::{Heading, Point, distance},
};
use partyline_inspector::view::{
    theme,
    widgets::{muted, row},
};
use partyline_net::battle::{Mode, Turn, UnitId, View};

use super::is_on_board;
use crate::play::{
    Now,
    camera::Lens,
    cards::{at_the_bottom, key_button},
};

const MARKER_CM_PER_SECOND: f32 = 450.0;
const WAYS: [([Key; 2], Heading); 4] = [
    ([Key::D, Key::ArrowRight], Heading::EAST),
    ([Key::S, Key::ArrowDown], Heading::SOUTH),
    ([Key::A, Key::ArrowLeft], Heading::WEST),
    ([Key::W, Key::ArrowUp], Heading::NORTH),
];
/// A guest's order takes a round trip to show. If it has not by then, the card comes back.
const PATIENCE_SECONDS: f64 = 1.5;

/// The order as far as it has been made.
#[derive(Clone, Copy)]
pub struct Draft {
    /// The battle and the turn that it is for.
    turn: (u32, u32),
    pub to: Point,
    pub target: UnitId,
}

#[derive(Default)]
pub struct Orders {
    draft: Option<Draft>,
    sent: Option<((u32, u32), f64)>,
}

fn my_turn(now: Now, view: &View) -> Option<Turn> {
    view.battle.turn_for(now.snapshot.slot?).filter(|_| !now.snapshot.bot_playing)
}

impl Draft {
    fn aimed_at(self, state: &Skirmish, unit: UnitId, target: UnitId) -> Self {
        Self { target, to: state.approach(unit, target).unwrap_or(self.to), ..self }
    }

    fn with_next_target(self, state: &Skirmish, unit: UnitId, backwards: bool) -> Self {
        let mut foes: Vec<_> = state.foes_of(unit).map(|(id, _)| id).collect();
        if backwards {
            foes.reverse();
        }
        let next = foes.iter().chain(&foes).skip_while(|id| **id != self.target).nth(1);
        next.map_or(self, |&target| self.aimed_at(state, unit, target))
    }
}

impl Orders {
    pub fn draft(&self, now: Now, view: &View) -> Option<Draft> {
        let turn = (view.battle.number, my_turn(now, view)?.number);
        self.draft.filter(|draft| {
            draft.turn == turn
                && self
                    .sent
                    .is_none_or(|(sent, at)| sent != turn || now.seconds > at + PATIENCE_SECONDS)
        })
    }

    pub fn show(&mut self, ui: &Ui, now: Now, view: &View, lens: Lens) {
        let pressed = |keys: &[Key]| {
            now.has_input && ui.input(|input| keys.iter().any(|key| input.key_pressed(*key)))
        };
        if now.snapshot.bot_playing && WAYS.iter().any(|(keys, _)| pressed(keys)) {
            now.session.set_bot(false).ok();
        }
        let state = view.battle.state::<Skirmish>();
        let Some(Turn { number, unit, .. }) = my_turn(now, view) else {
            return;
        };
        let Some(from) = state.fighter(unit).map(|fighter| fighter.at) else { return };
        let turn = (view.battle.number, number);
        if self.draft.is_none_or(|draft| draft.turn != turn) {
            let nearest = state.foes_of(unit).min_by_key(|(_, foe)| distance(foe.at, from));
            self.draft = nearest
                .map(|(target, _)| Draft { turn, to: from, target }.aimed_at(state, unit, target));
        }
        let Some(mut draft) = self.draft(now, view) else { return };
        if now.has_input {
            draft = point(ui, now, view, lens, unit, walk(ui, view, from, draft));
        }

        let mut deed = None;
        at_the_bottom(ui, now, "orders", [600.0, 0.0], |ui| {
            ui.spacing_mut().button_padding.x = 1.5 * theme::GRID;
            row(ui, |ui| {
                for (text, key, backwards) in [("Previous", Key::Q, true), ("Next", Key::E, false)]
                {
                    if key_button(ui, key, text, false).clicked() || pressed(&[key]) {
                        draft = draft.with_next_target(state, unit, backwards);
                    }
                }

                let name = view.battle.unit(draft.target).map_or("", |unit| &unit.name);
                let foe = state.fighter(draft.target);
                ui.label(RichText::new(name).size(theme::LEAD).color(theme::DANGER));
                if let Some(foe) = foe {
                    muted(ui, format!("{} of {} health", foe.health, foe.full_health));
                }
            });

            row(ui, |ui| {
                for (position, (text, keys, offered)) in
                    offers(view, unit, draft).into_iter().enumerate()
                {
                    let check = state.check_plan(unit, &Plan { to: draft.to, deed: offered });
                    let response = ui
                        .add_enabled_ui(check.is_ok(), |ui| {
                            key_button(ui, keys[0], &text, position == 0)
                        })
                        .inner;

                    // A key that is pressed anyway gets the host's reason, as a notice.
                    deed = deed.or((response.clicked() || pressed(keys)).then_some(offered));
                }
            });
        });

        self.draft = Some(draft);
        if let Some((deed, order)) = deed.and_then(|deed| {
            Some((deed, view.battle.order::<Skirmish>(Plan { to: draft.to, deed })?))
        }) {
            self.sent = state
                .check_plan(unit, &Plan { to: draft.to, deed })
                .is_ok()
                .then_some((turn, now.seconds));
            now.session.submit(&order);
        }
    }
}

fn offers(
    view: &View,
    unit: UnitId,
    Draft { to, target, .. }: Draft,
) -> Vec<(String, &'static [Key], Deed)> {
    let state = view.battle.state::<Skirmish>();
    let strike = match state.style_from(to, target) {
        Style::Backstab => "Strike from behind",
        Style::Throw => "Throw, for half",
        _ => "Strike",
    };

    let skill = state.fighter(unit).and_then(|fighter| fighter.skill).map(|(skill, uses)| {
        let patient = state.most_hurt(unit).filter(|_| skill == Skill::Mend);
        let whom = patient
            .and_then(|id| view.battle.unit(id))
            .map(|unit| format!(" {}", unit.name))
            .unwrap_or_default();

        (
            format!("{skill}{whom} ({uses} left)"),
            &[Key::R][..],
            Deed::Skill(patient.unwrap_or(target)),
        )
    });

    let strike = (strike.into(), &[Key::F, Key::Enter, Key::Space][..], Deed::Strike(target));
    [strike]
        .into_iter()
        .chain(skill)
        .chain([("Guard".into(), &[Key::C][..], Deed::Guard)])
        .collect()
}

/// Moves the place to stand by the keys.
fn walk(ui: &Ui, view: &View, from: Point, draft: Draft) -> Draft {
    let to = ui.input(|input| {
        let cm = |keys: &[Key; 2]| match view.battle.mode {
            Mode::Grid if keys.iter().any(|key| input.key_pressed(*key)) => TILE_CM,
            Mode::Free if keys.iter().any(|key| input.key_down(*key)) => {
                (MARKER_CM_PER_SECOND * input.stable_dt.min(0.1)) as i32
            }
            _ => 0,
        };
        WAYS.iter().fold(draft.to, |to, (keys, way)| way.step(to, cm(keys)))
    });
    Draft { to: within_range(view, from, to), ..draft }
}

fn within_range(view: &View, from: Point, to: Point) -> Point {
    let cm = distance(from, to).max(MOVE_CM);
    let to = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * MOVE_CM / cm);
    if view.battle.mode == Mode::Grid { centre_of(tile_at(to)) } else { to }
}

/// A click picks a foe, or else the place to stand.
fn point(ui: &Ui, now: Now, view: &View, lens: Lens, unit: UnitId, draft: Draft) -> Draft {
    let ground = ui.interact(now.rect, egui::Id::unique("battlefield"), Sense::CLICK);
    let state = view.battle.state::<Skirmish>();
    let Some(pointer) = ground.interact_pointer_pos().filter(|_| ground.clicked()) else {
        return draft;
    };

    let at = lens.unproject(pointer, if is_on_board(view) { 0.0 } else { state.height() as f32 });
    match (
        state.foes_of(unit).find(|(_, foe)| distance([foe.at[0], foe.at[1] - 35], at) < 60),
        state.fighter(unit),
    ) {
        (Some((target, _)), _) => draft.aimed_at(state, unit, target),
        (None, Some(me)) if view.battle.mode != Mode::Gauge => {
            Draft { to: within_range(view, me.at, at), ..draft }
        }
        _ => draft,
    }
}
