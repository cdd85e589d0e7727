//! The provider for the internet. It carries our packets in iroh's datagrams, and iroh finds the
//! way: through a relay at first, and straight to the other machine where the routers allow.
//!
//! Each socket has a carrier of its own. A carrier listens at a key that lasts, and dials from
//! throwaway keys, one for each relay that it calls through. So a call tells nobody where the caller
//! listens, and a friend's relay never becomes this player's own.

pub(crate) mod doctor;
mod endpoint;
mod far_friends;
mod listener;
mod peer;
mod relay_link;
mod relays;
#[cfg(feature = "relay-server")]
pub(crate) mod server;

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use iroh::{Endpoint, EndpointAddr, EndpointId, TransportAddr, endpoint::Connection};
use parking_lot::Mutex;
use tokio::{
    sync::{OnceCell, mpsc},
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep, timeout},
};

use super::{
    meter::Meter,
    provider::{
        PacketSocket, Route,
        multi_socket::{Arrivals, MultiSocket},
    },
};
use crate::{
    base::{
        Identity, InternetError, Path, SessionError, limits,
        path::{iroh_alias, is_iroh_alias},
    },
    link::{Reach, Report, SocketRole},
    protocol::{
        address::InternetAddress,
        relay::{InternetSettings, Relay, RelayChoice},
    },
};
use endpoint::{APPLICATION, Config};
use far_friends::FarFriends;
use peer::Peer;

/// QUIC waits ever longer between tries, so a new call notices sooner that a host is back.
const CALL_TIME: Duration = Duration::from_secs(3);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(500);
/// For telling peers and the relay, and giving a mapped port back.
const CLOSING_TIME: Duration = Duration::from_millis(500);

/// Most calls are through by then, and need no search for a cause.
const TIME_BEFORE_A_SEARCH: Duration = Duration::from_secs(1);
/// How long a host has to answer, once the way to it is known to work.
const TIME_FOR_THE_HOST: Duration = Duration::from_millis(2500);
/// Past this many, those that no call and no connection is using are let go.
const DIALLERS_KEPT: usize = 16;

/// The endpoint that calls through one set of relays.
type Dialler = Arc<OnceCell<Endpoint>>;

/// What a socket listens with.
struct Listening {
    identity: Identity,
    borrowed: RelayChoice,
    reports: mpsc::Sender<Report>,
    task: Option<AbortHandle>,
}

#[derive(Default)]
struct State {
    settings: InternetSettings,
    peers: BTreeMap<SocketAddr, Peer>,
    far_friends: FarFriends,
    aliases_given: u64,
    diallers: BTreeMap<Vec<Relay>, Dialler>,
    /// Those that listen. One that is dropped unclosed leaves its peers and its router waiting.
    listeners: Vec<Endpoint>,
    listening: Option<Listening>,
    code_task: Option<AbortHandle>,
    tasks: JoinSet<()>,
}

impl State {
    fn new_alias(&mut self) -> SocketAddr {
        self.aliases_given += 1;
        iroh_alias(self.aliases_given)
    }
}

pub(super) struct Carrier {
    role: SocketRole,
    meter: Option<Arc<Meter>>,
    state: Mutex<State>,
    arrivals: Mutex<Arrivals>,
}

impl Carrier {
    /// It opens nothing until it listens or connects.
    pub fn new(
        role: SocketRole,
        settings: &InternetSettings,
        meter: Option<Arc<Meter>>,
    ) -> Arc<Self> {
        let state = Mutex::new(State { settings: settings.clone(), ..State::default() });
        Arc::new(Self { role, meter, state, arrivals: Mutex::default() })
    }

    pub fn beside(self: &Arc<Self>, other: Box<dyn PacketSocket>) -> Box<dyn PacketSocket> {
        Box::new(MultiSocket {
            service: Socket(self.clone()),
            carries: is_iroh_alias,
            other: Some(other),
        })
    }

    fn config(&self, settings: &InternetSettings, relays: Vec<Relay>) -> Config {
        Config {
            relays,
            relay_only: settings.relay_only,
            maps_a_port: self.role.is_of_the_session(),
            interface: settings.interface.clone(),
        }
    }

    fn spawn(state: &mut State, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        while state.tasks.try_join_next().is_some() {}
        state.tasks.spawn(task)
    }

    /// Returns whether a [`Report::Reach`] will follow.
    pub fn listen(
        self: &Arc<Self>,
        player: &Identity,
        borrowed: RelayChoice,
        reports: mpsc::Sender<Report>,
    ) -> bool {
        let purpose = if self.role == SocketRole::Host { "iroh host" } else { "iroh presence" };
        let identity = Identity::from_secret(player.derive(purpose));
        let state = &mut *self.state.lock();
        state.listening = Some(Listening { identity, borrowed, reports, task: None });
        self.start_listener(state)
    }

