//! What the benchmark asks of the program in `tests/.peers`, and its answer. Both compile this file.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub position: [i16; 3],
    pub velocity: [i8; 2],
    pub facing: u8,
}

/// A guest's commands on `lossy`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Commands {
    pub seed: u64,
    pub count: usize,
    pub bytes: usize,
    pub pace: Duration,
    /// In place of renet's default.
    pub resend_time: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Each tick's messages from the host, over renet.
    Updates {
        tick: Duration,
        messages: Vec<Vec<Vec<u8>>>,
    },
    Commands(Commands),
    /// Every body on each tick, over bevy_replicon.
    Actors {
        is_lossy: bool,
        tick: Duration,
        bodies: Vec<Vec<Body>>,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Figures {
    /// UDP payload at the guest's socket: received, and sent.
    pub bytes_per_second: [f64; 2],
    pub round_trips_ms: Vec<f64>,
    /// Of each actor, as the guest sees them.
    pub updates_per_second: f64,
}
