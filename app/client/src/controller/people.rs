//! What a controller does about friends and invitations.

use partyline_net::{
    Event, HostOptions, JoinOptions, SessionError, Start, State, Target, Text, Visibility,
    WorldOptions,
    people::{Person, PersonId, Standing},
};

use super::invalid;
use crate::{Action, Controller, Towards, Who, saves::SavedGame};

/// How someone stands and what they are doing, in a few words.
pub fn about(person: &Person) -> String {
    let through = if let PersonId::Account(account) = person.id {
        format!("{} · ", account.service())
    } else {
        String::new()
    };

    let words = match person.standing {
        Standing::Friend if person.is_invited => "Invited: a seat is held",
        Standing::Friend if !person.is_online => "Offline",
        Standing::Friend if person.doing.is_empty() => "Online",
        Standing::Friend => &person.doing,
        Standing::Asking => "Asks to be your friend",
        Standing::Asked if person.is_online => "Asked: no answer yet",
        Standing::Asked => "Asked: waits until you are both online",
        Standing::Blocked => "Blocked",
        _ if !person.doing.is_empty() => &person.doing,
        Standing::Nearby => "Nearby",
        _ => "Played together",
    };
    format!("{through}{words}")
}

/// A name that a friend and a stranger share means the friend, where only a friend makes sense.
fn find<'a>(people: &'a [Person], who: &Who, towards: Towards) -> Result<&'a Person, SessionError> {
    let name = match who {
        Who::Id(id) => {
            return people
                .iter()
                .find(|person| person.id == *id)
                .ok_or(invalid("That person is no longer in the list."));
        }
        Who::Named(name) => name.trim_matches('"').to_lowercase(),
    };

    // A tag comes first, since anyone can take one for a name.
    let mut found: Vec<_> = people.iter().filter(|person| person.id.tag() == name).collect();
    if found.is_empty() {
        found.extend(people.iter().filter(|person| person.name.to_lowercase() == name));
    }

    let is_for_friends = !matches!(towards, Towards::Befriend | Towards::Unfriend | Towards::Block);
    if is_for_friends && found.iter().any(|person| person.standing == Standing::Friend) {
        found.retain(|person| person.standing == Standing::Friend);
    }

    match found[..] {
        [person] => Ok(person),
        [] => Err(invalid(format!(
            "Nobody is called {}. `friends` lists who is known.",
            Text::cut(&name, 40)
        ))),
        _ => Err(invalid(format!(
            "Several people have that name. Give one's tag: {}.",
            found
                .iter()
                .map(|person| format!("{} ({})", person.id.tag(), about(person)))
                .collect::<Vec<_>>()
                .join(", ")
        ))),
    }
}

fn go_to(target: Target) -> Action {
    Action::LeaveAnd(Box::new(Action::Join(target, JoinOptions::default())))
}

impl Controller {
    pub(super) fn act_towards(&mut self, towards: Towards, who: &Who) -> Result<(), SessionError> {
        let snapshot = self.session.snapshot();
        let Person { id, name, session, standing, is_online, .. } =
            find(&snapshot.online.people, who, towards)?;
        match towards {
            Towards::Befriend => self.session.befriend(*id),
            Towards::Unfriend => self.session.unfriend(*id),
            Towards::Block => self.session.block(*id),
            Towards::Accept if *standing == Standing::Asking => self.session.befriend(*id),
            Towards::Decline if *standing == Standing::Asking => self.session.unfriend(*id),
            Towards::Accept | Towards::Decline => {
                self.session.answer_invitation(*id, towards == Towards::Accept)
            }
            Towards::Join => {
                let target = session.clone().ok_or_else(|| {
                    invalid(format!("{name} is in no session that you can join."))
                })?;
                self.try_perform(go_to(target))
            }
            Towards::Invite
                if snapshot.state == State::Idle && *standing == Standing::Friend && *is_online =>
            {
                let mut options = HostOptions::default();
                options.visibility = Visibility::Friends;
                options.start = Start::ByHost;

                // In a window with many games, which one to play is the party's to settle.
                if self.has_window && self.games().folder().is_some() {
                    options.game = Some(partyline_net::NO_GAME.into());
                    options.label = Some(format!("{}'s party", self.session.name()));
                } else {
                    options.world = self.world_to_invite_to()?;
                }

                self.try_perform(Action::Host(options))?;
                self.to_invite = Some(*id);
                Ok(())
            }
            Towards::Invite => {
                self.session.invite_friend(*id)?;
                self.notify(&format!("{name} is invited, and a seat is held for two minutes."));
                Ok(())
            }
        }
    }

    fn world_to_invite_to(&self) -> Result<WorldOptions, SessionError> {
        let saves = self.saves();
        match saves.latest() {
            Some(SavedGame { latest: Ok(save), name, .. })
                if save.access.has_password && self.password.is_none() =>
            {
                Err(invalid(format!("{name} has a password. Host it first, and then invite.")))
            }
            Some(SavedGame { latest: Ok(_), slot, .. }) => Ok(WorldOptions::continuing(slot)),
            _ => Ok(saves.new_game(saves.usual_name())),
        }
    }

    pub(super) fn follow_people(&mut self, event: &Event) {
        match event {
            Event::ContactsChanged(contacts) => {
                if let Err(error) = self.profile.store_contacts(contacts) {
                    self.notify(&format!("The list of friends is not saved. {error}."));
                }
            }
            Event::InviteAccepted(target) => self.perform(go_to((**target).clone())),
            Event::Hosting { .. } => {
                if let Some(id) = self.to_invite.take() {
                    self.perform(Action::Person(Towards::Invite, Who::Id(id)));
                }
            }
            Event::Error(_) | Event::State(State::Leaving) => self.to_invite = None,
            _ => {}
        }
    }
}
