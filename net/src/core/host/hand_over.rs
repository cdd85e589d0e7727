//! The host's side of a hand-over.
//!
//! Up to its last step this machine is the host, and any failure only cancels it. The last step is
//! a connection to the successor that has opened: the successor starts hosting on this host's word
//! alone, which is sent only after this host has stepped down. So there are never two.

use std::{collections::BTreeSet, time::Duration};

use bytes::Bytes;
use tracing::debug;

use super::{Host, HostContext};
use crate::{
    base::{PlayerKey, SessionError, Slot, Text, limits},
    core::{Event, context::Context, options::HostChange, peer::progress::Progress},
    game::Lack,
    link::{Lane, LinkEvent, LinkId, Opened, Order, Orders, SocketRole},
    protocol::{
        account::Account,
        address::Address,
        messages::FromHost,
        succession::{HandOverAnswer, HandOverStep, NextHost},
    },
};

/// How long the successor's player has to answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

enum Phase {
    Asking,
    /// With the members who have yet to reach the successor, this host among them.
    Probing(BTreeSet<PlayerKey>),
    /// Until the world can be saved.
    Waiting,
    Transferring(Progress),
    Calling,
    Done(LinkId, Opened),
}

struct PutOff {
    link: LinkId,
    lane: Lane,
    bytes: Bytes,
    arrived: Duration,
}

pub(super) struct HandOver {
    number: u32,
    /// Its addresses are known once it has agreed.
    successor: NextHost,
    name: Text,
    phase: Phase,
    deadline: Option<Duration>,
    /// This host's own probe, and later its call.
    link: Option<LinkId>,
    put_off: Vec<PutOff>,
    put_off_bytes: usize,
}

/// Twice the timeout leaves a probe its own.
fn end_of_step(context: &Context) -> Duration {
    context.now + 2 * context.settings.timeout
}

impl Host {
    pub fn begin_hand_over(
        &mut self,
        cx: &mut HostContext,
        slot: Slot,
    ) -> Result<(), SessionError> {
        if let Some(HandOver { name, .. }) = &self.hand_over {
            return Err(SessionError::Busy(format!("handing the party over to {name}").into()));
        }

        let lobby = &cx.hosted.party.lobby;
        let refuse = |why: String| Err(SessionError::invalid(why));
        let Some(player) = lobby.player(slot) else {
            return refuse(format!("Nobody is in slot {slot}."));
        };

        let name = player.name.clone();
        let game = &cx.context.game.manifest().game_name;
        match player.lacks {
            _ if slot == Slot::HOST => return refuse("You are the host already.".into()),
            _ if player.bot => return refuse("A bot cannot host.".into()),
            _ if !player.is_present() || self.link_of_player(player.key).is_none() => {
                return refuse(format!("{name} is not connected."));
            }
            Some(Lack::Version) => {
                return refuse(format!(
                    "{name} has another version of {game}. Change the game first."
                ));
            }
            Some(_) => {
                return refuse(format!("{name} does not have {game}. Change the game first."));
            }
            // As the host they would need a seat, and someone would lose their character.
            None if lobby.is_waiting(player) => {
                return refuse(format!(
                    "{name} is waiting for a seat in {game}. Change the game first."
                ));
            }
            None => {}
        }

        debug!(%name, "offering the party");
        let key = player.key;
        self.hand_over = Some(HandOver {
            number: cx.context.random.next_u64() as u32,
            successor: NextHost { key, addresses: Vec::new() },
            name,
            phase: Phase::Asking,
            deadline: Some(cx.context.now + TIME_TO_ANSWER),
            link: None,
            put_off: Vec::new(),
            put_off_bytes: 0,
        });

        let save_name = cx.hosted.own_save_name(cx.context);
        self.send_step(cx, key, HandOverStep::Offer { save_name });
        cx.context.changed = true;
        Ok(())
    }

    pub fn host_change(&self) -> Option<HostChange> {
        let HandOver { name, phase, .. } = self.hand_over.as_ref()?;
        Some(match phase {
            Phase::Asking | Phase::Probing(_) => HostChange::Asking(name.clone()),
            Phase::Waiting => HostChange::Waiting(name.clone()),
            _ => HostChange::Moving(name.clone()),
        })
    }

    fn send_step(&self, cx: &mut HostContext, to: PlayerKey, step: HandOverStep) {
        let member = self.link_of_player(to).map(|link| &self.members[&link]);
        // A cancellation, and all that follows it, must be able to overtake the worlds.
        let lane =
            if matches!(step, HandOverStep::Transfer(_)) { Lane::Bulk } else { Lane::Control };
        if let Some((member, hand_over)) = member.zip(self.hand_over.as_ref()) {
            member.send(cx, lane, &FromHost::HandOver(hand_over.number, step));
        }
    }

