//! The game as its authority runs it. Solo play and hosting are the same stage; a host only
//! passes on what it puts in `outgoing`.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    Event, Lobby, SessionError, WorldOptions,
    autosave::{Autosave, save_error},
    context::{BEAT, Context, Metronome},
    seats::Seats,
};
use crate::{
    Bot, Controls, PlayerKey, Presence, Scope, Slot, TICK, Text, TypeIndex, codec,
    game::Audience,
    limits,
    replication::{
        Authority, Change, Commit, Outcome,
        actors::{InputQueue, Motion},
    },
    save::{self, Claimed, SaveData, SavedDoor, SavedSeat, Writer},
    trace::{Mark, Revision, Viewpoint, What},
};

/// What guests must be told, in order.
pub(crate) enum Outgoing {
    Commit(Commit),
    Lobby(Lobby),
    Chat(Slot, Text),
    Notice(Option<Slot>, Text),
    Saving,
    SaveEnded { worked: bool },
}

/// What a save says of the session that wrote it.
#[derive(Default)]
pub(crate) struct LastSession {
    pub host_key: Option<PlayerKey>,
    /// While hosting, this is the running session's, for the next save.
    pub door: SavedDoor,
    pub port: Option<u16>,
    pub playing: bool,
    pub seats: Vec<SavedSeat>,
}

pub(crate) struct Stage {
    pub authority: Authority,
    pub seats: Seats,
    /// Its players and map are filled in by [`Self::publish_lobby`].
    pub lobby: Lobby,
    pub inputs: BTreeMap<Slot, InputQueue>,
    pub motion: Motion,
    pub outgoing: Vec<Outgoing>,
    pub autosave: Option<Autosave>,
    pub last_session: LastSession,
    pub hosted: bool,
    pub pause_wanted: bool,
    bots: BTreeMap<Slot, Box<dyn Bot>>,
    local_commands: u64,
    oversized: BTreeSet<TypeIndex>,
    /// The share of a section that the sweep has earned the right to check.
    sweep_credit: f64,
    ticks: Metronome,
    beats: Metronome,
}