    /// The relays that this socket listens at, or none if it does not listen.
    fn own_relays(&self, state: &State) -> Option<Vec<Relay>> {
        let choice = match &state.settings.relay {
            RelayChoice::Off => &state.listening.as_ref()?.borrowed,
            own => own,
        };
        let may_go_without = self.role == SocketRole::Host && *choice == RelayChoice::Direct;
        (choice.has_relays() || may_go_without).then(|| relays::named_by(choice))
    }

    fn start_listener(self: &Arc<Self>, state: &mut State) -> bool {
        let (Some(relays), Some(listening)) = (self.own_relays(state), &state.listening) else {
            return false;
        };

        let reports = listening.reports.clone();
        let role = self.role;
        let tell = move |reach| _ = reports.try_send(Report::Reach(role, reach));
        let config = self.config(&state.settings, relays);
        let identity = listening.identity.clone();
        let task = if role == SocketRole::Presence {
            let listening = far_friends::listen(self.clone(), state, &identity, config, tell);
            Self::spawn(state, listening)
        } else {
            Self::spawn(state, listener::run(self.clone(), identity, config, tell))
        };
        if let Some(listening) = &mut state.listening {
            listening.task = Some(task);
        }
        true
    }

    /// Whoever is connected through iroh has to connect again.
    pub fn set_settings(self: &Arc<Self>, settings: &InternetSettings) {
        let state = &mut *self.state.lock();
        state.settings = settings.clone();
        let listener = state.listening.as_mut().and_then(|listening| listening.task.take());
        for task in listener.into_iter().chain(state.code_task.take()) {
            task.abort();
        }

        let closing = close_all(state);
        Self::spawn(state, closing);
        if !self.start_listener(state)
            && let Some(listening) = &state.listening
        {
            listening.reports.try_send(Report::Reach(self.role, Reach::default())).ok();
        }
    }

    /// Anyone can work out a code's endpoint by trying, so it shows no address.
    pub fn await_code(self: &Arc<Self>, place: &Identity, lifetime: Duration) {
        let state = &mut *self.state.lock();
        let Some(relays) = self.own_relays(state) else { return };
        let config = Config { relay_only: true, ..self.config(&state.settings, relays) };

        let listener = listener::run(self.clone(), place.clone(), config, drop);
        let task = Self::spawn(state, async move { _ = timeout(lifetime, listener).await });
        if let Some(earlier) = state.code_task.replace(task) {
            earlier.abort();
        }
    }

    /// A host that shares this player's relays may have moved to any of them.
    fn relays_to_try(&self, address: &InternetAddress) -> Vec<Relay> {
        let own = relays::named_by(&self.state.lock().settings.relay);
        match &address.relay {
            Some(relay) if !own.contains(relay) => vec![relay.clone()],
            None if address.mapped.is_some() => Vec::new(),
            _ => own,
        }
    }

    /// Tries until it is cancelled. Gives the address that stands for the connection.
    pub async fn connect(
        self: &Arc<Self>,
        address: &InternetAddress,
    ) -> Result<SocketAddr, SessionError> {
        let id = EndpointId::from_bytes(&address.endpoint)
            .map_err(|_| SessionError::BadInvite("its address is not a key".into()))?;
        let relays = self.relays_to_try(address);
        let config = self.config(&self.state.lock().settings, relays);
        if self.role == SocketRole::Presence {
            config.check_all()?;
            return Ok(far_friends::call(self, id, config.relays));
        }

        let dialler = {
            let mut state = self.state.lock();
            if state.diallers.len() >= DIALLERS_KEPT {
                state.diallers.retain(|_, dialler| Arc::strong_count(dialler) > 1);
            }
            state.diallers.entry(config.relays.clone()).or_default().clone()
        };

        let endpoint = dialler.get_or_try_init(|| config.bind(None)).await?;
        let relayed = config.relays.iter().filter_map(relays::url).map(TransportAddr::Relay);
        let mapped = address.mapped.map(|mapped| TransportAddr::Ip(mapped.into()));
        let there =
            EndpointAddr::from_parts(id, relayed.chain(mapped.filter(|_| config.may_go_far())));

        loop {
            match timeout(CALL_TIME, endpoint.connect(there.clone(), APPLICATION)).await {
                Ok(Ok(connection)) => {
                    return self
                        .adopt(connection, Some(dialler.clone()))
                        .ok_or(SessionError::ConnectionLost);
                }
                Ok(Err(error)) => {
                    tracing::debug!("a call through iroh failed: {error:#}");
                    sleep(PAUSE_AFTER_REFUSAL).await;
                }
                Err(_) => tracing::debug!("a call through iroh got no answer"),
            }
        }
    }

