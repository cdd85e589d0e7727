//! A guest's copy of the world: the replica, its moving actors, and the guess at its own pawn.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use bytes::Bytes;

use super::{choices::Choices, timing::TimingLog};
use crate::{
    base::{CodecError, Slot, codec::varint::Reader},
    core::{Event, Snapshot, context::Context},
    game::{ActorId, Cue, Presence, Scope, Stream, TypeIndex, World},
    protocol::{lobby::Lobby, messages::ToHost},
    replication::{
        Applied, Confirmation, Replica, WorldImage,
        actors::{FrameAck, FrameReceiver, Motion, PawnProgress, Playout, Prediction, distance},
    },
    rules::battle,
    trace::{Mark, Revision},
};

const CONFIRM_INTERVAL: Duration = Duration::from_secs(5);
/// A report that is due this soon goes with QUIC's acknowledgement of an update, and so needs no packet.
const MAY_RIDE_WITHIN: Duration = Duration::from_millis(500);

pub(super) struct WorldCopy {
    pub replica: Replica,
    slot: Option<Slot>,
    playing: bool,
    /// By [`Stream`], as is what was last acknowledged.
    frames: [FrameReceiver; 2],
    acks_sent: [FrameAck; 2],
    progress: PawnProgress,
    prediction: Prediction,
    choices: Choices,
    motion: Motion,
    playout: Playout,
    unconfirmed: BTreeSet<TypeIndex>,
    awaiting_repair: BTreeSet<TypeIndex>,
    confirm_at: Duration,
    pub timing_log: TimingLog,
}

impl WorldCopy {
    pub fn load(
        mut replica: Replica,
        mut image: WorldImage,
        slot: Option<Slot>,
        now: Duration,
    ) -> Result<(Self, Vec<Applied>), CodecError> {
        let moving = std::mem::take(&mut image.moving);
        let applied = replica.load(image)?;
        let mut motion = Motion::default();
        let mut frames = FrameReceiver::default();
        if let Some(world) = &mut replica.world {
            frames = FrameReceiver::start(world, moving)?;
            motion.record_all(world, now);
        }

        let copy = Self {
            replica,
            slot,
            playing: false,
            acks_sent: [frames.ack, FrameAck::default()],
            frames: [frames, FrameReceiver::default()],
            timing_log: TimingLog::default(),
            progress: PawnProgress::default(),
            prediction: Prediction::default(),
            choices: Choices::default(),
            motion,
            playout: Playout::default(),
            unconfirmed: BTreeSet::new(),
            awaiting_repair: BTreeSet::new(),
            confirm_at: now + CONFIRM_INTERVAL,
        };
        Ok((copy, applied))
    }

    pub fn deadline(&self) -> Duration {
        self.timing_log.due.map_or(self.confirm_at, |due| due.min(self.confirm_at))
    }

    pub fn ride_on_acknowledgement(&mut self, now: Duration) {
        for due in self.timing_log.due.iter_mut().chain([&mut self.confirm_at]) {
            if *due <= now + MAY_RIDE_WITHIN {
                *due = now;
            }
        }
    }

    pub fn is_playing(&self) -> bool {
        self.playing
    }

    pub fn world(&self) -> Option<&World> {
        self.replica.world.as_ref()
    }

    pub fn set_lobby(&mut self, lobby: &Lobby) {
        self.playing = lobby.playing;
        let Some(world) = &mut self.replica.world else { return };
        world.players = lobby.players_in_game().into();
        world.playing = lobby.playing;
        self.follow_own_pawn();
    }

    /// Checks the prediction against the host's last word, and returns the error if there was one.
    fn follow_own_pawn(&mut self) -> Option<[f32; 3]> {
        let world = self.replica.world.as_mut()?;
        let present = |slot: &Slot| {
            world.player(*slot).is_some_and(|player| player.presence == Presence::Present)
        };
        let own = self.slot.filter(present).and_then(|slot| world.pawn_of(slot));

        if let Some(former) = self.prediction.pawn().filter(|&former| Some(former) != own) {
            self.prediction.release();
            if let Some(actor) = self.frames[Stream::World as usize].authoritative(former) {
                Arc::make_mut(&mut world.moving).insert(former, actor.clone());
            }
        }

        let own = own?;
        let actor = self.frames[Stream::World as usize].authoritative(own)?;
        Arc::make_mut(&mut world.moving).insert(own, actor.clone());
        self.choices.show(world, own);
        self.prediction.reconcile(world, own, actor, self.progress.last_input)
    }

    pub fn guess_choice(&mut self, command: u64, index: TypeIndex, bytes: &Bytes) {
        let own = self.replica.world.as_ref().zip(self.prediction.pawn());
        if own
            .and_then(|(world, pawn)| self.choices.guess(world, pawn, command, index, bytes))
            .is_some()
        {
            self.follow_own_pawn();
        }
    }

    pub fn settle_choice(&mut self, context: &Context, command: u64, accepted: bool) {
        if self.choices.settle(command, accepted, context.now) {
            self.follow_own_pawn();
        }
    }

