//! A small game with things that can go wrong in it, and a party that plays it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

pub use partyline_inspector::model::*;
pub use partyline_net::{
    sim::{Machine, Simulation},
    trace::{Direction, Peer},
    *,
};
use serde::{Deserialize, Serialize};

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Clone, Default, Serialize, Deserialize)] $item)* };
}

data! {
    pub struct Purse { pub coins: u32, pub payers: BTreeMap<String, u32> }
    pub struct Bulk(pub Vec<u8>);
    pub struct Shelf(pub Vec<String>);
    pub struct Sly(pub Arc<Mutex<u8>>);
    pub struct Pay { pub coins: u32, pub payer: String }
    pub struct Thanks { pub coins: u32 }
}

impl Command for Pay {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Refusal::unless(self.coins != 13, "Thirteen is unlucky.")
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        let purse = world.edit::<Purse>();
        purse.coins += self.coins;
        *purse.payers.entry(self.payer).or_default() += self.coins;
        world.send_to_all(&Thanks { coins: self.coins });
    }
}

pub fn pay(coins: u32) -> Pay {
    Pay { coins, payer: "Bo".into() }
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut random = Random::new(seed, "noise");
    (0..length).map(|_| random.below(256) as u8).collect()
}

pub fn player(slot: u8) -> Peer {
    Peer::Player(Slot::new(slot).unwrap())
}

pub fn row(table: &Table, name: &str) -> Sums {
    table.rows.iter().find(|row| row.name == name).map(|row| row.sums).unwrap_or_default()
}

pub fn model_of(session: &Session) -> Model {
    let mut model = Model::default();
    model.follow(session, |_, _| {});
    model
}

/// A guest and an observer on `lossy` watch a battle of 25 events, in another crate's test game.
pub const FORMAT_1: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../net/tests/sessions/format-1.plcap");

pub fn test_game() -> GameBuilder {
    Game::builder("test", "1")
        .section(Section::shared("purse", Purse::default()))
        .section(Section::shared("bulk", Bulk::default()))
        .section(Section::shared("shelf", Shelf::default()))
        .section(Section::shared("sly", Sly::default()))
        .command::<Pay>("pay")
        .event::<Thanks>("thanks")
}

/// A host, and guests in the order of their slots.
pub struct Party {
    pub sessions: Vec<Session>,
    pub machines: Vec<Machine>,
    pub sim: Simulation,
    game: Game,
}

impl Party {
    pub fn new(links: &str, guests: &[&str]) -> Self {
        Self::playing(test_game().build().unwrap(), links, guests)
    }

    pub fn playing(game: Game, links: &str, guests: &[&str]) -> Self {
        let mut party =
            Self { sessions: Vec::new(), machines: Vec::new(), sim: Simulation::new(1), game };
        let host = party.launch("Ash");
        for rule in links.split("; ") {
            host.emulate(rule.parse().unwrap()).unwrap();
        }

        party.host().host(HostOptions::default()).unwrap();
        for name in guests {
            party.join(name, JoinOptions::default());
        }
        party
    }

    pub fn launch(&mut self, name: &str) -> &Session {
        let machine = self.sim.machine(name);
        self.sessions.push(machine.launch(&self.game));
        self.machines.push(machine);
        self.sessions.last().unwrap()
    }

    pub fn join(&mut self, name: &str, options: JoinOptions) {
        self.launch(name).quick_join(None, None, options).unwrap();
        let session = self.sessions.last().unwrap();
        assert!(self.sim.run_until(20.0, || session.snapshot().state == State::Connected));
        self.sim.run(1.0);
    }

    pub fn host(&self) -> &Session {
        &self.sessions[0]
    }

    pub fn index(&self, name: &str) -> TypeIndex {
        self.host().game().manifest().types().find(|(_, info)| info.name == name).unwrap().0
    }

    pub fn set_bulk(&self, bytes: Vec<u8>) {
        self.host().change_world(|world| world.edit::<Bulk>().0 = bytes).unwrap();
    }

    /// The first guest pays one coin five times a second.
    pub fn trade(&self, seconds: u32) {
        for _ in 0..seconds * 5 {
            self.sessions[1].submit(&pay(1));
            self.sim.run(0.2);
        }
    }

    /// The entries that a filter finds.
    pub fn find(model: &Model, filter: &str) -> Vec<EntryId> {
        let mut search = Search::default();
        search.advance(model, &filter.parse().unwrap(), None, 0..Micros::MAX);
        (0..search.count()).filter_map(|position| search.get(position)).collect()
    }
}
