//! The host's side of the handshake: protocol, visibility, ban, version, password, and then admission.

use std::time::Duration;

use tracing::debug;

use super::{
    Host, HostContext,
    admission::{self, RESERVATION_TIME},
    welcome::Arrival,
};
use crate::{
    base::{
        Denial, PlayerKey, SessionError,
        error::{out_of_turn, violation},
        limits,
        rate_limit::{Origin, RateLimit},
    },
    core::{options::Applicant, party_is_moving},
    link::{Lane, LinkId, Opened, decode},
    protocol::{
        messages::{FromHost, Hello, Purpose, Secret, ToHost},
        password::{self, Agreed, Side},
        version,
    },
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
    /// Whether the caller has been in this party before.
    was_in: bool,
    /// How long it took to connect, and when its hello came.
    dialled: (Duration, Duration),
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
                was_in: false,
                dialled: (Duration::ZERO, cx.context.now),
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

        // The caller tries again, and is then told where the party has gone.
        if cx.hosted.is_frozen {
            return Err(party_is_moving());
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
        if cx.hosted.is_frozen {
            return;
        }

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
            .party
            .seats
            .slot_of(opened.key)
            .filter(|_| matches!(hello.purpose, Purpose::Play { .. }));

        if seat.is_some() && cx.plan.for_peer(seat).is_cut(cx.context.now) {
            self.pending_peers
                .entry(link)
                .and_modify(|pending_peer| pending_peer.parked = Some(hello));
            return Ok(());
        }

        let Hello {
            name,
            purpose,
            password_opening,
            secret,
            needs_password,
            next_line,
            party,
            dialled_micros,
        } = hello;
        let was_in = party == Some(cx.hosted.party.lobby.party_id);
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

        if let Purpose::Inquire { party, claim } = purpose {
            self.answer_inquiry(cx, link, key, party, claim);
            return Ok(());
        }

        self.recognise(&applicant);
        if let Some(pending_peer) = self.pending_peers.get_mut(&link) {
            pending_peer.secret = secret;
            pending_peer.next_line = next_line;
            pending_peer.was_in = was_in;
            pending_peer.dialled = (Duration::from_micros(dialled_micros.into()), cx.context.now);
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

        if let Purpose::Play { library, .. } | Purpose::Reserve { library, .. } = &purpose {
            admission::check_library(cx.context, library, seat.is_some())?;
        }

        let code = looks_up_a_code.then(|| self.code()).transpose()?.map(|code| code.to_string());
        // Whoever is coming back to a seat was let in under the password of that time.
        let is_expected = applicant.observer && self.invites.expects(key);
        let is_back = was_in && (seat.is_some() || is_expected);
        let Some(password) =
            code.as_ref().or(self.admission.password.as_ref()).filter(|_| !is_back)
        else {
            if cx.hosted.party.lobby.has_password && seat.is_none() && !is_back {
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
        let arrival = Arrival {
            link,
            applicant: &applicant,
            next_line: pending_peer.and_then(|pending_peer| pending_peer.next_line),
            was_in: pending_peer.is_some_and(|pending_peer| pending_peer.was_in),
            waited: pending_peer.map_or(Duration::ZERO, |pending_peer| {
                let (connecting, hello_came) = pending_peer.dialled;
                connecting + cx.context.now.saturating_sub(hello_came)
            }),
        };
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
            Purpose::Play { library, character, commands } => {
                self.seat(cx, &arrival, library, character, commands)
            }
            Purpose::Observe { host_epoch, fed, lacks_history_before } => {
                let is_ours =
                    |(term, _): &(u32, u64)| (host_epoch, *term) == (Some(self.epoch), self.term);
                let fed = fed.filter(is_ours).map_or(0, |(_, position)| position);
                self.admit_observer(cx, &arrival, fed, lacks_history_before)
            }
            Purpose::Inquire { .. } => Err(out_of_turn()),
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
        let origin = Origin::of(applicant.address);
        if !self.admission.reserved_seats.take_many(origin, cx.context.now, party.len() as u32) {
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
}
