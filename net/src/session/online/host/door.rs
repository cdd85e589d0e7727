//! The host's side of the handshake: protocol, visibility, ban, version, password, and then the gate.

use std::time::Duration;

use super::{Host, Venue, commands::CommandBook, gate::RESERVATION_TIME, member::Member};
use crate::{
    Applicant, CharacterId, Denial, Observer, PlayerKey, SessionError, Text, limits,
    replication::{Outcome, Outlet, actors::InputQueue},
    session::online::{
        link::{Lane, LinkId, Opened, decode, out_of_turn, violation},
        password::{self, Agreed, Side},
        rate::{Allowance, Origin},
    },
    trace::{Mark, Peer},
    wire::{
        CommandPosition, FromHost, Hello, Purpose, Secret, ToHost, Welcome,
        version::{self, Build},
    },
};

/// A link that has not been admitted yet.
pub(super) struct Caller {
    opened: Opened,
    pub deadline: Duration,
    messages: Allowance,
    proving: Option<(Agreed, Applicant, Purpose)>,
    /// A hello that the emulator would have dropped, had it known whose new socket this is.
    parked: Option<Hello>,
    secret: Option<Secret>,
    /// The first chat line that a caller who is coming back lacks.
    next_line: Option<u64>,
}

impl Host {
    pub(super) fn let_knock(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        opened: Opened,
    ) -> Result<(), SessionError> {
        let origin = Origin::of(opened.address);
        let from_there =
            self.at_the_door.values().filter(|other| Origin::of(other.opened.address) == origin);
        if self.at_the_door.len() >= limits::PENDING_CONNECTIONS
            || from_there.count() >= limits::PENDING_CONNECTIONS_PER_ADDRESS
        {
            return Err(Denial::TooManyAttempts.into());
        }
        let deadline = venue.context.now + venue.context.settings.timeout;
        let messages = Allowance::per_second(limits::BEACON_CALLS_PER_SECOND);
        self.at_the_door.insert(
            link,
            Caller {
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

    pub(super) fn hear_caller(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        let Some(caller) = self.at_the_door.get_mut(&link) else { return Ok(()) };
        let (now, opened) = (venue.context.now, caller.opened);
        if !caller.messages.take(now) {
            return Err(violation("too many messages came before the handshake ended"));
        }
        match (decode(bytes)?, caller.proving.take()) {
            // A ping travels in a datagram, and can overtake the hello.
            (ToHost::Ping(number), proving) => {
                caller.proving = proving;
                venue.orders.send(link, Lane::Datagram, &FromHost::Pong(number));
                Ok(())
            }
            (ToHost::Bye(_), _) => {
                self.end_link(venue, link, None);
                Ok(())
            }
            (ToHost::Hello { protocol, body }, None) => {
                version::check_protocol(protocol)?;
                self.hear_hello(venue, link, opened, decode(&body)?)
            }
            (ToHost::PasswordProof(proof), Some((agreed, applicant, purpose))) => {
                // Checked again here, or many connections opened at once would each get a guess.
                let (attempts, origin) =
                    (&mut self.gate.password_attempts, Origin::of(opened.address));
                if !attempts.has_room(origin, now) {
                    return Err(Denial::TooManyAttempts.into());
                }
                if !agreed.accepts(Side::Guest, &proof) {
                    attempts.take(origin, now);
                    if purpose == Purpose::Redeem {
                        self.note_wrong_code(venue.context);
                    }
                    return Err(Denial::WrongPassword.into());
                }
                venue.orders.send(
                    link,
                    Lane::Control,
                    &FromHost::PasswordProof(agreed.proof(Side::Host)),
                );
                self.admit(venue, link, applicant, purpose)
            }
            _ => Err(out_of_turn()),
        }
    }

    pub(super) fn hear_parked_callers(&mut self, venue: &mut Venue) {
        let parked = self
            .at_the_door
            .iter_mut()
            .filter_map(|(&link, caller)| Some((link, caller.opened, caller.parked.take()?)));
        for (link, opened, hello) in parked.collect::<Vec<_>>() {
            if let Err(error) = self.hear_hello(venue, link, opened, hello) {
                self.end_link(venue, link, Some(error));
            }
        }
    }

    fn hear_hello(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        opened: Opened,
        hello: Hello,
    ) -> Result<(), SessionError> {
        let seat = venue
            .stage
            .seats
            .slot_of(opened.key)
            .filter(|_| matches!(hello.purpose, Purpose::Play { .. }));
        if seat.is_some() && venue.plan.for_peer(seat).is_cut(venue.context.now) {
            self.at_the_door.entry(link).and_modify(|caller| caller.parked = Some(hello));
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
        self.recognise(&applicant);
        if let Some(caller) = self.at_the_door.get_mut(&link) {
            caller.secret = secret;
            caller.next_line = next_line;
        }
        // A code is as good as the invite, once it has been proved.
        let is_redeeming = purpose == Purpose::Redeem;
        self.check_visibility(
            venue,
            &applicant,
            if is_redeeming { self.hosting.invite.secret } else { secret },
        )?;
        if purpose == Purpose::Watch {
            return self.admit(venue, link, applicant, purpose);
        }
        let (origin, now) = (Origin::of(address), venue.context.now);
        self.gate.check_ban(venue.stage, &applicant)?;
        if !self.gate.admissions.take(origin, now) {
            return Err(Denial::TooManyAttempts.into());
        }
        if let Purpose::Play { build, .. } | Purpose::Reserve { build, .. } = &purpose {
            version::check(&Build::of(venue.context.game.manifest()), build)?;
        }
        let code = is_redeeming.then(|| self.code()).transpose()?.map(|code| code.to_string());
        // Whoever is coming back to a seat was let in under the password of that time.
        let is_back = seat.is_some() && next_line.is_some();
        let Some(password) = code.as_ref().or(self.gate.password.as_ref()).filter(|_| !is_back)
        else {
            if venue.stage.lobby.has_password && seat.is_none() {
                return Err(Denial::Locked.into());
            } else if needs_password && !is_back {
                return Err(Denial::NoPassword.into());
            }
            return self.admit(venue, link, applicant, purpose);
        };
        let opening = password_opening.ok_or(Denial::PasswordNeeded)?;
        if !self.gate.password_attempts.has_room(origin, now) {
            return Err(Denial::TooManyAttempts.into());
        }
        let (agreed, challenge) =
            password::answer(password, &binding, &opening).ok_or_else(out_of_turn)?;
        venue.orders.send(link, Lane::Control, &FromHost::PasswordChallenge(challenge));
        self.at_the_door
            .entry(link)
            .and_modify(|caller| caller.proving = Some((agreed, applicant, purpose)));
        Ok(())
    }

    fn admit(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        applicant: Applicant,
        purpose: Purpose,
    ) -> Result<(), SessionError> {
        let caller = self.at_the_door.remove(&link);
        let secret = caller.as_ref().and_then(|caller| caller.secret);
        let next_line = caller.and_then(|caller| caller.next_line);
        match purpose {
            Purpose::Redeem => {
                self.code()?;
                venue.orders.send(link, Lane::Control, &FromHost::BeaconOpen);
                venue.orders.send(
                    link,
                    Lane::Control,
                    &FromHost::Reply(self.hosting.invite.to_string().into()),
                );
                venue.orders.farewell(link, None);
                Ok(())
            }
            Purpose::Play { character, commands, .. } => {
                self.seat(venue, link, &applicant, character, commands, next_line)
            }
            Purpose::Observe { host_epoch, fed } => {
                self.gate.check_kick(applicant.key, host_epoch == Some(self.epoch))?;
                self.let_observe(venue, link, &applicant, next_line)?;
                let resumed = venue
                    .context
                    .trace
                    .cursor_at(fed.filter(|_| host_epoch == Some(self.epoch)).unwrap_or(0));
                self.members.entry(link).and_modify(|member| member.fed = resumed);
                Ok(())
            }
            Purpose::Watch => self.open_beacon(venue, link, (applicant, secret), None),
            Purpose::Beacon { name, schema } => {
                self.open_beacon(venue, link, (applicant, secret), Some((name, schema)))
            }
            Purpose::Reserve { party, .. } => self.reserve(venue, link, &applicant, party),
        }
    }

    fn reserve(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        applicant: &Applicant,
        mut party: Vec<PlayerKey>,
    ) -> Result<(), SessionError> {
        party.push(applicant.key);
        party.sort();
        party.dedup();
        self.gate.expire(venue.context.now);
        self.gate.check_players(venue.stage, applicant, &party)?;
        // Or one caller could keep a session full for ever.
        if !party.iter().all(|_| {
            self.gate.reserved_seats.take(Origin::of(applicant.address), venue.context.now)
        }) {
            return Err(Denial::TooManyAttempts.into());
        }
        self.gate.reserve(&party, venue.context.now);
        venue.orders.send(link, Lane::Control, &FromHost::BeaconOpen);
        venue.orders.send(
            link,
            Lane::Control,
            &FromHost::Reserved { seconds: RESERVATION_TIME.as_secs() as u32 },
        );
        venue.orders.farewell(link, None);
        Ok(())
    }

    fn seat(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        applicant: &Applicant,
        character: Option<CharacterId>,
        position: CommandPosition,
        next_line: Option<u64>,
    ) -> Result<(), SessionError> {
        let key = applicant.key;
        self.gate.check_kick(key, position.host_epoch == Some(self.epoch))?;
        self.gate.check_players(venue.stage, applicant, &[key])?;
        let held = venue.stage.seats.slot_of(key);
        let book = self.books.remove(&key).filter(|book| book.run == position.run);
        if let Some(old) = held.and_then(|slot| self.link_of(Peer::Player(slot))) {
            // The same run is one guest trying again, which must not be told that it lost its seat.
            let why =
                if book.is_some() { SessionError::ConnectionLost } else { SessionError::Replaced };
            self.end_link(venue, old, Some(why));
        }
        let (seats, max_players) = (&mut venue.stage.seats, venue.stage.lobby.max_players);
        let slot =
            seats.seat(key, &applicant.name, character, max_players).ok_or(SessionError::Full)?;
        self.gate.use_reservation(key);
        self.passes.welcome(key);
        venue.stage.inputs.insert(slot, InputQueue::default());
        let book = book.filter(|_| position.host_epoch == Some(self.epoch));
        let mut book = book.unwrap_or_else(|| CommandBook::new(position, applicant.address));
        book.address = applicant.address;
        let (next_command, missed) = book.resume(position.first_unanswered);
        self.books.insert(key, book);
        self.welcome(venue, link, applicant, Peer::Player(slot), (next_command, missed), next_line);
        self.members.entry(link).and_modify(|member| member.had_seat = held.is_some());
        Ok(())
    }

    fn let_observe(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        applicant: &Applicant,
        next_line: Option<u64>,
    ) -> Result<(), SessionError> {
        let earlier = self
            .members
            .iter()
            .find(|(_, member)| member.key == applicant.key && member.slot().is_none());
        if let Some((&earlier, _)) = earlier {
            self.end_link(venue, earlier, Some(SessionError::Replaced));
        }
        self.gate.check_observer(venue.stage, applicant)?;
        let origin = Origin::of(applicant.address);
        let from_there = self
            .members
            .values()
            .filter(|member| member.slot().is_none() && Origin::of(member.line.address) == origin);
        if from_there.count() >= limits::OBSERVERS_PER_ADDRESS && !origin.is_this_machine() {
            return Err(Denial::TooManyObservers.into());
        }
        let observers = &mut venue.stage.lobby.observers;
        let number =
            (1..=u8::MAX).find(|&n| observers.iter().all(|other| other.number != n)).unwrap_or(0);
        let name = Text::name(&applicant.name);
        observers.push(Observer { number, name });
        observers.sort_by_key(|observer| observer.number);
        self.welcome(venue, link, applicant, Peer::Observer(number), (0, Vec::new()), next_line);
        Ok(())
    }

    fn welcome(
        &mut self,
        venue: &mut Venue,
        link: LinkId,
        applicant: &Applicant,
        peer: Peer,
        commands: (u64, Vec<(u64, Outcome)>),
        next_line: Option<u64>,
    ) {
        let (next_command, missed) = commands;
        venue.stage.publish_lobby(venue.context);
        // What was committed before the image is made must not also come as an update.
        self.flush(venue);
        let slot = peer.slot();
        let (outlet, image) = Outlet::open(
            &mut venue.stage.authority,
            slot.map(|slot| (slot, applicant.key)),
            missed,
        );
        let lobby = venue.stage.lobby.clone();
        let name =
            slot.and_then(|slot| lobby.player(slot)).map_or(&applicant.name, |player| &player.name);
        venue.context.mark(Some(peer), Mark::Joined(name.clone()));
        let manifest = slot.is_none().then(|| (**venue.context.game.manifest()).clone());
        // A part of a hash, since the seed would give away the world's random numbers.
        let world = (crate::codec::hash(&venue.stage.authority.streams.seed.to_le_bytes()) as u32)
            .to_le_bytes();
        venue.context.tally.locate(applicant.address, peer);
        let next_line = self.chat.resume_at(next_line);
        let member = Member::new(venue.context, link, peer, applicant, outlet);
        member.tell(
            venue,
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
        member.send(venue, Lane::Bulk, &FromHost::World(Box::new(image)));
        member.tell(venue, &FromHost::Pings(venue.context.pings_ms));
        for line in self.chat.lines_from(next_line, applicant.key) {
            member.tell(venue, &FromHost::Line(line.clone()));
        }
        self.members.insert(link, member);
        self.apply_plan(venue);
    }
}
