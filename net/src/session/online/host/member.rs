//! One admitted guest or observer, and what the host does with its messages.

use std::time::Duration;

use super::{Host, Venue, battle::BattleStream, timing::Timing};
use crate::{
    Applicant, Emulation, PlayerKey, SessionError, Slot, Text, codec,
    game::Stream,
    limits,
    replication::{Confirmation, Outlet},
    session::{
        context::Context,
        online::{
            line::Line,
            link::{Lane, LinkId, decode, out_of_turn, unreadable, violation},
            rate::Allowance,
        },
    },
    trace::{Cargo, Cursor, Mark, Peer, Topic},
    wire::{FromHost, ToHost},
};

/// A false confirmation is a cheap way to ask for a large section.
const REPAIR_KILOBYTES_PER_SECOND: u32 = 4096;
/// Each report of timings becomes many records.
const REPORTS_PER_SECOND: u32 = 10;

pub(super) struct Member {
    pub key: PlayerKey,
    pub line: Line,
    pub outlet: Outlet,
    /// None once it has reported its map loaded.
    pub must_load_by: Option<Duration>,
    /// Whether its seat is worth holding if the link breaks.
    pub had_seat: bool,
    pub checkpoints_owed: u32,
    /// How far an observer has been fed.
    pub fed: Cursor,
    pub fed_at: Duration,
    pub battles: BattleStream,
    pub timing: Timing,
    reports: Allowance,
    messages: Allowance,
    commands: Allowance,
    requests: Allowance,
    repairs: Allowance,
}

impl Member {
    pub fn new(
        context: &Context,
        link: LinkId,
        peer: Peer,
        applicant: &Applicant,
        outlet: Outlet,
    ) -> Self {
        Self {
            key: applicant.key,
            line: Line::new(link, peer, applicant.address),
            outlet,
            must_load_by: Some(context.now + context.settings.timeout),
            had_seat: false,
            checkpoints_owed: 0,
            fed: context.trace.cursor_at(0),
            fed_at: Duration::ZERO,
            battles: BattleStream::default(),
            timing: Timing::default(),
            reports: Allowance::per_second(REPORTS_PER_SECOND),
            messages: Allowance::per_second(limits::MESSAGES_PER_SECOND),
            commands: Allowance::per_second(limits::COMMANDS_PER_SECOND),
            requests: Allowance::per_second(limits::CHATS_PER_SECOND),
            repairs: Allowance::per_second(REPAIR_KILOBYTES_PER_SECOND),
        }
    }

    pub fn slot(&self) -> Option<Slot> {
        self.line.peer.slot()
    }

    pub fn send(&self, venue: &mut Venue, lane: Lane, message: &FromHost) {
        let bytes = codec::encode_own(message);
        self.line.send(venue.context, venue.orders, lane, bytes, |costs| {
            costs.of_host_message(message, &|_| true)
        });
    }

    pub fn tell(&self, venue: &mut Venue, message: &FromHost) {
        self.send(venue, Lane::Control, message);
    }

    fn spend_request(&mut self, now: Duration) -> Result<(), SessionError> {
        self.requests.spend(now, "chat lines and lobby requests", limits::CHATS_PER_SECOND)
    }

    /// Frees or holds what the member had. With no reason, it left of its own accord.
    pub fn depart(&self, venue: &mut Venue, why: Option<&SessionError>) {
        let Venue { stage, context, .. } = venue;
        let reason = why.map_or("left", SessionError::code);
        context.mark(Some(self.line.peer), Mark::Left(reason.into()));
        let slot = match self.line.peer {
            Peer::Observer(number) => {
                return stage.lobby.observers.retain(|observer| observer.number != number);
            }
            Peer::Player(slot) => slot,
        };
        if let (Some(SessionError::Violation(how)), Some(player)) = (why, stage.lobby.player(slot))
        {
            let text = format!("{} was disconnected: {how}.", player.name);
            tracing::warn!("{text}");
            context.notice(text);
        }
        stage.inputs.remove(&slot);
        let may_return = matches!(
            why,
            Some(SessionError::ConnectionLost | SessionError::Replaced | SessionError::Timeout(_))
        );
        if may_return && self.had_seat {
            stage.seats.hold(slot, context.now + context.settings.reconnect_time);
        } else {
            stage.seats.free(slot);
            stage.request_save();
        }
    }

    fn check_confirmations(
        &mut self,
        venue: &mut Venue,
        claims: Vec<Confirmation>,
    ) -> Result<(), SessionError> {
        for claim in claims {
            let Some(update) = self.outlet.repair(&mut venue.stage.authority, claim) else {
                continue;
            };
            let (name, revision) = (venue.context.game.name_of(claim.index), claim.revision);
            tracing::warn!(
                "a peer's copy of `{name}` differs at revision {revision}; sending it again"
            );
            venue.context.mark(Some(self.line.peer), Mark::Mismatch(claim.index));
            let size = self.send_update(venue, update, vec![Cargo::Repair(claim.index)], &|_| true);
            if !self.repairs.take_many(venue.context.now, (size >> 10) as u32 + 1) {
                return Err(violation("its copy of the world keeps differing from the host's"));
            }
        }
        Ok(())
    }
}

