//! The JSON that scripts read. Fields are only ever added.

use partyline_lobby::{LaunchNews, Output, Standing};
use partyline_net::{
    CharacterId, Event, Listing, Manifest, Scope, Session, SessionError, Snapshot, battle::Kind,
    people::Person,
};
use serde_json::{Map, Value, json};

use crate::{lifetime::Lifetime, print, print_error};

pub fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1000.0).round() / 1000.0
}

fn print_event(lifetime: &Lifetime, event: &str, fields: Value) {
    let mut line = Map::from_iter([
        ("event".into(), event.into()),
        ("t".into(), rounded(lifetime.elapsed().as_secs_f64()).into()),
    ]);
    line.extend(fields.as_object().cloned().unwrap_or_default());
    print(Value::Object(line));
}

pub fn error(error: &SessionError) -> Value {
    json!({ "code": error.code(), "message": error.to_string() })
}

fn member(manifest: &Manifest, character: Option<CharacterId>) -> Option<&str> {
    Some(&manifest.character(character?)?.name)
}

fn status(snapshot: &Snapshot, text: &str) -> Value {
    let players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players).map(|player| {
        json!({
            "slot": player.slot.number(),
            "name": player.name.as_str(),
            "member": snapshot.manifest.as_ref().and_then(|manifest| member(manifest, player.character)),
            "present": player.is_present(),
            "ready": player.ready,
            "spectating": player.spectating,
            "position": snapshot.world.as_ref().and_then(|world| world.position(world.pawn_of(player.slot)?)),
            "ping_ms": snapshot.ping_ms(player.slot),
        })
    });
    let sections = snapshot.sections.iter().map(|section| {
        // Each player's copy is a section of its own, so equal names always mean the same section.
        let (name, scope) = match (section.scope, snapshot.slot) {
            (Scope::PerPlayer, Some(slot)) => (format!("{}@{slot}", section.name), "per_player"),
            (Scope::HostOnly, _) => (section.name.to_string(), "host_only"),
            _ => (section.name.to_string(), "shared"),
        };
        (name, json!({ "revision": section.revision, "hash": format!("{:016x}", section.hash), "bytes": section.bytes, "scope": scope }))
    });
    json!({
        "players": players.collect::<Vec<_>>(),
        "observers": snapshot.lobby.as_ref().map_or(0, |lobby| lobby.observers.len()),
        "sections": sections.collect::<Map<_, _>>(),
        "state": snapshot.state.to_string(),
        "game": snapshot.manifest.as_ref().map(|manifest| manifest.game_id.as_str()),
        "map": snapshot.lobby.as_ref().map(|lobby| lobby.map.as_str()),
        "playing": snapshot.lobby.as_ref().is_some_and(|lobby| lobby.playing),
        "visibility": snapshot.lobby.as_ref().map(|lobby| lobby.visibility.word()),
        "saving": snapshot.saving,
        "battle": snapshot.battle.as_ref().map(|view| json!({
            "encounter": view.battle.encounter.as_str(),
            "mode": view.battle.mode,
            "events": view.battle.events,
            "hash": format!("{:016x}", view.battle.hash()),
        })),
        "text": text,
    })
}

fn person(person: &Person) -> Value {
    json!({
        "name": person.name.as_str(),
        "tag": person.id.tag(),
        "standing": format!("{:?}", person.standing).to_lowercase(),
        "online": person.is_online,
        "doing": person.doing.as_str(),
        "joinable": person.session.is_some(),
        "invited": person.is_invited,
    })
}

