//! The RPG workload: seven sections, edited at 20 Hz, with a fight in the last 30 s of every 100 s.
//! Ids are random `u64`, positions random `f32`, and names varied.

use std::collections::BTreeMap;

use partyline_net::*;
use serde::{Deserialize, Serialize};

pub const TICK_SECONDS: f64 = 0.05;
pub const TEN_MINUTES: u32 = 12_000;
const FOG_WIDTH: i32 = 1024;
const SYLLABLES: [&str; 16] = [
    "ka", "mor", "il", "wen", "dra", "su", "bel", "ot", "ther", "ny", "gar", "ex", "lo", "quin",
    "ash", "ve",
];

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Clone, Serialize, Deserialize)] $item)* };
}

data! {
    struct Member { id: u64, name: String, stats: [i32; 12], items: Vec<(u64, String)>, skills: Vec<(String, u8)>, statuses: Vec<(u8, f32)> }
    struct Party(Vec<Member>);
    struct Item { id: u64, name: String, count: u16, quality: f32 }
    struct Inventory(Vec<Item>);
    struct Quest { id: u64, name: String, stage: u8, objectives: Vec<(String, u8, bool)> }
    struct Quests(Vec<Quest>);
    struct Flags(BTreeMap<String, i32>);
    struct Object { id: u64, kind: u16, position: [f32; 3], facing: f32, state: u8 }
    pub struct Objects(Vec<Object>);
    pub struct Fog(Vec<u8>);
    struct Time { day: u32, seconds: f64, weather: u8, wind: f32, season: u8 }
    pub struct Count(u64);
    pub struct Poke(pub Vec<u8>);
}

impl Command for Poke {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Count>().0 += 1;
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).unwrap()
}

fn name(random: &mut Random, syllables: i32) -> String {
    (0..random.between(syllables - 1, syllables + 1))
        .map(|_| *random.pick(&SYLLABLES).unwrap())
        .collect()
}

fn item(random: &mut Random) -> Item {
    Item {
        id: random.next_u64(),
        name: name(random, 4),
        count: random.below(99) as u16,
        quality: random.fraction() as f32,
    }
}

fn place(random: &mut Random) -> [f32; 3] {
    [(); 3].map(|()| random.fraction() as f32 * 4000.0)
}

fn object(random: &mut Random) -> Object {
    let id = random.next_u64();
    let kind = random.below(400) as u16;
    let position = place(random);
    Object {
        id,
        kind,
        position,
        facing: random.fraction() as f32 * 360.0,
        state: random.below(4) as u8,
    }
}

fn flag(random: &mut Random) -> (String, i32) {
    (format!("{}.{}", name(random, 3), name(random, 4)), random.below(100) as i32)
}

fn sorted<T>(count: usize, new: impl FnMut() -> T, id: fn(&T) -> u64) -> Vec<T> {
    let mut all: Vec<_> = std::iter::repeat_with(new).take(count).collect();
    all.sort_by_key(id);
    all
}

impl Fog {
    fn reveal(&mut self, [x, y]: [i32; 2], radius: i32) {
        let height = self.0.len() as i32 * 8 / FOG_WIDTH;
        let square = (-radius..=radius)
            .flat_map(|down| (-radius..=radius).map(move |across| (across, down)));
        for (across, down) in
            square.filter(|(across, down)| across * across + down * down <= radius * radius)
        {
            let bit = ((y + down).rem_euclid(height) * FOG_WIDTH
                + (x + across).rem_euclid(FOG_WIDTH)) as usize;
            self.0[bit / 8] |= 1 << (bit % 8);
        }
    }

    /// A third of it is explored, along a random walk.
    fn explored(bytes: usize, random: &mut Random) -> Self {
        let mut fog = Self(vec![0; bytes]);
        let mut at = [0, 0];
        while fog.0.iter().map(|byte| byte.count_ones() as usize).sum::<usize>() < bytes * 8 / 3 {
            for _ in 0..200 {
                at = at.map(|part| part + random.between(-14, 14));
                fog.reveal(at, 8);
            }
        }
        fog
    }
}

pub fn game(scale: usize) -> Game {
    declarations(scale).build().unwrap()
}

