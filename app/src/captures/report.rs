//! `report`: where a capture's bytes went, beside another capture and against a budget.

use std::path::Path;

use partyline_inspector::model::{
    Comparison, Model, SECOND, Table,
    budget::{Budget, BudgetError, Verdict},
    compare, units,
};
use partyline_lobby::{FileError, read_text};
use serde_json::{Value, json};

use crate::{Failure, arguments::Report, json::rounded, print};

fn open(capture: &Path) -> Result<Model, Failure> {
    let bar = super::progress_bar();
    Model::open(capture, |share| {
        bar(share);
        true
    })
    .map_err(Failure::usage)
}

fn mistake_in(file: &Path) -> impl Fn(BudgetError) -> Failure {
    move |error| Failure::usage(FileError::new(file, error.line, error.cause))
}

struct Findings<'a> {
    model: &'a Model,
    table: Table,
    /// The earlier capture, its rate, and the rows of both.
    against: Option<(&'a Model, f64, Vec<Comparison>)>,
    verdicts: Vec<Verdict>,
}

pub fn run(report: &Report) -> Result<(), Failure> {
    let read = |file| {
        let text = read_text(file).map_err(Failure::usage)?;
        Ok((file, text.parse::<Budget>().map_err(mistake_in(file))?))
    };
    let budget = report.budget.as_deref().map(read).transpose()?;
    let model = open(&report.capture)?;
    let earlier = report.against.as_deref().map(open).transpose()?;
    let verdicts = match budget {
        Some((file, budget)) => budget.check(&model, earlier.as_ref()).map_err(mistake_in(file))?,
        None => Vec::new(),
    };

    let table = model.whole_table();
    let against = earlier
        .as_ref()
        .map(|earlier| (earlier, earlier.whole_table()))
        .map(|(earlier, before)| (earlier, before.rate(before.total()), compare(&before, &table)));
    let findings = Findings { model: &model, table, against, verdicts };

    if report.json {
        print(findings.json());
    } else {
        print(findings.lines().join("\n"));
    }
    if findings.verdicts.iter().any(Verdict::is_exceeded) { Err(Failure::Reported) } else { Ok(()) }
}

