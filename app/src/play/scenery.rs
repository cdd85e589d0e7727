//! Tiles. Height is shown by lifting a tile's top and drawing its south face.

use egui::Color32;
use partyline_game::content::{Terrain, Tile, Zone};

use super::pen::{DARK_WOOD, FLAME, Pen, noise, rgb, shade};

/// How far up the screen a height is drawn. Low things get more than their share, to be seen.
pub fn lift(height_cm: f32) -> f32 {
    height_cm.min(90.0) * 0.45 + (height_cm - 90.0).max(0.0) * 0.25
}

fn drawn_height(terrain: Terrain) -> f32 {
    match terrain {
        Terrain::Rock => 200.0,
        Terrain::House => 330.0,
        other => other.height().unwrap_or(0) as f32,
    }
}

pub fn is_raised(terrain: Terrain) -> bool {
    drawn_height(terrain) > 0.0 || terrain == Terrain::Tree
}

pub fn colour_of(terrain: Terrain, indoors: bool) -> Color32 {
    rgb(match terrain {
        Terrain::Grass => 0x5b8c52,
        Terrain::Tree => 0x35613f,
        Terrain::Cobbles => 0xa39a88,
        Terrain::Planks | Terrain::Loft => 0xa87c50,
        Terrain::CaveFloor => 0x6a6478,
        Terrain::LowWall => 0xb9b6ad,
        Terrain::Cliff => 0x7ba35e,
        Terrain::CaveShelf => 0x8d86a0,
        Terrain::Water => 0x2f6a94,
        Terrain::Rock if indoors => 0x262433,
        Terrain::Rock => 0x565a66,
        Terrain::House => 0xa8503f,
    })
}

/// Tiles overlap by a hair, or seams would show between them.
const EDGE: f32 = 51.0;

pub fn floor(pen: Pen, zone: &Zone, tile: Tile, seconds: f32) {
    let terrain = match zone.terrain(tile) {
        Terrain::Tree => Terrain::Grass,
        terrain => terrain,
    };
    let colour = colour_of(terrain, zone.indoors);
    let chance = |salt| noise(tile, salt);
    let spot = |salt| [chance(salt) * 70.0 - 35.0, chance(salt + 1) * 70.0 - 35.0];
    pen.block([-EDGE, -EDGE, EDGE, EDGE], 0.0, shade(colour, 0.98 + 0.04 * chance(0)));

    let north = zone.terrain([tile[0], tile[1] - 1]);
    match terrain {
        Terrain::Grass | Terrain::CaveFloor => speckle(pen, terrain, colour, tile),
        Terrain::Cobbles => {
            for salt in [1, 3, 5] {
                pen.moved(spot(salt)).block(
                    [-14.0, -8.0, 14.0, 8.0],
                    6.0,
                    shade(colour, 0.88 + 0.2 * chance(salt + 9)),
                );
            }
        }
        Terrain::Planks => boards(pen, colour),
        Terrain::Water => {
            let drift = (seconds * 0.9 + chance(3) * 6.0).sin();
            pen.moved(spot(1)).limb(
                [drift * 8.0 - 12.0, 0.0],
                [drift * 8.0 + 12.0, 0.0],
                3.0,
                shade(colour, 1.25 + 0.15 * drift),
            );

            if north != Terrain::Water {
                pen.block([-EDGE, 28.0, EDGE, EDGE], 0.0, shade(DARK_WOOD, 0.9));
                pen.block(
                    [-EDGE, 20.0 + 3.0 * (seconds * 1.5).sin(), EDGE, 28.0],
                    0.0,
                    shade(colour, 1.6),
                );
            }
        }
        _ => {}
    }

    if drawn_height(north) > 0.0 {
        pen.block([-50.0, 26.0, 50.0, 50.0], 0.0, Color32::from_black_alpha(45));
    }
}

fn boards(pen: Pen, colour: Color32) {
    for gap in [-50.0, -17.0, 16.0] {
        pen.block([-EDGE, gap, EDGE, gap + 3.0], 0.0, shade(colour, 0.72));
    }
}

