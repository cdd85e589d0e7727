//! An iroh endpoint as a game needs it, which contacts nobody but the relays that it is given.

use std::{
    any::Any,
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::{Duration, Instant},
};

use iroh::{
    Endpoint, NetReportConfig, RelayMode, SecretKey,
    endpoint::{
        AckFrequencyConfig, Controller, ControllerFactory, PortmapperConfig, QuicTransportConfig,
        presets,
    },
};

use super::relays;
use crate::{
    base::{Identity, InternetError, SessionError},
    protocol::relay::Relay,
};

/// Our own handshake, inside, tells versions apart.
pub(super) const APPLICATION: &[u8] = b"partyline";

/// With iroh's own 5 s and 15 s, a new public address freezes a game for 15 s.
const PATH_KEEP_ALIVE: Duration = Duration::from_millis(750);
const PATH_IDLE_TIME: Duration = Duration::from_millis(2250);
const WINDOW_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub(super) struct Config {
    pub relays: Vec<Relay>,
    pub relay_only: bool,
    pub maps_a_port: bool,
    pub interface: Option<String>,
}

fn unusable(error: impl std::fmt::Display) -> SessionError {
    SessionError::Unavailable(format!("The way to the internet cannot be opened: {error}.").into())
}

impl Config {
    pub fn is_loopback(&self) -> bool {
        self.interface.as_deref() == Some("lo")
    }

    /// Whether it may send to a machine on the internet that is no relay.
    pub fn may_go_far(&self) -> bool {
        !self.relay_only && !self.is_loopback()
    }

    /// Loopback keeps everything on this machine, whatever a link names.
    pub fn check(&self, relay: &Relay) -> Result<(), InternetError> {
        let is_here = relay.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if self.is_loopback() && !is_here { Err(InternetError::Offline) } else { Ok(()) }
    }

    fn own_address(&self, interface: &str) -> Result<IpAddr, SessionError> {
        if self.is_loopback() {
            return Ok(Ipv4Addr::LOCALHOST.into());
        }
        let mut all = if_addrs::get_if_addrs().map_err(unusable)?.into_iter();
        let own = all.find(|own| own.name == interface && own.ip().is_ipv4());
        own.map(|own| own.ip()).ok_or(InternetError::Offline.into())
    }

    /// Says why no endpoint can be had, if that is plain without trying.
    pub fn check_all(&self) -> Result<(), InternetError> {
        if self.relays.is_empty() && self.relay_only {
            return Err(InternetError::NeedsRelay);
        } else if self.relays.is_empty() && self.is_loopback() {
            return Err(InternetError::Offline);
        }
        self.relays.iter().try_for_each(|relay| self.check(relay))
    }

    /// With an identity it takes calls. Without one it has a throwaway key.
    pub async fn bind(&self, identity: Option<&Identity>) -> Result<Endpoint, SessionError> {
        self.check_all()?;
        let mut net_report = NetReportConfig::default();
        net_report.captive_portal_check = false;
        let mut builder = Endpoint::builder(presets::Minimal)
            .transport_config(self.transport())
            .dns_resolver(relays::resolver())
            .ca_tls_config(relays::trust(&self.relays))
            .net_report_config(net_report);

        if !self.relays.is_empty() {
            builder = builder.relay_mode(RelayMode::Custom(
                self.relays.iter().filter_map(relays::config).collect(),
            ));
        }
        if !(self.maps_a_port && self.may_go_far()) {
            builder = builder.portmapper_config(PortmapperConfig::Disabled);
        }
        if let Some(identity) = identity {
            builder = builder
                .secret_key(SecretKey::from_bytes(&identity.secret()))
                .alpns(vec![APPLICATION.into()]);
        }

        if self.relay_only {
            builder = builder.clear_ip_transports();
        } else if let Some(interface) = &self.interface {
            let own = std::net::SocketAddr::new(self.own_address(interface)?, 0);
            builder = builder.clear_ip_transports().bind_addr(own).map_err(unusable)?;
        }
        builder.bind().await.map_err(unusable)
    }

    fn transport(&self) -> QuicTransportConfig {
        // Nothing waits for iroh's acknowledgements, since it resends none of our packets. Their delay
        // stays at the default: with a longer one and two paths, noq floods the relay with ACK_FREQUENCY frames.
        let mut acknowledgements = AckFrequencyConfig::default();
        acknowledgements.ack_eliciting_threshold(20u8.into()).reordering_threshold(0u8.into());

        let mut transport = QuicTransportConfig::builder()
            .max_concurrent_bidi_streams(0u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .initial_rtt(Duration::from_millis(100))
            .datagram_send_buffer_size(256 << 10)
            .datagram_receive_buffer_size(Some(256 << 10))
            .enable_segmentation_offload(false)
            .ack_frequency_config(Some(acknowledgements))
            .congestion_controller_factory(Arc::new(ConstantWindow));
        if !self.relay_only {
            transport = transport
                .default_path_keep_alive_interval(PATH_KEEP_ALIVE)
                .default_path_max_idle_timeout(PATH_IDLE_TIME);
        }
        transport.build()
    }
}

/// Our own QUIC controls congestion. A second controller under it would only queue its packets.
#[derive(Debug, Clone, Copy)]
struct ConstantWindow;

impl ControllerFactory for ConstantWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(Self)
    }
}

impl Controller for ConstantWindow {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: bool, _: u64, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        WINDOW_BYTES
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self)
    }

    fn initial_window(&self) -> u64 {
        WINDOW_BYTES
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
