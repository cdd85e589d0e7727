//! One end of a player's link: it sends and traces messages, measures the link, and repeats what
//! is urgent while packets are being lost.
//!
//! On a stream one lost packet stalls all that follows for a round trip or more. Commands and
//! updates carry our own numbers, so a copy in a datagram can overtake the stall.

pub(crate) mod handshake;
pub(crate) mod progress;

use std::{collections::VecDeque, net::SocketAddr, ops::RangeInclusive, time::Duration};

use bytes::Bytes;

use super::context::Context;
use crate::{
    base::{Path, codec::encode_own, rate_limit::RateLimit},
    link::{Lane, LinkId, LinkStats, Order, Orders, PacketReading},
    protocol::costs::Costs,
    trace::{Direction, Emulated, Fates, LinkSample, Mark, Message, Peer, Topic, What},
};
use progress::Progress;

/// The earliest and the latest time for each copy. In between it goes with another, and so needs no packet
/// of its own. The first shares the message's own packet, and the last is far out, for loss in bursts.
const REPEAT_AFTER_MS: [RangeInclusive<u64>; 4] = [0..=0, 7..=7, 18..=36, 55..=110];
const LARGEST_REPEAT: usize = 1000;
/// Repeats never take more than this, so that they cannot choke a link that is losing to congestion.
const REPEAT_BYTES_PER_SECOND: u32 = 8000;
const PACKET_OVERHEAD: usize = 30;
/// How long after a loss a link is still treated as losing.
const WARY_FOR: Duration = Duration::from_secs(60);
const LOSS_WINDOW: Duration = Duration::from_secs(10);
/// A quiet link gives one sample a second, so the emulator's changes are followed by more.
const RTT_PROBES_AFTER_A_CHANGE: u32 = 40;
const RTT_PROBE_INTERVAL: Duration = Duration::from_millis(50);

/// A first byte in this range is no message's. It says to which stay the message after it belongs.
const STAY_TAGS: RangeInclusive<u8> = 0x80..=0xbf;

/// What a link has carried since it was last measured.
pub(crate) struct Carried {
    pub acknowledged_bytes: u64,
    pub received_bytes: u64,
}

pub(crate) struct PeerLink {
    pub link: LinkId,
    pub peer: Peer,
    pub address: SocketAddr,
    pub stats: Option<LinkStats>,
    pub emulated_here: Option<Emulated>,
    emulated_there: Option<Emulated>,
    /// Of the packets that were sent, by the time of each reading.
    history: VecDeque<(Duration, Fates)>,
    wary_until: Duration,
    repeats: Vec<(RangeInclusive<Duration>, Bytes)>,
    repeat_allowance: RateLimit,
    rtt_probes: Option<(Duration, u32)>,
    /// The link outlives a match, whose last messages can still be on their way on any lane. So each
    /// stay after the first has a tag, and a party that plays one game pays nothing for that.
    stay: Option<u8>,
}

impl PeerLink {
    pub fn new(link: LinkId, peer: Peer, address: SocketAddr) -> Self {
        Self {
            link,
            peer,
            address,
            stats: None,
            emulated_here: None,
            emulated_there: None,
            history: VecDeque::new(),
            wary_until: Duration::ZERO,
            repeats: Vec::new(),
            repeat_allowance: RateLimit::per_second(REPEAT_BYTES_PER_SECOND),
            rtt_probes: None,
            stay: None,
        }
    }

    /// Both ends call this when the guest's placement changes.
    pub fn begin_stay(&mut self) {
        let next = self.stay.map(|tag| tag + 1).filter(|tag| STAY_TAGS.contains(tag));
        self.stay = next.or(Some(*STAY_TAGS.start()));
        self.repeats.clear();
    }

