//! The first start: the player's name, beside the question about the internet.

use egui::{Context, Event, TextEdit, Ui};
use partyline_client::Action;
use partyline_inspector::view::{
    theme::GRID,
    widgets::{self, button, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::{Invite, Text, internet::FriendLink, limits};

use super::{Request, Screen, dialogs::JoinQuestion, internet};

/// The names of accounts that are nobody's own.
const NOBODY: [&str; 6] = ["root", "deck", "user", "admin", "administrator", "ubuntu"];

pub(super) struct Welcome {
    name: String,
}

/// A link is no name, so one that is pasted here is taken out of the input.
fn take_pasted_link(context: &Context) -> Option<String> {
    let is_a_link =
        |event: &mut Event| matches!(event, Event::Paste(text) if Invite::looks_like(text));
    match context.input_mut(|input| input.events.extract_if(.., is_a_link).last())? {
        Event::Paste(text) => Some(text),
        _ => None,
    }
}

impl Welcome {
    /// It suggests the name of the player's account on this machine.
    pub fn new() -> Self {
        let account = ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        let account = account
            .filter(|name| !NOBODY.contains(&name.to_lowercase().as_str()))
            .unwrap_or_default();
        let mut letters = account.chars().take(limits::NAME_CHARS);
        Self {
            name: letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
        }
    }

    fn has_name(&self) -> bool {
        Text::new(&self.name).is_visible()
    }

    /// `invitation` is a link that is waiting, which is answered here too. Returns whether it was closed.
    pub fn show(
        &mut self,
        context: &Context,
        screen: &mut Screen,
        invitation: &mut Option<JoinQuestion>,
    ) -> bool {
        // What an answer asks for must come after the name.
        let first_request = screen.requests.len();
        let mut is_done = false;
        if let Some(link) = take_pasted_link(context) {
            is_done = self.has_name();
            let is_asked_about = !is_done || FriendLink::looks_like(&link);
            screen.requests.push(match link.parse() {
                Ok(target) if !is_asked_about => {
                    Request::Do(Action::Join(target, Default::default()))
                }
                _ => Request::FollowLink(link),
            });
        }

        dialog(context, "Welcome to Partyline", 760.0, |ui| {
            let is_entered = self.ask_for_name(ui);
            ui.add_enabled_ui(self.has_name(), |ui| {
                is_done |= match invitation {
                    Some(_) => answer_invitation(ui, screen, invitation),
                    None if screen.controller.must_ask_about_internet() => {
                        widgets::lead(ui, "Play over the internet?");
                        internet::ask_in(ui, screen, false)
                    }
                    None => focus_by_default(primary(ui, "Go on")).clicked() || is_entered,
                };
            });
        });

        is_done &= self.has_name();
        if is_done {
            let named = screen.changing(|preferences| {
                preferences.name = self.name.trim().into();
                preferences.name_chosen = true;
            });
            screen.requests.insert(first_request, named);
            screen.act(Action::Presence(screen.controller.profile().preferences().visible_nearby));
        }
        is_done
    }

    /// Returns whether Enter was pressed. The focus then goes on to the answers.
    fn ask_for_name(&mut self, ui: &mut Ui) -> bool {
        let mut is_entered = false;
        row(ui, |ui| {
            ui.label("Your name");
            let edit = TextEdit::singleline(&mut self.name).char_limit(limits::NAME_CHARS);
            let field = widgets::field(ui, "Your name", 320.0, edit);
            muted(ui, "Other players see it.");

            // The press must not also answer the question below.
            is_entered = field.lost_focus()
                && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, egui::Key::Enter));
            if !self.has_name() {
                focus_by_default(field);
            }
        });
        ui.add_space(GRID);
        is_entered
    }
}

/// Returns whether the player joins.
fn answer_invitation(
    ui: &mut Ui,
    screen: &mut Screen,
    invitation: &mut Option<JoinQuestion>,
) -> bool {
    if let Some(question) = invitation {
        ui.label(&question.reason);
    }

    let [joins, declines] = row(ui, |ui| {
        [primary(ui, "Join").clicked(), focus_by_default(button(ui, "Not now")).clicked()]
    });
    if let Some(question) = invitation.take_if(|_| joins || declines).filter(|_| joins) {
        screen.act(Action::LeaveAnd(Box::new(Action::Join(question.target, question.options))));
    }
    joins
}
