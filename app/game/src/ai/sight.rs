//! What crabs can see.

use crate::{
    body::Body,
    content::{Terrain, Zone, tile_at},
    heading::{Point, distance},
};

/// A low wall hides only someone who crouches this close behind it.
const COVER_CM: i32 = 170;
const SAMPLE_CM: i32 = 30;

/// The terrain from a member to a point, with each sample's distance from the member.
fn line(zone: &Zone, from: Point, to: Point) -> impl Iterator<Item = (i32, Terrain)> {
    let length = distance(from, to).max(1);
    (SAMPLE_CM..length).step_by(SAMPLE_CM as usize).map(move |along| {
        (
            along,
            zone.terrain(tile_at(
                [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * along / length),
            )),
        )
    })
}

/// Whether a member is crouching behind a low wall, as seen from `eye`.
pub fn is_hidden_from(zone: &Zone, body: &Body, eye: Point) -> bool {
    body.is_crouching()
        && line(zone, body.at(), eye)
            .any(|(along, terrain)| terrain == Terrain::LowWall && along <= COVER_CM)
}

/// Whether nothing tall stands between two points.
pub(crate) fn is_in_view(zone: &Zone, from: Point, to: Point) -> bool {
    line(zone, from, to).all(|(_, terrain)| {
        terrain == Terrain::Water
            || terrain.height().is_some_and(|height| Some(height) <= Terrain::LowWall.height())
    })
}
