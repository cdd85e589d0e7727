//! Sending people away: kicks, bans and blocks.

use std::net::SocketAddr;

use super::{Host, HostContext};
use crate::{
    base::{Denial, PlayerKey, SessionError, Slot, path::is_iroh_alias},
    game::Player,
    trace::Peer,
};

impl Host {
    /// Sends off a player whose seat has been freed.
    pub fn expel(&mut self, cx: &mut HostContext, player: &Player, why: SessionError) {
        let link = self.link_of_player(player.key);
        if why == Denial::Banned.into() {
            let last_address = self.command_queues.get(&player.key).map(|queue| queue.address);
            let address = link.map(|link| self.members[&link].peer_link.address);
            self.ban(cx, player.key, address.or(last_address));
        }

        self.admission.note_kicked(player.key);
        if let Some(link) = link {
            self.end_link(cx, link, Some(why.clone()));
        }
    }

    pub fn remove_observer(
        &mut self,
        cx: &mut HostContext,
        number: u8,
        ban: bool,
    ) -> Result<(), SessionError> {
        let nobody = || SessionError::invalid(format!("There is no observer {number}."));
        let link = self.link_of(Peer::Observer(number)).ok_or_else(nobody)?;
        if ban {
            self.ban(cx, self.members[&link].key, Some(self.members[&link].peer_link.address));
        }

        self.admission.note_kicked(self.members[&link].key);
        self.end_link(
            cx,
            link,
            Some(if ban { Denial::Banned.into() } else { SessionError::Kicked }),
        );
        Ok(())
    }

    /// Sends away whoever the host has blocked, and frees their seats.
    pub fn remove_blocked(&mut self, cx: &mut HostContext) {
        for player in cx.hosted.party.seats.players().to_vec() {
            if let Some(slot) = cx.hosted.party.seats.slot_of(player.key)
                && slot != Slot::HOST
                && cx.context.contacts.is_blocked(player.key)
            {
                cx.hosted.party.seats.free(slot);
                self.expel(cx, &player, SessionError::Kicked);
                cx.hosted.publish_lobby(cx.context);
            }
        }

        let observers =
            self.members.iter().filter(|(_, member)| cx.context.contacts.is_blocked(member.key));
        for link in observers.map(|(&link, _)| link).collect::<Vec<_>>() {
            self.end_link(cx, link, Some(SessionError::Kicked));
        }
    }

    /// Keys cost nothing, so the address is banned too, unless it is this machine's own. It is that
    /// address alone, since a whole IPv6 network may be the host's own LAN. Bans are kept in the saves,
    /// so that a host that is killed and restarted still has them.
    fn ban(&mut self, cx: &mut HostContext, key: PlayerKey, address: Option<SocketAddr>) {
        let bans = &mut cx.hosted.party.bans;
        bans.keys.insert(key);
        let real = address.filter(|address| !is_iroh_alias(*address));
        bans.addresses.extend(real.map(|address| address.ip()).filter(|ip| !ip.is_loopback()));
        cx.hosted.request_save();

        // A relay hides the address, so with a new key the link is all that they would need.
        if self.hosting.invite.internet.is_some()
            && real.is_none_or(|real| !self.lan.contains(real))
        {
            self.revoke_invites(cx.context);
            cx.context.notice("The link has stopped working, so that they cannot come back under another key. There is a new one.");
        }
    }
}
