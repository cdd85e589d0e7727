//! The camera: what it looks at, and the mapping from the world to the screen.

use egui::{Painter, Pos2, Rect, Vec2, pos2, vec2};
use partyline_game::{
    actors::{Held, place_of},
    combat::{BOARD, Skirmish},
    content::{TILE_CM, content},
    heading::Point,
};
use partyline_net::{
    ActorRef, Slot,
    battle::{Mode, View},
    coop::scene,
};

use super::{Now, battle, hud::RIGHT_COLUMN, pen::Pen, scenery::lift};

/// The height of the picture, in the world.
const VIEW_CM: f32 = 1350.0;
const CLOSEST_VIEW_CM: f32 = 1050.0;

/// Maps the world to the screen.
#[derive(Clone, Copy)]
pub struct Lens {
    pub origin: Pos2,
    pub scale: f32,
}

impl Lens {
    pub fn project(self, [x, y, z]: [f32; 3]) -> Pos2 {
        self.origin + vec2(x, y - lift(z)) * self.scale
    }

    /// The point of a floor at this height that is under a point of the screen.
    pub fn unproject(self, at: Pos2, height: f32) -> Point {
        let cm = (at - self.origin) / self.scale;
        [cm.x as i32, (cm.y + lift(height)) as i32]
    }

    pub fn pen(self, painter: &Painter, position: [f32; 3]) -> Pen<'_> {
        Pen { painter, origin: self.project(position), scale: self.scale }
    }

    /// The point on the screen just above the head of something.
    pub fn above(self, now: Now, target: ActorRef) -> Option<Pos2> {
        let shown = now
            .snapshot
            .shown()
            .find(|shown| ActorRef::from(shown.id) == target)
            .map(|shown| shown.position);
        let position = shown
            .or_else(|| place_of(now.world, target).map(|(at, height)| position(at, height)))?;
        Some(self.project(position) - vec2(0.0, 135.0 * self.scale))
    }
}

pub fn position([x, y]: Point, height: i32) -> [f32; 3] {
    [x, y, height].map(|cm| cm as f32)
}

#[derive(Default)]
pub struct Camera {
    /// The zone or none for the board, the point looked at, and the height of the view.
    last: Option<(Option<u8>, Vec2, f32)>,
}

impl Camera {
    pub fn follow(&mut self, now: Now, seconds_passed: f32) -> Lens {
        let zone = content().zone(now.world.map());
        let pawn = now
            .snapshot
            .my_pawn()
            .or_else(|| now.world.pawn_of(now.snapshot.slot.unwrap_or(Slot::HOST)))
            .or_else(|| now.world.pawn_of(Slot::HOST));
        let followed = now.snapshot.shown().find(|shown| Some(shown.id) == pawn);
        let scene = scene::current(now.world)
            .and_then(|scene| content().story.scenes.get(scene.name.as_str()))
            .filter(|scene| scene.zone == zone.name);

        let subject = scene
            .and_then(|scene| zone.lettered(scene.look_at))
            .map(|object| position(object.at, object.height + 400));
        let [x, y, z] = subject.or(followed.map(|shown| shown.position)).unwrap_or_default();

        let view = if followed.is_some_and(|shown| shown.actor.get() == Some(&Held::Spyglass)) {
            VIEW_CM * 1.35
        } else {
            VIEW_CM
        };

        let turns = now.snapshot.battle.as_ref().filter(|view| view.battle.mode != Mode::Action);
        let (wanted, view) =
            turns.map_or((vec2(x, y - lift(z) - 60.0), view), |turns| framing(now, turns));
        let place = Some(zone.number).filter(|_| !turns.is_some_and(battle::is_on_board));
        let (_, centre, height) =
            self.last.filter(|(number, ..)| *number == place).unwrap_or((place, wanted, view));
        let blend = 1.0
            - (-seconds_passed * if subject.is_some() || turns.is_some() { 3.5 } else { 8.0 })
                .exp();

        let centre = centre + (wanted - centre) * blend;
        let height = height + (view - height) * blend;
        self.last = Some((place, centre, height));

        let scale = now.rect.height() / height;
        let half = now.rect.size() / scale / 2.0;
        let size = vec2(zone.size[0] as f32, zone.size[1] as f32) * TILE_CM as f32;

        // The north edge allows for what is tall there.
        let centre = if turns.is_some() {
            centre
        } else {
            centre.max(half - vec2(0.0, 460.0)).min(size - half)
        };
        Lens { origin: now.rect.center() - centre * scale, scale }
    }
}

/// The middle and the height of a view that has all of a turn battle between its cards.
fn framing(now: Now, view: &View) -> (Vec2, f32) {
    const CARDS_PX: [f32; 2] = [90.0, 160.0];
    let state = view.battle.state::<Skirmish>();
    let field = if battle::is_on_board(view) {
        Rect::from_min_max(
            pos2(-20.0, -90.0),
            pos2(BOARD[0] as f32 + 0.2, BOARD[1] as f32) * TILE_CM as f32,
        )
    } else {
        let standing = state.fighters.iter().map(|fighter| {
            pos2(fighter.at[0] as f32, fighter.at[1] as f32 - lift(state.height() as f32) - 50.0)
        });
        Rect::from_points(&standing.collect::<Vec<_>>()).expand(130.0)
    };

    let free =
        (now.rect.size() - vec2(RIGHT_COLUMN, CARDS_PX[0] + CARDS_PX[1])).max(Vec2::splat(100.0));
    let cm_per_px =
        (field.size() / free).max_elem().max(CLOSEST_VIEW_CM / now.rect.height()).min(6.0);
    (
        field.center().to_vec2() + vec2(RIGHT_COLUMN, CARDS_PX[1] - CARDS_PX[0]) / 2.0 * cm_per_px,
        now.rect.height() * cm_per_px,
    )
}
