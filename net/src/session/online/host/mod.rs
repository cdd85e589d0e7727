//! Hosting: the links of a [`Stage`] to its guests, observers and beacons.
//!
//! A link is in exactly one of three places: at the door until it is admitted, and then among
//! the members or the beacons. Whatever goes wrong on one link ends that link alone.

mod access;
mod battle;
mod beacons;
mod chat;
mod clock;
mod commands;
mod door;
mod feed;
mod gate;
mod member;
pub(super) mod passes;
mod publish;
mod timing;

use std::{collections::BTreeMap, time::Duration};

use super::{
    HostOptions, Hosting, Start,
    link::{LinkId, LinkNews, Listening, Order, Orders},
    rate::Allowance,
};
use crate::{
    Denial, Player, PlayerKey, SessionError, Slot, Text,
    io::emulator::Plan,
    limits,
    session::{
        context::{BEAT, Context, Metronome},
        stage::Stage,
    },
    trace::{Mark, Peer},
    wire::{FriendRequest, FromHost},
};
use {beacons::OpenBeacon, commands::CommandBook, door::Caller, gate::Gate, member::Member};

/// What a host works on, borrowed for one step.
pub(super) struct Venue<'a> {
    pub stage: &'a mut Stage,
    pub context: &'a mut Context,
    pub orders: &'a mut Orders,
    pub plan: &'a mut Plan,
}

pub(super) struct Host {
    pub hosting: Hosting,
    pub passes: passes::Passes,
    gate: Gate,
    lan: access::Lan,
    chat: chat::ChatLog,
    /// For the host's own chat, notices and bookmarks.
    pub own_lines: Allowance,
    epoch: [u8; 8],
    opened_at: Duration,
    start: Start,
    at_the_door: BTreeMap<LinkId, Caller>,
    members: BTreeMap<LinkId, Member>,
    beacons: BTreeMap<LinkId, OpenBeacon>,
    /// Kept while a seat is held, so that a returning guest's commands run exactly once.
    books: BTreeMap<PlayerKey, CommandBook>,
    beats: Metronome,
    pings_sent: Duration,
    /// When the next block of history may go to an observer, if one is waiting for it.
    history_due: Option<Duration>,
}

impl Host {
    pub fn open(
        venue: &mut Venue,
        options: &HostOptions,
        from_solo: bool,
        listening: &Listening,
    ) -> Self {
        let Venue { stage, context, .. } = venue;
        let password = options.password.clone().filter(|password| !password.is_empty());
        let players = stage.seats.players();
        let access = access::at_opening(options, &stage.last_session.access, &players[0].name);
        if access.has_password && password.is_none() {
            context.notice(
                "This game had a password, so nobody new can join until you enter one or drop it.",
            );
        }

        // A solo game may have seated bots past the save's number.
        let seated = players.last().map_or(0, |player| player.slot.number() + 1);
        stage.lobby.max_players = access.max_players.max(seated);
        stage.lobby.label = access.label;
        stage.lobby.has_password = access.has_password;
        stage.lobby.visibility = access.visibility;
        stage.lobby.shares_private = options.share_private;
        stage.lobby.observers_may_emulate = options.observers_may_emulate;
        stage.lobby.playing |= options.start == Start::AtOnce;
        stage.hosted = true;
        if !from_solo {
            stage.restore_seats(context);
        }
        stage.last_session.port = Some(listening.port);
        stage.request_save();
        stage.present(context);
        let socket =
            format!("{}'s socket, UDP port {}", stage.seats.players()[0].name, listening.port);
        context.mark(None, Mark::Socket(socket.into()));
        let (hosting, passes) = passes::first_hosting(context, options, listening);
        Self {
            hosting,
            passes,
            gate: Gate::new(password),
            lan: access::Lan::new(&listening.subnets),
            chat: chat::ChatLog::default(),
            own_lines: Allowance::per_second(limits::HOST_LINES_PER_SECOND / 4),
            epoch: context.random.bytes(),
            opened_at: context.now,
            start: options.start,
            at_the_door: BTreeMap::new(),
            members: BTreeMap::new(),
            beacons: BTreeMap::new(),
            books: BTreeMap::new(),
            beats: Metronome::new(BEAT, context.now),
            pings_sent: context.now,
            history_due: None,
        }
    }

    pub fn has_free_seat(&self, stage: &Stage) -> bool {
        self.gate.free_seats(stage, &[]) > 0
    }

