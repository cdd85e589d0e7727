//! A test double of Steam, written from Valve's headers. It is not Steam.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use crate::{
    base::Visibility,
    io::provider::{
        Steam,
        steam::service::{ConnectionId, LobbyId, LobbyKind, Persona, Service, SteamEvent},
    },
    link::provider::Avatar,
    protocol::account::Account,
};

const LONGEST_PRESENCE: usize = 255;
const LOBBIES_FOUND: usize = 50;
/// The longest that Valve gives a connection to form.
const CONNECT_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
struct User {
    name: String,
    friends: BTreeSet<Account>,
    is_playing: bool,
    is_listening: bool,
    presence: BTreeMap<String, String>,
    news: Vec<SteamEvent>,
    /// Connect strings that wait in the user's chat.
    invites: Vec<String>,
    dialog: Option<String>,
}

struct Lobby {
    owner: Account,
    kind: LobbyKind,
    members: BTreeSet<Account>,
    data: BTreeMap<String, String>,
}

struct End {
    owner: Account,
    peer: ConnectionId,
    waiting: Vec<Vec<u8>>,
    /// Until then the far end does not exist, and what is sent is lost.
    forms_at: Option<(Instant, Account)>,
}

#[derive(Default)]
struct Backend {
    users: BTreeMap<Account, User>,
    lobbies: BTreeMap<LobbyId, Lobby>,
    ends: BTreeMap<ConnectionId, End>,
    ids: u64,
    connect_time: Option<Duration>,
}

impl Backend {
    fn user(&mut self, account: Account) -> &mut User {
        self.users.entry(account).or_default()
    }

    fn next_id(&mut self) -> u64 {
        self.ids += 1;
        self.ids
    }

    fn form_connections(&mut self) {
        let due: Vec<_> = self
            .ends
            .iter_mut()
            .filter_map(|(&id, end)| {
                let (_, host) = end.forms_at.take_if(|(at, _)| *at <= Instant::now())?;
                Some((id, end.peer, end.owner, host))
            })
            .collect();

        for (ours, theirs, caller, host) in due {
            if self.user(host).is_listening {
                let end = End { owner: host, peer: ours, waiting: Vec::new(), forms_at: None };
                self.ends.insert(theirs, end);
                self.user(host).news.push(SteamEvent::Accepted(theirs, caller));
            }
        }
    }

    fn leave(&mut self, account: Account, only: Option<LobbyId>) {
        self.lobbies.retain(|id, lobby| {
            lobby
                .members
                .retain(|member| *member != account || only.is_some_and(|only| only != *id));
            let heir = lobby.members.get(&lobby.owner).or(lobby.members.first());
            heir.map(|heir| lobby.owner = *heir).is_some()
        });
    }
}

/// A test double of the Steam service, with accounts, friends, lobbies and a perfect network. Its
/// connections take 10 s to form, which is as slow as Valve's may be.
#[derive(Clone, Default)]
pub struct SteamDouble(Arc<Mutex<Backend>>);

