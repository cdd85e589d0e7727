//! The host's socket of a machine that does not host: one that is about to, or one that used to.
//!
//! It keeps early callers waiting for the first, and sends callers on to the party for the second.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use tracing::debug;

use crate::{
    base::path::is_iroh_alias,
    base::{Denial, PlayerKey, SessionError, Visibility, codec, error::out_of_turn, limits},
    core::{context::Context, options::Hosting},
    link::{Lane, LinkEvent, LinkId, Listening, Opened, Order, Orders, decode},
    protocol::{
        address::Lan,
        messages::{FromHost, Hello, Purpose, ToHost},
        password::{self, Agreed, Side},
        succession::{Claim, NextHost},
        version,
    },
};

/// What let people in while this machine hosted.
pub(crate) struct OldInvites {
    hosting: Hosting,
    lan: Lan,
    awaited_until: BTreeMap<PlayerKey, Duration>,
    /// Lookups of the code that have not been proved.
    guesses: u32,
}

impl OldInvites {
    pub fn new(hosting: Hosting, lan: Lan, awaited_until: BTreeMap<PlayerKey, Duration>) -> Self {
        Self { hosting, lan, awaited_until, guesses: 0 }
    }

    /// Whether a caller may learn where the party is. Its host then decides whether they get in.
    fn check(&self, context: &Context, caller: &Opened, hello: &Hello) -> Result<(), SessionError> {
        let lobby = context.lobby.as_ref().ok_or(SessionError::HostLeft)?;
        let has_invite = hello.secret.is_some() && hello.secret == self.hosting.invite.secret;
        if has_invite && self.hosting.invite_expires.is_some_and(|at| at <= context.now) {
            return Err(SessionError::BadInvite("it has expired".into()));
        }

        let is_open = (lobby.visibility == Visibility::Worldwide && !is_iroh_alias(caller.address))
            || (lobby.visibility == Visibility::Public && self.lan.contains(caller.address));
        let is_expected = lobby.player_with(caller.key).is_some()
            || self.awaited_until.get(&caller.key).is_some_and(|until| context.now < *until);
        // A browser finds the party by its new host, and would otherwise list it twice.
        let is_browsing = hello.purpose == Purpose::Watch;

        let may_know = has_invite || (!is_browsing && (is_open || is_expected));
        if may_know && !context.contacts.is_blocked(caller.key) {
            Ok(())
        } else {
            Err(Denial::NotInvited.into())
        }
    }
}

enum Phase {
    Silent,
    /// With its hello, for the host that this machine is about to be.
    Waiting(Bytes),
    ProvingCode(Box<Agreed>),
}

struct Caller {
    opened: Opened,
    deadline: Duration,
    phase: Phase,
}

/// How this machine stands when a caller speaks.
pub(crate) struct Situation {
    /// Whether it is about to host.
    pub is_next: bool,
    pub claim: Claim,
    pub host: Option<NextHost>,
}

/// What a caller has said that bears on who hosts.
pub(crate) enum Heard {
    /// This player asks for their seat.
    Player(PlayerKey),
    Candidate(PlayerKey),
}

pub(crate) struct Forwarder {
    pub listening: Listening,
    /// None unless this machine has hosted the party.
    pub invites: Option<OldInvites>,
    callers: BTreeMap<LinkId, Caller>,
}

impl Forwarder {
    pub fn new(listening: Listening, invites: Option<OldInvites>) -> Self {
        Self { listening, invites, callers: BTreeMap::new() }
    }

    pub fn handle(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        situation: &Situation,
        link: LinkId,
        event: LinkEvent,
    ) -> Option<Heard> {
        let result = match event {
            LinkEvent::Opened(_) if self.callers.len() >= limits::PENDING_CONNECTIONS => {
                Err(Denial::TooManyAttempts.into())
            }
            LinkEvent::Opened(opened) => {
                let deadline = context.now + context.settings.timeout;
                self.callers.insert(link, Caller { opened, deadline, phase: Phase::Silent });
                Ok(None)
            }
            LinkEvent::Message(Lane::Control, bytes) => {
                self.read(context, orders, situation, link, bytes)
            }
            LinkEvent::Message(..) | LinkEvent::Stats(..) => Ok(None),
            LinkEvent::Misbehaved(_) | LinkEvent::Closed(_) => Err(SessionError::ConnectionLost),
        };

        result.unwrap_or_else(|error| {
            debug!(?link, code = error.code(), "a caller was not sent on: {error}");
            self.hang_up(orders, link, Some(error));
            None
        })
    }

    fn hang_up(&mut self, orders: &mut Orders, link: LinkId, why: Option<SessionError>) {
        self.callers.remove(&link);
        orders.farewell(link, why);
    }

