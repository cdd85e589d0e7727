//! A session as seen from outside.

use std::{net::SocketAddr, time::Duration};

use crate::{
    base::{PlayerKey, SessionError, Text, limits},
    core::context::Context,
    link::Opened,
    protocol::{messages::Details, target::Target, version},
};

/// A link as repeated pings measured it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkQuality {
    /// The median round trip, in milliseconds.
    pub ping_ms: f32,
    /// The mean difference between one round trip and the next, in milliseconds.
    pub jitter_ms: f32,
    /// The share of recent pings that got no answer, in percent.
    pub loss_percent: f32,
}

/// What a host says of its session, and how well it can be reached.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Listing {
    /// The host's key.
    pub key: PlayerKey,
    /// The address that answered.
    pub address: SocketAddr,
    /// What to join.
    pub target: Target,
    /// The session's label.
    pub label: Text,
    /// The game's id.
    pub game_id: Text,
    /// The game's name.
    pub game_name: Text,
    /// The game's version.
    pub version: Text,
    /// The current map.
    pub map: Text,
    /// The names of the seated players.
    pub roster: Vec<Text>,
    /// The number of seats.
    pub max_players: u8,
    /// The number of observers.
    pub observers: u8,
    /// Whether the game has left the lobby.
    pub playing: bool,
    /// Whether a battle is on. A newcomer who is let in then watches until it ends.
    pub in_battle: bool,
    /// How long the session has run.
    pub running: Duration,
    /// The game's line of progress.
    pub score_line: Text,
    /// Whether joining takes a password.
    pub has_password: bool,
    /// Whether the host is a friend.
    pub is_friend: bool,
    /// The link to the host.
    pub quality: LinkQuality,
    /// Why this machine could only wait and chat there, until the party changes its game.
    pub lacks_game: Option<SessionError>,
    /// Why this machine cannot join there, the password aside.
    pub cannot_play: Option<SessionError>,
    /// Why this machine cannot observe there, the password aside.
    pub cannot_observe: Option<SessionError>,
}

fn check_game(details: &Details, context: &Context) -> Result<(), SessionError> {
    if !details.has_game {
        let can_wait = !context.other_games.is_empty() || !details.has_other_games;
        return if can_wait { Ok(()) } else { Err(version::no_game()) };
    }

    let ours = context.games().find(|game| details.game_id == game.id());
    let ours = ours.ok_or_else(|| version::other_game(&details.game_id))?;
    version::check_fingerprint(
        (&details.version, details.fingerprint),
        (&ours.manifest().version, ours.fingerprint()),
    )
}

impl Listing {
    /// Whether it answered through iroh. Its `address` then only stands for that connection.
    pub fn is_across_the_internet(&self) -> bool {
        crate::base::path::is_iroh_alias(self.address)
    }

    pub(crate) fn new(
        details: Details,
        host: &Opened,
        mut target: Target,
        context: &Context,
    ) -> Self {
        let lacks_game = check_game(&details, context).err();
        // A party takes those who lack its game, unless one of the two programs has no other.
        let is_a_party = details.has_other_games && !context.other_games.is_empty();
        let mismatch = lacks_game.clone().filter(|_| !is_a_party);
        target.key = Some(host.key);
        target.learn(&[host.address]);

        let short = |text: &Text| Text::cut(text, limits::LABEL_CHARS);
        Self {
            key: host.key,
            address: host.address,
            target,
            label: short(&details.label),
            game_id: short(&details.game_id),
            game_name: short(&details.game_name),
            version: short(&details.version),
            map: short(&details.map),
            roster: details.roster.iter().take(limits::PARTY.into()).map(short).collect(),
            max_players: details.max_players.min(limits::PARTY),
            observers: details.observers,
            playing: details.playing,
            in_battle: details.in_battle,
            running: Duration::from_secs(details.running_seconds),
            score_line: details.score_line,
            has_password: details.has_password,
            is_friend: false,
            quality: LinkQuality::default(),
            lacks_game,
            cannot_play: mismatch.or(details.cannot_play),
            cannot_observe: details.cannot_observe,
        }
    }

    /// A host of another protocol, which can say nothing but that.
    pub(crate) fn unintelligible(
        reason: SessionError,
        host: &Opened,
        target: Target,
        context: &Context,
    ) -> Self {
        let label = format!("Session at {}", host.address).into();
        let details = Details { label, game_name: "Unknown".into(), ..Details::default() };
        Self {
            cannot_play: Some(reason.clone()),
            lacks_game: Some(reason.clone()),
            cannot_observe: Some(reason),
            ..Self::new(details, host, target, context)
        }
    }
}
