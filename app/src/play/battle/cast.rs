//! The fighters as they stand at this instant of the event that is playing, and how they look.

use std::f32::consts::PI;

use egui::{Color32, Painter};
use partyline_game::{
    body::{Action, Body, Gait},
    combat::{Beat, Doing, Fighter, Look, Raider, Skirmish, Style, WIND_UP_TICKS},
    content::Shape,
    heading::Point,
};
use partyline_inspector::view::theme;
use partyline_net::{
    Shown,
    battle::{Control, Mode, UnitId, View},
};

use crate::play::{
    Now,
    camera::Lens,
    figures, foes,
    pen::{FLAME, Pen},
};

/// How far into a strike or a mending it lands.
pub const IMPACT: f32 = 0.4;

#[derive(Clone, Copy, PartialEq)]
enum Pose {
    Still,
    Walking,
    Striking,
    Down,
}

#[derive(Clone, Copy)]
pub struct Figure<'a> {
    pub unit: UnitId,
    pub fighter: &'a Fighter,
    pub position: [f32; 3],
    /// The health and the gauge to show, which lag the state until the event has landed.
    pub health: u16,
    pub gauge: f32,
    pose: Pose,
    /// Something on its way to this fighter, or glowing around it.
    effect: Option<([f32; 3], Color32)>,
}

impl Figure<'_> {
    /// How far above its feet its gauges go, in centimetres.
    pub fn stature(&self) -> f32 {
        match self.fighter.look {
            _ if self.health == 0 => 60.0,
            Look::Member(_) | Look::Foe(Shape::BigCrab) => 138.0,
            Look::Foe(Shape::Crab) => 84.0,
            Look::Foe(_) => 118.0,
        }
    }
}

fn between(from: Point, to: Point, share: f32, height: f32) -> [f32; 3] {
    let [x, y] = [0, 1].map(|axis| egui::lerp(from[axis] as f32..=to[axis] as f32, share));
    [x, y, height]
}

pub fn cast<'a>(now: Now, view: &'a View) -> Vec<Figure<'a>> {
    let state = view.battle.state::<Skirmish>();
    let floor = if super::is_on_board(view) { 0.0 } else { state.height() as f32 };
    let playing = view.playing.as_ref().and_then(|playing| {
        Some((
            playing.event.read::<Skirmish>()?,
            playing.progress,
            playing.before.state::<Skirmish>(),
        ))
    });

    let place = |unit| state.fighter(unit).map_or([0, 0], |fighter| fighter.at);
    let figure = |(unit, fighter): (UnitId, &'a Fighter)| {
        let Fighter { at, health, gauge, .. } = *fighter;
        let pose = if health == 0 { Pose::Down } else { Pose::Still };
        let mut figure = Figure {
            unit,
            fighter,
            position: between(at, at, 0.0, floor),
            health,
            gauge: gauge.into(),
            pose,
            effect: None,
        };

        if view.battle.mode == Mode::Action {
            figure.position =
                now.snapshot.shown().find(|shown| Some(shown.id) == fighter.actor)?.position;
        }

        let Some((beat, progress, before)) = playing else { return Some(figure) };
        let before = before.fighter(unit).unwrap_or(fighter);
        let flight = progress / IMPACT;
        match beat {
            Beat::Walked { unit: walker, from, to } if walker == unit => {
                figure.position = between(from, to, progress, floor);
                figure.pose = Pose::Walking;
            }
            Beat::Struck { unit: striker, target, style, .. } if striker == unit => {
                let lunge = if matches!(style, Style::Throw | Style::Dive) {
                    0.0
                } else if view.battle.mode == Mode::Gauge {
                    0.85
                } else {
                    0.4
                };

                let reach =
                    if flight < 1.0 { flight * flight } else { (1.0 - progress) / (1.0 - IMPACT) };
                figure.position = between(at, place(target), lunge * reach, floor);
                figure.pose = Pose::Striking;
            }
            Beat::Struck { unit: striker, target, style, .. } if target == unit => {
                figure.pose = Pose::Still;
                if flight >= 1.0 {
                    figure.position[0] += 14.0 * (1.0 - progress) * (progress * 50.0).sin();
                } else {
                    let arc = floor + 200.0 + 500.0 * (flight * PI).sin();
                    let colour = [(Style::Throw, Color32::LIGHT_GRAY), (Style::Dive, FLAME)]
                        .into_iter()
                        .find(|(flies, _)| *flies == style);
                    figure.health = before.health;
                    figure.effect = colour
                        .map(|(_, colour)| (between(place(striker), at, flight, arc), colour));
                }
            }
            Beat::Mended { target, .. } if target == unit => {
                figure.health = if flight < 1.0 { before.health } else { health };
                figure.effect = Some((between(at, at, 0.0, floor + 500.0 * progress), theme::GOOD));
            }
            Beat::GaugesFilled { .. } => {
                figure.gauge = egui::lerp(f32::from(before.gauge)..=figure.gauge, progress);
            }
            _ => {}
        }
        Some(figure)
    };
    state.each().filter_map(figure).collect()
}