    pub fn handle(&mut self, venue: &mut Venue, link: LinkId, news: LinkNews) {
        let result = match news {
            LinkNews::Opened(opened) => self.let_knock(venue, link, opened),
            LinkNews::Message(lane, bytes) if self.members.contains_key(&link) => {
                self.hear_member(venue, link, lane, &bytes)
            }
            LinkNews::Message(_, bytes) if self.beacons.contains_key(&link) => {
                self.hear_beacon(venue, link, &bytes)
            }
            LinkNews::Message(_, bytes) => self.hear_caller(venue, link, &bytes),
            LinkNews::Stats(stats) => {
                if let Some(member) = self.members.get_mut(&link) {
                    let moved = member.line.address != stats.address;
                    member.line.measure(venue.context, stats);
                    if moved {
                        self.apply_plan(venue);
                    }
                }
                Ok(())
            }
            LinkNews::Misbehaved(how) => Err(super::link::violation(how)),
            LinkNews::Closed(_) => Err(SessionError::ConnectionLost),
        };
        if let Err(error) = result {
            self.end_link(venue, link, Some(error));
        }
    }

    /// Ends a link and tells its peer why. With no reason the peer asked for it.
    fn end_link(&mut self, venue: &mut Venue, link: LinkId, why: Option<SessionError>) {
        self.at_the_door.remove(&link);
        self.beacons.remove(&link);
        if let Some(member) = self.members.remove(&link) {
            if member.slot().is_none() && why == Some(SessionError::ConnectionLost) {
                self.passes.note_dropped_observer(
                    member.key,
                    venue.context.now + venue.context.settings.reconnect_time,
                );
            }
            member.depart(venue, why.as_ref());
            venue.stage.publish_lobby(venue.context);
            self.apply_plan(venue);
        }
        venue.orders.farewell(link, why);
    }

    fn link_of(&self, peer: Peer) -> Option<LinkId> {
        self.members.iter().find(|(_, member)| member.line.peer == peer).map(|(&link, _)| link)
    }

    pub fn set_password(&mut self, venue: &mut Venue, password: Option<String>) {
        venue.stage.lobby.has_password = password.is_some();
        self.gate.password = password;
        venue.stage.publish_lobby(venue.context);
    }

    /// Takes a step of a friend request to one seated player, who may be the host.
    pub fn pass_on_friendship(
        &self,
        venue: &mut Venue,
        from: PlayerKey,
        to: PlayerKey,
        step: FriendRequest,
    ) {
        if to == venue.context.settings.key() {
            if let Some(reply) = venue.context.hear_friend_request(from, step) {
                self.pass_on_friendship(venue, to, from, reply);
            }
        } else if let Some(member) =
            self.members.values().find(|member| member.key == to && member.slot().is_some())
        {
            member.tell(venue, &FromHost::Befriend(from, step));
        }
    }

    /// Sends away whoever the host has blocked, and frees their seats.
    pub fn remove_blocked(&mut self, venue: &mut Venue) {
        for player in venue.stage.seats.players().to_vec() {
            if player.slot != Slot::HOST && venue.context.circle.is_blocked(player.key) {
                venue.stage.seats.free(player.slot);
                self.expel(venue, &player, SessionError::Kicked);
                venue.stage.publish_lobby(venue.context);
            }
        }

        let observers =
            self.members.iter().filter(|(_, member)| venue.context.circle.is_blocked(member.key));
        for link in observers.map(|(&link, _)| link).collect::<Vec<_>>() {
            self.end_link(venue, link, Some(SessionError::Kicked));
        }
    }

    /// Marks the trace, and tells those who read it.
    pub fn bookmark(&self, venue: &mut Venue, by: Peer, words: Text) {
        let lobby = &venue.stage.lobby;
        let name = match by {
            Peer::Player(slot) => lobby.player(slot).map(|player| &player.name),
            Peer::Observer(number) => {
                lobby.observers.iter().find(|one| one.number == number).map(|one| &one.name)
            }
        };
        let notice = format!("{} set a bookmark: {words}", name.map_or("Someone", |name| name));
        venue.context.mark(Some(by), Mark::Bookmark(words));
        if by != Peer::Player(Slot::HOST) {
            venue.context.notice(&notice);
        }
        let observers = self
            .members
            .values()
            .filter(|member| member.slot().is_none() && member.line.peer != by);
        observers
            .for_each(|observer| observer.tell(venue, &FromHost::Notice(notice.as_str().into())));
    }

