//! The probe's port: a session that admits only observers, and only by invite.

use std::sync::Arc;

use parking_lot::Mutex;
use partyline_net::{
    Event, Game, HostOptions, PlayerKey, Session, SessionError, Settings, Visibility,
    provider::{Finder, Lan, PacketSocket, PortChoice, Provider},
};

use crate::status::Failure;

/// What the game and the probe's thread tell each other about the port.
#[derive(Default)]
pub(crate) enum Door {
    #[default]
    Closed,
    Asked {
        interface: Option<String>,
        port: u16,
    },
    Opening,
    /// With the invite.
    Open(String),
    Failed(String),
}

/// The LAN's sockets without its discovery, so that nothing is announced.
#[derive(Clone, Default)]
struct Unlisted(Arc<Mutex<Lan>>);

impl Provider for Unlisted {
    fn open(&mut self, port: PortChoice) -> Result<Box<dyn PacketSocket>, SessionError> {
        self.0.lock().open(port)
    }

    fn advertise(&mut self, _: PlayerKey, _: u16) -> Result<(), SessionError> {
        Ok(())
    }

    fn withdraw(&mut self) {}

    fn search(&mut self, _: Finder) -> Result<(), SessionError> {
        Ok(())
    }

    fn stop_search(&mut self) {}
}

pub(crate) struct Listener {
    /// It has no socket and no thread until the game asks for the port.
    pub session: Session,
    lan: Unlisted,
    door: Arc<Mutex<Door>>,
}

impl Listener {
    pub fn new(game_name: &str, door: Arc<Mutex<Door>>) -> Result<Self, Failure> {
        let game =
            Game::builder("partyline-probe", "1").name(game_name).build().map_err(Failure::of)?;
        let mut settings = Settings::new(game_name);
        settings.remembers_players = false;

        let lan = Unlisted::default();
        Ok(Self { session: Session::with_provider(&game, settings, lan.clone()), lan, door })
    }

    fn host(&self, interface: Option<&str>, port: u16) -> Result<(), SessionError> {
        *self.lan.0.lock() = interface.map_or_else(Lan::default, Lan::on_interface);

        let mut options = HostOptions::default();
        options.label = Some(self.session.name().to_string());
        options.port = Some(port);
        options.visibility = Visibility::InviteOnly;

        self.session.host(options)
    }

    /// The invite is given out only once no player could use it.
    fn invite(&self) -> Option<String> {
        let invite = self.session.snapshot().online.hosting?.invite;
        self.session.set_open_to_players(false).ok()?;
        Some(invite.to_string())
    }

    /// Moves the door on. It is not held meanwhile, since the game's threads read it.
    pub fn poll(&self) {
        let failure = self.session.events().into_iter().find_map(|event| match event {
            Event::Error(error) => Some(Door::Failed(error.to_string())),
            _ => None,
        });

        let door = self.door.lock();
        let next = match &*door {
            Door::Asked { interface, port } => {
                let (interface, port) = (interface.clone(), *port);
                drop(door);
                let result = self.host(interface.as_deref(), port);
                Some(
                    result.map_or_else(|error| Door::Failed(error.to_string()), |()| Door::Opening),
                )
            }
            Door::Opening => {
                drop(door);
                failure.or_else(|| self.invite().map(Door::Open))
            }
            Door::Closed | Door::Open(_) | Door::Failed(_) => return,
        };

        if let Some(next) = next {
            *self.door.lock() = next;
        }
    }

    pub fn has_observers(&self) -> bool {
        self.session.snapshot().lobby.is_some_and(|lobby| !lobby.observers.is_empty())
    }
}
