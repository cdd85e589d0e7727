//! Visibility, links and codes.

use std::time::Duration;

use partyline_net::beacon::BeaconEvent;

use crate::support::*;

fn private() -> Party {
    Party::of(
        &game(),
        with(|options: &mut HostOptions| options.visibility = Visibility::InviteOnly),
    )
}

#[track_caller]
fn refused(result: Result<(), String>, words: &[&str]) {
    let message = result.unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_private_session_shows_nothing_and_admits_nobody_without_its_invite() {
    let party = private();
    let bo = party.person("Bo");
    let invite = party.host.invite();
    let bare = Target::from(&invite.without_secret());
    for options in [JoinOptions::default(), JoinOptions::observer()] {
        refused(bo.go_to(&party.sim, bare.clone(), options), &["denied", "private"]);
    }

    bo.set_browsing(true).unwrap();
    bo.watch(bare.clone()).unwrap();
    bo.reserve(bare, &[], None).unwrap();
    party.sim.run(5.0);

    let answers = heard!(bo, Event::Beacon(_, event) => matches!(
        event,
        BeaconEvent::Closed(Some(SessionError::Denied(Denial::NotInvited)))
    ));
    assert_eq!((answers, bo.snapshot().online.sessions.len()), (vec![true; 2], 0));

    for options in [JoinOptions::default(), JoinOptions::observer()] {
        assert_eq!(bo.go_to(&party.sim, &invite, options), Ok(()));
    }
}

#[test]
fn going_private_ends_the_listing_and_keeps_those_who_are_in_through_a_drop() {
    let party = Party::new();
    let [bo, olive, cy] = ["Bo", "Olive", "Cy"].map(|name| party.person(name));
    let bare = party.host.invite().without_secret();
    bo.go_to(&party.sim, &bare, JoinOptions::default()).unwrap();
    olive.go_to(&party.sim, &bare, JoinOptions::observer()).unwrap();
    cy.set_browsing(true).unwrap();
    party.until(3.0, || cy.snapshot().online.sessions.len() == 1);
    party.host.set_visibility(Visibility::InviteOnly).unwrap();
    party.until(0.5, || cy.snapshot().online.sessions.is_empty());
    assert_eq!(heard!(bo, Event::AdmissionChanged => ()).len(), 1);

    party.host.machine.cut();
    party.sim.run(12.0);
    party.host.machine.heal();
    party.until(10.0, || [&bo, &olive].iter().all(|person| person.state() == State::Connected));
}

#[test]
fn an_invite_expires_or_is_revoked_and_says_which() {
    let mut party = private();
    let bo = party.person("Bo");
    let first = party.host.invite();
    let follow =
        |party: &Party, invite: &Invite| bo.go_to(&party.sim, invite, JoinOptions::default());
    party.host.set_invite_lifetime(Some(Duration::from_secs(60))).unwrap();
    party.sim.run(55.0);
    assert_eq!(follow(&party, &first), Ok(()));
    party.sim.run(6.0);
    refused(follow(&party, &first), &["bad_invite", "expired"]);

    let second = party.host.invite();
    party.host.revoke_invites().unwrap();
    refused(follow(&party, &second), &["bad_invite", "revoked"]);

    let third = party.host.invite();
    assert_eq!(follow(&party, &third), Ok(()));

    bo.leave();
    party.sim.run(2.0);
    party.host.restart(&party.sim);
    party
        .host
        .host(with(|options: &mut HostOptions| options.visibility = Visibility::Friends))
        .unwrap();
    refused(follow(&party, &third), &["bad_invite", "earlier session"]);
}

#[test]
fn a_code_finds_its_host_among_others_and_is_short_lived() {
    let party = private();
    let other = party.person("Other");
    let bo = party.person("Bo");
    other.host(HostOptions::default()).unwrap();

    let enter =
        |text: &str| bo.go_to(&party.sim, text.parse::<Target>().unwrap(), JoinOptions::default());
    let code = party.host.new_code().unwrap().to_string();
    for typed in [code.clone(), code.replace(' ', "-"), format!(" \"{}\". ", code.replace(' ', ""))]
    {
        assert_eq!((enter(&typed), bo.lobby().label.as_str()), (Ok(()), "Ash's game"));
    }

    let wrong = format!("{}{}", &code[..8], (code.as_bytes()[8] + 1) % 10);
    refused(enter(&wrong), &["bad_invite", "wrong"]);
    assert_eq!(code[..8].parse::<Target>().unwrap_err().code(), "bad_invite");
    party.sim.run(600.0);
    refused(enter(&code), &["bad_invite", "expired"]);
}

#[test]
fn a_code_that_is_guessed_at_from_many_addresses_stops_working() {
    let party = private();
    let bo = party.person("Bo");
    let code = party.host.new_code().unwrap().to_string();
    let wrong: Target = format!("{}{}", &code[..8], (code.as_bytes()[8] + 1) % 10).parse().unwrap();
    for _ in 0..limits::CODE_GUESSES {
        bo.machine.change_address();
        refused(bo.go_to(&party.sim, wrong.clone(), JoinOptions::default()), &["wrong"]);
    }

    assert!(party.host.was_told("guessed at too often"));
    refused(
        bo.go_to(&party.sim, code.parse::<Target>().unwrap(), JoinOptions::default()),
        &["bad_invite"],
    );
}

#[test]
fn a_public_address_goes_into_the_invite_and_no_secret_into_the_trace() {
    let party = private();
    assert!(party.host.invite().is_lan_only());
    for (typed, meant) in
        [("play.example", "play.example:7643,"), (" 192.0.2.7:9000 ", "192.0.2.7:9000,")]
    {
        party.host.set_public_address(typed).unwrap();
        let invite: Invite = party.host.invite().to_string().parse().unwrap();
        assert!(!invite.is_lan_only() && Target::from(&invite).to_string().starts_with(meant));
    }
    assert!(party.host.set_public_address("http://x/").is_err());
    party.host.set_public_address("").unwrap();

    let bo = party.person("Bo");
    let link = party.host.invite().to_string();
    bo.go_to(&party.sim, &party.host.invite(), JoinOptions::default()).unwrap();
    let padded = link["partyline://".len()..].to_uppercase();
    let bytes = data_encoding::BASE32_NOPAD.decode(padded.as_bytes()).unwrap();
    let secret = &bytes[bytes.len() - 15..bytes.len() - 3];
    for person in [&party.host, &bo] {
        let records =
            bincode::serde::encode_to_vec(person.records(), bincode::config::standard()).unwrap();
        assert!(!records.windows(secret.len()).any(|window| window == secret));
    }
}

#[test]
fn a_save_keeps_its_visibility_label_and_seats_until_the_host_replaces_them() {
    let save = SaveSlot::memory();
    let mut options =
        with(|options: &mut HostOptions| options.world = WorldOptions::continuing(save.clone()));
    let mut first = options.clone();
    first.label = Some("Night run".into());
    first.max_players = 2;
    let mut party = Party::of(&game(), first);
    party.host.set_visibility(Visibility::InviteOnly).unwrap();
    party.sim.run(0.3);
    let stranger = party.person("Mal");

    party.host.restart(&party.sim);
    party.host.host(options.clone()).unwrap();
    party.sim.run(0.1);
    let lobby = party.host.lobby();
    assert_eq!(
        (lobby.visibility, lobby.label.as_str(), lobby.max_players),
        (Visibility::InviteOnly, "Night run", 2)
    );
    let bare = party.host.invite().without_secret();
    refused(stranger.go_to(&party.sim, &bare, JoinOptions::default()), &["private"]);

    party.host.leave();
    party.sim.run(2.0);
    options.replaces_saved_access = true;
    party.host.host(options).unwrap();
    party.sim.run(0.1);
    assert_eq!(stranger.go_to(&party.sim, &bare, JoinOptions::default()), Ok(()));
}
