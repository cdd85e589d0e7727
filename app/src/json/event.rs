//! The events of `--json`, as the manual lists them.

use std::collections::BTreeMap;

use partyline_lobby::{GameProfile, LaunchNews, Output, Standing, Stats};
use partyline_net::{Event, Session, Slot, Text, battle::Kind, people::Person};
use serde::Serialize;

use super::{JsonError, rounded, status::Status};

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum JsonEvent<'a> {
    State {
        state: String,
    },
    Hosting {
        port: u16,
        invite: String,
        lan_only: bool,
    },
    Joined {
        slot: Slot,
        member: Option<&'a str>,
    },
    Observing,
    PlayerJoined {
        slot: Slot,
        name: &'a str,
    },
    PlayerLeft {
        slot: Slot,
        name: &'a str,
    },
    PlayerRenamed {
        slot: Slot,
        was: &'a str,
        name: &'a str,
    },
    Chat {
        slot: Slot,
        name: &'a str,
        text: &'a str,
        earlier: bool,
    },
    GameChanged {
        game: &'a str,
    },
    HostChanged {
        name: &'a str,
    },
    HostingOffered {
        name: &'a str,
    },
    Notice {
        text: Option<String>,
    },
    Answer {
        text: &'a str,
    },
    BattleShown {
        battle: u32,
        events: u32,
    },
    BattleEnded {
        battle: u32,
        outcome: &'a str,
    },
    Friends {
        people: Vec<JsonPerson<'a>>,
    },
    Invited {
        name: &'a str,
        tag: String,
        label: &'a str,
        game: Option<&'a str>,
    },
    InviteAccepted,
    Admission {
        visibility: &'static str,
        players: bool,
        observers: bool,
        password: bool,
    },
    Games {
        games: Vec<JsonGame<'a>>,
        problems: Vec<String>,
    },
    RoundBegan {
        round: u32,
    },
    RoundEnded {
        round: u32,
    },
    Launch {
        slot: Slot,
        name: &'a str,
        standing: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cause: Option<String>,
        #[serde(flatten)]
        failure: Option<LaunchFailure<'a>>,
    },
    Closing {
        seconds: u64,
    },
    PrivateLan {
        address: std::net::Ipv4Addr,
        host: std::net::Ipv4Addr,
    },
    GameAddress {
        ports: BTreeMap<&'a str, String>,
    },
    BugReport {
        folder: String,
    },
    Saved,
    Status(Status<'a>),
    Stats {
        seconds: f64,
        rows: Vec<StatsRow<'a>>,
        udp_sent: u64,
        udp_received: u64,
    },
    Error(JsonError),
    Summary {
        udp_sent: u64,
        udp_received: u64,
    },
}

#[derive(Serialize)]
pub(super) struct LaunchFailure<'a> {
    message: &'a str,
    output: &'a [Text],
}

#[derive(Serialize)]
pub(super) struct JsonPerson<'a> {
    name: &'a str,
    tag: String,
    standing: String,
    online: bool,
    doing: &'a str,
    joinable: bool,
    invited: bool,
}

#[derive(Serialize)]
pub(super) struct JsonGame<'a> {
    id: &'a str,
    name: &'a str,
    installed: bool,
}

#[derive(Serialize)]
pub(super) struct StatsRow<'a> {
    name: &'a str,
    group: String,
    sent: u64,
    received: u64,
}

fn person(person: &Person) -> JsonPerson<'_> {
    JsonPerson {
        name: &person.name,
        tag: person.id.tag(),
        standing: format!("{:?}", person.standing).to_lowercase(),
        online: person.is_online,
        doing: &person.doing,
        joinable: person.session.is_some(),
        invited: person.is_invited,
    }
}

fn game(game: &GameProfile) -> JsonGame<'_> {
    JsonGame { id: game.id(), name: game.name(), installed: game.check_installed(true).is_ok() }
}

