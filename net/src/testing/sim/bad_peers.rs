//! Peers that break the rules, over real QUIC. They are ordinary sessions that are made to send
//! what no public call would.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::{
    base::{
        PlayerKey, Random, SessionError, Slot, Text,
        codec::{self, encode_own},
        limits,
        patch::Patch,
    },
    core::{
        CommandOutcome, Core, Event, State, Submitted,
        friends::{PersonId, Standing},
        options::{HostOptions, JoinOptions},
    },
    game::{Command, Game, Section, Sender, TypeIndex, WorldMut},
    link::{Lane, LinkEvent, LinkId, Opened, Order, Report},
    protocol::{
        lobby::Lobby,
        messages::{FriendRequest, FromHost, ToHost},
    },
    replication::{Part, Update},
    session::Session,
};

#[derive(Clone, Serialize, Deserialize)]
struct Blob(Bytes);

#[derive(Serialize, Deserialize)]
struct Nest(Option<Box<Nest>>);

impl Command for Nest {
    fn apply(self, _: &mut WorldMut, _: Sender) {}
}

const BLOB: TypeIndex = TypeIndex(0);
const NEST: TypeIndex = TypeIndex(1);

/// A host, a visitor who will be the one in question, and a bystander.
fn session(visitor: JoinOptions) -> (Simulation, [Session; 3]) {
    let game = Game::builder("test", "1")
        .section(Section::shared("blob", Blob(Bytes::new())))
        .command::<Nest>("nest")
        .build()
        .unwrap();

    let sim = Simulation::new(1);
    let sessions = ["Ash", "Mal", "Bo"].map(|name| sim.machine(name).launch(&game));
    sessions[0].host(HostOptions::default()).unwrap();
    for (guest, options) in sessions[1..].iter().zip([visitor, JoinOptions::default()]) {
        sim.run(0.1);
        guest
            .join((&sessions[0].snapshot().online.hosting.unwrap().invite).into(), options)
            .unwrap();
    }

    sim.run(1.0);
    (sim, sessions)
}

fn send(session: &Session, link: LinkId, messages: Vec<Bytes>) {
    session.act(|core| {
        for message in messages {
            core.online.orders.push(Order::Send(link, Lane::Control, message));
        }
    });
}

#[track_caller]
fn assert_dropped(sessions: &[Session; 3], cause: &str) {
    let error = sessions[1]
        .events()
        .into_iter()
        .find_map(|event| if let Event::Error(error) = event { Some(error) } else { None });
    assert!(
        matches!(&error, Some(SessionError::Violation(how)) if how.contains(cause)),
        "{cause}: {error:?}"
    );

    assert_eq!(
        sessions.each_ref().map(|session| session.snapshot().state),
        [State::Hosting, State::Idle, State::Connected]
    );
    assert_eq!(sessions[0].snapshot().lobby.unwrap().players.len(), 2);
}

fn command(number: u64, bytes: Vec<u8>) -> Bytes {
    encode_own(&ToHost::Command { number, index: NEST, bytes: bytes.into() })
}

fn chat(text: &str) -> Bytes {
    encode_own(&ToHost::Chat { number: 0, text: text.into() })
}

#[test]
fn a_guest_past_a_limit_is_dropped_with_the_reason_and_the_others_play_on() {
    let cases = [
        ("larger than the limit", vec![vec![0; limits::GUEST_FRAME_BYTES + 1].into()]),
        ("could not be read", vec![vec![200, 1, 2].into()]),
        ("command is larger", vec![command(0, vec![0; limits::COMMAND_BYTES + 1])]),
        ("out of order", vec![command(u64::MAX, vec![0])]),
        ("500 commands", (0..2100).map(|number| command(number, vec![0])).collect()),
        ("chat line is longer", vec![chat(&"x".repeat(limits::CHAT_CHARS + 1))]),
        ("20 chat lines", vec![chat("spam"); 100]),
        ("5000 messages", vec![encode_own(&ToHost::Confirm(Vec::new())); 30_000]),
        ("makes no sense", vec![encode_own(&ToHost::Loaded)]),
        ("makes no sense", vec![encode_own(&ToHost::Emulate("cut".parse().unwrap()))]),
    ];

    for (cause, messages) in cases {
        let (sim, sessions) = session(JoinOptions::default());
        send(&sessions[1], LinkId::Dialled(1), messages);
        sim.run(2.0);
        assert_dropped(&sessions, cause);
    }
}

