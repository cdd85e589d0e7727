//! The room's part for a launched game: the address to copy, and why a launch failed.

use egui::{Context, RichText, TextEdit, Ui};
use partyline_inspector::view::{
    theme::{self, GRID},
    widgets::{self, button, caption, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::{Lobby, Player, Role, Slot, private_lan};

use super::{Request, Screen};
use partyline_client::{
    Action, Standing,
    games::{Failure, Launcher, Phase, Round},
};

/// What a seat's card says, where the round has anything to say.
pub(super) fn standing(round: &Round, player: &Player) -> Option<(&'static str, egui::Color32)> {
    Some(match (round.standing(player), round.phase) {
        (Some(Standing::Missing), _) => ("Not installed", theme::DANGER),
        (Some(Standing::NoLan), _) => ("No private LAN", theme::DANGER),
        (Some(Standing::Failed { .. }), phase) if phase != Phase::Lobby || !player.ready => {
            ("Launch failed", theme::DANGER)
        }
        (_, Phase::Lobby) => return None,
        (Some(Standing::Launching), _) => ("Launching", theme::ACCENT),
        (Some(Standing::Playing), _) => ("Playing", theme::GOOD),
        (Some(Standing::Stalled(stall)), _) if stall.is_silent() => ("Silent", theme::ACCENT),
        (Some(Standing::Stalled(_)), _) => ("Unanswered", theme::ACCENT),
        (Some(Standing::Closing), _) => ("Closing…", theme::ACCENT),
        (Some(_), _) => ("Out", theme::MUTED),
        (None, _) => ("Not in yet", theme::MUTED),
    })
}

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let Some(round) = Round::of(screen.snapshot) else {
        return;
    };
    let Some(launcher) = screen.controller.launcher() else {
        return;
    };

    super::options::show(ui, screen, round, launcher.profile());
    if !launcher.profile().hint.is_empty() {
        ui.label(launcher.profile().hint.as_str());
    }
    show_progress(ui, screen, round, launcher);
    show_troubles(ui, screen, round, lobby);
    for player in &lobby.players {
        if let Some(shared @ Standing::Failed { .. }) = round.standing(player) {
            let own = launcher.failure().filter(|_| Some(player.slot) == screen.snapshot.slot);
            show_failure(ui, screen, player, shared, own);
        }
    }
}

pub(super) fn has_a_failure(screen: &Screen, lobby: &Lobby) -> bool {
    let Some(round) = Round::of(screen.snapshot) else { return false };
    lobby
        .players
        .iter()
        .any(|player| matches!(round.standing(player), Some(Standing::Failed { .. })))
}

/// A guest reads of their own game, and the host of the first that is stalled.
fn show_troubles(ui: &mut Ui, screen: &mut Screen, round: &Round, lobby: &Lobby) {
    let is_host = screen.snapshot.role == Some(Role::Host);
    let mut players =
        lobby.players.iter().filter(|it| is_host || Some(it.slot) == screen.snapshot.slot);
    let stalled = players.find_map(|player| match round.standing(player)? {
        Standing::Stalled(stall) => Some((player, stall)),
        _ => None,
    });

    if let Some((player, stall)) = stalled {
        let whose = if is_host { format!("{}: ", player.name) } else { String::new() };
        ui.colored_label(theme::ACCENT, format!("{whose}{stall}"));
    }
    let dropped = screen.controller.dropped_packets();
    if !dropped.is_empty() && round.phase != Phase::Lobby {
        muted(ui, dropped.join(" "));
    }
}

/// Of this machine's own failure there is more to show than the session has.
fn show_failure(
    ui: &mut Ui,
    screen: &mut Screen,
    player: &Player,
    shared: &Standing,
    own: Option<Failure>,
) {
    let shown = own.as_ref().map_or_else(|| shared.clone(), Failure::in_full);
    let Standing::Failed { why, output } = &shown else { return };
    widgets::card().inner_margin(1.5 * GRID).stroke((1.0, theme::DANGER)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.colored_label(theme::DANGER, format!("{}'s launch failed. {why}", player.name));
        if own.is_some() {
            muted(ui, "Put that right, or check the game's profile, and launch it again.");
        }
        for line in output {
            ui.label(RichText::new(line.as_str()).monospace().color(theme::MUTED));
        }
        if let Some(log) = own.and_then(|failure| failure.log) {
            muted(ui, format!("All its output is in {}", log.display()));
        }

        if shown != *shared {
            row(ui, |ui| {
                if button(ui, "Show everyone").clicked() {
                    screen.act(Action::ShareOutput);
                }
                muted(ui, "The others see only the cause.");
            });
        }
    });
}

