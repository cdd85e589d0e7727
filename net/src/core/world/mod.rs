//! The game as its authority runs it. Solo play and hosting share this type; a host only
//! passes on what it puts in `outgoing`.

pub(crate) mod autosave;
mod battles;
mod publish;
mod time;

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Event, WorldOptions,
    context::{BEAT, Context},
    party::seats::Seats,
};
use crate::{
    base::{PlayerKey, SessionError, Slot, Text, interval::Interval, limits},
    game::{Bot, Game, Presence, TICK, TypeIndex, TypeKind},
    protocol::lobby::Lobby,
    replication::{
        Authority, Commit, Outcome,
        actors::{InputQueue, Motion},
        save::{self, Bans, Claimed, SaveData, SavedAccess, SavedSeat, Writer},
    },
    trace::{BattleNote, Ran, Viewpoint, What},
};
use autosave::{Autosave, save_error};

/// What guests must be told, in order.
pub(crate) enum Outgoing {
    Commit(Commit),
    Lobby(Lobby),
    Chat { slot: Slot, name: Text, text: Text },
    Notice(Option<Slot>, Text),
    Saving,
    SaveEnded { worked: bool },
}

/// What a save says of the session that wrote it.
#[derive(Default)]
pub(crate) struct LastSession {
    pub host_key: Option<PlayerKey>,
    /// While hosting, these two are the running session's, for the next save.
    pub access: SavedAccess,
    pub bans: Bans,
    pub port: Option<u16>,
    pub playing: bool,
    pub seats: Vec<SavedSeat>,
}

pub(crate) struct HostedWorld {
    pub authority: Authority,
    pub seats: Seats,
    /// Its players and map are filled in by [`Self::publish_lobby`].
    pub lobby: Lobby,
    pub inputs: BTreeMap<Slot, InputQueue>,
    pub motion: Motion,
    pub battles: battles::Battles,
    pub outgoing: Vec<Outgoing>,
    pub autosave: Option<Autosave>,
    pub last_session: LastSession,
    pub is_multiplayer: bool,
    pub pause_wanted: bool,
    /// The save's name.
    name: Text,
    /// It stays set if the game's tick panics, and keeps the half-changed world out of the save.
    is_mid_tick: bool,
    bots: BTreeMap<Slot, Box<dyn Bot>>,
    local_commands: u64,
    oversized: BTreeSet<TypeIndex>,
    /// The share of a section that the sweep has earned the right to check.
    sweep_credit: f64,
    ticks: Interval,
    beats: Interval,
}

impl HostedWorld {
    pub fn open(
        context: &mut Context,
        options: &WorldOptions,
        claimed: Claimed,
    ) -> Result<Self, SessionError> {
        let Claimed { data: saved, lock } = claimed;
        let game = context.game.clone();
        let (authority, foreign) = match saved.as_ref().zip(options.save.as_ref()) {
            Some((data, slot)) => {
                save::restore(&game, data).map_err(|cause| save_error(slot, cause))?
            }
            None => {
                let seed = options.seed.unwrap_or_else(|| context.random.next_u64());
                (Authority::start(&game, seed, starting_map(&game, options)?), Vec::new())
            }
        };
        for section in foreign.iter().map(|section| &section.name).collect::<BTreeSet<_>>() {
            context.notice(format!(
                "The save has a section `{section}` that this version of the game does not know. It is kept as it is."
            ));
        }
        let name = match &saved {
            Some(data) => data.name.clone(),
            None => Text::cut(options.name.as_deref().unwrap_or_default(), limits::LABEL_CHARS),
        };

        let autosave = options
            .save
            .clone()
            .map(|slot| Autosave::new(Writer::new(slot, saved.is_none(), lock), foreign, context));

        let last_session = saved.map(|d| LastSession {
            host_key: d.host_key(),
            port: d.port,
            playing: d.playing,
            seats: d.seats,
            access: d.access,
            bans: d.bans,
        });

        let mut hosted = Self {
            authority,
            seats: Seats::new(game.manifest().clone()),
            lobby: Lobby::solo(),
            inputs: BTreeMap::new(),
            motion: Motion::default(),
            battles: Default::default(),
            outgoing: Vec::new(),
            autosave,
            last_session: last_session.unwrap_or_default(),
            is_multiplayer: false,
            pause_wanted: false,
            name,
            is_mid_tick: false,
            bots: BTreeMap::new(),
            local_commands: 0,
            oversized: BTreeSet::new(),
            sweep_credit: 0.0,
            ticks: Interval::new(TICK, context.now),
            beats: Interval::new(BEAT, context.now),
        };

        hosted.seats.remember(&hosted.last_session.seats);
        hosted.seats.seat(context.settings.key(), &context.name(), None, limits::PLAYERS);
        hosted.make_present(Slot::HOST, false);
        hosted.present(context);
        Ok(hosted)
    }

