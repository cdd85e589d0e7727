//! Reaching a host. All its addresses race, so a dead VPN or virtual adapter costs nothing.

use std::{net::SocketAddr, time::Duration};

use quinn::{ClientConfig, Connection, ConnectionError, Endpoint};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout_at},
};

use super::lanes::proven;
use crate::{
    base::{SessionError, limits},
    io::metered_socket::plain,
    protocol::target::Target,
};

/// A good address usually wins before the next one is even tried.
const HEAD_START: Duration = Duration::from_millis(20);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(500);

pub(crate) async fn dial(
    endpoint: Endpoint,
    config: ClientConfig,
    target: Target,
    patience: Duration,
) -> Result<Connection, SessionError> {
    let deadline = Instant::now() + patience;
    let mut addresses = target.addresses.clone();
    let mut race = JoinSet::new();
    match target.name.clone() {
        Some((name, port)) if addresses.is_empty() => {
            let unknown = || {
                SessionError::NotFound(
                    format!(
                        "No machine called {name} is known. Check the spelling, or use its address."
                    )
                    .into(),
                )
            };

            let found = timeout_at(deadline, tokio::net::lookup_host((name.as_str(), port))).await;
            addresses.extend(found.ok().and_then(Result::ok).ok_or_else(unknown)?);
        }
        // An invite's public name must not hold up its other addresses.
        Some(name) => {
            race.spawn(try_name(endpoint.clone(), config.clone(), name));
        }
        None => {}
    }

    addresses.truncate(limits::ADDRESSES_PER_HOST);
    for (position, &address) in (0..).zip(&addresses) {
        race.spawn(keep_trying(endpoint.clone(), config.clone(), address, HEAD_START * position));
    }

    let mut failure = None;
    while let Ok(Some(Ok(result))) = timeout_at(deadline, race.join_next()).await {
        match result {
            Some(connection)
                if proven(&connection)
                    .is_some_and(|host| target.key.is_none_or(|key| key == host.key)) =>
            {
                return Ok(connection);
            }
            Some(other) => {
                failure =
                    Some(SessionError::WrongHost(plain(other.remote_address()).to_string().into()));
            }
            None => {}
        }
    }
    Err(failure.unwrap_or_else(|| Target { addresses, ..target }.unreachable()))
}

async fn try_name(
    endpoint: Endpoint,
    config: ClientConfig,
    (name, port): (String, u16),
) -> Option<Connection> {
    sleep(HEAD_START).await;
    let found = tokio::net::lookup_host((name.as_str(), port)).await.ok()?;
    let try_one = |address| keep_trying(endpoint.clone(), config.clone(), address, Duration::ZERO);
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
    delay: Duration,
) -> Option<Connection> {
    if !delay.is_zero() {
        sleep(delay).await;
    }

    loop {
        let connecting = endpoint
            .connect_with(config.clone(), address, "partyline")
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
