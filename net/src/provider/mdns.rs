//! Advertising and browsing by mDNS.
//!
//! The instance name is random and the only property is the host's key, so nothing that a player
//! typed ever has to fit DNS's rules.

use std::{
    collections::BTreeMap,
    net::{SocketAddr, SocketAddrV6},
};

use data_encoding::HEXLOWER;
use mdns_sd::{
    IfKind, Receiver, ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo,
};
use tokio::task::AbortHandle;

use super::Finder;
use crate::{PlayerKey, SessionError, limits, random::entropy};

pub(super) const SESSIONS: &str = "_partyline._udp.local.";
pub(super) const PEOPLE: &str = "_partyline-who._udp.local.";
/// How soon an interface that came back is noticed.
const INTERFACE_CHECK_SECONDS: u32 = 2;

pub(super) struct Mdns {
    daemon: ServiceDaemon,
    service: &'static str,
    advertised: Option<String>,
    search: Option<AbortHandle>,
}

impl Mdns {
    pub fn start(service: &'static str, interface: Option<String>) -> mdns_sd::Result<Self> {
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
            self.service,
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
        self.advertised.take().map(|name| self.daemon.unregister(&name));
    }

    pub fn search(&mut self, finder: Finder) -> mdns_sd::Result<()> {
        self.stop_search();
        self.search =
            Some(tokio::spawn(relay(self.daemon.browse(self.service)?, finder)).abort_handle());
        Ok(())
    }

    pub fn stop_search(&mut self) {
        if let Some(search) = self.search.take() {
            search.abort();
            self.daemon.stop_browse(self.service).ok();
        }
    }
}

impl Drop for Mdns {
    fn drop(&mut self) {
        self.withdraw();
        self.daemon.shutdown().ok();
    }
}

async fn relay(events: Receiver<ServiceEvent>, finder: Finder) {
    let mut keys: BTreeMap<String, PlayerKey> = BTreeMap::new();
    while let Ok(event) = events.recv_async().await {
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
                gone.into_iter().for_each(|key| finder.vanished(key));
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
