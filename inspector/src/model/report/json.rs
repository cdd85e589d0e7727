//! The report for scripts. The manual lists its fields.

use partyline_net::trace::{Direction, Histogram, Topic};
use serde_json::{Value, json};

use super::{Against, Report, rounded};
use crate::model::{Category, Micros, PortWay, SECOND, compare_guests};

fn seconds(micros: Micros) -> f64 {
    micros as f64 / SECOND as f64
}

/// `unit` is how many of the histogram's values make one of the report's.
fn bins(histogram: &Histogram, unit: f64) -> Value {
    let bins = histogram.0.iter().map(|bin| {
        let range = bin.range();
        json!({ "from": range.start as f64 / unit, "to": range.end as f64 / unit, "count": bin.count })
    });
    bins.collect()
}

fn port_way(way: &PortWay) -> Value {
    json!({
        "packets": way.packets,
        "packets_per_second": rounded(way.packets_per_second),
        "ticks_per_second": way.ticks_per_second.map(rounded),
        "stalls": way.stalls.len(),
        "mean_bytes": rounded(way.mean_bytes),
        "largest_bytes": way.largest_bytes,
        "sizes": bins(&way.sizes, 1.0),
        "gaps_ms": bins(&way.gaps, 1000.0),
    })
}

impl Report<'_> {
    /// The report as one object.
    pub fn json(&self) -> Value {
        let Self { model, table, .. } = self;
        let gaps = model.gaps().iter().map(|gap| {
            json!({
                "from_byte": gap.bytes.start,
                "to_byte": gap.bytes.end,
                "from_s": seconds(gap.from_micros),
                "to_s": gap.to_micros.map(seconds),
            })
        });
        let dropped = model.dropped_packets().map(|(peer, cause, packets)| {
            json!({ "player": model.peer_name(peer), "cause": cause.word(), "packets": packets })
        });

        let mut object = json!({
            "game": model.manifest().map(|manifest| manifest.game_id.as_str()),
            "socket": model.socket_name(),
            "duration_s": seconds(model.latest() - table.time.start),
            "from_s": seconds(table.time.start),
            "to_s": seconds(model.latest()),
            "events": model.records(),
            "truncated": model.is_incomplete(),
            "damaged": Value::from_iter(gaps),
            "skipped": model.skipped(),
            "detail_from_s": seconds(model.thinned_until()),
            "dropped_records": model.dropped_records(),
            "notes": model.notes(),
            "udp_bytes": table.total() - model.tcp_bytes(table),
            "tcp_bytes": model.tcp_bytes(table),
            "packets": table.packets,
            "dropped_bytes": table.dropped_bytes,
            "steady": {
                "seconds": seconds(table.steady_time),
                "bytes": table.steady_total(),
                "bytes_per_second": rounded(table.steady_rate(table.steady_total())),
                "guest_bytes_per_second": rounded(table.guest_rate(table.steady_total())),
            },
            "joining_bytes": table.joining_total(),
            "observer_bytes": table.observers_total(),
            "command_ms": { "p50": model.command_ms(50.0), "p99": model.command_ms(99.0) },
            "rows": self.json_rows(),
            "fields": self.json_fields(),
            "peers": self.json_peers(),
            "battles": self.json_battles(),
            "ports": self.json_ports(),
            "dropped_packets": Value::from_iter(dropped),
            "flows": self.json_flows(),
            "advice": self.json_advice(),
        });

        if let Some(against) = &self.against {
            object["against"] = self.json_comparison(against);
        }
        if !self.verdicts.is_empty() {
            object["budget"] = self.json_budget();
        }
        object
    }

    fn json_rows(&self) -> Value {
        let rows = self.table.rows.iter().map(|row| {
            let [own, full] = self.table.rates_of(row).map(rounded);
            json!({
                "name": row.name,
                "kind": row.group.word(),
                "bytes": row.sums.wire,
                "raw_bytes": row.sums.raw,
                "encoded_bytes": row.sums.encoded,
                "count": row.sums.count,
                "bytes_per_second": own,
                "full_bytes_per_second": full,
            })
        });
        rows.collect()
    }

    fn json_fields(&self) -> Value {
        let fields = self.fields.iter().map(|field| {
            let (group, name) = self.model.describe(Category::Topic(Topic::Declared(field.index)));
            let [own, full] = self.table.rates_of_field(field).map(rounded);
            json!({
                "section": name,
                "kind": group.word(),
                "path": field.path,
                "bytes": field.bytes,
                "changes": field.changes,
                "bytes_per_second": own,
                "full_bytes_per_second": full,
            })
        });
        fields.collect()
    }

    fn json_peers(&self) -> Value {
        let peers = self.model.peers().map(|peer| {
            let [p50, p99] = [50.0, 99.0].map(|percent| peer.round_trip_ms(percent).map(rounded));
            json!({
                "name": peer.name.as_str(),
                "observer": peer.is_observer,
                "sent": peer.bytes[Direction::Sent as usize],
                "received": peer.bytes[Direction::Received as usize],
                "bytes_per_second": peer.steady_rate().map(rounded),
                "rtt_ms": { "p50": p50, "p99": p99 },
                "loss_in_percent": peer.loss_percent(Direction::Received).map(rounded),
                "loss_out_percent": peer.loss_percent(Direction::Sent).map(rounded),
                "reordered_in_percent": peer.reordered_percent(Direction::Received).map(rounded),
                "reordered_out_percent": peer.reordered_percent(Direction::Sent).map(rounded),
            })
        });
        peers.collect()
    }

    fn json_battles(&self) -> Value {
        let battles = self.model.battle_summaries().iter().map(|battle| {
            json!({
                "name": battle.encounter.as_str(),
                "events": battle.events,
                "start_s": seconds(battle.began),
                "outcome": battle.outcome.as_deref(),
            })
        });
        battles.collect()
    }

    fn json_ports(&self) -> Value {
        let ports = self.model.ports(0..Micros::MAX).into_iter().map(|port| {
            json!({
                "name": port.name,
                "player": self.model.peer_name(port.peer),
                "sent": port_way(&port.ways[0]),
                "received": port_way(&port.ways[1]),
            })
        });
        ports.collect()
    }

    fn json_flows(&self) -> Value {
        let flows = self.model.flows().iter().map(|flow| {
            json!({
                "protocol": flow.protocol.to_string().to_lowercase(),
                "server": flow.server.to_string(),
                "clients": flow.clients,
                "packets": flow.packets,
                "bytes": flow.bytes,
                "decoder": flow.decoder,
                "chosen": flow.is_chosen,
            })
        });
        flows.collect()
    }

    fn json_advice(&self) -> Value {
        let advice = self.advice.iter().map(|advice| {
            let mut object = json!({ "text": advice.to_string(), "kind": advice.finding.word() });
            if let Some(rate) = advice.bytes_per_second {
                object["bytes_per_second"] = rounded(rate).into();
            }
            object
        });
        advice.collect()
    }

    fn json_comparison(&self, against: &Against) -> Value {
        let rows = against.rows.iter().map(|row| {
            json!({
                "name": row.name,
                "kind": row.group.word(),
                "before": rounded(row.before),
                "after": rounded(row.after),
            })
        });
        let guests = compare_guests(against.model, self.model).into_iter().map(|(name, [before, after])| {
            json!({ "name": name, "before": rounded(before), "after": rounded(after) })
        });

        json!({
            "game": against.model.manifest().map(|game| game.game_id.as_str()),
            "truncated": against.model.is_incomplete(),
            "before": rounded(against.totals[0]),
            "after": rounded(against.totals[1]),
            "rows": Value::from_iter(rows),
            "peers": Value::from_iter(guests),
        })
    }

    fn json_budget(&self) -> Value {
        let verdicts = self.verdicts.iter().map(|verdict| {
            json!({
                "key": verdict.key,
                "limit": verdict.limit,
                "measured": rounded(verdict.measured),
                "exceeded": verdict.is_exceeded(),
            })
        });
        verdicts.collect()
    }
}
