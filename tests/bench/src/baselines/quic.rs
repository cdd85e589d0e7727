//! A plain QUIC stream, over quinn.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use partyline_net::sim::{Machine, Simulation};
use quinn::{
    ClientConfig, Connection, Endpoint, EndpointConfig, RecvStream, SendStream, ServerConfig,
    TokioRuntime, TransportConfig, congestion::CubicConfig, rustls,
};
use quinn_proto::RandomConnectionIdGenerator;
use tokio::{
    io::AsyncReadExt,
    runtime::{Builder, Runtime},
    time::{Instant, sleep, sleep_until},
};

use super::{Commands, Figures};
use crate::{timing::ms, workload::TICK_SECONDS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    Default,
    /// With those of Partyline's choices that are settings of quinn's: its first window, its first
    /// guess at the round trip, and the length of its connection ids.
    Tuned,
}

impl Setup {
    pub const BOTH: [Self; 2] = [Self::Default, Self::Tuned];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "plain quinn",
            Self::Tuned => "tuned quinn",
        }
    }

    fn transport(self) -> Arc<TransportConfig> {
        let mut transport = TransportConfig::default();
        if self == Self::Tuned {
            let mut cubic = CubicConfig::default();
            cubic.initial_window(96 << 10);
            transport.initial_rtt(Duration::from_millis(100));
            transport.congestion_controller_factory(Arc::new(cubic));
        }
        Arc::new(transport)
    }

    fn endpoint(self, is_server: bool) -> EndpointConfig {
        let mut config = EndpointConfig::default();
        if self == Self::Tuned {
            let id_bytes = if is_server { 4 } else { 2 };
            config.cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_bytes)));
        }
        config
    }
}

/// Its length, and then its bytes.
fn command_of(bytes: usize) -> Vec<u8> {
    [vec![bytes as u8], vec![0; bytes]].concat()
}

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

/// Sends each caller `world` on a stream of its own, and answers each command on its first stream with one byte.
async fn serve(endpoint: Endpoint, world: Arc<[u8]>) {
    while let Some(incoming) = endpoint.accept().await {
        let world = world.clone();
        tokio::spawn(async move {
            let connection = incoming.await.ok()?;
            connection.open_uni().await.ok()?.write_all(&world).await.ok()?;
            let (mut send, mut receive) = connection.accept_bi().await.ok()?;
            while let Ok(length) = receive.read_u8().await {
                receive.read_exact(&mut vec![0; length.into()]).await.ok()?;
                send.write_all(&[0]).await.ok()?;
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

/// A server and a client on the simulation's network, with the emulator at the client.
struct InMemory {
    server: Endpoint,
    server_address: SocketAddr,
    client: Endpoint,
    config: ClientConfig,
    client_machine: Machine,
}

impl InMemory {
    fn new(sim: &Simulation, link: &str, setup: Setup) -> Self {
        let (mut server_config, mut config) = configs();
        server_config.transport_config(setup.transport());
        config.transport_config(setup.transport());

        let endpoint = |machine: &Machine, link: &str, server: Option<ServerConfig>| {
            let socket = machine.quic_socket(link.parse().unwrap());
            let runtime = Arc::new(TokioRuntime);
            Endpoint::new_with_abstract_socket(
                setup.endpoint(server.is_some()),
                server,
                socket,
                runtime,
            )
            .unwrap()
        };

        let server_machine = sim.machine("server");
        let server = endpoint(&server_machine, "off", Some(server_config));
        let server_address = (server_machine.address(), server.local_addr().unwrap().port()).into();

        let client_machine = sim.machine("client");
        let client = endpoint(&client_machine, link, None);
        Self { server, server_address, client, config, client_machine }
    }
}

/// Also gives the client's machine.
async fn join_on_lossy(sim: &Simulation, world: &[u8], setup: Setup) -> (Connection, Machine) {
    let InMemory { server, server_address, client, config, client_machine } =
        InMemory::new(sim, "lossy", setup);
    tokio::spawn(serve(server, world.into()));
    (join(&client, config, server_address).await, client_machine)
}

pub fn lossy_join_ms(seed: u64, world: &[u8], setup: Setup) -> f64 {
    let sim = Simulation::new(seed);
    sim.block_on(join_on_lossy(&sim, world, setup));
    ms(sim.now())
}

/// Its machine counts both directions together, so all the bytes are given as received.
pub fn lossy_commands(Commands { seed, count, bytes, pace, .. }: Commands) -> Figures {
    let sim = Simulation::new(seed);
    sim.block_on(async {
        let (connection, machine) = join_on_lossy(&sim, &[0], Setup::Default).await;
        let (mut send, mut receive) = connection.open_bi().await.unwrap();
        let began = Instant::now();
        let before = machine.carried().1;
        let due = move |number: usize| began + pace * number as u32;

        // The handle keeps the stream open until its last answer is back.
        let _sender = tokio::spawn(async move {
            for number in 0..count {
                sleep_until(due(number)).await;
                send.write_all(&command_of(bytes)).await.unwrap();
            }
            send
        });

        let mut round_trips_ms = Vec::new();
        for number in 0..count {
            receive.read_u8().await.unwrap();
            round_trips_ms.push(ms(due(number).elapsed()));
        }

        let rate = (machine.carried().1 - before) as f64 / began.elapsed().as_secs_f64();
        Figures { bytes_per_second: [rate, 0.0], round_trips_ms, ..Figures::default() }
    })
}

/// The UDP bytes, both ways, of sending each tick's messages on one stream.
pub fn stream_bytes(ticks: impl Iterator<Item = Vec<u8>>, setup: Setup) -> u64 {
    let sim = Simulation::new(1);
    sim.block_on(async {
        let InMemory { server, server_address, client, config, client_machine } =
            InMemory::new(&sim, "off", setup);
        let dialling = client.connect_with(config, server_address, "host").unwrap();
        let (host, guest) =
            tokio::join!(async { server.accept().await.unwrap().await.unwrap() }, async {
                dialling.await.unwrap()
            });
        let reader = tokio::spawn(async move {
            tokio::io::copy(&mut guest.accept_uni().await.unwrap(), &mut tokio::io::sink())
                .await
                .unwrap()
        });

        let mut stream = host.open_uni().await.unwrap();
        let total = || client_machine.carried().1;
        sleep(Duration::from_secs(1)).await;

        let before = total();
        let mut written = 0;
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
        let (server, client) = configs();
        let anywhere = SocketAddr::from(([127, 0, 0, 1], 0));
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
            send.write_all(&command_of(8)).await.unwrap();
            receive.read_u8().await.unwrap();
            ms(began.elapsed())
        })
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        self.server.close(0u8.into(), b"");
    }
}
