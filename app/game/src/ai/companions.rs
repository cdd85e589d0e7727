//! Party members that no player has. They move by the same inputs as players do.

use partyline_net::{ActorId, CharacterId, Slot, TICKS_PER_SECOND, World, WorldMut};

use super::{climb::is_high, route};
use crate::{
    body::{Body, Gait, Input, put_near},
    ground::Ground,
    heading::distance,
    roaming::{plan_of, set_plan},
    state::{Order, Party, Plan},
    wall::Wall,
};

const HELP_TICKS: u32 = 20 * TICKS_PER_SECOND;
/// A companion that cannot follow finds a way round, out of sight, after this long.
const STRANDED_TICKS: u32 = 6 * TICKS_PER_SECOND;

pub(crate) fn order(
    world: &mut WorldMut,
    character: CharacterId,
    order: Order,
    from: Option<ActorId>,
) {
    let Some(pawn) = world.pawn_of_character(character) else { return };
    if let Some(member) = world.edit::<Party>().member_mut(character) {
        member.order = order;
    }

    let plan = from.filter(|_| order == Order::Help).and_then(|climber| {
        let wall = Wall::near(Ground::of(world), world.value::<Body>(climber)?.at())?;
        Some(Plan::Help { wall, climber, until: world.tick() + HELP_TICKS })
    });
    set_plan(world, pawn, plan);
}

/// Companions follow the leader. A leader that the AI runs follows the host, and so does everyone
/// while that leader has other orders.
fn followed_by(world: &World, character: CharacterId) -> Option<Body> {
    let party = world.get::<Party>();
    let leader = world.get::<Party>().leader;
    let is_leading = leader != character
        && party.member(leader).is_some_and(|leader| leader.order == Order::Follow);
    let pawn = if is_leading { world.pawn_of_character(leader) } else { world.pawn_of(Slot::HOST) };
    world.value(pawn?).copied()
}

fn follow(
    world: &mut WorldMut,
    ground: Ground,
    character: CharacterId,
    pawn: ActorId,
    body: &Body,
) -> Input {
    let Some(ahead) = followed_by(world, character) else { return Input::default() };
    let gap = distance(body.at(), ahead.at());
    let is_below = ahead.is_afoot() && is_high(ahead.height()) && !is_high(body.height());
    let input = if is_below {
        Wall::near(ground, ahead.at()).and_then(|wall| wall.take_help(world, ground, pawn, body))
    } else if !ahead.is_afoot() && body.is_afoot()
        || (gap < 130 + 50 * i32::from(character.0) && ahead.height() == body.height())
    {
        Some(Input {
            gait: if ahead.is_crouching() { Gait::Crouch } else { Gait::Walk },
            ..Input::default()
        })
    } else {
        route::towards(ground, body, ahead.at(), if gap > 420 { Gait::Run } else { Gait::Walk })
    };

    let now = world.tick();
    let since = if let Some(Plan::Stranded { since }) = plan_of(world, pawn) { since } else { now };
    if input.is_none() && now - since > STRANDED_TICKS {
        put_near(world, pawn, ahead.at());
    }

    set_plan(world, pawn, input.is_none().then_some(Plan::Stranded { since }));
    input.unwrap_or_default()
}

pub(crate) fn tick(world: &mut WorldMut) {
    let ground = Ground::of(world);
    for character in world.game().manifest().character_ids() {
        // An old order must not come back when the player goes.
        if world.controller_of(character).is_some()
            && world
                .get::<Party>()
                .member(character)
                .is_some_and(|member| member.order != Order::Follow)
        {
            order(world, character, Order::Follow, None);
        }

        let Some(pawn) =
            world.pawn_of_character(character).filter(|_| world.controller_of(character).is_none())
        else {
            continue;
        };

        let Some(&body) = world.value::<Body>(pawn) else {
            continue;
        };
        let Some(member) = world.get::<Party>().member(character) else {
            continue;
        };

        let is_up = |climber| {
            world
                .value::<Body>(climber)
                .is_none_or(|climber| climber.is_afoot() && is_high(climber.height()))
        };
        let input = match (member.order, plan_of(world, pawn)) {
            (Order::Follow, _) => follow(world, ground, character, pawn, &body),
            (Order::Wait, _) => Input::default(),
            (Order::Help, Some(Plan::Help { wall, climber, until }))
                if world.tick() < until && !is_up(climber) =>
            {
                wall.give_help(ground, &body)
            }
            (Order::Help, _) => {
                order(world, character, Order::Follow, None);
                Input::default()
            }
        };
        world.steer(pawn, &input);
    }
}
