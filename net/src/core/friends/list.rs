//! The list of people, put together from contacts, neighbours and the provider's friends.

use std::collections::BTreeMap;

use super::{Invitation, Person, PersonId, Relation, Standing, nearby::Nearby};
use crate::{
    base::{PlayerKey, Text, limits},
    core::context::Context,
    protocol::{address::Address, target::Target},
};

/// The session on a friend's card, if it is of this game.
fn session_of(context: &Context, nearby: &Nearby, key: PlayerKey) -> Option<Target> {
    let (game, host, addresses) = nearby.card_of(key)?.session.as_ref()?;
    let mut target = Target::at(*host, addresses);
    if nearby.is_far_away(key) && target.internet().is_none() {
        return None;
    }

    // The address that the friend calls from is known to work.
    if let (true, Some(incoming), Some(listed)) = (
        *host == key,
        &nearby.neighbours[&key].incoming,
        addresses.iter().filter(|address| !address.is_account()).find_map(Address::socket),
    ) {
        let mut address = incoming.address;
        address.set_port(listed.port());
        target.learn(&[address]);
    }

    (*game == context.own_game.manifest().game_id && *host != context.settings.key())
        .then_some(target)
}

pub(super) fn invitations(context: &Context, nearby: &Nearby) -> Vec<Invitation> {
    let invitation = |&key: &PlayerKey| {
        let card = nearby
            .card_of(key)
            .filter(|_| context.contacts.relation(key) == Some(Relation::Friend))?;
        let (number, label, game) = card.invitation.as_ref()?;
        let target = session_of(context, nearby, key)?;

        Some(Invitation {
            from: PersonId::Key(key),
            name: card.name.clone(),
            label: Text::cut(label, limits::LABEL_CHARS),
            game: game.as_ref().map(|name| Text::cut(name, limits::LABEL_CHARS)),
            number: *number,
            target,
        })
    };
    nearby.neighbours.keys().filter_map(invitation).collect()
}

pub(super) fn people(
    context: &Context,
    nearby: &Nearby,
    is_invited: impl Fn(PersonId) -> bool,
) -> Vec<Person> {
    let contacts = &context.contacts;
    let seated = || {
        context.lobby.iter().flat_map(|lobby| &lobby.players).filter(|player| player.is_present())
    };
    let met = nearby.neighbours.keys().filter_map(|&key| Some((key, &nearby.card_of(key)?.name)));
    let names: BTreeMap<_, _> =
        contacts.contacts.iter().map(|contact| (contact.key, &contact.name)).chain(met).collect();
    let by_key = names.into_iter().map(|(key, name)| {
        let id = PersonId::Key(key);
        let card = nearby.card_of(key);
        let is_here = seated().any(|player| player.key == key);
        let standing = match contacts.relation(key) {
            Some(Relation::Friend) => Standing::Friend,
            Some(Relation::Asked) => Standing::Asked,
            Some(Relation::Blocked) => Standing::Blocked,
            None | Some(Relation::Recent) if contacts.wishing.contains(&key) => Standing::Asking,
            _ if card.is_some() && !nearby.is_far_away(key) => Standing::Nearby,
            _ => Standing::Recent,
        };

        let told = card.filter(|_| standing == Standing::Friend && !is_here);
        let doing = told.map(|card| Text::cut(&card.doing, 2 * limits::LABEL_CHARS));
        Person {
            id,
            name: name.clone(),
            standing,
            is_online: is_here || (card.is_some() && standing != Standing::Recent),
            doing: doing.unwrap_or(if is_here { "In this session" } else { "" }.into()),
            session: told.and_then(|_| session_of(context, nearby, key)),
            is_invited: is_invited(id),
            avatar: None,
        }
    });

    let by_account = contacts.service_friends.iter().map(|friend| Person {
        id: PersonId::Account(friend.account),
        name: friend.name.clone(),
        standing: Standing::Friend,
        is_online: friend.is_online,
        doing: friend.doing.clone(),
        session: friend
            .session
            .as_ref()
            .filter(|invite| seated().all(|player| player.key != invite.key()))
            .map(Target::from),
        is_invited: is_invited(PersonId::Account(friend.account)),
        avatar: friend.avatar.clone(),
    });

    let mut people: Vec<_> = by_key.chain(by_account).collect();
    people.sort_by_cached_key(|person| {
        (person.standing, person.session.is_none(), !person.is_online, person.name.to_lowercase())
    });
    people
}
