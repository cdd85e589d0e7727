//! What players can ask for.

mod interact;
mod party;
mod screens;

pub use interact::{Build, Use, is_within_reach, usable_near};
pub use party::{Equip, GiveOrder, StartBattle, SwitchLeader, TestPrompt, Travel, Worn};
use partyline_net::{CommandRules, GameBuilder, Refusal, Sender, World, battle, coop};
pub use screens::{Buy, EnterCode, LOCK, SHOP};

use crate::body::Body;

/// The sender's member, if it is free to act.
fn acting_body(world: &World, sender: Sender) -> Result<&Body, Refusal> {
    Refusal::unless(
        !coop::is_input_locked(world) && coop::dialog::current(world).is_none(),
        "Not now: the party is busy.",
    )?;
    Refusal::unless(battle::current(world).is_none(), "Not in the middle of a battle.")?;
    Refusal::unless(world.is_playing(), "The game has not started yet.")?;
    world
        .pawn_of_sender(sender)
        .and_then(|pawn| world.value(pawn))
        .ok_or_else(|| "You have no party member.".into())
}

pub(crate) fn declare(game: GameBuilder) -> GameBuilder {
    game.actor_command::<Use>("use")
        .actor_command::<GiveOrder>("order")
        .command::<Build>("build")
        .command::<Equip>("equip")
        .command::<SwitchLeader>("switch_leader")
        .command::<Travel>("travel_request")
        .command::<TestPrompt>("test_prompt")
        .command::<StartBattle>("start_battle")
        .command::<Buy>("buy")
        .command::<EnterCode>(CommandRules::new("enter_code").private())
}
