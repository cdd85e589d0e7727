//! The calls into the steamworks crate, and nothing else.

use std::{
    collections::BTreeMap,
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver, Sender},
};

use steamworks::{
    Callback, CallbackHandle, DistanceFilter, FriendFlags, GameLobbyJoinRequested, LobbyKey,
    LobbyType, SteamAPIInitError, SteamId, StringFilter, StringFilterKind,
    networking_sockets::{ListenSocket, NetConnection},
    networking_types::{
        ListenSocketEvent, NetworkingConfigEntry, NetworkingConfigValue, NetworkingConnectionState,
        NetworkingIdentity, SendFlags,
    },
    sys,
};

use super::service::{ConnectionId, LobbyId, LobbyKind, Persona, Service, SteamEvent};
use crate::{
    base::{SessionError, limits::OBSERVERS},
    link::provider::Avatar,
    protocol::{account::Account, invite::Invite},
};

const VIRTUAL_PORT: i32 = 0;
const PACKETS_PER_POLL: usize = 256;
/// Steam paces at a fixed rate, 256 KB/s by default. QUIC does the congestion control here.
const SEND_BYTES_PER_SECOND: i32 = 4 << 20;

/// The crate's own type for this callback panics on text that is not UTF-8, which any friend can send.
struct ConnectRequested(String);

/// The crate has no type for this callback.
struct Shutdown;

#[allow(unsafe_code, reason = "the crate lacks these four, and each says why it is sound")]
mod raw {
    use super::*;

    // SAFETY: Steam passes a `GameRichPresenceJoinRequested_t` with this id. It is packed, so it is read unaligned.
    unsafe impl Callback for ConnectRequested {
        const ID: i32 = sys::GameRichPresenceJoinRequested_t_k_iCallback as i32;

        unsafe fn from_raw(raw: *mut c_void) -> Self {
            // SAFETY: as above.
            let request =
                unsafe { raw.cast::<sys::GameRichPresenceJoinRequested_t>().read_unaligned() };
            Self(
                request
                    .m_rgchConnect
                    .into_iter()
                    .take_while(|byte| *byte != 0)
                    .map(|byte| char::from(byte as u8))
                    .collect(),
            )
        }
    }

    // SAFETY: it reads nothing.
    unsafe impl Callback for Shutdown {
        const ID: i32 = sys::SteamShutdown_t_k_iCallback as i32;

        unsafe fn from_raw(_: *mut c_void) -> Self {
            Self
        }
    }

    pub fn is_steam_running() -> bool {
        // SAFETY: it takes nothing, and may be called at any time.
        unsafe { sys::SteamAPI_IsSteamRunning() }
    }

    pub fn set_lobby_type(
        _initialised: &steamworks::Client,
        lobby: LobbyId,
        kind: sys::ELobbyType,
    ) {
        // SAFETY: the interface is valid while a client lives, and an unknown lobby only fails.
        unsafe {
            sys::SteamAPI_ISteamMatchmaking_SetLobbyType(
                sys::SteamAPI_SteamMatchmaking_v009(),
                lobby.0,
                kind,
            )
        };
    }
}

pub(super) struct Client {
    // These go before the client, whose drop shuts the API down.
    connections: BTreeMap<ConnectionId, NetConnection>,
    listener: Option<ListenSocket>,
    _callbacks: [CallbackHandle; 4],
    steam: steamworks::Client,
    /// Callbacks run under the crate's lock, so they only send.
    news: (Sender<SteamEvent>, Receiver<SteamEvent>),
    connections_made: u64,
    polls: u32,
    is_signed_in: bool,
    /// In a sandbox Steam's process cannot be seen at all, and then its absence means nothing.
    saw_the_process: bool,
}

fn options() -> [NetworkingConfigEntry; 2] {
    [NetworkingConfigValue::SendRateMin, NetworkingConfigValue::SendRateMax]
        .map(|key| NetworkingConfigEntry::new_int32(key, SEND_BYTES_PER_SECOND))
}

/// An app can be set to get an invite at a cold start from Steam, in place of its arguments.
fn launch_request(line: &str) -> Option<SteamEvent> {
    let last = line
        .split_whitespace()
        .last()
        .filter(|last| std::env::args_os().all(|argument| argument != **last))?;
    let lobby = last.parse().ok().filter(|_| line.contains("+connect_lobby"));
    lobby
        .map(|id| SteamEvent::WantsLobby(LobbyId(id)))
        .or(Invite::looks_like(line).then(|| SteamEvent::WantsToConnect(line.into())))
}

fn theirs(lobby: LobbyId) -> steamworks::LobbyId {
    steamworks::LobbyId::from_raw(lobby.0)
}

