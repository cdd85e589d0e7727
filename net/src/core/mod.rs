//! The session's logic, with no I/O.
//!
//! One [`Core`] owns the game's state. It takes requests, reports from the network and the time,
//! and hands back events, orders for the network and its next deadline.

pub(crate) mod context;
#[cfg(feature = "online")]
pub(crate) mod discovery;
mod event;
#[cfg(feature = "online")]
pub mod friends;
#[cfg(feature = "online")]
mod guest;
#[cfg(feature = "online")]
pub(crate) mod host;
mod hosted;
#[cfg(feature = "online")]
pub(crate) mod online;
#[cfg(feature = "online")]
pub(crate) mod options;
mod party;
#[cfg(feature = "online")]
mod peer;
mod recording;
mod settings;
mod snapshot;
#[cfg(feature = "online")]
pub(crate) mod succession;
#[cfg(feature = "online")]
mod transitions;
pub(crate) mod world;

use std::time::Duration;

use bytes::Bytes;

use crate::{
    base::{SessionError, Slot, Text},
    game::{Game, Refusal, TypeIndex},
    protocol::{chat::LineId, lobby::LobbyRequest},
    replication::save::Claimed,
};
use context::{BEAT, Context};
use hosted::Hosted;
use world::autosave::Autosave;

pub use event::{CommandId, CommandOutcome, Departure, Event, State, Submitted};
pub use settings::{Pretend, Settings, WorldOptions};
pub use snapshot::{Role, Snapshot};

const MOVING: &str = "The party is moving to its next host. Try again in a moment.";

/// What a caller is told while the party is frozen.
fn party_is_moving() -> SessionError {
    SessionError::Unavailable(MOVING.into())
}

pub(crate) struct Core {
    pub context: Context,
    pub hosted: Option<Hosted>,
    /// Saves of games that have ended, still being written.
    last_saves: Vec<Autosave>,
    #[cfg(feature = "online")]
    pub online: online::Online,
}

impl Core {
    pub fn new(game: &Game, settings: Settings, seed: u64) -> Self {
        Self {
            context: Context::new(game, settings, seed),
            hosted: None,
            last_saves: Vec::new(),
            #[cfg(feature = "online")]
            online: Default::default(),
        }
    }

    pub fn require_idle(&self) -> Result<(), SessionError> {
        match self.context.state {
            State::Idle => Ok(()),
            State::Connected => Err(SessionError::Busy("in a session".into())),
            state => Err(SessionError::Busy(state.to_string().into())),
        }
    }

    pub fn play_solo(
        &mut self,
        options: &WorldOptions,
        saved: Claimed,
    ) -> Result<(), SessionError> {
        self.require_idle()?;
        if self.hosted.is_some() {
            return Err(SessionError::Busy("playing".into()));
        }
        self.hosted = Some(Hosted::open(&mut self.context, options, saved)?);
        Ok(())
    }

    /// The world, for what only the host or a solo player may do.
    pub fn own_world(&mut self) -> Result<(&mut Hosted, &mut Context), SessionError> {
        let why = if self.context.lobby.is_some() {
            "Only the host can do that."
        } else {
            "No game is running."
        };
        match &mut self.hosted {
            Some(hosted) if hosted.is_frozen => Err(SessionError::invalid(MOVING)),
            Some(hosted) => Ok((hosted, &mut self.context)),
            None => Err(SessionError::invalid(why)),
        }
    }

    pub fn submit(&mut self, index: TypeIndex, bytes: Bytes) -> Submitted {
        #[cfg(feature = "online")]
        if let Some(submitted) = self.online.submit(&mut self.context, index, &bytes) {
            return submitted;
        }

        let Some(hosted) = &mut self.hosted else {
            return Submitted::Rejected(Refusal::new("No game is running."));
        };

        if hosted.is_frozen {
            return Submitted::Rejected(Refusal::new(MOVING));
        }

        let outcome = hosted.run_local(&mut self.context, Slot::HOST, index, &bytes);
        outcome.map_or_else(Submitted::Rejected, |()| Submitted::Applied)
    }

    pub fn request(&mut self, request: LobbyRequest) -> Result<(), SessionError> {
        #[cfg(feature = "online")]
        if let Some(result) = self.online.request(&mut self.context, &request) {
            return result;
        }
        let (hosted, context) = self.own_world()?;
        hosted.grant(context, Slot::HOST, request);
        Ok(())
    }

    pub fn say(&mut self, text: Text) -> Result<(), SessionError> {
        #[cfg(feature = "online")]
        if let Some(result) = self.online.say(&mut self.context, &text) {
            return result;
        }
        let (hosted, context) = self.world_for_own_line()?;
        let line = LineId(context.random.bytes());
        hosted.party.say(context, Slot::HOST, line, text);
        Ok(())
    }

    /// Has the party show this machine's name and games as they are now. A guest tells its host by itself.
    pub fn show_own_details(&mut self) {
        if let Ok((hosted, context)) = self.own_world() {
            hosted.grant(context, Slot::HOST, LobbyRequest::Rename(context.name()));
            hosted.grant(context, Slot::HOST, LobbyRequest::Offer(context.library()));
        }
    }

