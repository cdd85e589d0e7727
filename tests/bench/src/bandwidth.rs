//! What the RPG workload and an idle session cost on the wire, and what a change costs the host.

use partyline_net::{
    replication::Source,
    sim::Simulation,
    trace::{Cursor, What},
    *,
};

use crate::{
    baselines::{quic, renet},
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

fn udp_bytes(session: &Session) -> f64 {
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

/// Each tick's changed sections, whole and compressed, each after its number and its length.
fn whole_messages() -> impl Iterator<Item = Vec<u8>> {
    let mut source = Source::new(&workload::game(1), 1);
    let mut play = Play::new();
    let mut before = workload::whole_sections(source.world());
    (0..TEN_MINUTES).map(move |_| {
        source.change(|world| play.tick(world));
        let after = workload::whole_sections(source.world());
        let changed =
            (0u8..).zip(&after).filter(|(number, bytes)| before[usize::from(*number)] != **bytes);
        let messages = changed
            .flat_map(|(number, bytes)| {
                workload::encode(&(number, zstd::bulk::compress(bytes, 3).unwrap()))
            })
            .collect();

        before = after;
        messages
    })
}

pub fn rows() -> Vec<Row> {
    let sim = Simulation::new(1);
    let mut play = Play::new();
    let mut cursor = Cursor::default();
    let (host, guests) = settled(&sim, &workload::game(1), 1, "off");
    let state = workload::whole_sections(&host.snapshot().world.unwrap()).concat().len();
    let before = udp_bytes(&guests[0]);

    let tick = |_| {
        host.change_world(|world| play.tick(world)).unwrap();
        sim.run(TICK_SECONDS);
        _ = (host.events(), guests[0].events());
        deltas(&host, &mut cursor)
    };
    let ticks: Vec<_> = (0..TEN_MINUTES).map(tick).collect();
    let ours = (udp_bytes(&guests[0]) - before) / SECONDS;
    let [theirs, copy] = [&host, &guests[0]]
        .map(|session| workload::whole_sections(&session.snapshot().world.unwrap()));
    assert!(theirs == copy);

    sim.run(15.0);
    let before = udp_bytes(&guests[0]);
    sim.run(SECONDS);

    let idle = (udp_bytes(&guests[0]) - before) / SECONDS;
    let idle_renet = renet::bytes((0..TEN_MINUTES).map(|_| Vec::new())) as f64 / SECONDS;
    let changes = ticks.iter().flatten().count();
    let row = || Row::new("RPG workload, UDP bytes for a guest", ours, "B/s");

    eprintln!(
        "The workload has {} KB of state, and made {changes} changes in {} KB of deltas.",
        state / 1000,
        ticks.concat().concat().len() / 1000
    );

    vec![
        row()
            .beside("whole sections", quic::stream_bytes(whole_messages()) as f64 / SECONDS)
            .times_fewer(150.0),
        row().beside("renet", renet::bytes(ticks.into_iter()) as f64 / SECONDS).times_fewer(2.5),
        Row::new("Idle session, UDP bytes for a guest", idle, "B/s")
            .beside("renet", idle_renet)
            .at_most(100.0),
    ]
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
        .at_most(150.0)
}

pub fn diffing() -> Vec<Row> {
    vec![
        diff_row::<Fog>("the 64 KB fog", Play::explore),
        diff_row::<Objects>("2,000 objects", Play::edit_objects),
    ]
}
