//! Finding the way across a zone.

use std::collections::VecDeque;

use crate::{
    body::{Body, Gait, Input, SOLO_LEDGE_CM},
    content::{ObjectKind, Tile, centre_of, tile_at},
    ground::Ground,
    heading::{Heading, Point, distance},
};

const UNREACHABLE: u16 = u16::MAX;

fn floor(ground: Ground, tile: Tile) -> Option<i32> {
    ground.height(centre_of(tile))
}

/// Whether a walker gets from one tile to a neighbour, with help where the map marks a climb.
fn leads(ground: Ground, from: Tile, to: Tile) -> bool {
    let Some((here, there)) = floor(ground, from).zip(ground.zone.terrain(to).height()) else {
        return false;
    };

    match floor(ground, to) {
        // Only a goal can be filled, and it is reached by standing beside it.
        None => here == there,
        Some(_) => {
            there - here <= SOLO_LEDGE_CM || ground.zone.kind_on(from) == Some(ObjectKind::Climb)
        }
    }
}

fn steps_to(ground: Ground, goal: Tile) -> Option<&'static [u16]> {
    let zone = ground.zone;
    let start = ground.zone.index(goal)?;
    Some(zone.routes.0[start][usize::from(ground.gate_is_open)].get_or_init(|| {
        let mut steps = vec![UNREACHABLE; zone.routes.0.len()];
        let mut queue = VecDeque::from([(goal, 0)]);
        steps[start] = 0;
        while let Some((tile, count)) = queue.pop_front() {
            for from in Heading::COMPASS.map(|heading| heading.step(tile, 1)) {
                if let Some(at) = zone
                    .index(from)
                    .filter(|&at| steps[at] == UNREACHABLE && leads(ground, from, tile))
                {
                    steps[at] = count + 1;
                    queue.push_back((from, count + 1));
                }
            }
        }
        steps.into()
    }))
}

/// The tile that holds a member up, which at an edge need not be the one under its middle.
pub(crate) fn tile_under(ground: Ground, body: &Body) -> Tile {
    let mut points = [body.at()].into_iter().chain(Ground::corners(body.at()));
    tile_at(points.find(|&point| ground.height(point) == Some(body.height())).unwrap_or(body.at()))
}

/// The input that takes a member one tick nearer, or none if there is no way.
pub(crate) fn towards(ground: Ground, body: &Body, goal: Point, gait: Gait) -> Option<Input> {
    if !body.is_afoot() {
        return Some(Input { jump: true, ..Input::walk(Some(body.facing)) });
    }

    let steps = steps_to(ground, tile_at(goal))?;
    let here = tile_under(ground, body);
    let count = |tile| ground.zone.index(tile).map_or(UNREACHABLE, |at| steps[at]);
    if here == tile_at(goal) {
        // Small steps at the end, so as not to overshoot.
        let gait = if distance(body.at(), goal) < 20 { Gait::Crouch } else { Gait::Walk };
        return Some(Input { gait, ..Input::walk(Heading::towards(body.at(), goal)) });
    }

    let is_level = |tile| floor(ground, tile) == Some(body.height());
    let straight = Heading::COMPASS
        .map(|heading| heading.step(here, 1))
        .into_iter()
        .filter(|&tile| leads(ground, here, tile));

    let diagonal =
        [[-1, -1], [1, -1], [-1, 1], [1, 1]].map(|[x, y]| [here[0] + x, here[1] + y]).into_iter();
    let diagonal =
        diagonal.filter(|&[x, y]| [[x, y], [x, here[1]], [here[0], y]].into_iter().all(is_level));
    let next = straight
        .chain(diagonal)
        .filter(|&tile| count(tile) < count(here))
        .min_by_key(|&tile| (count(tile), !is_level(tile)))?;

    let must_jump = floor(ground, next).is_some_and(|there| there > body.height())
        && distance(body.at(), centre_of(next)) < 95;
    let heading = if must_jump {
        Heading::towards(here, next)
    } else {
        Heading::towards(body.at(), centre_of(next))
    };
    Some(Input { heading, gait, jump: must_jump, ..Input::default() })
}
