//! A farm game with six mistakes that can each be planted or mended.

use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mistake {
    /// The animals' headings jitter.
    Jitter,
    /// A timer counts down in a section.
    Timer,
    /// The pointer is sent every frame.
    Aim,
    /// The prices come in another order after each sale.
    Shuffle,
    /// Each harvest carries the player's token.
    Token,
    /// The terrain is sent, and not built from its seed.
    Terrain,
}

pub const MISTAKES: [Mistake; 6] = [
    Mistake::Jitter,
    Mistake::Timer,
    Mistake::Aim,
    Mistake::Shuffle,
    Mistake::Token,
    Mistake::Terrain,
];

#[derive(Clone, Default, Serialize, Deserialize)]
struct Animal {
    name: String,
    heading: f32,
    hunger: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Farm {
    animals: Vec<Animal>,
    /// Idle data, a hundred times the size of what changes.
    fences: Vec<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Clock {
    day: u16,
    ticks_left: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Market {
    prices: Vec<(String, u32)>,
    ledger: Vec<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Terrain {
    seed: u64,
    tiles: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Harvest {
    plot: u8,
    token: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Aim(u16, u16);

#[derive(Clone, Serialize, Deserialize)]
struct Harvested {
    plot: u8,
}

impl Command for Harvest {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.send_to_all(&Harvested { plot: self.plot });
    }
}

impl Command for Aim {
    fn apply(self, _: &mut WorldMut, _: Sender) {}
}

fn tick(world: &mut WorldMut, mistakes: &[Mistake]) {
    let tick = world.tick();
    let mut random = Random::new(tick.into(), "tick");
    if mistakes.contains(&Mistake::Timer) {
        world.edit::<Clock>().ticks_left = 1_000_000 - tick;
    }
    if tick.is_multiple_of(300) {
        world.edit::<Clock>().day += 1;
    }

    if mistakes.contains(&Mistake::Jitter) && tick.is_multiple_of(3) {
        for (animal, number) in world.edit::<Farm>().animals.iter_mut().zip(1_u8..) {
            animal.heading = f32::from(number) / 20.0 + random.fraction() as f32 * 1e-3;
        }
    }
    if tick.is_multiple_of(45) {
        world.edit::<Farm>().animals[random.below(100) as usize].hunger += 1;
    }

    if tick.is_multiple_of(30) {
        let prices = &mut world.edit::<Market>().prices;
        prices[0].1 += 1;
        if mistakes.contains(&Mistake::Shuffle) {
            prices.sort_by_cached_key(|_| random.next_u64());
        }
    }
}

fn game(mistakes: &[Mistake]) -> Game {
    let animal = |number| Animal { name: format!("cow {number}"), ..Animal::default() };
    let farm = Farm {
        animals: (0..100).map(animal).collect(),
        fences: (0..10_000).map(|post| post % 500).collect(),
    };
    let price = |number| (format!("{:x?}", noise(number, 4)), 100 + number as u32);
    let market = Market { prices: (0..60).map(price).collect(), ledger: vec![0; 50_000] };
    let tiles = if mistakes.contains(&Mistake::Terrain) { noise(7, 200_000) } else { Vec::new() };
    let planted = mistakes.to_vec();

    Game::builder("farm", "1")
        .section(Section::shared("farm", farm))
        .section(Section::shared("clock", Clock::default()))
        .section(Section::shared("market", market))
        .section(Section::shared("terrain", Terrain { seed: 7, tiles }))
        .command::<Harvest>("harvest")
        .command::<Aim>("aim")
        .event::<Harvested>("harvested")
        .on_tick(move |world| tick(world, &planted))
        .build()
        .unwrap()
}

pub struct Farmers {
    pub party: Party,
    mistakes: Vec<Mistake>,
    guests: usize,
}

impl Farmers {
    pub fn new(mistakes: &[Mistake], links: &str, guests: &[&str]) -> Self {
        Self {
            party: Party::playing(game(mistakes), links, guests),
            mistakes: mistakes.into(),
            guests: guests.len(),
        }
    }

    /// Each guest has 25 frames a second, and harvests on every tenth.
    pub fn play(&self, seconds: u16) -> Model {
        let token = if self.mistakes.contains(&Mistake::Token) {
            "3f9c1b7e-52d4-4a0e-9b61-c8d27f0a4e15"
        } else {
            ""
        };
        for frame in 0..seconds * 25 {
            for guest in &self.party.sessions[1..=self.guests] {
                if self.mistakes.contains(&Mistake::Aim) || frame % 25 == 3 {
                    guest.submit(&Aim(frame, frame / 2));
                }
                if frame % 10 == 5 {
                    guest.submit(&Harvest { plot: frame as u8, token: token.into() });
                }
                guest.events();
            }
            self.party.sim.run(0.039);
        }
        model_of(self.party.host())
    }
}
