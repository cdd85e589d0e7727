//! Everything that the host moves by itself, and the way-finding that bots share with it.

pub mod climb;
pub mod companions;
pub mod crabs;
pub mod route;
pub mod sight;
pub mod villagers;

use partyline_net::{ActorId, World, WorldMut};

use crate::{
    actors::{Mood, Roamer, object_of},
    content::{Object, ObjectKind},
    ground::Ground,
    heading::{Heading, Point, distance},
    state::{Director, Plan},
};

fn roamers(world: &World, kind: ObjectKind) -> Vec<(ActorId, Roamer, &'static Object)> {
    let with_origin = world
        .moving::<Roamer>()
        .filter_map(|(id, roamer)| Some((id, *roamer, object_of(world, id.into())?)));
    with_origin.filter(|(.., origin)| origin.kind == kind).collect()
}

fn plan_of(world: &World, id: ActorId) -> Option<Plan> {
    world.get::<Director>().plans.get(&id).copied()
}

fn set_plan(world: &mut WorldMut, id: ActorId, plan: Option<Plan>) {
    if plan_of(world, id) != plan {
        let plans = &mut world.edit::<Director>().plans;
        plans.remove(&id);
        plans.extend(plan.map(|plan| (id, plan)));
    }
}

/// One step straight towards a point. It rests once it is there, or cannot get nearer.
fn approach(ground: Ground, roamer: Roamer, to: Point, cm: i32, mood: Mood) -> Roamer {
    let facing = Heading::towards(roamer.at, to).filter(|_| distance(roamer.at, to) > cm * 2);
    let at =
        facing.map_or(roamer.at, |facing| ground.slide(roamer.at, facing.times(cm), roamer.height));
    match facing.filter(|_| at != roamer.at) {
        Some(facing) => Roamer { at, facing, mood, ..roamer },
        None => Roamer { mood: Mood::Resting, ..roamer },
    }
}

/// Strolls between random points around `home`.
fn roam(world: &mut WorldMut, ground: Ground, id: ActorId, roamer: Roamer, home: Point) -> Roamer {
    const RANGE_CM: i32 = 220;
    const STROLL_CM_PER_TICK: i32 = 4;
    match plan_of(world, id) {
        Some(Plan::Go { to, until }) if world.tick() < until => {
            approach(ground, roamer, to, STROLL_CM_PER_TICK, Mood::Roaming)
        }
        _ => {
            let (now, random) = (world.tick(), world.random("roaming"));
            let to = home.map(|cm| cm + random.between(-RANGE_CM, RANGE_CM));
            let until = now + 90 + random.below(120);
            set_plan(world, id, Some(Plan::Go { to, until }));
            Roamer { mood: Mood::Resting, ..roamer }
        }
    }
}
