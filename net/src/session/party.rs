//! The methods of [`Session`] for a party that changes its game or its host.

use super::Session;
use crate::{
    base::{SessionError, Slot, Text, limits},
    core::{
        WorldOptions, context::Context, host::Host, online::Activity, options::Start,
        succession::successor::OwnSave, world::autosave::save_error,
    },
    game::Game,
    protocol::{invite::Invite, lobby::LobbyRequest},
    replication::save::{Claimed, SaveSlot},
};

impl Session {
    /// Sets the games that this session can play besides its own, up to [`limits::GAMES`] in all.
    ///
    /// With any, it stays in a party whose game it lacks, and as host admits those who lack its
    /// own. It takes up whichever game the party plays, and the snapshot's lobby says which that is.
    pub fn set_other_games(&self, games: Vec<Game>) {
        self.change_library(|context| context.other_games = games);
    }

    /// Says which of those games are not installed, by their ids. The party sees that this player lacks them.
    pub fn set_missing_games(&self, ids: Vec<String>) {
        self.change_library(|context| context.missing_games = ids);
    }

    fn change_library(&self, change: impl FnOnce(&mut Context)) {
        self.act(|core| {
            let before = core.context.library();
            change(&mut core.context);
            core.context.library_serial += u64::from(core.context.library() != before);
            core.show_own_details();
        });
    }

    /// As host, takes the party to the game with this id, or with [`NO_GAME`](crate::NO_GAME) to none.
    /// Nobody leaves, and everyone gets [`Event::GameChanged`](crate::Event::GameChanged).
    ///
    /// The world that the party leaves is saved, and a battle that is on is not. If the party has
    /// played this game before, that world continues, and `world` says only where to save one that
    /// has no save yet. If this fails, nothing has changed.
    pub fn switch_game(
        &self,
        id: &str,
        world: &WorldOptions,
        start: Start,
    ) -> Result<(), SessionError> {
        let has_save = {
            let mut core = self.shared.lock();
            core.check_switch(id)?;
            let shelved = core.hosted.as_ref().and_then(|hosted| hosted.shelved(id));
            shelved.is_some_and(|shelved| shelved.autosave.is_some())
        };

        let saved = match world.save.as_ref().filter(|_| !has_save) {
            Some(slot) => self.claim(slot, world.resume)?,
            None => Claimed::default(),
        };
        self.act(|core| core.switch_game(id, world, start, saved))
    }

    /// Says what [`switch_game`](Self::switch_game) would refuse before it opens the world.
    pub fn check_switch(&self, id: &str) -> Result<(), SessionError> {
        self.shared.lock().check_switch(id).map(drop)
    }

    /// Tells the party that this player would like to play this game: one of the host's, or one of their own.
    pub fn suggest_game(&self, id: &str) -> Result<(), SessionError> {
        self.act(|core| {
            let context = &core.context;
            let hosts =
                context.lobby.iter().flat_map(|lobby| &lobby.games).find(|game| game.id == id);
            let name = match hosts {
                Some(game) => game.name.clone(),
                None => context.require_game(id)?.manifest().game_name.clone(),
            };
            core.request(LobbyRequest::Suggest { id: Text::cut(id, limits::LABEL_CHARS), name })
        })
    }

    /// As host, gives the player in `slot` an [`Event::ProfileOffered`](crate::Event::ProfileOffered)
    /// with this text, of up to [`limits::OFFERED_PROFILE_BYTES`].
    pub fn offer_profile(&self, slot: Slot, text: &str) -> Result<(), SessionError> {
        if text.len() > limits::OFFERED_PROFILE_BYTES {
            return Err(SessionError::invalid("A profile of more than 16 KiB cannot be offered."));
        }

        self.act(|core| {
            core.own_host()?;
            core.pace_own_line()?;
            let is_sent = core.as_host(|host, cx| host.offer_profile(cx, slot, text));
            is_sent
                .filter(|is_sent| *is_sent)
                .map(drop)
                .ok_or_else(|| SessionError::invalid("No guest is connected in that slot."))
        })
    }

    /// As a guest, a link to the party as this machine reached it, with which to come back later.
    pub fn way_back(&self) -> Option<Invite> {
        match &self.shared.lock().online.activity {
            Activity::Visiting(guest, _) => Invite::to(guest.target()),
            _ => None,
        }
    }

    /// As host, asks the player in `slot` to take the party, with its worlds.
    ///
    /// Once they agree and no battle is on, they have slot 0 and this player has theirs. Everyone
    /// follows, and gets [`Event::HostChanged`](crate::Event::HostChanged). Otherwise
    /// [`Event::HostChangeFailed`](crate::Event::HostChangeFailed) says why, and this machine still hosts.
    pub fn hand_over(&self, slot: Slot) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            core.as_host(|host, cx| host.begin_hand_over(cx, slot)).unwrap_or(Ok(()))
        })
    }

    /// Takes back a hand-over that has not happened yet.
    pub fn cancel_hand_over(&self) -> Result<(), SessionError> {
        match self.act(|core| core.as_host(Host::cancel_hand_over)) {
            Some(true) => Ok(()),
            _ => Err(SessionError::invalid("You are not handing the party over.")),
        }
    }

    /// Agrees to an [`Event::HostingOffered`](crate::Event::HostingOffered).
    ///
    /// `save` is given the name of the party's world of this session's own game, and says where to
    /// keep that. An earlier state of the same world is replaced there, and another is kept aside.
    pub fn accept_hosting(
        &self,
        save: impl FnOnce(&str) -> Option<SaveSlot>,
    ) -> Result<(), SessionError> {
        let name = self.shared.lock().offered_save_name()?;
        let save = match save(&name) {
            Some(slot) => {
                let Claimed { lock, .. } = self.claim(&slot, false)?;
                Some(OwnSave { seed: slot.seed(), slot, lock })
            }
            None => None,
        };
        self.act(|core| core.accept_hosting(save))
    }

    /// Declines it, with a reason for the host, which may be empty.
    pub fn decline_hosting(&self, why: &str) -> Result<(), SessionError> {
        self.act(|core| core.decline_hosting(why))
    }

    /// As a guest whose host is gone, gathers the party with its chat and its bans. The world stays
    /// with the host, so the party has no game afterwards.
    ///
    /// [`Event::HostChanged`](crate::Event::HostChanged) follows, and names another member if they
    /// took over first. If the host is alive, [`Event::HostChangeFailed`](crate::Event::HostChangeFailed) does.
    pub fn take_over(&self) -> Result<(), SessionError> {
        self.act(|core| core.take_over())
    }

    /// Takes and reads a save outside the core's lock, after any write to it has ended.
    pub(super) fn claim(&self, slot: &SaveSlot, resume: bool) -> Result<Claimed, SessionError> {
        self.finish_saving();
        slot.claim(resume).map_err(|cause| save_error(slot, cause))
    }
}
