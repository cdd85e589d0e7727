//! The play tab: the game, with the inspector beside it or a few figures over it.

use egui::{EventFilter, Frame, Key, Modifiers, Panel, Role as WidgetRole, Sense, Ui, WidgetInfo};
use partyline_inspector::view::{
    Device, Inspector,
    theme::{self, GRID},
    widgets::{self, focus_by_default},
};

use super::{PlayView, Request, Screen, chrome::Tab, focus};

pub(super) fn show(
    ui: &mut Ui,
    screen: &mut Screen,
    view: &mut dyn PlayView,
    inspector: &mut Inspector,
    has_input: bool,
) {
    let Screen { snapshot, controller, .. } = *screen;
    let pressed = |ui: &mut Ui, key| {
        has_input && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
    };

    let missing = match (&snapshot.world, snapshot.role) {
        (None, Some(_)) if snapshot.lobby.as_ref().is_some_and(|lobby| lobby.game.is_none()) => {
            Some(("The party has no game yet", "The host chooses one in the Lobby tab."))
        }
        (None, Some(_)) if snapshot.slot.is_some() => Some((
            "You are not in this game",
            "The Lobby tab says why. You can chat there, and suggest another.",
        )),
        (Some(_), _) if controller.runs_another_game(snapshot) => Some((
            "This game has a window of its own",
            "The Lobby tab shows who is playing, and the Inspector its traffic.",
        )),
        (None, Some(_)) => Some((
            "This is another game",
            "It cannot be drawn here, but the inspector shows all its traffic.",
        )),
        (None, None) => Some(("No game is running", "Host, join or play solo from the Lobby tab.")),
        (Some(world), _) => (!world.is_playing())
            .then_some(("The game has not started", "The host starts it from the Lobby tab.")),
    };

    if let Some((title, advice)) = missing {
        widgets::empty_state(ui, title, advice);
        let is_asked = ui
            .vertical_centered(|ui| focus_by_default(widgets::button(ui, "Go to the lobby")))
            .inner
            .clicked();
        if is_asked || pressed(ui, Key::Escape) {
            screen.requests.push(Request::Show(Tab::Lobby));
        }
        return;
    }

    if snapshot.slot.is_some() && !ui.ctx().text_edit_focused() && pressed(ui, view.chat_key()) {
        screen.requests.push(Request::OpenChat);
    }
    if pressed(ui, Key::F7) {
        screen.requests.push(screen.changing(|preferences| preferences.inspector_panel ^= true));
    }

    if controller.profile().preferences().inspector_panel {
        let frame = Frame::new().fill(theme::SURFACE).inner_margin(2.0 * GRID);
        Panel::right("inspector panel")
            .frame(frame)
            .exact_size(416.0)
            .resizable(false)
            .show(ui, |ui| inspector.show_panel(ui, controller.model()));
    }

    // On a pad, B only goes back: the menu has a button of its own.
    let opens_menu = pressed(ui, Key::Escape)
        && !view.go_back(controller.session(), snapshot)
        && Device::of(ui.ctx()) != Device::Pad;
    if opens_menu {
        screen.requests.push(Request::OpenMenu);
    }

    let picture = ui.available_rect_before_wrap();
    widgets::area(ui, picture, |ui| {
        ui.shrink_clip_rect(picture);
        view.show(ui, controller.session(), snapshot, has_input);
        if controller.profile().preferences().overlay
            && !controller.profile().preferences().inspector_panel
        {
            Inspector::show_overlay(ui, picture, controller.model());
        }
    });

    if has_input {
        hold_keys(ui, picture);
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