impl<'a> JsonEvent<'a> {
    /// Gives none for an output that scripts are not told of.
    pub fn of(output: &'a Output, session: &'a Session) -> Option<Self> {
        Some(match output {
            Output::Answer(text) => Self::Answer { text },
            Output::Status(snapshot, text) => Self::Status(Status::of(snapshot, text)),
            Output::People(people) => Self::Friends { people: people.iter().map(person).collect() },
            Output::Games(library) => Self::Games {
                games: library.profiles().iter().map(game).collect(),
                problems: {
                    let faults = library.profiles().iter().filter_map(GameProfile::fault);
                    library.problems().iter().chain(faults).map(ToString::to_string).collect()
                },
            },
            Output::Launch(LaunchNews::Began(round)) => Self::RoundBegan { round: *round },
            Output::Launch(LaunchNews::Ended(round)) => Self::RoundEnded { round: *round },
            Output::Launch(LaunchNews::Player(slot, name, standing)) => {
                let failure = match standing {
                    Standing::Failed { why, output } => {
                        Some(LaunchFailure { message: why, output })
                    }
                    _ => None,
                };
                let cause = match standing {
                    Standing::Stalled(stall) => Some(stall.to_string()),
                    _ => None,
                };
                Self::Launch { cause, slot: *slot, name, standing: standing.word(), failure }
            }
            Output::Closing(time) => Self::Closing { seconds: time.as_secs() },
            Output::Notice(text) => Self::Notice { text: Some(text.to_string()) },
            Output::ProfileOffered(_) => Self::Notice { text: output.describe() },
            Output::BugReport(folder) => Self::BugReport { folder: folder.display().to_string() },
            Output::PrivateLan(address) => Self::PrivateLan {
                address: *address,
                host: partyline_net::private_lan::address_of(Slot::HOST),
            },
            Output::GameAddresses(addresses) => {
                let ports = addresses.iter().map(|(name, at)| (name.as_str(), at.to_string()));
                Self::GameAddress { ports: ports.collect() }
            }
            Output::Stats(stats) => Self::of_stats(stats),
            Output::Refused(error) => Self::Error(error.into()),
            Output::Event(Event::Notice(_) | Event::RolledBack) => {
                Self::Notice { text: output.describe() }
            }
            Output::Event(event) => Self::of_event(event, session)?,
            _ => return None,
        })
    }

    fn of_stats(stats: &'a Stats) -> Self {
        let rows = stats.rows.iter().map(|((group, name), &[sent, received])| StatsRow {
            name,
            group: format!("{group:?}").to_lowercase(),
            sent,
            received,
        });

        let [udp_sent, udp_received] = stats.udp;
        let seconds = rounded(stats.time.as_secs_f64());
        Self::Stats { seconds, rows: rows.collect(), udp_sent, udp_received }
    }

    fn of_event(event: &'a Event, session: &'a Session) -> Option<Self> {
        Some(match event {
            Event::State(state) => Self::State { state: state.to_string() },
            Event::Hosting { port, invite } => Self::Hosting {
                port: *port,
                invite: invite.to_string(),
                lan_only: invite.is_lan_only(),
            },
            Event::Joined { slot, character } => {
                let member = character.and_then(|id| session.game().manifest().character(id));
                Self::Joined { slot: *slot, member: member.map(|member| member.name.as_str()) }
            }
            Event::Observing => Self::Observing,
            Event::PlayerJoined { slot, name } => Self::PlayerJoined { slot: *slot, name },
            Event::PlayerLeft { slot, name, .. } => Self::PlayerLeft { slot: *slot, name },
            Event::PlayerRenamed { slot, was, name } => {
                Self::PlayerRenamed { slot: *slot, was, name }
            }
            Event::Chat { slot, name, text } => {
                Self::Chat { slot: *slot, name, text, earlier: false }
            }
            Event::EarlierChat { slot, name, text } => {
                Self::Chat { slot: *slot, name, text, earlier: true }
            }
            Event::GameChanged(game) => Self::GameChanged { game },
            Event::HostChanged(name) => Self::HostChanged { name },
            Event::HostingOffered(name) => Self::HostingOffered { name },
            &Event::BattleShown { battle, events } => Self::BattleShown { battle, events },
            Event::Battle(event) if event.kind == Kind::Ended => {
                Self::BattleEnded { battle: event.battle, outcome: &event.label }
            }
            Event::Invited(invitation) => Self::Invited {
                name: &invitation.name,
                tag: invitation.from.tag(),
                label: &invitation.label,
                game: invitation.game.as_deref(),
            },
            Event::InviteAccepted(_) => Self::InviteAccepted,
            Event::AdmissionChanged => {
                let lobby = session.snapshot().lobby?;
                Self::Admission {
                    visibility: lobby.visibility.word(),
                    players: lobby.open_to_players,
                    observers: lobby.open_to_observers,
                    password: lobby.has_password,
                }
            }
            Event::Saved => Self::Saved,
            Event::Error(error) | Event::HostChangeFailed(error) => Self::Error(error.into()),
            _ => return None,
        })
    }
}