impl Client {
    pub fn start(app_id: u32) -> Result<Self, SessionError> {
        let steam = steamworks::Client::init_app(app_id).map_err(|error| {
            let (SteamAPIInitError::FailedGeneric(why)
            | SteamAPIInitError::NoSteamClient(why)
            | SteamAPIInitError::VersionMismatch(why)) = error;
            SessionError::Unavailable(
                format!(
                    "Steam is not running, or would not start this game ({}).",
                    why.trim().trim_end_matches('.')
                )
                .into(),
            )
        })?;

        if !steam.user().logged_on() {
            return Err(SessionError::NotSignedIn("Steam, or it is in offline mode".into()));
        }

        steam.networking_utils().init_relay_network_access();
        let news = mpsc::channel();
        if let Some(request) = launch_request(&steam.apps().launch_command_line()) {
            news.0.send(request).ok();
        }

        let [lobbies, strings, endings, overlays] = [(); 4].map(|()| news.0.clone());
        let _callbacks = [
            steam.register_callback(move |request: GameLobbyJoinRequested| {
                _ = lobbies.send(SteamEvent::WantsLobby(LobbyId(request.lobby_steam_id.raw())));
            }),
            steam.register_callback(move |ConnectRequested(text)| {
                _ = strings.send(SteamEvent::WantsToConnect(text));
            }),
            steam.register_callback(move |Shutdown| _ = endings.send(SteamEvent::Closed)),
            steam.register_callback(move |overlay: steamworks::GameOverlayActivated| {
                _ = overlays.send(SteamEvent::IsOverlayOpen(overlay.active));
            }),
        ];

        Ok(Self {
            connections: BTreeMap::new(),
            listener: None,
            _callbacks,
            steam,
            news,
            connections_made: 0,
            polls: 0,
            is_signed_in: true,
            saw_the_process: raw::is_steam_running(),
        })
    }

    fn keep(&mut self, connection: NetConnection) -> ConnectionId {
        self.connections_made += 1;
        self.connections.insert(ConnectionId(self.connections_made), connection);
        ConnectionId(self.connections_made)
    }

    fn friend(&self, account: Account) -> steamworks::Friend {
        self.steam.friends().get_friend(SteamId::from_raw(account.0 as u64))
    }
}

impl Service for Client {
    fn account(&self) -> Account {
        Account(self.steam.user().steam_id().raw().into())
    }

    fn poll(&mut self) -> Vec<SteamEvent> {
        self.polls = self.polls.wrapping_add(1);
        let is_checking = self.polls.is_multiple_of(64);

        // Not `process_callbacks`, which decodes every callback and panics on some.
        if catch_unwind(AssertUnwindSafe(|| self.steam.run_callbacks())).is_err() {
            // The crate's lock may be poisoned now, and dropping any of these would panic on it.
            std::mem::forget((std::mem::take(&mut self.connections), self.listener.take()));
            return vec![SteamEvent::Closed];
        } else if is_checking && self.saw_the_process && !raw::is_steam_running() {
            return vec![SteamEvent::Closed];
        }

        let mut news: Vec<_> = self.news.1.try_iter().collect();
        if is_checking && self.steam.user().logged_on() != self.is_signed_in {
            self.is_signed_in ^= true;
            news.push(SteamEvent::IsSignedIn(self.is_signed_in));
        }

        while let Some(event) = self.listener.as_ref().and_then(ListenSocket::try_receive_event) {
            match event {
                ListenSocketEvent::Connecting(request) => _ = request.accept(),
                ListenSocketEvent::Connected(event) => {
                    let caller = event.remote().steam_id();
                    let connection = event.take_connection();
                    news.extend(caller.map(|caller| {
                        SteamEvent::Accepted(self.keep(connection), Account(caller.raw().into()))
                    }));
                }
                ListenSocketEvent::Disconnected(_) => {}
            }
        }
        news
    }

    fn create_lobby(&mut self, kind: LobbyKind, seats: u8) {
        let kind = match kind {
            LobbyKind::Public => LobbyType::Public,
            LobbyKind::FriendsOnly => LobbyType::FriendsOnly,
            LobbyKind::Private => LobbyType::Private,
        };

        let news = self.news.0.clone();
        // Observers join it too, and a full lobby would vanish from searches.
        self.steam.matchmaking().create_lobby(
            kind,
            u32::from(seats) + OBSERVERS as u32,
            move |result| {
                news.send(SteamEvent::LobbyCreated(
                    result.map(|lobby| LobbyId(lobby.raw())).map_err(|error| error.to_string()),
                ))
                .ok();
            },
        );
    }

    fn set_lobby_kind(&mut self, lobby: LobbyId, kind: LobbyKind) {
        let lobby_type = match kind {
            LobbyKind::Public => sys::ELobbyType::k_ELobbyTypePublic,
            LobbyKind::FriendsOnly => sys::ELobbyType::k_ELobbyTypeFriendsOnly,
            LobbyKind::Private => sys::ELobbyType::k_ELobbyTypePrivate,
        };
        raw::set_lobby_type(&self.steam, lobby, lobby_type);

        // Steam's own lobby invites carry no secret, so the host would refuse them.
        self.steam.matchmaking().set_lobby_joinable(theirs(lobby), kind != LobbyKind::Private);
    }

