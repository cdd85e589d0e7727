//! The browser and quick join.

use crate::support::*;

fn listed(person: &Person) -> Vec<(String, Option<&'static str>)> {
    let sessions = person.snapshot().online.sessions;
    let mut rows: Vec<_> = sessions
        .iter()
        .map(|s| (s.label.to_string(), s.cannot_play.as_ref().map(SessionError::code)))
        .collect();
    rows.sort();
    rows
}

#[test]
fn the_browser_keeps_itself_current_and_says_why_a_session_cannot_be_joined() {
    let party = Party::of(&game(), with(|options: &mut HostOptions| options.max_players = 2));
    let browser = party.person("Bo");
    let other = Person::new(&party.sim, "Zed", &declarations("2").build().unwrap());
    browser.set_browsing(true).unwrap();
    party.until(0.3, || listed(&browser) == [("Ash's game".into(), None)]);
    other.host(HostOptions::default()).unwrap();
    party.host.add_bot().unwrap();

    party.until(1.5, || {
        listed(&browser)
            == [("Ash's game".into(), Some("full")), ("Zed's game".into(), Some("version"))]
    });

    other.leave();
    party.until(0.1, || listed(&browser).len() == 1);
    assert_eq!(browser.states(), [], "browsing is no request, so it makes nothing busy");
}

#[test]
fn a_session_that_only_grows_older_wakes_no_browser() {
    let party = Party::new();
    let browser = party.person("Bo");
    browser.set_browsing(true).unwrap();
    party.sim.run(2.0);
    browser.forget();

    let changes =
        || browser.heard(|event| matches!(event, Event::SessionsChanged).then_some(())).len();
    party.sim.run(10.0);
    assert_eq!(changes(), 0);
    assert!(browser.snapshot().online.sessions[0].running.as_secs() >= 10);

    party.host.add_bot().unwrap();
    party.until(1.5, || changes() == 1);
}

#[test]
fn a_crashed_host_is_gone_from_browsers_within_five_seconds_and_back_when_it_restarts() {
    let mut party = Party::new();
    let browser = party.person("Bo");
    browser.set_browsing(true).unwrap();
    party.sim.run(2.0);
    party.host.restart(&party.sim);
    party.until(5.0, || listed(&browser).is_empty());
    party.sim.run(7.0);
    party.host.host(HostOptions::default()).unwrap();
    party.until(3.0, || listed(&browser).len() == 1);
}

#[test]
fn quick_join_passes_over_sessions_that_will_not_have_it() {
    let party = Party::of(
        &game(),
        with(|options: &mut HostOptions| options.password = Some("sesame".into())),
    );
    let guest = party.person("Bo");
    let open = party.person("Cy");
    guest.quick_join(None, None, JoinOptions::default()).unwrap();
    party.sim.run(3.0);
    open.host(HostOptions::default()).unwrap();
    party.until(1.0, || guest.state() == State::Connected);
    assert_eq!(guest.lobby().label, "Cy's game");
}

#[test]
fn a_search_that_finds_nothing_says_so_at_the_timeout() {
    let party = Party::new();
    let guest = party.person("Bo");
    guest.quick_join(Some("Night run"), None, JoinOptions::default()).unwrap();
    party.until(15.05, || guest.state() == State::Idle);
    assert!(
        matches!(&guest.errors()[..], [SessionError::NotFound(text)] if text.contains("Night run"))
    );
}

#[test]
fn a_dead_address_listed_first_does_not_hold_up_a_join() {
    let party = Party::new();
    let guest = party.person("Bo");
    let addresses = [
        "192.0.2.1:7643".parse().unwrap(),
        "[2001:db8::1]:7643".parse().unwrap(),
        (party.host.machine.address(), DEFAULT_PORT).into(),
    ];
    guest.join(Target::with_key(party.host.key(), &addresses), JoinOptions::default()).unwrap();
    party.until(0.1, || guest.state() == State::Connected);
}

#[test]
fn a_search_with_a_password_never_enters_an_open_session() {
    let party = Party::new();
    let guest = party.person("Bo");
    let friend = party.person("Cy");
    let options = with(|options: &mut JoinOptions| options.password = Some("sesame".into()));
    let address = format!("{}", party.host.machine.address());
    let by_address = guest.go_to(&party.sim, address.parse::<Target>().unwrap(), options.clone());
    assert!(by_address.unwrap_err().contains("has no password"));

    guest.quick_join(None, None, options).unwrap();
    party.sim.run(5.0);
    assert_eq!((guest.state(), party.host.lobby().players.len()), (State::Searching, 1));
    friend
        .host(with(|options: &mut HostOptions| options.password = Some("sesame".into())))
        .unwrap();
    party.until(2.0, || guest.state() == State::Connected);
    assert_eq!(guest.lobby().label, "Cy's game");
}
