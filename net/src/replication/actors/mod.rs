//! Actors on the wire.
//!
//! An actor travels as an *image*: the values that one peer may see. Moving actors go in
//! datagrams, as deltas against the last image that the peer acknowledged, so a lost frame costs
//! only its own freshness. Dormant actors go in updates, and only when pushed.

mod costs;
mod difference;
mod frame;
mod host_moves;
mod image;
mod inputs;
mod motion;
mod prediction;
mod receiver;
mod sample;
mod sender;
mod store;

use crate::game::{ActorId, TypeIndex};

pub(crate) use costs::KindCost;
pub(crate) use frame::{FRAME_TICKS, Frame, FrameAck};
pub(crate) use host_moves::{HostMoves, PawnProgress};
pub(crate) use image::{EncodedActor, decode_image, put_dormant};
pub(crate) use inputs::{InputQueue, InputRun};
pub use motion::Shown;
pub(crate) use motion::{Motion, Playout, distance};
pub(crate) use prediction::Prediction;
pub(crate) use receiver::FrameReceiver;
pub use sample::ActorSample;
pub(crate) use sender::FrameSender;
pub(crate) use store::{ActorStore, DormantChange};

/// What a game is told about an actor. Movement is not told: it is there to be read each frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActorChange {
    Appeared(ActorId),
    Value(ActorId, TypeIndex),
    Gone(ActorId),
}
