//! renet's reliable, ordered channel, over its netcode transport.

use std::time::Duration;

use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer, SendType};
use renet_netcode::{NetcodeClientTransport, NetcodeServerTransport};

use crate::{
    request::{Commands, Figures},
    wire::{CLIENT_ID, Wire},
};

const FRAME: Duration = Duration::from_micros(16_667);
const TIME_TO_CONNECT: Duration = Duration::from_secs(3);

struct Pair {
    server: RenetServer,
    server_transport: NetcodeServerTransport,
    client: RenetClient,
    client_transport: NetcodeClientTransport,
    wire: Wire,
    now: Duration,
}

impl Pair {
    fn connect(seed: Option<u64>, resend_time: Option<Duration>) -> Self {
        let mut config = ConnectionConfig::default();
        for channel in
            config.server_channels_config.iter_mut().chain(&mut config.client_channels_config)
        {
            if let (SendType::ReliableOrdered { resend_time: time }, Some(wanted)) =
                (&mut channel.send_type, resend_time)
            {
                *time = wanted;
            }
        }

        let (wire, host, guest) = Wire::new(seed);
        let mut pair = Self {
            server: RenetServer::new(config.clone()),
            server_transport: NetcodeServerTransport::new(wire.server_config(), host).unwrap(),
            client: RenetClient::new(config),
            client_transport: NetcodeClientTransport::new(Duration::ZERO, wire.ticket(), guest)
                .unwrap(),
            wire,
            now: Duration::ZERO,
        };

        while pair.now < TIME_TO_CONNECT {
            pair.advance_to(pair.now + FRAME);
            pair.send([true; 2]);
        }
        assert!(pair.client.is_connected());
        pair.wire.bytes = [0; 2];
        pair
    }

    /// Both ends also take what has arrived.
    fn advance_to(&mut self, time: Duration) {
        let step = time - std::mem::replace(&mut self.now, time);
        self.wire.carry(time);
        self.server.update(step);
        self.server_transport.update(step, &mut self.server).unwrap();
        self.client.update(step);
        self.client_transport.update(step, &mut self.client).unwrap();
    }

    fn send(&mut self, [host, guest]: [bool; 2]) {
        if host {
            self.server_transport.send_packets(&mut self.server);
        }
        if guest {
            self.client_transport.send_packets(&mut self.client).ok();
        }
        self.wire.carry(self.now);
    }
}

/// The host sends each tick's messages. Both ends send only on ticks, which costs the fewest packets.
pub fn updates(tick: Duration, ticks: Vec<Vec<Vec<u8>>>) -> Figures {
    let mut pair = Pair::connect(None, None);
    let began = pair.now;
    let mut undelivered = 0;

    for messages in ticks {
        undelivered += messages.len();
        for message in messages {
            pair.server.send_message(CLIENT_ID, DefaultChannel::ReliableOrdered, message);
        }

        pair.send([true; 2]);
        pair.advance_to(pair.now + tick);
        while pair.client.receive_message(DefaultChannel::ReliableOrdered).is_some() {
            undelivered -= 1;
        }
    }

    assert_eq!(undelivered, 0);
    Figures { bytes_per_second: pair.wire.rates(pair.now - began), ..Figures::default() }
}

/// The host answers each command. Both ends send on every frame, and also at once when they have a new
/// message, so that no command waits for a frame.
pub fn commands(Commands { seed, count, bytes, pace, resend_time }: Commands) -> Figures {
    let mut pair = Pair::connect(Some(seed), resend_time);
    let began = pair.now;
    let due = |number: usize| began + pace * number as u32;
    let mut next_frame = began;
    let mut submitted = 0;
    let mut round_trips_ms = Vec::new();

    while round_trips_ms.len() < count {
        let next_command = (submitted < count).then(|| due(submitted));
        let next = next_command
            .into_iter()
            .chain(pair.wire.next_arrival())
            .fold(next_frame, Duration::min);
        pair.advance_to(next);

        let mut sends = [next == next_frame; 2];
        if next == next_frame {
            next_frame += FRAME;
        }
        if Some(next) == next_command {
            pair.client.send_message(DefaultChannel::ReliableOrdered, vec![0; bytes]);
            submitted += 1;
            sends[1] = true;
        }

        while pair.server.receive_message(CLIENT_ID, DefaultChannel::ReliableOrdered).is_some() {
            pair.server.send_message(CLIENT_ID, DefaultChannel::ReliableOrdered, vec![0]);
            sends[0] = true;
        }
        while pair.client.receive_message(DefaultChannel::ReliableOrdered).is_some() {
            round_trips_ms.push((next - due(round_trips_ms.len())).as_secs_f64() * 1000.0);
        }
        pair.send(sends);
    }

    Figures {
        bytes_per_second: pair.wire.rates(pair.now - began),
        round_trips_ms,
        ..Figures::default()
    }
}
