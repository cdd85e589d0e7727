//! Crabs and villagers on the move, and what the AI has in mind for an actor.

use partyline_net::{ActorId, TICKS_PER_SECOND, World, WorldMut};

use crate::{
    actors::{Mood, Roamer, object_of},
    content::{Object, ObjectKind},
    ground::Ground,
    heading::{Heading, Point, distance},
    state::{Deeds, Director, Plan},
};

pub(crate) fn roamers(world: &World, kind: ObjectKind) -> Vec<(ActorId, Roamer, &'static Object)> {
    let with_origin = world
        .moving::<Roamer>()
        .filter_map(|(id, roamer)| Some((id, *roamer, object_of(world, id.into())?)));
    with_origin.filter(|(.., origin)| origin.kind == kind).collect()
}

pub(crate) fn plan_of(world: &World, id: ActorId) -> Option<Plan> {
    world.get::<Director>().plans.get(&id).copied()
}

pub(crate) fn set_plan(world: &mut WorldMut, id: ActorId, plan: Option<Plan>) {
    if plan_of(world, id) != plan {
        let plans = &mut world.edit::<Director>().plans;
        plans.remove(&id);
        plans.extend(plan.map(|plan| (id, plan)));
    }
}

/// One step straight towards a point. It rests once it is there, or cannot get nearer.
pub(crate) fn approach(ground: Ground, roamer: Roamer, to: Point, cm: i32, mood: Mood) -> Roamer {
    let facing = Heading::towards(roamer.at, to).filter(|_| distance(roamer.at, to) > cm * 2);
    let at =
        facing.map_or(roamer.at, |facing| ground.slide(roamer.at, facing.times(cm), roamer.height));
    match facing.filter(|_| at != roamer.at) {
        Some(facing) => Roamer { at, facing, mood, ..roamer },
        None => Roamer { mood: Mood::Resting, ..roamer },
    }
}

/// Strolls between random points around `home`.
pub(crate) fn roam(
    world: &mut WorldMut,
    ground: Ground,
    id: ActorId,
    roamer: Roamer,
    home: Point,
) -> Roamer {
    const RANGE_CM: i32 = 220;
    const STROLL_CM_PER_TICK: i32 = 4;
    match plan_of(world, id) {
        Some(Plan::Go { to, until }) if world.tick() < until => {
            approach(ground, roamer, to, STROLL_CM_PER_TICK, Mood::Roaming)
        }
        _ => {
            let now = world.tick();
            let random = world.random("roaming");
            let to = home.map(|cm| cm + random.between(-RANGE_CM, RANGE_CM));
            let until = now + 90 + random.below(120);
            set_plan(world, id, Some(Plan::Go { to, until }));
            Roamer { mood: Mood::Resting, ..roamer }
        }
    }
}

const STUN_TICKS: u32 = 5 * TICKS_PER_SECOND;

/// A crab that is on its way to exactly its home takes no notice of anyone.
pub(crate) fn go_home(world: &mut WorldMut, crab: ActorId, home: Point, ticks: u32) {
    set_plan(world, crab, Some(Plan::Go { to: home, until: world.tick() + ticks }));
}

/// Stuns the crabs whose place and height `is_hit` accepts.
pub(crate) fn stun(world: &mut WorldMut, is_hit: impl Fn(Point, i32) -> bool) {
    for (id, crab, origin) in roamers(world, ObjectKind::Crab)
        .into_iter()
        .filter(|(_, crab, _)| is_hit(crab.at, crab.height))
    {
        world.set_value(id, Roamer { mood: Mood::Stunned, ..crab });
        go_home(world, id, origin.at, STUN_TICKS);
        world.edit::<Deeds>().crabs_stunned += 1;
    }
}