fn speckle(pen: Pen, terrain: Terrain, colour: Color32, tile: Tile) {
    let pen = pen.moved([noise(tile, 1) * 70.0 - 35.0, noise(tile, 2) * 70.0 - 35.0]);
    match (terrain, noise(tile, 3)) {
        (Terrain::Grass | Terrain::Cliff, ..0.07) => {
            pen.disc([0.0, 0.0], 5.0, if noise(tile, 4) < 0.5 { rgb(0xf4f0e0) } else { FLAME });
        }
        (Terrain::Grass | Terrain::Cliff, ..0.55) => {
            for blade in [-7.0, 0.0, 7.0] {
                pen.block(
                    [blade - 1.5, 0.0, blade + 1.5, 14.0 - blade.abs()],
                    0.0,
                    shade(colour, 1.2),
                );
            }
        }
        (Terrain::CaveFloor | Terrain::CaveShelf, ..0.4) => {
            pen.oval([0.0, 0.0], [10.0, 6.0], shade(colour, 0.82));
        }
        _ => {}
    }
}

pub fn raised(pen: Pen, zone: &Zone, tile @ [column, row]: Tile) {
    let terrain = zone.terrain(tile);
    let colour = colour_of(terrain, zone.indoors);
    if terrain == Terrain::Tree {
        let size = 0.9 + 0.25 * noise(tile, 5);
        pen.moved([0.0, -20.0]).shadow(48.0);
        pen.limb([0.0, -20.0], [0.0, 30.0], 18.0, DARK_WOOD);
        for (centre, radius, light) in
            [([0.0, 58.0], 56.0, 0.85), ([-12.0, 76.0], 40.0, 1.05), ([-18.0, 88.0], 20.0, 1.25)]
        {
            pen.disc(centre, radius * size, shade(colour, light));
        }
        return;
    }

    let height = lift(drawn_height(terrain));
    let is_same = |x, y| zone.terrain([column + x, row + y]) == terrain;
    let top = pen.moved([0.0, height]);
    if !is_same(0, 1) {
        face(pen.moved([0.0, -50.0]), terrain, tile, height, zone.indoors);
    }

    // A roof's far half is in shade, which gives it a ridge.
    let light = if terrain == Terrain::House && !is_same(0, -1) {
        0.8
    } else {
        0.98 + 0.04 * noise(tile, 0)
    };
    top.block([-EDGE, -50.0, EDGE, EDGE], 0.0, shade(colour, light));

    match terrain {
        Terrain::Loft | Terrain::House => boards(top, shade(colour, 1.1)),
        _ => speckle(top, terrain, colour, tile),
    }

    let rims = [
        (-1, 0, [-50.0, -50.0, -44.0, 50.0]),
        (1, 0, [44.0, -50.0, 50.0, 50.0]),
        (0, -1, [-50.0, 44.0, 50.0, 50.0]),
        (0, 1, [-50.0, -50.0, 50.0, -44.0]),
    ];
    for (.., rim) in rims.into_iter().filter(|(x, y, _)| !is_same(*x, *y)) {
        top.block(rim, 0.0, shade(colour, 1.22));
    }
}

fn face(pen: Pen, terrain: Terrain, tile: Tile, height: f32, indoors: bool) {
    let colour = match terrain {
        Terrain::House => rgb(0xe0d4b8),
        Terrain::Cliff => rgb(0x77695c),
        Terrain::Rock if indoors => rgb(0x3d3950),
        other => shade(colour_of(other, indoors), 0.62),
    };
    pen.block([-EDGE, 0.0, EDGE, height + 1.0], 0.0, colour);

    match terrain {
        Terrain::House if tile[0] % 4 == 1 => pen.block([-20.0, 0.0, 20.0, 70.0], 6.0, DARK_WOOD),
        Terrain::House => {
            pen.block([-20.0, 32.0, 20.0, 74.0], 3.0, DARK_WOOD);
            pen.block([-15.0, 37.0, 15.0, 69.0], 2.0, FLAME);
        }
        _ => {
            for layer in 0..(height / 30.0) as u32 {
                let left = noise(tile, layer) * 50.0 - 48.0;
                let level = 14.0 + 30.0 * layer as f32;
                pen.block([left, level, left + 44.0, level + 4.0], 2.0, shade(colour, 0.78));
            }
        }
    }
}
