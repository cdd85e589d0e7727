//! Putting a [`Tap`] into a connection, by wrapping the keys that protect its packets.

use std::{any::Any, sync::Arc};

use bytes::BytesMut;
use quinn::{
    ConnectError, ConnectionId, Side,
    crypto::{
        ClientConfig, CryptoError, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey,
        ServerConfig, Session, UnsupportedVersion,
    },
};
use quinn_proto::{TransportError, transport_parameters::TransportParameters};

use super::Tap;
use crate::io::Clock;

/// A client's or a server's TLS, whose connections each get a tap.
pub(in crate::io) struct Tapped<T> {
    pub tls: Arc<T>,
    pub clock: Clock,
}

impl<T> Tapped<T> {
    fn wrap(&self, session: Box<dyn Session>) -> Box<dyn Session> {
        Box::new(TappedSession { session, tap: Arc::new(Tap::new(self.clock.clone())) })
    }
}

impl<T: ClientConfig> ClientConfig for Tapped<T> {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        server_name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        Ok(self.wrap(self.tls.clone().start_session(version, server_name, parameters)?))
    }
}

impl<T: ServerConfig> ServerConfig for Tapped<T> {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        self.tls.initial_keys(version, id)
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.tls.retry_tag(version, id, packet)
    }

    fn start_session(
        self: Arc<Self>,
        version: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn Session> {
        self.wrap(self.tls.clone().start_session(version, parameters))
    }
}

struct TappedSession {
    session: Box<dyn Session>,
    tap: Arc<Tap>,
}

impl TappedSession {
    fn wrap(&self, keys: KeyPair<Box<dyn PacketKey>>) -> KeyPair<Box<dyn PacketKey>> {
        let wrap = |key| Box::new(TappedKey { key, tap: self.tap.clone() }) as Box<dyn PacketKey>;
        KeyPair { local: wrap(keys.local), remote: wrap(keys.remote) }
    }
}

impl Session for TappedSession {
    /// This is the one way from a connection to its session, and TLS's own data has no user here.
    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        Some(Box::new(self.tap.clone()))
    }

    fn write_handshake(&mut self, buffer: &mut Vec<u8>) -> Option<Keys> {
        let Keys { header, packet } = self.session.write_handshake(buffer)?;
        Some(Keys { header, packet: self.wrap(packet) })
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        self.session.next_1rtt_keys().map(|keys| self.wrap(keys))
    }

    fn initial_keys(&self, id: &ConnectionId, side: Side) -> Keys {
        self.session.initial_keys(id, side)
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        self.session.peer_identity()
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        self.session.early_crypto()
    }

    fn early_data_accepted(&self) -> Option<bool> {
        self.session.early_data_accepted()
    }

    fn is_handshaking(&self) -> bool {
        self.session.is_handshaking()
    }

    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        self.session.read_handshake(bytes)
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        self.session.transport_parameters()
    }

    fn is_valid_retry(&self, id: &ConnectionId, header: &[u8], payload: &[u8]) -> bool {
        self.session.is_valid_retry(id, header, payload)
    }

    fn export_keying_material(
        &self,
        output: &mut [u8],
        label: &[u8],
        context: &[u8],
    ) -> Result<(), ExportKeyingMaterialError> {
        self.session.export_keying_material(output, label, context)
    }
}

struct TappedKey {
    key: Box<dyn PacketKey>,
    tap: Arc<Tap>,
}

/// The handshake's packets have long headers, and numbers of their own.
fn is_after_the_handshake(header: &[u8]) -> bool {
    header.first().is_some_and(|flags| flags & 0x80 == 0)
}

impl PacketKey for TappedKey {
    fn encrypt(&self, number: u64, packet: &mut [u8], header_bytes: usize) {
        if is_after_the_handshake(packet) {
            let plain = &packet[header_bytes..packet.len() - self.tag_len()];
            self.tap.note_sent(number, packet.len(), plain);
        }
        self.key.encrypt(number, packet, header_bytes);
    }

    fn decrypt(
        &self,
        number: u64,
        header: &[u8],
        payload: &mut BytesMut,
    ) -> Result<(), CryptoError> {
        let bytes = header.len() + payload.len();
        self.key.decrypt(number, header, payload)?;
        if is_after_the_handshake(header) {
            self.tap.note_received(number, bytes, payload);
        }
        Ok(())
    }

    fn tag_len(&self) -> usize {
        self.key.tag_len()
    }

    fn confidentiality_limit(&self) -> u64 {
        self.key.confidentiality_limit()
    }

    fn integrity_limit(&self) -> u64 {
        self.key.integrity_limit()
    }
}
