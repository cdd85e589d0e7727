//! The game's actors and the values that they carry.

use partyline_net::{ActorId, ActorRef, Choice, Place, Refusal, Sender, World, WorldMut};
use serde::{Deserialize, Serialize};

use crate::{
    content::{Object, content},
    heading::{Heading, Point},
    state::Party,
};

/// Which object of the content an actor was made from. It never changes, so it is sent once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin(pub u32);

/// Whether a chest or a gate is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opened(pub bool);

/// A lamp post that a player has built.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LampPost {
    /// The zone's number.
    pub zone: u8,
    /// Where it stands.
    pub at: Point,
    /// The height of its foot.
    pub height: i32,
}

/// Whether a lamp post is lit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lit(pub bool);

/// What a crab or a villager is up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Mood {
    Resting,
    Roaming,
    Chasing,
    Stunned,
}

/// Where anyone but a party member is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roamer {
    /// Where it is on the ground.
    pub at: Point,
    /// The height of its feet.
    pub height: i32,
    /// Which way it faces.
    pub facing: Heading,
    /// What it is up to.
    pub mood: Mood,
}

impl Place for Roamer {
    fn position(&self) -> [f32; 3] {
        [self.at[0], self.at[1], self.height].map(|cm| cm as f32)
    }
}

/// How a member stands with the crabs. Only its player is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Exposure {
    Safe,
    Hidden,
    Seen,
}

/// Whether a member's player is at a shop or a lock. Everyone else is told, to show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Busy(pub bool);

/// What a member has in hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Held {
    Nothing,
    Lantern,
    Spyglass,
}

impl Choice for Held {
    fn validate(&self, world: &World, _: Sender) -> Result<(), Refusal> {
        Refusal::unless(
            *self != Self::Spyglass || world.get::<Party>().items.contains("spyglass"),
            "The party has not found a spyglass.",
        )
    }
}

/// What a member wears on its head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Hat {
    None,
    Cap,
    Souwester,
}

/// How a member stands when it is doing nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Bearing {
    AtEase,
    Waving,
}

impl Choice for Hat {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Ok(())
    }
}

impl Choice for Bearing {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Ok(())
    }
}

/// Words from an actor or an object, shown above it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Says(pub partyline_net::Text);

/// The actor that was made from an object, if it is in the world now.
pub fn actor_of(world: &World, object: &Object) -> Option<ActorId> {
    world
        .dormant::<Origin>()
        .chain(world.moving::<Origin>())
        .find(|(_, origin)| origin.0 == object.number)
        .map(|(id, _)| id)
}

/// What to send a command to in order to use an object.
pub fn reference_to(world: &World, object: &Object) -> Option<ActorRef> {
    if object.kind.is_placed() {
        Some(ActorRef::Placed(object.number))
    } else {
        actor_of(world, object).map(ActorRef::Spawned)
    }
}

/// The object that a reference stands for.
pub fn object_of(world: &World, target: ActorRef) -> Option<&'static Object> {
    match target {
        ActorRef::Placed(number) => {
            content().object(number).filter(|object| object.kind.is_placed())
        }
        ActorRef::Spawned(id) => content().object(world.value::<Origin>(id)?.0),
    }
}

/// Where something is and how high, if it is in the current zone.
pub fn place_of(world: &World, target: ActorRef) -> Option<(Point, i32)> {
    let zone = content().zone(world.map()).number;
    if let ActorRef::Spawned(id) = target {
        if let Some([x, y, height]) = world.position(id) {
            return Some(([x as i32, y as i32], height as i32));
        }
        if let Some(post) = world.value::<LampPost>(id) {
            return (post.zone == zone).then_some((post.at, post.height));
        }
    }

    object_of(world, target)
        .filter(|object| object.zone == zone)
        .map(|object| (object.at, object.height))
}

/// Changes a value only if it differs, so that an actor at rest is not encoded again.
pub(crate) fn set_if_changed<V: partyline_net::Data + Clone + PartialEq>(
    world: &mut WorldMut,
    id: ActorId,
    value: V,
) {
    if world.value(id) != Some(&value) {
        world.set_value(id, value);
    }
}
