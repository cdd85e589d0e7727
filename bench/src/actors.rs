//! What actors cost: four players and 50 actors that never stop, with and without 10,000 dormant
//! ones. Bytes are UDP payload at one guest's socket, with QUIC's overhead and all else included.

#![allow(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "a benchmark may fail, and is timed"
)]

use std::time::Instant;

use partyline_net::{sim::Simulation, *};
use serde::{Deserialize, Serialize};

const ROAMERS: i32 = 50;
const SECONDS: u32 = 60;

#[derive(Clone, Serialize, Deserialize)]
struct Body {
    position: [i16; 3],
    velocity: [i8; 2],
    facing: u8,
}

impl Body {
    fn wander(&mut self, velocity: [i8; 2]) {
        (self.velocity, self.facing) = (velocity, (velocity[0] + 15) as u8 / 2);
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

fn game(dormant: u32) -> Game {
    let start = move |world: &mut WorldMut| {
        let body = |number: i32| Body {
            position: [number * 71, number * 37, 0].map(|cm| cm as i16),
            velocity: [5, 5],
            facing: 0,
        };
        Slot::all()
            .for_each(|slot| _ = world.spawn("player").with(body(20)).owned_by(Owner::Seat(slot)));
        (0..ROAMERS).for_each(|number| _ = world.spawn("roamer").with(body(number)));
        (0..dormant).for_each(|number| _ = world.spawn("door").with(number));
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

fn measure(link: &str, dormant: u32) {
    let (game, sim) = (game(dormant), Simulation::new(1));
    let sessions = ["Host", "A", "B", "C"].map(|name| sim.machine(name).launch(&game));
    sessions[0].emulate(link.parse().unwrap()).unwrap();
    sessions[0].host(HostOptions::default()).unwrap();
    sessions[1..]
        .iter()
        .for_each(|guest| guest.quick_join(None, None, JoinOptions::default()).unwrap());
    sessions.iter().for_each(|session| session.set_bot(true).unwrap());
    sim.run(15.0);
    let arrived = sessions[1].snapshot().world.unwrap().dormant::<u32>().count();
    assert_eq!(arrived, dormant as usize);

    let positions = || {
        let world = sessions[1].snapshot().world.unwrap();
        world.moving::<Body>().skip(4).map(|(_, body)| body.position).collect::<Vec<_>>()
    };
    let (before, mut seen, mut updates, mut seconds_busy) =
        (sessions[1].traffic(), positions(), 0, 0.0);
    for _ in 0..SECONDS * 50 {
        let began = Instant::now();
        sim.run(0.02);
        seconds_busy += began.elapsed().as_secs_f64();
        let now = positions();
        updates += now.iter().zip(&seen).filter(|(now, then)| now != then).count();
        seen = now;
    }
    let (after, seconds) = (sessions[1].traffic(), f64::from(SECONDS));
    let [down, up] = [after.received - before.received, after.sent - before.sent]
        .map(|bytes| bytes as f64 / seconds);
    let (rate, micros) = (
        updates as f64 / f64::from(ROAMERS) / seconds,
        seconds_busy * 1e6 / seconds / f64::from(TICKS_PER_SECOND),
    );
    println!("{link:<6} {dormant:>8} {down:>14.0} {up:>16.0} {rate:>20.1} {micros:>28.0}");
}

fn main() {
    println!(
        "link    dormant   to guest B/s   from guest B/s   updates/s an actor   µs a tick, all 4 machines"
    );
    for link in ["off", "lossy"] {
        [0, 10_000].into_iter().for_each(|dormant| measure(link, dormant));
    }
}
