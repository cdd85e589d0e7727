//! What players can ask for.

mod interact;
mod party;
mod screens;

use partyline_net::{CommandRules, GameBuilder};

pub use interact::{Build, Use, is_within_reach, usable_near};
pub use party::{Equip, GiveOrder, StartBattle, SwitchLeader, TestPrompt, Travel, Worn};
pub use screens::{Buy, EnterCode, LOCK, SHOP};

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