/// Paints a fighter of a turn battle.
pub fn paint_figure(painter: &Painter, now: Now, view: &View, lens: Lens, figure: Figure) {
    let pen = lens.pen(painter, figure.position);
    let seconds = now.animation_seconds();
    let fighter = figure.fighter;
    pen.shadow(30.0);

    if let Some(Control::Player(slot)) = view.battle.unit(figure.unit).map(|unit| unit.control) {
        pen.ring([38.0, 16.0], theme::slot_colour(slot));
    }

    match fighter.look {
        Look::Member(character) => {
            let mut body = Body::standing([0, 0], 0);
            body.facing = fighter.facing;
            body.action = match figure.pose {
                Pose::Still => {
                    Action::Standing(if fighter.is_guarding { Gait::Crouch } else { Gait::Walk })
                }
                Pose::Walking => Action::Moving(Gait::Run),
                Pose::Striking => Action::Shoving { ticks: 3 },
                Pose::Down => Action::Down { ticks: 0 },
            };

            figures::member(
                pen,
                character,
                fighter.actor.and_then(|actor| now.world.actor(actor)),
                &body,
                seconds,
            );
        }
        Look::Foe(shape) => {
            let manner = foes::Manner {
                facing: fighter.facing,
                is_moving: figure.pose == Pose::Walking,
                is_rearing: figure.pose == Pose::Striking,
                is_out: figure.pose == Pose::Down,
            };
            foes::paint(pen, shape, manner, seconds + f32::from(figure.unit.0));
        }
    }

    if let Some((at, colour)) = figure.effect {
        let pen = lens.pen(painter, at);
        pen.glow([0.0, 0.0], 70.0, colour.gamma_multiply(0.6));
        pen.disc([0.0, 0.0], 9.0, colour);
    }
}

/// Paints a foe of an action battle. A ring closes on it while it winds up.
pub fn paint_raider(pen: Pen, now: Now, shown: Shown, raider: &Raider) {
    let fighter =
        now.snapshot.battle.as_ref().and_then(|view| {
            view.battle.state::<Skirmish>().fighter(view.battle.unit_of(shown.id)?)
        });
    let Some(Look::Foe(shape)) = fighter.map(|fighter| fighter.look) else { return };

    if let Doing::WindingUp { ticks } = raider.doing {
        let filled = 135.0 * (f32::from(ticks) / f32::from(WIND_UP_TICKS)).min(1.0);
        pen.ring([135.0; 2], theme::DANGER);
        pen.oval([0.0, 0.0], [filled; 2], theme::DANGER.gamma_multiply(0.25));
    }

    let manner = foes::Manner {
        facing: raider.facing,
        is_moving: raider.doing == Doing::Chasing,
        is_rearing: matches!(raider.doing, Doing::WindingUp { .. }),
        is_out: raider.doing == Doing::Out,
    };
    foes::paint(pen, shape, manner, now.animation_seconds());
}
