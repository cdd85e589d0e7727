//! Turns: who may give the order, and what happens when nobody does.

use serde::{Deserialize, Serialize};

use super::{
    Battle, Combat, Control, Substitute, UnitId, event::Happening, referee, settings,
    settings::ticks,
};
use crate::{
    base::Slot,
    game::{Command, Refusal, Sender, TICKS_PER_SECOND, World, WorldMut},
};

/// The command that answers one turn. Make it with [`Battle::order`].
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Order<C: Combat> {
    pub(super) battle: u32,
    pub(super) turn: u32,
    pub(super) order: C::Order,
}

impl<C: Combat> Command for Order<C> {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        let battle = super::current(world)
            .filter(|battle| battle.number == self.battle)
            .ok_or("Too late: that battle is over.")?;
        let is_spectator = world.player(sender.slot).is_some_and(|player| player.spectating);
        Refusal::unless(!is_spectator, "You are watching this battle, and join in after it.")?;

        if let Some(&(_, to)) =
            battle.expired.get(&sender.slot).filter(|(turn, _)| *turn == self.turn)
        {
            let whom = if to == Control::Ai { "the AI" } else { "the host" };
            return Err(
                format!("Too late: your time ran out, and the turn passed to {whom}.").into()
            );
        }

        let turn = battle
            .turn
            .filter(|turn| turn.number == self.turn && turn.is_choosing)
            .ok_or("Too late: that turn is over.")?;
        let name = battle.unit(turn.unit).map_or("another unit", |unit| &unit.name);
        let is_theirs = turn.chooser == Control::Player(sender.slot) && !sender.is_ai;
        Refusal::unless(
            is_theirs,
            format!("It is {name}'s turn, and you give orders to your own character only."),
        )?;
        battle.state::<C>().check(world, turn.unit, &self.order)
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        if let Some(turn) = super::current(world).and_then(|battle| battle.turn) {
            carry_out::<C>(world, turn.unit, self.order);
        }
    }
}

fn carry_out<C: Combat>(world: &mut WorldMut, unit: UnitId, order: C::Order) {
    referee::release(world, Happening::Chosen, None);
    referee::resolve(world, |fight| C::carry_out(fight, unit, order));
    referee::advance::<C>(world);
}

/// Nobody waits for a player who is alone.
fn seconds_for(world: &World, chooser: Control) -> u16 {
    let is_awaited = world.pretends_company || world.players().len() > 1;
    if chooser != Control::Ai && is_awaited { settings(world).turn_seconds } else { 0 }
}

pub(super) fn opening(world: &World, battle: &Battle, unit: UnitId) -> Happening {
    let chooser = battle.unit(unit).map_or(Control::Ai, |unit| unit.control);
    Happening::Turn { unit, chooser, seconds: seconds_for(world, chooser) }
}

pub(super) fn tick<C: Combat>(world: &mut WorldMut) {
    let Some(battle) = super::shared(world) else { return };
    let Some(turn) = battle.turn.filter(|turn| turn.is_choosing) else { return };
    let waited = world.tick().saturating_sub(referee::of(world).asked_on);
    match turn.chooser {
        Control::Ai if waited >= ticks(settings(world).ai_pause_ms) => {
            carry_out::<C>(world, turn.unit, battle.state::<C>().choose(world, turn.unit));
        }
        Control::Player(slot)
            if turn.seconds > 0 && waited >= u32::from(turn.seconds) * TICKS_PER_SECOND =>
        {
            let to_host = slot != Slot::HOST && settings(world).substitute == Substitute::Host;
            let to = if to_host { Control::Player(Slot::HOST) } else { Control::Ai };
            referee::release(
                world,
                Happening::Expired { to, seconds: seconds_for(world, to) },
                None,
            );
        }
        _ => {}
    }
}
