//! Drawing in centimetres, around a point on the screen.

use egui::{Color32, Mesh, Painter, Pos2, Rect, Shape, Stroke, vec2};

pub const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub const FLAME: Color32 = rgb(0xffd166);
pub const WOOD: Color32 = rgb(0x8a5a36);
pub const DARK_WOOD: Color32 = rgb(0x5a3a24);
pub const IRON: Color32 = rgb(0x3a3f4b);

/// Its first axis points right and its second up, as a figure stands.
#[derive(Clone, Copy)]
pub struct Pen<'a> {
    pub painter: &'a Painter,
    pub origin: Pos2,
    /// Pixels to the centimetre.
    pub scale: f32,
}

impl Pen<'_> {
    pub fn at(self, [x, y]: [f32; 2]) -> Pos2 {
        self.origin + vec2(x, -y) * self.scale
    }

    pub fn moved(self, by: [f32; 2]) -> Self {
        Self { origin: self.at(by), ..self }
    }

    /// A box from its lower left corner to its upper right.
    pub fn block(self, [left, bottom, right, top]: [f32; 4], rounding: f32, colour: Color32) {
        self.painter.rect_filled(
            Rect::from_two_pos(self.at([left, top]), self.at([right, bottom])),
            rounding * self.scale,
            colour,
        );
    }

    pub fn disc(self, centre: [f32; 2], radius: f32, colour: Color32) {
        self.painter.circle_filled(self.at(centre), radius * self.scale, colour);
    }

    pub fn oval(self, centre: [f32; 2], [width, height]: [f32; 2], colour: Color32) {
        self.painter.add(Shape::ellipse_filled(
            self.at(centre),
            vec2(width, height) * self.scale,
            colour,
        ));
    }

    /// An outline on the ground.
    pub fn ring(self, [width, height]: [f32; 2], colour: Color32) {
        self.painter.add(Shape::ellipse_stroke(
            self.origin,
            vec2(width, height) * self.scale,
            (2.5, colour),
        ));
    }

    /// A line with round ends.
    pub fn limb(self, from: [f32; 2], to: [f32; 2], width: f32, colour: Color32) {
        self.painter.line_segment([self.at(from), self.at(to)], (width * self.scale, colour));
        for end in [from, to] {
            self.disc(end, width / 2.0, colour);
        }
    }

    pub fn polygon(self, corners: &[[f32; 2]], colour: Color32) {
        self.painter.add(Shape::convex_polygon(
            corners.iter().map(|corner| self.at(*corner)).collect(),
            colour,
            Stroke::NONE,
        ));
    }

    pub fn shadow(self, width: f32) {
        self.oval([0.0, 0.0], [width, width * 0.4], Color32::from_black_alpha(70));
    }

    /// Light that fades to nothing at its radius.
    pub fn glow(self, centre: [f32; 2], radius: f32, colour: Color32) {
        const SIDES: u32 = 24;
        let mut mesh = Mesh::default();
        mesh.colored_vertex(self.at(centre), colour);
        for side in 0..SIDES {
            let (sine, cosine) = (side as f32 / SIDES as f32 * std::f32::consts::TAU).sin_cos();
            mesh.colored_vertex(
                self.at([centre[0] + cosine * radius, centre[1] + sine * radius]),
                Color32::TRANSPARENT,
            );
            mesh.add_triangle(0, 1 + side, 1 + (side + 1) % SIDES);
        }
        self.painter.add(mesh);
    }
}

/// The same number from 0 to 1 for the same tile and salt, so that scenery varies and holds still.
pub fn noise([column, row]: [i32; 2], salt: u32) -> f32 {
    let mixed = (column as u32).wrapping_mul(0x9e37_79b1)
        ^ (row as u32).wrapping_mul(0x85eb_ca6b)
        ^ salt.wrapping_mul(0xc2b2_ae35);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x2c1b_3c6d) >> 16) as f32 / 65_535.0
}

pub fn shade(colour: Color32, factor: f32) -> Color32 {
    let [red, green, blue] =
        [colour.r(), colour.g(), colour.b()].map(|part| (f32::from(part) * factor) as u8);
    Color32::from_rgb(red, green, blue)
}
