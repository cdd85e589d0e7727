//! A guest's part when its party changes hosts: it follows, or becomes the host, or was the host.

use std::time::Duration;

use super::{Guest, Link, outbox::Outbox};
use crate::{
    base::{SessionError, Text},
    core::{State, context::Context, options::JoinOptions, party::chat::ChatLog},
    link::{Lane, LinkId, Opened, Order, Orders, SocketRole, emulation_plan::Plan},
    protocol::{
        chat::LineId,
        lobby::Lobby,
        messages::ToHost,
        succession::{HandOverAnswer, HandOverStep, NextHost, Standby},
        target::Target,
    },
};

/// A host that is alive has answered a guest's next call by then, so no member can draw its guests
/// away in the moment of a drop.
const TIME_TO_ANSWER: Duration = Duration::from_millis(1500);

/// What a guest has heard that bears on who hosts.
pub(crate) enum SuccessionNews {
    HandOver(u32, HandOverStep),
    /// The host has stepped down in favour of this machine.
    Appointed,
    Welcomed,
    HostAnswered,
    LinkEnded,
}

/// What a host keeps of its party when it goes on as a guest.
pub(crate) struct Membership {
    pub came_by: Option<crate::protocol::address::InternetAddress>,
    pub lobby: Lobby,
    pub epoch: [u8; 8],
    pub chat: ChatLog,
    pub password: Option<String>,
    pub standby: Standby,
}

/// What a guest leaves behind when it goes on as the host.
pub(crate) struct Remains {
    pub former_host: Target,
    pub outbox: Outbox,
    pub undelivered: Vec<(LineId, Text)>,
    pub chat: ChatLog,
    pub standby: Standby,
    /// The party's, if this player knows it.
    pub password: Option<String>,
}

impl Guest {
    /// `call` is a link to the next host that has opened already.
    pub fn after_hosting(
        context: &mut Context,
        orders: &mut Orders,
        plan: &Plan,
        membership: Membership,
        next: &NextHost,
        call: Option<(LinkId, Opened)>,
    ) -> Self {
        let Membership { lobby, epoch, chat, password, standby, came_by } = membership;
        let target = next.target_for(came_by.is_some() || context.uses_internet());
        let password_serial = password.is_some().then_some(lobby.password_serial);
        let options = JoinOptions { password, ..JoinOptions::default() };
        let mut guest = Self {
            was_inside: true,
            is_following: true,
            gives_up_at: context.now + context.settings.reconnect_time,
            known_host: Some(context.settings.key()),
            epoch: Some(epoch),
            latest_match: Some((lobby.match_id, lobby.game_id().into())),
            slot: lobby.player_with(next.key).map(|successor| successor.slot),
            password_serial,
            standby,
            came_by,
            ..Self::new(context, target, options)
        };
        guest.chat.log = chat;

        guest.restart_trace(context);
        context.set_state(State::Reconnecting);
        guest.apply_plan(context, orders, plan);
        match call {
            Some((link, opened)) => {
                guest.link = Link::Dialling(link);
                guest.send_hello(context, orders, opened);
            }
            None => guest.try_again(context, orders),
        }
        guest
    }

    pub(super) fn take_move(
        &mut self,
        context: &Context,
        next: &NextHost,
    ) -> Result<(), SessionError> {
        if next.key == context.settings.key() {
            self.news.push(SuccessionNews::Appointed);
            return Ok(());
        }

        self.aim_at(context, next);
        Err(SessionError::ConnectionLost)
    }

    fn aim_at(&mut self, context: &Context, next: &NextHost) {
        tracing::debug!(key = ?next.key, addresses = ?next.addresses, "following the party");
        self.target =
            Target { secret: self.target.secret, ..next.target_for(self.uses_internet(context)) };
        self.is_following = true;
    }

    /// Gives up on the host that it has lost, and goes to this one.
    pub fn follow(&mut self, context: &mut Context, orders: &mut Orders, next: &NextHost) {
        self.aim_at(context, next);
        self.attempt = 0;
        self.dropped_at = context.now;
        self.gives_up_at = self.gives_up_at.max(context.now + context.settings.timeout);
        orders.push(Order::Close(SocketRole::Guest));
        self.try_again(context, orders);
        context.changed = true;
    }

    /// Whether its host has had the time to answer, and has not.
    pub fn has_lost_its_host(&self, context: &Context) -> bool {
        self.was_inside
            && !matches!(self.link, Link::Open(..))
            && context.now >= self.dropped_at + TIME_TO_ANSWER
    }

    pub fn has_a_seat(&self) -> bool {
        self.was_inside && !self.options.observe
    }

    pub fn answer(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        number: u32,
        answer: HandOverAnswer,
    ) {
        self.send(context, orders, Lane::Control, &ToHost::HandOver(number, answer));
    }

    /// A host that is alive answers, and the link to one that is not soon ends.
    pub fn ask_for_sign_of_life(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
    ) -> Result<(), SessionError> {
        self.pace_request(context)?;
        self.send(context, orders, Lane::Control, &ToHost::Ping(0));
        Ok(())
    }

    pub fn into_remains(self, context: &Context, orders: &mut Orders) -> Remains {
        orders.push(Order::Close(SocketRole::Guest));
        let me = context.settings.key();
        let serial = context.lobby.as_ref().map(|lobby| lobby.password_serial);
        let lines = self.chat.undelivered.into_iter();
        Remains {
            undelivered: lines
                .map(|(number, text)| (LineId::of(me, self.outbox.run, number), text))
                .collect(),
            former_host: self.target,
            outbox: self.outbox,
            chat: self.chat.log,
            standby: self.standby,
            password: self.options.password.filter(|_| self.password_serial == serial),
        }
    }
}