/// `scale` multiplies the size of every section but the time.
pub fn declarations(scale: usize) -> GameBuilder {
    let random = &mut Random::new(1, "workload");
    let member = |random: &mut Random| Member {
        id: random.next_u64(),
        name: name(random, 3),
        stats: [(); 12].map(|()| random.between(1, 900)),
        items: (0..12).map(|_| (random.next_u64(), name(random, 4))).collect(),
        skills: (0..16).map(|_| (name(random, 4), random.below(5) as u8)).collect(),
        statuses: Vec::new(),
    };

    let quest = |random: &mut Random| Quest {
        id: random.next_u64(),
        name: name(random, 5),
        stage: 0,
        objectives: (0..random.between(1, 3)).map(|_| (name(random, 3), 0, false)).collect(),
    };

    Game::builder("rpg", "1")
        .section(Section::shared("party", Party((0..4 * scale).map(|_| member(random)).collect())))
        .section(Section::shared(
            "inventory",
            Inventory(sorted(300 * scale, || item(random), |item| item.id)),
        ))
        .section(Section::shared(
            "quests",
            Quests((0..120 * scale).map(|_| quest(random)).collect()),
        ))
        .section(Section::shared("flags", Flags((0..800 * scale).map(|_| flag(random)).collect())))
        .section(Section::shared(
            "world",
            Objects(sorted(2000 * scale, || object(random), |object| object.id)),
        ))
        .section(Section::shared("fog", Fog::explored((64 << 10) * scale, random)))
        .section(Section::shared(
            "time",
            Time { day: 1, seconds: 0.0, weather: 0, wind: 0.0, season: 0 },
        ))
        .section(Section::shared("count", Count(0)))
        .command::<Poke>("poke")
}

/// Every section of a world, encoded.
pub fn whole_sections(world: &World) -> [Vec<u8>; 7] {
    [
        encode(world.get::<Party>()),
        encode(world.get::<Inventory>()),
        encode(world.get::<Quests>()),
        encode(world.get::<Flags>()),
        encode(world.get::<Objects>()),
        encode(world.get::<Fog>()),
        encode(world.get::<Time>()),
    ]
}

/// Makes the edits.
pub struct Play {
    random: Random,
    tick: u32,
    /// Each player's place on the map, and their heading.
    walkers: [([f32; 2], f32); 4],
}

impl Play {
    pub fn new() -> Self {
        let mut random = Random::new(2, "edits");
        let walkers = [(); 4].map(|()| {
            (
                [1024.0, 512.0].map(|size| random.fraction() as f32 * size),
                random.fraction() as f32 * 6.0,
            )
        });
        Self { random, tick: 0, walkers }
    }

    fn happens(&mut self, per_second: f64) -> bool {
        self.random.chance(per_second * TICK_SECONDS)
    }

    fn any(&mut self, length: usize) -> usize {
        self.random.below(length as u32) as usize
    }

    pub fn tick(&mut self, world: &mut WorldMut) {
        self.tick += 1;
        let is_fight = self.tick % 2000 >= 1400;
        if self.happens(if is_fight { 3.0 } else { 0.1 }) {
            self.edit_party(world.edit());
        }

        if self.happens(0.3) {
            self.edit_inventory(world.edit());
        }

        if self.happens(0.05) {
            let Quests(quests) = world.edit();
            let at = self.any(quests.len());
            quests[at].stage = quests[at].stage.wrapping_add(1);
            quests[at].objectives[0].2 = true;
        }

        if self.happens(0.15) {
            let Flags(flags) = world.edit();
            let (new, value) = flag(&mut self.random);
            let key = if self.random.chance(0.5) {
                new
            } else {
                flags.keys().nth(self.any(flags.len())).unwrap().clone()
            };
            *flags.entry(key).or_default() += value + 1;
        }

        if self.happens(1.0) {
            self.edit_objects(world.edit());
        }
        if !is_fight && self.happens(2.0) {
            self.explore(world.edit());
        }

        if self.tick.is_multiple_of(20) {
            let time = world.edit::<Time>();
            time.seconds += 1.0;
            time.weather = (self.tick / 3000) as u8;
        }
    }

    fn edit_party(&mut self, Party(members): &mut Party) {
        let at = self.any(members.len());
        members[at].stats[self.any(3)] +=
            self.random.between(1, 40) * if self.random.chance(0.5) { 1 } else { -1 };
        match self.random.below(10) {
            0 => members[at]
                .statuses
                .push((self.random.below(20) as u8, self.random.fraction() as f32)),
            1 => {
                members[at].statuses.pop();
            }
            _ => {}
        }
    }

    fn edit_inventory(&mut self, Inventory(items): &mut Inventory) {
        let at = self.any(items.len());
        let new = item(&mut self.random);
        match self.random.below(10) {
            0..4 => items[at].count += 1,
            4..7 => items.insert(items.partition_point(|item| item.id < new.id), new),
            _ => {
                items.remove(at);
            }
        }
    }

    pub fn edit_objects(&mut self, Objects(objects): &mut Objects) {
        let at = self.any(objects.len());
        let new = object(&mut self.random);
        match self.random.below(10) {
            0..5 => objects[at].state ^= 1,
            5..8 => objects[at].position = new.position,
            8 => objects.insert(objects.partition_point(|object| object.id < new.id), new),
            _ => {
                objects.remove(at);
            }
        }
    }

    pub fn explore(&mut self, fog: &mut Fog) {
        for (at, heading) in &mut self.walkers {
            *heading += self.random.fraction() as f32 - 0.5;
            *at = [at[0] + 2.0 * heading.cos(), at[1] + 2.0 * heading.sin()];
            fog.reveal(at.map(|part| part as i32), 8);
        }
    }
}
