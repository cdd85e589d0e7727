//! The state that a launched game's players share: one round, and how each of them stands in it.

use partyline_net::{
    Command, DeclareError, Game, Player, PlayerKey, Refusal, Section, Sender, Session,
    SessionError, Slot, Snapshot, Text, World, WorldMut,
};
use serde::{Deserialize, Serialize};

use super::{Choice, Stall, profile::Port};
use crate::GameProfile;

pub(super) const OUTPUT_LINES: usize = 8;
pub(super) const OUTPUT_CHARS: usize = 200;

/// How one player stands with a launched game.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Standing {
    /// It is not installed on their machine.
    Missing,
    /// Their game waits for the host's, or has not reached it yet.
    Launching,
    /// They are in it: a guest's game has had traffic both ways lately.
    Playing,
    /// Their game has ended.
    Out,
    /// Their game could not start, or ended badly.
    Failed {
        /// What happened.
        why: Text,
        /// The last lines that it printed. Others get them only if the player shares them.
        output: Vec<Text>,
    },
    /// Their game has been asked to end, and is taking its time.
    Closing,
    /// Their game is running, and is silent or gets no answer.
    Stalled(Stall),
    /// The game needs a private LAN, which their machine cannot have.
    NoLan,
}

impl Standing {
    /// A stable word for scripts, such as `launching`.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Launching => "launching",
            Self::Playing => "playing",
            Self::Closing => "closing",
            Self::Out => "out",
            Self::Failed { .. } => "failed",
            Self::Stalled(stall) if stall.is_silent() => "silent",
            Self::Stalled(_) => "unanswered",
            Self::NoLan => "no_lan",
        }
    }

    /// Whether the player is part of the round that is on.
    pub fn is_in(&self) -> bool {
        matches!(self, Self::Launching | Self::Playing | Self::Closing | Self::Stalled(_))
    }

    /// Whether the player's machine cannot run the game at all.
    pub fn is_unable(&self) -> bool {
        matches!(self, Self::Missing | Self::NoLan)
    }
}

/// Something that happened to a launched game. Everyone in the session hears it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LaunchNews {
    /// The round with this number, from 1, began.
    Began(u32),
    /// It ended, and everyone is back in the lobby.
    Ended(u32),
    /// The player in this slot, of this name, now stands like this.
    Player(Slot, Text, Standing),
}

impl std::fmt::Display for LaunchNews {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Began(number) => write!(formatter, "Round {number} begins."),
            Self::Ended(number) => write!(formatter, "Round {number} is over."),
            Self::Player(_, name, Standing::Missing) => {
                write!(formatter, "{name} does not have the game installed.")
            }
            Self::Player(_, name, Standing::NoLan) => {
                write!(
                    formatter,
                    "{name}'s machine cannot have the private LAN that this game needs."
                )
            }
            Self::Player(_, name, standing @ Standing::Stalled(stall)) => {
                write!(formatter, "{name} is {}. {stall}", standing.word())
            }
            Self::Player(_, name, Standing::Failed { why, output }) => {
                write!(formatter, "{name}'s launch failed. {why}")?;
                output.iter().try_for_each(|line| write!(formatter, "\n  | {line}"))
            }
            Self::Player(_, name, standing) => write!(formatter, "{name} is {}.", standing.word()),
        }
    }
}

/// How far a round has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// No round is on.
    #[default]
    Lobby,
    /// The host's game does not listen yet.
    Launching,
    /// The host's game listens, and guests may launch theirs.
    Open,
    /// The host's game is ending. Guests' games run on, to hear its last words.
    Closing,
}

/// The round, as every player has it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// Counts the session's rounds.
    pub number: u32,
    /// Random, since a host that restarts counts from 1 again.
    pub id: u64,
    /// How far it has come.
    pub phase: Phase,
    /// How many players it began with.
    pub players: u8,
    /// What the host has chosen. A guest takes only values that its own profile lists.
    pub options: Vec<Choice>,
    /// Once it is open: the number of each port on the host's machine.
    pub ports: Vec<u16>,
    /// Once it is open: whether the host's game is on the private LAN.
    pub is_private: bool,
    /// By key, since a seat can change hands. They stay after the round, to show how it went.
    standings: Vec<(PlayerKey, Standing)>,
}

impl Round {
    /// The round in a snapshot, if its session is of a launched game.
    pub fn of(snapshot: &Snapshot) -> Option<&Self> {
        snapshot.world.as_ref()?.try_get()
    }

    /// Whether a round is on, and not yet closing.
    pub fn is_being_played(&self) -> bool {
        matches!(self.phase, Phase::Launching | Phase::Open)
    }

    /// How this player stands in it.
    pub fn standing(&self, player: &Player) -> Option<&Standing> {
        self.standings.iter().find(|(key, _)| *key == player.key).map(|(_, standing)| standing)
    }

    /// What the host chose for an option.
    pub fn choice(&self, option: &str) -> Option<&Choice> {
        self.options.iter().find(|choice| choice.name == option)
    }

    pub(super) fn set(&mut self, choice: Choice) {
        if let Some(old) = self.options.iter_mut().find(|old| old.name == choice.name) {
            *old = choice;
        }
    }
}