pub fn print_output(lifetime: &Lifetime, output: &Output, session: &Session) {
    let (event, fields) = match output {
        Output::Log(line) => return print_error(line),
        Output::Answer(text) => ("answer", json!({ "text": text })),
        Output::Status(snapshot, text) => ("status", status(snapshot, text)),
        Output::People(people) => {
            ("friends", json!({ "people": Value::from_iter(people.iter().map(person)) }))
        }
        Output::Games(library) => {
            let game = |game: &partyline_lobby::GameProfile| json!({ "id": game.id(), "name": game.name(), "installed": game.check_installed(true).is_ok() });
            let problems = library.problems().iter().map(ToString::to_string);
            (
                "games",
                json!({ "games": Value::from_iter(library.profiles().iter().map(game)), "problems": Value::from_iter(problems) }),
            )
        }
        Output::Launch(LaunchNews::Began(number)) => ("round_began", json!({ "round": number })),
        Output::Launch(LaunchNews::Ended(number)) => ("round_ended", json!({ "round": number })),
        Output::Launch(LaunchNews::Player(slot, name, standing)) => {
            let mut fields = json!({ "slot": slot.number(), "name": name.as_str(), "standing": standing.word() });
            if let Standing::Failed { why, output: lines } = standing {
                fields["message"] = why.as_str().into();
                fields["output"] = lines.iter().map(|line| line.as_str()).collect();
                print_event(lifetime, "notice", json!({ "text": output.describe() }));
            }
            ("launch", fields)
        }
        Output::Closing(time) => ("closing", json!({ "seconds": time.as_secs() })),
        Output::Notice(text) => ("notice", json!({ "text": text.as_str() })),
        Output::BugReport(folder) => ("bug_report", json!({ "folder": folder.to_string_lossy() })),
        Output::GameAddresses(addresses) => {
            let ports =
                addresses.iter().map(|(name, address)| (name.clone(), address.to_string().into()));
            ("game_address", json!({ "ports": Map::from_iter(ports) }))
        }
        Output::Stats(stats) => {
            let row = |((group, name), [sent, received]): (&(_, _), &[u64; 2])| json!({ "name": name, "group": format!("{group:?}").to_lowercase(), "sent": sent, "received": received });
            let rows: Vec<_> = stats.rows.iter().map(row).collect();
            (
                "stats",
                json!({ "seconds": rounded(stats.time.as_secs_f64()), "rows": rows, "udp_sent": stats.udp[0], "udp_received": stats.udp[1] }),
            )
        }
        Output::Refused(cause) | Output::Event(Event::Error(cause)) => ("error", error(cause)),
        Output::Event(event) => match event {
            Event::State(state) => ("state", json!({ "state": state.to_string() })),
            Event::Hosting { port, invite } => (
                "hosting",
                json!({ "port": port, "invite": invite.to_string(), "lan_only": invite.is_lan_only() }),
            ),
            Event::Joined { slot, character } => (
                "joined",
                json!({ "slot": slot.number(), "member": member(session.game().manifest(), *character) }),
            ),
            Event::Observing => ("observing", json!({})),
            Event::PlayerJoined { slot, name } => {
                ("player_joined", json!({ "slot": slot.number(), "name": name.as_str() }))
            }
            Event::PlayerLeft { slot, name, .. } => {
                ("player_left", json!({ "slot": slot.number(), "name": name.as_str() }))
            }
            Event::Chat { slot, text, .. } => {
                ("chat", json!({ "slot": slot.number(), "text": text.as_str() }))
            }
            Event::Notice(_) | Event::RolledBack => {
                ("notice", json!({ "text": output.describe() }))
            }
            Event::BattleShown { battle, events } => {
                ("battle_shown", json!({ "battle": battle, "events": events }))
            }
            Event::Battle(event) if event.kind == Kind::Ended => {
                ("battle_ended", json!({ "battle": event.battle, "outcome": event.label.as_str() }))
            }
            Event::Invited(invitation) => (
                "invited",
                json!({ "name": invitation.name.as_str(), "tag": invitation.from.tag(), "label": invitation.label.as_str() }),
            ),
            Event::InviteAccepted(_) => ("invite_accepted", json!({})),
            Event::AdmissionChanged => {
                let Some(lobby) = session.snapshot().lobby else { return };
                (
                    "admission",
                    json!({ "visibility": lobby.visibility.word(), "players": lobby.open_to_players, "observers": lobby.open_to_observers, "password": lobby.has_password }),
                )
            }
            Event::Saved => ("saved", json!({})),
            _ => return,
        },
        _ => return,
    };
    print_event(lifetime, event, fields);
}

pub fn print_summary(lifetime: &Lifetime, session: &Session) {
    let traffic = session.traffic();
    print_event(
        lifetime,
        "summary",
        json!({ "udp_sent": traffic.sent, "udp_received": traffic.received }),
    );
}

pub fn listing(listing: &Listing) -> Value {
    json!({
        "label": listing.label.as_str(),
        "game": listing.game_id.as_str(),
        "map": listing.map.as_str(),
        "players": listing.roster.len(),
        "max_players": listing.max_players,
        "ping_ms": rounded(listing.quality.ping_ms),
        "joinable": listing.cannot_play.is_none(),
        "reason": listing.cannot_play.as_ref().map(SessionError::code),
        "address": listing.address.to_string(),
        "password": listing.has_password,
        "in_battle": listing.in_battle,
        "friend": listing.is_friend,
        "roster": listing.roster.iter().map(|name| name.as_str()).collect::<Vec<_>>(),
        "running_s": listing.running.as_secs(),
        "score": listing.score_line.as_str(),
        "jitter_ms": rounded(listing.quality.jitter_ms),
        "loss_percent": rounded(listing.quality.loss_percent),
    })
}
