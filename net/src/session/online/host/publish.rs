//! What a host sends without being asked: updates, actor frames, pings and the observers' feed.

use std::time::Duration;

use super::{Host, Venue, member::Member};
use crate::{
    Slot, TICK, codec,
    game::Audience,
    limits,
    replication::{Commit, Update, actors::FRAME_TICKS},
    session::{online::link::Lane, stage::Outgoing},
    trace::Record,
    wire::{ACTOR_FRAME, FromHost},
};

/// A larger update goes on the bulk stream, where it holds up no chat or lobby change.
const LARGEST_URGENT_UPDATE: usize = 4096;
const PING_INTERVAL: Duration = Duration::from_secs(2);
/// An observer with this much waiting is not fed. It falls behind in the trace, which is bounded.
const FEED_BACKLOG_BYTES: usize = 64 << 10;
const FEED_BATCH_BYTES: usize = 512 << 10;

impl Member {
    /// Returns the update's size.
    pub(super) fn send_update(
        &mut self,
        venue: &mut Venue,
        update: Update,
        is_private: &dyn Fn(usize) -> bool,
    ) -> usize {
        let message = FromHost::Update(update);
        let bytes = codec::encode_own(&message);
        let lane = if bytes.len() > LARGEST_URGENT_UPDATE { Lane::Bulk } else { Lane::Control };
        self.line.send(venue.context, venue.orders, lane, bytes.clone(), |costs| {
            costs.of_host_message(&message, is_private)
        });
        if self.slot().is_some() {
            self.line.repeat(venue.context.now, &bytes);
        }
        bytes.len()
    }

    fn send_commit(&mut self, venue: &mut Venue, commit: &Commit) {
        let Some(update) = self.outlet.update(&venue.stage.authority.world, commit) else { return };
        let slot = self.slot();
        let privacy = commit.events.iter().filter_map(|event| match event.audience {
            Audience::Only(only) => (Some(only) == slot).then_some(true),
            Audience::All | Audience::AllAfter(_) => Some(false),
        });
        let privacy: Vec<_> = privacy.collect();
        self.send_update(venue, update, &|position| privacy.get(position) != Some(&false));
    }
}

impl Host {
    /// Passes on what the stage has for its guests.
    pub fn flush(&mut self, venue: &mut Venue) {
        for outgoing in std::mem::take(&mut venue.stage.outgoing) {
            let (only, message) = match outgoing {
                Outgoing::Commit(commit) => {
                    self.members.values_mut().for_each(|member| member.send_commit(venue, &commit));
                    continue;
                }
                Outgoing::Lobby(lobby) => (None, FromHost::Lobby(Box::new(lobby))),
                Outgoing::Chat(slot, text) => (None, FromHost::Chat(slot, text)),
                Outgoing::Notice(only, text) => (only, FromHost::Notice(text)),
                Outgoing::Saving => (None, FromHost::Saving),
                Outgoing::SaveEnded { worked } => (None, FromHost::SaveEnded { worked }),
            };
            let audience =
                self.members.values().filter(|member| only.is_none() || member.slot() == only);
            audience.for_each(|member| member.tell(venue, &message));
        }
    }

    pub fn send_checkpoints(&mut self, venue: &mut Venue) {
        for member in self.members.values_mut().filter(|member| member.slot().is_some()) {
            let update = member.outlet.checkpoint();
            member.checkpoints_owed += 1;
            member.send_update(venue, update, &|_| false);
        }
    }

    pub fn guests_behind(&self) -> Vec<Slot> {
        let is_behind =
            |member: &&Member| member.checkpoints_owed > 0 || member.must_load_by.is_some();
        self.members.values().filter(is_behind).filter_map(Member::slot).collect()
    }

    pub fn send_frames(&mut self, venue: &mut Venue) {
        let Venue { stage, context, orders, .. } = venue;
        if !stage.authority.world.tick.is_multiple_of(FRAME_TICKS) {
            return;
        }
        let budget = (context.settings.actor_bytes_per_second as f64
            * (TICK * FRAME_TICKS).as_secs_f64()) as usize;
        for member in self.members.values_mut().filter(|member| member.must_load_by.is_none()) {
            let last_input = member
                .slot()
                .and_then(|slot| stage.inputs.get(&slot))
                .map_or(0, |queue| queue.last_used);
            if let Some(frame) =
                member.outlet.frame(&stage.authority, last_input, budget.min(1 << 20))
            {
                let bytes = [&[ACTOR_FRAME], &frame.bytes[..]].concat().into();
                member.line.send(context, orders, Lane::Datagram, bytes, |costs| {
                    costs.of_actors(&frame.costs)
                });
            }
        }
    }

    /// Only a change that a player would notice is sent, so that a quiet lobby stays quiet.
    pub(super) fn send_pings(&mut self, venue: &mut Venue) {
        let mut pings = [None; limits::PLAYERS as usize];
        for (slot, stats) in
            self.members.values().filter_map(|member| member.slot().zip(member.line.stats))
        {
            pings[usize::from(Slot::number(slot))] =
                Some((stats.round_trip.as_secs_f32() * 1000.0).round() as u16);
        }
        let is_due = venue.context.now >= self.pings_due;
        let differs = |pair: (&Option<u16>, Option<u16>)| match pair {
            (&Some(new), Some(old)) => is_due && new.abs_diff(old) > 1 + old / 10,
            (new, old) => new.is_some() != old.is_some(),
        };
        if pings.iter().zip(venue.context.pings_ms).any(differs) {
            (venue.context.pings_ms, venue.context.changed) = (pings, true);
            self.pings_due = venue.context.now + PING_INTERVAL;
            self.members.values().for_each(|member| member.tell(venue, &FromHost::Pings(pings)));
        }
    }

    pub(super) fn feed_observers(&mut self, venue: &mut Venue) {
        let keeps_up = |member: &Member| {
            member.line.stats.is_none_or(|stats| stats.queued_bytes < FEED_BACKLOG_BYTES)
        };
        for member in
            self.members.values_mut().filter(|member| member.slot().is_none() && keeps_up(member))
        {
            let mut records = venue.context.trace.read(&mut member.fed, FEED_BATCH_BYTES).records;
            if !venue.stage.lobby.shares_private {
                records = records.into_iter().map(Record::redacted).collect();
            }
            if let Some(packed) =
                codec::compress(&codec::encode_own(&records)).filter(|_| !records.is_empty())
            {
                member.send(venue, Lane::Bulk, &FromHost::Feed(packed));
            }
        }
    }
}
