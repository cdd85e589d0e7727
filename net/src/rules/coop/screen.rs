//! Personal screens: a shop or a code lock opens for the player who used it, and play goes on for
//! the others. What is done there is a command like any other, so all see the result.

use serde::{Deserialize, Serialize};

use super::{is_input_locked, name_of, policy, present, settings};
use crate::{
    base::{Slot, Text},
    game::{ActorRef, Command, GameBuilder, Refusal, Section, Sender, World, WorldMut},
    rules::battle,
};

/// A screen, and what it was opened from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    /// The game's own name for it.
    pub name: Text,
    /// The shopkeeper or the lock.
    pub source: ActorRef,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Open(Option<Screen>);

/// Closes the sender's screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Close;

impl Command for Close {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        close(world, sender.slot);
    }
}

/// The screen that is open for the player in `slot`. A guest knows only its own.
pub fn current(world: &World, slot: Slot) -> Option<&Screen> {
    world.personal::<Open>(slot).0.as_ref()
}

/// Whether `screen` can open for the player in `slot`. For a command's validator.
pub fn may_open(world: &World, slot: Slot, screen: &Screen) -> Result<(), Refusal> {
    policy(world).may_open_screen(world, slot, screen)
}

/// Follows the setting for exclusive screens.
pub fn default_may_open(world: &World, slot: Slot, screen: &Screen) -> Result<(), Refusal> {
    let user = present(world).find(|&other| other != slot && current(world, other) == Some(screen));
    user.filter(|_| settings(world).exclusive_screens)
        .map_or(Ok(()), |user| Err(format!("{} is using that.", name_of(world, user)).into()))
}

/// Opens a screen for one player. A scene, a journey or a battle closes it.
pub fn open(world: &mut WorldMut, slot: Slot, screen: Screen) {
    if let Some(open) = world.edit_personal::<Open>(slot) {
        open.0 = Some(screen);
    }
}

/// Closes one player's screen.
pub fn close(world: &mut WorldMut, slot: Slot) {
    if current(world, slot).is_some()
        && let Some(open) = world.edit_personal::<Open>(slot)
    {
        open.0 = None;
    }
}

/// What the sender's screen of this name was opened from. For the validators of its commands.
pub fn require(world: &World, sender: Sender, name: &str) -> Result<ActorRef, Refusal> {
    let screen = current(world, sender.slot).filter(|screen| screen.name == name && !sender.is_ai);
    screen.map(|screen| screen.source).ok_or_else(|| format!("You are not at the {name}.").into())
}

fn tick(world: &mut WorldMut) {
    if is_input_locked(world) || battle::current(world).is_some() {
        for slot in world.game().slots() {
            close(world, slot);
        }
    }
}

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.section(Section::per_player("screen", Open::default()).unsaved())
        .command::<Close>("screen_close")
        .on_tick(tick)
}