    fn go_on_to(&mut self, cx: &mut HostContext, phase: Phase) {
        let Some(hand_over) = &mut self.hand_over else { return };
        // A battle or a round takes as long as it takes.
        let is_open_ended = matches!(phase, Phase::Waiting);
        hand_over.deadline = (!is_open_ended).then(|| end_of_step(cx.context));
        hand_over.phase = phase;
        cx.context.changed = true;
    }

    pub(super) fn handle_hand_over_answer(
        &mut self,
        cx: &mut HostContext,
        from: PlayerKey,
        number: u32,
        answer: HandOverAnswer,
    ) {
        let Some(hand_over) = self.hand_over.as_mut().filter(|it| it.number == number) else {
            return;
        };
        let is_successor = from == hand_over.successor.key;
        let name = &hand_over.name;
        match (answer, &hand_over.phase) {
            (HandOverAnswer::Decline(why), _) if is_successor => {
                let why = format!("{name} does not take the party. {why}");
                self.fail_hand_over(cx, &why);
            }
            (HandOverAnswer::Accept { port, addresses }, Phase::Asking) if is_successor => {
                self.begin_probing(cx, port, &addresses);
            }
            (HandOverAnswer::Reached(has_reached), Phase::Probing(_)) => {
                self.note_probe(cx, from, has_reached);
            }
            (HandOverAnswer::Prepared, Phase::Transferring(_)) if is_successor => {
                let target = hand_over.successor.target();
                hand_over.link =
                    Some(cx.orders.dial(SocketRole::Guest, target, cx.context.settings.timeout));
                self.go_on_to(cx, Phase::Calling);
            }
            _ => debug!("an answer to a hand-over came out of turn"),
        }
    }

    /// Nobody is left behind: every player shows that they can reach the successor.
    fn begin_probing(&mut self, cx: &mut HostContext, port: u16, offered: &[Address]) {
        let Some(key) = self.hand_over.as_ref().map(|hand_over| hand_over.successor.key) else {
            return;
        };
        let seen_at = self.link_of_player(key).map(|link| self.members[&link].peer_link.address);
        let mut target =
            NextHost { key, addresses: offered.into() }.target_for(self.uses_internet(cx.context));
        if let Some(mut seen_at) = seen_at.filter(|address| Account::at(*address).is_none()) {
            seen_at.set_port(port);
            target.learn(&[seen_at]);
        }

        let successor = NextHost { key, addresses: target.addresses };
        debug!(addresses = ?successor.addresses, "the successor has agreed");
        let others =
            self.members.values().filter(|member| member.slot().is_some() && member.key != key);
        let mut waiting: BTreeSet<_> = others.map(|member| member.key).collect();
        for &other in &waiting {
            self.send_step(cx, other, HandOverStep::Probe(successor.clone()));
        }

        waiting.insert(cx.context.settings.key());
        let probe =
            cx.orders.dial(SocketRole::Discovery, successor.target(), cx.context.settings.timeout);
        if let Some(hand_over) = &mut self.hand_over {
            hand_over.successor = successor;
            hand_over.link = Some(probe);
        }
        self.go_on_to(cx, Phase::Probing(waiting));
    }

    fn note_probe(&mut self, cx: &mut HostContext, from: PlayerKey, has_reached: bool) {
        let Some(HandOver { phase: Phase::Probing(waiting), name, .. }) = &mut self.hand_over
        else {
            return;
        };
        if !waiting.remove(&from) {
            return;
        }

        if !has_reached {
            let who =
                cx.hosted.party.lobby.player_with(from).map_or("Someone", |player| &player.name);
            let why =
                format!("{who} cannot reach {name}, whose firewall or router may be in the way.");
            self.fail_hand_over(cx, &why);
        } else if waiting.is_empty() {
            self.go_on_to(cx, Phase::Waiting);
        }
    }

    pub(super) fn handle_call_to_successor(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        event: LinkEvent,
    ) {
        let Some(hand_over) = self.hand_over.as_mut().filter(|it| it.link == Some(link)) else {
            return cx.orders.disown(link, &event);
        };

        let me = cx.context.settings.key();
        match (event, &hand_over.phase) {
            (LinkEvent::Opened(opened), Phase::Calling) => {
                hand_over.phase = Phase::Done(link, opened);
            }
            (LinkEvent::Closed(_), Phase::Calling) => {
                let why = format!("{} could not be reached.", hand_over.name);
                self.fail_hand_over(cx, &why);
            }
            (LinkEvent::Opened(_), _) => {
                self.hang_up_on_successor(cx.orders);
                self.note_probe(cx, me, true);
            }
            (LinkEvent::Closed(_), _) => self.note_probe(cx, me, false),
            _ => {}
        }
    }

