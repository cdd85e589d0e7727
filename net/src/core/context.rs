//! What every part of the core shares: the time, the local player, and the way out to the game.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;

use super::{Departure, Event, Pretend, Settings, State};
use crate::{
    base::{Random, SessionError, Slot, Text, limits},
    game::{Bot, Controls, Game, GameEvent, Player, Presence, TypeIndex, World},
    protocol::{library::Library, lobby::Lobby},
    replication::actors::ActorChange,
    rules::battle::{
        self, BattleDef,
        playback::{Arrived, Playback},
    },
    trace::{Trace, TracedGames},
};

/// How often links are sampled and slow chores are done.
pub(crate) const BEAT: Duration = Duration::from_millis(250);

pub(crate) struct Context {
    /// The game of the session that is running, which is `own_game` unless another was chosen.
    pub game: Game,
    pub own_game: Game,
    pub other_games: Vec<Game>,
    /// The ids of those that are not installed.
    pub missing_games: Vec<String>,
    /// Counts the changes to those two, for whoever has to tell the party.
    pub library_serial: u64,
    pub settings: Settings,
    pub now: Duration,
    pub random: Random,
    pub state: State,
    pub events: VecDeque<Event>,
    /// The size of the game's own events among them.
    pub event_bytes: usize,
    pub trace: Trace,
    pub traced_games: TracedGames,
    pub attribution: super::recording::TrafficAttribution,
    pub lobby: Option<Arc<Lobby>>,
    pub guest_links: [Option<super::snapshot::GuestLink>; limits::PARTY as usize],
    pub pretend: Pretend,
    /// The movement input that the local player holds.
    pub input: Bytes,
    pub bot: Option<Box<dyn Bot>>,
    pub is_loading_map: bool,
    /// A report that a zone is loaded takes a round trip to show, so it is not sent on every tick.
    report_zone_at: Duration,
    /// Counts on across sessions, so that no two commands share an id.
    pub commands_forwarded: u64,
    /// Whether the game has anything new to look at.
    pub changed: bool,
    #[cfg(feature = "online")]
    pub contacts: super::friends::Contacts,
    #[cfg(feature = "online")]
    pub internet: crate::protocol::relay::InternetSettings,
}

impl Context {
    pub fn new(game: &Game, settings: Settings, seed: u64) -> Self {
        Self {
            game: game.clone(),
            own_game: game.clone(),
            other_games: Vec::new(),
            missing_games: Vec::new(),
            library_serial: 0,
            now: Duration::ZERO,
            random: Random::new(seed, "session"),
            state: State::Idle,
            events: VecDeque::new(),
            event_bytes: 0,
            trace: Trace::new(game.manifest().clone(), settings.trace_bytes),
            traced_games: TracedGames::new(game),
            attribution: Default::default(),
            lobby: None,
            guest_links: Default::default(),
            #[cfg(feature = "online")]
            internet: Default::default(),
            pretend: Pretend::default(),
            input: Bytes::new(),
            bot: None,
            is_loading_map: false,
            report_zone_at: Duration::ZERO,
            commands_forwarded: 0,
            changed: false,
            #[cfg(feature = "online")]
            contacts: Default::default(),
            settings: settings.bounded(),
        }
    }

    pub fn games(&self) -> impl Iterator<Item = &Game> {
        [&self.own_game].into_iter().chain(&self.other_games)
    }

    pub fn game_with_id(&self, id: &str) -> Option<&Game> {
        self.games().chain([Game::none()]).find(|game| game.id() == id)
    }

    pub fn require_game(&self, id: &str) -> Result<Game, SessionError> {
        let unknown = || format!("There is no game `{}`.", Text::cut(id, limits::LABEL_CHARS));
        self.game_with_id(id).cloned().ok_or_else(|| SessionError::invalid(unknown()))
    }

    /// The game that is running stays as it was, also if its profile has been changed or removed.
    pub fn library(&self) -> Library {
        let running = Some(&self.game).filter(|game| !game.is_none());
        let others = running.into_iter().chain(&self.other_games);
        Library::new(&self.own_game, others, &self.missing_games)
    }

    pub fn runs_own_game(&self) -> bool {
        self.game.manifest().game_id == self.own_game.manifest().game_id
    }

    pub fn name(&self) -> Text {
        Text::name(&self.settings.name)
    }

    pub fn emit(&mut self, event: Event) {
        event.log();

        if self.events.len() >= limits::QUEUED_EVENTS {
            // Change notes go first: the snapshot says as much, and results must not be lost.
            self.events.retain(|event| {
                !matches!(event, Event::SectionChanged(_) | Event::ActorChanged(..))
            });

            let excess = self.events.len().saturating_sub(limits::QUEUED_EVENTS / 2);
            if excess > 0 {
                tracing::warn!(
                    "the game is not draining its events; the oldest {excess} were dropped"
                );
                self.events.drain(..excess);
            }
        }

        self.events.push_back(event);
        self.changed = true;
    }

