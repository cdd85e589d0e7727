//! Two sockets in memory, with a delay and random loss each way, for quinn on a paused clock.

use std::{
    io::{self, IoSliceMut},
    net::SocketAddr,
    pin::Pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use partyline_net::Random;
use quinn::{
    AsyncUdpSocket, UdpPoller,
    udp::{RecvMeta, Transmit},
};
use tokio::{sync::mpsc, time::Instant};

pub struct End {
    pub bytes_sent: AtomicU64,
    address: SocketAddr,
    other: SocketAddr,
    delay: Duration,
    loss: Mutex<(f64, Random)>,
    outgoing: mpsc::UnboundedSender<(Instant, Vec<u8>)>,
    incoming: Mutex<mpsc::UnboundedReceiver<Vec<u8>>>,
}

pub fn pair(round_trip: Duration, loss: f64, seed: u64) -> [Arc<End>; 2] {
    let [(first_out, second_in), (second_out, first_in)] = [(); 2].map(|()| {
        let ((outgoing, mut on_the_way), (arrive, incoming)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        tokio::spawn(async move {
            while let Some((due, packet)) = on_the_way.recv().await {
                tokio::time::sleep_until(due).await;
                arrive.send(packet).ok();
            }
        });
        (outgoing, incoming)
    });
    let address = |number| SocketAddr::from(([10, 0, 0, number], 1000));
    [(1, first_out, first_in), (2, second_out, second_in)].map(|(number, outgoing, incoming)| {
        let (loss, incoming) =
            (Mutex::new((loss, Random::new(seed, &number.to_string()))), Mutex::new(incoming));
        Arc::new(End {
            bytes_sent: 0.into(),
            address: address(number),
            other: address(3 - number),
            delay: round_trip / 2,
            loss,
            outgoing,
            incoming,
        })
    })
}

impl AsyncUdpSocket for End {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Writable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.bytes_sent.fetch_add(transmit.contents.len() as u64, Relaxed);
        let (loss, random) = &mut *self.loss.lock().unwrap();
        if !random.chance(*loss) {
            self.outgoing.send((Instant::now() + self.delay, transmit.contents.into())).ok();
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let Some(packet) = ready!(self.incoming.lock().unwrap().poll_recv(context)) else {
            return Poll::Pending;
        };
        buffers[0][..packet.len()].copy_from_slice(&packet);
        meta[0] = RecvMeta {
            addr: self.other,
            len: packet.len(),
            stride: packet.len(),
            ..RecvMeta::default()
        };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    fn may_fragment(&self) -> bool {
        false
    }
}

impl std::fmt::Debug for End {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.address.fmt(formatter)
    }
}

#[derive(Debug)]
struct Writable;

impl UdpPoller for Writable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
