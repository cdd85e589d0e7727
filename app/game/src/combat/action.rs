//! Action battles: foes chase, wind up and bite; members move as ever, and swing.

use std::time::Duration;

use partyline_net::{
    ActorId, Place, World,
    battle::{Fight, UnitId, Weapon},
};
use serde::{Deserialize, Serialize};

use super::{Style, beat};
use crate::{
    actors::set_if_changed,
    ai::route,
    body::{Body, Gait, Input},
    content::Shape,
    heading::{Heading, Point, distance},
    skirmish::{Fighter, Look, Skirmish},
};

pub(super) const SWING: Weapon = Weapon { reach_cm: 160.0, cooldown: Duration::from_millis(500) };
/// Long enough for a guest on a bad link to see it coming and step away.
pub const WIND_UP_TICKS: u8 = 24;
const REST_TICKS: u8 = 30;
const REEL_TICKS: u8 = 6;
const REEL_CM_PER_TICK: i32 = 9;
const LUNGE_FROM_CM: i32 = 115;
const BITE_CM: i32 = 145;
const APART_CM: i32 = 130;

/// What a foe is doing. `ticks` counts up from the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Doing {
    Resting { ticks: u8 },
    Chasing,
    WindingUp { ticks: u8 },
    Reeling { ticks: u8 },
    Out,
}

/// Where a foe is in an action battle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raider {
    /// Where it is on the ground.
    pub at: Point,
    /// The height of its feet.
    pub height: i32,
    /// Which way it faces.
    pub facing: Heading,
    /// What it is doing.
    pub doing: Doing,
}

impl Place for Raider {
    fn position(&self) -> [f32; 3] {
        [self.at[0], self.at[1], self.height].map(|cm| cm as f32)
    }
}

fn body_of<'a>(world: &'a World, fighter: &Fighter) -> Option<&'a Body> {
    world.value(fighter.actor?)
}

/// The input that takes a member into the fight. Bots and companions press the same buttons as people.
pub(crate) fn charge(world: &World, state: &Skirmish, pawn: ActorId) -> Input {
    let input = || {
        let (unit, me) = state.each().find(|(_, fighter)| fighter.actor == Some(pawn))?;
        let body = body_of(world, me)?;
        let foes = state.foes_of(unit).filter_map(|(_, foe)| world.value::<Raider>(foe.actor?));
        let foe = foes.min_by_key(|foe| distance(foe.at, body.at()))?;
        match distance(foe.at, body.at()) {
            ..130 if foe.height == body.height() && body.facing.faces(body.at(), foe.at) => {
                Some(Input { shove: true, ..Input::default() })
            }
            ..130 if foe.height == body.height() => {
                Some(Input { shove: true, ..Input::walk(Heading::towards(body.at(), foe.at)) })
            }
            gap => route::towards(
                state.ground(),
                body,
                foe.at,
                if gap > 350 { Gait::Run } else { Gait::Walk },
            ),
        }
    };
    input().unwrap_or_default()
}

pub(super) fn tick(fight: &mut Fight<Skirmish>) {
    for (unit, fighter) in fight.state.clone().each() {
        match (fighter.look, fighter.actor) {
            (Look::Member(id), Some(pawn)) if fight.world.controller_of(id).is_none() => {
                let input = charge(fight.world, &fight.state, pawn);
                fight.world.steer(pawn, &input);
            }
            (Look::Foe(_), Some(actor)) => {
                if let Some(&raider) =
                    fight.world.value::<Raider>(actor).filter(|raider| raider.doing != Doing::Out)
                {
                    let moved = act(fight, unit, fighter, raider);
                    set_if_changed(fight.world, actor, moved);
                }
            }
            _ => {}
        }
    }
}

fn act(fight: &mut Fight<Skirmish>, unit: UnitId, me: &Fighter, raider: Raider) -> Raider {
    let members = fight
        .state
        .foes_of(unit)
        .filter_map(|(id, member)| Some((id, *body_of(fight.world, member)?)));
    let Some((prey, body)) = members.min_by_key(|(_, body)| distance(body.at(), raider.at)) else {
        return raider;
    };

    let gap = distance(body.at(), raider.at);
    let ground = fight.state.ground();
    let is_level = body.height().abs_diff(raider.height) < 100;

    // It keeps to its own floor, or it would walk off a ledge and hang in the air.
    let moved = |way: Heading, cm| {
        Some(ground.slide(raider.at, way.times(cm), raider.height))
            .filter(|at| ground.support(*at) == Some(raider.height))
            .unwrap_or(raider.at)
    };
    let doing = match raider.doing {
        Doing::Resting { ticks } if ticks < REST_TICKS => Doing::Resting { ticks: ticks + 1 },
        Doing::WindingUp { ticks } if ticks < WIND_UP_TICKS => {
            Doing::WindingUp { ticks: ticks + 1 }
        }
        Doing::WindingUp { .. } => {
            if gap <= BITE_CM && is_level {
                beat::strike(fight, unit, prey, Style::Blow);
            }
            Doing::Resting { ticks: 0 }
        }
        Doing::Reeling { ticks } if ticks < REEL_TICKS => {
            return Raider {
                at: moved(raider.facing.opposite(), REEL_CM_PER_TICK),
                doing: Doing::Reeling { ticks: ticks + 1 },
                ..raider
            };
        }
        _ if gap <= LUNGE_FROM_CM && is_level => Doing::WindingUp { ticks: 0 },
        _ => {
            let facing = Heading::towards(raider.at, body.at()).unwrap_or(raider.facing);
            let others = fight
                .world
                .moving::<Raider>()
                .filter(|(id, other)| Some(*id) != me.actor && other.doing != Doing::Out);
            let crowding = others
                .map(|(_, other)| other.at)
                .find(|other| distance(*other, raider.at) < APART_CM);

            let way = crowding
                .and_then(|other| Heading::towards(other, facing.step(raider.at, 50)))
                .unwrap_or(facing);
            return Raider {
                at: moved(way, me.speed.into()),
                facing,
                doing: Doing::Chasing,
                ..raider
            };
        }
    };
    Raider { doing, ..raider }
}

pub(super) fn aims_at(
    state: &Skirmish,
    world: &World,
    unit: UnitId,
    target: UnitId,
    [x, y, _]: [f32; 3],
) -> bool {
    let body = state.fighter(unit).and_then(|me| body_of(world, me));
    let at = [x as i32, y as i32];
    state.fighter(target).is_some_and(Fighter::is_up)
        && body.is_some_and(|body| body.facing.faces(body.at(), at) || distance(body.at(), at) < 50)
}

pub(super) fn hit(fight: &mut Fight<Skirmish>, unit: UnitId, target: UnitId) {
    beat::strike(fight, unit, target, Style::Blow);
    let from = fight.state.fighter(unit).and_then(|me| body_of(fight.world, me)).map(Body::at);
    let Some((foe, raider)) = fight
        .state
        .fighter(target)
        .and_then(|foe| Some((foe, fight.world.edit_value::<Raider>(foe.actor?)?)))
    else {
        return;
    };

    // A bite that has begun cannot be stopped, or swinging on the spot would win every fight.
    let stands_firm =
        foe.look == Look::Foe(Shape::BigCrab) || matches!(raider.doing, Doing::WindingUp { .. });
    if !foe.is_up() {
        raider.doing = Doing::Out;
    } else if !stands_firm {
        raider.doing = Doing::Reeling { ticks: 0 };
        raider.facing =
            from.and_then(|from| Heading::towards(raider.at, from)).unwrap_or(raider.facing);
    }
}
