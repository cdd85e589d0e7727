//! Steps a session's core with what the network brings, and carries out its orders.

mod opening;

use std::{
    collections::{BTreeMap, VecDeque},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use quinn::Connection;
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    network::Signals,
    provider::{Finder, Provider, ServiceFeed},
    quic::{
        endpoint::Endpoint,
        lanes::{self, Link},
        tls::Tls,
    },
    shared::Shared,
    tunnel::Tunnel,
};
use crate::{
    base::{Identity, Random, SessionError, limits},
    link::{
        LinkEvent, LinkId, Listening, Order, Reach, Report, SocketRole, emulation_plan::Rules,
        provider::ProviderEvent,
    },
    protocol::relay::InternetSettings,
};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// When this is full, links stop reading, and QUIC's flow control slows their peers.
const INBOUND_QUEUE: usize = 64;
const SIGHTING_QUEUE: usize = 1024;
/// Timers are never exact. One that goes off this late shows a machine that is overloaded, or was asleep.
const LATE: Duration = Duration::from_millis(100);

/// What the driver's tasks tell it.
pub(super) enum Inbound {
    Accepted(SocketRole, Connection),
    Dialled(LinkId, Result<Connection, SessionError>),
    Link(LinkId, LinkEvent),
}

enum LinkState {
    Dialling(tokio::task::AbortHandle),
    Open(Link),
}

pub(super) struct Driver {
    shared: Arc<Shared>,
    signals: Arc<Signals>,
    provider: Box<dyn Provider>,
    identity: Identity,
    tls: Tls,
    /// Only a simulation seeds QUIC.
    simulated: bool,
    random: Random,
    endpoints: BTreeMap<SocketRole, Endpoint>,
    links: BTreeMap<LinkId, (SocketRole, LinkState)>,
    closing: JoinSet<()>,
    rules: Rules,
    internet: InternetSettings,
    /// A host's socket that waits to be reachable from the internet, until this time.
    opening: Option<(Listening, Duration)>,
    tunnel: Tunnel,
    accepted: u64,
    reports: VecDeque<Report>,
    inbound: (mpsc::Sender<Inbound>, mpsc::Receiver<Inbound>),
    sightings: (mpsc::Sender<Report>, mpsc::Receiver<Report>),
    sample_at: Duration,
}

impl Driver {
    pub fn new(
        shared: &Arc<Shared>,
        signals: &Arc<Signals>,
        provider: Box<dyn Provider>,
        simulated: bool,
    ) -> Result<Self, SessionError> {
        let mut core = shared.lock();
        let identity = core.context.settings.identity.clone();
        let seed = core.context.random.next_u64();
        let unusable = |error| {
            SessionError::Unavailable(format!("The player's key cannot be used: {error}.").into())
        };

        Ok(Self {
            shared: shared.clone(),
            signals: signals.clone(),
            provider,
            tls: Tls::new(&identity, core.context.settings.logs_tls_keys).map_err(unusable)?,
            identity,
            simulated,
            random: Random::new(seed, "driver"),
            endpoints: BTreeMap::new(),
            links: BTreeMap::new(),
            closing: JoinSet::new(),
            rules: Rules::default(),
            internet: InternetSettings::default(),
            opening: None,
            tunnel: signals.tunnel.clone(),
            accepted: 0,
            reports: VecDeque::new(),
            inbound: mpsc::channel(INBOUND_QUEUE),
            sightings: mpsc::channel(SIGHTING_QUEUE),
            sample_at: Duration::ZERO,
        })
    }

    pub async fn run(mut self) {
        let game = self.shared.lock().context.game.manifest().clone();
        self.provider.start(&game, ServiceFeed(self.sightings.0.clone()));
        loop {
            // Read first, so that the orders of a session that is being dropped are carried out.
            let stopping = self.signals.stop.load(Relaxed);
            let deadline = self.step();
            if stopping {
                break;
            }

            if self.reports.is_empty() {
                self.wait(deadline).await;
            }
        }

        self.provider.stop_search();
        for role in
            [SocketRole::Host, SocketRole::Guest, SocketRole::Discovery, SocketRole::Presence]
        {
            self.release(role);
        }

        self.inbound.1.close();
        self.tunnel.shut_down();
        while self.closing.join_next().await.is_some() {}

        let last = self.last_reading();
        self.shared.step(|core| {
            for report in last {
                core.handle(report);
            }
        });
    }

