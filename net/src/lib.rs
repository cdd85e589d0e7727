//! Co-op networking for two to four players. A game declares its state and its commands, and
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
//! # What is guaranteed
//!
//! - A sender's commands run once each and in order, across drops and reconnects too.
//! - A forwarded command gets exactly one [`Event::CommandFinished`], after the state that it changed.
//! - One command's section changes, events and result are applied together, in that order.
//! - [`Sender`] comes from the authenticated link, never from the command.
//! - A per-player section reaches its owner alone, and a host-only one nobody.
//! - The same seed and the same commands give the same world.
//! - Nothing that a peer sends causes a panic or unbounded memory: see [`limits`].
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `online` (default) | Hosting, joining and discovery. Without it the game plays solo through the same calls |
//! | `steam` | `provider::Steam`. The program then needs Valve's library to start |
//! | `eos` | `provider::Eos`, which loads Epic's library at run time |
//! | `sim` | The `sim` module: whole sessions on a virtual clock, for a game's own tests |

// Without `online`, the receiving half of actor replication has no user.
#![cfg_attr(not(feature = "online"), allow(dead_code, unused_imports))]

pub mod battle;
pub mod capture;
mod codec;
pub mod coop;
#[doc(hidden)]
pub mod files;
#[cfg(any(all(test, feature = "online"), feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod game;
mod io;
pub mod limits;
#[cfg(feature = "online")]
pub mod provider;
mod random;
pub mod replication;
mod save;
mod session;
#[cfg(feature = "sim")]
pub mod sim;
mod text;
pub mod trace;
#[cfg(feature = "online")]
mod wire;

pub use codec::{CodecError, Data};
pub use game::{
    Actor, ActorCommand, ActorId, ActorKind, ActorRef, ActorValue, Bot, Character, CharacterId,
    Choice, Choose, Command, CommandRules, Controls, DeclareError, Field, FromActor, Game,
    GameBuilder, GameEvent, Manifest, OldSection, Owner, Pawn, Place, Player, PlayerKey, Presence,
    Protocol, Reach, Refusal, Scope, Section, Sender, Slot, Spawn, Step, TICK, TICKS_PER_SECOND,
    ToActor, TypeIndex, TypeInfo, TypeKind, World, WorldMut,
};
pub use random::Random;
pub use replication::{SectionStatus, actors::Shown};
pub use save::{SaveError, SaveSlot, SaveSummary, SavedAccess};
pub use session::{
    CommandId, CommandOutcome, Denial, Departure, Event, Lobby, Observer, Pretend, Role, Session,
    SessionError, Settings, Snapshot, State, Submitted, Visibility, WorldOptions,
};
pub use text::Text;
#[cfg(feature = "online")]
pub use {
    io::{
        Identity,
        emulator::{Emulation, EmulationError},
    },
    session::online::{
        Applicant, Code, DEFAULT_PORT, HostOptions, Hosting, Invite, JoinOptions, JoinProgress,
        LinkQuality, Listing, OnlineStatus, Start, Target, beacon, people,
    },
    wire::PROTOCOL,
};

/// The manual's samples, so that they are compiled with the tests.
#[cfg(all(doctest, feature = "steam", feature = "eos"))]
mod manual {
    #[doc = include_str!("../../docs/rust-games.md")]
    struct RustGames;
    #[doc = include_str!("../../docs/steam.md")]
    struct Steam;
    #[doc = include_str!("../../docs/eos.md")]
    struct Eos;
}
