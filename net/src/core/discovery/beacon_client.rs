//! The beacons that this machine has open to hosts, for the game and for the browser.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bytes::Bytes;

use super::{
    beacon::{BeaconEvent, BeaconId, Reply},
    listing::{LinkQuality, Listing},
};
use crate::{
    base::{
        SessionError,
        error::{out_of_turn, violation},
    },
    core::{context::Context, peer::handshake::Handshake},
    link::{Lane, LinkEvent, LinkId, Opened, Order, Orders, SocketRole, decode},
    protocol::{
        messages::{FromHost, Hello, Purpose, ToHost},
        succession::NextHost,
        target::Target,
    },
};

const PING_INTERVAL: Duration = Duration::from_millis(250);
const PINGS_PER_DETAILS: u32 = 4;
const PINGS_KEPT: usize = 40;
/// A ping with no answer by now counts as lost.
const PING_PATIENCE: Duration = Duration::from_millis(1500);
/// A watched host that is silent for this long is taken to be gone.
const SILENCE: Duration = Duration::from_millis(3500);
const CALLS_BEFORE_OPEN: usize = 256;

struct Ping {
    number: u32,
    sent: Duration,
    round_trip: Option<Duration>,
}

struct Call {
    /// The link that it is on now. The first one is its id.
    link: LinkId,
    has_been_sent_on: bool,
    target: Target,
    purpose: Purpose,
    password: Option<String>,
    greeted: Option<(Opened, Handshake)>,
    is_open: bool,
    waiting: Vec<Bytes>,
    /// Until it is open, the timeout; then, for a watch, when its host counts as gone.
    deadline: Option<Duration>,
    next_ping: Option<Duration>,
    pings: VecDeque<Ping>,
}

impl Call {
    fn ping(&mut self, orders: &mut Orders, link: LinkId, now: Duration) {
        let number = self.pings.back().map_or(0, |last| last.number.wrapping_add(1));
        if self.pings.len() == PINGS_KEPT {
            self.pings.pop_front();
        }

        self.pings.push_back(Ping { number, sent: now, round_trip: None });
        self.next_ping = Some(now + PING_INTERVAL);
        orders.send(link, Lane::Datagram, &ToHost::Ping(number));
        if number.is_multiple_of(PINGS_PER_DETAILS) {
            orders.send(link, Lane::Control, &ToHost::Call(Bytes::new()));
        }
    }

    /// The one that was called has handed its party over.
    fn go_on_to(&mut self, context: &Context, orders: &mut Orders, next: &NextHost) {
        let old_link = self.link;
        let uses_internet = self.target.internet().is_some() || context.uses_internet();
        self.target = Target { secret: self.target.secret, ..next.target_for(uses_internet) };
        self.link =
            orders.dial(SocketRole::Discovery, self.target.clone(), context.settings.timeout);
        orders.push(Order::Abort(old_link));

        self.has_been_sent_on = true;
        self.greeted = None;
        self.deadline = None;
        self.next_ping = None;
        self.pings.clear();
    }

    fn quality(&self, now: Duration) -> LinkQuality {
        let milliseconds = |time: Duration| time.as_secs_f32() * 1000.0;
        let mut trips: Vec<f32> =
            self.pings.iter().filter_map(|ping| ping.round_trip.map(milliseconds)).collect();
        let lost = self
            .pings
            .iter()
            .filter(|p| p.round_trip.is_none() && now - p.sent > PING_PATIENCE)
            .count();

        let steps = trips.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let jitter_ms = steps.fold(0.0, |sum, step| sum + step) / (trips.len().max(2) - 1) as f32;
        let loss_percent = 100.0 * lost as f32 / (lost + trips.len()).max(1) as f32;

        // The median of the latest few follows a change within a couple of seconds.
        let mut latest = trips.split_off(trips.len().saturating_sub(9));
        latest.sort_by(f32::total_cmp);

        // With no pong yet, the details that have just come were asked for with the first ping.
        let first = || self.pings.front().map_or(0.0, |ping| milliseconds(now - ping.sent));
        let ping_ms = latest.get(latest.len().saturating_sub(1) / 2).copied().unwrap_or_else(first);
        LinkQuality { ping_ms, jitter_ms, loss_percent }
    }

    fn receive(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        link: LinkId,
        message: FromHost,
    ) -> Result<Option<BeaconEvent>, SessionError> {
        let now = context.now;
        let watching = self.purpose == Purpose::Watch;
        let (host, handshake) = self.greeted.as_mut().ok_or_else(out_of_turn)?;
        let Some(message) = handshake.filter(orders, message)? else { return Ok(None) };

        if self.purpose == Purpose::LookUpCode && handshake.password_went_unasked() {
            return Err(out_of_turn());
        }
        if watching {
            self.deadline = Some(now + SILENCE);
        }

        Ok(match message {
            FromHost::BeaconOpen if !self.is_open => {
                self.is_open = true;
                self.deadline = self.deadline.filter(|_| watching);
                for call in self.waiting.drain(..) {
                    orders.send(link, Lane::Control, &ToHost::Call(call));
                }
                Some(BeaconEvent::Connected)
            }
            FromHost::Pong(number) => {
                let ping = self.pings.iter_mut().find(|ping| ping.number == number);
                if let Some(ping) = ping {
                    ping.round_trip = ping.round_trip.or(Some(now - ping.sent));
                }
                None
            }
            FromHost::Reply(bytes) if watching => {
                let listing = Listing::new(decode(&bytes)?, host, self.target.clone(), context);
                Some(BeaconEvent::Listing(Box::new(Listing {
                    is_friend: context.contacts.is_friend(listing.key, listing.address),
                    quality: self.quality(now),
                    ..listing
                })))
            }
            FromHost::Reply(bytes) => Some(BeaconEvent::Reply(Reply(bytes))),
            FromHost::Reserved { seconds } => {
                Some(BeaconEvent::Reserved(Duration::from_secs(seconds.into())))
            }
            _ => return Err(out_of_turn()),
        })
    }
}

