//! The games that one machine has, as it tells a host.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::version::{self, Build};
use crate::{
    base::{SessionError, Text, error::violation, limits},
    game::{Game, Lack},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct GameStamp {
    version: Text,
    fingerprint: u64,
    is_installed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Library {
    /// The program's own game in full, so that a refusal can say what differs.
    own: Build,
    /// By id, with the program's own game among them.
    games: BTreeMap<Text, GameStamp>,
}

impl Library {
    /// Of two games with one id, the first counts.
    pub fn new<'a>(
        own: &'a Game,
        others: impl Iterator<Item = &'a Game>,
        missing: &[String],
    ) -> Self {
        let mut games = BTreeMap::new();
        for game in [own].into_iter().chain(others) {
            games.entry(game.manifest().game_id.clone()).or_insert_with(|| GameStamp {
                version: game.manifest().version.clone(),
                fingerprint: game.fingerprint(),
                is_installed: missing.iter().all(|id| id != game.id()),
            });
        }
        Self { own: Build::of(own.manifest()), games }
    }

    pub fn check_size(&self) -> Result<(), SessionError> {
        if self.games.len() > limits::GAMES {
            return Err(violation(format_args!("more than {} games were named", limits::GAMES)));
        }
        Ok(())
    }

    pub fn own_id(&self) -> &str {
        &self.own.game_id
    }

    /// A program with one game has nothing to do in a party that plays another.
    pub fn has_one_game(&self) -> bool {
        self.games.len() <= 1
    }

    pub fn lack_of(&self, game: &Game) -> Option<Lack> {
        if game.is_none() {
            return None;
        }

        match self.games.get(&game.manifest().game_id) {
            None => Some(Lack::Game),
            Some(stamp) if stamp.fingerprint != game.fingerprint() => Some(Lack::Version),
            Some(stamp) => (!stamp.is_installed).then_some(Lack::Install),
        }
    }

    /// Says in words how this machine's copy of a game differs from the host's.
    pub fn check(&self, game: &Game) -> Result<(), SessionError> {
        let host = game.manifest();
        match self.games.get(&host.game_id).filter(|_| self.own.game_id != host.game_id) {
            Some(stamp) => version::check_fingerprint(
                (&host.version, game.fingerprint()),
                (&stamp.version, stamp.fingerprint),
            ),
            None if game.is_none() => Err(version::no_game()),
            None => version::check(&Build::of(host), &self.own),
        }
    }
}
