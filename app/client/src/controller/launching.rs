//! What a controller does about launched games.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use partyline_net::{Event, Role, SessionError, Snapshot, State};

use super::invalid;
use crate::{
    Controller, GameProfile, LaunchNews, Library, Output, Standing,
    games::{Failure, GameNetwork, Launcher, Phase, Round, Trial, WeakLauncher},
};

/// How often a player who lacks the party's game is looked at again, since they may be installing it.
const LOOK_AGAIN_INTERVAL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Launching {
    library: Library,
    launcher: Option<Launcher>,
    /// The same launcher, for a [`Caretaker`](super::Caretaker).
    pub shared: Arc<Mutex<WeakLauncher>>,
    told_network: GameNetwork,
    /// While this player lacks the party's game, when the profiles were last read.
    looked_at: Option<Duration>,
}

impl Launching {
    pub fn look_again_in(&self) -> Option<Duration> {
        self.looked_at.map(|_| LOOK_AGAIN_INTERVAL)
    }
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
        .map(|choice| partyline_net::Text::new(format!("{}: {}", choice.label, choice.shown)));

    let news = |player: &partyline_net::Player| {
        Some(LaunchNews::Player(player.slot, player.name.clone(), round.standing(player)?.clone()))
    };
    let details = options
        .map(|option| option.to_string())
        .chain(lobby.players.iter().filter_map(news).map(|news| news.to_string()));
    [title].into_iter().chain(details.map(|line| format!("  {line}"))).collect()
}

fn is_running(snapshot: &Snapshot, profile: &GameProfile) -> bool {
    snapshot.manifest.as_ref().is_some_and(|running| running.game_id == profile.id())
}

impl Controller {
    /// Lets the player host and join these games, besides the session's own. Each file with a
    /// mistake gets a notice.
    pub fn offer_games(&mut self, mut library: Library) {
        library.keep_data_in(&self.profile.folder().join("games"));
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
        let missing =
            library.profiles().iter().filter(|profile| profile.check_installed(false).is_err());
        self.session.set_missing_games(missing.map(|profile| profile.id().into()).collect());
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

    pub(super) fn look_for_the_game(&mut self) {
        let snapshot = self.session.snapshot();
        if snapshot.me().is_none_or(|me| me.has_game()) {
            self.launching.looked_at = None;
        } else if self.launching.looked_at.is_none_or(|at| snapshot.at >= at + LOOK_AGAIN_INTERVAL)
        {
            self.launching.looked_at = Some(snapshot.at);
            self.reload_games();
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
        self.launcher().is_some_and(|launcher| {
            let is_over = || !is_running(&self.session.snapshot(), launcher.profile());
            launcher.closing_time_left().is_some() || (launcher.has_game() && is_over())
        })
    }

    /// Asks the launched game to end, if there is one. Returns whether it is gone.
    pub(super) fn close_game(&self) -> bool {
        self.launcher().is_none_or(Launcher::leave)
    }

    pub(super) fn let_launcher_go(&mut self) {
        if let Some(launcher) = self.launching.launcher.take() {
            self.outputs.extend(launcher.take_outputs());
        }
    }

    /// Has a guest's next round use the profile as it is now. A game that is running keeps the old one.
    pub(super) fn renew_launcher(&mut self) {
        if self.launcher().is_some_and(|launcher| !launcher.has_game()) {
            self.let_launcher_go();
        }
        self.tend_launcher();
    }

    /// Runs a game once by itself, as its host would.
    pub fn try_out(&self, profile: &GameProfile) -> Result<Trial, Failure> {
        Trial::start(profile, &self.session.name(), &self.profile.folder().join("logs"))
    }

    /// Passes on what the launcher has to say, and keeps it the one for the party's game. The last
    /// game is gone before the next has a launcher, since the two share the session's ports.
    pub(super) fn tend_launcher(&mut self) {
        let snapshot = self.session.snapshot();
        let is_over = matches!(snapshot.state, State::Leaving | State::Idle);
        if let Some(launcher) = &self.launching.launcher {
            let has_game = launcher.has_game();
            self.outputs.extend(launcher.take_outputs());

            let is_the_partys = snapshot
                .lobby
                .as_ref()
                .is_some_and(|lobby| lobby.game_id() == launcher.profile().id());
            if has_game || (is_the_partys && !is_over) {
                return;
            }
            self.let_launcher_go();
        }

        let profile = self.games().profiles().iter().find(|profile| is_running(&snapshot, profile));
        if let Some(profile) =
            profile.filter(|_| !is_over && !self.is_leaving && !self.wants_to_quit).cloned()
            && let Err(error) = self.start_launcher(&profile)
        {
            self.outputs.push(Output::Refused(error));
        }
    }

    pub(super) fn require_launcher(&self) -> Result<&Launcher, SessionError> {
        self.launcher().ok_or_else(|| invalid("This is not a session of a launched game."))
    }

    pub(super) fn run_program(&self, typed: &str) -> Result<(), SessionError> {
        let none =
            || invalid("The party has no private LAN. The host gets one with `switch-game lan`.");
        self.launcher().ok_or_else(none)?.run_program(typed)
    }

    /// A line for each cause for which this machine has dropped its game's packets, in this round or the last.
    pub fn dropped_packets(&self) -> Vec<String> {
        let dropped = self.launcher().map(Launcher::dropped).unwrap_or_default();
        let line = |(cause, packets): (partyline_net::trace::DropCause, u64)| {
            format!(
                "Dropped {}: {cause}.",
                partyline_inspector::model::units::count(packets, cause.noun())
            )
        };
        dropped.into_iter().map(line).collect()
    }

    /// Whether the party plays another game than the program's own, or none.
    pub fn runs_another_game(&self, snapshot: &Snapshot) -> bool {
        let own = &self.session.game().manifest().game_id;
        snapshot.lobby.as_ref().is_some_and(|lobby| *own != lobby.game_id())
            || snapshot.manifest.as_ref().is_some_and(|running| running.game_id != *own)
    }

    /// Returns whether the event was a launched game's own.
    pub(super) fn follow_launch(&mut self, event: &Event) -> bool {
        match event {
            Event::Joined { .. } | Event::Observing | Event::GameChanged(_) => self.tend_launcher(),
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
        let network = launcher.network();
        if std::mem::replace(&mut self.launching.told_network, network.clone()) == network {
            return;
        }

        self.outputs.extend(network.private_address.map(Output::PrivateLan));
        if !network.ports.is_empty() && self.session.snapshot().role == Some(Role::Guest) {
            self.outputs.push(Output::GameAddresses(network.ports));
        }
    }
}
