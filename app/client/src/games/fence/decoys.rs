//! Windows and macOS give a packet to the socket that is bound to its very address, before one that
//! is bound to every address. So a decoy at each of the machine's addresses takes what is meant for
//! the game, and never reads it.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    io,
    net::{SocketAddr, SocketAddrV6},
};

use if_addrs::Interface;
use partyline_net::Protocol;
use socket2::{Domain, Type};

use crate::games::{process::Process, sockets::Socket};

#[derive(Default)]
pub(super) struct Barrier(BTreeMap<(Protocol, SocketAddr), socket2::Socket>);

fn address_on(interface: &Interface, port: u16) -> SocketAddr {
    match interface.ip() {
        std::net::IpAddr::V6(ip) if ip.is_unicast_link_local() => {
            SocketAddrV6::new(ip, port, 0, interface.index.unwrap_or(0)).into()
        }
        ip => SocketAddr::new(ip, port),
    }
}

fn open_decoy(protocol: Protocol, address: SocketAddr) -> io::Result<socket2::Socket> {
    let kind = if protocol == Protocol::Tcp { Type::STREAM } else { Type::DGRAM };
    let decoy = socket2::Socket::new(Domain::for_address(address), kind, None)?;
    // macOS needs this for the bind. On Windows it would share the address with a game that has it.
    decoy.set_reuse_address(cfg!(unix))?;
    decoy.bind(&address.into())?;

    if protocol == Protocol::Tcp {
        decoy.listen(1)?;
    }
    Ok(decoy)
}

impl Barrier {
    /// Only the system's tables tell.
    pub fn may_be_outdated(&mut self, _: &Process) -> bool {
        true
    }

    pub fn shut(&mut self, exposed: &[Socket], _: &Process) -> io::Result<()> {
        let mut result = Ok(());
        for socket in exposed.iter().filter(|socket| socket.is_listening) {
            let listened_at = socket.address.ip().to_canonical();
            for interface in if_addrs::get_if_addrs()? {
                // One on every IPv6 address may take IPv4 too.
                let is_heard = listened_at == interface.ip()
                    || (listened_at.is_unspecified()
                        && (listened_at.is_ipv6() || interface.ip().is_ipv4()));
                let address = address_on(&interface, socket.address.port());

                if is_heard
                    && !interface.is_loopback()
                    && let Entry::Vacant(place) = self.0.entry((socket.protocol, address))
                {
                    match open_decoy(socket.protocol, address) {
                        Ok(decoy) => _ = place.insert(decoy),
                        // An unplugged adapter keeps its address, at which nothing arrives.
                        Err(error) if error.kind() == io::ErrorKind::AddrNotAvailable => {}
                        Err(error) => result = Err(error),
                    }
                }
            }
        }
        result
    }

    pub fn has(&self, socket: &Socket) -> bool {
        !self.0.is_empty()
            && socket.inode == u64::from(std::process::id())
            && !socket.address.ip().is_loopback()
    }
}
