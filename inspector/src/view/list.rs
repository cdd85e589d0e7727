//! A list of any length. Only the rows in view cost anything, and the keyboard takes it as one control.

use egui::{EventFilter, Key, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::theme;

pub(super) const ROW_HEIGHT: f32 = 27.0;
const BAR_WIDTH: f32 = 12.0;

#[derive(Default)]
pub(super) struct List {
    /// The first row in view. A float could not count ten million rows.
    top: usize,
    wheel: f32,
    pub selected: Option<usize>,
    /// The selected row that was last brought into view, and how many rows fitted then.
    revealed: Option<(usize, usize)>,
    /// Whether the view stays at the last row as rows are added.
    pub sticks_to_the_end: bool,
}

/// What the user did to a list on one frame.
#[derive(Default)]
pub(super) struct Touch {
    /// The selection moved to this row.
    pub moved_to: Option<usize>,
    /// This row was clicked, or Enter was pressed on it.
    pub picked: Option<usize>,
    /// The pointer is over the list, or it has the focus.
    pub is_attended: bool,
    pub has_scrolled: bool,
}

impl List {
    pub fn id(name: &str) -> egui::Id {
        egui::Id::unique(("list", name))
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    /// `paint` paints one row, and gives it in words.
    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        name: &str,
        count: usize,
        mut paint: impl FnMut(&egui::Painter, usize, Rect) -> String,
    ) -> Touch {
        let height = super::device::target_height(ui.ctx(), ROW_HEIGHT);
        let id = Self::id(name);
        let fits = ((rect.height() / height) as usize).max(1);
        let whole = ui.interact(rect, id, Sense::focusable_noninteractive());
        whole.widget_info(|| WidgetInfo::labeled(Role::List, true, name));
        let last_top = count.saturating_sub(fits);
        let before = self.selected;
        self.selected = self.selected.filter(|row| *row < count);
        let mut touch = Touch {
            is_attended: ui.rect_contains_pointer(rect) || whole.has_focus(),
            ..Touch::default()
        };
        if whole.has_focus() {
            self.read_keys(ui, id, count, &mut touch);
        }
        self.scroll(ui, rect, id, last_top, &mut touch);
        if self.sticks_to_the_end && !touch.has_scrolled {
            self.top = last_top;
        } else if let Some(row) = self.selected.filter(|row| self.revealed != Some((*row, fits))) {
            self.top = self.top.min(row).max((row + 1).saturating_sub(fits));
        }
        self.top = self.top.min(last_top);
        self.revealed = self.selected.filter(|_| !self.sticks_to_the_end).map(|row| (row, fits));

        let painter = ui.painter().with_clip_rect(rect.intersect(ui.clip_rect()));
        let width = rect.width() - if last_top > 0 { BAR_WIDTH } else { 0.0 };
        for (position, row) in (self.top..count).take(fits).enumerate() {
            let place = Rect::from_min_size(
                rect.min + vec2(0.0, position as f32 * height),
                vec2(width, height),
            );
            let response = ui.interact(place, id.with(position), Sense::CLICK);

            if response.clicked() {
                self.selected = Some(row);
                touch.picked = Some(row);
                whole.request_focus();
            }

            if self.selected == Some(row) || response.hovered() {
                painter.rect_filled(
                    place,
                    5,
                    if self.selected == Some(row) { theme::ACCENT_WASH } else { theme::RAISED },
                );
            }

            let words = paint(&painter, row, place.shrink2(vec2(6.0, 0.0)));
            response.widget_info(|| {
                WidgetInfo::selected(Role::Row, true, self.selected == Some(row), &words)
            });
        }

        if last_top > 0 {
            let scrolled = (self.top as f64 / last_top as f64) as f32;
            super::widgets::paint_scroll_handle(
                &painter,
                rect,
                fits as f32 / count as f32,
                scrolled,
            );
        }

        touch.moved_to = self.selected.filter(|_| self.selected != before);
        touch
    }

    fn read_keys(&mut self, ui: &Ui, id: egui::Id, count: usize, touch: &mut Touch) {
        let pressed =
            |key| ui.input(|input| if input.modifiers.shift { 0 } else { input.num_presses(key) });
        let up = pressed(Key::ArrowUp);
        let down = pressed(Key::ArrowDown);

        let Some(last) = count.checked_sub(1) else {
            return;
        };

        let row = self.selected.unwrap_or(self.top.min(last));
        // Past either end the arrows leave the list. Inside it they are used up, so that they move no focus.
        match (up > 0 && self.selected == Some(0), down > 0 && self.selected == Some(last)) {
            (true, _) => ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::Up)),
            (_, true) => ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::Down)),
            _ if up + down > 0 => ui.input_mut(|input| {
                for key in [Key::ArrowUp, Key::ArrowDown] {
                    input.consume_key(egui::Modifiers::NONE, key);
                }
            }),
            _ => {}
        }

        self.selected = match self.selected {
            _ if pressed(Key::Home) > 0 => Some(0),
            _ if pressed(Key::End) > 0 => Some(last),
            None => (up + down > 0).then_some(row),
            Some(_) => Some((row + down).saturating_sub(up).min(last)),
        };

        touch.picked = self.selected.filter(|_| pressed(Key::Enter) + pressed(Key::Space) > 0);
        ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(
                id,
                EventFilter { vertical_arrows: true, ..EventFilter::default() },
            );
        });
    }

    fn scroll(&mut self, ui: &Ui, rect: Rect, id: egui::Id, last_top: usize, touch: &mut Touch) {
        let before = self.top;
        let dragged = ui.interact(rect, id.with("drag"), Sense::DRAG).drag_delta().y;
        if ui.rect_contains_pointer(rect) {
            self.wheel -= (ui.input(|input| input.smooth_scroll_delta.y) + dragged)
                / super::device::target_height(ui.ctx(), ROW_HEIGHT);
            self.top = self.top.saturating_add_signed(self.wheel as isize).min(last_top);
            self.wheel = self.wheel.fract();
        }

        let bar = ui.interact(
            rect.with_min_x(rect.right() - BAR_WIDTH),
            id.with("bar"),
            Sense::CLICK | Sense::DRAG,
        );

        if let Some(pointer) = bar.interact_pointer_pos() {
            self.top = (f64::from(egui::remap_clamp(
                pointer.y,
                rect.top() + 14.0..=rect.bottom() - 14.0,
                0.0..=1.0,
            )) * last_top as f64) as usize;
        }
        touch.has_scrolled = self.top != before;
    }
}

/// Cuts a row into a first cell that takes what is left, and cells of these widths after it.
pub(super) fn cells<const N: usize>(row: Rect, widths: [f32; N]) -> (Rect, [Rect; N]) {
    let first = row.with_max_x((row.right() - widths.iter().sum::<f32>()).max(row.left()));
    let mut left = first.right();
    (
        first.with_max_x(first.right() - 4.0),
        widths.map(|width| {
            left += width;
            Rect::from_x_y_ranges(left - width..=left, row.y_range())
        }),
    )
}
