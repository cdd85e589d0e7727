//! Crabs and the other things that fight.

use egui::Color32;
use partyline_game::{content::Shape, heading::Heading};

use super::{
    figures::{INK, stars},
    pen::{Pen, rgb, shade},
};

#[derive(Clone, Copy)]
pub struct Manner {
    pub facing: Heading,
    pub is_moving: bool,
    pub is_rearing: bool,
    pub is_out: bool,
}

pub fn paint(pen: Pen, shape: Shape, manner: Manner, seconds: f32) {
    let dimmed = |colour| if manner.is_out { shade(colour, 0.55) } else { colour };
    match shape {
        Shape::Crab => crab(pen, dimmed(rgb(0x7fa8c9)), manner, seconds),
        Shape::BigCrab => {
            crab(Pen { scale: pen.scale * 1.7, ..pen }, dimmed(rgb(0xb8443c)), manner, seconds);
        }
        Shape::Wisp if manner.is_out => {
            pen.oval([0.0, 2.0], [26.0, 10.0], rgb(0x9fd8ff).gamma_multiply(0.4));
        }
        Shape::Wisp => wisp(pen, manner, seconds),
        Shape::Gull => gull(pen, dimmed(rgb(0xeef1f5)), manner, seconds),
    }
}

fn eyes(pen: Pen, apart: f32, Manner { facing, is_out, .. }: Manner) {
    let [x, y] = facing.times(3).map(|cm| cm as f32);
    for side in [-apart, apart] {
        pen.disc([side, 0.0], 7.0, Color32::WHITE);
        if is_out {
            pen.limb([side - 4.0, 0.0], [side + 4.0, 0.0], 2.0, INK);
        } else {
            pen.disc([side + x, -y], 3.5, INK);
        }
    }
}

pub fn crab(pen: Pen, shell: Color32, manner: Manner, seconds: f32) {
    let scuttle = if manner.is_moving { (seconds * 20.0).sin() * 5.0 } else { 0.0 };
    let claws = if manner.is_rearing {
        58.0
    } else if manner.is_out {
        8.0
    } else {
        36.0
    };

    for side in [-1.0, 1.0] {
        for leg in [0.0, 9.0, 18.0] {
            pen.limb(
                [side * 24.0, 18.0],
                [side * (52.0 - leg), side * scuttle - leg * 0.3],
                5.0,
                shade(shell, 0.7),
            );
        }

        pen.limb([side * 24.0, 26.0], [side * 42.0, claws], 7.0, shade(shell, 0.85));
        pen.disc([side * 44.0, claws + 5.0], 12.0, shell);
    }

    eyes(pen.moved([0.0, 48.0]), 11.0, manner);
    pen.oval([0.0, 24.0], [34.0, 20.0], shell);
    if manner.is_out {
        stars(pen.moved([0.0, 70.0]), seconds);
    }
}

fn wisp(pen: Pen, manner: Manner, seconds: f32) {
    let pen = pen.moved([0.0, 66.0 + 7.0 * (seconds * 2.5).sin()]);
    let mist = rgb(0xcfeaff);
    pen.glow(
        [0.0, 0.0],
        if manner.is_rearing { 110.0 } else { 75.0 },
        rgb(0x9fd8ff).gamma_multiply(0.6),
    );

    for (tail, radius) in [(40.0, 9.0), (24.0, 18.0), (0.0, 29.0)] {
        pen.disc([tail * 0.3 * (seconds * 3.0 + tail).sin(), -tail], radius, mist);
    }
    eyes(pen.moved([0.0, 4.0]), 10.0, manner);
}

fn gull(pen: Pen, feathers: Color32, manner: Manner, seconds: f32) {
    let ahead = if manner.facing.times(10)[0] < 0 { -1.0 } else { 1.0 };
    let pen =
        pen.moved([0.0, if manner.is_out { 12.0 } else { 58.0 + 5.0 * (seconds * 6.0).sin() }]);
    let flap = if manner.is_out { -8.0 } else { 12.0 + 22.0 * (seconds * 6.0).cos() };
    for side in [-1.0, 1.0] {
        pen.limb([0.0, 6.0], [side * 52.0, flap], 13.0, shade(feathers, 0.72));
    }

    pen.oval([0.0, 0.0], [28.0, 19.0], feathers);
    pen.disc([ahead * 22.0, 22.0], 14.0, feathers);
    pen.limb([ahead * 34.0, 20.0], [ahead * 50.0, 16.0], 7.0, rgb(0xf0a030));
    pen.disc([ahead * 25.0, 25.0], 3.0, INK);
}
