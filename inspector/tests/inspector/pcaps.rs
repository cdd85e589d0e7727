//! Packet captures, in every form that the tools write, and damaged.

use std::{io::Write, time::Duration};

use flate2::{Compression, write::GzEncoder};
use partyline_inspector::model::{
    budget::Budget,
    export::{Format, export},
    report::Report,
};
use pcap_file::{
    DataLink, Endianness,
    pcap::{PcapHeader, PcapTsResolution},
};
use serde_json::{Value, json};

use crate::{support::*, wire::*};

/// 400 `state` and 200 `input` of 38 bytes, and an acknowledgement of 10 for each.
const GAME_BYTES: u64 = 600 * 48;

fn file_of(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn open(bytes: &[u8], servers: &[&str]) -> Result<Model, String> {
    let servers = servers.iter().map(|server| server.parse().unwrap()).collect();
    Model::summarize(file_of(bytes).path(), Part { servers, ..Part::default() }, |_| true)
        .map_err(|error| error.cause.to_string())
}

fn report(bytes: &[u8]) -> Value {
    let model = open(bytes, &[]).unwrap();
    Report::new(&model, None, &[]).json()
}

fn count(report: &Value, name: &str) -> u64 {
    let row = report["rows"].as_array().unwrap().iter().find(|row| row["name"] == name);
    row.map_or(0, |row| row["count"].as_u64().unwrap())
}

#[track_caller]
fn assert_is_the_game(report: &Value, form: &str) {
    let figures =
        [&report["udp_bytes"], &report["packets"], &report["duration_s"], &report["truncated"]];
    assert_eq!(figures, [&json!(GAME_BYTES), &json!(1200), &json!(10.05), &json!(false)], "{form}");
    assert_eq!(
        ["rpc state", "rpc input", "in no message"].map(|name| count(report, name)),
        [400, 200, 0],
        "{form}"
    );
    assert_eq!(report["peers"].as_array().unwrap().len(), 2, "{form}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn every_link_type_and_container_gives_the_same_figures() {
    type Framing = fn(&[u8]) -> Vec<u8>;
    let links: [(DataLink, Framing); 7] = [
        (DataLink::ETHERNET, ethernet),
        (DataLink::ETHERNET, |ip| {
            [&[2; 12][..], &[0x88, 0xa8, 0, 5, 0x81, 0, 0, 7], &ether_type(ip), ip].concat()
        }),
        (DataLink::LINUX_SLL, |ip| [&[0; 14][..], &ether_type(ip), ip].concat()),
        (DataLink::LINUX_SLL2, |ip| [&ether_type(ip)[..], &[0; 18], ip].concat()),
        (DataLink::RAW, <[u8]>::to_vec),
        (DataLink::NULL, |ip| [&[2, 0, 0, 0], ip].concat()),
        (DataLink::LOOP, |ip| [&[0, 0, 0, 2], ip].concat()),
    ];

    for packets in [game(SERVER, CLIENTS), game(IPV6.0, IPV6.1)] {
        let nanos = PcapHeader {
            ts_resolution: PcapTsResolution::NanoSecond,
            endianness: Endianness::Big,
            ..header(DataLink::ETHERNET)
        };
        let forms = links.map(|(link, frame)| (header(link), frame));

        for (header, frame) in forms.into_iter().chain([(nanos, ethernet as Framing)]) {
            let mut bytes = Vec::new();
            write_pcap(&mut bytes, header, packets.clone(), frame);
            assert_is_the_game(&report(&bytes), &format!("{header:?}"));
        }

        let fragments: Vec<_> = (0..).zip(packets.clone()).flat_map(in_fragments).collect();
        assert_is_the_game(&report(&pcap(&fragments)), "fragments");
        assert_is_the_game(&report(&pcapng(&packets)), "pcapng");
        assert_is_the_game(&report(&gzip(&pcapng(&packets))), "gzip");
    }
}

#[test]
fn the_game_is_found_among_other_flows_and_the_user_can_choose_otherwise() {
    let bytes = pcap(&game_among_others());
    let found = report(&bytes);
    assert_is_the_game(&found, "among others");
    assert_eq!(
        found["flows"][0],
        json!({ "protocol": "udp", "server": SERVER, "clients": 2, "packets": 1200, "bytes": GAME_BYTES, "decoder": "ENet", "chosen": true })
    );

    let totals = |servers: &[&str]| {
        let model = open(&bytes, servers).unwrap();
        let report = Report::new(&model, None, &[]).json();
        [&report["udp_bytes"], &report["tcp_bytes"], &report["peers"][0]["sent"]]
            .map(|bytes| bytes.as_u64().unwrap())
    };
    assert_eq!(totals(&["6000"]), [320_000, 0, 160_000]);
    assert_eq!(totals(&["198.51.100.9:443"]), [0, 2_800_000, 2_800_000]);
    assert_eq!(totals(&["192.0.2.1:50000"]), [0, 2_800_000, 0]);
    assert_eq!(totals(&["53", "7777"])[0], 60_000 + GAME_BYTES);

    let error = open(&bytes, &["1234"]).unwrap_err();
    assert!(error.contains("no packets of port 1234") && error.contains(SERVER), "{error}");
}

#[test]
fn a_decoded_game_has_its_round_trip_its_advice_and_a_budget() {
    let model = open(&pcap(&game(SERVER, CLIENTS)), &[]).unwrap();
    let report = Report::new(&model, None, &[]).json();
    let peer = &report["peers"][0];
    assert!((peer["rtt_ms"]["p50"].as_f64().unwrap() - 100.0).abs() < 1.0, "{peer}");
    assert!(peer["loss_in_percent"].is_null() && peer["loss_out_percent"].is_null());

    let titles: Vec<_> = model.advice().into_iter().map(|advice| advice.title).collect();
    assert_eq!(titles[0], "`rpc input` says the same again and again");

    let budget: Budget =
        "growth_percent = 0\n[bytes_per_second]\n'rpc state' = 1000".parse().unwrap();
    let other_port = open(&pcap(&game("192.0.2.1:8888", CLIENTS)), &[]).unwrap();
    let verdicts = budget.check(&model, Some(&other_port)).unwrap();
    assert_eq!(verdicts[0].measured, 0.0);
    assert!((verdicts[1].measured / (40.0 * 34.0) - 1.0).abs() < 0.01, "{verdicts:?}");
}

#[test]
fn a_packet_that_two_interfaces_saw_counts_once() {
    let twice: Vec<_> =
        game(SERVER, CLIENTS).into_iter().flat_map(|packet| [packet.clone(), packet]).collect();
    let on_two = report(&pcapng(&twice));

    assert_is_the_game(&on_two, "on two interfaces");
    assert!(on_two["notes"].to_string().contains("second interface"));
    assert_eq!(report(&pcap(&twice))["udp_bytes"], 2 * GAME_BYTES);
}

#[test]
fn one_time_far_ahead_moves_no_other_packet() {
    let mut packets = game(SERVER, CLIENTS);
    packets[500].at += Duration::from_secs(365 * 86_400);
    assert_is_the_game(&report(&pcap(&packets)), "with a leap");
}

#[test]
fn a_game_that_falls_quiet_but_for_its_pings_has_no_stalls() {
    let playing = (0..400).filter(|turn| turn % 100 < 60 || turn % 10 == 0);
    let packets: Vec<_> =
        playing.map(|turn| udp(turn * 50, SERVER, CLIENTS[0], &[1; 50])).collect();
    let sent = &report(&pcap(&packets))["ports"][0]["sent"];

    assert_eq!([&sent["ticks_per_second"], &sent["stalls"]], [&json!(20.0), &json!(0)]);
}

#[test]
fn calls_beside_compressed_packets_get_a_note_and_no_budget() {
    let mut packets = game(SERVER, CLIENTS);
    packets.push(udp(10_100, SERVER, CLIENTS[0], &[0xc0, 0, 0, 0, 9, 9, 9]));
    let model = open(&pcap(&packets), &[]).unwrap();
    let budget: Budget = "[bytes_per_second]\n'rpc state' = 9000".parse().unwrap();

    assert!(model.notes().iter().any(|note| note.contains("compressed")));
    assert!(budget.check(&model, None).unwrap_err().cause.contains("compressed"));
}

#[test]
fn messages_that_are_larger_than_their_packets_share_those() {
    use partyline_net::foreign::{Piece, TraceBuilder};

    let mut trace = TraceBuilder::new(trace::Origin::Probe, "Game", "The probe");
    let peer = trace.join("Bo").unwrap();
    for turn in 0..2000 {
        let message = Piece::new(Layer::Call, if turn < 1000 { "first" } else { "second" }, 100);
        trace.advance(turn * 10_000);
        trace.count_message(peer, Direction::Sent, message);
        trace.count_on_the_socket(peer, Direction::Sent, 60, 0);
    }
    trace.close_reading();

    let mut model = Model::default();
    model.take(trace.take_batch());
    let table = model.whole_table();
    assert_eq!((table.total(), table.packets), (120_000, 2000));
    assert!(row(&table, "first").wire.abs_diff(60_000) <= 1500, "{table:?}");
}

#[test]
fn a_tcp_game_has_its_pace_its_sizes_and_its_stalls() {
    let mut packets = Vec::new();
    for turn in (0..1200).filter(|turn| turn % 300 < 280) {
        packets.push(tcp(turn * 25, SERVER, CLIENTS[0], &[1; 120]));
        packets.push(tcp(turn * 25 + 1, CLIENTS[0], SERVER, &[]));
    }

    let report = report(&pcap(&packets));
    let sent = &report["ports"][0]["sent"];
    assert_eq!(
        [&sent["ticks_per_second"], &sent["stalls"], &sent["mean_bytes"]],
        [&json!(40.0), &json!(3), &json!(120.0)]
    );
    assert_eq!(
        [&report["udp_bytes"], &report["tcp_bytes"], &report["packets"]],
        [0, 1120 * 120, 2240]
    );
    assert_eq!(report["advice"][0]["kind"], "pauses");
}

#[test]
fn a_short_snap_length_keeps_the_sizes_and_says_what_it_cost() {
    let mut bytes = Vec::new();
    write_pcap(
        &mut bytes,
        PcapHeader { snaplen: 60, ..header(DataLink::ETHERNET) },
        game(SERVER, CLIENTS),
        ethernet,
    );
    let report = report(&bytes);

    assert_eq!((report["udp_bytes"].as_u64(), count(&report, "rpc state")), (Some(GAME_BYTES), 0));
    assert_eq!(count(&report, "ENet channel 1 reliable"), 600);
    assert!(report["notes"].to_string().contains("snap length cut 600 packets"), "{report}");
}

#[test]
fn a_file_that_is_cut_off_or_damaged_gives_what_came_before_and_says_so() {
    let packets = game(SERVER, CLIENTS);
    for whole in [pcap(&packets), pcapng(&packets), gzip(&pcap(&packets))] {
        let model = open(&whole[..whole.len() / 2 + 1], &[]).unwrap();
        assert!(model.is_truncated() && (400..800).contains(&model.whole_table().packets));
    }

    for (mut bytes, start) in [
        (pcap(&packets), pcap(&packets[..600]).len()),
        (pcapng(&packets), pcapng(&packets[..600]).len()),
    ] {
        bytes[start..start + 16].fill(0xfc);
        let model = open(&bytes, &[]).unwrap();
        assert_eq!((model.gaps()[0].bytes.start, model.whole_table().packets), (start as u64, 600));
        assert!("advice = 9".parse::<Budget>().unwrap().check(&model, None).is_err());
    }
}

#[test]
fn a_file_with_nothing_to_read_gets_an_error_that_names_the_cause() {
    let empty = pcap(&[]);
    let mut wireless = Vec::new();
    write_pcap(&mut wireless, header(DataLink::IEEE802_11), game(SERVER, CLIENTS), ethernet);

    for (bytes, cause) in [
        (b"Some notes of mine, which are no capture".to_vec(), "a pcap file or a pcapng file"),
        (gzip(b"Some notes of mine, which are no capture"), "a pcap file or a pcapng file"),
        (empty.clone(), "it has no packets"),
        (wireless, "link type 105"),
        ([&empty[..], &[0xff; 64]].concat(), "damaged at byte 24: a record claims"),
        (gzip(&[&empty[..], &vec![0; 20 << 20]].concat()), "impossible size"),
    ] {
        let error = open(&bytes, &[]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_scan_before_the_game_and_a_leap_in_time_after_it_hide_nothing() {
    let scan = (0..40_000)
        .map(|port| udp(0, "198.51.100.1:40000", &format!("192.0.2.9:{}", 1024 + port), &[]));
    let mut packets: Vec<_> = scan.chain(game(SERVER, CLIENTS)).collect();
    let years_later = Duration::from_secs(20 * 365 * 86_400);
    packets
        .push(Sent { at: years_later, ..udp(0, SERVER, CLIENTS[0], &godot_call(200, "state", 0)) });

    assert_eq!(count(&report(&pcap(&packets)), "rpc state"), 401);
}

#[test]
fn a_crowd_and_a_flood_of_names_stay_within_the_limits_and_lose_no_byte() {
    let mut packets = game(SERVER, CLIENTS);
    for turn in 0..3000 {
        packets.push(udp(
            5000,
            SERVER,
            CLIENTS[0],
            &godot_call(200 + turn, &format!("n{turn:04}"), 0),
        ));
        packets.extend(
            (0..8).map(|_| udp(5000, &format!("198.51.100.1:{}", 40_000 + turn), SERVER, &[9; 5])),
        );
    }
    packets.sort_by_key(|packet| packet.at);
    let model = open(&pcap(&packets), &[]).unwrap();
    let table = model.whole_table();

    assert_eq!(table.total(), GAME_BYTES + 3000 * (38 + 8 * 5));
    assert!(table.rows.len() < 1100 && row(&table, "other names").count > 1900);
    assert!(model.peers().count() <= 256 && model.peers().any(|peer| peer.name == "other peers"));
}

#[test]
fn an_export_has_each_calls_count() {
    let file = file_of(&pcap(&game(SERVER, CLIENTS)));
    let mut out = Vec::new();
    export(open_source(file.path(), &[]).unwrap().as_mut(), Format::JsonLines, &mut out, drop)
        .unwrap();

    let lines = out
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let calls =
        lines.filter(|line| line["name"] == "rpc state").filter_map(|line| line["calls"].as_f64());
    assert_eq!(calls.sum::<f64>(), 400.0);
}

#[test]
fn large_packets_far_into_a_file_are_read_whole() {
    let sizes = std::iter::repeat_n(1400, 7000).chain([60_000; 30]).chain([100]);
    // Equal packets on two interfaces, so close in time, would be one packet that was seen twice.
    let packet = |(ms, size)| udp(ms, CLIENTS[0], SERVER, &vec![ms as u8; size]);
    let packets: Vec<_> = (0..).zip(sizes).map(packet).collect();

    for bytes in [pcap(&packets), pcapng(&packets)] {
        let model = Model::open(file_of(&bytes).path(), |_| true).unwrap();
        let report = Report::new(&model, None, &[]).json();
        assert_eq!(
            [&report["udp_bytes"], &report["truncated"]],
            [&json!(11_600_100), &json!(false)]
        );
    }
}
