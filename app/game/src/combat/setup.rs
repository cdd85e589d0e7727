//! From the world into a battle, and back.

use partyline_net::{
    Owner, Slot, WorldMut,
    battle::{InCoop, Mode, Unit},
    coop::notice,
};

use super::{BOARD, Doing, Raider, tactics::is_clear_walk};
use crate::{
    body::Body,
    content::{centre_of, content},
    ground::Ground,
    heading::{Heading, Point, distance},
    skirmish::{Fighter, Look, Skirmish},
    state::{Ambush, Party},
    story,
};

/// A member farther than this from the host's comes running.
const GATHER_CM: i32 = 550;
const SKILL_USES: u8 = 2;
const PACT_SKILL_USES: u8 = 3;

/// The clearest place for a newcomer to a fight around `centre`: about `cm` away, in the open, and
/// apart from the rest.
fn free_place(ground: Ground, centre: Point, height: i32, cm: i32, taken: &[Point]) -> Point {
    let spots = [cm, cm * 2 / 3, cm / 3]
        .into_iter()
        .flat_map(|cm| Heading::all().map(move |heading| heading.step(centre, cm)));
    let room = |spot: &Point| {
        taken.iter().map(|other| distance(*other, *spot)).min().unwrap_or(0).min(170)
    };

    // Of equal places, one to the side suits a wide screen.
    let merit = |spot: &Point| (room(spot), (spot[0] - centre[0]).abs() * 2 + spot[0] - centre[0]);
    spots
        .filter(|spot| is_clear_walk(ground, centre, *spot, height))
        .max_by_key(merit)
        .unwrap_or(centre)
}

/// A place on the board: the party's column is on the left, and the foes' on the right.
fn board_place(is_member: bool, rank: usize, count: usize) -> Point {
    // In two columns, so that nobody hides the one behind.
    let column = 1 - rank as i32 % 2;
    centre_of([
        if is_member { column } else { BOARD[0] - 1 - column },
        (BOARD[1] - count as i32) / 2 + rank as i32,
    ])
}

