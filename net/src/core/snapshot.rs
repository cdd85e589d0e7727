//! A session at one moment, for a frame loop to read.

use std::{sync::Arc, time::Duration};

use super::{Pretend, State};
use crate::{
    base::{Slot, limits},
    game::{ActorId, Manifest, Player, World},
    protocol::lobby::Lobby,
    replication::{
        SectionStatus,
        actors::{Motion, Shown},
    },
};

/// What this machine is to the game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It plays alone.
    Solo,
    /// It hosts.
    Host,
    /// It plays in another machine's world.
    Guest,
    /// It watches another machine's world.
    Observer,
}

/// An immutable view of a session. It stays as it is however long it is kept.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// When it was taken, since the session was made.
    pub at: Duration,
    /// What the session is doing on the network.
    pub state: State,
    /// What this machine is to the game; none while there is no game.
    pub role: Option<Role>,
    /// The local player's seat. Observers have none.
    pub slot: Option<Slot>,
    /// The seats and rules.
    pub lobby: Option<Arc<Lobby>>,
    /// The world. There is none while the party has no game, or while this machine lacks it or has no seat in it.
    pub world: Option<World>,
    /// The battle to draw.
    pub battle: Option<crate::rules::battle::View>,
    /// How much of a battle's snapshot has arrived, from 0 to 1, while one is arriving.
    pub battle_loading: Option<f32>,
    /// The game being played or observed.
    pub manifest: Option<Arc<Manifest>>,
    /// The sections that this machine holds.
    pub sections: Vec<SectionStatus>,
    /// Whether the host is writing its save.
    pub saving: bool,
    /// Whether the local guest has said that they are ready. Unlike the lobby's, it is not the host's
    /// word, so it is what must allow starting a program on this machine.
    pub said_ready: bool,
    /// Whether a menu has paused solo play.
    pub paused: bool,
    /// Whether a bot plays the local seat.
    pub bot_playing: bool,
    /// The answers that are being forced.
    pub pretend: Pretend,
    /// The part that only online sessions have.
    #[cfg(feature = "online")]
    pub online: super::options::OnlineStatus,
    pub(crate) guest_links: [Option<GuestLink>; limits::PARTY as usize],
    pub(crate) motion: Motion,
}

/// What everyone is told of a guest's link to the host.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GuestLink {
    pub ping_ms: u16,
    pub path: crate::base::Path,
}

impl Snapshot {
    /// The local player.
    pub fn me(&self) -> Option<&Player> {
        self.lobby.as_ref()?.player(self.slot?)
    }

    /// The pawn that the local player moves.
    pub fn my_pawn(&self) -> Option<ActorId> {
        self.world.as_ref()?.pawn_of(self.slot?)
    }

    /// A guest's round trip to the host, in milliseconds.
    pub fn ping_ms(&self, slot: Slot) -> Option<u16> {
        self.guest_links[usize::from(slot.number())].map(|link| link.ping_ms)
    }

    /// The way that a guest's packets take to the host.
    pub fn path(&self, slot: Slot) -> Option<crate::base::Path> {
        self.guest_links[usize::from(slot.number())].map(|link| link.path)
    }

    /// The moving actors as they should be drawn now.
    pub fn shown(&self) -> impl Iterator<Item = Shown<'_>> {
        self.motion.shown(self.at)
    }

    /// Whether this machine decides what happens.
    pub fn has_authority(&self) -> bool {
        self.world.as_ref().is_some_and(World::has_authority)
    }

    /// Whether this is a hosted session.
    pub fn is_multiplayer(&self) -> bool {
        let is_in_a_party = self.role.is_some_and(|role| role != Role::Solo);
        self.world.as_ref().map_or(is_in_a_party, World::is_multiplayer)
    }
}
