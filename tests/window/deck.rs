//! A window in a tester's hands, and other players on its network.

use egui::{Id, Rect, Ui, Vec2, WidgetRect};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use partyline_lobby::{
    Controller, Profile, Window,
    pad::{Button, PadEvent},
};
use partyline_net::{
    Event, JoinOptions, Random, Session, Snapshot,
    sim::{Machine, Simulation},
};

use partyline::{console::SampleConsole, play::SampleView};

const FRAME_SECONDS: f32 = 0.04;
pub const WAYS: [Button; 4] = [Button::Up, Button::Down, Button::Left, Button::Right];

pub struct Deck {
    pub window: Harness<'static, Window>,
    pub others: Vec<Session>,
    /// Another player's whole program, for a game that has to be launched.
    pub partner: Option<Controller>,
    pub sim: Simulation,
    pub machine: Machine,
    pub home: tempfile::TempDir,
    /// While this is set the network stands still, so that a screen stays as it is.
    pub is_frozen: bool,
    /// The size of the window, in pixels.
    pub size: Vec2,
    random: Random,
}

impl Deck {
    pub fn new(size: [f32; 2]) -> Self {
        Self::of("Ash", size)
    }

    /// `Player 1` is asked for a name.
    pub fn of(name: &str, size: [f32; 2]) -> Self {
        let sim = Simulation::new(3);
        let home = tempfile::tempdir().unwrap();
        let machine = sim.machine(name);
        let session = machine.launch(&partyline_game::game());
        let mut controller = Controller::new(
            session,
            Profile::open(home.path(), Some(name)).unwrap(),
            SampleConsole::default(),
        );

        controller.offer_games(partyline::games::library(home.path()));
        let frame = |ui: &mut Ui, window: &mut Window| {
            window.update(ui.ctx());
            // The harness leaves a margin, which the real window does not have.
            let whole = ui.ctx().content_rect();
            window.show(&mut Ui::new(
                ui.ctx().clone(),
                Id::unique("whole"),
                egui::UiBuilder::new().max_rect(whole),
            ));
        };

        let builder =
            Harness::builder().with_size(size).with_max_steps(1).with_step_dt(FRAME_SECONDS);
        #[cfg(feature = "pictures")]
        let builder = super::pictures::prepare(builder);
        let mut window = Window::new(controller, SampleView::default());
        window.ask_for_name();
        let window = builder.build_ui_state(frame, window);
        let mut deck = Self {
            window,
            others: Vec::new(),
            partner: None,
            sim,
            machine,
            size: size.into(),
            home,
            is_frozen: false,
            random: Random::new(1, "walk"),
        };

        deck.run(0.3);
        deck
    }

    /// Adds another player, who accepts any invitation.
    pub fn add_player(&mut self, name: &str) -> &Session {
        let session = self.sim.machine(name).launch(&partyline_game::game());
        session.set_presence(true).unwrap();
        self.others.push_mut(session)
    }

    pub fn frames(&mut self, count: u32) {
        for _ in 0..count {
            let context = self.window.ctx.clone();
            let mut input = std::mem::take(self.window.input_mut());

            // As a real window does, which the harness leaves to its user.
            input.screen_rect =
                Some(Rect::from_min_size(egui::Pos2::ZERO, self.size / context.zoom_factor()));
            self.window.state_mut().feed(&context, &mut input);
            *self.window.input_mut() = input;
            self.window.step();

            if !self.is_frozen {
                self.sim.run(FRAME_SECONDS.into());
                for other in &self.others {
                    tend(other);
                }
                self.partner.as_mut().map(Controller::update);
            }
        }
    }

    pub fn run(&mut self, seconds: f32) {
        self.frames((seconds / FRAME_SECONDS).ceil() as u32);
    }

    /// Waits for a disk or another process, which the virtual clock does not do.
    #[track_caller]
    pub fn run_until(&mut self, text: &str) {
        const MOST_FRAMES: u32 = 20_000;
        for _ in 0..MOST_FRAMES {
            if self.shows(text) {
                return;
            }
            self.frames(1);
        }
        self.sees(text);
    }

    /// Walks to the middle of each of these tiles in turn, with the stick.
    #[track_caller]
    pub fn walk_to(&mut self, tiles: &[[i32; 2]]) {
        for &tile in tiles {
            let [x, y] = partyline_game::content::centre_of(tile);
            let has_arrived = |deck: &mut Self| {
                let gap = egui::pos2(x as f32, y as f32) - deck.position();
                deck.send(PadEvent::LeftStick(gap.normalized()));
                deck.frames(1);
                gap.length() < 30.0
            };
            assert!((0..400).any(|_| has_arrived(self)), "the way to {tile:?} is blocked");
        }

        self.send(PadEvent::LeftStick(Vec2::ZERO));
        self.frames(4);
    }

    /// Where the player stands in the world, in centimetres.
    pub fn position(&self) -> egui::Pos2 {
        let snapshot = self.snapshot();
        let [x, y, ..] =
            snapshot.world.as_ref().unwrap().position(snapshot.my_pawn().unwrap()).unwrap();
        egui::pos2(x, y)
    }

