//! What gets someone into a session that is not public: its invite, its code, or an invitation.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use ring::hmac;

use super::{Host, Venue};
use crate::{
    Applicant, Code, Denial, HostOptions, Hosting, Invite, PlayerKey, SessionError, Target, Text,
    Visibility, limits,
    people::PersonId,
    session::{
        context::Context,
        online::{invite::LONGEST_PUBLIC_NAME, link::Listening},
        settings::LONGEST_WAIT,
    },
    wire::Secret,
};

const CODE_LIFETIME: Duration = Duration::from_secs(600);
pub(in crate::session::online) const INVITATION_TIME: Duration = Duration::from_secs(120);
const DEAD_INVITES_KEPT: usize = 64;
const OBSERVER_PASSES: usize = 4 * limits::OBSERVERS;

/// A friend who has been asked in, and for whom a seat is held.
pub(in crate::session::online) struct Invited {
    /// Tells this invitation from an earlier one that was declined.
    pub number: u64,
    name: Text,
    /// A stand-in until an account calls and proves its key.
    key: PlayerKey,
    until: Duration,
}

#[derive(Default)]
pub(in crate::session::online) struct Passes {
    lifetime: Option<Duration>,
    /// Each with why it no longer works.
    dead: VecDeque<(Secret, &'static str)>,
    wrong_codes: u32,
    pub invited: BTreeMap<PersonId, Invited>,
    /// Observers have no seat to come back to after a drop.
    dropped_until: BTreeMap<PlayerKey, Duration>,
}

/// Peers see other numbers of the session's random stream, so the player's own secret is mixed in.
fn unguessable<const N: usize>(context: &mut Context) -> [u8; N] {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &context.settings.identity.secret());
    let tag = hmac::sign(&key, &context.random.bytes::<16>());
    std::array::from_fn(|at| tag.as_ref()[at])
}

/// The host and the port, if it names one, of a public address.
pub(in crate::session::online) fn read_public_address(
    text: &str,
) -> Result<Option<(String, Option<u16>)>, SessionError> {
    let text = text.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let target = text.parse::<Target>().ok().filter(|target| target.key.is_none());
    let place = target.and_then(|target| {
        target
            .name
            .or(target.addresses.first().map(|address| (address.ip().to_string(), address.port())))
    });
    let (name, port) = place.filter(|(name, _)| name.len() <= LONGEST_PUBLIC_NAME).ok_or_else(|| {
        SessionError::invalid(format!(
            "`{}` is not a public address: give an IP address or a host name of up to {LONGEST_PUBLIC_NAME} letters, with `:port` if needed.",
            Text::cut(text, 80)
        ))
    })?;
    Ok(Some((name, text.ends_with(&format!(":{port}")).then_some(port))))
}

pub(super) fn first_hosting(
    context: &mut Context,
    options: &HostOptions,
    listening: &Listening,
) -> (Hosting, Passes) {
    let invite = Invite::new(context.settings.key(), &listening.addresses);
    let mut hosting = Hosting { port: listening.port, invite, invite_expires: None, code: None };
    let mut passes = Passes { lifetime: options.invite_lifetime, ..Passes::default() };
    passes.renew(context, &mut hosting, "");
    // It was checked when the request was made.
    set_public_address(&mut hosting, options.public_address.as_deref().unwrap_or_default()).ok();
    (hosting, passes)
}

pub(in crate::session::online) fn set_public_address(
    hosting: &mut Hosting,
    text: &str,
) -> Result<(), SessionError> {
    hosting.invite.public =
        read_public_address(text)?.map(|(name, port)| (name, port.unwrap_or(hosting.port)));
    Ok(())
}

impl Passes {
    fn renew(&mut self, context: &mut Context, hosting: &mut Hosting, why: &'static str) {
        self.dead.truncate(DEAD_INVITES_KEPT);
        hosting
            .invite
            .secret
            .replace(Secret(unguessable(context)))
            .into_iter()
            .for_each(|old| self.dead.push_front((old, why)));
        self.set_lifetime(context, hosting, self.lifetime);
    }

    fn set_lifetime(
        &mut self,
        context: &mut Context,
        hosting: &mut Hosting,
        lifetime: Option<Duration>,
    ) {
        (self.lifetime, context.changed) = (lifetime, true);
        hosting.invite_expires =
            lifetime.map(|time| context.now + time.clamp(Duration::from_secs(1), LONGEST_WAIT));
    }

    pub(super) fn welcome(&mut self, key: PlayerKey) {
        self.invited.retain(|_, invited| invited.key != key);
    }

    pub(super) fn note_dropped_observer(&mut self, key: PlayerKey, until: Duration) {
        if self.dropped_until.len() < OBSERVER_PASSES {
            self.dropped_until.insert(key, until);
        }
    }
}

impl Host {
    pub fn set_invite_lifetime(&mut self, context: &mut Context, lifetime: Option<Duration>) {
        self.passes.set_lifetime(context, &mut self.hosting, lifetime);
    }

