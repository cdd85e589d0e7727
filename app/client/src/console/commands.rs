//! Reading one line of the console.

use std::time::Duration;

use partyline_net::{Game, HostOptions, Invite, JoinOptions, Text, WorldOptions, limits};

use super::arguments::{Arguments, first_word};
use crate::{Action, GameConsole, Towards, Who, parse_seconds};

/// A console command's usage, which starts with its name, and what it does.
pub type CommandHelp = (&'static str, &'static str);

const COMMANDS: &[CommandHelp] = &[
    ("host [MAX] [LABEL]", "Host the game that is running, or a new one"),
    ("games", "List the games that can be launched"),
    ("host-game ID", "Host one of them"),
    ("switch-game ID", "As host, take the party to another game, or to none"),
    ("suggest ID", "Tell the party which game you would like"),
    ("hand-over NAME", "As host, pass the party to that guest"),
    ("keep-hosting", "Take a hand-over back"),
    ("accept-hosting", "Take the party that the host offers you"),
    ("decline-hosting", "Decline it"),
    ("take-over", "Carry the party on when its host is gone"),
    ("end-party", "As host, end the session for everyone"),
    ("option KEY VALUE", "As its host, choose one of its options"),
    ("offer-profile SLOT", "As its host, offer that guest your profile of it"),
    ("stop-game", "End your launched game. As host, that ends the round"),
    ("force-quit", "Kill a game that is closing, though it may not have saved"),
    ("share-output", "Show everyone the last output of your failed launch"),
    ("relaunch", "Launch it again, if you are out of the round or it is not playing"),
    ("run PROGRAM [ARGUMENTS]", "Run any program on the party's private LAN"),
    ("autojoin [SECONDS] [LABEL]", "Search, and join the first session that admits you"),
    ("join TARGET", "Join an address, a host name, an invite or a code"),
    ("observe [TARGET]", "Watch a session without a seat"),
    ("solo", "Start a new game with no network"),
    ("leave", "Leave, or cancel what is running"),
    ("quit", "Leave and exit"),
    ("lobby", "Show the lobby screen"),
    ("invite [NAME]", "Print the link, or invite a friend"),
    ("invite-code", "Make a short code, for this network and your relay"),
    ("invite-expires SECONDS|never", "Have the link expire"),
    ("invite-screen", "Open Steam's own screen for inviting"),
    ("revoke", "End the link, the code and all invitations"),
    ("public-address [ADDRESS]", "Add an address to the link, or take it off"),
    ("visibility WHO", "Set who can come in: worldwide, public, friends or invite"),
    ("password TEXT", "Set the password that newcomers must give"),
    ("no-password", "Drop the password"),
    ("presence on|off", "Show yourself to friends and people nearby, and them to you"),
    ("friends", "List friends, people nearby and recent players"),
    ("friend-link", "Print the link with which someone far away can add you"),
    ("befriend NAME", "Ask to be friends, or agree. A friend link can stand for NAME"),
    ("unfriend NAME", "Remove, decline or unblock someone"),
    ("block NAME", "Hide yourself and your sessions from someone"),
    ("join-friend NAME", "Join the session that a friend is in"),
    ("accept NAME", "Accept an invitation, or a request to be friends"),
    ("decline NAME", "Decline it"),
    ("start", "Leave the lobby and start the game"),
    ("ready on|off", "Say whether you are ready"),
    ("character NAME", "Switch to a free character"),
    ("bot on|off", "Let a bot play your seat"),
    ("add-bot", "Put a bot on a free seat"),
    ("name TEXT", "Go by another name until you quit"),
    ("say TEXT", "Chat"),
    ("notify TEXT", "Show everyone a notice"),
    ("kick SLOT", "Remove a player"),
    ("ban SLOT", "Remove a player for the rest of the session"),
    ("allow-players on|off", "Open or close the session to new players"),
    ("allow-observers on|off", "Open or close the session to new observers"),
    ("allow-emulate on|off", "Let observers set this host's emulator"),
    ("share-private on|off", "Give observers what is private, for debugging"),
    ("emulate SPEC", "Set the emulator: a preset, or values such as rtt=150,loss=5"),
    ("emulate-host SPEC", "As an observer, set the host's emulator"),
    ("save", "Save now"),
    ("bookmark [TEXT]", "Mark this moment, for the host and observers too"),
    ("bug-report", "Save the capture, the log, a screenshot and the versions"),
    ("status", "Show the session, its players, sections and traffic"),
    ("stats SECONDS", "Measure for that long, then show bandwidth by section"),
    ("log-traffic on|off", "Log each section change and command"),
    ("log-corrections on|off", "Log each prediction correction"),
    ("pretend-multiplayer on|off", "Apply the co-op rules in solo play"),
    ("pretend-guest on|off", "Report no authority, so that host-only logic stops"),
    ("wait SECONDS", "Pause the commands that follow"),
    ("when guest|synced|noguest", "Pause until a guest is in; all hold the state; none is left"),
    ("help", "List the commands"),
];

