//! The task of one connection. It holds the program's socket while links come and go.

use std::{
    future::pending,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use quinn::{ReadError, RecvStream, SendStream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::{mpsc, watch},
    time::{Instant, MissedTickBehavior},
};

use super::{
    Id, Status,
    transfer::{Transfer, WINDOW_BYTES},
};
use crate::{
    base::{OrLog, Slot},
    io::tunnel::{Link, Tunnel, TunnelState, loopback::Stream, streams::PRIORITY},
    link::{LinkId, PortRow},
    trace::Direction,
};

const READ_BYTES: usize = 64 << 10;
const TICK: Duration = Duration::from_secs(1);
/// A connection that has had nothing to carry for this long is taken to have said all that it will.
const QUIET_TIME: Duration = Duration::from_secs(5);
/// Once its port is closed, a connection whose program does not read is given up after this.
const STUCK_TIME: Duration = Duration::from_secs(60);
/// A guest takes up all its connections as soon as it is back. This is longer than a link takes to time out.
const TIME_TO_RESUME: Duration = Duration::from_secs(10);
/// A round's end waits no longer than this for a player who has dropped.
const WORTH_WAITING: Duration = Duration::from_secs(15);
/// A connection that carries this much within a tick would soon be held back by its window.
const WORTH_WIDENING: u64 = WINDOW_BYTES as u64 / 2;

pub(super) struct Streams {
    link: LinkId,
    send: SendStream,
    receive: RecvStream,
}

impl Streams {
    pub fn new(link: Link, send: SendStream, receive: RecvStream) -> Self {
        send.set_priority(PRIORITY).ok();
        Self { link: link.id, send, receive }
    }
}

/// Where a connection's streams come from.
pub(super) enum Source {
    Open { port: u8, id: Id, is_new: bool },
    Accept(mpsc::Receiver<Streams>),
}

impl Source {
    /// Gives a stream on a link other than `last`, with what is to be written first. It can be cancelled.
    async fn next(
        &mut self,
        links: &mut watch::Receiver<Link>,
        last: Option<LinkId>,
    ) -> (Streams, Vec<u8>) {
        match self {
            Self::Accept(arrivals) => {
                if let Some(streams) = arrivals.recv().await {
                    return (streams, Vec::new());
                }
            }
            Self::Open { port, id, is_new } => loop {
                let link = links.borrow_and_update().clone();
                if Some(link.id) != last
                    && let Ok((send, receive)) = link.connection.open_bi().await
                {
                    let header = [&[*port], &id[..], &[u8::from(*is_new)]].concat();
                    return (Streams::new(link, send, receive), header);
                }
                if links.changed().await.is_err() {
                    break;
                }
            },
        }
        pending().await
    }
}

pub(super) struct Carrier {
    tunnel: Tunnel,
    peer: Slot,
    row: PortRow,
    source: Source,
    /// Its sender goes when the peer has left for good.
    links: watch::Receiver<Link>,
    closings: watch::Receiver<()>,
    reconnect_time: Duration,
    status: Arc<Status>,
    transfer: Transfer,
    last_link: Option<LinkId>,
    /// Since when it has had no stream.
    broken_at: Option<Instant>,
    /// The peer has dropped its end, so no stream will come.
    is_abandoned: bool,
    last_used: Instant,
}

impl Carrier {
    pub fn new(
        tunnel: &Tunnel,
        state: &mut TunnelState,
        peer: Slot,
        port: u8,
        source: Source,
    ) -> Option<Self> {
        let row = state.row_of(port);
        let remote = state.remotes.get_mut(&peer)?;
        let status = Arc::new(Status { is_busy: true.into(), ..Status::default() });
        remote.connections.statuses.add(&status);
        state.connections.add(&status);

        Some(Self {
            tunnel: tunnel.clone(),
            peer,
            row,
            source,
            links: remote.link.subscribe(),
            closings: state.closings.subscribe(),
            reconnect_time: remote.reconnect_time,
            status,
            transfer: Transfer::default(),
            last_link: None,
            broken_at: Some(Instant::now()),
            is_abandoned: false,
            last_used: Instant::now(),
        })
    }

    pub async fn run(mut self, mut socket: Box<dyn Stream>) {
        self.carry(&mut socket).await;
        if !self.transfer.is_end_delivered() {
            tracing::debug!(peer = %self.peer, "reset a connection that did not finish");
            socket.reset();
        }
    }

    async fn carry(&mut self, socket: &mut Box<dyn Stream>) {
        let (mut reader, mut writer) = tokio::io::split(socket);
        let mut buffer = vec![0; READ_BYTES];
        let mut streams: Option<Streams> = None;
        let mut wire = Vec::new();
        let mut owes_confirmation = false;
        let mut carried_at_tick = 0;
        let mut ticks = tokio::time::interval_at(Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

        loop {
            if self.transfer.take_end() {
                writer.shutdown().await.or_log("close a local connection");
            }
            if !self.transfer.is_wide()
                && self.transfer.carried() - carried_at_tick >= WORTH_WIDENING
            {
                carried_at_tick = self.transfer.carried();
                self.try_to_widen();
            }
            if streams.is_some() && wire.is_empty() {
                let confirms_any = std::mem::take(&mut owes_confirmation);
                let bytes = self.transfer.write_frames(&mut wire, confirms_any);
                self.count(Direction::Sent, bytes, wire.len());
            }
            let is_over = self.transfer.is_finished()
                || (self.is_abandoned && self.transfer.for_program().is_empty());
            if is_over && wire.is_empty() {
                return;
            }
            self.publish_status();

            let (send, receive) =
                streams.as_mut().map(|it| (&mut it.send, &mut it.receive)).unzip();
            let room = self.transfer.room().min(READ_BYTES);
            let for_program = self.transfer.for_program();
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    owes_confirmation = true;
                    carried_at_tick = self.transfer.carried();
                    if self.is_time_up() {
                        return;
                    }
                }
                written = writer.write(for_program), if !for_program.is_empty() => {
                    self.last_used = Instant::now();
                    match written {
                        Ok(length @ 1..) => self.transfer.note_delivered(length),
                        _ => self.transfer.note_program_deaf(),
                    }
                }
                Some(written) = async { Some(send?.write(&wire).await) }, if !wire.is_empty() => {
                    // Reading tells why a stream has failed.
                    wire.drain(..written.unwrap_or(wire.len()));
                }
                Some(chunk) = async { Some(receive?.read_chunk(READ_BYTES, true).await) } => {
                    if !self.take_chunk(chunk) {
                        streams = None;
                        wire.clear();
                        self.broken_at = Some(Instant::now());
                    }
                }
                read = reader.read(&mut buffer[..room]), if room > 0 => {
                    self.last_used = Instant::now();
                    match read {
                        Ok(length @ 1..) => self.transfer.take_from_program(&buffer[..length]),
                        // A program that exits with input unread resets its socket, after all that it wrote.
                        _ => self.transfer.note_program_ended(),
                    }
                }
                (next, header) = self.source.next(&mut self.links, self.last_link), if !self.is_abandoned => {
                    self.last_link = Some(next.link);
                    self.broken_at = None;
                    self.transfer.begin_stream();
                    streams = Some(next);
                    wire = header;
                }
            }
        }
    }

    fn try_to_widen(&mut self) {
        let state = self.tunnel.lock();
        let remote = state.remotes.get(&self.peer);
        if remote.is_some_and(|remote| remote.connections.statuses.have_room_for_a_wide_one()) {
            self.status.is_wide.store(true, Relaxed);
            self.transfer.widen();
        }
    }

    /// Returns whether the stream goes on.
    fn take_chunk(&mut self, chunk: Result<Option<quinn::Chunk>, ReadError>) -> bool {
        let bytes = match chunk {
            Ok(Some(chunk)) => chunk.bytes,
            Err(ReadError::ConnectionLost(_)) => return false,
            Ok(None) | Err(_) => {
                self.is_abandoned = true;
                return false;
            }
        };

        if let Source::Open { is_new, .. } = &mut self.source {
            *is_new = false;
        }
        let data_bytes = self.transfer.read_frames(&bytes);
        self.is_abandoned = data_bytes.is_err();
        self.count(Direction::Received, data_bytes.unwrap_or(0), bytes.len());
        !self.is_abandoned
    }

    fn count(&self, direction: Direction, bytes: usize, wire_bytes: usize) {
        if wire_bytes > 0 {
            let key = (self.peer, self.row, direction);
            self.tunnel.lock().tally.count_stream(key, bytes, wire_bytes);
        }
    }

    fn is_busy(&self) -> bool {
        let is_worth_waiting = self.broken_at.is_none_or(|at| at.elapsed() < WORTH_WAITING);
        self.last_used.elapsed() < QUIET_TIME
            || !self.transfer.for_program().is_empty()
            || (self.transfer.awaits_the_peer() && is_worth_waiting)
    }

    fn publish_status(&self) {
        self.status.is_busy.store(self.is_busy(), Relaxed);
        self.status.is_closing.store(self.transfer.has_program_ended(), Relaxed);
    }

    fn is_time_up(&mut self) -> bool {
        let has_peer_left = self.links.has_changed().is_err();
        if let Some(broken_at) = self.broken_at {
            let link = self.links.borrow();
            let is_passed_over = matches!(self.source, Source::Accept(_))
                && link.is_open()
                && link.since.elapsed() > TIME_TO_RESUME;
            self.is_abandoned |= has_peer_left
                || is_passed_over
                || broken_at.elapsed() > self.reconnect_time + TIME_TO_RESUME;
        }

        let is_closed = self.closings.has_changed().unwrap_or(true);
        let is_ending = is_closed || has_peer_left || self.is_abandoned;
        is_ending && (!self.is_busy() || self.last_used.elapsed() > STUCK_TIME)
    }
}