    /// Takes a frame of moving actors, and returns the bytes spent on each kind.
    pub fn receive_frame(
        &mut self,
        context: &mut Context,
        stream: Stream,
        frame: &[u8],
    ) -> Result<Vec<crate::replication::actors::KindCost>, CodecError> {
        let frames = &mut self.frames[stream as usize];
        let Some(world) = &mut self.replica.world else {
            // An observer of another game cannot read it, but the host should not keep resending.
            frames.ack = FrameAck { tick: Reader(frame).number()?, earlier: 0 };
            return Ok(Vec::new());
        };

        let Some(received) = frames.receive(world, frame)? else { return Ok(Vec::new()) };
        let at = self.playout.schedule(frames.ack.tick, context.now);
        let others = |id: &&ActorId| Some(**id) != self.prediction.pawn();
        for &id in received.updated.iter().filter(others) {
            self.motion.record(world, id, at);
        }

        self.motion.forget_missing(world);
        let moves_before = self.progress.host_moves;
        if stream == Stream::World {
            self.progress = received.progress;
        }

        if let Some(error) = self.follow_own_pawn() {
            self.motion.add_error(error);
            let cm = distance(error, [0.0; 3]);
            let was_moved = self.progress.host_moves != moves_before;
            let mark =
                if was_moved { Mark::Moved { cm, ago_micros: 0 } } else { Mark::Correction(cm) };
            context.mark(Some(super::HOST), mark);
            self.timing_log.corrected(context.now, cm, was_moved);
        }

        for change in received.changes {
            context.emit_actor_change(change);
        }
        Ok(received.costs)
    }

    /// Predicts one tick, to be shown at `shown_at`. Returns the datagrams that the host must be
    /// sent, and the encoded claims of a strike.
    pub fn tick(
        &mut self,
        context: &mut Context,
        input: &Bytes,
        shown_at: Duration,
    ) -> (Vec<ToHost>, Vec<Bytes>) {
        if self.choices.expire(context.now) {
            self.follow_own_pawn();
        }

        let mut claims = Vec::new();
        if let (Some(world), Some(pawn)) = (&mut self.replica.world, self.prediction.pawn()) {
            let stepped = self.prediction.advance(world, input).unwrap_or_default();
            for cue in stepped.cues {
                context.emit_game_event(cue.index, cue.bytes);
            }

            self.motion.record_predicted(world, pawn, shown_at);
            if stepped.strikes {
                let seen = self.playout.tick_shown(context.now).unwrap_or(world.tick);
                let place = |id| {
                    self.motion
                        .shown(context.now)
                        .find(|shown| shown.id == id)
                        .map(|shown| shown.position)
                };
                claims = battle::claims_for(world, pawn, seen, &place);
            }
        }

        let (first, runs) = self.prediction.unconfirmed();
        let acks @ [ack, action_ack] = self.frames.each_ref().map(|frames| frames.ack);
        let [sent, action_sent] = std::mem::replace(&mut self.acks_sent, acks);
        let moves = if runs.is_empty() {
            (ack != sent).then_some(ToHost::Ack(ack))
        } else {
            Some(ToHost::Input { ack, first, runs })
        };

        (
            moves
                .into_iter()
                .chain((action_ack != action_sent).then_some(ToHost::ActionAck(action_ack)))
                .collect(),
            claims,
        )
    }

    /// Tells the game and the trace of one thing that an update did to the world.
    pub fn announce(&mut self, context: &mut Context, applied: Applied, is_baseline: bool) {
        match applied {
            Applied::Section { index, revision, bytes, hash, patch } => {
                let manifest = self.replica.manifest();
                let private = manifest.scope_of(index) != Some(Scope::Shared);
                context.emit(Event::SectionChanged(manifest.name_of(index).into()));

                let owner = self.slot.filter(|_| private);
                context.record_revision(
                    Revision {
                        owner,
                        is_baseline,
                        private,
                        ..Revision::new(index, revision, &bytes, hash, &patch)
                    },
                    &bytes,
                );

                self.unconfirmed.insert(index);
                if patch.is_whole() {
                    self.awaiting_repair.remove(&index);
                }
            }
            Applied::Diverged(index) => {
                self.unconfirmed.insert(index);
                if self.awaiting_repair.insert(index) {
                    context.mark(Some(super::HOST), Mark::Mismatch(index));
                    self.confirm_at = context.now;
                }
            }
            Applied::Actor(change) => context.emit_actor_change(change),
            Applied::Event { index, bytes, maybe_predicted } => {
                let played = maybe_predicted
                    && self.prediction.has_played(&Cue { index, bytes: bytes.clone() });
                if !played && self.world().is_some() {
                    context.emit_game_event(index, bytes);
                }
            }
            Applied::Map(_) | Applied::Result { .. } | Applied::Checkpoint => {}
        }
    }

    /// The hashes of the sections that changed since the last time, if it is time.
    pub fn due_confirmations(&mut self, now: Duration) -> Vec<Confirmation> {
        if now < self.confirm_at {
            return Vec::new();
        }

        self.confirm_at = now + CONFIRM_INTERVAL;
        let changed = std::mem::take(&mut self.unconfirmed);
        changed
            .union(&self.awaiting_repair)
            .filter_map(|&index| self.replica.confirmation(index))
            .collect()
    }

    pub fn describe(&self, context: &Context, snapshot: &mut Snapshot) {
        let world = self.world().filter(|world| !world.game().is_none());
        snapshot.world = world.cloned().map(|mut world| {
            world.multiplayer = context.pretend.multiplayer.unwrap_or(true);
            world.authority = context.pretend.authority.unwrap_or(false);
            world
        });

        snapshot.manifest = Some(self.replica.manifest().clone());
        snapshot.sections = self.replica.status();
        snapshot.motion = self.motion.clone();
    }

    #[cfg(feature = "sim")]
    pub fn corrupt(&mut self, name: &str) -> bool {
        self.replica.corrupt(name).map(|index| self.unconfirmed.insert(index)).is_some()
    }
}
