//! Hosting: the links of a [`Hosted`] party to its guests, observers and beacons.
//!
//! A link is in exactly one of three places: among the pending peers until it is admitted, and then among
//! the members or the beacons. Whatever goes wrong on one link ends that link alone.

mod access;
mod admission;
mod battle;
mod beacons;
mod clock;
pub(super) mod commands;
mod emulation;
mod hand_over;
mod handshake;
mod inherit;
pub(crate) mod invites;
mod member;
mod observer_feed;
mod placement;
mod publish;
mod removal;
mod rivals;
mod timing;
mod welcome;

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use tracing::{Span, debug, debug_span};

use super::{
    context::{BEAT, Context},
    hosted::{Hosted, switch::NextMatch},
    options::{HostOptions, Hosting, Start},
};
use crate::{
    base::{
        OrLog, PlayerKey, SessionError, Slot, Text, codec, error::violation, interval::Interval,
        limits, rate_limit::RateLimit,
    },
    link::{
        LinkEvent, LinkId, LinkStats, Listening, Order, Orders, PacketReading, PortOrder,
        emulation_plan::Plan,
    },
    protocol::{
        address::Lan,
        messages::{FriendRequest, FromHost},
        succession::Standby,
    },
    trace::{Mark, Peer},
};
use admission::Admission;
use beacons::OpenBeacon;
use commands::CommandQueue;
use handshake::PendingPeer;
use member::Member;

/// What a host works on, borrowed for one step.
pub(crate) struct HostContext<'a> {
    pub hosted: &'a mut Hosted,
    pub context: &'a mut Context,
    pub orders: &'a mut Orders,
    pub plan: &'a mut Plan,
}

pub(crate) struct Host {
    pub hosting: Hosting,
    pub invites: invites::Invites,
    admission: Admission,
    lan: Lan,
    listening: Listening,
    /// For the host's own chat, notices and bookmarks.
    pub own_lines: RateLimit,
    epoch: [u8; 8],
    term: u32,
    opened_at: Duration,
    start: Start,
    pending_peers: BTreeMap<LinkId, PendingPeer>,
    members: BTreeMap<LinkId, Member>,
    beacons: BTreeMap<LinkId, OpenBeacon>,
    /// Kept while a seat is held, so that a returning guest's commands run exactly once.
    command_queues: BTreeMap<PlayerKey, CommandQueue>,
    beats: Interval,
    pings_sent: Duration,
    /// When the next block of history may go to an observer, if one is waiting for it.
    history_due: Option<Duration>,
    /// The lobby that every member has, encoded.
    lobby_sent: Bytes,
    standby_sent: Standby,
    hand_over: Option<hand_over::HandOver>,
    /// Of a host that has taken over lately, and may yet give way.
    provisional: Option<rivals::Provisional>,
    has_heard_of_a_take_over: bool,
}

impl Host {
    pub fn open(
        cx: &mut HostContext,
        options: &HostOptions,
        from_solo: bool,
        listening: &Listening,
    ) -> Self {
        let HostContext { hosted, context, .. } = cx;
        let password = options.password.clone().filter(|password| !password.is_empty());
        let players = hosted.party.seats.players();
        let most = context.game.max_players();
        let wanted = if options.max_players == 0 { most } else { options.max_players };
        let access = access::at_opening(options, wanted, &hosted.party.access, &players[0].name);
        if access.has_password && password.is_none() {
            context.notice(
                "This game had a password, so nobody new can join until you enter one or drop it.",
            );
        }

        // A solo game may have seated bots past the save's number.
        let seated = players.last().map_or(0, |player| player.slot.number() + 1);
        let lobby = &mut hosted.party.lobby;
        lobby.max_players = access.max_players.max(seated);
        lobby.has_fixed_size = options.max_players != 0 || lobby.max_players < most;
        lobby.label = access.label;
        lobby.has_password = access.has_password;
        lobby.visibility = access.visibility;
        lobby.shares_private = options.share_private;
        lobby.observers_may_emulate = options.observers_may_emulate;
        lobby.playing |= options.start == Start::AtOnce && !context.game.is_none();

        if !from_solo {
            hosted.restore_seats(context);
        }

        let mut host = Self::new(cx, listening, options.invite_lifetime, password);
        host.start = options.start;

        // It was checked when the request was made.
        let public_address = options.public_address.as_deref().unwrap_or_default();
        invites::set_public_address(cx.context, &mut host.hosting, public_address)
            .or_log("add the public address");
        host
    }

