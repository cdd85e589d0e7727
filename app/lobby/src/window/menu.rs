//! The menu that Start opens, from anywhere.

use egui::Context;
use partyline_inspector::view::widgets::{dialog, focus_by_default, muted, wide_button};
use partyline_net::Role;

use super::{Request, Screen, chrome::Tab, dialogs, party::PartyDialog};
use partyline_client::Action;

/// Returns whether it was closed.
pub(super) fn show(context: &Context, screen: &mut Screen) -> bool {
    let Screen { snapshot, controller, .. } = *screen;
    let role = snapshot.role;

    let world = snapshot.world.as_ref().filter(|_| !controller.runs_another_game(snapshot));
    let is_playing = world.is_some_and(|world| world.is_playing());
    let has_bot = is_playing && controller.session().game().has_bot() && snapshot.slot.is_some();
    let has_choice = snapshot.lobby.as_ref().is_some_and(|lobby| !lobby.games.is_empty());
    let is_handing_over = role == Some(Role::Host) && snapshot.online.host_change.is_some();
    let ends_the_session = role == Some(Role::Host) && !controller.can_hand_over(snapshot);
    let session = [
        (
            role == Some(Role::Solo),
            "Host this game",
            Request::OpenHostForm { solo: false, game: None },
        ),
        (role == Some(Role::Host), "Invite people", Request::OpenInviting),
        (role == Some(Role::Host) && has_choice, "Change the game", Request::OpenGamePicker),
        (role == Some(Role::Guest) && has_choice, "Suggest a game", Request::OpenGamePicker),
        (
            controller.can_hand_over(snapshot) && !is_handing_over,
            "Hand the party over",
            Request::OpenPartyDialog(PartyDialog::Successors),
        ),
        (is_handing_over, "Keep hosting", Request::Do(Action::KeepHosting)),
        (dialogs::can_take_over(snapshot), "Carry on as host", Request::Do(Action::TakeOver)),
        (
            has_bot,
            if snapshot.bot_playing { "Take over from the bot" } else { "Let a bot play" },
            Request::Do(Action::SetBot(!snapshot.bot_playing)),
        ),
        (
            world.is_some() && snapshot.slot == Some(partyline_net::Slot::HOST),
            "Save",
            Request::Do(Action::Save),
        ),
        (
            role.is_some(),
            if ends_the_session { "Leave and end the session" } else { "Leave" },
            Request::Do(Action::Leave),
        ),
        (role.is_none(), "Quit Partyline", Request::Do(Action::Quit)),
    ];

    let tools = [
        (snapshot.slot.is_some() && snapshot.is_multiplayer(), "Chat", Request::OpenChat),
        (true, "Save a bug report", Request::Do(Action::BugReport)),
        (role.is_some(), "Seats and characters", Request::Show(Tab::Lobby)),
        (role.is_some(), "Join another session", Request::OpenBrowser { observing: false }),
        (true, "Change the settings", Request::Show(Tab::Settings)),
    ];

    let mut is_done = false;
    let escaped = dialog(context, "Menu", 680.0, |ui| {
        if is_playing {
            muted(
                ui,
                if snapshot.paused {
                    "The game is paused."
                } else {
                    "The game goes on while this is open."
                },
            );
        }

        ui.columns_const(|[left, right]| {
            is_done =
                focus_by_default(wide_button(left, if is_playing { "Resume" } else { "Close" }))
                    .clicked();
            for (ui, entries) in [(left, Vec::from(session)), (right, Vec::from(tools))] {
                for (_, text, request) in entries.into_iter().filter(|(applies, ..)| *applies) {
                    if wide_button(ui, text).clicked() {
                        screen.requests.push(request);
                        is_done = true;
                    }
                }
            }
        });
    });
    is_done || escaped
}
