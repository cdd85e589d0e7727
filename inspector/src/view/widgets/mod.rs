//! The controls that every screen is made of. Each has a label that a test or a screen reader can
//! find it by, and each takes keyboard focus.

mod covers;
mod dialog;
mod scrolling;

pub use covers::{cover, covers};
pub use dialog::{dialog, set_covered_height};
use egui::{
    Align, Align2, Button, Color32, Frame, Layout, Rect, Response, RichText, Role, Sense, Stroke,
    StrokeKind, TextEdit, Ui, WidgetInfo,
    text::{LayoutJob, TextWrapping},
    vec2,
};
pub use scrolling::{can_scroll, focus_by_default, keep_focus_in_view, scroll_by_keys};
pub(crate) use scrolling::{pages_scrolled, paint_scroll_handle};

use super::theme::{self, BODY, CONTROL_HEIGHT, GRID, RADIUS};

/// The frame of a card.
pub fn card() -> Frame {
    Frame::new().fill(theme::SURFACE).corner_radius(RADIUS + 4).inner_margin(2.0 * GRID)
}

/// A card that fills `rect`.
pub fn card_in<R>(ui: &mut Ui, rect: Rect, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.painter().rect_filled(rect, RADIUS + 4, theme::SURFACE);
    area(ui, rect.shrink(2.0 * GRID), content)
}

/// Lays `content` out from the top of `rect`.
pub fn area<R>(ui: &mut Ui, rect: Rect, content: impl FnOnce(&mut Ui) -> R) -> R {
    content(
        &mut ui
            .new_child(egui::UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Min))),
    )
}

/// Cuts a rectangle into a left part of this width and the rest, with a gutter between.
pub fn split_left(rect: Rect, width: f32) -> (Rect, Rect) {
    (rect.with_max_x(rect.left() + width), rect.with_min_x(rect.left() + width + 2.0 * GRID))
}

/// Cuts a rectangle into a top part of this height and the rest, with a gutter between.
pub fn split_top(rect: Rect, height: f32) -> (Rect, Rect) {
    (rect.with_max_y(rect.top() + height), rect.with_min_y(rect.top() + height + 2.0 * GRID))
}

/// A row as tall as a control, with its content centred on it.
pub fn row<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let layout = Layout::left_to_right(Align::Center).with_main_wrap(true);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), CONTROL_HEIGHT), layout, content).inner
}

/// A title.
pub fn heading(ui: &mut Ui, text: &str) -> Response {
    ui.add(egui::Label::new(RichText::new(text).size(theme::HEADING)).truncate())
}

/// A lesser title.
pub fn lead(ui: &mut Ui, text: &str) -> Response {
    ui.label(RichText::new(text).size(theme::LEAD))
}

/// Text that explains.
pub fn muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).color(theme::MUTED))
}

/// An ordinary button.
pub fn button(ui: &mut Ui, text: &str) -> Response {
    ui.add(
        Button::new(text)
            .wrap_mode(egui::TextWrapMode::Extend)
            .min_size(vec2(CONTROL_HEIGHT, CONTROL_HEIGHT)),
    )
}

/// A button as wide as its place.
pub fn wide_button(ui: &mut Ui, text: &str) -> Response {
    ui.vertical_centered_justified(|ui| button(ui, text)).inner
}

/// The one button of a screen that most people want.
pub fn primary(ui: &mut Ui, text: &str) -> Response {
    let size = vec2(12.0 * GRID, CONTROL_HEIGHT);
    ui.add(accented(ui, (egui::Atom::grow(), text, egui::Atom::grow())).min_size(size))
}

/// A button in the accent, unless it is disabled: a faded accent cannot be read.
pub fn accented<'a>(ui: &Ui, content: impl egui::IntoAtoms<'a>) -> Button<'a> {
    let mut content = content.into_atoms();
    if !ui.is_enabled() {
        return Button::new(content).gap(0.0);
    }
    content.map_texts(|text| text.color(theme::ON_ACCENT));
    Button::new(content).gap(0.0).fill(theme::ACCENT).stroke(Stroke::NONE)
}

/// One of several that can be selected, or a switch. Selection is an outline as well as a colour.
pub fn chip(ui: &mut Ui, selected: bool, text: &str) -> Response {
    wide_chip(ui, selected, text, CONTROL_HEIGHT)
}

