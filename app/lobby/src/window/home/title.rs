//! The title screen of a game that opens the lobby for itself.

use egui::{Align2, Id, RichText, Ui, vec2};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{area, focus_by_default, muted, split_left, text_in, tile},
};

use crate::window::{PlayView, Request, Screen};
use partyline_client::Action;

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, view: &dyn PlayView) {
    let game = screen.controller.session().game();

    let mut entries = vec![
        (
            "Host",
            "Open your world to your friends",
            Request::OpenHostForm { solo: false, game: None },
        ),
        ("Quick join", "Join the first session that has room", super::quick_join()),
        (
            "Browse sessions",
            "Pick one nearby, or use an invite or a code",
            Request::OpenBrowser { observing: false },
        ),
        (
            "Observe",
            "Watch a session and its traffic, with no seat",
            Request::OpenBrowser { observing: true },
        ),
        (
            "Play solo",
            "On your own. You can host it later",
            Request::OpenHostForm { solo: true, game: None },
        ),
    ];
    if game.has_bot() {
        entries.push((
            "Demo",
            "Four bots play while you watch the inspector",
            Request::Do(Action::Demo),
        ));
    }

    let (left, right) = split_left(ui.max_rect(), 456.0);
    view.cover(&ui.painter().with_clip_rect(right), right);
    area(ui, left.shrink2(vec2(GRID, 0.0)), |ui| {
        ui.add_space(((left.height() - 680.0) / 2.0).max(0.0));
        ui.add(
            egui::Label::new(
                RichText::new(game.manifest().game_name.as_str()).size(theme::DISPLAY),
            )
            .truncate(),
        );

        muted(ui, format!("Playing as {}", screen.controller.session().name()));
        ui.add_space(2.0 * GRID);

        let height = (ui.available_height() / entries.len() as f32 - GRID).clamp(44.0, 72.0);
        for (position, (title, detail, request)) in entries.into_iter().enumerate() {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
            let mut response = tile(ui, Id::unique(("home", title)), rect, title, false);
            let inner = rect.shrink2(vec2(2.0 * GRID, (height - 52.0).max(0.0) / 2.0));
            if position == 0 {
                ui.painter().rect_filled(rect, theme::RADIUS, theme::ACCENT);
            }

            // Going back lands on the entry that led away.
            if position == ui.data(|data| data.get_temp(Id::unique("home entry"))).unwrap_or(0) {
                response = focus_by_default(response);
            }

            let [strong, weak] =
                if position == 0 { [theme::ON_ACCENT; 2] } else { [theme::TEXT, theme::MUTED] };
            text_in(ui.painter(), inner, Align2::LEFT_TOP, title, LEAD, strong);
            text_in(ui.painter(), inner, Align2::LEFT_BOTTOM, detail, BODY, weak);

            if response.clicked() {
                ui.data_mut(|data| data.insert_temp(Id::unique("home entry"), position));
                screen.requests.push(request);
            }
        }
    });
}
