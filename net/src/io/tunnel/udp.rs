//! UDP ports. Each socket of a guest's program gets one of its own on the host, so the host's
//! program tells its peers apart as it would on a LAN.

use std::{collections::VecDeque, io, net::SocketAddr, sync::Arc, time::Duration};

use quinn::Connection;
use socket2::SockRef;
use tokio::{
    net::UdpSocket,
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{
    State, Tunnel, on_loopback,
    pieces::{self, Flow, Joiner},
};
use crate::{Protocol, Slot, limits, session::online::link::LinkId, trace::Direction};

const QUEUED_PACKETS: usize = 512;
/// On a link that cannot keep up, a game is better served by loss than by ever more delay.
const STALE_AFTER: Duration = Duration::from_millis(500);

pub(super) type Queued = (Instant, Flow, Vec<u8>);

pub(super) fn bind(port: u16) -> io::Result<std::net::UdpSocket> {
    let socket = std::net::UdpSocket::bind(on_loopback(port))?;
    // Some systems' usual sizes do not hold the largest packet.
    SockRef::from(&socket).set_recv_buffer_size(1 << 20).ok();
    SockRef::from(&socket).set_send_buffer_size(1 << 20).ok();
    socket.set_nonblocking(true).map(|()| socket)
}

/// A loopback socket, which is read until this is dropped.
struct Open {
    socket: Arc<UdpSocket>,
    _reading: oneshot::Sender<()>,
}

impl Open {
    fn new(
        socket: std::net::UdpSocket,
        mut on_packet: impl FnMut(SocketAddr, &[u8]) + Send + 'static,
    ) -> io::Result<Self> {
        let socket = Arc::new(UdpSocket::from_std(socket)?);
        // A second handle reads what tokio has not yet been told of.
        let unread = std::net::UdpSocket::from(SockRef::from(&*socket).try_clone()?);
        let source = socket.clone();
        let (reading, mut dropped) = oneshot::channel();
        tokio::spawn(async move {
            let mut buffer = vec![0; limits::PORT_PACKET_BYTES];
            loop {
                tokio::select! {
                    biased;
                    _ = &mut dropped => break,
                    // An error tells of an earlier packet that found nobody listening.
                    result = source.recv_from(&mut buffer) => {
                        if let Ok((length, from)) = result {
                            on_packet(from, &buffer[..length]);
                        }
                    }
                }
            }

            // A program's last packets may still be waiting in the socket.
            for _ in 0..QUEUED_PACKETS {
                match unread.recv_from(&mut buffer) {
                    Ok((length, from)) => on_packet(from, &buffer[..length]),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    Err(_) => {}
                }
            }
        });
        Ok(Self { socket, _reading: reading })
    }

    /// Not through tokio, which refuses a new socket's first packet until it has polled it.
    fn send(&self, packet: &[u8], to: SocketAddr) {
        SockRef::from(&*self.socket).send_to(packet, &to.into()).ok();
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
    joiner: Joiner,
    /// On a host: what stands in for each of the guest's sockets.
    stand_ins: VecDeque<(Flow, Open)>,
}

impl Remote {
    /// The state for a new link, which keeps the sockets of the same player's last one.
    pub fn after(before: Option<Self>) -> (Self, mpsc::Receiver<Queued>) {
        let (queue, queued) = mpsc::channel(QUEUED_PACKETS);
        let stand_ins = before.map(|before| before.stand_ins).unwrap_or_default();
        (Self { queue, joiner: Joiner::default(), stand_ins }, queued)
    }

    pub fn is_busy(&self, connection: &Connection) -> bool {
        self.queue.capacity() < QUEUED_PACKETS && connection.close_reason().is_none()
    }

    pub fn close(&mut self) {
        self.stand_ins.clear();
    }
}

fn enqueue(state: &State, peer: Slot, flow: Flow, packet: &[u8]) {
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
    state: &mut State,
    port: u8,
    socket: std::net::UdpSocket,
) -> io::Result<()> {
    let tunnel = tunnel.clone();
    let open = Open::new(socket, move |from, packet| {
        let state = &mut *tunnel.lock();
        if let Some(listener) = state.udp_listeners.get_mut(&port) {
            touch(&mut listener.callers, |caller| caller.port() == from.port(), || Some(from));
        }
        enqueue(state, Slot::HOST, Flow { port, socket: from.port() }, packet);
    })?;
    state.udp_listeners.insert(port, Listener { open, callers: VecDeque::new() });
    Ok(())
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
        let datagrams = pieces::split(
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
    state: &mut State,
    link: LinkId,
    datagram: &[u8],
) -> Option<()> {
    let (&peer, remote) = state.remotes.iter_mut().find(|(_, remote)| remote.link == link)?;
    let pieces::Packet { flow, bytes, framing_bytes } = remote.udp.joiner.take(datagram)?;
    state.count((peer, flow.port, Direction::Received), bytes.len(), framing_bytes);
    if peer == Slot::HOST {
        let Listener { open, callers } = state.udp_listeners.get(&flow.port)?;
        open.send(&bytes, *callers.iter().rfind(|caller| caller.port() == flow.socket)?);
        return Some(());
    }
    let target = state.target(flow.port, Protocol::Udp)?;
    let new = || {
        let tunnel = tunnel.clone();
        let on_packet = move |from: SocketAddr, packet: &[u8]| {
            if from.port() == target.port() {
                enqueue(&tunnel.lock(), peer, flow, packet);
            }
        };
        Some((flow, Open::new(bind(0).ok()?, on_packet).ok()?))
    };
    let stand_ins = &mut state.remotes.get_mut(&peer)?.udp.stand_ins;
    touch(stand_ins, |(other, _)| *other == flow, new).map(|(_, open)| open.send(&bytes, target))
}