    /// Gives a message without its tag, and whether it is of the current stay.
    pub fn untag<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], bool) {
        match bytes.split_first() {
            Some((tag, message)) if STAY_TAGS.contains(tag) => (message, self.stay == Some(*tag)),
            _ => (bytes, self.stay.is_none()),
        }
    }

    pub fn send(
        &self,
        context: &mut Context,
        orders: &mut Orders,
        lane: Lane,
        bytes: Bytes,
        split: impl FnOnce(Costs) -> Vec<Message>,
    ) {
        let bytes = match self.stay {
            Some(tag) => [&[tag], &bytes[..]].concat().into(),
            None => bytes,
        };

        let records = split(Costs::new(
            self.peer,
            Direction::Sent,
            lane == Lane::Datagram,
            lane.cost(&bytes),
        ));
        for record in records {
            context.record(What::Message(record));
        }
        orders.push(Order::Send(self.link, lane, bytes));
    }

    pub fn note_received(
        &self,
        context: &mut Context,
        lane: Lane,
        bytes: &[u8],
        split: impl FnOnce(Costs) -> Vec<Message>,
    ) {
        let records = split(Costs::new(
            self.peer,
            Direction::Received,
            lane == Lane::Datagram,
            lane.cost(bytes),
        ));
        for record in records {
            context.record(What::Message(record));
        }
    }

    /// For a world that is sent now. An earlier one may still be ahead of it, in the queue or in flight.
    pub fn progress_of(&self, world_bytes: usize) -> Progress {
        let ahead = self.stats.map_or(0, |stats| stats.queued_bytes + stats.window_bytes as usize);
        Progress::of(ahead + world_bytes)
    }

    /// Plans copies of a message that has just gone on a stream, if the link is losing packets.
    pub fn repeat(&mut self, now: Duration, bytes: &Bytes) {
        if now >= self.wary_until || bytes.len() > LARGEST_REPEAT {
            return;
        }

        for after in REPEAT_AFTER_MS {
            if self.repeat_allowance.take_many(now, (bytes.len() + PACKET_OVERHEAD) as u32) {
                let [earliest, latest] =
                    [after.start(), after.end()].map(|ms| now + Duration::from_millis(*ms));
                self.repeats.push((earliest..=latest, bytes.clone()));
            }
        }
    }

    fn next_repeat(&self) -> Option<Duration> {
        self.repeats.iter().map(|(time, _)| *time.end()).min()
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.next_repeat().into_iter().chain(self.rtt_probes.map(|(at, _)| at)).min()
    }

    pub fn advance(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        rtt_probe: &impl serde::Serialize,
    ) {
        let now = context.now;
        if self.next_repeat().is_some_and(|at| at <= now) {
            let due: Vec<_> =
                self.repeats.extract_if(.., |(time, _)| *time.start() <= now).collect();
            for (_, bytes) in due {
                self.send(context, orders, Lane::Datagram, bytes, |costs| {
                    costs.all(Topic::Repeats)
                });
            }
        }

        if let Some((_, left)) = self.rtt_probes.filter(|(at, _)| *at <= now) {
            self.rtt_probes = (left > 1).then(|| (now + RTT_PROBE_INTERVAL, left - 1));
            let bytes = encode_own(rtt_probe);
            self.send(context, orders, Lane::Datagram, bytes, |costs| costs.all(Topic::Session));
        }
    }

    /// Returns whether it is news that the peer must be told.
    pub fn set_emulated_here(&mut self, now: Duration, emulated: Option<Emulated>) -> bool {
        let changed = std::mem::replace(&mut self.emulated_here, emulated) != emulated;
        if changed {
            self.rtt_probes = Some((now, RTT_PROBES_AFTER_A_CHANGE));
        }
        changed
    }

    pub fn set_emulated_there(&mut self, now: Duration, emulated: Option<Emulated>) {
        let sane = |e: &Emulated| {
            [e.round_trip_ms, e.loss_sent_percent, e.loss_received_percent]
                .iter()
                .all(|v| v.is_finite())
        };
        self.emulated_there = emulated.filter(sane);
        self.rtt_probes = Some((now, RTT_PROBES_AFTER_A_CHANGE));
    }

    pub fn measure(
        &mut self,
        context: &mut Context,
        stats: LinkStats,
        packets: PacketReading,
    ) -> Carried {
        let now = context.now;
        let (acknowledged, received) =
            self.stats.map_or((0, 0), |before| (before.acknowledged_bytes, before.received_bytes));
        let carried = Carried {
            acknowledged_bytes: stats.acknowledged_bytes.saturating_sub(acknowledged),
            received_bytes: stats.received_bytes.saturating_sub(received),
        };

        if stats.packets_given_up > self.stats.map_or(0, |before| before.packets_given_up) {
            self.wary_until = now + WARY_FOR;
        }

        // A session on a LAN has nothing to mark.
        if stats.path != self.stats.map_or(Path::Lan, |before| before.path) {
            tracing::debug!(path = stats.path.word(), "a link's path changed");
            context.mark(Some(self.peer), Mark::Path(stats.path));
        }

        self.stats = Some(stats);
        self.address = stats.address;
        context.attribution.locate(self.address, self.peer);
        while self.history.pop_front_if(|(then, ..)| now - *then > LOSS_WINDOW).is_some() {}
        self.history.push_back((now, packets.fates[Direction::Sent as usize]));
        context.record_packets(self.peer, packets);

        let mut recent = Fates::default();
        for (_, fates) in &self.history {
            recent += *fates;
        }
        let sample = LinkSample {
            round_trip_ms: stats.round_trip.as_secs_f32() * 1000.0,
            jitter_ms: stats.jitter.as_secs_f32() * 1000.0,
            loss_percent: recent.loss_percent().unwrap_or(0.0),
            window_bytes: stats.window_bytes.try_into().unwrap_or(u32::MAX),
            queued_bytes: stats.queued_bytes.try_into().unwrap_or(u32::MAX),
            emulated_here: self.emulated_here,
            emulated_there: self.emulated_there,
        };
        context.record(What::Link(self.peer, sample));
        carried
    }
}
