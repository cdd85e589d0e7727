//! Visiting a host, as guest or observer, and getting back after a drop.
//!
//! A guest outlives its links. Its commands and the last world that it saw stay with it, while
//! each attempt gets a fresh socket, so a change of address needs no special case.

mod attempts;
mod battle;
mod chat;
mod choices;
mod copy;
mod entering;
mod following;
mod outbox;
mod play;
mod receive;
mod timing;

use std::time::Duration;

use bytes::Bytes;
use tracing::{Span, debug, debug_span};

use super::{
    Role, Snapshot, State,
    context::Context,
    options::{JoinOptions, JoinProgress},
    peer::{PeerLink, handshake::Handshake, progress::Progress},
};
use crate::{
    base::{
        PlayerKey, SessionError, Slot, Text, codec, error::violation, interval::Interval, limits,
        rate_limit::RateLimit,
    },
    game::{Manifest, TICK},
    link::{
        Lane, LinkEvent, LinkId, Order, Orders,
        emulation_plan::{Plan, Rules},
        provider::Sighting,
    },
    protocol::{
        account::Account,
        address::InternetAddress,
        emulation::Emulation,
        lobby::{MatchId, Placement, Readiness},
        messages::{FriendRequest, ToHost},
        succession::Standby,
        target::Target,
    },
    replication::Replica,
    trace::{Mark, Peer, Viewpoint},
};
use battle::BattleInbox;
use chat::Chat;
use copy::WorldCopy;
use outbox::Outbox;

pub(crate) use following::{Membership, Remains, SuccessionNews};

const HOST: Peer = Peer::Player(Slot::HOST);

/// How far one link has come. From `Receiving` on it starts again whenever the placement changes.
enum Phase {
    /// With what the bulk stream brought before the welcome.
    Handshake(Handshake, Vec<Bytes>),
    Receiving(Box<Replica>),
    /// For a member who is not in the match, in place of `Receiving`.
    AwaitingResults,
    LoadingMap,
    Inside,
}

enum Link {
    Paused,
    Dialling(LinkId),
    Open(Box<PeerLink>, Phase),
}

pub(crate) struct Guest {
    target: Target,
    /// The way across the internet that its link named. To follow such a link is to agree to use it.
    pub came_by: Option<InternetAddress>,
    options: JoinOptions,
    link: Link,
    attempt: u32,
    dialled_at: Duration,
    /// When a pause ends, or an attempt has taken too long.
    attempt_ends: Duration,
    gives_up_at: Duration,
    download: Progress,
    /// How many steps of the world this attempt has brought, and the most that any has.
    download_steps: u32,
    furthest_step: u32,
    was_inside: bool,
    /// Whether it has got inside on this link.
    has_arrived: bool,
    /// Whether it had not been inside when this link was welcomed.
    is_newcomer: bool,
    dropped_at: Duration,
    /// Whether it is on its way to another host of its party.
    is_following: bool,
    /// The host that the game has been told of.
    known_host: Option<PlayerKey>,
    epoch: Option<[u8; 8]>,
    term: u32,
    /// The lobby as the host last encoded it.
    lobby_bytes: Bytes,
    placement: Option<Placement>,
    /// The latest match, and the id of its game.
    latest_match: Option<(MatchId, Text)>,
    /// What the game is to be told once the world has come.
    owes_game_change: bool,
    owes_seat: bool,
    /// For an observer, of the match that the next lobby names.
    next_manifest: Option<Manifest>,
    /// The name and the serial of the library that the host has.
    told: (Text, u64),
    standby: Standby,
    /// The lobby's serial of the password that this player proved.
    password_serial: Option<u32>,
    /// For the core, which changes hosts.
    pub news: Vec<SuccessionNews>,
    world: Option<[u8; 4]>,
    slot: Option<Slot>,
    loaded_map: Option<Text>,
    host_is_saving: bool,
    outbox: Outbox,
    /// Half the host's limit, so that an eager game is refused here and not dropped there.
    request_pace: RateLimit,
    host_messages: RateLimit,
    host_lines: RateLimit,
    chat: Chat,
    /// What this player has said, which the host cannot say for them.
    readiness: Readiness,
    /// Whether nothing but the password shows that the host is the one that was meant.
    needs_password: bool,
    copy: Option<WorldCopy>,
    battles: BattleInbox,
    /// Where an observer's feed can resume.
    fed: Option<u64>,
    ticks: Interval,
}

