//! Words that hang over the world. Each keeps clear of the others, and of whatever covers the picture.

use egui::{Align2, Color32, Key, Painter, Pos2, Rect, Shape, Vec2, vec2};
use partyline_game::{actors::Busy, body::Body};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets,
};
use partyline_lobby::pad::Sign;
use partyline_net::{Shown, Text};

use super::{Bubble, Now, camera::Lens};

const GAP: f32 = 2.0;
const FIGURE_CM: Vec2 = vec2(64.0, 124.0);
const TAG_GROUND: Color32 = Color32::from_black_alpha(200);

/// A player's name, short enough to hang over the world or stand in a sentence.
pub fn short(name: &str) -> String {
    const MOST_CHARS: usize = 16;
    if name.chars().count() > MOST_CHARS {
        format!("{}…", Text::cut(name, MOST_CHARS - 1))
    } else {
        name.into()
    }
}

/// Whichever is placed first gets the place that it wants.
pub struct Labels<'a> {
    painter: &'a Painter,
    within: Rect,
    taken: Vec<Rect>,
}

impl<'a> Labels<'a> {
    pub fn new(painter: &'a Painter, picture: Rect) -> Self {
        Self { painter, within: picture.shrink(GRID), taken: widgets::covers(painter.ctx()) }
    }

    /// Takes the free place that is nearest to the one wanted: that, or one along an edge of what is taken.
    fn place(&mut self, bottom_centre: Pos2, size: Vec2) -> Option<Rect> {
        let corners =
            Rect::from_min_max(self.within.min, (self.within.max - size).max(self.within.min));
        let wanted = corners.clamp(Align2::CENTER_BOTTOM.anchor_size(bottom_centre, size).min);
        let beside = |axis: usize| {
            let edges = self
                .taken
                .iter()
                .flat_map(move |other| [other.min[axis] - size[axis] - GAP, other.max[axis] + GAP]);
            edges.chain([wanted[axis]])
        };

        let place = beside(0)
            .flat_map(|x| beside(1).map(move |y| Rect::from_min_size(Pos2::new(x, y), size)))
            .filter(|place| {
                corners.contains(place.min)
                    && !self.taken.iter().any(|other| other.intersects(*place))
            })
            .min_by(|a, b| a.min.distance_sq(wanted).total_cmp(&b.min.distance_sq(wanted)))?;
        self.taken.push(place);
        Some(place)
    }

    /// Text on a dark ground, so that it reads on any scenery.
    pub fn tag(&mut self, bottom_centre: Pos2, text: String, colour: Color32) {
        self.put(bottom_centre, text, BODY, [colour, TAG_GROUND]);
    }

    fn put(
        &mut self,
        bottom_centre: Pos2,
        text: String,
        size: f32,
        [colour, ground]: [Color32; 2],
    ) {
        let galley = self.painter.layout_no_wrap(text, theme::font(size), colour);
        let Some(rect) = self.place(bottom_centre, galley.size() + vec2(12.0, 2.0)) else { return };
        self.painter.rect_filled(rect, 6, ground);
        self.painter.galley(rect.center() - galley.size() / 2.0, galley, colour);
    }

    /// The diamond over the quest's goal, which bobs by `lift` within its place.
    pub fn goal(&mut self, bottom_centre: Pos2, lift: f32) {
        let Some(rect) = self.place(bottom_centre, vec2(20.0, 32.0)) else { return };
        let corners = [[0.0, 12.0], [-9.0, 0.0], [0.0, -12.0], [9.0, 0.0]]
            .map(|[x, y]| rect.center() + vec2(x, y + lift));
        self.painter.add(Shape::convex_polygon(
            corners.into(),
            theme::ACCENT,
            (1.5, theme::ON_ACCENT),
        ));
    }

    /// A tag that says what a key would act on.
    pub fn prompt(&mut self, bottom_centre: Pos2, key: Key, text: &str) {
        let painter = self.painter;
        let sign = Sign::of(self.painter.ctx(), key);
        let size = sign.size(painter) + vec2(widgets::width_of(painter, text) + 2.5 * GRID, GRID);
        let Some(rect) = self.place(bottom_centre, size) else { return };
        painter.rect_filled(rect, 10, TAG_GROUND);
        sign.paint(painter, rect.left_center() + vec2(4.0, 0.0));

        widgets::text_in(
            painter,
            rect.shrink2(vec2(GRID, 0.0)),
            Align2::RIGHT_CENTER,
            text,
            BODY,
            theme::TEXT,
        );
    }

    /// A large tag, which `fade` takes from 1 to nothing.
    pub fn number(&mut self, bottom_centre: Pos2, text: String, colour: Color32, fade: f32) {
        self.put(
            bottom_centre,
            text,
            theme::HEADING,
            [colour, TAG_GROUND].map(|colour| colour.gamma_multiply(fade)),
        );
    }

    pub fn bubble(&mut self, at: Pos2, bubble: &Bubble) {
        const PAPER: Color32 = Color32::from_rgb(0xf6, 0xf0, 0xe0);
        if !self.within.contains(at) {
            return;
        } else if !bubble.is_speech {
            return self.tag(at, bubble.text.clone(), theme::ACCENT);
        }

        let galley =
            self.painter.layout(bubble.text.clone(), theme::font(BODY), theme::ON_ACCENT, 340.0);
        let Some(rect) = self.place(at - vec2(0.0, 30.0), galley.size() + vec2(20.0, 12.0)) else {
            return;
        };

        if rect.bottom() < at.y && rect.shrink(12.0).x_range().contains(at.x) {
            let root = Pos2::new(at.x, rect.bottom() - 1.0);
            let tail = vec![root - vec2(7.0, 0.0), root + vec2(7.0, 0.0), root + vec2(0.0, 11.0)];
            self.painter.add(Shape::convex_polygon(tail, PAPER, egui::Stroke::NONE));
        }

        self.painter.rect_filled(rect, 8, PAPER);
        self.painter.galley(rect.center() - galley.size() / 2.0, galley, theme::ON_ACCENT);
    }

    /// A friend who is out of the picture is named at its edge. In a scuffle names would hide the
    /// foes, so there only the player's own character has one.
    pub fn names(&mut self, now: Now, lens: Lens, is_scuffle: bool) {
        let members: Vec<_> =
            now.snapshot.shown().filter(|shown| shown.actor.get::<Body>().is_some()).collect();
        let figure = |shown: &Shown| {
            Align2::CENTER_BOTTOM.anchor_size(lens.project(shown.position), FIGURE_CM * lens.scale)
        };
        self.taken.extend(members.iter().map(figure));

        for shown in
            members.iter().filter(|shown| is_scuffle == (Some(shown.id) == now.snapshot.my_pawn()))
        {
            let Some(player) =
                now.world.owner_of(shown.actor).and_then(|slot| now.world.player(slot))
            else {
                continue;
            };

            let busy = if shown.actor.get() == Some(&Busy(true)) { " (busy)" } else { "" };
            let name =
                if is_scuffle { "You".into() } else { format!("{}{busy}", short(&player.name)) };

            // Under the feet, unless someone stands there and would seem to own it.
            let below = lens.project(shown.position) + vec2(0.0, 16.0 * lens.scale + 24.0);
            let is_crowded = members.iter().any(|other| figure(other).expand(GRID).contains(below));
            self.tag(
                if is_crowded { figure(shown).center_top() } else { below },
                name,
                theme::slot_colour(player.slot),
            );
        }
    }
}
