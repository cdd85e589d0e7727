//! What the RPG workload and an idle session cost on the wire, and what a change costs the host.

use std::time::Duration;

use partyline_net::{
    replication::Source,
    sim::Simulation,
    trace::{Cursor, What},
    *,
};

use crate::{
    baselines::{Request, quic},
    table::Row,
    timing::{median, ms_of},
    workload::{self, Fog, Objects, Play, TEN_MINUTES, TICK_SECONDS},
};

const SECONDS: f64 = TEN_MINUTES as f64 * TICK_SECONDS;

/// A host and its guests, some time after they have joined.
pub fn settled(
    sim: &Simulation,
    game: &Game,
    guests: usize,
    link: &str,
) -> (Session, Vec<Session>) {
    let host = sim.machine("Host").launch(game);
    host.emulate(link.parse().unwrap()).and_then(|()| host.host(HostOptions::default())).unwrap();

    let guests: Vec<_> = (0..guests).map(|_| sim.machine("Guest").launch(game)).collect();
    for guest in &guests {
        guest.quick_join(None, None, JoinOptions::default()).unwrap();
    }

    sim.run(15.0);
    assert!(guests.iter().all(|guest| guest.snapshot().state == State::Connected));
    (host, guests)
}

pub fn udp_bytes(session: &Session) -> f64 {
    (session.traffic().sent + session.traffic().received) as f64
}

/// The changes since the last call: each delta, after a byte for its section.
fn deltas(host: &Session, cursor: &mut Cursor) -> Vec<Vec<u8>> {
    let records = std::iter::repeat_with(|| host.read_trace(cursor).records)
        .take_while(|records| !records.is_empty())
        .flatten();
    let delta = |record: trace::Record| match record.what {
        What::Revision(revision) if !revision.is_baseline => {
            Some([&[revision.section.position() as u8], &revision.payload?[..]].concat())
        }
        _ => None,
    };
    records.filter_map(delta).collect()
}

fn over_renet(messages: Vec<Vec<Vec<u8>>>) -> f64 {
    Request::Updates { tick: Duration::from_secs_f64(TICK_SECONDS), messages }
        .run()
        .bytes_both_ways()
}

/// With `times` as many edits on each tick.
fn workload_rows(name: &str, times: usize) -> [Row; 3] {
    let sim = Simulation::new(1);
    let mut play = Play::new();
    let mut cursor = Cursor::default();
    let (host, guests) = settled(&sim, &workload::game(1), 1, "off");
    let before = udp_bytes(&guests[0]);

    let mut ticks = Vec::new();
    for _ in 0..TEN_MINUTES {
        host.change_world(|world| {
            for _ in 0..times {
                play.tick(world);
            }
        })
        .unwrap();
        sim.run(TICK_SECONDS);
        _ = (host.events(), guests[0].events());
        ticks.push(deltas(&host, &mut cursor));
    }

    let ours = (udp_bytes(&guests[0]) - before) / SECONDS;
    let [state, copy] = [&host, &guests[0]]
        .map(|session| workload::whole_sections(&session.snapshot().world.unwrap()));
    assert!(state == copy);
    eprintln!(
        "{name} has {} kB of state, and made {} changes in {} kB of deltas.",
        state.concat().len() / 1000,
        ticks.iter().flatten().count(),
        ticks.concat().concat().len() / 1000
    );

    // A stream needs each delta's length.
    let framed = ticks.iter().map(|deltas| deltas.iter().flat_map(workload::encode).collect());
    let row = || Row::new(format!("{name}, UDP bytes for a guest"), ours, "B/s");
    let [plain, tuned] = quic::Setup::BOTH.map(|setup| {
        row().beside(setup.name(), quic::stream_bytes(framed.clone(), setup) as f64 / SECONDS)
    });
    [plain, tuned, row().beside("renet", over_renet(ticks))]
}

fn idle_row() -> Row {
    let sim = Simulation::new(1);
    let (_host, guests) = settled(&sim, &workload::game(1), 1, "off");
    let before = udp_bytes(&guests[0]);
    sim.run(SECONDS);

    Row::new(
        "Idle session, UDP bytes for a guest",
        (udp_bytes(&guests[0]) - before) / SECONDS,
        "B/s",
    )
    .beside("renet", over_renet(vec![Vec::new(); TEN_MINUTES as usize]))
}

pub fn rows() -> Vec<Row> {
    let workloads =
        [workload_rows("The RPG workload", 1), workload_rows("Ten times its edits", 10)];
    workloads.into_iter().flatten().chain([idle_row()]).collect()
}

fn diff_row<T: Data + Clone>(name: &str, edit: fn(&mut Play, &mut T)) -> Row {
    let mut source = Source::new(&workload::game(1), 1);
    let mut play = Play::new();
    for slot in Slot::all().skip(1) {
        source.add(Player::new(slot, PlayerKey::from_bytes([slot.number(); 32]), "Guest"));
    }

    while source.next_message().is_some() {}
    let change = |_| {
        let (ms, messages) = ms_of(|| {
            source.change(|world| edit(&mut play, world.edit()));
            std::iter::from_fn(|| source.next_message()).count()
        });
        // A step over ground that is explored changes nothing.
        (messages == 3).then_some(ms * 1000.0)
    };

    let ours = median((0..2000).filter_map(change));
    let whole = median((0..200).map(|_| {
        ms_of(|| zstd::bulk::compress(&workload::encode(source.world().get::<T>()), 3)).0 * 1000.0
    }));
    Row::new(format!("Edit, serialise and diff {name} for three guests"), ours, "µs")
        .beside("whole, zstd", whole)
}

pub fn diffing() -> Vec<Row> {
    vec![
        diff_row::<Fog>("the 64 KiB fog", Play::explore),
        diff_row::<Objects>("2,000 objects", Play::edit_objects),
    ]
}
