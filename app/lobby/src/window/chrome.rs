//! The top bar: the tabs, the menu's button and the session's state.

use std::path::Path;

use egui::{
    Align, Align2, Frame, Id, Key, Layout, Margin, Modifiers, Panel, Rect, RichText, Role, Sense,
    Ui, UiBuilder, WidgetInfo, vec2,
};
use partyline_inspector::{
    model::units,
    view::{
        Device,
        theme::{self, BODY, CONTROL_HEIGHT, GRID, LEAD},
        widgets::{self, width_of},
    },
};
use partyline_net::{Snapshot, State, people::Standing};

use partyline_client::Button;

use super::{Request, Screen, hints::Situation};
use crate::pad::{Shown, glyphs::Glyph};

pub(super) const HEIGHT: f32 = 56.0;
/// In a narrower bar the session's state needs the room.
const WIDTH_FOR_THE_NAME: f32 = 1150.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tab {
    Lobby,
    Play,
    Inspector,
    Friends,
    Console,
    Settings,
}

const TABS: [(Tab, Key); 6] = [
    (Tab::Lobby, Key::F1),
    (Tab::Play, Key::F2),
    (Tab::Inspector, Key::F3),
    (Tab::Friends, Key::F4),
    (Tab::Console, Key::F5),
    (Tab::Settings, Key::F6),
];

pub(super) fn read_tab_keys(ui: &mut Ui, current: Tab, screen: &mut Screen) {
    let neighbour = |step: usize| TABS[(current as usize + step) % TABS.len()].0;
    for (tab, key) in TABS
        .into_iter()
        .chain([(neighbour(1), Key::PageDown), (neighbour(TABS.len() - 1), Key::PageUp)])
    {
        if ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)) {
            screen.requests.push(Request::Show(tab));
        }
    }
}

/// The parts of the session's state, each with how much it matters.
fn summary(snapshot: &Snapshot) -> Vec<(u8, String)> {
    let mut parts = Vec::new();
    if snapshot.saving {
        parts.push((2, "Saving".to_owned()));
    }
    parts.extend(match &snapshot.online.emulation[..] {
        [] => None,
        [only] if let Some(preset) = only.preset() => Some((4, format!("Emulated: {preset}"))),
        _ => Some((4, "Emulated".into())),
    });

    let state = match (snapshot.state, snapshot.role) {
        (State::Idle, None) => "Not in a session".into(),
        (State::Idle, Some(_)) => if snapshot.paused { "Solo, paused" } else { "Solo" }.into(),
        (State::Connected, Some(partyline_net::Role::Observer)) => "Observing".into(),
        (state, _) => format!("{state:?}"),
    };
    parts.push((5, state));

    if let Some(lobby) = snapshot.lobby.as_ref().filter(|_| is_online(snapshot)) {
        parts.push((1, format!("{}/{}", lobby.players.len(), lobby.max_players)));
        if !lobby.observers.is_empty() {
            parts.push((0, units::count(lobby.observers.len() as u64, "observer")));
        }

        parts.extend(
            snapshot.slot.and_then(|slot| snapshot.ping_ms(slot)).map(|ms| (3, format!("{ms} ms"))),
        );
        let path = snapshot.slot.and_then(|slot| snapshot.path(slot));
        parts.extend(
            path.filter(|path| *path != partyline_net::Path::Lan).map(|path| (2, path.to_string())),
        );
    }
    parts
}

fn is_online(snapshot: &Snapshot) -> bool {
    matches!(snapshot.state, State::Hosting | State::Connected)
}

