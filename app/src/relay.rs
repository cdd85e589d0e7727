//! `relay`: running a relay for players in other homes.

use std::time::Duration;

use partyline_net::{
    SessionError,
    internet::{RelayOptions, RelayServer, RelayStats},
};
use serde_json::json;

use crate::{Failure, arguments::Relay, json::rounded, lifetime::Lifetime, print, print_error};

/// How soon a signal or the end of `--for` is noticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
const REPORT_INTERVAL: Duration = Duration::from_secs(60);

fn options(relay: &Relay, interface: Option<&str>) -> Result<RelayOptions, Failure> {
    let own = RelayOptions::own_addresses(interface).first().copied();
    let public_address = match (&relay.public_address, own) {
        (_, None) if interface.is_some() => {
            return Err(Failure::usage("That interface has no IPv4 address."));
        }
        (Some(given), _) => given.clone(),
        (None, Some((ip, is_public))) => {
            if !is_public && !ip.is_loopback() {
                print_error(format!(
                    "{ip} is a private address. For players elsewhere, give --public-address."
                ));
            }
            ip.to_string()
        }
        (None, None) => {
            return Err(Failure::usage("This machine has no IPv4 address. Give --public-address."));
        }
    };

    let home = partyline_lobby::home().map_err(Failure::usage)?;
    let identity = partyline_lobby::relay_identity(&home).map_err(Failure::usage)?;
    let mut options = RelayOptions::new(identity, &public_address);
    if let Some((ip, _)) = own.filter(|_| interface.is_some()) {
        options.bind = ip;
    }
    options.port = relay.port;
    options.bytes_per_second = relay.rate;
    options.max_clients = relay.max_clients;
    Ok(options)
}

fn report(relay: &Relay, lifetime: &Lifetime, event: &str, stats: RelayStats) {
    let RelayStats { clients, bytes_received, bytes_sent, .. } = stats;
    if relay.json {
        print(json!({
            "event": event,
            "clients": clients,
            "bytes_received": bytes_received,
            "bytes_sent": bytes_sent,
            "t": rounded(lifetime.elapsed().as_secs_f64()),
        }));
    } else {
        print_error(format!("Clients: {clients}. Relayed so far: {bytes_sent} bytes."));
    }
}

pub fn run(relay: &Relay, interface: Option<&str>) -> Result<(), Failure> {
    let lifetime = Lifetime::begin(relay.length);
    let server = RelayServer::start(&options(relay, interface)?).map_err(|error| match error {
        SessionError::Invalid(_) => Failure::usage(error),
        _ => Failure::Failed(error.to_string()),
    })?;

    let url = server.relay().to_string();
    if relay.json {
        print(
            json!({ "event": "relay", "url": url, "t": rounded(lifetime.elapsed().as_secs_f64()) }),
        );
    } else {
        print(&url);
        print_error(format!(
            "Give that URL to --relay, or paste it in Settings. Anyone who has it can use this relay. Let TCP and UDP through to {}.",
            server.relay().name()
        ));
    }

    let mut reported = (Duration::ZERO, server.stats());
    while !lifetime.is_over() {
        std::thread::park_timeout(LONGEST_SLEEP);
        if lifetime.elapsed() >= reported.0 + REPORT_INTERVAL && server.stats() != reported.1 {
            reported = (lifetime.elapsed(), server.stats());
            report(relay, &lifetime, "stats", reported.1);
        }
    }
    report(relay, &lifetime, "summary", server.stats());
    Ok(())
}
