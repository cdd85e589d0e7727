//! Which ports are in use on this machine.
//!
//! It asks the system. A test connection could be taken for a player, and a test bind could take
//! the port just as the game reaches for it.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
};

use partyline_net::Protocol;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    Free,
    /// TCP connections remain, though nothing listens for more.
    Connected,
    Listening,
}

/// Whether the tunnel reaches a socket with this address, which it does only through 127.0.0.1.
fn is_reached(ip: IpAddr) -> bool {
    ip.is_unspecified() || ip.to_canonical() == Ipv4Addr::LOCALHOST
}

pub(super) fn use_of(protocol: Protocol, port: u16) -> Use {
    sockets_of(protocol)
        .into_iter()
        .filter(|(address, _)| address.port() == port && is_reached(address.ip()))
        .map(|(_, used)| used)
        .max()
        .unwrap_or(Use::Free)
}

/// The kernel's tables also list other users' sockets, and need no walk of every process.
#[cfg(target_os = "linux")]
fn sockets_of(protocol: Protocol) -> Vec<(SocketAddr, Use)> {
    use procfs::net::{TcpState, tcp, tcp6, udp, udp6};

    // A kernel without IPv6 has no table for it.
    if protocol == Protocol::Udp {
        let sockets = [udp(), udp6()].into_iter().flatten().flatten();
        return sockets.map(|socket| (socket.local_address, Use::Listening)).collect();
    }
    let sockets = [tcp(), tcp6()].into_iter().flatten().flatten();
    sockets
        .map(|socket| match socket.state {
            TcpState::Listen => (socket.local_address, Use::Listening),
            TcpState::Established => (socket.local_address, Use::Connected),
            _ => (socket.local_address, Use::Free),
        })
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn sockets_of(protocol: Protocol) -> Vec<(SocketAddr, Use)> {
    use listeners::{Protocol::*, SocketState};

    let sockets = listeners::get_all().into_iter().flatten();
    sockets
        .map(|socket| match (protocol, socket.protocol, socket.state) {
            (Protocol::Udp, UDP, _) | (Protocol::Tcp, TCP, SocketState::Listen) => {
                (socket.socket, Use::Listening)
            }
            (Protocol::Tcp, TCP, SocketState::Established) => (socket.socket, Use::Connected),
            _ => (socket.socket, Use::Free),
        })
        .collect()
}

/// A number that is free for both protocols, since some games take both.
pub(super) fn free_port(taken: &[u16]) -> io::Result<u16> {
    for _ in 0..32 {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        if !taken.contains(&address.port()) && std::net::UdpSocket::bind(address).is_ok() {
            return Ok(address.port());
        }
    }
    Err(io::ErrorKind::AddrInUse.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_port_counts_only_where_the_tunnel_reaches_it() {
        for (ip, expected) in [("127.0.0.1", Use::Listening), ("127.0.0.2", Use::Free)] {
            let listener = std::net::TcpListener::bind((ip, 0)).unwrap();
            let port = listener.local_addr().unwrap().port();
            assert_eq!(use_of(Protocol::Tcp, port), expected, "{ip}");
        }

        for (ip, expected) in
            [("0.0.0.0", true), ("::", true), ("::ffff:127.0.0.1", true), ("::1", false)]
        {
            assert_eq!(is_reached(ip.parse().unwrap()), expected, "{ip}");
        }
    }
}
