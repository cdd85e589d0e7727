//! Measures the real stack through its public API, each figure beside its baseline from the same run.
//! `./dev bench` builds and runs it. The methods are in `docs/performance.md`.

#![allow(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    clippy::print_stderr,
    reason = "a benchmark may fail, and is timed"
)]

mod actors;
mod bandwidth;
mod baselines;
mod endurance;
mod foreign;
mod growth;
mod hand_over;
mod inspector;
mod joining;
mod latency;
mod loopback;
mod processes;
mod table;
mod timing;
#[path = "../../../inspector/tests/inspector/wire.rs"]
mod wire;
mod workload;

use clap::{Parser, builder::PossibleValuesParser};
use table::Row;

type Part = (&'static str, fn() -> Vec<Row>);

/// Each of these takes about as long as all the others together, and runs only when it is named.
const LONG_PARTS: [&str; 2] = ["endurance", "leaks"];

const PARTS: [Part; 15] = [
    ("bandwidth", bandwidth::rows),
    ("commands", latency::commands),
    ("joining", joining::rows),
    ("hand-over", hand_over::rows),
    ("diff", bandwidth::diffing),
    ("host", processes::host),
    ("observers", latency::observers),
    ("growth", growth::rows),
    ("window", processes::idle_window),
    ("actors", actors::rows),
    ("inspector", inspector::rows),
    ("probe", foreign::probe),
    ("pcap", foreign::packet_capture),
    ("endurance", endurance::whole_heap),
    ("leaks", endurance::heap_outside_traces),
];

/// Partyline's benchmarks. All traffic stays on loopback or in memory.
#[derive(Parser)]
struct Arguments {
    /// Run only these [default: all but endurance and leaks]
    #[arg(value_parser = PossibleValuesParser::new(PARTS.map(|(name, _)| name)))]
    parts: Vec<String>,
    /// Print the table as one JSON object
    #[arg(long)]
    json: bool,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments { parts, json, .. } = Arguments::parse();
    let is_wanted = |(name, _): &Part| {
        if parts.is_empty() {
            !LONG_PARTS.contains(name)
        } else {
            parts.iter().any(|part| part == name)
        }
    };

    let run = |(name, measure): Part| {
        eprintln!("Measuring: {name}");
        measure()
    };
    let rows: Vec<_> = PARTS.into_iter().filter(is_wanted).flat_map(run).collect();
    println!("{}", if json { table::as_json(&rows) } else { table::as_text(&rows) });
}
