//! Declaring the kinds of actor, and the values that they carry.

use partyline_net::{ActorKind, GameBuilder, Reach};

use crate::{
    actors::{Bearing, Busy, Exposure, Hat, Held, LampPost, Lit, Opened, Origin, Roamer, Says},
    body::{Began, Body},
};

pub(crate) fn declare(game: GameBuilder) -> GameBuilder {
    game.actor_value::<Body>("body", Reach::Everyone)
        .actor_value::<Roamer>("roamer", Reach::Everyone)
        .actor_value::<Opened>("opened", Reach::Everyone)
        .actor_value::<Lit>("lit", Reach::Everyone)
        .actor_value::<Origin>("origin", Reach::FirstAppearance)
        .actor_value::<LampPost>("lamp_post", Reach::FirstAppearance)
        .actor_value::<Exposure>("exposure", Reach::OwnerOnly)
        .actor_value::<Busy>("busy", Reach::AllButOwner)
        .choice::<Held>("held")
        .choice::<Hat>("hat")
        .choice::<Bearing>("bearing")
        .actor(ActorKind::pawn::<Body>("member").priority(4.0))
        .actor(ActorKind::moving::<Roamer>("crab").relevant_within_cm(2400.0).priority(2.0))
        .actor(ActorKind::moving::<Roamer>("villager").relevant_within_cm(2400.0))
        .actor(ActorKind::moving::<Roamer>("person"))
        .actor(ActorKind::dormant("chest"))
        .actor(ActorKind::dormant("gate"))
        .actor(ActorKind::dormant("lamp_post"))
        .event::<Began>("began")
        .actor_message::<Says>("says")
}
