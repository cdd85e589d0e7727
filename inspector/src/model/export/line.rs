//! Records as flat lines, with names in place of numbers.

use std::collections::BTreeMap;

use partyline_net::{
    Manifest, Text, TypeIndex, TypeKind,
    battle::UnitId,
    trace::{
        BattleNote, Call, Cargo, Delivery, Direction, Flow, Mark, Packet, Packets, Peer, Record,
        Topic, What,
    },
};

use crate::model::{Group, Micros, battles::name_units, describe_mark, describe_topic};

const DETAIL_CHARS: usize = 2000;

#[derive(Default)]
pub(super) struct Line {
    pub at: Micros,
    pub record: &'static str,
    pub kind: String,
    pub name: String,
    /// For a battle's event, its unit.
    pub peer: String,
    pub direction: &'static str,
    pub number: Option<u64>,
    pub bytes: Option<u64>,
    pub raw_bytes: Option<u64>,
    pub lasts: Option<Micros>,
    pub detail: String,
    pub figures: Vec<(&'static str, f64)>,
}

/// Remembers the names that earlier records gave.
#[derive(Default)]
pub(super) struct Flattener {
    peers: BTreeMap<Peer, Text>,
    units: Vec<Text>,
}

fn way(direction: Direction) -> &'static str {
    if direction == Direction::Sent { "sent" } else { "received" }
}

fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1000.0).round() / 1000.0
}

impl Flattener {
    fn peer(&self, peer: Peer) -> String {
        self.peers.get(&peer).map_or_else(
            || peer.slot().map_or("observer".into(), |slot| format!("slot {slot}")),
            ToString::to_string,
        )
    }

    fn unit(&self, unit: Option<UnitId>) -> String {
        unit.and_then(|unit| self.units.get(unit.position()))
            .map(ToString::to_string)
            .unwrap_or_default()
    }

    fn contents(&self, manifest: &Manifest, index: TypeIndex, payload: Option<&[u8]>) -> String {
        match payload.map(|bytes| manifest.read(index, bytes)) {
            Some(Ok(mut field)) => {
                name_units(&mut field, &|unit| {
                    self.units.get(unit.position()).map(ToString::to_string)
                });
                field.summary(DETAIL_CHARS)
            }
            Some(Err(why)) => format!("not described: {why}"),
            None => String::new(),
        }
    }

