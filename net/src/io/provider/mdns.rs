//! Advertising and browsing by mDNS.
//!
//! The instance name is random and the only property is the host's key, so nothing that a player
//! typed ever has to fit DNS's rules.

use std::{
    collections::BTreeMap,
    net::{SocketAddr, SocketAddrV6},
    time::Duration,
};

use data_encoding::HEXLOWER;
use mdns_sd::{
    IfKind, Receiver, ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo,
};
use tokio::{
    task::AbortHandle,
    time::{Instant, timeout_at},
};

use super::Finder;
use crate::base::{OrLog, PlayerKey, SessionError, limits, random::entropy};

/// What is advertised, and how often a search asks for it. Left to itself a search asks ever less
/// often, and a host announces itself only twice, so a moment's loss would hide it for minutes.
#[derive(Clone, Copy)]
pub(super) struct Service {
    name: &'static str,
    ask_every: Duration,
}

pub(super) const SESSIONS: Service =
    Service { name: "_partyline._udp.local.", ask_every: Duration::from_secs(2) };
/// An idle window searches for people all the time.
pub(super) const PEOPLE: Service =
    Service { name: "_partyline-who._udp.local.", ask_every: Duration::from_secs(8) };
/// How soon an interface that came back is noticed.
const INTERFACE_CHECK_SECONDS: u32 = 2;

pub(super) struct Mdns {
    daemon: ServiceDaemon,
    service: Service,
    advertised: Option<String>,
    search: Option<AbortHandle>,
}

impl Mdns {
    pub fn start(service: Service, interface: Option<String>) -> mdns_sd::Result<Self> {
        let daemon = ServiceDaemon::new()?;
        if let Some(name) = interface {
            daemon.disable_interface(IfKind::All)?;
            daemon.enable_interface(IfKind::Name(name))?;
        }
        daemon.set_ip_check_interval(INTERFACE_CHECK_SECONDS)?;
        Ok(Self { daemon, service, advertised: None, search: None })
    }

    pub fn advertise(&mut self, key: PlayerKey, port: u16) -> mdns_sd::Result<()> {
        self.withdraw();
        let name = HEXLOWER.encode(&entropy::<8>());
        let properties = [("key", key.to_string())];
        let mut service = ServiceInfo::new(
            self.service.name,
            &name,
            &format!("{name}.local."),
            "",
            port,
            &properties[..],
        )?
        .enable_addr_auto();

        // A random name cannot clash, and probing for a clash takes most of a second.
        service.set_requires_probe(false);
        self.advertised = Some(service.get_fullname().into());
        self.daemon.register(service)
    }

    pub fn withdraw(&mut self) {
        if let Some(name) = self.advertised.take() {
            self.daemon.unregister(&name).or_log("withdraw an advertisement");
        }
    }

    pub fn search(&mut self, finder: Finder) -> mdns_sd::Result<()> {
        self.stop_search();
        let daemon = self.daemon.clone();
        let Service { name, ask_every } = self.service;
        let events = daemon.browse(name)?;
        let search = relay(events, move || daemon.browse(name), ask_every, finder);
        self.search = Some(tokio::spawn(search).abort_handle());
        Ok(())
    }

    pub fn stop_search(&mut self) {
        if let Some(search) = self.search.take() {
            search.abort();
            self.daemon.stop_browse(self.service.name).or_log("stop an mDNS search");
        }
    }
}

impl Drop for Mdns {
    fn drop(&mut self) {
        self.withdraw();
        self.daemon.shutdown().or_log("stop mDNS");
    }
}

/// A new browse takes the place of the last, keeps its cache, and asks at once.
async fn relay(
    mut events: Receiver<ServiceEvent>,
    browse_again: impl Fn() -> mdns_sd::Result<Receiver<ServiceEvent>>,
    ask_every: Duration,
    finder: Finder,
) {
    let mut keys: BTreeMap<String, PlayerKey> = BTreeMap::new();
    let mut ask_at = Instant::now() + ask_every;
    let mut next_events = None;
    loop {
        let event = match timeout_at(ask_at, events.recv_async()).await {
            Ok(Ok(event)) => event,
            // The last browse has been read to its end, so nothing that it told is missed.
            Ok(Err(_)) => match next_events.take() {
                Some(next) => {
                    events = next;
                    continue;
                }
                None => break,
            },
            Err(_) => {
                ask_at = Instant::now() + ask_every;
                if next_events.is_none() {
                    next_events = browse_again().ok();
                }
                continue;
            }
        };

        match event {
            ServiceEvent::ServiceResolved(service) => {
                let Some(key) = key_of(&service) else { continue };
                if keys.len() >= limits::LISTED_SESSIONS * 8 {
                    keys.pop_first();
                }
                keys.insert(service.get_fullname().into(), key);
                finder.sighted(key, addresses_of(&service));
            }
            ServiceEvent::ServiceRemoved(_, name) => {
                // A host that crashed and came back has two names until the old one expires.
                let gone = keys.remove(&name).filter(|key| keys.values().all(|other| other != key));
                if let Some(key) = gone {
                    finder.vanished(key);
                }
            }
            _ => {}
        }
    }

    finder.failed(SessionError::Unavailable(
        "LAN discovery stopped. Search again, or join by address.".into(),
    ));
}

fn key_of(service: &ResolvedService) -> Option<PlayerKey> {
    let bytes = HEXLOWER.decode(service.get_property_val_str("key")?.as_bytes()).ok()?;
    bytes.try_into().ok().map(PlayerKey::from_bytes)
}

fn addresses_of(service: &ResolvedService) -> Vec<SocketAddr> {
    let port = service.get_port();
    let with_port = |ip: &ScopedIp| match ip {
        // A link-local address is useless without the interface that it was heard on.
        ScopedIp::V6(v6) if v6.addr().is_unicast_link_local() => {
            SocketAddrV6::new(*v6.addr(), port, 0, v6.scope_id().index).into()
        }
        other => SocketAddr::new(other.to_ip_addr(), port),
    };

    let mut addresses: Vec<_> = service.get_addresses().iter().map(with_port).collect();
    addresses.sort();
    addresses.dedup();
    addresses
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_search_asks_as_often_after_ten_minutes_as_at_first() {
        let (reports, _unread) = tokio::sync::mpsc::channel(1);
        let began = Instant::now();
        let asked_at = Mutex::new(Vec::new());
        // A double of the daemon, which ends the last browse when it is given another.
        let (sender, events) = flume::bounded(1);
        let current = Mutex::new(sender);
        let browse_again = || {
            asked_at.lock().unwrap().push(began.elapsed().as_secs());
            let (sender, events) = flume::bounded(1);
            *current.lock().unwrap() = sender;
            Ok(events)
        };

        let search = relay(events, browse_again, SESSIONS.ask_every, Finder::new(reports, false));
        assert!(tokio::time::timeout(Duration::from_secs(601), search).await.is_err());
        assert_eq!(*asked_at.lock().unwrap(), Vec::from_iter((2..=600).step_by(2)));
    }
}
