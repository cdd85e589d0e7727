//! The methods of [`Session`] for invites and friends.

use std::time::Duration;

use super::Session;
use crate::{
    base::{SessionError, Visibility, limits},
    core::{
        Core, Event,
        friends::{Contact, Person, PersonId, Relation, Standing, contacts::FriendIntent},
        host::{Host, HostContext, invites},
    },
    link::Order,
    protocol::{code::Code, friend_link::FriendLink, relay::InternetSettings},
};

impl Core {
    fn person(&self, id: PersonId) -> Result<Person, SessionError> {
        let listed = self.online.people.list.iter().find(|person| person.id == id);
        listed
            .cloned()
            .ok_or_else(|| SessionError::invalid("That person is no longer in the list."))
    }

    pub(crate) fn relate(&mut self, id: PersonId, relation: Relation) -> Result<(), SessionError> {
        let (PersonId::Key(key), name) = (id, self.person(id)?.name) else {
            return Err(SessionError::invalid(
                "Friends with an account are added, removed and blocked in that service.",
            ));
        };

        if relation == Relation::Asked
            && self.context.contacts.relation(key) == Some(Relation::Friend)
        {
            return Ok(());
        }

        self.context.contacts.set(Contact::new(key, &name, relation))?;
        if relation == Relation::Asked && self.context.contacts.wishing.contains(&key) {
            self.context.handle_intent(key, &name, FriendIntent::Wants);
        }
        Ok(())
    }
}

impl Session {
    /// The list is current when this returns.
    fn act_on_people<T>(&self, act: impl FnOnce(&mut Core) -> T) -> T {
        self.act(|core| {
            let result = act(core);
            core.context.contacts.is_stale = true;
            core.advance_people();
            result
        })
    }

    fn act_as_host<T>(
        &self,
        act: impl FnOnce(&mut Host, &mut HostContext) -> Result<T, SessionError>,
    ) -> Result<T, SessionError> {
        self.act_on_people(|core| {
            core.own_host()?;
            core.context.changed = true;
            core.as_host(act).unwrap_or(Err(SessionError::HostLeft))
        })
    }

    /// Sets who can see the session and come in. Those who are in stay.
    pub fn set_visibility(&self, visibility: Visibility) -> Result<(), SessionError> {
        self.change_lobby(|lobby| lobby.visibility = visibility)
    }

    /// Has the invite expire after this long, and each later one likewise; with `None`, never.
    pub fn set_invite_lifetime(&self, lifetime: Option<Duration>) -> Result<(), SessionError> {
        self.act_as_host(|host, cx| {
            host.set_invite_lifetime(cx.context, lifetime);
            Ok(())
        })
    }

    /// Ends the invite, the code and every invitation. The snapshot has a new invite.
    pub fn revoke_invites(&self) -> Result<(), SessionError> {
        self.act_as_host(|host, cx| {
            host.revoke_invites(cx.context);
            Ok(())
        })
    }

    /// Adds a host name or an address, with an optional port, to the invite. An empty one takes it off.
    pub fn set_public_address(&self, address: &str) -> Result<(), SessionError> {
        self.act_as_host(|host, cx| {
            invites::set_public_address(cx.context, &mut host.hosting, address)
        })
    }

    /// Makes a code that works for ten minutes, in place of any earlier one.
    pub fn new_code(&self) -> Result<Code, SessionError> {
        self.act_as_host(|host, cx| Ok(host.new_code(cx)))
    }

    /// Gives back the contacts that were stored. Do that before [`set_presence`](Self::set_presence).
    pub fn set_contacts(&self, mut contacts: Vec<Contact>) {
        let mut seen = std::collections::BTreeSet::new();
        self.act_on_people(|core| {
            contacts.retain(|contact| {
                contact.key != core.context.settings.key() && seen.insert(contact.key)
            });
            contacts.truncate(limits::CONTACTS);
            core.context.contacts.contacts = contacts;
        });
    }

    /// Sets how this session uses the internet, now and for later requests. A change drops the links
    /// that go through iroh, and they connect again if they can.
    pub fn set_internet(&self, settings: InternetSettings) {
        self.act_on_people(|core| {
            if core.context.internet != settings {
                core.context.internet = settings.clone();
                core.online.orders.push(Order::Internet(settings));
                core.as_host(|host, cx| host.refresh_invite(cx.context));
            }
        });
    }

    /// How this session uses the internet.
    pub fn internet(&self) -> InternetSettings {
        self.shared.lock().context.internet.clone()
    }

