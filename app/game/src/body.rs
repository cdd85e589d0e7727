//! How a party member moves. This one function runs on the owner and on the host.

use partyline_net::{
    ActorId, Pawn, Place, Refusal, Sender, Step, TICKS_PER_SECOND, World, WorldMut, battle,
    coop::{
        self, dialog,
        help::{self, Climber, HelpKind, Helped, Stance},
    },
};
use serde::{Deserialize, Serialize};

use crate::{
    content::{Terrain, tile_at},
    ground::Ground,
    heading::{Heading, Point, distance},
};

const GRAVITY_CM_S2: i32 = 980;
const JUMP_CM_S: u16 = 540;
/// The highest ledge that a jump catches without help.
pub const SOLO_LEDGE_CM: i32 = 340;
/// How far above its feet a member can catch a ledge: the rest, after the top of a jump.
const HANDS_CM: i32 = SOLO_LEDGE_CM - rise(JUMP_CM_S, 16);
const GRAB_AHEAD_CM: i32 = 45;
const LOOK_AHEAD_CM: i32 = 70;
const CLIMB_TICKS: u8 = 14;
/// How long a vault takes.
pub const VAULT_TICKS: u8 = 13;
const VAULT_CM_PER_TICK: i32 = 16;
const SHOVE_TICKS: u8 = 14;
const SHOVE_REACH_CM: i32 = 70;
/// The moment of a shove at which it lands.
const SHOVE_LANDS: Action = Action::Shoving { ticks: 3 };
/// Someone who was knocked down can get up after the first of these, and does after the second.
const DOWN_TICKS: [u8; 2] = [18, 60];
const GET_UP_TICKS: u8 = 10;

/// The height gained after so many ticks in the air. Taken from the launch, it adds up no error.
const fn rise(launch_cm_s: u16, ticks: u8) -> i32 {
    let ticks = ticks as i32;
    let rate = TICKS_PER_SECOND as i32;
    (launch_cm_s as i32 * ticks * rate - GRAVITY_CM_S2 / 2 * ticks * ticks) / (rate * rate)
}

/// How fast to go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Gait {
    #[default]
    Walk,
    Run,
    Crouch,
}

impl Gait {
    fn cm_per_tick(self) -> i32 {
        match self {
            Self::Walk => 10,
            Self::Run => 16,
            Self::Crouch => 5,
        }
    }
}

/// What a player holds on one tick.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The direction pushed.
    pub heading: Option<Heading>,
    /// How fast.
    pub gait: Gait,
    /// Jumps; vaults at a low wall; gets up when knocked down.
    pub jump: bool,
    /// Braces or reaches down.
    pub help: bool,
    /// Knocks down whoever is in front. In an action battle it is the swing.
    pub shove: bool,
}

impl Input {
    /// Walking, or with no heading standing.
    pub fn walk(heading: Option<Heading>) -> Self {
        Self { heading, ..Self::default() }
    }
}

/// What a member is doing. Its look follows from this alone. `ticks` counts up from the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Action {
    Standing(Gait),
    Moving(Gait),
    Helping(Stance),
    Airborne { ticks: u8, from_cm: i16, launch_cm_s: u16, boosted: bool },
    Climbing { ticks: u8, to: [i16; 3], pulled: bool },
    Vaulting { ticks: u8 },
    Shoving { ticks: u8 },
    Down { ticks: u8 },
    GettingUp { ticks: u8 },
}

/// A timed action that has begun. It plays once on every machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Began {
    Vault(ActorId),
    Shove(ActorId),
    Fall(ActorId),
}

/// Where a party member is and what it is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    position: [i16; 3],
    /// Which way it faces.
    pub facing: Heading,
    /// What it is doing.
    pub action: Action,
}

impl Body {
    /// Standing on the floor at this height.
    pub fn standing(at: Point, height: i32) -> Self {
        Self {
            position: [at[0], at[1], height].map(|cm| cm as i16),
            facing: Heading::SOUTH,
            action: Action::Standing(Gait::Walk),
        }
    }

    /// Where it is on the ground.
    pub fn at(&self) -> Point {
        [self.position[0].into(), self.position[1].into()]
    }

    /// The height of its feet.
    pub fn height(&self) -> i32 {
        self.position[2].into()
    }

    /// Whether it has both feet on the floor and is free to act.
    pub fn is_afoot(&self) -> bool {
        matches!(self.action, Action::Standing(_) | Action::Moving(_) | Action::Helping(_))
    }

    /// Whether it is crouching.
    pub fn is_crouching(&self) -> bool {
        matches!(self.action, Action::Standing(Gait::Crouch) | Action::Moving(Gait::Crouch))
    }

    fn put(&mut self, at: Point, height: i32) {
        self.position = Self::standing(at, height).position;
    }

    fn launch(&self, launch_cm_s: u16, boosted: bool) -> Action {
        Action::Airborne { ticks: 0, from_cm: self.position[2], launch_cm_s, boosted }
    }

    fn go(&mut self, ground: Ground, cm: i32) {
        self.put(ground.slide(self.at(), self.facing.times(cm), self.height()), self.height());
    }

