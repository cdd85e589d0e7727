//! A game's handle on its session.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::recorder::Recorder;
use crate::{
    base::{Data, SessionError, Slot, Text, codec, limits},
    core::{
        Core, Event, Pretend, Settings, Snapshot, Submitted, WorldOptions,
        world::autosave::save_error,
    },
    game::{CharacterId, Command, Game, Refusal, Role, WorldMut},
    io::{Clock, shared::Shared},
    protocol::lobby::{LobbyRequest, Readiness},
    replication::save::{Claimed, SavedAccess},
};

/// One machine's part in a game: solo, host, guest or observer.
///
/// Each frame, drain [`events`](Self::events), read a [`snapshot`](Self::snapshot), and
/// [`submit`](Self::submit) what the player did. No socket is opened and no network thread runs
/// until the first online request. Dropping it saves, and says goodbye to its peers.
pub struct Session {
    game: Game,
    pub(crate) shared: Arc<Shared>,
    /// It has a lock of its own, so that reading it never holds up the core.
    pub(crate) trace: crate::trace::Trace,
    pub(super) recorder: Mutex<Option<Recorder>>,
    #[cfg(feature = "online")]
    pub(crate) network: crate::io::Network,
}

impl Session {
    /// An idle session, which goes online on the LAN.
    pub fn new(game: &Game, settings: Settings) -> Self {
        let seed = u64::from_le_bytes(crate::base::random::entropy());
        Self::assemble(game, settings, seed, Clock::real())
    }

    pub(crate) fn assemble(game: &Game, settings: Settings, seed: u64, clock: Clock) -> Self {
        let core = Core::new(game, settings, seed);
        Self {
            game: game.clone(),
            trace: core.context.trace.clone(),
            shared: Arc::new(Shared::new(core, clock)),
            recorder: Mutex::new(None),
            #[cfg(feature = "online")]
            network: crate::io::Network::default(),
        }
    }

    pub(crate) fn act<T>(&self, act: impl FnOnce(&mut Core) -> T) -> T {
        let result = self.shared.step(act);
        #[cfg(feature = "online")]
        self.network.wake();
        result
    }

    /// Takes and reads the save outside the core's lock, after any write to it has ended. A game
    /// that is running has its own already.
    pub(crate) fn load(&self, options: &WorldOptions) -> Result<Claimed, SessionError> {
        self.finish_saving();
        match options.save.as_ref().filter(|_| self.shared.lock().context.lobby.is_none()) {
            Some(slot) => slot.claim(options.resume).map_err(|cause| save_error(slot, cause)),
            None => Ok(Claimed::default()),
        }
    }

    pub(super) fn finish_saving(&self) {
        let saves = self.shared.lock().take_last_saves();
        for mut save in saves {
            save.wait();
        }
    }

    /// The game that this session was made for.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The player's name, from the settings.
    pub fn name(&self) -> Text {
        self.shared.lock().context.name()
    }

    /// Starts a game with no network. It can be hosted later, as it stands.
    pub fn play_solo(&self, options: WorldOptions) -> Result<(), SessionError> {
        let saved = self.load(&options)?;
        self.act(|core| core.play_solo(&options, saved))
    }

    /// Ends the game or cancels the request that is running. A game that has a save is saved.
    /// Cancelling a join or a host that began in solo play returns to that game.
    pub fn leave(&self) {
        self.act(Core::leave);
    }

    /// Takes what has happened since the last call. In solo play this also runs the ticks that
    /// are due, so call it every frame.
    pub fn events(&self) -> Vec<Event> {
        #[cfg(feature = "online")]
        if self.network.is_running() {
            return self.shared.lock().take_events();
        }

        let mut core = self.shared.lock();
        core.advance();
        core.context.changed = false;
        core.take_events()
    }

