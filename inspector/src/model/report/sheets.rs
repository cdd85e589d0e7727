//! The report's sentences and tables, which its text and its page share.

use partyline_net::trace::{Direction, Topic};

use super::{Report, rounded};
use crate::model::{Category, Group, Micros, Row, SECOND, compare_guests, units};

/// A row's fields past this many are summed, and a row that is under a thousandth of the bytes shows
/// none. The JSON has them all.
const FIELDS_LISTED: usize = 8;
const FLOWS_LISTED: usize = 8;

pub(super) struct Sheet {
    pub title: &'static str,
    pub columns: &'static [&'static str],
    /// So many columns hold words, and the rest figures.
    pub word_columns: usize,
    pub lines: Vec<Line>,
}

pub(super) struct Line {
    pub cells: Vec<String>,
    /// The row that it shows, for its colour.
    pub row: Option<(Category, Group)>,
    pub is_a_field: bool,
}

impl<const N: usize> From<[String; N]> for Line {
    fn from(cells: [String; N]) -> Self {
        Self { cells: cells.into(), row: None, is_a_field: false }
    }
}

fn or_dash(value: Option<f64>, words: impl Fn(f64) -> String) -> String {
    value.map_or("-".into(), words)
}

fn unless_zero(value: u64, words: impl Fn(u64) -> String) -> String {
    if value == 0 { String::new() } else { words(value) }
}