impl Stage {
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
        let autosave = options
            .save
            .clone()
            .map(|slot| Autosave::new(Writer::new(slot, saved.is_none(), lock), foreign, context));
        let last_session = saved.map(|d| LastSession {
            host_key: d.host_key(),
            port: d.port,
            playing: d.playing,
            seats: d.seats,
            door: d.door,
        });
        let mut stage = Self {
            authority,
            seats: Seats::new(game.manifest().clone()),
            lobby: Lobby::solo(),
            inputs: BTreeMap::new(),
            motion: Motion::default(),
            outgoing: Vec::new(),
            autosave,
            last_session: last_session.unwrap_or_default(),
            hosted: false,
            pause_wanted: false,
            bots: BTreeMap::new(),
            local_commands: 0,
            oversized: BTreeSet::new(),
            sweep_credit: 0.0,
            ticks: Metronome::new(TICK, context.now),
            beats: Metronome::new(BEAT, context.now),
        };
        stage.seats.remember(&stage.last_session.seats);
        stage.seats.seat(context.settings.key(), &context.name(), None, limits::PLAYERS);
        stage.make_present(Slot::HOST, false);
        stage.present(context);
        Ok(stage)
    }

    /// Makes this stage the one that the game sees.
    pub fn present(&mut self, context: &mut Context) {
        self.publish_lobby(context);
        context.trace.restart(Viewpoint::Host, context.game.manifest().clone(), context.now);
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
                        drop(self.bots.insert(seat.slot, new_bot(context.random.next_u64())))
                    }
                    None => {
                        self.seats.hold(seat.slot, context.now + context.settings.reconnect_time)
                    }
                }
            }
        }
    }

    /// Saves soon, so that a host that is killed knows who to expect back.
    pub fn request_save(&mut self) {
        self.autosave.iter_mut().for_each(Autosave::request);
    }

    pub fn make_present(&mut self, slot: Slot, bot: bool) {
        if let Some(player) = self.seats.get_mut(slot) {
            (player.presence, player.bot) = (Presence::Present, bot);
            player.ready |= bot || slot == Slot::HOST;
        }
    }

    /// Call after any change to the seats, the lobby or what is pretended.
    pub fn publish_lobby(&mut self, context: &mut Context) {
        let world = &mut self.authority.world;
        world.playing = self.lobby.playing;
        world.multiplayer = context.pretend.multiplayer.unwrap_or(self.hosted);
        world.authority = context.pretend.authority.unwrap_or(true);
        self.lobby.map = world.map.clone();
        let before = std::mem::replace(&mut self.lobby.players, self.seats.players().to_vec());
        if context.lobby.as_deref() == Some(&self.lobby) {
            return;
        }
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
        context.emit_chat(slot, text.clone());
        self.outgoing.push(Outgoing::Chat(slot, text));
    }

    pub fn notify(&mut self, context: &mut Context, to: Option<Slot>, text: Text) {
        if to.is_none_or(|slot| slot == Slot::HOST) {
            context.emit(Event::Notice(text.clone()));
        }
        self.outgoing.push(Outgoing::Notice(to, text));
    }

    pub fn publish(&mut self, context: &mut Context, commit: Commit) {
        let cause = commit.cause.as_ref().map(|cause| (cause.slot, cause.command));
        let own_key = context.settings.key();
        for change in &commit.changes {
            self.note_revision(context, change, cause, false);
            if change.key.owner.is_none_or(|owner| owner == own_key) {
                context.emit(Event::SectionChanged(context.game.name_of(change.key.index).into()));
            }
        }
        commit.actors.iter().for_each(|&change| context.emit_actor_change(change));
        for event in &commit.events {
            if !matches!(event.audience, Audience::Only(slot) if slot != Slot::HOST) {
                context.emit_game_event(event.index, event.bytes.clone());
            }
        }
        let new_map = commit.map.clone();
        self.outgoing.push(Outgoing::Commit(commit));
        if let Some(map) = new_map {
            context.load_map(map);
            self.publish_lobby(context);
        }
    }

    fn note_revision(
        &mut self,
        context: &mut Context,
        change: &Change,
        cause: Option<(Slot, u64)>,
        is_baseline: bool,
    ) {
        let (section, limit) = (change.key.index, context.settings.large_section_bytes);
        if change.raw_bytes > limit && self.oversized.insert(section) {
            let (name, size) = (context.game.name_of(section), change.raw_bytes);
            tracing::warn!(
                "section `{name}` is {size} bytes, over the {limit} set: consider splitting it"
            );
            context.mark(None, Mark::Oversized(section));
        }
        context.record(What::Revision(Revision {
            section,
            owner: change.key.owner.and_then(|key| self.seats.slot_of(key)),
            revision: change.revision,
            raw_bytes: change.raw_bytes as u32,
            encoded_bytes: change.patch.len() as u32,
            is_baseline,
            cause,
            private: context.game.manifest().scope_of(section) != Some(Scope::Shared),
            hash: Some(change.hash),
            payload: Some(codec::encode_own(&change.patch)),
        }));
    }

    pub fn is_paused(&self) -> bool {
        let world = &self.authority.world;
        let policy = world.game().hooks().policy.as_ref();
        self.pause_wanted
            && !self.hosted
            && policy.map_or(!world.multiplayer, |policy| policy.menu_pauses(world))
    }

    fn is_ticking(&self) -> bool {
        self.lobby.playing && !self.is_paused()
    }

    pub fn deadline(&self) -> Duration {
        if self.is_ticking() { self.ticks.next.min(self.beats.next) } else { self.beats.next }
    }

    /// Runs one tick if one is due, and says whether it did.
    pub fn tick(&mut self, context: &mut Context) -> bool {
        if !self.is_ticking() {
            self.ticks = Metronome::new(TICK, context.now);
        }
        if !self.ticks.is_due(context.now) {
            return false;
        }
        self.authority.world.tick += 1;
        // All commands come before any step, so that no command's commit carries a step's doing.
        let inputs: Vec<_> =
            Slot::all().map(|slot| (slot, self.play_seat(context, slot))).collect();
        for (slot, inputs) in inputs {
            let Some(pawn) = self.authority.world.pawn_of(slot) else { continue };
            for input in inputs {
                self.authority.edit().step_pawn(pawn, &input, Audience::AllAfter(slot));
            }
        }
        if self.authority.world.authority {
            let game = context.game.clone();
            game.hooks().tick.iter().for_each(|tick| tick(&mut self.authority.edit()));
        }
        let commit = self.authority.commit();
        self.publish(context, commit);
        self.motion.record_all(&self.authority.world, self.ticks.next);
        true
    }

    /// Runs a seat's commands for this tick, and returns the inputs to step its pawn with.
    fn play_seat(&mut self, context: &mut Context, slot: Slot) -> Vec<bytes::Bytes> {
        let world = &self.authority.world;
        let local = match self.bots.get_mut(&slot) {
            Some(bot) => {
                let mut controls = Controls::new(&context.game);
                bot.play(world, slot, &mut controls);
                Some(controls)
            }
            None => (slot == Slot::HOST).then(|| context.local_controls(world, slot)),
        };
        match local {
            Some(Controls { input, commands, .. }) => {
                for (index, bytes) in commands {
                    // A refusal is an ordinary answer to a bot, which sees the world and tries again.
                    self.run_local(context, slot, index, &bytes).ok();
                }
                vec![input.unwrap_or_default()]
            }
            None => self.inputs.get_mut(&slot).map(InputQueue::take).unwrap_or_default(),
        }
    }

    /// Does the slow chores if they are due.
    pub fn beat(&mut self, context: &mut Context) {
        if !self.beats.is_due(context.now) {
            return;
        }
        self.sweep(context);
        self.seats.expire(context.now);
        self.publish_lobby(context);
        if let Some(worked) = self.autosave.as_mut().and_then(|autosave| autosave.poll(context)) {
            self.outgoing.push(Outgoing::SaveEnded { worked });
        }
        if self.autosave.as_ref().is_some_and(|autosave| autosave.is_due(context.now)) {
            self.save(context);
        }
    }

    fn sweep(&mut self, context: &mut Context) {
        let sections = self.authority.sections().count() as f64;
        self.sweep_credit +=
            sections * BEAT.div_duration_f64(context.settings.sweep_interval).min(1.0);
        let commit = self.authority.sweep(self.sweep_credit as usize);
        self.sweep_credit = self.sweep_credit.fract();
        for change in &commit.changes {
            let name = context.game.name_of(change.key.index);
            tracing::warn!(
                "section `{name}` changed without being marked; change it through `edit`"
            );
            context.mark(None, Mark::Unmarked(change.key.index));
        }
        self.publish(context, commit);
    }

    /// Starts a save, and says whether there is anywhere to save to.
    pub fn save(&mut self, context: &mut Context) -> bool {
        let Some(autosave) = &mut self.autosave else { return false };
        let (seats, port, playing) =
            (self.seats.to_saved(), self.last_session.port, self.lobby.playing);
        autosave.start(
            SaveData {
                seats,
                port,
                playing,
                door: self.last_session.door.clone(),
                ..save::capture(&self.authority)
            },
            context,
        );
        self.outgoing.push(Outgoing::Saving);
        true
    }

    /// Saves one last time, with no seat held, and returns the save in progress.
    pub fn close(mut self, context: &mut Context) -> Option<Autosave> {
        Slot::all().skip(1).for_each(|slot| drop(self.seats.free(slot)));
        self.last_session.door = SavedDoor::default();
        self.save(context);
        self.autosave
    }
}

fn starting_map<'a>(
    game: &'a crate::Game,
    options: &'a WorldOptions,
) -> Result<&'a str, SessionError> {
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
