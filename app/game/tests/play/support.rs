//! A table of players, and ways to put them where a test needs them.

use std::{cell::RefCell, ops::Deref};

pub use partyline_game::{
    actors::*,
    body::*,
    commands::*,
    content::{Object, content},
    heading::{Heading, Point},
    state::*,
};
pub use partyline_net::{
    coop::{self, CoopSettings},
    sim::{Machine, Simulation},
    trace::{Cursor, Mark, What},
    *,
};

pub struct Player {
    session: Session,
    pub machine: Machine,
    heard: RefCell<Vec<Event>>,
}

impl Deref for Player {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Player {
    pub fn world(&self) -> World {
        self.snapshot().world.unwrap()
    }

    pub fn slot(&self) -> Slot {
        self.snapshot().slot.unwrap()
    }

    pub fn pawn(&self) -> ActorId {
        self.snapshot().my_pawn().unwrap()
    }

    pub fn body(&self) -> Body {
        *self.world().value(self.pawn()).unwrap()
    }

    /// Takes the events since the last call.
    pub fn take<T>(&self, pick: impl FnMut(Event) -> Option<T>) -> Vec<T> {
        self.heard.take().into_iter().chain(self.events()).filter_map(pick).collect()
    }

    pub fn notices(&self) -> Vec<String> {
        self.take(
            |event| if let Event::Notice(text) = event { Some(text.to_string()) } else { None },
        )
    }

    pub fn game_events<E: Data>(&self) -> Vec<E> {
        self.take(|event| if let Event::Game(event) = event { event.read() } else { None })
    }

    /// The corrections since `cursor`, in centimetres.
    pub fn corrections(&self, cursor: &mut Cursor) -> Vec<f32> {
        let records = std::iter::repeat_with(|| self.read_trace(cursor).records)
            .take_while(|batch| !batch.is_empty())
            .flatten();
        records
            .filter_map(|record| {
                if let What::Mark { mark: Mark::Correction(cm), .. } = record.what {
                    Some(cm)
                } else {
                    None
                }
            })
            .collect()
    }

    /// Loads any map that it was asked to.
    pub fn load_maps(&self) {
        let mut heard = self.heard.borrow_mut();
        heard.extend(self.events());
        if heard.extract_if(.., |event| matches!(event, Event::LoadMap(_))).count() > 0 {
            self.map_loaded();
        }
    }
}

pub struct Table {
    pub host: Player,
    pub sim: Simulation,
}

fn launch(sim: &Simulation, name: &str, game: &Game) -> Player {
    let machine = sim.machine(name);
    Player { session: machine.launch(game), machine, heard: RefCell::default() }
}

pub fn object(letter: char) -> &'static Object {
    content().zone("Harbour").lettered(letter).unwrap()
}

impl Table {
    pub fn solo() -> Self {
        Self::alone(1, &partyline_game::game())
    }

    fn alone(seed: u64, game: &Game) -> Self {
        let sim = Simulation::new(seed);
        let host = launch(&sim, "Ash", game);
        host.play_solo(WorldOptions::default()).unwrap();
        Self { host, sim }
    }

    pub fn of(seed: u64, game: &Game) -> Self {
        let table = Self::alone(seed, game);
        table.host.host(HostOptions::default()).unwrap();
        table.sim.run(0.1);
        table
    }

    pub fn new() -> Self {
        Self::of(1, &partyline_game::game())
    }

    pub fn join(&self, name: &str) -> Player {
        let guest = launch(&self.sim, name, self.host.game());
        self.rejoin(&guest);
        guest
    }

    pub fn rejoin(&self, guest: &Player) {
        guest
            .join(
                (&self.host.snapshot().online.hosting.unwrap().invite).into(),
                JoinOptions::default(),
            )
            .unwrap();

        self.until(10.0, || {
            guest.load_maps();
            guest.snapshot().state == State::Connected
        });
        self.sim.run(0.2);
    }

    pub fn leave(&self, guest: &Player) {
        guest.leave();
        self.sim.run(0.5);
    }

    #[track_caller]
    pub fn until(&self, seconds: f64, done: impl FnMut() -> bool) {
        assert!(self.sim.run_until(seconds, done), "not within {seconds} s");
    }

    pub fn emulate(&self, spec: &str) {
        self.host.emulate(spec.parse().unwrap()).unwrap();
    }

    pub fn change(&self, change: impl FnOnce(&mut WorldMut)) {
        self.host.change_world(change).unwrap();
        self.sim.run(0.2);
    }

    pub fn set(&self, change: impl FnOnce(&mut CoopSettings)) {
        self.change(|world| change(world.edit()));
    }

    pub fn put(&self, player: &Player, at: Point) {
        let pawn = player.pawn();
        self.change(|world| {
            world.set_value(
                pawn,
                Body::standing(at, partyline_game::ground::Ground::of(world).support(at).unwrap()),
            );
        });
    }

    /// Puts a player just south of one of the harbour's objects, and gives what to address it by.
    pub fn put_at(&self, player: &Player, letter: char) -> ActorRef {
        self.put(player, Heading::SOUTH.step(object(letter).at, 100));
        reference_to(&self.host.world(), object(letter)).unwrap()
    }

    pub fn hold(&self, player: &Player, input: Input, seconds: f64) {
        player.set_input(&input);
        self.sim.run(seconds);
        player.set_input(&Input::default());
    }

    /// Submits a command and waits for its result.
    pub fn ask(&self, player: &Player, command: impl Command) -> Result<(), String> {
        let submitted = player.submit(&command);
        self.sim.run(0.2);
        player.heard.borrow_mut().extend(player.events());

        let outcome = |event: &Event| match event {
            Event::CommandFinished { id, outcome, .. }
                if submitted == Submitted::Forwarded(*id) =>
            {
                Some(outcome.clone())
            }
            _ => None,
        };

        match (player.heard.borrow().iter().find_map(outcome), &submitted) {
            (Some(CommandOutcome::Applied), _) | (_, Submitted::Applied) => Ok(()),
            (Some(CommandOutcome::Rejected(ref why)), _) | (_, &Submitted::Rejected(ref why)) => {
                Err(why.to_string())
            }
            other => panic!("no result: {other:?}"),
        }
    }
}