    fn step(&mut self) -> Option<Duration> {
        self.sample();
        let reports = std::mem::take(&mut self.reports);
        let (orders, deadline) = self.shared.step(|core| {
            let work = AssertUnwindSafe(|| {
                for report in reports {
                    core.step(|core| core.handle(report));
                }
                core.advance();
            });
            if catch_unwind(work).is_err() {
                core.abandon();
            }
            (core.online.orders.take(), core.deadline())
        });

        for order in orders {
            self.execute(order);
        }

        deadline.into_iter().chain(self.session_endpoints().next().map(|_| self.sample_at)).min()
    }

    fn session_endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        let endpoints = self.endpoints.iter().filter(|(role, _)| role.is_of_the_session());
        endpoints.map(|(_, endpoint)| endpoint)
    }

    async fn wait(&mut self, deadline: Option<Duration>) {
        let began = self.shared.clock.now();
        let time = deadline.map_or(Duration::from_secs(3600), |at| at.saturating_sub(began));
        tokio::select! {
            biased;
            Some(inbound) = self.inbound.1.recv() => self.take(inbound),
            Some(report) = self.sightings.1.recv() => match report {
                Report::Reach(SocketRole::Host, reach) if self.opening.is_some() => self.finish_opening(reach),
                report => self.reports.push_back(report),
            },
            Some(_) = self.closing.join_next() => self.report_if_released(),
            () = self.signals.wake.notified() => {}
            () = tokio::time::sleep(time) => {}
        }

        let late = self.shared.clock.now().saturating_sub(began + time);
        if late >= LATE && self.session_endpoints().next().is_some() {
            self.reports.push_front(Report::WokeLate(late));
        }

        // What came together is answered together, in fewer packets.
        while let Ok(inbound) = self.inbound.1.try_recv() {
            self.take(inbound);
        }
    }

    fn sample(&mut self) {
        let now = self.shared.clock.now();
        if now < self.sample_at {
            return;
        }

        self.sample_at = now + SAMPLE_INTERVAL;
        if self.opening.as_ref().is_some_and(|(_, until)| now >= *until) {
            self.finish_opening(Reach::default());
        }

        for endpoint in self.endpoints.values_mut() {
            endpoint.forget_finished_tasks();
        }

        for endpoint in self.session_endpoints() {
            endpoint.metered_socket.count_held();
            endpoint.carrier.count_own_bytes();
        }
        if self.session_endpoints().next().is_some() {
            self.reports.extend(self.tunnel.read());
            self.reports.push_back(Report::Socket(self.signals.meter.read()));
        }

        for (&id, link) in &self.links {
            if let (role, LinkState::Open(link)) = link
                && let Some(endpoint) = self.endpoints.get(role)
            {
                self.reports.extend(link.measure(endpoint).map(|event| Report::Link(id, event)));
            }
        }
    }

    fn take(&mut self, inbound: Inbound) {
        match inbound {
            Inbound::Accepted(role, connection) if self.endpoints.contains_key(&role) => {
                self.accepted += 1;
                let id =
                    if role == SocketRole::Host { LinkId::Accepted } else { LinkId::Neighbour };
                self.adopt(id(self.accepted), role, connection, limits::GUEST_FRAME_BYTES);
            }
            Inbound::Accepted(..) => {}
            Inbound::Dialled(id, result) => match (self.links.remove(&id), result) {
                (Some((SocketRole::Guest, _)), Ok(connection)) => {
                    self.adopt(id, SocketRole::Guest, connection, limits::HOST_FRAME_BYTES);
                }
                (Some((role, _)), Ok(connection)) => {
                    self.adopt(id, role, connection, limits::BEACON_FRAME_BYTES);
                }
                (Some(_), Err(error)) => {
                    self.reports.push_back(Report::Link(id, LinkEvent::Closed(error)));
                }
                (None, _) => {}
            },
            Inbound::Link(id, event) if self.links.contains_key(&id) => {
                match &event {
                    LinkEvent::Closed(_) => {
                        if let Some((_, LinkState::Open(link))) = self.links.remove(&id) {
                            let address = link.connection.remote_address();
                            let reason = link.connection.close_reason();
                            tracing::debug!(link = ?id, %address, ?reason, "a connection closed");
                        }
                    }
                    #[cfg(feature = "sim")]
                    LinkEvent::Message(_, bytes) => {
                        if let Some(tap) = self.signals.wiretap.get() {
                            tap(bytes);
                        }
                    }
                    _ => {}
                }
                self.reports.push_back(Report::Link(id, event));
            }
            Inbound::Link(..) => {}
        }
    }

    fn adopt(&mut self, id: LinkId, role: SocketRole, connection: Connection, frame_limit: usize) {
        let event = lanes::proven(&connection).map_or(
            LinkEvent::Closed(SessionError::ConnectionLost),
            |opened| {
                self.links.insert(
                    id,
                    (
                        role,
                        LinkState::Open(Link::start(
                            id,
                            connection,
                            frame_limit,
                            self.inbound.0.clone(),
                            self.tunnel.clone(),
                        )),
                    ),
                );
                LinkEvent::Opened(opened)
            },
        );
        self.reports.push_back(Report::Link(id, event));
    }

    fn execute(&mut self, order: Order) {
        match order {
            Order::Listen { port, borrowed, patience } => self.listen(port, borrowed, patience),
            Order::AwaitCode(place, lifetime) => {
                if let Some(endpoint) = self.endpoints.get(&SocketRole::Host) {
                    endpoint.carrier.await_code(&place, lifetime);
                }
            }
            // A simulation has no internet, and must not reach the real one.
            Order::Internet(_) if self.simulated => {}
            Order::Internet(settings) => {
                for endpoint in self.endpoints.values() {
                    endpoint.carrier.set_settings(&settings);
                }
                self.internet = settings;
            }
            Order::Dial { link, role, target, timeout } => {
                if let Err(error) = self.dial(link, role, target, timeout) {
                    self.reports.push_back(Report::Link(link, LinkEvent::Closed(error)));
                }
            }
            Order::Send(id, lane, message) => {
                if let Some((_, LinkState::Open(link))) = self.links.get_mut(&id)
                    && let Err(how) = link.send(lane, message)
                {
                    self.reports.push_back(Report::Link(id, LinkEvent::Misbehaved(how)));
                }
            }
            Order::Farewell(id, last) => self.end_link(id, Some(last)),
            Order::Abort(id) => self.end_link(id, None),
            Order::Release => {
                self.release(SocketRole::Host);
                self.release(SocketRole::Guest);
                self.report_if_released();
            }
            Order::Close(role) => self.release(role),
            Order::Search(true) => {
                let started = self.provider.search(Finder::new(self.sightings.0.clone(), false));
                self.reports.extend(started.err().map(Report::ProviderFailed));
            }
            Order::Search(false) => self.provider.stop_search(),
            Order::Presence(true) => {
                let result = self.meet();
                self.report_trouble(result);
            }
            Order::Presence(false) => self.release(SocketRole::Presence),
            Order::Describe(status) => self.provider.describe(&status),
            Order::Invite(friend, invite) => {
                let result = self.provider.invite(friend, &invite);
                self.report_trouble(result);
            }

            Order::Ports(order) => self.tunnel.execute(order, |id| match self.links.get(&id) {
                Some((_, LinkState::Open(link))) => Some(link.connection.clone()),
                _ => None,
            }),
            Order::Emulate(rules) => {
                for endpoint in self.session_endpoints() {
                    endpoint.metered_socket.set_rules(rules.clone());
                }
                self.rules = rules;
            }
        }
    }

    fn report_trouble(&mut self, result: Result<(), SessionError>) {
        self.reports
            .extend(result.err().map(|error| Report::Service(ProviderEvent::Trouble(error))));
    }

    fn end_link(&mut self, id: LinkId, last: Option<bytes::Bytes>) {
        let Some((role, state)) = self.links.remove(&id) else { return };
        match (state, last.zip(self.endpoints.get_mut(&role))) {
            (LinkState::Dialling(task), _) => task.abort(),
            (LinkState::Open(link), Some((last, endpoint))) => {
                drop(endpoint.farewells.spawn(link.farewell(last)));
            }
            (LinkState::Open(link), None) => link.abort(),
        }

        // The next search then binds afresh, to whatever addresses the machine has by then.
        if role == SocketRole::Discovery && self.links.values().all(|(other, _)| *other != role) {
            self.release(role);
        }
    }

    fn release(&mut self, role: SocketRole) {
        match role {
            SocketRole::Host => {
                self.opening = None;
                self.provider.withdraw();
            }
            SocketRole::Presence => self.provider.part(),
            SocketRole::Guest | SocketRole::Discovery => {}
        }

        self.links.retain(|_, (other, _)| *other != role);
        if let Some(endpoint) = self.endpoints.remove(&role) {
            self.closing.spawn(endpoint.close());
        }
    }

    fn report_if_released(&mut self) {
        if self.closing.is_empty() {
            self.reports.extend(self.last_reading());
            self.reports.push_back(Report::Released);
        }
    }

    /// The packets of a socket's last moments, so that the trace has every one.
    fn last_reading(&self) -> Vec<Report> {
        let socket = Some(self.signals.meter.read()).filter(|flows| !flows.is_empty());
        self.tunnel.read().into_iter().chain(socket.map(Report::Socket)).collect()
    }
}
