//! A party's changes of host, as the machines on either side of one see them.
//!
//! In a hand-over the host chooses its successor and sends it everything: see `host/hand_over.rs`
//! and `successor.rs`. In a take-over the host is gone, and a guest gathers the party from what
//! every guest knows: see `take_over.rs` and `host/rivals.rs`.

pub(super) mod forwarder;
mod inquiries;
pub(crate) mod successor;
mod take_over;
pub(super) mod transfer;

use super::{
    Core, Event, State,
    guest::{Guest, Remains, SuccessionNews},
    host::{Host, HostContext},
    hosted::Hosted,
    online::Activity,
    options::HostChange,
};
use crate::{
    base::{SessionError, Slot, Text},
    link::{
        LinkEvent, LinkId, Listening, Opened, Order, PortOrder, SocketRole, provider::PortChoice,
    },
    protocol::{
        messages::ToHost,
        succession::{Claim, NextHost},
        target::DEFAULT_PORT,
    },
};
use forwarder::{Forwarder, Heard, Situation};
use inquiries::Inquiries;
use successor::Offer;
use take_over::TakeOver;
use transfer::HostState;

/// A guest's way to becoming the host.
enum Bid {
    Offer(Offer),
    TakeOver(TakeOver),
}

/// What a host that has stepped down holds on to, until its successor is seen to host.
struct Kept {
    hosted: Hosted,
    state: HostState,
    has_lost_successor: bool,
}

#[derive(Default)]
pub(crate) struct Succession {
    kept: Option<Box<Kept>>,
    bid: Option<Bid>,
    forwarder: Option<Forwarder>,
    /// This guest's try at reaching the successor, and the number of that hand-over.
    probe: Option<(LinkId, u32)>,
    pub inquiries: Inquiries,
}

impl Succession {
    pub fn owns(&self, link: LinkId) -> bool {
        self.probe.is_some_and(|(probe, _)| probe == link)
            || (self.forwarder.is_some() && matches!(link, LinkId::Accepted(_)))
    }

    pub fn can_take_back(&self) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.has_lost_successor)
    }

    pub fn set_reach(&mut self, reach: crate::link::Reach) {
        if let Some(forwarder) = &mut self.forwarder {
            forwarder.listening.reach = reach;
        }
    }

    pub fn host_change(&self, host: Text) -> Option<HostChange> {
        Some(match self.bid.as_ref()? {
            Bid::Offer(offer) if offer.is_open() => HostChange::Offered(host),
            Bid::Offer(_) => HostChange::Accepted(host),
            Bid::TakeOver(_) => HostChange::TakingOver,
        })
    }

    fn claim(&self) -> Claim {
        match &self.bid {
            Some(Bid::TakeOver(TakeOver::Standing { .. })) => Claim::Candidate,
            _ => Claim::None,
        }
    }
}

impl Core {
    fn guest(&mut self) -> Option<&mut Guest> {
        match &mut self.online.activity {
            Activity::Visiting(guest, _) => Some(guest),
            _ => None,
        }
    }

    /// Opens the host's socket, unless this machine still has it from hosting before.
    fn listen_for_the_party(&mut self) {
        if let Some(forwarder) = &self.online.succession.forwarder {
            return self.on_listening_as_guest(Ok(forwarder.listening.clone()));
        }

        let came_by = self.guest().and_then(|guest| guest.came_by.as_ref());
        let borrowed = came_by.map(|address| address.choice()).unwrap_or_default();
        self.online
            .orders
            .push(self.context.order_to_listen(PortChoice::From(DEFAULT_PORT), borrowed));
    }

    pub(super) fn on_listening_as_guest(&mut self, result: Result<Listening, SessionError>) {
        let succession = &mut self.online.succession;
        if let Ok(listening) = &result {
            succession.forwarder.get_or_insert_with(|| Forwarder::new(listening.clone(), None));
        }

        match &succession.bid {
            Some(Bid::Offer(_)) => self.go_on_accepting(result),
            Some(Bid::TakeOver(_)) => self.stand_as_candidate(result),
            None => self.drop_bid(),
        }
    }

