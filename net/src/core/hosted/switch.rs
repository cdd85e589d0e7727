//! Taking a party from one game to another.

use super::{Hosted, Shelved};
use crate::{
    base::SessionError,
    core::{
        Event, WorldOptions,
        context::Context,
        world::{Match, autosave::Autosave},
    },
    game::Game,
    replication::save::{Claimed, SaveData, SavedSeat},
};

/// A world that has been opened, so that nothing can fail any more.
pub(crate) struct NextMatch {
    next: Match,
    seats: Vec<SavedSeat>,
    /// A save that this party has not played yet.
    from_disk: Option<SaveData>,
}

impl Hosted {
    pub fn shelved(&self, id: &str) -> Option<&Shelved> {
        self.shelf.iter().find(|shelved| shelved.data.game_id == id)
    }

    /// Opens the world that the party left, or else the one that the options name.
    pub fn open_match(
        &mut self,
        context: &mut Context,
        game: &Game,
        options: &WorldOptions,
        claimed: Claimed,
    ) -> Result<NextMatch, SessionError> {
        if game.is_none() {
            return Ok(NextMatch {
                next: Match::none(context),
                seats: Vec::new(),
                from_disk: None,
            });
        }

        let Claimed { data: saved, lock } = claimed;
        let Some(at) = self.shelf.iter().position(|shelved| shelved.data.game_id == game.id())
        else {
            let mut next = Match::open(context, game, options, saved.as_ref())?;
            next.autosave = options
                .save
                .clone()
                .map(|slot| Autosave::new(slot, saved.is_none(), lock, context));
            let seats = saved.as_ref().map(|data| data.seats.clone()).unwrap_or_default();
            return Ok(NextMatch { next, seats, from_disk: saved });
        };

        let mut next = Match::restore(context, game, &self.shelf[at].data)
            .map_err(|cause| SessionError::Save { place: "that the party left".into(), cause })?;
        let Shelved { data, autosave } = self.shelf.remove(at);
        next.autosave = autosave
            .or_else(|| options.save.clone().map(|slot| Autosave::new(slot, true, lock, context)));
        Ok(NextMatch { next, seats: data.seats, from_disk: None })
    }

    /// Saves the world that the party is in, and takes everyone to the next.
    pub fn switch_to(&mut self, context: &mut Context, next: NextMatch, playing: bool) {
        let NextMatch { next, seats, from_disk } = next;
        let game = next.game().clone();
        tracing::debug!(from = context.game.id(), to = game.id(), "the party changes its game");

        self.save(context);
        let data = self.save_data();
        let left = std::mem::replace(&mut self.current, next);
        if !left.game().is_none() {
            self.shelf.push(Shelved { data, autosave: left.autosave });
        }

        let lobby = &mut self.party.lobby;
        lobby.match_id = context.random.bytes();
        lobby.playing = playing && !game.is_none();
        if !lobby.has_fixed_size {
            lobby.max_players = lobby.max_players.max(game.max_players());
        }
        if let Some(saved) = &from_disk {
            self.keep_as_closed_as(context, saved);
        }

        context.change_game(&game);
        self.party.seats.change_game(&game, &seats);
        self.restore_bots(context, &seats);
        self.publish_lobby(context);
        self.record_world(context);
        self.request_save();
        context.emit(Event::GameChanged(game.manifest().game_id.clone()));
    }

    /// A continued game is never more open than its save.
    fn keep_as_closed_as(&mut self, context: &mut Context, saved: &SaveData) {
        let lobby = &mut self.party.lobby;
        let visibility = lobby.visibility.stricter(saved.access.visibility);
        if saved.access != Default::default() && visibility != lobby.visibility {
            lobby.visibility = visibility;
            context.notice(format!(
                "This game was saved with the visibility `{}`, so the party has that now.",
                visibility.word()
            ));
        }

        if saved.access.has_password && !lobby.has_password {
            lobby.has_password = true;
            context.notice(
                "This game had a password, so nobody new can join until you enter one or drop it.",
            );
        }
    }
}
