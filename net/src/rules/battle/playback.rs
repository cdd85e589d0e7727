//! Showing a battle from its stream alone. The host plays its own stream as a guest does.
//!
//! Events play in order and none is skipped. The more time is waiting, the faster they play.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bytes::Bytes;

use super::{
    Battle, BattleDef, BattleEvent, Kind,
    log::{Entry, Picture},
};
use crate::base::{CodecError, codec, limits, patch::Patch};

/// With this much waiting, events play at twice their speed.
const DOUBLING_BACKLOG: Duration = Duration::from_secs(1);

/// The event that is on screen.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Playing {
    /// Which.
    pub event: BattleEvent,
    /// The battle before it.
    pub before: Arc<Battle>,
    /// How much of it has played, from 0 to 1.
    pub progress: f32,
}

/// A battle as it should be drawn now.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct View {
    /// The battle after the latest event that has begun to play.
    pub battle: Arc<Battle>,
    /// That event, while it plays.
    pub playing: Option<Playing>,
    /// The time left for the turn's order, if it has a limit.
    pub time_left: Option<Duration>,
    /// How many events have arrived and not begun to play.
    pub events_waiting: usize,
    /// How fast they are playing; 1 is normal.
    pub rate: f32,
}

/// A snapshot or an event that has arrived.
#[derive(Debug, Clone)]
pub(crate) struct Arrived {
    pub battle: Arc<Battle>,
    /// None for a snapshot.
    pub event: Option<BattleEvent>,
    pub received: Duration,
    /// For how long the host had had it by then. For a snapshot, that is its turn.
    pub age: Duration,
}

impl Arrived {
    fn lasts(&self) -> Duration {
        Duration::from_millis(self.event.as_ref().map_or(0, |event| event.lasts_ms.into()))
    }
}

#[derive(Default)]
pub(crate) struct Playback {
    /// The battle after everything that has arrived.
    tip: Option<Arc<Battle>>,
    waiting: VecDeque<Arrived>,
    waiting_bytes: usize,
    shown: Option<Arc<Battle>>,
    playing: Option<Playing>,
    /// The time of the last advance, and the rate since then.
    pace: (Duration, f32),
    turn_ends: Duration,
}

impl Playback {
    /// The battle's number, and how many of its events have arrived.
    pub fn received(&self) -> Option<(u32, u32)> {
        self.tip.as_ref().map(|tip| (tip.number, tip.events))
    }

