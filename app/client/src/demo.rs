//! The demo's guests: real sessions in this process, played by bots, over real sockets.

use partyline_net::{
    Event, Game, Invite, JoinOptions, Session, SessionError, Settings, Target, provider::Lan,
};

const NAMES: [&str; 3] = ["Bot Ada", "Bot Bo", "Bot Cy"];

pub(crate) struct Guests(Vec<Session>);

impl Guests {
    pub fn join(
        game: &Game,
        invite: &Invite,
        password: Option<&str>,
    ) -> Result<Self, SessionError> {
        let loopback = invite.addresses().iter().find(|address| address.ip().is_loopback());
        let mut options = JoinOptions::default();
        options.password = password.map(Into::into);

        let guest = |name| {
            let (lan, target) = match loopback {
                Some(address) => {
                    (Lan::on_interface("lo"), Target::with_key(invite.key(), &[*address]))
                }
                None => (Lan::default(), invite.into()),
            };
            let session = Session::with_provider(game, Settings::new(name), lan);
            session.set_bot(true)?;
            session.join(target, options.clone()).map(|()| session)
        };
        NAMES.into_iter().map(guest).collect::<Result<_, _>>().map(Self)
    }

    /// Bots draw nothing, so any map is loaded at once.
    pub fn tend(&self) {
        for guest in &self.0 {
            for event in guest.events() {
                match event {
                    Event::LoadMap(_) => guest.map_loaded(),
                    Event::Joined { .. } => _ = guest.set_ready(true),
                    _ => {}
                }
            }
        }
    }
}

impl Drop for Guests {
    /// All start to leave before any is waited for.
    fn drop(&mut self) {
        for session in &self.0 {
            session.leave();
        }
    }
}
