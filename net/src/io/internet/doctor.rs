//! Finding out what this network allows.

use std::{net::IpAddr, time::Duration};

use iroh::{Watcher, unstable_net_report::NetReport};
use tokio::time::timeout;

use super::{endpoint::Config, relays};
use crate::{
    base::{InternetError, SessionError, Text},
    protocol::relay::{InternetSettings, RelayChoice},
};

const REPORT_TIME: Duration = Duration::from_secs(6);

/// What stands between this machine and the internet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Router {
    /// Nothing: the machine has a public address.
    None,
    /// One that uses one public port for every destination, as most homes' do.
    Home,
    /// One that uses a new port for each destination.
    Symmetric,
    /// One that changes the port. It takes two relays to tell whether it does so for each destination.
    ChangesPorts,
}

/// One relay, as it was found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelayCheck {
    /// Its host and port.
    pub name: Text,
    /// The round trip to it, or what is wrong.
    pub round_trip: Result<Duration, InternetError>,
}

/// What a network allows. Whatever could not be found out is `None`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether UDP gets to a relay and back.
    pub udp: Option<bool>,
    /// The kind of router.
    pub router: Option<Router>,
    /// Whether the router offers to open ports.
    pub upnp: Option<bool>,
    /// Each relay that is set.
    pub relays: Vec<RelayCheck>,
    /// What to do, in whole sentences.
    pub advice: Vec<String>,
}

impl Router {
    /// A stable word for scripts.
    pub fn word(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Home => "home",
            Self::Symmetric => "symmetric",
            Self::ChangesPorts => "changes_ports",
        }
    }

    fn of(report: &NetReport, own_ports: &[u16]) -> Option<Self> {
        let public = report.global_v4?;
        let own = if_addrs::get_if_addrs().unwrap_or_default();
        Some(match report.mapping_varies_by_dest_ipv4 {
            _ if own.iter().any(|own| own.ip() == IpAddr::V4(*public.ip())) => Self::None,
            Some(true) => Self::Symmetric,
            Some(false) => Self::Home,
            None if own_ports.contains(&public.port()) => Self::Home,
            None => Self::ChangesPorts,
        })
    }
}

impl Diagnosis {
    /// Each finding as a name and a few words.
    pub fn findings(&self) -> Vec<(Text, String)> {
        let words = |found: Option<bool>, yes: &str, no: &str| {
            found.map_or("Not known", |found| if found { yes } else { no }).to_owned()
        };
        let router = match self.router {
            None => "Not known",
            Some(Router::None) => "None: this machine has a public address",
            Some(Router::Home) => "An ordinary one, with one port for all",
            Some(Router::Symmetric) => "A strict one, with a new port for each friend",
            Some(Router::ChangesPorts) => "One that changes ports: a carrier's, or a strict one",
        };

        let mut findings = vec![
            ("UDP".into(), words(self.udp, "Works", "Blocked")),
            ("Router".into(), router.into()),
            ("UPnP".into(), words(self.upnp, "Offered", "Not offered")),
        ];
        for RelayCheck { name, round_trip } in &self.relays {
            let state = match round_trip {
                Ok(time) => format!("{name}, {} ms", time.as_millis()),
                Err(_) => format!("{name} cannot be used"),
            };
            findings.push(("Relay".into(), state));
        }
        findings
    }

    fn advise(&self, settings: &InternetSettings) -> Vec<String> {
        let troubles = self.relays.iter().filter_map(|relay| relay.round_trip.as_ref().err());
        let mut advice: Vec<_> = troubles.map(ToString::to_string).collect();
        advice.dedup();

        let has_relay = self.relays.iter().any(|relay| relay.round_trip.is_ok());
        let has_upnp = self.upnp == Some(true);
        let is_strict = matches!(self.router, Some(Router::Symmetric | Router::ChangesPorts));
        let verdict = match settings.relay {
            RelayChoice::Off if has_upnp => {
                "No relay is set, so your links work on this network only. Set one, or choose `direct` to have the router open a port."
            }
            RelayChoice::Off => {
                "No relay is set, so your links work on this network only. Set one to host for friends elsewhere, and to test UDP and the router."
            }
            _ if !has_relay && settings.relay_only => {
                "Relay only is on, so friends elsewhere cannot join until a relay works."
            }
            _ if !has_relay && has_upnp => {
                "Your router can open a port, so links should work. Codes and friends elsewhere need a relay."
            }
            _ if !has_relay => {
                "Friends elsewhere cannot join. They need a relay that works, or UPnP on your router."
            }
            _ if !advice.is_empty() && self.udp != Some(false) => {
                "You can play, since another relay works."
            }
            _ if settings.relay_only => {
                "All is well. Relay only is on, so every game goes through the relay."
            }
            _ if self.udp == Some(false) => {
                "You can play through the relay, but UDP does not get there. For less delay, allow UDP on this network, and check that the relay's UDP port is open."
            }
            _ if is_strict && !has_upnp => {
                "You can play, though perhaps through the relay. For less delay, turn on UPnP on your router."
            }
            _ => "All is well. Most friends will connect directly, and the rest through the relay.",
        };
        advice.push(verdict.into());
        advice
    }
}

async fn offers_upnp(config: &Config) -> Option<bool> {
    if config.is_loopback() {
        return None;
    }

    let mapper = portmapper::Client::new(portmapper::Config {
        enable_pcp: false,
        enable_nat_pmp: false,
        ..Default::default()
    });
    let offer = timeout(REPORT_TIME, mapper.probe()).await;
    Some(matches!(offer, Ok(Ok(Ok(offer))) if offer.upnp))
}

async fn look_outside(config: &Config) -> Option<(bool, Option<Router>)> {
    if config.relays.is_empty() {
        return None;
    }

    let endpoint = config.bind(None).await.ok()?;
    let report = timeout(REPORT_TIME, endpoint.net_report().initialized()).await;
    let ports: Vec<_> = endpoint.bound_sockets().iter().map(|own| own.port()).collect();
    endpoint.close().await;
    report.ok().map(|report| (report.has_udp(), Router::of(&report, &ports)))
}

/// Tests this network, which takes a few seconds. It contacts only the router and the relays that are
/// set, and maps no port.
pub fn diagnose(settings: &InternetSettings) -> Result<Diagnosis, SessionError> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| {
            SessionError::Unavailable(format!("The network cannot be tested: {error}.").into())
        })?;
    let config = Config {
        relays: relays::named_by(&settings.relay),
        relay_only: false,
        maps_a_port: false,
        interface: settings.interface.clone(),
    };

    let (round_trips, upnp, outside) = runtime.block_on(async {
        tokio::join!(relays::probe(&config), offers_upnp(&config), look_outside(&config))
    });
    runtime.shutdown_background();

    // Silence says nothing of UDP unless a relay is known to be there.
    let outside = outside.filter(|(udp, _)| *udp || round_trips.iter().any(Result::is_ok));
    let checks = config.relays.iter().zip(round_trips);
    let mut diagnosis = Diagnosis {
        udp: outside.map(|(udp, _)| udp),
        router: outside.and_then(|(_, router)| router),
        upnp,
        relays: checks
            .map(|(relay, round_trip)| RelayCheck { name: relay.name(), round_trip })
            .collect(),
        advice: Vec::new(),
    };
    diagnosis.advice = diagnosis.advise(settings);
    Ok(diagnosis)
}
