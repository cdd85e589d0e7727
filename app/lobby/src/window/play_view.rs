//! What a game gives the window.

use egui::{Painter, Rect, Ui};
use partyline_net::{CharacterId, Event, Session, Snapshot};

use crate::pad::PadAction;

/// A game's own picture and controls.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait PlayView {
    /// Draws the game into `ui`. Read the keyboard only if `has_input`.
    fn show(&mut self, ui: &mut Ui, session: &Session, snapshot: &Snapshot, has_input: bool);

    /// The game is not on screen, so whatever was held is let go.
    fn hidden(&mut self, session: &Session) {}

    /// Hears each event.
    fn on_event(&mut self, event: &Event) {}

    /// Closes whatever the game has open, and says whether there was anything. If not, Escape
    /// opens the menu.
    fn go_back(&mut self, session: &Session, snapshot: &Snapshot) -> bool {
        false
    }

    /// Whether [`go_back`](Self::go_back) would close what was last drawn, for the bar at the bottom.
    fn can_go_back(&self) -> bool {
        false
    }

    /// The keys of the game and what they do, for the bar at the bottom.
    fn hints(&self) -> &[(&str, &str)] {
        &[]
    }

    /// The key that opens the chat. The game does not see it.
    fn chat_key(&self) -> egui::Key {
        egui::Key::F9
    }

    /// The game's keys that a pad's buttons press. The left stick presses the arrows.
    fn pad_actions(&self) -> &[PadAction] {
        &[]
    }

    /// Those of them that matter now, and what they do, for the bar at the bottom.
    fn pad_hints(&self) -> &[(egui::Key, &str)] {
        &[]
    }

    /// A part of the picture that notices and chat may cover, as it was last drawn. With none, the
    /// latest goes in the bar at the bottom.
    fn notice_area(&self) -> Option<Rect> {
        None
    }

    /// Paints a character, for the lobby. By default it is a plain figure.
    fn portrait(&self, painter: &Painter, rect: Rect, character: CharacterId) {
        let size = rect.size().min_elem();
        let colour = partyline_inspector::view::theme::MUTED;
        let painter = painter.with_clip_rect(rect);
        painter.circle_filled(rect.center() - egui::vec2(0.0, 0.12 * size), 0.18 * size, colour);
        painter.circle_filled(rect.center() + egui::vec2(0.0, 0.5 * size), 0.38 * size, colour);
    }

    /// Paints the game's picture, for the home screen and the party's.
    fn cover(&self, painter: &Painter, rect: Rect) {}
}
