//! Roaming enemies. They chase a player whom they see, pinch, and go home.

use partyline_net::{ActorId, CharacterId, TICKS_PER_SECOND, World, WorldMut, coop::notice};

use super::sight;
use crate::{
    actors::{Exposure, Held, Mood, Roamer, set_if_changed},
    body::{Body, knock_down, put_near},
    content::{ObjectKind, content},
    ground::Ground,
    heading::distance,
    roaming::{approach, go_home, plan_of, roam, roamers},
    state::{Party, Plan},
};

const SIGHT_CM: i32 = 420;
const SIGHT_OF_A_LANTERN_CM: i32 = 650;
/// A crab gives up on anyone this far from its home.
const TERRITORY_CM: i32 = 650;
const CHASE_CM_PER_TICK: i32 = 8;
const PINCH_CM: i32 = 55;
const PINCH_DAMAGE: u16 = 10;

const SULK_TICKS: u32 = 4 * TICKS_PER_SECOND;

struct Quarry {
    character: CharacterId,
    pawn: ActorId,
    body: Body,
    seen_within_cm: i32,
    exposure: Exposure,
}

/// Companions are left alone, or there would be no sneaking with them.
fn quarries(world: &World) -> Vec<Quarry> {
    let quarry = |character| {
        let pawn = world.pawn_of_character(character)?;
        let sight = if world.value(pawn) == Some(&Held::Lantern) {
            SIGHT_OF_A_LANTERN_CM
        } else {
            SIGHT_CM
        };

        let stealth = world
            .get::<Party>()
            .member(character)?
            .charm_item()
            .map_or(0, |charm| charm.stealth_percent);
        let seen_within_cm = if world.controller_of(character).is_some() {
            sight * (100 - i32::from(stealth)) / 100
        } else {
            -1
        };

        Some(Quarry {
            character,
            pawn,
            body: *world.value(pawn)?,
            seen_within_cm,
            exposure: Exposure::Safe,
        })
    };
    world.game().manifest().character_ids().filter_map(quarry).collect()
}

pub(crate) fn tick(world: &mut WorldMut) {
    let ground = Ground::of(world);
    let mut quarries = quarries(world);
    for (id, crab, origin) in roamers(world, ObjectKind::Crab) {
        let is_recovering = matches!(
            plan_of(world, id),
            Some(Plan::Go { to, until }) if to == origin.at && world.tick() < until
        );
        if is_recovering && crab.mood == Mood::Stunned {
            continue;
        }

        let mut seen = Vec::new();
        for quarry in quarries.iter_mut().filter(|_| !is_recovering) {
            let at = quarry.body.at();
            let gap = distance(quarry.body.at(), crab.at);
            let is_near = gap <= quarry.seen_within_cm
                && distance(at, origin.at) <= TERRITORY_CM
                && quarry.body.height() < 200;
            if !is_near || !sight::is_in_view(ground.zone, at, crab.at) {
                continue;
            }

            if !sight::is_hidden_from(ground.zone, &quarry.body, crab.at) {
                quarry.exposure = Exposure::Seen;
                seen.push((gap, at, quarry.character, quarry.pawn));
            } else if quarry.exposure == Exposure::Safe {
                quarry.exposure = Exposure::Hidden;
            }
        }

        let moved = match seen.into_iter().min() {
            Some((gap, _, character, pawn)) if gap <= PINCH_CM && knock_down(world, pawn) => {
                pinch(world, character, pawn);
                go_home(world, id, origin.at, SULK_TICKS);
                crab
            }
            Some((_, at, ..)) => Roamer {
                mood: Mood::Chasing,
                ..approach(ground, crab, at, CHASE_CM_PER_TICK, Mood::Chasing)
            },
            None => roam(world, ground, id, crab, origin.at),
        };
        set_if_changed(world, id, moved);
    }

    for quarry in quarries {
        set_if_changed(world, quarry.pawn, quarry.exposure);
    }
}

fn pinch(world: &mut WorldMut, character: CharacterId, pawn: ActorId) {
    let Some(member) = world.edit::<Party>().member_mut(character) else {
        return;
    };
    let Some(full) = content().story.members.get(usize::from(character.0)) else {
        return;
    };

    let armour = member.charm_item().map_or(0, |charm| charm.armour_percent);
    member.health = member.health.saturating_sub(PINCH_DAMAGE * (100 - u16::from(armour)) / 100);
    if member.health == 0 {
        member.health = full.health;
        notice::tell(world, None, format!("{} has had enough of crabs, and retreats.", full.name));
        if let Some(start) = &content().zone(world.map()).first(ObjectKind::Start) {
            put_near(world, pawn, start.at);
        }
    }
}
