//! Battles: combat resolves on the host, and every machine plays it back at its own pace.
//!
//! A game implements [`Combat`] for its battle's state. The library runs the turns, hands units
//! between players and the AI, judges hit claims, and streams the battle as a snapshot followed by
//! numbered events, each with the state that it left. A guest runs none of the game's rules.
//!
//! ```
//! use std::time::Duration;
//! use partyline_net::{battle::*, *};
//!
//! /// The health of a knight and of a slime, and whose turn is next.
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Duel([u8; 2], u8);
//!
//! impl Combat for Duel {
//!     type Order = ();
//!     type Event = UnitId;
//!
//!     fn set_up(_: &mut WorldMut, _: &str, _: Mode) -> (Self, Vec<Unit>) {
//!         (Self([3, 1], 0), vec![Unit::new("Knight", 0).owned_by(Owner::Seat(Slot::HOST)), Unit::new("Slime", 1)])
//!     }
//!
//!     fn next_turn(fight: &mut Fight<Self>) -> UnitId {
//!         fight.state.1 ^= 1;
//!         UnitId(fight.state.1 ^ 1)
//!     }
//!
//!     fn choose(&self, _: &World, _: UnitId) {}
//!
//!     fn carry_out(fight: &mut Fight<Self>, unit: UnitId, (): ()) {
//!         fight.state.0[unit.position() ^ 1] -= 1;
//!         fight.emit(&unit);
//!     }
//!
//!     fn describe(&self, unit: &UnitId) -> Description {
//!         Description::new(Kind::Hit, "Bonk").by(*unit).on(UnitId(unit.0 ^ 1)).lasting(Duration::from_millis(400))
//!     }
//!
//!     fn outcome(&self) -> Option<String> {
//!         self.0.contains(&0).then(|| "The duel is over".into())
//!     }
//! }
//!
//! let game = Game::builder("demo", "1")
//!     .battles::<Duel>(BattleSettings::default(), [Encounter::new("slime", Mode::Free)])
//!     .build()?;
//! let session = Session::new(&game, Settings::new("Ash"));
//! session.play_solo(WorldOptions::default())?;
//! session.change_world(|world| start(world, "slime"))??;
//!
//! let view = session.snapshot().battle.unwrap();
//! let order = view.battle.order::<Duel>(()).unwrap();
//! assert_eq!(session.submit(&order), Submitted::Applied);
//! assert_eq!(session.snapshot().battle.unwrap().battle.state::<Duel>().0, [3, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claims;
mod combat;
mod encounter;
mod event;
pub(crate) mod log;
pub(crate) mod playback;
mod referee;
mod settings;
mod state;
mod turns;

use std::sync::Arc;

use bytes::Bytes;

use super::coop;
use crate::{
    base::{Text, codec},
    game::{
        ActorId, Game, GameBuilder, Refusal, Section, TypeKind, Value, ValueCodec, World, WorldMut,
        downcast,
    },
};

pub use claims::{Claim, Verdict, Weapon};
pub use combat::{Combat, Fight};
pub use encounter::{Encounter, InCoop, Mode, warnings};
pub use event::{BattleEvent, Description, Kind};
pub use playback::{Playing, View};
pub(crate) use referee::Release;
pub use settings::{BattleSettings, Newcomers, Substitute};
pub use state::{Battle, Control, Turn, Unit, UnitId};
pub use turns::Order;

/// Where a machine shows an actor.
pub(crate) type Places<'a> = &'a dyn Fn(ActorId) -> Option<[f32; 3]>;

/// A game's [`Combat`], with its type erased.
pub(crate) struct BattleDef {
    encounters: Vec<Encounter>,
    codec: ValueCodec,
    describe: fn(&Value, &[u8]) -> Option<Description>,
    start: fn(&mut WorldMut, &Encounter, Mode) -> Result<(), Refusal>,
    aim: fn(&World, ActorId, u32, Places) -> Vec<Claim>,
}

