//! The online methods of [`Session`].

use std::{any::TypeId, time::Duration};

use super::Session;
use crate::{
    base::{Denial, PlayerKey, SessionError, Slot, Text, limits},
    core::{
        Core, Settings,
        discovery::{
            beacon::{Beacon, BeaconId, OnlineHooks, encode_call},
            search::JoinFilter,
        },
        host::Host,
        online::Activity,
        options::{HostOptions, JoinOptions},
    },
    game::Game,
    io::provider::Provider,
    protocol::{emulation::Emulation, lobby::Lobby, messages::Purpose, target::Target},
    trace::{Mark, Peer, SocketSample},
};

/// A request that returns `Ok` has begun; how it ends comes as an [`Event`](crate::Event).
impl Session {
    /// An idle session, which goes online through `provider`.
    pub fn with_provider(game: &Game, settings: Settings, provider: impl Provider) -> Self {
        let session = Self::new(game, settings);
        session.network.set_provider(Box::new(provider));
        session
    }

    pub(crate) fn act_online<T>(
        &self,
        act: impl FnOnce(&mut Core) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        self.network.start(&self.shared)?;
        self.act(act)
    }

    /// Hosts the solo game that is running, or else the world that `options` names.
    pub fn host(&self, options: HostOptions) -> Result<(), SessionError> {
        let saved = self.load(&options.world)?;
        self.act_online(|core| core.host(options, saved))
    }

    /// Joins or observes one host. A solo game waits meanwhile, and is saved and ended on success.
    pub fn join(&self, target: Target, options: JoinOptions) -> Result<(), SessionError> {
        self.act_online(|core| core.join(target, options))
    }

    /// Searches until a session admits this player, and joins it: one with this label if one is
    /// given, and else one on the LAN or a friend's. It gives up after `search_for`, or else the timeout setting.
    pub fn quick_join(
        &self,
        label: Option<&str>,
        search_for: Option<Duration>,
        options: JoinOptions,
    ) -> Result<(), SessionError> {
        let join_filter = JoinFilter { label: label.map(Into::into), options };
        self.act_online(|core| core.search(search_for, Some(join_filter)))
    }

    /// Searches for this long, then gives [`Event::SessionsFound`](crate::Event::SessionsFound).
    pub fn search(&self, time: Duration) -> Result<(), SessionError> {
        self.act_online(|core| core.search(Some(time), None))
    }

    /// Ends a search or a join now as if its time had run out, and gives the error that the
    /// [`Event::Error`](crate::Event::Error) will have. With neither running, it does nothing.
    pub fn give_up(&self) -> Option<SessionError> {
        self.act(Core::give_up)
    }

    /// Keeps the snapshot's list of sessions current in the background, beside any request.
    pub fn set_browsing(&self, browsing: bool) -> Result<(), SessionError> {
        if self.shared.lock().online.browsing == browsing {
            return Ok(());
        }
        self.act_online(|core| {
            core.online.browsing = browsing;
            Ok(())
        })
    }