    /// Asks the owner of a friend link to be friends. It needs a relay and [presence](Self::set_presence),
    /// and they hear of it when both are online.
    pub fn befriend_by_link(&self, link: FriendLink) -> Result<(), SessionError> {
        self.act_on_people(|core| {
            let key = link.key();
            if key == core.context.settings.key() {
                return Err(SessionError::invalid(
                    "That is your own friend link. Give it to a friend.",
                ));
            } else if !core.context.internet.relay.has_relays() {
                return Err(SessionError::invalid("Friends far away need a relay. Set one first."));
            } else if !core.online.people.nearby.is_on() {
                return Err(SessionError::invalid(
                    "You are hidden from friends. Show yourself first.",
                ));
            }

            let contacts = &mut core.context.contacts;
            let known = contacts.contacts.iter().find(|contact| contact.key == key);
            let mut contact = known
                .cloned()
                .unwrap_or_else(|| Contact::new(key, "From a link", Relation::Recent));
            if contact.relation == Relation::Blocked {
                return Err(SessionError::invalid(format!(
                    "You have blocked {}. Unblock them first.",
                    contact.name
                )));
            } else if contact.relation != Relation::Friend {
                contact.relation = Relation::Asked;
            }

            let name = contact.name.clone();
            contacts.set(Contact { link: Some(link), ..contact })?;
            if contacts.wishing.contains(&key) {
                core.context.handle_intent(key, &name, FriendIntent::Wants);
            }
            Ok(())
        })
    }

    /// Shows this player to people on the same network, and them to this player. With a relay, friends
    /// anywhere see each other too. Strangers get the key and the name; friends also what the player is doing.
    pub fn set_presence(&self, is_on: bool) -> Result<(), SessionError> {
        if is_on {
            self.network.start(&self.shared)?;
        }
        self.act_on_people(|core| {
            core.online.people.nearby.switch(&mut core.context, &mut core.online.orders, is_on);
        });
        Ok(())
    }

    /// Starts the provider, and asks for an [`Event::FriendsReceived`] now and on each change.
    pub fn query_friends(&self) -> Result<(), SessionError> {
        self.network.start(&self.shared)?;
        self.act_on_people(|core| {
            core.online.people.is_watched = true;
            core.online.people.is_queried = true;
        });
        Ok(())
    }

    /// Asks someone to be friends, or agrees if they have asked.
    pub fn befriend(&self, id: PersonId) -> Result<(), SessionError> {
        self.act_on_people(|core| core.relate(id, Relation::Asked))
    }

    /// Removes a friend, declines or takes back a request, or lifts a block.
    pub fn unfriend(&self, id: PersonId) -> Result<(), SessionError> {
        self.act_on_people(|core| core.relate(id, Relation::Declined))
    }

    /// Hides this player and their sessions from someone, and removes them from the one that this player hosts.
    pub fn block(&self, id: PersonId) -> Result<(), SessionError> {
        self.act_on_people(|core| core.relate(id, Relation::Blocked))
    }

    /// As host, asks a friend in, and holds a seat for them for two minutes.
    pub fn invite_friend(&self, id: PersonId) -> Result<(), SessionError> {
        let Person { name, standing, is_online, .. } = self.shared.lock().person(id)?;
        let refuse =
            |why| Err(SessionError::invalid(format!("{name} is {why}. Give them the link.")));
        match id {
            _ if standing != Standing::Friend => refuse("not a friend"),
            PersonId::Key(_) if !is_online => refuse("offline"),
            _ => self.act_as_host(|host, cx| {
                host.invite(cx, id, name.clone())?;
                if let PersonId::Account(account) = id {
                    cx.orders.push(Order::Invite(Some(account), host.hosting.invite.clone()));
                }
                Ok(())
            }),
        }
    }

    /// As host, opens the provider's own screen for inviting friends.
    pub fn show_invite_screen(&self) -> Result<(), SessionError> {
        if !self.shared.lock().online.people.has_invite_screen {
            return Err(SessionError::Unavailable("This provider has no invite screen.".into()));
        }
        self.act_as_host(|host, cx| {
            cx.orders.push(Order::Invite(None, host.hosting.invite.clone()));
            Ok(())
        })
    }

    /// Answers a friend's invitation. Accepting gives an [`Event::InviteAccepted`].
    pub fn answer_invitation(&self, from: PersonId, accepts: bool) -> Result<(), SessionError> {
        self.act_on_people(|Core { online, context, .. }| {
            let invitation =
                online.people.invitations.iter().find(|invitation| invitation.from == from);
            let invitation = invitation
                .ok_or_else(|| SessionError::invalid("That invitation is no longer open."))?;
            online.people.answers.insert(from, (invitation.number, !accepts));

            if accepts {
                context.emit(Event::InviteAccepted(Box::new(invitation.target.clone())));
            }
            Ok(())
        })
    }
}
