//! What is around every screen: the tabs, the session's state, the keys, and passing notices.

use std::{collections::VecDeque, time::Duration};

use egui::{
    Align, Align2, Area, Context, Frame, Id, Key, Layout, Margin, Modifiers, Order, Panel, Rect,
    RichText, Role, Sense, Ui, WidgetInfo, vec2,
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
    (Tab::Friends, Key::F7),
    (Tab::Console, Key::F4),
    (Tab::Settings, Key::F5),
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
    parts.extend((!snapshot.online.emulation.is_empty()).then(|| "Emulated".into()));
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
                    ui.add(egui::Label::new(summary(screen.snapshot)).truncate());
                    let is_online =
                        matches!(screen.snapshot.state, State::Hosting | State::Connected);
                    widgets::dot(ui, if is_online { theme::GOOD } else { theme::HOVERED });
                });
            });
        });
}

/// Returns the part of the bar that is left free.
pub(super) fn hint_bar(
    ui: &mut Ui,
    tab: Tab,
    snapshot: &Snapshot,
    game_hints: &[(&str, &str)],
) -> Rect {
    let is_in_game =
        tab == Tab::Play && snapshot.world.as_ref().is_some_and(|world| world.is_playing());
    let hints = match is_in_game {
        true => [
            &[("Esc", "Menu"), ("F6", "Inspector")][..],
            if snapshot.slot.is_some() { game_hints } else { &[] },
        ]
        .concat(),
        false if tab == Tab::Inspector => {
            [partyline_inspector::view::HINTS, &[("Esc", "Back")]].concat()
        }
        false => {
            vec![
                ("Arrows, Tab", "Move"),
                ("Enter", "Choose"),
                ("Esc", "Back"),
                ("Page Up, Down", "Tabs"),
            ]
        }
    };
    let frame = Frame::new().fill(theme::SURFACE).inner_margin(Margin::symmetric(16, 0));
    Panel::bottom("hints")
        .frame(frame)
        .exact_size(36.0)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            let (painter, mut at) = (ui.painter(), ui.max_rect().left_center());
            for (key, what) in hints {
                let [key, what] =
                    [(key, theme::TEXT), (what, theme::MUTED)].map(|(text, colour)| {
                        painter.layout_no_wrap(text.into(), theme::font(BODY), colour)
                    });
                let cap =
                    Rect::from_min_size(at - vec2(0.0, 13.0), vec2(key.size().x + 12.0, 26.0));
                at.x = cap.right() + what.size().x + 2.5 * GRID;
                if at.x - 2.0 * GRID > ui.max_rect().right() {
                    break;
                }
                painter.rect_filled(cap, 5, theme::RAISED);
                painter.galley(cap.center() - key.size() / 2.0, key, theme::TEXT);
                painter.galley(
                    cap.right_center() + vec2(6.0, -what.size().y / 2.0),
                    what,
                    theme::MUTED,
                );
            }
            ui.max_rect().with_min_x(at.x)
        })
        .inner
}

/// Notices that pass by themselves. The console keeps them all.
#[derive(Default)]
pub(super) struct Toasts(VecDeque<(String, Option<f64>)>);

impl Toasts {
    const MOST: usize = 3;
    const SECONDS: f64 = 4.5;

    pub fn add(&mut self, text: String) {
        self.0.retain(|(other, _)| *other != text);
        self.0.truncate(Self::MOST - 1);
        self.0.push_front((text, None));
    }

    /// Outside the game the latest goes into `bar` if it fits, where it covers no control.
    pub fn show(&mut self, context: &Context, within: Rect, bar: Option<Rect>) {
        let now = context.input(|input| input.time);
        self.0.retain_mut(|(text, shown_at)| {
            now < *shown_at.get_or_insert(now) + Self::SECONDS + text.len().min(200) as f64 / 40.0
        });
        let Some((latest, _)) = self.0.front() else { return };
        context.request_repaint_after(Duration::from_millis(250));
        let width = context.fonts_mut(|fonts| {
            fonts.layout_no_wrap(latest.clone(), theme::font(BODY), theme::TEXT).size().x
        }) + 4.0 * GRID;
        let (pivot, at, width, padding, count) = match bar.filter(|bar| width <= bar.width()) {
            Some(bar) => (Align2::RIGHT_CENTER, bar.right_center(), width, GRID, 1),
            None => (
                Align2::CENTER_TOP,
                within.center_top() + vec2(0.0, 96.0),
                620.0,
                2.0 * GRID,
                if bar.is_some() { 1 } else { Self::MOST },
            ),
        };
        Area::new(Id::unique(("toasts", count)))
            .order(Order::Foreground)
            .interactable(false)
            .pivot(pivot)
            .fixed_pos(at)
            .show(context, |ui| {
                ui.set_width(width);
                ui.vertical_centered(|ui| {
                    for (text, _) in self.0.iter().take(count).rev() {
                        let galley = ui.painter().layout(
                            partyline_net::Text::cut(text, 320).to_string(),
                            theme::font(BODY),
                            theme::TEXT,
                            width - 3.0 * GRID,
                        );
                        let (rect, response) = ui.allocate_exact_size(
                            galley.size() + vec2(4.0 * GRID, padding),
                            Sense::hover(),
                        );
                        response.widget_info(|| WidgetInfo::labeled(Role::Status, true, text));
                        ui.painter().rect(
                            rect,
                            theme::RADIUS,
                            theme::RAISED,
                            (1.0, theme::ACCENT.gamma_multiply(0.7)),
                            egui::StrokeKind::Inside,
                        );
                        ui.painter().galley(
                            rect.center() - galley.size() / 2.0,
                            galley,
                            theme::TEXT,
                        );
                    }
                });
            });
    }
}
