//! The tunnel on the virtual clock, with the test playing the programs at both ends. Nothing is sent twice.

mod links;
mod ports;
mod private_lan;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use super::{Machine, Simulation, loopback::MemoryInterface};
use crate::{
    core::{
        State,
        options::{HostOptions, JoinOptions},
    },
    game::{Game, Protocol},
    io::tunnel::loopback::{Datagrams, Listener, Loopback, Packets, Stream, address_of},
    protocol::target::Target,
    session::Session,
    trace::DropCause,
};

const GAME_PORT: u16 = 5000;

struct Player {
    machine: Machine,
    session: Session,
}

impl Player {
    fn udp(&self, port: u16) -> Arc<dyn Datagrams> {
        self.machine.loopback.bind_udp(address_of(port)).unwrap()
    }

    fn listen(&self, name: &str) -> SocketAddr {
        self.session.listen_for_port(name, 0).unwrap()
    }

    /// Gives the programs' end of the interface.
    fn join_lan(&self) -> Arc<MemoryInterface> {
        let [tunnels_end, own_end] = MemoryInterface::pair();
        let slot = self.session.snapshot().slot.unwrap();
        self.session.join_lan_by(tunnels_end, slot, &[("udp", GAME_PORT)]).unwrap();
        own_end
    }

    fn dropped(&self, cause: DropCause) -> u64 {
        self.session.port_activity().dropped.get(&cause).copied().unwrap_or(0)
    }

    fn cut_for(&self, sim: &Simulation, seconds: f64) {
        self.machine.cut();
        sim.run(seconds);
        self.machine.heal();
        assert!(sim.run_until(10.0, || self.session.snapshot().state == State::Connected));
        sim.run(1.0);
    }
}

/// A host that forwards both ports, and its guests.
fn party<const N: usize>(sim: &Simulation, link: &str) -> [Player; N] {
    let game =
        Game::builder("tunnelled", "1").port("udp", Protocol::Udp).port("tcp", Protocol::Tcp);
    let game = game.build().unwrap();
    let players: [Player; N] = std::array::from_fn(|number| {
        let machine = sim.machine(&format!("Player {number}"));
        Player { session: machine.launch(&game), machine }
    });

    let host = &players[0];
    host.session.host(HostOptions::default()).unwrap();
    sim.run(0.1);
    for name in ["udp", "tcp"] {
        host.session.forward_port(name, GAME_PORT).unwrap();
    }

    for guest in &players[1..] {
        let target: Target = host.machine.address().to_string().parse().unwrap();
        guest.session.emulate(link.parse().unwrap()).unwrap();
        guest.session.join(target, JoinOptions::default()).unwrap();
        assert!(sim.run_until(15.0, || guest.session.snapshot().state == State::Connected));
    }
    sim.run(2.0);
    players
}

/// All that is waiting.
fn received<S>(source: &dyn Packets<S>) -> Vec<(Vec<u8>, S)> {
    let mut buffer = vec![0; 1 << 16];
    let mut packets = Vec::new();
    while let Ok((length, from)) = source.try_receive(&mut buffer) {
        packets.push((buffer[..length].into(), from));
    }
    packets
}

/// Gives none if the task has not ended in this time.
fn within<T>(sim: &Simulation, seconds: u64, task: impl Future<Output = T>) -> Option<T> {
    sim.block_on(async { tokio::time::timeout(Duration::from_secs(seconds), task).await.ok() })
}

fn call(sim: &Simulation, guest: &Player, to: SocketAddr) -> Box<dyn Stream> {
    sim.block_on(guest.machine.loopback.connect_tcp(address_of(0), to)).unwrap()
}

fn accept(sim: &Simulation, server: &mut Box<dyn Listener>) -> Option<Box<dyn Stream>> {
    within(sim, 3, std::future::poll_fn(|context| server.poll_accept(context))).map(Result::unwrap)
}
