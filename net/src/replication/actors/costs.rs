//! What a frame spent on each kind of actor, for the trace.

use std::collections::BTreeMap;

use super::ActorSample;
use crate::game::TypeIndex;

/// Every frame's actors would make a trace as large as the traffic. The number is prime, so that it
/// does not fall in step with a game's own rhythms.
const FRAMES_PER_SAMPLE: u32 = 11;

pub(crate) struct KindCost {
    pub kind: TypeIndex,
    pub bits: usize,
    pub sample: Option<ActorSample>,
}

/// How many of one link's frames have had each kind.
#[derive(Default)]
pub(super) struct Sampler(BTreeMap<TypeIndex, u32>);

impl Sampler {
    /// Adds one entry to a frame's costs. `images` are its baseline, if it is a delta, and its result.
    pub fn add(
        &mut self,
        costs: &mut Vec<KindCost>,
        kind: TypeIndex,
        bits: usize,
        (before, after): (Option<&[u8]>, Option<&[u8]>),
    ) {
        let position = costs.iter().position(|cost| cost.kind == kind).unwrap_or_else(|| {
            let frames = self.0.entry(kind).or_default();
            let sample = frames.is_multiple_of(FRAMES_PER_SAMPLE).then(ActorSample::default);
            *frames = frames.wrapping_add(1);
            costs.push(KindCost { kind, bits: 0, sample });
            costs.len() - 1
        });

        let cost = &mut costs[position];
        cost.bits += bits;
        if let Some((sample, after)) = cost.sample.as_mut().zip(after) {
            sample.add(before.unwrap_or_default(), after);
        }
    }
}
