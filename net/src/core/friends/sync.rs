//! Keeping friends, the provider and the game told of each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use super::{
    Invitation, Person, PersonId, Relation,
    contacts::FriendIntent,
    list,
    nearby::{Card, Nearby},
};
use crate::{
    base::{PlayerKey, Text, Visibility},
    core::{
        Core, Event, State,
        context::Context,
        host::{Host, invites::INVITATION_TIME},
        online::Activity,
        options::OnlineStatus,
    },
    link::{
        Order,
        provider::{ProviderEvent, Status},
    },
    protocol::{
        account::Account, address::Address, friend_link::FriendLink, invite::Invite, lobby::Lobby,
        messages::FriendRequest,
    },
};

#[derive(Default)]
pub(crate) struct People {
    pub nearby: Nearby,
    pub(crate) list: Arc<[Person]>,
    pub(crate) invitations: Vec<Invitation>,
    /// By friend: the number of the invitation that was answered, and whether it was declined.
    pub(crate) answers: BTreeMap<PersonId, (u64, bool)>,
    /// Whether the game has asked for the list, and whether it is owed one now.
    pub(crate) is_watched: bool,
    pub(crate) is_queried: bool,
    has_service: bool,
    pub(crate) has_invite_screen: bool,
    /// The provider's, each with when it runs out.
    by_service: BTreeMap<Account, (Invitation, Duration)>,
    /// What everything was last worked out from.
    basis: (Option<Arc<Lobby>>, State, Option<Invite>),
    described: Option<Status>,
    /// The seated players who have been told of this player's friendship.
    told: BTreeSet<PlayerKey>,
}

impl People {
    pub fn deadline(&self) -> Option<Duration> {
        self.by_service.values().map(|(_, until)| *until).chain(self.nearby.deadline()).min()
    }

    pub fn describe(&self, context: &Context, status: &mut OnlineStatus) {
        let reach = &context.contacts.own_reach;
        status.friend_link = reach
            .address
            .clone()
            .map(|address| FriendLink { key: context.settings.key(), address });
        status.presence_trouble.clone_from(&reach.trouble);
        status.people = self.list.clone();
        status.invitations = self.invitations.clone();
        status.has_invite_screen = self.has_invite_screen;
    }
}

/// Friends are told the party's game. Its label is its host's to give out.
fn status(context: &Context, activity: &Activity) -> Status {
    let game = context.game.manifest();
    let mut status = Status { doing: "In the menu".into(), ..Status::default() };
    let Some(lobby) = &context.lobby else { return status };
    status.visibility = lobby.visibility;
    status.seats = lobby.max_players;

    match activity {
        Activity::Hosting(host) => {
            status.is_host = true;
            status.session = Some(host.hosting.invite.without_secret())
                .filter(|_| lobby.visibility != Visibility::InviteOnly);
        }
        Activity::Visiting(guest, _) => {
            let target = guest.target();
            status.host = guest.host_account();

            // This player's friends are strangers to the host, who lets in only those on its LAN.
            let is_open = !guest.is_through_iroh()
                && (lobby.visibility == Visibility::Worldwide
                    || (lobby.visibility == Visibility::Public && status.host.is_none()));
            status.session = target
                .key
                .filter(|_| is_open)
                .map(|key| Invite::new(key, &target.socket_addresses()));
        }
        _ => {
            status.doing = format!("Playing {} alone", game.game_name).into();
            return status;
        }
    }

    let seats = format!("{}/{}", lobby.players.len(), lobby.max_players);
    status.doing = match (&lobby.game, status.is_host && status.session.is_some()) {
        (Some(game), true) => format!("Hosting {}, {seats}", game.name),
        (None, true) => format!("Hosting a party, {seats}"),
        (Some(game), false) => format!("Playing {}", game.name),
        (None, false) => "In a party".into(),
    }
    .into();
    status
}