    /// As [`events`](Self::events), but waits up to `timeout` for one. For programs with no frames.
    pub fn wait_for_events(&self, timeout: Duration) -> Vec<Event> {
        let until = self.shared.clock.now().saturating_add(timeout);
        loop {
            let events = self.events();
            let core = self.shared.lock();
            let now = core.context.now;
            if !events.is_empty() || now >= until {
                return events;
            }

            if core.context.events.is_empty() {
                let wake_at =
                    self.solo_deadline(&core).map_or(until, |deadline| deadline.min(until));
                self.shared.wait_for_change(core, wake_at.saturating_sub(now));
            }
        }
    }

    fn solo_deadline(&self, core: &Core) -> Option<Duration> {
        #[cfg(feature = "online")]
        if self.network.is_running() {
            return None;
        }
        core.deadline()
    }

    /// How soon [`events`](Self::events) must be called for solo play to keep time. None if
    /// nothing is waiting on it.
    pub fn next_step_in(&self) -> Option<Duration> {
        let core = self.shared.lock();
        self.solo_deadline(&core).map(|deadline| deadline.saturating_sub(core.context.now))
    }

    /// Calls `wake`, from any thread, whenever there is something new. A window can repaint on it.
    pub fn on_change(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.shared.set_waker(Arc::new(wake));
    }

    /// The session as it is now.
    pub fn snapshot(&self) -> Snapshot {
        self.shared.lock().snapshot()
    }

    /// Asks for a command to be run, here or on the host.
    ///
    /// # Panics
    /// If `C` is a command neither of the running game nor of the session's own.
    #[track_caller]
    pub fn submit<C: Command>(&self, command: &C) -> Submitted {
        let refuse = |why: String| Submitted::Rejected(Refusal::new(why));
        match codec::encode(command) {
            Ok(bytes) if bytes.len() <= limits::COMMAND_BYTES => {
                let submitted = self.act(|core| {
                    Some(core.submit(core.context.game.find::<C>(Role::Command)?, bytes))
                });
                submitted.unwrap_or_else(|| {
                    self.game.expect::<C>(Role::Command);
                    refuse("Another game is running.".into())
                })
            }
            Ok(bytes) => {
                refuse(format!("That command is too large to send: {} bytes.", bytes.len()))
            }
            Err(error) => refuse(format!("That command cannot be sent: {error}.")),
        }
    }

    /// Sets the movement input that the local player holds, until the next call.
    pub fn set_input<I: Data>(&self, input: &I) {
        match codec::encode(input) {
            Ok(bytes) if bytes.len() <= limits::INPUT_BYTES => {
                self.shared.lock().context.input = bytes;
            }
            _ => tracing::error!("an input must encode to {} bytes or fewer", limits::INPUT_BYTES),
        }
    }

