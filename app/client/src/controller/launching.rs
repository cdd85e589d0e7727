//! What a controller does about launched games.

use std::sync::Arc;

use parking_lot::Mutex;
use partyline_net::{Event, HostOptions, Role, SessionError, Snapshot, Start, State, WorldOptions};

use super::invalid;
use crate::{
    Controller, GameProfile, LaunchNews, Library, Output, Standing,
    games::{self, Launcher, Phase, Round, WeakLauncher},
};

#[derive(Default)]
pub(super) struct Launching {
    library: Library,
    launcher: Option<Launcher>,
    /// The same launcher, for a [`Caretaker`](super::Caretaker).
    pub shared: Arc<Mutex<WeakLauncher>>,
    told_ports: Vec<u16>,
}

pub(super) fn status(snapshot: &Snapshot) -> Vec<String> {
    let Some(round) = Round::of(snapshot) else {
        return Vec::new();
    };
    let Some(lobby) = &snapshot.lobby else {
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

        for notice in &notices {
            self.notify(notice);
        }

        self.session.set_other_games(
            library.profiles().iter().map(|profile| profile.game.clone()).collect(),
        );
        self.launching.library = library;
    }

    /// The games that were offered, as they were last read.
    pub fn games(&self) -> &Library {
        &self.launching.library
    }

    /// Reads the game profiles again.
    pub fn reload_games(&mut self) {
        if self.games().folder().is_some() {
            self.offer_games(self.games().reloaded());
        }
    }

    /// The launcher, while the session is of a launched game.
    pub fn launcher(&self) -> Option<&Launcher> {
        self.launching.launcher.as_ref()
    }

    fn start_launcher(&mut self, profile: &GameProfile) -> Result<(), SessionError> {
        let launcher = Launcher::start(&self.session, profile, self.profile.folder().join("logs"))?;
        *self.launching.shared.lock() = launcher.downgrade();
        self.launching.launcher = Some(launcher);
        Ok(())
    }

    /// Whether this machine's launched game is being waited for. Leaving and quitting wait too, so
    /// go on calling [`update`](Self::update) until it is not.
    pub fn is_closing(&self) -> bool {
        let is_over = || !self.runs_another_game(&self.session.snapshot());
        self.launcher().is_some_and(|launcher| {
            launcher.closing_time_left().is_some() || (launcher.has_game() && is_over())
        })
    }

    /// Asks the launched game to end, if there is one. Returns whether it is gone.
    pub(super) fn close_game(&self) -> bool {
        self.launcher().is_none_or(Launcher::leave)
    }

    /// Passes on what the launcher has to say, and lets it go once its session and its game are over.
    pub(super) fn tend_launcher(&mut self) {
        let Some(launcher) = &self.launching.launcher else { return };
        let has_game = launcher.has_game();
        self.outputs.extend(launcher.take_outputs());

        let snapshot = self.session.snapshot();
        if !has_game && matches!(snapshot.state, State::Leaving | State::Idle) {
            self.launching.launcher = None;
        }
    }

    pub(super) fn require_launcher(&self) -> Result<&Launcher, SessionError> {
        self.launcher().ok_or_else(|| invalid("This is not a session of a launched game."))
    }

    /// Whether the session is of another game than the program's own.
    pub fn runs_another_game(&self, snapshot: &Snapshot) -> bool {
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

        let profile = &self.games().require(&id)?.clone();
        profile.check_installed(true)?;
        options.game = Some(profile.id().into());
        options.world = WorldOptions::default();
        options.max_players = options.max_players.min(profile.max_players);

        // Whoever is not ready is left out of the round.
        if let Start::WithPlayers(count) = options.start {
            options.start = Start::WithReadyPlayers(count);
        }

        self.session.host(options)?;
        games::choose(&self.session, profile, None)?;
        self.start_launcher(profile)
    }

    /// Returns whether the event was a launched game's own.
    pub(super) fn follow_launch(&mut self, event: &Event) -> bool {
        match event {
            Event::Joined { .. } | Event::Observing if self.launcher().is_none() => {
                let running = self.session.snapshot().manifest;
                let profile =
                    running.and_then(|running| self.games().get(&running.game_id).cloned());
                if let Some(profile) = profile
                    && let Err(error) = self.start_launcher(&profile)
                {
                    self.outputs.push(Output::Refused(error));
                }
            }
            Event::Game(event) => {
                let Some(news) = event.read() else { return false };
                self.outputs.push(Output::Launch(self.with_own_details(news)));
                return true;
            }
            _ => {}
        }
        false
    }

    /// The session has only the cause of this machine's failure, and its player sees the rest.
    fn with_own_details(&self, mut news: LaunchNews) -> LaunchNews {
        if let LaunchNews::Player(slot, _, standing @ Standing::Failed { .. }) = &mut news
            && Some(*slot) == self.session.snapshot().slot
            && let Some(failure) = self.launcher().and_then(Launcher::failure)
        {
            *standing = failure.in_full();
        }
        news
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
