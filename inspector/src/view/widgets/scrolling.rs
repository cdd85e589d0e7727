//! Where the focus starts, and scrolling without a pointer.

use egui::{Context, Id, Rect, Response, Ui, vec2};

use crate::view::theme::{self, GRID};

/// Takes the focus if nothing has it, so that the keyboard always has somewhere to start.
pub fn focus_by_default(response: Response) -> Response {
    let is_reachable = response.ctx.memory(|memory| {
        memory.focused().is_none() && memory.allows_interaction(response.layer_id)
    });
    if is_reachable && response.enabled() {
        response.request_focus();
    }
    response
}

/// Call it last in a scroll area: it scrolls to a widget there that the keyboard has moved to.
pub fn keep_focus_in_view(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
    // An area that has shrunk may have hidden the widget again.
    let shown = focused.as_ref().map(|response| (response.id, ui.clip_rect().height()));
    let is_news = ui
        .data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(ui.unique_id()), shown))
        != shown;

    // What has scrolled away lies under other controls, which are not this area's to show.
    let is_inside = |response: &Response| {
        let shows_elsewhere = response.interact_rect.is_positive()
            && !ui.clip_rect().intersects(response.interact_rect);
        response.layer_id == ui.layer_id()
            && ui.min_rect().expand(1.0).contains_rect(response.rect)
            && !shows_elsewhere
    };

    if let Some(response) = focused.filter(|response| is_news && is_inside(response)) {
        ui.scroll_to_rect(response.rect.expand(GRID), None);
    }
}

/// How often Shift and Up was pressed, less Shift and Down. The right stick presses those too.
pub(crate) fn pages_scrolled(ui: &Ui) -> f32 {
    let pass = ui.ctx().cumulative_pass_nr();
    ui.data_mut(|data| data.insert_temp(Id::unique("could scroll"), pass));
    let pressed =
        |key| f32::from(ui.input_mut(|input| input.consume_key(egui::Modifiers::SHIFT, key)));
    pressed(egui::Key::ArrowUp) - pressed(egui::Key::ArrowDown)
}

/// The handle of a scroll bar down the right of `rect`. Both shares run from 0 to 1.
pub(crate) fn paint_scroll_handle(
    painter: &egui::Painter,
    rect: Rect,
    in_view: f32,
    scrolled: f32,
) {
    let length = (rect.height() * in_view).max(28.0);
    let corner = egui::pos2(rect.right() - 4.0, rect.top() + (rect.height() - length) * scrolled);
    painter.rect_filled(
        Rect::from_min_size(corner, vec2(4.0, length)),
        2,
        theme::TEXT.gamma_multiply(0.3),
    );
}

/// Call it last in a scroll area that has nothing to focus: Shift with Up or Down then scrolls it.
pub fn scroll_by_keys(ui: &mut Ui) {
    if ui.min_rect().height() <= ui.clip_rect().height() + 1.0 {
        return;
    }
    let pages = pages_scrolled(ui);
    if pages != 0.0 {
        ui.scroll_with_delta(vec2(0.0, pages * ui.clip_rect().height() / 2.0));
    }
}

/// Whether those keys would have scrolled anything on the last frame.
pub fn can_scroll(context: &Context) -> bool {
    context
        .data(|data| data.get_temp::<u64>(Id::unique("could scroll")))
        .is_some_and(|pass| pass + 1 >= context.cumulative_pass_nr())
}
