//! What gets someone into a session that is not public: its invite, its code, or an invitation.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use ring::hmac;

use super::{Host, HostContext};
use crate::{
    base::{
        Denial, InternetError, PlayerKey, SessionError, Text, Visibility, limits,
        path::is_iroh_alias,
    },
    core::{
        context::Context,
        event::Event,
        friends::PersonId,
        options::{Applicant, Hosting},
        settings::LONGEST_WAIT,
    },
    link::{Listening, Order, Reach},
    protocol::{
        code::Code,
        invite::{Invite, read_public_address},
        messages::Secret,
    },
};

const CODE_LIFETIME: Duration = Duration::from_secs(600);
pub(crate) const INVITATION_TIME: Duration = Duration::from_secs(120);
const DEAD_INVITES_KEPT: usize = 64;
const MOST_EXPECTED: usize = 4 * limits::OBSERVERS + limits::PARTY as usize;

/// A friend who has been asked in, and for whom a seat is held.
pub(crate) struct Invited {
    /// Tells this invitation from an earlier one that was declined.
    pub number: u64,
    name: Text,
    /// A stand-in until an account calls and proves its key.
    key: PlayerKey,
    until: Duration,
}

#[derive(Default)]
pub(crate) struct Invites {
    pub lifetime: Option<Duration>,
    /// Each with why it no longer works.
    dead: VecDeque<(Secret, &'static str)>,
    wrong_codes: u32,
    pub invited: BTreeMap<PersonId, Invited>,
    /// Those who may come though they have no seat: observers who dropped, and whoever the party's
    /// last host expected.
    pub expected_until: BTreeMap<PlayerKey, Duration>,
}

/// Peers see other numbers of the session's random stream, so the player's own secret is mixed in.
fn unguessable<const N: usize>(context: &mut Context) -> [u8; N] {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &context.settings.identity.secret());
    let tag = hmac::sign(&key, &context.random.bytes::<16>());
    std::array::from_fn(|at| tag.as_ref()[at])
}

pub(super) fn first_hosting(
    context: &mut Context,
    lifetime: Option<Duration>,
    listening: &Listening,
) -> (Hosting, Invites) {
    let mut invite = Invite::new(context.settings.key(), &[]);
    invite.set_addresses(&listening.offered(&context.internet));
    let trouble = listening.reach.trouble.clone();
    if let Some(trouble) = &trouble {
        context.notice(describe_trouble(trouble, &invite));
    } else if context.internet.relay_only && invite.internet.is_none() {
        context.notice(describe_trouble(&InternetError::NeedsRelay, &invite));
    }

    let mut hosting =
        Hosting { port: listening.port, invite, invite_expires: None, code: None, trouble };
    let mut invites = Invites { lifetime, ..Invites::default() };
    invites.renew(context, &mut hosting, "");

    (hosting, invites)
}

fn describe_trouble(trouble: &InternetError, invite: &Invite) -> String {
    let has_a_port = invite.internet.as_ref().is_some_and(|address| address.mapped.is_some());
    if has_a_port {
        format!("{trouble} The link works all the same, through a port that the router opened.")
    } else if invite.internet.is_none() {
        format!("{trouble} For now the link works on this network only.")
    } else {
        format!("{trouble} Until then, nobody new can join through it.")
    }
}

pub(crate) fn set_public_address(
    context: &Context,
    hosting: &mut Hosting,
    text: &str,
) -> Result<(), SessionError> {
    if context.internet.relay_only && !text.trim().is_empty() {
        return Err(SessionError::invalid(
            "Relay only is on, so a link carries no public address.",
        ));
    }

    hosting.invite.public =
        read_public_address(text)?.map(|(name, port)| (name, port.unwrap_or(hosting.port)));
    Ok(())
}

impl Invites {
    fn renew(&mut self, context: &mut Context, hosting: &mut Hosting, why: &'static str) {
        self.dead.truncate(DEAD_INVITES_KEPT);
        if let Some(old) = hosting.invite.secret.replace(Secret(unguessable(context))) {
            self.dead.push_front((old, why));
        }
        self.set_lifetime(context, hosting, self.lifetime);
    }