#[derive(Default)]
pub(crate) struct BeaconClient {
    open: BTreeMap<LinkId, Call>,
    events: VecDeque<(BeaconId, BeaconEvent)>,
}

impl BeaconClient {
    pub fn open(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        target: Target,
        purpose: Purpose,
        password: Option<String>,
    ) -> BeaconId {
        let timeout = context.settings.timeout;
        let link = orders.dial(SocketRole::Discovery, target.clone(), timeout);

        self.open.insert(
            link,
            Call {
                link,
                has_been_sent_on: false,
                target,
                purpose,
                password,
                greeted: Default::default(),
                is_open: Default::default(),
                waiting: Default::default(),
                deadline: Default::default(),
                next_ping: Default::default(),
                pings: Default::default(),
            },
        );
        BeaconId(link)
    }

    pub fn has_greeted(&self, id: BeaconId) -> bool {
        self.open.get(&id.0).is_none_or(|call| call.greeted.is_some())
    }

    pub fn owns(&self, link: LinkId) -> bool {
        self.open.values().any(|call| call.link == link)
    }

    pub fn call(
        &mut self,
        orders: &mut Orders,
        id: BeaconId,
        bytes: Bytes,
    ) -> Result<(), SessionError> {
        let ours =
            self.open.get_mut(&id.0).filter(|call| matches!(call.purpose, Purpose::Beacon { .. }));
        let call =
            ours.ok_or_else(|| SessionError::invalid("That beacon is not open for calls."))?;
        if call.is_open {
            orders.send(call.link, Lane::Control, &ToHost::Call(bytes));
        } else if call.waiting.len() < CALLS_BEFORE_OPEN {
            call.waiting.push(bytes);
        } else {
            return Err(SessionError::Busy("waiting for that beacon to connect".into()));
        }
        Ok(())
    }

    pub fn close(&mut self, orders: &mut Orders, id: BeaconId) {
        if let Some(call) = self.open.remove(&id.0) {
            orders.farewell(call.link, None);
        }
        self.events.retain(|(other, _)| *other != id);
    }

    pub fn next_event(&mut self) -> Option<(BeaconId, BeaconEvent)> {
        self.events.pop_front()
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.open.values().flat_map(|call| [call.deadline, call.next_ping]).flatten().min()
    }

    pub fn advance(&mut self, context: &Context, orders: &mut Orders) {
        let is_due = |time: Option<Duration>| time.is_some_and(|time| time <= context.now);
        let silent: Vec<_> = self
            .open
            .iter()
            .filter(|(_, call)| is_due(call.deadline))
            .map(|(&link, _)| link)
            .collect();

        for link in silent {
            self.end(
                context,
                orders,
                link,
                Some(SessionError::Timeout("waiting for the host".into())),
            );
        }

        for call in self.open.values_mut().filter(|call| is_due(call.next_ping)) {
            call.ping(orders, call.link, context.now);
        }
    }

    pub fn handle(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        link: LinkId,
        news: LinkEvent,
    ) {
        let Some((&id, call)) = self.open.iter_mut().find(|(_, call)| call.link == link) else {
            return;
        };
        let result = match news {
            LinkEvent::Opened(host) => {
                let purpose = call.purpose.clone();
                let password = call.password.as_deref();
                call.greeted = Some((
                    host,
                    Handshake::send(
                        orders,
                        link,
                        &host,
                        Hello::new(context.name(), purpose, call.target.secret),
                        password,
                    ),
                ));

                call.deadline = Some(context.now + context.settings.timeout);
                if call.purpose == Purpose::Watch {
                    call.ping(orders, link, context.now);
                }
                Ok(None)
            }
            LinkEvent::Message(_, bytes) => match decode(&bytes) {
                Ok(FromHost::Bye(None)) => return self.end(context, orders, id, None),
                Ok(FromHost::Moved(next)) if !call.has_been_sent_on && !call.is_open => {
                    return call.go_on_to(context, orders, &next);
                }
                message => message.and_then(|message| call.receive(context, orders, link, message)),
            },
            LinkEvent::Stats(..) => Ok(None),
            LinkEvent::Misbehaved(how) => Err(violation(how)),
            LinkEvent::Closed(error) => Err(error),
        };

        match result {
            Ok(event) => self.events.extend(event.map(|event| (BeaconId(id), event))),
            Err(error) => self.end(context, orders, id, Some(error)),
        }
    }

    fn end(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        link: LinkId,
        error: Option<SessionError>,
    ) {
        let Some(call) = self.open.remove(&link) else { return };
        orders.push(Order::Abort(call.link));
        if let (Some(reason @ SessionError::Version(_)), Purpose::Watch, Some((host, _))) =
            (&error, &call.purpose, &call.greeted)
        {
            let listing =
                Listing::unintelligible(reason.clone(), host, call.target.clone(), context);
            let listing = Listing { quality: call.quality(context.now), ..listing };
            self.events.push_back((BeaconId(link), BeaconEvent::Listing(Box::new(listing))));
        }
        self.events.push_back((BeaconId(link), BeaconEvent::Closed(error)));
    }
}
