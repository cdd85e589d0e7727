//! The host's side of the handshake: protocol, visibility, ban, version, password, and then admission.

use std::time::Duration;

use tracing::debug;

use super::{
    Host, HostContext, admission::RESERVATION_TIME, commands::CommandQueue, member::Member,
};
use crate::{
    base::{
        Denial, PlayerKey, SessionError, Text,
        codec::hash,
        error::{out_of_turn, violation},
        limits,
        rate_limit::{Origin, RateLimit},
    },
    core::options::Applicant,
    game::CharacterId,
    link::{Lane, LinkId, Opened, decode},
    protocol::{
        lobby::Observer,
        messages::{CommandPosition, FromHost, Hello, Purpose, Secret, ToHost, Welcome},
        password::{self, Agreed, Side},
        version::{self, Build},
    },
    replication::{Outcome, PeerView, actors::InputQueue},
    trace::{Mark, Peer},
};

/// A link that has not been admitted yet.
pub(super) struct PendingPeer {
    pub opened: Opened,
    pub deadline: Duration,
    messages: RateLimit,
    proving: Option<(Agreed, Applicant, Purpose)>,
    /// A hello that the emulator would have dropped, had it known whose new socket this is.
    parked: Option<Hello>,
    secret: Option<Secret>,
    /// The first chat line that a caller who is coming back lacks.
    next_line: Option<u64>,
}

impl Host {
    pub(super) fn accept_peer(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        opened: Opened,
    ) -> Result<(), SessionError> {
        debug!(address = %opened.address, key = ?opened.key, "a peer connected");
        let origin = Origin::of(opened.address);
        let from_there =
            self.pending_peers.values().filter(|other| Origin::of(other.opened.address) == origin);
        if self.pending_peers.len() >= limits::PENDING_CONNECTIONS
            || from_there.count() >= limits::PENDING_CONNECTIONS_PER_ADDRESS
        {
            return Err(Denial::TooManyAttempts.into());
        }

        let deadline = cx.context.now + cx.context.settings.timeout;
        let messages = RateLimit::per_second(limits::BEACON_CALLS_PER_SECOND);
        self.pending_peers.insert(
            link,
            PendingPeer {
                opened,
                deadline,
                messages,
                proving: None,
                parked: None,
                secret: None,
                next_line: None,
            },
        );
        Ok(())
    }

    pub(super) fn handle_pending_peer(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Some(pending_peer) = self.pending_peers.get_mut(&link) else { return Ok(()) };
        let now = cx.context.now;
        let opened = pending_peer.opened;
        if !pending_peer.messages.take(now) {
            return Err(violation("too many messages came before the handshake ended"));
        }

        match (decode(bytes)?, pending_peer.proving.take()) {
            // A ping travels in a datagram, and can overtake the hello.
            (ToHost::Ping(number), proving) => {
                pending_peer.proving = proving;
                cx.orders.send(link, Lane::Datagram, &FromHost::Pong(number));
                Ok(())
            }
            (ToHost::Bye(_), _) => {
                self.end_link(cx, link, None);
                Ok(())
            }
            (ToHost::Hello { protocol, body }, None) => {
                version::check_protocol(protocol)?;
                self.handle_hello(cx, link, opened, decode(&body)?)
            }
            (ToHost::PasswordProof(proof), Some((agreed, applicant, purpose))) => {
                // Checked again here, or many connections opened at once would each get a guess.
                let attempts = &mut self.admission.password_attempts;
                let origin = Origin::of(opened.address);
                if !attempts.has_room(origin, now) {
                    return Err(Denial::TooManyAttempts.into());
                }

                if !agreed.accepts(Side::Guest, &proof) {
                    attempts.take(origin, now);
                    if purpose == Purpose::LookUpCode {
                        self.note_wrong_code(cx.context);
                    }
                    return Err(Denial::WrongPassword.into());
                }

                cx.orders.send(
                    link,
                    Lane::Control,
                    &FromHost::PasswordProof(agreed.proof(Side::Host)),
                );
                self.admit(cx, link, applicant, purpose)
            }
            _ => Err(out_of_turn()),
        }
    }