/// A chip of at least this width.
pub fn wide_chip(ui: &mut Ui, selected: bool, text: &str, width: f32) -> Response {
    let chip = Button::new(text)
        .selected(selected)
        .wrap_mode(egui::TextWrapMode::Extend)
        .min_size(vec2(width, CONTROL_HEIGHT));
    ui.add(if selected { chip.stroke(Stroke::new(1.5, theme::ACCENT)) } else { chip })
}

/// A chip for each option. Returns whether the choice changed.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    value: &mut T,
    options: impl IntoIterator<Item = (T, impl AsRef<str>)>,
) -> bool {
    let mut changed = false;
    for (option, text) in options {
        if chip(ui, *value == option, text.as_ref()).clicked() {
            changed |= std::mem::replace(value, option) != *value;
        }
    }
    changed
}

/// A button that shows the chosen option, and goes on to the next. Returns whether it was pressed.
pub fn cycle<T: PartialEq>(
    ui: &mut Ui,
    value: &mut T,
    options: impl IntoIterator<Item = (T, String)>,
) -> bool {
    let mut options: Vec<_> = options.into_iter().collect();
    let chosen = options.iter().position(|(option, _)| option == value).unwrap_or(0);
    let is_pressed =
        options.get(chosen).is_some_and(|(_, text)| button(ui, &format!("{text} ›")).clicked());
    if is_pressed {
        *value = options.swap_remove((chosen + 1) % options.len()).0;
    }
    is_pressed
}

/// A button that shows only a sign. `label` names it for tests and screen readers, and on hover.
pub fn sign_button(ui: &mut Ui, sign: &str, label: &str) -> Response {
    let response = ui.add(
        Button::new(RichText::new(sign).size(theme::LEAD))
            .min_size(vec2(CONTROL_HEIGHT, CONTROL_HEIGHT)),
    );
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, label));
    response.on_hover_text(label)
}

/// A line with what something is on the left, and its value on the right.
pub fn fact(ui: &mut Ui, name: &str, value: &str) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {value}")));

    let width = ui
        .painter()
        .layout_no_wrap(value.into(), theme::font(BODY), theme::TEXT)
        .size()
        .x
        .min(rect.width() * 0.7);

    text_in(
        ui.painter(),
        rect.with_max_x(rect.right() - width - GRID),
        Align2::LEFT_CENTER,
        name,
        BODY,
        theme::MUTED,
    );

    text_in(
        ui.painter(),
        rect.with_min_x(rect.right() - width - 1.0),
        Align2::RIGHT_CENTER,
        value,
        BODY,
        theme::TEXT,
    );
}

/// A card of closely set text that scrolls.
pub(crate) fn notes_in(ui: &mut Ui, rect: Rect, name: &str, content: impl FnOnce(&mut Ui)) {
    card_in(ui, rect, |ui| {
        egui::ScrollArea::vertical().id_salt(name).auto_shrink(false).min_scrolled_height(0.0).show(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.y = 4.0;
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
                content(ui);
                scroll_by_keys(ui);
                keep_focus_in_view(ui);
            },
        )
    });
}

/// A title inside a card.
pub fn caption(ui: &mut Ui, text: &str) -> Response {
    ui.label(RichText::new(text).color(theme::ACCENT))
}

/// A switch with its label. Returns whether it was flipped.
pub fn switch(ui: &mut Ui, on: &mut bool, text: &str) -> bool {
    let width = ui.painter().layout_no_wrap(text.into(), theme::font(BODY), theme::TEXT).size().x
        + 8.0 * GRID;
    let (rect, response) = ui.allocate_exact_size(vec2(width, CONTROL_HEIGHT), Sense::click());
    *on ^= response.clicked();
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, *on, text));

    let track = Rect::from_min_size(rect.left_center() + vec2(4.0, -12.0), vec2(44.0, 24.0));
    ui.painter().rect_filled(track, 12, if *on { theme::ACCENT } else { theme::HOVERED });

    let knob = if *on {
        track.right_center() - vec2(12.0, 0.0)
    } else {
        track.left_center() + vec2(12.0, 0.0)
    };
    ui.painter().circle_filled(knob, 8.0, if *on { theme::ON_ACCENT } else { theme::MUTED });

    ui.painter().text(
        track.right_center() + vec2(GRID, 0.0),
        Align2::LEFT_CENTER,
        text,
        theme::font(BODY),
        theme::TEXT,
    );
    response.clicked()
}

