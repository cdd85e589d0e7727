//! The reply to `status`.

use std::collections::BTreeMap;

use partyline_net::{Lobby, PartyGame, Player, Scope, SectionStatus, Slot, Snapshot, battle::Mode};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Status<'a> {
    players: Vec<JsonPlayer<'a>>,
    observers: usize,
    sections: BTreeMap<String, Section>,
    state: String,
    game: Option<&'a str>,
    games: Vec<JsonPartyGame<'a>>,
    max_players: Option<u8>,
    map: Option<&'a str>,
    playing: bool,
    visibility: Option<&'static str>,
    saving: bool,
    battle: Option<Battle<'a>>,
    text: &'a str,
}

#[derive(Serialize)]
struct JsonPartyGame<'a> {
    id: &'a str,
    name: &'a str,
    max_players: u8,
    lacking: &'a [Slot],
}

#[derive(Serialize)]
struct JsonPlayer<'a> {
    slot: Slot,
    name: &'a str,
    member: Option<&'a str>,
    present: bool,
    ready: bool,
    spectating: bool,
    has_game: bool,
    waiting: bool,
    suggests: Option<&'a str>,
    position: Option<[f32; 3]>,
    ping_ms: Option<u16>,
    path: Option<&'static str>,
}

#[derive(Serialize)]
struct Section {
    revision: u64,
    hash: String,
    bytes: usize,
    scope: &'static str,
}

#[derive(Serialize)]
struct Battle<'a> {
    encounter: &'a str,
    mode: Mode,
    events: u32,
    hash: String,
}

fn player<'a>(player: &'a Player, snapshot: &'a Snapshot) -> JsonPlayer<'a> {
    let member = || Some(snapshot.manifest.as_ref()?.character(player.character?)?.name.as_str());
    let world = snapshot.world.as_ref();
    // The path to the host is this machine's own.
    let guest = if player.slot == Slot::HOST { snapshot.slot } else { Some(player.slot) };
    JsonPlayer {
        slot: player.slot,
        name: &player.name,
        member: member(),
        present: player.is_present(),
        ready: player.ready,
        spectating: player.spectating,
        has_game: player.has_game(),
        waiting: snapshot.lobby.as_ref().is_some_and(|lobby| lobby.is_waiting(player)),
        suggests: player.suggestion.as_deref(),
        position: world.and_then(|world| world.position(world.pawn_of(player.slot)?)),
        ping_ms: snapshot.ping_ms(player.slot),
        path: guest.and_then(|slot| snapshot.path(slot)).map(partyline_net::Path::word),
    }
}

fn party_game(game: &PartyGame) -> JsonPartyGame<'_> {
    JsonPartyGame {
        id: &game.id,
        name: &game.name,
        max_players: game.max_players,
        lacking: &game.lacking,
    }
}

fn section(section: &SectionStatus, own_slot: Option<Slot>) -> (String, Section) {
    // Each player's copy is a section of its own, so equal names always mean the same section.
    let (name, scope) = match (section.scope, own_slot) {
        (Scope::PerPlayer, Some(slot)) => (format!("{}@{slot}", section.name), "per_player"),
        (Scope::HostOnly, _) => (section.name.to_string(), "host_only"),
        _ => (section.name.to_string(), "shared"),
    };

    let hash = format!("{:016x}", section.hash);
    (name, Section { revision: section.revision, hash, bytes: section.bytes, scope })
}

impl<'a> Status<'a> {
    pub fn of(snapshot: &'a Snapshot, text: &'a str) -> Self {
        let lobby = snapshot.lobby.as_deref();
        let players = lobby.iter().flat_map(|lobby| &lobby.players);
        Self {
            players: players.map(|seated| player(seated, snapshot)).collect(),
            observers: lobby.map_or(0, |lobby| lobby.observers.len()),
            sections: snapshot.sections.iter().map(|held| section(held, snapshot.slot)).collect(),
            state: snapshot.state.to_string(),
            game: lobby.map(Lobby::game_id),
            games: lobby.iter().flat_map(|lobby| &lobby.games).map(party_game).collect(),
            max_players: lobby.map(|lobby| lobby.max_players),
            map: lobby.map(|lobby| lobby.map.as_str()),
            playing: lobby.is_some_and(|lobby| lobby.playing),
            visibility: lobby.map(|lobby| lobby.visibility.word()),
            saving: snapshot.saving,
            battle: snapshot.battle.as_ref().map(|view| Battle {
                encounter: &view.battle.encounter,
                mode: view.battle.mode,
                events: view.battle.events,
                hash: format!("{:016x}", view.battle.hash()),
            }),
            text,
        }
    }
}