    fn set_lifetime(
        &mut self,
        context: &mut Context,
        hosting: &mut Hosting,
        lifetime: Option<Duration>,
    ) {
        self.lifetime = lifetime;
        context.changed = true;
        hosting.invite_expires =
            lifetime.map(|time| context.now + time.clamp(Duration::from_secs(1), LONGEST_WAIT));
    }

    pub(super) fn welcome(&mut self, key: PlayerKey) {
        self.invited.retain(|_, invited| invited.key != key);
    }

    pub(super) fn expects(&self, key: PlayerKey) -> bool {
        self.expected_until.contains_key(&key)
    }

    /// Everyone who is invited or expected, each with when that ends.
    pub(super) fn awaited(&self) -> impl Iterator<Item = (PlayerKey, Duration)> {
        let invited = self.invited.values().map(|invited| (invited.key, invited.until));
        invited.chain(self.expected_until.iter().map(|(key, until)| (*key, *until)))
    }

    pub(super) fn expect(&mut self, key: PlayerKey, until: Duration) {
        if self.expected_until.len() < MOST_EXPECTED {
            self.expected_until.insert(key, until);
        }
    }
}

impl Host {
    pub fn set_invite_lifetime(&mut self, context: &mut Context, lifetime: Option<Duration>) {
        self.invites.set_lifetime(context, &mut self.hosting, lifetime);
    }

    pub fn revoke_invites(&mut self, context: &mut Context) {
        self.invites.renew(context, &mut self.hosting, "the host has revoked it");
        self.hosting.code = None;
        self.invites.expected_until.clear();
        for invited in std::mem::take(&mut self.invites.invited).values() {
            self.admission.use_reservation(invited.key);
        }
        context.contacts.is_stale = true;
    }

    /// Brings the link up to date with how the host can be reached, and with what it may show.
    pub fn refresh_invite(&mut self, context: &mut Context) {
        self.hosting.invite.set_addresses(&self.listening.offered(&context.internet));
        self.hosting.invite.public.take_if(|_| context.internet.relay_only);
        context.changed = true;
    }

    pub fn set_reach(&mut self, context: &mut Context, reach: Reach) {
        let before = std::mem::replace(&mut self.listening.reach, reach.clone());
        self.hosting.trouble.clone_from(&reach.trouble);
        self.refresh_invite(context);

        match (&reach.trouble, &reach.address) {
            (Some(trouble), _) if before.trouble.is_none() => {
                context.notice(describe_trouble(trouble, &self.hosting.invite));
            }
            (_, Some(_)) if reach.address != before.address => {
                context.notice("There is a new link, which works from anywhere. Copy it again.");
                let Hosting { port, invite, .. } = self.hosting.clone();
                context.emit(Event::Hosting { port, invite });
            }
            (None, Some(_)) => context.notice("The relay is back."),
            _ => {}
        }
    }

    /// Whether the party is on the internet, by this player's choice or by the link that they came with.
    pub(super) fn uses_internet(&self, context: &Context) -> bool {
        context.uses_internet() || self.listening.reach.address.is_some()
    }

    pub fn new_code(&mut self, cx: &mut HostContext) -> Code {
        let context = &mut *cx.context;
        let has_relay =
            self.hosting.invite.internet.as_ref().is_some_and(|address| address.relay.is_some());
        let secret = u32::from_le_bytes(unguessable(context));
        let meeting = has_relay.then(|| u32::from_le_bytes(unguessable(context)));
        let code = Code::new(context.settings.key(), secret, meeting);
        if let Some(place) = code.meeting_place() {
            cx.orders.push(Order::AwaitCode(place, CODE_LIFETIME));
        }

        self.hosting.code = Some((code, context.now + CODE_LIFETIME));
        self.invites.wrong_codes = 0;
        context.changed = true;
        code
    }

    pub(super) fn code(&self) -> Result<Code, SessionError> {
        self.hosting
            .code
            .map(|(code, _)| code)
            .ok_or(SessionError::BadInvite("that code is wrong or has expired".into()))
    }

    pub(super) fn note_wrong_code(&mut self, context: &mut Context) {
        self.invites.wrong_codes += 1;
        if self.invites.wrong_codes >= limits::CODE_GUESSES && self.hosting.code.take().is_some() {
            context
                .notice("The code was guessed at too often, and no longer works. Make a new one.");
        }
    }