    fn new(
        cx: &mut HostContext,
        listening: &Listening,
        invite_lifetime: Option<Duration>,
        password: Option<String>,
    ) -> Self {
        let HostContext { hosted, context, .. } = cx;
        hosted.party.is_hosted = true;
        hosted.party.port = Some(listening.port);
        hosted.request_save();
        hosted.present(context);

        let socket = format!(
            "{}'s socket, UDP port {}",
            hosted.party.seats.players()[0].name,
            listening.port
        );
        context.mark(None, Mark::Socket(socket.into()));

        let (hosting, invites) = invites::first_hosting(context, invite_lifetime, listening);
        Self {
            hosting,
            invites,
            admission: Admission::new(password),
            lan: Lan::new(&listening.subnets),
            listening: listening.clone(),
            own_lines: RateLimit::per_second(limits::HOST_LINES_PER_SECOND / 10),
            epoch: context.random.bytes(),
            term: 0,
            opened_at: context.now,
            start: Start::ByHost,
            pending_peers: BTreeMap::new(),
            members: BTreeMap::new(),
            beacons: BTreeMap::new(),
            command_queues: BTreeMap::new(),
            beats: Interval::new(BEAT, context.now),
            pings_sent: context.now,
            history_due: None,
            lobby_sent: codec::encode_own(&hosted.party.lobby),
            standby_sent: Standby::default(),
            hand_over: None,
            provisional: None,
            has_heard_of_a_take_over: false,
        }
    }

    pub fn has_free_seat(&self, hosted: &Hosted) -> bool {
        self.admission.free_seats(hosted, &[]) > 0
    }

    /// The span of one link, with whatever is known of its peer so far.
    fn span_of(&self, link: LinkId) -> Span {
        if let Some(Member { peer_link, .. }) = self.members.get(&link) {
            debug_span!(parent: None, "peer", ?link, address = %peer_link.address, seat = ?peer_link.peer)
        } else if let Some(pending_peer) = self.pending_peers.get(&link) {
            debug_span!(parent: None, "peer", ?link, address = %pending_peer.opened.address)
        } else {
            debug_span!(parent: None, "peer", ?link)
        }
    }

    pub fn handle(&mut self, cx: &mut HostContext, link: LinkId, event: LinkEvent) {
        if matches!(link, LinkId::Dialled(_)) {
            return self.handle_call_to_successor(cx, link, event);
        }

        let span = self.span_of(link).entered();
        let result = match event {
            LinkEvent::Opened(opened) => self.accept_peer(cx, link, opened),
            LinkEvent::Message(lane, bytes) if self.members.contains_key(&link) => {
                self.handle_member(cx, link, lane, &bytes)
            }
            LinkEvent::Message(_, bytes) if self.beacons.contains_key(&link) => {
                self.handle_beacon(cx, link, &bytes)
            }
            LinkEvent::Message(_, bytes) => self.handle_pending_peer(cx, link, &bytes),
            LinkEvent::Stats(stats, packets) => {
                self.measure(cx, link, stats, *packets);
                Ok(())
            }
            LinkEvent::Misbehaved(how) => Err(violation(how)),
            LinkEvent::Closed(_) => Err(SessionError::ConnectionLost),
        };
        drop(span);

        if let Err(error) = result {
            self.end_link(cx, link, Some(error));
        }
    }

