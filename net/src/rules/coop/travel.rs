//! Travel: after a shared countdown the whole party moves, behind a loading screen.
//!
//! Only the host starts it; a guest raises a question for the host. Each machine's session reports
//! the zone loaded by itself, once the game has called
//! [`map_loaded`](crate::Session::map_loaded) if it [loads maps](crate::GameBuilder::loads_maps).

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    Countdown, dialog, is_present, name_of,
    notice::{self, Occasion},
    policy, scene, settings, update,
};
use crate::{
    base::{Slot, Text, codec::encode_own},
    game::{
        Command, CommandRules, GameBuilder, Player, Refusal, Role, Section, Sender, TypeIndex,
        World, WorldMut,
    },
    rules::battle,
};

/// How far a journey has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Leg {
    /// The guest in this slot is waiting for the host's yes or no.
    Asking(Slot),
    /// Everyone sees the countdown.
    Leaving,
    /// The zone has changed, and these players have loaded it.
    Loading(BTreeSet<Slot>),
}

/// The journey that is under way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Journey {
    /// Where to.
    pub zone: Text,
    /// How far it has come.
    pub leg: Leg,
    /// The time left for this leg.
    pub ends: Countdown,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State(Option<Journey>);

/// The host's yes or no to a guest's question. A no also calls off a countdown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decide(pub bool);

impl Command for Decide {
    fn validate(&self, world: &World, _: Sender) -> Result<(), Refusal> {
        let is_open = |journey: &Journey| {
            matches!((&journey.leg, self.0), (Leg::Asking(_), _) | (Leg::Leaving, false))
        };
        Refusal::unless(current(world).is_some_and(is_open), "Nobody is asking to travel.")
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        let Some(Journey { zone, .. }) = world.edit::<State>().0.take() else { return };
        if self.0 {
            set_out(world, zone);
        } else {
            notice::announce(world, None, &Occasion::TravelDeclined { zone });
        }
    }
}

/// A machine's word that it has this zone loaded.
#[derive(Serialize, Deserialize)]
pub(crate) struct Loaded(Text);

impl Command for Loaded {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        if let Some(Journey { zone, leg: Leg::Loading(loaded), .. }) = &mut world.edit::<State>().0
            && *zone == self.0
        {
            loaded.insert(sender.slot);
        }
    }
}

/// The report that the party is waiting for from this seat, if it is.
fn loading_report(world: &World, slot: Slot) -> Option<(TypeIndex, bytes::Bytes)> {
    waiting_for(world).find(|player| player.slot == slot)?;
    let command = world.game().expect::<Loaded>(Role::Command);
    Some((command, encode_own(&Loaded(world.map().into()))))
}

/// The journey that is under way.
pub fn current(world: &World) -> Option<&Journey> {
    world.get::<State>().0.as_ref()
}

/// Whether the loading screen is up.
pub fn is_loading(world: &World) -> bool {
    current(world).is_some_and(|journey| matches!(journey.leg, Leg::Loading(_)))
}

/// The players who have not loaded the zone yet.
pub fn waiting_for(world: &World) -> impl Iterator<Item = &Player> {
    let is_loading = |player: &Player| {
        matches!(
            current(world),
            Some(Journey { leg: Leg::Loading(loaded), .. }) if !loaded.contains(&player.slot)
        )
    };
    world
        .players()
        .iter()
        .filter(move |player| player.is_present() && !player.bot && is_loading(player))
}

/// Whether the player in `slot` can [`request`] a journey now. For a command's validator.
pub fn may_request(world: &World, slot: Slot) -> Result<(), Refusal> {
    Refusal::unless(
        dialog::current(world).is_none()
            && scene::current(world).is_none()
            && battle::current(world).is_none(),
        "The party is busy. Travel afterwards.",
    )?;

    match current(world).map(|journey| &journey.leg) {
        None => Ok(()),
        Some(Leg::Asking(_)) if policy(world).starts_travel(world, slot) => Ok(()),
        Some(Leg::Asking(asker)) => {
            Err(format!("{} has asked the host already.", name_of(world, *asker)).into())
        }
        Some(_) => Err("The party is travelling already.".into()),
    }
}

/// Starts a journey if the player in `slot` may, and otherwise asks the host.
pub fn request(world: &mut WorldMut, slot: Slot, zone: &str) {
    if policy(world).starts_travel(world, slot) {
        set_out(world, zone.into());
    } else {
        begin_leg(world, zone.into(), Leg::Asking(slot), settings(world).travel_question_seconds);
        let occasion = Occasion::TravelAsked { by: name_of(world, slot).into(), zone: zone.into() };
        notice::announce(world, None, &occasion);
    }
}

fn begin_leg(world: &mut WorldMut, zone: Text, leg: Leg, seconds: u16) {
    world.edit::<State>().0 = Some(Journey { zone, leg, ends: Countdown::start(world, seconds) });
}

fn set_out(world: &mut WorldMut, zone: Text) {
    match settings(world).travel_countdown_seconds {
        seconds @ 1.. if world.is_multiplayer() => begin_leg(world, zone, Leg::Leaving, seconds),
        _ => change_zone(world, zone),
    }
}

fn change_zone(world: &mut WorldMut, zone: Text) {
    world.set_map(&zone);
    begin_leg(
        world,
        zone.clone(),
        Leg::Loading(BTreeSet::new()),
        settings(world).travel_loading_seconds,
    );

    policy(world).arrive(world, &zone);
    world.request_save();
}

fn tick(world: &mut WorldMut) {
    let time_is_up = update(world, |State(journey): &mut State, world| {
        journey.as_mut().is_some_and(|journey| journey.ends.tick(world))
    });
    let Some(Journey { zone, leg, .. }) = current(world).cloned() else { return };
    let occasion = match leg {
        Leg::Leaving if time_is_up => return change_zone(world, zone),
        Leg::Asking(asker) if !is_present(world, asker) => None,
        Leg::Asking(_) if time_is_up => Some(Occasion::TravelDeclined { zone }),
        Leg::Loading(_) if waiting_for(world).next().is_none() => None,
        Leg::Loading(_) if time_is_up => Some(Occasion::LoadingTimedOut {
            names: waiting_for(world).map(|player| player.name.clone()).collect(),
        }),
        _ => return,
    };

    world.edit::<State>().0 = None;
    if let Some(occasion) = &occasion {
        notice::announce(world, None, occasion);
    }
}

pub(super) fn declare(mut game: GameBuilder) -> GameBuilder {
    game.hooks.loading_report = Some(loading_report);

    game.section(Section::shared("travel", State::default()))
        .command::<Decide>(
            CommandRules::new("travel_decide")
                .host_only("Only the host decides where the party goes."),
        )
        .command::<Loaded>("travel_loaded")
        .on_tick(tick)
}
