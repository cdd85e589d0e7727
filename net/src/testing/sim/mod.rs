//! Whole sessions in one thread, on a virtual clock, over the real stack with QUIC included.
//!
//! The same seed gives the same run, and a minute takes a fraction of a second. Use a
//! [`Simulation`] to script a test of your own, or a [`Scenario`] to have bots play your game
//! while faults strike and independent checks watch.
//!
//! ```
//! use partyline_net::{sim::Simulation, *};
//!
//! let game = Game::builder("demo", "1").build()?;
//! let sim = Simulation::new(7);
//! let (here, there) = (sim.machine("Ash"), sim.machine("Bo"));
//! let (host, guest) = (here.launch(&game), there.launch(&game));
//! host.host(HostOptions::default())?;
//! guest.quick_join(None, None, JoinOptions::default())?;
//! assert!(sim.run_until(5.0, || guest.snapshot().state == State::Connected));
//!
//! there.cut();
//! assert!(sim.run_until(10.0, || guest.snapshot().state == State::Reconnecting));
//! there.heal();
//! assert!(sim.run_until(5.0, || guest.snapshot().state == State::Connected));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
#[cfg(test)]
mod bad_peers;
mod battles;
mod checks;
mod faults;
mod loopback;
mod memory;
mod programs;
mod report;
mod run;
mod scenario;
mod steam;
#[cfg(test)]
mod tunnel_tests;

use std::{cell::Cell, net::IpAddr, sync::Arc, time::Duration};

use tokio::runtime::{Handle, Runtime};

use crate::{
    base::{Identity, Random},
    core::Settings,
    game::Game,
    io::{Clock, emulator::Emulator, metered_socket::MeteredSocket, provider::Provider},
    link::{emulation_plan::Plan, provider::PortChoice},
    protocol::emulation::Emulation,
    session::Session,
    trace::{Direction, Record},
};
use memory::{MemoryNetwork, MemoryProvider};

pub use checks::{Breach, Check};
pub use report::{BattleCounts, CommandCounts, PartyCounts, Report, TunnelCounts};
pub use scenario::{Planted, Scenario};
pub use steam::SteamDouble;

/// A network in memory, the machines on it, and their clock.
pub struct Simulation {
    runtime: Runtime,
    clock: Clock,
    network: MemoryNetwork,
    seed: u64,
}

impl Simulation {
    /// An empty network. Time stands still except in [`run`](Self::run).
    pub fn new(seed: u64) -> Self {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("a runtime without I/O needs nothing that can fail");
        Self {
            clock: Clock::of(runtime.handle()),
            runtime,
            network: MemoryNetwork::default(),
            seed,
        }
    }

    /// Adds a machine with an address of its own, and a player with this name and a lasting key.
    pub fn machine(&self, name: &str) -> Machine {
        let number = self.network.add_machine();
        let mut random = Random::new(self.seed, &format!("machine {number}"));
        let settings =
            Settings { identity: Identity::from_secret(random.bytes()), ..Settings::new(name) };
        let runtime = self.runtime.handle().clone();
        let network = self.network.clone();

        Machine {
            settings,
            number,
            runtime,
            network,
            loopback: Default::default(),
            next_seed: Cell::new(random.next_u64()),
        }
    }

    /// The time since the simulation began.
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// Lets this many seconds pass.
    pub fn run(&self, seconds: f64) {
        self.runtime.block_on(async { tokio::time::sleep(Duration::from_secs_f64(seconds)).await });
    }

    /// Runs a task on the virtual clock, for the benchmarks' baselines.
    #[doc(hidden)]
    pub fn block_on<T>(&self, task: impl Future<Output = T>) -> T {
        self.runtime.block_on(task)
    }

    /// Lets time pass until `done`, which is asked every 10 ms. Returns false if `seconds` pass first.
    #[must_use]
    pub fn run_until(&self, seconds: f64, mut done: impl FnMut() -> bool) -> bool {
        let until = self.now() + Duration::from_secs_f64(seconds);
        while !done() {
            if self.now() >= until {
                return false;
            }
            self.run(0.01);
        }
        true
    }
}

