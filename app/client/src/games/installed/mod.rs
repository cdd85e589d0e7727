//! What is installed on this machine: the desktop's applications, Flatpaks and Steam's games.

mod desktop;
pub(super) mod flatpak;
pub(super) mod steam;

use std::path::PathBuf;

pub use desktop::find_icon;

/// A program that a player could add as a game.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Installed {
    /// Its name, for people.
    pub name: String,
    /// What starts it, as the first word of a profile's command.
    pub program: String,
    /// What that needs after it.
    pub arguments: Vec<String>,
    /// The variables that it is started with.
    pub env: Vec<(String, String)>,
    /// The folder that it is started in.
    pub folder: Option<String>,
    /// The name or the path of its icon.
    pub icon: Option<String>,
    /// Whether the system files it under games.
    pub is_a_game: bool,
    /// For a game that Steam's client starts: the folder that it is in.
    pub steam_folder: Option<PathBuf>,
}

impl Installed {
    /// The games by name, and then the other programs.
    pub fn list() -> Vec<Self> {
        let mut all = desktop::applications(&desktop::data_folders());
        all.extend(steam::games(&steam::installations()));
        all.sort_by_cached_key(|it| (!it.is_a_game, it.name.to_lowercase()));
        all
    }
}
