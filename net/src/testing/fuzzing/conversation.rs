//! A real conversation between a host, a guest, an observer and a browser, with bytes damaged on
//! the way. Damaged real messages get much further than random ones.
//!
//! The cores are the real ones. The driver is a test double that hands messages straight across.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{
    base::{Identity, codec},
    core::{
        Core, Settings, State,
        options::{HostOptions, JoinOptions},
    },
    game::{
        ActorKind, CharacterId, Command, Game, Owner, Pawn, Place, Reach, Role, Section, Sender,
        Step, TICK, WorldMut,
    },
    link::{LinkEvent, LinkId, Listening, Opened, Order, Report, provider::Sighting},
    protocol::{lobby::LobbyRequest, target::Target},
};

const STEPS: u32 = 14;

#[derive(Clone, Serialize, Deserialize)]
struct Notes(Vec<String>);

#[derive(Clone, Serialize, Deserialize)]
struct Pocket(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Walker(i16);

impl Place for Walker {
    fn position(&self) -> [f32; 3] {
        [self.0.into(), 0.0, 0.0]
    }
}

impl Pawn for Walker {
    type Input = i8;

    fn step(&mut self, input: &i8, _: &mut Step) {
        self.0 = self.0.wrapping_add((*input).into());
    }
}

#[derive(Serialize, Deserialize)]
struct Write(String);

impl Command for Write {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        world.send_to_all(&self.0);
        world.edit::<Notes>().0.push(self.0);
        if let Some(pocket) = world.edit_personal::<Pocket>(sender.slot) {
            pocket.0 ^= 1;
        }
        world.spawn("crate").with(Pocket(1));
    }
}

pub(super) fn game() -> &'static Game {
    static GAME: OnceLock<Game> = OnceLock::new();
    GAME.get_or_init(|| {
        let builder = Game::builder("fuzz", "1").character("A", "").character("B", "");
        let builder = builder
            .section(Section::shared(
                "notes",
                Notes(vec!["a first note, long enough for a delta".into()]),
            ))
            .section(Section::per_player("pocket", Pocket(0)))
            .command::<Write>("write")
            .event::<String>("written")
            .actor_value::<Walker>("walker", Reach::Everyone)
            .actor_value::<Pocket>("content", Reach::Everyone)
            .actor(ActorKind::pawn::<Walker>("hero"))
            .actor(ActorKind::dormant("crate"))
            .on_start(|world| {
                for id in 0..2 {
                    _ = world
                        .spawn("hero")
                        .with(Walker(0))
                        .owned_by(Owner::Character(CharacterId(id)));
                }
            });
        builder.build().expect("the declarations are sound")
    })
}

/// Each four bytes of input name a message by its number, a kind of damage, a place and a value.
fn damage(edits: &[[u8; 4]], number: u8, message: &[u8]) -> Vec<u8> {
    let mut message = message.to_vec();
    for &[_, kind, position, value] in edits.iter().filter(|edit| edit[0] % 128 == number) {
        let at = (usize::from(position) + usize::from(kind >> 6) * 256) % message.len().max(1);
        match kind % 5 {
            0 => message.truncate(at),
            1 => message.insert(at, value),
            2 => drop(message.splice(
                at..message.len().min(at + 1),
                [253, value, 255, 255, 255, 255, 255, 255, value],
            )),
            3 => drop(message.splice(at..message.len().min(at + 1), [252, value, 255, 255, 255])),
            _ => {
                for byte in message.iter_mut().skip(at).take(1) {
                    *byte = value;
                }
            }
        }
    }
    message
}

/// Returns how many of the guest and the observer are connected at the end.
pub fn conversation(data: &[u8]) -> usize {
    let (edits, rest) = data.as_chunks();
    let password = (rest == [1]).then(|| "sesame".to_owned());
    let mut cores = [0, 1, 2, 3].map(|number| {
        let settings =
            Settings { identity: Identity::from_secret([number; 32]), ..Settings::new("Name") };
        Core::new(game(), settings, number.into())
    });

    let address = ([192, 168, 0, 1], 1).into();
    let opened = cores.each_ref().map(|core| Opened {
        key: core.context.settings.key(),
        address,
        binding: [0; 32],
    });

    cores[0]
        .host(
            HostOptions {
                password: password.clone(),
                observers_may_emulate: true,
                ..HostOptions::default()
            },
            Default::default(),
        )
        .ok();

    cores[0].handle(Report::Listening(Ok(Listening {
        port: 1,
        addresses: vec![address],
        subnets: Vec::new(),
        reach: Default::default(),
    })));

    cores[1]
        .join(
            Target::from(address),
            JoinOptions { password: password.clone(), ..JoinOptions::default() },
        )
        .ok();

    cores[2].join(Target::from(address), JoinOptions { password, ..JoinOptions::observer() }).ok();
    cores[3].online.browsing = true;
    cores[3].handle(Report::Sighted(Sighting { key: opened[0].key, addresses: vec![address] }));
    cores[1].context.input = codec::encode_own(&3i8);

    let mut numbers = (0..128).cycle();
    for step in 0..STEPS {
        cores[1].submit(game().expect::<Write>(Role::Command), codec::encode_own("note"));
        match step % 2 {
            0 => cores[1].say("hello".into()).ok(),
            _ => cores[1].request(LobbyRequest::Choose(CharacterId(1))).ok(),
        };
        cores[2].emulate_on_host("lossy".parse().unwrap_or_default()).ok();
        for from in 0..cores.len() {
            cores[from].set_time(TICK * step);
            cores[from].advance();
            std::hint::black_box(cores[from].snapshot().shown().count());
            for order in cores[from].online.orders.take() {
                let (to, link, news) = match order {
                    Order::Dial { link, .. } => {
                        cores[from].handle(Report::Link(link, LinkEvent::Opened(opened[0])));
                        (0, LinkId::Accepted(from as u64), LinkEvent::Opened(opened[from]))
                    }
                    Order::Send(link, lane, message) => {
                        let news = LinkEvent::Message(
                            lane,
                            damage(edits, numbers.next().unwrap_or(0), &message).into(),
                        );
                        match link {
                            LinkId::Accepted(to) | LinkId::Neighbour(to) => {
                                (to as usize, LinkId::Dialled(1), news)
                            }
                            LinkId::Dialled(_) => (0, LinkId::Accepted(from as u64), news),
                        }
                    }
                    _ => continue,
                };
                cores[to].handle(Report::Link(link, news));
            }
        }
    }

    assert_eq!(cores[0].context.state, State::Hosting, "no peer may end the session");
    cores.iter().filter(|core| core.context.state == State::Connected).count()
}
