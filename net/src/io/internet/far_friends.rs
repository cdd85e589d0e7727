//! The way to friends across the internet: our own packets, straight through relays.
//!
//! Friends say little, and a relay tells neither where the other lives. An iroh connection would add
//! only its keep-alive every 5 s, which cannot be turned down.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    io,
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use iroh::{EndpointId, SecretKey};
use iroh_relay::protos::relay::ClientToRelayMsg;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};

use super::{Carrier, State, endpoint::Config, relay_link};
use crate::{
    base::{Identity, limits},
    io::quic::FRIEND_TIMEOUT_MS,
    link::Reach,
    protocol::relay::Relay,
};

/// By then a link that has sent nothing has ended.
const UNUSED_FOR: Duration = Duration::from_millis(2 * FRIEND_TIMEOUT_MS as u64);
/// Every friend is called at the start.
const QUEUED_PACKETS: usize = 2 * limits::CONTACTS;

/// One of this machine's connections to relays.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Listening,
    Calling(Relay),
}

struct FarEnd {
    key: EndpointId,
    /// Several, until one of them has brought an answer.
    ways: Vec<Way>,
    last_sent: Instant,
}

#[derive(Default)]
pub(super) struct FarFriends {
    ways: BTreeMap<Way, mpsc::Sender<ClientToRelayMsg>>,
    ends: BTreeMap<SocketAddr, FarEnd>,
}

impl FarFriends {
    pub fn send(&mut self, alias: SocketAddr, packet: &[u8]) -> io::Result<()> {
        let end = self.ends.get_mut(&alias).ok_or(io::ErrorKind::NotConnected)?;
        end.last_sent = Instant::now();

        for way in end.ways.iter().filter_map(|way| self.ways.get(way)) {
            let datagrams = packet.into();
            way.try_send(ClientToRelayMsg::Datagrams { dst_endpoint_id: end.key, datagrams }).ok();
        }
        Ok(())
    }

    fn forget_the_unused(&mut self) {
        self.ends.retain(|_, end| end.last_sent.elapsed() < UNUSED_FOR);
        self.ways.retain(|way, _| {
            *way == Way::Listening || self.ends.values().any(|end| end.ways.contains(way))
        });
    }
}

fn add_end(state: &mut State, key: EndpointId, ways: Vec<Way>) -> SocketAddr {
    let alias = state.new_alias();
    state.far_friends.ends.insert(alias, FarEnd { key, ways, last_sent: Instant::now() });
    alias
}

fn receive(carrier: &Carrier, way: &Way, key: EndpointId, packet: &[u8]) {
    let state = &mut *carrier.state.lock();
    let mut ends = state.far_friends.ends.iter_mut();
    let alias = match ends.find(|(_, end)| end.key == key && end.ways.contains(way)) {
        Some((alias, end)) => {
            end.ways.retain(|other| other == way);
            *alias
        }
        None if *way == Way::Listening => {
            state.far_friends.forget_the_unused();
            let callers = state.far_friends.ends.values().filter(|end| end.ways.contains(way));
            if callers.count() >= limits::IROH_CONNECTIONS {
                return tracing::debug!("refused: too many callers through the relay");
            }
            add_end(state, key, vec![Way::Listening])
        }
        None => return,
    };
    carrier.arrivals.lock().push(alias, packet.into());
}

pub(super) fn listen<F: Fn(Reach)>(
    carrier: Arc<Carrier>,
    state: &mut State,
    identity: &Identity,
    config: Config,
    tell: F,
) -> impl Future<Output = ()> + use<F> {
    let (sender, outgoing) = mpsc::channel(QUEUED_PACKETS);
    state.far_friends.ways.insert(Way::Listening, sender);

    let key = SecretKey::from_bytes(&identity.secret());
    let on_packet = move |from, packet: &[u8]| receive(&carrier, &Way::Listening, from, packet);
    relay_link::listen(config, key, outgoing, on_packet, tell)
}

async fn call_through(carrier: Arc<Carrier>, relay: Relay, outgoing: relay_link::Outgoing) {
    let way = Way::Calling(relay.clone());
    let on_packet = |from, packet: &[u8]| receive(&carrier, &way, from, packet);
    let tidy = async {
        loop {
            sleep(UNUSED_FOR).await;
            carrier.state.lock().far_friends.forget_the_unused();
        }
    };

    tokio::select! {
        () = relay_link::call(relay, outgoing, on_packet) => {}
        () = tidy => {}
    }
}

/// Gives the address that stands for whoever listens under this key at any of these relays.
pub(super) fn call(carrier: &Arc<Carrier>, key: EndpointId, relays: Vec<Relay>) -> SocketAddr {
    let state = &mut *carrier.state.lock();
    for relay in &relays {
        if let Entry::Vacant(place) = state.far_friends.ways.entry(Way::Calling(relay.clone())) {
            let (sender, outgoing) = mpsc::channel(QUEUED_PACKETS);
            place.insert(sender);
            Carrier::spawn(state, call_through(carrier.clone(), relay.clone(), outgoing));
        }
    }

    // Their answers could not be told apart from those to an earlier call.
    let ways = relays.into_iter().map(Way::Calling).collect();
    let mut ends = state.far_friends.ends.iter_mut();
    match ends.find(|(_, end)| end.key == key && !end.ways.contains(&Way::Listening)) {
        Some((alias, end)) => {
            *end = FarEnd { key, ways, last_sent: Instant::now() };
            *alias
        }
        None => add_end(state, key, ways),
    }
}
