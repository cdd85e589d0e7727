//! One guest's numbered commands, which run once each and in order however they arrive.

use std::{
    collections::{BTreeMap, VecDeque},
    net::SocketAddr,
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Host, HostContext};
use crate::{
    base::{SessionError, error::violation, limits},
    core::context::BEAT,
    game::{Refusal, TypeIndex},
    link::Lane,
    protocol::messages::CommandPosition,
    replication::Outcome,
};

/// Far from the top of the range, whatever a peer says, so that counting on cannot overflow.
const LAST_START: u64 = u64::MAX / 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CommandQueue {
    pub run: [u8; 8],
    /// Where the guest last joined from, for a ban while it is away.
    pub address: SocketAddr,
    /// The number of the guest's first chat line that has not been passed on.
    pub next_chat: u64,
    next: u64,
    /// Copies in datagrams that overtook an earlier command.
    #[serde(skip)]
    early: BTreeMap<u64, (TypeIndex, Bytes)>,
    /// As many as the guest can be waiting for.
    results: VecDeque<(u64, Outcome)>,
    without_a_seat_for: Duration,
}

impl CommandQueue {
    /// Starts after everything that the guest has sent: what became of those is not known here.
    pub fn new(position: CommandPosition, address: SocketAddr) -> Self {
        let next = position.next.min(LAST_START);
        Self {
            run: position.run,
            address,
            next_chat: 0,
            next,
            early: BTreeMap::new(),
            results: VecDeque::new(),
            without_a_seat_for: Duration::ZERO,
        }
    }

    /// Call it on each beat. A guest whose link broke before its word that it had loaded arrived gets no
    /// held seat. But it may have sent commands, and only its queue knows that none of them ran.
    fn outlasts_its_seat(&mut self, reconnect_time: Duration) -> bool {
        self.without_a_seat_for = self.without_a_seat_for.saturating_add(BEAT);
        self.results.is_empty() && self.without_a_seat_for <= reconnect_time
    }

    /// Whether one that came from another host is one that a host could have made.
    pub fn is_sound(&self) -> bool {
        self.next <= LAST_START && self.results.len() <= limits::COMMANDS_IN_FLIGHT
    }

    /// Refuses the commands before `next` that have not run. They were meant for a match that the
    /// guest is no longer in.
    pub fn refuse_before(&mut self, next: u64) {
        let next = next.min(LAST_START);
        self.early.clear();
        self.next = self.next.max(next.saturating_sub(limits::COMMANDS_IN_FLIGHT as u64));
        while self.next < next {
            self.finish_next(Err(Refusal::new("The party's game changed before that was done.")));
        }
    }

    fn finish_next(&mut self, outcome: Outcome) {
        if self.results.len() == limits::COMMANDS_IN_FLIGHT {
            self.results.pop_front();
        }
        self.results.push_back((self.next, outcome));
        self.next += 1;
    }

    /// The first command that has not run, and the results that a returning guest missed.
    pub fn resume(&mut self, first_unanswered: u64) -> (u64, Vec<(u64, Outcome)>) {
        self.early.clear();
        self.without_a_seat_for = Duration::ZERO;
        (
            self.next,
            self.results
                .iter()
                .filter(|(number, _)| *number >= first_unanswered)
                .cloned()
                .collect(),
        )
    }

    pub fn is_new(&self, number: u64) -> bool {
        number >= self.next && !self.early.contains_key(&number)
    }

    /// Takes a command that [is new](Self::is_new).
    pub fn receive(
        &mut self,
        lane: Lane,
        number: u64,
        index: TypeIndex,
        bytes: Bytes,
    ) -> Result<(), SessionError> {
        if bytes.len() > limits::COMMAND_BYTES {
            return Err(violation(format_args!(
                "a command is larger than {} bytes",
                limits::COMMAND_BYTES
            )));
        }

        // A stream keeps order, so only a datagram can be early, and those are small.
        let lead = if lane == Lane::Datagram { limits::COMMANDS_IN_FLIGHT as u64 } else { 0 };
        if number > self.next + lead {
            return Err(violation("a command came out of order"));
        }

        self.early.insert(number, (index, bytes));
        Ok(())
    }

    /// Runs every command whose turn has come.
    pub fn run_due(&mut self, mut run: impl FnMut(u64, TypeIndex, &[u8]) -> Outcome) {
        while let Some((index, bytes)) = self.early.remove(&self.next) {
            let outcome = run(self.next, index, &bytes);
            self.finish_next(outcome);
        }
    }
}

impl Host {
    pub(super) fn expire_command_queues(&mut self, cx: &HostContext) {
        let has_room = self.command_queues.len() <= limits::PENDING_CONNECTIONS;
        self.command_queues.retain(|&key, queue| {
            cx.hosted.party.seats.slot_of(key).is_some()
                || has_room && queue.outlasts_its_seat(cx.context.settings.reconnect_time)
        });
    }
}