    fn set_lobby_data(&mut self, lobby: LobbyId, key: &str, value: &str) {
        self.steam.matchmaking().set_lobby_data(theirs(lobby), key, value);
    }

    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String> {
        self.steam.matchmaking().lobby_data(theirs(lobby), key)
    }

    fn find_lobbies(&mut self, filters: &[(&str, &str)]) {
        let news = self.news.0.clone();
        let matchmaking = self.steam.matchmaking();
        for (key, value) in filters {
            matchmaking.add_request_lobby_list_string_filter(StringFilter(
                LobbyKey::new(key),
                value,
                StringFilterKind::Equal,
            ));
        }

        matchmaking.set_request_lobby_list_distance_filter(DistanceFilter::Worldwide);
        matchmaking.request_lobby_list(move |found| {
            news.send(SteamEvent::LobbiesFound(
                found.ok().map(|found| found.iter().map(|lobby| LobbyId(lobby.raw())).collect()),
            ))
            .ok();
        });
    }

    fn join_lobby(&mut self, lobby: LobbyId) {
        let news = self.news.0.clone();
        self.steam.matchmaking().join_lobby(theirs(lobby), move |result| {
            _ = news.send(SteamEvent::LobbyJoined(lobby, result.is_ok()));
        });
    }

    fn leave_lobby(&mut self, lobby: LobbyId) {
        self.steam.matchmaking().leave_lobby(theirs(lobby));
    }

    fn friends(&self) -> Vec<Persona> {
        let persona = |friend: steamworks::Friend| Persona {
            account: Account(friend.id().raw().into()),
            name: friend.name(),
            // The crate panics on a state that it does not know.
            is_online: catch_unwind(AssertUnwindSafe(|| friend.state()))
                .map_or(true, |state| state != steamworks::FriendState::Offline),
            is_in_a_game: friend.game_played().is_some(),
        };
        self.steam.friends().get_friends(FriendFlags::IMMEDIATE).into_iter().map(persona).collect()
    }

    fn avatar(&self, friend: Account) -> Option<Avatar> {
        Some(Avatar::new(self.friend(friend).small_avatar()?.try_into().ok()?))
    }

    fn presence_of(&self, friend: Account, key: &str) -> Option<String> {
        self.friend(friend).rich_presence(key)
    }

    fn set_presence(&mut self, key: &str, value: Option<&str>) {
        self.steam.friends().set_rich_presence(key, value);
    }

    fn invite(&mut self, friend: Account, connect: &str) {
        self.friend(friend).invite_user_to_game(connect);
    }

    fn show_invite_dialog(&mut self, connect: &str) -> bool {
        self.steam.friends().activate_invite_dialog_connect_string(connect);
        self.steam.utils().is_overlay_enabled()
    }

    fn show_keyboard(&mut self, [left, top, width, height]: [i32; 4]) -> bool {
        let mode = steamworks::FloatingGamepadTextInputMode::SingleLine;
        self.steam.utils().show_floating_gamepad_text_input(mode, left, top, width, height, || {})
    }

    fn set_listening(&mut self, is_listening: bool) -> bool {
        let listen = || {
            self.steam.networking_sockets().create_listen_socket_p2p(VIRTUAL_PORT, options()).ok()
        };
        self.listener = self
            .listener
            .take()
            .filter(|_| is_listening)
            .or_else(|| is_listening.then(listen).flatten());
        self.listener.is_some() == is_listening
    }

    fn connect(&mut self, host: Account) -> Option<ConnectionId> {
        let host = NetworkingIdentity::new_steam_id(SteamId::from_raw(host.0 as u64));
        let connection =
            self.steam.networking_sockets().connect_p2p(host, VIRTUAL_PORT, options()).ok()?;
        Some(self.keep(connection))
    }

    /// By dropping it: the crate's `close` hands Steam a string that it has freed.
    fn disconnect(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }

    fn send(&mut self, connection: ConnectionId, packet: &[u8]) -> bool {
        self.connections.get(&connection).is_some_and(|connection| {
            connection.send_message(packet, SendFlags::UNRELIABLE_NO_NAGLE).is_ok()
        })
    }

    fn receive(&mut self, connection: ConnectionId) -> Option<Vec<Vec<u8>>> {
        use NetworkingConnectionState::{Connected, Connecting, FindingRoute};
        let connection = self.connections.get_mut(&connection)?;
        let packets: Vec<_> = connection
            .receive_messages(PACKETS_PER_POLL)
            .ok()?
            .iter()
            .map(|message| message.data().to_vec())
            .collect();

        // Only an outgoing connection has events, and they would pile up.
        while connection.try_receive_event().is_some() {}

        let state = connection.info().ok().and_then(|info| info.state().ok());
        let has_ended =
            packets.is_empty() && !matches!(state, Some(Connecting | FindingRoute | Connected));
        (!has_ended).then_some(packets)
    }
}
