//! A plain QUIC stream, over quinn with its default settings.

use std::{
    net::SocketAddr,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use quinn::{
    ClientConfig, Connection, Endpoint, EndpointConfig, RecvStream, SendStream, ServerConfig,
    TokioRuntime, rustls,
};
use tokio::{
    runtime::{Builder, Runtime},
    time::{Instant, sleep, sleep_until},
};

use super::wire::{self, End};
use crate::{timing::ms, workload::TICK_SECONDS};

const ECHO_BYTES: usize = 8;
const LOSSY: (Duration, f64) = (Duration::from_millis(150), 0.05);

fn configs() -> (ServerConfig, ClientConfig) {
    let identity = rcgen::generate_simple_self_signed(["host".into()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let mut roots = rustls::RootCertStore::empty();
    roots.add(identity.cert.der().clone()).unwrap();
    (
        ServerConfig::with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap(),
        ClientConfig::with_root_certificates(roots.into()).unwrap(),
    )
}

/// Sends each caller `world` on a stream of its own, and echoes its first stream.
async fn serve(endpoint: Endpoint, world: Arc<[u8]>) {
    while let Some(incoming) = endpoint.accept().await {
        let world = world.clone();
        tokio::spawn(async move {
            let connection = incoming.await.ok()?;
            connection.open_uni().await.ok()?.write_all(&world).await.ok()?;
            let (mut send, mut receive) = connection.accept_bi().await.ok()?;
            while let Some(chunk) = receive.read_chunk(usize::MAX, true).await.ok()? {
                send.write_chunk(chunk.bytes).await.ok()?;
            }
            Some(())
        });
    }
}

/// Connects, and receives the world.
async fn join(client: &Endpoint, config: ClientConfig, server: SocketAddr) -> Connection {
    let connection = client.connect_with(config, server, "host").unwrap().await.unwrap();
    connection.accept_uni().await.unwrap().read_to_end(usize::MAX).await.unwrap();
    connection
}

fn on_a_paused_clock<T>(work: impl Future<Output = T>) -> T {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}

/// The server's endpoint, the client's with its settings, and the sockets under them.
fn in_memory(
    (round_trip, loss): (Duration, f64),
    seed: u64,
) -> (Endpoint, (Endpoint, ClientConfig), [Arc<End>; 2]) {
    let ((server, client), ends) = (configs(), wire::pair(round_trip, loss, seed));
    let endpoint = |end: &Arc<End>, server| {
        Endpoint::new_with_abstract_socket(
            EndpointConfig::default(),
            server,
            end.clone(),
            Arc::new(TokioRuntime),
        )
        .unwrap()
    };
    (endpoint(&ends[0], Some(server)), (endpoint(&ends[1], None), client), ends)
}

async fn join_on_lossy(seed: u64, world: &[u8]) -> Connection {
    let (server, (client, config), _) = in_memory(LOSSY, seed);
    let address = server.local_addr().unwrap();
    tokio::spawn(serve(server, world.into()));
    join(&client, config, address).await
}

pub fn lossy_join_ms(seed: u64, world: &[u8]) -> f64 {
    on_a_paused_clock(async {
        let began = Instant::now();
        join_on_lossy(seed, world).await;
        ms(began.elapsed())
    })
}

pub fn lossy_echoes_ms(count: u32, interval: Duration) -> Vec<f64> {
    on_a_paused_clock(async {
        let (mut send, mut receive) = join_on_lossy(1, &[0]).await.open_bi().await.unwrap();
        let (began, mut times) = (Instant::now(), Vec::new());
        // The handle keeps the stream open until its last echo is back.
        let _sender = tokio::spawn(async move {
            for number in 0..count {
                sleep_until(began + interval * number).await;
                send.write_all(&[0; ECHO_BYTES]).await.unwrap();
            }
            send
        });
        for number in 0..count {
            receive.read_exact(&mut [0; ECHO_BYTES]).await.unwrap();
            times.push(ms((began + interval * number).elapsed()));
        }
        times
    })
}

/// The UDP bytes, both ways, of sending each tick's messages on one stream.
pub fn stream_bytes(ticks: impl Iterator<Item = Vec<u8>>) -> u64 {
    on_a_paused_clock(async {
        let (server, (client, config), ends) = in_memory((Duration::ZERO, 0.0), 1);
        let dialling = client.connect_with(config, server.local_addr().unwrap(), "host").unwrap();
        let (host, guest) =
            tokio::join!(async { server.accept().await.unwrap().await.unwrap() }, async {
                dialling.await.unwrap()
            });
        let reader = tokio::spawn(async move {
            tokio::io::copy(&mut guest.accept_uni().await.unwrap(), &mut tokio::io::sink())
                .await
                .unwrap()
        });
        let (mut stream, total) = (host.open_uni().await.unwrap(), || {
            ends.iter().map(|end| end.bytes_sent.load(Relaxed)).sum::<u64>()
        });
        sleep(Duration::from_secs(1)).await;
        let (before, mut written) = (total(), 0);
        for messages in ticks {
            stream.write_all(&messages).await.unwrap();
            written += messages.len() as u64;
            sleep(Duration::from_secs_f64(TICK_SECONDS)).await;
        }
        stream.finish().unwrap();
        assert_eq!(reader.await.unwrap(), written);
        total() - before
    })
}

/// A server on a thread of its own, and a client on the caller's, over real sockets.
pub struct Loopback {
    client: (Endpoint, ClientConfig),
    server: Endpoint,
    runtime: Runtime,
}

impl Loopback {
    pub fn new(world: &[u8]) -> Self {
        let ((server, client), anywhere) = (configs(), SocketAddr::from(([127, 0, 0, 1], 0)));
        let [theirs, runtime] =
            [(); 2].map(|()| Builder::new_current_thread().enable_all().build().unwrap());
        let server = theirs.block_on(async { Endpoint::server(server, anywhere).unwrap() });
        let serving = serve(server.clone(), world.into());
        std::thread::spawn(move || theirs.block_on(serving));
        Self {
            client: (runtime.block_on(async { Endpoint::client(anywhere).unwrap() }), client),
            server,
            runtime,
        }
    }

    pub fn join(&self) -> Connection {
        self.runtime.block_on(join(
            &self.client.0,
            self.client.1.clone(),
            self.server.local_addr().unwrap(),
        ))
    }

    pub fn open_echo(&self) -> (SendStream, RecvStream) {
        let connection = self.join();
        self.runtime.block_on(connection.open_bi()).unwrap()
    }

    /// Waits for `pause`, with QUIC's timers running, and then times one echo.
    pub fn echo_ms(&self, (send, receive): &mut (SendStream, RecvStream), pause: Duration) -> f64 {
        self.runtime.block_on(async {
            sleep(pause).await;
            let began = Instant::now();
            send.write_all(&[0; ECHO_BYTES]).await.unwrap();
            receive.read_exact(&mut [0; ECHO_BYTES]).await.unwrap();
            ms(began.elapsed())
        })
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        self.server.close(0u8.into(), b"");
    }
}
