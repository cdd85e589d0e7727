//! A guest's commands that have no result yet. Each ends in exactly one event.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;

use crate::{
    base::{limits, rate_limit::RateLimit},
    core::{CommandId, CommandOutcome, Event, context::Context},
    game::{Refusal, TypeIndex},
    protocol::{
        lobby::MatchId,
        messages::{CommandPosition, ToHost},
    },
    replication::Outcome,
};

struct Pending {
    index: TypeIndex,
    bytes: Bytes,
    submitted: Duration,
    id: Option<CommandId>,
}

pub(crate) struct Outbox {
    pub run: [u8; 8],
    /// The match that the pending commands are for.
    pub match_id: MatchId,
    next: u64,
    pending: BTreeMap<u64, Pending>,
    /// The first command that the host said it has not run.
    pub host_expects: u64,
    /// Half the host's limit, so that no delay on the way can bunch commands up past that.
    pace: RateLimit,
}

impl Outbox {
    pub fn new(run: [u8; 8]) -> Self {
        let pace = RateLimit::per_second(limits::COMMANDS_PER_SECOND / 2);
        Self {
            run,
            match_id: MatchId::default(),
            next: 0,
            pending: BTreeMap::new(),
            host_expects: 0,
            pace,
        }
    }

    pub fn position(&self, host_epoch: Option<[u8; 8]>) -> CommandPosition {
        let first_unanswered = self.pending.keys().next().copied().unwrap_or(self.next);
        CommandPosition {
            run: self.run,
            host_epoch,
            match_id: self.match_id,
            first_unanswered,
            next: self.next,
        }
    }

    /// A bot's command has no id, and the game hears nothing of its result.
    pub fn add(
        &mut self,
        now: Duration,
        id: Option<CommandId>,
        index: TypeIndex,
        bytes: Bytes,
    ) -> Result<ToHost, Refusal> {
        let waiting: usize = self.pending.values().map(|pending| pending.bytes.len()).sum();
        let has_room =
            self.pending.len() < limits::COMMANDS_IN_FLIGHT && waiting < limits::QUEUED_BYTES / 2;
        Refusal::unless(
            has_room && self.pace.take(now),
            "Too many commands at once. Try again in a moment.",
        )?;

        self.pending.insert(self.next, Pending { index, bytes: bytes.clone(), submitted: now, id });
        self.next += 1;
        Ok(ToHost::Command { number: self.next - 1, index, bytes })
    }

    pub fn finish(&mut self, context: &mut Context, number: u64, outcome: CommandOutcome) {
        if let Some(Pending { id: Some(id), submitted, .. }) = self.pending.remove(&number) {
            context.emit(Event::CommandFinished {
                id,
                outcome,
                round_trip: context.now - submitted,
            });
        }
    }

    pub fn finish_all(&mut self, context: &mut Context, results: Vec<(u64, Outcome)>) {
        for (number, outcome) in results {
            self.finish(context, number, outcome.into());
        }
    }

    /// Ends as unknown the commands that the host will neither run nor answer.
    pub fn abandon_before(&mut self, context: &mut Context, number: u64) {
        for lost in self.pending.range(..number).map(|(&lost, _)| lost).collect::<Vec<_>>() {
            self.finish(context, lost, CommandOutcome::Unknown);
        }
    }

    pub fn unanswered(&self) -> Vec<ToHost> {
        let message = |(&number, p): (&u64, &Pending)| ToHost::Command {
            number,
            index: p.index,
            bytes: p.bytes.clone(),
        };
        self.pending.iter().map(message).collect()
    }
}

impl From<Outcome> for CommandOutcome {
    fn from(outcome: Outcome) -> Self {
        outcome.map_or_else(Self::Rejected, |()| Self::Applied)
    }
}
