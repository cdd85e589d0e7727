//! States, seats, characters and chat.

use crate::support::*;
use State::*;

#[test]
fn each_request_goes_through_its_states() {
    let party = Party::new();
    let guest = party.person("Bo");
    guest.search(std::time::Duration::from_secs(1)).unwrap();
    assert_eq!(guest.host(HostOptions::default()).unwrap_err().code(), "busy");
    party.sim.run(1.1);
    assert_eq!(heard!(guest, Event::SessionsFound(found) => found.len()), [1]);
    guest.join(party.host.target(), JoinOptions::default()).unwrap();
    assert_eq!(guest.join(party.host.target(), JoinOptions::default()).unwrap_err().code(), "busy");
    party.sim.run(0.5);
    guest.leave();
    party.sim.run(0.5);
    party.host.leave();
    party.sim.run(0.5);
    assert_eq!(guest.states(), [Searching, Idle, Joining, Connected, Leaving, Idle]);
    assert_eq!(party.host.states(), [Creating, Hosting, Leaving, Idle]);

    assert_eq!(
        heard!(party.host, Event::PlayerJoined { slot, name } => (*slot, name.to_string())),
        [(slot(1), "Bo".into())]
    );

    assert_eq!(heard!(party.host, Event::PlayerLeft { how, .. } => *how), [Departure::Left]);
    assert_eq!(guest.errors(), []);
}

#[test]
fn a_failed_join_ends_at_the_timeout_and_names_the_address() {
    let party = Party::new();
    let guest = party.person("Bo");
    guest.join("192.0.2.9".parse().unwrap(), JoinOptions::default()).unwrap();
    party.until(15.05, || guest.state() == Idle);
    let message = guest.errors()[0].to_string();
    assert!(message.contains("192.0.2.9:7643") && message.contains("firewall"), "{message}");
}

#[test]
fn leaving_cancels_a_join_and_returns_to_the_solo_game() {
    let party = Party::new();
    let player = party.person("Bo");
    player.play_solo(WorldOptions::default()).unwrap();
    player.submit(&Append(1));
    player.join("192.0.2.9".parse().unwrap(), JoinOptions::default()).unwrap();
    party.sim.run(1.0);
    player.leave();
    party.until(0.5, || player.state() == Idle);

    assert_eq!(
        (player.snapshot().role, player.log(), player.errors()),
        (Some(Role::Solo), vec![(0, 1)], vec![])
    );
}

#[test]
fn a_solo_game_is_hosted_as_it_stands() {
    let party = Party::new();
    let player = party.person("Bo");
    let friend = party.person("Cy");
    player.play_solo(WorldOptions::default()).unwrap();
    player.submit(&Append(1));
    player.host(HostOptions::default()).unwrap();
    friend.quick_join(Some("bo's GAME"), None, JoinOptions::default()).unwrap();
    party.until(1.0, || friend.state() == Connected);
    assert_eq!(friend.log(), [(0, 1)]);
}

#[test]
fn a_join_is_complete_only_once_the_map_is_loaded() {
    let options = with(|options: &mut HostOptions| options.world.map = Some("cave".into()));
    let party = Party::of(&declarations("1").loads_maps().build().unwrap(), options);
    let quick = party.person("Bo");
    let stuck = party.person("Cy");
    for guest in [&quick, &stuck] {
        guest.join(party.host.target(), JoinOptions::default()).unwrap();
        party.sim.run(2.0);
    }

    assert_eq!(
        (quick.state(), heard!(quick, Event::LoadMap(map) => map.to_string())),
        (Joining, vec!["Cave".into()])
    );

    assert_eq!(party.host.world().controller_of(CharacterId(1)), None);
    quick.map_loaded();
    party.sim.run(14.0);
    assert_eq!((quick.state(), stuck.state()), (Connected, Idle));
    assert_eq!(stuck.errors(), [SessionError::Timeout("loading the map".into())]);
    assert_eq!(party.host.lobby().players.len(), 2);
}

