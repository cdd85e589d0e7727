//! What a host passes on when it steps down, and how the next one starts from it.

use std::time::Duration;

use super::{Host, HostContext, Lan};
use crate::{
    base::{PlayerKey, Slot, codec},
    core::{
        guest::Membership,
        settings::LONGEST_WAIT,
        succession::{
            forwarder::OldInvites,
            transfer::{HostState, Transfer},
        },
    },
    link::{Listening, Order},
    protocol::{
        messages::FromHost,
        succession::{NextHost, Standby},
    },
    replication::save::Bans,
    trace::{Mark, Peer},
};

impl Host {
    fn observer_keys(&self) -> impl Iterator<Item = PlayerKey> {
        self.members.values().filter(|member| member.slot().is_none()).map(|member| member.key)
    }

    /// Those who may come though they have no seat, each with for how long.
    fn awaited(&self, cx: &HostContext) -> Vec<(PlayerKey, Duration)> {
        let now = cx.context.now;
        let observers = self.observer_keys().map(|key| (key, cx.context.settings.reconnect_time));
        let others = self.invites.awaited().map(|(key, until)| (key, until.saturating_sub(now)));
        observers.chain(others).collect()
    }

    /// Keeps the players able to carry on if this host crashes.
    pub(super) fn send_standby(&mut self, cx: &mut HostContext) {
        let Bans { keys, mut addresses } = cx.hosted.party.bans.clone();
        // An address on the internet says where someone lives, and is not for the guests to know.
        addresses.retain(|ip| self.lan.contains((*ip, 0).into()));
        let standby =
            Standby { bans: Bans { keys, addresses }, observers: self.observer_keys().collect() };
        if standby == self.standby_sent {
            return;
        }

        self.standby_sent = standby.clone();
        let message = FromHost::Standby(standby);
        for member in self.members.values().filter(|member| member.slot().is_some()) {
            member.send_control(cx, &message);
        }
    }

    pub(super) fn transfer(&self, cx: &HostContext) -> Transfer {
        let party = &cx.hosted.party;
        Transfer {
            lobby: party.lobby.clone(),
            libraries: party.seats.libraries().clone(),
            chat: party.chat.public(),
            bans: party.bans.clone(),
            world: cx.hosted.save_data(),
            shelf: cx.hosted.shelf.iter().map(|shelved| shelved.data.clone()).collect(),
            host: self.state(cx),
        }
    }

    pub fn state(&self, cx: &HostContext) -> HostState {
        let now = cx.context.now;
        let left = |(key, until): (&PlayerKey, &Duration)| (*key, until.saturating_sub(now));
        HostState {
            epoch: self.epoch,
            term: self.term.wrapping_add(1),
            password: self.admission.password.clone(),
            kicked: self.admission.kicked.clone(),
            reserved: self.admission.reserved_until.iter().map(left).collect(),
            awaited: self.awaited(cx),
            secret: self.hosting.invite.secret,
            invite_lifetime: self.invites.lifetime,
            invite_time_left: self.hosting.invite_expires.map(|at| at.saturating_sub(now)),
            command_queues: self.command_queues.clone(),
        }
    }

    /// Hosts a party that another machine has hosted.
    pub fn inherit(cx: &mut HostContext, listening: &Listening, state: HostState) -> Self {
        let mut host = Self::new(cx, listening, state.invite_lifetime, state.password);
        let after = |time: Duration| cx.context.now + time.min(LONGEST_WAIT);
        host.epoch = state.epoch;
        host.term = state.term;
        host.command_queues = state.command_queues;

        host.admission.kicked = state.kicked;

        // The same secret, so that the invites that are out get in here, and can be revoked here.
        if state.secret.is_some() {
            host.hosting.invite.secret = state.secret;
            host.hosting.invite_expires = state.invite_time_left.map(after);
        }
        for (key, time) in state.reserved {
            host.admission.hold(key, after(time));
        }
        for (key, time) in state.awaited {
            host.invites.expect(key, after(time));
        }
        host
    }

    /// Sends everyone on to the next host. Gives what this machine needs to be a guest there, and
    /// to send later callers after them.
    pub fn step_down(
        &mut self,
        cx: &mut HostContext,
        next: &NextHost,
    ) -> (Membership, Listening, OldInvites) {
        tracing::debug!(next = ?next.key, "stepping down");
        cx.context.mark(Some(Peer::Player(Slot::HOST)), Mark::Left("handed_over".into()));
        if self.finished_hand_over().is_none() {
            self.hang_up_on_successor(cx.orders);
        }

        let moved = codec::encode_own(&FromHost::Moved(next.clone()));
        for &link in self.members.keys() {
            cx.orders.push(Order::Farewell(link, moved.clone()));
        }
        for &link in self.beacons.keys().chain(self.pending_peers.keys()) {
            cx.orders.push(Order::Abort(link));
        }

        let party = &cx.hosted.party;
        let membership = Membership {
            lobby: party.lobby.clone(),
            epoch: self.epoch,
            chat: party.chat.public(),
            password: self.admission.password.clone(),
            standby: self.standby_sent.clone(),
            came_by: self.listening.reach.address.clone(),
        };
        let awaited = self.awaited(cx).into_iter().map(|(key, time)| (key, cx.context.now + time));
        let invites = OldInvites::new(
            self.hosting.clone(),
            Lan::new(&self.listening.subnets),
            awaited.collect(),
        );
        (membership, self.listening.clone(), invites)
    }
}