    /// Makes this world the one that the game sees.
    pub fn present(&mut self, context: &mut Context) {
        self.publish_lobby(context);
        context.restart_trace(Viewpoint::Host, context.game.manifest().clone());
        if let Some(battle) = self.battles.playback.tip() {
            context.record(What::Battle(Box::new(BattleNote::shown(&battle))));
        }

        self.motion.record_all(&self.authority.world, context.now);
        let owners = self.lobby.players.iter().map(|player| Some(player.key)).chain([None]);
        for change in owners.flat_map(|owner| self.authority.baselines(owner)).collect::<Vec<_>>() {
            self.note_revision(context, &change, None, true);
        }
    }

    /// Holds the seats that the save names, for guests who may be waiting for this host's return.
    pub fn restore_seats(&mut self, context: &mut Context) {
        let held: Vec<_> =
            self.last_session.seats.iter().filter(|seat| seat.held).cloned().collect();
        self.lobby.playing |= self.last_session.playing && !held.is_empty();
        if held.iter().any(|seat| !seat.bot)
            && self.last_session.host_key != Some(context.settings.key())
        {
            context.notice("Another profile hosted this save, so guests who are waiting for it will not come back by themselves.");
        }

        for seat in held {
            let new_bot = context.game.hooks().bot.as_ref().filter(|_| seat.bot);
            if seat.bot == new_bot.is_some() && self.seats.restore(&seat, self.lobby.max_players) {
                match new_bot {
                    Some(new_bot) => {
                        drop(self.bots.insert(seat.slot, new_bot(context.random.next_u64())));
                    }
                    None => {
                        self.seats.hold(seat.slot, context.now + context.settings.reconnect_time);
                    }
                }
            }
        }
    }

    /// Saves soon, so that a host that is killed knows who to expect back.
    pub fn request_save(&mut self) {
        if let Some(autosave) = &mut self.autosave {
            autosave.request();
        }
    }

    pub fn make_present(&mut self, slot: Slot, bot: bool) {
        if let Some(player) = self.seats.get_mut(slot) {
            player.presence = Presence::Present;
            player.bot = bot;
            player.ready |= bot || slot == Slot::HOST;
        }
    }

    /// Call after any change to the seats, the lobby or what is pretended.
    pub fn publish_lobby(&mut self, context: &mut Context) {
        let world = &mut self.authority.world;
        world.playing = self.lobby.playing;
        world.multiplayer = context.pretend.multiplayer.unwrap_or(self.is_multiplayer);
        world.authority = context.pretend.authority.unwrap_or(true);
        world.pretends_company = context.pretend.multiplayer == Some(true);
        self.lobby.in_battle = self.battles.fighters.is_some();
        self.seats.cast(self.battles.fighters.as_deref());
        self.lobby.map = world.map.clone();

        let before = std::mem::replace(&mut self.lobby.players, self.seats.players().to_vec());
        if context.lobby.as_deref() == Some(&self.lobby) {
            return;
        }

        self.remember_access();
        self.bots.retain(|&slot, _| self.lobby.player(slot).is_some_and(|player| player.bot));
        self.authority.set_players(&self.lobby.players);
        context.set_lobby(Some(self.lobby.clone()));
        self.outgoing.push(Outgoing::Lobby(self.lobby.clone()));

        let newcomers =
            self.lobby.players.iter().filter(|p| before.iter().all(|old| old.key != p.key));
        for key in newcomers.map(|player| player.key).collect::<Vec<_>>() {
            for change in self.authority.baselines(Some(key)) {
                self.note_revision(context, &change, None, true);
            }
        }

        let commit = self.authority.commit();
        self.publish(context, commit);
    }

    /// Has a change saved, so that a host that is killed does not come back more open.
    fn remember_access(&mut self) {
        let access = SavedAccess {
            visibility: self.lobby.visibility,
            has_password: self.lobby.has_password,
            label: self.lobby.label.clone(),
            max_players: self.lobby.max_players,
        };
        if self.is_multiplayer && self.last_session.access != access {
            self.last_session.access = access;
            self.request_save();
        }
    }

