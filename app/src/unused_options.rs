//! Options that have no effect, or less than they say. None is an error, since a host that restarts
//! repeats its command.

use partyline_lobby::{Controller, GameProfile};
use partyline_net::{SaveSlot, Text, limits};

use crate::arguments::{Arguments, Command, Host, Player, Role, Visit};

fn of_text(option: &str, text: Option<&str>, limit: usize) -> Option<String> {
    let text = Text::new(text?);
    if !text.is_visible() {
        Some(format!("{option} has nothing in it that shows, and is not used."))
    } else if text.chars().count() > limit {
        Some(format!("{option} is too long, so only its first {limit} characters are used."))
    } else {
        None
    }
}

fn of_hosting(host: &Host, launched: Option<&GameProfile>) -> Vec<String> {
    let mut notices =
        Vec::from_iter(of_text("--label", host.label.as_deref(), limits::LABEL_CHARS));
    if host.map.is_some()
        && let Some(path) = &host.save
        && let Ok(Some(saved)) = SaveSlot::file(path).summary()
    {
        notices.push(format!("--map is for a new game. The saved one goes on in {}.", saved.map));
    }

    let has_saved_password = |path| {
        matches!(
            SaveSlot::file(path).summary(),
            Ok(Some(saved)) if saved.access.has_password
        )
    };
    if host.no_password && !host.save.as_ref().is_some_and(has_saved_password) {
        notices.push("--no-password is not used, since no saved game had one.".into());
    }

    if launched.is_some() && host.run.bot {
        notices.push("--bot is not used while the party plays a launched game.".into());
    }
    notices
}

fn of_visiting(visit: &Visit) -> Option<String> {
    (visit.target.is_some() && visit.label.is_some())
        .then(|| "--label is for a search, and is not used with a target.".into())
}

/// For a command that runs a session.
pub fn of_session(role: Option<&Role>, player: &Player, controller: &Controller) -> Vec<String> {
    let mut notices = Vec::from_iter(of_text("--name", player.name.as_deref(), limits::NAME_CHARS));
    let Some(role) = role else { return notices };

    match role {
        Role::Host(host) => {
            notices.extend(of_hosting(
                host,
                host.game.as_ref().and_then(|id| controller.games().get(id)),
            ));
        }
        Role::Join { visit, .. } | Role::Observe(visit) => notices.extend(of_visiting(visit)),
        Role::Demo(_) if !player.relay.is_empty() => {
            notices.push("--relay is not used in a demo.".into());
        }
        Role::Demo(_) => {}
    }

    let has_public_address = matches!(role, Role::Host(host) if host.public_address.is_some());
    if has_public_address && controller.session().internet().relay_only {
        notices.push("--public-address is not used, since relay only is on.".into());
    }

    let run = role.run();
    if run.bot && matches!(role, Role::Observe(_)) {
        notices.push("--bot is not used, since an observer has no seat.".into());
    }
    if run.password.as_ref().is_some_and(String::is_empty) {
        notices.push("--password is empty, and is not used.".into());
    }
    if run.headless && player.pad_script.is_some() {
        notices.push("--pad-script is for the window, and is not used with --headless.".into());
    }
    notices
}

/// For the other commands, which take every global option and use few.
pub fn of_tool(Arguments { command, player }: &Arguments) -> Vec<String> {
    let uses_the_network = match command {
        None | Some(Command::Play(_) | Command::Open { .. }) => return Vec::new(),
        Some(command) => {
            matches!(command, Command::Find(_) | Command::Ping(_) | Command::Doctor { .. })
        }
    };
    let is_relay = matches!(command, Some(Command::Relay(_)));
    let options = [
        ("--name", player.name.is_some()),
        ("--pad-script", player.pad_script.is_some()),
        ("--interface", player.interface.is_some() && !uses_the_network && !is_relay),
        ("--relay", !player.relay.is_empty() && !uses_the_network),
        ("--relay-only", player.relay_only && !uses_the_network),
        ("--profile", player.profile.is_some() && !uses_the_network),
        ("--provider", player.provider.is_some() && !uses_the_network),
    ];

    options
        .into_iter()
        .filter(|(_, is_unused)| *is_unused)
        .map(|(option, _)| format!("{option} is not used by this command."))
        .collect()
}
