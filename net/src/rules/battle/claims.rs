//! Hit claims: a guest says what its strike touched, and the host checks that against its own
//! record of where everyone was.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Battle, BattleSettings, Combat, Control, Mode, Places, UnitId, event::Happening, referee,
    settings, settings::ticks,
};
use crate::{
    base::{Slot, codec},
    game::{ActorId, Command, Refusal, Sender, TICK, TICKS_PER_SECOND, World, WorldMut},
    replication::actors::distance,
};

/// A guest's picture of the host's clock can run this much fast while it adjusts.
const COOLDOWN_KEPT: f32 = 0.8;

/// What a unit strikes with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weapon {
    /// How far it reaches, from the unit's position to the target's.
    pub reach_cm: f32,
    /// The least time from one strike to the next.
    pub cooldown: Duration,
}

/// The command by which a guest claims a hit. A session sends one by itself for each unit that a
/// [strike](crate::Step::strike) touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// The battle's number.
    pub battle: u32,
    /// Who struck.
    pub unit: UnitId,
    /// Who was hit.
    pub target: UnitId,
    /// The host's tick that the striker's screen was showing.
    pub seen: u32,
}

/// `run` takes the place of both methods, since a refusal is an event of the battle too.
impl Command for Claim {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Err("Only a player can claim a hit.".into())
    }

    fn apply(self, _: &mut WorldMut, _: Sender) {}
}

/// What the host made of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Verdict {
    /// It counts.
    Accepted,
    /// The unit made more claims than the rate limit allows.
    TooFrequent,
    /// It looks farther back than the rewind, or ahead.
    TooOld,
    /// The unit could not strike then, or the target is on its own side.
    Impossible,
    /// The weapon was still cooling down.
    TooSoon,
    /// The target was out of reach.
    OutOfReach,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Accepted => "accepted",
            Self::TooFrequent => "too frequent",
            Self::TooOld => "too old",
            Self::Impossible => "impossible",
            Self::TooSoon => "within the cooldown",
            Self::OutOfReach => "out of reach",
        })
    }
}

#[derive(Clone, Copy)]
struct Stand {
    at: [f32; 3],
    weapon: Option<Weapon>,
}

#[derive(Clone, Default)]
struct Account {
    /// In ticks: when the claims made so far will have been earned back.
    paid_up_on: f64,
    /// A flood is told once a second, or it would flood the stream too.
    quiet_until: u32,
    /// The tick seen by the last strike that counted, and whom it has hit.
    last_strike: Option<(u32, Vec<UnitId>)>,
}

#[derive(Clone, Default)]
pub(super) struct Judge {
    /// Each unit on each recent tick, oldest first.
    history: VecDeque<(u32, Vec<Option<Stand>>)>,
    accounts: BTreeMap<UnitId, Account>,
}

impl Judge {
    fn judge(
        &mut self,
        claim: Claim,
        battle: &Battle,
        settings: &BattleSettings,
        now: u32,
    ) -> Verdict {
        let Claim { unit, target, seen, .. } = claim;
        let account = self.accounts.entry(unit).or_default();
        let second = f64::from(TICKS_PER_SECOND);
        let paid_up_on = account.paid_up_on.max(now.into())
            + second / f64::from(settings.claims_per_second.max(1));
        if paid_up_on > f64::from(now) + second + 1e-6 {
            return Verdict::TooFrequent;
        }
        account.paid_up_on = paid_up_on;
        if seen > now || now - seen > ticks(settings.rewind_ms) {
            return Verdict::TooOld;
        }

        // A battle's first moments are seen before its record starts.
        let since =
            || self.history.iter().skip_while(|(tick, _)| *tick < seen).map(|(_, stands)| stands);
        let then = |id: UnitId| *since().next()?.get(id.position())?;
        let are_foes =
            battle.unit(unit).zip(battle.unit(target)).is_some_and(|(a, b)| a.side != b.side);
        let (Some(weapon), Some(aimed), true) =
            (then(unit).and_then(|stand| stand.weapon), then(target), are_foes)
        else {
            return Verdict::Impossible;
        };

        let is_too_soon =
            account.last_strike.as_ref().is_some_and(|(last, hit)| match seen.checked_sub(*last) {
                Some(0) => hit.contains(&target),
                gap => TICK * gap.unwrap_or(0) < weapon.cooldown.mul_f32(COOLDOWN_KEPT),
            });
        if is_too_soon {
            return Verdict::TooSoon;
        }

        // The striker saw itself ahead of the rest, at one of the places that it has had since.
        let mut own_places = since().filter_map(|stands| *stands.get(unit.position())?);
        if !own_places.any(|stand| {
            distance(stand.at, aimed.at) <= weapon.reach_cm + f32::from(settings.reach_slack_cm)
        }) {
            return Verdict::OutOfReach;
        }

        match &mut account.last_strike {
            Some((last, hit)) if *last == seen => hit.push(target),
            last_strike => *last_strike = Some((seen, vec![target])),
        }
        Verdict::Accepted
    }
}

