//! How much a connection may have in flight.
//!
//! A Rust game's link has Cubic. One that carries another program's traffic has a window that follows
//! the path's measured rate instead, since Cubic fills any queue, and a download would delay the game.

use std::{
    any::Any,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::RttEstimator;

use super::{INITIAL_ROUND_TRIP, path_model::PathModel};

/// Random loss shrinks Cubic's window to a few packets, which starves a game.
pub(super) const MINIMUM_WINDOW: u64 = 16 << 10;
/// A link's first work is to carry a world. From the usual 12 kB, the first loss would end the window's
/// growth, and each 16 KiB would take a round trip. QUIC's pacing spreads this over one.
const INITIAL_WINDOW: u64 = 96 << 10;

pub(super) struct Factory;

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let mut cubic = CubicConfig::default();
        cubic.initial_window(INITIAL_WINDOW);

        Box::new(GameController {
            cubic: Arc::new(cubic).build(now, mtu),
            model: PathModel::new(now),
            follows_model: Arc::default(),
            jitter: Jitter::default(),
            acknowledged_bytes: 0,
        })
    }
}

/// QUIC keeps its round-trip samples to itself, but a congestion controller sees their average, and
/// each sample moves that an eighth of the way towards itself.
#[derive(Clone, Copy, Default)]
struct Jitter {
    smoothed: Option<(Instant, Duration)>,
    /// In seconds. QUIC's own average follows a busy link's wandering too closely to measure it by.
    mean: f64,
    mean_deviation: f64,
}

impl Jitter {
    const MEMORY: Duration = Duration::from_secs(1);

    fn follow(&mut self, now: Instant, smoothed: Duration) {
        let Some((then, before)) = self.smoothed.replace((now, smoothed)) else {
            self.mean = smoothed.as_secs_f64();
            return;
        };

        let sample = 8.0 * smoothed.as_secs_f64() - 7.0 * before.as_secs_f64();
        let weight = (now - then).div_duration_f64(Self::MEMORY).min(1.0 / 8.0);
        self.mean_deviation += weight * ((sample - self.mean).abs() - self.mean_deviation);
        self.mean += weight * (sample - self.mean);
    }
}

fn copy_of(connection: &quinn::Connection) -> Option<Box<GameController>> {
    connection.congestion_state().into_any().downcast().ok()
}

/// How far a connection's round trips lie from their average.
pub(super) fn jitter(connection: &quinn::Connection) -> Duration {
    copy_of(connection).map_or(Duration::ZERO, |controller| {
        Duration::from_secs_f64(controller.jitter.mean_deviation)
    })
}

/// The count starts again when the peer moves to another address.
pub(super) fn acknowledged_bytes(connection: &quinn::Connection) -> u64 {
    copy_of(connection).map_or(0, |controller| controller.acknowledged_bytes)
}

pub(in crate::io) fn keep_queue_short(connection: &quinn::Connection) {
    if let Some(controller) = copy_of(connection) {
        controller.follows_model.store(true, Relaxed);
    }
}

struct GameController {
    cubic: Box<dyn Controller>,
    model: PathModel,
    /// QUIC hands out only copies of a controller, and they share this.
    follows_model: Arc<AtomicBool>,
    jitter: Jitter,
    acknowledged_bytes: u64,
}

impl Controller for GameController {
    fn on_sent(&mut self, now: Instant, bytes: u64, packet: u64) {
        self.cubic.on_sent(now, bytes, packet);
    }

    fn on_ack(
        &mut self,
        now: Instant,
        sent: Instant,
        bytes: u64,
        app_limited: bool,
        rtt: &RttEstimator,
    ) {
        self.cubic.on_ack(now, sent, bytes, app_limited, rtt);
        self.model.on_ack(now - sent, bytes, app_limited);
        self.acknowledged_bytes += bytes;

        // Before its first sample the estimate is a guess.
        let is_news =
            self.jitter.smoothed.map_or(rtt.get() != INITIAL_ROUND_TRIP, |(then, _)| then != now);
        if is_news {
            self.jitter.follow(now, rtt.get());
        }
    }

    fn on_end_acks(
        &mut self,
        now: Instant,
        in_flight: u64,
        app_limited: bool,
        largest: Option<u64>,
    ) {
        self.cubic.on_end_acks(now, in_flight, app_limited, largest);
        self.model.on_end_acks(now);
    }

    fn on_congestion_event(
        &mut self,
        now: Instant,
        sent: Instant,
        persistent: bool,
        lost_bytes: u64,
    ) {
        self.cubic.on_congestion_event(now, sent, persistent, lost_bytes);
        self.model.on_loss(lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        let follows_model = self.follows_model.load(Relaxed);
        let window = if follows_model { self.model.window() } else { self.cubic.window() };
        window.max(MINIMUM_WINDOW)
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self {
            cubic: self.cubic.clone_box(),
            follows_model: self.follows_model.clone(),
            ..*self
        })
    }

    fn initial_window(&self) -> u64 {
        INITIAL_WINDOW
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
