//! Co-op networking for parties of up to 32. A game declares its state and its commands, and
//! gets solo play, hosting, discovery, joining, reconnecting, saves and a trace for an inspector.
//!
//! # A game
//!
//! State lives in *sections*. Players change it with *commands*, which the host validates and
//! applies. Solo play runs the same commands, with no socket and no thread.
//!
//! ```
//! use partyline_net::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Purse(u32);
//!
//! #[derive(Serialize, Deserialize)]
//! struct Spend(u32);
//!
//! impl Command for Spend {
//!     fn validate(&self, world: &World, _: Sender) -> Result<(), Refusal> {
//!         Refusal::unless(self.0 <= world.get::<Purse>().0, "The party cannot afford that.")
//!     }
//!
//!     fn apply(self, world: &mut WorldMut, _: Sender) {
//!         world.edit::<Purse>().0 -= self.0;
//!     }
//! }
//!
//! let game = Game::builder("shop", "1.0")
//!     .section(Section::shared("purse", Purse(10)))
//!     .command::<Spend>("spend")
//!     .build()?;
//! let session = Session::new(&game, Settings::new("Ash"));
//! session.play_solo(WorldOptions::default())?;
//!
//! assert_eq!(session.submit(&Spend(7)), Submitted::Applied);
//! assert!(matches!(session.submit(&Spend(7)), Submitted::Rejected(_)));
//! assert_eq!(session.snapshot().world.unwrap().get::<Purse>().0, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To go online call `Session::host` on one machine, and `Session::quick_join` or `Session::join`
//! on the others. Each frame, drain [`Session::events`] and draw a [`Session::snapshot`]. No call
//! waits for the network.
//!
//! The manual's `rust-games.md` lists what is guaranteed, and [`limits`] has what a peer is held to.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `online` (default) | Hosting, joining and discovery. Without it the game plays solo through the same calls |
//! | `internet` | Playing across the internet, through iroh: see the `internet` module |
//! | `relay-server` | `internet::RelayServer` |
//! | `steam` | `provider::Steam`. The program then needs Valve's library to start |
//! | `eos` | `provider::Eos`, which loads Epic's library at run time |
//! | `sim` | The `sim` module: whole sessions on a virtual clock, for a game's own tests |

// Without `online`, the receiving half of actor replication has no user.
#![cfg_attr(not(feature = "online"), allow(dead_code, unused_imports))]

mod base;
mod core;
#[doc(hidden)]
pub mod foreign;
mod game;
mod io;
#[cfg(feature = "online")]
mod link;
mod protocol;
pub mod replication;
mod rules;
mod session;
mod testing;
pub mod trace;

pub use crate::core::{
    CommandId, CommandOutcome, Departure, Event, Pretend, Role, Settings, Snapshot, State,
    Submitted, WorldOptions,
};
#[cfg(feature = "online")]
pub use crate::core::{
    discovery::{
        beacon,
        listing::{LinkQuality, Listing},
    },
    friends as people,
    options::{
        Applicant, HostChange, HostOptions, Hosting, JoinOptions, JoinProgress, OnlineStatus, Start,
    },
};
#[cfg(feature = "online")]
pub use base::Identity;
pub use base::{
    CodecError, Data, Denial, InternetError, Path, PlayerKey, Random, SaveError, SessionError,
    Slot, Text, Visibility, limits,
};
#[doc(hidden)]
pub use base::{OrLog, files};
pub use game::{
    Actor, ActorCommand, ActorId, ActorKind, ActorRef, ActorValue, Bot, Character, CharacterId,
    Choice, Choose, Command, CommandRules, Controls, DeclareError, Field, FromActor, Game,
    GameBuilder, GameEvent, Lack, Layer, Manifest, NO_GAME, OldSection, Owner, Pawn, Place, Player,
    Presence, Protocol, Reach, Refusal, Scope, Section, Sender, Spawn, Step, TICK,
    TICKS_PER_SECOND, ToActor, TypeIndex, TypeInfo, TypeKind, World, WorldMut,
};
pub use game::{FieldId, FieldPaths, Leaf, LeafKind};
#[cfg(feature = "online")]
pub use io::tunnel::PortActivity;
#[cfg(feature = "online")]
#[doc(hidden)]
pub use io::tunnel::loopback::can_bind;
pub use protocol::lobby::{Lobby, Observer, PartyGame};
#[cfg(feature = "online")]
pub use protocol::{
    code::Code,
    emulation::{Emulation, EmulationError},
    invite::Invite,
    target::{DEFAULT_PORT, Target},
    version::PROTOCOL,
};
pub use replication::{
    SectionStatus,
    actors::Shown,
    save::{SaveSlot, SaveSummary, SavedAccess},
};
pub use rules::{battle, coop};
pub use session::Session;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use testing::fuzzing;
#[cfg(feature = "sim")]
pub use testing::sim;
pub use trace::capture;

/// Providers: how sessions are advertised and found, and what carries their packets.
///
/// Seats, version checks, passwords and reconnecting are the host's business and are the same on
/// every provider. An advertisement holds only a key and addresses; the rest is asked of the host.
#[cfg(feature = "online")]
pub mod provider {
    pub use crate::{io::provider::*, testing::conformance};
}

/// Playing across the internet, with the feature `internet`.
///
/// Give [`Session::set_internet`] a relay, and the host's invite, its code and its friends work from
/// anywhere. A guest needs no setting: the invite names the relay. Without a relay or such an invite,
/// no packet leaves the LAN.
#[cfg(feature = "online")]
pub mod internet {
    #[cfg(feature = "internet")]
    pub use crate::io::internet::doctor::{Diagnosis, RelayCheck, Router, diagnose};
    #[cfg(feature = "relay-server")]
    pub use crate::io::internet::server::{RelayOptions, RelayServer, RelayStats};
    pub use crate::protocol::{
        address::InternetAddress,
        friend_link::FriendLink,
        relay::{InternetSettings, Relay, RelayChoice},
    };
}

/// A LAN for the party's copies of another program, and for nothing else.
///
/// Each player makes a [`Namespace`](private_lan::Namespace), gives it to [`Session::join_lan`], and
/// starts the program inside. Broadcast and multicast work, and nobody can use another's address.
///
/// ```no_run
/// use partyline_net::{Session, Slot, private_lan::{Namespace, address_of}};
///
/// fn play(session: &Session, own: Slot) -> Result<(), Box<dyn std::error::Error>> {
///     let namespace = Namespace::new(own)?;
///     session.join_lan(&namespace, &[])?;
///
///     let mut game = std::process::Command::new("cavern");
///     namespace.enclose(game.arg("--connect").arg(address_of(Slot::HOST).to_string()));
///     game.status()?;
///     Ok(())
/// }
/// ```
#[cfg(feature = "online")]
pub mod private_lan {
    pub use crate::io::tunnel::lan::{namespace::Namespace, packet::address_of};
}

/// The manual's samples, so that they are compiled with the tests.
#[cfg(all(doctest, feature = "steam", feature = "eos"))]
mod manual {
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../../docs/rust-games.md")]
    struct RustGames;
    #[doc = include_str!("../../docs/internet.md")]
    struct Internet;
    #[doc = include_str!("../../docs/steam.md")]
    struct Steam;
    #[doc = include_str!("../../docs/eos.md")]
    struct Eos;
}
