//! A search with an end: to list what is there, or to join the first session that admits us.

use std::{collections::BTreeMap, time::Duration};

use super::listing::Listing;
use crate::{
    base::{Denial, PlayerKey, SessionError, Text},
    core::{options::JoinOptions, settings::LONGEST_WAIT},
    protocol::account::Account,
};

/// How long a host that refused is left alone, if its reason may pass.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(2);

pub(crate) struct JoinFilter {
    pub label: Option<String>,
    pub options: JoinOptions,
}

pub(crate) struct Search {
    until: Duration,
    /// None for a search that only lists.
    pub join_filter: Option<JoinFilter>,
    trying: Option<(PlayerKey, Text)>,
    passed_over: BTreeMap<PlayerKey, PassedOver>,
}

struct PassedOver {
    until: Duration,
    why: String,
}

impl Search {
    pub fn new(now: Duration, time: Duration, join_filter: Option<JoinFilter>) -> Self {
        Self {
            until: now + time.min(LONGEST_WAIT),
            join_filter,
            trying: None,
            passed_over: BTreeMap::new(),
        }
    }

    /// Listings refresh every second, and that wakes the core for the pauses too.
    pub fn deadline(&self) -> Duration {
        self.until
    }

    /// A friend's session that should admit us, or else the nearest. `explain` hears of each one that will not, once.
    pub fn choose(
        &mut self,
        now: Duration,
        listings: Vec<Listing>,
        mut explain: impl FnMut(&str),
    ) -> Option<Listing> {
        let join_filter = self.join_filter.as_ref()?;
        let has_password =
            join_filter.options.password.as_ref().is_some_and(|password| !password.is_empty());
        let is_wanted = |listing: &Listing| match &join_filter.label {
            Some(label) => listing.label.to_lowercase() == label.trim().to_lowercase(),
            // A stranger's worldwide session is joined only by choosing it.
            None => listing.is_friend || Account::at(listing.address).is_none(),
        };

        let mut open = Vec::new();
        self.passed_over
            .retain(|key, entry| entry.until > now || listings.iter().any(|l| l.key == *key));
        for listing in listings.into_iter().filter(is_wanted) {
            let mismatch = match (listing.has_password, has_password) {
                (true, false) => Some(Denial::PasswordNeeded.into()),
                (false, true) => Some(Denial::NoPassword.into()),
                _ => None,
            };

            let obstacle = if join_filter.options.observe {
                &listing.cannot_observe
            } else {
                &listing.cannot_play
            };

            match obstacle.clone().or(mismatch) {
                Some(error) => {
                    let why = format!("{}: {error}", listing.label);
                    let before = self
                        .passed_over
                        .insert(listing.key, PassedOver { until: now, why: why.clone() });
                    if before.is_none_or(|before| before.why != why) {
                        explain(&why);
                    }
                }
                None if self
                    .passed_over
                    .get(&listing.key)
                    .is_some_and(|entry| entry.until > now) => {}
                None => open.push(listing),
            }
        }

        let best = open.into_iter().min_by(|a, b| {
            let rank = |listing: &Listing| (!listing.is_friend, listing.lacks_game.is_some());
            rank(a).cmp(&rank(b)).then(a.quality.ping_ms.total_cmp(&b.quality.ping_ms))
        })?;
        self.trying = Some((best.key, best.label.clone()));
        Some(best)
    }

    /// Notes that the chosen host refused after all, and words it for the player.
    pub fn refused(&mut self, now: Duration, error: &SessionError) -> Option<String> {
        let (key, label) = self.trying.take()?;
        let lasting = matches!(
            error,
            SessionError::Denied(Denial::WrongPassword)
                | SessionError::Version(_)
                | SessionError::OtherGame(_)
                | SessionError::Violation(_)
        );

        let until = now + if lasting { LONGEST_WAIT } else { PAUSE_AFTER_REFUSAL };
        let why = format!("{label}: {error}");
        let before = self.passed_over.insert(key, PassedOver { until, why: why.clone() });
        before.is_none_or(|before| before.why != why).then_some(why)
    }

    pub fn not_found(&self) -> SessionError {
        let label = self.join_filter.as_ref().and_then(|join_filter| join_filter.label.as_ref());
        let called = label.map(|label| format!(" called \"{label}\"")).unwrap_or_default();
        SessionError::NotFound(match self.passed_over.values().next() {
            Some(entry) => format!("No session{called} would let you in. {}", entry.why).into(),
            None => format!("No session{called} was found. Check that the host is on this network, or join by address.").into(),
        })
    }
}
