//! Using things, and building.

use partyline_net::{
    ActorCommand, ActorRef, Command, Refusal, Sender, World, WorldMut,
    coop::{
        screen::{self, Screen},
        travel,
    },
};
use serde::{Deserialize, Serialize};

use super::{LOCK, SHOP};
use crate::{
    actors::{LampPost, Lit, Opened, Says, object_of, place_of, reference_to},
    body::{Body, acting_body},
    content::{Object, ObjectKind, content},
    ground::Ground,
    heading::distance,
    state::{Deeds, Journal},
    story,
};

/// How near something must be to be offered.
const OFFER_CM: i32 = 150;
/// The host allows a little more, since it sees a guest a moment late.
const REACH_CM: i32 = 260;
const MOST_LAMP_POSTS: usize = 24;

fn gap(world: &World, body: &Body, target: ActorRef) -> Option<i32> {
    place_of(world, target)
        .filter(|(_, height)| height.abs_diff(body.height()) <= 150)
        .map(|(at, _)| distance(at, body.at()))
}

/// Whether a member is near enough to use something.
pub fn is_within_reach(world: &World, body: &Body, target: ActorRef) -> bool {
    gap(world, body, target).is_some_and(|gap| gap <= REACH_CM)
}

fn is_spent(world: &World, target: ActorRef, object: &Object) -> bool {
    match (object.kind, target) {
        (ObjectKind::Lock | ObjectKind::Lever, _) => {
            object.effects.flag.as_ref().is_some_and(|flag| story::has_flag(world, flag))
        }
        (_, ActorRef::Spawned(id)) => world.value(id) == Some(&Opened(true)),
        _ => false,
    }
}

/// The nearest thing that a member could use, and its name.
pub fn usable_near(world: &World, body: &Body) -> Option<(ActorRef, &'static str)> {
    let objects =
        content().zone(world.map()).objects.iter().filter(|object| object.kind != ObjectKind::Crab);
    let unspent = objects.filter_map(|object| {
        reference_to(world, object)
            .filter(|&target| !is_spent(world, target, object))
            .map(|target| (target, object.name.as_str()))
    });

    let posts = world.dormant::<LampPost>().map(|(id, _)| (id.into(), "Lamp post"));
    let near = unspent.chain(posts).filter_map(|(target, name)| {
        Some((gap(world, body, target).filter(|gap| *gap <= OFFER_CM)?, target, name))
    });
    near.min().map(|(_, target, name)| (target, name))
}

/// Opens, reads, pulls or talks to something.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Use;

fn screen_of(object: &Object, source: ActorRef) -> Screen {
    Screen { name: if object.kind == ObjectKind::Shop { SHOP } else { LOCK }.into(), source }
}

impl ActorCommand for Use {
    fn validate(&self, target: ActorRef, world: &World, sender: Sender) -> Result<(), Refusal> {
        let object = object_of(world, target).filter(|object| object.kind != ObjectKind::Crab);
        let is_post =
            matches!(target, ActorRef::Spawned(id) if world.value::<LampPost>(id).is_some());
        Refusal::unless(object.is_some() || is_post, "That cannot be used.")?;

        Refusal::unless(
            is_within_reach(world, acting_body(world, sender)?, target),
            "That is too far away.",
        )?;

        let Some(object) = object else { return Ok(()) };
        Refusal::unless(!is_spent(world, target, object), "That is open already.")?;

        let is_allowed = object.kind != ObjectKind::Gate
            && object.needs.as_ref().is_none_or(|flag| story::has_flag(world, flag));
        Refusal::unless(is_allowed, object.refusal.as_deref().unwrap_or("It is locked."))?;
        match object.kind {
            ObjectKind::Exit => travel::may_request(world, sender.slot),
            ObjectKind::Shop | ObjectKind::Lock => {
                screen::may_open(world, sender.slot, &screen_of(object, target))
            }
            _ => Refusal::unless(
                object.talk.is_empty() || travel::current(world).is_none(),
                "The party is about to travel.",
            ),
        }
    }

    fn apply(self, target: ActorRef, world: &mut WorldMut, sender: Sender) {
        let Some(object) = object_of(world, target) else {
            if let ActorRef::Spawned(post) = target {
                if let Some(lit) = world.edit_value::<Lit>(post) {
                    lit.0 = !lit.0;
                }
                world.flush(post);
            }
            return;
        };

        match (object.kind, target) {
            (ObjectKind::Exit, _) => {
                if let Some(zone) = &object.to {
                    travel::request(world, sender.slot, zone);
                }
            }
            (ObjectKind::Shop | ObjectKind::Lock, _) => {
                screen::open(world, sender.slot, screen_of(object, target));
            }
            (ObjectKind::Chest, ActorRef::Spawned(chest)) => {
                world.set_value(chest, Opened(true));
                world.push::<Opened>(chest);
                world.edit::<Deeds>().chests.insert(object.number, sender.character);

                let found = story::describe(&object.effects).unwrap_or_default();
                if let Some(journal) = world.edit_personal::<Journal>(sender.slot) {
                    journal.0.push(format!("{}: {found}", object.name));
                }

                world.send_from(chest, None, Says(found.into()));
                story::apply(world, &object.effects);
            }
            _ => {
                let line = object.text.as_ref().or(world.random("lines").pick(&object.lines));
                // A sign is read by one, and a lever is heard by all.
                let audience = Some(sender.slot).filter(|_| object.kind != ObjectKind::Lever);
                if let Some(line) = line {
                    world.send_from(target, audience, Says(line.as_str().into()));
                }

                story::apply(world, &object.effects);
                if let Some(talk) = object
                    .talk
                    .iter()
                    .find(|talk| talk.when.as_ref().is_none_or(|flag| story::has_flag(world, flag)))
                {
                    story::open_page(world, sender.slot, &talk.page, None);
                }
            }
        }
    }
}

/// Builds a lamp post in front of the sender. Past two dozen, the oldest goes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Build;

fn site(world: &World, sender: Sender) -> Result<LampPost, Refusal> {
    let body = acting_body(world, sender)?;
    let ground = Ground::of(world);
    let post = LampPost {
        zone: ground.zone.number,
        at: body.facing.step(body.at(), 70),
        height: body.height(),
    };
    let is_crowded = world
        .dormant::<LampPost>()
        .any(|(_, other)| other.zone == post.zone && distance(other.at, post.at) < 150);

    Refusal::unless(
        ground.support(post.at) == Some(post.height) && !is_crowded,
        "There is no room for a lamp post here.",
    )
    .map(|()| post)
}

impl Command for Build {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        site(world, sender).map(drop)
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        let Ok(post) = site(world, sender) else { return };
        let posts: Vec<_> = world.dormant::<LampPost>().map(|(id, _)| id).collect();
        if posts.len() >= MOST_LAMP_POSTS {
            world.despawn(posts[0]);
        }
        world.spawn("lamp_post").with(post).with(Lit(true));
        world.edit::<Deeds>().lamp_posts += 1;
    }
}