#[test]
fn an_observer_that_acts_or_chats_is_dropped() {
    for message in [command(0, vec![0]), chat("hello")] {
        let (sim, sessions) = session(JoinOptions::observer());
        send(&sessions[1], LinkId::Dialled(1), vec![message]);
        sim.run(2.0);
        assert_dropped(&sessions, "makes no sense");
    }
}

#[test]
fn a_command_nested_without_end_is_refused_and_does_no_harm() {
    let (sim, sessions) = session(JoinOptions::default());
    let Submitted::Forwarded(_) =
        sessions[1].act(|core| core.submit(NEST, vec![1; 100_000].into()))
    else {
        panic!()
    };

    sim.run(1.0);
    let refused = |event: &Event| {
        matches!(
            event,
            Event::CommandFinished { outcome: CommandOutcome::Rejected(why), .. }
                if why.reason().contains("nested")
        )
    };
    assert!(sessions[1].events().iter().any(refused));
}

#[test]
fn a_guest_is_as_careful_with_its_host() {
    let update = |patch| {
        FromHost::Update(Update { number: 0, parts: vec![Part::Section { index: BLOB, patch }] })
    };
    let parts = |number, parts| FromHost::Update(Update { number, parts });
    let bomb = codec::compress(&vec![0; limits::SECTION_BYTES + 1]).unwrap();
    let mut lobby = Lobby::solo();
    lobby.label = Text::new("x".repeat(limits::LABEL_CHARS + 1));

    let cases = [
        ("decompresses to more", update(Patch::CompressedWhole(bomb))),
        ("could not be read", update(Patch::Whole(vec![255].into()))),
        ("lobby that cannot be", FromHost::Lobby(Patch::whole(&encode_own(&lobby)))),
        ("makes no sense", FromHost::BeaconOpen),
        (
            "comes twice",
            parts(0, vec![Part::Section { index: BLOB, patch: Patch::Whole(vec![0].into()) }; 2]),
        ),
        (
            "event is too large",
            parts(
                0,
                vec![Part::Event { index: BLOB, bytes: vec![0; limits::COMMAND_BYTES + 1].into() }],
            ),
        ),
        ("too many updates are waiting", parts(1, vec![Part::Checkpoint; 700_000])),
    ];

    for (cause, message) in cases {
        let (sim, sessions) = session(JoinOptions::default());
        send(
            &sessions[0],
            LinkId::Accepted(1),
            vec![encode_own(&message), encode_own(&parts(2, Vec::new()))],
        );

        sim.run(2.0);
        assert_dropped(&sessions, cause);
    }
}

#[test]
fn a_host_that_floods_is_dropped_and_an_honest_one_is_refused_first() {
    let cases = [
        ("40000 messages", vec![encode_own(&FromHost::RttProbe); 200_000]),
        ("1000 chat lines", vec![encode_own(&FromHost::Notice("spam".into())); 5000]),
    ];
    for (cause, messages) in cases {
        let (sim, sessions) = session(JoinOptions::default());
        send(&sessions[0], LinkId::Accepted(1), messages);
        sim.run(2.0);
        assert_dropped(&sessions, cause);
    }

    let (sim, sessions) = session(JoinOptions::default());
    assert_eq!((0..2000).filter(|_| sessions[0].say("hello").is_ok()).count(), 400);
    sim.run(2.0);
    assert_eq!(sessions[1].snapshot().state, State::Connected);
}