    pub fn send(&mut self, event: PadEvent) {
        self.window.state_mut().pad_event(event);
    }

    /// Presses a key of the keyboard, with the text that it types.
    pub fn press_key(&mut self, key: egui::Key, text: &str) {
        let event = |pressed| egui::Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: egui::Modifiers::NONE,
        };
        let text = Some(egui::Event::Text(text.into())).filter(|_| !text.is_empty());
        self.window
            .input_mut()
            .events
            .extend([event(true)].into_iter().chain(text).chain([event(false)]));
        self.frames(4);
    }

    pub fn paste(&mut self, text: &str) {
        self.window.input_mut().events.push(egui::Event::Paste(text.into()));
        self.frames(3);
    }

    pub fn hold(&mut self, button: Button, seconds: f32) {
        self.send(PadEvent::Pressed(button));
        self.run(seconds);
        self.send(PadEvent::Released(button));
        self.frames(2);
    }

    pub fn press(&mut self, buttons: &[Button]) {
        for &button in buttons {
            self.hold(button, FRAME_SECONDS);
            self.frames(if WAYS.contains(&button) { 0 } else { 4 });
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        self.session().snapshot()
    }

    pub fn session(&self) -> &Session {
        self.window.state().controller().session()
    }

    pub fn focused(&self) -> Option<Id> {
        self.window.ctx.memory(|memory| memory.focused())
    }

    /// What can take the focus now: with a dialog open, only what is in it.
    pub fn controls(&self) -> Vec<WidgetRect> {
        let modal = self.window.ctx.memory(|memory| memory.top_modal_layer());
        let is_one = |widget: &&WidgetRect| {
            widget.enabled
                && widget.sense.is_focusable()
                && widget.rect.is_positive()
                && modal.is_none_or(|modal| modal == widget.layer_id)
        };

        self.window.ctx.viewport(|viewport| {
            viewport
                .prev_pass
                .widgets
                .layers()
                .flat_map(|(_, widgets)| widgets)
                .filter(is_one)
                .copied()
                .collect()
        })
    }

    pub fn labels(&self) -> Vec<String> {
        let nodes = self.window.root().children_recursive();
        nodes
            .filter_map(|node| node.accesskit_node().label().or(node.accesskit_node().value()))
            .collect()
    }

    pub fn focused_label(&self) -> String {
        self.window
            .query_by(|node| node.is_focused())
            .and_then(|node| node.accesskit_node().label())
            .unwrap_or_default()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.labels().iter().any(|label| label.contains(text))
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        assert!(self.shows(text), "no {text:?} among {:?}", self.labels());
    }

    #[track_caller]
    fn place_of(&self, label: &str) -> Rect {
        self.sees(label);
        let mut named = self
            .window
            .query_all_by_label(label)
            .chain(self.window.query_all_by_label_contains(label));

        named
            .find(|node| {
                node.accesskit_node().data().supports_action(egui::accesskit::Action::Focus)
            })
            .unwrap()
            .rect()
    }

    /// Heads for a control as a player would, and tries another way now and then.
    #[track_caller]
    pub fn go_to(&mut self, label: &str) {
        for _ in 0..400 {
            let here = self
                .focused()
                .and_then(|id| self.window.ctx.read_response(id))
                .map_or(Rect::ZERO, |control| control.rect);

            let there = self.place_of(label);
            if here.center().distance(there.center()) < 2.0 {
                return;
            }

            let gap: Vec2 = there.center() - here.center();
            let way = match self.random.below(16) {
                any @ 0..4 => any as usize,
                _ if gap.y.abs() > 20.0 => usize::from(gap.y > 0.0),
                _ => 2 + usize::from(gap.x > 0.0),
            };
            self.press(&[WAYS[way]]);
        }
        panic!("the pad never reaches {label}, and is on {}", self.focused_label());
    }

    #[track_caller]
    pub fn choose(&mut self, labels: &[&str]) {
        for label in labels {
            self.go_to(label);
            self.press(&[Button::A]);
            self.frames(4);
        }
    }

    /// Goes through the tabs with a shoulder button.
    pub fn open_tab(&mut self, name: &str) {
        let is_open = |deck: &Self| {
            let mut tabs = deck
                .window
                .query_all_by_role(egui::accesskit::Role::Tab)
                .map(|tab| tab.accesskit_node());
            tabs.any(|tab| {
                tab.label().is_some_and(|label| label.starts_with(name))
                    && (tab.is_selected() == Some(true) || tab.toggled() == Some(true.into()))
            })
        };

        for _ in 0..6 {
            if !is_open(self) {
                self.press(&[Button::LeftShoulder]);
            }
        }
        assert!(is_open(self), "{name} never opens");
    }
}

fn tend(other: &Session) {
    for event in other.events() {
        match event {
            Event::LoadMap(_) => other.map_loaded(),
            Event::Invited(invitation) => other.answer_invitation(invitation.from, true).unwrap(),
            Event::InviteAccepted(target) => other.join(*target, JoinOptions::default()).unwrap(),
            _ => {}
        }
    }
}
