//! The game's combat: one state for all four modes, and the library's turn engine for three.

mod action;
mod beat;
mod setup;
mod tactics;
mod turns;

use std::time::Duration;

pub(crate) use action::charge;
pub use action::{Doing, Raider, WIND_UP_TICKS};
pub use beat::{Beat, Style};
use partyline_net::{
    ActorId, ActorKind, CharacterId, GameBuilder, Reach, Refusal, World, WorldMut,
    battle::{self, BattleSettings, Combat, Description, Fight, Mode, Unit, UnitId, Weapon},
};
use serde::{Deserialize, Serialize};
pub use tactics::{BOARD, MOVE_CM, MOVE_TILES, REACH_CM};
pub use turns::{Deed, FULL_GAUGE, Plan};

use crate::{
    content::{Shape, Skill, Tile, content},
    ground::Ground,
    heading::{Heading, Point},
};

/// What a fighter is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Look {
    /// A party member.
    Member(CharacterId),
    /// A foe.
    Foe(Shape),
}

/// One unit's part of a battle.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fighter {
    /// What it is.
    pub look: Look,
    /// Where it stands in a turn battle: in the zone, or on the board.
    pub at: Point,
    /// Which way it faces there.
    pub facing: Heading,
    /// What is left of its health.
    pub health: u16,
    /// Its health when whole.
    pub full_health: u16,
    /// Its skill, and how many more times it can use it.
    pub skill: Option<(Skill, u8)>,
    /// Whether it takes half damage until its next turn.
    pub is_guarding: bool,
    /// How far its time gauge has filled.
    pub gauge: u16,
    /// Its actor, which moves in an action battle.
    pub actor: Option<ActorId>,
    power: u16,
    speed: u8,
    armour_percent: u8,
}

impl Fighter {
    /// Whether it is one of the party.
    pub fn is_member(&self) -> bool {
        matches!(self.look, Look::Member(_))
    }

    /// Whether it is still in the fight.
    pub fn is_up(&self) -> bool {
        self.health > 0
    }
}

/// A battle's state.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skirmish {
    encounter: String,
    mode: Mode,
    /// The zone's name, whether its gate is open, and the height of the floor that is fought on.
    site: (String, bool, i32),
    /// The board's blocked tiles.
    pub rocks: Vec<Tile>,
    /// In the order of the battle's units.
    pub fighters: Vec<Fighter>,
    last_turn: Option<UnitId>,
}

impl Skirmish {
    /// One fighter.
    pub fn fighter(&self, unit: UnitId) -> Option<&Fighter> {
        self.fighters.get(unit.position())
    }

    /// Every fighter, with its id.
    pub fn each(&self) -> impl Iterator<Item = (UnitId, &Fighter)> {
        (0..=u8::MAX).map(UnitId).zip(&self.fighters)
    }

    /// Those of the other side who are still up.
    pub fn foes_of(&self, unit: UnitId) -> impl Iterator<Item = (UnitId, &Fighter)> {
        let side = self.fighter(unit).map(Fighter::is_member);
        self.each().filter(move |(_, other)| other.is_up() && Some(other.is_member()) != side)
    }

    /// The height of the floor that is fought on.
    pub fn height(&self) -> i32 {
        self.site.2
    }

    /// The encounter's title.
    pub fn title(&self) -> &'static str {
        content()
            .battles
            .encounter(&self.encounter)
            .map_or("A battle", |encounter| &encounter.title)
    }

    fn ground(&self) -> Ground {
        Ground { zone: content().zone(&self.site.0), gate_is_open: self.site.1 }
    }

    fn is_up(&self, members: bool) -> bool {
        self.fighters.iter().any(|fighter| fighter.is_member() == members && fighter.is_up())
    }
}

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

/// Whether an actor is a member who has been knocked out of the battle that is on.
pub(crate) fn is_out(world: &World, actor: ActorId) -> bool {
    let fighter = battle::current(world)
        .and_then(|battle| battle.state::<Skirmish>().fighter(battle.unit_of(actor)?));
    fighter.is_some_and(|fighter| !fighter.is_up())
}

pub(crate) fn declare(game: GameBuilder) -> GameBuilder {
    game.actor_value::<Raider>("raider", Reach::Everyone)
        .actor(ActorKind::fighter::<Raider>("foe"))
        .battles::<Skirmish>(BattleSettings::default(), content().battles.declarations())
}
