//! The session's states and the moves between them. One request runs at a time.

use std::time::Duration;

use super::{
    Core, Event, State, WorldOptions,
    discovery::{
        code_lookup::CodeLookup,
        search::{JoinFilter, Search},
    },
    guest::Guest,
    host::{Host, HostContext},
    hosted::Hosted,
    online::Activity,
    options::{HostOptions, JoinOptions, Start},
};
use crate::{
    base::{SessionError, Slot},
    game::{Game, Player},
    link::{Listening, Order, PortOrder, provider::PortChoice},
    protocol::{
        emulation::Emulation,
        invite::read_public_address,
        relay::RelayChoice,
        target::{DEFAULT_PORT, Target},
    },
    replication::save::Claimed,
    trace::Mark,
};

/// Farewells take a second at most; this is for a driver that never answers.
const LEAVING_TIME: Duration = Duration::from_secs(3);

#[derive(PartialEq, Eq)]
pub(crate) enum Afterwards {
    /// Only a request was cancelled, and the solo game that it began in goes on.
    KeepPlaying,
    EndGame,
}

/// With 0 the party takes what the game takes.
fn check_size(game: &Game, max_players: u8, seated: u8) -> Result<(), SessionError> {
    let fewest = seated.max(2);
    let most = game.max_players();
    if max_players == 0 || (fewest..=most).contains(&max_players) {
        return Ok(());
    }

    let what = if game.is_none() { "A party" } else { &game.manifest().game_name };
    Err(SessionError::invalid(format!(
        "{what} takes {fewest} to {most} players, and not {max_players}."
    )))
}

impl Core {
    pub(crate) fn host(
        &mut self,
        options: HostOptions,
        saved: Claimed,
    ) -> Result<(), SessionError> {
        self.require_idle()?;
        read_public_address(options.public_address.as_deref().unwrap_or_default())?;

        let id = options.game.as_deref().unwrap_or(self.context.own_game.id());
        let game = self.context.require_game(id)?;
        let last_seated =
            self.hosted.as_ref().and_then(|hosted| hosted.party.seats.players().last());
        check_size(&game, options.max_players, last_seated.map_or(0, |p| p.slot.number() + 1))?;

        let from_solo = self.hosted.is_some();
        if from_solo && game.manifest().game_id != self.context.game.manifest().game_id {
            return Err(SessionError::Busy("playing".into()));
        }

        let before = std::mem::replace(&mut self.context.game, game);
        let mut hosted = match self.hosted.take() {
            Some(hosted) => hosted,
            None => Hosted::open(&mut self.context, &options.world, saved)
                .inspect_err(|_| self.context.game = before)?,
        };
        if !from_solo {
            hosted.party.lobby.playing = false;
            hosted.publish_lobby(&mut self.context);
        }

        let port = match (options.port, hosted.party.port) {
            (Some(0), _) => PortChoice::Any,
            (Some(port), _) => PortChoice::Exactly(port),
            (None, saved) => PortChoice::From(saved.unwrap_or(DEFAULT_PORT)),
        };
        self.hosted = Some(hosted);

        self.online.orders.push(self.context.order_to_listen(port, RelayChoice::Off));
        let deadline = self.context.now + self.context.settings.timeout;
        self.online.activity =
            Activity::Creating { options: Box::new(options), from_solo, deadline };
        self.context.set_state(State::Creating);
        Ok(())
    }

    pub(crate) fn on_listening(&mut self, result: Result<Listening, SessionError>) {
        let Activity::Creating { options, from_solo, .. } = &self.online.activity else { return };
        match (result, &mut self.hosted) {
            (Ok(listening), Some(hosted)) => {
                let orders = &mut self.online.orders;
                let plan = &mut self.online.plan;
                let cx = &mut HostContext { hosted, context: &mut self.context, orders, plan };
                let host = Host::open(cx, options, *from_solo, &listening);
                let port = host.hosting.port;
                let invite = host.hosting.invite.clone();
                self.online.activity = Activity::Hosting(Box::new(host));
                self.as_host(Host::apply_plan);
                self.mark_emulation();
                self.context.set_state(State::Hosting);
                self.context.emit(Event::Hosting { port, invite });
            }
            (result, _) => {
                if !from_solo {
                    // It never ran, so it must not replace the save.
                    self.hosted = None;
                    self.context.set_lobby(None);
                }
                self.fail(result.err().unwrap_or(SessionError::HostLeft));
            }
        }
    }

    pub(crate) fn switch_game(
        &mut self,
        id: &str,
        world: &WorldOptions,
        start: Start,
        saved: Claimed,
    ) -> Result<(), SessionError> {
        let game = self.check_switch(id)?;
        let (hosted, context) = self.own_world()?;
        let next = hosted.open_match(context, &game, world, saved)?;
        self.as_host(|host, cx| host.switch_game(cx, next, start));
        Ok(())
    }