impl Core {
    pub(crate) fn on_provider_event(&mut self, news: ProviderEvent) {
        let Self { online, context, .. } = self;
        context.contacts.is_stale = true;
        match news {
            ProviderEvent::Friends(friends) => {
                context.contacts.service_friends = friends;
                online.people.has_service = true;
            }
            ProviderEvent::HasInviteScreen => online.people.has_invite_screen = true,
            ProviderEvent::Invited(by, invite) => {
                let Some(name) = context
                    .contacts
                    .service_friends
                    .iter()
                    .find(|friend| friend.account == by)
                    .map(|friend| friend.name.clone())
                else {
                    return;
                };

                let label = format!("{name}'s session").into();
                let number = context.random.next_u64();
                let invitation = Invitation {
                    from: PersonId::Account(by),
                    name,
                    label,
                    game: None,
                    number,
                    target: (&invite).into(),
                };
                online.people.by_service.insert(by, (invitation, context.now + INVITATION_TIME));
            }
            ProviderEvent::Accepted(invite) => {
                context.emit(Event::InviteAccepted(Box::new((&invite).into())));
            }
            ProviderEvent::Trouble(error) => context.notice(error.to_string()),
            ProviderEvent::Lost(error) => {
                tracing::warn!("{error}");
                online.people.has_invite_screen = false;
                context.contacts.service_friends = Vec::new();
                online.people.has_service = false;

                match &online.activity {
                    Activity::Visiting(guest, _)
                        if guest.host_account().is_some()
                            || guest.target().addresses.iter().all(Address::is_account) =>
                    {
                        self.after_guest_step(Err(error));
                    }
                    _ => context.emit(Event::Error(error)),
                }
            }
        }
    }

    pub(crate) fn advance_people(&mut self) {
        let Self { online, context, .. } = self;
        let invite = if let Activity::Hosting(host) = &online.activity {
            Some(&host.hosting.invite)
        } else {
            None
        };

        let (lobby, state, known_invite) = &online.people.basis;
        let is_same = lobby.as_ref().map(Arc::as_ptr) == context.lobby.as_ref().map(Arc::as_ptr)
            && *state == context.state
            && known_invite.as_ref() == invite;
        if is_same
            && !context.contacts.is_stale
            && online.people.deadline().is_none_or(|at| at > context.now)
        {
            return;
        }

        online.people.basis = (context.lobby.clone(), context.state, invite.cloned());
        self.as_host(Host::remove_blocked);
        self.meet_players();
        self.handle_answers();
        self.tell_friends();
        self.tell_game();
        self.context.contacts.is_stale = false;
    }

    fn meet_players(&mut self) {
        let Self { online, context, .. } = self;
        let me = context.settings.key();
        let lobby = context.lobby.clone();
        let is_inside = matches!(context.state, State::Hosting | State::Connected);
        let players = lobby
            .iter()
            .flat_map(|lobby| &lobby.players)
            .filter(|player| is_inside && player.is_present());

        // An observer has played with nobody.
        let others: Vec<_> = players
            .clone()
            .filter(|player| {
                !player.bot && player.key != me && players.clone().any(|player| player.key == me)
            })
            .collect();

        // A seat's name may have a number added, so the name on a card is the better one.
        for player in others
            .iter()
            .filter(|player| context.contacts.contact(player.key).is_none())
            .collect::<Vec<_>>()
        {
            context.contacts.see(player.key, &player.name, context.settings.remembers_players);
        }

        let wanted: BTreeSet<_> = others
            .iter()
            .map(|player| player.key)
            .filter(|key| context.contacts.intent(*key) == FriendIntent::Wants)
            .collect();
        let told = std::mem::replace(&mut online.people.told, wanted.clone());

        for &key in wanted.difference(&told) {
            if let Activity::Visiting(guest, _) = &mut self.online.activity {
                guest.befriend(&mut self.context, &mut self.online.orders, key, FriendRequest::Ask);
            }
            self.as_host(|host, cx| host.pass_on_friendship(cx, me, key, FriendRequest::Ask));
        }
    }

