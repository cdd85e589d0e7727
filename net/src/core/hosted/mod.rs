//! A party and its match, on the machine that has the authority. Solo play and hosting share this
//! type; a host only passes on what the party has in `outgoing`.

mod publish;
mod requests;
mod saving;
#[cfg(feature = "online")]
pub(crate) mod switch;
mod time;

use super::{
    WorldOptions,
    context::Context,
    party::{Outgoing, Party, seats::Seats},
    world::{Match, autosave::Autosave},
};
use crate::{
    base::{PlayerKey, SessionError, Slot, limits},
    game::{Presence, TypeIndex, TypeKind, World},
    protocol::lobby::{Lobby, PartyGame},
    replication::{
        Outcome,
        save::{Claimed, SaveData, SavedSeat},
    },
    trace::{BattleNote, Ran, Viewpoint, What},
};
pub(crate) use saving::Shelved;

/// What a save says of the guests that its host had.
#[derive(Default)]
struct LastSession {
    host_key: Option<PlayerKey>,
    playing: bool,
    seats: Vec<SavedSeat>,
}

pub(crate) struct Hosted {
    pub party: Party,
    pub current: Match,
    /// The worlds that the party has left, one for each game.
    pub shelf: Vec<Shelved>,
    pub pause_wanted: bool,
    /// Nothing may change, because a copy of it all is on its way to the next host.
    pub is_frozen: bool,
    last_session: LastSession,
    local_commands: u64,
}

impl Hosted {
    pub fn new(party: Party, current: Match) -> Self {
        Self {
            party,
            current,
            shelf: Vec::new(),
            pause_wanted: false,
            is_frozen: false,
            last_session: LastSession::default(),
            local_commands: 0,
        }
    }

    /// A party of one, in the context's game.
    pub fn open(
        context: &mut Context,
        options: &WorldOptions,
        claimed: Claimed,
    ) -> Result<Self, SessionError> {
        let Claimed { data: saved, lock } = claimed;
        let game = context.game.clone();
        let mut current = Match::open(context, &game, options, saved.as_ref())?;
        current.autosave =
            options.save.clone().map(|slot| Autosave::new(slot, saved.is_none(), lock, context));

        let host_key = saved.as_ref().and_then(SaveData::host_key);
        let SaveData { playing, seats, access, bans, port, .. } = saved.unwrap_or_default();
        let lobby = Lobby {
            max_players: game.max_players(),
            party_id: context.random.bytes(),
            match_id: context.random.bytes(),
            ..Lobby::solo()
        };
        let party = Party { access, bans, port, ..Party::new(Seats::new(&game, &seats), lobby) };
        let last_session = LastSession { host_key, playing, seats };
        let mut hosted = Self { last_session, ..Self::new(party, current) };

        let key = context.settings.key();
        let library = Some(context.library());
        hosted.party.seats.seat(key, &context.name(), None, library, limits::PARTY);
        hosted.make_present(Slot::HOST, false);
        hosted.present(context);
        Ok(hosted)
    }

    pub fn world(&self) -> &World {
        &self.current.authority.world
    }

    /// Makes this party the one that the game sees, with a new trace.
    pub fn present(&mut self, context: &mut Context) {
        self.publish_lobby(context);
        context.restart_trace(Viewpoint::Host, context.game.manifest().clone());
        self.record_world(context);
    }

    /// Puts the world as it stands in the trace.
    fn record_world(&mut self, context: &mut Context) {
        let Match { authority, battles, motion, .. } = &mut self.current;
        if let Some(battle) = battles.playback.tip() {
            context.record(What::Battle(Box::new(BattleNote::shown(&battle))));
        }

        motion.record_all(&authority.world, context.now);
        let players = authority.world.players.clone();
        let owners = players.iter().map(|player| Some(player.key)).chain([None]);
        for change in owners.flat_map(|owner| authority.baselines(owner)).collect::<Vec<_>>() {
            self.note_revision(context, &change, None, true);
        }
    }

