//! TCP ports. Each connection is a QUIC stream whose first byte names the port. Nothing is read
//! until the last piece has been taken, so a slow reader slows the writer at the far end.

use std::{io, time::Duration};

use quinn::{Connection, RecvStream, SendStream};
use socket2::SockRef;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::Tunnel;
use crate::{Protocol, Slot, trace::Direction};

const READ_BYTES: usize = 64 << 10;
/// What a program wrote as it ended is still on its way when the ports are closed.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
/// Behind the session's own streams.
const PRIORITY: i32 = -1;

pub(super) async fn listen(tunnel: Tunnel, port: u8, listener: TcpListener) {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            continue;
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
                drop(tokio::spawn(carry(tunnel.clone(), Slot::HOST, port, socket, stream)))
            }
            None => break_off(&socket),
        }
    }
}

pub(super) async fn serve_guest(tunnel: Tunnel, peer: Slot, connection: Connection) {
    while let Ok((mut send, mut receive)) = connection.accept_bi().await {
        let (tunnel, connection) = (tunnel.clone(), connection.clone());
        tokio::spawn(async move {
            let connect = async {
                let port = receive.read_u8().await.ok()?;
                let target = tunnel.lock().target(port, Protocol::Tcp)?;
                Some((port, TcpStream::connect(target).await.ok()?))
            };
            match connect.await {
                Some((port, socket)) => {
                    carry(tunnel, peer, port, socket, (connection, send, receive)).await
                }
                None => _ = send.reset(0u8.into()),
            }
        });
    }
}

/// Has the program see a reset, so that it cannot take a broken connection for a finished one.
fn break_off(socket: &TcpStream) {
    SockRef::from(socket).set_linger(Some(Duration::ZERO)).ok();
}

async fn carry(
    tunnel: Tunnel,
    peer: Slot,
    port: u8,
    mut socket: TcpStream,
    (connection, mut send, mut receive): (Connection, SendStream, RecvStream),
) {
    socket.set_nodelay(true).ok();
    send.set_priority(PRIORITY).ok();
    let mut closings = tunnel.lock().closings.subscribe();
    let count = |direction, bytes| tunnel.lock().count((peer, port, direction), bytes, 0);
    let (mut reader, mut writer) = socket.split();
    let outward = async {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            match reader.read(&mut buffer).await? {
                0 => return io::Result::Ok(send.finish()?),
                length => {
                    // The far program may have stopped reading and still have more to say.
                    if send.write_all(&buffer[..length]).await.is_err() {
                        return Ok(());
                    }
                    count(Direction::Sent, length);
                }
            }
        }
    };
    let inward = async {
        let mut buffer = vec![0; READ_BYTES];
        while let Some(length) = receive.read(&mut buffer).await? {
            count(Direction::Received, length);
            if writer.write_all(&buffer[..length]).await.is_err() {
                receive.stop(0u8.into()).ok();
                return Ok(());
            }
        }
        writer.shutdown().await.ok();
        io::Result::Ok(())
    };
    let time_is_up = async {
        tokio::select! {
            biased;
            _ = closings.changed() => {}
            _ = connection.closed() => {}
        }
        tokio::time::sleep(TIME_TO_FINISH).await;
    };
    let has_finished = tokio::select! {
        biased;
        result = async { tokio::try_join!(biased; outward, inward) } => result.is_ok(),
        () = time_is_up => false,
    };
    if !has_finished {
        send.reset(0u8.into()).ok();
        break_off(&socket);
    }
}
