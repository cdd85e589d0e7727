//! The host's end of beacons: the built-in one that browsers use, and a game's own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Host, HostContext};
use crate::{
    base::{
        Denial, SessionError, Text, codec,
        error::{out_of_turn, unreadable, violation},
        limits,
        rate_limit::{Origin, RateLimit},
    },
    core::{
        discovery::beacon::{Occasion, OnlineHooks, Serve},
        options::Applicant,
    },
    link::{Lane, LinkId, decode},
    protocol::messages::{Details, FromHost, Secret, ToHost},
};

pub(super) struct OpenBeacon {
    caller: Applicant,
    secret: Option<Secret>,
    calls: RateLimit,
    /// None for the built-in one.
    serve: Option<Serve>,
}

impl Host {
    /// `declared` is the name and schema of a game's own beacon.
    pub(super) fn open_beacon(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        (caller, secret): (Applicant, Option<Secret>),
        declared: Option<(Text, u64)>,
    ) -> Result<(), SessionError> {
        let origin = Origin::of(caller.address);
        let from_there =
            self.beacons.values().filter(|other| Origin::of(other.caller.address) == origin);
        if self.beacons.len() >= limits::BEACONS
            || from_there.count() >= limits::BEACONS_PER_ADDRESS
        {
            return Err(Denial::TooManyAttempts.into());
        }

        let open = |(name, schema): (Text, u64)| match OnlineHooks::of(&cx.context.game)
            .beacons
            .get(name.as_str())
        {
            Some(beacon) if beacon.schema == schema => Ok((beacon.open)()),
            Some(_) => Err(SessionError::Version(
                format!("the beacon `{name}` has different fields").into(),
            )),
            None => Err(Denial::UnknownBeacon(Text::cut(&name, limits::LABEL_CHARS)).into()),
        };

        let serve = declared.map(open).transpose()?;
        let calls = RateLimit::per_second(limits::BEACON_CALLS_PER_SECOND);
        self.beacons.insert(link, OpenBeacon { caller, secret, calls, serve });
        cx.orders.send(link, Lane::Control, &FromHost::BeaconOpen);
        self.serve(cx, link, Occasion::Open)
    }

    pub(super) fn handle_beacon(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        bytes: &[u8],
    ) -> Result<(), SessionError> {
        self.check_still_welcome(cx, link)?;
        let Some(beacon) = self.beacons.get_mut(&link) else { return Ok(()) };
        if !beacon.calls.take(cx.context.now) {
            return Err(violation(format_args!(
                "more than {} calls came in a second",
                limits::BEACON_CALLS_PER_SECOND
            )));
        }

        match decode(bytes)? {
            ToHost::Bye(_) => self.end_link(cx, link, None),
            ToHost::Ping(number) => cx.orders.send(link, Lane::Datagram, &FromHost::Pong(number)),
            ToHost::Call(call) if beacon.serve.is_some() => {
                self.serve(cx, link, Occasion::Call(&call))?;
            }
            ToHost::Call(_) => {
                let details = self.details(cx, &self.beacons[&link].caller);
                cx.orders.send(link, Lane::Control, &FromHost::Reply(codec::encode_own(&details)));
            }
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }

    /// A game's own beacons end with its match, since they read its world.
    pub(super) fn close_game_beacons(&mut self, cx: &mut HostContext) {
        let of_the_game = self.beacons.iter().filter(|(_, beacon)| beacon.serve.is_some());
        for link in of_the_game.map(|(&link, _)| link).collect::<Vec<_>>() {
            self.end_link(cx, link, None);
        }
    }

    fn check_still_welcome(&self, cx: &HostContext, link: LinkId) -> Result<(), SessionError> {
        self.beacons
            .get(&link)
            .map_or(Ok(()), |beacon| self.check_visibility(cx, &beacon.caller, beacon.secret))
    }

    pub(super) fn beat_beacons(&mut self, cx: &mut HostContext) {
        for link in self.beacons.keys().copied().collect::<Vec<_>>() {
            if let Err(error) = self
                .check_still_welcome(cx, link)
                .and_then(|()| self.serve(cx, link, Occasion::Beat))
            {
                self.end_link(cx, link, Some(error));
            }
        }
    }

    fn serve(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        occasion: Occasion,
    ) -> Result<(), SessionError> {
        let Some(OpenBeacon { caller, serve: Some(serve), .. }) = self.beacons.get_mut(&link)
        else {
            return Ok(());
        };

        // A caller's odd call must not take the session down with the game's bug.
        let output =
            catch_unwind(AssertUnwindSafe(|| serve(occasion, caller.key, cx.hosted.world())))
                .map_err(|_| violation("the host's game failed on a call"))?
                .map_err(unreadable)?;
        for reply in output.replies {
            cx.orders.send(link, Lane::Control, &FromHost::Reply(reply));
        }

        if output.close {
            self.end_link(cx, link, None);
        }
        Ok(())
    }

    fn details(&self, cx: &HostContext, asker: &Applicant) -> Details {
        let hosted = &*cx.hosted;
        let manifest = cx.context.game.manifest();
        let lobby = &hosted.party.lobby;
        let banned = self.admission.check_ban(hosted, asker);
        let as_observer = Applicant { observer: true, ..asker.clone() };

        Details {
            label: lobby.label.clone(),
            game_id: manifest.game_id.clone(),
            game_name: manifest.game_name.clone(),
            version: manifest.version.clone(),
            fingerprint: cx.context.game.fingerprint(),
            has_game: lobby.game.is_some(),
            has_other_games: !cx.context.other_games.is_empty(),
            map: lobby.map.clone(),
            roster: lobby.players.iter().map(|player| player.name.clone()).collect(),
            max_players: lobby.max_players,
            observers: lobby.observers.len() as u8,
            playing: lobby.playing,
            in_battle: lobby.in_battle,
            running_seconds: (cx.context.now - self.opened_at).as_secs(),
            score_line: hosted.world().score_line(),
            has_password: lobby.has_password,
            cannot_play: banned
                .clone()
                .and_then(|()| self.admission.check_players(hosted, asker, &[asker.key]))
                .err(),
            cannot_observe: banned
                .and_then(|()| self.admission.check_observer(hosted, &as_observer, false))
                .err(),
        }
    }
}