    pub(super) fn resume_parked_peers(&mut self, cx: &mut HostContext) {
        let parked = self.pending_peers.iter_mut().filter_map(|(&link, pending_peer)| {
            Some((link, pending_peer.opened, pending_peer.parked.take()?))
        });
        for (link, opened, hello) in parked.collect::<Vec<_>>() {
            if let Err(error) = self.handle_hello(cx, link, opened, hello) {
                self.end_link(cx, link, Some(error));
            }
        }
    }

    fn handle_hello(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        opened: Opened,
        hello: Hello,
    ) -> Result<(), SessionError> {
        let seat = cx
            .hosted
            .seats
            .slot_of(opened.key)
            .filter(|_| matches!(hello.purpose, Purpose::Play { .. }));

        if seat.is_some() && cx.plan.for_peer(seat).is_cut(cx.context.now) {
            self.pending_peers
                .entry(link)
                .and_modify(|pending_peer| pending_peer.parked = Some(hello));
            return Ok(());
        }

        let Hello { name, purpose, password_opening, secret, needs_password, next_line } = hello;
        let next_line = next_line.filter(|(epoch, _)| *epoch == self.epoch).map(|(_, line)| line);
        if name.chars().count() > limits::NAME_CHARS {
            return Err(violation(format_args!(
                "a name is longer than {} characters",
                limits::NAME_CHARS
            )));
        }

        let Opened { key, address, binding } = opened;
        let applicant =
            Applicant { key, name, address, observer: matches!(purpose, Purpose::Observe { .. }) };
        debug!(
            name = %applicant.name,
            purpose = purpose.word(),
            has_invite = secret.is_some(),
            has_password = password_opening.is_some(),
            "got a hello"
        );

        self.recognise(&applicant);
        if let Some(pending_peer) = self.pending_peers.get_mut(&link) {
            pending_peer.secret = secret;
            pending_peer.next_line = next_line;
        }

        // A code is as good as the invite, once it has been proved.
        let looks_up_a_code = purpose == Purpose::LookUpCode;
        self.check_visibility(
            cx,
            &applicant,
            if looks_up_a_code { self.hosting.invite.secret } else { secret },
        )?;

        if purpose == Purpose::Watch {
            return self.admit(cx, link, applicant, purpose);
        }

        let origin = Origin::of(address);
        let now = cx.context.now;
        self.admission.check_ban(cx.hosted, &applicant)?;
        if !self.admission.admissions.take(origin, now) {
            return Err(Denial::TooManyAttempts.into());
        }

        if let Purpose::Play { build, .. } | Purpose::Reserve { build, .. } = &purpose {
            version::check(&Build::of(cx.context.game.manifest()), build)?;
        }

        let code = looks_up_a_code.then(|| self.code()).transpose()?.map(|code| code.to_string());
        // Whoever is coming back to a seat was let in under the password of that time.
        let is_back = seat.is_some() && next_line.is_some();
        let Some(password) =
            code.as_ref().or(self.admission.password.as_ref()).filter(|_| !is_back)
        else {
            if cx.hosted.lobby.has_password && seat.is_none() {
                return Err(Denial::Locked.into());
            } else if needs_password && !is_back {
                return Err(Denial::NoPassword.into());
            }
            return self.admit(cx, link, applicant, purpose);
        };

        let opening = password_opening.ok_or(Denial::PasswordNeeded)?;
        if !self.admission.password_attempts.has_room(origin, now) {
            return Err(Denial::TooManyAttempts.into());
        }

        let (agreed, challenge) =
            password::answer(password, &binding, &opening).ok_or_else(out_of_turn)?;
        cx.orders.send(link, Lane::Control, &FromHost::PasswordChallenge(challenge));
        self.pending_peers
            .entry(link)
            .and_modify(|pending_peer| pending_peer.proving = Some((agreed, applicant, purpose)));
        Ok(())
    }