    /// The battle that is on, after everything that has arrived.
    pub fn tip(&self) -> Option<Arc<Battle>> {
        self.tip.clone().filter(|battle| !battle.is_closed)
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn shown(&self) -> Option<Arc<Battle>> {
        self.shown.clone().filter(|battle| !battle.is_closed)
    }

    /// Takes a snapshot. One that does not carry on from the last battle's end replaces what was waiting.
    pub fn take_image(
        &mut self,
        battles: &BattleDef,
        image: &[u8],
        now: Duration,
    ) -> Result<Arrived, CodecError> {
        let (mut battle, waited_ms): Picture =
            codec::decode_own(&codec::decode_own::<Patch>(image)?.apply(&[])?)?;
        if battle.units.len() > limits::BATTLE_UNITS {
            return Err(CodecError::new("a battle has too many units"));
        }

        let bytes = battle.bytes.clone();
        put_state(&mut battle, battles, bytes)?;
        if battle.events > 0 || self.tip.as_ref().is_some_and(|tip| !tip.is_closed) {
            self.waiting = Default::default();
            self.waiting_bytes = Default::default();
            self.playing = Default::default();
        }

        let age = Duration::from_millis(waited_ms.into());
        self.queue(Arrived { battle: Arc::new(battle), event: None, received: now, age })
    }

    /// Takes the next event, of `size` bytes.
    pub fn take_entry(
        &mut self,
        battles: &BattleDef,
        entry: &Entry,
        size: usize,
        now: Duration,
    ) -> Result<Arrived, CodecError> {
        let follows = |tip: &&Battle| {
            (tip.number, tip.events) == (entry.battle, entry.number) && !tip.is_closed
        };
        let mut battle = self
            .tip
            .as_deref()
            .filter(follows)
            .ok_or_else(|| CodecError::new("a battle event came out of order"))?
            .clone();

        if let Some(patch) = &entry.patch {
            let bytes = patch.apply(&battle.bytes)?;
            put_state(&mut battle, battles, bytes)?;
        }

        battle.apply(&entry.happening);
        let event = Some(BattleEvent::of(&entry.happening, &battle, battles, size));
        self.queue(Arrived {
            battle: Arc::new(battle),
            event,
            received: now,
            age: Duration::from_millis(entry.age_ms.into()),
        })
    }

    fn queue(&mut self, arrived: Arrived) -> Result<Arrived, CodecError> {
        self.waiting_bytes += weight(&arrived);
        if self.waiting.len() > 4 * limits::BATTLE_EVENTS_KEPT
            || self.waiting_bytes > limits::WORLD_BYTES * 4
        {
            return Err(CodecError::new("too many battle events are waiting to be played"));
        }

        self.tip = Some(arrived.battle.clone());
        self.waiting.push_back(arrived.clone());
        Ok(arrived)
    }

    fn progress_at(&self, playing: &Playing, now: Duration) -> f32 {
        let (then, rate) = self.pace;
        playing.progress
            + now.saturating_sub(then).as_secs_f32() * 1000.0 * rate
                / f32::from(playing.event.lasts_ms)
    }

    /// Plays on, and gives what began to play, each with its rate.
    pub fn advance(&mut self, now: Duration, fastest: f32) -> Vec<(Arrived, f32)> {
        // Events are let out on ticks, so one that is all but over makes way for the next.
        const ALL_BUT_OVER: f32 = 0.98;
        self.playing = self
            .playing
            .take()
            .map(|playing| Playing { progress: self.progress_at(&playing, now), ..playing });

        self.playing.take_if(|playing| playing.progress >= ALL_BUT_OVER);
        let rate = |waiting: &VecDeque<Arrived>| {
            let backlog: Duration = waiting.iter().map(Arrived::lasts).sum();
            (1.0 + backlog.div_duration_f32(DOUBLING_BACKLOG)).min(fastest.max(1.0))
        };

        let mut begun = Vec::new();
        while self.playing.is_none()
            && let Some(next) = self.waiting.pop_front()
        {
            self.waiting_bytes -= weight(&next);
            if next
                .event
                .as_ref()
                .is_none_or(|event| matches!(event.kind, Kind::Turn | Kind::Timeout))
            {
                let seconds = next.battle.turn.map_or(0, |turn| turn.seconds);
                self.turn_ends =
                    (next.received + Duration::from_secs(seconds.into())).saturating_sub(next.age);
            }

            let before = self.shown.replace(next.battle.clone());
            let lasting = next.event.clone().filter(|event| event.lasts_ms > 0);
            self.playing =
                lasting.zip(before).map(|(event, before)| Playing { event, before, progress: 0.0 });
            begun.push(next);
        }

        self.pace = (now, rate(&self.waiting));
        begun.into_iter().map(|arrived| (arrived, self.pace.1)).collect()
    }

    pub fn view(&self, now: Duration) -> Option<View> {
        let battle = self.shown()?;
        let is_timed = battle.turn.is_some_and(|turn| turn.is_choosing && turn.seconds > 0);
        let playing = self.playing.as_ref().map(|playing| Playing {
            progress: self.progress_at(playing, now).min(1.0),
            ..playing.clone()
        });

        let time_left = is_timed.then(|| self.turn_ends.saturating_sub(now));
        Some(View {
            battle,
            playing,
            time_left,
            events_waiting: self.waiting.len(),
            rate: self.pace.1.max(1.0),
        })
    }
}

fn weight(arrived: &Arrived) -> usize {
    arrived.battle.bytes.len() + arrived.event.as_ref().map_or(0, |event| event.bytes as usize)
}

fn put_state(battle: &mut Battle, battles: &BattleDef, bytes: Bytes) -> Result<(), CodecError> {
    if bytes.len() > limits::BATTLE_BYTES {
        return Err(CodecError::new("a battle's state is too large"));
    }
    battle.value = Some((battles.codec.decode)(&bytes)?);
    battle.bytes = bytes;
    Ok(())
}