fn show_progress(ui: &mut Ui, screen: &mut Screen, round: &Round, launcher: &Launcher) {
    let network = launcher.network();
    let profile = launcher.profile();
    let own = screen.snapshot.me().and_then(|me| round.standing(me));
    if own.is_some_and(Standing::is_unable) {
        if let Some(why) = profile.check_installed(false).err() {
            ui.label(RichText::new(why.to_string()).color(theme::DANGER));
        }
    } else if round.phase == Phase::Closing && screen.snapshot.role != Some(Role::Host) {
        row(ui, |ui| {
            widgets::spinner(ui);
            muted(ui, "The host's game is closing.");
        });
    } else if round.phase == Phase::Launching {
        row(ui, |ui| {
            widgets::spinner(ui);
            muted(
                ui,
                match launcher.awaited() {
                    Some(what) => format!("Waiting for the game to {what}."),
                    None => "Waiting for the host's game.".into(),
                },
            );
        });
    } else if let Some(own) = network.private_address {
        let host = private_lan::address_of(Slot::HOST);
        row(ui, |ui| {
            caption(ui, "Private LAN");
            ui.label(match network.ports.first() {
                _ if own == host => format!("You are {own}."),
                Some((_, address)) => {
                    format!("You are {own}, and the host's game is at {address}.")
                }
                None => format!("You are {own}, and the host is {host}."),
            });
            if !profile.is_started_by_hand() && button(ui, "Run a program").clicked() {
                screen.requests.push(Request::AskForProgram);
            }
        });
    } else if round.phase == Phase::Lobby && profile.is_started_by_hand() {
        muted(
            ui,
            "Start the game to open the party's private LAN. Then each of you runs a game on it.",
        );
    } else if screen.snapshot.role == Some(Role::Guest) && profile.is_joined_from_its_menu() {
        for (name, address) in &network.ports {
            row(ui, |ui| {
                let address = address.to_string();
                let which =
                    if profile.ports.len() > 1 { format!(" ({name})") } else { String::new() };

                caption(ui, &format!("In the game's menu, join{which}"));
                ui.label(RichText::new(&address).size(theme::HEADING));
                if button(ui, "Copy the address").clicked() {
                    screen.requests.push(Request::Copy(address));
                }
            });
        }
    }
}

/// The main button while a round is on. Returns whether there is one.
pub(super) fn show_action(ui: &mut Ui, screen: &mut Screen) -> bool {
    let Some((round, me)) = Round::of(screen.snapshot).zip(screen.snapshot.me()) else {
        return false;
    };

    let is_in = round.standing(me).is_some_and(Standing::is_in);
    if round.phase == Phase::Lobby || (!is_in && screen.controller.offered_profile().is_some()) {
        return false;
    }

    // The first button has the focus, and a press meant for the game must not end it.
    let is_host = screen.snapshot.role == Some(Role::Host);
    let takes_late = screen.controller.launcher().is_some_and(|it| it.profile().late_join);
    let is_welcome = is_host || round.standing(me).map_or(takes_late, |it| !it.is_unable());
    let launches_next = round.phase == Phase::Open && !is_in && is_welcome;
    let is_by_hand =
        screen.controller.launcher().is_some_and(|it| it.profile().is_started_by_hand());
    let (text, request) = if launches_next {
        (if is_by_hand { "Join the LAN" } else { "Launch the game" }, Request::Do(Action::Relaunch))
    } else if is_by_hand && is_in {
        ("Run a program", Request::AskForProgram)
    } else {
        ("Chat", Request::OpenChat)
    };

    if focus_by_default(primary(ui, text)).clicked() {
        screen.requests.push(request);
    }
    let (text, action) = match screen.snapshot.role {
        _ if round.phase == Phase::Closing || screen.controller.is_closing() => return true,
        Some(Role::Host) => ("End the round", Action::StopGame),
        _ if round.phase == Phase::Launching || launches_next => return true,
        _ if is_in => ("Quit the game", Action::StopGame),
        _ => ("Launch the game", Action::Relaunch),
    };

    let is_stalled = matches!(round.standing(me), Some(Standing::Stalled(_)));
    if is_stalled && !is_by_hand && button(ui, "Launch it again").clicked() {
        screen.act(Action::Relaunch);
    }
    if button(ui, text).clicked() {
        screen.requests.push(Request::Do(action));
    }
    true
}

/// Returns whether it was closed.
pub(super) fn ask_for_program(context: &Context, screen: &mut Screen, typed: &mut String) -> bool {
    let mut is_done = false;
    let escaped = dialog(context, "Run a program", 760.0, |ui| {
        ui.label("It runs on the party's private LAN until the round ends. It reaches the other players' programs, and neither the internet nor your own network.");
        let edit =
            TextEdit::singleline(typed).hint_text("A program, and its arguments").char_limit(2000);
        let field = widgets::field(ui, "Program to run", 700.0, edit);
        let is_entered = widgets::entered(&field);
        focus_by_default(field);
        muted(ui, "Put quotes around a path with spaces. {host} stands for the host's address.");

        row(ui, |ui| {
            if primary(ui, "Run it").clicked() || is_entered {
                screen.act(Action::RunProgram(typed.clone()));
                is_done = true;
            }
            is_done |= button(ui, "Cancel").clicked();
        });
    });
    is_done || escaped
}
