//! One UDP port on both address families, on all interfaces or on one.

use std::{
    collections::VecDeque,
    io::{self, IoSliceMut},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6},
    ops::Range,
    task::{Context, Poll},
};

use if_addrs::Interface;
use noq_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Socket, Type};

use super::{PacketSocket, Route};
use crate::{
    base::OrLog, io::udp_reader::UdpReader, link::provider::PortChoice, protocol::account::Account,
};

/// The system may hand over many packets glued together.
const RECEIVE_BYTES: usize = 64 << 10;
/// A port that the system picked for one family can be taken on the other.
const TRIES_FOR_ANY_PORT: usize = 8;

struct Bound {
    reader: UdpReader,
    state: UdpSocketState,
    address: SocketAddr,
}

impl Bound {
    fn new(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(true)?;
        }

        // The usual size holds under a hundred packets, which one burst can fill.
        socket.set_recv_buffer_size(1 << 20).or_log("enlarge the socket's buffer");
        // Otherwise another program could bind one of its addresses, and take its packets.
        #[cfg(windows)]
        socket.set_exclusive_address(true).or_log("keep the port to itself");
        socket.bind(&address.into())?;

        let state = UdpSocketState::new((&socket).into())?;
        let socket = std::net::UdpSocket::from(socket);
        Ok(Self { address: socket.local_addr()?, reader: UdpReader::new(socket)?, state })
    }
}

fn address_on(interface: &Interface, port: u16) -> SocketAddr {
    match interface.ip() {
        IpAddr::V6(ip) if ip.is_unicast_link_local() => {
            SocketAddrV6::new(ip, port, 0, interface.index.unwrap_or(0)).into()
        }
        ip => SocketAddr::new(ip, port),
    }
}

fn is_link_local(address: SocketAddr) -> bool {
    matches!(address, SocketAddr::V6(v6) if v6.ip().is_unicast_link_local())
}

pub(super) struct UdpPort {
    bound: Vec<Bound>,
    buffer: Box<[u8]>,
    /// Packets in `buffer` that have not been handed on yet.
    waiting: VecDeque<(Range<usize>, Route)>,
}

impl UdpPort {
    pub fn open(only: Option<&[Interface]>, port: PortChoice) -> io::Result<Self> {
        let everywhere = vec![(Ipv4Addr::UNSPECIFIED, 0).into(), (Ipv6Addr::UNSPECIFIED, 0).into()];
        let addresses = only.map_or(everywhere, |only| {
            only.iter().map(|interface| address_on(interface, 0)).collect()
        });
        let tries =
            |port| std::iter::repeat_n(port, if port == 0 { TRIES_FOR_ANY_PORT } else { 1 });
        let mut result = Err(io::ErrorKind::AddrInUse.into());

        for port in port.candidates().into_iter().flat_map(tries) {
            result = bind_all(&addresses, port);
            if !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse) {
                break;
            }
        }
        Ok(Self { bound: result?, buffer: vec![0; RECEIVE_BYTES].into(), waiting: VecDeque::new() })
    }

    fn poll_fill(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        // Taking turns keeps a flood on one family from starving the other.
        self.bound.rotate_left(1);
        for Bound { reader, state, address } in &self.bound {
            let mut meta = [RecvMeta::default()];
            let read = || {
                let buffers = &mut [IoSliceMut::new(&mut self.buffer)];
                state.recv((&*reader.socket()).into(), buffers, &mut meta)
            };

            if reader.poll_read(context, read)?.is_ready() {
                let [RecvMeta { addr, len, stride, dst_ip, .. }] = meta;
                let route = Route {
                    remote: addr,
                    local: Some(address.ip()).filter(|ip| !ip.is_unspecified()).or(dst_ip),
                };

                let stride = stride.max(1);
                self.waiting.extend(
                    (0..len).step_by(stride).map(|start| (start..len.min(start + stride), route)),
                );
                return Poll::Ready(Ok(()));
            }
        }
        Poll::Pending
    }
}

/// An address that cannot be bound is left out, as IPv6 is on many machines, unless all fail.
fn bind_all(addresses: &[SocketAddr], mut port: u16) -> io::Result<Vec<Bound>> {
    let mut bound = Vec::new();
    let mut failure = None;
    for mut address in addresses.iter().copied() {
        address.set_port(port);
        match Bound::new(address) {
            Ok(socket) => port = bound.push_mut(socket).address.port(),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.filter(|_| bound.is_empty()).map_or(Ok(bound), Err)
}

impl PacketSocket for UdpPort {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        if Account::at(route.remote).is_some() {
            return Err(io::ErrorKind::AddrNotAvailable.into());
        }

        let of_family =
            self.bound.iter().filter(|bound| bound.address.is_ipv4() == route.remote.is_ipv4());
        let fit = |bound: &&Bound| {
            (
                Some(bound.address.ip()) == route.local,
                is_link_local(bound.address) == is_link_local(route.remote),
                bound.address.ip(),
            )
        };

        let bound = of_family.max_by_key(fit).ok_or(io::ErrorKind::AddrNotAvailable)?;
        // A guest ignores an answer from any address but the one that it called.
        let src_ip = route.local.filter(|_| bound.address.ip().is_unspecified());
        let transmit = Transmit {
            destination: route.remote,
            ecn: None,
            contents: packet,
            segment_size: None,
            src_ip,
        };
        bound.state.try_send((&*bound.reader.socket()).into(), &transmit)
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        if self.waiting.is_empty() {
            std::task::ready!(self.poll_fill(context))?;
        }

        // A neighbour could take any address, and so pass for any account.
        let fitting = self.waiting.pop_front().filter(|(range, route)| {
            range.len() <= buffer.len() && Account::at(route.remote).is_none()
        });
        let (range, route) = fitting.ok_or(io::ErrorKind::InvalidData)?;
        buffer[..range.len()].copy_from_slice(&self.buffer[range.clone()]);
        Poll::Ready(Ok((range.len(), route)))
    }

    fn largest_packet(&self, _: SocketAddr) -> usize {
        // A probe that the system had split would arrive, and prove nothing.
        let may_fragment = self.bound.iter().any(|bound| bound.state.may_fragment());
        if may_fragment { super::LEAST_PACKET_BYTES } else { usize::MAX }
    }

    fn port(&self) -> u16 {
        self.bound[0].address.port()
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        let is_bound = |ip: IpAddr| {
            self.bound
                .iter()
                .map(|b| b.address.ip())
                .any(|own| own == ip || (own.is_unspecified() && own.is_ipv4() == ip.is_ipv4()))
        };

        let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        interfaces.retain(|interface| is_bound(interface.ip()));
        interfaces.sort_by_key(|i| (i.is_loopback(), !i.is_oper_up(), i.is_p2p, i.ip().is_ipv6()));
        interfaces.iter().map(|interface| address_on(interface, self.port())).collect()
    }

    fn subnets(&self) -> Vec<(IpAddr, u8)> {
        let subnet = |interface: Interface| match interface.addr {
            if_addrs::IfAddr::V4(address) => (address.ip.into(), address.prefixlen),
            if_addrs::IfAddr::V6(address) => (address.ip.into(), address.prefixlen),
        };
        if_addrs::get_if_addrs().unwrap_or_default().into_iter().map(subnet).collect()
    }
}
