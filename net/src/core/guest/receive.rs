//! What a guest does with its host's messages. It trusts them no more than a host trusts a guest's.

use bytes::Bytes;

use super::{Guest, Link, Phase, SuccessionNews};
use crate::{
    base::{
        Denial, SessionError,
        error::{out_of_turn, unreadable, violation},
        limits,
    },
    core::snapshot::GuestLink,
    core::{Event, context::Context},
    link::{Lane, Orders, decode},
    protocol::messages::{FRAME_TAGS, FromHost, ToHost},
    replication::{Applied, Replica},
    trace::Topic,
};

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

                        let has_proved_password = handshake.has_proved_password();
                        let overtaking = std::mem::take(overtaking);
                        self.take_welcome(context, orders, *welcome, &bytes)?;
                        if has_proved_password {
                            self.password_serial =
                                context.lobby.as_ref().map(|lobby| lobby.password_serial);
                        }
                        return overtaking.into_iter().try_for_each(|bytes| {
                            self.receive(context, orders, Lane::Bulk, bytes)
                        });
                    }
                    Some(FromHost::Moved(next)) => return self.take_move(context, &next),
                    Some(_) => return Err(out_of_turn()),
                },
            }
            return Ok(());
        }

        let (content, is_current) = peer_link.untag(&bytes);
        let stream = FRAME_TAGS
            .iter()
            .find(|(tag, _)| content.first() == Some(tag))
            .map(|(_, stream)| *stream);
        let replica: Option<&mut Replica> = match (step, &mut self.copy, stream) {
            (Phase::LoadingMap | Phase::Inside, Some(copy), Some(stream)) if is_current => {
                let kinds =
                    copy.receive_frame(context, stream, &content[1..]).map_err(unreadable)?;
                peer_link
                    .note_received(context, lane, &bytes, |costs| costs.of_frame(stream, &kinds));
                return Ok(());
            }
            (_, _, Some(_)) => return Ok(()),
            (Phase::Receiving(replica), ..) => Some(replica),
            (_, copy, _) => copy.as_mut().map(|copy| &mut copy.replica),
        };

        let message = FromHost::decode(content).map_err(unreadable)?;
        if !is_current && message.is_of_the_match() {
            peer_link.note_received(context, lane, &bytes, |costs| costs.all(Topic::Session));
            return Ok(());
        }

        let has_update = |number| replica.as_ref().is_some_and(|replica| replica.has(number));
        peer_link.note_received(context, lane, &bytes, |costs| match &message {
            FromHost::Update(update) if has_update(update.number) => costs.all(Topic::Repeats),
            FromHost::BattleEvent(entry) if self.battles.has(entry) => costs.all(Topic::Repeats),
            message => costs.of_host_message(message, &|_| false),
        });

        if matches!(
            message,
            FromHost::Line(_)
                | FromHost::Notice(_)
                | FromHost::Befriend(..)
                | FromHost::HandOver(..)
        ) {
            let limit = limits::HOST_LINES_PER_SECOND;
            self.host_lines.spend(context.now, "chat lines and notices", limit)?;
        }

        match message {
            FromHost::Bye(reason) => return Err(reason.unwrap_or(SessionError::HostLeft)),
            FromHost::Update(update) => {
                let replica = replica.ok_or_else(out_of_turn)?;
                let applied = replica.receive(update, bytes.len()).map_err(unreadable)?;
                self.announce(context, orders, applied, false);
            }
            FromHost::World(image) => self.take_world(context, orders, *image)?,
            FromHost::NoWorld { results } => self.go_without_world(context, orders, results)?,
            FromHost::Lobby(change) => self.take_lobby_change(context, orders, &change)?,
            FromHost::Manifest(manifest) if self.options.observe => {
                self.next_manifest = Some(*manifest);
            }
            FromHost::FeedManifest(manifest) if self.options.observe => {
                if manifest.types.len() > limits::TRACED_TYPES {
                    return Err(violation("the host declares too many types"));
                }
                context.trace.set_manifest(manifest.into());
            }
            FromHost::Standby(standby) => self.standby = standby,
            FromHost::HandOver(number, step) if !self.options.observe => {
                self.news.push(SuccessionNews::HandOver(number, step));
            }
            FromHost::Moved(next) => return self.take_move(context, &next),
            FromHost::Pong(_) => self.news.push(SuccessionNews::HostAnswered),
            FromHost::Pings(pings) => {
                context.guest_links = Default::default();
                for (slot, ping_ms, path) in pings {
                    context.guest_links[usize::from(slot.number())] =
                        Some(GuestLink { ping_ms, path });
                }
                context.changed = true;
            }
            FromHost::Line(line) => self.chat.receive(context, line, self.is_newcomer),
            FromHost::ChatTaken(number) => self.chat.confirm(number),
            FromHost::Befriend(other, step) => {
                if let Some(reply) = context.handle_friend_request(other, step) {
                    self.befriend(context, orders, other, reply);
                }
            }
            FromHost::Notice(text) => context.emit(Event::Notice(text)),
            FromHost::Profile(text) => {
                if text.len() > limits::OFFERED_PROFILE_BYTES {
                    return Err(violation("the host offered a profile that is too long"));
                }

                // It counts as the longest lines that would hold as much.
                for _ in 0..=text.len() / limits::CHAT_CHARS {
                    let limit = limits::HOST_LINES_PER_SECOND;
                    self.host_lines.spend(context.now, "profiles", limit)?;
                }
                context.emit(Event::ProfileOffered(text));
            }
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
            FromHost::HistoryFollows { summary_records, before } if self.options.observe => {
                context.trace.expect_history(summary_records, before);
            }
            FromHost::History(Some(block)) => {
                context.trace.append_history(block).map_err(unreadable)?;
            }
            FromHost::HistoryLost => context.trace.abandon_history(),
            FromHost::History(None) => context.trace.complete_history(),
            FromHost::BattleChunk(chunk) => self.take_battle_chunk(context, orders, chunk)?,
            FromHost::BattleEvent(entry) => {
                self.take_battle_event(context, orders, lane, entry, content.len() - 1)?;
            }
            FromHost::Emulating(emulated) => peer_link.set_emulated_there(context.now, emulated),
            FromHost::RttProbe => {}
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }

    pub(super) fn announce(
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
                    self.outbox.finish(context, command, outcome.into());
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
            copy.ride_on_acknowledgement(context.now);
        }
    }
}
