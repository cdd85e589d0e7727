//! Where to draw moving actors between the moments that are known of them.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::FRAME_TICKS;
use crate::game::{Actor, ActorId, TICK, World};

const SAMPLES_KEPT: usize = 16;
/// Farther than this between two samples is a jump, which is not glided over.
const JUMP_CM: f32 = 300.0;
/// After a longer gap between samples the actor is taken to have been resting.
const REST: Duration = Duration::from_millis(450);
/// The share of a prediction error that is still shown one tick later.
const ERROR_KEPT: f32 = 0.8;

pub(crate) fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// A moving actor as it should be drawn now.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Shown<'a> {
    /// The actor's id.
    pub id: ActorId,
    /// Its values at the moment shown.
    pub actor: &'a Actor,
    /// Its position in centimetres, interpolated and with prediction errors smoothed out.
    pub position: [f32; 3],
}

#[derive(Debug, Clone)]
struct Sample {
    /// When to show it, on this machine's clock.
    at: Duration,
    position: [f32; 3],
    actor: Arc<Actor>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Motion {
    tracks: Arc<BTreeMap<ActorId, Arc<VecDeque<Sample>>>>,
    /// What is left of the local pawn's last prediction errors.
    error: [f32; 3],
}

impl Motion {
    /// Notes that an actor should be shown as it is in `world` at the time `at`.
    pub fn record(&mut self, world: &World, id: ActorId, at: Duration) {
        self.record_offset(world, id, at, [0.0; 3]);
    }

    fn record_offset(&mut self, world: &World, id: ActorId, at: Duration, offset: [f32; 3]) {
        let Some(actor) = world.moving.get(&id) else {
            return;
        };
        let Some(position) = world.position(id) else {
            return;
        };

        let position = std::array::from_fn(|axis| position[axis] + offset[axis]);
        let track = Arc::make_mut(Arc::make_mut(&mut self.tracks).entry(id).or_default());
        while track.pop_back_if(|last| last.at >= at).is_some() {}
        if let Some(last) = track.back().filter(|last| at - last.at > REST) {
            track.push_back(Sample { at: at - TICK * FRAME_TICKS, ..last.clone() });
        }

        track.push_back(Sample { at, position, actor: actor.clone() });
        track.drain(..track.len().saturating_sub(SAMPLES_KEPT));
    }

    /// Notes every actor, and forgets those that are gone.
    pub fn record_all(&mut self, world: &World, at: Duration) {
        self.forget_missing(world);
        for &id in world.moving.keys() {
            self.record(world, id, at);
        }
    }

    pub fn forget_missing(&mut self, world: &World) {
        if self.tracks.keys().any(|id| !world.moving.contains_key(id)) {
            Arc::make_mut(&mut self.tracks).retain(|id, _| world.moving.contains_key(id));
        }
    }

    /// Notes the local pawn, with a little less of its prediction error each tick.
    pub fn record_predicted(&mut self, world: &World, id: ActorId, at: Duration) {
        self.error = self.error.map(|cm| if cm.abs() < 0.1 { 0.0 } else { cm * ERROR_KEPT });
        self.record_offset(world, id, at, self.error);
    }

    pub fn add_error(&mut self, error: [f32; 3]) {
        let total = std::array::from_fn(|axis| self.error[axis] + error[axis]);
        self.error = if distance(total, [0.0; 3]) < JUMP_CM { total } else { [0.0; 3] };
    }

    pub fn shown(&self, now: Duration) -> impl Iterator<Item = Shown<'_>> {
        self.tracks.iter().filter_map(move |(&id, track)| {
            let next = track.partition_point(|sample| sample.at <= now);
            let from = track.get(next.saturating_sub(1))?;
            let glides = |to: &&Sample| next > 0 && distance(from.position, to.position) < JUMP_CM;
            let position = track.get(next).filter(glides).map_or(from.position, |to| {
                let blend = (now - from.at).div_duration_f32(to.at - from.at);
                std::array::from_fn(|i| {
                    from.position[i] + (to.position[i] - from.position[i]) * blend
                })
            });
            Some(Shown { id, actor: &from.actor, position })
        })
    }
}

/// Maps the host's ticks to this machine's clock, late enough that the next frame has nearly
/// always come before it is needed.
#[derive(Debug, Default)]
pub(crate) struct Playout {
    /// For recent frames: arrival time minus the tick's time, in seconds.
    lateness: VecDeque<f64>,
    offset: Option<f64>,
    last_tick: u32,
    /// Until this tick the link counts as one that loses frames.
    wary_until: u32,
}

impl Playout {
    const FRAMES_KEPT: usize = 45;
    const WARY_TICKS: u32 = 600;
    /// The offset moves by at most this much a frame, which looks like a 6% change of speed.
    const SLEW: f64 = 0.004;

    /// The host's tick that is on screen.
    pub fn tick_shown(&self, now: Duration) -> Option<u32> {
        Some(((now.as_secs_f64() - self.offset?) / TICK.as_secs_f64()).round() as u32)
    }

    /// When to show a frame that has just come.
    pub fn schedule(&mut self, tick: u32, now: Duration) -> Duration {
        let tick_time = f64::from(tick) * TICK.as_secs_f64();
        let lateness = now.as_secs_f64() - tick_time;
        if self.offset.is_some_and(|offset| (lateness - offset).abs() > 1.0) {
            *self = Self::default();
        }

        // The second stream's frame of one tick is shown with the first's.
        if let Some(offset) = self.offset.filter(|_| tick == self.last_tick) {
            return Duration::try_from_secs_f64(tick_time + offset).unwrap_or(now);
        }

        self.lateness.truncate(Self::FRAMES_KEPT - 1);
        self.lateness.push_front(lateness);

        // A longer gap is more likely a world at rest than loss.
        if (2..=3).contains(&(tick.wrapping_sub(self.last_tick) / FRAME_TICKS)) {
            self.wary_until = tick.saturating_add(Self::WARY_TICKS);
        }

        self.last_tick = tick;
        // One frame can always be lost unseen, and two in a row on a link that has lost any.
        let margin = TICK * FRAME_TICKS * if tick < self.wary_until { 3 } else { 2 };
        let target = self.lateness.iter().copied().fold(f64::MIN, f64::max) + margin.as_secs_f64();
        let offset =
            self.offset.map_or(target, |old| old + (target - old).clamp(-Self::SLEW, Self::SLEW));
        self.offset = Some(offset);
        Duration::try_from_secs_f64(tick_time + offset).unwrap_or(now)
    }
}
