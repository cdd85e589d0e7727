//! The fuzz targets, in one program. `PARTYLINE_FUZZ` names the one to run, and `./dev fuzz` sets it.

#![no_main]

#[path = "../../../inspector/tests/inspector/damage.rs"]
mod damage;
#[path = "../../../inspector/tests/inspector/wire.rs"]
mod wire;

use std::sync::LazyLock;

use partyline_net::fuzzing;

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("PARTYLINE_FUZZ").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|data: &[u8]| match TARGET.as_str() {
    "battle" => _ = fuzzing::battle(data),
    "capture" => _ = damage::capture(data),
    "decoders" => fuzzing::decoders(data),
    "deltas" => fuzzing::deltas(data),
    "engines" => fuzzing::engines(data),
    "halves" => fuzzing::halves(data),
    "links" => fuzzing::links(data),
    "mirror" => fuzzing::mirror(data),
    "party" => _ = fuzzing::party(data),
    "pcap" => _ = damage::packet_capture(data),
    "profile" => _ = partyline_client::games::fuzzing::profile(data),
    "saves" => fuzzing::saves(data),
    "segments" => fuzzing::segments(data),
    "session" => _ = fuzzing::session(data),
    "tunnel" => fuzzing::tunnel(data),
    other => panic!("there is no target `{other}`"),
});
