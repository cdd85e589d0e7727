//! The least that a tunnel over QUIC can do: it passes UDP packets on loopback as datagrams of plain
//! quinn. The lab measures it beside Partyline, which shows how much of a tunnel's cost is QUIC's.
//!
//! Its arguments are `host` or `guest`, a file for the host's certificate, its own port, and the next.

#![allow(clippy::unwrap_used, reason = "a benchmark may fail")]

use std::net::{Ipv4Addr, SocketAddr};

use quinn::{
    ClientConfig, Connection, Endpoint, ServerConfig, TransportConfig,
    rustls::{RootCertStore, pki_types::PrivatePkcs8KeyDer},
};
use tokio::net::UdpSocket;

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// A link waits while the other ways are measured.
fn without_a_timeout() -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport.max_idle_timeout(None);
    transport
}

async fn carry(connection: Connection, socket: UdpSocket) {
    let mut buffer = vec![0; 1 << 16];
    loop {
        tokio::select! {
            biased;
            datagram = connection.read_datagram() => {
                let Ok(datagram) = datagram else { return };
                socket.send(&datagram).await.ok();
            }
            Ok(length) = socket.recv(&mut buffer) => {
                connection.send_datagram(buffer[..length].to_vec().into()).ok();
            }
        }
    }
}

async fn host(certificate: &str, own: SocketAddr, server: SocketAddr) {
    let identity = rcgen::generate_simple_self_signed(["host".into()]).unwrap();
    std::fs::write(certificate, identity.cert.der()).unwrap();

    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let mut config =
        ServerConfig::with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    config.transport_config(without_a_timeout().into());
    let endpoint = Endpoint::server(config, own).unwrap();
    println!("Ready");

    while let Some(incoming) = endpoint.accept().await {
        let socket = UdpSocket::bind(loopback(0)).await.unwrap();
        socket.connect(server).await.unwrap();
        tokio::spawn(carry(incoming.await.unwrap(), socket));
    }
}

async fn guest(certificate: &str, own: SocketAddr, host: SocketAddr) {
    let mut roots = RootCertStore::empty();
    roots.add(std::fs::read(certificate).unwrap().into()).unwrap();
    let mut config = ClientConfig::with_root_certificates(roots.into()).unwrap();
    config.transport_config(without_a_timeout().into());

    let endpoint = Endpoint::client(loopback(0)).unwrap();
    let connection = endpoint.connect_with(config, host, "host").unwrap().await.unwrap();
    let socket = UdpSocket::bind(own).await.unwrap();
    println!("Ready");

    socket.connect(socket.peek_sender().await.unwrap()).await.unwrap();
    tokio::spawn(carry(connection, socket)).await.unwrap();
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [role, certificate, own, next] = arguments.try_into().unwrap();
    let [own, next] = [own, next].map(|port| loopback(port.parse().unwrap()));

    if role == "host" {
        host(&certificate, own, next).await;
    } else {
        guest(&certificate, own, next).await;
    }
}
