//! The people in a session, whatever they play.

pub(crate) mod chat;
pub(crate) mod seats;

use super::{Event, context::Context};
use crate::{
    base::{PlayerKey, Slot, Text},
    protocol::{
        chat::{ChatLine, LineId, Speaker},
        lobby::Lobby,
    },
    replication::{
        Commit,
        save::{Bans, SavedAccess},
    },
};
use chat::ChatLog;
use seats::Seats;

/// What guests must be told, in order.
pub(crate) enum Outgoing {
    Commit(Commit),
    Lobby(Box<Lobby>),
    /// With the one player that it is for, if it is not for everyone.
    Line(Option<PlayerKey>, ChatLine),
    Saving,
    SaveEnded {
        worked: bool,
    },
}

/// A party as its host holds it. Matches come and go, and this stays. Solo play has one too.
pub(crate) struct Party {
    pub seats: Seats,
    /// Its players and its game are filled in when it is published.
    pub lobby: Lobby,
    pub chat: ChatLog,
    pub bans: Bans,
    /// What the next save says of who may join. Until the party is hosted, what the last one said.
    pub access: SavedAccess,
    pub port: Option<u16>,
    pub is_hosted: bool,
    pub outgoing: Vec<Outgoing>,
}

impl Party {
    pub fn new(seats: Seats, lobby: Lobby) -> Self {
        Self {
            seats,
            lobby,
            chat: ChatLog::default(),
            bans: Bans::default(),
            access: SavedAccess::default(),
            port: None,
            is_hosted: false,
            outgoing: Vec::new(),
        }
    }

    /// A line that the chat has already is dropped: its speaker has sent it again to a new host.
    pub fn say(&mut self, context: &mut Context, slot: Slot, line: LineId, text: Text) {
        if self.chat.has(line) {
            return;
        }

        let name = self.lobby.player(slot).map(|player| player.name.clone()).unwrap_or_default();
        context.emit(Event::Chat { slot, name: name.clone(), text: text.clone() });
        let line = self.chat.add(None, Some(Speaker { line, slot, name }), text);
        self.outgoing.push(Outgoing::Line(None, line));
    }

    pub fn notify(&mut self, context: &mut Context, to: Option<Slot>, text: Text) {
        if to.is_none_or(|slot| slot == Slot::HOST) {
            context.emit(Event::Notice(text.clone()));
        }

        let only_for = match to.map(|slot| self.lobby.player(slot)) {
            Some(None) => return,
            reader => reader.flatten().map(|player| player.key),
        };
        let line = self.chat.add(only_for, None, text);
        self.outgoing.push(Outgoing::Line(only_for, line));
    }
}
