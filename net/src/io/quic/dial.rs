//! Reaching a host. All its addresses race, so a dead VPN or virtual adapter costs nothing.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use quinn::{ClientConfig, Connection, ConnectionError, Endpoint};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout_at},
};

use super::{lanes::proven, tls};
use crate::{
    base::{InternetError, PlayerKey, SessionError, limits},
    io::{internet::Carrier, metered_socket::plain},
    link::SocketRole,
    protocol::{
        address::{Address, InternetAddress},
        target::Target,
    },
};

/// A good address usually wins before the next one is even tried.
const HEAD_START: Duration = Duration::from_millis(20);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(500);

/// A host on the LAN answers within this, and no packet then leaves the LAN.
const HEAD_START_OF_THE_LAN: Duration = Duration::from_millis(80);
/// Once the internet is known not to work, the other addresses have until this long after the start.
const LEAST_TIME_FOR_THE_LAN: Duration = Duration::from_secs(4);

/// How one way to the host ended. None is one that can never work, and has nothing to say.
type Attempt = Option<Result<Connection, SessionError>>;

/// Leaves out the ways that would show this machine's address to someone on the internet.
pub(in crate::io) fn hide_own_address(target: &mut Target) -> Result<(), SessionError> {
    let had_a_way = target.name.take().is_some() || !target.addresses.is_empty();
    target.addresses.retain(|address| !address.is_public_ip());
    if had_a_way && target.addresses.is_empty() {
        Err(InternetError::NeedsRelay.into())
    } else {
        Ok(())
    }
}

pub(in crate::io) async fn dial(
    endpoint: Endpoint,
    carrier: Arc<Carrier>,
    config: ClientConfig,
    role: SocketRole,
    mut target: Target,
    patience: Duration,
) -> Result<Connection, SessionError> {
    let began = Instant::now();
    let mut deadline = began + patience;
    let mut race: JoinSet<Attempt> = JoinSet::new();
    match target.name.clone() {
        Some((name, port)) if target.addresses.is_empty() => {
            let unknown = || {
                SessionError::NotFound(
                    format!(
                        "No machine called {name} is known. Check the spelling, or use its address."
                    )
                    .into(),
                )
            };

            let found = timeout_at(deadline, tokio::net::lookup_host((name.as_str(), port))).await;
            let found = found.ok().and_then(Result::ok).ok_or_else(unknown)?;
            target.addresses.extend(found.take(limits::ADDRESSES_PER_HOST).map(Address::from));
        }
        // An invite's public name must not hold up its other addresses.
        Some(name) => {
            let trying = try_name(endpoint.clone(), config.clone(), name);
            race.spawn(async { trying.await.map(Ok) });
        }
        None => {}
    }

    for (position, address) in (0..).zip(target.socket_addresses()) {
        let trying =
            keep_trying(endpoint.clone(), config.clone(), address, None, HEAD_START * position);
        race.spawn(async { trying.await.map(Ok) });
    }
    if let Some(address) = target.internet() {
        let delay = if race.is_empty() { Duration::ZERO } else { HEAD_START_OF_THE_LAN };
        let config = super::through_iroh(config, role);
        // Between friends nothing but this handshake keeps a relay from answering in their place.
        let key = target.key.filter(|_| role == SocketRole::Presence);
        race.spawn(try_the_internet(endpoint, carrier, config, address.clone(), key, delay));
    }

    let mut failure = None;
    while let Ok(Some(Ok(attempt))) = timeout_at(deadline, race.join_next()).await {
        match attempt {
            Some(Ok(connection))
                if proven(&connection)
                    .is_some_and(|host| target.key.is_none_or(|key| key == host.key)) =>
            {
                return Ok(connection);
            }
            // Every home uses the same private addresses, so from afar another machine at one is no news.
            Some(Ok(_)) if target.internet().is_some() => {}
            Some(Ok(other)) => {
                failure =
                    Some(SessionError::WrongHost(plain(other.remote_address()).to_string().into()));
            }
            Some(Err(error)) => {
                failure = Some(error);
                deadline = deadline.min(began + LEAST_TIME_FOR_THE_LAN);
            }
            None => {}
        }
    }
    Err(failure.unwrap_or_else(|| target.unreachable()))
}

async fn try_the_internet(
    endpoint: Endpoint,
    carrier: Arc<Carrier>,
    config: ClientConfig,
    address: InternetAddress,
    key: Option<PlayerKey>,
    delay: Duration,
) -> Attempt {
    sleep(delay).await;
    loop {
        let alias = tokio::select! {
            result = carrier.connect(&address) => result,
            cause = carrier.explain_silence(&address) => Err(cause.into()),
        };
        let alias = match alias {
            Ok(alias) => alias,
            Err(error) => return Some(Err(error)),
        };

        tokio::select! {
            connection = keep_trying(endpoint.clone(), config.clone(), alias, key, Duration::ZERO) => {
                return connection.map(Ok);
            }
            () = carrier.closed(alias) => sleep(PAUSE_AFTER_REFUSAL).await,
        }
    }
}

async fn try_name(
    endpoint: Endpoint,
    config: ClientConfig,
    (name, port): (String, u16),
) -> Option<Connection> {
    sleep(HEAD_START).await;
    let found = tokio::net::lookup_host((name.as_str(), port)).await.ok()?;
    let try_one =
        |address| keep_trying(endpoint.clone(), config.clone(), address, None, Duration::ZERO);
    let mut race: JoinSet<_> = found.take(limits::ADDRESSES_PER_HOST).map(try_one).collect();
    loop {
        if let Ok(Some(connection)) = race.join_next().await? {
            return Some(connection);
        }
    }
}

/// Gives none for an address that can never work.
async fn keep_trying(
    endpoint: Endpoint,
    config: ClientConfig,
    address: SocketAddr,
    key: Option<PlayerKey>,
    delay: Duration,
) -> Option<Connection> {
    if !delay.is_zero() {
        sleep(delay).await;
    }

    loop {
        let connecting = endpoint
            .connect_with(config.clone(), address, &tls::name_of(key))
            .inspect_err(|error| tracing::debug!(%address, "cannot dial: {error}"))
            .ok()?;
        let error = match connecting.await {
            Ok(connection) => return Some(connection),
            Err(error) => error,
        };

        tracing::debug!(%address, "a dial failed: {error}");
        if error != ConnectionError::TimedOut {
            sleep(PAUSE_AFTER_REFUSAL).await;
        }
    }
}