    /// From here on it is for the host to say when to start.
    pub fn return_to_lobby(&mut self, venue: &mut Venue) {
        (self.start, venue.stage.lobby.playing) = (Start::ByHost, false);
        venue.stage.seats.reset_readiness();
        venue.stage.publish_lobby(venue.context);
    }

    /// Sends off a player whose seat has been freed.
    pub fn expel(&mut self, venue: &mut Venue, player: &Player, why: SessionError) {
        let link = self.link_of(Peer::Player(player.slot));
        if why == Denial::Banned.into() {
            let last_address = self.books.get(&player.key).map(|book| book.address);
            gate::ban(
                venue.stage,
                player.key,
                link.map(|link| self.members[&link].line.address).or(last_address),
            );
        }
        self.gate.note_kicked(player.key);
        link.into_iter().for_each(|link| self.end_link(venue, link, Some(why.clone())));
    }

    pub fn remove_observer(
        &mut self,
        venue: &mut Venue,
        number: u8,
        ban: bool,
    ) -> Result<(), SessionError> {
        let nobody = || SessionError::invalid(format!("There is no observer {number}."));
        let link = self.link_of(Peer::Observer(number)).ok_or_else(nobody)?;
        if ban {
            gate::ban(venue.stage, self.members[&link].key, Some(self.members[&link].line.address));
        }
        self.gate.note_kicked(self.members[&link].key);
        self.end_link(
            venue,
            link,
            Some(if ban { Denial::Banned.into() } else { SessionError::Kicked }),
        );
        Ok(())
    }

    /// Tells the emulator who is at which address, and each peer what is done to its link.
    pub fn apply_plan(&mut self, venue: &mut Venue) {
        let seated =
            self.members.values().filter_map(|member| Some((member.slot()?, member.line.address)));
        venue.orders.push(Order::Emulate(venue.plan.for_links(seated)));
        self.announce_emulation(venue);
    }

    fn announce_emulation(&mut self, venue: &mut Venue) {
        for member in self.members.values_mut() {
            let emulated = venue.plan.for_peer(member.slot()).summary(venue.context.now);
            if member.line.set_emulated_here(venue.context.now, emulated) {
                member.tell(venue, &FromHost::Emulating(emulated));
            }
        }
    }

    pub fn deadline(&self) -> Duration {
        self.members
            .values()
            .filter_map(|member| member.line.deadline())
            .chain(self.history_due)
            .fold(self.beats.next, Duration::min)
    }

    pub fn advance(&mut self, venue: &mut Venue) {
        for member in self.members.values_mut() {
            member.line.advance(venue.context, venue.orders, &FromHost::Nudge);
        }
        let present = venue.stage.seats.players().iter().filter(|player| player.is_present());
        let is_time = match self.start {
            Start::WithPlayers(wanted) => present.count() >= wanted.into(),
            Start::WithReadyPlayers(wanted) => {
                present.filter(|player| player.ready).count() >= wanted.into()
            }
            Start::AtOnce | Start::ByHost => false,
        };
        if is_time && !venue.stage.lobby.playing {
            venue.stage.lobby.playing = true;
            venue.stage.publish_lobby(venue.context);
        }
        if self.beats.is_due(venue.context.now) {
            self.beat(venue);
        }
        self.feed_history(venue);
    }

    fn beat(&mut self, venue: &mut Venue) {
        let now = venue.context.now;
        let knocking = self.at_the_door.iter().map(|(&link, caller)| (link, Some(caller.deadline)));
        let loading = self.members.iter().map(|(&link, member)| (link, member.must_load_by));
        let late =
            knocking.chain(loading).filter(|(_, deadline)| deadline.is_some_and(|at| at <= now));
        for link in late.map(|(link, _)| link).collect::<Vec<_>>() {
            self.end_link(venue, link, Some(SessionError::Timeout("joining".into())));
        }
        self.hear_parked_callers(venue);
        self.gate.expire(now);
        self.expire_passes(venue.context);
        self.books.retain(|&key, _| venue.stage.seats.slot_of(key).is_some());
        self.beat_beacons(venue);
        self.announce_emulation(venue);
        self.send_pings(venue);
        self.feed_observers(venue);
    }

    pub fn close(&mut self, context: &mut Context, orders: &mut Orders) {
        context.mark(Some(Peer::Player(Slot::HOST)), Mark::Left("ended the session".into()));
        for &link in self.members.keys().chain(self.beacons.keys()).chain(self.at_the_door.keys()) {
            orders.farewell(link, Some(SessionError::HostLeft));
        }
    }
}