pub(crate) const DEBUG_COMMANDS: &[&str] = &[
    "emulate off",
    "emulate lossy",
    "emulate bad",
    "emulate cut=8",
    "log-traffic on",
    "log-traffic off",
    "log-corrections on",
    "log-corrections off",
    "pretend-multiplayer on",
    "pretend-multiplayer off",
    "pretend-guest on",
    "pretend-guest off",
    "add-bot",
    "notify This is a test",
    "save",
    "help",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Guest,
    Synced,
    NoGuest,
}

#[derive(Clone)]
pub(crate) enum Line {
    Do(Box<Action>),
    Wait(Duration),
    When(Condition),
}

fn name_of((usage, _): &CommandHelp) -> &'static str {
    usage.split(' ').next().unwrap_or(usage)
}

pub(crate) fn help(console: &dyn GameConsole) -> String {
    let lines = COMMANDS
        .iter()
        .chain(console.commands())
        .map(|(usage, what)| format!("{usage:<33} {what}"));
    lines.collect::<Vec<_>>().join("\n")
}

/// Gives none for a blank line or a comment.
pub(crate) fn parse(
    line: &str,
    game: &Game,
    console: &dyn GameConsole,
) -> Result<Option<Line>, String> {
    let (name, rest) = first_word(line.trim());
    if name.is_empty() || name.starts_with('#') {
        return Ok(None);
    }
    let name = name.to_lowercase();
    let unknown = || format!("There is no command `{}`. `help` lists them.", Text::cut(&name, 40));
    let (usage, _) = COMMANDS
        .iter()
        .chain(console.commands())
        .find(|command| name_of(command) == name)
        .ok_or_else(unknown)?;

    let arguments = Arguments { usage, typed: rest };
    Ok(Some(match name.as_str() {
        "wait" => Line::Wait(arguments.seconds()?),
        "when" => Line::When(arguments.one_of(&[
            ("guest", Condition::Guest),
            ("synced", Condition::Synced),
            ("noguest", Condition::NoGuest),
        ])?),
        _ => Line::Do(Box::new(action(name, &arguments, game, console)?)),
    }))
}

fn host_options(arguments: &Arguments) -> Result<HostOptions, String> {
    let (max, label) = arguments.number_and_label();
    if label.as_ref().is_some_and(|label| label.chars().count() > limits::LABEL_CHARS) {
        return Err(format!("A label holds {} characters at most.", limits::LABEL_CHARS));
    }

    let mut options = HostOptions::default();
    options.label = label;
    if let Some(max) = max {
        let seats = max.parse().ok().filter(|max| (2..=limits::PARTY).contains(max));
        options.max_players = seats.ok_or("MAX is 2 to 32, within the game's own maximum.")?;
    }
    Ok(options)
}

