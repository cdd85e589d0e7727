//! Scenes play everywhere with input locked. The host, a vote or anyone may skip.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Countdown, is_present, policy, present, settings, update};
use crate::{
    base::{Slot, Text},
    game::{Command, GameBuilder, Refusal, Section, Sender, World, WorldMut},
};

/// Who may skip a scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Skipper {
    /// The host.
    Host,
    /// More than half of the people who are present. The host's bots do not count.
    Vote,
    /// Any player.
    Anyone,
}

/// The scene that is playing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scene {
    /// The game's own name for it.
    pub name: Text,
    /// Its whole length in seconds.
    pub seconds: u16,
    /// The time left, from which a late joiner knows where to pick it up.
    pub ends: Countdown,
    /// Who has asked to skip it.
    pub skips: BTreeSet<Slot>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State(Option<Scene>);

/// Asks to skip the scene with this name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skip(pub Text);

impl Command for Skip {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        Refusal::unless(
            current(world).is_some_and(|scene| scene.name == self.0),
            "That scene is over.",
        )?;

        Refusal::unless(
            settings(world).skipper != Skipper::Host || sender.is_host(),
            "Only the host can skip a scene.",
        )
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        if let Some(scene) = &mut world.edit::<State>().0 {
            scene.skips.insert(sender.slot);
        }
        end_if_over(world, false);
    }
}

/// The scene that is playing.
pub fn current(world: &World) -> Option<&Scene> {
    world.get::<State>().0.as_ref()
}

/// Plays a scene for everyone. One that was playing ends first.
pub fn play(world: &mut WorldMut, name: &str, seconds: u16) {
    end_if_over(world, true);
    let scene = Scene {
        name: name.into(),
        seconds,
        ends: Countdown::start(world, seconds),
        skips: BTreeSet::new(),
    };
    world.edit::<State>().0 = Some(scene);
}

/// How many must ask before a scene is skipped.
pub fn skips_needed(world: &World) -> usize {
    let people =
        present(world).filter(|&slot| world.player(slot).is_some_and(|player| !player.bot));
    if settings(world).skipper == Skipper::Vote { people.count() / 2 + 1 } else { 1 }
}

/// Follows the [`Skipper`] setting.
pub fn default_skips(world: &World, scene: &Scene) -> bool {
    scene.skips.len() >= skips_needed(world)
}

fn end_if_over(world: &mut WorldMut, time_is_up: bool) {
    if current(world).is_some_and(|scene| time_is_up || policy(world).skips_scene(world, scene))
        && let Some(scene) = world.edit::<State>().0.take()
    {
        policy(world).scene_ended(world, &scene);
    }
}

fn tick(world: &mut WorldMut) {
    let time_is_up = update(world, |State(scene): &mut State, world| {
        let Some(scene) = scene else { return false };
        scene.skips.retain(|&slot| is_present(world, slot));
        scene.ends.tick(world)
    });
    end_if_over(world, time_is_up);
}

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.section(Section::shared("scene", State::default()))
        .command::<Skip>("scene_skip")
        .on_tick(tick)
}
