//! TLS 1.3 with raw Ed25519 keys (RFC 7250) in both directions.
//!
//! There are no certificates and no authorities. The handshake proves that each end holds the key
//! that it shows; whether that is the right key is decided above.

use std::sync::Arc;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::{
    DigitallySignedStruct, DistinguishedName, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{CryptoProvider, ring},
    pki_types::{
        CertificateDer, PrivatePkcs8KeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
    },
    server::danger::{ClientCertVerified, ClientCertVerifier},
    sign::CertifiedKey,
};

use crate::base::{Identity, PlayerKey};

/// What comes before the 32 bytes of an Ed25519 key in its standard wrappings (RFC 8410).
const PUBLIC_PREFIX: [u8; 12] =
    [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];
const SECRET_PREFIX: [u8; 16] = [
    0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20,
];
/// The same for every protocol version, so that builds that differ can still say so.
const APPLICATION: &[u8] = b"partyline";

const ANYONE: &str = "partyline";

/// The name to dial, which is never sent. With a key, the handshake ends before the caller shows its
/// own key to anyone else.
pub(super) fn name_of(key: Option<PlayerKey>) -> String {
    key.map_or(ANYONE.into(), |key| data_encoding::BASE32_DNSSEC.encode(key.as_bytes()))
}

pub(crate) fn key_in(shown: &CertificateDer) -> Option<PlayerKey> {
    shown.strip_prefix(&PUBLIC_PREFIX)?.try_into().ok().map(PlayerKey::from_bytes)
}

pub(crate) fn secret_in_pkcs8(identity: &Identity) -> PrivatePkcs8KeyDer<'static> {
    [&SECRET_PREFIX[..], &identity.secret()].concat().into()
}

pub(crate) struct Tls {
    pub client: Arc<QuicClientConfig>,
    pub server: Arc<QuicServerConfig>,
}

impl Tls {
    pub fn new(identity: &Identity, logs_keys: bool) -> Result<Self, Box<dyn std::error::Error>> {
        let (client, server) = configure(identity, logs_keys)?;
        Ok(Self { client: Arc::new(client.try_into()?), server: Arc::new(server.try_into()?) })
    }
}

fn configure(
    identity: &Identity,
    logs_keys: bool,
) -> Result<(rustls::ClientConfig, rustls::ServerConfig), Box<dyn std::error::Error>> {
    let secret = secret_in_pkcs8(identity);
    let public = CertificateDer::from([&PUBLIC_PREFIX[..], identity.key().as_bytes()].concat());
    let own = Arc::new(CertifiedKey::new(vec![public], ring::sign::any_eddsa_type(&secret)?));
    // ring has no post-quantum key exchange. A hello with one takes two packets, which makes
    // joining slower on a lossy link.
    #[allow(deprecated)]
    let provider = Arc::new(ring::default_provider());
    let verifier = Arc::new(AnyProvenKey(provider.clone()));

    let mut client = rustls::ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone())
        .with_client_cert_resolver(Arc::new(
            rustls::client::AlwaysResolvesClientRawPublicKeys::new(own.clone()),
        ));
    client.alpn_protocols = vec![APPLICATION.into()];
    client.enable_sni = false;
    client.resumption = rustls::client::Resumption::disabled();

    let mut server = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(rustls::server::AlwaysResolvesServerRawPublicKeys::new(own)));
    server.alpn_protocols = vec![APPLICATION.into()];
    server.send_tls13_tickets = 0;
    if logs_keys {
        let log = Arc::new(rustls::KeyLogFile::new());
        client.key_log = log.clone();
        server.key_log = log;
    }
    Ok((client, server))
}

#[derive(Debug)]
struct AnyProvenKey(Arc<CryptoProvider>);

impl AnyProvenKey {
    fn check_shape(shown: &CertificateDer) -> Result<(), Error> {
        key_in(shown)
            .map(drop)
            .ok_or(Error::InvalidCertificate(rustls::CertificateError::BadEncoding))
    }

    fn check_proof(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        proof: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = SubjectPublicKeyInfoDer::from(shown.as_ref());
        rustls::crypto::verify_tls13_signature_with_raw_key(
            message,
            &key,
            proof,
            &self.0.signature_verification_algorithms,
        )
    }
}

/// The part that rustls's two verifier traits have in common.
macro_rules! proves_raw_keys {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            shown: &CertificateDer,
            proof: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            self.check_proof(message, shown, proof)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for AnyProvenKey {
    proves_raw_keys!();

    fn verify_server_cert(
        &self,
        shown: &CertificateDer,
        _: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let name = name.to_str();
        if name != ANYONE && name != name_of(key_in(shown)) {
            return Err(rustls::CertificateError::NotValidForName.into());
        }
        Self::check_shape(shown).map(|()| ServerCertVerified::assertion())
    }
}

impl ClientCertVerifier for AnyProvenKey {
    proves_raw_keys!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Self::check_shape(shown).map(|()| ClientCertVerified::assertion())
    }
}

#[cfg(test)]
mod tests {
    use rustls::quic::{ClientConnection, ServerConnection, Space, Version};

    use super::*;

    /// Gives the key that the callee has learnt by the end of the handshake.
    fn key_learnt(
        caller: &Identity,
        callee: &Identity,
        wanted: Option<PlayerKey>,
    ) -> Option<PlayerKey> {
        let name = ServerName::try_from(name_of(wanted)).unwrap();
        let client = configure(caller, false).unwrap().0.into();
        let server = configure(callee, false).unwrap().1.into();
        let mut client = ClientConnection::new(client, Version::V1, name, Vec::new()).unwrap();
        let mut server = ServerConnection::new(server, Version::V1, Vec::new()).unwrap();

        for space in [Space::Initial, Space::Handshake, Space::Handshake] {
            let [mut called, mut answered] = [const { Vec::new() }; 2];
            client.write_hs(&mut called);
            server.read_hs_in_space(&called, space).unwrap();
            server.write_hs(&mut answered);
            client.read_hs_in_space(&answered, space).ok();
        }
        key_in(server.peer_certificates()?.first()?)
    }

    #[test]
    fn a_caller_who_names_a_key_shows_its_own_to_nobody_else() {
        let [caller, friend, relay] = [1, 2, 3].map(|byte| Identity::from_secret([byte; 32]));

        assert_eq!(key_learnt(&caller, &friend, Some(friend.key())), Some(caller.key()));
        assert_eq!(key_learnt(&caller, &relay, None), Some(caller.key()));
        assert_eq!(key_learnt(&caller, &relay, Some(friend.key())), None);
    }
}
