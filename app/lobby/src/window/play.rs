//! The play tab: the game, the inspector beside it, and the in-game menu.

use egui::{EventFilter, Frame, Key, Modifiers, Panel, Role as WidgetRole, Sense, Ui, WidgetInfo};
use partyline_inspector::view::{
    Inspector,
    theme::{self, GRID},
    widgets::{self, dialog, focus_by_default, muted, wide_button},
};
use partyline_net::Role;

use super::{PlayView, Request, Screen, Tab, focus};
use crate::Action;

#[derive(Default)]
pub(super) struct Play {
    pub menu_is_open: bool,
}

fn toggle_panel(screen: &Screen) -> Request {
    let mut preferences = Box::new(screen.controller.profile().preferences().clone());
    preferences.inspector_panel ^= true;
    Request::Do(Action::SetPreferences(preferences))
}

impl Play {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        view: &mut dyn PlayView,
        inspector: &mut Inspector,
        is_in_front: bool,
    ) {
        let Screen { snapshot, controller, .. } = *screen;
        let pressed = |ui: &mut Ui, key| {
            is_in_front && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
        };
        let missing = match (&snapshot.world, snapshot.role) {
            (Some(_), _) if controller.runs_another_game(snapshot) => Some((
                "This game has a window of its own",
                "The Lobby tab shows who is playing, and the Inspector its traffic.",
            )),
            (None, Some(_)) => Some((
                "This is another game",
                "It cannot be drawn here, but the inspector shows all its traffic.",
            )),
            (None, None) => {
                Some(("No game is running", "Host, join or play solo from the Lobby tab."))
            }
            (Some(world), _) => (!world.is_playing())
                .then_some(("The game has not started", "The host starts it from the Lobby tab.")),
        };
        if let Some((title, advice)) = missing {
            widgets::empty_state(ui, title, advice);
            let is_asked = ui
                .vertical_centered(|ui| focus_by_default(widgets::button(ui, "Go to the lobby")))
                .inner
                .clicked();
            screen.requests.extend(
                (is_asked || pressed(ui, Key::Escape)).then_some(Request::Show(Tab::Lobby)),
            );
            return self.menu_is_open = false;
        }
        if pressed(ui, Key::F6) {
            screen.requests.push(toggle_panel(screen));
        }
        if controller.profile().preferences().inspector_panel {
            let frame = Frame::new().fill(theme::SURFACE).inner_margin(2.0 * GRID);
            Panel::right("inspector panel")
                .frame(frame)
                .exact_size(416.0)
                .resizable(false)
                .show(ui, |ui| inspector.show_panel(ui, controller.model()));
        }
        let was_open = self.menu_is_open;
        if !was_open && pressed(ui, Key::Escape) && !view.go_back(controller.session(), snapshot) {
            self.menu_is_open = true;
        }
        let (picture, has_input) = (ui.available_rect_before_wrap(), is_in_front && !was_open);
        widgets::area(ui, picture, |ui| {
            ui.shrink_clip_rect(picture);
            view.show(ui, controller.session(), snapshot, has_input);
        });
        if has_input && !self.menu_is_open {
            hold_keys(ui, picture);
        }
        if was_open && is_in_front {
            self.show_menu(ui, screen);
        }
    }

    fn show_menu(&mut self, ui: &Ui, screen: &mut Screen) {
        let (role, bot_is_playing) = (screen.snapshot.role, screen.snapshot.bot_playing);
        let has_bot =
            screen.controller.session().game().has_bot() && screen.snapshot.slot.is_some();
        let shows_panel = screen.controller.profile().preferences().inspector_panel;
        let entries = [
            (
                role == Some(Role::Solo),
                "Host this game",
                Request::OpenHostForm { solo: false, game: None },
            ),
            (role == Some(Role::Host), "Invite people", Request::OpenInviting),
            (true, "Join another session", Request::OpenBrowser { observing: false }),
            (true, "Seats, characters and chat", Request::Show(Tab::Lobby)),
            (
                true,
                if shows_panel { "Hide the inspector" } else { "Show the inspector" },
                toggle_panel(screen),
            ),
            (
                has_bot,
                if bot_is_playing { "Take over from the bot" } else { "Let a bot play" },
                Request::Do(Action::SetBot(!bot_is_playing)),
            ),
            (matches!(role, Some(Role::Solo | Role::Host)), "Save", Request::Do(Action::Save)),
            (
                true,
                if role == Some(Role::Host) { "Leave and end the session" } else { "Leave" },
                Request::Do(Action::Leave),
            ),
        ];
        let mut is_done = false;
        let escaped = dialog(ui.ctx(), "Menu", 360.0, |ui| {
            muted(
                ui,
                if screen.snapshot.paused {
                    "The game is paused."
                } else {
                    "The game goes on while this is open."
                },
            );
            is_done = focus_by_default(wide_button(ui, "Resume")).clicked();
            for (_, text, request) in entries.into_iter().filter(|(applies, ..)| *applies) {
                if wide_button(ui, text).clicked() {
                    screen.requests.push(request);
                    is_done = true;
                }
            }
        });
        self.menu_is_open = !(is_done || escaped);
    }
}

/// While nothing of the game's own has the focus, its picture does, so that arrows and Space reach
/// the game and do not wander off to the tabs.
fn hold_keys(ui: &Ui, picture: egui::Rect) {
    let game = ui.interact(picture, focus::game_id(), Sense::focusable_noninteractive());
    game.widget_info(|| WidgetInfo::labeled(WidgetRole::Canvas, true, "Game"));
    focus_by_default(game);
    let keys =
        EventFilter { horizontal_arrows: true, vertical_arrows: true, escape: true, tab: false };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(focus::game_id(), keys));
}
