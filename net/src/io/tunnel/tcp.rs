//! TCP ports. Each connection is a QUIC stream whose first byte names the port. Nothing is read
//! until the last piece has been taken, so a slow reader slows the writer at the far end.

use std::{io, sync::Arc, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use quinn::{Connection, RecvStream, SendStream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::Instant,
};

use super::{
    Tunnel,
    loopback::{Listener, Stream},
};
use crate::{
    base::{OrLog, Slot},
    game::Protocol,
    trace::Direction,
};

const READ_BYTES: usize = 64 << 10;
/// A connection that has had nothing to carry for this long is taken to have said all that it will.
const QUIET_TIME: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
/// Behind the session's own streams.
const PRIORITY: i32 = -1;

/// Whether one connection is in use.
pub(super) struct Activity(Mutex<Deliveries>);

struct Deliveries {
    under_way: u8,
    last_ended: Instant,
}

impl Activity {
    fn lock(&self) -> MutexGuard<'_, Deliveries> {
        self.0.lock()
    }

    async fn deliver<T>(&self, delivery: impl Future<Output = T>) -> T {
        self.lock().under_way += 1;
        let result = delivery.await;
        let mut deliveries = self.lock();
        deliveries.under_way -= 1;
        deliveries.last_ended = Instant::now();
        result
    }

    pub fn is_quiet(&self) -> bool {
        let deliveries = self.lock();
        deliveries.under_way == 0 && deliveries.last_ended.elapsed() >= QUIET_TIME
    }
}

pub(super) async fn listen(tunnel: Tunnel, port: u8, mut listener: Box<dyn Listener>) {
    loop {
        let socket = match std::future::poll_fn(|context| listener.poll_accept(context)).await {
            Ok(socket) => socket,
            Err(error) => {
                tracing::debug!(port, %error, "could not accept a local connection");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                continue;
            }
        };

        let connection = tunnel.lock().remotes.get(&Slot::HOST).map(|host| host.connection.clone());
        // At the limit this waits, and later callers wait in the listener's backlog.
        let open = async {
            let connection = connection?;
            let (mut send, receive) = connection.open_bi().await.ok()?;
            send.write_all(&[port]).await.ok().map(|()| (connection, send, receive))
        };

        match open.await {
            Some(stream) => {
                drop(tokio::spawn(carry(tunnel.clone(), Slot::HOST, port, socket, stream)));
            }
            None => {
                tracing::debug!(port, "reset a local connection, since the host is out of reach");
                socket.reset();
            }
        }
    }
}

pub(super) async fn serve_guest(tunnel: Tunnel, peer: Slot, connection: Connection) {
    while let Ok((mut send, mut receive)) = connection.accept_bi().await {
        let tunnel = tunnel.clone();
        let connection = connection.clone();
        tokio::spawn(async move {
            let connect = async {
                let port = receive.read_u8().await.ok()?;
                let target = tunnel.lock().target(port, Protocol::Tcp)?;
                let connecting = tunnel.lock().loopback().connect_tcp(target);
                let socket = connecting.await.inspect_err(|error| {
                    tracing::debug!(%peer, target, %error, "the game refused a guest's connection");
                });
                Some((port, socket.ok()?))
            };

            match connect.await {
                Some((port, socket)) => {
                    carry(tunnel, peer, port, socket, (connection, send, receive)).await;
                }
                None => _ = send.reset(0u8.into()),
            }
        });
    }
}

async fn carry(
    tunnel: Tunnel,
    peer: Slot,
    port: u8,
    mut socket: Box<dyn Stream>,
    (connection, mut send, mut receive): (Connection, SendStream, RecvStream),
) {
    send.set_priority(PRIORITY).ok();
    let mut closings = tunnel.lock().closings.subscribe();
    let activity =
        Arc::new(Activity(Mutex::new(Deliveries { under_way: 0, last_ended: Instant::now() })));
    tunnel.lock().watch(&activity);

    let count = |direction, bytes| tunnel.lock().count((peer, port, direction), bytes, 0);
    let (mut reader, mut writer) = tokio::io::split(&mut socket);
    let outward = async {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            // A program that exits with input unread resets its socket, after all that it wrote.
            let length = reader.read(&mut buffer).await.unwrap_or(0);
            if length == 0 {
                send.finish()?;
                // Until the peer has all of it, giving up the stream would drop the rest.
                activity.deliver(send.stopped()).await.or_log("deliver a connection's last bytes");
                return io::Result::Ok(());
            }

            // The far program may have stopped reading and still have more to say.
            if activity.deliver(send.write_all(&buffer[..length])).await.is_err() {
                return Ok(());
            }
            count(Direction::Sent, length);
        }
    };

    let inward = async {
        let mut buffer = vec![0; READ_BYTES];
        while let Some(length) = receive.read(&mut buffer).await? {
            count(Direction::Received, length);
            if activity.deliver(writer.write_all(&buffer[..length])).await.is_err() {
                receive.stop(0u8.into()).ok();
                return Ok(());
            }
        }

        writer.shutdown().await.or_log("close a local connection");
        io::Result::Ok(())
    };

    let time_is_up = async {
        tokio::select! {
            biased;
            _ = closings.changed() => {}
            _ = connection.closed() => {}
        }

        tokio::time::sleep(QUIET_TIME).await;
        while !activity.is_quiet() {
            tokio::time::sleep(QUIET_TIME / 10).await;
        }
    };

    let has_finished = tokio::select! {
        biased;
        result = async { tokio::try_join!(biased; outward, inward) } => result.is_ok(),
        () = time_is_up => false,
    };

    if !has_finished {
        send.reset(0u8.into()).ok();
        tracing::debug!(%peer, port, "reset a connection that did not finish");
        socket.reset();
    }
}
