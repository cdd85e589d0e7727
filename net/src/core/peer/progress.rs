//! Whether a world is still on its way. A large one on a slow link may take longer than any fixed time.

use crate::base::limits;

/// The default expects nothing, and so never advances.
#[derive(Default)]
pub(crate) struct Progress {
    /// Other traffic must not keep a peer waiting for ever.
    bytes_left: u64,
    bytes_since_step: u64,
}

impl Progress {
    pub fn of(world_bytes: usize) -> Self {
        // Whole packets are counted, with their headers and whatever else they carry.
        Self { bytes_left: 2 * world_bytes as u64, bytes_since_step: 0 }
    }

    /// Returns whether enough has travelled by now to earn more time.
    pub fn advance(&mut self, bytes: u64) -> bool {
        let bytes = bytes.min(self.bytes_left);
        self.bytes_left -= bytes;
        self.bytes_since_step += bytes;

        let is_a_step = self.bytes_since_step >= limits::PROGRESS_BYTES as u64;
        if is_a_step {
            self.bytes_since_step = 0;
        }
        is_a_step
    }
}