fn action(
    name: String,
    arguments: &Arguments,
    game: &Game,
    console: &dyn GameConsole,
) -> Result<Action, String> {
    let person = |towards| arguments.text().map(|name| Action::Person(towards, Who::Named(name)));
    let has_no_value = arguments.optional_value().is_empty();

    Ok(match name.as_str() {
        "host" => Action::Host(host_options(arguments)?),
        "games" => arguments.none(Action::ListGames)?,
        "host-game" => {
            let mut options = HostOptions::default();
            options.game = Some(arguments.value()?.into());
            options.start = partyline_net::Start::ByHost;
            Action::Host(options)
        }
        "switch-game" => Action::SwitchGame { id: arguments.value()?.into(), world: None },
        "suggest" => Action::SuggestGame(arguments.value()?.into()),
        "hand-over" => Action::HandOver { to: Some(arguments.text()?), then: None },
        "keep-hosting" => arguments.none(Action::KeepHosting)?,
        "accept-hosting" => arguments.none(Action::AnswerOffer(true))?,
        "decline-hosting" => arguments.none(Action::AnswerOffer(false))?,
        "take-over" => arguments.none(Action::TakeOver)?,
        "end-party" => arguments.none(Action::EndParty)?,
        "name" => Action::Rename(arguments.text()?),
        "option" => match first_word(arguments.value()?) {
            (_, "") => return Err(arguments.misused()),
            (name, value) => Action::SetOption(name.into(), value.trim_matches('"').into()),
        },
        "offer-profile" => Action::OfferProfile(vec![arguments.slot()?]),
        "bug-report" => arguments.none(Action::BugReport)?,
        "stop-game" => arguments.none(Action::StopGame)?,
        "force-quit" => arguments.none(Action::ForceQuit)?,
        "share-output" => arguments.none(Action::ShareOutput)?,
        "relaunch" => arguments.none(Action::Relaunch)?,
        "run" => Action::RunProgram(arguments.text()?),
        "bookmark" => Action::Bookmark(arguments.typed.into()),
        "autojoin" => {
            let (seconds, label) = arguments.number_and_label();
            let search_for = seconds.map(parse_seconds).transpose()?;
            Action::QuickJoin { label, search_for, options: JoinOptions::default() }
        }
        "join" => Action::Join(arguments.parsed()?, JoinOptions::default()),
        "observe" if has_no_value => {
            Action::QuickJoin { label: None, search_for: None, options: JoinOptions::observer() }
        }
        "observe" => Action::Join(arguments.parsed()?, JoinOptions::observer()),
        "solo" => arguments.none(Action::PlaySolo(WorldOptions::default()))?,
        "leave" => arguments.none(Action::Leave)?,
        "quit" => arguments.none(Action::Quit)?,
        "lobby" => arguments.none(Action::ShowLobby)?,
        "invite" if has_no_value => Action::Invite,
        "invite" => person(Towards::Invite)?,
        "invite-code" => arguments.none(Action::NewCode)?,
        "invite-expires" if arguments.value()?.eq_ignore_ascii_case("never") => {
            Action::InviteLifetime(None)
        }
        "invite-expires" => Action::InviteLifetime(Some(arguments.seconds()?)),
        "invite-screen" => arguments.none(Action::ShowInviteScreen)?,
        "revoke" => arguments.none(Action::RevokeInvites)?,
        "public-address" => Action::PublicAddress(arguments.optional_value().into()),
        "visibility" => Action::SetVisibility(arguments.parsed()?),
        "password" => Action::SetPassword(Some(arguments.text()?)),
        "no-password" => arguments.none(Action::SetPassword(None))?,
        "presence" => Action::Presence(arguments.switch()?),
        "friends" => arguments.none(Action::ListPeople)?,
        "friend-link" => arguments.none(Action::FriendLink)?,
        "befriend" if Invite::looks_like(arguments.typed) => {
            Action::BefriendByLink(Box::new(arguments.parsed()?))
        }
        "befriend" => person(Towards::Befriend)?,
        "unfriend" => person(Towards::Unfriend)?,
        "block" => person(Towards::Block)?,
        "join-friend" => person(Towards::Join)?,
        "accept" => person(Towards::Accept)?,
        "decline" => person(Towards::Decline)?,
        "start" => arguments.none(Action::Start)?,
        "ready" => Action::Ready(arguments.switch()?),
        "character" => {
            let character = game.manifest().require_character(arguments.value()?);
            Action::ChooseCharacter(character.map_err(|error| error.to_string())?)
        }
        "bot" => Action::SetBot(arguments.switch()?),
        "add-bot" => arguments.none(Action::AddBot)?,
        "say" => Action::Say(arguments.text()?),
        "notify" => Action::Notify(arguments.text()?),
        "kick" => Action::Kick(arguments.slot()?),
        "ban" => Action::Ban(arguments.slot()?),
        "allow-players" => Action::OpenToPlayers(arguments.switch()?),
        "allow-observers" => Action::OpenToObservers(arguments.switch()?),
        "allow-emulate" => Action::ObserversMayEmulate(arguments.switch()?),
        "share-private" => Action::SharePrivate(arguments.switch()?),
        "emulate" => Action::Emulate(arguments.parsed()?),
        "emulate-host" => Action::EmulateOnHost(arguments.parsed()?),
        "save" => arguments.none(Action::Save)?,
        "status" => arguments.none(Action::Status)?,
        "stats" => match arguments.seconds()? {
            Duration::ZERO => return Err("Measure for more than 0 seconds.".into()),
            time => Action::Stats(time),
        },
        "log-traffic" => Action::LogTraffic(arguments.switch()?),
        "log-corrections" => Action::LogCorrections(arguments.switch()?),
        "pretend-multiplayer" => Action::PretendMultiplayer(arguments.switch()?),
        "pretend-guest" => Action::PretendGuest(arguments.switch()?),
        "help" => arguments.none(Action::Help)?,
        _ => {
            let typed = arguments.as_declared()?;
            console.check(&name, typed)?;
            Action::Game(name, typed.into())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn action(line: &str) -> Result<Action, String> {
        match parse(line, &Game::builder("test", "1").character("Wren", "").build().unwrap(), &())?
        {
            Some(Line::Do(action)) => Ok(*action),
            _ => Ok(Action::Help),
        }
    }

    #[test]
    fn optional_numbers_labels_and_comments_are_told_apart() {
        let host = |line| {
            if let Ok(Action::Host(options)) = action(line) {
                (options.max_players, options.label)
            } else {
                panic!("{line}")
            }
        };
        assert_eq!(host("HOST"), (0, None));
        assert_eq!(host("host 2\tNight run #3"), (2, Some("Night run #3".into())));
        assert_eq!(host("host \"3 friends\""), (0, Some("3 friends".into())));
        assert!(matches!(action("  log-traffic ON  # for now"), Ok(Action::LogTraffic(true))));

        assert!(matches!(
            action("say we're #1; $(ls)"),
            Ok(Action::Say(text)) if text == "we're #1; $(ls)"
        ));
    }

    #[test]
    fn a_mistake_says_what_would_be_right() {
        let cases = [
            ("dance", "`help` lists"),
            ("kick", "Usage: kick SLOT"),
            ("kick 32", "0 to 31"),
            ("host 33", "2 to 32"),
            ("wait -1", "seconds"),
            ("wait 1e99", "seconds"),
            ("bot maybe", "on|off"),
            ("save now", "Usage: save"),
            ("character Bob", "Wren"),
        ];

        for (line, advice) in &cases {
            assert!(action(line).err().unwrap().contains(advice), "{line}");
        }
    }

    #[test]
    fn every_listed_command_is_understood() {
        let examples = [
            ("TARGET", "localhost"),
            ("on|off", "on"),
            ("NAME", "wren"),
            ("TEXT", "hi"),
            ("SLOT", "1"),
            ("SPEC", "bad"),
            ("SECONDS|never", "never"),
            ("WHO", "friends"),
            ("SECONDS", "1"),
            ("guest|synced|noguest", "guest"),
        ];

        for (usage, _) in COMMANDS {
            let required = usage.split(" [").next().unwrap().to_owned();
            let line = examples
                .iter()
                .fold(required, |line, (placeholder, example)| line.replace(placeholder, example));
            assert!(!matches!(action(&line), Err(_) | Ok(Action::Game(..))), "{line}");
        }
    }
}
