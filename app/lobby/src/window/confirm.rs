//! Questions before a step that costs other people something, or cannot be undone.

use egui::Context;
use partyline_inspector::view::{
    theme::GRID,
    widgets::{button, dialog, focus_by_default, primary, row},
};
use partyline_net::{Player, Role, Slot, Snapshot, internet::FriendLink, people::PersonId};

use super::{Request, Screen, party};
use partyline_client::{Action, Controller, games::Round};

pub(super) struct Confirmation {
    title: &'static str,
    text: String,
    /// The words on the button that goes ahead, and on the one that does not.
    answers: [&'static str; 2],
    action: Action,
    /// For a host who is leaving: the words on the button that passes the party on first.
    hand_over: Option<&'static str>,
    /// The question is void once this has changed.
    asked_as: Option<Role>,
}

fn guests(snapshot: &Snapshot) -> impl Iterator<Item = &Player> {
    let players = snapshot.lobby.iter().flat_map(|lobby| &lobby.players);
    players.filter(|player| {
        snapshot.role == Some(Role::Host) && player.slot != Slot::HOST && !player.bot
    })
}

/// The guests who have a launched game, and would be left out of its round.
fn not_ready(snapshot: &Snapshot) -> Vec<&str> {
    let Some(lobby) = Round::of(snapshot).and(snapshot.lobby.as_ref()) else { return Vec::new() };
    guests(snapshot)
        .filter(|player| !player.ready && lobby.can_play(player))
        .map(|player| player.name.as_str())
        .collect()
}

impl Confirmation {
    /// The question to ask before this action, if it needs one.
    pub fn before(action: &Action, snapshot: &Snapshot, controller: &Controller) -> Option<Self> {
        let can_hand_over =
            controller.can_hand_over(snapshot) && snapshot.online.host_change.is_none();
        let hand_over = match action {
            Action::Leave if can_hand_over => Some("Hand over and leave"),
            Action::Quit if can_hand_over => Some("Hand over and quit"),
            _ => None,
        };

        let has_guests = guests(snapshot).next().is_some();
        let is_in_a_round = Round::of(snapshot).is_some_and(Round::is_being_played);
        let (title, text, answers) = match action {
            Action::Leave | Action::Quit if hand_over.is_some() => (
                if matches!(action, Action::Quit) { "Quit Partyline?" } else { "Leave the party?" },
                format!(
                    "The party can go on under a guest who agrees to host it. {} Or it can end for everyone.",
                    party::cost_of_handing_over(snapshot)
                ),
                ["End it", "Keep playing"],
            ),
            Action::SwitchGame { .. } if is_in_a_round => (
                "Change the game?",
                "The round ends for everyone who is playing. Each game is given time to save."
                    .into(),
                ["Change it", "Keep playing"],
            ),
            Action::SwitchGame { .. }
                if snapshot.lobby.as_ref().is_some_and(|lobby| lobby.in_battle) =>
            {
                (
                    "Change the game?",
                    "The world is saved, but not the battle that is on.".into(),
                    ["Change it", "Keep playing"],
                )
            }
            Action::Leave if has_guests => (
                "End the session?",
                "It ends for everyone who is playing.".into(),
                ["End it", "Keep playing"],
            ),
            Action::StopGame if has_guests && is_in_a_round => (
                "End the round?",
                "It ends for everyone who is playing. Each game is given time to save.".into(),
                ["End it", "Keep playing"],
            ),
            Action::Quit if has_guests && is_in_a_round => (
                "Quit Partyline?",
                "The round ends for everyone who is playing. Each game is given time to save."
                    .into(),
                ["Quit", "Keep playing"],
            ),
            Action::Quit if has_guests => (
                "Quit Partyline?",
                "The session ends for everyone who is playing.".into(),
                ["Quit", "Keep playing"],
            ),
            Action::Start if !not_ready(snapshot).is_empty() => (
                "Start without everyone?",
                format!(
                    "Not ready yet: {}. The game starts only for those who are.",
                    not_ready(snapshot).join(", ")
                ),
                ["Start anyway", "Wait"],
            ),
            Action::OfferProfile(_) => (
                "Offer your profile?",
                "They see its arguments, variables and files, with any password that those hold. They do not see where its programs are.".into(),
                ["Offer it", "Cancel"],
            ),
            Action::RemoveGame(id) => (
                "Remove this game?",
                format!("Your profile of {} goes out of use. The game and its saves stay.", controller.games().get(id)?.name()),
                ["Remove it", "Keep it"],
            ),
            _ => return None,
        };
        Some(Self {
            title,
            text,
            answers,
            action: action.clone(),
            hand_over,
            asked_as: snapshot.role,
        })
    }

    pub fn of_befriending(link: FriendLink, screen: &Screen) -> Self {
        let relay = link.address().relay().map(|relay| relay.name()).unwrap_or_default();
        let mut text = format!(
            "This link is from the player with the tag {}. They will see your name, and when you are online. Their relay, {relay}, will see your address.",
            PersonId::Key(link.key()).tag()
        );
        if screen.controller.must_ask_about_internet() {
            text += " You have no relay, so it becomes yours too.";
        }

        Self {
            title: "Add this friend?",
            text,
            answers: ["Ask them", "Cancel"],
            action: Action::BefriendByLink(Box::new(link)),
            hand_over: None,
            asked_as: screen.snapshot.role,
        }
    }

    pub fn of_deleting(name: &str, action: Action, snapshot: &Snapshot) -> Self {
        Self {
            title: "Delete this game?",
            text: format!("{name} and its earlier save are gone for good."),
            answers: ["Delete it", "Keep it"],
            action,
            hand_over: None,
            asked_as: snapshot.role,
        }
    }

    /// Returns whether it was closed.
    pub fn show(&self, context: &Context, screen: &mut Screen) -> bool {
        let mut is_done = screen.snapshot.role != self.asked_as;
        let [yes, no] = self.answers;
        let escaped = dialog(context, self.title, 560.0, |ui| {
            ui.label(&self.text);
            ui.add_space(GRID);
            row(ui, |ui| {
                if self.hand_over.is_some_and(|text| button(ui, text).clicked()) {
                    let then = Some(Box::new(self.action.clone()));
                    screen.requests.push(Request::Confirmed(Action::HandOver { to: None, then }));
                    is_done = true;
                }
                if button(ui, yes).clicked() {
                    screen.requests.push(Request::Confirmed(self.action.clone()));
                    is_done = true;
                }
                is_done |= focus_by_default(primary(ui, no)).clicked();
            });
        });
        is_done || escaped
    }
}
