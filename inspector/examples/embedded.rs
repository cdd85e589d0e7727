//! The inspector in a game's own window: `cargo run -p partyline-inspector --example embedded`.
//! A host and a guest run in this process, on loopback, so that there is traffic to see.

use partyline_inspector::view::Embedded;
use partyline_net::{provider::Lan, *};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Score {
    points: u32,
}

#[derive(Serialize, Deserialize)]
struct AddPoint;

impl Command for AddPoint {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Score>().points += 1;
    }
}

struct App {
    host: Session,
    guest: Session,
    inspector: Embedded,
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        for event in self.host.events() {
            if let Event::Hosting { invite, .. } = event {
                self.guest.join((&invite).into(), JoinOptions::default()).ok();
            }
        }
        egui::Panel::top("game").show(ui, |ui| {
            let points = self.guest.snapshot().world.map_or(0, |world| world.get::<Score>().points);
            if ui.button(format!("Add a point to the {points} there are")).clicked() {
                self.guest.submit(&AddPoint);
            }
        });
        // This line and the field are all that it takes.
        self.inspector.show(ui, &self.host);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Game::builder("points", "1")
        .section(Section::shared("score", Score { points: 0 }))
        .command::<AddPoint>("add_point")
        .build()?;
    let [host, guest] = ["Host", "Guest"]
        .map(|name| Session::with_provider(&game, Settings::new(name), Lan::on_interface("lo")));
    host.host(HostOptions::default())?;
    let app = App { host, guest, inspector: Embedded::default() };
    let viewport = egui::ViewportBuilder::default().with_inner_size([1280.0, 760.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    Ok(eframe::run_native("Points", options, Box::new(|_| Ok(Box::new(app))))?)
}
