//! The host's record of recent chat and notices, for guests who were cut off when they were said.

use std::collections::VecDeque;

use crate::{
    base::{PlayerKey, Slot, Text, limits},
    protocol::messages::ChatLine,
};

#[derive(Default)]
pub(super) struct ChatLog {
    /// Oldest first, each with the one player that it is for, if it is not for everyone.
    lines: VecDeque<(Option<PlayerKey>, ChatLine)>,
    next: u64,
}

impl ChatLog {
    pub fn add(
        &mut self,
        only_for: Option<PlayerKey>,
        speaker: Option<(Slot, Text)>,
        text: Text,
    ) -> ChatLine {
        let line = ChatLine { number: self.next, speaker, text };
        self.next += 1;

        if self.lines.len() == limits::LINES_KEPT {
            self.lines.pop_front();
        }
        self.lines.push_back((only_for, line.clone()));
        line
    }

    /// The number from which a peer that lacks the lines from `wanted` on can be given them. One
    /// that is new here gets none from before.
    pub fn resume_at(&self, wanted: Option<u64>) -> u64 {
        let oldest = self.next - self.lines.len() as u64;
        wanted.map_or(self.next, |wanted| wanted.clamp(oldest, self.next))
    }

    pub fn lines_from(&self, first: u64, reader: PlayerKey) -> impl Iterator<Item = &ChatLine> {
        self.lines
            .iter()
            .filter(move |(only_for, line)| {
                line.number >= first && only_for.is_none_or(|key| key == reader)
            })
            .map(|(_, line)| line)
    }
}
