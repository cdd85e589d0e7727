//! Taking a party from one game to another.

use partyline_net::{HostOptions, NO_GAME, SaveSlot, SessionError, Start, Text, WorldOptions};

use super::invalid;
use crate::{Controller, GameProfile, Output, games};

#[derive(Default)]
pub(super) struct Switching {
    /// When the host asked for its first game to start. Later ones follow that.
    start: Option<Start>,
    /// The party's world of the program's own game.
    own_world: Option<WorldOptions>,
    /// A change that waits for a launched game to close.
    pending: Option<(String, WorldOptions)>,
}

impl Switching {
    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// The party's world is in this save from now on.
    pub fn keep_in(&mut self, save: SaveSlot) {
        self.own_world = Some(WorldOptions::continuing(save));
    }

    pub fn own_save(&self) -> Option<SaveSlot> {
        self.own_world.as_ref()?.save.clone()
    }

    pub fn cancel(&mut self) {
        self.pending = None;
    }
}

/// What a game's id names.
enum Choice {
    NoGame,
    Own,
    Launched(Box<GameProfile>),
}

impl Controller {
    fn choice(&self, id: &str) -> Result<Choice, SessionError> {
        let own = &self.session.game().manifest().game_id;
        match self.games().get(id) {
            Some(profile) => Ok(Choice::Launched(Box::new(profile.clone()))),
            None if own.eq_ignore_ascii_case(id.trim()) => Ok(Choice::Own),
            None if NO_GAME.eq_ignore_ascii_case(id.trim()) => Ok(Choice::NoGame),
            None => {
                let why = self.games().require(&Text::cut(id, 80)).err();
                let why = why.map(|why| why.to_string()).unwrap_or_default();
                Err(invalid(format!("{why} There are also {own} and {NO_GAME}.")))
            }
        }
    }

    fn id_of(&self, choice: &Choice) -> String {
        match choice {
            Choice::NoGame => NO_GAME.into(),
            Choice::Own => self.session.game().manifest().game_id.to_string(),
            Choice::Launched(profile) => profile.id().into(),
        }
    }

    pub(super) fn host(&mut self, mut options: HostOptions) -> Result<(), SessionError> {
        let choice = options.game.as_deref().map_or(Ok(Choice::Own), |id| self.choice(id))?;
        let start = options.start;
        let mut own_world = None;
        match &choice {
            Choice::Own => {
                options.world = self.with_save(options.world);
                own_world = Some(options.world.clone());
            }
            Choice::NoGame => {
                own_world =
                    Some(std::mem::take(&mut options.world)).filter(|world| world.save.is_some());
            }
            Choice::Launched(profile) => {
                if options.max_players == 0 {
                    profile.check_hostable()?;
                }
                profile.check_installed(true)?;
                options.world = WorldOptions::default();

                // Whoever is not ready is left out of the round.
                if let Start::WithPlayers(count) = start {
                    options.start = Start::WithReadyPlayers(count);
                }
            }
        }

        // A solo game that is hosted has a save of its own.
        let is_from_solo = self.session.snapshot().role.is_some();
        options.game = Some(self.id_of(&choice));
        self.session.host(options)?;
        let solo_world = self.switching.own_world.take().filter(|_| is_from_solo);
        self.switching =
            Switching { start: Some(start), own_world: solo_world.or(own_world), pending: None };
        if let Choice::Own = choice
            && let Some(save) = self.switching.own_save()
        {
            self.switching.keep_in(save);
        }
        self.take_up_game()
    }

    /// Gives a launched game its options and its launcher.
    pub(super) fn take_up_game(&mut self) -> Result<(), SessionError> {
        self.tend_launcher();
        match self.launcher() {
            Some(launcher) => games::choose(&self.session, launcher.profile(), None),
            None => Ok(()),
        }
    }

    pub(super) fn switch_game(
        &mut self,
        id: &str,
        world: Option<WorldOptions>,
    ) -> Result<(), SessionError> {
        self.reload_games();
        let choice = self.choice(id)?;
        let id = self.id_of(&choice);
        self.session.check_switch(&id)?;

        let world = match &choice {
            Choice::Own => {
                self.with_save(world.or(self.switching.own_world.clone()).unwrap_or_default())
            }
            Choice::Launched(profile) => {
                profile.check_hostable().map(|()| WorldOptions::default())?
            }
            Choice::NoGame => WorldOptions::default(),
        };

        // A launched game ends first, so that it can save.
        if self.close_game() {
            return self.finish_switch(&id, world);
        }
        self.switching.pending = Some((id, world));
        Ok(())
    }

    pub(super) fn tend_switch(&mut self) {
        if self.switching.is_pending()
            && self.close_game()
            && let Some((id, world)) = self.switching.pending.take()
            && let Err(error) = self.finish_switch(&id, world)
        {
            self.outputs.push(Output::Refused(error));
        }
    }

    fn finish_switch(&mut self, id: &str, world: WorldOptions) -> Result<(), SessionError> {
        // It has been told to leave, so a party that stays in its game needs a new one.
        self.let_launcher_go();

        let is_own = self.session.game().manifest().game_id == id;
        let start = match self.switching.start {
            Some(Start::WithPlayers(count) | Start::WithReadyPlayers(count)) if is_own => {
                Start::WithPlayers(count)
            }
            Some(Start::WithPlayers(count) | Start::WithReadyPlayers(count)) => {
                Start::WithReadyPlayers(count)
            }
            start if is_own && (self.is_unattended || start == Some(Start::AtOnce)) => {
                Start::AtOnce
            }
            _ => Start::ByHost,
        };

        let had_world = self.session.snapshot().online.left_games.iter().any(|left| *left == id);
        let result = self.session.switch_game(id, &world, start);
        if let Some(save) = world.save.filter(|_| result.is_ok() && !had_world) {
            self.switching.keep_in(save);
        }
        result.and(self.take_up_game())
    }

    /// Whether the party has a save of the program's own game, which a change to that game continues.
    pub fn party_has_a_save(&self) -> bool {
        self.switching.own_save().is_some_and(|save| matches!(save.summary(), Ok(Some(_))))
    }

    /// Gives the id that the host, or else this machine, has for a game.
    pub(super) fn id_to_suggest(&self, id: &str) -> Result<String, SessionError> {
        let lobby = self.session.snapshot().lobby;
        let mut hosts = lobby.iter().flat_map(|lobby| &lobby.games);
        match hosts.find(|game| game.id.eq_ignore_ascii_case(id.trim())) {
            Some(game) => Ok(game.id.to_string()),
            None => Ok(self.id_of(&self.choice(id)?)),
        }
    }
}
