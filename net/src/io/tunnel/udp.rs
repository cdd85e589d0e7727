//! UDP ports. Each socket of a guest's program gets one of its own on the host, so the host's
//! program tells its peers apart as it would on a LAN.

use std::{collections::VecDeque, future::poll_fn, io, net::SocketAddr, sync::Arc, time::Duration};

use quinn::Connection;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{
    Tunnel, TunnelState,
    datagram::{self, Flow},
    loopback::{Datagrams, address_of},
};
use crate::{
    base::{Slot, limits},
    game::Protocol,
    io::fragment::Reassembler,
    link::LinkId,
    trace::Direction,
};

const QUEUED_PACKETS: usize = 512;
/// On a link that cannot keep up, a game is better served by loss than by ever more delay.
const STALE_AFTER: Duration = Duration::from_millis(500);

pub(super) type Queued = (Instant, Flow, Vec<u8>);

/// A loopback socket, which is read until this is dropped.
struct Open {
    socket: Arc<dyn Datagrams>,
    _reading: oneshot::Sender<()>,
}

impl Open {
    fn new(
        socket: Arc<dyn Datagrams>,
        mut on_packet: impl FnMut(SocketAddr, &[u8]) + Send + 'static,
    ) -> Self {
        let source = socket.clone();
        let (reading, mut dropped) = oneshot::channel();
        tokio::spawn(async move {
            let mut buffer = vec![0; limits::PORT_PACKET_BYTES];
            loop {
                tokio::select! {
                    biased;
                    _ = &mut dropped => break,
                    // An error tells of an earlier packet that found nobody listening.
                    result = poll_fn(|context| source.poll_receive(context, &mut buffer)) => {
                        if let Ok((length, from)) = result {
                            on_packet(from, &buffer[..length]);
                        }
                    }
                }
            }

            // A program's last packets may still be waiting in the socket.
            for _ in 0..QUEUED_PACKETS {
                match source.try_receive(&mut buffer) {
                    Ok((length, from)) => on_packet(from, &buffer[..length]),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    Err(_) => {}
                }
            }
        });
        Self { socket, _reading: reading }
    }
}

/// Moves an item to the back of a list that is in the order of use, or adds it there.
fn touch<T>(
    items: &mut VecDeque<T>,
    is_it: impl Fn(&T) -> bool,
    new: impl FnOnce() -> Option<T>,
) -> Option<&T> {
    let item = items.iter().rposition(is_it).and_then(|at| items.remove(at)).or_else(new)?;
    items.drain(..items.len().saturating_sub(limits::PORT_SOCKETS - 1));
    Some(items.push_back_mut(item))
}

pub(super) struct Remote {
    queue: mpsc::Sender<Queued>,
    reassembler: Reassembler<Flow>,
    /// On a host: what stands in for each of the guest's sockets.
    proxy_sockets: VecDeque<(Flow, Open)>,
}

impl Remote {
    /// The state for a new link, which keeps the sockets of the same player's last one.
    pub fn after(before: Option<Self>) -> (Self, mpsc::Receiver<Queued>) {
        let (queue, queued) = mpsc::channel(QUEUED_PACKETS);
        let proxy_sockets = before.map(|before| before.proxy_sockets).unwrap_or_default();
        (Self { queue, reassembler: Reassembler::default(), proxy_sockets }, queued)
    }

    pub fn is_busy(&self, connection: &Connection) -> bool {
        self.queue.capacity() < QUEUED_PACKETS && connection.close_reason().is_none()
    }

    pub fn close(&mut self) {
        self.proxy_sockets.clear();
    }
}

fn enqueue(state: &TunnelState, peer: Slot, flow: Flow, packet: &[u8]) {
    if let Some(remote) = state.remotes.get(&peer) {
        remote.udp.queue.try_send((Instant::now(), flow, packet.into())).ok();
    }
}

pub(super) struct Listener {
    open: Open,
    callers: VecDeque<SocketAddr>,
}

pub(super) fn listen(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    port: u8,
    socket: Arc<dyn Datagrams>,
) {
    let tunnel = tunnel.clone();
    let open = Open::new(socket, move |from, packet| {
        let state = &mut *tunnel.lock();
        if let Some(listener) = state.udp_listeners.get_mut(&port) {
            touch(&mut listener.callers, |caller| caller.port() == from.port(), || Some(from));
        }
        enqueue(state, Slot::HOST, Flow { port, socket: from.port() }, packet);
    });
    state.udp_listeners.insert(port, Listener { open, callers: VecDeque::new() });
}

pub(super) async fn send_all(
    tunnel: Tunnel,
    peer: Slot,
    connection: Connection,
    mut queue: mpsc::Receiver<Queued>,
) {
    let mut last_number = 0;
    while let Some((queued_at, flow, packet)) = queue.recv().await {
        if queued_at.elapsed() > STALE_AFTER {
            continue;
        }

        let datagrams = datagram::encode(
            flow,
            &packet,
            &mut last_number,
            connection.max_datagram_size().unwrap_or(0),
        );
        let Some(framing) =
            datagrams.iter().map(|piece| piece.len()).sum::<usize>().checked_sub(packet.len())
        else {
            continue;
        };

        for datagram in datagrams {
            if connection.send_datagram_wait(datagram).await.is_err() {
                return;
            }
        }
        tunnel.lock().count((peer, flow.port, Direction::Sent), packet.len(), framing);
    }
}

pub(super) fn receive(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    link: LinkId,
    datagram: &[u8],
) -> Option<()> {
    let (&peer, remote) = state.remotes.iter_mut().find(|(_, remote)| remote.link == link)?;
    let datagram::Packet { flow, bytes, framing_bytes } =
        datagram::decode(datagram, &mut remote.udp.reassembler)?;
    state.count((peer, flow.port, Direction::Received), bytes.len(), framing_bytes);

    if peer == Slot::HOST {
        let Listener { open, callers } = state.udp_listeners.get(&flow.port)?;
        open.socket.send(&bytes, *callers.iter().rfind(|caller| caller.port() == flow.socket)?);
        return Some(());
    }

    let target = state.target(flow.port, Protocol::Udp)?;
    let loopback = state.loopback.clone();
    let new = || {
        let tunnel = tunnel.clone();
        let on_packet = move |from: SocketAddr, packet: &[u8]| {
            if from.port() == target {
                enqueue(&tunnel.lock(), peer, flow, packet);
            }
        };

        let socket = super::or_system(&loopback).bind_udp(0).inspect_err(|error| {
            tracing::debug!(%peer, %error, "could not open a socket for a guest's program");
        });
        Some((flow, Open::new(socket.ok()?, on_packet)))
    };

    let proxy_sockets = &mut state.remotes.get_mut(&peer)?.udp.proxy_sockets;
    let (_, proxy) = touch(proxy_sockets, |(other, _)| *other == flow, new)?;
    proxy.socket.send(&bytes, address_of(target));
    Some(())
}
