//! What `status`, `stats` and the logs print.

use std::{collections::BTreeMap, fmt, time::Duration};

use partyline_inspector::model::{Group, Model, describe_topic, units};
use partyline_net::{
    Lack, Lobby, Manifest, Player, Scope, Snapshot,
    trace::{Direction, Mark, Peer, Record, SocketSample, Topic, What},
};

/// Why a member is not in the party's game, in a few words.
pub fn describe_obstacle(lobby: &Lobby, player: &Player) -> Option<&'static str> {
    match player.lacks {
        Some(Lack::Version) => Some("Other version"),
        Some(Lack::Install) => Some("Not installed"),
        Some(_) => Some("Lacks the game"),
        None => lobby.is_waiting(player).then_some("Waiting for a seat"),
    }
}

pub(crate) fn status(
    snapshot: &Snapshot,
    model: &Model,
    traffic: SocketSample,
    game_lines: Vec<String>,
) -> String {
    let Some(lobby) = &snapshot.lobby else {
        return format!("State: {}. No game is running.", snapshot.state);
    };

    let phase = if lobby.playing { "playing" } else { "in the lobby" };
    let label = if lobby.label.is_empty() { "Solo play" } else { &lobby.label };
    let game = lobby.game.as_ref().map(|game| &game.name);
    let place = match game {
        Some(game) => format!("on {}", if lobby.map.is_empty() { game } else { &lobby.map }),
        None => "with no game".into(),
    };
    let seated = lobby.players.len();
    let observers = lobby.observers.len();

    let mut lines = vec![format!(
        "State: {}. {label}, {phase} {}. Players: {seated}/{}. Observers: {observers}.",
        snapshot.state, place, lobby.max_players
    )];
    for player in &lobby.players {
        let member = player
            .character
            .and_then(|id| snapshot.manifest.as_ref()?.character(id))
            .map(|character| format!(" as {}", character.name));

        let position =
            snapshot.world.as_ref().and_then(|world| world.position(world.pawn_of(player.slot)?));
        let place = position.map(|[x, y, z]| format!(" at {x:.0}, {y:.0}, {z:.0} cm"));
        let link = snapshot.ping_ms(player.slot).zip(snapshot.path(player.slot));
        let ping = link.map(|(ms, path)| format!(", {ms} ms, {path}"));
        let absence =
            (!player.is_present()).then(|| format!(", {:?}", player.presence).to_lowercase());

        let obstacle =
            describe_obstacle(lobby, player).map(|words| format!(", {}", words.to_lowercase()));

        lines.push(format!(
            "  slot {}: {}{}",
            player.slot,
            player.name,
            [member, place, ping, absence, obstacle].into_iter().flatten().collect::<String>()
        ));
    }

    for section in &snapshot.sections {
        let scope = match section.scope {
            Scope::Shared => "",
            Scope::PerPlayer => "  per-player",
            _ => "  host-only",
        };

        lines.push(format!(
            "  {:<16} revision {:<6} {:016x} {:>8}{scope}",
            section.name,
            section.revision,
            section.hash,
            units::bytes(section.bytes as f64)
        ));
    }

    let [sent, received] = [traffic.sent, traffic.received].map(|bytes| units::bytes(bytes as f64));
    let [out, into] = model.socket_rate().map(units::rate);
    let whose = if snapshot.slot.is_some() { "Now" } else { "The host now" };
    lines.push(format!("UDP: {sent} sent, {received} received. {whose}: {out} out, {into} in."));
    lines.extend(game_lines);
    lines.join("\n")
}

/// Bandwidth over a measured time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// How long was measured.
    pub time: Duration,
    /// The bytes sent and received for each section, and for everything else that had any.
    pub rows: BTreeMap<(Group, String), [u64; 2]>,
    /// The UDP payload bytes that this machine sent and received.
    pub udp: [u64; 2],
}

impl fmt::Display for Stats {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rates = |bytes: [u64; 2]| {
            bytes.map(|bytes| units::rate(bytes as f64 / self.time.as_secs_f64()))
        };
        writeln!(
            formatter,
            "{:<28} {:>11} {:>11}",
            format!("Over {:.1} s", self.time.as_secs_f64()),
            "sent",
            "received"
        )?;

        for ((group, name), bytes) in &self.rows {
            let [sent, received] = rates(*bytes);
            let group = format!("{group:?}").to_lowercase();
            writeln!(formatter, "{group:<9} {name:<18} {sent:>11} {received:>11}")?;
        }

        let [sent, received] = rates(self.udp);
        write!(formatter, "{:<28} {sent:>11} {received:>11}", "UDP on this machine")
    }
}

/// A `stats` that is under way.
pub(crate) struct Measurement {
    began: Duration,
    pub ends: Duration,
    traffic_before: SocketSample,
    rows: BTreeMap<(Group, String), [u64; 2]>,
}

impl Measurement {
    pub fn start(now: Duration, time: Duration, model: &Model, traffic: SocketSample) -> Self {
        let sections =
            model.whole_table().rows.into_iter().filter(|row| row.group == Group::Sections);
        Self {
            began: now,
            ends: now + time,
            traffic_before: traffic,
            rows: sections.map(|row| ((row.group, row.name), [0; 2])).collect(),
        }
    }

    pub fn add(&mut self, manifest: &Manifest, record: &Record) {
        let messages = match &record.what {
            What::Message(message) => std::slice::from_ref(message),
            What::Carried(carried) => &carried.as_messages(),
            What::Call(call) => &[call.as_message()],
            _ => &[],
        };
        for message in messages {
            let (group, name) = describe_topic(manifest, message.topic);
            self.rows.entry((group, name.into())).or_default()
                [usize::from(message.direction == Direction::Received)] += u64::from(message.bytes);
        }
    }

    pub fn finish(self, now: Duration, traffic: SocketSample) -> Stats {
        let udp = [
            traffic.sent - self.traffic_before.sent,
            traffic.received - self.traffic_before.received,
        ];
        Stats { time: now - self.began, rows: self.rows, udp }
    }
}

/// Which records are logged.
#[derive(Default)]
pub(crate) struct Logs {
    pub traffic: bool,
    pub corrections: bool,
}

impl Logs {
    pub fn line(&self, manifest: &Manifest, record: &Record) -> Option<String> {
        let text = match &record.what {
            What::Mark { mark: Mark::Correction(cm), .. } if self.corrections => {
                format!("correction of {cm:.1} cm")
            }
            What::Mark { peer: Some(Peer::Player(slot)), mark: Mark::Corrected { cm, .. } }
                if self.corrections =>
            {
                format!("correction of {cm:.1} cm in slot {slot}")
            }
            What::Mark { mark: Mark::Moved { cm, .. }, .. } if self.corrections => {
                format!("move by the host of {cm:.1} cm")
            }
            What::Revision(revision) if self.traffic => {
                let name = manifest.name_of(revision.section);
                let number = revision.revision;
                format!(
                    "section {name}, revision {number}: {} B raw, {} B encoded",
                    revision.raw_bytes, revision.encoded_bytes
                )
            }
            What::Message(message) if self.traffic && message.topic != Topic::Results => {
                let number = message.command?;
                let (_, name) = describe_topic(manifest, message.topic);
                let way = if message.direction == Direction::Sent { "to" } else { "from" };
                let peer = if let Peer::Player(slot) = message.peer {
                    format!("slot {slot}")
                } else {
                    "an observer".into()
                };
                format!("command {name}, number {number}, {way} {peer}: {} B", message.bytes)
            }
            _ => return None,
        };
        Some(format!("[{:.3}] {text}", record.at().as_secs_f64()))
    }
}
