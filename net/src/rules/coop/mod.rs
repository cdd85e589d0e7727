//! The rules that make a single-player game fair to share: who speaks, who decides, who may wander
//! off, and how the party travels.
//!
//! [`GameBuilder::coop`] adds them as ordinary sections and commands, so they reach late joiners,
//! survive drops, and show in an inspector under their own names. Each rule has its
//! [`CoopSettings`], and methods of [`Policy`] that a game can replace. Solo play notices none:
//! nothing is voted on, counted down or leashed unless [`World::is_multiplayer`].
//!
//! ```
//! use partyline_net::{coop::{dialog::Page, *}, *};
//!
//! struct Story;
//!
//! impl Policy for Story {
//!     fn arrive(&self, _: &mut WorldMut, _zone: &str) {}
//!     fn bring_back(&self, _: &mut WorldMut, _pawn: ActorId, _beside: ActorId) {}
//!
//!     fn dialog_answered(&self, world: &mut WorldMut, _: &dialog::Dialog, option: Option<usize>) {
//!         notice::tell(world, None, if option == Some(0) { "In you go." } else { "Wise." });
//!     }
//! }
//!
//! let game = Game::builder("demo", "1").coop(CoopSettings::default(), Story).build()?;
//! let session = Session::new(&game, Settings::new("Ash"));
//! session.play_solo(WorldOptions::default())?;
//! let page = Page::new("door", "Guard", "Enter the crypt?").with_options(["Yes", "No"]);
//! let number = session.change_world(|world| dialog::open(world, Slot::HOST, page))?;
//! assert_eq!(session.submit(&dialog::Answer { number, option: Some(1) }), Submitted::Applied);
//! assert!(session.events().iter().any(|event| matches!(event, Event::Notice(text) if *text == "Wise.")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod countdown;
pub mod dialog;
pub mod help;
pub mod leash;
pub mod notice;
pub mod party;
mod policy;
pub mod scene;
pub mod screen;
mod settings;
pub mod travel;

use std::sync::Arc;

use super::battle;
use crate::{
    base::{Data, Slot},
    game::{GameBuilder, Section, World, WorldMut},
};

pub use countdown::Countdown;
pub use policy::Policy;
pub use settings::CoopSettings;

struct DeclaredPolicy(Arc<dyn Policy>);

impl GameBuilder {
    /// Adds the co-op rules. Their sections and commands take the names `coop_settings`, `dialog`,
    /// `scene`, `leash`, `travel`, `screen`, `roster` and `notice`, and names that start with those.
    pub fn coop(mut self, settings: CoopSettings, policy: impl Policy) -> Self {
        self.hooks.extensions.set(Some(Arc::new(DeclaredPolicy(Arc::new(policy)))));
        self.hooks.menu_pauses = Some(|world| self::policy(world).menu_pauses(world));

        let rules = [
            notice::declare,
            dialog::declare,
            scene::declare,
            travel::declare,
            leash::declare,
            screen::declare,
        ];

        // Not saved, so that a game's next build can change them.
        let with_settings = self.section(Section::shared("coop_settings", settings).unsaved());
        rules.iter().fold(with_settings, |game, declare| declare(game))
    }
}

/// The settings in force, which are the host's. The host can [`edit`](WorldMut::edit) them.
pub fn settings(world: &World) -> &CoopSettings {
    world.get()
}

/// Whether players must not move or act now: in a scene, behind the loading screen, or in a turn
/// battle.
pub fn is_input_locked(world: &World) -> bool {
    let takes_turns =
        battle::current(world).is_some_and(|battle| battle.mode != battle::Mode::Action);
    scene::current(world).is_some() || travel::is_loading(world) || takes_turns
}

/// Whether nothing is going on that involves the whole party: no dialog, scene, travel or battle.
pub fn is_party_free(world: &World) -> bool {
    dialog::current(world).is_none()
        && scene::current(world).is_none()
        && travel::current(world).is_none()
        && battle::current(world).is_none()
}

pub(crate) fn is_declared(world: &World) -> bool {
    world.game().hooks().extensions.get::<DeclaredPolicy>().is_some()
}

#[track_caller]
fn policy(world: &World) -> Arc<dyn Policy> {
    let declared = world.game().hooks().extensions.get::<DeclaredPolicy>();
    declared.expect("the game declares the co-op rules").0.clone()
}

fn present(world: &World) -> impl Iterator<Item = Slot> {
    world.players().iter().filter(|player| player.is_present()).map(|player| player.slot)
}

fn is_present(world: &World, slot: Slot) -> bool {
    present(world).any(|other| other == slot)
}

fn name_of(world: &World, slot: Slot) -> &str {
    world.player(slot).map_or("Someone", |player| &player.name)
}

/// Changes a copy of a section, and marks it only if that made a difference: a rule runs on
/// every tick, and a marked section is encoded again.
fn update<T: Data + Clone + PartialEq, R>(
    world: &mut WorldMut,
    change: impl FnOnce(&mut T, &World) -> R,
) -> R {
    let mut value = world.get::<T>().clone();
    let result = change(&mut value, world);
    if value != *world.get::<T>() {
        *world.edit() = value;
    }
    result
}
