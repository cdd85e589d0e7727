//! Commands about the party as a whole.

use partyline_net::{
    ActorCommand, ActorRef, CharacterId, Command, Owner, Refusal, Sender, Text, World, WorldMut,
    battle,
    coop::{self, dialog::Decider, party, travel},
};
use serde::{Deserialize, Serialize};

use crate::{
    actors::Says,
    ai::companions,
    body::acting_body,
    content::{ItemKind, content},
    ground::Ground,
    state::{Order, Party},
    story,
    wall::Wall,
};

/// Tells an AI companion what to do.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GiveOrder(pub Order);

fn character_of(world: &World, target: ActorRef) -> Option<CharacterId> {
    let ActorRef::Spawned(id) = target else { return None };
    if let Owner::Character(character) = world.actor(id)?.owner()? { Some(character) } else { None }
}

impl ActorCommand for GiveOrder {
    fn validate(&self, target: ActorRef, world: &World, sender: Sender) -> Result<(), Refusal> {
        party::may_order(
            world,
            sender,
            character_of(world, target).ok_or("That is not a party member.")?,
        )?;

        let has_wall = || {
            acting_body(world, sender)
                .map(|body| Wall::near(Ground::of(world), body.at()).is_some())
        };
        Refusal::unless(
            self.0 != Order::Help || has_wall()?,
            "There is no high wall here to be helped up.",
        )
    }

    fn apply(self, target: ActorRef, world: &mut WorldMut, sender: Sender) {
        let Some(character) = character_of(world, target) else { return };
        companions::order(world, character, self.0, world.pawn_of_sender(sender));

        let reply = match self.0 {
            Order::Follow => "Right behind you.",
            Order::Wait => "I will wait here.",
            Order::Help => "Up you go!",
        };
        world.send_from(target, None, Says(reply.into()));
    }
}

/// What a member can wear or be bound to. None takes it off.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Worn {
    /// A charm, by its id.
    Charm(Option<Text>),
    /// A spirit, by its id.
    Pact(Option<Text>),
}

/// Changes a member's charm or pact.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Equip(pub CharacterId, pub Worn);

impl Command for Equip {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        party::may_equip(world, sender, self.0)?;
        let (kind, id) = match &self.1 {
            Worn::Charm(None) | Worn::Pact(None) => return Ok(()),
            Worn::Charm(Some(id)) => (ItemKind::Charm, id.as_str()),
            Worn::Pact(Some(id)) => (ItemKind::Pact, id.as_str()),
        };

        let party = world.get::<Party>();
        let item = content()
            .item(id)
            .filter(|item| item.kind == kind && party.items.contains(id))
            .ok_or("The party has no such thing.")?;

        let mut members =
            (0..).map(CharacterId).zip(party.members.iter().zip(&content().story.members));
        let wearer = members.find(|(other, (member, _))| {
            *other != self.0
                && [&member.charm, &member.pact].iter().any(|worn| worn.as_deref() == Some(id))
        });
        wearer.map_or(Ok(()), |(_, (_, wearer))| {
            Err(format!("{} has the {}.", wearer.name, item.name).into())
        })
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        let Some(member) = world.edit::<Party>().member_mut(self.0) else { return };
        match self.1 {
            Worn::Charm(id) => member.charm = id.map(|id| id.to_string()),
            Worn::Pact(id) => member.pact = id.map(|id| id.to_string()),
        }
    }
}

/// Makes the next member the one whom companions follow.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SwitchLeader;

impl Command for SwitchLeader {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        let party = world.edit::<Party>();
        party.leader = CharacterId((party.leader.0 + 1) % party.members.len() as u8);
    }
}

/// Travels to a zone from anywhere, as if at its exit. For testing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Travel(pub Text);

impl Command for Travel {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        let zones = || {
            format!(
                "There is no zone called {}. The zones are {}.",
                Text::cut(&self.0, 64),
                world.game().maps().join(" and ")
            )
        };
        content().find_zone(&self.0).ok_or_else(zones)?;
        acting_body(world, sender)?;
        travel::may_request(world, sender.slot)
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        travel::request(world, sender.slot, &content().zone(&self.0).name);
    }
}

/// Opens a dialog with this decider and no consequences. For testing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct TestPrompt(pub Decider);

impl Command for TestPrompt {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        acting_body(world, sender)?;
        Refusal::unless(coop::is_party_free(world), "The party is about to travel.")
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        story::open_page(world, sender.slot, "test", Some(self.0));
    }
}

/// Starts the encounter with this name where the party stands. For testing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StartBattle(pub Text);

impl Command for StartBattle {
    fn validate(&self, world: &World, _: Sender) -> Result<(), Refusal> {
        battle::may_start(world, &self.0)
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        battle::start(world, &self.0).ok();
    }
}
