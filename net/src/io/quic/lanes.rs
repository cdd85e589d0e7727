//! One QUIC connection as three lanes: a control stream, a bulk stream and datagrams.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use rustls::pki_types::CertificateDer;
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    tap::{self, Tap},
    tls,
};
use crate::{
    base::{OrLog, SessionError, limits},
    io::{driver::Inbound, metered_socket::plain, tunnel::Tunnel},
    link::{Lane, LinkEvent, LinkId, LinkStats, Opened},
    protocol::framing::{self, Deframer},
};

const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// A longer reason would be cut short to fit its packet.
const LONGEST_CLOSE_REASON: usize = 900;
/// What a waiting message costs in memory however short it is.
const LEAST_COST: usize = 64;

/// What the handshake proved of the other end.
pub(crate) fn proven(connection: &Connection) -> Option<Opened> {
    let shown = connection.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?;
    let mut binding = [0; 32];
    connection.export_keying_material(&mut binding, b"EXPORTER-partyline-password", b"").ok()?;
    Some(Opened {
        key: tls::key_in(shown.first()?)?,
        address: plain(connection.remote_address()),
        binding,
    })
}

pub(crate) struct Link {
    pub connection: Connection,
    control: mpsc::UnboundedSender<Bytes>,
    bulk: mpsc::UnboundedSender<Bytes>,
    /// The queues are bounded by this count, not by their channels.
    queued: Arc<AtomicUsize>,
    first_bulk_bytes: Option<usize>,
    /// All that has been put on the two streams.
    lane_bytes: u64,
    tap: Option<Arc<Tap>>,
    writer: JoinHandle<()>,
}

impl Link {
    pub fn start(
        id: LinkId,
        connection: Connection,
        frame_limit: usize,
        inbound: mpsc::Sender<Inbound>,
        tunnel: Tunnel,
    ) -> Self {
        let (control, control_queue) = mpsc::unbounded_channel();
        let (bulk, bulk_queue) = mpsc::unbounded_channel();
        let queued = Arc::default();
        let writer =
            tokio::spawn(write(connection.clone(), control_queue, bulk_queue, Arc::clone(&queued)));
        let tap = Tap::of(&connection);
        let reader = Reader {
            id,
            connection: connection.clone(),
            frame_limit,
            inbound,
            tunnel,
            tap: tap.clone(),
        };
        tokio::spawn(reader.read());
        Self {
            connection,
            control,
            bulk,
            queued,
            first_bulk_bytes: None,
            lane_bytes: 0,
            tap,
            writer,
        }
    }

    /// Fails if the peer has stopped reading.
    pub fn send(&mut self, lane: Lane, message: Bytes) -> Result<(), String> {
        let queue = match lane {
            Lane::Datagram => {
                self.connection.send_datagram(message).or_log("send a datagram");
                return Ok(());
            }
            Lane::Control => &self.control,
            Lane::Bulk => {
                self.first_bulk_bytes.get_or_insert(message.len());
                &self.bulk
            }
        };

        if self.queued.load(Relaxed) > limits::QUEUED_BYTES + self.first_bulk_bytes.unwrap_or(0) {
            return Err(format!(
                "more than {} MiB is waiting to be read",
                limits::QUEUED_BYTES >> 20
            ));
        }

        let frame = framing::frame(&message);
        self.lane_bytes += frame.len() as u64;
        self.queued.fetch_add(frame.len().max(LEAST_COST), Relaxed);
        queue.send(frame).ok();
        Ok(())
    }

    /// None for a link that is not a session's.
    pub fn measure(&self, endpoint: &super::endpoint::Endpoint) -> Option<LinkEvent> {
        let tap = self.tap.as_ref()?;
        let (packets, excuses) = tap.read();
        if let Some(datagram) = excuses {
            self.connection.send_datagram(datagram).or_log("send a datagram");
        }

        let quinn::ConnectionStats { path, udp_rx, .. } = self.connection.stats();
        let address = plain(self.connection.remote_address());
        let stats = LinkStats {
            address,
            path: endpoint.path_to(address),
            round_trip: path.rtt,
            jitter: super::congestion::jitter(&self.connection),
            window_bytes: path.cwnd,
            queued_bytes: self.lane_bytes.saturating_sub(tap.lane_bytes()) as usize,
            acknowledged_bytes: super::congestion::acknowledged_bytes(&self.connection),
            received_bytes: udp_rx.bytes,
            packets_given_up: path.lost_packets,
        };
        Some(LinkEvent::Stats(stats, Box::new(packets)))
    }

