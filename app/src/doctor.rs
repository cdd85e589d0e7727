//! `doctor`: what this network allows.

use partyline_lobby::Profile;
use partyline_net::{
    internet::{self, RelayCheck, RelayChoice, Router},
    provider::Lan,
};
use serde_json::json;

use crate::{Failure, arguments::Player, json::rounded, print, print_error};

pub fn run(player: &Player, as_json: bool) -> Result<(), Failure> {
    if let Some(interface) = &player.interface {
        Lan::on_interface(interface).check().map_err(Failure::usage)?;
    }
    let home = partyline_lobby::home().map_err(Failure::usage)?;
    let (preferences, warnings) = Profile::peek_at_preferences(&home, player.profile.as_deref());
    for warning in warnings {
        print_error(warning);
    }

    let settings = player.network_options().map_err(Failure::usage)?.over(&preferences);
    let diagnosis =
        internet::diagnose(&settings).map_err(|error| Failure::Failed(error.to_string()))?;

    if as_json {
        let relay = |RelayCheck { name, round_trip, .. }: &RelayCheck| {
            let error = round_trip.as_ref().err();
            json!({
                "name": name.as_str(),
                "rtt_ms": round_trip.as_ref().ok().map(|time| rounded(time.as_secs_f64() * 1000.0)),
                "error": error.map(|error| json!({ "code": error.code(), "message": error.to_string() })),
            })
        };
        print(json!({
            "udp": diagnosis.udp,
            "router": diagnosis.router.map(Router::word),
            "upnp": diagnosis.upnp,
            "relays": Vec::from_iter(diagnosis.relays.iter().map(relay)),
            "advice": diagnosis.advice,
        }));
    } else {
        for (name, words) in diagnosis.findings() {
            print(format!("{:<8}{words}", name.as_str()));
        }
        print(format!("\n{}", diagnosis.advice.join("\n")));
    }

    let relays = &diagnosis.relays;
    let has_failed = match settings.relay {
        RelayChoice::Off => false,
        RelayChoice::Direct => diagnosis.upnp != Some(true),
        _ => relays.iter().all(|relay| relay.round_trip.is_err()),
    };
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}
