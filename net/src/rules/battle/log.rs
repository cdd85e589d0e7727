//! The host's record of its latest battles, from which each peer is served at its own pace.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Battle, Release, event::Happening};
use crate::base::{codec, limits, patch::Patch};

/// A peer may still be playing the battle before the one that is on.
const BATTLES_KEPT: usize = 2;
/// So that a peer can resume the one that it was receiving.
const IMAGES_KEPT: usize = 8;

/// One event on the stream.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub battle: u32,
    pub number: u32,
    /// How long ago it happened when it was sent.
    pub age_ms: u32,
    pub happening: Happening,
    /// From the game's state before it to that after, if they differ.
    pub patch: Option<Patch>,
}

/// A snapshot: a battle after so many events, as bytes to be cut into chunks.
#[derive(Debug, Clone)]
pub(crate) struct Image {
    pub id: u32,
    pub battle: u32,
    pub events: u32,
    pub bytes: Bytes,
}

/// What an [`Image`] holds: the battle, and for how many milliseconds its chooser has had the turn.
pub(super) type Picture = (Battle, u32);

pub(crate) struct Log {
    pub start: Image,
    pub latest: Arc<Battle>,
    /// The latest ones, each with its time.
    entries: VecDeque<(Duration, Entry)>,
    bytes: usize,
    asked_at: Duration,
}

fn weight(entry: &Entry) -> usize {
    let fields = if let Happening::Game { bytes, .. } = &entry.happening { bytes.len() } else { 0 };
    fields + entry.patch.as_ref().map_or(0, Patch::len)
}

impl Log {
    /// The event with this number and when it happened, if it is still kept.
    pub fn entry(&self, number: u32) -> Option<&(Duration, Entry)> {
        self.entries.get(number.checked_sub(self.entries.front()?.1.number)? as usize)
    }
}

#[derive(Default)]
pub(crate) struct Logs {
    /// Oldest first.
    battles: VecDeque<Log>,
    images: VecDeque<Image>,
    images_made: u32,
}

impl Logs {
    /// Gives the entry that it made, or none for a battle's start.
    pub fn add(&mut self, now: Duration, Release { happening, battle }: Release) -> Option<Entry> {
        let (Some(happening), Some(log)) = (happening, self.battles.back_mut()) else {
            self.battles.drain(..self.battles.len().saturating_sub(BATTLES_KEPT - 1));
            let start = self.image_of(&battle, Duration::ZERO);
            self.battles.push_back(Log {
                start,
                latest: battle,
                entries: VecDeque::new(),
                bytes: 0,
                asked_at: now,
            });
            return None;
        };

        let patch = (log.latest.bytes != battle.bytes)
            .then(|| Patch::between(&log.latest.bytes, &battle.bytes));
        if matches!(happening, Happening::Turn { .. } | Happening::Expired { .. }) {
            log.asked_at = now;
        }

        let entry =
            Entry { battle: battle.number, number: log.latest.events, age_ms: 0, happening, patch };
        log.latest = battle;
        log.bytes += weight(&entry);
        log.entries.push_back((now, entry.clone()));

        while (log.entries.len() > limits::BATTLE_EVENTS_KEPT
            || log.bytes > limits::QUEUED_BYTES / 4)
            && let Some((_, oldest)) = log.entries.pop_front()
        {
            log.bytes -= weight(&oldest);
        }
        Some(entry)
    }

    fn image_of(&mut self, battle: &Battle, waited: Duration) -> Image {
        self.images_made += 1;
        let whole = Patch::whole(&codec::encode_own(&(battle, waited.as_millis() as u32)));
        let image = Image {
            id: self.images_made,
            battle: battle.number,
            events: battle.events,
            bytes: codec::encode_own(&whole),
        };

        self.images.truncate(IMAGES_KEPT - 1);
        self.images.push_front(image.clone());
        image
    }

    /// A snapshot of the latest battle as it is now.
    pub fn fresh_image(&mut self, now: Duration) -> Option<Image> {
        let (battle, asked_at) = self.latest().map(|log| (log.latest.clone(), log.asked_at))?;
        Some(self.image_of(&battle, now.saturating_sub(asked_at)))
    }

    pub fn image(&self, id: u32) -> Option<&Image> {
        self.images.iter().find(|image| image.id == id)
    }

    pub fn latest(&self) -> Option<&Log> {
        self.battles.back()
    }

    pub fn get(&self, battle: u32) -> Option<&Log> {
        self.battles.iter().find(|log| log.latest.number == battle)
    }

    /// How many events have happened since this many of this battle's. None if it is not kept.
    pub fn events_after(&self, battle: u32, events: u32) -> Option<u32> {
        let rest = self.get(battle)?.latest.events.checked_sub(events)?;
        let later = self.battles.iter().filter(|log| log.latest.number > battle);
        Some(rest + later.map(|log| log.latest.events).sum::<u32>())
    }
}
