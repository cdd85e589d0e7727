//! Which ports are in use on this machine.
//!
//! It asks the system. A test connection could be taken for a player, and a test bind could take
//! the port just as the game reaches for it.

use std::{io, net::Ipv4Addr};

use partyline_net::Protocol;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    Free,
    /// TCP connections remain, though nothing listens for more.
    Connected,
    Listening,
}

/// Whether the kernel's text is every address or 127.0.0.1, in either family. The tunnel reaches no other.
#[cfg(target_os = "linux")]
fn is_reached(ip: &str) -> bool {
    ["", "100007F", "FFFF00000100007F"].contains(&ip.trim_start_matches('0'))
}

#[cfg(target_os = "linux")]
pub(super) fn use_of(protocol: Protocol, port: u16) -> Use {
    let name = protocol.to_string().to_lowercase();
    let tables = ["", "6"].map(|family| {
        std::fs::read_to_string(format!("/proc/net/{name}{family}")).unwrap_or_default()
    });
    let ending = format!(":{port:04X}");
    let read = |line: &str| match line.split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [_, local, _, state] if local.strip_suffix(&ending).is_some_and(is_reached) => {
            match (protocol, state) {
                (Protocol::Udp, _) | (_, "0A") => Use::Listening,
                (_, "01") => Use::Connected,
                _ => Use::Free,
            }
        }
        _ => Use::Free,
    };
    tables.iter().flat_map(|table| table.lines()).map(read).max().unwrap_or(Use::Free)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn use_of(protocol: Protocol, port: u16) -> Use {
    use listeners::{Protocol::*, SocketState};
    let read = |socket: listeners::Listener| match (protocol, socket.protocol, socket.state) {
        _ if socket.socket.port() != port => Use::Free,
        (Protocol::Udp, UDP, _) | (Protocol::Tcp, TCP, SocketState::Listen) => Use::Listening,
        (Protocol::Tcp, TCP, SocketState::Established) => Use::Connected,
        _ => Use::Free,
    };
    listeners::get_all().into_iter().flatten().map(read).max().unwrap_or(Use::Free)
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
        let reached = [
            "00000000",
            "0100007F",
            "00000000000000000000000000000000",
            "0000000000000000FFFF00000100007F",
        ];
        // ::1, and 192.168.1.2.
        let elsewhere = ["00000000000000000000000001000000", "0201A8C0"];
        assert_eq!((reached.map(is_reached), elsewhere.map(is_reached)), ([true; 4], [false; 2]));
    }
}
