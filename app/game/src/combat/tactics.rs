//! Where a fighter can go on its turn, and what the AI does with that.

use partyline_net::battle::{Mode, UnitId};

use super::{Deed, Plan, Style};
use crate::{
    content::{Skill, TILE_CM, Tile, centre_of, tile_at},
    ground::Ground,
    heading::{Heading, Point, distance},
    skirmish::Skirmish,
};

/// How far a fighter walks on one turn of free tactics.
pub const MOVE_CM: i32 = 400;
/// How many steps it takes on the board.
pub const MOVE_TILES: i32 = 3;
/// How near it must be for a blow. On the board that is the four tiles beside it.
pub const REACH_CM: i32 = 135;
/// The board's columns and rows.
pub const BOARD: Tile = [10, 6];
const ELBOW_ROOM_CM: i32 = 75;

/// Whether there is level floor all along a straight line.
pub(super) fn is_clear_walk(ground: Ground, from: Point, to: Point, height: i32) -> bool {
    let steps = distance(from, to) / 20 + 1;
    (1..=steps).all(|step| {
        ground.support([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step / steps))
            == Some(height)
    })
}

impl Skirmish {
    /// The tiles of the board that a fighter can walk to, its own included.
    pub fn tiles_in_range(&self, unit: UnitId) -> Vec<Tile> {
        let is_free = |tile: &Tile| {
            let is_foe_on_it = self.foes_of(unit).any(|(_, foe)| tile_at(foe.at) == *tile);
            (0..2).all(|axis| (0..BOARD[axis]).contains(&tile[axis]))
                && !self.rocks.contains(tile)
                && !is_foe_on_it
        };

        let mut tiles: Vec<_> =
            self.fighter(unit).map(|fighter| tile_at(fighter.at)).into_iter().collect();
        for _ in 0..MOVE_TILES {
            let next: Vec<_> = tiles
                .iter()
                .flat_map(|tile| Heading::COMPASS.map(|heading| heading.step(*tile, 1)))
                .filter(is_free)
                .collect();
            tiles.extend(next);
            tiles.sort_unstable();
            tiles.dedup();
        }
        tiles
    }

    /// Whether a fighter can end its move at `to`, which may be any point at all.
    pub fn can_walk_to(&self, unit: UnitId, to: Point) -> bool {
        let Some(from) = self.fighter(unit).map(|fighter| fighter.at) else { return false };
        let is_near = (0..2).all(|axis| from[axis].abs_diff(to[axis]) <= MOVE_CM as u32)
            && distance(from, to) <= MOVE_CM;
        let has_room = || {
            self.each().all(|(id, other)| {
                id == unit
                    || !(other.is_up() || other.is_member())
                    || distance(other.at, to) >= ELBOW_ROOM_CM
            })
        };

        to == from
            || is_near
                && has_room()
                && match self.mode {
                    Mode::Grid => {
                        centre_of(tile_at(to)) == to
                            && self.tiles_in_range(unit).contains(&tile_at(to))
                    }
                    Mode::Free => is_clear_walk(self.ground(), from, to, self.height()),
                    Mode::Gauge | Mode::Action => false,
                }
    }

    /// What a plain strike on `target` would be, made from `from`.
    pub fn style_from(&self, from: Point, target: UnitId) -> Style {
        match self.fighter(target).filter(|_| self.mode != Mode::Gauge) {
            Some(other) if distance(from, other.at) > REACH_CM => Style::Throw,
            Some(other) if !other.facing.faces(other.at, from) => Style::Backstab,
            _ => Style::Blow,
        }
    }

    /// The best place that a fighter can walk to for a strike on `target`.
    pub fn approach(&self, unit: UnitId, target: UnitId) -> Option<Point> {
        let from = self.fighter(unit)?.at;
        let goal = self.fighter(target)?.at;
        let spots: Vec<_> = match self.mode {
            Mode::Grid => self.tiles_in_range(unit).into_iter().map(centre_of).collect(),
            _ => Heading::all()
                .flat_map(|way| {
                    [
                        way.step(goal, TILE_CM),
                        way.step(from, MOVE_CM - 5),
                        way.step(from, MOVE_CM / 2),
                    ]
                })
                .collect(),
        };

        let cost = |spot: &Point| match self.style_from(*spot, target) {
            Style::Backstab => (0, distance(from, *spot)),
            Style::Blow => (1, distance(from, *spot)),
            _ => (2, distance(*spot, goal)),
        };

        [from]
            .into_iter()
            .chain(spots)
            .filter(|spot| self.can_walk_to(unit, *spot))
            .min_by_key(cost)
    }

    /// The friend who has lost the largest share of their health.
    pub fn most_hurt(&self, unit: UnitId) -> Option<UnitId> {
        let side = self.fighter(unit)?.is_member();
        let hurt = self
            .each()
            .filter(|(_, other)| other.is_member() == side && other.health < other.full_health);
        hurt.min_by_key(|(_, other)| u32::from(other.health) * 100 / u32::from(other.full_health))
            .map(|(id, _)| id)
    }

    /// What the AI and the bots do.
    pub fn best_order(&self, unit: UnitId) -> Plan {
        let Some(me) = self.fighter(unit) else { return Plan { to: [0, 0], deed: Deed::Guard } };
        let skill = me.skill.filter(|(_, uses)| *uses > 0).map(|(skill, _)| skill);
        let is_in_need = |friend: &UnitId| {
            self.fighter(*friend).is_some_and(|friend| friend.health < friend.full_health / 3 * 2)
        };

        if let Some(friend) =
            self.most_hurt(unit).filter(is_in_need).filter(|_| skill == Some(Skill::Mend))
        {
            return Plan { to: me.at, deed: Deed::Skill(friend) };
        }

        // The party finishes off the weakest; foes go for whoever is nearest.
        let option = |(target, foe): (UnitId, &crate::skirmish::Fighter)| {
            let to = self.approach(unit, target)?;
            let lure = if me.is_member() {
                foe.health.into()
            } else {
                distance(me.at, foe.at) - i32::from(foe.health) * 8
            };
            Some((self.style_from(to, target) == Style::Throw, lure, target, to))
        };

        let Some((is_far, _, target, to)) = self.foes_of(unit).filter_map(option).min() else {
            return Plan { to: me.at, deed: Deed::Guard };
        };

        let is_worth_it = match skill {
            Some(Skill::Dive) => {
                is_far || self.fighter(target).is_some_and(|foe| foe.health > me.power * 3 / 2)
            }
            Some(Skill::Sweep) => self.swept_from(unit, to).count() > 1,
            _ => false,
        };
        Plan { to, deed: if is_worth_it { Deed::Skill(target) } else { Deed::Strike(target) } }
    }

    /// The foes that a sweep made from `from` would hit.
    pub fn swept_from(&self, unit: UnitId, from: Point) -> impl Iterator<Item = UnitId> {
        self.foes_of(unit)
            .map(|(id, _)| id)
            .filter(move |&foe| self.style_from(from, foe) != Style::Throw)
    }
}
