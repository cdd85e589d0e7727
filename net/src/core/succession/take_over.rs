//! Carrying a party on when its host is gone.
//!
//! A guest that takes over advertises itself, and asks the host and every member who is advertised
//! whether they host or mean to. Of two candidates the one with the lower key goes on. Guests who
//! are waiting ask in the same way, and follow a member who hosts.

use std::{collections::BTreeMap, time::Duration};

use super::{Bid, Kept, transfer::HostState};
use crate::{
    base::{PlayerKey, SessionError, Slot, limits},
    core::{
        Core,
        hosted::Hosted,
        online::Activity,
        party::{Party, seats::Seats},
        world::Match,
    },
    link::Listening,
    protocol::{
        lobby::Lobby,
        messages::Purpose,
        succession::{Claim, NextHost},
        target::Target,
    },
};

/// A link to a host that has crashed ends after five silent seconds.
const TIME_FOR_THE_LINK_TO_END: Duration = Duration::from_secs(8);
/// By then two candidates have seen each other's advertisements.
const TIME_TO_BE_SEEN: Duration = Duration::from_millis(2500);

pub(super) enum TakeOver {
    /// The link to the host has not ended, which may be only because it has not been silent for long.
    Checking {
        until: Duration,
    },
    Listening,
    Standing {
        since: Duration,
    },
}

impl Core {
    pub(crate) fn take_over(&mut self) -> Result<(), SessionError> {
        let Self { online, context, .. } = self;
        let guest = match &mut online.activity {
            Activity::Visiting(guest, _) if guest.has_a_seat() => guest,
            Activity::Hosting(_) => return Err(SessionError::invalid("You are the host already.")),
            _ => {
                return Err(SessionError::invalid(
                    "Only a guest whose host is gone can take over.",
                ));
            }
        };
        if matches!(online.succession.bid, Some(Bid::TakeOver(_))) {
            return Err(SessionError::Busy("taking over".into()));
        }

        if guest.is_inside() {
            if online.succession.bid.is_some() {
                return Err(SessionError::Busy("answering the host's offer".into()));
            }

            guest.ask_for_sign_of_life(context, &mut online.orders)?;
            let until = context.now + TIME_FOR_THE_LINK_TO_END;
            online.succession.bid = Some(Bid::TakeOver(TakeOver::Checking { until }));
        } else {
            self.begin_candidacy();
        }

        self.context.changed = true;
        Ok(())
    }

    pub(super) fn begin_candidacy(&mut self) {
        self.online.succession.bid = Some(Bid::TakeOver(TakeOver::Listening));
        self.listen_for_the_party();
    }

    pub(super) fn stand_as_candidate(&mut self, listening: Result<Listening, SessionError>) {
        if let Err(error) = listening {
            return self.fail_bid(error);
        }

        tracing::debug!("standing as the party's next host");
        let online = &mut self.online;
        online.succession.bid = Some(Bid::TakeOver(TakeOver::Standing { since: self.context.now }));
        // Only those who are asked from now on learn of the candidacy.
        online.succession.inquiries.stop(&mut online.orders, &mut online.beacons);
    }

    pub(super) fn refuse_take_over(&mut self) {
        self.fail_bid(SessionError::invalid("The party has a host, so it cannot be taken over."));
    }

    fn name_of(&self, key: PlayerKey) -> String {
        let member = self.context.lobby.as_ref().and_then(|lobby| lobby.player_with(key));
        member.map_or("Another player".into(), |member| member.name.to_string())
    }

    pub(super) fn meet_candidate(&mut self, key: PlayerKey) {
        if self.online.succession.claim() == Claim::Candidate && key < self.context.settings.key() {
            self.give_way_to_candidate(key);
        }
    }

    fn give_way_to_candidate(&mut self, key: PlayerKey) {
        self.drop_bid();
        self.context
            .notice(format!("{} is taking over too, so you follow them.", self.name_of(key)));
    }

    /// Whether this machine looks for its party's other members.
    pub(crate) fn seeks_members(&self) -> bool {
        match &self.online.activity {
            Activity::Visiting(guest, _) => guest.is_reconnecting(),
            Activity::Hosting(host) => host.rivals(self.context.now).is_some(),
            _ => false,
        }
    }

    pub(super) fn inquire(&mut self) {
        let seeks_members = self.seeks_members();
        let Self { online, context, .. } = self;
        let Some(lobby) = context.lobby.as_ref().filter(|_| seeks_members) else {
            return online.succession.inquiries.stop(&mut online.orders, &mut online.beacons);
        };

        let me = context.settings.key();
        let advertised = online.browser.advertised().filter(|(key, _)| *key != me);
        let mut members: BTreeMap<PlayerKey, Target> = advertised
            .filter(|(key, _)| lobby.player_with(*key).is_some())
            .map(|(key, target)| (key, target.clone()))
            .collect();
        let mut add = |host: &Target| {
            if let Some(key) = host.key {
                members.entry(key).or_insert_with(|| host.clone());
            }
        };

        let claim = match &online.activity {
            Activity::Hosting(host) => {
                let Some((absent, former_host)) = host.rivals(context.now) else { return };
                add(former_host);
                members.retain(|key, _| absent.contains(key));
                host.claim(context.now)
            }
            Activity::Visiting(guest, _) if online.succession.claim() == Claim::Candidate => {
                add(guest.target());
                Claim::Candidate
            }
            Activity::Visiting(guest, _) => {
                // It calls its own host anyway.
                members.retain(|key, _| Some(*key) != guest.target().key);
                Claim::None
            }
            _ => return,
        };

        let purpose = Purpose::Inquire { party: lobby.party_id, claim };
        online.succession.inquiries.ask(
            context,
            &mut online.orders,
            &mut online.beacons,
            members,
            &purpose,
        );
    }

