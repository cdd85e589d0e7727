//! The emulator's own accuracy, on a pretend clock.

use super::*;
use crate::{base::Slot, link::emulation_plan::Plan};

const PACKETS: u32 = 100_000;

fn route(port: u16) -> Route {
    Route::to(([192, 0, 2, 1], port).into())
}

/// Sends a numbered 100-byte packet each millisecond. Gives each arrival's number and delay in ms.
fn arrivals(spec: &str, seed: u64) -> Vec<(u32, f64)> {
    let mut plan = Plan::default();
    plan.set(spec.parse().unwrap(), Duration::ZERO);

    let mut emulator = Emulator::new(plan.for_links([]), seed);
    let mut arrived = Vec::new();
    for number in 0..PACKETS + 2000 {
        let now = Duration::from_millis(number.into());
        while let Some(due) = emulator.next_due().filter(|due| *due <= now) {
            let sent = u32::from_le_bytes(
                *emulator.pop_due(|| now).unwrap().packet.first_chunk().unwrap(),
            );
            arrived.push((sent, due.as_secs_f64() * 1000.0 - f64::from(sent)));
        }

        let packet = [&number.to_le_bytes()[..], &[0; 96]].concat();
        if number < PACKETS && !emulator.take(|| now, Direction::Sent, route(1), &packet) {
            arrived.push((number, 0.0));
        }
    }
    arrived
}

fn percent(count: usize) -> f64 {
    100.0 * count as f64 / f64::from(PACKETS)
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

#[test]
fn off_takes_no_packet_and_reads_no_clock() {
    let mut plan = Plan::default();
    plan.set("bad".parse().unwrap(), Duration::ZERO);
    plan.set("rtt=0,loss=0".parse().unwrap(), Duration::ZERO);
    let mut emulator = Emulator::new(plan.for_links([]), 1);
    assert!(!emulator.take(|| unreachable!(), Direction::Sent, route(1), &[0]));
    assert!(emulator.pop_due(|| unreachable!()).is_none());
}

#[test]
fn each_direction_gets_half_the_round_trip_unless_one_is_named() {
    for (_, delay) in &arrivals("rtt=150", 1) {
        assert_near(*delay, 75.0, 0.001);
    }
    for (_, delay) in &arrivals("rtt=150,dir=out", 1) {
        assert_near(*delay, 150.0, 0.001);
    }
    assert!(arrivals("rtt=150,dir=in", 1).iter().all(|(_, delay)| *delay == 0.0));
}

#[test]
fn jitter_fills_its_range_keeps_the_mean_and_reorders_nothing() {
    let arrived = arrivals("rtt=300,jitter=100", 1);
    assert!(arrived.is_sorted_by_key(|(number, _)| *number));
    let delays = || arrived.iter().map(|(_, delay)| *delay);
    assert_near(delays().sum::<f64>() / f64::from(PACKETS), 150.0, 4.0);
    assert_near(delays().fold(f64::MAX, f64::min), 101.5, 1.5);
    assert_near(delays().fold(0.0, f64::max), 198.5, 1.5);
}

#[test]
fn loss_has_its_share_and_its_burst_length() {
    for (spec, burst) in [("loss=5", 1.05), ("loss=5,burst=4", 4.0)] {
        let arrived = arrivals(spec, 1);
        let lost = PACKETS as usize - arrived.len();
        let gaps = arrived.windows(2).filter(|pair| pair[1].0 != pair[0].0 + 1).count();
        assert_near(percent(lost), 5.0, 0.4);
        assert_near(lost as f64 / gaps as f64, burst, burst * 0.08);
    }
}

#[test]
fn duplication_and_reordering_have_their_shares() {
    assert_near(percent(arrivals("dup=3", 1).len()), 103.0, 0.2);
    let arrived = arrivals("reorder=2", 1);
    assert_eq!(arrived.len(), PACKETS as usize);
    assert_near(percent(arrived.iter().filter(|(_, delay)| *delay >= 20.0).count()), 2.0, 0.2);
    assert!(!arrived.is_sorted_by_key(|(number, _)| *number));
}

#[test]
fn a_cap_lets_its_rate_through_with_a_bounded_queue() {
    let arrived = arrivals("rate=400", 1);
    assert_near(arrived.len() as f64 * 0.8 / 100.0, 400.0, 3.0);
    assert_near(arrived.last().unwrap().1, 500.0, 5.0);
}

#[test]
fn spikes_stall_and_cuts_end() {
    let arrived = arrivals("spike=200,every=10", 1);
    assert_near(percent(arrived.iter().filter(|(_, delay)| *delay > 0.0).count()), 2.0, 0.02);
    assert_near(arrived[10_050].1, 150.0, 0.01);
    assert_eq!(arrivals("cut=2.5", 1)[0].0, 2500);
    assert_eq!(arrivals("cut", 1), []);
}

#[test]
fn a_seed_repeats_the_run() {
    assert_eq!(arrivals("bad", 7), arrivals("bad", 7));
    assert_ne!(arrivals("bad", 7), arrivals("bad", 8));
    assert_eq!(arrivals("bad,seed=3", 7), arrivals("bad,seed=3", 8));
}

#[test]
fn a_later_rule_overrides_only_the_peer_and_direction_that_it_names() {
    let mut plan = Plan::default();
    for spec in &["lossy", "off,peer=1,dir=in"] {
        plan.set(spec.parse().unwrap(), Duration::ZERO);
    }

    let rules = plan.for_links([
        (Slot::new(1).unwrap(), route(1).remote),
        (Slot::new(2).unwrap(), route(2).remote),
    ]);
    let impaired = |port, direction| rules.get(route(port).remote, direction).is_some();

    assert_eq!(
        [
            impaired(1, Direction::Received),
            impaired(1, Direction::Sent),
            impaired(2, Direction::Received)
        ],
        [false, true, true]
    );
}
