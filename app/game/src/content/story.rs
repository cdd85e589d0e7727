//! The shape of `story.toml`.

#![allow(
    missing_docs,
    reason = "the fields are the file's keys, which docs/sample-game.md describes"
)]

use std::collections::BTreeMap;

use partyline_net::coop::dialog::Decider;
use serde::Deserialize;

use super::Skill;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Story {
    pub members: Vec<Member>,
    pub items: Vec<Item>,
    pub combined_flags: BTreeMap<String, Vec<String>>,
    pub steps: Vec<Step>,
    pub scenes: BTreeMap<String, Scene>,
    pub pages: BTreeMap<String, Page>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    pub role: String,
    pub health: u16,
    pub power: u16,
    pub speed: u8,
    pub skill: Skill,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Key,
    Charm,
    Pact,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub id: String,
    pub kind: ItemKind,
    pub name: String,
    pub text: String,
    pub price: Option<u32>,
    pub skill: Option<Skill>,
    #[serde(default)]
    pub stealth_percent: u8,
    #[serde(default)]
    pub armour_percent: u8,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub text: String,
    pub done: String,
    /// A flag after which the step is no longer needed.
    pub moot_after: Option<String>,
    pub zone: String,
    pub object: char,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    pub zone: String,
    pub look_at: char,
    pub captions: Vec<String>,
}

impl Scene {
    pub const SECONDS_PER_CAPTION: u16 = 4;
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    pub voice: String,
    pub text: String,
    pub next: Option<String>,
    pub decider: Option<Decider>,
    #[serde(default)]
    pub options: Vec<Choice>,
    #[serde(default)]
    pub effects: Effects,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub text: String,
    pub next: Option<String>,
    #[serde(default)]
    pub effects: Effects,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effects {
    pub flag: Option<String>,
    pub item: Option<String>,
    pub gold: u32,
    pub opens_gate: bool,
    pub tells_code: bool,
    /// The encounter that starts once the party is free.
    pub battle: Option<String>,
    pub scene: Option<String>,
    /// Another scene in its place, by the flag that selects it.
    pub scene_if: BTreeMap<String, String>,
}
