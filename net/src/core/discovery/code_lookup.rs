//! Joining by a short code: finding the host that knows it, and trading it for an invite.

use std::{collections::BTreeMap, time::Duration};

use super::{
    beacon::{BeaconEvent, BeaconId},
    beacon_client::BeaconClient,
    browser::Browser,
};
use crate::{
    base::{Denial, InternetError, PlayerKey, SessionError},
    core::{context::Context, options::JoinOptions},
    link::Orders,
    protocol::{
        address::InternetAddress, code::Code, invite::Invite, messages::Purpose, target::Target,
    },
};

/// Each host that is asked gets one guess at the code.
const MOST_HOSTS: usize = 8;
/// By then every host nearby has been heard of.
const SEARCH_TIME: Duration = Duration::from_secs(5);

/// By then a relay that fails has been found out.
const SEARCH_TIME_AT_A_RELAY: Duration = Duration::from_secs(8);

struct Attempt {
    target: Target,
    call: Option<BeaconId>,
}

pub(crate) struct CodeLookup {
    code: Code,
    pub options: JoinOptions,
    pub until: Duration,
    attempts: BTreeMap<PlayerKey, Attempt>,
    /// Where a code of fifteen digits is asked about, if this player has a relay to ask at.
    meeting_place: Option<PlayerKey>,
    refusal: Option<SessionError>,
    pub found: Option<Target>,
}

impl CodeLookup {
    pub fn new(context: &Context, code: Code, options: JoinOptions) -> Self {
        let place = code.meeting_place().filter(|_| context.internet.relay.has_relays());
        let time = if place.is_some() { SEARCH_TIME_AT_A_RELAY } else { SEARCH_TIME };
        Self {
            code,
            options,
            until: context.now + time.min(context.settings.timeout),
            attempts: BTreeMap::new(),
            meeting_place: place.map(|place| place.key()),
            refusal: None,
            found: None,
        }
    }

    pub fn advance(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        beacons: &mut BeaconClient,
        browser: &Browser,
    ) {
        self.hurry(context.now);
        let at_the_relay = self.meeting_place.map(|place| {
            let address =
                InternetAddress { endpoint: *place.as_bytes(), relay: None, mapped: None };
            (place, Target::from(address))
        });
        let nearby = browser.advertised().filter(|(key, _)| self.code.may_be_of(*key));
        for (key, target) in at_the_relay.iter().map(|(key, target)| (*key, target)).chain(nearby) {
            match self.attempts.get(&key) {
                // A host's addresses can be heard one by one, and the first may be a dead one.
                Some(Attempt { target: tried, call: Some(call) })
                    if tried != target && !beacons.has_greeted(*call) =>
                {
                    beacons.close(orders, *call);
                }
                None if self.attempts.len() < MOST_HOSTS => {}
                _ => continue,
            }

            let call = Some(beacons.open(
                context,
                orders,
                target.clone(),
                Purpose::LookUpCode,
                Some(self.code.to_string()),
            ));
            self.attempts.insert(key, Attempt { target: target.clone(), call });
        }
    }

    /// Hands the event back if it is not for one of its own calls.
    pub fn on_call_event(&mut self, id: BeaconId, event: BeaconEvent) -> Option<BeaconEvent> {
        let Some((key, attempt)) =
            self.attempts.iter_mut().find(|(_, attempt)| attempt.call == Some(id))
        else {
            return Some(event);
        };

        match event {
            BeaconEvent::Reply(reply) => {
                let invite =
                    str::from_utf8(&reply.0).ok().and_then(|link| link.parse::<Invite>().ok());
                // On a LAN the addresses that answered are known to work.
                self.found = if self.meeting_place == Some(*key) {
                    invite.as_ref().map(Target::from)
                } else {
                    let invite = invite.filter(|invite| invite.key() == *key);
                    invite.map(|invite| Target { secret: invite.secret, ..attempt.target.clone() })
                };
            }
            BeaconEvent::Closed(error) => {
                attempt.call = None;
                self.refusal = error.or(self.refusal.take());
            }
            _ => {}
        }
        None
    }

    /// After a refusal only a moment is left for another host with the same first digits.
    fn hurry(&mut self, now: Duration) {
        if self.refusal.is_some() && self.attempts.values().all(|attempt| attempt.call.is_none()) {
            self.until = self.until.min(now + Duration::from_secs(1));
        }
    }

    pub fn close(&mut self, orders: &mut Orders, beacons: &mut BeaconClient) {
        for call in self.attempts.values_mut().filter_map(|attempt| attempt.call.take()) {
            beacons.close(orders, call);
        }
    }

    pub fn failure(&self) -> SessionError {
        match &self.refusal {
            Some(SessionError::Denied(Denial::WrongPassword)) => {
                SessionError::BadInvite("that code is wrong".into())
            }
            None | Some(SessionError::Internet(InternetError::HostOffline)) if self.meeting_place.is_some() => {
                SessionError::BadInvite("no host answers to that code, on this network or at your relay".into())
            }
            Some(refusal) => refusal.clone(),
            None if self.code.is_for_a_relay() => SessionError::BadInvite(
                "no host on this network answers to that code. From elsewhere you need the host's relay, or its link".into(),
            ),
            None => SessionError::BadInvite("no host on this network answers to that code".into()),
        }
    }
}
