//! The messages of the battle stream, apart from its events.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::timings::{Age, Clock};

/// A part of a snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub image: u32,
    pub battle: u32,
    pub events: u32,
    pub total: u32,
    pub offset: u32,
    pub bytes: Bytes,
}

/// How much of a snapshot a guest holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub image: u32,
    pub bytes: u32,
}

/// When one event arrived and began to play, and how fast.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Played {
    pub received: Age,
    pub played: Age,
    pub rate_percent: u16,
}

/// A peer's word on where it is in the stream.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Progress {
    /// It opens the stream on each link: the battle and the count of its events that have arrived,
    /// how many have yet to play, and a snapshot that was arriving.
    Resume {
        received: Option<(u32, u32)>,
        waiting: u32,
        partial: Option<Held>,
    },
    Confirm(Held),
    /// Of the events from `first` on.
    Played {
        clock: Clock,
        battle: u32,
        first: u32,
        events: Vec<Played>,
    },
}
