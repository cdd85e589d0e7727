//! A window that keeps a path full and its queue short: the rate at which bytes have been getting
//! through, times the round trip with no queue, and a little more so that a higher rate is found.
//!
//! Random loss does not shrink it. The idea is BBR's, which allows a whole round trip of queue.

use std::time::{Duration, Instant};

use super::congestion::MINIMUM_WINDOW;

/// The queue that is aimed at, while there is more to send than the path takes.
const QUEUE: Duration = Duration::from_millis(15);
/// The most that is risked while the path shows no queue, to find its rate sooner.
const QUEUE_WHILE_PROBING: Duration = Duration::from_millis(30);
/// A round trip this close to the least shows that the path has room.
const NO_QUEUE: Duration = Duration::from_millis(4);
/// One this far above it shows that the path is slower than it was.
const LONG_QUEUE: Duration = Duration::from_millis(80);
const SHORTEST_ROUND: Duration = Duration::from_millis(40);
const ROUNDS_REMEMBERED: usize = 6;
/// The queue is emptied once in this time, and the least round trip is that of the last two.
const PERIOD: Duration = Duration::from_secs(3);
/// So many acknowledgements in a row that show a queue end the start. One alone may have been held back.
const ACKS_THAT_SHOW_A_QUEUE: u32 = 6;
/// So many busy rounds in a row with no queue show a path with far more room, and it starts again.
const ROUNDS_THAT_SHOW_ROOM: u32 = 3;
/// More loss than this is a full path with no queue to show it.
const MOST_RANDOM_LOSS: f64 = 0.2;

/// About one round trip's acknowledgements.
#[derive(Clone, Copy)]
struct Round {
    began: Instant,
    delivered: u64,
    lost: u64,
    /// Those that came while there was nothing more to send.
    delivered_while_idle: u64,
    least_round_trip: Duration,
}

impl Round {
    fn new(began: Instant) -> Self {
        Self {
            began,
            delivered: 0,
            lost: 0,
            delivered_while_idle: 0,
            least_round_trip: Duration::MAX,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct PathModel {
    round: Round,
    /// In bytes a second, the latest first.
    rates: [f64; ROUNDS_REMEMBERED],
    period_began: Instant,
    rounds_in_period: u32,
    /// Of this period and the last.
    least_round_trips: [Duration; 2],
    wanted_window: u64,
    window: u64,
    /// Until the path has once been full, the window doubles in each round trip.
    is_starting: bool,
    queued_acks: u32,
    rounds_with_room: u32,
}

impl PathModel {
    pub fn new(now: Instant) -> Self {
        Self {
            round: Round::new(now),
            rates: [0.0; ROUNDS_REMEMBERED],
            period_began: now,
            rounds_in_period: u32::MAX,
            least_round_trips: [Duration::MAX; 2],
            wanted_window: 0,
            window: 0,
            is_starting: true,
            queued_acks: 0,
            rounds_with_room: 0,
        }
    }

    pub fn window(&self) -> u64 {
        self.window
    }

    pub fn on_ack(&mut self, round_trip: Duration, bytes: u64, is_idle: bool) {
        // A window that shrank at once would let nothing out for a while, not even the game's packets.
        self.window = self.wanted_window.max(self.window.saturating_sub(bytes * 2 / 3));
        self.round.delivered += bytes;
        self.round.delivered_while_idle += if is_idle { bytes } else { 0 };
        self.round.least_round_trip = self.round.least_round_trip.min(round_trip);

        if self.is_starting && !is_idle {
            let has_queued = round_trip.saturating_sub(self.least_round_trip()) > QUEUE;
            self.queued_acks = if has_queued { self.queued_acks + 1 } else { 0 };
            self.is_starting = self.queued_acks < ACKS_THAT_SHOW_A_QUEUE;
            self.wanted_window = self.wanted_window.max(MINIMUM_WINDOW) + bytes;
        }
    }

    fn least_round_trip(&self) -> Duration {
        self.least_round_trips.into_iter().fold(self.round.least_round_trip, Duration::min)
    }

    pub fn on_loss(&mut self, bytes: u64) {
        self.round.lost += bytes;
    }

    pub fn on_end_acks(&mut self, now: Instant) {
        if now - self.round.began >= self.round.least_round_trip.max(SHORTEST_ROUND) {
            let round = std::mem::replace(&mut self.round, Round::new(now));
            self.end_round(round, now);
        }
    }

    fn end_round(&mut self, round: Round, now: Instant) {
        self.rounds_in_period = self.rounds_in_period.saturating_add(1);
        let [this_period, last_period] = &mut self.least_round_trips;
        *this_period = round.least_round_trip.min(*this_period);
        let least = (*this_period).min(*last_period);
        let queue = round.least_round_trip - least;

        if now - self.period_began >= PERIOD {
            self.least_round_trips = [Duration::MAX, *this_period];
            self.period_began = now;
            self.rounds_in_period = 0;
        }

        let is_losing =
            round.lost as f64 > MOST_RANDOM_LOSS * (round.lost + round.delivered) as f64;
        // What is lost at random needs its place in the window too.
        let lost_at_random = if is_losing || queue > NO_QUEUE { 0 } else { round.lost };
        let rate = (round.delivered + lost_at_random) as f64 / (now - round.began).as_secs_f64();
        let was_idle = round.delivered_while_idle > round.delivered / 2;
        if queue > LONG_QUEUE.max(least) {
            self.rates.fill(rate);
            // An idle link says nothing of the new path's rate.
            self.is_starting = was_idle;
        } else if !was_idle || rate > self.rate() {
            self.rates.rotate_right(1);
            self.rates[0] = rate;
        }

        // An idle link makes no queue of its own, so it is the path that has become longer.
        if was_idle && queue > LONG_QUEUE.max(least) {
            self.least_round_trips = [round.least_round_trip; 2];
        }

        let has_room = !was_idle && !is_losing && queue <= NO_QUEUE;
        self.rounds_with_room = if has_room { self.rounds_with_room + 1 } else { 0 };
        if self.rounds_with_room >= ROUNDS_THAT_SHOW_ROOM && !self.is_starting {
            self.is_starting = true;
            self.queued_acks = 0;
        }

        self.is_starting &= !is_losing || was_idle;
        if self.is_starting && !was_idle {
            return;
        }

        let time_in_flight = match self.rounds_in_period {
            _ if self.is_starting => 2 * least,
            0 if !was_idle && queue > NO_QUEUE => least * 3 / 4,
            _ if is_losing => least,
            // The queue that was emptied is not back yet.
            0..=3 => least + QUEUE,
            _ if queue <= NO_QUEUE => least + (least / 2).clamp(QUEUE, QUEUE_WHILE_PROBING),
            _ => least + QUEUE,
        };
        self.wanted_window = (self.rate() * time_in_flight.as_secs_f64()) as u64;
        self.window = self.window.clamp(self.wanted_window, 2 * self.wanted_window);
    }

    fn rate(&self) -> f64 {
        self.rates.into_iter().fold(0.0, f64::max)
    }
}