    fn admit(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        applicant: Applicant,
        purpose: Purpose,
    ) -> Result<(), SessionError> {
        // It stays pending until it is in, so that a refusal here is logged as one.
        let pending_peer = self.pending_peers.get(&link);
        let secret = pending_peer.and_then(|pending_peer| pending_peer.secret);
        let next_line = pending_peer.and_then(|pending_peer| pending_peer.next_line);
        match purpose {
            Purpose::LookUpCode => {
                self.code()?;
                cx.orders.send(link, Lane::Control, &FromHost::BeaconOpen);
                cx.orders.send(
                    link,
                    Lane::Control,
                    &FromHost::Reply(self.hosting.invite.to_string().into()),
                );

                cx.orders.farewell(link, None);
                Ok(())
            }
            Purpose::Play { character, commands, .. } => {
                self.seat(cx, link, &applicant, character, commands, next_line)
            }
            Purpose::Observe { host_epoch, fed } => {
                self.admission.check_kick(applicant.key, host_epoch == Some(self.epoch))?;
                self.admit_observer(cx, link, &applicant, next_line)?;

                let resumed = cx
                    .context
                    .trace
                    .cursor_at(fed.filter(|_| host_epoch == Some(self.epoch)).unwrap_or(0));
                self.members.entry(link).and_modify(|member| member.fed = resumed);
                Ok(())
            }
            Purpose::Watch => self.open_beacon(cx, link, (applicant, secret), None),
            Purpose::Beacon { name, schema } => {
                self.open_beacon(cx, link, (applicant, secret), Some((name, schema)))
            }
            Purpose::Reserve { party, .. } => self.reserve(cx, link, &applicant, party),
        }?;

        self.pending_peers.remove(&link);
        Ok(())
    }

    fn reserve(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        applicant: &Applicant,
        mut party: Vec<PlayerKey>,
    ) -> Result<(), SessionError> {
        party.push(applicant.key);
        party.sort();
        party.dedup();
        self.admission.expire(cx.context.now);
        self.admission.check_players(cx.hosted, applicant, &party)?;

        // Or one caller could keep a session full for ever.
        if !party.iter().all(|_| {
            self.admission.reserved_seats.take(Origin::of(applicant.address), cx.context.now)
        }) {
            return Err(Denial::TooManyAttempts.into());
        }

        self.admission.reserve(&party, cx.context.now);
        cx.orders.send(link, Lane::Control, &FromHost::BeaconOpen);
        cx.orders.send(
            link,
            Lane::Control,
            &FromHost::Reserved { seconds: RESERVATION_TIME.as_secs() as u32 },
        );

        cx.orders.farewell(link, None);
        Ok(())
    }

    fn seat(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        applicant: &Applicant,
        character: Option<CharacterId>,
        position: CommandPosition,
        next_line: Option<u64>,
    ) -> Result<(), SessionError> {
        let key = applicant.key;
        self.admission.check_kick(key, position.host_epoch == Some(self.epoch))?;
        self.admission.check_players(cx.hosted, applicant, &[key])?;

        let held = cx.hosted.seats.slot_of(key);
        let queue = self.command_queues.remove(&key).filter(|queue| queue.run == position.run);
        if let Some(old) = held.and_then(|slot| self.link_of(Peer::Player(slot))) {
            // The same run is one guest trying again, which must not be told that it lost its seat.
            let why =
                if queue.is_some() { SessionError::ConnectionLost } else { SessionError::Replaced };
            self.end_link(cx, old, Some(why));
        }

        let seats = &mut cx.hosted.seats;
        let max_players = cx.hosted.lobby.max_players;
        let slot =
            seats.seat(key, &applicant.name, character, max_players).ok_or(SessionError::Full)?;
        self.admission.use_reservation(key);
        self.invites.welcome(key);
        cx.hosted.inputs.insert(slot, InputQueue::default());

        let queue = queue.filter(|_| position.host_epoch == Some(self.epoch));
        let mut queue = queue.unwrap_or_else(|| CommandQueue::new(position, applicant.address));
        queue.address = applicant.address;

        let (next_command, missed) = queue.resume(position.first_unanswered);
        self.command_queues.insert(key, queue);
        self.welcome(cx, link, applicant, Peer::Player(slot), (next_command, missed), next_line);
        self.members.entry(link).and_modify(|member| member.had_seat = held.is_some());
        Ok(())
    }

