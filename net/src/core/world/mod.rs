//! A match as its authority runs it: one game's world, and nothing about who is in the party.

pub(crate) mod autosave;
mod battles;

use std::collections::{BTreeMap, BTreeSet};

use super::{
    WorldOptions,
    context::{BEAT, Context},
};
use crate::{
    base::{SaveError, SessionError, Slot, Text, codec, interval::Interval, limits},
    game::{Bot, Game, TICK, TypeIndex},
    replication::{
        Authority,
        actors::{InputQueue, Motion},
        save::{self, SaveData, SavedSection},
    },
};
use autosave::Autosave;

pub(crate) struct Match {
    pub authority: Authority,
    pub inputs: BTreeMap<Slot, InputQueue>,
    pub motion: Motion,
    pub battles: battles::Battles,
    pub autosave: Option<Autosave>,
    pub bots: BTreeMap<Slot, Box<dyn Bot>>,
    /// The save's name.
    pub name: Text,
    /// Sections from the save that this build does not declare.
    foreign: Vec<SavedSection>,
    /// It stays set if the game's tick panics, and keeps the half-changed world out of the save.
    pub is_mid_tick: bool,
    pub oversized: BTreeSet<TypeIndex>,
    /// The share of a section that the sweep has earned the right to check.
    pub sweep_credit: f64,
    pub ticks: Interval,
    pub beats: Interval,
}

impl Match {
    fn new(context: &Context, authority: Authority, name: Text) -> Self {
        Self {
            authority,
            inputs: BTreeMap::new(),
            motion: Motion::default(),
            battles: Default::default(),
            autosave: None,
            bots: BTreeMap::new(),
            name,
            foreign: Vec::new(),
            is_mid_tick: false,
            oversized: BTreeSet::new(),
            sweep_credit: 0.0,
            ticks: Interval::new(TICK, context.now),
            beats: Interval::new(BEAT, context.now),
        }
    }

    /// What a party has while it plays nothing.
    pub fn none(context: &Context) -> Self {
        Self::new(context, Authority::start(Game::none(), 0, ""), Text::default())
    }

    /// Continues `saved`, or else starts the new world that the options describe.
    pub fn open(
        context: &mut Context,
        game: &Game,
        options: &WorldOptions,
        saved: Option<&SaveData>,
    ) -> Result<Self, SessionError> {
        if let Some((data, slot)) = saved.zip(options.save.as_ref()) {
            return Self::restore(context, game, data)
                .map_err(|cause| autosave::save_error(slot, cause));
        }

        let seed = options.seed.unwrap_or_else(|| context.random.next_u64());
        let authority = Authority::start(game, seed, starting_map(game, options)?);
        let name = Text::cut(options.name.as_deref().unwrap_or_default(), limits::LABEL_CHARS);
        Ok(Self::new(context, authority, name))
    }

    pub fn restore(context: &mut Context, game: &Game, data: &SaveData) -> Result<Self, SaveError> {
        let (authority, foreign) = save::restore(game, data)?;
        for section in foreign.iter().map(|section| &section.name).collect::<BTreeSet<_>>() {
            context.notice(format!(
                "The save has a section `{section}` that this version of the game does not know. It is kept as it is."
            ));
        }
        Ok(Self { foreign, ..Self::new(context, authority, data.name.clone()) })
    }

    pub fn game(&self) -> &Game {
        self.authority.world.game()
    }

    /// A part of a hash, since the seed would give away the world's random numbers.
    pub fn world_id(&self) -> [u8; 4] {
        (codec::hash(&self.authority.streams.seed.to_le_bytes()) as u32).to_le_bytes()
    }

    /// The world's part of a save.
    pub fn capture(&self) -> SaveData {
        let mut data = SaveData { name: self.name.clone(), ..save::capture(&self.authority) };
        data.sections.extend(self.foreign.iter().cloned());
        data
    }

    /// Whether a save that is made now holds all that matters. None holds a battle.
    pub fn can_hand_over(&self) -> bool {
        let rule = self.game().hooks().can_hand_over.as_ref();
        self.battles.fighters.is_none() && rule.is_none_or(|rule| rule(&self.authority.world))
    }
}

fn starting_map<'a>(game: &'a Game, options: &'a WorldOptions) -> Result<&'a str, SessionError> {
    let maps = game.maps();
    let Some(wanted) = &options.map else { return Ok(maps.first().map_or("", |map| map)) };
    match maps.iter().find(|map| map.to_lowercase() == wanted.trim().to_lowercase()) {
        Some(map) => Ok(map),
        None if maps.is_empty() => Ok(wanted),
        None => Err(SessionError::invalid(format!(
            "There is no map called {wanted}. The maps are: {}.",
            maps.join(", ")
        ))),
    }
}
