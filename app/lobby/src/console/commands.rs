//! Reading one line of the console.

use std::time::Duration;

use partyline_net::{Game, HostOptions, JoinOptions, Slot, Text, WorldOptions, limits};

use super::GameConsole;
use crate::{Action, Towards, Who};

/// A console command's usage, which starts with its name, and what it does.
pub type CommandHelp = (&'static str, &'static str);

const COMMANDS: &[CommandHelp] = &[
    ("host [MAX] [LABEL]", "Host the game that is running, or a new one"),
    ("games", "List the games that can be launched"),
    ("host-game ID", "Host one of them"),
    ("option KEY VALUE", "As its host, choose one of its options"),
    ("stop-game", "End your launched game. As host, that ends the round"),
    ("force-quit", "Kill a game that is closing, though it may not have saved"),
    ("share-output", "Show everyone the last output of your failed launch"),
    ("relaunch", "Launch it again, in a round that you are out of"),
    ("autojoin [SECONDS] [LABEL]", "Search, and join the first session that admits you"),
    ("join TARGET", "Join an address, a host name, an invite or a code"),
    ("observe [TARGET]", "Watch a session without a seat"),
    ("solo", "Start a new game with no network"),
    ("leave", "Leave, or cancel what is running"),
    ("quit", "Leave and exit"),
    ("lobby", "Show the lobby screen"),
    ("invite [NAME]", "Print the link, or invite a friend"),
    ("invite-code", "Make a short code for this network"),
    ("invite-expires SECONDS|never", "Have the link expire"),
    ("invite-screen", "Open Steam's own screen for inviting"),
    ("revoke", "End the link, the code and all invitations"),
    ("public-address [ADDRESS]", "Add an address to the link, or take it off"),
    ("visibility WHO", "Set who can come in: worldwide, public, friends or invite"),
    ("password TEXT", "Set the password that newcomers must give"),
    ("no-password", "Drop the password"),
    ("presence on|off", "Show yourself to people nearby, and them to you"),
    ("friends", "List friends, people nearby and recent players"),
    ("befriend NAME", "Ask to be friends, or agree"),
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

/// Reads a number of seconds, with or without a fraction.
pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=YEAR).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("`{}` is not a number of seconds.", Text::cut(text, 40)))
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

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// An optional number, and an optional label after it. Quotes around the label are dropped.
fn number_and_label(text: &str) -> (Option<&str>, Option<String>) {
    let (word, rest) = first_word(text);
    let (number, label) = if word.parse::<f64>().is_ok_and(f64::is_finite) {
        (Some(word), rest)
    } else {
        (None, text)
    };
    let label = label.strip_prefix('"').and_then(|label| label.strip_suffix('"')).unwrap_or(label);
    (number, (!label.is_empty()).then(|| label.into()))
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
    // Text may have any character in it; after anything else, `#` starts a comment.
    let rest = if ["TEXT", "LABEL"].iter().any(|word| usage.contains(word))
        || (usage.contains("NAME") && !usage.starts_with("character"))
    {
        rest
    } else {
        rest.split('#').next().unwrap_or(rest).trim_end()
    };
    let misused = || format!("Usage: {usage}");
    let arguments = first_word(usage).1;
    if (arguments.is_empty() && !rest.is_empty())
        || (rest.is_empty() && !arguments.is_empty() && !arguments.starts_with('['))
    {
        return Err(misused());
    }
    let word = rest.to_lowercase();
    let switch = || {
        ["off", "on"]
            .iter()
            .position(|state| *state == word)
            .map(|position| position == 1)
            .ok_or_else(misused)
    };
    let slot = || {
        rest.parse()
            .ok()
            .and_then(Slot::new)
            .ok_or_else(|| format!("A slot is a number from 0 to {}.", limits::PLAYERS - 1))
    };
    let target = || rest.parse().map_err(|error: partyline_net::SessionError| error.to_string());
    let emulation =
        || rest.parse().map_err(|error: partyline_net::EmulationError| error.to_string());
    let person = |towards| Action::Person(towards, Who::Named(rest.into()));
    let action = match name.as_str() {
        "wait" => return Ok(Some(Line::Wait(parse_seconds(rest)?))),
        "when" => {
            let conditions = [
                ("guest", Condition::Guest),
                ("synced", Condition::Synced),
                ("noguest", Condition::NoGuest),
            ];
            return conditions
                .into_iter()
                .find(|(name, _)| *name == word)
                .map(|(_, condition)| Some(Line::When(condition)))
                .ok_or_else(misused);
        }
        "host" => {
            let (max, label) = number_and_label(rest);
            if label.as_ref().is_some_and(|label| label.chars().count() > limits::LABEL_CHARS) {
                return Err(format!("A label holds {} characters at most.", limits::LABEL_CHARS));
            }
            let mut options = HostOptions::default();
            let seats = max.map_or(Some(options.max_players), |max| {
                max.parse().ok().filter(|max| (2..=limits::PLAYERS).contains(max))
            });
            (options.max_players, options.label) =
                (seats.ok_or("A session has 2 to 4 seats.")?, label);
            Action::Host(options)
        }
        "games" => Action::ListGames,
        "host-game" => {
            let mut options = HostOptions::default();
            (options.game, options.start) = (Some(rest.into()), partyline_net::Start::ByHost);
            Action::Host(options)
        }
        "option" => match first_word(rest) {
            (_, "") => return Err(misused()),
            (name, value) => Action::SetOption(name.into(), value.trim_matches('"').into()),
        },
        "bug-report" => Action::BugReport,
        "stop-game" => Action::StopGame,
        "force-quit" => Action::ForceQuit,
        "share-output" => Action::ShareOutput,
        "relaunch" => Action::Relaunch,
        "bookmark" => Action::Bookmark(rest.into()),
        "autojoin" => {
            let (seconds, label) = number_and_label(rest);
            Action::QuickJoin {
                label,
                search_for: seconds.map(parse_seconds).transpose()?,
                options: JoinOptions::default(),
            }
        }
        "join" => Action::Join(target()?, JoinOptions::default()),
        "observe" if rest.is_empty() => {
            Action::QuickJoin { label: None, search_for: None, options: JoinOptions::observer() }
        }
        "observe" => Action::Join(target()?, JoinOptions::observer()),
        "solo" => Action::PlaySolo(WorldOptions::default()),
        "leave" => Action::Leave,
        "quit" => Action::Quit,
        "lobby" => Action::ShowLobby,
        "invite" if rest.is_empty() || rest.starts_with('#') => Action::Invite,
        "invite" => person(Towards::Invite),
        "invite-code" => Action::NewCode,
        "invite-expires" => {
            Action::InviteLifetime((word != "never").then(|| parse_seconds(rest)).transpose()?)
        }
        "invite-screen" => Action::ShowInviteScreen,
        "revoke" => Action::RevokeInvites,
        "public-address" => Action::PublicAddress(rest.into()),
        "visibility" => Action::SetVisibility(rest.parse()?),
        "password" => Action::SetPassword(Some(rest.into())),
        "no-password" => Action::SetPassword(None),
        "presence" => Action::Presence(switch()?),
        "friends" => Action::ListPeople,
        "befriend" => person(Towards::Befriend),
        "unfriend" => person(Towards::Unfriend),
        "block" => person(Towards::Block),
        "join-friend" => person(Towards::Join),
        "accept" => person(Towards::Accept),
        "decline" => person(Towards::Decline),
        "start" => Action::Start,
        "ready" => Action::Ready(switch()?),
        "character" => Action::ChooseCharacter(
            game.manifest().require_character(rest).map_err(|error| error.to_string())?,
        ),
        "bot" => Action::SetBot(switch()?),
        "add-bot" => Action::AddBot,
        "say" => Action::Say(rest.into()),
        "notify" => Action::Notify(rest.into()),
        "kick" => Action::Kick(slot()?),
        "ban" => Action::Ban(slot()?),
        "allow-players" => Action::OpenToPlayers(switch()?),
        "allow-observers" => Action::OpenToObservers(switch()?),
        "allow-emulate" => Action::ObserversMayEmulate(switch()?),
        "share-private" => Action::SharePrivate(switch()?),
        "emulate" => Action::Emulate(emulation()?),
        "emulate-host" => Action::EmulateOnHost(emulation()?),
        "save" => Action::Save,
        "status" => Action::Status,
        "stats" => Action::Stats(
            Some(parse_seconds(rest)?)
                .filter(|time| !time.is_zero())
                .ok_or("Measure for more than 0 seconds.")?,
        ),
        "log-traffic" => Action::LogTraffic(switch()?),
        "log-corrections" => Action::LogCorrections(switch()?),
        "pretend-multiplayer" => Action::PretendMultiplayer(switch()?),
        "pretend-guest" => Action::PretendGuest(switch()?),
        "help" => Action::Help,
        _ => console.check(&name, rest).map(|()| Action::Game(name, rest.into()))?,
    };
    Ok(Some(Line::Do(Box::new(action))))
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
        assert_eq!(host("HOST"), (4, None));
        assert_eq!(host("host 2\tNight run #3"), (2, Some("Night run #3".into())));
        assert_eq!(host("host \"3 friends\""), (4, Some("3 friends".into())));
        assert!(matches!(action("  log-traffic ON  # for now"), Ok(Action::LogTraffic(true))));
        assert!(
            matches!(action("say we're #1; $(ls)"), Ok(Action::Say(text)) if text == "we're #1; $(ls)")
        );
    }

    #[test]
    fn a_mistake_says_what_would_be_right() {
        let cases = [
            ("dance", "`help` lists"),
            ("kick", "Usage: kick SLOT"),
            ("kick 9", "0 to 3"),
            ("host 5", "2 to 4"),
            ("wait -1", "seconds"),
            ("wait 1e99", "seconds"),
            ("bot maybe", "on|off"),
            ("save now", "Usage: save"),
            ("character Bob", "Wren"),
        ];
        cases.iter().for_each(|(line, advice)| {
            assert!(action(line).err().unwrap().contains(advice), "{line}")
        });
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
