//! The game's state, for reading. Cloning a world shares its values, so it is cheap.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Actor, ActorId, CharacterId, Game, KindDef, Owner, Player, Role, Scope, SectionKey, Sender,
    Value, downcast,
};
use crate::base::{Data, Slot, Text, extensions::Extensions};

pub(crate) type Actors = Arc<BTreeMap<ActorId, Arc<Actor>>>;

/// The sections, actors and players of a game at one moment.
#[derive(Debug, Clone)]
pub struct World {
    game: Game,
    /// A section that is missing here still has its initial value.
    pub(crate) sections: Arc<BTreeMap<SectionKey, Value>>,
    pub(crate) moving: Actors,
    /// Apart from the moving ones, so that a tick never has to walk or copy them.
    pub(crate) dormant: Actors,
    pub(crate) players: Arc<[Player]>,
    pub(crate) map: Text,
    pub(crate) tick: u32,
    pub(crate) playing: bool,
    pub(crate) authority: bool,
    pub(crate) multiplayer: bool,
    /// Whether solo play pretends to have other players.
    pub(crate) pretends_company: bool,
    /// What rules keep beside the sections, and replicate in a way of their own.
    pub(crate) extensions: Extensions,
}

impl World {
    pub(crate) fn new(game: &Game, authority: bool) -> Self {
        Self {
            game: game.clone(),
            sections: Arc::default(),
            moving: Arc::default(),
            dormant: Arc::default(),
            players: Arc::default(),
            map: Text::default(),
            tick: 0,
            playing: true,
            authority,
            multiplayer: !authority,
            pretends_company: false,
            extensions: Default::default(),
        }
    }

    /// The game that this is a world of.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The shared or host-only section of type `T`. Away from the host, a host-only section
    /// keeps its initial value.
    ///
    /// # Panics
    /// If `T` is not declared as such a section.
    #[track_caller]
    pub fn get<T: Data>(&self) -> &T {
        downcast(self.section(self.key_of::<T>(None)))
    }

    /// As [`get`](Self::get), for a world that may be of a game without that section.
    pub fn try_get<T: Data>(&self) -> Option<&T> {
        self.game.find::<T>(Role::Section).map(|_| self.get())
    }

    /// The per-player section of type `T` of the player in `slot`. A guest holds only its own:
    /// the others', like that of an empty seat, keep their initial value.
    ///
    /// # Panics
    /// If `T` is not declared as a per-player section.
    #[track_caller]
    pub fn personal<T: Data>(&self, slot: Slot) -> &T {
        downcast(self.section(self.key_of::<T>(Some(slot))))
    }

    /// The seated players, in the order of their slots.
    pub fn players(&self) -> &[Player] {
        &self.players
    }

    /// The player in `slot`.
    pub fn player(&self, slot: Slot) -> Option<&Player> {
        self.players.iter().find(|player| player.slot == slot)
    }

    /// The player who controls `character` now. None means that the AI does.
    pub fn controller_of(&self, character: CharacterId) -> Option<&Player> {
        self.players
            .iter()
            .find(|p| p.is_present() && !p.spectating && p.character == Some(character))
    }

    /// The seat that owns `actor` now.
    pub fn owner_of(&self, actor: &Actor) -> Option<Slot> {
        self.slot_of(actor.owner)
    }

    pub(crate) fn slot_of(&self, owner: Option<Owner>) -> Option<Slot> {
        let player = match owner? {
            Owner::Character(character) => self.controller_of(character),
            Owner::Seat(slot) => {
                self.player(slot).filter(|player| player.is_present() && !player.spectating)
            }
        };
        player.map(|player| player.slot)
    }

    /// The pawn that the player in `slot` moves.
    pub fn pawn_of(&self, slot: Slot) -> Option<ActorId> {
        let is_theirs = |actor: &Actor| {
            self.owner_of(actor) == Some(slot) && self.kind_of(actor).pawn.is_some()
        };
        self.moving.iter().find(|(_, actor)| is_theirs(actor)).map(|(&id, _)| id)
    }

