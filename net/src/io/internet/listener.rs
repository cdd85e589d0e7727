//! Waiting for calls from the internet, and staying reachable.

use std::{
    net::{SocketAddr, SocketAddrV4},
    sync::Arc,
    time::Duration,
};

use iroh::{Endpoint, Watcher};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{CLOSING_TIME, Carrier, endpoint::Config, relays};
use crate::{
    base::{Identity, InternetError, limits},
    link::Reach,
    protocol::{
        address::{InternetAddress, is_private},
        relay::Relay,
    },
};

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// How long iroh is left to reach a relay before we look for the cause.
const TIME_TO_GET_ONLINE: Duration = Duration::from_secs(1);
const TIME_TO_MAP_A_PORT: Duration = Duration::from_secs(3);
/// By then a link that has heard nothing has ended.
const QUIET_FOR: Duration = Duration::from_secs(5);

/// Tells each change once.
pub(super) struct Teller<F> {
    told: Reach,
    tell: F,
}

impl<F: Fn(Reach)> Teller<F> {
    pub fn new(tell: F) -> Self {
        Self { told: Reach::default(), tell }
    }

    pub fn set(&mut self, reach: Reach) {
        if reach != self.told {
            tracing::debug!(?reach, "the way from the internet changed");
            self.told = reach.clone();
            (self.tell)(reach);
        }
    }
}

/// Takes the endpoint off the carrier's list when its task is cancelled.
struct Listed<'a>(&'a Carrier, Endpoint);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        let own = self.1.bound_sockets();
        let is_it = |other: &Endpoint| other.id() == self.1.id() && other.bound_sockets() == own;
        self.0.state.lock().listeners.retain(|other| !is_it(other));
    }
}

pub(super) async fn run(
    carrier: Arc<Carrier>,
    identity: Identity,
    config: Config,
    tell: impl Fn(Reach),
) {
    let mut teller = Teller::new(tell);
    loop {
        let Ok(endpoint) =
            config.bind(Some(&identity)).await.inspect_err(|error| tracing::debug!("{error}"))
        else {
            teller.set(Reach {
                address: None,
                trouble: config.check_all().err().or(Some(InternetError::Offline)),
            });
            sleep(QUIET_FOR).await;
            continue;
        };

        carrier.state.lock().listeners.push(endpoint.clone());
        let listed = Listed(&carrier, endpoint);
        tokio::select! {
            () = accept(&carrier, &listed.1) => return,
            () = stay_reachable(&carrier, &listed.1, &config, &mut teller) => {}
        }
        timeout(CLOSING_TIME / 5, listed.1.close()).await.ok();
    }
}

async fn accept(carrier: &Arc<Carrier>, endpoint: &Endpoint) {
    let mut handshakes = JoinSet::new();
    while let Some(incoming) = endpoint.accept().await {
        while handshakes.try_join_next().is_some() {}
        if handshakes.len() >= limits::PENDING_CONNECTIONS {
            incoming.refuse();
            continue;
        }

        let carrier = carrier.clone();
        handshakes.spawn(async move {
            match timeout(HANDSHAKE_TIME, incoming).await {
                Ok(Ok(connection)) => _ = carrier.adopt(connection, None),
                Ok(Err(error)) => tracing::debug!("a handshake through iroh failed: {error:#}"),
                Err(_) => tracing::debug!("a handshake through iroh was not finished"),
            }
        });
    }
}

fn connected_relay(endpoint: &Endpoint, config: &Config) -> Option<Relay> {
    let statuses = endpoint.home_relay_status().get();
    let home = statuses.iter().find(|status| status.is_connected())?.url();
    config.relays.iter().find(|relay| relays::url(relay).as_ref() == Some(home)).cloned()
}

/// Without a relay to ask, a public address is the machine's own or one that its router has mapped.
fn mapped_port(endpoint: &Endpoint) -> Option<SocketAddrV4> {
    endpoint.addr().ip_addrs().find_map(|address| match address {
        SocketAddr::V4(v4) if !is_private(address.ip()) => Some(*v4),
        _ => None,
    })
}

async fn wait_for_a_port(endpoint: &Endpoint) {
    let mut addresses = endpoint.watch_addr();
    let mapped =
        async { while mapped_port(endpoint).is_none() && addresses.updated().await.is_ok() {} };
    timeout(TIME_TO_MAP_A_PORT, mapped).await.ok();
}

/// Returns when a new endpoint would get back to the relay sooner than this one, which waits up to
/// half a minute between tries.
async fn stay_reachable(
    carrier: &Carrier,
    endpoint: &Endpoint,
    config: &Config,
    teller: &mut Teller<impl Fn(Reach)>,
) {
    let at = |relay, mapped| InternetAddress { endpoint: *endpoint.id().as_bytes(), relay, mapped };
    if config.relays.is_empty() {
        let mut addresses = endpoint.watch_addr();
        loop {
            wait_for_a_port(endpoint).await;

            let address = mapped_port(endpoint).map(|mapped| at(None, Some(mapped)));
            teller.set(Reach {
                trouble: address.is_none().then_some(InternetError::NoMapping),
                address,
            });
            if addresses.updated().await.is_err() {
                return;
            }
        }
    }

    let mut statuses = endpoint.home_relay_status();
    let mut was_down = false;
    loop {
        statuses.get();
        if let Some(relay) = connected_relay(endpoint, config) {
            was_down = false;
            teller.set(Reach { address: Some(at(Some(relay), None)), trouble: None });
            if statuses.updated().await.is_err() {
                return;
            }
            continue;
        }

        let search = async {
            sleep(TIME_TO_GET_ONLINE).await;
            relays::find_trouble(config).await
        };
        let trouble = tokio::select! {
            () = endpoint.online() => continue,
            trouble = search => trouble,
        };

        let Some(trouble) = trouble else {
            let is_quiet = carrier
                .state
                .lock()
                .peers
                .values()
                .all(|peer| peer.last_heard.elapsed() > QUIET_FOR);
            if was_down && is_quiet {
                return;
            }

            // This has iroh measure the relays again, and so move to another that works.
            if let Some(relay) = config.relays.first().and_then(relays::config) {
                endpoint.insert_relay(relay.url.clone(), Arc::new(relay)).await;
            }
            continue;
        };

        // The first link is the one that gets sent, so it waits for the other way in.
        let is_first = teller.told == Reach::default();
        if is_first && config.maps_a_port && config.may_go_far() {
            wait_for_a_port(endpoint).await;
        }

        was_down = true;
        let earlier = teller.told.address.clone().filter(|address| address.mapped.is_none());
        let mapped =
            || mapped_port(endpoint).map(|mapped| at(config.relays.first().cloned(), Some(mapped)));
        let is_lasting = relays::is_lasting(&trouble);
        teller.set(Reach { address: earlier.or_else(mapped), trouble: Some(trouble) });
        if is_lasting {
            timeout(relays::PAUSE_AFTER_A_REFUSAL, endpoint.online()).await.ok();
        }
    }
}