    fn read(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        situation: &Situation,
        link: LinkId,
        bytes: Bytes,
    ) -> Result<Option<Heard>, SessionError> {
        let Some(caller) = self.callers.get_mut(&link) else { return Ok(None) };
        let opened = caller.opened;
        let hello: Hello = match (decode(&bytes)?, &caller.phase, &mut self.invites) {
            (ToHost::Hello { protocol, body }, Phase::Silent, _) => {
                version::check_protocol(protocol)?;
                decode(&body)?
            }
            (ToHost::PasswordProof(proof), Phase::ProvingCode(agreed), Some(invites)) => {
                if !agreed.accepts(Side::Guest, &proof) {
                    return Err(Denial::WrongPassword.into());
                }

                invites.guesses -= 1;
                let invite = invites.hosting.invite.to_string();
                orders.send(
                    link,
                    Lane::Control,
                    &FromHost::PasswordProof(agreed.proof(Side::Host)),
                );
                orders.send(link, Lane::Control, &FromHost::BeaconOpen);
                orders.send(link, Lane::Control, &FromHost::Reply(invite.into()));
                self.hang_up(orders, link, None);
                return Ok(None);
            }
            (ToHost::Bye(_), ..) => return Err(SessionError::ConnectionLost),
            // A watcher asks for details without waiting, and asks again.
            (ToHost::Call(_), Phase::Waiting(_), _) => return Ok(None),
            _ => return Err(out_of_turn()),
        };

        match (&hello.purpose, &mut self.invites) {
            (&Purpose::Inquire { party, claim: theirs }, _) => {
                let lobby = context.lobby.as_ref().filter(|lobby| lobby.party_id == party);
                let is_member = lobby.is_some_and(|lobby| lobby.player_with(opened.key).is_some());
                let claim = if is_member { situation.claim } else { Claim::None };
                orders.send(link, Lane::Control, &FromHost::Reply(codec::encode_own(&claim)));
                self.hang_up(orders, link, None);
                Ok((is_member && theirs == Claim::Candidate)
                    .then_some(Heard::Candidate(opened.key)))
            }
            (Purpose::LookUpCode, Some(invites)) => {
                let is_live = |(_, until): &(_, Duration)| {
                    context.now < *until && invites.guesses < limits::CODE_GUESSES
                };
                let expired =
                    || SessionError::BadInvite("that code is wrong or has expired".into());
                let (code, _) = invites.hosting.code.filter(is_live).ok_or_else(expired)?;
                let opening = hello.password_opening.ok_or_else(out_of_turn)?;
                let (agreed, challenge) =
                    password::answer(&code.to_string(), &opened.binding, &opening)
                        .ok_or_else(out_of_turn)?;

                invites.guesses += 1;
                caller.phase = Phase::ProvingCode(Box::new(agreed));
                orders.send(link, Lane::Control, &FromHost::PasswordChallenge(challenge));
                Ok(None)
            }
            (purpose, _) if situation.is_next => {
                caller.phase = Phase::Waiting(bytes);
                Ok(matches!(purpose, Purpose::Play { .. }).then_some(Heard::Player(opened.key)))
            }
            (_, Some(invites)) => {
                invites.check(context, &opened, &hello)?;
                let host = situation.host.clone().ok_or(SessionError::HostLeft)?;
                debug!(key = ?opened.key, "sending a caller on to the party's host");
                self.callers.remove(&link);
                orders.push(Order::Farewell(link, codec::encode_own(&FromHost::Moved(host))));
                Ok(None)
            }
            // A member who calls too early tries again.
            (_, None) => Err(SessionError::ConnectionLost),
        }
    }

    /// The socket is read four times a second, so this needs no deadline of its own.
    pub fn advance(&mut self, context: &Context, orders: &mut Orders) {
        for (link, _) in self.callers.extract_if(.., |_, caller| caller.deadline <= context.now) {
            orders.farewell(link, Some(SessionError::ConnectionLost));
        }
    }

    /// Has those who wait call again, since this machine will not host after all.
    pub fn dismiss_callers(&mut self, orders: &mut Orders) {
        for link in std::mem::take(&mut self.callers).into_keys() {
            orders.farewell(link, Some(SessionError::ConnectionLost));
        }
    }

    /// What has happened on the callers' links so far, for the host that takes them on.
    pub fn into_events(self) -> Vec<(LinkId, LinkEvent)> {
        let mut events = Vec::new();
        for (link, caller) in self.callers {
            events.push((link, LinkEvent::Opened(caller.opened)));
            if let Phase::Waiting(hello) = caller.phase {
                events.push((link, LinkEvent::Message(Lane::Control, hello)));
            }
        }
        events
    }
}
