//! The world that counts: it runs commands and ticks, and turns what they did into commits.

use std::{
    collections::BTreeMap,
    ops::Bound,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bytes::Bytes;

use super::{
    Outcome, SectionStatus,
    actors::{ActorChange, ActorStore, DormantChange},
    ledger::Held,
};
use crate::{
    base::{PlayerKey, Slot, Text, extensions::Extensions, limits, patch::Patch},
    game::{
        Definition, Effects, Emitted, Game, Player, Refusal, Scope, SectionKey, Sender, Streams,
        TypeIndex, Value, World, WorldMut,
    },
};

/// The command that a commit came from.
#[derive(Debug, Clone)]
pub(crate) struct Cause {
    pub slot: Slot,
    pub command: u64,
    pub outcome: Outcome,
}

#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub key: SectionKey,
    pub revision: u64,
    /// The whole section.
    pub bytes: Bytes,
    pub hash: u64,
    pub patch: Patch,
}

/// Everything that one command or one tick did.
#[derive(Debug, Clone, Default)]
pub(crate) struct Commit {
    pub changes: Vec<Change>,
    pub dormant: Vec<DormantChange>,
    /// For the host's own game, which is notified as guests are.
    pub actors: Vec<ActorChange>,
    pub map: Option<Text>,
    pub events: Vec<Emitted>,
    pub rule_outputs: Vec<Value>,
    pub cause: Option<Cause>,
    pub wants_save: bool,
}

pub(crate) struct Authority {
    pub world: World,
    pub streams: Streams,
    pub next_actor: u32,
    pub(super) ledger: BTreeMap<SectionKey, Held>,
    pub(super) actors: ActorStore,
    effects: Effects,
    rule_state: Extensions,
    committed_map: Text,
    last_swept: Option<SectionKey>,
}

impl Authority {
    /// A world with every section at its initial value, and nothing else.
    pub fn blank(game: &Game, seed: u64, map: &str) -> Self {
        let mut authority = Self {
            world: World::new(game, true),
            streams: Streams { seed, by_name: BTreeMap::new() },
            next_actor: 0,
            ledger: BTreeMap::new(),
            actors: ActorStore::default(),
            effects: Effects::default(),
            rule_state: Default::default(),
            committed_map: Text::default(),
            last_swept: None,
        };

        authority.edit().set_map(map);
        authority.add_missing_sections(None);
        authority
    }

    /// A new world, set up by the game.
    pub fn start(game: &Game, seed: u64, map: &str) -> Self {
        let mut authority = Self::blank(game, seed, map);
        for start in &game.hooks().start {
            start(&mut authority.edit());
        }
        authority.commit();
        authority
    }

