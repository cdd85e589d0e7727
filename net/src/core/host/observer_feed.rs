//! The trace on its way to observers.
//!
//! One that is up to date gets the news on each beat. History goes out between beats, a block at
//! a time to one observer after another, at a pace that all of them share.

use std::{sync::Arc, time::Duration};

use super::{Host, HostContext, member::Member};
use crate::{
    base::codec,
    link::{Lane, Order},
    protocol::messages::FromHost,
};

/// An observer with this much waiting is not fed. It falls behind in the trace, which is bounded.
const BACKLOG_BYTES: usize = 64 << 10;
/// A block that is not sent as it was sealed takes the host about a millisecond to make.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

impl Member {
    fn can_be_fed(&self) -> bool {
        self.slot().is_none()
            && self.peer_link.stats.is_none_or(|stats| stats.queued_bytes < BACKLOG_BYTES)
    }

    /// Sends one block, and gives its size.
    fn feed(&mut self, cx: &mut HostContext) -> usize {
        let shares_private = cx.hosted.party.lobby.shares_private;
        let Some(block) = cx.context.trace.read_packed(&mut self.fed, shares_private) else {
            return 0;
        };

        // On the feed's own lane, so that no record can overtake it.
        let manifest = cx.context.trace.manifest();
        if !Arc::ptr_eq(&manifest, &self.fed_manifest) {
            self.send(cx, Lane::Bulk, &FromHost::FeedManifest(Box::new((*manifest).clone())));
            self.fed_manifest = manifest;
        }

        let bytes = codec::encode_own(&FromHost::Feed { block, next: self.fed.position() });
        let size = Lane::Bulk.cost(&bytes);
        cx.context.attribution.count_feed(self.peer_link.peer, size);
        cx.orders.push(Order::Send(self.peer_link.link, Lane::Bulk, bytes));
        self.fed_at = cx.context.now;
        size
    }
}

impl Host {
    pub(super) fn feed_observers(&mut self, cx: &mut HostContext) {
        for member in self.members.values_mut().filter(|member| member.can_be_fed()) {
            if cx.context.trace.is_history(&member.fed) {
                self.history_due.get_or_insert(cx.context.now);
            } else {
                while member.feed(cx) > 0 {}
            }
        }
    }

    pub(super) fn feed_history(&mut self, cx: &mut HostContext) {
        let now = cx.context.now;
        if self.history_due.take_if(|due| *due <= now).is_none() {
            return;
        }

        let behind = self
            .members
            .values_mut()
            .filter(|member| member.can_be_fed() && cx.context.trace.is_history(&member.fed));
        if let Some(member) = behind.min_by_key(|member| member.fed_at) {
            let pause = Duration::from_secs(member.feed(cx) as u64)
                / cx.context.settings.history_bytes_per_second.max(1);
            self.history_due = Some(now + pause.max(SHORTEST_PAUSE));
        }
    }
}
