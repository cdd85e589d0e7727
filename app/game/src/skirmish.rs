//! The state of a battle, in any of its modes.

use partyline_net::{
    ActorId, CharacterId, World,
    battle::{self, Mode, UnitId},
};
use serde::{Deserialize, Serialize};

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
    pub(crate) power: u16,
    pub(crate) speed: u8,
    pub(crate) armour_percent: u8,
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
    pub(crate) encounter: String,
    pub(crate) mode: Mode,
    /// The zone's name, whether its gate is open, and the height of the floor that is fought on.
    pub site: (String, bool, i32),
    /// The board's blocked tiles.
    pub rocks: Vec<Tile>,
    /// In the order of the battle's units.
    pub fighters: Vec<Fighter>,
    pub(crate) last_turn: Option<UnitId>,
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

    /// What winning it gives the party, in words.
    pub fn reward(&self) -> Option<String> {
        crate::story::describe(&content().battles.encounter(&self.encounter)?.reward)
    }

    /// The encounter's title.
    pub fn title(&self) -> &'static str {
        content()
            .battles
            .encounter(&self.encounter)
            .map_or("A battle", |encounter| &encounter.title)
    }

    pub(crate) fn ground(&self) -> Ground {
        Ground { zone: content().zone(&self.site.0), gate_is_open: self.site.1 }
    }

    pub(crate) fn is_up(&self, members: bool) -> bool {
        self.fighters.iter().any(|fighter| fighter.is_member() == members && fighter.is_up())
    }
}

/// Whether an actor is a member who has been knocked out of the battle that is on.
pub(crate) fn is_out(world: &World, actor: ActorId) -> bool {
    let fighter = battle::current(world)
        .and_then(|battle| battle.state::<Skirmish>().fighter(battle.unit_of(actor)?));
    fighter.is_some_and(|fighter| !fighter.is_up())
}
