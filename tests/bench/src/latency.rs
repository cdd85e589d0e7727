//! How long a command takes, from a guest's submit to its result.

use std::time::{Duration, Instant};

use partyline_net::{sim::Simulation, *};

use crate::{
    bandwidth::settled,
    baselines::{Commands, Figures, Request, quic},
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
            guest.submit(&Poke(vec![0; 8]));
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
    Row::new("Command round trip on loopback, median", ours, "ms").beside("QUIC stream", theirs)
}

fn over_partyline(Commands { seed, count, bytes, pace, .. }: Commands) -> Figures {
    let sim = Simulation::new(seed);
    let (host, guests) = settled(&sim, &workload::game(1), 1, "lossy");
    let before = guests[0].traffic();
    let mut round_trips_ms = Vec::new();
    for _ in 0..count {
        guests[0].submit(&Poke(vec![0; bytes]));
        sim.run(pace.as_secs_f64());
        round_trips_ms.extend(round_trips(&guests[0]));
        host.events();
    }

    let after = guests[0].traffic();
    sim.run(10.0);
    round_trips_ms.extend(round_trips(&guests[0]));
    assert_eq!(round_trips_ms.len(), count);

    let seconds = pace.as_secs_f64() * count as f64;
    let bytes_per_second = [after.received - before.received, after.sent - before.sent]
        .map(|bytes| bytes as f64 / seconds);
    Figures { bytes_per_second, round_trips_ms, ..Figures::default() }
}

/// The p99 of all the seeds' commands together, and the mean of their bytes a second.
fn over_ten_seeds(bytes: usize, run: impl Fn(Commands) -> Figures) -> [f64; 2] {
    let commands = |seed| Commands { seed, count: 3000, bytes, pace: PACE, resend_time: None };
    let runs: Vec<_> = (1..=10).map(commands).map(run).collect();
    let mut times: Vec<_> = runs.iter().flat_map(|run| run.round_trips_ms.clone()).collect();
    [
        percentile(&mut times, 99),
        runs.iter().map(Figures::bytes_both_ways).sum::<f64>() / runs.len() as f64,
    ]
}

pub fn commands() -> Vec<Row> {
    type Peer = (&'static str, fn(Commands) -> Figures);
    let peers: [Peer; 3] = [
        ("plain quinn", quic::lossy_commands),
        ("renet", |commands| Request::Commands(commands).run()),
        ("renet, resending on every frame", |commands| {
            Request::Commands(Commands { resend_time: Some(Duration::from_millis(16)), ..commands })
                .run()
        }),
    ];

    let mut rows = vec![on_loopback()];
    for bytes in [8, 80] {
        let [p99, rate] = over_ten_seeds(bytes, over_partyline);
        for (name, run) in peers {
            let [their_p99, their_rate] = over_ten_seeds(bytes, run);
            rows.push(
                Row::new(format!("Commands of {bytes} bytes on `lossy`, p99"), p99, "ms")
                    .beside(name, their_p99),
            );
            rows.push(Row::new("Their bytes, both ways", rate, "B/s").beside(name, their_rate));
        }
    }
    rows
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
            guest.submit(&Poke(vec![0; 8]));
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
            .beside("no observers", p99_with(0)),
    ]
}
