//! What a guest does with its host's messages. It trusts them no more than a host trusts a guest's.

use std::sync::Arc;

use bytes::Bytes;

use super::{Guest, HOST, Link, Phase, copy::WorldCopy};
use crate::{
    base::{
        Denial, OrLog, SessionError, Slot, Text,
        error::{out_of_turn, unreadable, violation},
        interval::Interval,
        limits,
    },
    core::{CommandOutcome, Event, State, context::Context},
    game::{Presence, TICK},
    link::{Lane, Orders, decode},
    protocol::{
        lobby::{Lobby, LobbyRequest, Readiness},
        messages::{FRAME_TAGS, FromHost, ToHost, Welcome},
    },
    replication::{Applied, Replica, WorldImage},
    trace::{Mark, Topic, Viewpoint},
};

fn check_lobby(lobby: &Lobby) -> Result<(), SessionError> {
    let fits = |text: &Text, chars| text.chars().count() <= chars;
    let mut names =
        lobby.players.iter().map(|p| &p.name).chain(lobby.observers.iter().map(|o| &o.name));
    let is_sound = lobby.players.is_sorted_by(|a, b| a.slot < b.slot)
        && lobby.max_players <= limits::PLAYERS
        && lobby.observers.len() <= limits::OBSERVERS
        && names.all(|name| fits(name, limits::NAME_CHARS) && name.is_visible())
        && [&lobby.label, &lobby.map].iter().all(|text| fits(text, limits::LABEL_CHARS));
    if is_sound { Ok(()) } else { Err(violation("the host described a lobby that cannot be")) }
}

