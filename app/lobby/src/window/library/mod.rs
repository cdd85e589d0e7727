//! All the games that can be launched, with how to get those that are missing.

mod form;
mod programs;
mod trial;

use egui::{Align2, Id, RichText, ScrollArea, Ui, vec2};
use partyline_client::{Action, GameProfile, Library};
use partyline_inspector::view::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID, LEAD},
    widgets::{
        self, area, button, card_in, focus_by_default, heading, muted, primary, row, split_left,
        split_top, text_in,
    },
};

use super::{Page, Request, Screen, covers};
pub(super) use form::GameForm;
pub(super) use programs::ProgramField;
use trial::TrialDialog;

#[derive(Default)]
pub(super) struct Games {
    trial: Option<TrialDialog>,
    pub selected: Option<String>,
    /// Why each profile cannot be hosted, if it cannot. The disk is asked as the page opens.
    obstacles: Vec<(String, Option<String>)>,
}

fn host(profile: &GameProfile) -> Request {
    Request::OpenHostForm { solo: false, game: Some(profile.id().into()) }
}

impl Games {
    pub fn refresh(&mut self, library: &Library) {
        let obstacle = |profile: &GameProfile| {
            (profile.id().into(), profile.check_hostable().err().map(|why| why.to_string()))
        };
        self.obstacles = library.profiles().iter().map(obstacle).collect();
    }

