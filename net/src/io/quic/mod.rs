//! QUIC as a game needs it, which is not as a file transfer does.

pub(crate) mod dial;
pub(crate) mod endpoint;
pub(crate) mod lanes;
pub(crate) mod tls;

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn::{
    ClientConfig, EndpointConfig, ServerConfig, TransportConfig, VarInt,
    congestion::{Controller, ControllerFactory, CubicConfig},
};
use quinn_proto::{RandomConnectionIdGenerator, RttEstimator};
use ring::hmac;

use crate::base::limits;
use tls::Tls;

/// A link that is silent for this long has dropped.
const IDLE_TIMEOUT_MS: u32 = 5000;
const HOST_KEEP_ALIVE: Duration = Duration::from_secs(1);
/// Longer than the host's, so that it fires only when the host has gone quiet. It then shows the
/// host a guest's new address.
const GUEST_KEEP_ALIVE: Duration = Duration::from_millis(1500);
/// Random loss shrinks Cubic's window to a few packets, which starves a game.
const MINIMUM_WINDOW: u64 = 16 << 10;
/// Each byte of an id costs a byte in every packet, and with none a guest could not move.
const CONNECTION_ID_BYTES: usize = 4;
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(100);

const STREAM_WINDOW: u32 = 512 << 10;
const CONNECTION_WINDOW: u32 = 4 * STREAM_WINDOW;

fn transport(keep_alive: Duration, streams_from_peer: u8) -> Arc<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(streams_from_peer.into())
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .keep_alive_interval(Some(keep_alive))
        .initial_rtt(INITIAL_ROUND_TRIP)
        // One stream cannot fill the connection's window, so bulk never blocks control.
        .stream_receive_window(VarInt::from_u32(STREAM_WINDOW))
        .receive_window(VarInt::from_u32(CONNECTION_WINDOW))
        .send_window(CONNECTION_WINDOW.into())
        // Packets stay at 1200 bytes, which every VPN and carrier takes.
        .mtu_discovery_config(None)
        .enable_segmentation_offload(false)
        // A datagram that has waited is stale.
        .datagram_send_buffer_size(16 << 10)
        .datagram_receive_buffer_size(Some(256 << 10))
        .allow_spin(false)
        .congestion_controller_factory(Arc::new(WithMinimumWindow));
    Arc::new(transport)
}

/// Gives a link room for a stream for each TCP connection, so that those which are not being read
/// hold up nothing else. Only a guest opens them.
pub(super) fn make_room_for_ports(connection: &quinn::Connection, is_host: bool) {
    let streams = limits::PORT_CONNECTIONS as u32;
    connection.set_receive_window((CONNECTION_WINDOW + streams * STREAM_WINDOW).into());
    connection.set_send_window((CONNECTION_WINDOW + streams * STREAM_WINDOW).into());
    if is_host {
        connection.set_max_concurrent_bi_streams(streams.into());
    }
}

pub(super) fn client(tls: &Tls) -> ClientConfig {
    let mut client = ClientConfig::new(tls.client.clone());
    client.transport_config(transport(GUEST_KEEP_ALIVE, 2));
    client
}

pub(super) fn server(tls: &Tls) -> ServerConfig {
    let mut server = ServerConfig::with_crypto(tls.server.clone());
    server
        .transport_config(transport(HOST_KEEP_ALIVE, 1))
        .max_incoming(limits::PENDING_CONNECTIONS)
        .incoming_buffer_size(16 << 10)
        .incoming_buffer_size_total(4 << 20);
    server
}

/// A host that restarts with the same `reset_secret` can tell its old guests so at once.
pub(super) fn endpoint(reset_secret: &[u8], seed: Option<[u8; 32]>) -> EndpointConfig {
    let mut endpoint =
        EndpointConfig::new(Arc::new(hmac::Key::new(hmac::HMAC_SHA256, reset_secret)));
    endpoint
        .cid_generator(|| Box::new(RandomConnectionIdGenerator::new(CONNECTION_ID_BYTES)))
        .rng_seed(seed);
    endpoint
}

struct WithMinimumWindow;

impl ControllerFactory for WithMinimumWindow {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(FlooredCubic(Arc::new(CubicConfig::default()).build(now, mtu), Jitter::default()))
    }
}

/// QUIC keeps its round-trip samples to itself, but a congestion controller sees their average, and
/// each sample moves that an eighth of the way towards itself.
#[derive(Clone, Copy, Default)]
struct Jitter {
    smoothed: Option<Duration>,
    mean_deviation: Duration,
}

impl Jitter {
    fn follow(&mut self, smoothed: Duration) {
        if let Some(before) = self.smoothed.replace(smoothed) {
            self.mean_deviation = (self.mean_deviation * 15 + smoothed.abs_diff(before) * 8) / 16;
        }
    }
}

/// How far a connection's round trips lie from their average.
pub(super) fn jitter(connection: &quinn::Connection) -> Duration {
    let controller = connection.congestion_state().into_any().downcast::<FlooredCubic>();
    controller.map_or(Duration::ZERO, |controller| controller.1.mean_deviation)
}

struct FlooredCubic(Box<dyn Controller>, Jitter);

impl Controller for FlooredCubic {
    fn on_sent(&mut self, now: Instant, bytes: u64, packet: u64) {
        self.0.on_sent(now, bytes, packet);
    }

    fn on_ack(
        &mut self,
        now: Instant,
        sent: Instant,
        bytes: u64,
        app_limited: bool,
        rtt: &RttEstimator,
    ) {
        self.0.on_ack(now, sent, bytes, app_limited, rtt);
        // Before its first sample the estimate is a guess.
        let is_news = self.1.smoothed.map_or(rtt.get() != INITIAL_ROUND_TRIP, |known| {
            known != rtt.get() || now - sent == known
        });
        if is_news {
            self.1.follow(rtt.get());
        }
    }

    fn on_end_acks(
        &mut self,
        now: Instant,
        in_flight: u64,
        app_limited: bool,
        largest: Option<u64>,
    ) {
        self.0.on_end_acks(now, in_flight, app_limited, largest);
    }

    fn on_congestion_event(
        &mut self,
        now: Instant,
        sent: Instant,
        persistent: bool,
        lost_bytes: u64,
    ) {
        self.0.on_congestion_event(now, sent, persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.0.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        self.0.window().max(MINIMUM_WINDOW)
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self(self.0.clone_box(), self.1))
    }

    fn initial_window(&self) -> u64 {
        self.0.initial_window().max(MINIMUM_WINDOW)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
