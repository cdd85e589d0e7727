//! What a controller does about launched games.

use partyline_net::{Event, HostOptions, Role, SessionError, Snapshot, State, WorldOptions};

use super::{Controller, invalid};
use crate::{
    LaunchNews, Library, Output,
    games::{self, Launcher, Phase, Round},
};

#[derive(Default)]
pub(super) struct Launching {
    library: Library,
    launcher: Option<Launcher>,
    told_ports: Vec<u16>,
}

pub(super) fn status(snapshot: &Snapshot) -> Vec<String> {
    let (Some(round), Some(lobby)) = (Round::of(snapshot), &snapshot.lobby) else {
        return Vec::new();
    };
    let title = match round.phase {
        Phase::Lobby => format!("Round {} has not begun.", round.number + 1),
        _ => format!("Round {} is on.", round.number),
    };
    let options = round
        .options
        .iter()
        .map(|(name, value)| partyline_net::Text::new(format!("{name}: {value}")));
    let news = |player: &partyline_net::Player| {
        Some(LaunchNews::Player(player.slot, player.name.clone(), round.standing(player)?.clone()))
    };
    let details = options
        .map(|option| option.to_string())
        .chain(lobby.players.iter().filter_map(news).map(|news| news.to_string()));
    [title].into_iter().chain(details.map(|line| format!("  {line}"))).collect()
}

impl Controller {
    /// Lets the player host and join these games, besides the session's own. Each file with a
    /// mistake gets a notice.
    pub fn offer_games(&mut self, mut library: Library) {
        library.reserve_id(&self.session.game().manifest().game_id);
        let is_news =
            |problem: &&crate::FileError| !self.launching.library.problems().contains(problem);
        let notices: Vec<_> = library
            .problems()
            .iter()
            .filter(is_news)
            .map(|problem| format!("A game profile did not load. {problem}."))
            .collect();
        notices.iter().for_each(|notice| self.notify(notice));
        self.session.set_other_games(
            library.profiles().iter().map(|profile| profile.game.clone()).collect(),
        );
        self.launching.library = library;
    }

    /// The games that were offered, as they were last read.
    pub fn games(&self) -> &Library {
        &self.launching.library
    }

    pub(crate) fn reload_games(&mut self) {
        if self.games().folder().is_some() {
            self.offer_games(self.games().reloaded());
        }
    }

    pub(crate) fn launcher(&self) -> Option<&Launcher> {
        self.launching.launcher.as_ref()
    }

    pub(super) fn require_launcher(&self) -> Result<&Launcher, SessionError> {
        self.launcher().ok_or_else(|| invalid("This is not a session of a launched game."))
    }

    pub(crate) fn runs_another_game(&self, snapshot: &Snapshot) -> bool {
        snapshot
            .manifest
            .as_ref()
            .is_some_and(|running| running.game_id != self.session.game().manifest().game_id)
    }

    pub(super) fn host(&mut self, mut options: HostOptions) -> Result<(), SessionError> {
        let Some(id) =
            options.game.take().filter(|id| self.session.game().manifest().game_id != id.as_str())
        else {
            options.world = self.with_save(options.world);
            return self.session.host(options);
        };
        let profile = self.games().require(&id)?;
        profile.check_installed(true)?;
        (options.game, options.world) = (Some(profile.id().into()), WorldOptions::default());
        options.max_players = options.max_players.min(profile.max_players);
        self.session.host(options)?;
        games::choose(&self.session, profile, None)?;
        self.launching.launcher = Some(Launcher::start(&self.session, profile)?);
        Ok(())
    }

    /// Returns whether the event was a launched game's own.
    pub(super) fn follow_launch(&mut self, event: &Event) -> bool {
        match event {
            Event::State(State::Leaving | State::Idle)
                if !self.runs_another_game(&self.session.snapshot()) =>
            {
                self.launching.launcher = None
            }
            Event::Joined { .. } | Event::Observing => {
                let running = self.session.snapshot().manifest;
                let profile =
                    running.and_then(|running| self.launching.library.get(&running.game_id));
                if profile.map(|profile| profile.id())
                    != self.launcher().map(|launcher| launcher.profile().id())
                {
                    match profile.map(|profile| Launcher::start(&self.session, profile)).transpose()
                    {
                        Ok(launcher) => self.launching.launcher = launcher,
                        Err(error) => self.outputs.push(Output::Refused(error)),
                    }
                }
            }
            Event::Game(event) => {
                return event.read().map(|news| self.outputs.push(Output::Launch(news))).is_some();
            }
            _ => {}
        }
        false
    }

    pub(super) fn tell_game_addresses(&mut self) {
        let Some(launcher) = &self.launching.launcher else { return };
        let ports = launcher.ports();
        if std::mem::replace(&mut self.launching.told_ports, ports.clone()) != ports
            && !ports.is_empty()
            && self.session.snapshot().role == Some(Role::Guest)
        {
            let named = launcher.profile().ports.iter().zip(ports);
            self.outputs.push(Output::GameAddresses(
                named
                    .map(|(port, number)| (port.name.clone(), ([127, 0, 0, 1], number).into()))
                    .collect(),
            ));
        }
    }
}