    pub fn lines(&mut self, manifest: &Manifest, record: &Record) -> Vec<Line> {
        let line = |record_name, kind: &str, name: &str| Line {
            at: record.micros,
            record: record_name,
            kind: kind.into(),
            name: name.into(),
            ..Line::default()
        };

        vec![match &record.what {
            What::Message(message) => {
                let (group, name) = describe_topic(manifest, message.topic);
                let detail = match message.topic {
                    Topic::Declared(_) if group == Group::Actors => String::new(),
                    Topic::Declared(index) => {
                        self.contents(manifest, index, message.payload.as_deref())
                    }
                    _ => Text::new(String::from_utf8_lossy(
                        message.payload.as_deref().unwrap_or_default(),
                    ))
                    .to_string(),
                };
                let (peer, direction, bytes) =
                    (self.peer(message.peer), way(message.direction), Some(message.bytes.into()));
                Line {
                    peer,
                    direction,
                    number: message.command,
                    bytes,
                    detail,
                    ..line("message", group.word(), name)
                }
            }
            What::Revision(revision) => Line {
                peer: revision.owner.map(|slot| self.peer(Peer::Player(slot))).unwrap_or_default(),
                number: Some(revision.revision),
                bytes: Some(revision.encoded_bytes.into()),
                raw_bytes: Some(revision.raw_bytes.into()),
                detail: revision
                    .cause
                    .map(|(slot, number)| {
                        format!("caused by command {number} of {}", self.peer(Peer::Player(slot)))
                    })
                    .unwrap_or_default(),
                ..line(
                    "revision",
                    if revision.is_baseline { "baseline" } else { "change" },
                    manifest.name_of(revision.section),
                )
            },
            What::Ran(ran) => Line {
                peer: self.peer(Peer::Player(ran.sender)),
                number: Some(ran.number),
                detail: ran.refusal.as_ref().map_or_else(
                    || self.contents(manifest, ran.command, ran.payload.as_deref()),
                    ToString::to_string,
                ),
                ..line(
                    "command",
                    if ran.refusal.is_some() { "refused" } else { "applied" },
                    manifest.name_of(ran.command),
                )
            },
            What::Link(peer, link) => {
                let measured = [
                    ("round_trip_ms", link.round_trip_ms),
                    ("jitter_ms", link.jitter_ms),
                    ("loss_percent", link.loss_percent),
                ]
                .map(|(name, value)| (name, rounded(value)));
                let figures = [
                    &measured[..],
                    &[
                        ("window_bytes", link.window_bytes.into()),
                        ("queued_bytes", link.queued_bytes.into()),
                    ],
                ]
                .concat();
                Line { peer: self.peer(*peer), figures, ..line("link", "", "") }
            }
            What::Socket(flows) => {
                let both = flows.iter().flat_map(|flow| {
                    [
                        (flow.peer, Direction::Sent, flow.sent),
                        (flow.peer, Direction::Received, flow.received),
                    ]
                });
                let flow_line = |(peer, direction, flow): (Option<Peer>, _, Flow)| {
                    let figures = vec![
                        ("packets", flow.packets.into()),
                        ("emulator_dropped_bytes", flow.dropped_bytes.into()),
                    ];
                    let peer = peer.map_or("before admission".into(), |peer| self.peer(peer));
                    Line {
                        peer,
                        direction: way(direction),
                        bytes: Some(flow.bytes.into()),
                        figures,
                        ..line("socket", "", "")
                    }
                };
                let mut lines: Vec<_> = both.map(flow_line).collect();
                // A reading with no packets still ends the one before.
                if lines.is_empty() {
                    lines.push(Line { bytes: Some(0), ..line("socket", "", "") });
                }
                return lines;
            }
            What::Packets(packets) => return self.packets(record.micros, packets),
            What::Steps(steps) => Line {
                figures: vec![("step_ms", f64::from(steps.longest_micros) / 1000.0)],
                ..line("step", "", "")
            },
            What::Carried(carried) => {
                let message = |kind, name, bytes: u32| Line {
                    peer: self.peer(carried.peer),
                    direction: way(carried.direction),
                    bytes: Some(bytes.into()),
                    ..line("message", kind, name)
                };
                let figures = vec![
                    ("packets", carried.packets.into()),
                    ("largest_bytes", carried.largest.into()),
                ];
                let own = Line {
                    figures,
                    ..message("port", manifest.name_of(carried.port), carried.bytes)
                };
                let framing = (carried.framing_bytes > 0)
                    .then(|| message("session", "framing", carried.framing_bytes));
                return [own].into_iter().chain(framing).collect();
            }
            What::Call(call) => return self.call(manifest, record.micros, call),
            What::Gauges(peer, gauges) => {
                let [out, into] = gauges.loss_percent;
                let all = [
                    ("round_trip_ms", gauges.round_trip_ms),
                    ("jitter_ms", gauges.jitter_ms),
                    ("loss_percent", out),
                    ("loss_in_percent", into),
                ];
                let known =
                    all.into_iter().filter_map(|(name, value)| Some((name, rounded(value?))));
                Line { peer: self.peer(*peer), figures: known.collect(), ..line("link", "", "") }
            }
            What::Dropped(dropped) => Line {
                peer: self.peer(dropped.peer),
                figures: vec![("packets", dropped.packets.into())],
                ..line("dropped", "port", dropped.cause.word())
            },
            What::Delivery(delivery) => self.delivery(manifest, record.micros, delivery),
            What::Battle(note) => self.battle(manifest, line("battle", "", ""), note),
            What::Mark { peer, mark } => {
                match (mark, *peer) {
                    (Mark::Joined(name), Some(peer)) => drop(self.peers.insert(peer, name.clone())),
                    (Mark::Seated(slot, name), _) => {
                        drop(self.peers.insert(Peer::Player(*slot), name.clone()));
                    }
                    _ => {}
                }
                let peer = peer.map(|peer| self.peer(peer)).unwrap_or_default();
                let words = describe_mark(&peer, mark, Some(manifest));
                let kind = if let Mark::Left(_) = mark { "left" } else { "" };
                Line { peer, ..line("mark", kind, &words) }
            }
            _ => return Vec::new(),
        }]
    }

    fn call(&self, manifest: &Manifest, at: Micros, call: &Call) -> Vec<Line> {
        let (group, name) = describe_topic(manifest, Topic::Declared(call.row));
        let line = |record, kind: &str, name: &str, bytes: u32, figures| Line {
            at,
            record,
            kind: kind.into(),
            name: name.into(),
            peer: self.peer(call.peer),
            direction: way(call.direction),
            bytes: Some(bytes.into()),
            figures,
            ..Line::default()
        };

        let own =
            line("message", group.word(), name, call.bytes, vec![("calls", call.count.into())]);
        let fields = call.fields.iter().map(|field| {
            let path = format!("{name}.{}", manifest.name_of(field.name));
            line("field", group.word(), &path, field.bytes, Vec::new())
        });
        [own].into_iter().chain(fields).collect()
    }