    pub(crate) fn change_lobby(&self, change: impl FnOnce(&mut Lobby)) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            let (hosted, context) = core.own_world()?;
            change(&mut hosted.party.lobby);
            hosted.publish_lobby(context);
            Ok(())
        })
    }

    /// Leaves the lobby and starts the game. Later arrivals drop in.
    pub fn start(&self) -> Result<(), SessionError> {
        self.act(|core| {
            if core.own_host()?.host_change().is_some() {
                return Err(SessionError::Busy("handing the party over".into()));
            }

            let (hosted, context) = core.own_world()?;
            if context.game.is_none() {
                return Err(SessionError::invalid(
                    "The party has no game to start. Choose one first.",
                ));
            }
            hosted.party.lobby.playing = true;
            hosted.publish_lobby(context);
            Ok(())
        })
    }

    /// Goes back to the lobby for another round, with the world as it is. Guests are no longer ready.
    pub fn return_to_lobby(&self) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            core.as_host(Host::return_to_lobby);
            Ok(())
        })
    }

    /// Marks this moment in the trace, here and on the host, whose observers then see it too.
    pub fn bookmark(&self, words: &str) -> Result<(), SessionError> {
        let words = Text::cut(words, limits::LABEL_CHARS);
        self.act(|core| {
            core.pace_own_line()?;
            let own = Peer::Player(Slot::HOST);
            match &mut core.online.activity {
                Activity::Visiting(guest, _) => {
                    guest.bookmark(&mut core.context, &mut core.online.orders, words);
                }
                Activity::Hosting(_) => _ = core.as_host(|host, cx| host.bookmark(cx, own, words)),
                _ => core.own_world()?.1.mark(Some(own), Mark::Bookmark(words)),
            }
            Ok(())
        })
    }

    /// Asks every guest to say when it holds the state as it is now. Until it has, it is among
    /// the snapshot's [`guests_behind`](crate::OnlineStatus::guests_behind).
    pub fn checkpoint(&self) {
        self.act(|core| core.as_host(Host::send_checkpoints));
    }

    /// Sets the password that newcomers must prove, or with `None` drops it. Those who are in stay.
    pub fn set_password(&self, password: Option<&str>) -> Result<(), SessionError> {
        if password.is_some_and(str::is_empty) {
            return Err(SessionError::invalid("A password cannot be empty."));
        }

        self.act(|core| {
            core.own_host()?;
            core.as_host(|host, cx| host.set_password(cx, password.map(Into::into)));
            Ok(())
        })
    }

    /// Opens or closes the session to new players. Those whose seat is held can still return.
    pub fn set_open_to_players(&self, open: bool) -> Result<(), SessionError> {
        self.change_lobby(|lobby| lobby.open_to_players = open)
    }

    /// Opens or closes the session to new observers.
    pub fn set_open_to_observers(&self, open: bool) -> Result<(), SessionError> {
        self.change_lobby(|lobby| lobby.open_to_observers = open)
    }

    /// Lets observers set this machine's emulator, or stops them.
    pub fn set_observers_may_emulate(&self, allowed: bool) -> Result<(), SessionError> {
        self.change_lobby(|lobby| lobby.observers_may_emulate = allowed)
    }

    /// Gives observers what is private from now on, for debugging, or stops that.
    pub fn set_share_private(&self, share: bool) -> Result<(), SessionError> {
        self.change_lobby(|lobby| lobby.shares_private = share)
    }

    /// Removes a player, and refuses their key and their address for the rest of the session.
    /// A loopback address is never banned.
    pub fn ban(&self, slot: Slot) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            core.remove_player(slot, Denial::Banned.into())
        })
    }

    /// Removes the observer with this number. They may come back unless `ban` is set.
    pub fn remove_observer(&self, number: u8, ban: bool) -> Result<(), SessionError> {
        self.act(|core| core.remove_observer(number, ban))
    }

    /// Sets this machine's network emulator, now or for the next session.
    pub fn emulate(&self, emulation: Emulation) -> Result<(), SessionError> {
        self.act(|core| core.emulate(emulation))
    }

    /// As an observer, sets the host's emulator, if the host allows that.
    pub fn emulate_on_host(&self, emulation: Emulation) -> Result<(), SessionError> {
        self.act(|core| core.emulate_on_host(emulation))
    }

    /// The UDP payload bytes on this session's sockets so far, discovery aside.
    pub fn traffic(&self) -> SocketSample {
        self.network.traffic()
    }

    fn open_call(
        &self,
        target: Target,
        purpose: Purpose,
        password: Option<&str>,
    ) -> Result<BeaconId, SessionError> {
        if target.code.is_some() {
            return Err(SessionError::invalid(
                "A code is for joining or observing. Give an address or an invite.",
            ));
        }

        let password = password.map(Into::into);
        self.act_online(|Core { online, context, .. }| {
            Ok(online.beacons.open(context, &mut online.orders, target, purpose, password))
        })
    }

    /// Pings a host and asks for its details until the beacon is closed. It takes no password.
    pub fn watch(&self, target: Target) -> Result<BeaconId, SessionError> {
        self.open_call(target, Purpose::Watch, None)
    }

    /// Asks a host to hold seats for this player and for `friends`: all of them, or none.
    pub fn reserve(
        &self,
        target: Target,
        friends: &[PlayerKey],
        password: Option<&str>,
    ) -> Result<BeaconId, SessionError> {
        let library = self.shared.lock().context.library();
        let purpose = Purpose::Reserve { library, party: friends.into() };
        self.open_call(target, purpose, password)
    }

    /// Opens one of the game's own beacons to a host.
    pub fn open_beacon<B: Beacon>(
        &self,
        target: Target,
        password: Option<&str>,
    ) -> Result<BeaconId, SessionError> {
        let mut declared = OnlineHooks::of(self.game()).beacons.iter();
        let (name, beacon) = declared
            .find(|(_, beacon)| beacon.rust_type == TypeId::of::<B>())
            .ok_or_else(|| {
                SessionError::invalid(format!(
                    "{} is not a declared beacon.",
                    std::any::type_name::<B>()
                ))
            })?;

        self.open_call(
            target,
            Purpose::Beacon { name: name.as_str().into(), schema: beacon.schema },
            password,
        )
    }

    /// Sends a call on an open beacon. Calls made before it has connected wait for that.
    pub fn call_beacon<B: Beacon>(&self, id: BeaconId, call: &B::Call) -> Result<(), SessionError> {
        let bytes = encode_call(call)?;
        self.act(|core| core.online.beacons.call(&mut core.online.orders, id, bytes))
    }

    /// Closes a beacon. No event follows.
    pub fn close_beacon(&self, id: BeaconId) {
        self.act(|core| core.online.beacons.close(&mut core.online.orders, id));
    }
}
