//! The form that adds a game, or edits one.

use std::path::PathBuf;

use egui::{Context, TextEdit, Ui};
use partyline_client::{
    GameProfile,
    games::{Draft, Installed},
};
use partyline_inspector::view::{
    theme,
    widgets::{self, button, choice, field, focus_by_default, muted, primary, row},
};

use super::{
    ProgramField,
    trial::{Outcome, TrialDialog},
};
use crate::window::{
    Request, Screen,
    host_form::{FORM_WIDTH, entry, form},
};

#[derive(Default)]
pub(in crate::window) struct GameForm {
    draft: Draft,
    program: ProgramField,
    server: ProgramField,
    /// Of a game that Steam starts.
    steam_folder: Option<PathBuf>,
    shows_commands: bool,
    trial: Option<TrialDialog>,
    mistake: Option<String>,
}

fn text_entry(ui: &mut Ui, label: &str, typed: &mut String, hint: &str) {
    entry(ui, label, |ui| {
        let edit = TextEdit::singleline(typed).hint_text(hint).char_limit(2000);
        field(ui, label, ui.available_size_before_wrap().x - 8.0, edit);
    });
}

impl GameForm {
    /// For a new game it opens on the list of installed programs.
    pub fn new(profile: Option<&GameProfile>) -> Self {
        let draft = profile.map_or_else(|| Draft::new(&Installed::default()), Draft::of);
        let mut form = Self { draft, shows_commands: profile.is_some(), ..Self::default() };
        if profile.is_none() {
            form.program.list();
        }
        form
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let title = if self.draft.is_an_edit() { "Edit a game" } else { "Add a game" };
        let before = self.draft.fields.clone();
        form(ui, title, FORM_WIDTH, |ui| {
            text_entry(ui, "Name", &mut self.draft.fields.name, "The same for all your friends");
            if !self.draft.has_own_commands {
                self.program.show(
                    ui,
                    "Program",
                    &mut self.draft.fields.program,
                    "Its path or its command",
                );
            }
            self.show_network(ui, screen);
            self.show_commands(ui);

            if let Some(mistake) = &self.mistake {
                ui.colored_label(theme::DANGER, mistake);
            }
            row(ui, |ui| self.show_buttons(ui, screen));
        });

        self.show_dialogs(ui.ctx());
        self.mistake.take_if(|_| self.draft.fields != before);
    }

    fn show_network(&mut self, ui: &mut Ui, screen: &Screen) {
        entry(ui, "Friends join by", |ui| {
            if !self.draft.is_from_a_store {
                choice(
                    ui,
                    &mut self.draft.fields.is_lan,
                    [(true, "Its LAN list"), (false, "An address and ports")],
                );
                return;
            }

            ui.label("Its ports, since Steam starts it");
            if self.steam_folder.is_some() && button(ui, "Start it without Steam").clicked() {
                self.program.browse(self.steam_folder.as_deref());
            }
        });

        if self.draft.fields.is_lan && !self.shows_commands {
            muted(
                ui,
                "That is all. It runs on the party's private LAN, where the host's game shows up as it does at home.",
            );
            return;
        }

        entry(ui, "Ports", |ui| {
            let hint = if self.draft.fields.is_lan {
                "For friends on Windows"
            } else {
                "Such as UDP 2456"
            };
            field(
                ui,
                "Ports",
                376.0,
                TextEdit::singleline(&mut self.draft.fields.ports).hint_text(hint).char_limit(200),
            );
            if self.draft.can_learn_ports() && button(ui, "Watch it host").clicked() {
                let profile = self.draft.profile_to_watch(screen.controller.games());
                self.try_out(screen, profile, true);
            }
        });
    }

    fn show_commands(&mut self, ui: &mut Ui) {
        if self.draft.has_own_commands {
            muted(
                ui,
                "Its commands are more than this form can show. Change them in its file, in the games folder.",
            );
            return;
        } else if !self.draft.is_an_edit() {
            entry(ui, "", |ui| {
                _ = widgets::switch(
                    ui,
                    &mut self.shows_commands,
                    "A separate server, or arguments",
                );
            });
        }

        if self.shows_commands {
            let fields = &mut self.draft.fields;
            self.server.show(ui, "Server", &mut fields.server, "If it has a separate one");
            text_entry(ui, "To host", &mut fields.host_arguments, "Such as --port {port}");
            text_entry(
                ui,
                "To join",
                &mut fields.guest_arguments,
                "Such as --join {address} --name {name}",
            );
        }
    }

    fn show_buttons(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let library = screen.controller.games();
        if focus_by_default(primary(ui, if self.draft.is_an_edit() { "Save it" } else { "Add it" }))
            .clicked()
        {
            match self.draft.save(library) {
                Ok(id) => screen.requests.push(Request::ShowGame(id)),
                Err(mistake) => self.mistake = Some(mistake),
            }
        }
        if button(ui, "Test").clicked() {
            self.try_out(screen, self.draft.profile(library), false);
        }
        if button(ui, "Back").clicked() {
            screen.requests.push(Request::Back);
        }
    }

    fn try_out(
        &mut self,
        screen: &Screen,
        profile: Result<GameProfile, String>,
        is_learning: bool,
    ) {
        match profile {
            Ok(profile) => {
                self.trial =
                    Some(TrialDialog::new(screen.controller.try_out(&profile), is_learning));
            }
            Err(mistake) => self.mistake = Some(mistake),
        }
    }

    fn show_dialogs(&mut self, context: &Context) {
        if self.draft.is_an_edit() {
            self.program.choose_plain(context, &mut self.draft.fields.program);
        } else if let Some(chosen) = self.program.choose(context, &self.draft.fields.program) {
            let before = std::mem::replace(&mut self.draft, Draft::new(&chosen)).fields;

            // A file's name is only a guess at the game's.
            if chosen.icon.is_none() && !before.name.trim().is_empty() {
                self.draft.fields.name = before.name;
            }
            self.shows_commands |= !chosen.arguments.is_empty() && chosen.steam_folder.is_none();
            self.steam_folder = chosen.steam_folder;
        }
        self.server.choose_plain(context, &mut self.draft.fields.server);

        if let Some(outcome) = self.trial.as_ref().and_then(|trial| trial.show(context)) {
            self.trial = None;
            if let Outcome::Ports(ports) = outcome {
                self.draft.fields.ports = ports;
            }
        }
    }
}
