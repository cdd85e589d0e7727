//! A small game, and a party that plays it.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    ops::Deref,
    sync::{Arc, Mutex},
};

pub use partyline_net::{
    sim::{Machine, Simulation},
    trace::{Cursor, Direction, Mark, Peer, Record, Topic, What},
    *,
};
pub use serde::{Deserialize, Serialize};

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)] $item)* };
}
pub(crate) use data;

data! {
    pub struct Log(pub Vec<(u8, u32)>);
    pub struct Bulk(pub Vec<u8>);
    pub struct Diary(pub String);
    pub struct Plot(pub String);
    pub struct Append(pub u32);
    pub struct Confide(pub String);
    pub struct Roll;
    pub struct Reset;
    pub struct Cheer(pub u32);
    pub struct Whisper(pub String);
    pub struct Walker { pub x: i32 }
}

/// A section that can be changed without being marked.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sly(pub Arc<Mutex<u8>>);

impl Command for Append {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Refusal::unless(self.0 != 13, "Thirteen is unlucky.")
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        world.edit::<Log>().0.push((sender.slot.number(), self.0));
        world.send_to_all(&Cheer(self.0));
    }
}

impl Command for Confide {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        world.edit::<Plot>().0.clone_from(&self.0);
        world.send_to(sender.slot, &Whisper(self.0.clone()));
        world.edit_personal::<Diary>(sender.slot).unwrap().0 = self.0;
    }
}

impl Command for Roll {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        Append(100 + world.random("dice").below(1_000_000)).apply(world, sender);
    }
}

impl Command for Reset {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Log>().0.clear();
    }
}

impl Place for Walker {
    fn position(&self) -> [f32; 3] {
        [self.x as f32, 0.0, 0.0]
    }
}

pub const STRIKE: i8 = 100;
/// A leap of 70 cm, unless the plot, which only the host knows, forbids it.
const LEAP: i8 = 70;

/// Has a guest predict one leap that the host does not allow.
pub fn guess_wrongly(party: &Party, guest: &Person) {
    party.host.change_world(|world| world.edit::<Plot>().0 = "no leaps".into()).unwrap();
    guest.set_input(&LEAP);
    party.until(0.1, || {
        let world = guest.world();
        world.value::<Walker>(guest.snapshot().my_pawn().unwrap()).unwrap().x != 0
    });
    guest.set_input(&0i8);
}

impl Pawn for Walker {
    type Input = i8;

    fn step(&mut self, input: &i8, step: &mut Step) {
        match *input {
            STRIKE => step.strike(),
            LEAP if step.try_get::<Plot>().is_some_and(|plot| !plot.0.is_empty()) => {}
            LEAP => self.x += 70,
            _ => self.x += i32::from(input.signum()) * 10,
        }
    }
}

struct Pacer;

impl Bot for Pacer {
    fn play(&mut self, world: &World, _: Slot, controls: &mut Controls) {
        controls.steer(&if world.tick() % 120 < 60 { 1i8 } else { -1 });
    }
}

pub fn declarations(version: &str) -> GameBuilder {
    let with_characters = ["Knight", "Mage", "Thief", "Bard"]
        .iter()
        .fold(Game::builder("test", version), |game, name| game.character(name, ""));
    with_characters
        .map("Town")
        .map("Cave")
        .section(Section::shared("log", Log::default()))
        .section(Section::shared("bulk", Bulk::default()))
        .section(Section::per_player("diary", Diary::default()))
        .section(Section::host_only("plot", Plot::default()))
        .command::<Append>("append")
        .command::<Roll>("roll")
        .command::<Confide>(CommandRules::new("confide").private())
        .command::<Reset>(CommandRules::new("reset").host_only("Only the host wipes the log."))
        .event::<Cheer>("cheer")
        .event::<Whisper>("whisper")
        .actor_value::<Walker>("walker", Reach::Everyone)
        .actor(ActorKind::pawn::<Walker>("hero"))
        .on_start(|world| {
            for id in 0..4 {
                _ = world
                    .spawn("hero")
                    .with(Walker::default())
                    .owned_by(Owner::Character(CharacterId(id)));
            }
        })
        .score_line(|world| format!("{} entries", world.get::<Log>().0.len()))
        .bot(|_| Pacer)
}

pub fn game() -> Game {
    declarations("1").build().unwrap()
}

/// A second game, with more seats. Its log has the name of the first game's.
pub fn arena(version: &str) -> Game {
    Game::builder("arena", version)
        .name("Arena")
        .max_players(8)
        .section(Section::shared("log", Log::default()))
        .command::<Append>("append")
        .event::<Cheer>("cheer")
        .build()
        .unwrap()
}

pub fn slot(number: u8) -> Slot {
    Slot::new(number).unwrap()
}

