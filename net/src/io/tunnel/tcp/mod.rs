//! Forwarded TCP ports. For each connection a guest opens a QUIC stream, and another on each new link.
//!
//! A stream starts with the port, the connection's id (8), and whether the host may not know that id yet.

mod carrier;
pub(crate) mod transfer;

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use quinn::{RecvStream, SendStream};
use tokio::sync::mpsc;

use super::{
    Link, Tunnel, TunnelState,
    loopback::{self, Listener, Stream},
};
use crate::{
    base::{Slot, limits, random},
    game::Protocol,
    trace::DropCause,
};
use carrier::{Carrier, Source, Streams};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
/// Connections that a program has closed still have bytes to deliver, and do not count as open.
const MOST_ON_A_GUEST: usize = 2 * limits::PORT_CONNECTIONS;
/// A host hears late of those that have finished.
pub(crate) const MOST_ON_A_HOST: usize = MOST_ON_A_GUEST + limits::PORT_CONNECTIONS / 2;

/// How many of one link's connections may have a wide window at a time.
pub(crate) const WIDE_CONNECTIONS: usize = 2;

/// It is random, since a guest that has restarted must not take up its earlier connections.
type Id = [u8; 8];

/// What a connection's task lets others see. It ends with the task.
#[derive(Default)]
struct Status {
    is_busy: AtomicBool,
    is_closing: AtomicBool,
    is_wide: AtomicBool,
}

#[derive(Default)]
pub(super) struct Statuses(Vec<Weak<Status>>);

impl Statuses {
    fn add(&mut self, status: &Arc<Status>) {
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(Arc::downgrade(status));
    }

    fn all(&self) -> impl Iterator<Item = Arc<Status>> {
        self.0.iter().filter_map(Weak::upgrade)
    }

    fn have_room_for_a_wide_one(&self) -> bool {
        self.all().filter(|status| status.is_wide.load(Relaxed)).count() < WIDE_CONNECTIONS
    }

    pub fn are_busy(&self) -> bool {
        self.all().any(|status| status.is_busy.load(Relaxed))
    }
}

/// One machine's.
#[derive(Default)]
pub(super) struct Connections {
    statuses: Statuses,
    /// On a host: where each takes its next stream.
    inboxes: Vec<(Id, mpsc::Sender<Streams>)>,
}

pub(super) async fn listen(tunnel: Tunnel, port: u8, mut listener: Box<dyn Listener>) {
    loop {
        match std::future::poll_fn(|context| listener.poll_accept(context)).await {
            Ok(socket) => {
                // The program may have closed another just before, whose task has yet to see that.
                tokio::task::yield_now().await;
                call_host(&tunnel, port, socket);
            }
            Err(error) => {
                tracing::debug!(port, %error, "could not accept a local connection");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }
}

fn call_host(tunnel: &Tunnel, port: u8, socket: Box<dyn Stream>) {
    let state = &mut *tunnel.lock();
    let is_full = state.remotes.get(&Slot::HOST).is_some_and(|host| {
        let statuses = &host.connections.statuses;
        let open = statuses.all().filter(|status| !status.is_closing.load(Relaxed));
        open.count() >= limits::PORT_CONNECTIONS || statuses.all().count() >= MOST_ON_A_GUEST
    });

    let source = Source::Open { port, id: random::entropy(), is_new: true };
    let carrier = if is_full {
        Err(DropCause::TooManyConnections)
    } else {
        Carrier::new(tunnel, state, Slot::HOST, port, source).ok_or(DropCause::LinkDown)
    };
    match carrier {
        Ok(carrier) => drop(tokio::spawn(carrier.run(socket))),
        Err(cause) => {
            state.tally.count_drop(Slot::HOST, cause);
            socket.reset();
        }
    }
}

/// A stream that is dropped ends, which its guest takes as a reset.
pub(super) async fn greet(
    tunnel: Tunnel,
    peer: Slot,
    link: Link,
    port: u8,
    (send, mut receive): (SendStream, RecvStream),
) {
    let mut header = [0; 9];
    if receive.read_exact(&mut header).await.is_err() {
        return;
    }

    let [id @ .., is_new] = header;
    let streams = Streams::new(link, send, receive);
    let state = &mut *tunnel.lock();
    let Some(remote) = state.remotes.get_mut(&peer) else { return };
    let inboxes = &mut remote.connections.inboxes;
    inboxes.retain(|(_, inbox)| !inbox.is_closed());

    if let Some((_, inbox)) = inboxes.iter().find(|(other, _)| *other == id) {
        inbox.try_send(streams).ok();
    } else if is_new == 0 {
        tracing::debug!(%peer, port, "a guest took up a connection that has ended here");
    } else if inboxes.len() >= MOST_ON_A_HOST {
        state.tally.count_drop(peer, DropCause::TooManyConnections);
    } else if call_game(&tunnel, state, peer, (port, id), streams).is_none() {
        state.tally.count_drop(peer, DropCause::PortClosed);
    }
}

fn call_game(
    tunnel: &Tunnel,
    state: &mut TunnelState,
    peer: Slot,
    (port, id): (u8, Id),
    streams: Streams,
) -> Option<()> {
    let target = state.target(port, Protocol::Tcp)?;
    let (inbox, arrivals) = mpsc::channel(4);
    inbox.try_send(streams).ok()?;
    let carrier = Carrier::new(tunnel, state, peer, port, Source::Accept(arrivals))?;

    let remote = state.remotes.get_mut(&peer)?;
    remote.connections.inboxes.push((id, inbox));
    let source = loopback::source_for(remote.address, target);
    let connecting = state.loopback().connect_tcp(source, target);

    let tunnel = tunnel.clone();
    tokio::spawn(async move {
        match connecting.await {
            Ok(socket) => carrier.run(socket).await,
            Err(error) => {
                tracing::debug!(%peer, %target, %error, "the game refused a guest's connection");
                tunnel.lock().tally.count_drop(peer, DropCause::PortClosed);
            }
        }
    });
    Some(())
}
