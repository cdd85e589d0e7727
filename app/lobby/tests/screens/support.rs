//! Several windows on one simulated network.

use egui::{Key, Ui};
use egui_kittest::{Harness, kittest::Queryable};
use partyline_lobby::{Controller, PlayView, Profile, Window};
use partyline_net::{
    sim::{Machine, Simulation},
    *,
};

struct Idler;

impl Bot for Idler {
    fn play(&mut self, _: &World, _: Slot, _: &mut Controls) {}
}

/// Enough sections that the inspector's table has to scroll.
pub const FLAGS: &str = "abcdefghijklmnopqrst";

fn with_flags(game: GameBuilder) -> GameBuilder {
    macro_rules! sections {
        ($($size:literal)*) => {
            game$(.section(Section::shared(&format!("flag_{}", &FLAGS[$size..=$size]), [false; $size])))*
        };
    }
    sections!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
}

pub fn game(version: &str) -> Game {
    let game = ["Knight", "Mage", "Thief"]
        .iter()
        .fold(Game::builder("test", version), |game, name| game.character(name, ""));
    let tick = |world: &mut WorldMut| *world.edit::<u8>() = (world.tick() / 30) as u8;
    with_flags(game)
        .map("Town")
        .map("Cave")
        .loads_maps()
        .section(Section::shared("clock", 0u8))
        .on_tick(tick)
        .bot(|_| Idler)
        .build()
        .unwrap()
}

struct TestView;

impl PlayView for TestView {
    fn show(&mut self, ui: &mut Ui, _: &Session, snapshot: &Snapshot, _: bool) {
        ui.label(format!("The game, on {}", snapshot.world.as_ref().unwrap().map()));
    }
}

pub struct Room {
    pub windows: Vec<Harness<'static, Window>>,
    pub machines: Vec<Machine>,
    pub sim: Simulation,
    pub home: tempfile::TempDir,
}

impl Room {
    pub fn new(count: usize) -> Self {
        let sim = Simulation::new(1);
        let home = tempfile::tempdir().unwrap();
        let machines: Vec<_> =
            ["Ash", "Bo", "Olive"][..count].iter().map(|name| sim.machine(name)).collect();

        let window = |machine: &Machine| {
            let profile = Profile::open(home.path(), Some(&machine.settings.name)).unwrap();
            let window =
                Window::new(Controller::new(machine.launch(&game("1")), profile, ()), TestView);
            let frame = |ui: &mut Ui, window: &mut Window| {
                window.update(ui.ctx());
                window.show(ui);
            };

            Harness::builder()
                .with_size([1280.0, 800.0])
                .with_max_steps(1)
                .with_step_dt(0.02)
                .build_ui_state(frame, window)
        };

        let mut room = Self { windows: machines.iter().map(window).collect(), machines, sim, home };
        room.run(0.3);
        room
    }

    pub fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds * 10.0).ceil() as u32 {
            for window in &mut self.windows {
                let context = window.ctx.clone();
                let mut input = std::mem::take(window.input_mut());
                window.state_mut().feed(&context, &mut input);
                *window.input_mut() = input;
                window.step();
            }
            self.sim.run(0.1);
        }
    }

    pub fn snapshot(&self, window: usize) -> Snapshot {
        self.windows[window].state().controller().session().snapshot()
    }

    /// A save is written to a real disk, which the virtual clock does not wait for.
    pub fn until_saved(&mut self, window: usize) {
        while self.snapshot(window).saving {
            self.run(0.1);
        }
    }

    #[track_caller]
    pub fn click(&mut self, window: usize, label: &str) {
        self.windows[window].get_by_label(label).click();
        self.run(0.6);
    }

    pub fn press(&mut self, window: usize, keys: &[Key]) {
        for key in keys {
            self.windows[window].key_press(*key);
            self.run(0.6);
        }
    }

    #[track_caller]
    pub fn tab_to(&mut self, window: usize, label: &str) {
        let has_reached = |room: &mut Self| {
            room.press(window, &[Key::Tab]);
            room.windows[window].get_by_label(label).is_focused()
        };
        assert!((0..40).any(|_| has_reached(self)), "Tab never reaches {label}");
    }

    /// Types into a field, and presses Enter.
    #[track_caller]
    pub fn type_into(&mut self, window: usize, label: &str, text: &str) {
        self.windows[window].get_by_label(label).focus();
        self.run(0.2);
        self.windows[window].get_by_label(label).type_text(text);
        self.run(0.2);

        if label != "Session password"
            || self.windows[window].query_by_label("Start hosting").is_none()
        {
            self.press(window, &[Key::Enter]);
        }
    }

    #[track_caller]
    pub fn sees(&self, window: usize, text: &str) {
        self.windows[window].get_all_by_label_contains(text).next().unwrap();
    }
}
