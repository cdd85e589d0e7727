//! renet over its netcode transport, stepped at 20 Hz on loopback. A relay between the two ends counts the bytes.

use std::{net::UdpSocket, time::Duration};

use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

use crate::workload::TICK_SECONDS;

const CLIENT_ID: u64 = 1;
const TICKS_TO_CONNECT: usize = 40;

/// The UDP bytes, both ways, of sending each tick's messages in order and reliably.
pub fn bytes(ticks: impl Iterator<Item = Vec<Vec<u8>>>) -> u64 {
    let [relay, host, guest] = [(); 3].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let [relay_address, host_address, guest_address] =
        [&relay, &host, &guest].map(|socket| socket.local_addr().unwrap());
    relay.set_nonblocking(true).unwrap();

    let current_time = Duration::ZERO;
    let step = Duration::from_secs_f64(TICK_SECONDS);
    let config = ServerConfig {
        current_time,
        max_clients: 1,
        protocol_id: 0,
        public_addresses: vec![relay_address],
        authentication: ServerAuthentication::Unsecure,
    };

    let ticket = ClientAuthentication::Unsecure {
        protocol_id: 0,
        client_id: CLIENT_ID,
        server_addr: relay_address,
        user_data: None,
    };

    let mut server = RenetServer::new(ConnectionConfig::default());
    let mut server_transport = NetcodeServerTransport::new(config, host).unwrap();
    let mut client = RenetClient::new(ConnectionConfig::default());
    let mut client_transport = NetcodeClientTransport::new(current_time, ticket, guest).unwrap();

    let pass_on = || {
        let mut buffer = [0; 2048];
        let forward = || {
            let (length, from) = relay.recv_from(&mut buffer).ok()?;
            relay
                .send_to(
                    &buffer[..length],
                    if from == host_address { guest_address } else { host_address },
                )
                .ok()
        };
        std::iter::from_fn(forward).sum::<usize>() as u64
    };

    let mut bytes = 0;
    let mut undelivered = 0;
    for (number, messages) in
        std::iter::repeat_n(Vec::new(), TICKS_TO_CONNECT).chain(ticks).enumerate()
    {
        server.update(step);
        server_transport.update(step, &mut server).unwrap();
        undelivered += messages.len();
        for message in messages {
            server.send_message(CLIENT_ID, DefaultChannel::ReliableOrdered, message);
        }

        server_transport.send_packets(&mut server);
        let down = pass_on();
        client.update(step);
        client_transport.update(step, &mut client).unwrap();
        undelivered -=
            std::iter::from_fn(|| client.receive_message(DefaultChannel::ReliableOrdered)).count();
        client_transport.send_packets(&mut client).ok();

        let both_ways = down + pass_on();
        bytes += if number < TICKS_TO_CONNECT { 0 } else { both_ways };
    }

    assert!(client.is_connected() && undelivered == 0);
    bytes
}
