//! A guest's way into a party, and from there into each of its matches.

use std::sync::Arc;

use super::{Guest, HOST, Link, Phase, SuccessionNews, copy::WorldCopy};
use crate::{
    base::{
        SessionError, Slot, Text,
        error::{out_of_turn, unreadable, violation},
        interval::Interval,
        limits,
        patch::Patch,
    },
    core::{Event, State, context::Context},
    game::{Game, Presence, TICK},
    link::{Lane, Order, Orders, PortOrder, decode},
    protocol::{
        lobby::{Lobby, LobbyRequest, Placement, Readiness},
        messages::{ToHost, Welcome},
    },
    replication::{Outcome, Replica, WorldImage},
    trace::{Mark, Topic, Viewpoint},
};

/// No lobby within the limits comes near it.
const LOBBY_BYTES: usize = 1 << 20;

fn read_lobby(bytes: &[u8]) -> Result<Lobby, SessionError> {
    if bytes.len() > LOBBY_BYTES {
        return Err(violation("the host described a lobby that cannot be"));
    }

    let lobby: Lobby = decode(bytes)?;
    lobby.check()?;
    Ok(lobby)
}

impl Guest {
    fn placement_in(&self, context: &Context, lobby: &Lobby) -> Result<Placement, SessionError> {
        if self.options.observe {
            return Ok(lobby.placement(None));
        }

        let me = lobby.player_with(context.settings.key()).filter(|me| me.slot != Slot::HOST);
        let me = me.ok_or_else(|| violation("the host gave no seat"))?;
        Ok(lobby.placement(Some(me)))
    }

    pub(super) fn take_welcome(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        welcome: Welcome,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Welcome { epoch, term, next_command, next_line, first_new_line, lobby, manifest } =
            welcome;
        self.lobby_bytes = lobby;
        let lobby = read_lobby(&self.lobby_bytes)?;
        let placement = self.placement_in(context, &lobby)?;
        self.note_history(context, &lobby, epoch, term);

        context.trace.restart_history();
        self.is_newcomer = !self.was_inside;
        self.chat.resume(context, next_line, first_new_line);
        self.outbox.host_expects = next_command;
        self.standby = Default::default();
        self.next_manifest = manifest;
        self.news.push(SuccessionNews::Welcomed);
        self.begin_match(context, orders, &lobby, placement)?;

        if let Link::Open(peer_link, phase) = &self.link {
            if let Phase::Receiving(replica) = phase
                && self.options.observe
                && self.fed.is_none()
            {
                context.restart_trace(Viewpoint::Observed, replica.manifest().clone());
            }
            peer_link
                .note_received(context, Lane::Control, bytes, |costs| costs.all(Topic::Session));
        }

        let host_name = lobby.players.first().map(|host| host.name.clone()).unwrap_or_default();
        context.mark_arrival(HOST, host_name, context.now.saturating_sub(self.dialled_at));

        // From here on the host remembers the character, also if the player picks another.
        let given = self.slot.and_then(|slot| lobby.player(slot)?.character);
        let wanted = self.options.character.take().filter(|wanted| Some(*wanted) != given);
        let manifest = context.game.manifest().clone();
        if let Some(wanted) =
            wanted.filter(|_| context.runs_own_game()).and_then(|id| manifest.character(id))
        {
            context.notice(format!("{} is taken, so you have another character.", wanted.name));
        }

        context.set_state(State::Joining);
        self.show_lobby(context, lobby);
        Ok(())
    }

    /// Forgets what was counted by a host that has since restarted, or by another host.
    fn note_history(&mut self, context: &mut Context, lobby: &Lobby, epoch: [u8; 8], term: u32) {
        let is_same_epoch = self.epoch.replace(epoch) == Some(epoch);
        if std::mem::replace(&mut self.term, term) != term || !is_same_epoch {
            self.battles = Default::default();
            self.fed = None;
        }

        let is_same_host = self.known_host == self.target.key;
        if self.was_inside && !is_same_host && self.readiness == Readiness::ForOneRound {
            self.readiness = Readiness::NotReady;
        }

        let is_same_world = self.world.replace(lobby.world_id) == Some(lobby.world_id);
        if is_same_epoch {
            return;
        }

        self.chat.next_line = None;
        self.loaded_map = None;
        if let Some((match_id, _)) = &mut self.latest_match {
            // Only another game is news of a match.
            *match_id = lobby.match_id;
        }
        if self.was_inside && is_same_host {
            context.emit(if is_same_world {
                Event::RolledBack
            } else {
                Event::Notice("The host restarted with a different game.".into())
            });
        }
    }

