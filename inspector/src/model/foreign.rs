//! What the model keeps of a game that is not built on the library: its calls, and its links' figures.

use partyline_net::{
    Manifest, Protocol,
    foreign::UNREAD_ROWS,
    trace::{Call, Gauges, Origin, Peer, Topic},
};

use super::{Category, Flow, Micros, Model, Table, fields::Route, units};

impl Model {
    pub(super) fn add_call(&mut self, manifest: &Manifest, at: Micros, call: &Call) {
        let &Call { peer, direction, .. } = call;
        let is_steady = self.ledger.steady.contains(&peer);
        if is_steady {
            self.evidence.call(at, call);
        }

        self.has_unread_calls |= UNREAD_ROWS.contains(&manifest.name_of(call.row));
        self.fields.add_call(manifest, Route { peer, direction, is_steady }, call);
        self.count_message(at, &call.as_message(), 0, call.count, None);
    }

    pub(super) fn add_gauges(&mut self, at: Micros, peer: Peer, mut gauges: Gauges) {
        for time in [&mut gauges.round_trip_ms, &mut gauges.jitter_ms] {
            time.take_if(|ms| !(0.0..1e6).contains(ms));
        }
        for share in &mut gauges.loss_percent {
            share.take_if(|percent| !(0.0..=100.0).contains(percent));
        }

        self.links.entry(peer).or_default().add_gauges(at, gauges);
        self.peers.add_gauges(peer, gauges);
    }

    /// Where the trace comes from, if not from a session.
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    /// Of a packet capture: its flows, the chosen ones first and then the likeliest.
    pub fn flows(&self) -> &[Flow] {
        &self.findings.flows
    }

    /// How many records were dropped before they could be written or read.
    pub fn dropped_records(&self) -> u64 {
        self.dropped_records
    }

    /// The part of a table's total that is a packet capture's TCP payload. The rest is UDP's.
    pub fn tcp_bytes(&self, table: &Table) -> u64 {
        let ports =
            self.manifest().filter(|_| self.origin.is_some()).into_iter().flat_map(Manifest::ports);
        let tcp = ports.filter(|(_, protocol)| *protocol == Protocol::Tcp);
        let rows = tcp.filter_map(|(index, _)| table.row(Category::Topic(Topic::Declared(index))));
        rows.map(|row| row.sums.wire).sum()
    }

    /// What a reader of its figures should know, as sentences.
    pub fn notes(&self) -> Vec<String> {
        let of_its_origin = self.origin.map(|origin| match origin {
            Origin::PacketCapture => "Out and in are as the server sees them. A packet capture cannot see loss, other than by what is sent again.",
            _ => "The figures are those that the game reported.",
        });
        let dropped = (self.dropped_records > 0).then(|| {
            format!(
                "The figures are too low: it lacks {}, dropped for want of room.",
                units::count(self.dropped_records, "record")
            )
        });

        let impossible = (self.impossible_records > 0).then(|| {
            format!(
                "Left out, since the game's description is missing or does not fit: {}. Their bytes count as overhead.",
                units::count(self.impossible_records, "record")
            )
        });

        let unread = self.has_unread_calls.then_some(
            "Some packets are compressed or cut short, so the counts of calls are too low.",
        );

        [of_its_origin, unread]
            .into_iter()
            .flatten()
            .map(String::from)
            .chain(dropped)
            .chain(impossible)
            .chain(self.findings.notes.iter().cloned())
            .collect()
    }
}
