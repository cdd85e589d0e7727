//! The CSV form. Each measure has a column of its own, so that no column's sum counts anything twice.

use super::line::Line;

/// `bytes` and `packets` are the socket's, and add up to a report's totals.
const MEASURES: [&str; 29] = [
    "bytes",
    "packets",
    "message_bytes",
    "change_bytes",
    "raw_bytes",
    "event_bytes",
    "packet_bytes",
    "stream_bytes",
    "resent_bytes",
    "datagram_bytes",
    "port_packets",
    "largest_bytes",
    "dropped_packets",
    "emulator_dropped_bytes",
    "duration_ms",
    "uncertainty_ms",
    "round_trip_ms",
    "jitter_ms",
    "loss_percent",
    "window_bytes",
    "queued_bytes",
    "arrived_packets",
    "reordered_packets",
    "lost_packets",
    "unlisted_packets",
    "step_ms",
    "calls",
    "field_bytes",
    "loss_in_percent",
];

pub(super) fn heading() -> impl Iterator<Item = &'static str> {
    let first = ["time_s", "record", "kind", "name", "peer", "direction", "number"];
    first.into_iter().chain(MEASURES).chain(["detail"])
}

/// A spreadsheet takes a cell that starts with one of these for a formula, quoted or not.
fn as_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.into()
    }
}

/// The column of a measure that several sorts of record have. A baseline only says again what the
/// changes before it did.
fn column(line: &Line, measure: &'static str) -> &'static str {
    match (line.record, measure) {
        ("revision", _) if line.kind == "baseline" => "",
        ("revision", "bytes") => "change_bytes",
        ("message", "bytes") => "message_bytes",
        ("message", "packets") => "port_packets",
        ("field", "bytes") => "field_bytes",
        ("battle", "bytes") => "event_bytes",
        ("packet", "bytes") => "packet_bytes",
        ("dropped", "packets") => "dropped_packets",
        _ => measure,
    }
}

pub(super) fn cells(line: &Line) -> impl Iterator<Item = String> {
    let common = [
        ("bytes", line.bytes.map(|bytes| bytes as f64)),
        ("raw_bytes", line.raw_bytes.map(|bytes| bytes as f64)),
        ("duration_ms", line.lasts.map(|micros| micros as f64 / 1e3)),
    ];
    let common = common.into_iter().filter_map(|(measure, value)| Some((measure, value?)));

    let mut measures = MEASURES.map(|_| String::new());
    for (measure, value) in common.chain(line.figures.iter().copied()) {
        if let Some(position) = MEASURES.iter().position(|name| *name == column(line, measure)) {
            measures[position] = as_text(&value.to_string());
        }
    }

    let first = [
        format!("{:.6}", line.at as f64 / 1e6),
        line.record.into(),
        line.kind.clone(),
        as_text(&line.name),
        as_text(&line.peer),
        line.direction.into(),
        line.number.map(|number| number.to_string()).unwrap_or_default(),
    ];
    first.into_iter().chain(measures).chain([as_text(&line.detail)])
}
