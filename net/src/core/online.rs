//! The online half of the core: hosting, joining, browsing and beacons, still with no I/O.

use std::time::Duration;

use bytes::Bytes;

use super::{
    Core, Event, Snapshot, State, Submitted,
    context::Context,
    discovery::{
        beacon_client::BeaconClient, browser::Browser, code_lookup::CodeLookup, search::Search,
    },
    friends::People,
    guest::Guest,
    host::{Host, HostContext},
    hosted::Hosted,
    options::HostOptions,
    succession::Succession,
};
use crate::{
    base::{PlayerKey, SessionError, Slot, Text},
    game::{Protocol, TypeIndex, TypeKind},
    link::{
        Attachment, LinkId, Order, Orders, PortOrder, PortRow, Report, SocketRole,
        emulation_plan::Plan, provider::PortChoice,
    },
    protocol::{lobby::LobbyRequest, relay::RelayChoice},
    trace::{Peer, Viewpoint, What},
};

const TIME_TO_REACH_A_RELAY: Duration = Duration::from_secs(6);

/// The one request that can run at a time.
#[derive(Default)]
pub(crate) enum Activity {
    #[default]
    Idle,
    Creating {
        options: Box<HostOptions>,
        from_solo: bool,
        deadline: Duration,
    },
    Hosting(Box<Host>),
    Searching(Search),
    LookingUpCode(Box<CodeLookup>),
    /// With the search that found the host, which goes on if the host refuses.
    Visiting(Box<Guest>, Option<Search>),
    Leaving {
        deadline: Duration,
    },
}

#[derive(Default)]
pub(crate) struct Online {
    pub orders: Orders,
    pub(crate) activity: Activity,
    pub(super) browser: Browser,
    pub browsing: bool,
    pub(crate) beacons: BeaconClient,
    pub(super) plan: Plan,
    pub(crate) people: People,
    /// The solo game that a join left, until the join succeeds.
    pub(super) parked: Option<Hosted>,
    pub(super) succession: Succession,
    port_bytes: u64,
}

impl Online {
    pub fn submit(
        &mut self,
        context: &mut Context,
        index: TypeIndex,
        bytes: &Bytes,
    ) -> Option<Submitted> {
        let Activity::Visiting(guest, _) = &mut self.activity else { return None };
        Some(guest.submit(context, &mut self.orders, index, bytes.clone()))
    }

    pub fn request(
        &mut self,
        context: &mut Context,
        request: &LobbyRequest,
    ) -> Option<Result<(), SessionError>> {
        let Activity::Visiting(guest, _) = &mut self.activity else { return None };
        Some(guest.request(context, &mut self.orders, request.clone()))
    }

    pub fn say(&mut self, context: &mut Context, text: &Text) -> Option<Result<(), SessionError>> {
        let Activity::Visiting(guest, _) = &mut self.activity else { return None };
        Some(guest.say(context, &mut self.orders, text.clone()))
    }