pub fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut random = Random::new(seed, "noise");
    (0..bytes / 64).flat_map(|_| random.bytes::<64>()).collect()
}

/// Options are not exhaustive, so a test starts from the default and changes them.
pub fn with<T: Default>(change: impl FnOnce(&mut T)) -> T {
    let mut options = T::default();
    change(&mut options);
    options
}

/// A session on a machine of its own, which keeps every event.
pub struct Person {
    pub machine: Machine,
    session: Option<Session>,
    heard: RefCell<Vec<Event>>,
}

impl Deref for Person {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().unwrap()
    }
}

impl Person {
    pub fn new(sim: &Simulation, name: &str, game: &Game) -> Self {
        let machine = sim.machine(name);
        Self { session: Some(machine.launch(game)), machine, heard: RefCell::default() }
    }

    pub fn on(
        sim: &Simulation,
        name: &str,
        game: &Game,
        provider: impl provider::Provider,
    ) -> Self {
        let machine = sim.machine(name);
        Self {
            session: Some(machine.launch_on(game, provider)),
            machine,
            heard: RefCell::default(),
        }
    }

    /// Joins, and gives the message of the error if that is how it ends.
    pub fn go_to(
        &self,
        sim: &Simulation,
        target: impl Into<Target>,
        options: JoinOptions,
    ) -> Result<(), String> {
        self.leave();
        assert!(sim.run_until(5.0, || self.state() == State::Idle));
        self.forget();
        self.join(target.into(), options).unwrap();
        assert!(sim.run_until(20.0, || matches!(self.state(), State::Idle | State::Connected)));
        self.errors().first().map_or(Ok(()), |error| Err(format!("{}: {error}", error.code())))
    }

    pub fn invite(&self) -> Invite {
        self.snapshot().online.hosting.unwrap().invite
    }

    pub fn sees(&self, name: &str) -> Option<people::Person> {
        self.snapshot().online.people.iter().find(|person| person.name == name).cloned()
    }

    pub fn was_told(&self, words: &str) -> bool {
        heard!(self, Event::Notice(text) => text.contains(words)).contains(&true)
    }

    /// Joins what the last accepted invite leads to.
    pub fn follow_accepted(&self, sim: &Simulation) -> Result<(), String> {
        sim.run(0.5);
        self.go_to(
            sim,
            *heard!(self, Event::InviteAccepted(target) => target.clone()).pop().unwrap(),
            JoinOptions::default(),
        )
    }

    /// Kills the program and starts it again.
    pub fn restart(&mut self, sim: &Simulation) {
        let game = self.game().clone();
        self.machine.crash(self.session.take().unwrap());
        sim.run(0.01);
        self.session = Some(self.machine.launch(&game));
        self.forget();
    }

    pub fn key(&self) -> PlayerKey {
        self.machine.settings.identity.key()
    }

    pub fn state(&self) -> State {
        self.snapshot().state
    }

    pub fn world(&self) -> World {
        self.snapshot().world.unwrap()
    }

    pub fn log(&self) -> Vec<(u8, u32)> {
        self.world().get::<Log>().0.clone()
    }

    pub fn lobby(&self) -> Lobby {
        (*self.snapshot().lobby.unwrap()).clone()
    }

    pub fn target(&self) -> Target {
        (&self.snapshot().online.hosting.unwrap().invite).into()
    }

    pub fn heard<T>(&self, pick: impl FnMut(&Event) -> Option<T>) -> Vec<T> {
        self.heard.borrow_mut().extend(self.events());
        self.heard.borrow().iter().filter_map(pick).collect()
    }

    /// What has been said, as `name: text`, with what was said before joining.
    pub fn chat(&self) -> Vec<String> {
        self.heard(|event| match event {
            Event::Chat { name, text, .. } | Event::EarlierChat { name, text, .. } => {
                Some(format!("{name}: {text}"))
            }
            _ => None,
        })
    }

    pub fn game_changes(&self) -> Vec<String> {
        heard!(self, Event::GameChanged(game) => game.to_string())
    }

    pub fn host_changes(&self) -> Vec<String> {
        heard!(self, Event::HostChanged(name) => name.to_string())
    }

    pub fn failed_host_changes(&self) -> Vec<String> {
        heard!(self, Event::HostChangeFailed(error) => error.to_string())
    }

    /// Each member's name, with their character's number.
    pub fn cast(&self) -> BTreeMap<String, Option<u8>> {
        let players = self.lobby().players.into_iter();
        players.map(|player| (player.name.to_string(), player.character.map(|id| id.0))).collect()
    }

    pub fn switch_to(&self, game: &str) {
        self.switch_game(game, &WorldOptions::default(), Start::AtOnce).unwrap();
    }

