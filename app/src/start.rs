//! From the command line to a running session, in a window or without one.

use partyline_lobby::{Action, Controller, FileError, Log, Profile, Script, Window};
use partyline_net::{
    HostOptions, Invite, JoinOptions, NO_GAME, SaveSlot, SessionError, Start, Text, WorldOptions,
    capture,
    internet::{FriendLink, RelayChoice},
    limits,
    provider::Account,
};

use partyline::{console::SampleConsole, play::SampleView};

use crate::{
    Failure,
    arguments::{CaptureFile, Host, Player, ProviderName, Role, Run, Visit},
    headless,
    lifetime::Lifetime,
    outcome::{Outcome, Printing, SharedOutcome},
    print_error,
    providers::{Network, Occasion},
    streams, unused_options,
};

/// What the window opens with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening<'a> {
    AsAsked,
    Capture(&'a CaptureFile),
    /// A question about a link, which the system may have handed over unasked.
    Link,
}

fn host_actions(host: &Host, controller: &Controller) -> Result<Vec<Action>, SessionError> {
    let invalid = |why: String| Err(SessionError::Invalid(why.into()));
    let own = controller.session().game();
    let names = |id: &str| host.game.as_ref().is_some_and(|game| game.eq_ignore_ascii_case(id));
    let is_own = host.game.is_none() || names(&own.manifest().game_id);
    let launched = match &host.game {
        Some(id) if !is_own && !names(NO_GAME) => Some(controller.games().require(id)?),
        id => id.as_ref().and_then(|id| controller.games().get(id)),
    };

    // A save that cannot be read is refused when it is opened, with the reason.
    let summary = host.save.as_ref().and_then(|path| SaveSlot::file(path).summary().ok()?);
    let saved = summary.map(|summary| summary.access).unwrap_or_default();
    let (name, most) = match launched {
        Some(game) => (game.name(), game.max_players()),
        None if is_own => (own.manifest().game_name.as_str(), own.max_players()),
        None => ("A party", limits::PARTY),
    };
    if let Some(max) = host.max.filter(|max| *max > most) {
        return invalid(format!("--max is {max}, and {name} takes {most} players at most."));
    }

    let max_players = host.max.or(Some(saved.max_players).filter(|saved| is_own && *saved < most));
    let seats = max_players.unwrap_or(most);

    if let Some(players) = host.start_at.filter(|players| *players > seats) {
        return invalid(format!(
            "The game would never start: --start-at is {players}, and there are {seats} seats."
        ));
    } else if launched.is_some() && host.save.is_some() {
        return invalid("A launched game keeps its own saves, so leave --save out.".into());
    }

    let map = host.map.iter().filter(|_| launched.is_some()).map(|map| ("map".into(), map.clone()));
    let choices: Vec<(String, String)> = map.chain(host.option.iter().cloned()).collect();
    for (name, value) in &choices {
        launched.map_or_else(
            || Err(SessionError::Invalid("Only a launched game has options.".into())),
            |game| game.check_option(name, value),
        )?;
    }

    let mut options = HostOptions::default();
    options.world = host
        .save
        .as_ref()
        .map(|path| WorldOptions::continuing(SaveSlot::file(path)))
        .unwrap_or_default();

    options.world.map = host.map.clone();
    options.label = host.label.clone();
    options.port = host.port;
    options.max_players = max_players.unwrap_or(0);
    options.observers_may_emulate = host.allow_emulate;
    options.share_private = host.share_private;
    options.visibility = host.visibility.unwrap_or(saved.visibility);
    options.invite_lifetime = host.invite_expires;
    options.public_address = host.public_address.clone();
    options.replaces_saved_access = true;
    options.drops_saved_password = host.no_password;
    options.game.clone_from(&host.game);

    // Most launched games take nobody once they have begun.
    let unattended =
        launched.is_none() && (host.run.headless || host.run.bot || host.run.script.is_some());
    options.start = host
        .start_at
        .map_or(if unattended { Start::AtOnce } else { Start::ByHost }, Start::WithPlayers);

    let choices = choices.into_iter().map(|(name, value)| Action::SetOption(name, value));
    Ok([Action::Host(options)].into_iter().chain(choices).collect())
}