/// From right to left, with as many parts as fit. A capture that is being read is named instead.
fn show_state(ui: &mut Ui, snapshot: &Snapshot, capture: Option<&Path>) {
    let mut parts = summary(snapshot);
    let room = ui.available_width() - 3.0 * GRID;
    if let Some(name) = capture.and_then(Path::file_name) {
        let name = partyline_net::Text::new(name.to_string_lossy());
        ui.allocate_ui(vec2(ui.available_width(), ui.available_height()), |ui| {
            ui.add(egui::Label::new(RichText::new(name.as_str()).color(theme::ACCENT)).truncate())
        });
        return;
    }

    let line = |parts: &[(u8, String)]| {
        Vec::from_iter(parts.iter().map(|(_, text)| text.as_str())).join(" · ")
    };
    for weight in 0..5 {
        if width_of(ui.painter(), &line(&parts)) > room {
            parts.retain(|(other, _)| *other > weight);
        }
    }

    ui.allocate_ui(vec2(room.max(0.0), ui.available_height()), |ui| {
        ui.add(egui::Label::new(line(&parts)).truncate())
    });
    widgets::dot(ui, if is_online(snapshot) { theme::GOOD } else { theme::HOVERED });
}

/// Its room is always kept, so that no tab moves away from under a finger.
fn show_sign(ui: &mut Ui, button: Button, applies: bool) {
    let glyph = Glyph::Button(button);
    let family = Shown::of(ui.ctx()).family;
    let (_, rect) = ui.allocate_space(vec2(glyph.width(ui.painter(), family), CONTROL_HEIGHT));
    if applies && Device::of(ui.ctx()) == Device::Pad {
        glyph.paint(ui.painter(), rect.left_center(), family);
    }
}

/// Returns whether it was chosen.
fn show_tab(ui: &mut Ui, name: &str, is_current: bool) -> bool {
    let width = width_of(ui.painter(), name);
    let (rect, response) =
        ui.allocate_exact_size(vec2(width + 2.0 * GRID, CONTROL_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_current, name));

    let colour = if is_current || response.hovered() { theme::TEXT } else { theme::MUTED };
    widgets::text_in(ui.painter(), rect, Align2::CENTER_CENTER, name, BODY, colour);
    if is_current {
        let line =
            Rect::from_center_size(rect.center_bottom() + vec2(0.0, 3.0), vec2(width + GRID, 3.0));
        ui.painter().rect_filled(line, 1, theme::ACCENT);
    }
    response.clicked()
}

pub(super) fn top_bar(
    ui: &mut Ui,
    current: Tab,
    situation: Situation,
    capture: Option<&Path>,
    screen: &mut Screen,
) {
    let frame = Frame::new().fill(theme::SURFACE).inner_margin(Margin::symmetric(16, 0));
    let has_tabs = situation.allows_changing_tabs();
    let online = &screen.snapshot.online;
    let waiting = online.invitations.len()
        + online.people.iter().filter(|person| person.standing == Standing::Asking).count();

    Panel::top("tabs")
        .frame(frame)
        .exact_size(HEIGHT)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                if ui.available_width() > WIDTH_FOR_THE_NAME {
                    ui.label(RichText::new("Partyline").size(LEAD).color(theme::ACCENT));
                    ui.add_space(GRID);
                }

                show_sign(ui, Button::LeftShoulder, has_tabs);
                for (tab, _) in TABS {
                    let name = if tab == Tab::Friends && waiting > 0 {
                        format!("Friends ({waiting})")
                    } else {
                        format!("{tab:?}")
                    };
                    let is_chosen = ui
                        .scope_builder(
                            UiBuilder::new().scope_id(Id::unique(("tab", tab as u8))),
                            |ui| show_tab(ui, &name, tab == current),
                        )
                        .inner;
                    if is_chosen {
                        screen.requests.push(Request::Show(tab));
                    }
                }

                show_sign(ui, Button::RightShoulder, has_tabs);
                // Its own id, since what comes before it depends on the width.
                let right = UiBuilder::new()
                    .scope_id(Id::unique("state"))
                    .layout(Layout::right_to_left(Align::Center));

                ui.scope_builder(right, |ui| {
                    if widgets::button(ui, "Menu").clicked() {
                        screen.requests.push(Request::OpenMenu);
                    }
                    show_sign(
                        ui,
                        Button::Start,
                        !matches!(situation, Situation::Keyboard | Situation::Binding),
                    );

                    ui.add_space(GRID);
                    show_state(ui, screen.snapshot, capture);
                });
            });
        });
}
