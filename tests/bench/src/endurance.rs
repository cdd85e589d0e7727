//! The heap of a party that plays for many hours.

use partyline_net::{
    Event, Random, Session, Settings, State,
    sim::{self, Simulation},
    trace::{Cursor, Mark, What},
};

use crate::table::Row;

fn is_at_its_cap(session: &Session) -> bool {
    let mut cursor = Cursor::default();
    let batches = std::iter::repeat_with(|| session.read_trace(&mut cursor).records);
    let mut records = batches.take_while(|records| !records.is_empty()).flatten();
    records.any(|record| matches!(record.what, What::Mark { mark: Mark::Thinned, .. }))
}

/// Four bots on `bad`, with a link cut every 40 s. No machine is ever restarted, since that would free
/// whatever it had leaked.
struct Marathon {
    sim: Simulation,
    /// The host is the first.
    machines: [Session; 4],
    random: Random,
    reconnects: u32,
}

impl Marathon {
    fn start() -> Self {
        let sim = Simulation::new(1);
        let machines =
            ["Host", "A", "B", "C"].map(|name| sim.machine(name).launch(&partyline_game::game()));
        let [host, guests @ ..] = &machines;
        host.emulate("bad".parse().unwrap()).and_then(|()| host.host(Default::default())).unwrap();
        sim.run(1.0);

        let invite = host.snapshot().online.hosting.unwrap().invite;
        for guest in guests {
            guest.join((&invite).into(), Default::default()).unwrap();
        }
        for machine in &machines {
            machine.set_bot(true).unwrap();
        }
        Self { sim, machines, random: Random::new(1, "cuts"), reconnects: 0 }
    }

    fn play_an_hour(&mut self) {
        for second in 0..3600 {
            if second % 40 == 20 {
                let (peer, seconds) = (self.random.between(1, 3), self.random.between(1, 20));
                let cut = format!("bad,peer={peer},cut={seconds}");
                self.machines[0].emulate(cut.parse().unwrap()).unwrap();
            }

            self.sim.run(1.0);
            for machine in &self.machines {
                for event in machine.events() {
                    match event {
                        Event::LoadMap(_) => machine.map_loaded(),
                        Event::State(State::Reconnecting) => self.reconnects += 1,
                        Event::Error(error) => panic!("a bot was thrown out: {error}"),
                        _ => {}
                    }
                }
            }
        }

        for snapshot in self.machines.iter().map(Session::snapshot) {
            assert!(snapshot.world.is_some() && snapshot.bot_playing);
        }
    }
}

/// It goes on until some hours after every trace has reached its cap.
pub fn whole_heap() -> Vec<Row> {
    const HOURS_AT_THE_CAPS: usize = 18;
    const MOST_HOURS: usize = 48;

    let mut started = None;
    let mut held = allocation_counter::measure(|| started = Some(Marathon::start())).bytes_current;
    let mut marathon = started.unwrap();

    let caps = marathon.machines.len() as f64 * Settings::new("").trace_bytes as f64 / 1e6;
    let mut rows = Vec::new();
    let mut hours_at_the_caps = 0;
    for hour in 1..=MOST_HOURS {
        let heap = allocation_counter::measure(|| marathon.play_an_hour());
        let peak = (held + heap.bytes_max as i64) as f64 / 1e6;
        held += heap.bytes_current;

        let mut full = 0;
        let count = || full = marathon.machines.iter().filter(|it| is_at_its_cap(it)).count();
        held += allocation_counter::measure(count).bytes_current;
        let name = format!("Peak heap in hour {hour}, with {full} of 4 traces at their caps");
        eprintln!("{name}: {peak:.1} MB");
        rows.push(Row::new(name, peak, "MB").beside("the caps", caps));

        hours_at_the_caps += usize::from(full == marathon.machines.len());
        if hours_at_the_caps > HOURS_AT_THE_CAPS {
            break;
        }
    }

    eprintln!("The guests reconnected {} times.", marathon.reconnects);
    rows
}

/// A full trace rises and falls by megabytes, which would hide a slow leak. So this plays the same
/// session, and empties the traces before each reading.
pub fn heap_outside_traces() -> Vec<Row> {
    const HOURS: usize = 16;

    let mut started = None;
    let mut held = allocation_counter::measure(|| started = Some(Marathon::start())).bytes_current;
    let mut marathon = started.unwrap();

    let mut rows = Vec::new();
    for hour in 1..=HOURS {
        let heap = allocation_counter::measure(|| {
            marathon.play_an_hour();
            for machine in &marathon.machines {
                sim::empty_trace(machine);
            }
        });
        held += heap.bytes_current;

        let name = format!("Heap outside the traces after hour {hour}");
        let kilobytes = held as f64 / 1e3;
        eprintln!("{name}: {kilobytes:.0} kB");
        rows.push(Row::new(name, kilobytes, "kB"));
    }
    rows
}
