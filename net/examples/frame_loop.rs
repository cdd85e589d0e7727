//! A game with a frame loop of its own and no egui: everyone pulls one rope, drawn in the terminal.
//! Run `cargo run -p partyline-net --example frame_loop host`, and the same with `join` in another
//! terminal. A network interface may follow, such as `lo`.

#![allow(
    clippy::print_stderr,
    reason = "standard error is unbuffered, so each frame shows at once"
)]

use std::time::Duration;

use partyline_net::{provider::Lan, *};
use serde::{Deserialize, Serialize};

const LENGTH: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
struct Hauled(usize);

#[derive(Serialize, Deserialize)]
struct Pull;

impl Command for Pull {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Hauled>().0 += 1;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Game::builder("rope", "1")
        .section(Section::shared("rope", Hauled(0)))
        .command::<Pull>("pull")
        .build()?;
    let lan = std::env::args().nth(2).map_or_else(Lan::default, |name| Lan::on_interface(&name));
    let session = Session::with_provider(&game, Settings::new("Player"), lan);
    match std::env::args().nth(1).as_deref() {
        Some("host") => session.host(HostOptions::default())?,
        _ => session.quick_join(None, None, JoinOptions::default())?,
    }
    // No call in here waits for the network.
    for frame in 0.. {
        for event in session.events() {
            if let Event::Error(error) = event {
                return Err(error.into());
            }
        }
        if let Some(world) = session.snapshot().world {
            let hauled = world.get::<Hauled>().0.min(LENGTH);
            eprint!("\r{:<LENGTH$}| {} pulling", "=".repeat(hauled), world.players().len());
            if hauled == LENGTH {
                break;
            } else if frame % 30 == 0 {
                session.submit(&Pull);
            }
        }
        // This stands for the wait for the screen.
        std::thread::park_timeout(Duration::from_millis(16));
    }
    eprintln!();
    Ok(())
}
