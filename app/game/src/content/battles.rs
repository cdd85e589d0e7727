//! The shape of `battles.toml`.
#![allow(
    missing_docs,
    reason = "the fields are the file's keys, which docs/sample-game.md describes"
)]

use std::collections::BTreeMap;

use partyline_net::battle::{self, InCoop, Mode};
use serde::{Deserialize, Serialize};

use super::{Effects, Tile};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Battles {
    pub foes: BTreeMap<String, Foe>,
    pub encounters: Vec<Encounter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Crab,
    BigCrab,
    Wisp,
    Gull,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Foe {
    pub name: String,
    pub shape: Shape,
    pub health: u16,
    pub power: u16,
    pub speed: u8,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encounter {
    pub name: String,
    pub title: String,
    pub mode: Mode,
    #[serde(default)]
    pub in_coop: InCoop,
    pub bound_by: Option<String>,
    pub foes: Vec<String>,
    #[serde(default)]
    pub rocks: Vec<Tile>,
    pub reward: Effects,
}

impl Battles {
    pub fn encounter(&self, name: &str) -> Option<&Encounter> {
        self.encounters.iter().find(|encounter| encounter.name == name)
    }

    /// The encounters as the library wants them.
    pub fn declarations(&self) -> Vec<battle::Encounter> {
        let declare = |written: &Encounter| {
            let mut encounter = battle::Encounter::new(&written.name, written.mode);
            encounter.in_coop = written.in_coop.clone();
            encounter.bound_by = written.bound_by.as_deref().map(Into::into);
            encounter
        };
        self.encounters.iter().map(declare).collect()
    }
}
