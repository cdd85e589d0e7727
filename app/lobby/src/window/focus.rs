//! Keyboard focus: it starts afresh on each screen, stays in view, and has a ring.

use egui::{Context, Event, Id, LayerId, Order, StrokeKind};
use partyline_inspector::view::theme;
use partyline_net::Role;

use super::{Page, Tab};

/// The game's picture holds the focus while it is played, and needs no ring.
pub(super) fn game_id() -> Id {
    Id::unique("game")
}

/// What is on screen: the tab, the page, the role, and whether a dialog or the menu is open.
type Place = (Tab, Page, Option<Role>, bool, bool);

#[derive(Default)]
pub(super) struct Focus {
    place: Option<Place>,
    /// The ring would only distract someone who is pointing.
    pointer_was_last: bool,
}

impl Focus {
    pub fn begin(&mut self, context: &Context, place: Place) {
        if self.place.replace(place) != Some(place) {
            context.memory_mut(|memory| {
                memory.focused().into_iter().for_each(|id| memory.surrender_focus(id))
            });
        }
        let device = |event: &Event| match event {
            Event::Key { pressed: true, .. } => Some(false),
            Event::PointerButton { .. } => Some(true),
            _ => None,
        };
        self.pointer_was_last = context
            .input(|input| input.events.iter().rev().find_map(device))
            .unwrap_or(self.pointer_was_last);
    }

    pub fn end(&self, context: &Context) {
        let focused = context.memory(|memory| memory.focused()).filter(|id| *id != game_id());
        let Some(response) = focused.and_then(|id| context.read_response(id)) else { return };
        if !self.pointer_was_last && response.interact_rect.is_positive() {
            let painter =
                context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("focus ring")));
            painter.rect_stroke(
                response.interact_rect.expand(1.0),
                theme::RADIUS + 1,
                (3.0, theme::FOCUS),
                StrokeKind::Outside,
            );
        }
    }
}