    /// The pawn that a command's sender moves, also when the AI sent it for a character.
    pub fn pawn_of_sender(&self, sender: Sender) -> Option<ActorId> {
        sender
            .character
            .and_then(|id| self.pawn_of_character(id))
            .or_else(|| self.pawn_of(sender.slot).filter(|_| !sender.is_ai))
    }

    /// A character's pawn, whoever controls it.
    pub fn pawn_of_character(&self, character: CharacterId) -> Option<ActorId> {
        let is_it = |actor: &Actor| {
            actor.owner == Some(Owner::Character(character)) && self.kind_of(actor).pawn.is_some()
        };
        self.moving.iter().find(|(_, actor)| is_it(actor)).map(|(&id, _)| id)
    }

    /// The actor with this id, moving or dormant.
    pub fn actor(&self, id: ActorId) -> Option<&Actor> {
        self.moving.get(&id).or_else(|| self.dormant.get(&id)).map(|actor| &**actor)
    }

    /// One value of one actor.
    pub fn value<V: Data>(&self, id: ActorId) -> Option<&V> {
        self.actor(id)?.get()
    }

    /// The moving actors that carry a `V`, in the order of their ids.
    pub fn moving<V: Data>(&self) -> impl Iterator<Item = (ActorId, &V)> {
        self.moving.iter().filter_map(|(&id, actor)| Some((id, actor.get()?)))
    }

    /// The dormant actors that carry a `V`, in the order of their ids. It walks all of them.
    pub fn dormant<V: Data>(&self) -> impl Iterator<Item = (ActorId, &V)> {
        self.dormant.iter().filter_map(|(&id, actor)| Some((id, actor.get()?)))
    }

    /// The name of an actor's kind.
    pub(crate) fn kind_name(&self, actor: &Actor) -> &str {
        self.game.name_of(actor.kind)
    }

    /// Where a moving actor is, in centimetres.
    pub fn position(&self, id: ActorId) -> Option<[f32; 3]> {
        let actor = self.moving.get(&id)?;
        self.kind_of(actor).position_of(actor)
    }

    /// The current map.
    pub fn map(&self) -> &str {
        &self.map
    }

    /// The host's tick number; on a guest, the last one that it heard of.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// Whether the host has started the game. Until then the players are in the lobby.
    pub fn is_playing(&self) -> bool {
        self.playing
    }

    /// Whether this machine decides what happens: true in solo play and on the host.
    pub fn has_authority(&self) -> bool {
        self.authority
    }

    /// Whether this is a hosted session, so that the co-op rules apply.
    pub fn is_multiplayer(&self) -> bool {
        self.multiplayer
    }

    /// The game's line of progress, if it declared one.
    pub fn score_line(&self) -> Text {
        self.game.hooks().score_line.as_ref().map(|line| Text::new(line(self))).unwrap_or_default()
    }

    pub(crate) fn kind_of(&self, actor: &Actor) -> &KindDef {
        self.game.actor_kind(actor.kind).expect("an actor's kind is checked when it is made")
    }

    pub(crate) fn section(&self, key: SectionKey) -> &Value {
        let declared = || self.game.section(key.index).expect("a key names a section");
        self.sections.get(&key).unwrap_or_else(|| &declared().initial)
    }

    #[track_caller]
    pub(crate) fn key_of<T: Data>(&self, slot: Option<Slot>) -> SectionKey {
        let index = self.game.expect::<T>(Role::Section);
        let per_player = self.game.manifest().scope_of(index) == Some(Scope::PerPlayer);
        assert!(
            per_player == slot.is_some(),
            "`{}`: use `personal` for per-player sections, and `get` for the rest",
            self.game.name_of(index)
        );
        SectionKey { index, owner: slot.and_then(|slot| self.player(slot)).map(|p| p.key) }
    }
}
