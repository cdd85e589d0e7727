//! The ground as a walker meets it.

use partyline_net::World;

use crate::{
    actors::{Opened, actor_of},
    content::{ObjectKind, Zone, content, tile_at},
    heading::Point,
};

/// A walker is a square, this far from its centre to each side.
const RADIUS_CM: i32 = 25;

/// The current zone, with its gate as it stands.
#[derive(Debug, Clone, Copy)]
pub struct Ground {
    /// The zone.
    pub zone: &'static Zone,
    /// Whether its gate is open.
    pub gate_is_open: bool,
}

impl Ground {
    /// The ground of the world's map.
    pub fn of(world: &World) -> Self {
        let zone = content().zone(world.map());
        let gate = zone.first(ObjectKind::Gate).and_then(|gate| actor_of(world, gate));
        Self {
            zone,
            gate_is_open: gate
                .and_then(|gate| world.value::<Opened>(gate))
                .is_some_and(|opened| opened.0),
        }
    }

    /// The height of the floor at a point, or none where nothing can stand.
    pub fn height(self, point: Point) -> Option<i32> {
        self.zone.floor(tile_at(point), self.gate_is_open)
    }

    /// The corners of a walker at `at`.
    pub fn corners([x, y]: Point) -> [Point; 4] {
        [[-1, -1], [1, -1], [-1, 1], [1, 1]]
            .map(|[dx, dy]| [x + dx * RADIUS_CM, y + dy * RADIUS_CM])
    }

    /// The height that a walker at `at` rests on, or none if it does not fit there.
    pub fn support(self, at: Point) -> Option<i32> {
        Self::corners(at)
            .into_iter()
            .try_fold(0, |highest, corner| Some(highest.max(self.height(corner)?)))
    }

    /// Moves a walker whose feet are at `height` as far as it can go, sliding along walls.
    pub fn slide(self, mut at: Point, offset: Point, height: i32) -> Point {
        for axis in 0..2 {
            for _ in 0..offset[axis].abs() {
                let mut next = at;
                next[axis] += offset[axis].signum();
                if self.support(next).is_none_or(|floor| floor > height) {
                    break;
                }
                at = next;
            }
        }
        at
    }
}
