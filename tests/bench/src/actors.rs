//! What actors cost: four players and 50 actors that never stop, with and without 10,000 dormant
//! ones. Bytes are UDP payload at one guest's socket, with QUIC's overhead and all else included.

use partyline_net::{sim::Simulation, *};
use serde::{Deserialize, Serialize};

use crate::table::Row;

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

/// Bytes a second to and from a guest, and updates a second of each actor.
fn measure(link: &str, dormant: u32) -> [f64; 3] {
    let sim = Simulation::new(1);
    let sessions = four_bots(&sim, &game(ROAMERS, dormant), link);
    sim.run(15.0);
    let arrived = sessions[1].snapshot().world.unwrap().dormant::<u32>().count();
    assert_eq!(arrived, dormant as usize);

    let positions = || {
        let world = sessions[1].snapshot().world.unwrap();
        world.moving::<Body>().skip(4).map(|(_, body)| body.position).collect::<Vec<_>>()
    };

    let before = sessions[1].traffic();
    let mut seen = positions();
    let mut updates = 0;
    for _ in 0..SECONDS * 50 {
        sim.run(0.02);
        let now = positions();
        updates += now.iter().zip(&seen).filter(|(now, then)| now != then).count();
        seen = now;
    }

    let after = sessions[1].traffic();
    let seconds = f64::from(SECONDS);
    let [down, up] = [after.received - before.received, after.sent - before.sent]
        .map(|bytes| bytes as f64 / seconds);
    [down, up, updates as f64 / f64::from(ROAMERS) / seconds]
}

pub fn rows() -> Vec<Row> {
    let figures = [("to a guest", "B/s"), ("from a guest", "B/s"), ("updates of each", "/s")];
    let on = |link| {
        let pairs = measure(link, 10_000).into_iter().zip(measure(link, 0)).zip(figures);
        pairs.map(move |((with, without), (what, unit))| {
            Row::new(format!("50 moving and 10,000 dormant actors on `{link}`, {what}"), with, unit)
                .beside("no dormant", without)
        })
    };
    ["off", "lossy"].into_iter().flat_map(on).collect()
}
