//! A party's recent chat and notices, for newcomers and for guests who were cut off.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{
    base::{PlayerKey, Text, limits},
    protocol::chat::{ChatLine, LineId, Speaker},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ChatLog {
    /// Oldest first, each with the one player that it is for, if it is not for everyone.
    lines: VecDeque<(Option<PlayerKey>, ChatLine)>,
    next: u64,
    /// The number after the last line that was let go.
    kept_from: u64,
}

impl ChatLog {
    pub fn add(
        &mut self,
        only_for: Option<PlayerKey>,
        speaker: Option<Speaker>,
        text: Text,
    ) -> ChatLine {
        let line = ChatLine { number: self.next, speaker, text };
        self.next = self.next.saturating_add(1);

        while self.lines.len() >= limits::LINES_KEPT
            && let Some((_, oldest)) = self.lines.pop_front()
        {
            self.kept_from = oldest.number.saturating_add(1);
        }
        self.lines.push_back((only_for, line.clone()));
        line
    }

    pub fn has(&self, id: LineId) -> bool {
        let mut speakers = self.lines.iter().filter_map(|(_, line)| line.speaker.as_ref());
        speakers.any(|speaker| speaker.line == id)
    }

    pub fn next_number(&self) -> u64 {
        self.next
    }

    /// The same without what was for one player's eyes.
    pub fn public(&self) -> Self {
        let lines = self.lines.iter().filter(|(only_for, _)| only_for.is_none());
        Self { lines: lines.cloned().collect(), ..*self }
    }

    /// What a guest that was cut off lacks, and the number that it starts from.
    pub fn since(&self, wanted: u64, reader: PlayerKey) -> (u64, Vec<ChatLine>) {
        let first = wanted.max(self.kept_from).min(self.next);
        let lines = self.lines.iter().filter(|(only_for, line)| {
            line.number >= first && only_for.is_none_or(|key| key == reader)
        });
        (first, lines.map(|(_, line)| line.clone()).collect())
    }

    /// What a newcomer is shown, likewise. Notices are left out, since they have passed.
    pub fn recent(&self) -> (u64, Vec<ChatLine>) {
        let said = self.lines.iter().map(|(_, line)| line).filter(|line| line.speaker.is_some());
        let mut lines: Vec<_> = said.rev().take(limits::RECENT_LINES).cloned().collect();
        // Numbered as if nothing had been left out, so that the newcomer never asks for the rest.
        for (line, back) in lines.iter_mut().zip(1..) {
            line.number = self.next.saturating_sub(back);
        }

        lines.reverse();
        (lines.first().map_or(self.next, |line| line.number), lines)
    }
}
