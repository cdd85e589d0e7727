//! Chooses which moving actors one peer gets on each frame, within a byte budget.
//!
//! An actor is sent until the peer acknowledges its current image, and then costs nothing.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use super::{
    ActorStore, EncodedActor, Frame, FrameAck, PawnProgress,
    costs::Sampler,
    distance,
    frame::{Entry, MOST_ENTRIES, write_entries},
    image::EncodedValue,
    receiver::IMAGES_KEPT,
};
use crate::{
    base::{Slot, codec::varint},
    game::{ActorId, Reach, Stream, TypeIndex, World},
};

/// What a datagram can hold on any path that QUIC runs on.
const LARGEST_FRAME: usize = 1100;
/// QUIC's header and tag, which the budget pays for too.
const PACKET_OVERHEAD: usize = 30;
/// The peer remembers only so many images of an actor; past half of them, the baseline may be gone.
const MOST_UNACKNOWLEDGED: usize = IMAGES_KEPT / 2;
const FRAMES_REMEMBERED: usize = 64;
/// An actor that is known stays so a little farther out, so that it does not flicker at the edge.
const RELEVANCE_MARGIN: f32 = 1.1;

struct Tracked {
    kind: TypeIndex,
    first_values: Vec<EncodedValue>,
    /// The newest image that the peer confirmed, and its tick.
    baseline: Option<(u32, Bytes)>,
    /// What was sent last (none for "gone"), since which tick, and whether that was confirmed.
    sent: Option<Bytes>,
    sent_since: u32,
    confirmed: bool,
    /// The peer forgets an actor that is gone, so no image from before then is a baseline.
    gone_at: u32,
    unacknowledged: usize,
    urgency: f32,
}

impl Tracked {
    fn new(actor: &EncodedActor, tick: u32) -> Self {
        let first = actor.values.iter().filter(|value| value.reach == Reach::FirstAppearance);
        Self {
            kind: actor.kind,
            first_values: first.cloned().collect(),
            baseline: None,
            sent: None,
            sent_since: tick,
            confirmed: false,
            gone_at: tick.saturating_sub(1),
            unacknowledged: 0,
            urgency: 0.0,
        }
    }

    fn image(&self, actor: &EncodedActor, world: &World, viewer: Option<Slot>) -> Bytes {
        let mut actor = actor.clone();
        actor.values.retain(|value| value.reach != Reach::FirstAppearance);
        actor.values.extend(self.first_values.iter().cloned());
        actor.values.sort_by_key(|value| value.index);
        actor.image(world, viewer)
    }
}

struct Chosen {
    id: ActorId,
    image: Option<Bytes>,
    entry: Entry,
}

struct SentFrame {
    tick: u32,
    last_input: u32,
    entries: Vec<(ActorId, Option<Bytes>)>,
}

pub(crate) struct FrameSender {
    viewer: Option<Slot>,
    stream: Stream,
    tracked: BTreeMap<ActorId, Tracked>,
    in_flight: VecDeque<SentFrame>,
    confirmed_input: u32,
    credit: usize,
    sampler: Sampler,
}

impl FrameSender {
    pub fn new(viewer: Option<Slot>, stream: Stream) -> Self {
        Self {
            viewer,
            stream,
            tracked: Default::default(),
            in_flight: Default::default(),
            confirmed_input: 0,
            credit: 0,
            sampler: Sampler::default(),
        }
    }

    /// Returns the images that go to the peer with the rest of the world, as first baselines.
    pub fn start(
        world: &World,
        store: &ActorStore,
        viewer: Option<Slot>,
    ) -> (Self, Vec<(ActorId, Bytes)>) {
        let mut sender = Self::new(viewer, Stream::World);
        let mut images = Vec::new();
        for (&id, (_, actor)) in store
            .moving
            .iter()
            .filter(|(_, (source, _))| world.kind_of(source).stream == Stream::World)
        {
            let image = actor.image(world, viewer);
            let baseline = Some((world.tick, image.clone()));
            let sent = Some(image.clone());
            let tracked =
                Tracked { baseline, sent, confirmed: true, ..Tracked::new(actor, world.tick) };
            sender.tracked.insert(id, tracked);
            images.push((id, image));
        }
        (sender, images)
    }

    pub fn frame(
        &mut self,
        world: &World,
        store: &ActorStore,
        progress: PawnProgress,
        budget: usize,
    ) -> Option<Frame> {
        let last_input = progress.last_input;
        self.credit = (self.credit + budget).min(LARGEST_FRAME + PACKET_OVERHEAD);

        let own = self.viewer.and_then(|slot| world.pawn_of(slot));
        let due = self.due(world, store, own);
        if due.is_empty() && last_input == self.confirmed_input {
            return None;
        }

        let tick = world.tick;
        let mut bytes = Vec::new();
        varint::write(&mut bytes, tick.into());
        varint::write(&mut bytes, progress.to_bits());

        let room = self.credit.saturating_sub(bytes.len() + PACKET_OVERHEAD);
        let (chosen, packed) = self.choose(tick, due, own, room);
        bytes.extend(packed);

        let mut costs = Vec::new();
        let mut entries = Vec::new();
        for (Chosen { id, image, entry }, bits) in chosen {
            let Some(tracked) = self.tracked.get_mut(&id) else { continue };
            let baseline =
                tracked.baseline.as_ref().filter(|_| matches!(entry, Entry::Delta { .. }));
            let images = (baseline.map(|(_, old)| &old[..]), image.as_deref());
            self.sampler.add(&mut costs, tracked.kind, bits, images);

            if tracked.sent != image {
                tracked.sent = image.clone();
                tracked.sent_since = tick;
                tracked.confirmed = false;
            }

            if image.is_none() {
                tracked.baseline = None;
                tracked.gone_at = tick;
            }

            tracked.unacknowledged += 1;
            tracked.urgency = 0.0;
            entries.push((id, image));
        }

        if entries.is_empty() && last_input == self.confirmed_input {
            return None;
        }

        self.credit = self.credit.saturating_sub(bytes.len() + PACKET_OVERHEAD);
        if self.in_flight.len() == FRAMES_REMEMBERED {
            self.in_flight.pop_front();
        }

        self.in_flight.push_back(SentFrame { tick, last_input, entries });
        Some(Frame { bytes: bytes.into(), costs })
    }

