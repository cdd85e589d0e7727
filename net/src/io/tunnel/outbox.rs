//! The packets that wait for one peer's link. A private LAN's TCP goes last, so that a download
//! delays nothing else.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;
use quinn::Connection;
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};

use super::{
    Link, Tunnel, TunnelState, datagram,
    tally::{Content, SocketPair},
};
use crate::{
    base::Slot,
    io::quic,
    link::PortRow,
    trace::{Direction, DropCause},
};

const QUEUED_PACKETS: usize = 512;
/// On a link that cannot keep up, a game is better served by loss than by ever more delay.
const STALE_AFTER: Duration = Duration::from_millis(500);
/// What may wait inside QUIC, where nothing can overtake it: this, or what goes out between two looks.
const LEAST_BULK_IN_QUIC: usize = 1200;
/// QUIC does not say when its queue has shrunk.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(super) struct Packet {
    pub message: Bytes,
    pub row: PortRow,
    /// How much of it is the program's own. That is its end.
    pub payload_bytes: usize,
    pub sockets: Option<SocketPair>,
    pub is_bulk: bool,
}

#[derive(Default)]
pub(super) struct Outbox {
    urgent: VecDeque<(Instant, Packet)>,
    /// It is kept while the link is down. TCP waits ever longer between its tries, and so goes on
    /// as soon as the link does.
    bulk: VecDeque<(Instant, Packet)>,
    has_news: Arc<Notify>,
}

impl Outbox {
    /// Says why, if this packet or an older one had to go.
    pub fn push(&mut self, packet: Packet, is_link_open: bool) -> Option<DropCause> {
        let cause = if is_link_open { DropCause::Congested } else { DropCause::LinkDown };
        let queue = match packet.is_bulk {
            true => &mut self.bulk,
            false if is_link_open => &mut self.urgent,
            false => return Some(cause),
        };

        queue.push_back((Instant::now(), packet));
        self.has_news.notify_one();
        let is_over = queue.len() > QUEUED_PACKETS;
        queue.pop_front_if(|_| is_over).map(|_| cause)
    }

    pub fn is_empty(&self) -> bool {
        self.urgent.is_empty() && self.bulk.is_empty()
    }
}

fn has_room_for_bulk(connection: &Connection) -> bool {
    let waiting =
        quic::DATAGRAM_BUFFER_BYTES.saturating_sub(connection.datagram_send_buffer_space());
    waiting < LEAST_BULK_IN_QUIC || {
        let path = connection.stats().path;
        (waiting as f64) < path.cwnd as f64 * (2 * LOOK_AGAIN_AFTER).div_duration_f64(path.rtt)
    }
}

enum Next {
    Packet(Packet),
    Wait { has_bulk: bool, news: Arc<Notify> },
}

fn take_next(state: &mut TunnelState, peer: Slot, link: &Link) -> Option<Next> {
    let outbox = &mut state.remotes.get_mut(&peer)?.outbox;
    while let Some((queued_at, packet)) = outbox.urgent.pop_front() {
        if queued_at.elapsed() <= STALE_AFTER {
            return Some(Next::Packet(packet));
        }
        let was_down = queued_at < link.since;
        state
            .tally
            .count_drop(peer, if was_down { DropCause::LinkDown } else { DropCause::Congested });
    }

    while let Some((queued_at, packet)) =
        outbox.bulk.pop_front_if(|_| has_room_for_bulk(&link.connection))
    {
        if queued_at.max(link.since).elapsed() <= STALE_AFTER {
            return Some(Next::Packet(packet));
        }
        state.tally.count_drop(peer, DropCause::Congested);
    }
    Some(Next::Wait { has_bulk: !outbox.bulk.is_empty(), news: outbox.has_news.clone() })
}

pub(super) async fn send_all(tunnel: Tunnel, peer: Slot, link: Link) {
    while link.is_open() {
        let next = take_next(&mut tunnel.lock(), peer, &link);
        match next {
            None => return,
            Some(Next::Wait { has_bulk: false, news }) => news.notified().await,
            Some(Next::Wait { news, .. }) => _ = timeout(LOOK_AGAIN_AFTER, news.notified()).await,
            Some(Next::Packet(packet)) => {
                let room = link.connection.max_datagram_size().unwrap_or(0);
                let datagrams = datagram::split(
                    packet.message.clone(),
                    tunnel.lock().last_cut.entry(peer).or_default(),
                    room,
                );

                let sent = send(&link.connection, datagrams).await;
                let tally = &mut tunnel.lock().tally;
                match sent {
                    Ok(wire_bytes) => {
                        let key = (peer, packet.row, Direction::Sent);
                        let bytes = &packet.message[packet.message.len() - packet.payload_bytes..];
                        tally.count(key, Content { bytes, sockets: packet.sockets }, wire_bytes);
                    }
                    Err(cause) => tally.count_drop(peer, cause),
                }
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
