//! Which sockets are open, on this machine or on a game's private LAN.
//!
//! It asks the system. A test connection could be taken for a player, and a test bind could take
//! the port just as the game reaches for it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use partyline_net::Protocol;
pub(super) use partyline_net::can_bind;

#[derive(Debug, Clone, Copy)]
pub(super) struct Socket {
    pub protocol: Protocol,
    pub address: SocketAddr,
    /// If not, it is a TCP connection.
    pub is_listening: bool,
    /// By which its owner is found. Where sockets have none, it is the owner's process id.
    pub inode: u64,
}

#[derive(Default)]
pub(super) struct Sockets(pub Vec<Socket>);

impl Sockets {
    pub fn at(&self, protocol: Protocol, number: u16) -> impl Iterator<Item = &Socket> {
        self.0.iter().filter(move |it| (it.protocol, it.address.port()) == (protocol, number))
    }

    /// Of several on one number, the one at which guests are best told apart.
    pub fn listener(&self, protocol: Protocol, number: u16) -> Option<&Socket> {
        self.at(protocol, number).filter(|socket| socket.is_listening).max_by_key(|socket| {
            let ip = socket.address.ip().to_canonical();
            (ip.is_ipv4(), ip.is_unspecified(), ip.is_loopback())
        })
    }

    /// Those that this machine's programs have.
    pub fn here() -> Self {
        Self::beside(std::process::id())
    }

    /// Those on the same network as this process. The kernel's tables also list other users'.
    #[cfg(target_os = "linux")]
    pub fn beside(process: u32) -> Self {
        use procfs::net::TcpState;

        let Ok(process) = procfs::process::Process::new(process as i32) else {
            return Self::default();
        };

        // A kernel without IPv6 has no table for it.
        let mut sockets = Vec::new();
        for entry in [process.udp(), process.udp6()].into_iter().flatten().flatten() {
            let (address, inode) = (entry.local_address, entry.inode);
            sockets.push(Socket { protocol: Protocol::Udp, address, is_listening: true, inode });
        }
        for entry in [process.tcp(), process.tcp6()].into_iter().flatten().flatten() {
            let (address, inode) = (entry.local_address, entry.inode);
            let is_listening = entry.state == TcpState::Listen;
            if is_listening || entry.state == TcpState::Established {
                sockets.push(Socket { protocol: Protocol::Tcp, address, is_listening, inode });
            }
        }
        Self(sockets)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn beside(_: u32) -> Self {
        use listeners::{Protocol::*, SocketState};

        let mut sockets = Vec::new();
        for entry in listeners::get_all().into_iter().flatten() {
            let (protocol, is_listening) = match (entry.protocol, entry.state) {
                (UDP, _) => (Protocol::Udp, true),
                (TCP, SocketState::Listen) => (Protocol::Tcp, true),
                (TCP, SocketState::Established) => (Protocol::Tcp, false),
                _ => continue,
            };
            let inode = entry.process.pid.into();
            sockets.push(Socket { protocol, address: entry.socket, is_listening, inode });
        }
        Self(sockets)
    }
}

impl Socket {
    /// Where to call it. The tables do not say whether one on every IPv6 address takes IPv4 too.
    pub fn target(&self, takes_ipv4: impl FnOnce() -> bool) -> SocketAddr {
        let ip = match self.address.ip().to_canonical() {
            ip if !ip.is_unspecified() => ip,
            IpAddr::V6(_) if !takes_ipv4() => Ipv6Addr::LOCALHOST.into(),
            _ => Ipv4Addr::LOCALHOST.into(),
        };
        SocketAddr::new(ip, self.address.port())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_called_where_it_listens() {
        for (bound, called) in [("127.0.0.1", "127.0.0.1"), ("127.0.0.2", "127.0.0.2")] {
            let listener = std::net::TcpListener::bind((bound, 0)).unwrap();
            let number = listener.local_addr().unwrap().port();
            let socket = *Sockets::here().listener(Protocol::Tcp, number).unwrap();
            assert_eq!(socket.target(|| true).ip().to_string(), called);
        }

        for (bound, takes_ipv4, called) in [
            ("0.0.0.0:9", true, "127.0.0.1:9"),
            ("[::]:9", true, "127.0.0.1:9"),
            ("[::]:9", false, "[::1]:9"),
            ("[::ffff:192.168.1.5]:9", true, "192.168.1.5:9"),
        ] {
            let address = bound.parse().unwrap();
            let socket = Socket { protocol: Protocol::Udp, address, is_listening: true, inode: 0 };
            assert_eq!(socket.target(|| takes_ipv4).to_string(), called);
        }
    }
}