fn visit_action(visit: &Visit, options: JoinOptions) -> Result<Action, SessionError> {
    Ok(match &visit.target {
        Some(target) => Action::Join(target.parse()?, options),
        None => {
            Action::QuickJoin { label: visit.label.clone(), search_for: visit.run.length, options }
        }
    })
}

fn first_actions(role: &Role, controller: &Controller) -> Result<Vec<Action>, SessionError> {
    Ok(vec![match role {
        Role::Demo(_) => Action::Demo,
        Role::Host(host) => return host_actions(host, controller),
        Role::Observe(visit) => visit_action(visit, JoinOptions::observer())?,
        Role::Join { visit, character } => {
            let (mut options, manifest) =
                (JoinOptions::default(), controller.session().game().manifest());
            options.character =
                character.as_ref().map(|name| manifest.require_character(name)).transpose()?;
            visit_action(visit, options)?
        }
    }])
}

/// Guests know a host by its key, so a save is continued by the profile that wrote it if that is free.
fn open_profile(role: Option<&Role>, player: &Player) -> Result<Profile, FileError> {
    let home = partyline_lobby::home()?;
    let writer = || {
        let Some(Role::Host(Host { save: Some(path), .. })) =
            role.filter(|_| player.profile.is_none())
        else {
            return None;
        };
        let name = Profile::with_key(&home, SaveSlot::file(path).summary().ok()??.host_key?)?;
        Profile::open(&home, Some(&name)).ok()
    };
    writer().map_or_else(|| Profile::open(&home, player.profile.as_deref()), Ok)
}

