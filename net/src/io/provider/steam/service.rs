//! What the provider needs of Steam. The real client and the test double both give it.

use crate::{base::Visibility, link::provider::Avatar, protocol::account::Account};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LobbyId(pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ConnectionId(pub u64);

/// Who Steam shows a lobby to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LobbyKind {
    Public,
    FriendsOnly,
    Private,
}

impl From<Visibility> for LobbyKind {
    fn from(visibility: Visibility) -> Self {
        match visibility {
            Visibility::Worldwide => Self::Public,
            Visibility::Public | Visibility::Friends => Self::FriendsOnly,
            Visibility::InviteOnly => Self::Private,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum SteamEvent {
    LobbyCreated(Result<LobbyId, String>),
    /// None if the search failed.
    LobbiesFound(Option<Vec<LobbyId>>),
    LobbyJoined(LobbyId, bool),
    /// Someone connected. Steam has checked the account.
    Accepted(ConnectionId, Account),
    /// The player chose to join this in Steam's own screens.
    WantsLobby(LobbyId),
    WantsToConnect(String),
    /// The client lost Steam's servers, and with them its lobbies; or has them again.
    IsSignedIn(bool),
    #[cfg_attr(not(feature = "steam"), allow(dead_code, reason = "the double has no overlay"))]
    IsOverlayOpen(bool),
    Closed,
}

#[derive(Debug, Clone)]
pub(crate) struct Persona {
    pub account: Account,
    pub name: String,
    pub is_online: bool,
    pub is_in_a_game: bool,
}

/// No call waits. Text that is passed in holds no NUL.
pub(crate) trait Service: Send {
    fn account(&self) -> Account;
    fn poll(&mut self) -> Vec<SteamEvent>;

    fn create_lobby(&mut self, kind: LobbyKind, seats: u8);
    fn set_lobby_kind(&mut self, lobby: LobbyId, kind: LobbyKind);
    fn set_lobby_data(&mut self, lobby: LobbyId, key: &str, value: &str);
    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String>;
    /// Looks for public lobbies in which each of these keys has its value.
    fn find_lobbies(&mut self, filters: &[(&str, &str)]);
    fn join_lobby(&mut self, lobby: LobbyId);
    fn leave_lobby(&mut self, lobby: LobbyId);

    fn friends(&self) -> Vec<Persona>;
    fn avatar(&self, friend: Account) -> Option<Avatar>;
    fn presence_of(&self, friend: Account, key: &str) -> Option<String>;
    fn set_presence(&mut self, key: &str, value: Option<&str>);
    fn invite(&mut self, friend: Account, connect: &str);
    /// Returns whether there is an overlay.
    fn show_invite_dialog(&mut self, connect: &str) -> bool;

    /// Returns whether Steam has a keyboard to show, as in Big Picture and on a Deck.
    fn show_keyboard(&mut self, field: [i32; 4]) -> bool;
    /// Returns whether that worked.
    fn set_listening(&mut self, is_listening: bool) -> bool;
    fn connect(&mut self, host: Account) -> Option<ConnectionId>;
    fn disconnect(&mut self, connection: ConnectionId);
    /// Returns whether it was taken.
    fn send(&mut self, connection: ConnectionId, packet: &[u8]) -> bool;
    /// None once the connection has ended.
    fn receive(&mut self, connection: ConnectionId) -> Option<Vec<Vec<u8>>>;
}
