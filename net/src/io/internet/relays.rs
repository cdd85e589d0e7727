//! Knowing a relay by its pin, and finding out what is wrong with one.

use std::{
    io,
    net::{Ipv4Addr, SocketAddrV4, UdpSocket},
    sync::Arc,
    time::Duration,
};

use iroh::{RelayConfig, RelayUrl, SecretKey, dns::DnsResolver};
use iroh_relay::{
    RelayQuicConfig,
    client::{Client, ClientBuilder, ConnectError, DialError},
    protos::{
        handshake,
        relay::{ClientToRelayMsg, RelayToClientMsg},
    },
    tls::{CaTlsConfig, default_provider},
};
use n0_future::{SinkExt, StreamExt};
use ring::digest;
use rustls::{
    CertificateError, DigitallySignedStruct, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tokio::time::{Instant, timeout};

use super::endpoint::Config;
use crate::{
    base::InternetError,
    protocol::relay::{Relay, RelayChoice},
};

/// Enough for TCP to send its first packet twice, and for TLS across the world.
const PROBE_TIME: Duration = Duration::from_millis(2500);
pub(super) const PAUSE_AFTER_A_REFUSAL: Duration = Duration::from_secs(30);

pub(super) fn named_by(choice: &RelayChoice) -> Vec<Relay> {
    match choice {
        RelayChoice::Own(relays) => relays.clone(),
        RelayChoice::Public => {
            let urls: Vec<RelayUrl> = iroh::defaults::prod::default_relay_map().urls();
            urls.iter().filter_map(|url| url.as_str().parse().ok()).collect()
        }
        RelayChoice::Off | RelayChoice::Direct => Vec::new(),
    }
}

pub(super) fn url(relay: &Relay) -> Option<RelayUrl> {
    format!("https://{}", relay.name()).parse().ok()
}

/// Ours tells a caller its public address on the same port number, over UDP.
pub(super) fn config(relay: &Relay) -> Option<RelayConfig> {
    Some(match relay.key {
        Some(key) => RelayConfig::new(url(relay)?, Some(RelayQuicConfig::new(relay.port)))
            .with_auth_token(key.token_text()),
        None => url(relay)?.into(),
    })
}

/// The system's, and never the public ones that iroh falls back to.
pub(super) fn resolver() -> DnsResolver {
    DnsResolver::builder().with_system_defaults().disable_fallback().build()
}

pub(super) fn pin_of(certificate: &CertificateDer) -> Result<[u8; 16], rustls::Error> {
    let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
    let hash = digest::digest(&digest::SHA256, &key);
    Ok(std::array::from_fn(|at| hash.as_ref()[at]))
}

pub(super) fn trust(relays: &[Relay]) -> CaTlsConfig {
    let relays = relays.to_vec();
    CaTlsConfig::custom_server_cert_verifier(Arc::new(move |provider| {
        let authorities = CaTlsConfig::embedded().server_cert_verifier(provider)?;
        Ok(Arc::new(Pins { relays: relays.clone(), authorities }))
    }))
}

#[derive(Debug)]
struct Pins {
    relays: Vec<Relay>,
    authorities: Arc<dyn ServerCertVerifier>,
}

impl ServerCertVerifier for Pins {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let pin = pin_of(certificate)?;
        if self.relays.iter().any(|relay| relay.key.is_some_and(|key| key.pin == pin)) {
            return Ok(ServerCertVerified::assertion());
        }

        let is_named =
            |relay: &Relay| relay.host.trim_end_matches('.') == name.to_str().trim_end_matches('.');
        if self.relays.iter().any(|relay| relay.key.is_none() && is_named(relay)) {
            return self.authorities.verify_server_cert(
                certificate,
                intermediates,
                name,
                ocsp,
                now,
            );
        }
        Err(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.authorities.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.authorities.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.authorities.supported_verify_schemes()
    }
}

/// It sends nothing.
pub(super) fn has_route_to(address: SocketAddrV4) -> bool {
    UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).and_then(|socket| socket.connect(address)).is_ok()
}

fn cause_of(error: &ConnectError, relay: &Relay) -> InternetError {
    let name = relay.name();
    let is_about_the_certificate = |error: &io::Error| {
        let inner = error.get_ref().and_then(|inner| inner.downcast_ref());
        matches!(inner, Some(rustls::Error::InvalidCertificate(_)))
    };

    match error {
        ConnectError::Dial { source: DialError::Dns { .. }, .. } => {
            InternetError::RelayUnknown(name)
        }
        ConnectError::Dial { source: DialError::Io { source, .. }, .. } => match source.kind() {
            io::ErrorKind::NetworkUnreachable | io::ErrorKind::NetworkDown => {
                InternetError::Offline
            }
            io::ErrorKind::ConnectionRefused => InternetError::RelayDown(name),
            _ => InternetError::RelaySilent(name),
        },
        ConnectError::Dial { .. } => InternetError::RelaySilent(name),
        ConnectError::Tls { source, .. } if is_about_the_certificate(source) => {
            InternetError::WrongPin(name)
        }
        ConnectError::Handshake { source: handshake::Error::ServerDeniedAuth { .. }, .. } => {
            InternetError::RelayRefused(name)
        }
        _ => InternetError::RelayDown(name),
    }
}

/// A wrong pin or a refusal does not pass by itself.
pub(super) fn is_lasting(trouble: &InternetError) -> bool {
    matches!(trouble, InternetError::WrongPin(_) | InternetError::RelayRefused(_))
}

pub(super) async fn connect(relay: &Relay, key: SecretKey) -> Result<Client, InternetError> {
    let down = || InternetError::RelayDown(relay.name());
    let RelayConfig { url, auth_token, .. } =
        config(relay).ok_or_else(|| InternetError::RelayUnknown(relay.name()))?;
    let tls =
        trust(std::slice::from_ref(relay)).client_config(default_provider()).map_err(|_| down())?;
    let mut builder = ClientBuilder::new(url, key, resolver()).tls_client_config(tls);
    if let Some(token) = auth_token {
        builder = builder.auth_token(token);
    }

    builder.connect().await.map_err(|error| {
        tracing::debug!(?relay, "a relay could not be reached: {error:#}");
        cause_of(&error, relay)
    })
}

async fn ping(relay: &Relay) -> Result<Duration, InternetError> {
    let down = || InternetError::RelayDown(relay.name());
    let mut client = connect(relay, SecretKey::generate()).await?;

    let sent = Instant::now();
    client.send(ClientToRelayMsg::Ping([0; 8])).await.map_err(|_| down())?;
    while let Some(Ok(message)) = client.next().await {
        if matches!(message, RelayToClientMsg::Pong(_)) {
            return Ok(sent.elapsed());
        }
    }
    Err(down())
}

/// Gives the round trip to each relay, or what is wrong with it.
pub(super) async fn probe(config: &Config) -> Vec<Result<Duration, InternetError>> {
    let probe_one = async |relay: &Relay| {
        config.check(relay)?;
        timeout(PROBE_TIME, ping(relay))
            .await
            .unwrap_or_else(|_| Err(InternetError::RelaySilent(relay.name())))
    };
    n0_future::join_all(config.relays.iter().map(probe_one).collect::<Vec<_>>()).await
}

/// None if any of the relays works.
pub(super) async fn find_trouble(config: &Config) -> Option<InternetError> {
    let results = probe(config).await;
    if results.iter().any(Result::is_ok) {
        return None;
    }
    results.into_iter().find_map(Result::err)
}
