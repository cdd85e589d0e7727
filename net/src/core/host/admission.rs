//! Who may come in. Players, observers and reservations pass the same checks.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use crate::{
    base::{
        Denial, PlayerKey, SessionError, Slot, limits,
        rate_limit::{PerOrigin, RateLimit},
    },
    core::{context::Context, discovery::beacon::OnlineHooks, hosted::Hosted, options::Applicant},
    game::Player,
    protocol::library::Library,
    rules::battle::{self, Newcomers},
};

pub(super) const RESERVATION_TIME: Duration = Duration::from_secs(30);

pub(super) struct Admission {
    pub password: Option<String>,
    pub password_attempts: PerOrigin,
    pub admissions: PerOrigin,
    pub reserved_seats: PerOrigin,
    /// A guest that missed its farewell would otherwise come straight back by itself.
    pub kicked: BTreeSet<PlayerKey>,
    pub reserved_until: BTreeMap<PlayerKey, Duration>,
}

impl Admission {
    pub fn new(password: Option<String>) -> Self {
        Self {
            password,
            password_attempts: PerOrigin::new(RateLimit::per_minute(
                limits::PASSWORD_ATTEMPTS_PER_MINUTE,
            )),
            admissions: PerOrigin::new(RateLimit::per_minute(limits::ADMISSIONS_PER_MINUTE)),
            reserved_seats: PerOrigin::new(RateLimit::per_period(
                limits::RESERVED_SEATS_PER_TEN_MINUTES,
                Duration::from_secs(600),
            )),
            kicked: BTreeSet::new(),
            reserved_until: BTreeMap::new(),
        }
    }

    pub fn note_kicked(&mut self, key: PlayerKey) {
        self.kicked.insert(key);
    }

    /// A player who was kicked may join again, but only by asking to.
    pub fn check_kick(&mut self, key: PlayerKey, is_reconnect: bool) -> Result<(), SessionError> {
        if is_reconnect && self.kicked.contains(&key) {
            return Err(SessionError::Kicked);
        }
        self.kicked.remove(&key);
        Ok(())
    }

    /// A ban on an address spares those behind it who already have a seat.
    pub fn check_ban(&self, hosted: &Hosted, applicant: &Applicant) -> Result<(), SessionError> {
        let bans = &hosted.party.bans;
        let by_address = bans.addresses.contains(&applicant.address.ip());
        let banned = bans.keys.contains(&applicant.key)
            || (by_address && hosted.party.seats.slot_of(applicant.key).is_none());
        if banned { Err(Denial::Banned.into()) } else { Ok(()) }
    }

    /// The seats that are neither taken nor reserved for anyone outside `party`.
    pub fn free_seats(&self, hosted: &Hosted, party: &[PlayerKey]) -> usize {
        let is_other =
            |key: &&PlayerKey| !party.contains(key) && hosted.party.seats.slot_of(**key).is_none();
        let taken = hosted.party.seats.players().len()
            + self.reserved_until.keys().filter(is_other).count();
        usize::from(hosted.party.lobby.max_players).saturating_sub(taken)
    }

    /// Whether there are seats for `party`, which includes the applicant.
    pub fn check_players(
        &self,
        hosted: &Hosted,
        applicant: &Applicant,
        party: &[PlayerKey],
    ) -> Result<(), SessionError> {
        let seat = |key: &PlayerKey| hosted.party.seats.slot_of(*key);
        if seat(&applicant.key) == Some(Slot::HOST) {
            return Err(Denial::SameProfile.into());
        }

        if party.iter().any(|key| hosted.party.bans.keys.contains(key)) {
            return Err(Denial::Banned.into());
        }

        let newcomers = party.iter().filter(|key| seat(key).is_none()).count();
        if newcomers == 0 {
            return Ok(());
        }

        if !hosted.party.lobby.open_to_players {
            return Err(Denial::ClosedToPlayers.into());
        }

        let is_newcomer = |fighters: &Vec<Player>| {
            party.iter().any(|key| {
                seat(key).is_none() && fighters.iter().all(|fighter| fighter.key != *key)
            })
        };

        if hosted.current.battles.fighters.as_ref().is_some_and(is_newcomer)
            && battle::settings(hosted.world()).newcomers == Newcomers::Refuse
        {
            return Err(SessionError::InBattle);
        }

        check_rule(hosted, applicant)?;
        let fits = newcomers <= self.free_seats(hosted, party)
            && party.iter().all(|&key| hosted.current.authority.has_room_for(key));
        if fits { Ok(()) } else { Err(SessionError::Full) }
    }

    pub fn check_observer(
        &self,
        hosted: &Hosted,
        applicant: &Applicant,
        is_back: bool,
    ) -> Result<(), SessionError> {
        if !hosted.party.lobby.open_to_observers && !is_back {
            return Err(Denial::ClosedToObservers.into());
        }

        check_rule(hosted, applicant)?;
        if hosted.party.lobby.observers.len() < limits::OBSERVERS {
            Ok(())
        } else {
            Err(Denial::TooManyObservers.into())
        }
    }

    pub fn reserve(&mut self, party: &[PlayerKey], now: Duration) {
        for &key in party {
            let until = self.reserved_until.entry(key).or_default();
            *until = (now + RESERVATION_TIME).max(*until);
        }
    }

    pub fn hold(&mut self, key: PlayerKey, until: Duration) {
        self.reserved_until.insert(key, until);
    }

    pub fn use_reservation(&mut self, key: PlayerKey) {
        self.reserved_until.remove(&key);
    }

    pub fn expire(&mut self, now: Duration) {
        self.reserved_until.retain(|_, until| *until > now);
    }
}

/// A party takes those who lack its game, unless one of the two programs could never play another.
/// A member keeps their seat while it is between games, as it is after a take-over.
pub(super) fn check_library(
    context: &Context,
    library: &Library,
    has_a_seat: bool,
) -> Result<(), SessionError> {
    library.check_size()?;
    if context.other_games.is_empty() {
        library.check(&context.own_game)
    } else if library.has_one_game() && !(has_a_seat && context.game.is_none()) {
        library.check(&context.game)
    } else {
        Ok(())
    }
}

fn check_rule(hosted: &Hosted, applicant: &Applicant) -> Result<(), SessionError> {
    let world = hosted.world();
    let Some(rule) = &OnlineHooks::of(world.game()).admission else { return Ok(()) };
    rule(applicant, world).map_err(|refusal| Denial::Rule(refusal.reason().into()).into())
}