impl Guest {
    fn new(context: &mut Context, target: Target, options: JoinOptions) -> Self {
        Self {
            needs_password: false,
            host_messages: RateLimit::per_second(limits::HOST_MESSAGES_PER_SECOND),
            host_lines: RateLimit::per_second(limits::HOST_LINES_PER_SECOND),
            chat: Chat::default(),
            readiness: Readiness::of(context.settings.is_always_ready, &context.settings),
            came_by: target.internet().cloned(),
            target,
            options,
            link: Link::Paused,
            attempt: 0,
            dialled_at: context.now,
            attempt_ends: context.now,
            gives_up_at: context.now + context.settings.timeout,
            download: Progress::default(),
            download_steps: 0,
            furthest_step: 0,
            was_inside: false,
            has_arrived: false,
            is_newcomer: true,
            dropped_at: context.now,
            is_following: false,
            known_host: None,
            epoch: None,
            term: 0,
            lobby_bytes: Bytes::new(),
            placement: None,
            latest_match: None,
            owes_game_change: false,
            owes_seat: false,
            next_manifest: None,
            told: Default::default(),
            standby: Standby::default(),
            password_serial: None,
            news: Vec::new(),
            world: None,
            slot: None,
            loaded_map: None,
            host_is_saving: false,
            outbox: Outbox::new(context.random.bytes()),
            request_pace: RateLimit::per_second(limits::CHATS_PER_SECOND / 2),
            copy: None,
            battles: BattleInbox::default(),
            fed: None,
            ticks: Interval::new(TICK, context.now),
        }
    }

    pub fn dial(
        context: &mut Context,
        orders: &mut Orders,
        plan: &Plan,
        target: Target,
        options: JoinOptions,
        is_from_a_search: bool,
    ) -> Self {
        let has_password = options.password.as_ref().is_some_and(|password| !password.is_empty());
        let needs_password = has_password && (is_from_a_search || target.key.is_none());
        let mut guest = Self { needs_password, ..Self::new(context, target, options) };

        guest.restart_trace(context);
        context.set_state(State::Joining);
        guest.apply_plan(context, orders, plan);
        guest.try_again(context, orders);
        guest
    }

    fn restart_trace(&self, context: &mut Context) {
        let viewpoint = if self.options.observe { Viewpoint::Observed } else { Viewpoint::Guest };
        context.restart_trace(viewpoint, context.game.manifest().clone());
        context.mark(None, Mark::Socket(format!("{}'s socket", context.name()).into()));
    }

    pub fn link(&self) -> Option<LinkId> {
        match &self.link {
            Link::Paused => None,
            Link::Dialling(link) => Some(*link),
            Link::Open(peer_link, _) => Some(peer_link.link),
        }
    }

    fn span(&self) -> Span {
        match &self.link {
            Link::Open(peer_link, _) => {
                debug_span!("peer", link = ?peer_link.link, address = %peer_link.address)
            }
            _ => debug_span!("peer", link = ?self.link()),
        }
    }

    /// Whether it is in the party, with or without the world.
    pub fn is_inside(&self) -> bool {
        matches!(self.link, Link::Open(..)) && self.has_arrived
    }

    fn is_in_the_world(&self) -> bool {
        matches!(self.link, Link::Open(_, Phase::Inside)) && self.copy.is_some()
    }