    fn act_afoot(&mut self, input: &Input, ground: Ground, step: &mut Step) -> Action {
        self.facing = input.heading.unwrap_or(self.facing);
        if input.help {
            return self.help(input, ground, step);
        }

        if input.shove {
            step.cue(&Began::Shove(step.actor_id()));
            return Action::Shoving { ticks: 0 };
        }

        if input.jump {
            return self.jump(ground, step);
        }
        if input.heading.is_some() {
            self.go(ground, input.gait.cm_per_tick());
        }

        match input.heading {
            _ if ground.support(self.at()).is_some_and(|floor| floor < self.height()) => {
                self.launch(0, false)
            }
            Some(_) => Action::Moving(input.gait),
            None => {
                Action::Standing(if input.gait == Gait::Crouch { Gait::Crouch } else { Gait::Walk })
            }
        }
    }

    /// Someone who faces a wall puts their back to it, since that is where a boost is wanted.
    fn help(&mut self, input: &Input, ground: Ground, step: &Step) -> Action {
        let stance = |facing: Heading| {
            Stance::facing_drop(
                step,
                self.height() - ground.height(facing.step(self.at(), LOOK_AHEAD_CM))?,
            )
        };

        let turned = Some(self.facing.opposite()).filter(|_| input.heading.is_none());
        let found = [Some(self.facing), turned]
            .into_iter()
            .flatten()
            .find_map(|facing| Some((facing, stance(facing)?)));
        found.map_or(Action::Standing(Gait::Walk), |(facing, stance)| {
            self.facing = facing;
            Action::Helping(stance)
        })
    }

    fn jump(&mut self, ground: Ground, step: &mut Step) -> Action {
        let climber = step.actor_id();
        if let Some(helper) = help::booster(step, self) {
            step.cue(&Helped { kind: HelpKind::Boost, helper, climber });
            return self.launch(coop::settings(step).help.boost_up_cm_s, true);
        }

        let ahead =
            |ticks: u8| self.facing.times(VAULT_CM_PER_TICK).map(|cm| cm * i32::from(ticks));
        let path = |ticks| [self.at()[0] + ahead(ticks)[0], self.at()[1] + ahead(ticks)[1]];
        let is_at_low_wall =
            ground.zone.terrain(tile_at(self.facing.step(self.at(), LOOK_AHEAD_CM)))
                == Terrain::LowWall;

        let is_clear = (1..VAULT_TICKS).all(|ticks| {
            ground
                .support(path(ticks))
                .is_some_and(|floor| Some(floor) <= Terrain::LowWall.height())
        });
        if is_at_low_wall && is_clear && ground.support(path(VAULT_TICKS)) == Some(self.height()) {
            step.cue(&Began::Vault(climber));
            return Action::Vaulting { ticks: 0 };
        }
        self.launch(JUMP_CM_S, false)
    }

    /// Catches the ledge ahead, if it is in reach alone or with a pull.
    fn catch_ledge(&self, ground: Ground, step: &mut Step) -> Option<Action> {
        let ahead = self.facing.step(self.at(), GRAB_AHEAD_CM);
        let ledge = ground
            .height(ahead)
            .filter(|&ledge| ledge > self.height() && ground.support(ahead) == Some(ledge))?;
        let pulled = ledge - self.height() > HANDS_CM;
        if pulled {
            let helper = help::puller(step, self, ledge, HANDS_CM)?;
            step.cue(&Helped { kind: HelpKind::Pull, helper, climber: step.actor_id() });
        }
        Some(Action::Climbing { ticks: 0, to: Self::standing(ahead, ledge).position, pulled })
    }

    fn advance(&mut self, input: &Input, ground: Ground, step: &mut Step) -> Action {
        const STANDING: Action = Action::Standing(Gait::Walk);
        match self.action {
            Action::Standing(_) | Action::Moving(_) | Action::Helping(_) => {
                self.act_afoot(input, ground, step)
            }
            Action::Airborne { ticks, from_cm, launch_cm_s, boosted } => {
                if boosted {
                    self.go(
                        ground,
                        i32::from(coop::settings(step).help.boost_forward_cm_s)
                            / TICKS_PER_SECOND as i32,
                    );
                } else if let Some(heading) = input.heading {
                    self.facing = heading;
                    self.go(ground, Gait::Walk.cm_per_tick());
                }

                let ticks = ticks.saturating_add(1);
                let floor = ground.support(self.at()).unwrap_or(0);
                self.put(self.at(), floor.max(i32::from(from_cm) + rise(launch_cm_s, ticks)));
                if self.height() == floor {
                    return STANDING;
                }

                // Stepping off a ledge must not catch it again.
                let caught = (launch_cm_s > 0).then(|| self.catch_ledge(ground, step)).flatten();
                caught.unwrap_or(Action::Airborne { ticks, from_cm, launch_cm_s, boosted })
            }
            Action::Climbing { ticks, to, pulled } => {
                let left = i32::from(CLIMB_TICKS.saturating_sub(ticks).max(1));
                let nearer = |axis: usize| {
                    i32::from(self.position[axis])
                        + (i32::from(to[axis]) - i32::from(self.position[axis])) / left
                };
                self.put([nearer(0), nearer(1)], nearer(2));
                if left == 1 { STANDING } else { Action::Climbing { ticks: ticks + 1, to, pulled } }
            }
            Action::Vaulting { ticks } => {
                self.put(self.facing.step(self.at(), VAULT_CM_PER_TICK), self.height());
                if ticks >= VAULT_TICKS - 1 {
                    STANDING
                } else {
                    Action::Vaulting { ticks: ticks + 1 }
                }
            }
            Action::Shoving { ticks } if ticks < SHOVE_TICKS => {
                Action::Shoving { ticks: ticks + 1 }
            }
            Action::Down { ticks } if ticks < DOWN_TICKS[usize::from(!input.jump)] => {
                Action::Down { ticks: ticks + 1 }
            }
            Action::Down { .. } => Action::GettingUp { ticks: 0 },
            Action::GettingUp { ticks } if ticks < GET_UP_TICKS => {
                Action::GettingUp { ticks: ticks + 1 }
            }
            Action::Shoving { .. } | Action::GettingUp { .. } => STANDING,
        }
    }
}

