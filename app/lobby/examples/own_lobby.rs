//! A game with its own characters and play view, in Partyline's lobby.
//! Run `cargo run -p partyline-lobby --example own_lobby` twice. A network interface may follow, such as `lo`.

use partyline_lobby::{Controller, PlayView, Profile, Window};
use partyline_net::{provider::Lan, *};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Logs(u32);

#[derive(Serialize, Deserialize)]
struct Chop;

impl Command for Chop {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Logs>().0 += 1;
    }
}

struct Clearing;

impl PlayView for Clearing {
    fn show(&mut self, ui: &mut egui::Ui, session: &Session, snapshot: &Snapshot, _: bool) {
        let Some(world) = &snapshot.world else { return };
        if ui.button(format!("Chop. The pile has {} logs", world.get::<Logs>().0)).clicked() {
            session.submit(&Chop);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Game::builder("woodpile", "1")
        .name("Woodpile")
        .character("Beaver", "Steady")
        .character("Woodpecker", "Quick")
        .section(Section::shared("logs", Logs(0)))
        .command::<Chop>("chop")
        .build()?;
    let profile = Profile::open(&partyline_lobby::home()?, None)?;
    let lan = std::env::args().nth(1).map_or_else(Lan::default, |name| Lan::on_interface(&name));
    let session = Session::with_provider(&game, profile.settings(), lan);
    Ok(Window::new(Controller::new(session, profile, ()), Clearing).run()?)
}