    pub(super) fn take_lobby_change(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        change: &Patch,
    ) -> Result<(), SessionError> {
        self.lobby_bytes = change.apply(&self.lobby_bytes).map_err(unreadable)?;
        let lobby = read_lobby(&self.lobby_bytes)?;
        let placement = self.placement_in(context, &lobby)?;
        self.world = Some(lobby.world_id);

        if self.placement != Some(placement)
            && let Link::Open(peer_link, _) = &mut self.link
        {
            tracing::debug!(?placement, game = lobby.game_id(), "the placement changed");
            peer_link.begin_stay();
            orders.push(Order::Ports(PortOrder::Detach(peer_link.link)));

            self.battles = Default::default();
            self.begin_match(context, orders, &lobby, placement)?;
            self.send(
                context,
                orders,
                Lane::Control,
                &ToHost::Enter(self.outbox.position(self.epoch)),
            );
        }

        self.show_lobby(context, lobby);
        Ok(())
    }

    /// The game that this machine plays or draws in this placement, and what the world comes into.
    fn prepare(
        &mut self,
        context: &Context,
        lobby: &Lobby,
        placement: Placement,
    ) -> Result<(Game, Phase), SessionError> {
        let none = Game::none().clone();
        let ours = match &lobby.game {
            None => Some(&none),
            Some(game) if game.id == context.game.id() && !context.game.is_none() => {
                Some(&context.game)
            }
            Some(game) => context.games().find(|ours| game.id == ours.id()),
        };

        let key = placement.slot.map(|_| context.settings.key());
        let theirs = self.next_manifest.take().filter(|_| self.options.observe);
        let (game, replica) = match (ours, theirs) {
            _ if !placement.has_world => return Ok((none, Phase::AwaitingResults)),
            (_, Some(theirs)) if theirs.types.len() > limits::DECLARED_TYPES => {
                return Err(violation("the host declares too many types"));
            }
            (ours, Some(theirs))
                if ours.is_none_or(|ours| ours.fingerprint() != theirs.fingerprint()) =>
            {
                (none, Replica::new(Arc::new(theirs), None, None))
            }
            (Some(ours), _) => {
                (ours.clone(), Replica::new(ours.manifest().clone(), Some(ours), key))
            }
            // The game has just been taken away here. The next hello says so.
            (None, _) => return Err(SessionError::ConnectionLost),
        };
        Ok((game, Phase::Receiving(Box::new(replica))))
    }

    fn begin_match(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        lobby: &Lobby,
        placement: Placement,
    ) -> Result<(), SessionError> {
        let (game, next_phase) = self.prepare(context, lobby, placement)?;
        let latest = (lobby.match_id, Text::new(lobby.game_id()));
        let before = self.latest_match.replace(latest.clone());
        let is_new_match = before.as_ref().is_some_and(|before| *before != latest);
        self.owes_game_change |= is_new_match && self.was_inside;
        self.owes_seat = !is_new_match && placement.has_world;

        // To be ready for one program is no consent to start another.
        if is_new_match && self.readiness == Readiness::ForOneRound {
            self.readiness = Readiness::NotReady;
        }
        if is_new_match || !placement.has_world {
            orders.push(Order::Ports(PortOrder::Close));
            self.battles = Default::default();
            self.loaded_map = None;
            self.copy = None;
        }

        if before.is_none() {
            context.begin_with_game(&game);
        } else if is_new_match || game.fingerprint() != context.game.fingerprint() {
            context.change_game(&game);
        }

        self.placement = Some(placement);
        self.slot = placement.slot;
        if let Link::Open(_, phase) = &mut self.link {
            *phase = next_phase;
        }
        Ok(())
    }

    fn show_lobby(&mut self, context: &mut Context, mut lobby: Lobby) {
        let key = context.settings.key();
        let was_ready_and_playing = context.lobby.as_ref().is_some_and(|before| {
            before.playing && before.player_with(key).is_some_and(|me| me.ready)
        });
        if was_ready_and_playing && !lobby.playing && self.readiness == Readiness::ForOneRound {
            self.readiness = Readiness::NotReady;
        }

        // The host's word lags by a round trip, and the player should be in control at once.
        let is_settled = matches!(self.link, Link::Open(_, Phase::Inside));
        let me = lobby.players.iter_mut().find(|player| Some(player.slot) == self.slot);
        if let Some(me) = me.filter(|_| is_settled) {
            me.presence = Presence::Present;
            me.is_loading = false;
        }

        if let (Some(copy), Link::Open(_, Phase::LoadingMap | Phase::Inside)) =
            (&mut self.copy, &self.link)
        {
            copy.set_lobby(&lobby);
        }
        context.set_lobby(Some(lobby));
    }

