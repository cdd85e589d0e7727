//! Taking the streams that a peer opens for the tunnel. Each starts with a byte that says what it
//! carries: the position of a forwarded port, or the private LAN's TCP.

use quinn::{RecvStream, SendStream};
use tokio::task::JoinSet;

use super::{Link, Tunnel, lan::segments, tcp};
use crate::base::Slot;

/// Behind the session's own streams.
pub(super) const PRIORITY: i32 = -1;

pub(super) async fn accept(tunnel: Tunnel, peer: Slot, link: Link) {
    let mut tasks = JoinSet::new();
    while let Ok((send, receive)) = link.connection.accept_bi().await {
        while tasks.try_join_next().is_some() {}
        tasks.spawn(sort(tunnel.clone(), peer, link.clone(), send, receive));
    }
}

async fn sort(tunnel: Tunnel, peer: Slot, link: Link, send: SendStream, mut receive: RecvStream) {
    let mut first = [0];
    if receive.read_exact(&mut first).await.is_err() {
        return;
    }

    match first {
        [segments::TAG] => _ = segments::receive_all(tunnel, peer, receive).await,
        // Only a host forwards ports.
        [port] if peer != Slot::HOST => tcp::greet(tunnel, peer, link, port, (send, receive)).await,
        _ => {}
    }
}
