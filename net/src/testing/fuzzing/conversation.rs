//! Real conversations between four machines, with bytes damaged on the way.

use super::{
    game::{Write, game},
    switchboard::{Switchboard, address_of},
};
use crate::{
    base::{Slot, codec},
    core::{
        Core, Event, State,
        friends::{PersonId, Relation},
        options::{HostOptions, JoinOptions},
    },
    game::{CharacterId, Role},
    link::{Report, provider::Sighting},
    protocol::{lobby::LobbyRequest, target::Target},
    rules::battle,
};

const HOST: usize = 0;
const GUEST: usize = 1;
const OBSERVER: usize = 2;
const FOURTH: usize = 3;

fn join(core: &mut Core, options: JoinOptions) {
    core.join(Target::from(address_of(HOST)), options).expect("it is idle");
}

/// A host with a guest and an observer.
fn gather(data: &[u8], password: Option<String>) -> Switchboard {
    let mut board = Switchboard::new(data);
    let options = HostOptions {
        password: password.clone(),
        observers_may_emulate: true,
        ..HostOptions::default()
    };
    board.cores[HOST].host(options, Default::default()).expect("it is idle");
    board.run(1);

    join(
        &mut board.cores[GUEST],
        JoinOptions { password: password.clone(), ..JoinOptions::default() },
    );
    join(&mut board.cores[OBSERVER], JoinOptions { password, ..JoinOptions::observer() });
    for core in &mut board.cores[..=GUEST] {
        core.context.bot = game().hooks().bot.as_ref().map(|new| new(1));
    }
    board
}

fn has_heard(core: &mut Core, is_wanted: impl Fn(&Event) -> bool) -> bool {
    core.take_events().iter().any(is_wanted)
}

/// Joining, with a password if the input's length is odd; then commands, chat and movement, beside a browser.
/// Returns whether the guest and the observer are connected at the end.
pub fn session(data: &[u8]) -> bool {
    let mut board = gather(data, (data.len() % 2 == 1).then(|| "sesame".into()));
    let sighting = Sighting { key: board.key_of(HOST), addresses: vec![address_of(HOST)] };
    board.cores[FOURTH].online.browsing = true;
    board.report(FOURTH, Report::Sighted(sighting));

    for step in 0..14 {
        let guest = &mut board.cores[GUEST];
        guest.submit(
            game().expect::<Write>(Role::Command),
            codec::encode_own(&Write("note".into())),
        );
        match step % 2 {
            0 => guest.say("hello".into()).ok(),
            _ => guest.request(LobbyRequest::Choose(CharacterId(1))).ok(),
        };
        board.cores[OBSERVER].emulate_on_host("lossy".parse().unwrap_or_default()).ok();
        board.run(1);
    }

    assert_eq!(board.cores[HOST].context.state, State::Hosting, "no peer may end the session");
    board.cores[GUEST..=OBSERVER].iter().all(|core| core.context.state == State::Connected)
}

/// A battle in turns, or in action if the input's length is odd. Returns whether the guest saw it won.
pub fn battle(data: &[u8]) -> bool {
    let mut board = gather(data, None);
    board.run(4);

    let encounter = if data.len() % 2 == 1 { "action" } else { "turns" };
    let (hosted, context) = board.cores[HOST].own_world().expect("it hosts");
    hosted
        .current
        .authority
        .transact(|world| battle::start(world, encounter))
        .expect("it does not panic")
        .ok();
    let commit = hosted.current.authority.commit();
    hosted.publish(context, commit);
    board.run(30);

    assert_eq!(board.cores[HOST].context.state, State::Hosting, "no peer may end the session");
    has_heard(
        &mut board.cores[GUEST],
        |event| matches!(event, Event::Battle(event) if event.label == "Won"),
    )
}

/// Cards between people nearby, a friendship, an offered profile and a hand-over. Returns whether they all worked.
pub fn party(data: &[u8]) -> bool {
    let mut board = gather(data, None);
    join(&mut board.cores[FOURTH], JoinOptions::default());
    for (own, other) in [(HOST, GUEST), (GUEST, HOST)] {
        let Core { online, context, .. } = &mut board.cores[own];
        online.people.nearby.switch(context, &mut online.orders, true);
        board.report(own, Report::Met(board.key_of(other), Some(vec![address_of(other)])));
    }
    board.run(4);

    // The first two are nearby, and the last two meet only through their host.
    let pairs = [(HOST, GUEST), (GUEST, HOST), (GUEST, FOURTH), (FOURTH, GUEST)];
    for (own, other) in pairs {
        let other = PersonId::Key(board.key_of(other));
        board.cores[own].relate(other, Relation::Asked).ok();
        board.run(3);
    }

    let successor = Slot::new(1).expect("a party has two seats");
    board.cores[HOST].as_host(|host, cx| {
        host.offer_profile(cx, successor, "id = 'fuzz'");
        host.begin_hand_over(cx, successor).ok();
    });
    board.run(2);
    board.cores[GUEST].accept_hosting(None).ok();
    board.run(16);

    let are_friends = pairs.iter().all(|&(own, other)| {
        board.cores[own].context.contacts.relation(board.key_of(other)) == Some(Relation::Friend)
    });
    let states = board.cores.each_ref().map(|core| core.context.state);
    are_friends
        && states == [State::Connected, State::Hosting, State::Connected, State::Connected]
        && has_heard(&mut board.cores[GUEST], |event| matches!(event, Event::ProfileOffered(_)))
}