    pub(crate) fn check_switch(&mut self, id: &str) -> Result<Game, SessionError> {
        if self.own_host()?.host_change().is_some() {
            return Err(SessionError::Busy("handing the party over".into()));
        }

        let game = self.context.require_game(id)?;
        if game.id() != self.context.game.id() {
            Ok(game)
        } else if game.is_none() {
            Err(SessionError::invalid("The party has no game as it is."))
        } else {
            Err(SessionError::invalid(format!(
                "The party is playing {} already.",
                game.manifest().game_name
            )))
        }
    }

    pub(crate) fn join(
        &mut self,
        target: Target,
        options: JoinOptions,
    ) -> Result<(), SessionError> {
        self.require_idle()?;
        match target.code {
            Some(code) => {
                self.online.activity = Activity::LookingUpCode(Box::new(CodeLookup::new(
                    &self.context,
                    code,
                    options,
                )));
                self.context.set_state(State::Searching);
            }
            None => self.visit(target, options, None),
        }
        Ok(())
    }

    pub(crate) fn advance_code_lookup(&mut self) {
        let Self { online, context, .. } = self;
        let Activity::LookingUpCode(lookup) = &mut online.activity else { return };
        if lookup.found.is_none() && context.now < lookup.until {
            return lookup.advance(
                context,
                &mut online.orders,
                &mut online.beacons,
                &online.browser,
            );
        }

        lookup.close(&mut online.orders, &mut online.beacons);
        match (lookup.found.take(), lookup.options.clone(), lookup.failure()) {
            (Some(target), options, _) => self.visit(target, options, None),
            (None, _, error) => self.fail(error),
        }
    }

    fn visit(&mut self, target: Target, options: JoinOptions, search: Option<Search>) {
        self.online.parked = self.hosted.take().or(self.online.parked.take());
        self.context.set_lobby(None);

        let guest = Guest::dial(
            &mut self.context,
            &mut self.online.orders,
            &self.online.plan,
            target,
            options,
            search.is_some(),
        );
        self.online.activity = Activity::Visiting(Box::new(guest), search);
        self.mark_emulation();
    }

    pub(crate) fn search(
        &mut self,
        time: Option<Duration>,
        join_filter: Option<JoinFilter>,
    ) -> Result<(), SessionError> {
        self.require_idle()?;
        let time = time.unwrap_or(self.context.settings.timeout);
        self.online.activity =
            Activity::Searching(Search::new(self.context.now, time, join_filter));
        self.context.set_state(State::Searching);
        Ok(())
    }

    pub(crate) fn advance_search(&mut self) {
        let Self { online, context, .. } = self;
        let Activity::Searching(mut search) = std::mem::take(&mut online.activity) else { return };
        let chosen = search.choose(context.now, online.browser.listings(), |why| {
            tracing::debug!("passed over a session: {why}");
            context.notice(why);
        });

        match (chosen, &search.join_filter) {
            (Some(listing), Some(join_filter)) => {
                self.visit(listing.target, join_filter.options.clone(), Some(search));
            }
            _ if context.now < search.deadline() => online.activity = Activity::Searching(search),
            (_, Some(_)) => self.fail(search.not_found()),
            (_, None) => {
                context.emit(Event::SessionsFound(online.browser.listings()));
                self.become_idle();
            }
        }
    }

    pub(crate) fn on_provider_failed(&mut self, error: SessionError) {
        tracing::debug!("the provider failed: {error}");
        match self.online.activity {
            Activity::Searching(_) => self.fail(error),
            _ => self.context.notice(error.to_string()),
        }
    }

    pub(crate) fn after_guest_step(&mut self, result: Result<(), SessionError>) {
        let Self { online, context, .. } = self;
        let Activity::Visiting(guest, search) = &mut online.activity else { return };
        let Err(error) = result else {
            if context.state == State::Connected {
                *search = None;
                if let Some(hosted) = online.parked.take() {
                    self.retire(hosted);
                }
            }
            return self.follow_guest_news();
        };

        guest.finish(context, &mut online.orders, Some(&error));
        let Some(mut search) = search.take() else { return self.fail(error) };
        if let Some(why) = search.refused(context.now, &error) {
            context.notice(why);
        }

        online.orders.push(Order::Release);
        online.activity = Activity::Searching(search);
        context.set_state(State::Searching);
    }

    pub(crate) fn give_up(&mut self) -> Option<SessionError> {
        let Self { online, context, .. } = self;
        let error = match &mut online.activity {
            Activity::Searching(search) => search.not_found(),
            Activity::LookingUpCode(lookup) => {
                lookup.close(&mut online.orders, &mut online.beacons);
                lookup.failure()
            }
            Activity::Visiting(guest, _) => {
                let error = guest.out_of_time()?;
                guest.finish(context, &mut online.orders, Some(&error));
                error
            }
            _ => return None,
        };

        self.fail(error.clone());
        Some(error)
    }

    fn fail(&mut self, error: SessionError) {
        self.online.orders.push(Order::Release);
        self.context.emit(Event::Error(error));
        self.become_idle();
    }

