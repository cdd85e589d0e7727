//! A guest's attempts to get in: the first, and those after a drop.

use std::time::Duration;

use tracing::debug;

use super::{Guest, HOST, Link, Phase, SuccessionNews};
use crate::{
    base::{Denial, SessionError, limits},
    core::{
        State,
        context::Context,
        party_is_moving,
        peer::{PeerLink, handshake::Handshake, progress::Progress},
        recording::short_micros,
    },
    link::{LinkStats, Opened, Order, Orders, PacketReading, SocketRole},
    protocol::{
        address::Address,
        messages::{Hello, Purpose},
    },
    trace::Mark,
};

const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(250);
/// Each call takes from the link that carries the party's worlds.
const PAUSE_WHILE_THE_PARTY_MOVES: Duration = Duration::from_secs(1);

/// Valve gives a connection 10 s to form, and our own handshake follows it.
const ATTEMPT_THROUGH_A_SERVICE: Duration = Duration::from_secs(15);

/// A relay, iroh and our own handshake take about eight round trips.
const ATTEMPT_ACROSS_THE_INTERNET: Duration = Duration::from_secs(4);

impl Guest {
    pub(super) fn try_again(&mut self, context: &Context, orders: &mut Orders) {
        self.attempt += 1;
        self.dialled_at = context.now;
        let left = self.gives_up_at.saturating_sub(context.now);
        let is_through_a_service = self.target.addresses.iter().any(Address::is_account);
        let patience = match (self.was_inside, is_through_a_service) {
            (false, _) => left,
            (true, true) => ATTEMPT_THROUGH_A_SERVICE,
            (true, false) if self.target.internet().is_some() => ATTEMPT_ACROSS_THE_INTERNET,
            // Short attempts notice soon that the network is back, since QUIC's own retries back off.
            (true, false) => Duration::from_secs(u64::from(self.attempt + 1).min(4)),
        };

        debug!(attempt = self.attempt, addresses = ?self.target.addresses, "calling the host");
        self.link =
            Link::Dialling(orders.dial(SocketRole::Guest, self.target.clone(), patience.min(left)));

        // The driver ends a dial itself and says what it tried; this is for a driver that does not.
        self.attempt_ends = context.now + patience.min(left) + Duration::from_secs(1);
    }

    pub(super) fn send_hello(&mut self, context: &Context, orders: &mut Orders, host: Opened) {
        let Link::Dialling(link) = self.link else { return };
        // From here on only this host will do, wherever it turns up.
        self.target.key = Some(host.key);
        self.target.learn(&[host.address]);

        let purpose = if self.options.observe {
            Purpose::Observe {
                host_epoch: self.epoch,
                fed: self.fed.map(|fed| (self.term, fed)),
                lacks_history_before: context.trace.lacks_history_before(),
            }
        } else {
            Purpose::Play {
                library: context.library(),
                character: self.options.character,
                commands: self.outbox.position(self.epoch),
            }
        };

        let password = self.options.password.as_deref().filter(|password| !password.is_empty());
        let hello = Hello {
            needs_password: self.needs_password && !self.was_inside,
            next_line: self.epoch.zip(self.chat.next_line),
            party: context.lobby.as_ref().map(|lobby| lobby.party_id),
            dialled_micros: short_micros(context.now.saturating_sub(self.dialled_at)),
            ..Hello::new(context.name(), purpose, self.target.secret)
        };
        self.told = (context.name(), context.library_serial);
        self.has_arrived = false;

        let handshake = Handshake::send(orders, link, &host, hello, password);
        self.link = Link::Open(
            Box::new(PeerLink::new(link, HOST, host.address)),
            Phase::Handshake(handshake, Vec::new()),
        );

        // After a download that broke, little time may be left, and a slow link needs all of it.
        self.attempt_ends = context.now + context.settings.timeout;
        if self.furthest_step == 0 {
            self.attempt_ends = self.attempt_ends.min(self.gives_up_at);
        }

        // The world's size is not known yet.
        self.download = Progress::of(limits::HOST_FRAME_BYTES);
        self.download_steps = 0;
    }