    /// Packs as many of the most urgent as fit. Gives each with its bits, and then the bytes of them all.
    fn choose(
        &self,
        tick: u32,
        due: Vec<(ActorId, Option<Bytes>)>,
        own: Option<ActorId>,
        room: usize,
    ) -> (Vec<(Chosen, usize)>, Vec<u8>) {
        // The owner checks its prediction against every frame, so its pawn is never left out.
        let fewest = usize::from(due.first().is_some_and(|(id, _)| Some(*id) == own));

        let mut chosen = Vec::new();
        let mut least_bytes = 0;
        for (id, image) in due.into_iter().take(MOST_ENTRIES) {
            let tracked = self
                .tracked
                .get(&id)
                .filter(|tracked| tracked.unacknowledged < MOST_UNACKNOWLEDGED);
            let entry =
                Entry::new(tracked.and_then(|tracked| tracked.baseline.as_ref()), image.as_ref());
            least_bytes += entry.least_bytes();
            if least_bytes > room && chosen.len() >= fewest {
                break;
            }
            chosen.push(Chosen { id, image, entry });
        }

        // An entry's size depends on its neighbours, so only packing them shows whether they fit.
        loop {
            let mut entries: Vec<_> = chosen.iter().map(|it| (it.id, &it.entry)).collect();
            entries.sort_unstable_by_key(|(id, _)| *id);
            let (packed, sizes) = write_entries(tick, &entries);

            if packed.len() <= room || chosen.len() == fewest {
                chosen.sort_unstable_by_key(|it| it.id);
                return (chosen.into_iter().zip(sizes).collect(), packed);
            }
            chosen.truncate((chosen.len() * room / packed.len()).max(fewest));
        }
    }

    /// The actors that the peer is not up to date on, the most urgent first.
    fn due(
        &mut self,
        world: &World,
        store: &ActorStore,
        own: Option<ActorId>,
    ) -> Vec<(ActorId, Option<Bytes>)> {
        let eye = own.and_then(|id| world.position(id));
        let mut wanted = BTreeMap::new();
        for (&id, (source, actor)) in &store.moving {
            let kind = world.kind_of(source);
            if kind.stream != self.stream {
                continue;
            }

            let away = eye.zip(kind.position_of(source)).map_or(0.0, |(eye, at)| distance(eye, at));
            let known = self.tracked.get(&id).is_some_and(|tracked| tracked.sent.is_some());
            let margin = if known { RELEVANCE_MARGIN } else { 1.0 };
            if kind.relevant_within_cm.is_none_or(|radius| away <= radius * margin) {
                let tracked =
                    self.tracked.entry(id).or_insert_with(|| Tracked::new(actor, world.tick));
                let weight = kind.priority / (1.0 + away / 1000.0);
                wanted.insert(id, (tracked.image(actor, world, self.viewer), weight));
            }
        }

        let mut due = Vec::new();
        for (&id, tracked) in &mut self.tracked {
            let (image, weight) = wanted.remove(&id).map_or((None, 1.0), |(i, w)| (Some(i), w));
            if !(tracked.confirmed && tracked.sent == image) {
                tracked.urgency += if Some(id) == own { f32::INFINITY } else { weight };
                due.push((tracked.urgency, id, image));
            }
        }

        due.sort_by(|a, b| b.0.total_cmp(&a.0));
        due.into_iter().map(|(_, id, image)| (id, image)).collect()
    }

    pub fn acknowledge(&mut self, ack: FrameAck) {
        while let Some(frame) = self.in_flight.pop_front_if(|frame| frame.tick <= ack.tick) {
            if !ack.covers(frame.tick) {
                continue;
            }

            self.confirmed_input = frame.last_input;
            for (id, image) in frame.entries {
                let Some(tracked) = self.tracked.get_mut(&id) else { continue };
                tracked.confirmed |= frame.tick >= tracked.sent_since && tracked.sent == image;
                match image {
                    Some(image) if frame.tick > tracked.gone_at => {
                        tracked.baseline = Some((frame.tick, image));
                        tracked.unacknowledged = self.in_flight.len();
                    }
                    None if tracked.confirmed && tracked.sent.is_none() => {
                        drop(self.tracked.remove(&id));
                    }
                    _ => {}
                }
            }
        }
    }
}