    fn drop_bid(&mut self) {
        let Self { online, context, .. } = self;
        let succession = &mut online.succession;
        context.changed |= succession.bid.take().is_some();

        let Some(forwarder) = &mut succession.forwarder else { return };
        forwarder.dismiss_callers(&mut online.orders);
        if forwarder.invites.is_none() {
            succession.forwarder = None;
            online.orders.push(Order::Close(SocketRole::Host));
        }
    }

    fn fail_bid(&mut self, error: SessionError) {
        self.drop_bid();
        self.context.emit(Event::HostChangeFailed(error));
    }

    /// The session has ended, and its sockets with it.
    pub(super) fn end_succession(&mut self) {
        self.let_worlds_go();
        let online = &mut self.online;
        online.succession.inquiries.stop(&mut online.orders, &mut online.beacons);
        if let Some((link, _)) = std::mem::take(&mut online.succession).probe {
            online.orders.push(Order::Abort(link));
        }
    }

    fn let_worlds_go(&mut self) {
        if let Some(kept) = self.online.succession.kept.take() {
            self.retire(kept.hosted);
        }
    }

    fn note_lost_successor(&mut self) {
        if let Some(kept) = &mut self.online.succession.kept
            && !std::mem::replace(&mut kept.has_lost_successor, true)
        {
            let why = "The new host stopped answering as the party moved. You still have the party's worlds.";
            self.context.emit(Event::HostChangeFailed(SessionError::Unavailable(why.into())));
        }
    }

    pub(super) fn handle_succession_link(&mut self, link: LinkId, event: LinkEvent) {
        if !matches!(link, LinkId::Accepted(_)) {
            return self.handle_probe(&event);
        }

        let host = self.guest().and_then(|guest| NextHost::at(guest.target()));
        let Self { online, context, .. } = self;
        let succession = &mut online.succession;
        let claim = succession.claim();
        let is_prepared = matches!(&succession.bid, Some(Bid::Offer(offer)) if offer.is_prepared());
        let situation =
            Situation { is_next: is_prepared || claim == Claim::Candidate, claim, host };

        let Some(forwarder) = &mut succession.forwarder else { return };
        match forwarder.handle(context, &mut online.orders, &situation, link, event) {
            // A host asks its successor for a seat only once it has stepped down.
            Some(Heard::Player(key)) if situation.host.is_some_and(|host| host.key == key) => {
                self.succeed();
            }
            Some(Heard::Candidate(key)) => self.meet_candidate(key),
            _ => {}
        }
    }

    /// Acts on what the guest has just heard.
    pub(super) fn follow_guest_news(&mut self) {
        let news = self.guest().map(|guest| std::mem::take(&mut guest.news)).unwrap_or_default();
        for news in news {
            match news {
                SuccessionNews::Welcomed => self.let_worlds_go(),
                SuccessionNews::LinkEnded => self.note_lost_successor(),
                _ => {}
            }

            match (news, &self.online.succession.bid) {
                (SuccessionNews::HandOver(number, step), _) => self.take_step(number, step),
                (SuccessionNews::Appointed, _) => self.succeed(),
                (
                    SuccessionNews::Welcomed | SuccessionNews::HostAnswered,
                    Some(Bid::TakeOver(_)),
                ) => {
                    self.refuse_take_over();
                }
                (SuccessionNews::LinkEnded, Some(Bid::TakeOver(TakeOver::Checking { .. }))) => {
                    self.begin_candidacy();
                }
                // The host may have stepped down, and its word may yet come by another way.
                (SuccessionNews::LinkEnded, Some(Bid::Offer(offer))) if offer.is_prepared() => {}
                (SuccessionNews::Welcomed | SuccessionNews::LinkEnded, Some(Bid::Offer(_))) => {
                    self.drop_bid();
                }
                _ => {}
            }
        }
    }

    pub(super) fn advance_succession(&mut self) {
        let Self { online, context, .. } = self;
        if let Some(forwarder) = &mut online.succession.forwarder {
            forwarder.advance(context, &mut online.orders);
        }

        for (member, claim) in self.online.succession.inquiries.take_answers() {
            self.weigh_claim(&member, claim);
        }
        self.inquire();
        self.advance_take_over();
    }

