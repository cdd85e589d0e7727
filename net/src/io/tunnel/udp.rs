//! Forwarded UDP ports. Each socket of a guest's program gets one of its own on the host, so the host's
//! program tells its peers apart as it would on a LAN.

use std::{collections::VecDeque, net::SocketAddr, sync::Arc};

use super::{
    Tunnel, TunnelState,
    datagram::{self, Flow},
    loopback::{self, Datagrams, Reading, address_of},
    outbox::{Packet, Queue},
    tally::Content,
};
use crate::{
    base::{Slot, limits},
    game::Protocol,
    trace::{Direction, DropCause},
};

/// A host must not have a guest's machine answer for its system's own services.
const FIRST_USER_PORT: u16 = 1024;

/// A local socket, which is read until this is dropped.
struct Open {
    socket: Arc<dyn Datagrams>,
    _reading: Reading,
}

impl Open {
    fn new(
        socket: Arc<dyn Datagrams>,
        on_packet: impl FnMut(SocketAddr, &[u8]) + Send + 'static,
    ) -> Self {
        Self { _reading: loopback::read(socket.clone(), on_packet), socket }
    }
}

/// Moves an item to the back of a list that is in the order of use, or adds it there.
fn touch<T>(
    items: &mut VecDeque<T>,
    is_it: impl Fn(&T) -> bool,
    new: impl FnOnce() -> Option<T>,
) -> Option<&mut T> {
    let item = items.iter().rposition(is_it).and_then(|at| items.remove(at)).or_else(new)?;
    items.drain(..items.len().saturating_sub(limits::PORT_SOCKETS - 1));
    Some(items.push_back_mut(item))
}

fn send(state: &mut TunnelState, peer: Slot, flow: Flow, payload: &[u8]) {
    let packet = Packet {
        message: datagram::of_port(flow, payload),
        row: state.row_of(flow.port),
        payload_bytes: payload.len(),
        sockets: Some(flow.sockets()),
        queue: Queue::Datagrams,
    };
    state.tally.activity.sent += 1;
    state.send(peer, packet);
}

pub(super) fn receive(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    peer: Slot,
    flow: Flow,
    payload: &[u8],
    wire_bytes: usize,
) -> Result<(), DropCause> {
    let delivered = if peer == Slot::HOST {
        deliver_to_client(tunnel, state, flow, payload)
    } else {
        deliver_to_server(tunnel, state, peer, flow, payload)
    };

    // It is counted and decoded while the program already has it.
    let key = (peer, state.row_of(flow.port), Direction::Received);
    let content = Content { bytes: payload, sockets: Some(flow.sockets()), is_in_a_stream: false };
    state.tally.count(key, content, wire_bytes);

    delivered.ok_or(DropCause::PortClosed)?;
    state.tally.activity.received += 1;
    Ok(())
}

/// On a guest: what stands in for one of the host's ports.
pub(super) struct Listener {
    open: Open,
    callers: VecDeque<SocketAddr>,
    /// For each other port that the host's game has answered from.
    others: VecDeque<(u16, Open)>,
}

pub(super) fn listen(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    port: u8,
    socket: Arc<dyn Datagrams>,
) {
    let tunnel = tunnel.clone();
    let open = Open::new(socket, move |from, payload| {
        let state = &mut *tunnel.lock();
        if loopback::is_a_guests(from) {
            return state.tally.count_drop(Slot::HOST, DropCause::PortClosed);
        }

        if let Some(listener) = state.udp_listeners.get_mut(&port) {
            touch(&mut listener.callers, |caller| caller.port() == from.port(), || Some(from));
        }
        send(state, Slot::HOST, Flow { port, socket: from.port(), other_port: None }, payload);
    });
    let listener = Listener { open, callers: VecDeque::new(), others: VecDeque::new() };
    state.udp_listeners.insert(port, listener);
}

fn deliver_to_client(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    flow: Flow,
    payload: &[u8],
) -> Option<()> {
    let listener = state.udp_listeners.get(&flow.port)?;
    let caller = *listener.callers.iter().rfind(|caller| caller.port() == flow.socket)?;
    let Some(number) = flow.other_port else {
        listener.open.socket.send(payload, caller);
        return Some(());
    };

    let loopback = state.loopback();
    let new = || {
        let wanted = if number < FIRST_USER_PORT { 0 } else { number };
        let socket = loopback.bind_udp(address_of(wanted));
        let socket = socket.or_else(|_| loopback.bind_udp(address_of(0))).ok()?;

        // The host chose this number, so only the game is heard at it.
        let tunnel = tunnel.clone();
        let on_packet = move |from: SocketAddr, payload: &[u8]| {
            let state = &mut *tunnel.lock();
            if state.udp_listeners.get(&flow.port).is_some_and(|it| it.callers.contains(&from)) {
                send(state, Slot::HOST, Flow { socket: from.port(), ..flow }, payload);
            }
        };
        Some((number, Open::new(socket, on_packet)))
    };

    let others = &mut state.udp_listeners.get_mut(&flow.port)?.others;
    let (_, open) = touch(others, |(other, _)| *other == number, new)?;
    open.socket.send(payload, caller);
    Some(())
}

/// On a host: what stands in for one socket of a guest's program.
struct Proxy {
    port: u8,
    socket: u16,
    open: Open,
    /// The other sockets of this machine that have sent to it, which the guest may answer.
    heard_from: VecDeque<SocketAddr>,
}

impl Proxy {
    fn is_for(&self, flow: Flow) -> bool {
        (self.port, self.socket) == (flow.port, flow.socket)
    }
}

#[derive(Default)]
pub(super) struct Proxies(VecDeque<Proxy>);

fn deliver_to_server(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    peer: Slot,
    flow: Flow,
    payload: &[u8],
) -> Option<()> {
    let target = state.target(flow.port, Protocol::Udp)?;
    let loopback = state.loopback();
    let remote = state.remotes.get_mut(&peer)?;
    let source = loopback::source_for(remote.address, target);

    let new = || {
        let socket = loopback.bind_udp(source).inspect_err(|error| {
            tracing::debug!(%peer, %error, "could not open a socket for a guest's program");
        });
        let tunnel = tunnel.clone();
        let open = Open::new(socket.ok()?, move |from, payload| {
            pass_answer(&mut tunnel.lock(), peer, flow, (from, target), payload);
        });
        Some(Proxy { port: flow.port, socket: flow.socket, open, heard_from: VecDeque::new() })
    };
    let proxy = touch(&mut remote.proxies.0, |proxy| proxy.is_for(flow), new)?;

    let to = match flow.other_port {
        None => target,
        Some(number) => *proxy.heard_from.iter().find(|other| other.port() == number)?,
    };
    proxy.open.socket.send(payload, to);
    Some(())
}

fn pass_answer(
    state: &mut TunnelState,
    peer: Slot,
    flow: Flow,
    (from, target): (SocketAddr, SocketAddr),
    payload: &[u8],
) {
    let other_port = Some(from.port()).filter(|number| *number != target.port());
    if other_port.is_some()
        && let Some(remote) = state.remotes.get_mut(&peer)
        && let Some(proxy) = remote.proxies.0.iter_mut().find(|proxy| proxy.is_for(flow))
    {
        touch(&mut proxy.heard_from, |other| *other == from, || Some(from));
    }
    send(state, peer, Flow { other_port, ..flow }, payload);
}
