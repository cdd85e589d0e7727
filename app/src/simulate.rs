//! `sim`: the sample game in a [`Scenario`].

use partyline_game::state::Story;
use partyline_net::{
    capture::{DEFAULT_CAP_BYTES, Writer},
    sim::{CommandCounts, Scenario, TunnelCounts},
};
use serde_json::json;

use crate::{Failure, arguments::Sim, json::rounded, print, print_error};

pub fn run(sim: &Sim) -> Result<(), Failure> {
    let mut scenario = Scenario::new(sim.seed);
    scenario.players = sim.players;
    scenario.length = sim.minutes;
    scenario.emulation = sim.emulate;
    scenario.faults = sim.faults;
    scenario.tunnel = sim.tunnel;

    let create = |path: &std::path::PathBuf| Writer::create(path, DEFAULT_CAP_BYTES);
    let mut writer = sim.record.as_ref().map(create).transpose().map_err(Failure::usage)?;
    let mut recording = Ok(());
    let report = scenario.run_traced(partyline_game::declarations(), |batch| {
        if let (Some(writer), Ok(())) = (&mut writer, &recording) {
            recording = writer.write(batch);
        }
    });

    let report = report.map_err(Failure::usage)?;
    for path in writer.iter().flat_map(Writer::later_paths) {
        print_error(format!("partyline: the capture goes on in {}", path.display()));
    }

    let recording = recording.and_then(|()| writer.map_or(Ok(()), Writer::finish));
    let battles = &report.battles;
    let party = &report.party;
    let TunnelCounts { connections, tcp_bytes, udp_packets, lan_packets, .. } = report.tunnel;
    let CommandCounts { submitted, applied, rejected, unknown, lost, duplicated, .. } =
        report.commands;

    let [p50, p99] = [50.0, 99.0].map(|percent| {
        report
            .round_trip_percentile(percent)
            .map_or(0.0, |time| rounded(time.as_secs_f64() * 1000.0))
    });

    let corrections = report.corrections_cm.len();
    let largest_cm = rounded(report.corrections_cm.iter().copied().fold(0.0, f32::max));
    let story_completed =
        report.world.as_ref().is_some_and(|world| world.get::<Story>().is_complete());
    let breaches: Vec<_> = report.breaches.iter().map(ToString::to_string).collect();

    if sim.json {
        print(json!({
            "seed": sim.seed,
            "converged": report.converged(),
            "commands": {
                "submitted": submitted,
                "applied": applied,
                "rejected": rejected,
                "unknown": unknown,
                "lost": lost,
                "duplicated": duplicated,
            },
            "command_ms": { "p50": p50, "p99": p99 },
            "corrections": { "count": corrections, "max_cm": largest_cm },
            "battles": battles.finished,
            "battle_events_played": battles.events_played,
            "claims": { "accepted": battles.claims_accepted, "refused": battles.claims_refused },
            "story_completed": story_completed,
            "reconnects": report.reconnects,
            "party": {
                "game_changes": party.game_changes,
                "hand_overs": party.hand_overs,
                "take_overs": party.take_overs,
                "failed_host_changes": party.failed_host_changes,
                "split_s": rounded(party.split.as_secs_f64()),
            },
            "tunnel": {
                "connections": connections,
                "tcp_bytes": tcp_bytes,
                "udp_packets": udp_packets,
                "lan_packets": lan_packets,
            },
            "host_udp_bytes": report.host_udp_bytes,
            "faults": report.faults,
            "breaches": breaches,
        }));
    } else {
        for fault in &report.faults {
            print(format!("Fault at {fault}"));
        }

        print(format!(
            "Commands: {submitted} submitted, {applied} applied, {rejected} rejected, {unknown} unknown, {lost} lost, {duplicated} duplicated"
        ));
        print(format!("From submit to result: {p50:.0} ms at the median, {p99:.0} ms at p99"));

        print(format!(
            "Corrections: {corrections}, the largest {largest_cm:.0} cm. Reconnects: {}",
            report.reconnects
        ));

        print(format!(
            "Battles: {}, with {} hit claims accepted and {} refused",
            battles.finished, battles.claims_accepted, battles.claims_refused
        ));

        print(format!(
            "Changes of game: {}. Hand-overs: {}. Take-overs: {}",
            party.game_changes, party.hand_overs, party.take_overs
        ));
        if sim.tunnel {
            print(format!(
                "Checked in the tunnel: {tcp_bytes} bytes of TCP, {connections} whole connections, {udp_packets} UDP packets, {lan_packets} packets on the private LAN"
            ));
        }
        print(format!("Story completed: {story_completed}. Converged: {}", report.converged()));
        for breach in &breaches {
            print(breach);
        }
    }
    recording.map_err(|error| Failure::Failed(format!("the capture is cut short: {error}")))?;

    if breaches.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}