    /// Ends the visit without a word to the game, which stays in the party.
    fn stop_being_a_guest(&mut self) -> Option<Remains> {
        self.guest()?;
        let Activity::Visiting(guest, _) = std::mem::take(&mut self.online.activity) else {
            return None;
        };
        self.online.orders.push(Order::Ports(PortOrder::Close));
        Some(guest.into_remains(&self.context, &mut self.online.orders))
    }

    /// Starts hosting the party that this machine was a guest in.
    fn step_up(
        &mut self,
        mut hosted: Hosted,
        state: HostState,
        remains: Remains,
        is_provisional: bool,
    ) {
        let Some(forwarder) = self.online.succession.forwarder.take() else { return };
        self.end_succession();
        let Self { online, context, .. } = self;
        let me = context.settings.key();

        // What a host lets observers do is its own choice.
        let lobby = &mut hosted.party.lobby;
        lobby.observers.clear();
        lobby.shares_private = false;
        lobby.observers_may_emulate = false;
        lobby.games.clear();

        let has_game_changed =
            context.lobby.as_ref().is_some_and(|old| old.game_id() != hosted.current.game().id());
        context.game = hosted.current.game().clone();
        context.guest_links = Default::default();
        hosted.party.seats.set_library(me, context.library());
        hosted.party.seats.rename(Slot::HOST, &context.name());

        let mut own_commands = state.command_queues.get(&me).cloned();
        let cx = &mut HostContext {
            hosted: &mut hosted,
            context,
            orders: &mut online.orders,
            plan: &mut online.plan,
        };
        let mut host = Host::inherit(cx, &forwarder.listening, state);
        if is_provisional {
            host.begin_as_provisional(cx, remains.former_host);
        }
        host.apply_plan(cx);

        context.set_state(State::Hosting);
        context
            .emit(Event::Hosting { port: host.hosting.port, invite: host.hosting.invite.clone() });
        context.emit(Event::HostChanged(context.name()));
        if has_game_changed {
            context.emit(Event::GameChanged(context.game.id().into()));
        }

        // What this player sent as a guest is answered as any guest's is.
        let mut outbox = remains.outbox;
        if let Some(queue) = own_commands.as_mut().filter(|queue| queue.run == outbox.run) {
            outbox.finish_all(context, queue.resume(0).1);
            for command in outbox.unanswered() {
                if let ToHost::Command { number, index, bytes } = command {
                    let outcome = hosted.run_local(context, Slot::HOST, index, &bytes);
                    outbox.finish(context, number, outcome.into());
                }
            }
        }
        outbox.abandon_before(context, u64::MAX);
        for (line, text) in remains.undelivered {
            hosted.party.say(context, Slot::HOST, line, text);
        }

        online.activity = Activity::Hosting(Box::new(host));
        self.hosted = Some(hosted);
        self.mark_emulation();
        for (link, event) in forwarder.into_events() {
            self.as_host(|host, cx| host.handle(cx, link, event));
        }
    }

    /// Goes on as a guest of `next`. The worlds are saved here too, so that nothing is lost if it fails.
    pub(super) fn step_down(&mut self, next: &NextHost, call: Option<(LinkId, Opened)>) {
        let Some((state, (membership, listening, invites))) =
            self.as_host(|host, cx| (host.state(cx), host.step_down(cx, next)))
        else {
            return;
        };

        self.end_succession();
        match (self.hosted.take(), call) {
            (Some(mut hosted), Some(_)) => {
                hosted.save(&mut self.context);
                self.online.succession.kept =
                    Some(Box::new(Kept { hosted, state, has_lost_successor: false }));
            }
            (Some(hosted), None) => self.retire(hosted),
            (None, _) => {}
        }

        let Self { online, context, .. } = self;
        online.orders.push(Order::Ports(PortOrder::Close));
        online.succession.forwarder = Some(Forwarder::new(listening, Some(invites)));
        let guest =
            Guest::after_hosting(context, &mut online.orders, &online.plan, membership, next, call);
        online.activity = Activity::Visiting(Box::new(guest), None);
        self.mark_emulation();
    }
}
