//! The second reading of a file: the chosen flows' packets become a trace, as their server saw them.

use std::{collections::BTreeMap, net::SocketAddr};

use foldhash::HashMap;
use partyline_net::{
    Protocol, TypeIndex,
    foreign::{Conversation, Datagram, TraceBuilder},
    trace::{Direction, Origin, Peer},
};

use super::{
    Flow, Server,
    headers::Segment,
    survey::{FEWEST_PACKETS, Pair, Survey},
};
use crate::model::{Micros, SECOND};

/// Past this many, servers share a row.
const MOST_PORT_ROWS: usize = 64;
const SERVERS_NAMED: usize = 2;

struct Client {
    server: SocketAddr,
    protocol: Option<&'static str>,
    /// The time of its last packet, if that is well before the file's.
    leaves: Option<Micros>,
    /// While it is there.
    stay: Option<(Peer, Conversation)>,
}

pub(super) struct Replay {
    pub trace: TraceBuilder,
    ports: BTreeMap<(Protocol, SocketAddr), TypeIndex>,
    clients: HashMap<Pair, Client>,
    /// Of the chosen flows.
    pub packets: u64,
    pub bytes: u64,
    /// Packets that a decoder would have read more of.
    pub cut_packets: u64,
}

pub(super) fn empty_trace(socket: &str) -> TraceBuilder {
    TraceBuilder::new(Origin::PacketCapture, "Packet capture", socket)
}

impl Replay {
    /// `ends` is the time of the file's last packet.
    pub fn new(survey: &Survey, servers: &[Server], chosen: &[Flow], ends: Micros) -> Self {
        let named: Vec<_> = chosen.iter().take(SERVERS_NAMED).map(ToString::to_string).collect();
        let more = if chosen.len() > SERVERS_NAMED { " and more" } else { "" };
        let mut trace = empty_trace(&format!("The server at {}{more}", named.join(", ")));

        // A row's name leaves out what it can, so that captures on other ports can be compared.
        let has_one_port = chosen.iter().all(|flow| flow.server.port() == chosen[0].server.port());
        let mut rows = BTreeMap::new();
        let mut ports = BTreeMap::new();
        for Flow { protocol, server, .. } in chosen {
            let is_numbered = !has_one_port && rows.len() < MOST_PORT_ROWS;
            let name = if is_numbered {
                format!("{protocol} {}", server.port())
            } else {
                format!("{protocol} packets")
            };
            let row = rows.entry(name).or_insert_with_key(|name| trace.add_port(name, *protocol));
            ports.insert((*protocol, *server), *row);
        }

        // A busy server's browsers must not take the places of its players.
        let is_crowded =
            chosen.iter().map(|flow| flow.clients as usize).sum::<usize>() > TraceBuilder::PEERS;
        let mut clients = HashMap::default();
        for (pair, talk, server) in survey.with_servers(servers) {
            if ports.contains_key(&(pair.0, server))
                && !(is_crowded && talk.all_packets() < FEWEST_PACKETS)
            {
                let leaves = (ends - talk.ended > SECOND).then_some(talk.ended);
                clients.insert(
                    pair,
                    Client { server, protocol: talk.conversation.protocol(), leaves, stay: None },
                );
            }
        }

        Self { trace, ports, clients, packets: 0, bytes: 0, cut_packets: 0 }
    }

    pub fn add(&mut self, micros: Micros, segment: Segment) {
        let Segment { protocol, from, to, length, .. } = segment;
        let pair = Pair::of(&segment);
        let client = self.clients.get_mut(&pair);
        let ends = client.as_ref().map_or([to, from], |client| [client.server; 2]);
        let Some((server, port)) =
            ends.into_iter().find_map(|end| Some((end, *self.ports.get(&(protocol, end))?)))
        else {
            return;
        };

        self.packets += 1;
        self.bytes += length as u64;
        let trace = &mut self.trace;
        trace.advance(micros);

        let direction = if from == server { Direction::Sent } else { Direction::Received };
        let mut undecoded = length;
        let mut place = None;

        if let Some(client) = client {
            if client.stay.is_none() {
                let conversation = || Conversation::of(client.protocol.unwrap_or_default());
                client.stay = trace
                    .join(&pair.other_than(server).to_string())
                    .map(|peer| (peer, conversation()));
            }
            if let Some((peer, conversation)) = &mut client.stay {
                undecoded = trace.decode(
                    *peer,
                    conversation,
                    &Datagram { micros, direction, bytes: segment.payload, length },
                );
                self.cut_packets += u64::from(undecoded == 0 && segment.payload.len() < length);
                place = Some(*peer);

                // Several packets can have the last one's time, and its place is kept until the reading ends.
                if client.leaves.take_if(|leaves| *leaves <= micros).is_some() {
                    trace.leave(*peer);
                }
            }
        }

        let peer = place.unwrap_or_else(|| trace.crowd());
        trace.count_on_the_socket(peer, direction, length, segment.header_bytes);
        // TCP's bare acknowledgements say nothing of the game's sizes or its pace.
        if length > 0 || protocol == Protocol::Udp {
            trace.count_in_port(peer, direction, port, [length, undecoded]);
        }
    }
}
