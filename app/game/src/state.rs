//! The game's sections.

use std::collections::{BTreeMap, BTreeSet};

use partyline_net::{ActorId, CharacterId, GameBuilder, Section};
use serde::{Deserialize, Serialize};

use crate::{
    content::{Item, Step, content},
    heading::Point,
    wall::Wall,
};

/// What an AI companion has been told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// Keep near the leader.
    Follow,
    /// Stay put.
    Wait,
    /// Go to the nearest high wall and help whoever gave the order.
    Help,
}

/// One party member.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// What is left of its health.
    pub health: u16,
    /// The id of the charm that it wears.
    pub charm: Option<String>,
    /// The id of the spirit that is bound to it.
    pub pact: Option<String>,
    /// What it does while the AI runs it.
    pub order: Order,
}

impl Member {
    /// The charm that it wears.
    pub fn charm_item(&self) -> Option<&'static Item> {
        content().item(self.charm.as_ref()?)
    }
}

/// The section `party`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    /// In the order of the game's characters.
    pub members: Vec<Member>,
    /// Whom the companions follow.
    pub leader: CharacterId,
    /// The shared purse.
    pub gold: u32,
    /// The ids of the items that the party has.
    pub items: BTreeSet<String>,
}

impl Party {
    /// One member.
    pub fn member(&self, id: CharacterId) -> Option<&Member> {
        self.members.get(usize::from(id.0))
    }

    pub(crate) fn member_mut(&mut self, id: CharacterId) -> Option<&mut Member> {
        self.members.get_mut(usize::from(id.0))
    }
}

/// The section `story`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Story {
    /// What has happened.
    pub flags: BTreeSet<String>,
    /// The cave gate's code, once the party has been told it.
    pub code: Option<u16>,
}

impl Story {
    /// Whether the lamp is lit.
    pub fn is_complete(&self) -> bool {
        self.flags.contains("lit")
    }
}

/// The section `quests`: the second of play at which each step was done.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quests(pub BTreeMap<String, u32>);

impl Quests {
    /// The first step that is not done.
    pub fn current(&self) -> Option<&'static Step> {
        content().story.steps.iter().find(|step| !self.0.contains_key(&step.done))
    }
}

/// The section `world`: the marks that the party has left.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deeds {
    /// Who opened each chest, by the chest's number.
    pub chests: BTreeMap<u32, Option<CharacterId>>,
    /// How many lamp posts were built.
    pub lamp_posts: u32,
    /// How many crabs were stunned.
    pub crabs_stunned: u32,
}

/// The section `map`: a bit for each tile that someone has been near, by zone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explored(pub BTreeMap<u8, Vec<u8>>);

impl Explored {
    /// Whether the tile at this position in reading order has been seen.
    pub fn has(&self, zone: u8, tile: usize) -> bool {
        self.0
            .get(&zone)
            .and_then(|bits| bits.get(tile / 8))
            .is_some_and(|byte| byte & (1 << (tile % 8)) != 0)
    }

    pub(crate) fn add(&mut self, zone: u8, tile: usize) {
        let bits = self.0.entry(zone).or_default();
        bits.resize(bits.len().max(tile / 8 + 1), 0);
        bits[tile / 8] |= 1 << (tile % 8);
    }
}

/// The section `time`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    /// Seconds played. Dusk falls over the first ten minutes.
    pub seconds: u32,
}

/// The per-player section `journal`: what this player has found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal(pub Vec<String>);

/// What a roamer or a companion has in mind. Times are ticks, so that waiting changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Plan {
    Go { to: Point, until: u32 },
    Help { wall: Wall, climber: ActorId, until: u32 },
    Stranded { since: u32 },
}

/// The host-only section `director`: what players must not see.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Director {
    pub code: u16,
    pub plans: BTreeMap<ActorId, Plan>,
}

/// The host-only section `ambush`: the encounter that the story has called for. It stays until the
/// battle is over, so a save made in the middle of one starts it again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ambush(pub Option<String>);

pub(crate) fn declare(game: GameBuilder) -> GameBuilder {
    let members = content().story.members.iter().map(|member| Member {
        health: member.health,
        charm: None,
        pact: None,
        order: Order::Follow,
    });
    let party = Party {
        members: members.collect(),
        leader: CharacterId(0),
        gold: 0,
        items: BTreeSet::new(),
    };

    game.section(Section::shared("party", party))
        .section(Section::shared("story", Story::default()))
        .section(Section::shared("quests", Quests::default()))
        .section(Section::shared("world", Deeds::default()))
        .section(Section::shared("map", Explored::default()))
        .section(Section::shared("time", Time::default()))
        .section(Section::per_player("journal", Journal::default()))
        .section(Section::host_only("ambush", Ambush::default()))
        .section(Section::host_only("director", Director::default()))
}
