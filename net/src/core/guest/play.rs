//! What a guest does once it is inside: commands, lobby requests and its own ticks.

use bytes::Bytes;

use super::Guest;
use crate::{
    base::{SessionError, interval::Interval},
    core::{CommandId, Submitted, context::Context},
    game::{Refusal, Role, TICK, TypeIndex},
    link::{Lane, Orders},
    protocol::{lobby::LobbyRequest, messages::ToHost},
    rules::battle::Claim,
};

impl Guest {
    pub(super) fn require_seat(&self) -> Result<(), &'static str> {
        match (self.options.observe, self.is_inside()) {
            (true, _) => Err("Observers only watch."),
            (false, false) if self.was_inside => {
                Err("Reconnecting to the host. Try again in a moment.")
            }
            (false, false) => Err("Still joining. Try again in a moment."),
            (false, true) => Ok(()),
        }
    }

    pub fn submit(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        index: TypeIndex,
        bytes: Bytes,
    ) -> Submitted {
        context.commands_forwarded += 1;
        let id = CommandId(context.commands_forwarded);
        self.forward(context, orders, Some(id), index, bytes)
            .map_or_else(Submitted::Rejected, |()| Submitted::Forwarded(id))
    }

    fn forward(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        id: Option<CommandId>,
        index: TypeIndex,
        bytes: Bytes,
    ) -> Result<(), Refusal> {
        self.require_seat()?;
        Refusal::unless(
            self.is_in_the_world(),
            "The game is still loading. Try again in a moment.",
        )?;
        let message = self.outbox.add(context.now, id, index, bytes)?;
        if let (Some(copy), ToHost::Command { number, bytes, .. }) = (&mut self.copy, &message) {
            copy.guess_choice(*number, index, bytes);
            copy.timing_log.submitted(context.now, *number);
        }

        self.send(context, orders, Lane::Control, &message);
        Ok(())
    }

    pub fn request(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        request: LobbyRequest,
    ) -> Result<(), SessionError> {
        self.require_seat().map_err(SessionError::invalid)?;
        self.pace_request(context)?;
        if let LobbyRequest::Ready(readiness) = request {
            self.readiness = readiness;
        }
        self.send(context, orders, Lane::Control, &ToHost::Request(request));
        Ok(())
    }

    pub(super) fn pace_request(&mut self, context: &Context) -> Result<(), SessionError> {
        if self.request_pace.take(context.now) {
            Ok(())
        } else {
            Err(SessionError::invalid("That was too many messages at once. Try again in a moment."))
        }
    }

    /// Tells the host of a new name, or of a change to this machine's games.
    pub(super) fn tell_changes(&mut self, context: &mut Context, orders: &mut Orders) {
        let name = context.name();
        if self.told.0 != name && self.request_pace.take(context.now) {
            self.told.0 = name.clone();
            self.send(context, orders, Lane::Control, &ToHost::Request(LobbyRequest::Rename(name)));
        }

        let has_new_games = self.told.1 != context.library_serial && !self.options.observe;
        if has_new_games && self.request_pace.take(context.now) {
            self.told.1 = context.library_serial;
            let offer = LobbyRequest::Offer(context.library());
            self.send(context, orders, Lane::Control, &ToHost::Request(offer));
        }
    }

    pub(super) fn play(&mut self, context: &mut Context, orders: &mut Orders) {
        let Some(copy) = &mut self.copy else { return };
        if !copy.is_playing() {
            self.ticks = Interval::new(TICK, context.now);
        }

        let confirmations = copy.due_confirmations(context.now);
        let timings = copy.timing_log.report(context.now, !confirmations.is_empty());
        if let Some(timings) = timings {
            self.send(context, orders, Lane::Control, &ToHost::Timings(timings));
        }

        if !confirmations.is_empty() {
            self.send(context, orders, Lane::Control, &ToHost::Confirm(confirmations));
        }

        while self.ticks.is_due(context.now) {
            self.play_battle(context, orders);
            self.tick(context, orders);
        }
    }

    fn tick(&mut self, context: &mut Context, orders: &mut Orders) {
        let Some(copy) = &mut self.copy else { return };
        let controls =
            copy.world().zip(self.slot).map(|(world, slot)| context.local_controls(world, slot));
        let (input, commands) =
            controls.map(|controls| (controls.input, controls.commands)).unwrap_or_default();
        let (datagrams, claims) = copy.tick(context, &input.unwrap_or_default(), self.ticks.next);
        for message in &datagrams {
            self.send(context, orders, Lane::Datagram, message);
        }

        let claim = context.game.find::<Claim>(Role::Command);
        for (index, bytes) in
            claims.into_iter().filter_map(|bytes| Some((claim?, bytes))).chain(commands)
        {
            // A refusal is an ordinary answer to a bot, which sees the world and tries again.
            self.forward(context, orders, None, index, bytes).ok();
        }
    }
}