    fn measure(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        stats: LinkStats,
        packets: PacketReading,
    ) {
        let Some(member) = self.members.get_mut(&link) else { return };
        let key = member.key;
        let is_a_player = member.slot().is_some();
        let has_moved = member.peer_link.address != stats.address;
        let acknowledged_bytes =
            member.peer_link.measure(cx.context, stats, packets).acknowledged_bytes;

        if let Some(deadline) = &mut member.must_load_by
            && member.upload.advance(acknowledged_bytes)
        {
            *deadline = cx.context.now + cx.context.settings.timeout;
        }
        if is_a_player {
            self.note_transfer(cx.context, key, acknowledged_bytes);
        }

        if has_moved {
            debug!(to = %stats.address, "the peer's address changed");
            self.apply_plan(cx);
        }
    }

    /// Ends a link and tells its peer why. With no reason the peer asked for it.
    fn end_link(&mut self, cx: &mut HostContext, link: LinkId, why: Option<SessionError>) {
        let _span = self.span_of(link).entered();
        let was_pending = self.pending_peers.remove(&link).is_some();
        match &why {
            Some(why) if was_pending => debug!(code = why.code(), "refused: {why}"),
            Some(why) => debug!(code = why.code(), "the link ended: {why}"),
            None => debug!("the peer said goodbye"),
        }

        self.beacons.remove(&link);
        if let Some(member) = self.members.remove(&link) {
            if member.slot().is_none() && why == Some(SessionError::ConnectionLost) {
                self.invites
                    .expect(member.key, cx.context.now + cx.context.settings.reconnect_time);
            }

            member.depart(cx, why.as_ref());
            cx.hosted.publish_lobby(cx.context);
            self.apply_plan(cx);
            if member.slot().is_some() {
                self.note_departure(cx, member.key);
            }
        }
        cx.orders.farewell(link, why);
    }

    fn link_of(&self, peer: Peer) -> Option<LinkId> {
        self.members.iter().find(|(_, member)| member.peer_link.peer == peer).map(|(&link, _)| link)
    }

    /// By key, since a seat can have changed hands before its member has been told.
    fn link_of_player(&self, key: PlayerKey) -> Option<LinkId> {
        let is_it = |member: &Member| member.key == key && member.slot().is_some();
        self.members.iter().find(|(_, member)| is_it(member)).map(|(&link, _)| link)
    }

    /// Starts the next game when this says so.
    pub fn switch_game(&mut self, cx: &mut HostContext, next: NextMatch, start: Start) {
        self.close_game_beacons(cx);
        cx.orders.push(Order::Ports(PortOrder::Close));
        self.start = start;
        cx.hosted.switch_to(cx.context, next, start == Start::AtOnce);
        self.remove_stranded(cx);
    }

    pub fn set_password(&mut self, cx: &mut HostContext, password: Option<String>) {
        let lobby = &mut cx.hosted.party.lobby;
        lobby.has_password = password.is_some();
        lobby.password_serial = lobby.password_serial.wrapping_add(1);
        self.admission.password = password;

        cx.hosted.publish_lobby(cx.context);
    }

    /// Takes a step of a friend request to one seated player, who may be the host.
    pub fn pass_on_friendship(
        &self,
        cx: &mut HostContext,
        from: PlayerKey,
        to: PlayerKey,
        step: FriendRequest,
    ) {
        if to == cx.context.settings.key() {
            if let Some(reply) = cx.context.handle_friend_request(from, step) {
                self.pass_on_friendship(cx, to, from, reply);
            }
        } else if let Some(member) =
            self.members.values().find(|member| member.key == to && member.slot().is_some())
        {
            member.send_control(cx, &FromHost::Befriend(from, step));
        }
    }