pub(super) fn begin(world: &mut WorldMut, name: &str, mode: Mode) -> (Skirmish, Vec<Unit>) {
    let ground = Ground::of(world);
    let encounter = content().battles.encounter(name);
    let leader = world
        .pawn_of(Slot::HOST)
        .and_then(|pawn| world.value::<Body>(pawn))
        .or_else(|| world.moving::<Body>().map(|(_, body)| body).next());
    let centre = leader.map_or([0, 0], Body::at);
    let height = ground.support(centre).unwrap_or(0);
    let is_in_the_world = matches!(mode, Mode::Free | Mode::Action);
    let mut fighters = Vec::new();
    let mut units = Vec::new();
    let mut taken = Vec::new();

    let members = world.get::<Party>().members.clone();
    for ((id, member), born) in
        world.game().manifest().character_ids().zip(&members).zip(&content().story.members)
    {
        let Some((pawn, body)) =
            world.pawn_of_character(id).and_then(|pawn| Some((pawn, *world.value::<Body>(pawn)?)))
        else {
            continue;
        };

        let is_near = distance(body.at(), centre) <= GATHER_CM
            && is_clear_walk(ground, centre, body.at(), height);
        let is_crowded =
            mode == Mode::Free && taken.iter().any(|other| distance(*other, body.at()) < 80);
        let stands = if is_near && !is_crowded {
            body.at()
        } else {
            free_place(ground, centre, height, 150, &taken)
        };

        if is_in_the_world && stands != body.at() {
            world.set_value(pawn, Body::standing(stands, height));
        }

        taken.push(stands);
        let pact = member.pact.as_ref().and_then(|pact| content().item(pact)?.skill);
        fighters.push(Fighter {
            look: Look::Member(id),
            at: if is_in_the_world {
                stands
            } else {
                board_place(true, id.0.into(), members.len())
            },
            facing: Heading::EAST,
            health: member.health.max(1),
            full_health: born.health,
            skill: Some(pact.map_or((born.skill, SKILL_USES), |skill| (skill, PACT_SKILL_USES))),
            is_guarding: false,
            gauge: 0,
            actor: Some(pawn),
            power: born.power,
            speed: born.speed,
            armour_percent: member.charm_item().map_or(0, |charm| charm.armour_percent),
        });
        units.push(Unit::new(&born.name, 0).owned_by(Owner::Character(id)).placed_by(pawn));
    }

    let ids = encounter.map_or(&[][..], |encounter| &encounter.foes);
    for (rank, (id, foe)) in
        ids.iter().filter_map(|id| content().battles.foes.get_key_value(id)).enumerate()
    {
        let stands = *taken.push_mut(free_place(ground, centre, height, 480, &taken));
        let at = if is_in_the_world { stands } else { board_place(false, rank, ids.len()) };
        let facing =
            Heading::towards(at, centre).filter(|_| is_in_the_world).unwrap_or(Heading::WEST);
        let raider = Raider { at, height, facing, doing: Doing::Resting { ticks: 0 } };
        let actor = (mode == Mode::Action).then(|| world.spawn("foe").with(raider).id());
        let look = Look::Foe(foe.shape);
        let health = foe.health;
        let full_health = foe.health;
        let power = foe.power;
        let speed = foe.speed;

        fighters.push(Fighter {
            look,
            at,
            facing,
            health,
            full_health,
            skill: None,
            is_guarding: false,
            gauge: 0,
            actor,
            power,
            speed,
            armour_percent: 0,
        });

        let twins = |ids: &[String]| ids.iter().filter(|other| *other == id).count();
        let name = if twins(ids) > 1 {
            format!("{} {}", foe.name, twins(&ids[..=rank]))
        } else {
            foe.name.clone()
        };
        units.push(actor.into_iter().fold(Unit::new(&name, 1), Unit::placed_by));
    }

    if let Some(foe) = fighters.last().map(|foe| foe.at) {
        let members = fighters.iter_mut().filter(|fighter| fighter.is_member() && is_in_the_world);
        for member in members {
            member.facing = Heading::towards(member.at, foe).unwrap_or_default();
        }
    }
    let rocks = encounter
        .filter(|_| mode == Mode::Grid)
        .map(|encounter| encounter.rocks.clone())
        .unwrap_or_default();
    let site = (ground.zone.name.clone(), ground.gate_is_open, height);
    (Skirmish { encounter: name.into(), mode, site, rocks, fighters, last_turn: None }, units)
}

pub(super) fn finish(state: &Skirmish, world: &mut WorldMut) {
    let has_won = state.is_up(true);
    for fighter in &state.fighters {
        match (fighter.look, fighter.actor) {
            (Look::Member(id), Some(pawn)) => {
                let least = fighter.full_health / if has_won { 4 } else { 2 };
                if let Some(member) = world.edit::<Party>().member_mut(id) {
                    member.health = fighter.health.max(least);
                }
                if state.mode == Mode::Free {
                    world.set_value(pawn, Body::standing(fighter.at, state.height()));
                }
            }
            (_, actor) => {
                if let Some(actor) = actor {
                    world.despawn(actor);
                }
            }
        }
    }

    // A battle from the console leaves the story's own waiting.
    let declared =
        |name: &String| content().battles.encounter(name).map(|encounter| &encounter.in_coop);
    let is_this = |name: &mut String| {
        *name == state.encounter
            || declared(name) == Some(&InCoop::Alternative(state.encounter.as_str().into()))
    };
    world.edit::<Ambush>().0.take_if(is_this);

    match content().battles.encounter(&state.encounter).filter(|_| has_won) {
        Some(encounter) => story::apply(world, &encounter.reward),
        None => notice::tell(world, None, "The party limps away, with nothing to show for it."),
    }
}
