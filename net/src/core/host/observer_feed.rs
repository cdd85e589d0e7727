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
const BACKLOG_BYTES: usize = 512 << 10;
/// History shares a lane with the news, and must not hold it up.
const HISTORY_BACKLOG_BYTES: usize = 16 << 10;
/// A block that is not sent as it was sealed takes the host about a millisecond to make.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
/// A history that takes longer than this to send comes after the news, and not before it.
const SHORT_HISTORY: Duration = Duration::from_millis(250);

impl Member {
    /// `fed` is how many of the trace's records it has had.
    pub(super) fn start_feed(
        &mut self,
        cx: &mut HostContext,
        fed: u64,
        lacks_history_before: Option<u64>,
    ) {
        self.fed = cx.context.trace.cursor_at(fed);
        if fed > 0 {
            self.history =
                lacks_history_before.and_then(|record| cx.context.trace.history_before(record));
            if lacks_history_before.is_some() && self.history.is_none() {
                self.send_feed(cx, &FromHost::HistoryLost);
            }
            return;
        }

        let pace = cx.context.settings.history_bytes_per_second;
        let short_bytes = (f64::from(pace) * SHORT_HISTORY.as_secs_f64()) as usize;
        let Some((cursor, history)) = cx.context.trace.split_at_present(short_bytes) else {
            return;
        };
        let (summary_records, before) = cursor.summary();
        self.send_feed(cx, &FromHost::HistoryFollows { summary_records, before });
        self.fed = cursor;
        self.history = Some(history);
    }

    fn has_less_waiting_than(&self, bytes: usize) -> bool {
        self.slot().is_none() && self.peer_link.stats.is_none_or(|stats| stats.queued_bytes < bytes)
    }

    /// Whether it has more to catch up on than may go at once. Its summary may.
    fn is_behind(&self, cx: &HostContext) -> bool {
        let is_in_summary = self.history.is_some() && self.fed.position().is_none();
        !is_in_summary && cx.context.trace.is_history(&self.fed)
    }

    /// Gives the message's size.
    fn send_feed(&mut self, cx: &mut HostContext, message: &FromHost) -> usize {
        // On the feed's own lane, so that no record can overtake it.
        let manifest = cx.context.trace.manifest();
        if !Arc::ptr_eq(&manifest, &self.fed_manifest) {
            self.send(cx, Lane::Bulk, &FromHost::FeedManifest(Box::new((*manifest).clone())));
            self.fed_manifest = manifest;
        }

        let bytes = codec::encode_own(message);
        let size = Lane::Bulk.cost(&bytes);
        cx.context.attribution.count_feed(self.peer_link.peer, size);
        cx.orders.push(Order::Send(self.peer_link.link, Lane::Bulk, bytes));
        self.fed_at = cx.context.now;
        size
    }

    /// Sends the next block of the news, and gives its size.
    fn feed(&mut self, cx: &mut HostContext) -> Option<usize> {
        let shares_private = cx.hosted.party.lobby.shares_private;
        let block = cx.context.trace.read_packed(&mut self.fed, shares_private)?;
        Some(self.send_feed(cx, &FromHost::Feed { block, next: self.fed.position() }))
    }

    /// Sends the next block from before its summary, and gives its size.
    fn backfill(&mut self, cx: &mut HostContext) -> Option<usize> {
        let block = self.history.as_mut()?.next_block(cx.hosted.party.lobby.shares_private);
        if block.is_none() {
            self.history = None;
        }
        Some(self.send_feed(cx, &FromHost::History(block)))
    }

    fn wants_history(&self, cx: &HostContext) -> bool {
        let is_past_summary = self.history.is_some() && self.fed.position().is_some();
        (self.is_behind(cx) && self.has_less_waiting_than(BACKLOG_BYTES))
            || (is_past_summary && self.has_less_waiting_than(HISTORY_BACKLOG_BYTES))
    }
}

impl Host {
    pub(super) fn feed_observers(&mut self, cx: &mut HostContext) {
        for member in self.members.values_mut() {
            let mut sent = 0;
            while member.has_less_waiting_than(BACKLOG_BYTES.saturating_sub(sent))
                && !member.is_behind(cx)
                && let Some(size) = member.feed(cx)
            {
                sent += size;
            }

            if member.wants_history(cx) {
                self.history_due.get_or_insert(cx.context.now);
            }
        }
    }

    pub(super) fn feed_history(&mut self, cx: &mut HostContext) {
        let now = cx.context.now;
        if self.history_due.take_if(|due| *due <= now).is_none() {
            return;
        }

        let behind = self.members.values_mut().filter(|member| member.wants_history(cx));
        if let Some(member) = behind.min_by_key(|member| member.fed_at) {
            let size = if member.is_behind(cx) { member.feed(cx) } else { member.backfill(cx) };
            let pause = Duration::from_secs(size.unwrap_or(0) as u64)
                / cx.context.settings.history_bytes_per_second.max(1);
            self.history_due = Some(now + pause.max(SHORTEST_PAUSE));
        }
    }
}
