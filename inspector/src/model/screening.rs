//! The first of two passes over a batch. It needs nothing of the model, so while a capture is opened it
//! runs on another thread.

use partyline_net::{
    Manifest, TypeIndex, limits,
    trace::{Batch, Peer, Topic, What},
};

use super::{
    Micros, Part, SECOND,
    overhead::{Causes, Share},
    part::Sieve,
};

/// No session lasts this long, and no sum of such times overflows.
const LATEST_POSSIBLE: Micros = 10 * 365 * 86_400 * SECOND;

/// A batch whose records are wanted and possible, and whose times never go back.
pub(super) struct Screened {
    pub batch: Batch,
    /// For each of its readings of the socket, in order.
    pub shares: Vec<Vec<Share>>,
    pub payload_bytes: usize,
    /// How many records were taken out for naming what the trace does not have.
    pub impossible: u64,
}

#[derive(Debug, Default)]
pub(super) struct Screening {
    pub sieve: Sieve,
    latest: Micros,
    causes: Causes,
}

impl Screening {
    pub fn new(part: Part) -> Self {
        Self { sieve: Sieve::new(part), ..Self::default() }
    }

    pub fn screen(&mut self, mut batch: Batch) -> Screened {
        if batch.restarted {
            self.latest = 0;
            self.causes = Causes::default();
        }

        let mut shares = Vec::new();
        let mut payload_bytes = 0;
        let mut impossible = 0;
        batch.records.retain_mut(|record| {
            if !self.sieve.passes(&mut record.what) {
                return false;
            }
            if !is_possible(&batch.manifest, &record.what) {
                impossible += 1;
                return false;
            }

            self.latest = record.micros.clamp(self.latest, LATEST_POSSIBLE);
            record.micros = self.latest;
            if let What::Socket(flows) = &mut record.what {
                for flow in flows {
                    flow.peer = flow.peer.filter(|peer| can_be(*peer));
                }
                shares.push(self.causes.end_reading(self.latest));
                self.sieve.end_reading(self.latest);
            }
            self.causes.add(record);
            payload_bytes += record.payload_len();
            true
        });
        Screened { batch, shares, payload_bytes, impossible }
    }
}

fn can_be(peer: Peer) -> bool {
    !matches!(peer, Peer::Observer(number) if usize::from(number) > limits::OBSERVERS)
}

fn is_possible(manifest: &Manifest, what: &What) -> bool {
    let is_declared = |index: TypeIndex| manifest.get(index).is_some();
    match what {
        What::Message(message) => {
            can_be(message.peer)
                && !matches!(message.topic, Topic::Declared(index) if !is_declared(index))
        }
        What::Revision(revision) => is_declared(revision.section),
        What::Ran(ran) => is_declared(ran.command),
        What::Link(peer, _) | What::Gauges(peer, _) => can_be(*peer),
        What::Packets(packets) => can_be(packets.peer),
        What::Delivery(delivery) => can_be(delivery.peer),
        What::Carried(carried) => can_be(carried.peer) && is_declared(carried.port),
        What::Spread(spread) => can_be(spread.peer) && is_declared(spread.port),
        What::Call(call) => can_be(call.peer) && is_declared(call.row),
        What::Dropped(dropped) => can_be(dropped.peer),
        What::Mark { peer, .. } => peer.is_none_or(can_be),
        _ => true,
    }
}
