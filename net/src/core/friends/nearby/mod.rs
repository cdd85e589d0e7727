//! People on the same network, and friends at their relays. Each dials every other, and on that link sends a card whenever it
//! changes. A card holds state and not events, so nothing is lost with a link.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    Relation,
    contacts::FriendIntent,
    neighbour::{Incoming, Neighbour, Outgoing},
};
use crate::{
    base::{PlayerKey, Text, limits, path::is_iroh_alias, rate_limit::Origin},
    core::context::Context,
    link::{Lane, LinkEvent, LinkId, Opened, Order, Orders, Reach, SocketRole, decode},
    protocol::{
        address::{Address, InternetAddress},
        target::Target,
        version::PROTOCOL,
    },
};

const DIAL_TIME: Duration = Duration::from_secs(3);
const DIAL_TIME_FAR_AWAY: Duration = Duration::from_secs(6);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A friend who comes online calls this player, so calling them again only mends what a cut broke.
const LONGEST_PAUSE_FAR_AWAY: Duration = Duration::from_secs(300);
/// Each friend calls back, and hundreds of handshakes at once would be refused or time out.
const TIME_BETWEEN_FAR_CALLS: Duration = Duration::from_millis(40);
const LONGEST_CARD: usize = 4096;

/// What one person tells another. Only a friend gets more than the name and the intent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Card {
    pub name: Text,
    pub intent: FriendIntent,
    /// Where the sender is found from the internet, for one whom they want as a friend.
    pub home: Option<InternetAddress>,
    pub doing: Text,
    /// The game's id, and the key and addresses of the session's host.
    pub session: Option<(Text, PlayerKey, Vec<Address>)>,
    /// The number of an invitation to that session, its label, and its game's name.
    pub invitation: Option<(u64, Text, Option<Text>)>,
    /// The number of the receiver's invitation that was declined.
    pub declined: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Nearby {
    is_on: bool,
    next_far_call: Duration,
    pub(super) neighbours: BTreeMap<PlayerKey, Neighbour>,
}

