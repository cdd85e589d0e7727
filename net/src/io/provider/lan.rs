//! The LAN provider: UDP, and mDNS to find hosts. It needs no account, and loopback is enough.

use super::{
    Finder, PacketSocket, Provider,
    mdns::{self, Mdns},
    udp::UdpPort,
};
use crate::{
    base::{PlayerKey, SessionError},
    link::provider::PortChoice,
};

/// Finds hosts by mDNS and talks to them over UDP. The default uses every network interface.
#[derive(Default)]
pub struct Lan {
    interface: Option<String>,
    mdns: Option<Mdns>,
    people: Option<Mdns>,
}

impl Lan {
    /// Binds and discovers on one interface only. `lo` keeps everything on this machine, on any
    /// system.
    pub fn on_interface(name: &str) -> Self {
        Self { interface: Some(name.into()), ..Self::default() }
    }

    /// Says whether the interface can be used now, so that a typo is caught before any request.
    pub fn check(&self) -> Result<(), SessionError> {
        self.chosen().map(drop)
    }

    /// The addresses of the chosen interface, or none if all are to be used.
    fn chosen(&self) -> Result<Option<Vec<if_addrs::Interface>>, SessionError> {
        let Some(name) = &self.interface else { return Ok(None) };
        let all = if_addrs::get_if_addrs().unwrap_or_default();
        let (chosen, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|i| i.name == *name || (name == "lo" && i.is_loopback()));
        if chosen.is_empty() {
            let names: std::collections::BTreeSet<_> =
                others.into_iter().map(|other| other.name).collect();
            let names = Vec::from_iter(names).join(", ");
            return Err(SessionError::Unavailable(
                format!("No network interface called {name} has an address. These do: {names}.")
                    .into(),
            ));
        }
        Ok(Some(chosen))
    }

    fn start_mdns(&self, service: mdns::Service) -> Result<Mdns, SessionError> {
        Mdns::start(service, self.chosen()?.map(|chosen| chosen[0].name.clone()))
            .map_err(no_discovery)
    }

    fn mdns(&mut self) -> Result<&mut Mdns, SessionError> {
        let mdns = match self.mdns.take() {
            Some(mdns) => mdns,
            None => self.start_mdns(mdns::SESSIONS)?,
        };
        Ok(self.mdns.insert(mdns))
    }
}

fn no_discovery(error: mdns_sd::Error) -> SessionError {
    SessionError::Unavailable(
        format!("LAN discovery is not working ({error}). Joining by address still is.").into(),
    )
}

impl Provider for Lan {
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError> {
        let chosen = self.chosen()?;
        let socket = UdpPort::open(chosen.as_deref(), port).map_err(|error| {
            let which = if let PortChoice::Exactly(port) = port {
                format!("UDP port {port}")
            } else {
                "A UDP port".into()
            };

            let why = match error.kind() {
                std::io::ErrorKind::AddrInUse => {
                    "another program is using it. Choose another port".into()
                }
                _ => error.to_string(),
            };
            SessionError::Unavailable(format!("{which} could not be opened: {why}.").into())
        })?;
        Ok(Box::new(socket))
    }

    fn advertise(&mut self, key: PlayerKey, port: u16) -> Result<(), SessionError> {
        self.mdns()?.advertise(key, port).map_err(no_discovery)
    }

    fn withdraw(&mut self) {
        if let Some(mdns) = &mut self.mdns {
            mdns.withdraw();
        }
    }

    fn search(&mut self, finder: Finder) -> Result<(), SessionError> {
        self.mdns()?.search(finder).map_err(no_discovery)
    }

    fn meet(&mut self, key: PlayerKey, port: u16, finder: Finder) -> Result<(), SessionError> {
        let people = self.people.insert(self.start_mdns(mdns::PEOPLE)?);
        people.advertise(key, port).and_then(|()| people.search(finder)).map_err(no_discovery)
    }

    fn part(&mut self) {
        if let Some(mdns) = &mut self.people.take() {
            mdns.stop_search();
        }
    }

    fn stop_search(&mut self) {
        if let Some(mdns) = &mut self.mdns {
            mdns.stop_search();
        }
    }
}
