//! The packets that wait for one peer's link, and sending those that travel as datagrams.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;
use quinn::Connection;
use tokio::{sync::Notify, time::Instant};

use super::{
    Link, Tunnel, TunnelState, datagram,
    tally::{Content, SocketPair, Tally},
};
use crate::{
    base::Slot,
    link::PortRow,
    trace::{Direction, DropCause},
};

const QUEUED_PACKETS: usize = 512;
/// On a link that cannot keep up, a game is better served by loss than by ever more delay.
pub(super) const STALE_AFTER: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    Datagrams,
    /// A private LAN's TCP. It is kept while the link is down, since TCP waits ever longer between
    /// its tries, and so it goes on as soon as the link does.
    Segments,
}

#[derive(Clone)]
pub(super) struct Packet {
    pub message: Bytes,
    pub row: PortRow,
    /// How much of it is the program's own. That is its end.
    pub payload_bytes: usize,
    pub sockets: Option<SocketPair>,
    pub queue: Queue,
}

impl Packet {
    /// `sent` has the bytes that QUIC took.
    pub fn count(&self, tally: &mut Tally, peer: Slot, sent: Result<usize, DropCause>) {
        let content = Content {
            bytes: &self.message[self.message.len() - self.payload_bytes..],
            sockets: self.sockets,
            is_in_a_stream: self.queue == Queue::Segments,
        };
        match sent {
            Ok(wire_bytes) => tally.count((peer, self.row, Direction::Sent), content, wire_bytes),
            Err(cause) => tally.count_drop(peer, cause),
        }
    }
}

#[derive(Default)]
struct Waiting {
    packets: VecDeque<(Instant, Packet)>,
    has_news: Arc<Notify>,
    /// Its task has handed over every packet, and sleeps.
    is_idle: bool,
}

#[derive(Default)]
pub(super) struct Outbox([Waiting; 2]);

impl Outbox {
    /// Gives QUIC a packet that fits one datagram and has none to wait behind, which spares waking a task.
    pub fn send_at_once(&self, packet: &Packet, connection: &Connection) -> bool {
        packet.queue == Queue::Datagrams
            && self.0[Queue::Datagrams as usize].is_idle
            && packet.message.len() <= connection.datagram_send_buffer_space()
            && connection.send_datagram(packet.message.clone()).is_ok()
    }

    /// Says why, if this packet or an older one had to go.
    pub fn push(&mut self, packet: Packet, is_link_open: bool) -> Option<DropCause> {
        let cause = if is_link_open { DropCause::Congested } else { DropCause::LinkDown };
        if packet.queue == Queue::Datagrams && !is_link_open {
            return Some(cause);
        }

        let Waiting { packets, has_news, is_idle } = &mut self.0[packet.queue as usize];
        *is_idle = false;
        packets.push_back((Instant::now(), packet));
        has_news.notify_one();
        let is_over = packets.len() > QUEUED_PACKETS;
        packets.pop_front_if(|_| is_over).map(|_| cause)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|waiting| waiting.packets.is_empty())
    }
}

pub(super) enum Next {
    Packet(Packet),
    Wait(Arc<Notify>),
}

/// Gives none once the peer has left.
pub(super) fn take_next(
    state: &mut TunnelState,
    peer: Slot,
    link: &Link,
    queue: Queue,
) -> Option<Next> {
    let waiting = &mut state.remotes.get_mut(&peer)?.outbox.0[queue as usize];
    while let Some((queued_at, packet)) = waiting.packets.pop_front() {
        let since = if queue == Queue::Segments { queued_at.max(link.since) } else { queued_at };
        if since.elapsed() <= STALE_AFTER {
            return Some(Next::Packet(packet));
        }

        let cause = if since < link.since { DropCause::LinkDown } else { DropCause::Congested };
        state.tally.count_drop(peer, cause);
    }

    waiting.is_idle = true;
    Some(Next::Wait(waiting.has_news.clone()))
}

pub(super) async fn send_datagrams(tunnel: Tunnel, peer: Slot, link: Link) {
    while link.is_open() {
        let next = take_next(&mut tunnel.lock(), peer, &link, Queue::Datagrams);
        match next {
            None => return,
            Some(Next::Wait(news)) => news.notified().await,
            Some(Next::Packet(packet)) => {
                let room = link.connection.max_datagram_size().unwrap_or(0);
                let datagrams = datagram::split(
                    packet.message.clone(),
                    tunnel.lock().last_cut.entry(peer).or_default(),
                    room,
                );

                let sent = send(&link.connection, datagrams).await;
                packet.count(&mut tunnel.lock().tally, peer, sent);
            }
        }
    }
}

/// Gives the bytes that QUIC took.
async fn send(connection: &Connection, datagrams: Vec<Bytes>) -> Result<usize, DropCause> {
    let mut wire_bytes = 0;
    for datagram in datagrams {
        wire_bytes += datagram.len();
        connection.send_datagram_wait(datagram).await.map_err(|error| match error {
            quinn::SendDatagramError::ConnectionLost(_) => DropCause::LinkDown,
            _ => DropCause::TooLarge,
        })?;
    }
    if wire_bytes == 0 { Err(DropCause::TooLarge) } else { Ok(wire_bytes) }
}