    pub fn edit(&mut self) -> WorldMut<'_> {
        let Self { world, effects, streams, next_actor, rule_state, .. } = self;
        WorldMut { world, effects, streams, next_actor, rule_state }
    }

    /// Makes a change between two commits. If the game's code panics, none of the change is left.
    pub fn transact<T>(
        &mut self,
        change: impl FnOnce(&mut WorldMut) -> T,
    ) -> std::thread::Result<T> {
        let mut before = self.world.clone();
        before.dormant = Arc::default();
        let streams = self.streams.clone();
        let rule_state = self.rule_state.clone();
        let next_actor = self.next_actor;

        let result = catch_unwind(AssertUnwindSafe(|| change(&mut self.edit())));
        if result.is_err() {
            before.dormant = std::mem::take(&mut self.world.dormant);
            let dormant = Arc::make_mut(&mut before.dormant);
            for (id, actor) in std::mem::take(&mut self.effects).dormant_before {
                match actor {
                    Some(actor) => dormant.insert(id, actor),
                    None => dormant.remove(&id),
                };
            }

            self.world = before;
            self.streams = streams;
            self.rule_state = rule_state;
            self.next_actor = next_actor;
        }
        result
    }

    /// Each copy is decoded afresh, so that none shares an inner `Mutex` with another.
    fn add_missing_sections(&mut self, owner: Option<PlayerKey>) {
        let game = self.world.game().clone();
        for (index, section) in game.sections() {
            let key = SectionKey { index, owner };
            if (section.scope == Scope::PerPlayer) == owner.is_some()
                && !self.ledger.contains_key(&key)
            {
                let value = (section.codec.decode)(&section.initial_bytes);
                let value = value.unwrap_or_else(|_| section.initial.clone());
                self.put_section(key, 0, section.initial_bytes.clone(), value);
            }
        }
    }

    pub fn put_section(&mut self, key: SectionKey, revision: u64, bytes: Bytes, value: Value) {
        self.ledger.insert(key, Held::new(revision, bytes));
        Arc::make_mut(&mut self.world.sections).insert(key, value);
    }

    /// Every copy of every section, with its revision.
    pub fn sections(&self) -> impl Iterator<Item = (SectionKey, u64, &Bytes)> {
        self.ledger.iter().map(|(&key, held)| (key, held.revision, &held.bytes))
    }

    /// The sections with this owner as they stand, for the start of a trace.
    pub fn baselines(&mut self, owner: Option<PlayerKey>) -> Vec<Change> {
        let owned = self.ledger.iter_mut().filter(|(key, _)| key.owner == owner);
        let baseline = |(&key, held): (&SectionKey, &mut Held)| {
            let patch = held.image(key.index).whole;
            Change {
                key,
                revision: held.revision,
                bytes: held.bytes.clone(),
                hash: held.hash,
                patch,
            }
        };
        owned.map(baseline).collect()
    }

    pub fn set_players(&mut self, players: &[Player]) {
        let owners = |world: &World| -> Vec<_> {
            world
                .players()
                .iter()
                .map(|p| (p.slot, p.character, p.is_present(), p.spectating))
                .collect()
        };
        let before = owners(&self.world);

        self.world.players = players.into();
        for player in players {
            self.add_missing_sections(Some(player.key));
        }

        // A visitor who changed nothing leaves nothing behind.
        let seated = |key| players.iter().any(|player| player.key == key);
        self.ledger.retain(|key, held| held.revision > 0 || key.owner.is_none_or(seated));
        Arc::make_mut(&mut self.world.sections).retain(|key, _| self.ledger.contains_key(key));

        if before != owners(&self.world) {
            self.actors.note_new_owners();
        }
    }

    /// Whether the world can keep per-player sections for this key.
    pub fn has_room_for(&self, key: PlayerKey) -> bool {
        let owners: std::collections::BTreeSet<_> =
            self.ledger.keys().filter_map(|k| k.owner).collect();
        owners.contains(&key) || owners.len() < limits::REMEMBERED_PLAYERS
    }

    pub fn run(&mut self, slot: Slot, number: u64, index: TypeIndex, bytes: &[u8]) -> Commit {
        let game = self.world.game().clone();
        let outcome = match (game.definition(index), self.world.player(slot)) {
            (Some(Definition::Command(command)), Some(player)) => {
                let sender = Sender {
                    slot,
                    character: player.character.filter(|_| !player.spectating),
                    is_ai: false,
                };

                // A guest's odd command must not take the session down with the game's bug.
                self.transact(|world| command.run(bytes, world, sender)).unwrap_or_else(|_| {
                    Err(Refusal::new("The host's game failed on that command."))
                })
            }
            (_, None) => Err(Refusal::new("Only a seated player can do that.")),
            _ => Err(Refusal::new("The host does not know that command.")),
        };

        let is_quiet = matches!(
            game.definition(index),
            Some(Definition::Command(command)) if !command.tells_refusals
        );
        if let Err(refusal) = &outcome {
            tracing::debug!(%slot, command = game.name_of(index), "refused a command");
            if !is_quiet && let Some(on_refusal) = game.hooks().on_refusal {
                on_refusal(&mut self.edit(), slot, refusal);
            }
        }
        Commit { cause: Some(Cause { slot, command: number, outcome }), ..self.commit() }
    }

    pub fn commit(&mut self) -> Commit {
        let Effects { marked, events, pushed, touched, rule_outputs, wants_save, .. } =
            std::mem::take(&mut self.effects);
        let changes = marked.into_iter().filter_map(|key| self.revise(key)).collect();
        let (dormant, actors) = self.actors.publish(&self.world, pushed, touched);
        let map = (self.committed_map != self.world.map).then(|| self.world.map.clone());
        self.committed_map.clone_from(&self.world.map);
        Commit { changes, dormant, actors, map, events, rule_outputs, cause: None, wants_save }
    }

    fn revise(&mut self, key: SectionKey) -> Option<Change> {
        let game = self.world.game();
        let name = game.name_of(key.index);
        let encoded = (game.section(key.index)?.codec.encode)(self.world.section(key));
        let bytes = encoded
            .inspect_err(|e| tracing::error!("section `{name}` cannot be written: {e}"))
            .ok()?;
        if bytes.len() > limits::SECTION_BYTES {
            tracing::error!("section `{name}` is too large to send or save: {} bytes", bytes.len());
            return None;
        }

        let held = self.ledger.get_mut(&key).filter(|held| held.bytes != bytes)?;
        let patch = Patch::between(&held.bytes, &bytes);
        held.revise(bytes.clone());
        Some(Change { key, revision: held.revision, bytes, hash: held.hash, patch })
    }

    /// Checks the next `count` sections for a change that was not marked. Any change in the
    /// commit is one.
    pub fn sweep(&mut self, count: usize) -> Commit {
        for _ in 0..count {
            let after = self.last_swept.map_or(Bound::Unbounded, Bound::Excluded);
            let mut next = self.ledger.range((after, Bound::Unbounded)).chain(&self.ledger);
            self.last_swept = next.next().map(|(&key, _)| key);
            self.effects.marked.extend(self.last_swept);
        }
        self.commit()
    }

    /// The sections as the player with this key holds them, host-only ones included.
    pub fn status(&self, player: Option<PlayerKey>) -> Vec<SectionStatus> {
        let game = self.world.game();
        let theirs =
            self.ledger.iter().filter(|(key, _)| key.owner.is_none() || key.owner == player);
        theirs
            .filter_map(|(key, held)| {
                Some(held.status(game.name_of(key.index), game.section(key.index)?.scope))
            })
            .collect()
    }
}