impl SteamDouble {
    fn lock(&self) -> MutexGuard<'_, Backend> {
        self.0.lock()
    }

    /// Sets how long connections take to form from now on.
    pub fn set_connect_time(&self, time: Duration) {
        self.lock().connect_time = Some(time);
    }

    /// Makes an account.
    pub fn account(&self, name: &str) -> Account {
        let mut backend = self.lock();
        let account = Account(76_561_197_960_265_728 + u128::from(backend.next_id()));
        backend.user(account).name = name.into();
        account
    }

    /// The provider of a program that this account has started.
    pub fn provider(&self, account: Account) -> Steam {
        self.lock().user(account).is_playing = true;
        Steam::on(Program { steam: self.clone(), account })
    }

    /// Makes two accounts friends.
    pub fn befriend(&self, one: Account, other: Account) {
        self.lock().user(one).friends.insert(other);
        self.lock().user(other).friends.insert(one);
    }

    /// The user accepts the latest invite in their chat. Gives its connect string, which Steam
    /// would put on the command line of a program that is not running.
    pub fn accept_invite(&self, account: Account) -> Option<String> {
        let mut backend = self.lock();
        let user = backend.user(account);
        let connect = user.invites.pop()?;
        if user.is_playing {
            user.news.push(SteamEvent::WantsToConnect(connect.clone()));
        }
        Some(connect)
    }

    /// The user picks a friend in the overlay's invite dialog. Returns whether that was open.
    pub fn pick_in_overlay(&self, account: Account, friend: Account) -> bool {
        let mut backend = self.lock();
        backend
            .user(account)
            .dialog
            .take()
            .map(|connect| backend.user(friend).invites.push(connect))
            .is_some()
    }

    /// The user chooses "Join game" on a friend. Returns whether Steam offers that.
    pub fn join_game(&self, account: Account, friend: Account) -> bool {
        let mut backend = self.lock();
        let connect = backend.user(friend).presence.get("connect").cloned();
        connect
            .map(|connect| backend.user(account).news.push(SteamEvent::WantsToConnect(connect)))
            .is_some()
    }

    /// The user accepts an invite to a lobby.
    pub fn join_lobby(&self, account: Account, lobby: u64) {
        self.lock().user(account).news.push(SteamEvent::WantsLobby(LobbyId(lobby)));
    }

    /// The id of the lobby that an account is in, who Steam shows it to, and its number of members.
    pub fn lobby_of(&self, account: Account) -> Option<(u64, Visibility, usize)> {
        let backend = self.lock();
        let (id, lobby) =
            backend.lobbies.iter().find(|(_, lobby)| lobby.members.contains(&account))?;
        let shown_to = match lobby.kind {
            LobbyKind::Public => Visibility::Worldwide,
            LobbyKind::FriendsOnly => Visibility::Friends,
            LobbyKind::Private => Visibility::InviteOnly,
        };
        Some((id.0, shown_to, lobby.members.len()))
    }

    /// Everything that an account has published, as presence or in its lobbies.
    pub fn published_by(&self, account: Account) -> Vec<String> {
        let backend = self.lock();
        let lobbies = backend
            .lobbies
            .values()
            .filter(|lobby| lobby.owner == account)
            .map(|lobby| &lobby.data);

        lobbies
            .chain(backend.users.get(&account).map(|user| &user.presence))
            .flat_map(BTreeMap::values)
            .cloned()
            .collect()
    }

    /// The user's client loses Steam's servers and its lobbies, or gets the servers back.
    pub fn set_signed_in(&self, account: Account, is_signed_in: bool) {
        let mut backend = self.lock();
        backend.leave(account, None);
        backend.user(account).news.push(SteamEvent::IsSignedIn(is_signed_in));
    }

    /// The user's Steam client closes.
    pub fn close_client(&self, account: Account) {
        self.lock().user(account).news.push(SteamEvent::Closed);
    }
}

struct Program {
    steam: SteamDouble,
    account: Account,
}

impl Program {
    fn tell(&self, news: SteamEvent) {
        self.steam.lock().user(self.account).news.push(news);
    }

    fn edit_lobby(&self, id: LobbyId, edit: impl FnOnce(&mut Lobby)) {
        self.steam
            .lock()
            .lobbies
            .get_mut(&id)
            .filter(|lobby| lobby.owner == self.account)
            .map(edit);
    }
}

impl Service for Program {
    fn account(&self) -> Account {
        self.account
    }

    fn poll(&mut self) -> Vec<SteamEvent> {
        let mut backend = self.steam.lock();
        backend.form_connections();
        std::mem::take(&mut backend.user(self.account).news)
    }

    fn create_lobby(&mut self, kind: LobbyKind, _: u8) {
        let id = LobbyId(self.steam.lock().next_id());
        let lobby = Lobby {
            owner: self.account,
            kind,
            members: [self.account].into(),
            data: BTreeMap::new(),
        };
        self.steam.lock().lobbies.insert(id, lobby);
        self.tell(SteamEvent::LobbyCreated(Ok(id)));
    }

    fn set_lobby_kind(&mut self, lobby: LobbyId, kind: LobbyKind) {
        self.edit_lobby(lobby, |lobby| lobby.kind = kind);
    }

    fn set_lobby_data(&mut self, lobby: LobbyId, key: &str, value: &str) {
        assert!(!value.contains('\0'), "the steamworks crate panics on a NUL");
        self.edit_lobby(lobby, |lobby| drop(lobby.data.insert(key.into(), value.into())));
    }

    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String> {
        self.steam
            .lock()
            .lobbies
            .get(&lobby)?
            .data
            .get(key)
            .filter(|value| !value.is_empty())
            .cloned()
    }

    fn find_lobbies(&mut self, filters: &[(&str, &str)]) {
        let matches = |lobby: &Lobby| {
            lobby.kind == LobbyKind::Public
                && filters
                    .iter()
                    .all(|(key, value)| lobby.data.get(*key).is_some_and(|other| other == value))
        };
        let found = self
            .steam
            .lock()
            .lobbies
            .iter()
            .filter(|(_, lobby)| matches(lobby))
            .map(|(id, _)| *id)
            .take(LOBBIES_FOUND)
            .collect();
        self.tell(SteamEvent::LobbiesFound(Some(found)));
    }

