//! Reading saves of format 1.

use serde::{Deserialize, Serialize};

use super::{Bans, SaveData, SavedAccess, SavedSeat, SavedSection, format::SavedActor};
use crate::base::{Text, Visibility};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Guard {
    Open,
    Password,
    Private,
    PrivateWithPassword,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Save {
    game_id: Text,
    map: Text,
    score_line: Text,
    tick: u32,
    seed: u64,
    streams: Vec<(String, u128)>,
    sections: Vec<SavedSection>,
    next_actor: u32,
    actors: Vec<SavedActor>,
    playing: bool,
    port: Option<u16>,
    seats: Vec<SavedSeat>,
    guard: Guard,
    bans: Bans,
}

impl From<Save> for SaveData {
    fn from(old: Save) -> Self {
        let access = SavedAccess {
            // It does not say whether friends could come in, so they cannot.
            visibility: match old.guard {
                Guard::Open | Guard::Password => Visibility::Public,
                Guard::Private | Guard::PrivateWithPassword => Visibility::InviteOnly,
            },
            has_password: matches!(old.guard, Guard::Password | Guard::PrivateWithPassword),
            ..SavedAccess::default()
        };

        Self {
            game_id: old.game_id,
            map: old.map,
            score_line: old.score_line,
            tick: old.tick,
            seed: old.seed,
            streams: old.streams,
            sections: old.sections,
            next_actor: old.next_actor,
            actors: old.actors,
            playing: old.playing,
            port: old.port,
            seats: old.seats,
            access,
            bans: old.bans,
            name: Text::default(),
            actor_values: Vec::new(),
        }
    }
}
