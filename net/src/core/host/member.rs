//! One admitted guest or observer, and what the host does with its messages.

use std::{sync::Arc, time::Duration};

use super::{Host, HostContext, battle::BattleStream, emulation::refuse_emulation, timing::Timing};
use crate::{
    base::{
        PlayerKey, SessionError, Slot, Text, codec,
        error::{out_of_turn, unreadable, violation},
        limits,
        rate_limit::RateLimit,
    },
    core::{
        context::Context,
        options::Applicant,
        peer::{PeerLink, progress::Progress},
    },
    game::{Manifest, Stream},
    link::{Lane, LinkId, Order, PortOrder, decode},
    protocol::{
        chat::LineId,
        lobby::{LobbyRequest, Observer, Placement},
        messages::{FromHost, ToHost},
    },
    replication::{Confirmation, PeerView, actors::FrameAck},
    trace::{Cargo, Cursor, History, Mark, Peer, Topic},
};

/// A false confirmation is a cheap way to ask for a large section.
const REPAIR_KILOBYTES_PER_SECOND: u32 = 4096;
/// Each report of timings becomes many records.
const REPORTS_PER_SECOND: u32 = 10;

pub(super) struct Member {
    pub key: PlayerKey,
    pub peer_link: PeerLink,
    pub placement: Placement,
    /// Whether it has answered the last change of its placement.
    pub has_entered: bool,
    /// None while it has no world.
    pub view: Option<PeerView>,
    /// None once it has reported its map loaded.
    pub must_load_by: Option<Duration>,
    /// Of the world, on its way to this member.
    pub upload: Progress,
    /// Whether its seat is worth holding if the link breaks.
    pub had_seat: bool,
    pub checkpoints_owed: u32,
    /// How far an observer has been fed.
    pub fed: Cursor,
    pub fed_at: Duration,
    /// What a late observer has had only a summary of.
    pub history: Option<History>,
    /// What it reads those records by.
    pub fed_manifest: Arc<Manifest>,
    pub battles: BattleStream,
    pub timing: Timing,
    reports: RateLimit,
    messages: RateLimit,
    commands: RateLimit,
    requests: RateLimit,
    /// Counted as they are passed on, so that those which were put off cannot flood the others.
    lines: RateLimit,
    repairs: RateLimit,
}

impl Member {
    pub fn new(
        context: &Context,
        link: LinkId,
        peer: Peer,
        applicant: &Applicant,
        placement: Placement,
    ) -> Self {
        Self {
            key: applicant.key,
            peer_link: PeerLink::new(link, peer, applicant.address),
            placement,
            has_entered: false,
            view: None,
            must_load_by: Some(context.now + context.settings.timeout),
            upload: Progress::default(),
            had_seat: false,
            checkpoints_owed: 0,
            fed: context.trace.cursor_at(0),
            fed_at: Duration::ZERO,
            history: None,
            fed_manifest: context.game.manifest().clone(),
            battles: BattleStream::default(),
            timing: Timing::default(),
            reports: RateLimit::per_second(REPORTS_PER_SECOND),
            messages: RateLimit::per_second(limits::MESSAGES_PER_SECOND),
            commands: RateLimit::per_second(limits::COMMANDS_PER_SECOND),
            requests: RateLimit::per_second(limits::CHATS_PER_SECOND),
            lines: RateLimit::per_second(limits::CHATS_PER_SECOND),
            repairs: RateLimit::per_second(REPAIR_KILOBYTES_PER_SECOND),
        }
    }

    pub fn slot(&self) -> Option<Slot> {
        self.peer_link.peer.slot()
    }

    /// Returns the message's size.
    pub fn send(&self, cx: &mut HostContext, lane: Lane, message: &FromHost) -> usize {
        let bytes = codec::encode_own(message);
        let size = bytes.len();
        self.peer_link.send(cx.context, cx.orders, lane, bytes, |costs| {
            costs.of_host_message(message, &|_| true)
        });
        size
    }

    pub fn send_control(&self, cx: &mut HostContext, message: &FromHost) {
        self.send(cx, Lane::Control, message);
    }

    pub fn spend_request(&mut self, now: Duration) -> Result<(), SessionError> {
        self.requests.spend(now, "chat lines and lobby requests", limits::CHATS_PER_SECOND)
    }