#[test]
fn a_host_cannot_forge_a_friend_request() {
    let (sim, sessions) = session(JoinOptions::default());
    let bo = sessions[2].snapshot().me().unwrap().key;
    let hosts_signature = sessions[0].act(|core| core.context.settings.identity.sign(b"anything"));
    let forged =
        FriendRequest::Signed { home: None, name: "Bo".into(), signature: hosts_signature.into() };
    let asks = |session: &Session| {
        let people = session.snapshot().online.people;
        people.iter().any(|person| person.standing == Standing::Asking)
    };

    // Bo is passed a real challenge, and signs nothing that Bo has not asked for.
    for step in [FriendRequest::Ask, forged] {
        send(&sessions[0], LinkId::Accepted(1), vec![encode_own(&FromHost::Befriend(bo, step))]);
        sim.run(1.0);
    }
    assert!(!asks(&sessions[1]));

    let mal = sessions[1].snapshot().me().unwrap().key;
    sessions[2].befriend(PersonId::Key(mal)).unwrap();
    sim.run(1.0);
    assert!(asks(&sessions[1]));
}

#[test]
fn a_host_cannot_say_for_a_guest_that_it_is_ready() {
    let (sim, sessions) = session(JoinOptions::default());
    let mut lobby = (*sessions[0].snapshot().lobby.unwrap()).clone();
    lobby.players[1].ready = true;
    send(
        &sessions[0],
        LinkId::Accepted(1),
        vec![encode_own(&FromHost::Lobby(Patch::whole(&encode_own(&lobby))))],
    );
    sim.run(0.1);
    assert!(sessions[1].snapshot().me().unwrap().ready && !sessions[1].snapshot().said_ready);
}

#[test]
fn a_peer_that_does_not_take_its_updates_costs_bounded_memory() {
    let (sim, sessions) = session(JoinOptions::default());
    sessions[0].emulate("rate=200,peer=1".parse().unwrap()).unwrap();

    let noise: Vec<u8> = (0..256).flat_map(|n| Random::new(n, "noise").bytes::<4096>()).collect();
    for round in 0..(limits::QUEUED_BYTES >> 20) as u8 + 4 {
        let blob = Blob(noise.iter().map(|byte| byte ^ round).collect());
        sessions[0].change_world(|world| *world.edit() = blob).unwrap();
        sim.run(0.1);
    }

    sim.run(3.0);
    assert!(sessions[0].snapshot().lobby.unwrap().player(Slot::new(1).unwrap()).is_none());
    assert!(sessions[0].events().iter().any(|event| matches!(
        event,
        Event::Notice(text) if text.contains("Mal was disconnected: more than 32 MiB")
    )));
    assert_eq!(sessions[2].snapshot().sections, sessions[0].snapshot().sections);
}

#[test]
fn callers_that_never_say_hello_are_limited_by_address_and_then_sent_away() {
    let (_sim, [host, ..]) = session(JoinOptions::default());
    let farewells = |core: &mut Core| {
        core.online
            .orders
            .take()
            .iter()
            .filter(|order| matches!(order, Order::Farewell(..)))
            .count()
    };

    host.act(|core| {
        for number in 100..200 {
            let caller = Opened {
                key: PlayerKey::from_bytes([number; 32]),
                address: ([192, 0, 2, 1], number.into()).into(),
                binding: [0; 32],
            };
            core.handle(Report::Link(LinkId::Accepted(number.into()), LinkEvent::Opened(caller)));
        }

        assert_eq!(farewells(core), 100 - limits::PENDING_CONNECTIONS_PER_ADDRESS);
        core.set_time(core.context.now + core.context.settings.timeout);
        core.advance();
        assert_eq!(farewells(core), limits::PENDING_CONNECTIONS_PER_ADDRESS);
    });
}

#[test]
fn a_caller_of_another_protocol_is_told_both_numbers() {
    let (_sim, [host, ..]) = session(JoinOptions::default());
    host.act(|core| {
        let caller = Opened {
            key: PlayerKey::from_bytes([9; 32]),
            address: ([192, 0, 2, 1], 9).into(),
            binding: [0; 32],
        };

        let hello = encode_own(&ToHost::Hello { protocol: 99, body: vec![255; 9].into() });
        for news in [LinkEvent::Opened(caller), LinkEvent::Message(Lane::Control, hello)] {
            core.handle(Report::Link(LinkId::Accepted(99), news));
        }

        let Some(Order::Farewell(_, last)) = core.online.orders.take().pop_back() else {
            panic!("no farewell")
        };

        let why = SessionError::Version("the host speaks protocol 2 and you speak 99".into());
        assert_eq!(codec::decode_own(&last), Ok(FromHost::Bye(Some(why))));
    });
}
