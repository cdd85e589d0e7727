//! Running iroh's relay server with no domain and no certificate authority.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use iroh::EndpointId;
use iroh_relay::{
    server::{
        Access, AccessControl, CertConfig, ClientRateLimit, ClientRequest, ConnectionId,
        QuicConfig, RelayConfig, Server, ServerConfig, TlsConfig,
    },
    tls::default_provider,
};
use ring::digest;
use rustls::pki_types::CertificateDer;
use tokio::runtime::Runtime;

use super::relays::pin_of;
use crate::{
    base::{Identity, SessionError},
    io::quic::tls::secret_in_pkcs8,
    protocol::relay::{Relay, RelayKey},
};

/// How to run a relay.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RelayOptions {
    /// Its URL stays the same for as long as this, its address and its port do.
    pub identity: Identity,
    /// The host name or the IP address at which players find it.
    pub public_address: String,
    /// The address to listen at.
    pub bind: IpAddr,
    /// Its port, for TCP and for UDP; 0 for any.
    pub port: u16,
    /// The most that one client may send through it.
    pub bytes_per_second: NonZeroU32,
    /// The most clients at once. A player is one, and one more while friends can see them.
    pub max_clients: usize,
}

impl RelayOptions {
    /// The port unless another is given.
    pub const DEFAULT_PORT: u16 = 7600;
    /// The rate unless another is given.
    pub const DEFAULT_BYTES_PER_SECOND: NonZeroU32 = NonZeroU32::new(2_000_000).unwrap();
    /// The most clients unless another number is given.
    pub const DEFAULT_MAX_CLIENTS: usize = 10_000;

    /// Listens on every address of that family.
    pub fn new(identity: Identity, public_address: &str) -> Self {
        let public_address = public_address.trim().trim_start_matches('[').trim_end_matches(']');
        let is_ipv6 = public_address.parse::<std::net::Ipv6Addr>().is_ok();
        Self {
            identity,
            public_address: public_address.into(),
            bind: if is_ipv6 {
                std::net::Ipv6Addr::UNSPECIFIED.into()
            } else {
                Ipv4Addr::UNSPECIFIED.into()
            },
            port: Self::DEFAULT_PORT,
            bytes_per_second: Self::DEFAULT_BYTES_PER_SECOND,
            max_clients: Self::DEFAULT_MAX_CLIENTS,
        }
    }

    fn check(&self) -> Result<(), SessionError> {
        // Below this a party cannot even connect.
        const LEAST_BYTES_PER_SECOND: u32 = 20_000;

        if self.bytes_per_second.get() < LEAST_BYTES_PER_SECOND {
            Err(SessionError::invalid("A relay's rate is 20,000 bytes a second or more."))
        } else if self.max_clients < 2 {
            Err(SessionError::invalid("A relay must admit two clients or more."))
        } else if self.public_address.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()) {
            Err(SessionError::invalid("The public address must be one that players can reach."))
        } else {
            Ok(())
        }
    }

    /// This machine's IPv4 addresses, or those of one interface. Public ones come first, each with `true`.
    pub fn own_addresses(interface: Option<&str>) -> Vec<(IpAddr, bool)> {
        let is_chosen = |own: &if_addrs::Interface| match interface {
            Some("lo") => own.is_loopback(),
            Some(name) => own.name == name,
            None => !own.is_loopback(),
        };
        let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
        let chosen = all.filter(|own| own.ip().is_ipv4() && is_chosen(own));
        let mut addresses: Vec<_> =
            chosen.map(|own| (own.ip(), !crate::protocol::address::is_private(own.ip()))).collect();
        addresses.sort_by_key(|(_, is_public)| !is_public);
        addresses
    }
}

/// What a relay has done since it started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelayStats {
    /// Those who are connected now.
    pub clients: usize,
    /// The packets' bytes that it has taken in, without TLS and TCP.
    pub bytes_received: u64,
    /// Those that it has passed on.
    pub bytes_sent: u64,
}

#[derive(Debug)]
struct Door {
    /// Hashes are compared, so that the time taken tells nothing of the token.
    token_hash: digest::Digest,
    max_clients: usize,
    clients: AtomicUsize,
}

fn hash(token: &str) -> digest::Digest {
    digest::digest(&digest::SHA256, token.as_bytes())
}

