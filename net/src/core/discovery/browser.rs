//! The list of sessions. An advertisement gives only a key and addresses; a session is listed
//! while the host itself answers, so one that crashed drops out within seconds.

use std::{collections::BTreeMap, time::Duration};

use super::{
    beacon::{BeaconEvent, BeaconId},
    beacon_client::BeaconClient,
    listing::Listing,
};
use crate::{
    base::{PlayerKey, SessionError, limits},
    core::{Event, context::Context},
    link::{Orders, provider::Sighting},
    protocol::{messages::Purpose, target::Target},
};

const RETRY: Duration = Duration::from_secs(2);

/// Each event repaints a window, and a listing's ping and age change every second.
fn is_news(old: &Listing, new: &Listing) -> bool {
    let has_jumped =
        (new.quality.ping_ms - old.quality.ping_ms).abs() > 10.0 + old.quality.ping_ms / 10.0;
    has_jumped || *old != Listing { quality: old.quality, running: old.running, ..new.clone() }
}

struct Entry {
    target: Target,
    watch: Option<BeaconId>,
    /// When to dial, or to dial again because there is a new address to try.
    dial_at: Option<Duration>,
    listing: Option<Listing>,
    withdrawn: bool,
}

#[derive(Default)]
pub(crate) struct Browser {
    entries: BTreeMap<PlayerKey, Entry>,
    searching: bool,
    listing: bool,
}

impl Browser {
    /// Returns whether the provider's search must be switched.
    pub fn set_wanted(&mut self, searching: bool, listing: bool) -> bool {
        self.listing = listing;
        std::mem::replace(&mut self.searching, searching) != searching
    }

    pub fn listings(&self) -> Vec<Listing> {
        self.entries.values().filter_map(|entry| entry.listing.clone()).collect()
    }

    /// Every host that is advertised, whether or not it would list its session.
    pub fn advertised(&self) -> impl Iterator<Item = (PlayerKey, &Target)> {
        self.entries.iter().map(|(&key, entry)| (key, &entry.target))
    }

    pub fn on_sighting(&mut self, context: &Context, sighting: Sighting) {
        if self.advertised().all(|(key, _)| key != sighting.key) {
            tracing::debug!(key = ?sighting.key, addresses = ?sighting.addresses, "saw a host");
        }

        if self.entries.len() >= limits::LISTED_SESSIONS
            && !self.entries.contains_key(&sighting.key)
        {
            // Advertisements cost nothing to forge, so one that never answered makes room.
            match self.entries.iter().find(|(_, e)| e.listing.is_none() && e.watch.is_none()) {
                Some((&silent, _)) => self.entries.remove(&silent),
                None => return,
            };
        }

        let target = Target::with_key(sighting.key, &[]);
        let blank = Entry { target, watch: None, dial_at: None, listing: None, withdrawn: false };
        let entry = self.entries.entry(sighting.key).or_insert(blank);
        let is_news = sighting.addresses.iter().any(|address| !entry.target.knows(*address));
        entry.target.learn(&sighting.addresses);
        entry.withdrawn = false;

        if entry.watch.is_none() || (is_news && entry.listing.is_none()) {
            entry.dial_at = Some(context.now);
        }
    }

    pub fn on_vanished(&mut self, key: PlayerKey) {
        tracing::debug!(?key, "a host's advertisement ended");
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.withdrawn = true;
        }
    }

    /// Hands the event back if it is not for one of the browser's own beacons.
    pub fn on_call_event(
        &mut self,
        context: &mut Context,
        id: BeaconId,
        event: BeaconEvent,
    ) -> Option<BeaconEvent> {
        let Some(entry) = self.entries.values_mut().find(|entry| entry.watch == Some(id)) else {
            return Some(event);
        };

        match event {
            BeaconEvent::Listing(listing) => {
                let is_news = entry.listing.as_ref().is_none_or(|old| is_news(old, &listing));
                entry.listing = Some(*listing);
                entry.dial_at = None;
                if !is_news {
                    return None;
                }
            }
            BeaconEvent::Closed(error) => {
                entry.watch = None;
                entry.dial_at = Some(context.now + RETRY);
                // A host of another protocol hangs up each time, and stays listed as incompatible.
                if matches!(error, Some(SessionError::Version(_))) || entry.listing.take().is_none()
                {
                    return None;
                }
            }
            _ => return None,
        }

        context.emit(Event::SessionsChanged);
        None
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.entries.values().filter_map(|entry| entry.dial_at).min().filter(|_| self.listing)
    }

    pub fn advance(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        beacons: &mut BeaconClient,
        hosting: bool,
    ) {
        let own = hosting.then(|| context.settings.key());
        self.entries.retain(|&key, entry| {
            let is_listable = Some(key) != own && !context.contacts.is_blocked(key);
            let wanted = self.listing && is_listable;
            if !wanted || entry.dial_at.is_some_and(|at| at <= context.now) {
                if let Some(watch) = entry.watch.take() {
                    beacons.close(orders, watch);
                }

                if !wanted {
                    entry.listing = None;
                    entry.dial_at = is_listable.then_some(context.now);
                } else if !entry.withdrawn {
                    entry.watch = Some(beacons.open(
                        context,
                        orders,
                        entry.target.clone(),
                        Purpose::Watch,
                        None,
                    ));
                    entry.dial_at = None;
                }
            }
            self.searching && (entry.watch.is_some() || !entry.withdrawn)
        });
    }
}