    pub(crate) fn become_idle(&mut self) {
        self.online.activity = Activity::Idle;
        self.end_succession();
        self.online.orders.push(Order::Ports(PortOrder::Close));
        self.context.game = self.context.own_game.clone();
        self.unpark();
        self.context.set_state(State::Idle);
    }

    fn unpark(&mut self) {
        if let Some(mut hosted) = self.online.parked.take() {
            self.context.game = self.context.own_game.clone();
            hosted.present(&mut self.context);
            self.hosted = Some(hosted);
        }
    }

    pub(crate) fn leave_online(&mut self) -> Afterwards {
        let Self { online, context, .. } = self;
        let afterwards = match &mut online.activity {
            Activity::Idle | Activity::Leaving { .. } => return Afterwards::EndGame,
            Activity::Searching(_) | Activity::Creating { from_solo: true, .. } => {
                Afterwards::KeepPlaying
            }
            Activity::LookingUpCode(lookup) => {
                lookup.close(&mut online.orders, &mut online.beacons);
                Afterwards::KeepPlaying
            }
            Activity::Creating { .. } => {
                self.hosted = None;
                Afterwards::EndGame
            }
            Activity::Hosting(host) => {
                host.close(context, &mut online.orders);
                Afterwards::EndGame
            }
            Activity::Visiting(guest, _) => {
                guest.finish(context, &mut online.orders, None);
                Afterwards::KeepPlaying
            }
        };

        online.orders.push(Order::Release);
        online.activity = Activity::Leaving {
            deadline: context.now + LEAVING_TIME.min(context.settings.timeout),
        };
        context.set_state(State::Leaving);
        self.end_succession();
        self.unpark();
        afterwards
    }

    pub(crate) fn own_host(&mut self) -> Result<&mut Host, SessionError> {
        let is_frozen = self.hosted.as_ref().is_some_and(|hosted| hosted.is_frozen);
        match &mut self.online.activity {
            Activity::Hosting(_) if is_frozen => Err(SessionError::invalid(super::MOVING)),
            Activity::Hosting(host) => Ok(host),
            _ => Err(SessionError::invalid("Only the host of a session can do that.")),
        }
    }

    pub(crate) fn pace_own_line(&mut self) -> Result<(), SessionError> {
        if let Activity::Hosting(host) = &mut self.online.activity
            && !host.own_lines.take(self.context.now)
        {
            return Err(SessionError::invalid(
                "That was too many messages at once. Try again in a moment.",
            ));
        }
        Ok(())
    }

    pub(crate) fn require_unreserved_seat(&self) -> Result<(), SessionError> {
        match (&self.online.activity, &self.hosted) {
            (Activity::Hosting(host), Some(hosted)) if !host.has_free_seat(hosted) => {
                Err(SessionError::Full)
            }
            _ => Ok(()),
        }
    }

    /// Sends off a player whose seat has been freed.
    pub(crate) fn expel(&mut self, player: &Player, why: SessionError) {
        self.as_host(|host, cx| host.expel(cx, player, why));
    }

    pub(crate) fn remove_observer(&mut self, number: u8, ban: bool) -> Result<(), SessionError> {
        self.own_host()?;
        self.as_host(|host, cx| host.remove_observer(cx, number, ban)).unwrap_or(Ok(()))
    }

    pub(crate) fn emulate(&mut self, emulation: Emulation) -> Result<(), SessionError> {
        let Self { online, context, .. } = self;
        let hosting = matches!(
            online.activity,
            Activity::Hosting(_) | Activity::Creating { .. } | Activity::Idle
        );

        if !hosting && emulation.peer.is_some_and(|slot| slot != Slot::HOST) {
            return Err(SessionError::invalid(
                "A guest's only peer is the host, so leave `peer` out.",
            ));
        }

        emulation.check().map_err(|error| SessionError::invalid(error.to_string()))?;
        online.plan.set(emulation, context.now);
        context.mark(None, Mark::Emulation(online.plan.to_string().into()));
        context.changed = true;

        if let Activity::Visiting(guest, _) = &mut online.activity {
            guest.apply_plan(context, &mut online.orders, &online.plan);
        }

        self.as_host(Host::apply_plan);
        Ok(())
    }

    pub(crate) fn emulate_on_host(&mut self, emulation: Emulation) -> Result<(), SessionError> {
        match &mut self.online.activity {
            Activity::Visiting(guest, _) => {
                guest.emulate_on_host(&mut self.context, &mut self.online.orders, emulation)
            }
            _ => Err(SessionError::invalid("Only an observer can set another machine's emulator.")),
        }
    }

    /// A new trace starts with what the emulator was set to beforehand.
    pub(super) fn mark_emulation(&mut self) {
        if !self.online.plan.rules().is_empty() {
            self.context.mark(None, Mark::Emulation(self.online.plan.to_string().into()));
        }
    }

    #[cfg(feature = "sim")]
    pub(crate) fn corrupt_section(&mut self, name: &str) -> bool {
        let Activity::Visiting(guest, _) = &mut self.online.activity else { return false };
        guest.corrupt_section(name)
    }
}