    pub fn invite(
        &mut self,
        cx: &mut HostContext,
        id: PersonId,
        name: Text,
    ) -> Result<(), SessionError> {
        let key = self.invites.invited.get(&id).map_or(id.stand_in_key(), |invited| invited.key);
        if cx.hosted.party.seats.slot_of(key).is_some() {
            return Err(SessionError::invalid(format!("{name} has a seat already.")));
        } else if !cx.hosted.party.lobby.open_to_players {
            return Err(SessionError::invalid(
                "The session is closed to new players. Open it first.",
            ));
        } else if self.admission.free_seats(cx.hosted, &[key]) == 0 {
            return Err(SessionError::invalid(format!("There is no free seat for {name}.")));
        }

        let number = cx.context.random.next_u64();
        let until = cx.context.now + INVITATION_TIME;
        self.admission.hold(key, until);
        self.invites.invited.insert(id, Invited { number, name, key, until });
        cx.context.contacts.is_stale = true;
        Ok(())
    }

    /// Frees the seat, and gives the name of whoever was invited.
    pub fn end_invitation(&mut self, context: &mut Context, id: PersonId) -> Option<Text> {
        let invited = self.invites.invited.remove(&id)?;
        self.admission.use_reservation(invited.key);
        context.contacts.is_stale = true;
        Some(invited.name)
    }

    pub(super) fn expire_invites(&mut self, context: &mut Context) {
        let now = context.now;
        if self.hosting.invite_expires.is_some_and(|at| at <= now) {
            self.invites.renew(context, &mut self.hosting, "it has expired");
        }

        context.changed |= self.hosting.code.take_if(|(_, until)| *until <= now).is_some();
        self.invites.expected_until.retain(|_, until| *until > now);
        for (_, invited) in self.invites.invited.extract_if(.., |_, invited| invited.until <= now) {
            context.contacts.is_stale = true;
            context.notice(format!("{} did not come, so the seat is free again.", invited.name));
        }
    }

    /// An invited account's seat passes to the key that it has proved.
    pub(super) fn recognise(&mut self, applicant: &Applicant) {
        if let Some(invited) = applicant
            .account()
            .and_then(|account| self.invites.invited.get_mut(&PersonId::Account(account)))
        {
            self.admission.use_reservation(std::mem::replace(&mut invited.key, applicant.key));
            self.admission.hold(invited.key, invited.until);
        }
    }

    /// The same for players, observers, reservations and beacons.
    pub(super) fn check_visibility(
        &self,
        cx: &HostContext,
        applicant: &Applicant,
        secret: Option<Secret>,
    ) -> Result<(), SessionError> {
        let key = applicant.key;
        let contacts = &cx.context.contacts;
        let visibility = cx.hosted.party.lobby.visibility;
        let is_expected = cx.hosted.party.seats.slot_of(key).is_some()
            || self.members.values().any(|member| member.key == key)
            || self.invites.expects(key)
            || self.invites.invited.values().any(|invited| invited.key == key)
            || (visibility != Visibility::InviteOnly && contacts.is_friend(key, applicant.address));

        let dead = self.invites.dead.iter().find(|(old, _)| Some(*old) == secret);
        match dead {
            _ if contacts.is_blocked(key) => {
                tracing::debug!("this player is blocked, and is told only that it is private");
                Err(Denial::NotInvited.into())
            }
            _ if is_expected || secret == self.hosting.invite.secret => Ok(()),
            Some((_, why)) => Err(SessionError::BadInvite((*why).into())),
            // Through iroh there is no address to ban, so only an invite that can be revoked will do.
            None if visibility == Visibility::Worldwide && !is_iroh_alias(applicant.address) => {
                Ok(())
            }
            None if visibility == Visibility::Public && self.lan.contains(applicant.address) => {
                Ok(())
            }
            None if secret.is_some() => {
                Err(SessionError::BadInvite("it is for an earlier session".into()))
            }
            None => {
                tracing::debug!(?visibility, "this player has no invite, and needs one from there");
                Err(Denial::NotInvited.into())
            }
        }
    }
}