impl BattleDef {
    /// Gives none for a game without battles.
    pub fn of(game: &Game) -> Option<&Self> {
        game.hooks().extensions.get()
    }
}

impl GameBuilder {
    /// Adds battles. Their declarations take names that start with `battle_`. Each of
    /// [`warnings`] is logged.
    pub fn battles<C: Combat>(
        mut self,
        settings: BattleSettings,
        encounters: impl IntoIterator<Item = Encounter>,
    ) -> Self {
        let encounters: Vec<_> = encounters.into_iter().collect();
        for warning in &warnings(&encounters) {
            tracing::warn!("{warning}");
        }

        self.hooks.on_strike = Some(referee::note_strike);
        self.hooks.extensions.set(Some(Arc::new(BattleDef {
            encounters,
            codec: ValueCodec::of::<C>(),
            describe: |state, event| {
                Some(downcast::<C>(state).describe(&codec::decode(event).ok()?))
            },
            start: referee::start::<C>,
            aim: claims::aim::<C>,
        })));

        self.section(Section::shared("battle_settings", settings).unsaved())
            .describe::<C>("battle_state", TypeKind::BattleState)
            .describe::<C::Event>("battle_event", TypeKind::BattleEvent)
            .command::<Order<C>>("battle_order")
            .judged_command::<Claim>("battle_claim", claims::run::<C>)
            .on_tick(referee::tick::<C>)
    }
}

/// The settings in force, which are the host's. The host can [`edit`](WorldMut::edit) them.
pub fn settings(world: &World) -> &BattleSettings {
    world.get()
}

/// The battle that is going on: on a guest, as far as it has been played.
pub fn current(world: &World) -> Option<&Battle> {
    world.extensions.get()
}

/// As [`current`], for keeping while the world changes.
fn shared(world: &World) -> Option<Arc<Battle>> {
    world.extensions.shared()
}

pub(crate) fn set_current(world: &mut World, battle: Option<Arc<Battle>>) {
    world.extensions.set(battle);
}

/// Whether [`start`] would work now. For a command's validator.
pub fn may_start(world: &World, encounter: &str) -> Result<(), Refusal> {
    plan(world, encounter).map(drop)
}

/// Starts the encounter with this name, in the mode that suits the number of players.
pub fn start(world: &mut WorldMut, encounter: &str) -> Result<(), Refusal> {
    let (encounter, mode) = plan(world, encounter)?;
    let start = definition(world)?.start;
    start(world, &encounter, mode)
}

fn definition(world: &World) -> Result<&BattleDef, Refusal> {
    BattleDef::of(world.game()).ok_or_else(|| "This game has no battles.".into())
}

fn plan(world: &World, name: &str) -> Result<(Encounter, Mode), Refusal> {
    let encounters = &definition(world)?.encounters;
    let has_company = world.pretends_company || world.players().len() > 1;
    let (encounter, mode) = encounter::resolve(encounters, name, has_company).ok_or_else(|| {
        let names: Vec<_> = encounters.iter().map(|encounter| encounter.name.as_str()).collect();
        format!(
            "There is no encounter called {}. The encounters are: {}.",
            Text::cut(name, 64),
            names.join(", ")
        )
    })?;

    Refusal::unless(world.is_playing(), "The game has not started yet.")?;
    Refusal::unless(current(world).is_none(), "A battle is going on already.")?;

    let is_free = !coop::is_declared(world) || coop::is_party_free(world);
    Refusal::unless(is_free, "The party is busy. Fight afterwards.")?;
    Ok((encounter.clone(), mode))
}

/// The claims for a strike that `pawn` has just made, encoded. `seen` is the host's tick that
/// `places` shows.
pub(crate) fn claims_for(world: &World, pawn: ActorId, seen: u32, places: Places) -> Vec<Bytes> {
    let claims = definition(world).map(|battles| (battles.aim)(world, pawn, seen, places));
    claims.unwrap_or_default().iter().map(codec::encode_own).collect()
}
