//! `find` and `ping`: looking at sessions from outside.

use std::time::Duration;

use partyline_inspector::model::units;
use partyline_lobby::Profile;
use partyline_net::{Event, Listing, Session, SessionError, Settings, beacon::BeaconEvent};

use crate::{
    Failure,
    arguments::{Find, Ping, Player},
    json, print,
    providers::{Network, Occasion},
};

/// Details come once a second, so the second has four pings behind it.
const DETAILS_AWAITED: usize = 2;
const PING_PATIENCE: Duration = Duration::from_secs(5);

/// It looks as a stranger would, unless a profile is named.
fn session(player: &Player) -> Result<Session, Failure> {
    let open = |name| {
        partyline_lobby::home()
            .and_then(|home| Profile::open(&home, Some(name)))
            .map_err(Failure::usage)
    };
    let mut profile = player.profile.as_deref().map(open).transpose()?;
    for warning in profile.iter_mut().flat_map(Profile::take_warnings) {
        crate::print_error(warning);
    }

    let preferences =
        profile.as_ref().map(|profile| profile.preferences().clone()).unwrap_or_default();
    let mut settings = profile.as_ref().map_or_else(|| Settings::new("Player"), Profile::settings);
    settings.timeout = PING_PATIENCE;

    let session = Network::choose(player, &preferences, Occasion::default())?
        .session(&partyline_game::game(), settings)?;
    session.set_internet(player.network_options().map_err(Failure::usage)?.over(&preferences));
    let library =
        partyline_lobby::home().map(|home| partyline::games::library(&home)).unwrap_or_default();
    session
        .set_other_games(library.profiles().iter().map(|profile| profile.game().clone()).collect());
    session.set_contacts(profile.map(|mut profile| profile.take_contacts()).unwrap_or_default());
    Ok(session)
}

fn events(session: &Session) -> impl Iterator<Item = Event> {
    std::iter::repeat_with(|| session.wait_for_events(Duration::from_secs(1))).flatten()
}

fn failure(error: SessionError, as_json: bool) -> Failure {
    if as_json {
        print(json::error(&error));
    }

    if matches!(error, SessionError::Invalid(_)) {
        Failure::usage(error)
    } else {
        Failure::Failed(error.to_string())
    }
}

fn describe(listing: &Listing) -> String {
    let Listing { label, game_name, map, roster, max_players, address, .. } = listing;
    let open = match (listing.has_password, listing.in_battle) {
        (true, _) => "Needs a password.",
        _ if listing.lacks_game.is_some() => "You lack its game, and could join to chat.",
        (false, true) => "In a battle, which a newcomer watches.",
        (false, false) => "Open.",
    };

    let map = if map.is_empty() { String::new() } else { format!("{map}, ") };
    let way = match partyline_net::provider::Account::at(*address) {
        Some(account) => format!("through {}", account.service()),
        None if listing.is_across_the_internet() => "across the internet".into(),
        None => address.to_string(),
    };
    let status = listing.cannot_play.as_ref().map_or(open.into(), ToString::to_string);

    format!(
        "{label}: {game_name}, {map}{}/{max_players}, {}, {way}. {status}",
        roster.len(),
        units::milliseconds(listing.quality.ping_ms)
    )
}

pub fn find(find: &Find, player: &Player) -> Result<(), Failure> {
    let session = session(player)?;
    let ending = |event| match event {
        Event::SessionsFound(found) => Some(Ok(found)),
        Event::Error(error) => Some(Err(error)),
        _ => None,
    };
    let found = session
        .search(find.length)
        .and_then(|()| events(&session).find_map(ending).unwrap_or(Ok(Vec::new())));

    let mut found = found.map_err(|error| failure(error, find.json))?;
    found.sort_by_key(|listing| listing.label.to_lowercase());
    for listing in &found {
        if find.json { print(json::listing(listing)) } else { print(describe(listing)) }
    }

    if found.is_empty() {
        crate::print_error(
            "No session was found. Search for longer with --for, or ping the host's address.",
        );
    }
    Ok(())
}

fn watch(session: &Session, target: &str) -> Result<Listing, SessionError> {
    session.watch(target.parse()?)?;
    let mut heard = Vec::new();
    for event in events(session) {
        match event {
            Event::Beacon(_, BeaconEvent::Listing(listing)) => heard.push(*listing),
            Event::Beacon(_, BeaconEvent::Closed(error)) => {
                return heard.pop().ok_or(error.unwrap_or(SessionError::HostLeft));
            }
            _ => {}
        }

        if heard.len() == DETAILS_AWAITED {
            break;
        }
    }
    heard.pop().ok_or(SessionError::HostLeft)
}

pub fn ping(ping: &Ping, player: &Player) -> Result<(), Failure> {
    let listing =
        watch(&session(player)?, &ping.target).map_err(|error| failure(error, ping.json))?;
    let roster: Vec<_> = listing.roster.iter().map(|name| name.as_str()).collect();
    if ping.json {
        print(json::listing(&listing));
    } else {
        print(format!(
            "{} Players: {}. Running for {}. {}",
            describe(&listing),
            roster.join(", "),
            units::clock(listing.running.as_secs()),
            listing.score_line
        ));
    }
    Ok(())
}