    pub(super) fn measure(
        &mut self,
        context: &mut Context,
        stats: LinkStats,
        packets: PacketReading,
    ) {
        let Link::Open(peer_link, phase) = &mut self.link else { return };
        let carried = peer_link.measure(context, stats, packets);
        if !matches!(phase, Phase::Receiving(_)) || !self.download.advance(carried.received_bytes) {
            return;
        }

        self.attempt_ends = context.now + context.settings.timeout;
        self.download_steps += 1;
        context.changed = true;

        // Only new ground earns another attempt, or one that always breaks halfway would never end.
        if self.download_steps > self.furthest_step {
            self.furthest_step = self.download_steps;
            let settings = &context.settings;
            let patience = if self.was_inside { settings.reconnect_time } else { settings.timeout };
            self.gives_up_at = self.gives_up_at.max(context.now + patience);
        }
    }

    pub(super) fn time_left(&self, now: Duration) -> Duration {
        let ends = match self.link {
            Link::Open(..) => self.gives_up_at.max(self.attempt_ends),
            _ => self.gives_up_at,
        };
        ends.saturating_sub(now)
    }

    /// Plans another attempt if the error is one that may pass, and otherwise hands it back.
    pub(super) fn recover(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        error: SessionError,
    ) -> Result<(), SessionError> {
        use SessionError::{
            ConnectionLost, Denied, Internet, Timeout, Unavailable, Unreachable, WrongHost,
        };
        debug!(
            code = error.code(),
            while_doing = self.waiting_for().unwrap_or("playing"),
            "the link ended: {error}"
        );

        if error == party_is_moving() && !self.is_inside() {
            return self.wait_for_the_move(context, orders);
        }

        let passing = matches!(
            error,
            Unreachable { .. }
                | Internet(_)
                | Timeout(_)
                | Unavailable(_)
                | WrongHost(_)
                | Denied(Denial::TooManyAttempts)
        );

        if !(error == ConnectionLost || (passing && self.was_inside)) {
            return Err(error);
        }

        let dropped_just_now = self.is_inside();
        if dropped_just_now {
            let why = if self.is_following { "handed_over" } else { error.code() };
            context.mark(Some(HOST), Mark::Left(why.into()));
            self.dropped_at = context.now;
            self.attempt = 0;
            self.furthest_step = 0;
            self.gives_up_at = context.now + context.settings.reconnect_time;
        } else if context.now + PAUSE_BETWEEN_ATTEMPTS >= self.gives_up_at {
            return Err(ConnectionLost);
        }

        orders.push(Order::Close(SocketRole::Guest));
        self.news.push(SuccessionNews::LinkEnded);
        self.link = Link::Paused;
        self.attempt_ends = context.now
            + if dropped_just_now || (self.is_following && self.attempt <= 1) {
                Duration::ZERO
            } else {
                PAUSE_BETWEEN_ATTEMPTS
            };

        self.host_is_saving = false;
        if self.was_inside {
            context.set_state(State::Reconnecting);
        }

        context.changed = true;
        Ok(())
    }

    /// The host is alive, and lets nobody in until its hand-over has ended. A member waits that out.
    fn wait_for_the_move(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
    ) -> Result<(), SessionError> {
        let next_attempt = context.now + PAUSE_WHILE_THE_PARTY_MOVES;
        if self.was_inside {
            self.dropped_at = next_attempt;
            self.gives_up_at = next_attempt + context.settings.reconnect_time;
            self.news.push(SuccessionNews::HostAnswered);
        } else if next_attempt + PAUSE_WHILE_THE_PARTY_MOVES >= self.gives_up_at {
            return Err(party_is_moving());
        }

        orders.push(Order::Close(SocketRole::Guest));
        self.link = Link::Paused;
        self.attempt_ends = next_attempt;
        context.changed = true;
        Ok(())
    }

    pub(super) fn waiting_for(&self) -> Option<&'static str> {
        match &self.link {
            _ if self.is_inside() => None,
            Link::Paused | Link::Dialling(_) => Some("calling the host"),
            Link::Open(_, Phase::Handshake(..) | Phase::AwaitingResults) => {
                Some("asking to be let in")
            }
            Link::Open(_, Phase::Receiving(_)) => Some("receiving the world"),
            Link::Open(_, Phase::LoadingMap) => Some("loading the map"),
            Link::Open(_, Phase::Inside) => None,
        }
    }

    /// What to say if the wait is ended now. None once inside.
    pub fn out_of_time(&self) -> Option<SessionError> {
        match self.link {
            Link::Open(..) => self.waiting_for().map(|what| SessionError::Timeout(what.into())),
            _ => Some(self.target.unreachable()),
        }
    }
}