    /// Runs beside a call, and ends once that has had its time. A relay says nothing of a host that is
    /// not there, and iroh nothing of a relay that fails.
    pub async fn explain_silence(&self, address: &InternetAddress) -> InternetError {
        // Most friends are offline, and nobody asks why.
        if self.role == SocketRole::Presence {
            std::future::pending::<()>().await;
        }
        sleep(TIME_BEFORE_A_SEARCH).await;

        let relays = self.relays_to_try(address);
        let config = self.config(&self.state.lock().settings, relays);
        let began = Instant::now();
        let (trouble, otherwise) = match address.mapped.filter(|_| config.may_go_far()) {
            Some(mapped) if relays::has_route_to(mapped) => (None, InternetError::HostSilent),
            Some(_) => return InternetError::Offline,
            None => (relays::find_trouble(&config).await, InternetError::HostOffline),
        };
        if let Some(trouble) = trouble {
            return trouble;
        }

        // The slower the relay was to reach, the slower the call may be.
        sleep(TIME_FOR_THE_HOST + 3 * began.elapsed()).await;
        otherwise
    }

    fn adopt(
        self: &Arc<Self>,
        connection: Connection,
        dialler: Option<Dialler>,
    ) -> Option<SocketAddr> {
        let state = &mut *self.state.lock();
        if state.peers.len() >= limits::IROH_CONNECTIONS {
            tracing::debug!("refused: too many connections through iroh");
            return None;
        }

        let alias = state.new_alias();
        state.peers.insert(alias, Peer::new(connection.clone(), dialler));
        Self::spawn(state, peer::receive(self.clone(), alias, connection));
        Some(alias)
    }

    pub async fn closed(&self, alias: SocketAddr) {
        // A relay passes on single packets, so there is nothing to close.
        if self.role == SocketRole::Presence {
            std::future::pending::<()>().await;
        }

        let connection = self.state.lock().peers.get(&alias).map(|peer| peer.connection.clone());
        if let Some(connection) = connection {
            connection.closed().await;
        }
    }

    pub fn path(&self, alias: SocketAddr) -> Option<Path> {
        self.state.lock().peers.get_mut(&alias).map(Peer::path)
    }

    /// Tells the meter what iroh has added to our packets since the last call.
    pub fn count_own_bytes(&self) {
        let Some(meter) = &self.meter else { return };
        for (alias, peer) in &mut self.state.lock().peers {
            peer.count_own_bytes(*alias, meter);
        }
    }

    pub async fn close(&self) {
        self.count_own_bytes();
        let closing = close_all(&mut self.state.lock());
        closing.await;
    }

    /// Its tasks hold it, so it is freed only after this.
    pub fn abort(&self) {
        let state = std::mem::take(&mut *self.state.lock());
        drop(state);
    }
}

fn close_all(state: &mut State) -> impl Future<Output = ()> + use<> {
    state.far_friends = FarFriends::default();
    let diallers = std::mem::take(&mut state.diallers).into_values();
    let endpoints: Vec<_> = diallers
        .filter_map(|dialler| dialler.get().cloned())
        .chain(state.listeners.drain(..))
        .collect();
    async move {
        if !endpoints.is_empty() {
            let closing = n0_future::join_all(endpoints.iter().map(Endpoint::close));
            timeout(CLOSING_TIME, closing).await.ok();
        }
    }
}

struct Socket(Arc<Carrier>);

impl PacketSocket for Socket {
    fn send(&self, route: Route, packet: &[u8]) -> io::Result<()> {
        let mut state = self.0.state.lock();
        if self.0.role == SocketRole::Presence {
            return state.far_friends.send(route.remote, packet);
        }
        state.peers.get_mut(&route.remote).ok_or(io::ErrorKind::NotConnected)?.send(packet)
    }

    fn poll_receive(
        &mut self,
        context: &mut Context,
        buffer: &mut [u8],
    ) -> Poll<io::Result<(usize, Route)>> {
        self.0.arrivals.lock().poll(context, buffer)
    }

    /// What iroh's datagrams hold on Ethernet. A larger packet would always be split.
    fn largest_packet(&self, _: SocketAddr) -> usize {
        1400
    }

    fn port(&self) -> u16 {
        0
    }

    fn addresses(&self) -> Vec<SocketAddr> {
        Vec::new()
    }
}