impl Guest {
    pub(super) fn receive(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        lane: Lane,
        bytes: Bytes,
    ) -> Result<(), SessionError> {
        let Link::Open(peer_link, step) = &mut self.link else { return Ok(()) };
        let limit = limits::HOST_MESSAGES_PER_SECOND;
        self.host_messages.spend(context.now, "messages", limit)?;

        if let Phase::Handshake(handshake, overtaking) = step {
            // The other lanes can overtake the welcome. Datagrams may be lost, so they are let go.
            match lane {
                Lane::Datagram => {}
                Lane::Bulk
                    if overtaking.len() >= limits::EARLY_UPDATES
                        || overtaking.iter().map(Bytes::len).sum::<usize>()
                            > limits::HOST_FRAME_BYTES =>
                {
                    return Err(out_of_turn());
                }
                Lane::Bulk => overtaking.push(bytes),
                Lane::Control => match handshake.filter(orders, decode(&bytes)?)? {
                    None => {}
                    Some(FromHost::Welcome(welcome)) => {
                        if handshake.password_went_unasked() && !self.was_inside {
                            if self.needs_password {
                                return Err(Denial::NoPassword.into());
                            }
                            context
                                .notice("This host asked for no password, so yours was not used.");
                        }

                        let overtaking = std::mem::take(overtaking);
                        self.take_welcome(context, *welcome, &bytes)?;
                        return overtaking.into_iter().try_for_each(|bytes| {
                            self.receive(context, orders, Lane::Bulk, bytes)
                        });
                    }
                    Some(_) => return Err(out_of_turn()),
                },
            }
            return Ok(());
        }

        let stream = FRAME_TAGS
            .iter()
            .find(|(tag, _)| bytes.first() == Some(tag))
            .map(|(_, stream)| *stream);
        let replica = match (step, &mut self.copy, stream) {
            (Phase::Receiving(_), _, Some(_)) | (_, None, Some(_)) => return Ok(()),
            (_, Some(copy), Some(stream)) => {
                let kinds = copy.receive_frame(context, stream, &bytes[1..]).map_err(unreadable)?;
                peer_link
                    .note_received(context, lane, &bytes, |costs| costs.of_frame(stream, &kinds));
                return Ok(());
            }
            (Phase::Receiving(replica), ..) => &mut **replica,
            (_, copy, _) => &mut copy.as_mut().ok_or_else(out_of_turn)?.replica,
        };

        let message: FromHost = decode(&bytes)?;
        peer_link.note_received(context, lane, &bytes, |costs| match &message {
            FromHost::Update(update) if replica.has(update.number) => costs.all(Topic::Repeats),
            FromHost::BattleEvent(entry) if self.battles.has(entry) => costs.all(Topic::Repeats),
            message => costs.of_host_message(message, &|_| false),
        });

        if matches!(message, FromHost::Line(_) | FromHost::Notice(_) | FromHost::Befriend(..)) {
            let limit = limits::HOST_LINES_PER_SECOND;
            self.host_lines.spend(context.now, "chat lines and notices", limit)?;
        }

        match message {
            FromHost::Bye(reason) => return Err(reason.unwrap_or(SessionError::HostLeft)),
            FromHost::Update(update) => {
                let applied = replica.receive(update, bytes.len()).map_err(unreadable)?;
                self.announce(context, orders, applied, false);
            }
            FromHost::World(image) => self.take_world(context, orders, *image)?,
            FromHost::Lobby(lobby) => self.take_lobby(context, *lobby)?,
            FromHost::Pings(pings) => {
                context.pings_ms = pings;
                context.changed = true;
            }
            FromHost::Line(line) => self.chat.receive(context, line),
            FromHost::ChatTaken(number) => self.chat.confirm(number),
            FromHost::Befriend(other, step) => {
                if let Some(reply) = context.handle_friend_request(other, step) {
                    self.befriend(context, orders, other, reply);
                }
            }
            FromHost::Notice(text) => context.emit(Event::Notice(text)),
            FromHost::Saving => {
                self.host_is_saving = true;
                context.emit(Event::Saving);
            }
            FromHost::SaveEnded { worked } => {
                self.host_is_saving = false;
                context.emit(if worked {
                    Event::Saved
                } else {
                    Event::Notice("The host could not save.".into())
                });
            }
            FromHost::Feed { block, next } if self.options.observe => {
                context.trace.append_block(block).map_err(unreadable)?;
                self.fed = next;
            }
            FromHost::BattleChunk(chunk) => self.take_battle_chunk(context, orders, chunk)?,
            FromHost::BattleEvent(entry) => {
                self.take_battle_event(context, orders, lane, entry, bytes.len() - 1)?;
            }
            FromHost::Emulating(emulated) => peer_link.set_emulated_there(context.now, emulated),
            FromHost::RttProbe => {}
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }

    fn take_welcome(
        &mut self,
        context: &mut Context,
        welcome: Welcome,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Welcome { epoch, world, slot, next_command, next_line, lobby, manifest } = welcome;
        if let Some(theirs) = manifest.as_ref().filter(|_| self.options.observe) {
            self.switch_game(context, &theirs.game_id);
        }

        let Link::Open(peer_link, step) = &mut self.link else { return Ok(()) };
        let seated = slot.is_some_and(|slot| {
            lobby.player(slot).is_some_and(|me| me.key == context.settings.key())
        });
        if seated == self.options.observe || (self.options.observe && slot.is_some()) {
            return Err(violation("the host gave a seat that was not asked for"));
        }

        let game = context.game.clone();
        let ours = context.game.manifest().clone();
        let replica = match manifest
            .filter(|theirs| self.options.observe && theirs.fingerprint() != ours.fingerprint())
        {
            Some(theirs) if theirs.types.len() > limits::DECLARED_TYPES => {
                return Err(violation("the host declares too many types"));
            }
            Some(theirs) => Replica::new(Arc::new(theirs), None, None),
            None => Replica::new(ours.clone(), Some(&game), slot.map(|_| context.settings.key())),
        };

        if self.epoch != Some(epoch) {
            self.battles = Default::default();
            self.fed = Default::default();
            self.chat.next_line = Default::default();
        }

        self.chat.resume(context, next_line);
        if self.options.observe && self.fed.is_none() {
            context.restart_trace(Viewpoint::Observed, replica.manifest().clone());
        }

        peer_link.note_received(context, Lane::Control, bytes, |costs| costs.all(Topic::Session));
        let host_name = lobby.players.first().map(|host| host.name.clone()).unwrap_or_default();
        context.mark(Some(HOST), Mark::Joined(host_name));
        *step = Phase::Receiving(Box::new(replica));

        let is_same_game = self.world.replace(world) == Some(world);
        if self.epoch.replace(epoch).is_some_and(|before| before != epoch) && self.was_inside {
            context.emit(if is_same_game {
                Event::RolledBack
            } else {
                Event::Notice("The host restarted with a different game.".into())
            });
            self.loaded_map = None;
        }

        self.slot = slot;
        self.outbox.host_expects = next_command;

        // From here on the host remembers the character, also if the player picks another.
        let given = slot.and_then(|slot| lobby.player(slot)?.character);
        if let Some(wanted) = self
            .options
            .character
            .take()
            .filter(|wanted| Some(*wanted) != given)
            .and_then(|id| ours.character(id))
        {
            context.notice(format!("{} is taken, so you have another character.", wanted.name));
        }

        context.set_state(State::Joining);
        self.take_lobby(context, lobby)
    }

    fn take_lobby(&mut self, context: &mut Context, mut lobby: Lobby) -> Result<(), SessionError> {
        check_lobby(&lobby)?;
        let was_ready_and_playing = context.lobby.as_ref().is_some_and(|before| {
            before.playing
                && self.slot.and_then(|slot| before.player(slot)).is_some_and(|me| me.ready)
        });
        if was_ready_and_playing && !lobby.playing && self.readiness == Readiness::ForOneRound {
            self.readiness = Readiness::NotReady;
        }

        // The host's word lags by a round trip, and the player should be in control at once.
        if let Some(me) = lobby
            .players
            .iter_mut()
            .find(|player| Some(player.slot) == self.slot && self.is_inside())
        {
            me.presence = Presence::Present;
        }

        if let (Some(copy), Link::Open(_, Phase::LoadingMap | Phase::Inside)) =
            (&mut self.copy, &self.link)
        {
            copy.set_lobby(&lobby);
        }

        context.set_lobby(Some(lobby));
        Ok(())
    }

    fn take_world(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        image: WorldImage,
    ) -> Result<(), SessionError> {
        let Link::Open(_, step) = &mut self.link else { return Ok(()) };
        let Phase::Receiving(replica) = std::mem::replace(step, Phase::LoadingMap) else {
            return Err(out_of_turn());
        };

        let map = Text::cut(&image.map, limits::LABEL_CHARS);
        let (mut copy, applied) =
            WorldCopy::load(*replica, image, self.slot, context.now).map_err(unreadable)?;
        if let Some(lobby) = &context.lobby {
            copy.set_lobby(lobby);
        }

        let must_load = context.game.hooks().loads_maps && copy.world().is_some();
        self.copy = Some(copy);

        let already_loaded = self.loaded_map.as_ref() == Some(&map);
        if must_load && !already_loaded {
            self.loaded_map = None;
            context.load_map(map);
        }

        self.announce(context, orders, applied, true);
        self.outbox.abandon_before(context, self.outbox.host_expects);
        if !must_load || already_loaded {
            self.map_loaded(context, orders);
        }
        Ok(())
    }

    fn announce(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        applied: Vec<Applied>,
        is_baseline: bool,
    ) {
        for applied in applied {
            let Some(copy) = &mut self.copy else { return };
            match applied {
                Applied::Checkpoint => {
                    self.send(context, orders, Lane::Control, &ToHost::ReachedCheckpoint);
                }
                Applied::Result { command, outcome } => {
                    copy.settle_choice(context, command, outcome.is_ok());
                    self.outbox.finish(
                        context,
                        command,
                        outcome.map_or_else(CommandOutcome::Rejected, |()| CommandOutcome::Applied),
                    );
                }
                Applied::Map(map) if copy.world().is_some() => context.load_map(map),
                applied => copy.announce(context, applied, is_baseline),
            }
        }

        // Until the new world has come, the copy is that of the last link.
        if let (Some(copy), Some(_), Link::Open(_, Phase::LoadingMap | Phase::Inside)) =
            (&mut self.copy, self.slot, &self.link)
        {
            copy.timing_log.applied(context.now, copy.replica.updates_applied());
        }
    }

    pub fn map_loaded(&mut self, context: &mut Context, orders: &mut Orders) {
        self.loaded_map =
            self.copy.as_ref().and_then(WorldCopy::world).map(|world| world.map.clone());

        let Link::Open(_, step @ Phase::LoadingMap) = &mut self.link else { return };
        *step = Phase::Inside;

        // It goes first, so that the host never sees this player present and wrongly not ready.
        if self.slot.is_some() && (self.was_inside || self.readiness != Readiness::NotReady) {
            let ready = ToHost::Request(LobbyRequest::Ready(self.readiness));
            self.send(context, orders, Lane::Control, &ready);
        }

        self.was_inside = true;
        self.ticks = Interval::new(TICK, context.now);
        self.send(context, orders, Lane::Control, &ToHost::Loaded);
        self.resend_chat(context, orders);
        self.open_battle_stream(context, orders);

        if let Some(link) = self.link().filter(|_| self.slot.is_some()) {
            orders.attach_ports(&context.game, link, Slot::HOST, self.target.key);
        }
        for command in self.outbox.unanswered() {
            self.send(context, orders, Lane::Control, &command);
        }

        let Some(lobby) = context.lobby.as_deref().cloned() else { return };
        let character = self.slot.and_then(|slot| lobby.player(slot)?.character);

        // It passed the check when it came.
        self.take_lobby(context, lobby).or_log("take a lobby that came early");
        context.set_state(State::Connected);
        context.emit(self.slot.map_or(Event::Observing, |slot| Event::Joined { slot, character }));
    }
}
