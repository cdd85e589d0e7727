//! Making a member of someone who has passed the handshake.

use std::{net::SocketAddr, time::Duration};

use tracing::debug;

use super::{Host, HostContext, commands::CommandQueue, member::Member, publish::pings_message};
use crate::{
    base::{Denial, SessionError, Text, limits, rate_limit::Origin},
    core::options::Applicant,
    game::CharacterId,
    link::LinkId,
    protocol::{
        library::Library,
        lobby::Observer,
        messages::{CommandPosition, FromHost, Welcome},
    },
    replication::Outcome,
    trace::Peer,
};

pub(super) struct Arrival<'a> {
    pub link: LinkId,
    pub applicant: &'a Applicant,
    /// The first chat line that a caller who is coming back lacks.
    pub next_line: Option<u64>,
    /// Whether the caller has been in this party before, and is calling by itself.
    pub was_in: bool,
    /// How long ago it began to call.
    pub waited: Duration,
}

/// The hello of an attempt that its caller has given up can come late, and must not end the one that followed.
fn check_order(arrival: &Arrival, admitted: Option<LinkId>) -> Result<(), SessionError> {
    if admitted.is_some_and(|admitted| admitted > arrival.link) {
        return Err(SessionError::ConnectionLost);
    }
    Ok(())
}

impl Host {
    pub(super) fn seat(
        &mut self,
        cx: &mut HostContext,
        arrival: &Arrival,
        library: Library,
        character: Option<CharacterId>,
        position: CommandPosition,
    ) -> Result<(), SessionError> {
        let Applicant { key, name, address, .. } = arrival.applicant;
        let key = *key;
        check_order(arrival, self.link_of_player(key))?;
        self.admission.check_kick(key, arrival.was_in)?;
        self.admission.check_players(cx.hosted, arrival.applicant, &[key])?;

        let seats = &cx.hosted.party.seats;
        let is_held = seats.slot_of(key).is_some();
        if library.has_one_game() && !is_held && seats.open_slot().is_none() {
            return Err(SessionError::Full);
        }

        let queue = self.command_queues.remove(&key).filter(|queue| queue.run == position.run);
        if let Some(old) = self.link_of_player(key) {
            // The same run is one guest trying again, which must not be told that it lost its seat.
            let why =
                if queue.is_some() { SessionError::ConnectionLost } else { SessionError::Replaced };
            self.end_link(cx, old, Some(why));
        }

        let party = &mut cx.hosted.party;
        let character = character.filter(|_| library.own_id() == cx.context.game.id());
        let slot = party.seats.seat(key, name, character, Some(library), party.lobby.max_players);
        let slot = slot.ok_or(SessionError::Full)?;
        party.lobby.games.clear();
        self.admission.use_reservation(key);
        self.invites.welcome(key);
        self.note_follower(key);
        cx.hosted.publish_lobby(cx.context);

        let commands = self.resume_commands(cx, arrival, queue, position, *address);
        self.welcome(cx, arrival, Peer::Player(slot), commands);
        self.members.entry(arrival.link).and_modify(|member| member.had_seat = is_held);
        Ok(())
    }

    /// Gives the first command that has not run, and the results that the guest missed.
    fn resume_commands(
        &mut self,
        cx: &HostContext,
        arrival: &Arrival,
        queue: Option<CommandQueue>,
        position: CommandPosition,
        address: SocketAddr,
    ) -> (u64, Vec<(u64, Outcome)>) {
        let key = arrival.applicant.key;
        let queue = queue.filter(|_| position.host_epoch == Some(self.epoch));
        let mut queue = queue.unwrap_or_else(|| CommandQueue::new(position, address));
        queue.address = address;

        let lobby = &cx.hosted.party.lobby;
        let placement = lobby.placement(lobby.player_with(key));
        if position.match_id != placement.match_id || !placement.has_world {
            queue.refuse_before(position.next);
        }

        let resumed = queue.resume(position.first_unanswered);
        self.command_queues.insert(key, queue);
        resumed
    }

    /// `fed` is how many of the trace's records it has had.
    pub(super) fn admit_observer(
        &mut self,
        cx: &mut HostContext,
        arrival: &Arrival,
        fed: u64,
        lacks_history_before: Option<u64>,
    ) -> Result<(), SessionError> {
        let applicant = arrival.applicant;
        self.admission.check_kick(applicant.key, arrival.was_in)?;

        let earlier = self
            .members
            .iter()
            .find(|(_, member)| member.key == applicant.key && member.slot().is_none());
        let earlier = earlier.map(|(link, _)| *link);
        check_order(arrival, earlier)?;
        if let Some(earlier) = earlier {
            self.end_link(cx, earlier, Some(SessionError::Replaced));
        }

        let is_back = arrival.was_in && self.invites.expects(applicant.key);
        self.admission.check_observer(cx.hosted, applicant, is_back)?;
        let origin = Origin::of(applicant.address);
        let from_there = self.members.values().filter(|member| {
            member.slot().is_none() && Origin::of(member.peer_link.address) == origin
        });
        if from_there.count() >= limits::OBSERVERS_PER_ADDRESS && !origin.is_this_machine() {
            return Err(Denial::TooManyObservers.into());
        }

        let observers = &mut cx.hosted.party.lobby.observers;
        let number =
            (1..=u8::MAX).find(|&n| observers.iter().all(|other| other.number != n)).unwrap_or(0);
        observers.push(Observer { number, name: Text::name(&applicant.name) });
        observers.sort_by_key(|observer| observer.number);
        cx.hosted.publish_lobby(cx.context);

        self.welcome(cx, arrival, Peer::Observer(number), (0, Vec::new()));
        if let Some(member) = self.members.get_mut(&arrival.link) {
            member.start_feed(cx, fed, lacks_history_before);
        }
        Ok(())
    }

    fn welcome(
        &mut self,
        cx: &mut HostContext,
        arrival: &Arrival,
        peer: Peer,
        (next_command, missed): (u64, Vec<(u64, Outcome)>),
    ) {
        let Arrival { link, applicant, .. } = *arrival;

        // What was committed before the image is made must not also come as an update.
        self.send_outgoing(cx);

        let lobby = cx.hosted.party.lobby.clone();
        let player = peer.slot().and_then(|slot| lobby.player(slot));
        let name = player.map_or(&applicant.name, |player| &player.name);
        debug!(seat = ?peer, %name, "admitted, and sending the world");
        cx.context.mark_arrival(peer, name.clone(), arrival.waited);
        cx.context.attribution.locate(applicant.address, peer);

        let chat = &cx.hosted.party.chat;
        let (next_line, lines) = match arrival.next_line {
            Some(wanted) => chat.since(wanted, applicant.key),
            None => chat.recent(),
        };

        let mut member = Member::new(cx.context, link, peer, applicant, lobby.placement(player));
        let welcome = Welcome {
            epoch: self.epoch,
            term: self.term,
            next_command,
            next_line,
            first_new_line: chat.next_number(),
            manifest: player.is_none().then(|| (**cx.context.game.manifest()).clone()),
            lobby: self.lobby_sent.clone(),
        };
        member.send_control(cx, &FromHost::Welcome(Box::new(welcome)));
        for line in lines {
            member.send_control(cx, &FromHost::Line(line));
        }

        member.enter(cx, missed);
        member.send_control(cx, &pings_message(cx.context));
        if member.slot().is_some() && self.standby_sent != Default::default() {
            member.send_control(cx, &FromHost::Standby(self.standby_sent.clone()));
        }

        self.members.insert(link, member);
        self.send_standby(cx);
        self.apply_plan(cx);
    }
}