    pub fn abort(self) {
        self.connection.close(0u8.into(), b"");
    }

    /// The last message is also the reason for closing, for a peer whose stream is stalled.
    pub async fn farewell(self, last: Bytes) {
        let Self { connection, control, bulk, writer, .. } = self;
        control.send(framing::frame(&last)).ok();
        drop((control, bulk));
        tokio::time::timeout(FAREWELL_TIME, writer).await.or_log("deliver a farewell");
        connection.close(0u8.into(), if last.len() <= LONGEST_CLOSE_REASON { &last } else { b"" });
    }
}

type Queue = mpsc::UnboundedReceiver<Bytes>;

/// Ends when the peer has all of the control stream, or the connection is gone.
async fn write(connection: Connection, control: Queue, bulk: Queue, queued: Arc<AtomicUsize>) {
    // The peer tells the streams apart by the order in which they were opened.
    let Ok(control_stream) = connection.open_uni().await else { return };
    control_stream.set_priority(1).ok();

    let write_bulk = async {
        // A host allows its guests no second stream, so for them this waits for ever.
        if let Ok(stream) = connection.open_uni().await {
            drain(stream, bulk, &queued).await;
        }
        std::future::pending::<()>().await;
    };

    tokio::select! {
        biased;
        _ = drain(control_stream, control, &queued) => {}
        () = write_bulk => {}
    }
}

async fn drain(mut stream: SendStream, mut queue: Queue, queued: &AtomicUsize) -> Option<()> {
    while let Some(frame) = queue.recv().await {
        let cost = frame.len().max(LEAST_COST);
        stream.write_chunk(frame).await.ok()?;
        queued.fetch_sub(cost, Relaxed);
    }
    stream.finish().ok()?;
    stream.stopped().await.ok().map(drop)
}

#[derive(Clone)]
struct Reader {
    id: LinkId,
    connection: Connection,
    frame_limit: usize,
    inbound: mpsc::Sender<Inbound>,
    tunnel: Tunnel,
    tap: Option<Arc<Tap>>,
}

impl Reader {
    async fn report(&self, news: LinkEvent) -> Option<()> {
        self.inbound.send(Inbound::Link(self.id, news)).await.ok()
    }

    /// Reports everything that arrived before it reports the close.
    async fn read(self) {
        // In one task, each of a game's packets would have both streams polled.
        let datagrams = tokio::spawn(self.clone().read_datagrams());
        self.read_streams().await;
        datagrams.await.or_log("read a link's datagrams");

        if let ConnectionError::ApplicationClosed(close) = self.connection.closed().await
            && !close.reason.is_empty()
        {
            self.report(LinkEvent::Message(Lane::Control, close.reason)).await;
        }
        self.report(LinkEvent::Closed(SessionError::ConnectionLost)).await;
    }

    async fn read_datagrams(self) {
        while let Ok(datagram) = self.connection.read_datagram().await {
            if !self.tunnel.take(self.id, &datagram)
                && !tap::take_excuses(self.tap.as_deref(), &datagram)
            {
                self.report(LinkEvent::Message(Lane::Datagram, datagram)).await;
            }
        }
    }

    async fn read_streams(&self) -> Option<()> {
        let control = self.connection.accept_uni().await.ok()?;
        let bulk =
            async { self.read_stream(Lane::Bulk, self.connection.accept_uni().await.ok()?).await };
        tokio::join!(biased; self.read_stream(Lane::Control, control), bulk).0
    }

    async fn read_stream(&self, lane: Lane, mut stream: RecvStream) -> Option<()> {
        let mut deframer = Deframer::new(self.frame_limit);
        loop {
            deframer.push(&stream.read_chunk(usize::MAX, true).await.ok()??.bytes);
            while let Some(message) = deframer.next().transpose() {
                match message {
                    Ok(message) => self.report(LinkEvent::Message(lane, message)).await?,
                    Err(too_large) => {
                        return self.report(LinkEvent::Misbehaved(too_large.to_string())).await;
                    }
                }
            }
        }
    }
}