impl Nearby {
    pub(crate) fn switch(&mut self, context: &mut Context, orders: &mut Orders, is_on: bool) {
        if std::mem::replace(&mut self.is_on, is_on) != is_on {
            context.contacts.own_reach = Reach::default();
            self.neighbours.clear();
            orders.push(Order::Presence(is_on));
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(crate) fn set_reach(&mut self, context: &mut Context, reach: Reach) {
        if !self.is_on {
            return;
        }

        // Back at the relay, it calls everyone: they cannot know that it is.
        for other in self.neighbours.values_mut().filter(|_| reach.trouble.is_none()) {
            if let Outgoing::Due(at) = &mut other.outgoing {
                *at = context.now;
                other.pause = Duration::ZERO;
            }
        }
        context.contacts.own_reach = reach;
        context.contacts.is_stale = true;
        context.changed = true;
    }

    pub(super) fn is_far_away(&self, key: PlayerKey) -> bool {
        let other = self.neighbours.get(&key).filter(|other| !other.is_announced);
        other
            .and_then(|other| other.incoming.as_ref())
            .is_some_and(|incoming| is_iroh_alias(incoming.address))
    }

    /// Keeps where friends say that they are, and has an entry for each who can be called there.
    pub(super) fn follow_contacts(&mut self, context: &mut Context, orders: &mut Orders) {
        for &key in self.neighbours.keys() {
            if let Some(home) = self.card_of(key).and_then(|card| card.home.as_ref())
                && context.contacts.intent(key) == FriendIntent::Wants
            {
                context.contacts.set_home(key, home);
            }
        }

        for contact in &context.contacts.contacts {
            if context.contacts.home_of(contact.key).is_some() {
                self.entry(context, orders, contact.key);
            }
        }

        for (&key, other) in &mut self.neighbours {
            let home = context.contacts.home_of(key);
            if other.target.internet() != home {
                other.target.set_internet(home.cloned());
                if !matches!(other.outgoing, Outgoing::Open { .. }) {
                    other.dial_anew(context.now, orders);
                }
            }
        }
    }

    pub(super) fn card_of(&self, key: PlayerKey) -> Option<&Card> {
        self.neighbours.get(&key)?.incoming.as_ref()?.card.as_ref()
    }

    pub fn owns(&self, link: LinkId) -> bool {
        matches!(link, LinkId::Neighbour(_))
            || self.neighbours.values().any(|other| other.outgoing_link() == Some(link))
    }

    /// None if there is no room. Keys cost nothing, so strangers cannot take a friend's.
    fn entry(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        key: PlayerKey,
    ) -> Option<&mut Neighbour> {
        let is_stranger = |key| {
            context.contacts.relation(key) != Some(Relation::Friend)
                && context.contacts.home_of(key).is_none()
        };
        if !self.is_on || key == context.settings.key() {
            return None;
        }

        if !self.neighbours.contains_key(&key)
            && is_stranger(key)
            && self.neighbours.keys().filter(|key| is_stranger(**key)).count() >= limits::NEIGHBOURS
        {
            let (&silent, _) = self
                .neighbours
                .iter()
                .find(|(key, other)| other.incoming.is_none() && is_stranger(**key))?;
            for link in self.neighbours.remove(&silent)?.links() {
                orders.push(Order::Abort(link));
            }
        }

        let target = Target::with_key(key, &[]);
        let outgoing = Outgoing::Due(context.now);
        Some(self.neighbours.entry(key).or_insert(Neighbour {
            target,
            is_announced: false,
            pause: Duration::ZERO,
            outgoing,
            incoming: None,
        }))
    }

    pub fn on_sighting(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        key: PlayerKey,
        addresses: Option<Vec<SocketAddr>>,
    ) {
        context.contacts.is_stale = true;
        let Some(addresses) = addresses else {
            return {
                if let Some(other) = self.neighbours.get_mut(&key) {
                    other.is_announced = false;
                }
            };
        };

        let Some(other) = self.entry(context, orders, key) else { return };
        let is_news = addresses.iter().any(|address| !other.target.knows(*address));
        other.target.learn(&addresses);
        other.is_announced = true;

        if is_news && !matches!(other.outgoing, Outgoing::Open { .. }) {
            other.dial_anew(context.now, orders);
        }
    }

    fn receive_call(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        link: LinkId,
        Opened { key, address, .. }: Opened,
    ) -> Option<()> {
        let origin = Origin::of(address);
        let is_stranger = |key: PlayerKey| context.contacts.intent(key) != FriendIntent::Wants;
        let strangers = self.neighbours.iter().filter(|(key, _)| is_stranger(**key));
        let from_there = strangers
            .filter_map(|(_, other)| other.incoming.as_ref())
            .filter(|incoming| Origin::of(incoming.address) == origin);
        let is_crowded =
            from_there.count() >= limits::NEIGHBOURS_PER_ADDRESS && !origin.is_this_machine();

        if context.contacts.is_blocked(key) || (is_crowded && is_stranger(key)) {
            return None;
        }

        let other = self.entry(context, orders, key)?;
        let old = other.incoming.replace(Incoming::new(link, address));
        if let Some(old) = &old {
            orders.push(Order::Abort(old.link));
            if other.outgoing_link() == Some(old.link) {
                other.dial_anew(context.now, orders);
            }
        }

        // On a LAN they call from the socket that they listen on. Another port means that they started again.
        let is_far = is_iroh_alias(address);
        let is_news = !is_far && !other.target.knows(address);
        other.target.learn(&[address]);
        match other.outgoing {
            // Their last link never said goodbye, so they crashed. A far link would be slow to notice.
            Outgoing::Open { address: known, .. }
                if old.is_some() && is_far && is_iroh_alias(known) =>
            {
                other.dial_anew(context.now, orders);
            }
            Outgoing::Open { address: known, .. }
                if is_far || is_iroh_alias(known) || known.port() == address.port() => {}
            // A call that began before they were at their relay is slow to notice them.
            Outgoing::Dialling(_) if is_far => other.pause = Duration::ZERO,
            Outgoing::Dialling(_) if !is_news => {}
            _ => other.dial_anew(context.now, orders),
        }
        Some(())
    }

    pub fn handle(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        link: LinkId,
        news: LinkEvent,
    ) {
        context.contacts.is_stale = true;
        if let (LinkId::Neighbour(_), LinkEvent::Opened(opened)) = (link, &news) {
            return self
                .receive_call(context, orders, link, *opened)
                .unwrap_or_else(|| orders.push(Order::Abort(link)));
        }

        let Some((&key, other)) =
            self.neighbours.iter_mut().find(|(_, other)| other.links().any(|own| own == link))
        else {
            return;
        };

        let is_own_call = other.outgoing_link() == Some(link);
        let is_sharing = match news {
            LinkEvent::Message(..) => is_own_call,
            LinkEvent::Closed(_) => !is_own_call && other.has_two_far_links(),
            _ => false,
        };
        if is_sharing && context.settings.key() < key {
            other.share_own_link(orders);
        }

        let incoming = other.incoming.as_mut().filter(|incoming| incoming.link == link);

        let may_speak = incoming.is_some_and(|incoming| incoming.cards.take(context.now));
        match news {
            LinkEvent::Opened(opened) => {
                other.outgoing = Outgoing::Open { link, address: opened.address, sent: None };
                if is_iroh_alias(opened.address) {
                    other.pause = Duration::ZERO;
                }
            }
            LinkEvent::Message(_, bytes) if may_speak && bytes.len() <= LONGEST_CARD => {
                // A card of another version is ignored.
                if let Ok((PROTOCOL, mut card)) = decode::<(u16, Card)>(&bytes) {
                    card.name = Text::name(&card.name);
                    context.contacts.see(key, &card.name, false);
                    context.handle_intent(key, &card.name, card.intent);
                    if let Some(incoming) = &mut other.incoming {
                        incoming.card = Some(card.clone());
                    }
                }
            }
            LinkEvent::Stats(..) => {}
            _ if is_own_call => {
                orders.push(Order::Abort(link));
                other.incoming.take_if(|incoming| incoming.link == link);
                let is_near = other.is_announced || other.incoming.is_some();
                let (growth, longest) =
                    if is_near { (2, LONGEST_PAUSE) } else { (5, LONGEST_PAUSE_FAR_AWAY) };
                other.pause = (other.pause * growth).clamp(Duration::from_secs(1), longest);
                other.outgoing = Outgoing::Due(context.now + other.pause);
            }
            _ => {
                orders.push(Order::Abort(link));
                other.incoming.take_if(|incoming| incoming.link == link);
            }
        }
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        let due = |other: &Neighbour| {
            if let Outgoing::Due(at) = other.outgoing { Some(at) } else { None }
        };
        self.neighbours.values().filter_map(due).min()
    }

    /// Dials whoever is due, and sends each card that has changed.
    pub(super) fn advance(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        card_for: impl Fn(PlayerKey, bool) -> Card,
    ) {
        self.neighbours.retain(|&key, other| {
            let is_blocked = context.contacts.is_blocked(key);
            let is_wanted =
                other.is_announced || other.incoming.is_some() || other.target.internet().is_some();
            if is_blocked || !is_wanted {
                for link in other.links() {
                    orders.push(Order::Abort(link));
                }
                // One who is unblocked is found again at the addresses that are kept.
                other.incoming = None;
                other.outgoing = Outgoing::Due(context.now + DIAL_TIME);
                return other.is_announced;
            }

            if context.settings.key() > key && !other.target.addresses.is_empty() {
                other.share_their_link(orders);
            }

            let is_far = !other.is_announced && other.target.internet().is_some();
            match &mut other.outgoing {
                // A stranger who calls from far away is not called back.
                Outgoing::Due(at) if other.target.addresses.is_empty() => {
                    *at = context.now + LONGEST_PAUSE_FAR_AWAY;
                }
                Outgoing::Due(at) if is_far && context.now < self.next_far_call => {
                    *at = self.next_far_call.max(*at);
                }
                Outgoing::Due(at) if *at <= context.now => {
                    if is_far {
                        self.next_far_call = context.now + TIME_BETWEEN_FAR_CALLS;
                    }
                    other.outgoing = Outgoing::Dialling(orders.dial(
                        SocketRole::Presence,
                        other.target.clone(),
                        if other.is_announced { DIAL_TIME } else { DIAL_TIME_FAR_AWAY },
                    ));
                }
                Outgoing::Open { link, address, sent } => {
                    let card = card_for(key, is_iroh_alias(*address));
                    if sent.as_deref() != Some(&card) {
                        orders.send(*link, Lane::Control, &(PROTOCOL, sent.insert(Box::new(card))));
                    }
                }
                _ => {}
            }
            true
        });
    }
}

#[cfg(test)]
mod tests;