    /// Marks the trace, and tells those who read it.
    pub fn bookmark(&self, cx: &mut HostContext, by: Peer, words: Text) {
        let lobby = &cx.hosted.party.lobby;
        let name = match by {
            Peer::Player(slot) => lobby.player(slot).map(|player| &player.name),
            Peer::Observer(number) => {
                lobby.observers.iter().find(|one| one.number == number).map(|one| &one.name)
            }
            Peer::Remote(_) => None,
        };
        let notice = format!("{} set a bookmark: {words}", name.map_or("Someone", |name| name));

        cx.context.mark(Some(by), Mark::Bookmark(words));
        if by != Peer::Player(Slot::HOST) {
            cx.context.notice(&notice);
        }

        let observers = self
            .members
            .values()
            .filter(|member| member.slot().is_none() && member.peer_link.peer != by);
        for observer in observers {
            observer.send_control(cx, &FromHost::Notice(notice.as_str().into()));
        }
    }

    /// Returns whether a guest is connected in that slot.
    pub fn offer_profile(&mut self, cx: &mut HostContext, slot: Slot, text: &str) -> bool {
        let Some(guest) = self.members.values().find(|member| member.slot() == Some(slot)) else {
            return false;
        };
        guest.send_control(cx, &FromHost::Profile(text.into()));
        true
    }

    /// From here on it is for the host to say when to start.
    pub fn return_to_lobby(&mut self, cx: &mut HostContext) {
        self.start = Start::ByHost;
        cx.hosted.party.lobby.playing = false;
        cx.hosted.party.seats.reset_readiness();
        cx.hosted.publish_lobby(cx.context);
    }

    pub fn deadline(&self) -> Duration {
        self.members
            .values()
            .filter_map(|member| member.peer_link.deadline())
            .chain(self.history_due)
            .fold(self.beats.next, Duration::min)
    }

    pub fn advance(&mut self, cx: &mut HostContext) {
        for member in self.members.values_mut() {
            member.peer_link.advance(cx.context, cx.orders, &FromHost::RttProbe);
        }

        let lobby = &cx.hosted.party.lobby;
        let present = lobby.players.iter().filter(|player| {
            lobby.game.is_some()
                && player.is_present()
                && !player.is_loading
                && lobby.can_play(player)
        });
        let is_time = match self.start {
            Start::WithPlayers(wanted) => present.count() >= wanted.into(),
            Start::WithReadyPlayers(wanted) => {
                present.filter(|player| player.ready).count() >= wanted.into()
            }
            Start::AtOnce | Start::ByHost => false,
        };

        if is_time && !lobby.playing && self.hand_over.is_none() {
            debug!("enough players are in, so the game starts");
            cx.hosted.party.lobby.playing = true;
            cx.hosted.publish_lobby(cx.context);
        }

        if self.beats.is_due(cx.context.now) {
            self.beat(cx);
        }
        self.feed_history(cx);
        self.advance_hand_over(cx);
    }

    fn beat(&mut self, cx: &mut HostContext) {
        let now = cx.context.now;
        let pending =
            self.pending_peers.iter().map(|(&link, caller)| (link, Some(caller.deadline)));
        // A frozen party puts off a member's word that it has loaded.
        let loading = self.members.iter().filter(|_| !cx.hosted.is_frozen);
        let loading = loading.map(|(&link, member)| (link, member.must_load_by));
        let late =
            pending.chain(loading).filter(|(_, deadline)| deadline.is_some_and(|at| at <= now));
        for link in late.map(|(link, _)| link).collect::<Vec<_>>() {
            self.end_link(cx, link, Some(SessionError::Timeout("joining".into())));
        }

        self.resume_parked_peers(cx);
        self.remove_stranded(cx);
        self.admission.expire(now);
        self.expire_invites(cx.context);
        self.expire_command_queues(cx);
        self.beat_beacons(cx);
        self.announce_emulation(cx);
        self.send_pings(cx);
        self.feed_observers(cx);
    }

    pub fn close(&mut self, context: &mut Context, orders: &mut Orders) {
        context.mark(Some(Peer::Player(Slot::HOST)), Mark::Left("ended the session".into()));
        self.hang_up_on_successor(orders);
        for &link in self.members.keys().chain(self.beacons.keys()).chain(self.pending_peers.keys())
        {
            orders.farewell(link, Some(SessionError::HostLeft));
        }
    }
}