    /// The commands of earlier matches have all had their results by now.
    fn finish_leaving_last_match(&mut self, context: &mut Context) {
        self.outbox.abandon_before(context, self.outbox.host_expects);
        let Some((match_id, game)) = &self.latest_match else { return };
        self.outbox.match_id = *match_id;
        if std::mem::take(&mut self.owes_game_change) {
            context.emit(Event::GameChanged(game.clone()));
        }
    }

    pub(super) fn go_without_world(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        results: Vec<(u64, Outcome)>,
    ) -> Result<(), SessionError> {
        let Link::Open(_, phase @ Phase::AwaitingResults) = &mut self.link else {
            return Err(out_of_turn());
        };
        *phase = Phase::LoadingMap;

        self.outbox.finish_all(context, results);
        self.finish_leaving_last_match(context);
        self.map_loaded(context, orders);
        Ok(())
    }

    pub(super) fn take_world(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        image: WorldImage,
    ) -> Result<(), SessionError> {
        let Link::Open(_, phase) = &mut self.link else { return Ok(()) };
        let Phase::Receiving(replica) = std::mem::replace(phase, Phase::LoadingMap) else {
            return Err(out_of_turn());
        };

        let map = Text::cut(&image.map, limits::LABEL_CHARS);
        let (mut copy, applied) =
            WorldCopy::load(*replica, image, self.slot, context.now).map_err(unreadable)?;
        if let Some(lobby) = &context.lobby {
            copy.set_lobby(lobby);
        }

        let loads_maps = context.game.hooks().loads_maps && copy.world().is_some();
        let must_load = loads_maps && self.loaded_map.as_ref() != Some(&map);
        self.copy = Some(copy);
        if must_load {
            self.loaded_map = None;
            context.load_map(map);
        }

        self.announce(context, orders, applied, true);
        self.finish_leaving_last_match(context);
        if !must_load {
            self.map_loaded(context, orders);
        }
        Ok(())
    }

    pub fn map_loaded(&mut self, context: &mut Context, orders: &mut Orders) {
        self.loaded_map =
            self.copy.as_ref().and_then(WorldCopy::world).map(|world| world.map.clone());

        let Link::Open(peer_link, phase @ Phase::LoadingMap) = &mut self.link else { return };
        let link = peer_link.link;
        *phase = Phase::Inside;

        // It goes first, so that the host never sees this player present and wrongly not ready.
        if self.slot.is_some() && (self.was_inside || self.readiness != Readiness::NotReady) {
            let ready = ToHost::Request(LobbyRequest::Ready(self.readiness));
            self.send(context, orders, Lane::Control, &ready);
        }

        let is_arriving = !std::mem::replace(&mut self.has_arrived, true);
        self.was_inside = true;
        self.is_following = false;
        self.ticks = Interval::new(TICK, context.now);
        self.send(context, orders, Lane::Control, &ToHost::Loaded);
        context.mark(Some(HOST), Mark::Loaded);
        if is_arriving {
            self.resend_chat(context, orders);
        }

        self.open_battle_stream(context, orders);
        if self.slot.is_some() && self.copy.is_some() {
            orders.push(context.order_to_attach(link, Slot::HOST, self.target.key));
        }
        for command in self.outbox.unanswered() {
            self.send(context, orders, Lane::Control, &command);
        }

        if let Some(lobby) = context.lobby.as_deref().cloned() {
            self.show_lobby(context, lobby);
        }
        self.announce_arrival(context, is_arriving);
    }

    fn announce_arrival(&mut self, context: &mut Context, is_arriving: bool) {
        let Some(lobby) = context.lobby.clone() else { return };
        context.set_state(State::Connected);
        if std::mem::take(&mut self.owes_seat) || is_arriving {
            let character = self.slot.and_then(|slot| lobby.player(slot)?.character);
            context
                .emit(self.slot.map_or(Event::Observing, |slot| Event::Joined { slot, character }));
        }

        let known_host = std::mem::replace(&mut self.known_host, self.target.key);
        if let Some(host) = lobby.player(Slot::HOST)
            && known_host.is_some_and(|known| Some(known) != self.target.key)
        {
            context.emit(Event::HostChanged(host.name.clone()));
        }
    }
}