/// A one-line text field. `label` names it for tests and screen readers.
pub fn field(ui: &mut Ui, label: &str, width: f32, edit: TextEdit) -> Response {
    let arrows_leave = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
    let response = ui.add_sized(
        [width, CONTROL_HEIGHT],
        edit.id_salt(label)
            .margin(vec2(12.0, 10.0))
            .align(Align2::LEFT_CENTER)
            .event_filter(arrows_leave),
    );

    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(label));
    response
}

/// Whether Enter was pressed in a text field. The field keeps the focus.
pub fn entered(field: &Response) -> bool {
    let entered =
        field.lost_focus() && field.ctx.input(|input| input.key_pressed(egui::Key::Enter));
    if entered {
        field.request_focus();
    }
    entered
}

/// A button that the caller paints on. It paints only the ground.
pub fn tile(ui: &mut Ui, id: egui::Id, rect: Rect, label: &str, selected: bool) -> Response {
    let response = ui.interact(rect, id, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, label));

    let fill = match (selected, response.hovered()) {
        (true, _) => theme::ACCENT_WASH,
        (false, true) => theme::HOVERED,
        (false, false) => theme::RAISED,
    };

    ui.painter().rect(
        rect,
        RADIUS,
        fill,
        if selected { Stroke::new(1.5, theme::ACCENT) } else { Stroke::NONE },
        StrokeKind::Inside,
    );
    response
}

/// Whether a row was chosen by key, or twice by pointer. One click only selects it.
pub fn opened(row: &Response) -> bool {
    (row.clicked() && !row.clicked_by(egui::PointerButton::Primary)) || row.double_clicked()
}

/// Paints one line of text in a rectangle, cut short if it does not fit.
pub fn text_in(
    painter: &egui::Painter,
    rect: Rect,
    align: Align2,
    text: &str,
    size: f32,
    colour: Color32,
) {
    let mut job = LayoutJob::simple_singleline(text.into(), theme::font(size), colour);
    job.wrap = TextWrapping::truncate_at_width(rect.width().max(1.0));
    let galley = painter.layout_job(job);
    painter.galley(align.align_size_within_rect(galley.size(), rect).min, galley, colour);
}

/// How wide a line of ordinary text is.
pub fn width_of(painter: &egui::Painter, text: &str) -> f32 {
    painter.layout_no_wrap(text.into(), theme::font(BODY), theme::TEXT).size().x
}

/// Gives painted text a label.
pub fn describe(ui: &Ui, rect: Rect, name: &str, words: &str) {
    ui.interact(rect, egui::Id::unique(("described", name)), Sense::hover())
        .widget_info(|| WidgetInfo::labeled(Role::Label, true, words));
}

/// A sign that something is being waited for. It turns in steps, since egui's own repaints without pause.
pub fn spinner(ui: &mut Ui) {
    const DOTS: usize = 8;
    let (rect, response) = ui.allocate_exact_size(vec2(28.0, 28.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::ProgressIndicator, true, "Waiting"));

    let first = (ui.input(|input| input.time) * DOTS as f64) as usize;
    for dot in 0..DOTS {
        let angle = ((first + dot) % DOTS) as f32 / DOTS as f32 * std::f32::consts::TAU;
        let colour = theme::ACCENT.gamma_multiply((dot + 1) as f32 / DOTS as f32);
        ui.painter().circle_filled(rect.center() + 10.0 * egui::Vec2::angled(angle), 2.5, colour);
    }
    ui.ctx().request_repaint_after_secs(1.0 / DOTS as f32);
}

/// A coloured dot that goes before a name.
pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(12.0, BODY), Sense::hover());
    ui.painter().circle_filled(rect.center(), 6.0, colour);
}

/// What a list shows while it has nothing: what is missing, and what to do.
pub fn empty_state(ui: &mut Ui, title: &str, advice: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 6.0 * GRID).clamp(0.0, 240.0));
        lead(ui, title);
        ui.allocate_ui(vec2(ui.available_width().min(560.0), 0.0), |ui| muted(ui, advice));
        ui.add_space(GRID);
    });
}
