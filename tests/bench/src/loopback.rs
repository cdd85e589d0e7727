//! Real sessions on loopback.

use std::time::Duration;

use partyline_net::{provider::Lan, *};

pub fn session(game: &Game) -> Session {
    Session::with_provider(game, Settings::new("Player"), Lan::on_interface("lo"))
}

pub fn next<T>(session: &Session, wanted: impl Fn(Event) -> Option<T>) -> T {
    let batches = std::iter::repeat_with(|| session.wait_for_events(Duration::from_secs(30)));
    batches
        .take_while(|events| !events.is_empty())
        .flatten()
        .find_map(wanted)
        .expect("the session went silent")
}

pub fn host(game: &Game) -> (Session, Invite) {
    let host = session(game);
    let mut options = HostOptions::default();
    options.port = Some(0);
    host.host(options).unwrap();

    let invite =
        next(
            &host,
            |event| if let Event::Hosting { invite, .. } = event { Some(invite) } else { None },
        );
    (host, invite)
}

/// Returns once the visitor holds all the state.
pub fn enter(visitor: &Session, invite: &Invite, options: JoinOptions) {
    visitor.join(invite.into(), options).unwrap();
    next(visitor, |event| matches!(event, Event::Joined { .. } | Event::Observing).then_some(()));
}

pub fn guest(game: &Game, invite: &Invite) -> Session {
    let guest = session(game);
    enter(&guest, invite, JoinOptions::default());
    guest
}
