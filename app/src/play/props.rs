//! Things that stand still.

use egui::Color32;
use partyline_game::content::ObjectKind;

use super::{
    figures,
    pen::{DARK_WOOD, FLAME, IRON, Pen, WOOD, rgb, shade},
};

/// `is_on` is open, pulled or lit, as fits the kind.
pub fn object(pen: Pen, kind: ObjectKind, is_on: bool) {
    match kind {
        ObjectKind::Chest => {
            pen.shadow(44.0);
            pen.block([-36.0, -8.0, 36.0, 34.0], 5.0, WOOD);
            if is_on {
                pen.block([-36.0, 34.0, 36.0, 68.0], 8.0, DARK_WOOD);
                pen.block([-30.0, 22.0, 30.0, 38.0], 3.0, shade(DARK_WOOD, 0.4));
            } else {
                pen.block([-38.0, 26.0, 38.0, 52.0], 10.0, shade(WOOD, 1.2));
                pen.block([-7.0, 14.0, 7.0, 34.0], 3.0, FLAME);
            }
        }
        ObjectKind::Gate => {
            let bottom = if is_on { 80.0 } else { -30.0 };
            for bar in -2..=2i8 {
                pen.limb(
                    [f32::from(bar) * 18.0, bottom],
                    [f32::from(bar) * 18.0, 100.0],
                    7.0,
                    rgb(0x8b93a3),
                );
            }
            pen.block([-50.0, 88.0, 50.0, 108.0], 2.0, IRON);
        }
        ObjectKind::Sign => {
            pen.shadow(20.0);
            pen.limb([0.0, 0.0], [0.0, 50.0], 9.0, DARK_WOOD);
            pen.block([-34.0, 42.0, 34.0, 84.0], 5.0, rgb(0xc9a673));
            for line in [54.0, 63.0, 72.0] {
                pen.limb([-22.0, line], [22.0 - line % 14.0, line], 3.0, DARK_WOOD);
            }
        }
        ObjectKind::Lever => {
            let knob = [if is_on { 30.0 } else { -30.0 }, 62.0];
            pen.limb([0.0, 12.0], knob, 8.0, rgb(0x8b93a3));
            pen.disc(knob, 11.0, rgb(0xd9534f));
            pen.block([-28.0, -8.0, 28.0, 20.0], 6.0, IRON);
        }
        ObjectKind::Lock => {
            pen.shadow(30.0);
            pen.block([-26.0, -6.0, 26.0, 84.0], 6.0, rgb(0x6b7280));
            for dial in [-15.0, 0.0, 15.0] {
                pen.block([dial - 6.0, 40.0, dial + 6.0, 60.0], 2.0, rgb(0xe8e4d8));
            }
            pen.disc([0.0, 72.0], 5.0, if is_on { rgb(0x5fd6a8) } else { rgb(0xf0532f) });
        }
        ObjectKind::Shop => {
            figures::shopkeeper(pen.moved([0.0, 6.0]));
            for post in [-66.0, 66.0] {
                pen.limb([post, -20.0], [post, 140.0], 7.0, DARK_WOOD);
            }

            pen.block([-70.0, -30.0, 70.0, 34.0], 5.0, WOOD);
            for stripe in 0..6u8 {
                let left = -78.0 + 26.0 * f32::from(stripe);
                pen.block(
                    [left, 136.0, left + 26.0, 172.0],
                    6.0,
                    if stripe % 2 == 0 { rgb(0xd9534f) } else { rgb(0xf0e8d8) },
                );
            }
        }
        ObjectKind::Beacon => lighthouse(pen, is_on),
        ObjectKind::Exit => {
            pen.oval([0.0, 0.0], [48.0, 30.0], Color32::from_black_alpha(150));
            pen.glow([0.0, 0.0], 70.0, rgb(0x9fd8ff).gamma_multiply(0.6));
        }
        _ => {}
    }
}

/// How far up a lighthouse its lamp is.
pub const LAMP_HEIGHT: f32 = 222.0;

pub fn lighthouse(pen: Pen, is_lit: bool) {
    pen.shadow(64.0);
    for band in 0..4u8 {
        let [low, high] = [band, band + 1]
            .map(|band| [52.0 - 5.0 * f32::from(band), -14.0 + 52.0 * f32::from(band)]);
        pen.polygon(
            &[[-low[0], low[1]], [-high[0], high[1]], high, low],
            if band % 2 == 0 { rgb(0xece6da) } else { rgb(0xc9483f) },
        );
    }

    pen.block([-12.0, -14.0, 12.0, 26.0], 6.0, DARK_WOOD);
    pen.block([-44.0, 192.0, 44.0, 202.0], 3.0, IRON);
    pen.block([-24.0, 202.0, 24.0, 242.0], 3.0, if is_lit { rgb(0xfff2b8) } else { rgb(0x3d4d63) });
    pen.polygon(&[[-34.0, 242.0], [0.0, 272.0], [34.0, 242.0]], IRON);
}

pub fn lamp_post(pen: Pen, is_lit: bool) {
    pen.shadow(16.0);
    pen.limb([0.0, 0.0], [0.0, 100.0], 7.0, IRON);
    pen.block([-13.0, 98.0, 13.0, 130.0], 5.0, IRON);
    pen.block([-9.0, 102.0, 9.0, 124.0], 3.0, if is_lit { FLAME } else { rgb(0x556070) });
}
