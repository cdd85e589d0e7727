//! What actors cost: four players and 50 actors that never stop, with and without 10,000 dormant
//! ones. Bytes are UDP payload at one guest's socket, with QUIC's overhead and all else included.

use partyline_net::{sim::Simulation, *};

use crate::{
    baselines::{Body, Figures, Request},
    table::Row,
};

const PLAYERS: usize = 4;
const TICKS: u32 = 60 * TICKS_PER_SECOND;

impl Body {
    fn wander(&mut self, velocity: [i8; 2]) {
        self.velocity = velocity;
        self.facing = (velocity[0] + 15) as u8 / 2;
        for (cm, speed) in self.position.iter_mut().zip(velocity) {
            *cm = (*cm + i16::from(speed)).rem_euclid(4000);
        }
    }
}

impl Place for Body {
    fn position(&self) -> [f32; 3] {
        self.position.map(f32::from)
    }
}

impl Pawn for Body {
    type Input = [i8; 2];

    fn step(&mut self, input: &[i8; 2], _: &mut Step) {
        self.wander(*input);
    }
}

/// Turns about once a second, and is never at rest.
fn next_velocity(random: &mut Random, velocity: [i8; 2]) -> [i8; 2] {
    if random.below(30) > 0 {
        velocity
    } else {
        [0; 2].map(|_| random.between(3, 12) as i8 * if random.chance(0.5) { 1 } else { -1 })
    }
}

struct Wanderer(Random, [i8; 2]);

impl Bot for Wanderer {
    fn play(&mut self, _: &World, _: Slot, controls: &mut Controls) {
        self.1 = next_velocity(&mut self.0, self.1);
        controls.steer(&self.1);
    }
}

pub fn game(roamers: i32, dormant: u32) -> Game {
    let start = move |world: &mut WorldMut| {
        let body = |number: i32| Body {
            position: [number * 71 % 4000, number * 37 % 4000, 0].map(|cm| cm as i16),
            velocity: [5, 5],
            facing: 0,
        };
        for slot in Slot::all() {
            world.spawn("player").with(body(20)).owned_by(Owner::Seat(slot));
        }

        for number in 0..roamers {
            world.spawn("roamer").with(body(number));
        }
        for number in 0..dormant {
            world.spawn("door").with(number);
        }
    };

    let tick = |world: &mut WorldMut| {
        for (id, velocity) in
            world.moving::<Body>().skip(4).map(|(id, body)| (id, body.velocity)).collect::<Vec<_>>()
        {
            let velocity = next_velocity(world.random("roamers"), velocity);
            world.edit_value::<Body>(id).unwrap().wander(velocity);
        }
    };

    Game::builder("bench", "1")
        .actor_value::<Body>("body", Reach::Everyone)
        .actor_value::<u32>("state", Reach::Everyone)
        .actor(ActorKind::pawn::<Body>("player").priority(4.0))
        .actor(ActorKind::moving::<Body>("roamer"))
        .actor(ActorKind::dormant("door"))
        .on_start(start)
        .on_tick(tick)
        .bot(|seed| Wanderer(Random::new(seed, "bot"), [5, 5]))
        .build()
        .unwrap()
}

/// A host and three guests, each with a bot on its seat.
pub fn four_bots(sim: &Simulation, game: &Game, link: &str) -> [Session; 4] {
    let sessions = ["Host", "A", "B", "C"].map(|name| sim.machine(name).launch(game));
    sessions[0].emulate(link.parse().unwrap()).unwrap();
    sessions[0].host(HostOptions::default()).unwrap();
    for guest in &sessions[1..] {
        guest.quick_join(None, None, JoinOptions::default()).unwrap();
    }

    for session in &sessions {
        session.set_bot(true).unwrap();
    }
    sessions
}

fn bodies(session: &Session) -> Vec<Body> {
    session.snapshot().world.unwrap().moving::<Body>().map(|(_, body)| body.clone()).collect()
}

/// Also gives the host's bodies on each tick.
fn measure(link: &str, roamers: i32, dormant: u32) -> (Figures, Vec<Vec<Body>>) {
    let sim = Simulation::new(1);
    let [host, guest, _others @ ..] = &four_bots(&sim, &game(roamers, dormant), link);
    sim.run(15.0);
    assert_eq!(guest.snapshot().world.unwrap().dormant::<u32>().count(), dormant as usize);

    let began = sim.now();
    let before = guest.traffic();
    let mut seen = bodies(guest);
    let mut ticks = Vec::new();
    let mut updates = 0;
    for tick in 1..=TICKS {
        sim.run((began + TICK * tick - sim.now()).as_secs_f64());
        ticks.push(bodies(host));

        // The guest's own pawn is predicted, and so moves on every tick.
        let then = std::mem::replace(&mut seen, bodies(guest));
        updates += seen
            .iter()
            .zip(then)
            .skip(PLAYERS)
            .filter(|(now, then)| now.position != then.position)
            .count();
    }

    let after = guest.traffic();
    let seconds = (sim.now() - began).as_secs_f64();
    let figures = Figures {
        bytes_per_second: [after.received - before.received, after.sent - before.sent]
            .map(|bytes| bytes as f64 / seconds),
        updates_per_second: updates as f64 / f64::from(roamers) / seconds,
        ..Figures::default()
    };
    (figures, ticks)
}

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (roamers, link) in [(50, "off"), (50, "lossy"), (500, "off")] {
        let (ours, bodies) = measure(link, roamers, 0);
        let theirs = Request::Actors { is_lossy: link == "lossy", tick: TICK, bodies }.run();

        let [ours, theirs] = [ours, theirs]
            .map(|it| [it.bytes_per_second[0], it.bytes_per_second[1], it.updates_per_second]);
        let figures = [("to a guest", "B/s"), ("from a guest", "B/s"), ("updates of each", "/s")];
        for ((ours, theirs), (what, unit)) in ours.into_iter().zip(theirs).zip(figures) {
            rows.push(
                Row::new(format!("{roamers} moving actors on `{link}`, {what}"), ours, unit)
                    .beside("bevy_replicon", theirs),
            );
        }
    }

    let [with, without] =
        [10_000, 0].map(|dormant| measure("off", 50, dormant).0.bytes_both_ways());
    rows.push(
        Row::new("50 moving and 10,000 dormant actors, both ways", with, "B/s")
            .beside("none dormant", without),
    );
    rows
}