pub(super) fn aim<C: Combat>(
    world: &World,
    pawn: ActorId,
    seen: u32,
    places: Places,
) -> Vec<Claim> {
    let claims = || {
        let battle = super::current(world).filter(|battle| battle.mode == Mode::Action)?;
        let unit = battle.unit_of(pawn)?;
        let from = world.position(pawn)?;
        let state = battle.state::<C>();
        let side = battle.unit(unit)?.side;
        let reach_cm = state.weapon(unit)?.reach_cm;
        let touched = battle.each_unit().filter(|(target, other)| {
            let at = other.actor.and_then(places).filter(|_| other.side != side);
            at.is_some_and(|at| {
                distance(from, at) <= reach_cm && state.aims_at(world, unit, *target, at)
            })
        });

        Some(
            touched
                .map(|(target, _)| Claim { battle: battle.number, unit, target, seen })
                .collect(),
        )
    };
    claims().unwrap_or_default()
}

pub(super) fn run<C: Combat>(
    bytes: &[u8],
    world: &mut WorldMut,
    sender: Sender,
) -> Result<(), Refusal> {
    let claim: Claim = codec::decode(bytes)
        .map_err(|error| format!("The host could not read that claim: {error}."))?;
    let is_on = |battle: &&Battle| battle.number == claim.battle && battle.mode == Mode::Action;
    let battle = super::current(world).filter(is_on).ok_or("That action battle is over.")?;
    let is_theirs =
        battle.unit(claim.unit).is_some_and(|unit| unit.control == Control::Player(sender.slot));
    Refusal::unless(is_theirs, "You claim hits for your own character only.")?;

    let verdict = settle::<C>(world, claim);
    referee::advance::<C>(world);
    Refusal::unless(verdict == Verdict::Accepted, format!("The claim is refused: {verdict}."))
}

fn settle<C: Combat>(world: &mut WorldMut, claim: Claim) -> Verdict {
    let Some(battle) = super::shared(world) else {
        return Verdict::Impossible;
    };

    let settings = *settings(world);
    let now = world.tick();
    let Claim { unit, target, seen, .. } = claim;
    let verdict = referee::of(world).judge.judge(claim, &battle, &settings, now);
    if verdict == Verdict::TooFrequent {
        let account = referee::of(world).judge.accounts.entry(unit).or_default();
        if now < account.quiet_until {
            return verdict;
        }
        account.quiet_until = now + TICKS_PER_SECOND;
    }

    let rewind_ms = (TICK * now.saturating_sub(seen)).as_millis().try_into().unwrap_or(u16::MAX);
    // One that was on its way as the battle ended would only wait behind the outcome.
    if battle.outcome.is_some() {
        return verdict;
    }

    referee::release(world, Happening::Claim { unit, target, rewind_ms, verdict }, None);
    if verdict == Verdict::Accepted {
        referee::resolve(world, |fight| C::hit(fight, unit, target));
    }
    verdict
}

/// Records this tick, and claims for the strikes of those who play on the host's own machine.
pub(super) fn tick<C: Combat>(world: &mut WorldMut, strikes: Vec<ActorId>) {
    let Some(battle) = super::shared(world) else { return };
    let now = world.tick();
    let stand = |id, actor: Option<ActorId>| {
        Some(Stand { at: world.position(actor?)?, weapon: battle.state::<C>().weapon(id) })
    };
    let stands = battle.each_unit().map(|(id, unit)| stand(id, unit.actor)).collect();
    let oldest = now.saturating_sub(ticks(settings(world).rewind_ms));
    let history = &mut referee::of(world).judge.history;
    while history.pop_front_if(|(tick, _)| *tick < oldest).is_some() {}
    history.push_back((now, stands));

    for pawn in strikes {
        let player = world.actor(pawn).and_then(|actor| world.player(world.owner_of(actor)?));
        if player.is_none_or(|player| player.slot == Slot::HOST || player.bot) {
            for claim in aim::<C>(world, pawn, now, &|actor| world.position(actor)) {
                settle::<C>(world, claim);
            }
        }
    }
}