    /// Ends the program as a crash would.
    pub fn crash(mut self) -> Machine {
        self.machine.crash(self.session.take().unwrap());
        self.machine
    }

    pub fn forget(&self) {
        self.events();
        self.heard.take();
    }

    pub fn states(&self) -> Vec<State> {
        heard!(self, Event::State(state) => *state)
    }

    pub fn errors(&self) -> Vec<SessionError> {
        heard!(self, Event::Error(error) => error.clone())
    }

    pub fn outcomes(&self) -> Vec<CommandOutcome> {
        heard!(self, Event::CommandFinished { outcome, .. } => outcome.clone())
    }

    pub fn records(&self) -> Vec<Record> {
        let mut cursor = Cursor::default();
        std::iter::repeat_with(|| self.read_trace(&mut cursor).records)
            .take_while(|batch| !batch.is_empty())
            .flatten()
            .collect()
    }

    pub fn marks(&self) -> Vec<Mark> {
        self.records()
            .into_iter()
            .filter_map(
                |record| if let What::Mark { mark, .. } = record.what { Some(mark) } else { None },
            )
            .collect()
    }

    /// The bytes of messages about the declared type with this name.
    pub fn bytes_of(&self, name: &str, direction: Direction) -> u32 {
        let index = self.game().manifest().types().find(|(_, info)| info.name == name).unwrap().0;
        let bytes = |record: Record| match record.what {
            What::Message(message)
                if (message.topic, message.direction) == (Topic::Declared(index), direction) =>
            {
                message.bytes
            }
            _ => 0,
        };
        self.records().into_iter().map(bytes).sum()
    }
}

/// What a person has heard that matches a pattern.
macro_rules! heard {
    ($person:expr, $pattern:pat => $value:expr) => {
        $person.heard(|event| if let $pattern = event { Some($value) } else { None })
    };
}
pub(crate) use heard;

/// A host, on a network where more people can turn up.
pub struct Party {
    pub host: Person,
    pub sim: Simulation,
}

impl Party {
    pub fn new() -> Self {
        Self::of(&game(), HostOptions::default())
    }

    pub fn of(game: &Game, options: HostOptions) -> Self {
        let sim = Simulation::new(1);
        let host = Person::new(&sim, "Ash", game);
        host.host(options).unwrap();
        sim.run(0.01);
        Self { host, sim }
    }

    /// One whose host has the arena too.
    pub fn with_two_games(options: HostOptions) -> Self {
        let sim = Simulation::new(1);
        let host = Person::new(&sim, "Ash", &game());
        host.set_other_games(vec![arena("1")]);
        host.host(options).unwrap();
        sim.run(0.01);
        Self { host, sim }
    }

    /// A guest who has these games besides the first.
    pub fn guest_with(&self, name: &str, games: Vec<Game>) -> Person {
        let guest = self.person(name);
        guest.set_other_games(games);
        self.try_join(&guest, JoinOptions::default()).unwrap();
        guest
    }

    pub fn person(&self, name: &str) -> Person {
        Person::new(&self.sim, name, self.host.game())
    }

    pub fn try_join(&self, person: &Person, options: JoinOptions) -> Result<(), SessionError> {
        person.forget();
        person.join(self.host.target(), options)?;
        self.until(20.0, || person.state() != State::Joining);
        self.sim.run(0.5);
        person.errors().pop().map_or(Ok(()), Err)
    }

    pub fn guest(&self, name: &str) -> Person {
        let guest = self.person(name);
        self.try_join(&guest, JoinOptions::default()).unwrap();
        guest
    }

    pub fn observer(&self) -> Person {
        let observer = self.person("Olive");
        self.try_join(&observer, JoinOptions::observer()).unwrap();
        observer
    }

    #[track_caller]
    pub fn until(&self, seconds: f64, done: impl FnMut() -> bool) {
        assert!(self.sim.run_until(seconds, done), "not within {seconds} s");
    }

    pub fn emulate(&self, spec: &str) {
        self.host.emulate(spec.parse().unwrap()).unwrap();
    }

    #[track_caller]
    pub fn assert_in_step(&self, other: &Person) {
        let shared = |person: &Person| {
            person
                .snapshot()
                .sections
                .into_iter()
                .filter(|s| s.scope == Scope::Shared)
                .collect::<Vec<_>>()
        };
        assert_eq!(shared(other), shared(&self.host));
    }
}

/// Waits on the real clock, for a session that has real sockets or threads.
pub fn until(session: &Session, mut is_so: impl FnMut(&Snapshot) -> bool) {
    while !is_so(&session.snapshot()) {
        assert!(session.snapshot().at < std::time::Duration::from_secs(180));
        session.wait_for_events(std::time::Duration::from_millis(20));
    }
}