/// A player's own word on their game, in the round with this id.
#[derive(Serialize, Deserialize)]
pub(super) struct Report(pub u64, pub Option<Standing>);

impl Command for Report {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        let is_short = |lines: &[Text]| {
            lines.len() <= OUTPUT_LINES
                && lines.iter().all(|line| line.chars().count() <= OUTPUT_CHARS)
        };
        Refusal::unless(
            !matches!(&self.1, Some(Standing::Failed { output, .. }) if !is_short(output)),
            "That report is too long.",
        )
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        let round = world.get::<Round>();
        let Self(id, standing) = self;
        let is_about_installing = standing.as_ref().is_none_or(Standing::is_unable);
        let has_failed =
            |standing: Option<&Standing>| matches!(standing, Some(Standing::Failed { .. }));
        let before = world.player(sender.slot).and_then(|player| round.standing(player));
        let adds_to_a_failure = has_failed(before) && has_failed(standing.as_ref());

        // One that crossed the end of its round is no longer news.
        let is_current = round.id == id && (round.phase != Phase::Lobby || adds_to_a_failure);
        if is_about_installing || is_current {
            set_standing(world, sender.slot, standing);
        }
    }
}

fn set_standing(world: &mut WorldMut, slot: Slot, standing: Option<Standing>) {
    let is_news = |player: &&Player| world.get::<Round>().standing(player) != standing.as_ref();
    let Some(Player { key, name, .. }) = world.player(slot).filter(is_news).cloned() else {
        return;
    };

    let others: Vec<_> =
        world.players().iter().map(|player| player.key).filter(|other| *other != key).collect();
    let standings = &mut world.edit::<Round>().standings;
    standings.retain(|(other, _)| others.contains(other));

    if let Some(standing) = standing {
        standings.push((key, standing.clone()));
        world.send_to_all(&LaunchNews::Player(slot, name, standing));
    }
}

/// Everyone who is here, is ready and has the game is in the new round.
pub(super) fn begin(world: &mut WorldMut) -> Round {
    let has_it =
        |player: &&Player| !world.get::<Round>().standing(player).is_some_and(Standing::is_unable);
    let slots: Vec<_> = world
        .players()
        .iter()
        .filter(|player| player.is_present() && player.ready)
        .filter(has_it)
        .map(|player| player.slot)
        .collect();

    let id = world.random("rounds").next_u64();
    let round = world.edit::<Round>();
    round.number += 1;
    round.id = id;
    round.phase = Phase::Launching;
    round.players = slots.len() as u8;
    round.standings.retain(|(_, standing)| standing.is_unable());

    let began = LaunchNews::Began(round.number);
    world.send_to_all(&began);
    for slot in slots {
        set_standing(world, slot, Some(Standing::Launching));
    }
    world.get::<Round>().clone()
}

pub(super) fn end(world: &mut WorldMut) {
    let is_in =
        |player: &&Player| world.get::<Round>().standing(player).is_some_and(Standing::is_in);
    for slot in world.players().iter().filter(is_in).map(|player| player.slot).collect::<Vec<_>>() {
        set_standing(world, slot, Some(Standing::Out));
    }

    let round = world.edit::<Round>();
    round.phase = Phase::Lobby;

    let ended = LaunchNews::Ended(round.number);
    world.send_to_all(&ended);
}

/// As host, sets one option. The others keep their values, or get their defaults.
pub(crate) fn choose(
    session: &Session,
    profile: &GameProfile,
    choice: Option<(&str, &str)>,
) -> Result<(), SessionError> {
    let choice = choice.map(|(name, value)| profile.check_option(name, value)).transpose()?;
    let defaults: Vec<_> = profile.options.iter().map(|it| profile.default_choice(it)).collect();
    session.change_world(|world| {
        let round = world.edit::<Round>();
        if round.phase != Phase::Lobby {
            return Err(SessionError::Invalid("Options are chosen between rounds.".into()));
        }

        let kept = |default: Choice| round.choice(&default.name).cloned().unwrap_or(default);
        round.options = defaults.into_iter().map(kept).collect();
        if let Some(choice) = choice {
            round.set(choice);
        }
        Ok(())
    })?
}

pub(super) fn declare(
    id: &str,
    name: &str,
    version: &str,
    max_players: u8,
    ports: &[Port],
) -> Result<Game, DeclareError> {
    let options = |world: &World| {
        let chosen =
            world.get::<Round>().options.iter().map(|it| format!("{} {}", it.label, it.shown));
        chosen.collect::<Vec<_>>().join(", ")
    };
    let game = Game::builder(id, version)
        .name(name)
        .max_players(max_players)
        .launched()
        // A running game is a process on the host's machine.
        .hands_over_when(|world| world.get::<Round>().phase == Phase::Lobby && !world.is_playing())
        .section(Section::shared("round", Round::default()).unsaved())
        .command::<Report>("report")
        .event::<LaunchNews>("launch")
        .score_line(options);
    ports.iter().fold(game, |game, port| game.port(&port.name, port.protocol)).build()
}
