//! A zone: a map drawn in letters, and the objects that some of them stand for.

#![allow(
    missing_docs,
    reason = "the fields are the file's keys, which docs/sample-game.md describes"
)]

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{ContentError, Effects, route_cache::Routes};
use crate::heading::Point;

pub const TILE_CM: i32 = 100;

/// A tile's column and row.
pub type Tile = [i32; 2];

pub fn tile_at(point: Point) -> Tile {
    point.map(|cm| cm.div_euclid(TILE_CM))
}

pub fn centre_of(tile: Tile) -> Point {
    tile.map(|index| index * TILE_CM + TILE_CM / 2)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Terrain {
    Grass,
    Cobbles,
    Planks,
    CaveFloor,
    LowWall,
    Loft,
    Cliff,
    CaveShelf,
    Water,
    Rock,
    Tree,
    House,
}

impl Terrain {
    fn of(letter: char) -> Option<Self> {
        use Terrain::*;
        let all = [
            Grass, Cobbles, Planks, CaveFloor, LowWall, Loft, Cliff, CaveShelf, Water, Rock, Tree,
            House,
        ];
        ".,=_w3H^~#TR".find(letter).map(|at| all[at])
    }

    /// The height of its top in centimetres, if it can be stood on.
    pub fn height(self) -> Option<i32> {
        match self {
            Self::Grass | Self::Cobbles | Self::Planks | Self::CaveFloor => Some(0),
            Self::LowWall => Some(90),
            Self::Loft => Some(300),
            Self::Cliff | Self::CaveShelf => Some(480),
            Self::Water | Self::Rock | Self::Tree | Self::House => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectKind {
    /// Where a new game begins, and where travellers arrive if there is no `Arrival`.
    Start,
    Arrival,
    /// The foot of a wall to its north, where the AI goes to be helped up.
    Climb,
    Exit,
    Sign,
    Lever,
    Lock,
    Shop,
    Beacon,
    Chest,
    Gate,
    Person,
    Spirit,
    Villager,
    Crab,
}

impl ObjectKind {
    /// Whether it is part of the map, and so is never replicated.
    pub fn is_placed(self) -> bool {
        matches!(
            self,
            Self::Exit | Self::Sign | Self::Lever | Self::Lock | Self::Shop | Self::Beacon
        )
    }

    fn fills_its_tile(self) -> bool {
        matches!(
            self,
            Self::Sign
                | Self::Lever
                | Self::Lock
                | Self::Shop
                | Self::Beacon
                | Self::Chest
                | Self::Person
                | Self::Spirit
        )
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Talk {
    pub when: Option<String>,
    pub page: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Object {
    pub kind: ObjectKind,
    #[serde(default)]
    pub name: String,
    pub text: Option<String>,
    pub to: Option<String>,
    pub needs: Option<String>,
    pub refusal: Option<String>,
    #[serde(default)]
    pub lines: Vec<String>,
    #[serde(default)]
    pub talk: Vec<Talk>,
    #[serde(default)]
    pub effects: Effects,
    /// Made from its zone, its letter and which of that letter it is, so that it stays the same
    /// in saves when a map is redrawn.
    #[serde(skip)]
    pub number: u32,
    #[serde(skip)]
    pub letter: char,
    #[serde(skip)]
    pub zone: u8,
    #[serde(skip)]
    pub at: Point,
    #[serde(skip)]
    pub height: i32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ZoneFile {
    name: String,
    indoors: bool,
    leash_cm: Option<f32>,
    map: String,
    objects: BTreeMap<char, Object>,
}

#[derive(Debug)]
pub struct Zone {
    pub number: u8,
    pub name: String,
    pub indoors: bool,
    pub leash_cm: Option<f32>,
    /// Its columns and rows.
    pub size: Tile,
    pub objects: Vec<Object>,
    /// Each tile's terrain, and the kind of object on it.
    tiles: Vec<(Terrain, Option<ObjectKind>)>,
    pub(crate) routes: Routes,
}

impl Zone {
    pub(super) fn parse(number: u8, text: &str) -> Result<Self, ContentError> {
        let ZoneFile { name, indoors, leash_cm, map, objects: legend } = toml::from_str(text)?;
        let invalid =
            |row: i32, why: &str| ContentError::Invalid(format!("{name}, row {row}: {why}"));
        let size = [map.lines().next().map_or(0, str::len) as i32, map.lines().count() as i32];
        let mut tiles = Vec::new();
        let mut objects = Vec::<Object>::new();
        let mut floor = if indoors { Terrain::CaveFloor } else { Terrain::Grass };

        for (row, line) in (0..).zip(map.lines()) {
            if line.len() as i32 != size[0] {
                return Err(invalid(row, "it is not as long as the first"));
            }

            for (column, letter) in (0..).zip(line.chars()) {
                if let Some(terrain) = Terrain::of(letter) {
                    floor =
                        Some(terrain).filter(|terrain| terrain.height().is_some()).unwrap_or(floor);
                    tiles.push((terrain, None));
                    continue;
                }

                // An object stands on the same floor as the tile before it.
                let object = legend
                    .get(&letter)
                    .ok_or_else(|| invalid(row, &format!("`{letter}` is not in the legend")))?;

                let twins = objects.iter().filter(|other| other.letter == letter).count() as u32;
                let floor =
                    if object.kind == ObjectKind::Gate { Terrain::CaveFloor } else { floor };
                let at = centre_of([column, row]);
                let height = floor.height().unwrap_or(0);
                tiles.push((floor, Some(object.kind)));

                objects.push(Object {
                    number: twins << 16 | u32::from(number) << 8 | u32::from(letter),
                    letter,
                    zone: number,
                    at,
                    height,
                    ..object.clone()
                });
            }
        }

        if !objects.iter().any(|object| object.kind == ObjectKind::Start) {
            return Err(invalid(0, "the zone has no start"));
        }

        Ok(Self {
            number,
            name,
            indoors,
            leash_cm,
            size,
            objects,
            routes: Routes::new(tiles.len()),
            tiles,
        })
    }

    /// A tile's position in reading order.
    pub fn index(&self, [column, row]: Tile) -> Option<usize> {
        ((0..self.size[0]).contains(&column) && (0..self.size[1]).contains(&row))
            .then(|| (row * self.size[0] + column) as usize)
    }

    pub fn terrain(&self, tile: Tile) -> Terrain {
        self.index(tile)
            .map_or(if self.indoors { Terrain::Rock } else { Terrain::Tree }, |at| self.tiles[at].0)
    }

    pub fn kind_on(&self, tile: Tile) -> Option<ObjectKind> {
        self.tiles[self.index(tile)?].1
    }

    /// The height of a tile that can be stood on.
    pub fn floor(&self, tile: Tile, gate_is_open: bool) -> Option<i32> {
        let blocks =
            |kind: ObjectKind| kind.fills_its_tile() || (kind == ObjectKind::Gate && !gate_is_open);
        self.terrain(tile).height().filter(|_| !self.kind_on(tile).is_some_and(blocks))
    }

    pub fn lettered(&self, letter: char) -> Option<&Object> {
        self.objects.iter().find(|object| object.letter == letter)
    }

    pub fn first(&self, kind: ObjectKind) -> Option<&Object> {
        self.objects.iter().find(|object| object.kind == kind)
    }
}
