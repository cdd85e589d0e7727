//! What the core and its driver say to each other. Nothing of QUIC shows through.

pub(crate) mod emulation_plan;
pub(crate) mod provider;

use std::{
    collections::VecDeque,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use bytes::Bytes;

use crate::{
    base::{
        Identity, InternetError, Path, PlayerKey, SessionError, Slot, Text, codec,
        error::unreadable,
    },
    game::{Protocol, TypeIndex, TypeKind},
    protocol::{
        account::Account,
        address::{Address, InternetAddress},
        framing,
        invite::Invite,
        messages::ToHost,
        relay::{InternetSettings, RelayChoice},
        target::Target,
    },
    trace::{Call, Carried, Direction, Dropped, Fates, Flow, Packet, Spread},
};
use emulation_plan::Rules;
use provider::{PortChoice, ProviderEvent, Sighting, Status};

/// One connection. The core numbers those that it dials, the driver those that it accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LinkId {
    Dialled(u64),
    Accepted(u64),
    /// Accepted from someone nearby, and not on the session's socket.
    Neighbour(u64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// A stream that goes first.
    Control,
    /// A stream for what is large, so that it holds up nothing else.
    Bulk,
    Datagram,
}

impl Lane {
    pub fn cost(self, message: &[u8]) -> usize {
        if self == Self::Datagram { message.len() } else { framing::framed_len(message.len()) }
    }
}

/// What a socket is for. Only the session's two are metered and emulated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SocketRole {
    /// The one that guests call. It is open beside a guest's own while the party changes its host.
    Host,
    Guest,
    Discovery,
    Presence,
}

impl SocketRole {
    pub fn is_of_the_session(self) -> bool {
        matches!(self, Self::Host | Self::Guest)
    }
}

#[derive(Debug)]
pub(crate) enum Order {
    /// Opens the host's socket, and advertises it.
    Listen {
        port: PortChoice,
        /// For a player who has no relay of their own, and hosts a party that they reached through one.
        borrowed: RelayChoice,
        /// How long it may wait to be reachable from the internet.
        patience: Duration,
    },
    /// Has the host's socket also wait at this endpoint, for so long.
    AwaitCode(Identity, Duration),
    Internet(InternetSettings),
    Dial {
        link: LinkId,
        role: SocketRole,
        target: Target,
        timeout: Duration,
    },
    Send(LinkId, Lane, Bytes),
    /// Sends this last message, and closes the link once the peer has it or after a moment.
    Farewell(LinkId, Bytes),
    Abort(LinkId),
    /// Closes the session's sockets once their farewells are done. [`Report::Released`] follows.
    Release,
    /// Closes one of them likewise.
    Close(SocketRole),
    Search(bool),
    Emulate(Rules),
    /// Opens or closes the socket on which people nearby meet.
    Presence(bool),
    /// Tells the provider what this player is doing.
    Describe(Box<Status>),
    /// Has the provider invite this account, or with none show its own screen for that.
    Invite(Option<Account>, Invite),
    Ports(PortOrder),
}

/// Lets a link carry the tunnel, for the player in the seat at its other end.
#[derive(Debug)]
pub(crate) struct Attachment {
    pub link: LinkId,
    pub peer: Slot,
    pub key: Option<PlayerKey>,
    /// Each has the index by which the trace names it.
    pub ports: Vec<(TypeIndex, Protocol)>,
    /// How long a connection waits for the next link.
    pub reconnect_time: Duration,
}

/// What the tunnel's bytes are counted under.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PortRow {
    Declared(TypeIndex, Protocol),
    /// A port that a program has called on the private LAN.
    Seen(Protocol, u16),
    Other,
}

/// A port is named by its place among the game's.
#[derive(Debug)]
pub(crate) enum PortOrder {
    Attach(Attachment),
    /// The player at this link's other end is out of the match, and will not come back to it.
    Detach(LinkId),
    Forward(u8, SocketAddr),
    /// Starts reading the interface that the tunnel has been given. It has the game's ports.
    JoinLan(Vec<(TypeIndex, Protocol)>),
    /// Starts reading the local socket that the tunnel has bound for this port.
    Listen(u8),
    /// Closes that socket unread.
    Unbind(u8),
    Close,
}

#[derive(Debug, Clone)]
pub(crate) struct Listening {
    pub port: u16,
    pub addresses: Vec<SocketAddr>,
    pub subnets: Vec<(IpAddr, u8)>,
    pub reach: Reach,
}

