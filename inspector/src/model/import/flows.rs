//! A file's flows, and which of them are the game's.

use std::{
    collections::BTreeMap,
    fmt,
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use partyline_net::Protocol;

use super::survey::{FEWEST_PACKETS, Survey};

/// Below this, and on these, run the services of systems and of the web.
const FIRST_USER_PORT: u16 = 1024;
const SERVICE_PORTS: [u16; 7] = [1900, 3389, 3478, 3702, 5353, 5355, 5900];
/// Most games are on UDP, so one of its packets weighs as much as this many of TCP's.
const UDP_WEIGHT: u64 = 8;

/// A server as the user names it: `ADDRESS:PORT`, or only its port.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Server {
    ip: Option<IpAddr>,
    port: u16,
}

impl Server {
    pub(super) fn is(self, address: SocketAddr) -> bool {
        self.port == address.port() && self.ip.is_none_or(|ip| ip == address.ip())
    }
}

impl From<SocketAddr> for Server {
    fn from(address: SocketAddr) -> Self {
        Self { ip: Some(address.ip()), port: address.port() }
    }
}

impl FromStr for Server {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let port = text.trim_start_matches(':').parse().map(|port| Self { ip: None, port });
        port.or_else(|_| text.parse::<SocketAddr>().map(Self::from))
            .map_err(|_| "give a port, or an IP address with a port, such as 7777, 192.0.2.1:7777 or [2001:db8::1]:7777")
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.ip {
            Some(ip) => SocketAddr::new(ip, self.port).fmt(formatter),
            None => write!(formatter, "port {}", self.port),
        }
    }
}

/// All that one server's socket sent and received in a packet capture.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    /// UDP or TCP.
    pub protocol: Protocol,
    /// The end that is taken for the server.
    pub server: SocketAddr,
    /// The client with the most packets.
    pub busiest_client: SocketAddr,
    /// How many sockets talked to it.
    pub clients: u32,
    /// Both ways.
    pub packets: u64,
    /// Their payload.
    pub bytes: u64,
    /// The protocol that a decoder recognised in it.
    pub decoder: Option<&'static str>,
    /// Whether the trace has it.
    pub is_chosen: bool,
    /// The small packets of those clients that it answered.
    lively_packets: u64,
}

impl Flow {
    /// Higher for what is more likely a game.
    fn rank(&self) -> impl Ord + use<> {
        let port = self.server.port();
        let is_lively = self.lively_packets > 0;
        let weight = if self.protocol == Protocol::Udp { UDP_WEIGHT } else { 1 };
        (
            self.is_chosen,
            is_lively && self.decoder.is_some(),
            port >= FIRST_USER_PORT
                && !SERVICE_PORTS.contains(&port)
                && !self.server.ip().is_multicast()
                && self.packets >= FEWEST_PACKETS,
            self.lively_packets * weight,
            self.packets,
        )
    }

    /// A server may listen on one number for UDP and TCP, and for IPv4 and IPv6.
    fn is_the_same_server(&self, other: SocketAddr) -> bool {
        self.server.port() == other.port()
            && (self.server.ip() == other.ip() || self.server.is_ipv4() != other.is_ipv4())
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.protocol, self.server)?;
        self.decoder.map_or(Ok(()), |decoder| write!(formatter, " ({decoder})"))
    }
}

/// Every flow, the chosen first and then the likeliest. With no servers named, the likeliest is chosen.
pub(super) fn choose(survey: &Survey, servers: &[Server]) -> Vec<Flow> {
    let mut talks: Vec<_> = survey.with_servers(servers).collect();
    talks.sort_by_key(|(pair, talk, _)| (std::cmp::Reverse(talk.all_packets()), *pair));

    let mut flows = BTreeMap::new();
    for (pair, talk, server) in talks {
        let flow = flows.entry((pair.0, server)).or_insert(Flow {
            protocol: pair.0,
            server,
            busiest_client: pair.other_than(server),
            clients: 0,
            packets: 0,
            bytes: 0,
            decoder: None,
            is_chosen: servers.iter().any(|chosen| chosen.is(server)),
            lively_packets: 0,
        });

        flow.clients += 1;
        flow.packets += talk.all_packets();
        flow.bytes += talk.bytes;
        flow.decoder = flow.decoder.or(talk.conversation.protocol());
        if !talk.packets.contains(&0) && talk.all_packets() >= FEWEST_PACKETS {
            flow.lively_packets += talk.small_packets;
        }
    }

    let mut flows: Vec<_> = flows.into_values().collect();
    if let Some(likeliest) = flows
        .iter()
        .max_by_key(|flow| flow.rank())
        .map(|flow| flow.server)
        .filter(|_| servers.is_empty())
    {
        for flow in &mut flows {
            flow.is_chosen = flow.is_the_same_server(likeliest);
        }
    }

    flows.sort_by_cached_key(|flow| std::cmp::Reverse(flow.rank()));
    flows
}