    pub(super) fn weigh_claim(&mut self, member: &NextHost, claim: Claim) {
        let name = self.name_of(member.key);
        let Self { online, context, .. } = self;
        let is_candidate = online.succession.claim() == Claim::Candidate;
        match (&mut online.activity, claim) {
            (Activity::Hosting(host), _)
                if host.gives_way_to(context.now, context.settings.key(), member.key, claim) =>
            {
                context
                    .notice(format!("{name} is hosting the party, so everyone goes back there."));
                self.step_down(member, None);
            }
            (Activity::Hosting(_), _) | (_, Claim::None) => {}
            (_, Claim::Candidate) => self.meet_candidate(member.key),
            (Activity::Visiting(guest, _), _)
                if is_candidate && guest.target().key == Some(member.key) =>
            {
                self.refuse_take_over();
            }
            (Activity::Visiting(guest, _), _) if guest.target().key != Some(member.key) => {
                if guest.has_lost_its_host(context) {
                    guest.follow(context, &mut online.orders, member);
                }
                if is_candidate {
                    self.give_way_to_candidate(member.key);
                }
            }
            _ => {}
        }
    }

    pub(super) fn advance_take_over(&mut self) {
        let Self { online, context, .. } = self;
        let Activity::Visiting(guest, _) = &online.activity else { return };
        match online.succession.bid {
            Some(Bid::TakeOver(TakeOver::Checking { until })) if context.now >= until => {
                self.refuse_take_over();
            }
            Some(Bid::TakeOver(TakeOver::Standing { since }))
                if context.now >= since + TIME_TO_BE_SEEN
                    && online.succession.inquiries.has_asked_all(guest.target().key)
                    && guest.has_lost_its_host(context) =>
            {
                match self.online.succession.kept.take() {
                    Some(kept) => self.take_back(*kept),
                    None => self.gather(),
                }
            }
            _ => {}
        }
    }

    /// Goes on from the moment of a hand-over whose successor never showed that it hosts.
    fn take_back(&mut self, Kept { mut hosted, state, .. }: Kept) {
        let Some(remains) = self.stop_being_a_guest() else { return self.retire(hosted) };
        let context = &mut self.context;
        let seats = &mut hosted.party.seats;
        seats.inherit(seats.players().to_vec(), context.settings.key(), context.now);
        if let Some(slot) = remains.former_host.key.and_then(|key| seats.slot_of(key)) {
            seats.hold(slot, context.now + context.settings.reconnect_time);
        }
        hosted.is_frozen = false;

        // The successor may have answered commands in its last moment, so this counts as a restart.
        let state =
            HostState { epoch: context.random.bytes(), command_queues: BTreeMap::new(), ..state };
        self.step_up(hosted, state, remains, true);
    }

    /// No guest has the whole world, so the party goes on with no game.
    fn gather(&mut self) {
        let Some(lobby) = self.context.lobby.as_deref().cloned() else { return };
        let Some(mut remains) = self.stop_being_a_guest() else { return };
        let context = &mut self.context;
        let held_for = context.settings.reconnect_time;

        let current = Match::none(context);
        let mut seats = Seats::new(current.game(), &[]);
        seats.inherit(lobby.players.clone(), context.settings.key(), context.now);
        seats.change_game(current.game(), &[]);
        if let Some(slot) = remains.former_host.key.and_then(|key| seats.slot_of(key)) {
            seats.hold(slot, context.now + held_for);
        }

        let password = remains.password.take().filter(|_| lobby.has_password);
        if lobby.has_password && password.is_none() {
            context.notice("The party has a password that you have not given, so nobody new can join until you enter one or drop it.");
        }
        if lobby.game.is_some() {
            context.notice("The game stayed with the last host. Choose what to play next.");
        }

        let observers = remains.standby.observers.iter().take(limits::OBSERVERS);
        let state = HostState {
            epoch: context.random.bytes(),
            password,
            awaited: observers.map(|key| (*key, held_for)).collect(),
            ..HostState::default()
        };

        let max_players = if lobby.has_fixed_size { lobby.max_players } else { limits::PARTY };
        let lobby =
            Lobby { playing: false, match_id: context.random.bytes(), max_players, ..lobby };
        let party = Party {
            chat: std::mem::take(&mut remains.chat),
            bans: std::mem::take(&mut remains.standby.bans),
            ..Party::new(seats, lobby)
        };
        let mut hosted = Hosted::new(party, current);
        hosted.make_present(Slot::HOST, false);
        self.step_up(hosted, state, remains, true);
    }
}