impl Findings<'_> {
    fn json(&self) -> Value {
        let Self { model, table, .. } = self;
        let seconds = |micros: u64| micros as f64 / SECOND as f64;
        let rows = table.rows.iter().map(|row| {
            json!({
                "name": row.name,
                "kind": row.group.word(),
                "bytes": row.sums.wire,
                "raw_bytes": row.sums.raw,
                "encoded_bytes": row.sums.encoded,
                "count": row.sums.count,
            })
        });

        let battles = model.battles().iter().map(|battle| {
            json!({
                "name": battle.encounter.as_str(), "events": battle.events.len(),
                "start_s": seconds(battle.began), "outcome": battle.outcome.as_deref(),
            })
        });

        let way = |way: partyline_inspector::model::PortWay| {
            json!({
                "packets": way.packets,
                "mean_bytes": rounded(way.mean_bytes),
                "largest_bytes": way.largest_bytes,
            })
        };
        let ports = model.ports(0..u64::MAX).into_iter().map(|port| {
            json!({
                "name": port.name,
                "player": model.peer_name(port.peer),
                "sent": way(port.ways[0]),
                "received": way(port.ways[1]),
            })
        });

        let dropped = model.dropped_packets().map(|(peer, cause, packets)| {
            json!({ "player": model.peer_name(peer), "cause": cause.word(), "packets": packets })
        });

        let advice = model.advice().into_iter().map(|advice| json!({ "text": advice.to_string() }));
        let gaps = model.gaps().iter().map(|gap| {
            json!({
                "from_byte": gap.bytes.start, "to_byte": gap.bytes.end,
                "from_s": seconds(gap.from_micros), "to_s": gap.to_micros.map(seconds),
            })
        });
        let mut object = json!({
            "game": model.manifest().map(|manifest| manifest.game_id.as_str()),
            "socket": model.socket_name(),
            "duration_s": seconds(model.latest()),
            "events": model.records(),
            "truncated": model.is_incomplete(),
            "damaged": Value::from_iter(gaps),
            "skipped": model.skipped(),
            "detail_from_s": seconds(model.detail_from()),
            "udp_bytes": table.total(),
            "packets": table.packets,
            "dropped_bytes": table.dropped_bytes,
            "command_ms": { "p50": model.command_ms(50.0), "p99": model.command_ms(99.0) },
            "rows": Value::from_iter(rows),
            "battles": Value::from_iter(battles),
            "ports": Value::from_iter(ports),
            "dropped_packets": Value::from_iter(dropped),
            "advice": Value::from_iter(advice),
        });

        if let Some((earlier, before, rows)) = &self.against {
            let rows = rows.iter().map(|row| {
                json!({
                    "name": row.name,
                    "kind": row.group.word(),
                    "before": rounded(row.before),
                    "after": rounded(row.after),
                })
            });

            let after = table.rate(table.total());
            object["against"] = json!({
                "game": earlier.manifest().map(|game| game.game_id.as_str()),
                "truncated": earlier.is_incomplete(),
                "before": rounded(*before),
                "after": rounded(after),
                "rows": Value::from_iter(rows),
            });
        }

        if !self.verdicts.is_empty() {
            object["budget"] = Value::from_iter(self.verdicts.iter().map(|verdict| {
                json!({
                    "key": verdict.key,
                    "limit": verdict.limit,
                    "measured": rounded(verdict.measured),
                    "exceeded": verdict.is_exceeded(),
                })
            }));
        }
        object
    }

    fn lines(&self) -> Vec<String> {
        let parts = [
            self.heading(),
            self.rows(),
            self.model.dropped_packets().map(|drop| self.model.describe_drop(drop)).collect(),
            self.battles(),
            self.advice(),
            self.comparison(),
            self.budget(),
        ];

        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join(&String::new())
    }

    fn heading(&self) -> Vec<String> {
        let model = self.model;
        let game = model.manifest().map(|game| format!("{} {}", game.game_name, game.version));
        let length = units::clock(model.latest() / SECOND);
        let records = units::count(model.records(), "record");

        let mut lines = vec![
            format!("{}: {length} long, {records}", game.as_deref().unwrap_or("No game")),
            model.socket_name().into(),
        ];
        if model.is_truncated() {
            lines.push("The capture was cut short, and is read up to its last whole block.".into());
        }

        lines.extend(model.gaps().iter().map(ToString::to_string));
        if model.skipped() > 0 {
            let records = units::count(model.skipped(), "record");
            lines.push(format!("It has {records} that only a later version can read."));
        }
        if model.detail_from() > 0 {
            lines.push(format!(
                "Before {} the cap left only totals.",
                units::moment(model.detail_from())
            ));
        }

        if let Some((median, p99)) = model.command_ms(50.0).zip(model.command_ms(99.0)) {
            lines.push(format!("Commands took {median} ms at the median and {p99} ms at p99."));
        }
        lines
    }

    fn rows(&self) -> Vec<String> {
        let table = &self.table;
        let line = |kind: &str, name: &str, figures: [String; 5]| {
            let [count, raw, encoded, wire, rate] = figures;
            format!("{kind:<10}{name:<22}{count:>9}{raw:>10}{encoded:>10}{wire:>13}{rate:>13}")
        };

        let size = |bytes: u64| if bytes == 0 { String::new() } else { units::bytes(bytes as f64) };
        let mut rows: Vec<_> = table.rows.iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.sums.wire));

        let mut lines = vec![line(
            "Kind",
            "Name",
            ["Count", "Raw", "Encoded", "Wire bytes", "Rate"].map(Into::into),
        )];

        lines.extend(rows.into_iter().map(|row| {
            let sums = row.sums;
            let rate = units::rate(table.rate(row.sums.wire));
            let count = if sums.count == 0 { String::new() } else { sums.count.to_string() };
            line(
                row.group.word(),
                &row.name,
                [count, size(sums.raw), size(sums.encoded), sums.wire.to_string(), rate],
            )
        }));

        let total = table.total().to_string();
        let rate = units::rate(table.rate(table.total()));
        lines.push(line(
            "",
            "UDP, both ways",
            [table.packets.to_string(), String::new(), String::new(), total, rate],
        ));

        if table.dropped_bytes > 0 {
            lines.push(format!(
                "The emulator dropped {} more before the socket.",
                size(table.dropped_bytes)
            ));
        }
        lines
    }

    fn battles(&self) -> Vec<String> {
        let battles = self.model.battles().iter();
        let lines = battles.map(|battle| {
            let at = units::clock(battle.began / SECOND);
            let events = units::count(battle.events.len() as u64, "event");
            format!(
                "Battle at {at}: {}, {events}, {}",
                battle.encounter,
                battle.outcome.as_deref().unwrap_or("unfinished")
            )
        });
        lines.collect()
    }

    fn advice(&self) -> Vec<String> {
        self.model.advice().iter().map(|advice| format!("Advice: {advice}")).collect()
    }

    fn comparison(&self) -> Vec<String> {
        let Some((earlier, before, rows)) = &self.against else { return Vec::new() };
        let line = |name: &str, [before, now, change]: [String; 3]| {
            format!("{name:<32}{before:>13}{now:>13}{change:>10}")
        };
        let figures =
            |before, after| [units::rate(before), units::rate(after), units::growth(before, after)];
        let mut lines =
            vec![line("Against the earlier capture", ["Before", "Now", "Change"].map(Into::into))];

        lines.extend(rows.iter().map(|row| line(&row.name, figures(row.before, row.after))));
        lines.push(line("UDP, both ways", figures(*before, self.table.rate(self.table.total()))));
        lines.extend(self.model.comparison_caveat(earlier));
        lines
    }

    fn budget(&self) -> Vec<String> {
        let line = |verdict: &Verdict| {
            let word = if verdict.is_exceeded() { "OVER BUDGET" } else { "Within budget" };
            format!(
                "{word}: {} is {}, and its limit is {}",
                verdict.key,
                rounded(verdict.measured),
                verdict.limit
            )
        };
        self.verdicts.iter().map(line).collect()
    }
}
