//! Setting the world up, its tick, and the game's part in the co-op rules.

use partyline_net::{
    ActorId, Owner, TICKS_PER_SECOND, WorldMut, battle,
    coop::{self, Policy, dialog::Dialog, help::HelpSwitches, screen},
};

use crate::{
    actors::{Bearing, Busy, Exposure, Hat, Held, Mood, Opened, Origin, Roamer, set_if_changed},
    ai,
    body::{Body, put_near},
    commands::is_within_reach,
    content::{ObjectKind, content, tile_at},
    ground::Ground,
    heading::Heading,
    state::{Ambush, Director, Explored, Party, Time},
    story,
};

const SIGHT_TILES: i32 = 7;
const TICKS_BETWEEN_LOOKS: u32 = 10;

pub(crate) struct Rules;

impl Policy for Rules {
    fn arrive(&self, world: &mut WorldMut, _: &str) {
        // Whoever began in the caves comes out behind the harbour's gate, and must get through.
        if Ground::of(world).zone.first(ObjectKind::Arrival).is_some()
            && story::has_flag(world, "gate_open")
        {
            return enter_zone(world, ObjectKind::Arrival);
        }
        enter_zone(world, ObjectKind::Start);
    }

    fn bring_back(&self, world: &mut WorldMut, pawn: ActorId, beside: ActorId) {
        if let Some(at) = world.value::<Body>(beside).map(Body::at) {
            put_near(world, pawn, at);
        }
    }

    fn dialog_answered(&self, world: &mut WorldMut, dialog: &Dialog, option: Option<usize>) {
        story::page_answered(world, dialog, option);
    }
}

fn enter_zone(world: &mut WorldMut, entrance: ObjectKind) {
    let zone = content().zone(world.map());
    for id in world.moving::<Roamer>().map(|(id, _)| id).collect::<Vec<_>>() {
        world.despawn(id);
    }

    world.edit::<Director>().plans.clear();
    for object in &zone.objects {
        let kind = match object.kind {
            ObjectKind::Crab => "crab",
            ObjectKind::Villager => "villager",
            ObjectKind::Person | ObjectKind::Spirit => "person",
            _ => continue,
        };

        world.spawn(kind).with(Origin(object.number)).with(Roamer {
            at: object.at,
            height: object.height,
            facing: Heading::SOUTH,
            mood: Mood::Resting,
        });
    }

    let members: Vec<_> = world.moving::<Body>().map(|(id, _)| id).collect();
    if let Some(entrance) = zone.first(entrance) {
        for member in members {
            put_near(world, member, entrance.at);
        }
    }
}

pub(crate) fn start(world: &mut WorldMut) {
    world.edit::<Director>().code = world.random("lock").between(100, 999) as u16;
    for character in world.game().manifest().character_ids() {
        let member = world
            .spawn("member")
            .owned_by(Owner::Character(character))
            .with(Body::standing([0, 0], 0));
        member
            .with(Held::Nothing)
            .with(Hat::None)
            .with(Bearing::AtEase)
            .with(Exposure::Safe)
            .with(Busy(false))
            .with(HelpSwitches { gives: true, gets: true });
    }

    for object in content().zones.iter().flat_map(|zone| &zone.objects) {
        let kind = match object.kind {
            ObjectKind::Chest => "chest",
            ObjectKind::Gate => "gate",
            _ => continue,
        };
        world.spawn(kind).with(Origin(object.number)).with(Opened(false));
    }
    enter_zone(world, ObjectKind::Start);
}

pub(crate) fn tick(world: &mut WorldMut) {
    if let Some(encounter) = world.get::<Ambush>().0.clone().filter(|_| coop::is_party_free(world))
    {
        // It is refused only while the party is busy, and is then tried again.
        battle::start(world, &encounter).ok();
    }

    let is_fighting = battle::current(world).is_some();
    if world.tick().is_multiple_of(TICKS_PER_SECOND) {
        world.edit::<Time>().seconds += 1;
        if world.get::<Time>().seconds.is_multiple_of(3) && !is_fighting {
            heal(world);
        }
    }

    if world.tick().is_multiple_of(TICKS_BETWEEN_LOOKS) {
        explore(world);
    }

    tend_screens(world);
    tend_help_switches(world);
    if !is_fighting {
        ai::companions::tick(world);
    }

    if !coop::is_input_locked(world) && coop::dialog::current(world).is_none() && !is_fighting {
        ai::crabs::tick(world);
        ai::villagers::tick(world);
    }
}

fn heal(world: &mut WorldMut) {
    for (member, full) in world.edit::<Party>().members.iter_mut().zip(&content().story.members) {
        member.health = full.health.min(member.health + 1);
    }
}

fn explore(world: &mut WorldMut) {
    let zone = content().zone(world.map());
    let around = |[column, row]: [i32; 2]| {
        let offsets = (-SIGHT_TILES..=SIGHT_TILES)
            .flat_map(|x| (-SIGHT_TILES..=SIGHT_TILES).map(move |y| [x, y]));
        offsets
            .filter(|[x, y]| x * x + y * y <= SIGHT_TILES * SIGHT_TILES)
            .filter_map(move |[x, y]| zone.index([column + x, row + y]))
    };

    let near = world.moving::<Body>().flat_map(|(_, body)| around(tile_at(body.at())));
    let unseen: Vec<_> =
        near.filter(|&tile| !world.get::<Explored>().has(zone.number, tile)).collect();
    for tile in unseen {
        world.edit::<Explored>().add(zone.number, tile);
    }
}

/// A spyglass takes both hands, so a player who holds it can be helped but cannot help.
fn tend_help_switches(world: &mut WorldMut) {
    for member in world.moving::<Body>().map(|(id, _)| id).collect::<Vec<_>>() {
        let is_played = world.actor(member).is_some_and(|actor| world.owner_of(actor).is_some());
        let gives = !(is_played && world.value(member) == Some(&Held::Spyglass));
        set_if_changed(world, member, HelpSwitches { gives, gets: true });
    }
}

/// Closes the screen of anyone who is no longer at it, and shows the others who is busy.
fn tend_screens(world: &mut WorldMut) {
    for (member, body) in world.moving::<Body>().map(|(id, body)| (id, *body)).collect::<Vec<_>>() {
        let slot = world.actor(member).and_then(|actor| world.owner_of(actor));
        let source = slot.and_then(|slot| screen::current(world, slot)).map(|screen| screen.source);
        let is_busy = source.is_some_and(|source| is_within_reach(world, &body, source));
        if let Some(slot) = slot.filter(|_| !is_busy) {
            screen::close(world, slot);
        }
        set_if_changed(world, member, Busy(is_busy));
    }
}
