//! What came of a scenario.

use std::time::Duration;

use super::{Breach, Check};
use crate::game::World;

/// What became of the commands that a scenario's guests submitted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandCounts {
    /// Sent on their way to the host.
    pub submitted: u64,
    /// Applied, and answered so.
    pub applied: u64,
    /// Refused, and answered so. The scenario has one in twenty refused.
    pub rejected: u64,
    /// In flight when their sender left or crashed, or the host crashed.
    pub unknown: u64,
    /// Left without a true result for no such reason. It must be 0.
    pub lost: u64,
    /// Applied more than once. It must be 0.
    pub duplicated: u64,
}

/// What a scenario saw of battles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BattleCounts {
    /// Battles that were fought to their end.
    pub finished: u64,
    /// Events played by the guests and the observer, all together.
    pub events_played: u64,
    /// Snapshots that they got in the middle of a battle, on arriving or from being too far behind.
    pub late_snapshots: u64,
    /// Hit claims that the host accepted, its own machine's included.
    pub claims_accepted: u64,
    /// Hit claims that it refused.
    pub claims_refused: u64,
}

/// What a scenario's party went through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartyCounts {
    /// Changes of game.
    pub game_changes: u64,
    /// Hand-overs that happened.
    pub hand_overs: u64,
    /// Take-overs that happened.
    pub take_overs: u64,
    /// Hand-overs and take-overs that were refused, or that a fault cancelled.
    pub failed_host_changes: u64,
    /// For how long two machines hosted. That takes a take-over across a cut, which looks like a crash.
    pub split: Duration,
}

/// What came through a scenario's tunnel, and was checked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TunnelCounts {
    /// Forwarded connections whose every byte went there and back.
    pub connections: u64,
    /// The bytes that came back, on any connection.
    pub tcp_bytes: u64,
    /// Packets that went to a forwarded port and back.
    pub udp_packets: u64,
    /// Packets that arrived on the private LAN.
    pub lan_packets: u64,
}

impl TunnelCounts {
    pub(super) fn add(&mut self, other: Self) {
        self.connections += other.connections;
        self.tcp_bytes += other.tcp_bytes;
        self.udp_packets += other.udp_packets;
        self.lan_packets += other.lan_packets;
    }
}

/// What came of a [`Scenario`](super::Scenario).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The checks that failed, a few of each at most. It must be empty.
    pub breaches: Vec<Breach>,
    /// What became of the commands.
    pub commands: CommandCounts,
    /// What was seen of battles.
    pub battles: BattleCounts,
    /// The time from each answered command's submit to its result, shortest first.
    pub round_trips: Vec<Duration>,
    /// The size of each prediction correction on a guest, in centimetres.
    pub corrections_cm: Vec<f32>,
    /// The faults that struck, in words.
    pub faults: Vec<String>,
    /// How often a guest or the observer got back in by itself.
    pub reconnects: u64,
    /// What the party went through.
    pub party: PartyCounts,
    /// What came through the tunnel.
    pub tunnel: TunnelCounts,
    /// UDP payload bytes on the socket of whoever hosted, in both directions.
    pub host_udp_bytes: u64,
    /// The host's world at the end.
    pub world: Option<World>,
}

impl Report {
    /// Whether everyone ended with the host's world.
    pub fn converged(&self) -> bool {
        self.breaches.iter().all(|breach| breach.check != Check::Converged)
    }

    /// The round trip that this percentage of commands did not exceed.
    pub fn round_trip_percentile(&self, percent: f64) -> Option<Duration> {
        let rank = (self.round_trips.len() as f64 * percent / 100.0).ceil() as usize;
        self.round_trips.get(rank.saturating_sub(1)).copied()
    }
}