    /// Holds the seats that the save names, for guests who may be waiting for this host's return.
    pub fn restore_seats(&mut self, context: &mut Context) {
        let LastSession { host_key, playing, mut seats } = std::mem::take(&mut self.last_session);
        seats.retain(|seat| seat.held);
        self.party.lobby.playing |= playing && !seats.is_empty();
        if seats.iter().any(|seat| !seat.bot) && host_key != Some(context.settings.key()) {
            context.notice("Another profile hosted this save, so guests who are waiting for it will not come back by themselves.");
        }

        for seat in seats.iter().filter(|seat| !seat.bot) {
            if self.party.seats.restore(seat, self.party.lobby.max_players) {
                self.party.seats.hold(seat.slot, context.now + context.settings.reconnect_time);
            }
        }
        self.restore_bots(context, &seats);
    }

    /// Gives the bots that a save names their seats back, where those are free.
    fn restore_bots(&mut self, context: &mut Context, saved: &[SavedSeat]) {
        let game = self.current.game().clone();
        let seats = self.party.lobby.max_players.min(game.max_players());
        for seat in saved.iter().filter(|seat| seat.bot && seat.held && game.has_bot()) {
            if self.party.seats.restore(seat, seats) {
                self.start_bot(context, seat.slot);
            }
        }
    }

    pub fn start_bot(&mut self, context: &mut Context, slot: Slot) {
        let new_bot = self.current.game().hooks().bot.as_ref();
        let bot = new_bot.map(|new_bot| (slot, new_bot(context.random.next_u64())));
        self.current.bots.extend(bot);
    }

    pub fn make_present(&mut self, slot: Slot, bot: bool) {
        if let Some(player) = self.party.seats.get_mut(slot) {
            player.presence = Presence::Present;
            player.is_loading = false;
            player.bot = bot;
            player.ready |= bot || slot == Slot::HOST;
        }
    }

    /// Call after any change to the seats, the lobby or what is pretended.
    pub fn publish_lobby(&mut self, context: &mut Context) {
        let Party { seats, lobby, is_hosted, .. } = &mut self.party;
        let fighters = self.current.battles.fighters.as_deref();
        seats.arrange();
        seats.cast(fighters);
        lobby.in_battle = fighters.is_some();
        lobby.world_id = self.current.world_id();

        let world = &mut self.current.authority.world;
        world.playing = lobby.playing;
        world.multiplayer = context.pretend.multiplayer.unwrap_or(*is_hosted);
        world.authority = context.pretend.authority.unwrap_or(true);
        world.pretends_company = context.pretend.multiplayer == Some(true);
        lobby.map = world.map.clone();

        let describe = |game| PartyGame::new(game, seats.lacking(game));
        lobby.game = Some(world.game()).filter(|game| !game.is_none()).map(describe);
        // The list is emptied when anyone's games change.
        if !context.other_games.is_empty()
            && (lobby.games.is_empty() || lobby.players != seats.players())
        {
            lobby.games = context.games().map(describe).collect();
        }
        lobby.players = seats.players().to_vec();

        if context.lobby.as_deref() != Some(lobby) {
            self.announce_lobby(context);
        }
    }

    fn announce_lobby(&mut self, context: &mut Context) {
        self.remember_access();
        let lobby = self.party.lobby.clone();
        let before = self.world().players.clone();
        let players = lobby.players_in_game();
        self.current.bots.retain(|&slot, _| lobby.player(slot).is_some_and(|player| player.bot));
        self.current.authority.set_players(&players);
        context.set_lobby(Some(lobby.clone()));
        self.party.outgoing.push(Outgoing::Lobby(Box::new(lobby)));

        for newcomer in players.iter().filter(|new| before.iter().all(|old| old.key != new.key)) {
            for change in self.current.authority.baselines(Some(newcomer.key)) {
                self.note_revision(context, &change, None, true);
            }
        }

        let commit = self.current.authority.commit();
        self.publish(context, commit);
    }

    pub fn add_bot(&mut self, context: &mut Context) -> Result<Slot, SessionError> {
        let game = self.current.game();
        if !game.has_bot() {
            return Err(SessionError::invalid("This game has no bot."));
        }

        let key = PlayerKey::from_bytes(context.random.bytes());
        let seats = self.party.lobby.max_players.min(game.max_players());
        let slot =
            self.party.seats.seat(key, "Bot", None, None, seats).ok_or(SessionError::Full)?;
        self.make_present(slot, true);
        self.start_bot(context, slot);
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
        let commit = self.current.authority.run(slot, number, index, bytes);
        let outcome = commit.cause.as_ref().map_or(Ok(()), |cause| cause.outcome.clone());
        let is_local = slot == Slot::HOST || self.current.bots.contains_key(&slot);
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
}