impl Host {
    pub(super) fn hear_member(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        lane: Lane,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        let (now, slot, loaded) = (venue.context.now, member.slot(), member.must_load_by.is_none());
        member.messages.spend(now, "messages", limits::MESSAGES_PER_SECOND)?;
        let message: ToHost = decode(bytes)?;
        let book = self.books.get_mut(&member.key).filter(|_| slot.is_some());
        let is_repeat = match &message {
            // A copy that overtook `Loaded` is left for the stream to bring.
            ToHost::Command { number, .. } => book
                .as_ref()
                .is_some_and(|book| !book.is_new(*number) || (!loaded && lane == Lane::Datagram)),
            _ => false,
        };
        let manifest = venue.context.game.manifest().clone();
        member.line.note_received(venue.context, lane, bytes, |costs| match is_repeat {
            true => costs.all(Topic::Repeats),
            false => costs.of_guest_message(&message, &manifest),
        });
        match (message, slot.zip(book)) {
            _ if is_repeat => {}
            (ToHost::Bye(_), _) => self.end_link(venue, link, None),
            (ToHost::Loaded, _) if !loaded => {
                (member.must_load_by, member.had_seat) = (None, true);
                if let Some(slot) = slot {
                    venue.orders.attach_ports(venue.context, link, slot, Some(member.key));
                    venue.stage.make_present(slot, false);
                    venue.stage.publish_lobby(venue.context);
                    venue.stage.request_save();
                }
            }
            (ToHost::Command { number, index, bytes }, Some((slot, book))) if loaded => {
                member.commands.spend(now, "commands", limits::COMMANDS_PER_SECOND)?;
                book.receive(lane, number, index, bytes)?;
                member.timing.note_command(now, number);
                book.run_due(|number, index, bytes| {
                    venue.stage.run(venue.context, slot, number, index, bytes)
                });
            }
            (ToHost::Input { ack, first, runs }, Some((slot, _))) => {
                member.outlet.acknowledge(Stream::World, ack);
                if let Some(queue) = venue.stage.inputs.get_mut(&slot).filter(|_| loaded) {
                    queue.receive(first, &runs).map_err(unreadable)?;
                }
            }
            (ToHost::ReachedCheckpoint, _) if member.checkpoints_owed > 0 => {
                member.checkpoints_owed -= 1;
                venue.context.changed = true;
            }
            (ToHost::Ack(ack), _) => member.outlet.acknowledge(Stream::World, ack),
            (ToHost::ActionAck(ack), _) => member.outlet.acknowledge(Stream::Action, ack),
            (ToHost::Battle(progress), _) => member.hear_battle(venue, progress)?,
            (ToHost::Timings(report), Some(_)) => {
                member.reports.spend(now, "timing reports", REPORTS_PER_SECOND)?;
                member.timing.take(venue.context, &member.line, report);
            }
            (ToHost::Befriend(other, step), Some(_)) => {
                let key = member.key;
                member.spend_request(now)?;
                self.pass_on_friendship(venue, key, other, step);
            }
            (ToHost::Bookmark(words), _) => {
                let peer = member.line.peer;
                member.spend_request(now)?;
                self.bookmark(venue, peer, Text::cut(&words, limits::LABEL_CHARS));
            }
            (ToHost::Confirm(claims), _) => member.check_confirmations(venue, claims)?,
            (ToHost::Request(request), Some((slot, _))) => {
                member.spend_request(now)?;
                request.grant(venue.stage, venue.context, slot);
            }
            (ToHost::Chat { number, text }, Some((slot, book))) => {
                member.spend_request(now)?;
                if text.chars().count() > limits::CHAT_CHARS {
                    return Err(violation(format_args!(
                        "a chat line is longer than {} characters",
                        limits::CHAT_CHARS
                    )));
                }
                if number >= book.next_chat {
                    book.next_chat = number.saturating_add(1);
                    venue.stage.chat(venue.context, slot, text);
                }
                member.tell(venue, &FromHost::ChatTaken(number));
            }
            (ToHost::Emulating(emulated), _) => member.line.set_emulated_there(now, emulated),
            (ToHost::Emulate(emulation), None) => {
                member.requests.spend(now, "emulator changes", limits::CHATS_PER_SECOND)?;
                match refuse_emulation(venue, &emulation) {
                    Some(why) => member.tell(venue, &FromHost::Notice(why.into())),
                    None => self.emulate_for_observer(venue, emulation),
                }
            }
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }

    fn emulate_for_observer(&mut self, venue: &mut Venue, emulation: Emulation) {
        venue.context.notice(format!("An observer set the emulator to {emulation}."));
        venue.plan.set(emulation, venue.context.now);
        venue.context.mark(None, Mark::Emulation(venue.plan.to_string().into()));
        self.apply_plan(venue);
    }
}

fn refuse_emulation(venue: &Venue, emulation: &Emulation) -> Option<String> {
    if !venue.stage.lobby.observers_may_emulate {
        Some("The host does not let observers set its emulator.".into())
    } else if emulation.strands_peers() {
        Some("That would cut you off for good. Give a cut a length, as in cut=5, and keep loss under 50.".into())
    } else {
        emulation.check().err().map(|error| error.to_string())
    }
}