impl Report<'_> {
    pub(super) fn title(&self) -> String {
        let model = self.model;
        let game = model
            .manifest()
            .map(|game| format!("{} {}", game.game_name, game.version).trim_end().to_owned());
        let [from, to] =
            [self.table.time.start, model.latest()].map(|at| units::clock(at / SECOND));
        let time = if self.table.time.start == 0 {
            format!("{to} long")
        } else {
            format!("from {from} to {to}")
        };
        format!(
            "{}: {time}, {}",
            game.as_deref().unwrap_or("No game"),
            units::count(model.records(), "record")
        )
    }

    pub(super) fn summary(&self) -> Vec<String> {
        let Self { model, table, .. } = self;
        let mut lines = vec![model.socket_name().to_owned()];
        if model.is_truncated() {
            lines.push("The capture was cut short, and is read up to its last whole block.".into());
        }

        lines.extend(model.gaps().iter().map(ToString::to_string));
        lines.extend(model.notes());
        if model.skipped() > 0 {
            let records = units::count(model.skipped(), "record");
            lines.push(format!("It has {records} that only a later version can read."));
        }
        if model.thinned_until() > table.time.start {
            lines.push(format!(
                "Before {} it has only totals.",
                units::moment(model.thinned_until())
            ));
        }

        let steady = table.steady_total();
        lines.push(if table.steady_time == 0 {
            "No guest had finished joining and was playing, so there is no steady play to give rates for.".into()
        } else {
            format!(
                "Steady play took {} for {}, which is {} for each guest. The rates below are of steady play.",
                units::rate(table.steady_rate(steady)),
                units::span(table.steady_time),
                units::rate(table.guest_rate(steady))
            )
        });

        let apart = [
            (table.joining_total(), "Joining and leaving took"),
            (table.observers_total(), "Observers took"),
            (table.dropped_bytes, "Before the socket, the emulator dropped"),
        ];
        for (bytes, what) in apart.into_iter().filter(|(bytes, _)| *bytes > 0) {
            lines.push(format!("{what} {} more.", units::bytes(bytes as f64)));
        }

        if let Some((median, p99)) = model.command_ms(50.0).zip(model.command_ms(99.0)) {
            lines.push(format!("Commands took {median} ms at the median and {p99} ms at p99."));
        }
        lines.extend(model.dropped_packets().map(|drop| model.describe_drop(drop)));
        lines
    }

    /// Those that have any lines.
    pub(super) fn sheets(&self) -> Vec<Sheet> {
        let all = [
            self.rows(),
            self.peers(),
            self.ports(),
            self.flows(),
            self.battles(),
            self.comparison(),
        ];
        all.into_iter().filter(|sheet| !sheet.lines.is_empty()).collect()
    }

    fn name_of_the_total(&self) -> String {
        format!("{}, both ways", if self.model.origin().is_some() { "Payload" } else { "UDP" })
    }

    /// A file with one flow leaves nothing to choose.
    fn flows(&self) -> Sheet {
        let flows = self.model.flows();
        let lines = flows.iter().take(if flows.len() > 1 { FLOWS_LISTED } else { 0 }).map(|flow| {
            Line::from([
                flow.to_string(),
                if flow.is_chosen { "yes" } else { "" }.into(),
                flow.clients.to_string(),
                flow.packets.to_string(),
                flow.bytes.to_string(),
            ])
        });

        let columns =
            &["Servers to choose with --server", "Counted", "Clients", "Packets", "Payload"];
        Sheet { title: "Flows", columns, word_columns: 2, lines: lines.collect() }
    }

    fn rows(&self) -> Sheet {
        let table = &self.table;
        let size = |bytes| unless_zero(bytes, |bytes| units::bytes(bytes as f64));
        let mut rows: Vec<_> = table.rows.iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.sums.wire));

        let mut lines = Vec::new();
        for row in rows {
            let [own, full] = table.rates_of(row).map(units::rate);
            let sums = row.sums;
            let cells = [
                row.group.word().into(),
                row.name.clone(),
                unless_zero(sums.count, |count| count.to_string()),
                size(sums.raw),
                size(sums.encoded),
                sums.wire.to_string(),
                own,
                if row.steady.caused > 0 { full } else { String::new() },
            ];
            lines.push(Line { row: Some((row.category, row.group)), ..cells.into() });
            if row.sums.wire * 1000 >= table.total() {
                lines.extend(self.fields_of(row));
            }
        }

        let blank = String::new;
        let rate = units::rate(table.steady_rate(table.steady_total()));
        let [packets, bytes] = [table.packets, table.total()].map(|count| count.to_string());
        lines.push(
            [blank(), self.name_of_the_total(), packets, blank(), blank(), bytes, rate, blank()]
                .into(),
        );
        let columns =
            &["Kind", "Name", "Count", "Raw", "Encoded", "Wire bytes", "Rate", "Full cost"];
        Sheet { title: "Where the bytes went", columns, word_columns: 2, lines }
    }

    fn fields_of(&self, row: &Row) -> Vec<Line> {
        let is_its = |index| Category::Topic(Topic::Declared(index)) == row.category;
        let mut fields = self.fields.iter().filter(|field| is_its(field.index) && field.bytes > 0);
        let line = |name: String, changes: String, bytes: u64, [own, full]: [f64; 2]| {
            let blank = String::new;
            let full = if full > own { units::rate(full) } else { blank() };
            let cells = [
                blank(),
                name,
                changes,
                blank(),
                blank(),
                bytes.to_string(),
                units::rate(own),
                full,
            ];
            Line { is_a_field: true, ..cells.into() }
        };

        let mut lines = Vec::new();
        for field in fields.by_ref().take(FIELDS_LISTED) {
            let changes = unless_zero(field.changes, |count| count.to_string());
            lines.push(line(
                field.path.clone(),
                changes,
                field.bytes,
                self.table.rates_of_field(field),
            ));
        }

        let rest: Vec<_> = fields.collect();
        if !rest.is_empty() {
            let rate = self.table.steady_rate(rest.iter().map(|field| field.steady_bytes).sum());
            let bytes = rest.iter().map(|field| field.bytes).sum();
            lines.push(line(format!("{} more", rest.len()), String::new(), bytes, [rate; 2]));
        }
        lines
    }

    fn peers(&self) -> Sheet {
        let ways = [Direction::Sent, Direction::Received];
        let lines = self.model.peers().map(|peer| {
            let [sent, received] = peer.bytes.map(|bytes| units::bytes(bytes as f64));
            let [p50, p99] = [50.0, 99.0].map(|percent| {
                or_dash(peer.round_trip_ms(percent), |ms| units::milliseconds(ms as f32))
            });
            let [loss_out, loss_in] =
                ways.map(|way| or_dash(peer.loss_percent(way), units::percent));
            let [late_out, late_in] =
                ways.map(|way| or_dash(peer.reordered_percent(way), units::percent));
            let name =
                format!("{}{}", peer.name, if peer.is_observer { " (observer)" } else { "" });
            let rate = or_dash(peer.steady_rate(), units::rate);
            Line::from([name, sent, received, rate, p50, p99, loss_out, loss_in, late_out, late_in])
        });

        let columns = &[
            "Peer",
            "Sent",
            "Received",
            "Rate",
            "Round trip",
            "p99",
            "Loss out",
            "in",
            "Reordered out",
            "in",
        ];
        Sheet { title: "Peers", columns, word_columns: 1, lines: lines.collect() }
    }

    fn ports(&self) -> Sheet {
        let mut lines = Vec::new();
        for port in self.model.ports(0..Micros::MAX) {
            for (way, word) in
                port.ways.iter().zip(["out", "in"]).filter(|(way, _)| way.packets > 0)
            {
                lines.push(Line::from([
                    port.label(),
                    self.model.peer_name(port.peer),
                    word.into(),
                    way.packets.to_string(),
                    format!("{:.1}", way.packets_per_second),
                    or_dash(way.ticks_per_second, |rate| format!("{rate:.1}")),
                    or_dash(way.ticks_per_second, |_| way.stalls.len().to_string()),
                    units::bytes(way.mean_bytes),
                    units::bytes(way.largest_bytes.into()),
                ]));
            }
        }

        let columns = &[
            "Port",
            "Player",
            "Way",
            "Packets",
            "A second",
            "Tick rate",
            "Stalls",
            "Mean",
            "Largest",
        ];
        Sheet { title: "The game's packets", columns, word_columns: 3, lines }
    }

    fn battles(&self) -> Sheet {
        let lines = self.model.battle_summaries().iter().map(|battle| {
            Line::from([
                battle.encounter.to_string(),
                battle.outcome.as_deref().unwrap_or("unfinished").into(),
                units::clock(battle.began / SECOND),
                battle.events.to_string(),
            ])
        });
        Sheet {
            title: "Battles",
            columns: &["Battle", "Outcome", "At", "Events"],
            word_columns: 2,
            lines: lines.collect(),
        }
    }

    fn comparison(&self) -> Sheet {
        let line = |name: String, [before, after]: [f64; 2]| {
            Line::from([
                name,
                units::rate(before),
                units::rate(after),
                units::growth(before, after),
            ])
        };

        let mut lines = Vec::new();
        if let Some(against) = &self.against {
            let guests = compare_guests(against.model, self.model);
            lines.extend(
                against.rows.iter().map(|row| line(row.name.clone(), [row.before, row.after])),
            );
            lines.push(line(self.name_of_the_total(), against.totals));
            lines.extend(
                guests.into_iter().map(|(name, rates)| line(format!("{name} alone"), rates)),
            );
        }

        let columns = &["Against the earlier capture, for each guest", "Before", "Now", "Change"];
        Sheet { title: "Comparison", columns, word_columns: 1, lines }
    }

    /// What a comparison and a budget come to.
    pub(super) fn conclusions(&self) -> Vec<String> {
        let caveat =
            self.against.as_ref().and_then(|against| self.model.comparison_caveat(against.model));
        let verdicts = self.verdicts.iter().map(|verdict| {
            let word = if verdict.is_exceeded() { "OVER BUDGET" } else { "Within budget" };
            format!(
                "{word}: {} is {}, and its limit is {}",
                verdict.key,
                rounded(verdict.measured),
                verdict.limit
            )
        });
        caveat.into_iter().chain(verdicts).collect()
    }
}