    /// Frees or holds what the member had. With no reason, it left of its own accord.
    pub fn depart(&self, cx: &mut HostContext, why: Option<&SessionError>) {
        let HostContext { hosted, context, orders, .. } = cx;
        let reason = why.map_or("left", SessionError::code);
        context.mark(Some(self.peer_link.peer), Mark::Left(reason.into()));

        let slot = match self.peer_link.peer {
            Peer::Observer(number) => {
                return hosted.party.lobby.observers.retain(|observer| observer.number != number);
            }
            Peer::Player(slot) => slot,
            Peer::Remote(_) => return,
        };

        if let (Some(SessionError::Violation(how)), Some(player)) =
            (why, hosted.party.lobby.player(slot))
        {
            let text = format!("{} was disconnected: {how}.", player.name);
            tracing::warn!("{text}");
            context.notice(text);
        }

        hosted.current.inputs.remove(&slot);
        let may_return = matches!(
            why,
            Some(SessionError::ConnectionLost | SessionError::Replaced | SessionError::Timeout(_))
        );
        if !may_return {
            orders.push(Order::Ports(PortOrder::Detach(self.peer_link.link)));
        }

        // A kick has freed the seat already, and someone who waited may have it by now.
        let Some(slot) = hosted.party.seats.slot_of(self.key) else { return hosted.request_save() };

        if may_return && self.had_seat {
            hosted.party.seats.hold(slot, context.now + context.settings.reconnect_time);
        } else {
            hosted.party.seats.free(slot);
            hosted.request_save();
        }
    }

    fn acknowledge(&mut self, stream: Stream, ack: FrameAck) {
        if let Some(view) = &mut self.view {
            view.acknowledge(stream, ack);
        }
    }

    fn check_confirmations(
        &mut self,
        cx: &mut HostContext,
        claims: Vec<Confirmation>,
    ) -> Result<(), SessionError> {
        for claim in claims {
            let authority = &mut cx.hosted.current.authority;
            let Some(update) = self.view.as_mut().and_then(|view| view.repair(authority, claim))
            else {
                continue;
            };

            let name = cx.context.game.name_of(claim.index);
            let revision = claim.revision;
            tracing::warn!(
                "a peer's copy of `{name}` differs at revision {revision}; sending it again"
            );
            cx.context.mark(Some(self.peer_link.peer), Mark::Mismatch(claim.index));

            let size = self.send_update(cx, update, vec![Cargo::Repair(claim.index)], &|_| true);
            if !self.repairs.take_many(cx.context.now, (size >> 10) as u32 + 1) {
                return Err(violation("its copy of the world keeps differing from the host's"));
            }
        }
        Ok(())
    }
}

impl Host {
    pub(super) fn handle_member(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        lane: Lane,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        let now = cx.context.now;
        member.messages.spend(now, "messages", limits::MESSAGES_PER_SECOND)?;
        self.take_message(cx, link, lane, bytes, now)
    }

    /// A message that was put off counts against the limits of the moment when it `arrived`.
    pub(super) fn take_message(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        lane: Lane,
        bytes: &[u8],
        arrived: Duration,
    ) -> Result<(), SessionError> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        let slot = member.slot();
        let loaded = member.must_load_by.is_none() && member.view.is_some();

        let (content, is_current) = member.peer_link.untag(bytes);
        let message: ToHost = decode(content)?;
        if !is_current && message.is_of_the_match() {
            member
                .peer_link
                .note_received(cx.context, lane, bytes, |costs| costs.all(Topic::Session));
            return Ok(());
        }
        if cx.hosted.is_frozen && !matches!(message, ToHost::Bye(_) | ToHost::HandOver(..)) {
            return self.put_off(link, lane, bytes, arrived);
        }

        let queue = self.command_queues.get_mut(&member.key).filter(|_| slot.is_some());
        let is_repeat = match &message {
            // A copy that overtook `Loaded` is left for the stream to bring.
            ToHost::Command { number, .. } => queue
                .as_ref()
                .is_some_and(|queue| !queue.is_new(*number) || (!loaded && lane == Lane::Datagram)),
            _ => false,
        };

        let manifest = cx.context.game.manifest().clone();
        member.peer_link.note_received(cx.context, lane, bytes, |costs| {
            if is_repeat {
                costs.all(Topic::Repeats)
            } else {
                costs.of_guest_message(&message, &manifest)
            }
        });

