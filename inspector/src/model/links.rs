//! The history of one link.

use std::{collections::VecDeque, time::Duration};

use partyline_net::{
    Text,
    trace::{LinkSample, Mark},
};

/// Ten minutes at four a second.
const SAMPLES_KEPT: usize = super::SECONDS_KEPT as usize * 4;

/// One peer and its link.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Link {
    /// The name of whoever had this place last.
    pub name: Text,
    /// Whether they are still there.
    pub is_up: bool,
    /// The samples, oldest first.
    pub samples: VecDeque<(Duration, LinkSample)>,
}

impl Link {
    pub(super) fn add(&mut self, at: Duration, sample: LinkSample) {
        if self.samples.len() == SAMPLES_KEPT {
            self.samples.pop_front();
        }
        if (0.0..1e6).contains(&sample.round_trip_ms)
            && (0.0..=100.0).contains(&sample.loss_percent)
        {
            self.samples.push_back((at, sample));
        }
        if self.name.is_empty() {
            // The record of its arrival was dropped before this reader came.
            (self.name, self.is_up) = ("Peer".into(), true);
        }
    }

    pub(super) fn note(&mut self, mark: &Mark) {
        match mark {
            Mark::Joined(name) => {
                (self.name, self.is_up) = (Text::cut(name, partyline_net::limits::NAME_CHARS), true)
            }
            Mark::Left(_) => self.is_up = false,
            _ => {}
        }
    }

    /// The latest sample, while the link is up.
    pub fn now(&self) -> Option<LinkSample> {
        self.samples.back().filter(|_| self.is_up).map(|(_, sample)| *sample)
    }

    /// Whether both ends emulate, so that their impairments add up.
    pub fn is_emulated_twice(&self) -> bool {
        self.now()
            .is_some_and(|sample| sample.emulated_here.is_some() && sample.emulated_there.is_some())
    }

    /// The round trip in milliseconds and the loss of sent packets in percent that the emulators
    /// at both ends are set to, if either is.
    pub fn emulated(&self) -> Option<(f32, f32)> {
        let LinkSample { emulated_here: here, emulated_there: there, .. } = self.now()?;
        let round_trip =
            here.iter().chain(&there).map(|set| set.round_trip_ms).reduce(|a, b| a + b)?;
        let kept = (100.0 - here.map_or(0.0, |set| set.loss_sent_percent))
            * (100.0 - there.map_or(0.0, |set| set.loss_received_percent));
        Some((round_trip, 100.0 - kept / 100.0))
    }
}
