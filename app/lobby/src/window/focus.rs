//! The focus: something always has it, the arrows reach every control, and it has a ring.
//!
//! egui's own arrows look only within a 45° cone, which leaves some controls out of reach.

use egui::{
    Context, FocusDirection, Id, Key, LayerId, Modifiers, Order, Rangef, Rect, StrokeKind, Vec2,
    WidgetRect,
};
use partyline_inspector::view::{Device, theme};
use partyline_net::Role;

use super::{
    Page,
    chrome::{self, Tab},
};

const ARROWS: [(Key, Vec2); 4] = [
    (Key::ArrowUp, Vec2::UP),
    (Key::ArrowDown, Vec2::DOWN),
    (Key::ArrowLeft, Vec2::LEFT),
    (Key::ArrowRight, Vec2::RIGHT),
];
/// A screen gets this many frames to place the focus itself.
const FRAMES_FOR_A_DEFAULT: u8 = 3;
/// A page gets this many frames to scroll to the focus. After that, it has been scrolled away from it.
const FRAMES_TO_COME_INTO_VIEW: u8 = 4;

/// The game's picture holds the focus while it is played, and needs no ring.
pub(super) fn game_id() -> Id {
    Id::unique("game")
}

/// Whether the game, or a screen of its own, had the input on the last frame.
pub(super) fn is_in_the_game(context: &Context) -> bool {
    context.viewport(|viewport| viewport.prev_pass.widgets.contains(game_id()))
}

type Place = (Tab, Page, Option<Role>);

#[derive(Default)]
pub(super) struct Focus {
    place: Option<(Place, bool)>,
    last: Option<(Id, Rect)>,
    before_the_dialog: Option<Id>,
    frames_without: u8,
    frames_out_of_view: u8,
}

fn gap(a: Rangef, b: Rangef) -> f32 {
    (a.min - b.max).max(b.min - a.max).max(0.0)
}

