//! Keeping each member's link in step with where the lobby has them: in which match, in which
//! slot, and with or without its world.
//!
//! Both ends read a change from the same lobby. The host then sends nothing of the match until the
//! guest has answered, so that nothing of the new one can overtake the news.

use bytes::Bytes;
use tracing::debug;

use super::{Host, HostContext, member::Member};
use crate::{
    base::{SessionError, Slot, codec, patch::Patch},
    link::{Lane, Order, PortOrder},
    protocol::{
        lobby::{Lobby, Placement},
        messages::FromHost,
    },
    replication::{Outcome, PeerView, actors::InputQueue},
    trace::{Mark, Peer},
};

impl Member {
    /// Sends the world, or to a member who is not in the match only the results that they missed.
    pub(super) fn enter(&mut self, cx: &mut HostContext, results: Vec<(u64, Outcome)>) {
        self.has_entered = true;
        if !self.placement.has_world {
            return self.send_control(cx, &FromHost::NoWorld { results });
        }

        let current = &mut cx.hosted.current;
        let viewer = self.slot().map(|slot| (slot, self.key));
        current.inputs.extend(self.slot().map(|slot| (slot, InputQueue::default())));

        let (view, image) = PeerView::open(&mut current.authority, viewer, results);
        self.view = Some(view);
        let size = self.send(cx, Lane::Bulk, &FromHost::World(Box::new(image)));
        self.upload = self.peer_link.progress_of(size);
    }

    fn leave_match(&mut self, cx: &mut HostContext, placement: Placement, lobby: &Lobby) {
        debug!(seat = ?self.peer_link.peer, ?placement, "a member's placement changed");
        if let Some(slot) = self.slot() {
            cx.hosted.current.inputs.remove(&slot);
        }
        cx.orders.push(Order::Ports(PortOrder::Detach(self.peer_link.link)));

        let moved_to = placement.slot.filter(|slot| Some(*slot) != self.slot());
        if let Some(player) = moved_to.and_then(|slot| lobby.player(slot)) {
            self.peer_link.peer = Peer::Player(player.slot);
            cx.context.attribution.locate(self.peer_link.address, self.peer_link.peer);
            cx.context.mark(Some(self.peer_link.peer), Mark::Joined(player.name.clone()));
        }

        self.peer_link.begin_stay();
        self.placement = placement;
        self.has_entered = false;
        self.view = None;
        self.must_load_by = Some(cx.context.now + cx.context.settings.timeout);
        self.checkpoints_owed = 0;
        self.battles = Default::default();
        self.timing = Default::default();
    }

    fn placement_in(&self, lobby: &Lobby) -> Option<Placement> {
        match self.slot() {
            Some(_) => lobby.player_with(self.key).map(|player| lobby.placement(Some(player))),
            None => Some(lobby.placement(None)),
        }
    }
}

impl Host {
    /// Sends only what differs from the last, so that getting ready costs a few bytes in any party.
    pub(super) fn send_lobby(&mut self, cx: &mut HostContext, lobby: &Lobby) {
        let encoded: Bytes = codec::encode_own(lobby);
        let message = FromHost::Lobby(Patch::between(&self.lobby_sent, &encoded));
        self.lobby_sent = encoded;

        let mut changed = Vec::new();
        for member in self.members.values_mut() {
            let placement = member.placement_in(lobby).filter(|new| *new != member.placement);
            if placement.is_some() && member.slot().is_none() {
                let manifest = Box::new((**cx.context.game.manifest()).clone());
                member.send_control(cx, &FromHost::Manifest(manifest));
            }
            member.send_control(cx, &message);

            // All go before any arrives, since one may take another's slot.
            if placement.is_some_and(|placement| placement.slot != member.slot()) {
                cx.context.mark(Some(member.peer_link.peer), Mark::Left("changed_seat".into()));
            }
            changed.extend(placement.map(|placement| (member, placement)));
        }

        let has_changes = !changed.is_empty();
        for (member, placement) in changed {
            member.leave_match(cx, placement, lobby);
        }
        if has_changes {
            self.apply_plan(cx);
        }
    }

    /// Sends away those whose program has one game, once the party has chosen another.
    pub fn remove_stranded(&mut self, cx: &mut HostContext) {
        if cx.context.other_games.is_empty() || cx.context.game.is_none() {
            return;
        }

        let party = &cx.hosted.party;
        let stranded = party.lobby.players.iter().filter_map(|player| {
            let library = party.seats.libraries().get(&player.key)?;
            let check = library.has_one_game().then(|| library.check(&cx.context.game))?;
            let why =
                check.err().or(party.lobby.is_waiting(player).then_some(SessionError::Full))?;
            (player.slot != Slot::HOST).then_some((player.key, why))
        });

        for (key, why) in stranded.collect::<Vec<_>>() {
            if let Some(link) = self.link_of_player(key) {
                self.end_link(cx, link, Some(why));
            }
        }
    }
}