    pub fn notice(&mut self, text: impl AsRef<str>) {
        self.emit(Event::Notice(Text::new(text)));
    }

    pub fn emit_game_event(&mut self, index: TypeIndex, bytes: Bytes) {
        self.event_bytes += bytes.len();
        if self.event_bytes > limits::QUEUED_BYTES {
            tracing::warn!("the game is not draining its events; those from the host were dropped");
            self.events.retain(|event| !matches!(event, Event::Game(_)));
            self.event_bytes = bytes.len();
        }

        let event = GameEvent { game: self.game.clone(), index, bytes };
        let notice = self.game.hooks().notice_text.and_then(|text_of| text_of(&event));
        self.emit(notice.map_or(Event::Game(event), Event::Notice));
    }

    /// Asks the game to load a map, if it is one that wants to be asked.
    pub fn load_map(&mut self, map: Text) {
        if self.game.hooks().loads_maps {
            self.is_loading_map = true;
            self.emit(Event::LoadMap(map));
        }
    }

    pub fn emit_actor_change(&mut self, change: ActorChange) {
        self.emit(match change {
            ActorChange::Appeared(id) => Event::ActorAppeared(id),
            ActorChange::Value(id, index) => {
                Event::ActorChanged(id, self.game.name_of(index).into())
            }
            ActorChange::Gone(id) => Event::ActorGone(id),
        });
    }

    /// Takes a new lobby. Joins and leaves are derived from it, so every machine tells the same ones.
    pub fn set_lobby(&mut self, lobby: Option<Lobby>) {
        if self.lobby.as_deref() == lobby.as_ref() {
            return;
        }

        let before = self.lobby.take();
        let after = lobby.map(Arc::new);
        self.lobby.clone_from(&after);
        self.record_names(before.as_deref());
        self.emit(Event::LobbyChanged);

        let Some(before) = before else {
            self.guest_links = Default::default();
            return;
        };

        let Some(after) = after else {
            self.guest_links = Default::default();
            return;
        };

        if before.admission() != after.admission() {
            tracing::debug!(
                visibility = ?after.visibility,
                players = after.open_to_players,
                observers = after.open_to_observers,
                has_password = after.has_password,
                "who may join has changed"
            );
            self.emit(Event::AdmissionChanged);
        }

        let me = self.settings.key();
        let only_in = |lobby: &Lobby, other: &Lobby| -> Vec<Player> {
            let in_other =
                |p: &Player| other.players.iter().any(|o| o.key == p.key && o.is_present());
            lobby
                .players
                .iter()
                .filter(|p| p.is_present() && p.key != me && !in_other(p))
                .cloned()
                .collect()
        };

        for Player { slot, name, key, .. } in only_in(&before, &after) {
            let held =
                after.players.iter().any(|p| p.key == key && p.presence != Presence::Present);
            let how = if held { Departure::Dropped } else { Departure::Left };
            self.emit(Event::PlayerLeft { slot, name, how });
        }

        for Player { slot, name, .. } in only_in(&after, &before) {
            self.emit(Event::PlayerJoined { slot, name });
        }

        for Player { slot, name, key, .. } in &after.players {
            if let Some(old) = before.player_with(*key).filter(|old| old.name != *name) {
                let was = old.name.clone();
                self.emit(Event::PlayerRenamed { slot: *slot, was, name: name.clone() });
            }
        }
    }

    /// Plays a battle on and tells the game. Gives what began to play, each with its rate.
    pub fn play_battle(&mut self, playback: &mut Playback, world: &World) -> Vec<(Arrived, f32)> {
        if BattleDef::of(world.game()).is_none() {
            return Vec::new();
        }

        let begun =
            playback.advance(self.now, f32::from(battle::settings(world).fastest_percent) / 100.0);
        for (Arrived { battle, event, .. }, _) in &begun {
            let shown = Event::BattleShown { battle: battle.number, events: battle.events };
            self.emit(event.clone().map_or(shown, Event::Battle));
        }
        begun
    }

    /// What the local seat does on this tick: the bot's choice, or the input held.
    pub fn local_controls(&mut self, world: &World, slot: Slot) -> Controls {
        let mut controls = Controls::new(&self.game);
        let is_own = self.runs_own_game();
        if let Some(bot) = self.bot.as_mut().filter(|_| is_own) {
            bot.play(world, slot, &mut controls);
        } else {
            controls.input = Some(self.input.clone());
        }

        let report = self.game.hooks().loading_report.and_then(|report| report(world, slot));
        match report.filter(|_| !self.is_loading_map) {
            Some(report) if self.now >= self.report_zone_at => {
                self.report_zone_at = self.now + Duration::from_secs(2);
                controls.commands.push(report);
            }
            Some(_) => {}
            None => self.report_zone_at = Duration::ZERO,
        }
        controls
    }
}
