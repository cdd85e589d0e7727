//! The JSON that scripts read. Fields are only ever added.

mod event;
mod status;

use partyline_lobby::Output;
use partyline_net::{Listing, Session, SessionError, Text};
use serde::Serialize;

use crate::{lifetime::Lifetime, print, print_error};
use event::JsonEvent;

pub fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1000.0).round() / 1000.0
}

fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is text")
}

fn print_event(lifetime: &Lifetime, event: JsonEvent) {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        event: JsonEvent<'a>,
        t: f64,
    }

    print(to_line(&Line { event, t: rounded(lifetime.elapsed().as_secs_f64()) }));
}

pub fn print_output(lifetime: &Lifetime, output: &Output, session: &Session) {
    if let Output::Log(line) = output {
        return print_error(line);
    }
    let Some(event) = JsonEvent::of(output, session) else { return };

    if matches!(event, JsonEvent::Launch { failure: Some(_), .. }) {
        print_event(lifetime, JsonEvent::Notice { text: output.describe() });
    }
    print_event(lifetime, event);
}

pub fn print_summary(lifetime: &Lifetime, session: &Session) {
    let traffic = session.traffic();
    print_event(
        lifetime,
        JsonEvent::Summary { udp_sent: traffic.sent, udp_received: traffic.received },
    );
}

#[derive(Serialize)]
struct JsonError {
    code: &'static str,
    message: String,
}

impl From<&SessionError> for JsonError {
    fn from(error: &SessionError) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

pub fn error(error: &SessionError) -> String {
    to_line(&JsonEvent::Error(error.into()))
}

#[derive(Serialize)]
struct JsonListing<'a> {
    label: &'a str,
    game: &'a str,
    map: &'a str,
    players: usize,
    max_players: u8,
    ping_ms: f64,
    joinable: bool,
    reason: Option<&'static str>,
    has_game: bool,
    address: String,
    password: bool,
    in_battle: bool,
    friend: bool,
    roster: &'a [Text],
    running_s: u64,
    score: &'a str,
    jitter_ms: f64,
    loss_percent: f64,
}

pub fn listing(listing: &Listing) -> String {
    to_line(&JsonListing {
        label: &listing.label,
        game: &listing.game_id,
        map: &listing.map,
        players: listing.roster.len(),
        max_players: listing.max_players,
        ping_ms: rounded(listing.quality.ping_ms),
        joinable: listing.cannot_play.is_none(),
        reason: listing.cannot_play.as_ref().map(SessionError::code),
        has_game: listing.lacks_game.is_none(),
        address: listing.address.to_string(),
        password: listing.has_password,
        in_battle: listing.in_battle,
        friend: listing.is_friend,
        roster: &listing.roster,
        running_s: listing.running.as_secs(),
        score: &listing.score_line,
        jitter_ms: rounded(listing.quality.jitter_ms),
        loss_percent: rounded(listing.quality.loss_percent),
    })
}
