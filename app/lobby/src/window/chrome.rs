//! The top bar: the tabs, the menu's button and the session's state.

use egui::{
    Align, Align2, Frame, Key, Layout, Margin, Modifiers, Panel, Rect, RichText, Role, Sense, Ui,
    WidgetInfo, vec2,
};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets,
};
use partyline_net::{Snapshot, State, people::Standing};

use super::{Request, Screen};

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

fn summary(snapshot: &Snapshot) -> String {
    let mut parts = Vec::new();
    parts.extend(snapshot.saving.then(|| "Saving".to_owned()));
    parts.extend(match &snapshot.online.emulation[..] {
        [] => None,
        [only] if let Some(preset) = only.preset() => Some(format!("Emulated: {preset}")),
        _ => Some("Emulated".into()),
    });
    parts.push(match (snapshot.state, snapshot.role) {
        (State::Idle, None) => "Not in a session".into(),
        (State::Idle, Some(_)) => if snapshot.paused { "Solo, paused" } else { "Solo" }.into(),
        (State::Connected, Some(partyline_net::Role::Observer)) => "Observing".into(),
        (state, _) => format!("{state:?}"),
    });
    if let Some(lobby) = snapshot
        .lobby
        .as_ref()
        .filter(|_| matches!(snapshot.state, State::Hosting | State::Connected))
    {
        parts.push(format!("{}/{}", lobby.players.len(), lobby.max_players));
        parts.extend(match lobby.observers.len() {
            0 => None,
            1 => Some("1 observer".into()),
            count => Some(format!("{count} observers")),
        });
        parts.extend(
            snapshot.slot.and_then(|slot| snapshot.ping_ms(slot)).map(|ms| format!("{ms} ms")),
        );
    }
    parts.join(" · ")
}

pub(super) fn top_bar(ui: &mut Ui, current: Tab, screen: &mut Screen) {
    let frame = Frame::new().fill(theme::SURFACE).inner_margin(Margin::symmetric(16, 0));
    Panel::top("tabs")
        .frame(frame)
        .exact_size(56.0)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.label(RichText::new("Partyline").size(LEAD).color(theme::ACCENT));
                ui.add_space(2.0 * GRID);
                for (tab, _) in TABS {
                    let online = &screen.snapshot.online;
                    let waiting = online.invitations.len()
                        + online
                            .people
                            .iter()
                            .filter(|person| person.standing == Standing::Asking)
                            .count();
                    let name = if tab == Tab::Friends && waiting > 0 {
                        format!("Friends ({waiting})")
                    } else {
                        format!("{tab:?}")
                    };
                    let width = ui
                        .painter()
                        .layout_no_wrap(name.clone(), theme::font(BODY), theme::TEXT)
                        .size()
                        .x;
                    let (rect, response) =
                        ui.allocate_exact_size(vec2(width + 3.0 * GRID, 44.0), Sense::click());
                    response.widget_info(|| {
                        WidgetInfo::selected(Role::Tab, true, tab == current, &name)
                    });
                    let colour = if tab == current || response.hovered() {
                        theme::TEXT
                    } else {
                        theme::MUTED
                    };
                    ui.painter().text(
                        rect.center(),
                        Align2::CENTER_CENTER,
                        name,
                        theme::font(BODY),
                        colour,
                    );
                    if tab == current {
                        ui.painter().rect_filled(
                            Rect::from_center_size(
                                rect.center_bottom() + vec2(0.0, 3.0),
                                vec2(width + GRID, 3.0),
                            ),
                            1,
                            theme::ACCENT,
                        );
                    }
                    if response.clicked() {
                        screen.requests.push(Request::Show(tab));
                    }
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    screen
                        .requests
                        .extend(widgets::button(ui, "Menu").clicked().then_some(Request::OpenMenu));
                    ui.add_space(GRID);
                    let room =
                        vec2((ui.available_width() - 3.0 * GRID).max(0.0), ui.available_height());
                    ui.allocate_ui(room, |ui| {
                        ui.add(egui::Label::new(summary(screen.snapshot)).truncate())
                    });
                    let is_online =
                        matches!(screen.snapshot.state, State::Hosting | State::Connected);
                    widgets::dot(ui, if is_online { theme::GOOD } else { theme::HOVERED });
                });
            });
        });
}
