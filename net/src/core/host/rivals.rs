//! A host that has taken over, and those who might host the same party.
//!
//! Whoever takes over cannot tell a host that crashed from one that is cut off, or know of another
//! taker out of reach. So it keeps asking them for as long as their seats are held, and gives way
//! to a stronger claim. Any other host never gives way.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use super::{Host, HostContext};
use crate::{
    base::{PlayerKey, codec},
    link::{Lane, LinkId},
    protocol::{lobby::PartyId, messages::FromHost, succession::Claim, target::Target},
};

pub(super) struct Provisional {
    until: Duration,
    former_host: Target,
    /// The members who have not come. One who has can no longer be a rival.
    absent: BTreeSet<PlayerKey>,
    /// It only grows, so that two takers cannot each find the other's claim the stronger.
    followers: u8,
}

impl Host {
    pub fn begin_as_provisional(&mut self, cx: &HostContext, former_host: Target) {
        let me = cx.context.settings.key();
        let members = cx.hosted.party.lobby.players.iter().map(|player| player.key);
        self.provisional = Some(Provisional {
            until: cx.context.now + cx.context.settings.reconnect_time,
            former_host,
            absent: members.filter(|key| *key != me).collect(),
            followers: 0,
        });
    }

    pub(super) fn note_follower(&mut self, key: PlayerKey) {
        if let Some(provisional) = &mut self.provisional {
            provisional.followers += u8::from(provisional.absent.remove(&key));
        }
    }

    fn provisional(&self, now: Duration) -> Option<&Provisional> {
        self.provisional.as_ref().filter(|it| now < it.until && !it.absent.is_empty())
    }

    pub fn claim(&self, now: Duration) -> Claim {
        self.provisional(now)
            .map_or(Claim::Host, |it| Claim::Provisional { followers: it.followers })
    }

    /// Those who are to be asked for their claims, and where the former host was.
    pub fn rivals(&self, now: Duration) -> Option<(&BTreeSet<PlayerKey>, &Target)> {
        self.provisional(now).map(|it| (&it.absent, &it.former_host))
    }

    pub fn gives_way_to(
        &self,
        now: Duration,
        me: PlayerKey,
        rival: PlayerKey,
        claim: Claim,
    ) -> bool {
        let Some(own) = self.provisional(now).filter(|it| it.absent.contains(&rival)) else {
            return false;
        };

        match claim {
            Claim::None | Claim::Candidate => false,
            Claim::Provisional { followers } if own.former_host.key != Some(rival) => {
                (followers, Reverse(rival)) > (own.followers, Reverse(me))
            }
            Claim::Provisional { .. } | Claim::Host => true,
        }
    }

    pub(super) fn answer_inquiry(
        &mut self,
        cx: &mut HostContext,
        link: LinkId,
        from: PlayerKey,
        party: PartyId,
        theirs: Claim,
    ) {
        let lobby = &cx.hosted.party.lobby;
        let member = lobby.player_with(from);
        let is_ours = party == lobby.party_id;
        let claim = if is_ours && (member.is_some() || self.invites.expects(from)) {
            self.claim(cx.context.now)
        } else {
            Claim::None
        };

        // This host has crashed and come back from its save, and its guests have not waited.
        if let Some(member) = member.filter(|_| !is_ours)
            && matches!(theirs, Claim::Provisional { .. })
            && !std::mem::replace(&mut self.has_heard_of_a_take_over, true)
        {
            cx.context.notice(format!(
                "{} has carried on with the party. To be back in it, leave and join their session.",
                member.name
            ));
        }

        self.pending_peers.remove(&link);
        cx.orders.send(link, Lane::Control, &FromHost::Reply(codec::encode_own(&claim)));
        cx.orders.farewell(link, None);
    }
}
