//! A link between renet's two netcode transports on loopback. It counts bytes, and delays and loses
//! packets on a virtual clock.

use std::{
    collections::VecDeque,
    net::{SocketAddr, UdpSocket},
    time::Duration,
};

use renet_netcode::{ClientAuthentication, ServerAuthentication, ServerConfig};

pub const CLIENT_ID: u64 = 1;
/// Each way, as in the emulator's `lossy`.
const DELAY: Duration = Duration::from_millis(75);
const LOSS: f64 = 0.05;

pub struct Wire {
    socket: UdpSocket,
    host: SocketAddr,
    guest: SocketAddr,
    /// Only a lossy link has it.
    random: Option<fastrand::Rng>,
    in_flight: VecDeque<(Duration, SocketAddr, Vec<u8>)>,
    /// At the guest's socket: what it has received, and what it has sent.
    pub bytes: [u64; 2],
}

impl Wire {
    /// Also gives the host's socket and the guest's. With a seed it is `lossy`.
    pub fn new(seed: Option<u64>) -> (Self, UdpSocket, UdpSocket) {
        let [socket, host, guest] = [(); 3].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        socket.set_nonblocking(true).unwrap();

        let wire = Self {
            socket,
            host: host.local_addr().unwrap(),
            guest: guest.local_addr().unwrap(),
            random: seed.map(fastrand::Rng::with_seed),
            in_flight: VecDeque::new(),
            bytes: [0; 2],
        };
        (wire, host, guest)
    }

    pub fn server_config(&self) -> ServerConfig {
        ServerConfig {
            current_time: Duration::ZERO,
            max_clients: 1,
            protocol_id: 0,
            public_addresses: vec![self.socket.local_addr().unwrap()],
            authentication: ServerAuthentication::Unsecure,
        }
    }

    pub fn ticket(&self) -> ClientAuthentication {
        let server_addr = self.socket.local_addr().unwrap();
        ClientAuthentication::Unsecure {
            protocol_id: 0,
            client_id: CLIENT_ID,
            server_addr,
            user_data: None,
        }
    }

    pub fn next_arrival(&self) -> Option<Duration> {
        self.in_flight.front().map(|(at, ..)| *at)
    }

    /// Takes what the ends have sent, and delivers what is due.
    pub fn carry(&mut self, now: Duration) {
        let mut buffer = [0; 2048];
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            let to = if from == self.host { self.guest } else { self.host };
            if from == self.guest {
                self.bytes[1] += length as u64;
            }

            let delay = if self.random.is_some() { DELAY } else { Duration::ZERO };
            if self.random.as_mut().is_none_or(|random| random.f64() >= LOSS) {
                self.in_flight.push_back((now + delay, to, buffer[..length].into()));
            }
        }

        while let Some((_, to, packet)) = self.in_flight.pop_front_if(|(at, ..)| *at <= now) {
            self.socket.send_to(&packet, to).unwrap();
            if to == self.guest {
                self.bytes[0] += packet.len() as u64;
            }
        }
    }

    /// Bytes a second since `bytes` was last cleared.
    pub fn rates(&self, time: Duration) -> [f64; 2] {
        self.bytes.map(|bytes| bytes as f64 / time.as_secs_f64())
    }
}
