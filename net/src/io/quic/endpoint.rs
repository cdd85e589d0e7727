//! One socket with QUIC on it, and accepting connections there.

use std::{collections::BTreeMap, net::SocketAddr, sync::Arc, time::Duration};

use quinn::{Connection, EndpointConfig, ServerConfig, TokioRuntime};
use tokio::{sync::mpsc, task::JoinSet, time::timeout};

use crate::{
    base::{OrLog, Path, SessionError, limits, path::is_iroh_alias, rate_limit::Origin},
    io::{driver::Inbound, internet::Carrier, metered_socket::MeteredSocket},
    link::SocketRole,
    protocol::{account::Account, address::Lan},
};

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// Past this many handshakes at once, a caller must first prove that its address is its own.
const UNPROVEN_HANDSHAKES: usize = 8;
/// Enough for the last packets to leave, through the emulator too.
const LINGER: Duration = Duration::from_millis(300);

pub(in crate::io) struct Endpoint {
    pub quic: quinn::Endpoint,
    pub metered_socket: Arc<MeteredSocket>,
    pub carrier: Arc<Carrier>,
    lan: Lan,
    /// Accepting and dialling, which end with the endpoint.
    pub tasks: JoinSet<()>,
    /// Links that are saying goodbye, which it waits for.
    pub farewells: JoinSet<()>,
}

impl Endpoint {
    pub fn new(
        metered_socket: MeteredSocket,
        carrier: Arc<Carrier>,
        lan: Lan,
        config: EndpointConfig,
        server: Option<ServerConfig>,
    ) -> Result<Self, SessionError> {
        let metered_socket = Arc::new(metered_socket);
        let quic = quinn::Endpoint::new_with_abstract_socket(
            config,
            server,
            metered_socket.clone(),
            Arc::new(TokioRuntime),
        )
        .map_err(|error| {
            SessionError::Unavailable(format!("The network could not be started: {error}.").into())
        })?;
        Ok(Self {
            quic,
            metered_socket,
            carrier,
            lan,
            tasks: JoinSet::new(),
            farewells: JoinSet::new(),
        })
    }

    pub fn path_to(&self, address: SocketAddr) -> Path {
        match Account::at(address) {
            Some(account) => account.path(),
            None if is_iroh_alias(address) => self.carrier.path(address).unwrap_or(Path::Relay),
            None if self.lan.contains(address) => Path::Lan,
            None => Path::Direct,
        }
    }

    pub fn forget_finished_tasks(&mut self) {
        while self.tasks.try_join_next().or_else(|| self.farewells.try_join_next()).is_some() {}
    }

    pub async fn close(mut self) {
        self.tasks.abort_all();
        while self.farewells.join_next().await.is_some() {}
        self.quic.close(0u8.into(), b"");
        timeout(LINGER, self.quic.wait_idle()).await.ok();
        self.carrier.close().await;
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.metered_socket.shut();
        self.carrier.abort();
        self.quic.close(0u8.into(), b"");
    }
}

async fn finish_handshake(incoming: quinn::Incoming) -> Option<Connection> {
    let address = incoming.remote_address();
    let result = timeout(HANDSHAKE_TIME, incoming).await;
    result
        .unwrap_or(Err(quinn::ConnectionError::TimedOut))
        .inspect_err(|error| tracing::debug!(%address, "a TLS handshake failed: {error}"))
        .ok()
}

pub(crate) async fn accept(
    endpoint: quinn::Endpoint,
    role: SocketRole,
    inbound: mpsc::Sender<Inbound>,
) {
    let mut handshakes: JoinSet<(Origin, Option<Connection>)> = JoinSet::new();
    let mut running: BTreeMap<Origin, usize> = BTreeMap::new();
    loop {
        tokio::select! {
            biased;
            Some(Ok((origin, connection))) = handshakes.join_next() => {
                running.entry(origin).and_modify(|count| *count -= 1);
                running.retain(|_, count| *count > 0);
                if let Some(connection) = connection {
                    inbound.send(Inbound::Accepted(role, connection)).await.ok();
                }
            }
            incoming = endpoint.accept() => {
                let Some(incoming) = incoming else { return };
                let origin = Origin::of(incoming.remote_address());
                let from_there = running.get(&origin).copied().unwrap_or(0);
                if handshakes.len() >= UNPROVEN_HANDSHAKES && !incoming.remote_address_validated() {
                    incoming.retry().or_log("have a caller prove its address");
                } else if handshakes.len() >= limits::PENDING_CONNECTIONS
                    || from_there >= limits::PENDING_CONNECTIONS_PER_ADDRESS
                {
                    let address = incoming.remote_address();
                    tracing::debug!(%address, "refused: too many handshakes");
                    incoming.refuse();
                } else {
                    running.insert(origin, from_there + 1);
                    handshakes.spawn(async move { (origin, finish_handshake(incoming).await) });
                }
            }
        }
    }
}
