//! Asking a party's other members, again and again, whether they host it.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    base::PlayerKey,
    core::{
        context::Context,
        discovery::{
            beacon::{BeaconEvent, BeaconId},
            beacon_client::BeaconClient,
        },
    },
    link::{Orders, decode},
    protocol::{
        messages::Purpose,
        succession::{Claim, NextHost},
        target::Target,
    },
};

const PAUSE: Duration = Duration::from_millis(400);
/// For a connection to open. One that has opened gets twice this for its answer.
const PATIENCE: Duration = Duration::from_millis(2500);

struct Inquiry {
    target: Target,
    call: Option<BeaconId>,
    /// When the call began, or else when the last one ended.
    since: Duration,
    calls_ended: u32,
    has_answered: bool,
}

#[derive(Default)]
pub(crate) struct Inquiries {
    by_member: BTreeMap<PlayerKey, Inquiry>,
    answers: Vec<(NextHost, Claim)>,
}

impl Inquiries {
    /// Asks these members, and no longer any others. The session's socket is read four times a
    /// second, so this needs no deadline of its own.
    pub fn ask(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        beacons: &mut BeaconClient,
        members: BTreeMap<PlayerKey, Target>,
        purpose: &Purpose,
    ) {
        let now = context.now;
        self.keep_only(orders, beacons, |key| members.contains_key(key));
        for (key, target) in members {
            let is_new = !self.by_member.contains_key(&key);
            let blank = || Inquiry {
                target: target.clone(),
                call: None,
                since: now,
                calls_ended: 0,
                has_answered: false,
            };
            let inquiry = self.by_member.entry(key).or_insert_with(blank);

            let has_greeted = inquiry.call.is_some_and(|call| beacons.has_greeted(call));
            let is_overdue =
                now >= inquiry.since + if has_greeted { 2 * PATIENCE } else { PATIENCE };
            // Addresses can be heard one by one, and the first may be a dead one.
            let has_moved = inquiry.target != target && !has_greeted;
            if let Some(call) = inquiry.call.take_if(|_| is_overdue || has_moved) {
                beacons.close(orders, call);
                inquiry.calls_ended += u32::from(is_overdue);
            }

            if inquiry.call.is_none() && (is_new || has_moved || now >= inquiry.since + PAUSE) {
                inquiry.call =
                    Some(beacons.open(context, orders, target.clone(), purpose.clone(), None));
                inquiry.target = target;
                inquiry.since = now;
            }
        }
    }

    fn keep_only(
        &mut self,
        orders: &mut Orders,
        beacons: &mut BeaconClient,
        is_wanted: impl Fn(&PlayerKey) -> bool,
    ) {
        for (_, inquiry) in self.by_member.extract_if(.., |key, _| !is_wanted(key)) {
            if let Some(call) = inquiry.call {
                beacons.close(orders, call);
            }
        }
    }

    pub fn stop(&mut self, orders: &mut Orders, beacons: &mut BeaconClient) {
        self.keep_only(orders, beacons, |_| false);
        self.answers.clear();
    }

    /// Hands the event back if it is not for one of its own calls.
    pub fn on_call_event(
        &mut self,
        context: &Context,
        id: BeaconId,
        event: BeaconEvent,
    ) -> Option<BeaconEvent> {
        let Some(inquiry) = self.by_member.values_mut().find(|inquiry| inquiry.call == Some(id))
        else {
            return Some(event);
        };

        match event {
            BeaconEvent::Reply(reply) => {
                inquiry.has_answered = true;
                self.answers.extend(NextHost::at(&inquiry.target).zip(decode(&reply.0).ok()));
            }
            BeaconEvent::Closed(_) => {
                inquiry.call = None;
                inquiry.since = context.now;
                inquiry.calls_ended += 1;
            }
            _ => {}
        }
        None
    }

    pub fn take_answers(&mut self) -> Vec<(NextHost, Claim)> {
        std::mem::take(&mut self.answers)
    }

    /// Whether each member has answered, or has had the time to. The lost host is expected to be silent.
    /// Anyone else was seen a moment ago, so their silence may be only a lost packet, and they get two calls.
    pub fn has_asked_all(&self, lost_host: Option<PlayerKey>) -> bool {
        self.by_member.iter().all(|(&key, inquiry)| {
            let calls = if inquiry.has_answered || Some(key) == lost_host { 1 } else { 2 };
            inquiry.calls_ended >= calls
        })
    }
}
