//! The Epic Online Services provider: lobbies to find sessions, and QUIC over its peer-to-peer packets.

mod backoff;
mod friend_search;
mod lobbies;
mod own_lobby;
mod packets;
mod sdk;
mod setup;
mod worker;

use std::{
    sync::{
        Arc,
        mpsc::{self, SyncSender},
    },
    thread::JoinHandle,
    time::Duration,
};

use parking_lot::{Mutex, MutexGuard};

use super::{EosSettings, Finder, PacketSocket, Provider, ServiceFeed, multi_socket::MultiSocket};
use crate::{
    base::{PlayerKey, SessionError, Text},
    game::Manifest,
    link::provider::{PortChoice, Status},
    protocol::{account::Account, invite::Invite},
};
use setup::{Setup, unavailable};

const SIGN_IN_PATIENCE: Duration = Duration::from_secs(15);
const WAITING_ORDERS: usize = 4096;

enum Order {
    Start(Text, ServiceFeed),
    SignIn,
    Send(Account, u8, Vec<u8>),
    Advertise(Option<PlayerKey>),
    Search(Option<Finder>),
    Describe(Box<Status>),
    Invite(Account),
    Stop,
}

struct EosState {
    /// Who is signed in, or why nobody is.
    account: Result<Account, String>,
    ports: packets::Ports,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<EosState>>, SyncSender<Order>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, EosState> {
        self.0.lock()
    }

    /// Returns whether it was taken. A packet is dropped where anything else would wait its turn.
    fn order(&self, order: Order) -> bool {
        if matches!(order, Order::Send(..)) {
            self.1.try_send(order).is_ok()
        } else {
            self.1.send(order).is_ok()
        }
    }
}

/// Finds, invites and reaches players through Epic Online Services, whose relays cross NAT.
///
/// It has never run against Epic's service: see `docs/eos.md`.
pub struct Eos {
    shared: Shared,
    beside: Option<Box<dyn Provider>>,
    worker: Option<JoinHandle<()>>,
}

impl Eos {
    /// Loads the SDK and signs in under this name, waiting up to 15 s for that.
    ///
    /// It fails, as `unavailable`, only if the library or a setting is missing or unusable. If the
    /// sign-in fails, each request fails as `not_signed_in` and sets off another try.
    pub fn connect(settings: &EosSettings, player: &str) -> Result<Self, SessionError> {
        let mut setup = Setup::new(settings, player)?;
        let state = Arc::new(Mutex::new(EosState {
            account: Err("it has not answered yet".into()),
            ports: packets::Ports::default(),
        }));

        let (orders, waiting) = mpsc::sync_channel(WAITING_ORDERS);
        let (answer, answered) = mpsc::sync_channel(1);
        let shared = Shared(state.clone(), orders);
        let friends = std::mem::take(&mut setup.friends);
        let work = move || match sdk::Sdk::start(setup) {
            Ok(sdk) => worker::Worker::new(sdk, friends, &state).run(&waiting, &answer),
            Err(why) => _ = answer.send(Err(why)),
        };

        let worker = std::thread::Builder::new()
            .name("partyline-eos".into())
            .spawn(work)
            .map_err(unavailable)?;

        answered.recv_timeout(SIGN_IN_PATIENCE).unwrap_or(Ok(())).map_err(unavailable)?;
        Ok(Self { shared, beside: None, worker: Some(worker) })
    }

    /// Uses another provider at the same time, such as [`Lan`](super::Lan). A session is then on both.
    pub fn beside(mut self, other: impl Provider) -> Self {
        self.beside = Some(Box::new(other));
        self
    }

    /// Has the SDK shut down when this is dropped, as Epic asks of a program before it exits. The SDK
    /// cannot be started again, so every later [`connect`](Self::connect) in this process fails.
    pub fn last_in_process(self) -> Self {
        sdk::process().is_ending = true;
        self
    }

    /// The player's product user id, which friends list as 32 hexadecimal digits.
    pub fn account(&self) -> Result<Account, SessionError> {
        self.shared.lock().account.clone().map_err(|why| {
            SessionError::NotSignedIn(format!("Epic Online Services ({why})").into())
        })
    }

    fn require_account(&self) -> Result<Account, SessionError> {
        self.account().inspect_err(|_| _ = self.shared.order(Order::SignIn))
    }
}

impl Provider for Eos {
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError> {
        let service = packets::Socket::open(&self.shared, self.require_account()?)
            .ok_or_else(|| unavailable("too many sockets are open"))?;
        Ok(Box::new(MultiSocket {
            service,
            carries: |address| Account::at(address).is_some(),
            other: self.beside.as_mut().map(|other| other.open(port)).transpose()?,
        }))
    }

    fn advertise(&mut self, key: PlayerKey, port: u16) -> Result<(), SessionError> {
        self.shared.lock().ports.listen();
        self.shared.order(Order::Advertise(Some(key)));
        self.beside.iter_mut().try_for_each(|other| other.advertise(key, port))
    }

    fn withdraw(&mut self) {
        self.shared.order(Order::Advertise(None));
        if let Some(other) = &mut self.beside {
            other.withdraw();
        }
    }

    fn search(&mut self, finder: Finder) -> Result<(), SessionError> {
        self.shared.order(Order::Search(Some(finder.clone())));
        self.require_account()?;
        self.beside.iter_mut().try_for_each(|other| other.search(finder.clone()))
    }

    fn stop_search(&mut self) {
        self.shared.order(Order::Search(None));
        if let Some(other) = &mut self.beside {
            other.stop_search();
        }
    }

    fn meet(&mut self, key: PlayerKey, port: u16, finder: Finder) -> Result<(), SessionError> {
        self.beside.iter_mut().try_for_each(|other| other.meet(key, port, finder.clone()))
    }

    fn part(&mut self) {
        if let Some(other) = &mut self.beside {
            other.part();
        }
    }

    fn start(&mut self, game: &Manifest, feed: ServiceFeed) {
        self.shared.order(Order::Start(game.game_id.clone(), feed));
    }

    fn describe(&mut self, status: &Status) {
        self.shared.order(Order::Describe(Box::new(status.clone())));
    }

    fn invite(&mut self, friend: Option<Account>, _: &Invite) -> Result<(), SessionError> {
        self.shared
            .order(Order::Invite(friend.ok_or_else(|| unavailable("it has no invite screen"))?));
        Ok(())
    }
}

impl Drop for Eos {
    fn drop(&mut self) {
        self.shared.order(Order::Stop);
        if let Some(worker) = self.worker.take() {
            worker.join().ok();
        }
    }
}