#[test]
fn newcomers_get_their_pick_or_a_member_that_the_ai_runs() {
    let party = Party::new();
    let [bo, cy] = ["Bo", "Bo"].map(|name| party.person(name));
    for guest in [&bo, &cy] {
        party
            .try_join(
                guest,
                with(|options: &mut JoinOptions| options.character = Some(CharacterId(3))),
            )
            .unwrap();
    }

    let seats = || {
        cy.lobby()
            .players
            .iter()
            .map(|p| (p.name.to_string(), p.character.unwrap().0))
            .collect::<Vec<_>>()
    };
    assert_eq!(seats(), [("Ash".into(), 0), ("Bo".into(), 3), ("Bo (2)".into(), 1)]);

    cy.choose_character(CharacterId(3)).unwrap();
    party.sim.run(0.1);
    assert_eq!(
        heard!(cy, Event::Notice(text) => text.to_string()),
        ["Bard is taken, so you have another character.", "Bo is playing Bard."]
    );
    bo.leave();
    party.until(0.05, || party.host.world().controller_of(CharacterId(3)).is_none());
    cy.choose_character(CharacterId(3)).unwrap();
    party.sim.run(0.1);
    assert_eq!(seats()[1].1, 3);
}

#[test]
fn a_game_needs_no_characters() {
    let party = Party::of(&Game::builder("bare", "1").build().unwrap(), HostOptions::default());
    assert_eq!(
        heard!(party.guest("Bo"), Event::Joined { slot, character } => (*slot, *character)),
        [(slot(1), None)]
    );
}

#[test]
fn the_lobby_waits_for_the_host_and_carries_ready_chat_pings_and_bots() {
    let party = Party::of(&game(), with(|options: &mut HostOptions| options.start = Start::ByHost));
    party.emulate("rtt=40");

    let guest = party.guest("Bo\x1b[2J");
    guest.set_ready(true).unwrap();
    guest.say("hello\nthere").unwrap();
    assert_eq!(party.host.add_bot(), Ok(slot(2)));
    assert_eq!(guest.start().unwrap_err().code(), "invalid");
    party.sim.run(5.0);

    assert_eq!(
        heard!(party.host, Event::Chat { name, text, .. } => format!("{name}: {text}")),
        ["Bo\u{fffd}[2J: hello there"]
    );

    assert!(guest.lobby().players.iter().all(|player| player.ready) && !guest.world().is_playing());
    assert!((40..50).contains(&guest.snapshot().ping_ms(slot(1)).unwrap()));
    party.host.start().unwrap();
    party.until(0.1, || guest.world().is_playing());
}

#[test]
fn a_lobby_shows_a_jump_in_ping_soon_and_drift_seldom() {
    let party = Party::of(&game(), with(|options: &mut HostOptions| options.start = Start::ByHost));
    party.emulate("rtt=10");
    let guest = party.guest("Bo");
    let ping = || guest.snapshot().ping_ms(slot(1)).unwrap();
    party.sim.run(5.0);

    let mut shown = vec![ping()];
    for link in ["rtt=18", "rtt=10"].repeat(4) {
        party.emulate(link);
        for _ in 0..7 {
            party.sim.run(1.0);
            shown.push(ping());
        }
    }
    shown.dedup();
    assert!((2..=4).contains(&shown.len()), "{shown:?}");

    party.emulate("rtt=150");
    party.until(4.0, || ping() > 30);
}

#[test]
fn a_game_can_start_when_enough_players_are_in() {
    let party =
        Party::of(&game(), with(|options: &mut HostOptions| options.start = Start::WithPlayers(3)));
    let _bo = party.guest("Bo");
    assert!(!party.host.lobby().playing);
    assert!(party.guest("Cy").lobby().playing);
}

#[test]
fn a_quiet_lobby_stays_up_and_costs_little() {
    let party = Party::of(&game(), with(|options: &mut HostOptions| options.start = Start::ByHost));
    let guest = party.guest("Bo");
    let before = guest.traffic();
    party.sim.run(3600.0);
    assert_eq!(guest.states(), [Joining, Connected]);
    let bytes = guest.traffic().sent + guest.traffic().received - before.sent - before.received;
    assert!(bytes / 3600 <= 100, "{} B/s", bytes / 3600);
}

#[test]
fn a_host_that_leaves_tells_everyone_at_once() {
    let party = Party::new();
    let guest = party.guest("Bo");
    let observer = party.observer();
    party.host.leave();
    party.sim.run(0.02);

    assert_eq!(
        [guest.errors(), observer.errors()],
        [[SessionError::HostLeft], [SessionError::HostLeft]]
    );
}