        match (message, slot.zip(queue)) {
            _ if is_repeat => {}
            (ToHost::Bye(_), _) => self.end_link(cx, link, None),
            (ToHost::Enter(position), seated) if !member.has_entered => {
                let results = seated.map(|(_, queue)| {
                    queue.refuse_before(position.next);
                    queue.resume(position.first_unanswered).1
                });
                member.enter(cx, results.unwrap_or_default());
            }
            (ToHost::Loaded, _) if member.has_entered && member.must_load_by.is_some() => {
                member.must_load_by = None;
                member.had_seat = true;
                cx.context.mark(Some(member.peer_link.peer), Mark::Loaded);
                if let Some(slot) = slot {
                    if member.view.is_some() {
                        cx.orders.push(cx.context.order_to_attach(link, slot, Some(member.key)));
                    }
                    cx.hosted.make_present(slot, false);
                    cx.hosted.publish_lobby(cx.context);
                    cx.hosted.request_save();
                }
            }
            (ToHost::Command { number, index, bytes }, Some((slot, queue))) if loaded => {
                member.commands.spend(arrived, "commands", limits::COMMANDS_PER_SECOND)?;
                queue.receive(lane, number, index, bytes)?;
                member.timing.note_command(arrived, number);
                queue.run_due(|number, index, bytes| {
                    cx.hosted.run(cx.context, slot, number, index, bytes)
                });
            }
            (ToHost::Input { ack, first, runs }, Some((slot, _))) => {
                member.acknowledge(Stream::World, ack);
                if let Some(queue) = cx.hosted.current.inputs.get_mut(&slot).filter(|_| loaded) {
                    queue.receive(first, &runs).map_err(unreadable)?;
                }
            }
            (ToHost::ReachedCheckpoint, _) if member.checkpoints_owed > 0 => {
                member.checkpoints_owed -= 1;
                cx.context.changed = true;
            }
            (ToHost::Ack(ack), _) => member.acknowledge(Stream::World, ack),
            (ToHost::ActionAck(ack), _) => member.acknowledge(Stream::Action, ack),
            (ToHost::Battle(progress), _) if member.view.is_some() => {
                member.handle_battle(cx, progress)?;
            }
            (ToHost::Timings(report), Some(_)) => {
                member.reports.spend(arrived, "timing reports", REPORTS_PER_SECOND)?;
                member.timing.take(cx.context, &member.peer_link, report);
            }
            (ToHost::Befriend(other, step), Some(_)) => {
                let key = member.key;
                member.spend_request(arrived)?;
                self.pass_on_friendship(cx, key, other, step);
            }
            (ToHost::Bookmark(words), _) => {
                let peer = member.peer_link.peer;
                member.spend_request(arrived)?;
                self.bookmark(cx, peer, Text::cut(&words, limits::LABEL_CHARS));
            }
            (ToHost::Confirm(claims), _) => member.check_confirmations(cx, claims)?,
            (ToHost::Request(request), Some((slot, _))) => {
                member.spend_request(arrived)?;
                if let LobbyRequest::Offer(library) = &request {
                    library.check_size()?;
                }
                cx.hosted.grant(cx.context, slot, request);
            }
            (ToHost::Request(LobbyRequest::Rename(name)), None) => {
                member.spend_request(arrived)?;
                let observers = &mut cx.hosted.party.lobby.observers;
                let is_it =
                    |one: &&mut Observer| Peer::Observer(one.number) == member.peer_link.peer;
                if let Some(observer) = observers.iter_mut().find(is_it) {
                    observer.name = Text::name(&name);
                }
                cx.hosted.publish_lobby(cx.context);
            }
            (ToHost::HandOver(number, answer), Some(_)) => {
                let key = member.key;
                self.handle_hand_over_answer(cx, key, number, answer);
            }
            (ToHost::Ping(number), Some(_)) => {
                member.spend_request(arrived)?;
                member.send_control(cx, &FromHost::Pong(number));
            }
            (ToHost::Chat { number, text }, Some((slot, queue))) => {
                member.spend_request(arrived)?;
                member.lines.spend(cx.context.now, "chat lines", limits::CHATS_PER_SECOND)?;
                if text.chars().count() > limits::CHAT_CHARS {
                    return Err(violation(format_args!(
                        "a chat line is longer than {} characters",
                        limits::CHAT_CHARS
                    )));
                }

                if number >= queue.next_chat {
                    queue.next_chat = number.saturating_add(1);
                    let line = LineId::of(member.key, queue.run, number);
                    cx.hosted.party.say(cx.context, slot, line, text);
                }
                member.send_control(cx, &FromHost::ChatTaken(number));
            }
            (ToHost::Emulating(emulated), _) => {
                member.peer_link.set_emulated_there(cx.context.now, emulated);
            }
            (ToHost::Emulate(emulation), None) => {
                member.requests.spend(arrived, "emulator changes", limits::CHATS_PER_SECOND)?;
                match refuse_emulation(cx, &emulation) {
                    Some(why) => member.send_control(cx, &FromHost::Notice(why.into())),
                    None => self.emulate_for_observer(cx, emulation),
                }
            }
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }
}
