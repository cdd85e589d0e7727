//! The trace on its way to observers.
//!
//! One that is up to date gets the news on each beat. History goes out between beats, a block at
//! a time to one observer after another, at a pace that all of them share.

use std::time::Duration;

use super::{Host, Venue, member::Member};
use crate::{
    codec,
    session::online::link::{Lane, Order},
    trace::{Record, block},
    wire::FromHost,
};

/// An observer with this much waiting is not fed. It falls behind in the trace, which is bounded.
const BACKLOG_BYTES: usize = 64 << 10;
/// Making a block takes the host about a millisecond.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

impl Member {
    fn can_be_fed(&self) -> bool {
        self.slot().is_none()
            && self.line.stats.is_none_or(|stats| stats.queued_bytes < BACKLOG_BYTES)
    }

    /// Sends one block, and gives its size.
    fn feed(&mut self, venue: &mut Venue) -> usize {
        let mut records = venue.context.trace.read(&mut self.fed).records;
        if records.is_empty() {
            return 0;
        }
        if !venue.stage.lobby.shares_private {
            records = records.into_iter().map(Record::redacted).collect();
        }
        let bytes = codec::encode_own(&FromHost::Feed {
            block: block::pack(&records),
            next: self.fed.position(),
        });
        let size = Lane::Bulk.cost(&bytes);
        venue.context.tally.count_feed(self.line.peer, size);
        venue.orders.push(Order::Send(self.line.link, Lane::Bulk, bytes));
        self.fed_at = venue.context.now;
        size
    }
}

impl Host {
    pub(super) fn feed_observers(&mut self, venue: &mut Venue) {
        for member in self.members.values_mut().filter(|member| member.can_be_fed()) {
            if venue.context.trace.is_history(&member.fed) {
                self.history_due.get_or_insert(venue.context.now);
            } else {
                while member.feed(venue) > 0 {}
            }
        }
    }

    pub(super) fn feed_history(&mut self, venue: &mut Venue) {
        let now = venue.context.now;
        if self.history_due.take_if(|due| *due <= now).is_none() {
            return;
        }
        let behind = self
            .members
            .values_mut()
            .filter(|member| member.can_be_fed() && venue.context.trace.is_history(&member.fed));
        if let Some(member) = behind.min_by_key(|member| member.fed_at) {
            let pause = Duration::from_secs(member.feed(venue) as u64)
                / venue.context.settings.history_bytes_per_second.max(1);
            self.history_due = Some(now + pause.max(SHORTEST_PAUSE));
        }
    }
}