    /// The world, for a line of the host's own. Guests drop a host that floods them.
    pub fn world_for_own_line(&mut self) -> Result<(&mut Hosted, &mut Context), SessionError> {
        #[cfg(feature = "online")]
        self.pace_own_line()?;
        self.own_world()
    }

    /// Frees a seat, and tells its player why.
    pub fn remove_player(&mut self, slot: Slot, why: SessionError) -> Result<(), SessionError> {
        let (hosted, _) = self.own_world()?;
        if slot == Slot::HOST {
            return Err(SessionError::invalid(
                "The host cannot be removed. Leave to end the session.",
            ));
        }

        let nobody = || SessionError::invalid(format!("Nobody is in slot {slot}."));
        let player = hosted.party.seats.free(slot).ok_or_else(nobody)?;
        tracing::info!("{} was removed: {}", player.name, why.code());
        #[cfg(feature = "online")]
        self.expel(&player, why);
        self.own_world().map(|(hosted, context)| hosted.publish_lobby(context))
    }

    pub fn leave(&mut self) {
        #[cfg(feature = "online")]
        if self.leave_online() == transitions::Afterwards::KeepPlaying {
            return;
        }

        if let Some(hosted) = self.hosted.take() {
            self.retire(hosted);
        }
        self.context.set_lobby(None);
    }

    /// Ends the game after a panic in its own code, so that guests are told and nothing hangs.
    #[cfg(feature = "online")]
    pub fn abandon(&mut self) {
        // The world may be half changed, so the last save stands.
        if let Some(hosted) = &mut self.hosted {
            hosted.current.autosave = None;
        }

        self.context.bot = None;
        self.context.emit(Event::Error(SessionError::Unavailable(
            "The game failed, so the session was ended. The log has the cause.".into(),
        )));
        self.leave();
    }

    pub fn retire(&mut self, hosted: Hosted) {
        self.last_saves.extend(hosted.close(&mut self.context));
    }

    pub fn take_last_saves(&mut self) -> Vec<Autosave> {
        std::mem::take(&mut self.last_saves)
    }

    pub fn is_saving(&self) -> bool {
        !self.last_saves.is_empty() || self.hosted.as_ref().is_some_and(Hosted::is_saving)
    }

    pub fn set_time(&mut self, now: Duration) {
        self.context.now = self.context.now.max(now);
    }

    /// Does one piece of work: a request, a report or a tick. Then it hands what the world has
    /// produced to the guests' links, so that no piece of work has to remember that.
    pub fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let result = work(self);

        #[cfg(feature = "online")]
        self.send_to_guests();
        // In solo play there is nobody to tell.
        if let Some(hosted) = &mut self.hosted {
            hosted.party.outgoing.clear();
        }
        result
    }

    /// Does whatever is due.
    pub fn advance(&mut self) {
        while self.step(Self::tick) {
            #[cfg(feature = "online")]
            self.send_frames();
        }
        self.step(Self::do_chores);
        #[cfg(feature = "online")]
        self.step(Self::advance_online);
    }

    /// Returns whether a tick was due.
    fn tick(&mut self) -> bool {
        self.hosted.as_mut().is_some_and(|hosted| hosted.tick(&mut self.context))
    }

    fn do_chores(&mut self) {
        if let Some(hosted) = &mut self.hosted {
            hosted.beat(&mut self.context);
        }
        self.last_saves.retain_mut(|save| save.poll(&mut self.context).is_none());
    }

    pub fn deadline(&self) -> Option<Duration> {
        let saves = self.last_saves.first().map(|_| self.context.now + BEAT / 10);
        let deadlines = self.hosted.as_ref().map(Hosted::deadline).into_iter().chain(saves);
        #[cfg(feature = "online")]
        let deadlines = deadlines.chain(self.online.deadline());
        deadlines.min()
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        self.context.event_bytes = 0;
        self.context.events.drain(..).collect()
    }

    pub fn snapshot(&self) -> Snapshot {
        let context = &self.context;
        let mut snapshot = Snapshot {
            at: context.now,
            state: context.state,
            lobby: context.lobby.clone(),
            saving: self.is_saving(),
            bot_playing: context.bot.is_some(),
            pretend: context.pretend,
            guest_links: context.guest_links,
            ..Snapshot::default()
        };

        if let Some(hosted) = &self.hosted {
            snapshot.role = Some(if hosted.party.is_hosted { Role::Host } else { Role::Solo });
            snapshot.slot = Some(Slot::HOST);
            snapshot.world = Some(hosted.world()).filter(|world| !world.game().is_none()).cloned();
            snapshot.manifest = Some(context.game.manifest().clone());
            snapshot.sections = hosted.current.authority.status(Some(context.settings.key()));
            snapshot.motion = hosted.current.motion.clone();
            snapshot.battle = hosted.current.battles.playback.view(context.now);
            snapshot.paused = hosted.is_paused();
        }

        #[cfg(feature = "online")]
        {
            self.online.describe(context, &mut snapshot);
            let shelf = self.hosted.iter().flat_map(|hosted| &hosted.shelf);
            snapshot.online.left_games =
                shelf.map(|shelved| shelved.data.game_id.clone()).collect();
        }
        snapshot
    }
}