/// Knocks a member down if it is on its feet, and says whether it did.
pub(crate) fn knock_down(world: &mut WorldMut, member: ActorId) -> bool {
    let Some(body) = world.edit_value::<Body>(member).filter(|body| body.is_afoot()) else {
        return false;
    };
    body.action = Action::Down { ticks: 0 };
    world.send_to_all(&Began::Fall(member));
    true
}

impl Place for Body {
    fn position(&self) -> [f32; 3] {
        self.position.map(f32::from)
    }
}

impl Pawn for Body {
    type Input = Input;

    fn step(&mut self, input: &Input, step: &mut Step) {
        let is_locked = coop::is_input_locked(step) || dialog::current(step).is_some();
        self.action = self.advance(
            &if is_locked { Input::default() } else { *input },
            Ground::of(step),
            step,
        );

        if (self.is_afoot() || matches!(self.action, Action::Down { .. }))
            && crate::skirmish::is_out(step, step.actor_id())
        {
            self.action = Action::Down { ticks: 0 };
        }

        if self.action == SHOVE_LANDS {
            step.strike();
        }
    }

    /// Outside a battle, whom a shove hits is the host's to say.
    fn after_step(_: &Self, actor: ActorId, world: &mut WorldMut) {
        let Some(&shover) = world
            .value::<Self>(actor)
            .filter(|body| body.action == SHOVE_LANDS && battle::current(world).is_none())
        else {
            return;
        };

        let hands = shover.facing.step(shover.at(), SHOVE_REACH_CM);
        let is_hit = |at, height: i32| {
            distance(at, hands) <= SHOVE_REACH_CM && height.abs_diff(shover.height()) < 100
        };
        let hit: Vec<_> = world
            .moving::<Self>()
            .filter(|(id, body)| *id != actor && is_hit(body.at(), body.height()))
            .map(|(id, _)| id)
            .collect();

        for member in hit {
            knock_down(world, member);
        }
        crate::roaming::stun(world, is_hit);
    }
}

impl Climber for Body {
    fn feet(&self) -> [i32; 3] {
        self.position.map(i32::from)
    }

    fn facing(&self) -> [i32; 2] {
        self.facing.times(1000)
    }

    fn stance(&self) -> Option<Stance> {
        if let Action::Helping(stance) = self.action { Some(stance) } else { None }
    }
}

/// Stands a member on the same floor as a point, a little apart from where the others would be put.
pub(crate) fn put_near(world: &mut WorldMut, member: ActorId, point: Point) {
    let ground = Ground::of(world);
    let Some(height) = ground.support(point) else { return };
    let rank = world.moving::<Body>().position(|(id, _)| id == member).unwrap_or(0);
    let aside = ground.slide(point, [[-60, -40], [60, -40], [-60, 60], [60, 60]][rank % 4], height);
    world.set_value(
        member,
        Body::standing(if ground.support(aside) == Some(height) { aside } else { point }, height),
    );
}

/// The sender's member, if it is free to act.
pub(crate) fn acting_body(world: &World, sender: Sender) -> Result<&Body, Refusal> {
    Refusal::unless(
        !coop::is_input_locked(world) && coop::dialog::current(world).is_none(),
        "Not now: the party is busy.",
    )?;

    Refusal::unless(battle::current(world).is_none(), "Not in the middle of a battle.")?;
    Refusal::unless(world.is_playing(), "The game has not started yet.")?;
    world
        .pawn_of_sender(sender)
        .and_then(|pawn| world.value(pawn))
        .ok_or_else(|| "You have no party member.".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_reaches_340_cm_and_a_boost_rises_about_370() {
        let apex = |launch| (0..100).map(|ticks| rise(launch, ticks)).max().unwrap();
        assert_eq!((apex(JUMP_CM_S) + HANDS_CM, apex(850)), (340, 368));
    }
}