pub fn run(role: Option<Role>, opening: Opening, player: &Player, log: Log) -> Result<(), Failure> {
    let no_options = Run::default();
    let run = role.as_ref().map_or(&no_options, Role::run);
    let capture = if let Opening::Capture(capture) = opening { Some(capture) } else { None };
    if let Some(path) = &run.record {
        capture::Writer::check(path).map_err(Failure::usage)?;
        if matches!(&role, Some(Role::Host(host)) if host.save.as_ref() == Some(path)) {
            return Err(Failure::usage("--record and --save name the same file"));
        }
    }

    let game = partyline_game::game();
    let console = SampleConsole::default();
    let script = run
        .script
        .as_ref()
        .map(|path| Script::load(path, &game, &console))
        .transpose()
        .map_err(Failure::usage)?;

    let pad_script = player
        .pad_script
        .as_deref()
        .map(crate::pad_script::events)
        .transpose()
        .map_err(Failure::usage)?;

    let profile = open_profile(role.as_ref(), player).map_err(Failure::usage)?;
    let target = match &role {
        Some(Role::Join { visit, .. } | Role::Observe(visit)) => visit.target.as_deref(),
        _ => None,
    };
    let invite = target.and_then(|target| target.parse::<Invite>().ok());

    // Whoever clicked a link has no terminal, so the window says what is wrong with it.
    let broken_link = target
        .filter(|link| Invite::looks_like(link) && !run.headless && !run.json)
        .filter(|link| !(opening == Opening::Link && FriendLink::looks_like(link)))
        .and_then(|link| Some((link, link.parse::<Invite>().err()?)));
    if let Some((_, error)) = &broken_link {
        print_error(format!("partyline: {error}"));
    }

    let occasion = Occasion {
        has_window: !run.headless && capture.is_none(),
        is_local: matches!(role, Some(Role::Demo(_))),
        invited_by: invite.and_then(|invite| match (invite.addresses(), invite.internet()) {
            ([only], None) => Account::at(*only),
            _ => None,
        }),
    };

    let mut network_options = player.network_options().map_err(Failure::usage)?;
    if occasion.is_local {
        network_options.relay = Some(RelayChoice::Off);
    }
    let network = Network::choose(player, profile.preferences(), occasion)?;
    streams::detach();

    let lifetime = Lifetime::begin(run.length);
    let note = network.note();
    let fallback = network.notice();
    let platform = network.platform();
    let mut settings = profile.settings();
    settings.name =
        player.name.clone().filter(|name| Text::new(name).is_visible()).unwrap_or(settings.name);
    settings.is_always_ready = run.headless;
    settings.logs_tls_keys = std::env::var_os("SSLKEYLOGFILE").is_some_and(|path| !path.is_empty());
    let logs_tls_keys = settings.logs_tls_keys;

    let mut controller = Controller::new(network.session(&game, settings)?, profile, console);
    controller.set_network_options(network_options);
    controller.offer_games(partyline::games::library(controller.profile().home()));
    controller.set_log(log);
    if run.headless {
        controller.set_unattended();
    }
    controller.set_password(run.password.clone());
    if logs_tls_keys {
        controller.notify("SSLKEYLOGFILE is set, so whoever has that file can read this traffic.");
    }
    // There is no settings screen to read it on.
    if run.headless && player.provider == Some(ProviderName::Eos) && fallback.is_none() {
        controller.notify(&note);
    }
    controller.set_provider_note(note);
    if let Some(notice) = &fallback {
        controller.notify(notice);
    }
    for notice in unused_options::of_session(role.as_ref(), player, &controller) {
        controller.notify(&notice);
    }
    let actions =
        run.emulate.map(Action::Emulate).into_iter().chain(run.bot.then_some(Action::SetBot(true)));
    for action in actions {
        controller.perform(action);
    }
    if let Some(script) = script {
        controller.run_script(script);
    }

    // A run that a script or a bot plays has nobody to ask for a name.
    let is_played_by_hand =
        role.is_none() || (pad_script.is_none() && run.script.is_none() && !run.bot);
    let is_watched = run.headless || run.json || run.length.is_some();
    let names_first = matches!(role, Some(Role::Join { character: None, .. }))
        && target.is_some_and(Invite::looks_like)
        && is_played_by_hand
        && !is_watched
        && controller.must_ask_for_name();
    let link_to_show =
        target.filter(|_| opening == Opening::Link || broken_link.is_some() || names_first);
    let first = role
        .as_ref()
        .filter(|_| link_to_show.is_none())
        .map_or(Ok(Vec::new()), |role| first_actions(role, &controller));
    let printing = match (run.json, run.headless) {
        (true, _) => Printing::Json,
        (false, true) => Printing::Words,
        (false, false) => Printing::Nothing,
    };
    let outcome = SharedOutcome::new(Outcome::new(&lifetime, printing));
    outcome.lock().begin(&mut controller, first)?;
    // Only now, so that a request that is refused leaves the file alone. The trace has it all.
    if let Some(path) = &run.record {
        controller.record_to(path).map_err(Failure::usage)?;
    }

    if run.headless {
        headless::run(&mut controller, &mut outcome.lock(), &lifetime);
    } else {
        let listener = outcome.clone();
        let mut window = Window::new(controller, SampleView::default())
            .on_output(move |output, session| listener.lock().take(output, session))
            .when_unattended(outcome.clone())
            .with_icon(include_bytes!("../../assets/icon.png"))
            .close_when(move || lifetime.is_over());
        if let Some(platform) = platform {
            window.set_platform(platform);
        }

        if is_played_by_hand && capture.is_none() && !matches!(role, Some(Role::Demo(_))) {
            window.ask_for_name();
        }
        if let Some(events) = pad_script {
            window.replay_pad(events);
        }
        if matches!(role, Some(Role::Demo(_))) {
            window.open_inspector_first();
        }

        if let Some(CaptureFile { capture, server }) = capture {
            window.open_flows(capture, server.clone());
        }
        if let Some(link) = link_to_show {
            window.follow_link(link);
        }

        window.run().map_err(|error| {
            let advice = match capture {
                Some(_) => "Without a window, use `report` or `export`.",
                None => "Without a window, add --headless to host, join or observe.",
            };
            Failure::Failed(format!("{error} {advice}"))
        })?;
        controller = window.into_controller();
    }

    let result = outcome.lock().finish(controller);
    // With no session on the command line, what went wrong was the window's to show.
    match role {
        None => Ok(()),
        Some(_) if broken_link.is_some() => result.and(Err(Failure::Reported)),
        Some(_) => result,
    }
}
