//! Getting up a high wall together, by looking at what the others do. Bots and companions press
//! the same buttons for it as people.

use partyline_net::{
    ActorId, World,
    coop::help::{Climber, Stance},
};

use super::route;
use crate::{
    body::{Body, Gait, Input, SOLO_LEDGE_CM},
    content::{ObjectKind, TILE_CM, centre_of, tile_at},
    ground::Ground,
    heading::{Heading, Point, distance},
    wall::Wall,
};

/// Within this of its foot, a member counts as being at a wall.
const AT_WALL_CM: i32 = 320;

pub(crate) fn is_high(height: i32) -> bool {
    height > SOLO_LEDGE_CM
}

/// Walks to a point, and then does `input`.
pub(crate) fn once_at(ground: Ground, body: &Body, point: Point, input: Input) -> Input {
    if distance(body.at(), point) <= 12 {
        input
    } else {
        route::towards(ground, body, point, Gait::Run).unwrap_or_default()
    }
}

impl Wall {
    /// The one that the zone's map marks.
    pub fn marked(ground: Ground) -> Option<Self> {
        ground.zone.first(ObjectKind::Climb).map(|mark| Self { foot: mark.at, up: Heading::NORTH })
    }

    pub fn near(ground: Ground, point: Point) -> Option<Self> {
        let [column, row] = tile_at(point);
        let tiles = (-4..=4).flat_map(|x| (-4..=4).map(move |y| centre_of([column + x, row + y])));
        let walls = tiles.flat_map(|foot| Heading::COMPASS.map(|up| Self { foot, up }));
        let has_room = |wall: &Self| {
            [wall.foot, wall.before(TILE_CM)].iter().all(|&point| ground.height(point) == Some(0))
        };
        walls
            .filter(|wall| has_room(wall) && ground.height(wall.top()).is_some_and(is_high))
            .min_by_key(|wall| distance(wall.foot, point))
    }

    fn top(self) -> Point {
        self.up.step(self.foot, TILE_CM)
    }

    pub fn before(self, cm: i32) -> Point {
        self.up.opposite().step(self.foot, cm)
    }

    pub fn has_near(self, body: &Body) -> bool {
        distance(body.at(), self.foot) <= AT_WALL_CM
    }

    pub fn has_below(self, body: &Body) -> bool {
        self.has_near(body) && !is_high(body.height())
    }

    /// Someone else who is helping here. Of two who started together, the lower id goes on.
    pub fn helper(self, world: &World, me: ActorId, stance: Stance) -> Option<Body> {
        let is_mine_too = world.value::<Body>(me).is_some_and(|body| body.stance() == Some(stance));
        let mut others =
            world.moving::<Body>().filter(|(id, _)| *id != me && !(is_mine_too && *id > me));
        others
            .find(|(_, body)| body.stance() == Some(stance) && self.has_near(body))
            .map(|(_, body)| *body)
    }

    /// Braces at the foot or reaches down from the top, whichever is on this member's level.
    pub fn give_help(self, ground: Ground, body: &Body) -> Input {
        let help = Input { help: true, ..Input::walk(Some(self.up.opposite())) };
        if is_high(body.height()) {
            return once_at(ground, body, self.top(), help);
        }

        // With its back right against the wall, even a climber who touches the wall is in front.
        let touches = ground.slide(body.at(), self.up.times(1), body.height()) == body.at();
        once_at(
            ground,
            body,
            self.before(-20),
            if touches { help } else { Input::walk(Some(self.up)) },
        )
    }

    /// Climbs with the help that is on offer, if there is any.
    pub fn take_help(
        self,
        world: &World,
        ground: Ground,
        me: ActorId,
        body: &Body,
    ) -> Option<Input> {
        let jump = Input { jump: true, ..Input::walk(Some(self.up)) };
        if !body.is_afoot() && self.has_near(body) {
            return Some(jump);
        }

        let below_puller = self
            .helper(world, me, Stance::ReachDown)
            .map(|helper| centre_of(tile_at(helper.facing.step(helper.at(), 75))));
        let before_booster = || {
            self.helper(world, me, Stance::Brace).map(|helper| helper.facing.step(helper.at(), 55))
        };
        below_puller.or_else(before_booster).map(|spot| once_at(ground, body, spot, jump))
    }
}
