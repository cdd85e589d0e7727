//! Lantern Harbour, Partyline's sample game: four friends relight a lighthouse.
//!
//! These are its rules alone. They use only the public API of `partyline-net`, and know nothing of
//! windows, sockets or threads.

mod actor_kinds;
pub mod actors;
mod ai;
pub mod body;
mod bot;
pub mod combat;
pub mod commands;
pub mod content;
pub mod ground;
pub mod heading;
mod roaming;
mod rules;
mod skirmish;
pub mod state;
mod story;
mod wall;

use partyline_net::{Game, GameBuilder, coop::CoopSettings};

use content::content;

pub use ai::sight::is_hidden_from;

/// The game's declarations, for a simulation to add to.
pub fn declarations() -> GameBuilder {
    let mut game = Game::builder("lantern-harbour", env!("CARGO_PKG_VERSION"))
        .name("Lantern Harbour")
        .loads_maps();
    let mut settings = CoopSettings::default();

    for member in &content().story.members {
        game = game.character(&member.name, &member.role);
    }

    for zone in &content().zones {
        game = game.map(&zone.name);
        if let Some(radius) = zone.leash_cm {
            settings.leash_by_zone.entry(zone.name.clone()).or_default().radius_cm = Some(radius);
        }
    }

    let parts = [state::declare, actor_kinds::declare, commands::declare, combat::declare];
    parts
        .iter()
        .fold(game.coop(settings, rules::Rules).helping(), |game, declare| declare(game))
        .on_start(rules::start)
        .on_tick(rules::tick)
        .score_line(story::score_line)
        .bot(bot::Player::new)
}

/// The game.
pub fn game() -> Game {
    declarations().build().expect("the game's declarations are tested")
}
