//! Routes requests and time to whichever part is running the game.

use std::time::Duration;

use bytes::Bytes;

use super::{
    Event, Role, SessionError, Settings, Snapshot, State, Submitted, WorldOptions,
    autosave::Autosave,
    context::{BEAT, Context},
    seats::Readiness,
    stage::Stage,
};
use crate::{CharacterId, Game, Refusal, Slot, Text, TypeIndex, save::Claimed};

/// What any seated player can ask of the lobby. A guest's are sent to the host.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Request {
    Choose(CharacterId),
    Ready(Readiness),
}

impl Request {
    pub fn grant(self, stage: &mut Stage, context: &mut Context, slot: Slot) {
        match self {
            Self::Choose(_) if stage.lobby.in_battle => {
                stage.notify(
                    context,
                    Some(slot),
                    "Characters cannot be switched during a battle.".into(),
                );
            }
            Self::Choose(character) => {
                if let Err(reason) = stage.seats.choose(slot, character) {
                    stage.notify(context, Some(slot), reason.into());
                }
            }
            Self::Ready(readiness) => stage.seats.set_ready(slot, readiness),
        }
        stage.publish_lobby(context);
    }
}

pub(crate) struct Core {
    pub context: Context,
    pub stage: Option<Stage>,
    /// Saves of games that have ended, still being written.
    last_saves: Vec<Autosave>,
    #[cfg(feature = "online")]
    pub online: super::online::Online,
}

impl Core {
    pub fn new(game: &Game, settings: Settings, seed: u64) -> Self {
        Self {
            context: Context::new(game, settings, seed),
            stage: None,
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
        if self.stage.is_some() {
            return Err(SessionError::Busy("playing".into()));
        }
        self.stage = Some(Stage::open(&mut self.context, options, saved)?);
        Ok(())
    }

    /// The stage, for what only the host or a solo player may do.
    pub fn own_stage(&mut self) -> Result<(&mut Stage, &mut Context), SessionError> {
        let why = if self.context.lobby.is_some() {
            "Only the host can do that."
        } else {
            "No game is running."
        };
        Ok((self.stage.as_mut().ok_or_else(|| SessionError::invalid(why))?, &mut self.context))
    }

    pub fn submit(&mut self, index: TypeIndex, bytes: Bytes) -> Submitted {
        #[cfg(feature = "online")]
        if let Some(submitted) = self.online.submit(&mut self.context, index, &bytes) {
            return submitted;
        }
        let Some(stage) = &mut self.stage else {
            return Submitted::Rejected(Refusal::new("No game is running."));
        };
        let outcome = stage.run_local(&mut self.context, Slot::HOST, index, &bytes);
        outcome.map_or_else(Submitted::Rejected, |()| Submitted::Applied)
    }

    pub fn request(&mut self, request: Request) -> Result<(), SessionError> {
        #[cfg(feature = "online")]
        if let Some(result) = self.online.request(&mut self.context, &request) {
            return result;
        }
        let (stage, context) = self.own_stage()?;
        request.grant(stage, context, Slot::HOST);
        Ok(())
    }

    pub fn say(&mut self, text: Text) -> Result<(), SessionError> {
        #[cfg(feature = "online")]
        if let Some(result) = self.online.say(&mut self.context, &text) {
            return result;
        }
        let (stage, context) = self.speaking_stage()?;
        stage.chat(context, Slot::HOST, text);
        Ok(())
    }

    /// The stage, for a line of the host's own. Guests drop a host that floods them.
    pub fn speaking_stage(&mut self) -> Result<(&mut Stage, &mut Context), SessionError> {
        #[cfg(feature = "online")]
        self.pace_own_line()?;
        self.own_stage()
    }

    /// Frees a seat, and tells its player why.
    pub fn remove_player(&mut self, slot: Slot, why: SessionError) -> Result<(), SessionError> {
        let (stage, _) = self.own_stage()?;
        if slot == Slot::HOST {
            return Err(SessionError::invalid(
                "The host cannot be removed. Leave to end the session.",
            ));
        }
        let nobody = || SessionError::invalid(format!("Nobody is in slot {slot}."));
        let player = stage.seats.free(slot).ok_or_else(nobody)?;
        tracing::info!("{} was removed: {}", player.name, why.code());
        #[cfg(feature = "online")]
        self.expel(&player, why);
        self.own_stage().map(|(stage, context)| stage.publish_lobby(context))
    }

    pub fn leave(&mut self) {
        #[cfg(feature = "online")]
        if self.leave_online() == super::online::Afterwards::KeepPlaying {
            return;
        }
        if let Some(stage) = self.stage.take() {
            self.retire(stage);
        }
        self.context.set_lobby(None);
    }

    /// Ends the game after a panic in its own code, so that guests are told and nothing hangs.
    #[cfg(feature = "online")]
    pub fn abandon(&mut self) {
        // The world may be half changed, so the last save stands.
        self.stage.iter_mut().for_each(|stage| stage.autosave = None);
        self.context.bot = None;
        self.context.emit(Event::Error(SessionError::Unavailable(
            "The game failed, so the session was ended. The log has the cause.".into(),
        )));
        self.leave();
    }

    pub fn retire(&mut self, stage: Stage) {
        self.last_saves.extend(stage.close(&mut self.context));
    }

    pub fn take_last_saves(&mut self) -> Vec<Autosave> {
        std::mem::take(&mut self.last_saves)
    }

    pub fn is_saving(&self) -> bool {
        let current = self.stage.as_ref().and_then(|stage| stage.autosave.as_ref());
        !self.last_saves.is_empty() || current.is_some_and(Autosave::is_saving)
    }

    pub fn set_time(&mut self, now: Duration) {
        self.context.now = self.context.now.max(now);
    }

    /// Does whatever is due.
    pub fn advance(&mut self) {
        while self.stage.as_mut().is_some_and(|stage| stage.tick(&mut self.context)) {
            self.flush();
            #[cfg(feature = "online")]
            self.send_frames();
        }
        if let Some(stage) = &mut self.stage {
            stage.beat(&mut self.context);
        }
        self.last_saves.retain_mut(|save| save.poll(&mut self.context).is_none());
        self.flush();
        #[cfg(feature = "online")]
        self.advance_online();
    }

    /// Passes on what the stage has for guests. In solo play there is nobody to tell.
    pub fn flush(&mut self) {
        #[cfg(feature = "online")]
        self.flush_to_guests();
        self.stage.iter_mut().for_each(|stage| stage.outgoing.clear());
    }

    pub fn deadline(&self) -> Option<Duration> {
        let saves = self.last_saves.first().map(|_| self.context.now + BEAT / 10);
        let deadlines = self.stage.as_ref().map(Stage::deadline).into_iter().chain(saves);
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
            pings_ms: context.pings_ms,
            ..Snapshot::default()
        };
        if let Some(stage) = &self.stage {
            snapshot.role = Some(if stage.hosted { Role::Host } else { Role::Solo });
            snapshot.slot = Some(Slot::HOST);
            snapshot.world = Some(stage.authority.world.clone());
            snapshot.manifest = Some(context.game.manifest().clone());
            snapshot.sections = stage.authority.status(Some(context.settings.key()));
            snapshot.motion = stage.motion.clone();
            snapshot.battle = stage.battles.playback.view(context.now);
            snapshot.paused = stage.is_paused();
        }
        #[cfg(feature = "online")]
        self.online.describe(context, &mut snapshot);
        snapshot
    }
}