    fn admit_observer(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        applicant: &Applicant,
        next_line: Option<u64>,
    ) -> Result<(), SessionError> {
        let earlier = self
            .members
            .iter()
            .find(|(_, member)| member.key == applicant.key && member.slot().is_none());
        if let Some((&earlier, _)) = earlier {
            self.end_link(cx, earlier, Some(SessionError::Replaced));
        }

        self.admission.check_observer(cx.hosted, applicant)?;
        let origin = Origin::of(applicant.address);
        let from_there = self.members.values().filter(|member| {
            member.slot().is_none() && Origin::of(member.peer_link.address) == origin
        });
        if from_there.count() >= limits::OBSERVERS_PER_ADDRESS && !origin.is_this_machine() {
            return Err(Denial::TooManyObservers.into());
        }

        let observers = &mut cx.hosted.lobby.observers;
        let number =
            (1..=u8::MAX).find(|&n| observers.iter().all(|other| other.number != n)).unwrap_or(0);
        let name = Text::name(&applicant.name);
        observers.push(Observer { number, name });
        observers.sort_by_key(|observer| observer.number);
        self.welcome(cx, link, applicant, Peer::Observer(number), (0, Vec::new()), next_line);
        Ok(())
    }

    fn welcome(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        applicant: &Applicant,
        peer: Peer,
        commands: (u64, Vec<(u64, Outcome)>),
        next_line: Option<u64>,
    ) {
        let (next_command, missed) = commands;
        cx.hosted.publish_lobby(cx.context);

        // What was committed before the image is made must not also come as an update.
        self.send_outgoing(cx);

        let slot = peer.slot();
        let (view, image) = PeerView::open(
            &mut cx.hosted.authority,
            slot.map(|slot| (slot, applicant.key)),
            missed,
        );

        let lobby = cx.hosted.lobby.clone();
        let name =
            slot.and_then(|slot| lobby.player(slot)).map_or(&applicant.name, |player| &player.name);
        debug!(seat = ?peer, %name, "admitted, and sending the world");
        cx.context.mark(Some(peer), Mark::Joined(name.clone()));

        let manifest = slot.is_none().then(|| (**cx.context.game.manifest()).clone());
        // A part of a hash, since the seed would give away the world's random numbers.
        let world = (hash(&cx.hosted.authority.streams.seed.to_le_bytes()) as u32).to_le_bytes();

        cx.context.attribution.locate(applicant.address, peer);
        let next_line = self.chat.resume_at(next_line);
        let member = Member::new(cx.context, link, peer, applicant, view);
        member.send_control(
            cx,
            &FromHost::Welcome(Box::new(Welcome {
                epoch: self.epoch,
                world,
                slot,
                next_command,
                next_line,
                lobby,
                manifest,
            })),
        );

        member.send(cx, Lane::Bulk, &FromHost::World(Box::new(image)));
        member.send_control(cx, &FromHost::Pings(cx.context.pings_ms));
        for line in self.chat.lines_from(next_line, applicant.key) {
            member.send_control(cx, &FromHost::Line(line.clone()));
        }

        self.members.insert(link, member);
        self.apply_plan(cx);
    }
}