    /// Changes the world directly, outside any command. Only the host or a solo player can.
    pub fn change_world<T>(
        &self,
        change: impl FnOnce(&mut WorldMut) -> T,
    ) -> Result<T, SessionError> {
        self.act(|core| {
            let (hosted, context) = core.own_world()?;
            let result = hosted
                .current
                .authority
                .transact(change)
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));

            let commit = hosted.current.authority.commit();
            hosted.publish(context, commit);
            Ok(result)
        })
    }

    /// Lets the game's bot play the local seat, or takes the seat back.
    pub fn set_bot(&self, playing: bool) -> Result<(), SessionError> {
        let new_bot = self.game.hooks().bot.as_ref().filter(|_| playing);
        if playing && new_bot.is_none() {
            return Err(SessionError::invalid("This game has no bot."));
        }
        self.act(|core| core.context.bot = new_bot.map(|new| new(core.context.random.next_u64())));
        Ok(())
    }

    /// Puts a bot on a free seat. Only the host or a solo player can.
    pub fn add_bot(&self) -> Result<Slot, SessionError> {
        self.act(|core| {
            #[cfg(feature = "online")]
            core.require_unreserved_seat()?;
            let (hosted, context) = core.own_world()?;
            hosted.add_bot(context)
        })
    }

    /// Removes the player or bot in `slot`. A player may join again.
    pub fn kick(&self, slot: Slot) -> Result<(), SessionError> {
        self.act(|core| core.remove_player(slot, SessionError::Kicked))
    }

    /// Asks for a character. If another player has it, an [`Event::Notice`] says so.
    pub fn choose_character(&self, character: CharacterId) -> Result<(), SessionError> {
        self.act(|core| core.request(LobbyRequest::Choose(character)))
    }

    /// Says whether the local player is ready for the host to start.
    pub fn set_ready(&self, ready: bool) -> Result<(), SessionError> {
        self.act(|core| {
            core.request(LobbyRequest::Ready(Readiness::of(ready, &core.context.settings)))
        })
    }

    /// Says something to everyone. What a guest says while it is cut off is delivered once it is back.
    pub fn say(&self, text: &str) -> Result<(), SessionError> {
        let text = Text::new(text);
        match text.chars().count() {
            0 => Err(SessionError::invalid("There is nothing to say.")),
            1..=limits::CHAT_CHARS => self.act(|core| core.say(text)),
            _ => Err(SessionError::invalid(format!(
                "A chat line holds {} characters at most.",
                limits::CHAT_CHARS
            ))),
        }
    }

    /// Shows a notice to one player, or with `None` to everyone. Only the host can.
    pub fn notify(&self, to: Option<Slot>, text: &str) -> Result<(), SessionError> {
        self.act(|core| {
            core.world_for_own_line()
                .map(|(hosted, context)| hosted.party.notify(context, to, text.into()))
        })
    }

    /// Saves now. [`Event::Saved`] or an [`Event::Error`] follows. Only the host can.
    pub fn save(&self) -> Result<(), SessionError> {
        self.act(|core| {
            let (hosted, context) = core.own_world()?;
            hosted
                .save(context)
                .then_some(())
                .ok_or_else(|| SessionError::invalid("This game has nowhere to save to."))
        })
    }

    /// How the game that this machine runs was last hosted, for a form that hosts it again.
    pub fn saved_access(&self) -> Option<SavedAccess> {
        self.shared.lock().hosted.as_ref().map(|hosted| hosted.party.access.clone())
    }

    /// Says whether a menu is open. That pauses solo play, and never a multiplayer session.
    pub fn set_menu_open(&self, open: bool) {
        let wanted = self.shared.lock().hosted.as_ref().map(|hosted| hosted.pause_wanted);
        if wanted == Some(!open) {
            self.act(|core| {
                if let Some(hosted) = &mut core.hosted {
                    hosted.pause_wanted = open;
                }
            });
        }
    }

    /// Forces the answers on authority and multiplayer, for debugging.
    pub fn pretend(&self, pretend: Pretend) {
        self.act(|core| {
            core.context.pretend = pretend;
            if let Some(hosted) = &mut core.hosted {
                hosted.publish_lobby(&mut core.context);
            }
        });
    }

    /// Reports that the map of [`Event::LoadMap`] is loaded, which completes a join or a journey.
    pub fn map_loaded(&self) {
        self.act(|core| {
            core.context.is_loading_map = false;
            #[cfg(feature = "online")]
            core.map_loaded();
        });
    }

    /// Changes the settings. A new name shows at once, and the identity stays.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        self.act(|core| {
            let mut settings = core.context.settings.clone();
            change(&mut settings);
            #[cfg(feature = "online")]
            settings.identity.clone_from(&core.context.settings.identity);
            core.context.settings = settings.bounded();
            core.show_own_details();

            #[cfg(feature = "online")]
            {
                core.context.contacts.is_stale = true;
            }
        });
    }

    /// Leaves, and waits for the farewells and the save. After it the traffic counts and the
    /// trace are final, and the session cannot go online again. Dropping it does this too.
    pub fn close(&self) {
        // The second call ends a solo game that the first, by cancelling a join, went back to.
        self.leave();
        self.leave();
        #[cfg(feature = "online")]
        self.network.stop();
        self.finish_saving();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
        if let Err(error) = self.stop_recording() {
            tracing::error!("{error}");
        }
    }
}