    pub fn revoke_invites(&mut self, context: &mut Context) {
        self.passes.renew(context, &mut self.hosting, "the host has revoked it");
        self.hosting.code = None;
        std::mem::take(&mut self.passes.invited)
            .values()
            .for_each(|invited| self.gate.use_reservation(invited.key));
        context.circle.is_stale = true;
    }

    pub fn new_code(&mut self, context: &mut Context) -> Code {
        let code = Code::new(context.settings.key(), u32::from_le_bytes(unguessable(context)));
        (self.hosting.code, self.passes.wrong_codes, context.changed) =
            (Some((code, context.now + CODE_LIFETIME)), 0, true);
        code
    }

    pub(super) fn code(&self) -> Result<Code, SessionError> {
        self.hosting
            .code
            .map(|(code, _)| code)
            .ok_or(SessionError::BadInvite("that code is wrong or has expired".into()))
    }

    pub(super) fn note_wrong_code(&mut self, context: &mut Context) {
        self.passes.wrong_codes += 1;
        if self.passes.wrong_codes >= limits::CODE_GUESSES && self.hosting.code.take().is_some() {
            context
                .notice("The code was guessed at too often, and no longer works. Make a new one.");
        }
    }

    pub fn invite(
        &mut self,
        venue: &mut Venue,
        id: PersonId,
        name: Text,
    ) -> Result<(), SessionError> {
        let key = self.passes.invited.get(&id).map_or(id.stand_in_key(), |invited| invited.key);
        if venue.stage.seats.slot_of(key).is_some() {
            return Err(SessionError::invalid(format!("{name} has a seat already.")));
        } else if !venue.stage.lobby.open_to_players {
            return Err(SessionError::invalid(
                "The session is closed to new players. Open it first.",
            ));
        } else if self.gate.free_seats(venue.stage, &[key]) == 0 {
            return Err(SessionError::invalid(format!("There is no free seat for {name}.")));
        }
        let (number, until) =
            (venue.context.random.next_u64(), venue.context.now + INVITATION_TIME);
        self.gate.hold(key, until);
        self.passes.invited.insert(id, Invited { number, name, key, until });
        venue.context.circle.is_stale = true;
        Ok(())
    }

    /// Frees the seat, and gives the name of whoever was invited.
    pub fn end_invitation(&mut self, context: &mut Context, id: PersonId) -> Option<Text> {
        let invited = self.passes.invited.remove(&id)?;
        self.gate.use_reservation(invited.key);
        context.circle.is_stale = true;
        Some(invited.name)
    }

    pub(super) fn expire_passes(&mut self, context: &mut Context) {
        let now = context.now;
        if self.hosting.invite_expires.is_some_and(|at| at <= now) {
            self.passes.renew(context, &mut self.hosting, "it has expired");
        }
        context.changed |= self.hosting.code.take_if(|(_, until)| *until <= now).is_some();
        self.passes.dropped_until.retain(|_, until| *until > now);
        for (_, invited) in self.passes.invited.extract_if(.., |_, invited| invited.until <= now) {
            context.circle.is_stale = true;
            context.notice(format!("{} did not come, so the seat is free again.", invited.name));
        }
    }

    /// An invited account's seat passes to the key that it has proved.
    pub(super) fn recognise(&mut self, applicant: &Applicant) {
        if let Some(invited) = applicant
            .account()
            .and_then(|account| self.passes.invited.get_mut(&PersonId::Account(account)))
        {
            self.gate.use_reservation(std::mem::replace(&mut invited.key, applicant.key));
            self.gate.hold(invited.key, invited.until);
        }
    }

    /// The same for players, observers, reservations and beacons.
    pub(super) fn check_visibility(
        &self,
        venue: &Venue,
        applicant: &Applicant,
        secret: Option<Secret>,
    ) -> Result<(), SessionError> {
        let (key, circle, visibility) =
            (applicant.key, &venue.context.circle, venue.stage.lobby.visibility);
        let is_expected = venue.stage.seats.slot_of(key).is_some()
            || self.members.values().any(|member| member.key == key)
            || self.passes.dropped_until.contains_key(&key)
            || self.passes.invited.values().any(|invited| invited.key == key)
            || (visibility != Visibility::InviteOnly && circle.is_friend(key, applicant.address));
        let dead = self.passes.dead.iter().find(|(old, _)| Some(*old) == secret);
        match dead {
            _ if circle.is_blocked(key) => Err(Denial::NotInvited.into()),
            _ if is_expected || secret == self.hosting.invite.secret => Ok(()),
            Some((_, why)) => Err(SessionError::BadInvite((*why).into())),
            None if visibility == Visibility::Worldwide => Ok(()),
            None if visibility == Visibility::Public && self.lan.contains(applicant.address) => {
                Ok(())
            }
            None if secret.is_some() => {
                Err(SessionError::BadInvite("it is for an earlier session".into()))
            }
            None => Err(Denial::NotInvited.into()),
        }
    }
}
