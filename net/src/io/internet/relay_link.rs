//! One connection to a relay, which passes our packets to whoever has connected to it under a key.

use std::time::Duration;

use iroh::{EndpointId, SecretKey};
use iroh_relay::{
    client::Client,
    protos::relay::{ClientToRelayMsg, RelayToClientMsg},
};
use n0_future::{SinkExt, StreamExt};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{endpoint::Config, relays};
use crate::{
    base::InternetError,
    link::Reach,
    protocol::{address::InternetAddress, relay::Relay},
};

/// For connecting, for a write, and for the answer to a ping.
const PATIENCE: Duration = Duration::from_secs(5);
/// A relay pings a quiet client within 20 s.
const PING_AFTER: Duration = Duration::from_secs(22);
const PAUSE_AFTER_A_FAILURE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(super) type Outgoing = mpsc::Receiver<ClientToRelayMsg>;

async fn connect(relay: &Relay, key: &SecretKey) -> Result<Client, InternetError> {
    let result = timeout(PATIENCE, relays::connect(relay, key.clone())).await;
    result.unwrap_or_else(|_| Err(InternetError::RelaySilent(relay.name())))
}

async fn send(client: &mut Client, message: ClientToRelayMsg) -> Option<()> {
    timeout(PATIENCE, client.send(message)).await.ok()?.ok()
}

/// Returns when the connection has failed.
async fn carry(
    mut client: Client,
    outgoing: &mut Outgoing,
    on_packet: &impl Fn(EndpointId, &[u8]),
) -> Option<()> {
    let mut deadline = Instant::now() + PING_AFTER;
    let mut has_pinged = false;
    loop {
        tokio::select! {
            message = client.next() => {
                deadline = Instant::now() + PING_AFTER;
                has_pinged = false;
                match message?.ok()? {
                    RelayToClientMsg::Datagrams { remote_endpoint_id, datagrams } => {
                        on_packet(remote_endpoint_id, &datagrams.contents);
                    }
                    RelayToClientMsg::Ping(bytes) => send(&mut client, ClientToRelayMsg::Pong(bytes)).await?,
                    _ => {}
                }
            }
            message = outgoing.recv() => send(&mut client, message?).await?,
            () = sleep_until(deadline) => {
                if has_pinged {
                    return None;
                }
                has_pinged = true;
                deadline = Instant::now() + PATIENCE;
                send(&mut client, ClientToRelayMsg::Ping([0; 8])).await?;
            }
        }
    }
}

/// QUIC has sent again whatever waited meanwhile.
async fn pause(time: Duration, outgoing: &mut Outgoing) {
    sleep(time).await;
    while outgoing.try_recv().is_ok() {}
}

/// Stays connected to a friend's relay under a throwaway key, until the sender is dropped.
pub(super) async fn call(
    relay: Relay,
    mut outgoing: Outgoing,
    on_packet: impl Fn(EndpointId, &[u8]),
) {
    let key = SecretKey::generate();
    let mut time = PAUSE_AFTER_A_FAILURE;
    while !outgoing.is_closed() {
        match connect(&relay, &key).await {
            Ok(client) => {
                carry(client, &mut outgoing, &on_packet).await;
                time = PAUSE_AFTER_A_FAILURE;
            }
            Err(_) => time = LONGEST_PAUSE.min(time * 2),
        }
        pause(time, &mut outgoing).await;
    }
}

/// The first to answer is the nearest.
async fn connect_to_any(
    config: &Config,
    key: &SecretKey,
) -> Result<(Relay, Client), InternetError> {
    config.check_all()?;
    let try_one = |relay: &Relay| {
        let relay = relay.clone();
        async move { connect(&relay, key).await.map(|client| (relay, client)) }
    };

    let mut tries: n0_future::FuturesUnordered<_> = config.relays.iter().map(try_one).collect();
    let mut trouble = None;
    while let Some(result) = tries.next().await {
        match result {
            Ok(connected) => return Ok(connected),
            Err(error) => trouble = trouble.or(Some(error)),
        }
    }
    Err(trouble.unwrap_or(InternetError::NeedsRelay))
}

/// Stays connected to one of this player's own relays, until it is cancelled.
pub(super) async fn listen(
    config: Config,
    key: SecretKey,
    mut outgoing: Outgoing,
    on_packet: impl Fn(EndpointId, &[u8]),
    tell: impl Fn(Reach),
) {
    let mut teller = super::listener::Teller::new(tell);
    let mut address = None;
    loop {
        let mut time = PAUSE_AFTER_A_FAILURE;
        match connect_to_any(&config, &key).await {
            Ok((relay, client)) => {
                let endpoint = *key.public().as_bytes();
                address = Some(InternetAddress { endpoint, relay: Some(relay), mapped: None });
                teller.set(Reach { address: address.clone(), trouble: None });
                carry(client, &mut outgoing, &on_packet).await;
            }
            Err(trouble) => {
                if relays::is_lasting(&trouble) {
                    time = relays::PAUSE_AFTER_A_REFUSAL;
                }
                teller.set(Reach { address: address.clone(), trouble: Some(trouble) });
            }
        }
        pause(time, &mut outgoing).await;
    }
}
