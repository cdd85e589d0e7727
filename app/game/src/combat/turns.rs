//! Whose turn it is, and what an order does.

use partyline_net::{
    Refusal,
    battle::{Fight, Mode, UnitId},
};

use super::{Beat, Deed, Plan, Style, beat};
use crate::{content::Skill, heading::Heading, skirmish::Skirmish};

/// A time gauge when it is full.
pub const FULL_GAUGE: u16 = 1000;
const MS_PER_GAUGE_STEP: u16 = 20;
const MEND_HEALTH: u16 = 16;

impl Skirmish {
    /// Whether a fighter can do this now.
    pub fn check_plan(&self, unit: UnitId, plan: &Plan) -> Result<(), Refusal> {
        Refusal::unless(self.can_walk_to(unit, plan.to), "There is no way there in one turn.")?;
        let is_foe = |target| {
            Refusal::unless(
                self.foes_of(unit).any(|(id, _)| id == target),
                "That is not a foe who is still up.",
            )
        };

        match (plan.deed, self.fighter(unit).and_then(|fighter| fighter.skill)) {
            (Deed::Guard, _) => Ok(()),
            (Deed::Skill(_), None | Some((_, 0))) => Err("That skill is used up.".into()),
            (Deed::Strike(target), _) | (Deed::Skill(target), Some((Skill::Dive, _))) => {
                is_foe(target)
            }
            (Deed::Skill(_), Some((Skill::Sweep, _))) => Refusal::unless(
                self.swept_from(unit, plan.to).next().is_some(),
                "No foe is within reach of a sweep.",
            ),
            (Deed::Skill(target), Some((Skill::Mend, _))) => {
                let is_hurt = self
                    .fighter(target)
                    .is_some_and(|friend| friend.is_member() && friend.health < friend.full_health);
                Refusal::unless(is_hurt, "Mend is for a friend who is hurt.")
            }
        }
    }

    /// Those who are up, in the order of their coming turns.
    pub fn turn_order(&self) -> Vec<UnitId> {
        let mut order: Vec<_> = self.each().collect();
        if self.mode == Mode::Gauge {
            order.sort_by_key(|(_, fighter)| {
                FULL_GAUGE.saturating_sub(fighter.gauge).div_ceil(fighter.speed.max(1).into())
            });
        } else {
            order.sort_by_key(|(_, fighter)| std::cmp::Reverse(fighter.speed));
            let done =
                order.iter().position(|(id, _)| Some(*id) == self.last_turn).map_or(0, |at| at + 1);
            order.rotate_left(done);
        }
        order.into_iter().filter(|(_, fighter)| fighter.is_up()).map(|(id, _)| id).collect()
    }
}

pub(super) fn next(fight: &mut Fight<Skirmish>) -> UnitId {
    let unit = fight.state.turn_order()[0];
    if fight.state.mode == Mode::Gauge {
        let first = &fight.state.fighters[unit.position()];
        let steps = FULL_GAUGE.saturating_sub(first.gauge).div_ceil(first.speed.max(1).into());
        for fighter in fight.state.fighters.iter_mut().filter(|fighter| fighter.is_up()) {
            fighter.gauge = (fighter.gauge + steps * u16::from(fighter.speed)).min(FULL_GAUGE);
        }

        if steps > 0 {
            fight.emit(&Beat::GaugesFilled { ms: steps * MS_PER_GAUGE_STEP });
        }
    }

    fight.state.last_turn = Some(unit);
    fight.state.fighters[unit.position()].is_guarding = false;
    unit
}

pub(super) fn carry_out(fight: &mut Fight<Skirmish>, unit: UnitId, Plan { to, deed }: Plan) {
    let aim = if let Deed::Strike(target) | Deed::Skill(target) = deed {
        fight.state.fighter(target).map(|target| target.at)
    } else {
        None
    };
    let me = &mut fight.state.fighters[unit.position()];
    let from = std::mem::replace(&mut me.at, to);
    me.gauge = 0;
    me.facing = Heading::towards(from, to).unwrap_or(me.facing);
    if from != to {
        fight.emit(&Beat::Walked { unit, from, to });
    }

    let me = &mut fight.state.fighters[unit.position()];
    me.facing = aim.and_then(|aim| Heading::towards(to, aim)).unwrap_or(me.facing);
    match (deed, &mut me.skill) {
        (Deed::Strike(target), _) => {
            beat::strike(fight, unit, target, fight.state.style_from(to, target));
        }
        (Deed::Skill(target), Some((skill, uses))) => {
            *uses -= 1;
            match *skill {
                Skill::Dive => beat::strike(fight, unit, target, Style::Dive),
                Skill::Sweep => {
                    let foes: Vec<_> = fight.state.swept_from(unit, to).collect();
                    for foe in foes {
                        beat::strike(fight, unit, foe, Style::Sweep);
                    }
                }
                Skill::Mend => {
                    let friend = &mut fight.state.fighters[target.position()];
                    let health = MEND_HEALTH.min(friend.full_health - friend.health);
                    friend.health += health;
                    fight.emit(&Beat::Mended { unit, target, health });
                }
            }
        }
        (Deed::Guard | Deed::Skill(_), _) => {
            me.is_guarding = true;
            fight.emit(&Beat::Guarded { unit });
        }
    }
}