/// Up and down go to the next row; left and right stay in the row for as long as there is one.
fn next(from: &WidgetRect, way: Vec2, controls: &[WidgetRect]) -> Option<Id> {
    let axes = |rect: Rect| {
        if way.x == 0.0 {
            (rect.y_range(), rect.x_range())
        } else {
            (rect.x_range(), rect.y_range())
        }
    };
    let (along, across) = axes(from.rect);
    let sign = way.x + way.y;
    let cost = |to: &WidgetRect| {
        let (to_along, to_across) = axes(to.rect);
        let ahead = if sign > 0.0 { to_along.min - along.max } else { along.min - to_along.max };
        let aside = gap(across.shrink(2.0), to_across);
        let drift = if way.x == 0.0 {
            0.5 * aside
        } else {
            4.0 * aside + if aside > 0.0 { 2000.0 } else { 0.0 }
        };

        // The top bar is reached by going up.
        let is_in_the_bar = |control: &WidgetRect| {
            control.interact_rect.is_positive() && control.interact_rect.bottom() <= chrome::HEIGHT
        };
        let is_in_reach = way.x == 0.0
            || (to.interact_rect.is_positive() && is_in_the_bar(to) == is_in_the_bar(from));
        (ahead > -4.0 && to.id != from.id && is_in_reach)
            .then(|| ahead + drift + 0.02 * (to_across.min - across.min).abs())
    };

    let costs = controls.iter().filter_map(|to| Some((cost(to)?, to.id)));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

fn is_out_of_view(control: &WidgetRect) -> bool {
    control.interact_rect.height() < (0.5 * control.rect.height()).min(2.0 * theme::GRID)
}

/// The control in view that is nearest to one that has scrolled away, on its own page if there is one.
fn nearest_in_view(gone: &WidgetRect, controls: &[WidgetRect]) -> Option<Id> {
    // What is left of its rectangle ends at the edge that it went over.
    let edge = gone.interact_rect;
    let is_beyond_the_edge = |rect: Rect| {
        if gone.rect.bottom() > edge.bottom() {
            rect.center().y > edge.bottom()
        } else {
            rect.center().y < edge.top()
        }
    };

    let is_whole = |to: &&WidgetRect| {
        to.layer_id == gone.layer_id && to.interact_rect.expand(1.0).contains_rect(to.rect)
    };
    let remoteness = |to: &&WidgetRect| {
        let is_aside = gap(to.rect.x_range(), gone.rect.x_range()) > 0.0;
        let distance = to.rect.distance_to_pos(gone.rect.center());
        (is_beyond_the_edge(to.rect), is_aside, distance as u32)
    };
    controls.iter().filter(is_whole).min_by_key(remoteness).map(|control| control.id)
}

impl Focus {
    /// A field that is being typed in scrolls back to its cursor by itself.
    fn has_scrolled_away(&self, context: &Context) -> bool {
        self.frames_out_of_view >= FRAMES_TO_COME_INTO_VIEW
            && match Device::of(context) {
                Device::Pad => true,
                Device::Keyboard => !context.text_edit_focused(),
                _ => false,
            }
    }

    pub fn begin(&mut self, context: &Context, place: Place, has_dialog: bool) {
        // A pointer can scroll the focus away. The first press after that only brings it back.
        if self.has_scrolled_away(context) {
            for key in [Key::Enter, Key::Space] {
                context.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            }
        }

        let before = self.place.replace((place, has_dialog));
        if before == self.place {
            return;
        }

        let last = self.last.take();
        let is_same_screen =
            before.is_some_and(|(before, _)| before == place) && place.0 != Tab::Play;
        let held = std::mem::replace(
            &mut self.before_the_dialog,
            last.map(|(id, _)| id).filter(|_| is_same_screen && has_dialog),
        );

        self.frames_without = 0;
        context.memory_mut(|memory| {
            if let Some(id) = memory.focused() {
                memory.surrender_focus(id);
            }
        });
        self.before_the_dialog = self.before_the_dialog.or(held.filter(|_| is_same_screen));
    }

    /// `keeps_arrows` says that the arrows are the keyboard's on the screen.
    pub fn end(&mut self, context: &Context, keeps_arrows: bool) {
        let (focused, modal) =
            context.memory_mut(|memory| (memory.focused(), memory.top_modal_layer()));
        let is_open = |widget: &&WidgetRect| {
            widget.enabled
                && widget.sense.is_focusable()
                && modal.is_none_or(|modal| widget.layer_id == modal)
        };
        let mut controls: Vec<WidgetRect> = context.viewport(|viewport| {
            viewport
                .this_pass
                .widgets
                .layers()
                .flat_map(|(_, widgets)| widgets)
                .filter(is_open)
                .copied()
                .collect()
        });

        controls.retain(|widget| widget.rect.is_positive());
        let current = controls.iter().find(|widget| Some(widget.id) == focused).copied();
        let has_dialog = modal.is_some() || self.place.is_some_and(|(_, has_dialog)| has_dialog);
        let restored = self
            .before_the_dialog
            .take_if(|_| !has_dialog)
            .filter(|id| controls.iter().any(|widget| widget.id == *id));
        let wanted = match current {
            _ if restored.is_some() => restored,
            Some(current) if current.id == game_id() || keeps_arrows => None,
            Some(current) if is_out_of_view(&current) && self.has_scrolled_away(context) => {
                nearest_in_view(&current, &controls)
                    .or_else(|| follow_arrows(context, &current, &mut controls))
            }
            Some(current) => follow_arrows(context, &current, &mut controls),
            None => self.replacement(context, focused.is_some() && !has_dialog, &controls),
        };

        // The keyboard on the screen keeps its field, and its Enter, wherever that field is.
        let stays_away = current.is_some_and(|now| {
            wanted.is_none()
                && !keeps_arrows
                && is_out_of_view(&now)
                && self.last.is_some_and(|(id, _)| id == now.id)
        });
        self.frames_out_of_view =
            if stays_away { self.frames_out_of_view.saturating_add(1) } else { 0 };

        if stays_away && self.frames_out_of_view <= FRAMES_TO_COME_INTO_VIEW {
            context.request_repaint();
        }

        if let Some(id) = wanted {
            context.memory_mut(|memory| memory.request_focus(id));
            context.request_repaint();
        }

        let Some(holder) = controls.iter().find(|widget| Some(widget.id) == wanted.or(focused))
        else {
            return;
        };

        self.last = Some((holder.id, holder.rect));
        self.frames_without = 0;

        // The ring would only distract someone who is pointing.
        if matches!(Device::of(context), Device::Keyboard | Device::Pad)
            && holder.id != game_id()
            && holder.interact_rect.is_positive()
        {
            let painter =
                context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("focus ring")));
            painter.rect_stroke(
                holder.interact_rect.expand(1.0),
                theme::RADIUS + 1,
                (3.0, theme::FOCUS),
                StrokeKind::Outside,
            );
        }
    }

    /// The control nearest to where the focus was. In play the game takes it back by itself.
    fn replacement(
        &mut self,
        context: &Context,
        has_vanished: bool,
        controls: &[WidgetRect],
    ) -> Option<Id> {
        self.frames_without = self.frames_without.saturating_add(1);
        let is_due = self.frames_without >= FRAMES_FOR_A_DEFAULT;
        if !is_due {
            context.request_repaint();
        }

        let is_playing = self.place.is_some_and(|((tab, ..), _)| tab == Tab::Play);
        let was = self
            .last
            .map(|(_, rect)| rect.center())
            .filter(|_| is_due || (has_vanished && !is_playing));
        let from = was.or(is_due.then(|| context.content_rect().center()))?;
        let nearest = controls.iter().min_by(|a, b| {
            a.rect.distance_sq_to_pos(from).total_cmp(&b.rect.distance_sq_to_pos(from))
        });
        nearest.map(|widget| widget.id)
    }
}

fn follow_arrows(
    context: &Context,
    current: &WidgetRect,
    controls: &mut Vec<WidgetRect>,
) -> Option<Id> {
    let is_pressed = |wanted: Key| {
        let is_it = |event: &egui::Event| {
            matches!(
                event,
                egui::Event::Key { key, pressed: true, modifiers, .. }
                    if (*key, *modifiers) == (wanted, Modifiers::NONE)
            )
        };
        context.input(|input| input.events.iter().any(is_it))
    };

    let (_, way) = ARROWS.into_iter().find(|(key, _)| is_pressed(*key))?;
    context.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    if way.y == 0.0 && context.text_edit_focused() && Device::of(context) != Device::Pad {
        return None;
    }

    controls.retain(|widget| widget.layer_id == current.layer_id);
    // A list takes up and down for its rows, so with nothing beside it, left leads up and right down.
    let is_a_list = way.y == 0.0 && !current.sense.senses_click();
    let is_beside = |id: &Id| {
        controls.iter().any(|widget| {
            widget.id == *id && widget.rect.y_range().intersects(current.rect.y_range())
        })
    };

    next(current, way, controls)
        .filter(|id| !is_a_list || is_beside(id))
        .or_else(|| next(current, way.yx(), controls).filter(|_| is_a_list))
}