impl AccessControl for Door {
    async fn on_connect(&self, request: &ClientRequest) -> Access {
        let deny = |why: &str| {
            tracing::debug!("a client was refused: {why}");
            Access::Deny { reason: Some(why.into()) }
        };
        if request
            .auth_token()
            .is_none_or(|token| hash(&token).as_ref() != self.token_hash.as_ref())
        {
            return deny("it lacks the relay's URL");
        }

        if self.clients.fetch_add(1, Relaxed) >= self.max_clients {
            self.clients.fetch_sub(1, Relaxed);
            return deny("the relay is full");
        }
        Access::Allow
    }

    fn on_disconnect(&self, _: EndpointId, _: ConnectionId) {
        self.clients.fetch_sub(1, Relaxed);
    }
}

/// A relay that runs on threads of its own until it is dropped.
pub struct RelayServer {
    relay: Relay,
    door: Arc<Door>,
    server: Server,
    _runtime: Runtime,
}

fn failed(error: impl std::fmt::Display) -> SessionError {
    SessionError::Unavailable(format!("The relay could not start: {error:#}.").into())
}

/// Clients pin the key and read nothing else of the certificate, so it need not be kept.
fn certify(
    identity: &Identity,
) -> Result<(CertificateDer<'static>, rustls::ServerConfig), Box<dyn std::error::Error>> {
    let secret = secret_in_pkcs8(identity);
    let key = rcgen::KeyPair::from_pkcs8_der_and_sign_algo(&secret, &rcgen::PKCS_ED25519)?;
    let certificate = rcgen::CertificateParams::default().self_signed(&key)?.der().clone();
    let tls = rustls::ServerConfig::builder_with_provider(default_provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.clone()], secret.into())?;
    Ok((certificate, tls))
}

/// Gives a number that is free for both TCP and UDP. With 0 it is any, and the system's choice for
/// one of the two may be taken for the other.
fn free_port(bind: IpAddr, wanted: u16) -> Result<u16, SessionError> {
    let try_once = || {
        let port = TcpListener::bind((bind, wanted))?.local_addr()?.port();
        UdpSocket::bind((bind, port)).map(|_| port)
    };
    let result = (0..8).find_map(|_| try_once().ok()).map_or_else(try_once, Ok);
    result.map_err(|error| failed(format_args!("port {wanted} could not be opened: {error}")))
}

impl RelayServer {
    /// Opens its port. It admits only those who have its [URL](Self::relay).
    pub fn start(options: &RelayOptions) -> Result<Self, SessionError> {
        options.check()?;
        let (certificate, tls) = certify(&options.identity).map_err(failed)?;
        let token = options.identity.derive("relay token");
        let key = RelayKey {
            pin: pin_of(&certificate).map_err(failed)?,
            token: std::array::from_fn(|at| token[at]),
        };
        let mut relay = Relay::try_from((
            options.public_address.clone(),
            RelayOptions::DEFAULT_PORT,
            Some(key),
        ))
        .map_err(|why| {
            SessionError::invalid(format!("The relay's public address cannot be used: {why}."))
        })?;

        relay.port = free_port(options.bind, options.port)?;
        let address = SocketAddr::new(options.bind, relay.port);

        let door = Arc::new(Door {
            token_hash: hash(&key.token_text()),
            max_clients: options.max_clients,
            clients: AtomicUsize::new(0),
        });
        let mut rate = ClientRateLimit::new(options.bytes_per_second);
        rate.max_burst_bytes = Some(options.bytes_per_second);

        // iroh insists on a port for plain HTTP, which nobody needs to reach.
        let mut relaying = RelayConfig::new((Ipv4Addr::LOCALHOST, 0));
        let certificate = CertConfig::Manual { server_config: tls };
        relaying.tls = Some(TlsConfig::new(address, certificate));
        relaying.limits.client_rx = Some(rate);
        relaying.key_cache_capacity =
            Some(options.max_clients.min(RelayOptions::DEFAULT_MAX_CLIENTS));
        relaying.access = door.clone();

        let mut config = ServerConfig::default();
        config.relay = Some(relaying);
        config.quic = Some(QuicConfig::new(address));

        let runtime =
            tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(failed)?;
        let server = runtime.block_on(Server::spawn(config)).map_err(failed)?;
        Ok(Self { relay, door, server, _runtime: runtime })
    }

    /// Its text is the URL to give to players.
    pub fn relay(&self) -> &Relay {
        &self.relay
    }

    /// What it has done so far.
    pub fn stats(&self) -> RelayStats {
        let metrics = &self.server.metrics().server;
        RelayStats {
            clients: self.door.clients.load(Relaxed),
            bytes_received: metrics.bytes_recv.get(),
            bytes_sent: metrics.bytes_sent.get(),
        }
    }
}
