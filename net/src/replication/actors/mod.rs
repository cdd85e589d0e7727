//! Actors on the wire.
//!
//! An actor travels as an *image*: the values that one peer may see. Moving actors go in
//! datagrams, as deltas against the last image that the peer acknowledged, so a lost frame costs
//! only its own freshness. Dormant actors go in updates, and only when pushed.

mod frame;
mod host_moves;
mod image;
mod inputs;
mod motion;
mod prediction;
mod receiver;
mod sender;
mod store;

pub use motion::Shown;
pub(crate) use {
    frame::{FRAME_TICKS, Frame, FrameAck},
    host_moves::{HostMoves, PawnProgress},
    image::{EncodedActor, decode_image, put_dormant},
    inputs::{InputQueue, InputRun},
    motion::{Motion, Playout, distance},
    prediction::Prediction,
    receiver::FrameReceiver,
    sender::FrameSender,
    store::{ActorStore, DormantChange},
};

use crate::{ActorId, TypeIndex};

/// What a game is told about an actor. Movement is not told: it is there to be read each frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActorChange {
    Appeared(ActorId),
    Value(ActorId, TypeIndex),
    Gone(ActorId),
}