    fn join_lobby(&mut self, id: LobbyId) {
        let mut backend = self.steam.lock();
        let friends = backend.user(self.account).friends.clone();
        let lobby = backend.lobbies.get_mut(&id).filter(|lobby| match lobby.kind {
            LobbyKind::Public => true,
            LobbyKind::FriendsOnly => !lobby.members.is_disjoint(&friends),
            LobbyKind::Private => false,
        });
        let has_worked = lobby.map(|lobby| lobby.members.insert(self.account)).is_some();
        backend.user(self.account).news.push(SteamEvent::LobbyJoined(id, has_worked));
    }

    fn leave_lobby(&mut self, lobby: LobbyId) {
        self.steam.lock().leave(self.account, Some(lobby));
    }

    fn friends(&self) -> Vec<Persona> {
        let backend = self.steam.lock();
        let persona = |&account| {
            let User { name, is_playing, .. } = &backend.users[&account];
            Persona { account, name: name.clone(), is_online: true, is_in_a_game: *is_playing }
        };
        backend.users[&self.account].friends.iter().map(persona).collect()
    }

    fn avatar(&self, friend: Account) -> Option<Avatar> {
        Some(Arc::new(std::array::from_fn(|at| {
            if at % 4 == 3 {
                255
            } else {
                (at / 128 * 5 + at % 4 * 60 * friend.0 as u8 as usize) as u8
            }
        })))
    }

    fn presence_of(&self, friend: Account, key: &str) -> Option<String> {
        self.steam.lock().user(friend).presence.get(key).cloned()
    }

    fn set_presence(&mut self, key: &str, value: Option<&str>) {
        assert!(
            value.is_none_or(|value| value.len() <= LONGEST_PRESENCE && !value.contains('\0')),
            "Steam would refuse {value:?}"
        );

        let mut backend = self.steam.lock();
        let presence = &mut backend.user(self.account).presence;
        presence.remove(key);
        presence.extend(value.map(|value| (key.into(), value.into())));
    }

    fn invite(&mut self, friend: Account, connect: &str) {
        assert!(connect.len() <= LONGEST_PRESENCE, "Steam would cut {connect}");
        self.steam.lock().user(friend).invites.push(connect.into());
    }

    fn show_invite_dialog(&mut self, connect: &str) -> bool {
        self.steam.lock().user(self.account).dialog = Some(connect.into());
        true
    }

    fn show_keyboard(&mut self, _: [i32; 4]) -> bool {
        false
    }

    fn set_listening(&mut self, is_listening: bool) -> bool {
        self.steam.lock().user(self.account).is_listening = is_listening;
        true
    }

    fn connect(&mut self, host: Account) -> Option<ConnectionId> {
        let mut backend = self.steam.lock();
        let [ours, theirs] = [(); 2].map(|()| ConnectionId(backend.next_id()));
        let forms_at = Some((Instant::now() + backend.connect_time.unwrap_or(CONNECT_TIME), host));
        backend
            .ends
            .insert(ours, End { owner: self.account, peer: theirs, waiting: Vec::new(), forms_at });
        Some(ours)
    }

    fn disconnect(&mut self, connection: ConnectionId) {
        self.steam.lock().ends.remove(&connection);
    }

    fn send(&mut self, connection: ConnectionId, packet: &[u8]) -> bool {
        assert!(packet.len() <= 1200, "Steam would split a packet of {} bytes", packet.len());
        let ends = &mut self.steam.lock().ends;
        let peer = ends.get(&connection).map(|end| end.peer);
        peer.and_then(|peer| ends.get_mut(&peer))
            .map(|end| end.waiting.push(packet.into()))
            .is_some()
    }

    fn receive(&mut self, connection: ConnectionId) -> Option<Vec<Vec<u8>>> {
        let ends = &mut self.steam.lock().ends;
        let end = ends.get_mut(&connection)?;
        let packets = std::mem::take(&mut end.waiting);
        let is_forming = end.forms_at.is_some();
        let peer = end.peer;
        (is_forming || ends.contains_key(&peer) || !packets.is_empty()).then_some(packets)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let mut backend = self.steam.lock();
        backend.leave(self.account, None);
        backend.ends.retain(|_, end| end.owner != self.account);
        let user = backend.user(self.account);
        user.is_playing = false;
        user.is_listening = false;
        user.presence = BTreeMap::new();
    }
}
