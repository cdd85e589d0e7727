//! A whole host and guest. Run `cargo run -p partyline-net --example counter host`, and the same
//! with `join` in another terminal. A network interface may follow, such as `lo`.

use partyline_net::{provider::Lan, *};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Counter {
    total: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Add {
    pub amount: u32,
}

impl Command for Add {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Refusal::unless(self.amount <= 10, "Add ten at most.")
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Counter>().total += self.amount;
    }
}

pub(crate) fn game() -> Result<Game, DeclareError> {
    Game::builder("counter", "1")
        .section(Section::shared("counter", Counter { total: 0 }))
        .command::<Add>("add")
        .build()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let hosting = arguments.next().as_deref() == Some("host");
    let lan = arguments.next().map_or_else(Lan::default, |name| Lan::on_interface(&name));
    let session = Session::with_provider(&game()?, Settings::new("Player"), lan);
    if hosting {
        session.host(HostOptions::default())?;
    } else {
        session.quick_join(None, None, JoinOptions::default())?;
    }
    loop {
        for event in session.wait_for_events(std::time::Duration::from_secs(60)) {
            match (event, session.snapshot().world) {
                (Event::Joined { .. }, _) => println!("{:?}", session.submit(&Add { amount: 5 })),
                (Event::SectionChanged(_), Some(world)) => {
                    println!("{}", world.get::<Counter>().total);
                }
                (Event::CommandFinished { .. }, _) => return Ok(()),
                (Event::Error(error), _) => return Err(error.into()),
                _ => {}
            }
        }
    }
}
