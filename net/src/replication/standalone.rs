//! Replication over a transport of the game's own.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Applied, Authority, Commit, PeerView, Replica, SectionStatus, Update, WorldImage};
use crate::{
    base::{CodecError, PlayerKey, Slot, Text, codec},
    game::{Command, Game, GameEvent, Player, Refusal, Role, TypeIndex, World, WorldMut},
};

#[derive(Serialize, Deserialize)]
enum ToMirror {
    Image { fingerprint: u64, players: Vec<Player>, image: WorldImage },
    Players(Vec<Player>),
    Update(Update),
}

/// Why a [`Source`] or a [`Mirror`] could not take a message.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplicationError {
    /// The two ends declared different games.
    #[error("the other end runs another game or version")]
    DifferentGame,
    /// The bytes are not a message of this protocol.
    #[error("a message could not be read: {0}")]
    Unreadable(#[from] CodecError),
}

/// The host's world, for a game that carries the bytes itself.
///
/// Deliver each message once and in order. Sections, commands, events and dormant actors are
/// replicated; moving actors need a [`Session`](crate::Session).
///
/// ```
/// # use partyline_net::{replication::*, *};
/// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// # struct Score(u32);
/// let game = Game::builder("demo", "1").section(Section::shared("score", Score(0))).build()?;
/// let (slot, key) = (Slot::new(1).unwrap(), PlayerKey::from_bytes([1; 32]));
/// let mut source = Source::new(&game, 42);
/// let mut mirror = Mirror::new(&game, key);
///
/// source.add(Player::new(slot, key, "Bo"));
/// source.change(|world| world.edit::<Score>().0 += 5);
/// while let Some((_to, message)) = source.next_message() {
///     mirror.receive(&message)?;
/// }
/// assert_eq!(mirror.world().get::<Score>().0, 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Source {
    authority: Authority,
    outlets: BTreeMap<Slot, PeerView>,
    outgoing: VecDeque<(Slot, Bytes)>,
}

impl Source {
    /// A new world on the game's first map.
    pub fn new(game: &Game, seed: u64) -> Self {
        let authority = Authority::start(game, seed, game.maps().first().map_or("", |map| map));
        Self { authority, outlets: BTreeMap::new(), outgoing: VecDeque::new() }
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.authority.world
    }

    /// Seats a player, in place of any in that slot, and queues the whole world for them.
    pub fn add(&mut self, player: Player) {
        let slot = player.slot;
        let key = player.key;
        self.reseat(slot, Some(player));

        let (view, image) = PeerView::open(&mut self.authority, Some((slot, key)), Vec::new());
        let fingerprint = self.world().game().manifest().fingerprint();
        let message =
            ToMirror::Image { fingerprint, players: self.world().players().into(), image };
        self.outgoing.push_back((slot, codec::encode_own(&message)));
        self.outlets.insert(slot, view);
    }

    /// Frees a seat.
    pub fn remove(&mut self, slot: Slot) {
        self.reseat(slot, None);
    }

    fn reseat(&mut self, slot: Slot, player: Option<Player>) {
        let others = self.world().players().iter().filter(|other| other.slot != slot);
        let mut players: Vec<_> = others.cloned().chain(player).collect();
        players.sort_by_key(|player| player.slot);
        self.authority.set_players(&players);
        self.outlets.remove(&slot);
        self.outgoing.retain(|(to, _)| *to != slot);

        let message = codec::encode_own(&ToMirror::Players(players));
        self.outgoing.extend(self.outlets.keys().map(|&to| (to, message.clone())));
    }

    /// Changes the world directly, as a tick would.
    pub fn change(&mut self, change: impl FnOnce(&mut WorldMut)) {
        self.authority.transact(change).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let commit = self.authority.commit();
        self.publish(&commit);
    }

    /// Runs a command that [`Mirror::command`] made. Your transport says who sent it.
    pub fn receive(&mut self, from: Slot, message: &[u8]) -> Result<(), ReplicationError> {
        let (number, index, bytes): (u64, TypeIndex, Bytes) = codec::decode_own(message)?;
        let commit = self.authority.run(from, number, index, &bytes);
        self.publish(&commit);
        Ok(())
    }

    fn publish(&mut self, commit: &Commit) {
        for (&slot, view) in &mut self.outlets {
            if let Some(update) = view.update(&self.authority.world, commit) {
                self.outgoing.push_back((slot, codec::encode_own(&ToMirror::Update(update))));
            }
        }
    }

    /// The next message to deliver, and who it is for.
    pub fn next_message(&mut self) -> Option<(Slot, Vec<u8>)> {
        self.outgoing.pop_front().map(|(to, bytes)| (to, bytes.into()))
    }

    /// The revision and hash of each shared and host-only section.
    pub fn sections(&self) -> Vec<SectionStatus> {
        self.authority.status(None)
    }
}

/// Something that a message did to a [`Mirror`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum MirrorEvent {
    /// The section with this name changed.
    SectionChanged(Text),
    /// The host sent an event.
    Game(GameEvent),
    /// The command with this number was applied or refused.
    Finished(u64, Result<(), Refusal>),
}

/// A copy of a [`Source`]'s world.
pub struct Mirror {
    game: Game,
    replica: Replica,
    commands: u64,
}

impl Mirror {
    /// An empty copy for the player with this key.
    pub fn new(game: &Game, key: PlayerKey) -> Self {
        let replica = Replica::new(game.manifest().clone(), Some(game), Some(key));
        Self { game: game.clone(), replica, commands: 0 }
    }

    /// The world, as far as it has arrived.
    pub fn world(&self) -> &World {
        self.replica.world.as_ref().expect("a mirror is made with its game")
    }

    /// Turns a command into a message for [`Source::receive`], and gives its number.
    #[track_caller]
    pub fn command<C: Command>(&mut self, command: &C) -> Result<(u64, Vec<u8>), CodecError> {
        let index = self.game.expect::<C>(Role::Command);
        let bytes = codec::encode(command)?;
        self.commands += 1;
        Ok((self.commands, codec::encode_own(&(self.commands, index, bytes)).into()))
    }

    /// Takes a message from [`Source::next_message`].
    pub fn receive(&mut self, message: &[u8]) -> Result<Vec<MirrorEvent>, ReplicationError> {
        let (players, applied) = match codec::decode_own(message)? {
            ToMirror::Image { fingerprint, .. }
                if fingerprint != self.game.manifest().fingerprint() =>
            {
                return Err(ReplicationError::DifferentGame);
            }
            ToMirror::Image { players, image, .. } => (Some(players), self.replica.load(image)?),
            ToMirror::Players(players) => (Some(players), Vec::new()),
            ToMirror::Update(update) => (None, self.replica.receive(update, message.len())?),
        };

        if let (Some(world), Some(players)) = (&mut self.replica.world, players) {
            world.players = players.into();
        }

        let event = |applied| match applied {
            Applied::Section { index, .. } => {
                Some(MirrorEvent::SectionChanged(self.game.name_of(index).into()))
            }
            Applied::Event { index, bytes, .. } => {
                Some(MirrorEvent::Game(GameEvent { game: self.game.clone(), index, bytes }))
            }
            Applied::Result { command, outcome } => Some(MirrorEvent::Finished(command, outcome)),
            _ => None,
        };
        Ok(applied.into_iter().filter_map(event).collect())
    }

    /// The revision and hash of each section held.
    pub fn sections(&self) -> Vec<SectionStatus> {
        self.replica.status()
    }
}