    pub fn add_bot(
        &mut self,
        context: &mut Context,
        key: Option<PlayerKey>,
    ) -> Result<Slot, SessionError> {
        let game = context.game.clone();
        let new_bot = game
            .hooks()
            .bot
            .as_ref()
            .ok_or_else(|| SessionError::invalid("This game has no bot."))?;

        let key = key.unwrap_or_else(|| PlayerKey::from_bytes(context.random.bytes()));
        let slot =
            self.seats.seat(key, "Bot", None, self.lobby.max_players).ok_or(SessionError::Full)?;
        self.make_present(slot, true);
        self.bots.insert(slot, new_bot(context.random.next_u64()));
        self.publish_lobby(context);
        Ok(slot)
    }

    pub fn run(
        &mut self,
        context: &mut Context,
        slot: Slot,
        number: u64,
        index: TypeIndex,
        bytes: &[u8],
    ) -> Outcome {
        let commit = self.authority.run(slot, number, index, bytes);
        let outcome = commit.cause.as_ref().map_or(Ok(()), |cause| cause.outcome.clone());
        let is_local = slot == Slot::HOST || self.bots.contains_key(&slot);
        context.record(What::Ran(Ran {
            sender: slot,
            number,
            command: index,
            refusal: outcome.as_ref().err().map(|refusal| refusal.reason().into()),
            private: context
                .game
                .manifest()
                .get(index)
                .is_none_or(|info| info.kind != TypeKind::Command),
            payload: is_local.then(|| bytes::Bytes::copy_from_slice(bytes)),
        }));

        self.publish(context, commit);
        outcome
    }

    /// Runs a command of the hosting player or of one of its bots.
    pub fn run_local(
        &mut self,
        context: &mut Context,
        slot: Slot,
        index: TypeIndex,
        bytes: &[u8],
    ) -> Outcome {
        self.local_commands += 1;
        self.run(context, slot, self.local_commands, index, bytes)
    }

    pub fn chat(&mut self, context: &mut Context, slot: Slot, text: Text) {
        let name = self.lobby.player(slot).map(|player| player.name.clone()).unwrap_or_default();
        context.emit(Event::Chat { slot, name: name.clone(), text: text.clone() });
        self.outgoing.push(Outgoing::Chat { slot, name, text });
    }

    pub fn notify(&mut self, context: &mut Context, to: Option<Slot>, text: Text) {
        if to.is_none_or(|slot| slot == Slot::HOST) {
            context.emit(Event::Notice(text.clone()));
        }
        self.outgoing.push(Outgoing::Notice(to, text));
    }

    /// Starts a save, and says whether there is anywhere to save to.
    pub fn save(&mut self, context: &mut Context) -> bool {
        let Some(autosave) = self.autosave.as_mut().filter(|_| !self.is_mid_tick) else {
            return false;
        };

        let seats = self.seats.to_saved();
        let port = self.last_session.port;
        let playing = self.lobby.playing;
        autosave.start(
            SaveData {
                seats,
                port,
                playing,
                access: self.last_session.access.clone(),
                bans: self.last_session.bans.clone(),
                name: self.name.clone(),
                ..save::capture(&self.authority)
            },
            context,
        );

        self.outgoing.push(Outgoing::Saving);
        true
    }

    /// Saves one last time, with no seat held, and returns the save in progress.
    pub fn close(mut self, context: &mut Context) -> Option<Autosave> {
        for slot in Slot::all().skip(1) {
            self.seats.free(slot);
        }
        self.last_session.bans = Bans::default();
        self.save(context);
        self.autosave.filter(Autosave::is_saving)
    }
}

fn starting_map<'a>(game: &'a Game, options: &'a WorldOptions) -> Result<&'a str, SessionError> {
    let maps = game.maps();
    let Some(wanted) = &options.map else { return Ok(maps.first().map_or("", |map| map)) };
    match maps.iter().find(|map| map.to_lowercase() == wanted.trim().to_lowercase()) {
        Some(map) => Ok(map),
        None if maps.is_empty() => Ok(wanted),
        None => Err(SessionError::invalid(format!(
            "There is no map called {wanted}. The maps are: {}.",
            maps.join(", ")
        ))),
    }
}
