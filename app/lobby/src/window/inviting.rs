//! The host's dialog for letting people in: the link, the code, and who may join.

use std::time::Duration;

use egui::{Context, RichText, TextEdit, Ui};
use partyline_inspector::{
    model::units,
    view::{
        theme,
        widgets::{self, button, choice, dialog, focus_by_default, muted, primary, row},
    },
};
use partyline_net::{Hosting, Lobby, Visibility, internet::RelayChoice};

use super::{Request, Screen, chrome::Tab, host_form::entry};
use partyline_client::Action;

const LIFETIMES: [(Option<Duration>, &str); 4] = [
    (None, "Never"),
    (Some(Duration::from_secs(600)), "In 10 minutes"),
    (Some(Duration::from_secs(3600)), "In an hour"),
    (Some(Duration::from_secs(86_400)), "In a day"),
];

/// Returns whether the choice changed.
pub(super) fn choose_visibility(ui: &mut Ui, visibility: &mut Visibility) -> bool {
    let mut has_changed = false;
    entry(ui, "Who can join", |ui| {
        has_changed = choice(
            ui,
            visibility,
            Visibility::ALL.into_iter().zip([
                "Worldwide",
                "LAN and friends",
                "Friends",
                "Invite only",
            ]),
        );
    });
    has_changed
}

pub(super) struct Inviting {
    address: String,
    password: String,
}

impl Inviting {
    pub fn new(controller: &partyline_client::Controller) -> Self {
        Self {
            address: controller.profile().preferences().public_address.clone(),
            password: String::new(),
        }
    }

    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        let Some(hosting) = &screen.snapshot.online.hosting else {
            return true;
        };
        let Some(lobby) = &screen.snapshot.lobby else {
            return true;
        };

        let mut is_done = false;
        let escaped = dialog(context, "Invite people", 820.0, |ui| {
            show_link_and_code(ui, screen, hosting);
            self.show_address(ui, screen);
            let mut visibility = lobby.visibility;
            if choose_visibility(ui, &mut visibility) {
                screen.act(Action::SetVisibility(visibility));
            }
            self.show_password(ui, screen, lobby.has_password);
            show_doors(ui, screen, lobby);

            row(ui, |ui| {
                is_done = button(ui, "Done").clicked();
                if button(ui, "Invite a friend").clicked() {
                    screen.requests.push(Request::Show(Tab::Friends));
                    is_done = true;
                }

                if screen.snapshot.online.has_invite_screen
                    && button(ui, "Open Steam's overlay").clicked()
                {
                    screen.act(Action::ShowInviteScreen);
                }

                if button(ui, "Revoke all invites").clicked() {
                    screen.act(Action::RevokeInvites);
                }
            });
        });
        is_done || escaped
    }

    fn show_password(&mut self, ui: &mut Ui, screen: &mut Screen, has_password: bool) {
        entry(ui, "Password", |ui| {
            let hint = if has_password { "A new one" } else { "None" };
            let edit = TextEdit::singleline(&mut self.password).password(true).hint_text(hint);
            let field = widgets::field(ui, "Password of this session", 280.0, edit);
            if widgets::entered(&field) | button(ui, "Use it").clicked() {
                screen.act(Action::SetPassword(Some(std::mem::take(&mut self.password))));
            }

            if has_password && button(ui, "Drop the password").clicked() {
                screen.act(Action::SetPassword(None));
            }
        });
    }

    fn show_address(&mut self, ui: &mut Ui, screen: &mut Screen) {
        entry(ui, "Public address", |ui| {
            let edit = TextEdit::singleline(&mut self.address)
                .hint_text("Of a forwarded port or a VPN")
                .char_limit(100);
            if widgets::entered(&widgets::field(ui, "Public address of this host", 420.0, edit))
                | button(ui, "Set").clicked()
            {
                screen.requests.push(Request::KeepPublicAddress(self.address.trim().into()));
            }
        });
    }
}

fn show_doors(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    entry(ui, "Let in", |ui| {
        let (mut players, mut observers) = (lobby.open_to_players, lobby.open_to_observers);
        if widgets::switch(ui, &mut players, "Open to new players") {
            screen.act(Action::OpenToPlayers(players));
        }
        if widgets::switch(ui, &mut observers, "Open to observers") {
            screen.act(Action::OpenToObservers(observers));
        }
    });
}

fn show_link_and_code(ui: &mut Ui, screen: &mut Screen, hosting: &Hosting) {
    let left = |until: Duration| until.saturating_sub(screen.snapshot.at);
    let link_left = hosting.invite_expires.map(left);
    let code = hosting.code.map(|(code, until)| (code, left(until)));
    entry(ui, "Link", |ui| {
        if focus_by_default(primary(ui, "Copy the link")).clicked() {
            screen.requests.push(Request::CopyInvite);
        }

        if hosting.invite.is_lan_only() {
            ui.label(RichText::new("It works on this network only.").color(theme::ACCENT))
        } else if hosting.invite.internet().is_some() && hosting.trouble.is_none() {
            muted(ui, "It works from anywhere.")
        } else {
            muted(ui, "It can work from other networks too.")
        };
        if let Some(left) = link_left {
            muted(ui, format!("{} left.", units::clock(left.as_secs())));
        }
    });

    if let Some(trouble) = &hosting.trouble {
        ui.colored_label(theme::ACCENT, trouble.to_string());
    } else if screen.controller.session().internet().relay == RelayChoice::Off {
        entry(ui, "", |ui| {
            if button(ui, "Make it work from anywhere").clicked() {
                super::internet::ask(screen);
            }
        });
    }

    entry(ui, "It expires", |ui| {
        let mut chosen = link_left.and_then(|left| {
            LIFETIMES.iter().filter_map(|(time, _)| *time).find(|time| *time >= left).or(Some(left))
        });
        if choice(ui, &mut chosen, LIFETIMES) {
            screen.act(Action::InviteLifetime(chosen));
        }
    });

    entry(ui, "Code to read out", |ui| {
        if button(ui, if code.is_some() { "New code" } else { "Make a code" }).clicked() {
            screen.act(Action::NewCode);
        }

        match code {
            Some((code, left)) => {
                ui.label(RichText::new(code.to_string()).size(theme::HEADING));
                let reach = if code.is_for_a_relay() { "" } else { "For this network. " };
                muted(ui, format!("{reach}{} left.", units::clock(left.as_secs())))
            }
            None if hosting.invite.internet().is_some_and(|address| address.relay().is_some()) => {
                muted(ui, "For someone who uses your relay, or is here.")
            }
            None => muted(ui, "For someone on this network. It lasts ten minutes."),
        };
    });
}