    pub(super) fn hang_up_on_successor(&mut self, orders: &mut Orders) {
        if let Some(link) = self.hand_over.as_mut().and_then(|hand_over| hand_over.link.take()) {
            orders.push(Order::Abort(link));
        }
    }

    /// A player's link has ended.
    pub(super) fn note_departure(&mut self, cx: &mut HostContext, key: PlayerKey) {
        match &self.hand_over {
            Some(HandOver { successor, name, .. }) if successor.key == key => {
                let why = format!("{name} is no longer connected.");
                self.fail_hand_over(cx, &why);
            }
            // They look for the party's host by themselves when they come back.
            _ => self.note_probe(cx, key, true),
        }
    }

    pub(super) fn advance_hand_over(&mut self, cx: &mut HostContext) {
        let Some(HandOver { phase, deadline, name, successor, .. }) = &self.hand_over else {
            return;
        };
        if deadline.is_some_and(|at| at <= cx.context.now) {
            let why = match phase {
                Phase::Transferring(_) => format!("The world took too long to reach {name}."),
                _ => format!("{name} did not answer in time."),
            };
            return self.fail_hand_over(cx, &why);
        }
        if !matches!(phase, Phase::Waiting) || !cx.hosted.current.can_hand_over() {
            return;
        }

        let key = successor.key;
        let Some(transfer) = self.transfer(cx).pack() else {
            return self.fail_hand_over(cx, "The world is too large to send.");
        };

        debug!(bytes = transfer.len(), "the party is frozen, and goes to the successor");
        cx.hosted.is_frozen = true;
        let member = self.link_of_player(key).map(|link| &self.members[&link]);
        let progress = member.map(|member| member.peer_link.progress_of(transfer.len()));
        self.go_on_to(cx, Phase::Transferring(progress.unwrap_or_default()));
        self.send_step(cx, key, HandOverStep::Transfer(transfer));
    }

    /// The successor has more time for as long as the world keeps moving.
    pub(super) fn note_transfer(
        &mut self,
        context: &Context,
        to: PlayerKey,
        acknowledged_bytes: u64,
    ) {
        if let Some(HandOver { successor, phase: Phase::Transferring(progress), deadline, .. }) =
            &mut self.hand_over
            && successor.key == to
            && progress.advance(acknowledged_bytes)
        {
            *deadline = Some(end_of_step(context));
        }
    }

    /// Keeps a guest's message while the party is frozen. If the hand-over works, the guest sends it
    /// again to the next host.
    pub(super) fn put_off(
        &mut self,
        link: LinkId,
        lane: Lane,
        bytes: &[u8],
        arrived: Duration,
    ) -> Result<(), SessionError> {
        let Some(hand_over) = self.hand_over.as_mut().filter(|_| lane != Lane::Datagram) else {
            return Ok(());
        };

        let cost = bytes.len() + size_of::<PutOff>();
        if hand_over.put_off_bytes + cost > limits::PUT_OFF_BYTES {
            return Err(SessionError::ConnectionLost);
        }

        hand_over.put_off_bytes += cost;
        hand_over.put_off.push(PutOff {
            link,
            lane,
            bytes: Bytes::copy_from_slice(bytes),
            arrived,
        });
        Ok(())
    }

    fn fail_hand_over(&mut self, cx: &mut HostContext, why: &str) {
        self.cancel_hand_over(cx);
        let error = format!("{} You are still the host.", why.trim_end());
        cx.context.emit(Event::HostChangeFailed(SessionError::Unavailable(error.into())));
    }

    /// Returns whether there was one.
    pub fn cancel_hand_over(&mut self, cx: &mut HostContext) -> bool {
        let Some(key) = self.hand_over.as_ref().map(|hand_over| hand_over.successor.key) else {
            return false;
        };

        self.send_step(cx, key, HandOverStep::Cancel);
        self.hang_up_on_successor(cx.orders);
        cx.orders.push(Order::Close(SocketRole::Guest));
        cx.hosted.is_frozen = false;
        cx.context.changed = true;

        let put_off = self.hand_over.take().map(|hand_over| hand_over.put_off).unwrap_or_default();
        for PutOff { link, lane, bytes, arrived } in put_off {
            if let Err(error) = self.take_message(cx, link, lane, &bytes, arrived) {
                self.end_link(cx, link, Some(error));
            }
            // Each is a step of its own, as it would have been.
            self.send_outgoing(cx);
        }
        true
    }

    /// The successor and the link to it, once all that is left is to step down.
    pub fn finished_hand_over(&self) -> Option<(NextHost, LinkId, Opened)> {
        match &self.hand_over {
            Some(HandOver { phase: Phase::Done(link, opened), successor, .. }) => {
                Some((successor.clone(), *link, *opened))
            }
            _ => None,
        }
    }
}
