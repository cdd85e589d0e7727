//! Looking after a session whose window can no longer run its controller.

use partyline_net::OrLog;
use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use partyline_net::{Event, Session, SessionError, Slot, State};

use crate::{Controller, Output, games::WeakLauncher};

const POLL: Duration = Duration::from_millis(50);

/// Unlike a controller it can go to another thread. It keeps nothing alive by itself.
#[derive(Clone)]
pub struct Caretaker {
    session: Weak<Session>,
    launcher: Arc<Mutex<WeakLauncher>>,
}

fn hosts_guests(session: &Session) -> bool {
    let snapshot = session.snapshot();
    let mut players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    snapshot.state == State::Hosting
        && players.any(|player| player.slot != Slot::HOST && !player.bot)
}

impl Controller {
    /// A way to see the session out from another thread.
    pub fn caretaker(&self) -> Caretaker {
        Caretaker {
            session: Arc::downgrade(&self.session),
            launcher: self.launching.shared.clone(),
        }
    }
}

impl Caretaker {
    /// The session, unless its controller has been dropped.
    pub fn session(&self) -> Option<Arc<Session>> {
        self.session.upgrade()
    }

    /// Saves, and hosts on for the guests who are in, until they have left or `should_end` says so.
    /// Then it closes the game and leaves. Returns whether the last save worked.
    pub fn see_out(
        &self,
        should_end: &dyn Fn() -> bool,
        listener: &mut dyn FnMut(&Output, &Session),
    ) -> bool {
        let Some(session) = self.session() else { return true };
        session.on_change(|| {});
        let mut is_saved = true;
        let mut wait = || {
            for event in session.wait_for_events(POLL) {
                match event {
                    Event::LoadMap(_) => session.map_loaded(),
                    Event::Saved => is_saved = true,
                    Event::Error(SessionError::Save { .. }) => is_saved = false,
                    _ => {}
                }
                listener(&Output::Event(event), &session);
            }
        };

        // A guest, and a game with nowhere to save to, refuse this.
        session.save().or_log("save");
        if hosts_guests(&session) && !should_end() {
            // Nobody is there to see who comes, or to send them away.
            session.set_open_to_players(false).or_log("close the session");
            session.set_open_to_observers(false).or_log("close the session");
            let notice = "The host's window is gone. The session goes on until everyone has left.";
            session.notify(None, notice).or_log("tell the guests");
        }
        while hosts_guests(&session) && !should_end() {
            wait();
        }

        while !self.launcher.lock().leave() {
            wait();
        }
        loop {
            session.leave();
            let snapshot = session.snapshot();
            wait();
            if snapshot.state == State::Idle && snapshot.role.is_none() && !snapshot.saving {
                return is_saved;
            }
        }
    }
}
