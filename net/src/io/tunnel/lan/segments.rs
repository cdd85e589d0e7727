//! The private LAN's TCP segments, which travel in one QUIC stream each way, each after its length (2).
//!
//! The programs' systems then see no random loss, which would slow their TCP to a crawl. And a segment
//! need not fit a packet, so it can be large, and a download takes few system calls.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use quinn::{Connection, SendStream};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    time::{sleep, timeout},
};

use super::packet::LARGEST_BYTES;
use crate::{
    base::Slot,
    io::{
        quic::tap::Tap,
        tunnel::{
            Link, Tunnel,
            outbox::{self, Next, Queue, STALE_AFTER},
            streams::PRIORITY,
        },
    },
    trace::DropCause,
};

/// The stream's first byte. No port has this position.
pub(in crate::io::tunnel) const TAG: u8 = u8::MAX;
const LENGTH_BYTES: usize = 2;
/// QUIC does not say when a stream's queue has shrunk.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(2);

pub(super) fn frame(whole: &[u8]) -> Bytes {
    [&(whole.len() as u16).to_le_bytes(), whole].concat().into()
}

struct Writer {
    stream: SendStream,
    tap: Arc<Tap>,
    written: u64,
}

impl Writer {
    /// A peer that is not on the LAN may allow no stream.
    async fn open(connection: &Connection) -> Option<Self> {
        let tap = Tap::of(connection)?;
        let (mut stream, _) = timeout(STALE_AFTER, connection.open_bi()).await.ok()?.ok()?;
        stream.set_priority(PRIORITY).ok()?;
        tap.watch(stream.id().into());

        stream.write_all(&[TAG]).await.ok()?;
        Some(Self { stream, tap, written: 1 })
    }

    /// A round trip's worth may wait inside QUIC. The rest waits in the outbox, which drops what is
    /// stale, and that tells TCP to slow down.
    fn has_room(&self, connection: &Connection) -> bool {
        let unsent = self.written.saturating_sub(self.tap.watched_bytes());
        unsent == 0 || unsent < connection.stats().path.cwnd
    }

    async fn write(mut self, frame: Bytes) -> Option<Self> {
        self.written += frame.len() as u64;
        self.stream.write_chunk(frame).await.ok()?;
        Some(self)
    }
}

pub(in crate::io::tunnel) async fn send_all(tunnel: Tunnel, peer: Slot, link: Link) {
    let mut writer: Option<Writer> = None;
    while link.is_open() {
        if writer.as_ref().is_some_and(|writer| !writer.has_room(&link.connection)) {
            sleep(LOOK_AGAIN_AFTER).await;
            continue;
        }

        let next = outbox::take_next(&mut tunnel.lock(), peer, &link, Queue::Segments);
        let packet = match next {
            None => return,
            Some(Next::Packet(packet)) => packet,
            Some(Next::Wait(news)) => {
                news.notified().await;
                continue;
            }
        };

        // A peer ends the stream when its game changes.
        if writer.is_none() {
            writer = Writer::open(&link.connection).await;
        }
        if let Some(open) = writer.take() {
            writer = open.write(packet.message.clone()).await;
        }

        let cause = if link.is_open() { DropCause::PortClosed } else { DropCause::LinkDown };
        let sent = writer.as_ref().map(|_| packet.message.len()).ok_or(cause);
        packet.count(&mut tunnel.lock().tally, peer, sent);
    }
}

pub(in crate::io::tunnel) async fn receive_all(
    tunnel: Tunnel,
    peer: Slot,
    mut stream: impl AsyncRead + Unpin,
) -> Option<()> {
    let mut buffer = vec![0; LARGEST_BYTES];
    loop {
        let length = stream.read_u16_le().await.ok()?;
        let whole = buffer.get_mut(..length.into())?;
        stream.read_exact(whole).await.ok()?;

        let state = &mut *tunnel.lock();
        if let Err(cause) = super::receive(state, peer, whole, LENGTH_BYTES + whole.len()) {
            state.tally.count_drop(peer, cause);
        }
    }
}
