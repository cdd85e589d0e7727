//! The game profiles that are built in.

use std::path::Path;

use partyline_lobby::Library;

const BUILT_IN: &[&str] = &[
    include_str!("../../assets/games/armagetron.toml"),
    include_str!("../../assets/games/bzflag.toml"),
    include_str!("../../assets/games/freeciv.toml"),
    include_str!("../../assets/games/freedoom.toml"),
    include_str!("../../assets/games/lan.toml"),
    include_str!("../../assets/games/minetest.toml"),
    include_str!("../../assets/games/openarena.toml"),
    include_str!("../../assets/games/openttd.toml"),
    include_str!("../../assets/games/supertuxkart.toml"),
    include_str!("../../assets/games/teeworlds.toml"),
    include_str!("../../assets/games/warzone2100.toml"),
    include_str!("../../assets/games/wesnoth.toml"),
];

/// The built-in game profiles, and the player's own under `home`.
pub fn library(home: &Path) -> Library {
    Library::load(home, BUILT_IN)
}