    pub fn deadline(&self) -> Option<Duration> {
        let activity = match &self.activity {
            Activity::Idle => None,
            Activity::Creating { deadline, .. } | Activity::Leaving { deadline } => Some(*deadline),
            Activity::Hosting(host) => Some(host.deadline()),
            Activity::Searching(search) => Some(search.deadline()),
            Activity::LookingUpCode(lookup) => Some(lookup.until),
            Activity::Visiting(guest, _) => guest.deadline(),
        };

        [activity, self.browser.deadline(), self.beacons.deadline(), self.people.deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    pub fn describe(&self, context: &Context, snapshot: &mut Snapshot) {
        snapshot.online.sessions = self.browser.listings();
        snapshot.online.emulation = self.plan.rules();
        snapshot.online.port_bytes = self.port_bytes;
        self.people.describe(context, &mut snapshot.online);

        match &self.activity {
            Activity::Hosting(host) => {
                snapshot.online.hosting = Some(host.hosting.clone());
                snapshot.online.guests_behind = host.guests_behind();
                snapshot.online.host_change = host.host_change();
            }
            Activity::Visiting(guest, _) => {
                guest.describe(context, snapshot);
                let host = context.lobby.as_ref().and_then(|lobby| lobby.player(Slot::HOST));
                let name = host.map(|host| host.name.clone()).unwrap_or_default();
                snapshot.online.host_change = self.succession.host_change(name);
                snapshot.online.can_take_back = self.succession.can_take_back();
            }
            _ => {}
        }
    }
}

impl Context {
    /// Whether the player has chosen to be reachable from the internet.
    pub(crate) fn uses_internet(&self) -> bool {
        self.internet.relay != RelayChoice::Off
    }

    /// Opens the host's socket, and leaves time to host on the LAN alone if the relay is slow.
    pub(super) fn order_to_listen(&self, port: PortChoice, borrowed: RelayChoice) -> Order {
        Order::Listen {
            port,
            borrowed,
            patience: TIME_TO_REACH_A_RELAY.min(self.settings.timeout / 2),
        }
    }

    pub(crate) fn order_to_attach(
        &self,
        link: LinkId,
        peer: Slot,
        key: Option<PlayerKey>,
    ) -> Order {
        let ports = self.traced_ports();
        let reconnect_time = self.settings.reconnect_time;
        Order::Ports(PortOrder::Attach(Attachment { link, peer, key, ports, reconnect_time }))
    }

    fn index_of_row(&mut self, row: PortRow) -> TypeIndex {
        match row {
            PortRow::Declared(index, _) => index,
            PortRow::Seen(protocol, number) => {
                self.trace_row(TypeKind::Port(protocol), &format!("{protocol} {number}"))
            }
            PortRow::Other => self.trace_row(TypeKind::Port(Protocol::Udp), "other packets"),
        }
    }

    pub(super) fn set_state(&mut self, state: State) {
        if std::mem::replace(&mut self.state, state) != state {
            self.emit(Event::State(state));
        }
    }
}

impl Core {
    /// Takes one report from the network.
    pub fn handle(&mut self, report: Report) {
        let Self { online, context, .. } = self;
        match report {
            Report::Listening(result) if matches!(online.activity, Activity::Visiting(..)) => {
                self.on_listening_as_guest(result);
            }
            Report::Listening(result) => self.on_listening(result),
            Report::Reach(SocketRole::Presence, reach) => {
                online.people.nearby.set_reach(context, reach);
            }
            Report::Reach(_, reach) => match &mut online.activity {
                Activity::Hosting(host) => host.set_reach(context, reach),
                _ => online.succession.set_reach(reach),
            },
            Report::Released if matches!(online.activity, Activity::Leaving { .. }) => {
                self.become_idle();
            }
            Report::Released => {}
            Report::Sighted(sighting) => {
                if let Activity::Visiting(guest, _) = &mut online.activity {
                    guest.on_sighting(&sighting);
                }
                online.browser.on_sighting(context, sighting);
            }
            Report::Vanished(key) => online.browser.on_vanished(key),
            Report::ProviderFailed(error) => self.on_provider_failed(error),
            Report::Socket(flows) => {
                let only_peer = (context.trace.viewpoint() == Viewpoint::Guest)
                    .then_some(Peer::Player(Slot::HOST));
                context.record_socket(flows, only_peer);
            }
            Report::WokeLate(by) => context.mark_stall(by, false),
            Report::Carried(row, mut carried, mut spread) => {
                online.port_bytes += u64::from(carried.bytes);
                carried.port = context.index_of_row(row);
                spread.port = carried.port;
                context.record(What::Carried(carried));
                context.record(What::Spread(spread));
            }
            Report::Call(kind, name, mut call) => {
                online.port_bytes += u64::from(call.bytes);
                call.row = context.trace_row(kind, &name);
                context.record(What::Call(call));
            }
            Report::Dropped(dropped) => context.record(What::Dropped(dropped)),
            Report::Met(key, addresses) => {
                online.people.nearby.on_sighting(context, &mut online.orders, key, addresses);
            }
            Report::Service(event) => self.on_provider_event(event),
            Report::Link(link, event) if online.people.nearby.owns(link) => {
                online.people.nearby.handle(context, &mut online.orders, link, event);
            }
            Report::Link(link, event) if online.beacons.owns(link) => {
                online.beacons.handle(context, &mut online.orders, link, event);
            }
            Report::Link(link, event) if online.succession.owns(link) => {
                self.handle_succession_link(link, event);
            }
            Report::Link(link, event) => match &mut online.activity {
                Activity::Hosting(_) => {
                    let finished = self.as_host(|host, cx| {
                        host.handle(cx, link, event);
                        host.finished_hand_over()
                    });
                    if let Some((successor, link, opened)) = finished.flatten() {
                        self.step_down(&successor, Some((link, opened)));
                    }
                }
                Activity::Visiting(guest, _) if guest.link() == Some(link) => {
                    let result = guest.handle(context, &mut online.orders, &online.plan, event);
                    self.after_guest_step(result);
                }
                _ => online.orders.disown(link, &event),
            },
        }
    }

    /// Does something as the host, if this machine is one.
    pub(crate) fn as_host<T>(
        &mut self,
        act: impl FnOnce(&mut Host, &mut HostContext) -> T,
    ) -> Option<T> {
        let Self {
            online: Online { activity: Activity::Hosting(host), orders, plan, .. },
            hosted: Some(hosted),
            context,
            ..
        } = self
        else {
            return None;
        };
        Some(act(host, &mut HostContext { hosted, context, orders, plan }))
    }

    pub(super) fn send_to_guests(&mut self) {
        self.as_host(Host::send_outgoing);
    }

    pub fn send_frames(&mut self) {
        self.as_host(Host::send_frames);
    }

    pub fn map_loaded(&mut self) {
        if let Activity::Visiting(guest, _) = &mut self.online.activity {
            guest.map_loaded(&mut self.context, &mut self.online.orders);
            self.after_guest_step(Ok(()));
        }
    }

    pub fn advance_online(&mut self) {
        self.advance_discovery();
        let Self { online, context, .. } = self;
        match &mut online.activity {
            Activity::Creating { deadline, .. } if context.now >= *deadline => {
                self.on_listening(Err(SessionError::Timeout("opening the session".into())));
            }
            Activity::Leaving { deadline } if context.now >= *deadline => self.become_idle(),
            Activity::Hosting(_) => _ = self.as_host(Host::advance),
            Activity::Searching(_) => self.advance_search(),
            Activity::LookingUpCode(_) => self.advance_code_lookup(),
            Activity::Visiting(guest, _) => {
                let result = guest.advance(context, &mut online.orders);
                self.after_guest_step(result);
            }
            _ => {}
        }
        self.advance_succession();
        self.advance_people();
    }

    fn advance_discovery(&mut self) {
        let seeks_members = self.seeks_members();
        let Self { online, context, .. } = self;
        let (searching, seeks_one_host) = match &online.activity {
            Activity::Searching(_) | Activity::Visiting(_, Some(_)) => (true, false),
            Activity::LookingUpCode(_) => (false, true),
            _ => (false, seeks_members),
        };
        let listing = online.browsing || searching;

        if online.browser.set_wanted(listing || seeks_one_host, listing) {
            online.orders.push(Order::Search(listing || seeks_one_host));
        }

        online.beacons.advance(context, &mut online.orders);
        while let Some((id, event)) = online.beacons.next_event() {
            let event = match &mut online.activity {
                Activity::LookingUpCode(lookup) => lookup.on_call_event(id, event),
                _ => online.succession.inquiries.on_call_event(context, id, event),
            };
            if let Some(event) =
                event.and_then(|event| online.browser.on_call_event(context, id, event))
            {
                context.emit(Event::Beacon(id, event));
            }
        }

        let hosting = matches!(online.activity, Activity::Hosting(_));
        online.browser.advance(context, &mut online.orders, &mut online.beacons, hosting);
    }
}
