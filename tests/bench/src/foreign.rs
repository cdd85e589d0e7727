//! Games on other netcodes: what a call to the probe costs, and how fast a packet capture is read.

use std::{
    fs::File,
    io::BufWriter,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use partyline_probe::*;
use pcap_file::DataLink;

use crate::{
    processes::program,
    table::Row,
    timing::{median, ms_of},
    wire::*,
};

/// A frame's worth of a large server's reports, after which the game does something else.
const CALLS_IN_A_BURST: u32 = 2000;
const BURSTS: usize = 500;
const CAPTURE_BYTES: usize = 1_000_000_000;
/// A pcap record's header, and Ethernet's.
const FRAMING_BYTES: usize = 30;

fn nanoseconds_of(call: impl Fn(u64) -> i32) -> f64 {
    let burst = |_| {
        std::thread::sleep(Duration::from_millis(4));
        let (ms, worst) =
            ms_of(|| (0..CALLS_IN_A_BURST).map(|turn| call((turn % 32).into())).max());
        assert_eq!(worst, Some(PARTYLINE_PROBE_OK));
        ms * 1e6 / f64::from(CALLS_IN_A_BURST)
    };
    median((0..BURSTS).map(burst))
}

#[allow(unsafe_code, reason = "the probe is called as C calls it")]
pub fn probe() -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    let capture =
        std::ffi::CString::new(folder.path().join("run.plcap").to_str().unwrap()).unwrap();
    let [name, field] =
        [c"UpdateTransformClientRpc", c"position"].map(|text| std::hint::black_box(text.as_ptr()));
    assert_eq!(
        unsafe { partyline_probe_start(c"Bench".as_ptr(), capture.as_ptr()) },
        PARTYLINE_PROBE_OK
    );

    let costs = [
        ("a message", nanoseconds_of(|peer| unsafe { partyline_probe_message(peer, 0, name, 40) })),
        (
            "a field",
            nanoseconds_of(|peer| unsafe { partyline_probe_field(peer, 0, name, field, 12) }),
        ),
        ("a packet", nanoseconds_of(|peer| partyline_probe_packet(peer, 0, 900))),
    ];
    assert_eq!(
        (partyline_probe_stop(u32::MAX), partyline_probe_dropped()),
        (PARTYLINE_PROBE_OK, 0)
    );

    costs.map(|(what, ns)| Row::new(format!("Reporting {what} to the probe"), ns, "ns")).into()
}

/// Sixteen clients of a Godot server, 60 times a second. `calls` go to each in one packet.
fn write_capture(path: &Path, calls: u16) {
    let clients: Vec<_> = (0..16).map(|client| format!("192.0.2.{}:40000", 10 + client)).collect();
    let turn = |turn: u64| {
        let first = (turn as u16).wrapping_mul(calls);
        let mut state = godot_call(first, "state", turn as u32);
        for more in 1..calls {
            state.extend(&godot_call(first.wrapping_add(more), "actor", turn as u32)[4..]);
        }

        let ms = turn * 1000 / 60;
        let to_and_fro = |client: &String| {
            [udp(ms, SERVER, client, &state), udp(ms, client, SERVER, &enet_ack(first))]
        };
        clients.iter().flat_map(to_and_fro).collect::<Vec<_>>()
    };

    let mut written = 0;
    let packets = (0..).flat_map(turn).take_while(|packet| {
        written += packet.bytes.len() + FRAMING_BYTES;
        written < CAPTURE_BYTES
    });
    write_pcap(
        BufWriter::new(File::create(path).unwrap()),
        header(DataLink::ETHERNET),
        packets,
        ethernet,
    );
}

/// Its seconds, and its peak memory in megabytes.
fn run(program: &Path, arguments: &[&str], capture: &Path) -> [f64; 2] {
    let mut command = Command::new("time");
    command.args(["-f", "%e %M"]).arg(program).args(arguments).arg(capture).stdout(Stdio::null());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let said = String::from_utf8(output.stderr).unwrap();
    let (seconds, kibibytes) = said.lines().last().unwrap().split_once(' ').unwrap();
    [seconds.parse().unwrap(), kibibytes.parse::<f64>().unwrap() * 1.024e-3]
}

pub fn packet_capture() -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    let capture = folder.path().join("game.pcap");
    let mut rows = Vec::new();

    for (calls, packets) in [(4, "4 calls a packet"), (36, "full packets")] {
        write_capture(&capture, calls);
        let [seconds, megabytes] = run(&program(), &["report"], &capture);
        let [their_seconds, their_megabytes] =
            run("tshark".as_ref(), &["-n", "-q", "-z", "conv,udp", "-r"], &capture);

        rows.push(
            Row::new(format!("Reporting on a 1 GB pcap file, {packets}"), seconds, "s")
                .beside("tshark", their_seconds),
        );
        rows.push(Row::new("Its peak memory", megabytes, "MB").beside("tshark", their_megabytes));
    }
    rows
}
