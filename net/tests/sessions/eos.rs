//! The EOS provider, through its real loader, on a test double of the SDK's library. The double
//! aborts the tests on a call that breaks the SDK's rules. Each test has a deployment of its own.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use partyline_net::{
    people::PersonId,
    provider::{Account, Eos, EosSettings, conformance},
    trace::{Cursor, Topic, What},
    *,
};

use crate::support::{Append, game, until};

fn settings(deployment: &str) -> EosSettings {
    let mut settings = EosSettings::default();
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name(format!("{DLL_PREFIX}eos_double{DLL_SUFFIX}"));
    settings.library = library.to_string_lossy().into();
    settings.deployment_id = deployment.into();
    [settings.product_id, settings.sandbox_id, settings.client_id, settings.client_secret] =
        ["p-1", "s-1", "c-1", "hush"].map(Into::into);
    settings
}

/// The double makes an id from a name.
fn id_of(name: &str) -> String {
    format!("0002{:f<28}", name.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
}

fn player(mut settings: EosSettings, name: &str, friend: &str) -> Session {
    settings.friends.insert(friend.into(), id_of(friend));
    let session = Session::with_provider(
        &game(),
        Settings::new(name),
        Eos::connect(&settings, name).unwrap(),
    );
    session.query_friends().map(|()| session).unwrap()
}

fn host(session: &Session, visibility: Visibility) -> Invite {
    let mut options = HostOptions::default();
    options.visibility = visibility;
    session.host(options).unwrap();
    until(session, |now| now.state == State::Hosting);
    session.snapshot().online.hosting.unwrap().invite
}

fn next<T>(session: &Session, wanted: impl Fn(Event) -> Option<T>) -> T {
    let batches =
        std::iter::repeat_with(|| session.wait_for_events(std::time::Duration::from_secs(60)));
    batches.take_while(|events| !events.is_empty()).flatten().find_map(wanted).unwrap()
}

fn next_error(session: &Session) -> SessionError {
    next(session, |event| if let Event::Error(error) = event { Some(error) } else { None })
}

#[test]
fn it_passes_the_conformance_suite() {
    let mut names = 1..;
    assert_eq!(
        conformance::check(|| Eos::connect(
            &settings("suite"),
            &format!("P{}", names.next().unwrap())
        )
        .unwrap()),
        Ok(())
    );
}

#[test]
fn a_friends_only_lobby_is_found_by_a_friend_and_refuses_a_stranger_and_splitting_is_counted() {
    let [ash, bo, cy] = [("Ash", "Bo"), ("Bo", "Ash"), ("Cy", "Ash")]
        .map(|(name, friend)| player(settings("friends"), name, friend));
    let invite = host(&ash, Visibility::Friends);
    assert_eq!(
        invite
            .addresses()
            .iter()
            .map(|address| format!("{:032x}", Account::at(*address).unwrap().0))
            .collect::<Vec<_>>(),
        [id_of("Ash")]
    );

    cy.join((&invite.without_secret()).into(), JoinOptions::default()).unwrap();
    assert_eq!(next_error(&cy).code(), "denied");
    bo.quick_join(None, Some(std::time::Duration::from_secs(60)), JoinOptions::default()).unwrap();
    until(&bo, |now| now.state == State::Connected);
    bo.submit(&Append(1));

    next(&bo, |event| {
        matches!(event, Event::CommandFinished { outcome: CommandOutcome::Applied, .. })
            .then_some(())
    });

    // A handshake's packets are full.
    bo.close();
    let mut cursor = Cursor::default();
    let records: Vec<_> = std::iter::repeat_with(|| bo.read_trace(&mut cursor).records)
        .take_while(|batch| !batch.is_empty())
        .flatten()
        .collect();
    let added = records.iter().filter_map(|record| match &record.what {
        What::Message(message) if message.topic == Topic::Splitting => Some(message.bytes),
        _ => None,
    });
    assert!(matches!(added.sum::<u32>(), bytes @ 8.. if bytes % 4 == 0));
}

#[test]
fn an_invite_gets_through_a_failed_and_lost_lobby_to_a_player_of_the_developer_tool() {
    let [ash, bo] = [("Ash", "Bo"), ("Bo", "Ash")].map(|(name, friend)| {
        let mut settings = settings("invites");
        settings.client_secret = "unlucky".into();
        settings.dev_auth_address = "localhost:6547".into();
        settings.dev_auth_credential = name.into();
        player(settings, name, friend)
    });
    host(&ash, Visibility::InviteOnly);

    for session in [&ash, &bo] {
        until(session, |now| !now.online.people.is_empty());
    }

    ash.invite_friend(ash.snapshot().online.people[0].id).unwrap();
    let from = next(&bo, |event| {
        if let Event::Invited(invitation) = event { Some(invitation.from) } else { None }
    });
    assert!(matches!(from, PersonId::Account(_)) && !bo.snapshot().online.has_invite_screen);
    bo.answer_invitation(from, true).unwrap();

    let target =
        next(
            &bo,
            |event| if let Event::InviteAccepted(target) = event { Some(*target) } else { None },
        );
    bo.join(target, JoinOptions::default()).unwrap();
    until(&bo, |now| now.state == State::Connected);
}

#[test]
fn a_failed_sign_in_fails_each_request_as_not_signed_in() {
    let mut refused = settings("refused");
    let mut no_tool = settings("no tool");
    refused.client_secret = "wrong".into();
    no_tool.dev_auth_address = "localhost:1".into();
    no_tool.dev_auth_credential = "Ash".into();

    for (settings, cause) in [(refused, "EOS_InvalidCredentials"), (no_tool, "EOS_NotFound")] {
        let session = player(settings, "Ash", "Bo");
        session.host(HostOptions::default()).unwrap();
        let error = next_error(&session);
        assert!(error.code() == "not_signed_in" && error.to_string().contains(cause), "{error}");
        session.search(std::time::Duration::from_secs(60)).unwrap();
        assert_eq!(next_error(&session).code(), "not_signed_in");
    }
}

#[test]
fn what_is_missing_is_named_and_no_value_is_shown() {
    let broken = |change: fn(&mut EosSettings)| {
        let mut settings = settings("missing");
        change(&mut settings);
        let error = Eos::connect(&settings, "Ash").err().unwrap();
        assert!(error.code() == "unavailable" && !format!("{error} {settings:?}").contains("hush"));
        error.to_string()
    };
    assert!(
        broken(|settings| (settings.sandbox_id, settings.client_id) = Default::default())
            .contains("lack sandbox_id, client_id")
    );

    assert!(
        broken(|settings| settings.dev_auth_address = "localhost:6547".into())
            .contains("lack dev_auth_credential")
    );

    assert!(
        broken(|settings| settings.client_secret = "hush".repeat(20))
            .contains("client_secret is longer")
    );

    assert!(
        broken(|settings| settings.library = "nowhere.so".into())
            .contains("library is not at nowhere.so")
    );

    assert!(
        broken(
            |settings| settings.library = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml").into()
        )
        .contains("could not be loaded")
    );
}

#[test]
fn only_a_worldwide_session_is_listed_and_a_search_backs_off_when_told_to() {
    let mut throttled = settings("listing");
    throttled.client_secret = "throttled".into();
    let [ash, bo, di] = ["Ash", "Bo", "Di"].map(|name| player(settings("listing"), name, "Zed"));
    host(&ash, HostOptions::default().visibility);
    host(&bo, Visibility::Friends);
    host(&di, Visibility::Worldwide);

    let stranger = player(throttled, "Cy", "Zed");
    stranger.set_browsing(true).unwrap();
    until(&stranger, |now| !now.online.sessions.is_empty());
    let listed = stranger.snapshot().online.sessions;
    assert_eq!(Vec::from_iter(listed.iter().map(|session| session.label.as_str())), ["Di's game"]);
}
