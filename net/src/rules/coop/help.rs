//! Helping each other up a wall that nobody can climb alone.
//!
//! A player who holds Help stands still, in a [`Stance`] that is part of their pawn. A partner's
//! own step then asks [`booster`] when it jumps, and [`puller`] when it is at a wall. Both read
//! only replicated positions and stances, so helping is predicted like any move and adds no
//! message. All sums are in whole centimetres, so every machine agrees on them.

use serde::{Deserialize, Serialize};

use super::{policy, settings};
use crate::game::{ActorId, GameBuilder, Pawn, Reach, Step, World};

/// The numbers of helping.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HelpSettings {
    /// How near a partner must jump to be boosted. 90 cm by default.
    pub boost_range_cm: u16,
    /// The upward speed of a boost. 850 cm/s by default.
    pub boost_up_cm_s: u16,
    /// The forward speed of a boost. 150 cm/s by default.
    pub boost_forward_cm_s: u16,
    /// The least drop ahead that makes a helper reach down. 150 cm by default.
    pub reach_drop_cm: u16,
    /// How far from the helper, measured level, a partner can be pulled. 150 cm by default.
    pub pull_range_cm: u16,
    /// How much higher a ledge can be for a partner who is pulled. 150 cm by default.
    pub pull_extra_cm: u16,
}

impl Default for HelpSettings {
    fn default() -> Self {
        Self {
            boost_range_cm: 90,
            boost_up_cm_s: 850,
            boost_forward_cm_s: 150,
            reach_drop_cm: 150,
            pull_range_cm: 150,
            pull_extra_cm: 150,
        }
    }
}

/// How a helper stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stance {
    /// Hands cupped, to boost.
    Brace,
    /// Lying at an edge, to pull.
    ReachDown,
}

impl Stance {
    /// The stance of a helper in front of whom the ground is this much lower. Facing a wall, none.
    pub fn facing_drop(world: &World, drop_cm: i32) -> Option<Self> {
        match i32::from(settings(world).help.reach_drop_cm) {
            least if drop_cm >= least => Some(Self::ReachDown),
            least => (drop_cm > -least).then_some(Self::Brace),
        }
    }
}

/// A pawn that can help and be helped.
pub trait Climber: Pawn {
    /// Where its feet are, in centimetres. The third axis is up.
    fn feet(&self) -> [i32; 3];

    /// Which way it faces, at any length.
    fn facing(&self) -> [i32; 2];

    /// Its stance while it is helping.
    fn stance(&self) -> Option<Stance>;
}

/// An actor value that switches either side of helping off for one character. An actor without
/// one gives help and gets it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct HelpSwitches {
    /// Whether it can help others.
    pub gives: bool,
    /// Whether it can be helped.
    pub gets: bool,
}

/// Which kind of help was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum HelpKind {
    /// From below.
    Boost,
    /// From above.
    Pull,
}

/// The event of one help. Raise it with [`Step::cue`], and every machine gets it once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Helped {
    /// Which kind.
    pub kind: HelpKind,
    /// Who helped.
    pub helper: ActorId,
    /// Who was helped.
    pub climber: ActorId,
}

/// Follows each side's [`HelpSwitches`].
pub fn default_may_help(world: &World, helper: ActorId, climber: ActorId) -> bool {
    let switches = |id| world.value::<HelpSwitches>(id);
    switches(helper).is_none_or(|helper| helper.gives)
        && switches(climber).is_none_or(|climber| climber.gets)
}

/// The first helper in this stance, at about this height, who has the climber in front and in range.
fn find<B: Climber>(
    step: &Step,
    climber: &B,
    stance: Stance,
    height_cm: i32,
    range_cm: u16,
) -> Option<ActorId> {
    const SAME_LEVEL_CM: u32 = 30;
    let fits = |helper: &B| {
        let [x, y, z] = helper.feet();
        let [to_x, to_y, _] = climber.feet();
        let facing = helper.facing().map(i128::from);
        let away = [i128::from(to_x) - i128::from(x), i128::from(to_y) - i128::from(y)];
        let is_in_range = away[0].pow(2) + away[1].pow(2) <= i128::from(range_cm).pow(2);
        is_in_range
            && away[0] * facing[0] + away[1] * facing[1] >= 0
            && z.abs_diff(height_cm) <= SAME_LEVEL_CM
    };

    let mut helpers = step.moving::<B>().filter(|(id, helper)| {
        *id != step.actor_id() && helper.stance() == Some(stance) && fits(helper)
    });
    helpers.find(|(id, _)| policy(step).may_help(step, *id, step.actor_id())).map(|(id, _)| id)
}

/// Who boosts `climber` if it jumps now: a partner who braces, and has it near and in front.
pub fn booster<B: Climber>(step: &Step, climber: &B) -> Option<ActorId> {
    find(step, climber, Stance::Brace, climber.feet()[2], settings(step).help.boost_range_cm)
}

/// Who pulls `climber` up to a ledge at this height: a partner who reaches down from it.
/// `alone_cm` is how far above its feet the climber could catch a ledge by itself.
pub fn puller<B: Climber>(
    step: &Step,
    climber: &B,
    ledge_cm: i32,
    alone_cm: i32,
) -> Option<ActorId> {
    let help = settings(step).help;
    let is_in_reach = i64::from(ledge_cm) - i64::from(climber.feet()[2])
        <= i64::from(alone_cm) + i64::from(help.pull_extra_cm);
    is_in_reach
        .then(|| find(step, climber, Stance::ReachDown, ledge_cm, help.pull_range_cm))
        .flatten()
}

impl GameBuilder {
    /// Declares [`Helped`] and [`HelpSwitches`], for a game that also has the [`coop`](Self::coop) rules.
    pub fn helping(self) -> Self {
        self.event::<Helped>("helped").actor_value::<HelpSwitches>("help_switches", Reach::Everyone)
    }
}
