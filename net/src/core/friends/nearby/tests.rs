//! Two far friends, with the test as a double of the relay between them.

use std::collections::VecDeque;

use super::*;
use crate::{
    base::{Identity, SessionError, path::iroh_alias},
    core::{friends::Contact, settings::Settings},
    game::Game,
};

struct Friend {
    context: Context,
    nearby: Nearby,
    orders: Orders,
    doing: &'static str,
    news: VecDeque<(LinkId, LinkEvent)>,
}

fn key_of(side: usize) -> PlayerKey {
    Identity::from_secret([side as u8; 32]).key()
}

impl Friend {
    fn new(side: usize) -> Self {
        let mut settings = Settings::new("Ash");
        settings.identity = Identity::from_secret([side as u8; 32]);
        let mut context = Context::new(&Game::builder("game", "1").build().unwrap(), settings, 1);
        let mut nearby = Nearby::default();
        let mut orders = Orders::default();

        let other = key_of(1 - side);
        context.contacts.set(Contact::new(other, "Bo", Relation::Friend)).unwrap();
        let home = InternetAddress { endpoint: [1; 32], relay: None, mapped: None };
        context.contacts.set_home(other, &home);
        nearby.switch(&mut context, &mut orders, true);
        nearby.set_reach(&mut context, Reach { address: Some(home), ..Reach::default() });
        nearby.follow_contacts(&mut context, &mut orders);
        Self { context, nearby, orders, doing: "idle", news: VecDeque::new() }
    }

    fn step(&mut self) -> VecDeque<Order> {
        self.context.now += TIME_BETWEEN_FAR_CALLS;
        if let Some((link, news)) =
            self.news.pop_front().filter(|(link, _)| self.nearby.owns(*link))
        {
            self.nearby.handle(&mut self.context, &mut self.orders, link, news);
        }

        let card = Card {
            name: "Ash".into(),
            intent: FriendIntent::Wants,
            home: None,
            doing: self.doing.into(),
            session: None,
            invitation: None,
            declined: None,
        };
        self.nearby.advance(&self.context, &mut self.orders, |_, _| card.clone());
        self.orders.take()
    }
}

struct Relay {
    friends: [Friend; 2],
    /// Each link as the two sides know it. A side that has crashed knows none.
    links: Vec<[Option<LinkId>; 2]>,
    calls: u64,
}

impl Relay {
    fn step(&mut self, side: usize) {
        for order in self.friends[side].step() {
            match order {
                Order::Dial { link, .. } => self.connect(side, link),
                Order::Send(link, lane, bytes) => {
                    self.pass(side, link, LinkEvent::Message(lane, bytes));
                }
                Order::Abort(link) => {
                    self.pass(side, link, LinkEvent::Closed(SessionError::ConnectionLost));
                    self.links.retain(|ends| ends[side] != Some(link));
                }
                _ => {}
            }
        }
    }

    fn connect(&mut self, caller: usize, link: LinkId) {
        self.calls += 1;
        let mut ends = [LinkId::Neighbour(self.calls); 2];
        ends[caller] = link;
        self.links.push(ends.map(Some));

        for (side, friend) in self.friends.iter_mut().enumerate() {
            let opened =
                Opened { key: key_of(1 - side), address: iroh_alias(self.calls), binding: [0; 32] };
            friend.news.push_back((ends[side], LinkEvent::Opened(opened)));
        }
    }

    fn pass(&mut self, from: usize, link: LinkId, news: LinkEvent) {
        let ends = self.links.iter().find(|ends| ends[from] == Some(link));
        if let Some(there) = ends.and_then(|ends| ends[1 - from]) {
            self.friends[1 - from].news.push_back((there, news));
        }
    }

    fn seen_by(&self, side: usize) -> Option<&str> {
        self.friends[side].nearby.card_of(key_of(1 - side)).map(|card| card.doing.as_str())
    }

    /// The bits of `order` say who goes first. Once a friend has seen the other, they must not lose sight of them.
    fn settle(&mut self, order: u8) {
        for side in (0..8).map(|bit| usize::from(order >> bit & 1)).chain([0, 1].repeat(20)) {
            let has_seen = self.seen_by(side).is_some();
            self.step(side);
            assert!(!has_seen || self.seen_by(side).is_some(), "order {order}");
        }
    }
}

#[test]
fn far_friends_end_with_one_link_that_carries_both_cards_whoever_calls_first() {
    for order in 0..=u8::MAX {
        let mut relay = Relay { friends: [0, 1].map(Friend::new), links: Vec::new(), calls: 0 };
        relay.settle(order);
        relay.friends[0].doing = "hosting";
        relay.friends[1].doing = "playing";
        relay.settle(order);

        assert_eq!(relay.links.len(), 1, "order {order}");
        assert_eq!([relay.seen_by(0), relay.seen_by(1)], [Some("playing"), Some("hosting")]);
    }
}

#[test]
fn either_is_seen_again_at_once_after_a_crash() {
    for crashed in [0, 1] {
        let mut relay = Relay { friends: [0, 1].map(Friend::new), links: Vec::new(), calls: 0 };
        relay.settle(0);
        relay.friends[crashed] = Friend { doing: "back", ..Friend::new(crashed) };
        relay.links[0][crashed] = None;
        for side in [0, 1].repeat(20) {
            relay.step(side);
        }

        assert_eq!(relay.links.len(), 1);
        assert_eq!(
            [relay.seen_by(crashed), relay.seen_by(1 - crashed)],
            [Some("idle"), Some("back")]
        );
    }
}

#[test]
fn many_far_friends_are_called_one_after_another() {
    let mut player = Friend::new(0);
    for other in (2..=200).map(key_of) {
        let home = InternetAddress { endpoint: [1; 32], relay: None, mapped: None };
        player.context.contacts.set(Contact::new(other, "Bo", Relation::Friend)).unwrap();
        player.context.contacts.set_home(other, &home);
    }
    player.nearby.follow_contacts(&mut player.context, &mut player.orders);

    for _ in 0..200 {
        let orders = player.step();
        assert_eq!(orders.iter().filter(|order| matches!(order, Order::Dial { .. })).count(), 1);
    }
    assert_eq!(player.nearby.deadline(), None);
}
