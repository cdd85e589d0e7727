//! The thread that owns the SDK. It has nothing to wait on, so it is polled.

use std::{
    collections::BTreeMap,
    sync::mpsc::{Receiver, RecvTimeoutError, SyncSender},
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    EosState, Order,
    backoff::Backoff,
    friend_search::{self, Packet},
    lobbies::Lobbies,
    sdk::{Sdk, SdkEvent},
    setup::c_text,
};
use crate::{
    base::limits,
    io::{Clock, fragment::Reassembler, halves},
    link::provider::ServiceFriend,
    protocol::account::Account,
};

const BUSY_PAUSE: Duration = Duration::from_millis(2);
const IDLE_PAUSE: Duration = Duration::from_millis(50);
const PACKETS_PER_TICK: usize = 512;
const MOST_PEERS: usize = limits::BEACONS + limits::PENDING_CONNECTIONS;
const SILENCE_BEFORE_CLOSING: Duration = Duration::from_secs(20);
const PAUSE_AFTER_A_FAILED_RENEWAL: Duration = Duration::from_secs(10);
/// At the end the last packets get the first to leave in, and the lobbies the second to be left.
const LAST_MOMENTS: [Duration; 2] = [Duration::from_millis(120), Duration::from_secs(2)];

#[derive(Default)]
struct Peer {
    heard_at: Duration,
    halves: Reassembler<u8>,
}

pub(super) struct Worker<'a> {
    sdk: Sdk,
    state: &'a Mutex<EosState>,
    lobbies: Lobbies,
    peers: BTreeMap<Account, Peer>,
    clock: Clock,
    backoff: Backoff,
    sign_in_due: Option<Duration>,
    is_signing_in: bool,
    is_signed_in: bool,
    last_number: u16,
}

impl<'a> Worker<'a> {
    pub fn new(sdk: Sdk, friends: Vec<ServiceFriend>, state: &'a Mutex<EosState>) -> Self {
        let (mut lobbies, peers, is_signing_in, is_signed_in, last_number): (Lobbies, _, _, _, _) =
            Default::default();
        lobbies.friends = friends;
        Self {
            sdk,
            state,
            lobbies,
            peers,
            clock: Clock::real(),
            backoff: Backoff::default(),
            sign_in_due: Some(Duration::ZERO),
            is_signing_in,
            is_signed_in,
            last_number,
        }
    }

    /// `first_answer` hears when the first sign-in has ended, either way.
    pub fn run(mut self, orders: &Receiver<Order>, first_answer: &SyncSender<Result<(), String>>) {
        loop {
            match orders.recv_timeout(if self.peers.is_empty() && !self.is_signing_in {
                IDLE_PAUSE
            } else {
                BUSY_PAUSE
            }) {
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(order) => self.execute(order),
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.tick(first_answer);
        }

        self.lobbies.host_key = Default::default();
        self.lobbies.status = Default::default();
        self.lobbies.search(None);

        let [soonest, latest] = LAST_MOMENTS.map(|time| self.clock.now() + time);
        while self.is_signed_in && self.clock.now() < latest {
            self.tick(first_answer);
            if self.clock.now() >= soonest && self.lobbies.own.is_gone() && !self.sdk.is_leaving() {
                break;
            }
            std::thread::park_timeout(IDLE_PAUSE / 4);
        }
    }

    fn execute(&mut self, order: Order) {
        match order {
            Order::Send(to, channel, packet) => {
                self.peers
                    .entry(to)
                    .or_insert_with(|| Peer { heard_at: self.clock.now(), ..Peer::default() });
                let parts = halves::eos::split(channel, &packet, &mut self.last_number);
                for (channel, part) in parts {
                    self.sdk.send(to, channel, &part);
                }
            }
            Order::Start(game, feed) => {
                feed.friends(self.lobbies.friends.clone());
                self.lobbies.bucket = c_text(&format!("partyline:{game}"), 100);
                self.lobbies.feed = Some(feed);
            }
            Order::SignIn => self.sign_in_due = Some(Duration::ZERO),
            Order::Advertise(key) => self.lobbies.host_key = key,
            Order::Search(finder) => self.lobbies.search(finder),
            Order::Describe(status) => self.lobbies.status = *status,
            Order::Invite(friend) => {
                self.lobbies.own.to_invite.insert(friend);
            }
            Order::Stop => {}
        }
    }

    fn tick(&mut self, first_answer: &SyncSender<Result<(), String>>) {
        let now = self.clock.now();
        if self.backoff.allows(now)
            && self.sign_in_due.take_if(|due| *due <= now).is_some()
            && !std::mem::replace(&mut self.is_signing_in, true)
        {
            self.sdk.sign_in();
        }

        for news in self.sdk.tick() {
            match news {
                SdkEvent::SignedIn(outcome) => {
                    if let Some(why) = outcome.as_ref().err().filter(|_| self.is_signed_in) {
                        self.sign_in_due = Some(now + PAUSE_AFTER_A_FAILED_RENEWAL);
                        if self.state.lock().account.is_ok() {
                            self.lobbies.trouble("renew the sign-in", why);
                        }
                    }

                    self.is_signing_in = false;
                    self.is_signed_in = self.is_signed_in || outcome.is_ok();
                    self.state.lock().account = outcome;
                    first_answer.try_send(Ok(())).ok();
                }
                SdkEvent::SignInExpires => self.sign_in_due = Some(now),
                SdkEvent::Caller(caller) => {
                    let is_wanted = self.peers.contains_key(&caller)
                        || (self.state.lock().ports.is_listening()
                            && self.peers.len() < MOST_PEERS);
                    self.sdk.set_connected(caller, is_wanted);
                    if is_wanted {
                        self.peers.entry(caller).or_default().heard_at = now;
                    }
                }
                news => self.lobbies.hear(news, now),
            }
        }

        if std::mem::take(&mut self.sdk.is_throttled) {
            self.backoff.refused(now);
        }
        if !self.is_signed_in {
            return;
        }

        self.receive(now);
        for friend in self.lobbies.friends_to_ask(now) {
            self.execute(Order::Send(
                friend,
                friend_search::CHANNEL,
                Packet::AreYouHosting.bytes().into(),
            ));
        }
        if self.backoff.allows(now) {
            self.lobbies.keep_up(&mut self.sdk, now);
        }
    }

    fn receive(&mut self, now: Duration) {
        for (from, channel, bytes) in
            std::iter::from_fn(|| self.sdk.receive()).take(PACKETS_PER_TICK)
        {
            let Some((from, peer)) = from.and_then(|from| Some((from, self.peers.get_mut(&from)?)))
            else {
                continue;
            };

            peer.heard_at = now;
            if channel == friend_search::CHANNEL {
                if let Some(answer) = self.lobbies.handle_friend(from, Packet::read(&bytes), now) {
                    self.sdk.send(from, channel, answer.bytes());
                }
                continue;
            }

            if let Some(packet) = halves::eos::join(&mut peer.halves, channel, bytes) {
                self.state.lock().ports.deliver(from, channel, packet);
            }
        }

        for (silent, _) in
            self.peers.extract_if(.., |_, peer| now > peer.heard_at + SILENCE_BEFORE_CLOSING)
        {
            self.sdk.set_connected(silent, false);
        }
    }
}