/// One simulated computer.
pub struct Machine {
    /// What the next [`launch`](Self::launch) starts with.
    pub settings: Settings,
    number: usize,
    runtime: Handle,
    network: MemoryNetwork,
    loopback: Arc<loopback::MemoryLoopback>,
    next_seed: Cell<u64>,
}

impl Machine {
    /// Starts the game on this machine.
    pub fn launch(&self, game: &Game) -> Session {
        self.launch_on(game, self.lan())
    }

    /// The simulated network, as this machine's provider.
    pub fn lan(&self) -> impl Provider + use<> {
        MemoryProvider::new(self.network.clone(), self.number)
    }

    /// Starts the game on this machine's clock, with another provider.
    pub fn launch_on(&self, game: &Game, provider: impl Provider) -> Session {
        let seed = self.next_seed.replace(self.next_seed.get().wrapping_add(1));
        let session =
            Session::assemble(game, self.settings.clone(), seed, Clock::of(&self.runtime));

        session.network.tunnel().set_loopback(self.loopback.clone());
        session.network.start_on(&self.runtime, &session.shared, Box::new(provider));
        session
    }

    /// A socket for plain quinn with the emulator under it, so that a benchmark's baseline meets
    /// the same network as a session. Call it inside [`Simulation::block_on`].
    #[doc(hidden)]
    pub fn quic_socket(&self, link: Emulation) -> Arc<dyn quinn::AsyncUdpSocket> {
        let clock = Clock::of(&self.runtime);
        let mut plan = Plan::default();
        plan.set(link, clock.now());
        let emulator = Emulator::new(plan.for_links([]), self.next_seed.get());

        let socket = self.lan().open(PortChoice::Any).expect("a machine has many ports");
        Arc::new(MeteredSocket::new(socket, emulator, Arc::default(), clock))
    }

    /// Ends a session as a killed process would: with no save and no farewell.
    pub fn crash(&self, session: Session) {
        session.network.kill();
        session.shared.lock().hosted = None;
    }

    /// Its IP address.
    pub fn address(&self) -> IpAddr {
        self.network.address_of(self.number)
    }

    /// Gives it a new IP address, as moving to another access point would.
    pub fn change_address(&self) {
        self.network.readdress(self.number);
    }

    /// Drops every packet to and from it.
    pub fn cut(&self) {
        self.network.block(self.number, &[Direction::Sent, Direction::Received]);
    }

    /// Drops the packets that it sends, or those that it would receive.
    pub fn cut_one_way(&self, direction: Direction) {
        self.network.block(self.number, &[direction]);
    }

    /// The packets and the bytes that its sockets have sent and received, as the network counted them.
    pub fn carried(&self) -> (u64, u64) {
        self.network.carried(self.number)
    }

    /// Ends a cut.
    pub fn heal(&self) {
        self.network.block(self.number, &[]);
    }
}

/// Flips a bit in a guest's copy of a section, as bad memory would. Returns whether it has one.
pub fn corrupt_section(guest: &Session, name: &str) -> bool {
    guest.act(|core| core.corrupt_section(name))
}

/// Adds records to a session's trace as the session itself does, to measure that or to test a reader.
#[doc(hidden)]
pub fn append_to_trace(session: &Session, records: impl IntoIterator<Item = Record>) {
    for record in records {
        session.trace.append(record);
    }
}

/// Frees all that a session's trace holds, to measure the rest of its memory.
#[doc(hidden)]
pub fn empty_trace(session: &Session) {
    let now = session.shared.lock().context.now;
    let trace = &session.trace;

    // A trace that starts again keeps the end of the one before.
    for _ in 0..2 {
        trace.restart(trace.viewpoint(), trace.manifest(), now);
    }
}

/// Lets virtual time pass inside a game's tick, as slow code would. Every machine waits meanwhile.
///
/// # Panics
///
/// If it is not called by a [`Simulation`] that is running.
pub fn spend(time: Duration) {
    // The clock moves on the first poll, and the rest of the future only yields.
    let advance = std::pin::pin!(tokio::time::advance(time));
    _ = advance.poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
}
