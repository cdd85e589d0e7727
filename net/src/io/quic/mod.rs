//! QUIC as a game needs it, which is not as a file transfer does.

pub(crate) mod congestion;
pub(crate) mod dial;
pub(crate) mod endpoint;
pub(crate) mod lanes;
mod path_model;
pub(crate) mod tap;
pub(crate) mod tls;

use std::{sync::Arc, time::Duration};

use quinn::{
    ClientConfig, EndpointConfig, MtuDiscoveryConfig, ServerConfig, TransportConfig, VarInt,
};
use quinn_proto::RandomConnectionIdGenerator;
use ring::hmac;

use super::{Clock, provider::LEAST_PACKET_BYTES, tunnel};
use crate::{base::limits, link::SocketRole};
use tap::Tapped;
use tls::Tls;

/// When a quiet link says something, and after how long a silent one has dropped. Of two ends' timeouts
/// the shorter holds.
#[derive(Clone, Copy)]
struct Timers {
    keep_alive: Option<Duration>,
    timeout_ms: u32,
}

const HOST: Timers = Timers { keep_alive: Some(Duration::from_secs(1)), timeout_ms: 5000 };
/// It fires only when the host has gone quiet, and then shows the host a guest's new address.
const CALLER: Timers = Timers { keep_alive: Some(Duration::from_millis(1500)), ..HOST };
/// These links are many, last all day and go through a relay. A friend who quits says so at once.
const CALLER_OF_A_FAR_FRIEND: Timers =
    Timers { keep_alive: Some(Duration::from_secs(20)), timeout_ms: FRIEND_TIMEOUT_MS };
const CALLED_FRIEND: Timers = Timers { keep_alive: None, ..CALLER_OF_A_FAR_FRIEND };
pub(super) const FRIEND_TIMEOUT_MS: u32 = 30_000;

/// A datagram that has waited is stale.
const DATAGRAM_BUFFER_BYTES: usize = 16 << 10;
/// Each byte of an id costs a byte in every packet, and with none a guest could not move.
const CONNECTION_ID_BYTES: usize = 4;
/// A guest's socket has few links, and a reset secret that dies with it. A host's secret lasts, and with
/// so few ids a stranger could collect the reset of every one.
const GUESTS_CONNECTION_ID_BYTES: usize = 2;
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(100);

/// Enough for a download at 500 Mbit/s over a round trip of 40 ms.
const STREAM_WINDOW: u32 = tunnel::WIDE_WINDOW_BYTES as u32;
/// One stream cannot fill it, so bulk never blocks control.
const CONNECTION_WINDOW: u32 = STREAM_WINDOW + (1 << 20);
/// Only a host sends bulk. Anyone else may be a stranger, who gets no more memory than this.
const STRANGERS_WINDOW: u32 = 512 << 10;

/// Ethernet's 1,452 bytes are tried first, so most paths cost one probe, and then 1,325 for a VPN.
fn search_for_packet_size() -> MtuDiscoveryConfig {
    let mut search = MtuDiscoveryConfig::default();
    // Loss can pass for a path that has narrowed, so it is soon tried again.
    search.minimum_change(127).black_hole_cooldown(Duration::from_secs(5));
    search
}

fn transport(timers: Timers, streams_from_peer: u8, receive_window: u32) -> Arc<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(streams_from_peer.into())
        .max_idle_timeout(Some(VarInt::from_u32(timers.timeout_ms).into()))
        .keep_alive_interval(timers.keep_alive)
        .initial_rtt(INITIAL_ROUND_TRIP)
        .stream_receive_window(STREAM_WINDOW.into())
        .receive_window(receive_window.into())
        .send_window(CONNECTION_WINDOW.into())
        .mtu_discovery_config(Some(search_for_packet_size()))
        .enable_segmentation_offload(false)
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES)
        .datagram_receive_buffer_size(Some(256 << 10))
        .allow_spin(false)
        .congestion_controller_factory(Arc::new(congestion::Factory));
    Arc::new(transport)
}

/// Gives a link room for a stream for each TCP connection, so that they hold up nothing else. A host
/// opens only the private LAN's.
pub(super) fn make_room_for_tcp(connection: &quinn::Connection, is_host: bool) {
    /// The last game's may not have ended yet.
    const STREAMS_FROM_A_HOST: u32 = 4;

    // QUIC gives streams back only once an eighth of them have ended.
    let streams = tunnel::MOST_CONNECTIONS as u32 * 5 / 4;
    let window = CONNECTION_WINDOW
        + streams * tunnel::WINDOW_BYTES as u32
        + tunnel::WIDE_CONNECTIONS as u32 * STREAM_WINDOW;
    connection.set_receive_window(window.into());
    connection.set_send_window(window.into());
    let from_peer = if is_host { streams } else { STREAMS_FROM_A_HOST };
    connection.set_max_concurrent_bi_streams(from_peer.into());
}

/// With a clock, its connections' packets are traced.
pub(super) fn client(tls: &Tls, role: SocketRole, tap_clock: Option<Clock>) -> ClientConfig {
    let tls = tls.client.clone();
    let mut client = match tap_clock {
        Some(clock) => ClientConfig::new(Arc::new(Tapped { tls, clock })),
        None => ClientConfig::new(tls),
    };
    let window = if role == SocketRole::Guest { CONNECTION_WINDOW } else { STRANGERS_WINDOW };
    client.transport_config(transport(CALLER, 2, window));
    client
}

/// The same caller, for the way through iroh.
fn through_iroh(mut client: ClientConfig, role: SocketRole) -> ClientConfig {
    if role == SocketRole::Presence {
        client.transport_config(transport(CALLER_OF_A_FAR_FRIEND, 2, STRANGERS_WINDOW));
    }
    client
}

pub(super) fn server(tls: &Tls, role: SocketRole, tap_clock: Option<Clock>) -> ServerConfig {
    let tls = tls.server.clone();
    let mut server = match tap_clock {
        Some(clock) => ServerConfig::with_crypto(Arc::new(Tapped { tls, clock })),
        None => ServerConfig::with_crypto(tls),
    };
    server
        .transport_config(transport(
            if role == SocketRole::Presence { CALLED_FRIEND } else { HOST },
            1,
            STRANGERS_WINDOW,
        ))
        .max_incoming(limits::PENDING_CONNECTIONS)
        .incoming_buffer_size(16 << 10)
        .incoming_buffer_size_total(4 << 20);
    server
}

/// A host that restarts with the same `reset_secret` can tell its old guests so at once.
pub(super) fn endpoint(
    role: SocketRole,
    reset_secret: &[u8],
    seed: Option<[u8; 32]>,
) -> EndpointConfig {
    let mut endpoint =
        EndpointConfig::new(Arc::new(hmac::Key::new(hmac::HMAC_SHA256, reset_secret)));
    let id_bytes =
        if role == SocketRole::Guest { GUESTS_CONNECTION_ID_BYTES } else { CONNECTION_ID_BYTES };
    endpoint
        .cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_bytes)))
        .rng_seed(seed);

    // Browsers and friends say little, and with this neither end probes for a larger size.
    if !role.is_of_the_session() {
        endpoint.max_udp_payload_size(LEAST_PACKET_BYTES as u16).expect("QUIC's own least");
    }
    endpoint
}