    fn packets(&self, at: Micros, packets: &Packets) -> Vec<Line> {
        let line = |record, at, direction| Line {
            at,
            record,
            peer: self.peer(packets.peer),
            direction,
            ..Line::default()
        };
        let mut lines = Vec::new();
        for packet in Packet::unpack(&packets.list, at) {
            let figures = [
                ("stream_bytes", packet.stream_bytes),
                ("resent_bytes", packet.resent_bytes),
                ("datagram_bytes", packet.datagram_bytes),
            ];
            lines.push(Line {
                kind: if packet.needs_ack { "data" } else { "ack" }.into(),
                number: Some(packet.number),
                bytes: Some(packet.bytes.into()),
                figures: figures.map(|(name, bytes)| (name, bytes.into())).into(),
                ..line("packet", packet.micros, way(packet.direction))
            });
        }

        for loss in &packets.losses {
            let at = at.saturating_sub(loss.ago_micros.into());
            lines.push(Line {
                kind: "lost".into(),
                number: Some(loss.number),
                ..line("loss", at, way(loss.direction))
            });
        }

        for (fates, direction) in packets.fates.iter().zip([Direction::Sent, Direction::Received]) {
            let counts = [
                ("arrived_packets", fates.arrived),
                ("reordered_packets", fates.reordered),
                ("lost_packets", fates.lost),
            ];
            if counts.iter().any(|(_, count)| *count > 0) {
                let figures = counts.map(|(name, count)| (name, count.into())).into();
                lines.push(Line { figures, ..line("fates", at, way(direction)) });
            }
        }

        if packets.unlisted > 0 {
            lines.push(Line {
                figures: vec![("unlisted_packets", packets.unlisted.into())],
                ..line("fates", at, "")
            });
        }
        lines
    }

    fn delivery(&self, manifest: &Manifest, at: Micros, delivery: &Delivery) -> Line {
        let (kind, name, number) = match delivery.cargo {
            Cargo::Command(number) => ("command", "", Some(number)),
            Cargo::Result(number) => ("result", "", Some(number)),
            Cargo::Revision { section, revision } => {
                ("revision", manifest.name_of(section), Some(revision))
            }
            Cargo::Repair(section) => ("repair", manifest.name_of(section), None),
            Cargo::BattleEvent { number, .. } => ("battle event", "", Some(number.into())),
            _ => ("", "", None),
        };

        let at = at.saturating_sub(delivery.sent_ago_micros.into());
        let lasts = delivery.sent_ago_micros.saturating_sub(delivery.arrived_ago_micros);
        let figures = vec![("uncertainty_ms", f64::from(delivery.uncertainty_micros) / 1000.0)];
        Line {
            at,
            record: "delivery",
            kind: kind.into(),
            name: name.into(),
            peer: self.peer(delivery.peer),
            number,
            lasts: Some(lasts.into()),
            figures,
            ..Line::default()
        }
    }

    fn battle(&mut self, manifest: &Manifest, line: Line, note: &BattleNote) -> Line {
        match note {
            BattleNote::Shown { battle, encounter, mode, units, .. } => {
                self.units = units.iter().map(|unit| unit.name.clone()).collect();
                Line {
                    kind: "snapshot".into(),
                    name: encounter.to_string(),
                    number: Some((*battle).into()),
                    detail: mode.to_string(),
                    ..line
                }
            }
            BattleNote::Event(event) => {
                let index = manifest
                    .types()
                    .find(|(_, info)| info.kind == TypeKind::BattleEvent)
                    .map(|(index, _)| index);
                let fields = index
                    .map(|index| self.contents(manifest, index, event.fields.as_deref()))
                    .unwrap_or_default();

                let target = event
                    .target
                    .map(|_| format!("on {} ", self.unit(event.target)))
                    .unwrap_or_default();

                Line {
                    kind: format!("{:?}", event.kind).to_lowercase(),
                    name: event.label.to_string(),
                    peer: self.unit(event.unit),
                    number: Some(event.number.into()),
                    bytes: Some(event.bytes.into()),
                    lasts: Some(u64::from(event.lasts_ms) * 1000),
                    detail: format!("{target}{fields}").trim_end().into(),
                    ..line
                }
            }
            &BattleNote::Chunk { peer, held, total, .. } => Line {
                kind: "chunk".into(),
                peer: self.peer(peer),
                detail: format!("{held} of {total} bytes"),
                ..line
            },
            _ => line,
        }
    }
}