    pub fn is_reconnecting(&self) -> bool {
        self.was_inside && !self.is_inside()
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn uses_internet(&self, context: &Context) -> bool {
        self.came_by.is_some() || context.uses_internet()
    }

    pub fn is_through_iroh(&self) -> bool {
        matches!(&self.link, Link::Open(peer_link, _) if crate::base::path::is_iroh_alias(peer_link.address))
    }

    /// The account that it is talking to, if the link goes through a provider that has accounts.
    pub fn host_account(&self) -> Option<Account> {
        match &self.link {
            Link::Open(peer_link, _) => Account::at(peer_link.address),
            _ => None,
        }
    }

    pub fn befriend(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        player: PlayerKey,
        step: FriendRequest,
    ) {
        if self.slot.is_some() && self.request_pace.take(context.now) {
            self.send(context, orders, Lane::Control, &ToHost::Befriend(player, step));
        }
    }

    pub fn bookmark(&mut self, context: &mut Context, orders: &mut Orders, words: Text) {
        let is_sendable = self.is_inside() && self.request_pace.take(context.now);
        context.mark(self.slot.map(Peer::Player), Mark::Bookmark(words.clone()));
        if is_sendable {
            self.send(context, orders, Lane::Control, &ToHost::Bookmark(words));
        }
    }

    /// A host that moved is found again by its key.
    pub fn on_sighting(&mut self, sighting: &Sighting) {
        if self.target.key == Some(sighting.key) {
            self.target.learn(&sighting.addresses);
        }
    }

    pub fn handle(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        plan: &Plan,
        event: LinkEvent,
    ) -> Result<(), SessionError> {
        let _span = self.span().entered();
        let step_before = self.waiting_for();
        let result = match event {
            LinkEvent::Opened(host) => {
                self.send_hello(context, orders, host);
                Ok(())
            }
            LinkEvent::Message(lane, bytes) => self.receive(context, orders, lane, bytes),
            LinkEvent::Stats(stats, packets) => {
                self.measure(context, stats, *packets);
                Ok(())
            }
            LinkEvent::Misbehaved(how) => Err(violation(how)),
            LinkEvent::Closed(error) => Err(error),
        };

        if self.waiting_for() != step_before {
            debug!("now {}", self.waiting_for().unwrap_or("inside"));
        }

        self.announce_emulation(context, orders, plan);
        result.or_else(|error| self.recover(context, orders, error))
    }

    pub fn deadline(&self) -> Option<Duration> {
        let Link::Open(peer_link, step) = &self.link else { return Some(self.attempt_ends) };
        let own = match (step, &self.copy) {
            (Phase::Inside, Some(copy)) if copy.is_playing() => {
                Some(self.ticks.next.min(copy.deadline()))
            }
            (Phase::Inside, Some(copy)) => Some(copy.deadline()),
            _ => (!self.has_arrived).then_some(self.attempt_ends),
        };
        peer_link.deadline().into_iter().chain(own).min()
    }

    pub fn advance(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
    ) -> Result<(), SessionError> {
        if let Link::Open(peer_link, _) = &mut self.link {
            peer_link.advance(context, orders, &ToHost::Confirm(Vec::new()));
        }
        if self.is_inside() {
            self.tell_changes(context, orders);
        }

        match self.waiting_for() {
            None if self.is_in_the_world() => self.play(context, orders),
            None => {}
            Some(_) if context.now < self.attempt_ends => {}
            Some(_) if matches!(self.link, Link::Paused) => self.try_again(context, orders),
            Some(what) => return self.recover(context, orders, SessionError::Timeout(what.into())),
        }
        Ok(())
    }

    fn send(&mut self, context: &mut Context, orders: &mut Orders, lane: Lane, message: &ToHost) {
        let Link::Open(peer_link, _) = &mut self.link else { return };
        let bytes = codec::encode_own(message);
        let manifest = context.game.manifest().clone();
        peer_link.send(context, orders, lane, bytes.clone(), |costs| {
            costs.of_guest_message(message, &manifest)
        });

        if matches!(message, ToHost::Command { .. }) {
            peer_link.repeat(context.now, &bytes);
        }
    }

    pub fn apply_plan(&mut self, context: &mut Context, orders: &mut Orders, plan: &Plan) {
        orders.push(Order::Emulate(Rules::for_everyone(plan.for_peer(Some(Slot::HOST)))));
        self.announce_emulation(context, orders, plan);
    }

    fn announce_emulation(&mut self, context: &mut Context, orders: &mut Orders, plan: &Plan) {
        let Link::Open(peer_link, Phase::Inside) = &mut self.link else { return };
        let emulated = plan.for_peer(Some(Slot::HOST)).summary(context.now);
        if peer_link.set_emulated_here(context.now, emulated) {
            self.send(context, orders, Lane::Control, &ToHost::Emulating(emulated));
        }
    }

    pub fn emulate_on_host(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        emulation: Emulation,
    ) -> Result<(), SessionError> {
        if !(self.options.observe && self.is_inside()) {
            return Err(SessionError::invalid(
                "Only a connected observer can set the host's emulator.",
            ));
        }

        if !context.lobby.as_ref().is_some_and(|lobby| lobby.observers_may_emulate) {
            return Err(SessionError::invalid("The host does not let observers set its emulator."));
        }

        self.send(context, orders, Lane::Control, &ToHost::Emulate(emulation));
        Ok(())
    }

    /// Ends the visit, because of `error` or because the player asked.
    pub fn finish(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        error: Option<&SessionError>,
    ) {
        // A farewell goes after whatever was said before it.
        let was_connected = self.is_inside();
        if let Link::Open(peer_link, _) = std::mem::replace(&mut self.link, Link::Paused) {
            orders.farewell(
                peer_link.link,
                error.filter(|error| matches!(error, SessionError::Violation(_))).cloned(),
            );
            context.mark(Some(HOST), Mark::Left(error.map_or("left", SessionError::code).into()));
        }

        context.trace.abandon_history();
        self.outbox.abandon_before(context, u64::MAX);
        if error.is_some() || !was_connected {
            self.chat.give_up(context);
        }
        context.set_lobby(None);
    }

    pub fn describe(&self, context: &Context, snapshot: &mut Snapshot) {
        snapshot.online.joining = self.waiting_for().map(|step| JoinProgress {
            step,
            attempt: self.attempt.max(1),
            returning: self.was_inside,
            following: self.is_following,
            time_left: self.time_left(context.now),
        });

        snapshot.saving |= self.host_is_saving;
        snapshot.said_ready = self.readiness != Readiness::NotReady;
        if self.was_inside || self.copy.is_some() {
            snapshot.role = Some(if self.options.observe { Role::Observer } else { Role::Guest });
            snapshot.slot = self.slot;
        }
        if let Some(copy) = &self.copy {
            copy.describe(context, snapshot);
            self.battles.describe(context, snapshot);
        }
    }

    #[cfg(feature = "sim")]
    pub fn corrupt_section(&mut self, name: &str) -> bool {
        self.copy.as_mut().is_some_and(|copy| copy.corrupt(name))
    }
}
