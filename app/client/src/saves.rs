//! A profile's saved games, by name.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use partyline_net::{
    Manifest, SaveError, SaveSlot, SaveSummary, Text, WorldOptions, files, limits,
};

use crate::Profile;

/// One line of the list.
#[derive(Clone)]
pub struct SavedGame {
    /// The name that the list shows.
    pub name: String,
    /// Where it is kept.
    pub slot: SaveSlot,
    /// The latest save, or why it cannot be read.
    pub latest: Result<SaveSummary, SaveError>,
    /// The save before that, if it can be read.
    pub previous: Option<SaveSummary>,
    /// When it was last saved.
    pub written: SystemTime,
}

/// One game's saves in one profile.
pub struct Saves {
    folder: PathBuf,
    game: Arc<Manifest>,
}

/// A name as part of a file's name.
fn plain(name: &str) -> String {
    let letters = name.trim().chars().map(|c| if c.is_alphanumeric() { c } else { '-' });
    letters.collect()
}

fn stem_for(name: &str) -> String {
    plain(&Text::cut(name, limits::NAME_CHARS)).to_lowercase()
}

fn previous_of(path: &Path) -> PathBuf {
    path.with_added_extension("previous")
}

impl Saves {
    /// The saves of this game in this profile.
    pub fn of(profile: &Profile, game: &Arc<Manifest>) -> Self {
        Self { folder: profile.folder().join("saves"), game: game.clone() }
    }

    /// The name of a new game that is given none.
    pub fn usual_name(&self) -> &str {
        &self.game.game_name
    }

    fn console_stem(&self) -> String {
        format!("{}-console", plain(&self.game.game_id))
    }

    /// A new game there moves the last one aside, to a name of its own.
    pub fn for_the_console(&self) -> SaveSlot {
        SaveSlot::file(self.folder.join(format!("{}.save", self.console_stem())))
    }

    /// A game that has a file of its own, with a number added if its name is taken.
    pub fn new_game(&self, name: &str) -> WorldOptions {
        let name = if Text::new(name).is_visible() { name } else { self.usual_name() };
        let stem = stem_for(name);
        let numbered = (2..).map(|number| format!("{stem}-{number}.save"));
        let path = std::iter::once(format!("{stem}.save"))
            .chain(numbered)
            .map(|file| self.folder.join(file))
            .find(|path| !path.exists() && !previous_of(path).exists());

        let mut world = WorldOptions::default();
        world.save = path.map(SaveSlot::file);
        world.name = Some(name.into());
        world
    }

    /// Every save's path, also of one that has only its previous file left, with the newest first.
    fn paths(&self) -> Vec<(SystemTime, PathBuf)> {
        let mut paths = BTreeSet::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(stem) = name.strip_suffix(".save.replaced") {
                // The first release kept a replaced game so, out of sight.
                let own = files::free_name(|number| {
                    self.folder.join(format!("{stem}-replaced-{number}.save"))
                });
                paths.extend(files::rename(&entry.path(), &own).ok().map(|()| own));
            } else if name.ends_with(".save") || name.ends_with(".save.previous") {
                paths.insert(self.folder.join(name.trim_end_matches(".previous")));
            }
        }

        let written = |path: &Path| {
            let about = path.metadata().or_else(|_| previous_of(path).metadata());
            about.and_then(|about| about.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
        };
        let mut paths: Vec<_> = paths.into_iter().map(|path| (written(&path), path)).collect();
        paths.sort_by(|a, b| b.cmp(a));
        paths
    }

    /// Gives none for another game's save.
    fn describe(&self, (written, path): (SystemTime, PathBuf)) -> Option<SavedGame> {
        let slot = SaveSlot::file(&path);
        let missing = || Err(SaveError::Unreadable("its file is missing".into()));
        let latest = slot.summary().transpose().unwrap_or_else(missing);
        let previous = slot.previous();
        let summary = latest.as_ref().ok().or(previous.as_ref());
        if summary.is_some_and(|summary| summary.game_id != self.game.game_id) {
            return None;
        }

        // The file's name tells apart games that were given the same one.
        let stem = path.file_stem()?.to_string_lossy();
        let given = summary.map(|summary| summary.name.as_str()).filter(|name| !name.is_empty());
        let given = given.unwrap_or(self.usual_name());
        let name = match stem.strip_prefix(&stem_for(given)) {
            Some(rest) => format!("{given}{}", rest.replace('-', " ")),
            None => Text::new(&stem).to_string(),
        };
        Some(SavedGame { name, slot, latest, previous, written })
    }

    /// The saves, newest first. Each is read only when it is reached.
    pub fn list(&self) -> impl Iterator<Item = SavedGame> {
        self.paths().into_iter().filter_map(|path| self.describe(path))
    }

    /// The one that the player last played from the window.
    pub fn latest(&self) -> Option<SavedGame> {
        let console = self.console_stem();
        let is_the_consoles = |path: &Path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&console))
        };
        let mut own = self.paths().into_iter().filter(|(_, path)| !is_the_consoles(path));
        own.find_map(|path| self.describe(path))
    }
}

#[cfg(test)]
mod tests {
    use partyline_net::{Game, Session, Settings};

    use super::*;

    #[test]
    fn every_game_is_listed_under_a_name_of_its_own() {
        let home = tempfile::tempdir().unwrap();
        let game = Game::builder("tide", "1").name("Tide").build().unwrap();
        let saves = Saves::of(&Profile::open(home.path(), None).unwrap(), game.manifest());
        let play = |world| Session::new(&game, Settings::new("Ash")).play_solo(world).unwrap();

        for name in ["Tide", "", "../Bo's: run"] {
            play(saves.new_game(name));
        }
        for _ in 0..2 {
            let mut world = WorldOptions::default();
            world.save = Some(saves.for_the_console());
            play(world);
        }
        fs::copy(saves.folder.join("tide.save"), saves.folder.join("tide.save.replaced")).unwrap();

        let names: BTreeSet<_> = saves.list().map(|save| save.name).collect();
        let expected =
            ["../Bo's: run", "Tide", "Tide 2", "Tide console", "Tide console 2", "Tide replaced 1"];
        assert_eq!(Vec::from_iter(names), expected);
    }
}
