//! The game's combat: one state for all four modes, and the library's turn engine for three.

mod action;
mod beat;
mod plan;
mod setup;
mod tactics;
mod turns;

use std::time::Duration;

use partyline_net::{
    ActorKind, GameBuilder, Reach, Refusal, World, WorldMut,
    battle::{BattleSettings, Combat, Description, Fight, Mode, Unit, UnitId, Weapon},
};

use crate::content::content;

pub use crate::skirmish::{Fighter, Look, Skirmish};
pub(crate) use action::charge;
pub use action::{Doing, Raider, WIND_UP_TICKS};
pub use beat::{Beat, Style};
pub use plan::{Deed, Plan};
pub use tactics::{BOARD, MOVE_CM, MOVE_TILES, REACH_CM};
pub use turns::FULL_GAUGE;

impl Combat for Skirmish {
    type Order = Plan;
    type Event = Beat;

    fn set_up(world: &mut WorldMut, encounter: &str, mode: Mode) -> (Self, Vec<Unit>) {
        setup::begin(world, encounter, mode)
    }

    fn describe(&self, beat: &Beat) -> Description {
        let description = beat.describe();
        if self.mode == Mode::Action { description.lasting(Duration::ZERO) } else { description }
    }

    fn outcome(&self) -> Option<String> {
        match (self.is_up(true), self.is_up(false)) {
            (true, true) => None,
            (true, false) => Some("Victory".into()),
            (false, _) => Some("The party retreats".into()),
        }
    }

    fn finish(&self, world: &mut WorldMut) {
        setup::finish(self, world);
    }

    fn next_turn(fight: &mut Fight<Self>) -> UnitId {
        turns::next(fight)
    }

    fn check(&self, _: &World, unit: UnitId, plan: &Plan) -> Result<(), Refusal> {
        self.check_plan(unit, plan)
    }

    fn choose(&self, _: &World, unit: UnitId) -> Plan {
        self.best_order(unit)
    }

    fn carry_out(fight: &mut Fight<Self>, unit: UnitId, plan: Plan) {
        turns::carry_out(fight, unit, plan);
    }

    fn tick(fight: &mut Fight<Self>) {
        action::tick(fight);
    }

    fn weapon(&self, unit: UnitId) -> Option<Weapon> {
        self.fighter(unit)
            .filter(|fighter| fighter.is_member() && fighter.is_up())
            .map(|_| action::SWING)
    }

    fn aims_at(&self, world: &World, unit: UnitId, target: UnitId, at: [f32; 3]) -> bool {
        action::aims_at(self, world, unit, target, at)
    }

    fn hit(fight: &mut Fight<Self>, unit: UnitId, target: UnitId) {
        action::hit(fight, unit, target);
    }
}

pub(crate) fn declare(game: GameBuilder) -> GameBuilder {
    game.actor_value::<Raider>("raider", Reach::Everyone)
        .actor(ActorKind::fighter::<Raider>("foe"))
        .battles::<Skirmish>(BattleSettings::default(), content().battles.declarations())
}
