//! How long a command takes, from a guest's submit to its result.

use std::time::{Duration, Instant};

use partyline_net::{sim::Simulation, *};

use crate::{
    bandwidth::settled,
    baselines::quic,
    loopback,
    table::Row,
    timing::{median, ms, ms_of, percentile},
    workload::{self, Play, Poke},
};

const PACE: Duration = Duration::from_millis(33);
const OBSERVED_FOR: Duration = Duration::from_secs(40);

fn round_trips(guest: &Session) -> impl Iterator<Item = f64> + use<> {
    guest.events().into_iter().filter_map(|event| {
        if let Event::CommandFinished { round_trip, .. } = event {
            Some(ms(round_trip))
        } else {
            None
        }
    })
}

/// The two take turns in short rounds, so that both meet the same state of the machine.
fn on_loopback() -> Row {
    let game = workload::game(1);
    let plain = quic::Loopback::new(&[0]);
    let (_host, invite) = loopback::host(&game);
    let guest = loopback::guest(&game, &invite);
    let mut stream = plain.open_echo();
    let mut times = [Vec::new(), Vec::new()];

    let command = |_| {
        std::thread::sleep(PACE);
        let (ms, ()) = ms_of(|| {
            guest.submit(&Poke([0; 8]));
            loopback::next(&guest, |event| {
                matches!(event, Event::CommandFinished { .. }).then_some(())
            });
        });
        ms
    };

    for _ in 0..10 {
        times[0].extend((0..30).map(command));
        times[1].extend((0..30).map(|_| plain.echo_ms(&mut stream, PACE)));
    }

    let [ours, theirs] = times.map(median);
    Row::new("Command round trip on loopback, median", ours, "ms")
        .beside("QUIC stream", theirs)
        .at_most_times(2.0)
}

fn on_lossy() -> Row {
    const COUNT: u32 = 18_000;
    let sim = Simulation::new(1);
    let mut times = Vec::new();
    let (host, guests) = settled(&sim, &workload::game(1), 1, "lossy");
    for _ in 0..COUNT {
        guests[0].submit(&Poke([0; 8]));
        sim.run(PACE.as_secs_f64());
        times.extend(round_trips(&guests[0]));
        host.events();
    }

    sim.run(10.0);
    times.extend(round_trips(&guests[0]));
    assert_eq!(times.len(), COUNT as usize);

    let [ours, theirs] =
        [times, quic::lossy_echoes_ms(COUNT, PACE)].map(|mut times| percentile(&mut times, 99));
    Row::new("Command round trip on `lossy`, p99", ours, "ms")
        .beside("QUIC stream", theirs)
        .at_most_times(0.45)
}

pub fn commands() -> Vec<Row> {
    vec![on_loopback(), on_lossy()]
}

fn records_of(observer: &Session) -> usize {
    let mut cursor = trace::Cursor::default();
    std::iter::repeat_with(|| observer.read_trace(&mut cursor).records.len())
        .take_while(|count| *count > 0)
        .sum()
}

/// On the wall clock, since what observers could cost is the host's time.
fn p99_with(observers: usize) -> f64 {
    let game = workload::game(1);
    let mut play = Play::new();
    let mut times = Vec::new();
    let (host, invite) = loopback::host(&game);
    host.emulate("average".parse().unwrap()).unwrap();

    let guests = [(); 3].map(|()| loopback::guest(&game, &invite));
    let observers: Vec<_> = (0..observers).map(|_| loopback::session(&game)).collect();
    for observer in &observers {
        loopback::enter(observer, &invite, JoinOptions::observer());
    }

    // Enough for its link to stay up, but not for the feed, which piles up on the host.
    for stalled in observers.iter().take(1) {
        stalled.emulate("rate=4,dir=in".parse().unwrap()).unwrap();
    }

    let began = Instant::now();
    for step in (0..).take_while(|_| began.elapsed() < OBSERVED_FOR) {
        // Two of every three steps make 20 ticks a second.
        if step % 3 != 0 {
            host.change_world(|world| play.tick(world)).unwrap();
        }
        for guest in &guests {
            guest.submit(&Poke([0; 8]));
        }

        times.extend(guests.iter().flat_map(round_trips));
        for session in observers.iter().chain([&host]) {
            session.events();
        }
        std::thread::sleep((PACE * (step + 1)).saturating_sub(began.elapsed()));
    }

    assert_eq!(host.snapshot().lobby.unwrap().observers.len(), observers.len());
    if let [stalled, .., other] = &observers[..] {
        assert!(records_of(stalled) * 2 < records_of(other), "the first observer did not stall");
    }

    for session in observers.iter().chain(&guests) {
        session.leave();
    }
    percentile(&mut times, 99)
}

pub fn observers() -> Vec<Row> {
    vec![
        Row::new("Command p99 on `average`, eight observers, one stalled", p99_with(8), "ms")
            .beside("no observers", p99_with(0))
            .at_most_times(1.1),
    ]
}