impl Listening {
    /// The addresses to give to others.
    pub fn offered(&self, settings: &InternetSettings) -> Vec<Address> {
        let sockets = self.addresses.iter().copied().map(Address::from);
        let shown = sockets.filter(|address| !(settings.relay_only && address.is_public_ip()));
        shown.chain(self.reach.address.clone().map(Address::from)).collect()
    }
}

/// How a socket can be reached from the internet.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Reach {
    /// It stays while its relay is down, since it works again once that is back.
    pub address: Option<InternetAddress>,
    pub trouble: Option<InternetError>,
}

#[derive(Debug)]
pub(crate) enum Report {
    Listening(Result<Listening, SessionError>),
    /// Of the host's socket, or the one for friends.
    #[cfg_attr(not(feature = "internet"), allow(dead_code, reason = "only iroh reports it"))]
    Reach(SocketRole, Reach),
    Released,
    Link(LinkId, LinkEvent),
    Sighted(Sighting),
    Vanished(PlayerKey),
    ProviderFailed(SessionError),
    /// Someone nearby, at these addresses or with none gone.
    Met(PlayerKey, Option<Vec<SocketAddr>>),
    Service(ProviderEvent),
    Carried(PortRow, Carried, Spread),
    /// What a decoder found in those bytes, with its row's kind and name.
    Call(TypeKind, Text, Call),
    /// The system let the session run this much later than it had asked to.
    WokeLate(Duration),
    Dropped(Dropped),
    /// The packets since the last reading, sent and received, by address.
    Socket(Vec<(SocketAddr, [Flow; 2])>),
}

/// What the handshake proved of the other end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Opened {
    pub key: PlayerKey,
    pub address: SocketAddr,
    /// A secret that only the two ends of this TLS connection share.
    pub binding: [u8; 32],
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct LinkStats {
    pub address: SocketAddr,
    pub path: Path,
    pub round_trip: Duration,
    pub jitter: Duration,
    pub window_bytes: u64,
    pub queued_bytes: usize,
    /// Running totals of whole packets.
    pub acknowledged_bytes: u64,
    pub received_bytes: u64,
    /// Those that QUIC gave up on. Some of them were only late.
    pub packets_given_up: u64,
}

/// A link's packets since it was last measured. Their times are on the session's clock.
#[derive(Debug, Default)]
pub(crate) struct PacketReading {
    pub packets: Vec<Packet>,
    pub unlisted: u32,
    pub fates: [Fates; 2],
    /// Each with its number and its time.
    pub losses: Vec<(Direction, u64, Duration)>,
}

#[derive(Debug)]
pub(crate) enum LinkEvent {
    Opened(Opened),
    Message(Lane, Bytes),
    Stats(LinkStats, Box<PacketReading>),
    /// The peer passed a limit that the driver keeps. The link stays open for a farewell.
    Misbehaved(String),
    /// The link is gone, or could not be made. A farewell came as a message before this.
    Closed(SessionError),
}

#[derive(Default)]
pub(crate) struct Orders {
    queue: VecDeque<Order>,
    dialled: u64,
}

impl Orders {
    pub fn push(&mut self, order: Order) {
        self.queue.push_back(order);
    }

    pub fn take(&mut self) -> VecDeque<Order> {
        std::mem::take(&mut self.queue)
    }

    pub fn dial(&mut self, role: SocketRole, target: Target, timeout: Duration) -> LinkId {
        self.dialled += 1;
        let link = LinkId::Dialled(self.dialled);
        self.push(Order::Dial { link, role, target, timeout });
        link
    }

    pub fn send(&mut self, link: LinkId, lane: Lane, message: &impl serde::Serialize) {
        self.push(Order::Send(link, lane, codec::encode_own(message)));
    }

    /// `Bye` is laid out alike in both directions.
    pub fn farewell(&mut self, link: LinkId, reason: Option<SessionError>) {
        self.push(Order::Farewell(link, codec::encode_own(&ToHost::Bye(reason))));
    }

    /// Closes a link that opened just as its owner went away.
    pub fn disown(&mut self, link: LinkId, event: &LinkEvent) {
        if matches!(event, LinkEvent::Opened(_)) {
            self.push(Order::Abort(link));
        }
    }
}

pub(crate) fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, SessionError> {
    codec::decode_own(bytes).map_err(unreadable)
}