    fn obstacle(&self, profile: &GameProfile) -> Option<&str> {
        self.obstacles.iter().find(|(id, _)| id == profile.id())?.1.as_deref()
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let library = screen.controller.games();
        let whole = ui.max_rect();
        let (left, right) =
            split_left(whole, whole.width() - (0.4 * whole.width()).clamp(420.0, 480.0));
        let selected =
            self.selected.as_ref().and_then(|id| library.get(id)).or(library.profiles().first());

        card_in(ui, left, |ui| {
            heading(ui, "All games");
            row(ui, |ui| {
                if button(ui, "Back").clicked() {
                    screen.requests.push(Request::Back);
                }
                if button(ui, "Add a game").clicked() {
                    screen.requests.push(Request::EditGame(None));
                }
                if let Some(folder) =
                    library.folder().filter(|_| button(ui, "Open folder").clicked())
                {
                    screen.requests.push(Request::OpenFolder(folder.into()));
                }
                if button(ui, "Look again").clicked() {
                    screen.requests.push(Request::Open(Page::Games));
                }
            });

            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for profile in library.profiles() {
                    self.show_row(
                        ui,
                        screen,
                        profile,
                        selected.is_some_and(|selected| selected.id() == profile.id()),
                    );
                }

                for problem in library.problems() {
                    ui.label(RichText::new(format!("Not loaded: {problem}.")).color(theme::DANGER));
                }

                widgets::scroll_by_keys(ui);
                widgets::keep_focus_in_view(ui);
            });
        });

        card_in(ui, right, |ui| match selected {
            Some(profile) => self.show_details(ui, screen, profile),
            None => {
                widgets::empty_state(ui, "No games yet", "Add any game that works on a LAN.");
            }
        });
        self.trial.take_if(|trial| trial.show(ui.ctx()).is_some());
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        profile: &GameProfile,
        is_selected: bool,
    ) {
        let is_installed = self.obstacle(profile).is_none();
        let (state, colour) = match profile.fault() {
            Some(_) => ("Has a mistake", theme::DANGER),
            None if is_installed => ("Installed", theme::GOOD),
            None if profile.check_network().is_err() => ("No private LAN", theme::MUTED),
            None => ("Not installed", theme::MUTED),
        };
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 8.0 * GRID));
        let response = widgets::tile(
            ui,
            Id::unique(("game", profile.id())),
            rect,
            &format!("{}, {state}", profile.name()),
            is_selected,
        );

        let picture = rect.with_max_x(rect.left() + 80.0).shrink(4.0);
        covers::paint(ui, picture, profile.id(), profile.name(), || profile.icon());
        let inner = rect.with_min_x(picture.right()).shrink2(vec2(2.0 * GRID, 0.0));
        text_in(
            ui.painter(),
            inner.with_max_x(inner.right() - 128.0),
            Align2::LEFT_CENTER,
            profile.name(),
            LEAD,
            theme::TEXT,
        );

        text_in(ui.painter(), inner, Align2::RIGHT_CENTER, state, BODY, colour);
        if response.clicked() || response.has_focus() {
            self.selected = Some(profile.id().into());
        }

        if is_installed && widgets::opened(&response) {
            screen.requests.push(host(profile));
        }
        if is_selected {
            focus_by_default(response);
        }
    }

    fn show_details(&mut self, ui: &mut Ui, screen: &mut Screen, profile: &GameProfile) {
        let rect = ui.max_rect();
        let (text, buttons) = split_top(rect, rect.height() - 2.0 * CONTROL_HEIGHT - 3.0 * GRID);
        area(ui, text, |ui| {
            ScrollArea::vertical().id_salt("details").auto_shrink(false).show(ui, |ui| {
                self.show_facts(ui, profile);
                widgets::scroll_by_keys(ui);
            });
        });
        area(ui, buttons, |ui| self.show_buttons(ui, screen, profile));
    }

    fn show_facts(&self, ui: &mut Ui, profile: &GameProfile) {
        let obstacle = self.obstacle(profile);
        heading(ui, profile.name());
        if let Some(why) = obstacle {
            ui.label(RichText::new(why).color(theme::DANGER));
            muted(ui, "Once it is there, choose Look again.");
        }

        let ports: Vec<_> =
            profile.ports.iter().map(|port| format!("{} {}", port.protocol, port.name)).collect();
        let options: Vec<_> = profile.options.iter().map(|option| option.label.as_str()).collect();
        widgets::fact(ui, "Players", &format!("Up to {}", profile.max_players));
        widgets::fact(ui, "Friends can join late", if profile.late_join { "Yes" } else { "No" });

        widgets::fact(
            ui,
            "The host picks",
            &if options.is_empty() { "Nothing".into() } else { options.join(", ") },
        );

        widgets::fact(
            ui,
            "Network",
            if profile.is_private { "A private LAN" } else { "Forwarded ports" },
        );
        if !ports.is_empty() {
            widgets::fact(ui, "Ports", &ports.join(", "));
        }
        widgets::fact(ui, "Id", profile.id());
        ui.separator();
        muted(
            ui,
            match &profile.file {
                Some(_) => {
                    "Each friend needs the game. You can offer them its profile from your party."
                }
                None if profile.is_started_by_hand() => {
                    "It needs no profile. Each of you runs a game on the party's private LAN, and finds the others in its LAN list."
                }
                None => "Its profile is built in, so each friend needs only the game.",
            },
        );
    }

    fn show_buttons(&mut self, ui: &mut Ui, screen: &mut Screen, profile: &GameProfile) {
        let can_host = self.obstacle(profile).is_none();
        row(ui, |ui| {
            if ui.add_enabled_ui(can_host, |ui| primary(ui, "Host this game")).inner.clicked() {
                screen.requests.push(host(profile));
            }
            if !profile.is_started_by_hand() && button(ui, "Its saves and files").clicked() {
                screen.requests.push(Request::OpenFolder(profile.data_folder().into()));
            }
        });

        row(ui, |ui| {
            if !profile.is_started_by_hand() {
                if ui.add_enabled_ui(can_host, |ui| button(ui, "Test")).inner.clicked() {
                    self.trial = Some(TrialDialog::new(screen.controller.try_out(profile), false));
                }
                if button(ui, "Edit").clicked() {
                    screen.requests.push(Request::EditGame(Some(profile.id().into())));
                }
            }
            if profile.file.is_some() && button(ui, "Remove").clicked() {
                screen.act(Action::RemoveGame(profile.id().into()));
            }
        });
    }
}