    fn handle_answers(&mut self) {
        let Self { online, context, .. } = self;
        let Activity::Hosting(host) = &mut online.activity else { return };
        let is_declined = |id: &PersonId, number| {
            let &PersonId::Key(key) = id else { return false };
            let card = online.people.nearby.card_of(key);
            context.contacts.relation(key) != Some(Relation::Friend)
                || card.is_some_and(|card| card.declined == Some(number))
        };

        let declined: Vec<_> = host
            .invites
            .invited
            .iter()
            .filter(|(id, invited)| is_declined(id, invited.number))
            .map(|(id, _)| *id)
            .collect();

        for id in declined {
            if let Some(name) = host.end_invitation(context, id) {
                context.notice(format!("{name} is not coming."));
            }
        }
    }

    fn tell_friends(&mut self) {
        let Self { online, context, .. } = self;
        let status = status(context, &online.activity);
        let People { nearby, answers, described, has_service, .. } = &mut online.people;
        let host = if let Activity::Hosting(host) = &online.activity { Some(host) } else { None };
        nearby.follow_contacts(context, &mut online.orders);
        let card_for = |key, is_far_away: bool| {
            let id = PersonId::Key(key);
            let intent = context.contacts.intent(key);
            let mut card = Card {
                name: context.name(),
                intent,
                home: context
                    .contacts
                    .own_reach
                    .address
                    .clone()
                    .filter(|_| intent == FriendIntent::Wants),
                doing: Text::default(),
                session: None,
                invitation: None,
                declined: None,
            };

            if context.contacts.relation(key) == Some(Relation::Friend) {
                let invited = host.and_then(|host| {
                    Some((host.invites.invited.get(&id)?.number, &host.hosting.invite))
                });
                // Another host's session is open to its LAN, and is nobody else's business.
                let may_know = status.is_host || !is_far_away;
                let session = invited
                    .map(|(_, invite)| invite)
                    .or(status.session.as_ref().filter(|_| may_know));
                card.doing = status.doing.clone();

                card.session = session.map(|invite| {
                    (
                        context.own_game.manifest().game_id.clone(),
                        invite.key(),
                        invite.all_addresses(),
                    )
                });

                card.invitation =
                    invited.zip(context.lobby.as_ref()).map(|((number, _), lobby)| {
                        let game = lobby.game.as_ref().map(|game| game.name.clone());
                        (number, lobby.label.clone(), game)
                    });
                card.declined = answers
                    .get(&id)
                    .filter(|(_, is_declined)| *is_declined)
                    .map(|(number, _)| *number);
            }
            card
        };

        nearby.advance(context, &mut online.orders, card_for);
        if *has_service && described.as_ref() != Some(&status) {
            online.orders.push(Order::Describe(Box::new(described.insert(status).clone())));
        }
    }

    fn tell_game(&mut self) {
        let Self { online, context, .. } = self;
        let people = &mut online.people;
        let contacts = &context.contacts.contacts;
        context.contacts.wishing.retain(|key| {
            people.nearby.card_of(*key).is_some()
                || contacts.iter().any(|contact| contact.key == *key)
        });

        if std::mem::take(&mut context.contacts.is_unsaved) {
            context.emit(Event::ContactsChanged(context.contacts.contacts.clone()));
        }

        people.by_service.retain(|_, (_, until)| *until > context.now);
        let mut invitations = list::invitations(context, &people.nearby);
        invitations.extend(people.by_service.values().map(|(invitation, _)| invitation.clone()));
        invitations.retain(|invitation| {
            people
                .answers
                .get(&invitation.from)
                .is_none_or(|(number, _)| *number != invitation.number)
        });

        for invitation in invitations
            .iter()
            .filter(|new| people.invitations.iter().all(|old| old.number != new.number))
        {
            context.emit(Event::Invited(Box::new(invitation.clone())));
        }

        context.changed |=
            std::mem::replace(&mut people.invitations, invitations) != people.invitations;

        let is_invited = |id| {
            matches!(
                &online.activity,
                Activity::Hosting(host) if host.invites.invited.contains_key(&id)
            )
        };
        let list = list::people(context, &people.nearby, is_invited);
        if std::mem::take(&mut people.is_queried) || *people.list != list {
            people.list = list.into();
            context.changed = true;
            if people.is_watched {
                context.emit(Event::FriendsReceived(people.list.clone()));
            }
        }
    }
}
