//! The leash: a guest who strays is warned, and after a grace time brought back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Countdown, is_party_free,
    notice::{self, Occasion},
    policy, present, settings, update,
};
use crate::{
    base::Slot,
    game::{ActorId, GameBuilder, Section, World, WorldMut},
    replication::actors::distance,
};

/// What the leash is measured from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    /// The host's pawn.
    Host,
    /// The centre of all players' pawns.
    Centre,
}

/// How far guests may stray.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeashSettings {
    /// The radius, or none for no leash. 20 m by default.
    pub radius_cm: Option<f32>,
    /// What it is measured from. The host by default.
    pub anchor: Anchor,
    /// The time between the warning and being brought back. 5 s by default.
    pub grace_seconds: u16,
}

impl Default for LeashSettings {
    fn default() -> Self {
        Self { radius_cm: Some(2000.0), anchor: Anchor::Host, grace_seconds: 5 }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Warned(BTreeMap<Slot, Countdown>);

/// The seconds until the player in `slot` is brought back, if they are too far away.
pub fn warning(world: &World, slot: Slot) -> Option<u16> {
    world.get::<Warned>().0.get(&slot).map(Countdown::seconds_left)
}

/// The leash now, or none while it is off.
pub fn current(world: &World) -> Option<LeashSettings> {
    policy(world).leash(world).filter(|leash| leash.radius_cm.is_some())
}

/// The zone's leash or else the general one; none in solo play, scenes, dialogs, travel and battles.
pub fn default_leash(world: &World) -> Option<LeashSettings> {
    let settings = settings(world);
    (world.is_multiplayer() && is_party_free(world))
        .then(|| *settings.leash_by_zone.get(world.map()).unwrap_or(&settings.leash))
}

/// The guests who are too far away, each with their pawn and the pawn to bring them back to.
fn strays(world: &World, leash: LeashSettings) -> Option<Vec<(Slot, ActorId, ActorId)>> {
    let pawn = |slot| world.pawn_of(slot).and_then(|id| Some((slot, id, world.position(id)?)));
    let pawns: Vec<_> = present(world).filter_map(pawn).collect();
    let anchor = match leash.anchor {
        Anchor::Host => pawn(Slot::HOST)?.2,
        Anchor::Centre => std::array::from_fn(|axis| {
            pawns.iter().map(|(.., at)| at[axis]).sum::<f32>() / pawns.len() as f32
        }),
    };

    let radius = leash.radius_cm?;
    let (astray, near): (Vec<_>, Vec<_>) = pawns
        .into_iter()
        .partition(|&(slot, _, at)| slot != Slot::HOST && distance(at, anchor) > radius);
    let (_, beside, _) =
        near.into_iter().min_by(|a, b| distance(a.2, anchor).total_cmp(&distance(b.2, anchor)))?;
    Some(astray.into_iter().map(|(slot, pawn, _)| (slot, pawn, beside)).collect())
}

fn tick(world: &mut WorldMut) {
    let leash = current(world);
    let strays = leash.and_then(|leash| strays(world, leash)).unwrap_or_default();
    update(world, |Warned(warned): &mut Warned, _| {
        warned.retain(|slot, _| strays.iter().any(|(stray, ..)| stray == slot));
    });

    let Some(LeashSettings { grace_seconds, .. }) = leash else { return };
    for (slot, pawn, beside) in strays {
        if warning(world, slot).is_none() {
            notice::announce(world, Some(slot), &Occasion::Strayed { seconds: grace_seconds });
        }

        let time_is_up = update(world, |Warned(warned): &mut Warned, world| {
            warned.entry(slot).or_insert_with(|| Countdown::start(world, grace_seconds)).tick(world)
        });
        if time_is_up {
            world.edit::<Warned>().0.remove(&slot);
            policy(world).bring_back(world, pawn, beside);
            notice::announce(world, Some(slot), &Occasion::BroughtBack);
        }
    }
}

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.section(Section::shared("leash", Warned::default()).unsaved()).on_tick(tick)
}
