//! Notices that pass by themselves. The console keeps them all.

use std::collections::VecDeque;

use egui::{Align2, Area, Context, Id, Order, Rect, Role, Sense, WidgetInfo, vec2};
use partyline_inspector::view::theme::{self, BODY, GRID};

#[derive(Default)]
pub(super) struct Toasts(VecDeque<(String, Option<f64>)>);

impl Toasts {
    const MOST: usize = 3;
    const SECONDS: f64 = 4.5;

    pub fn add(&mut self, text: String) {
        self.add_until(text, None);
    }

    pub fn add_until(&mut self, text: String, ends: Option<f64>) {
        self.0.retain(|(other, _)| *other != text);
        self.0.truncate(Self::MOST - 1);
        self.0.push_front((text, ends));
    }

    /// Outside the game the latest goes into the bar of hints, where it covers no control. `bar` has
    /// where its free part begins.
    pub fn show(&mut self, context: &Context, within: Rect, bar: Option<(Rect, f32)>) {
        let now = context.input(|input| input.time);
        self.0.retain_mut(|(text, ends)| {
            now < *ends.get_or_insert(now + Self::SECONDS + text.len().min(200) as f64 / 40.0)
        });
        let Some(soonest) = self.0.iter().filter_map(|(_, ends)| *ends).reduce(f64::min) else {
            return;
        };
        context.request_repaint_after_secs((soonest - now) as f32 + 0.05);
        let (pivot, at, width, count) = match bar {
            Some((bar, _)) => {
                (Align2::RIGHT_BOTTOM, bar.right_bottom() - vec2(0.0, 2.0), bar.width(), 1)
            }
            None => (Align2::CENTER_TOP, within.center_top() + vec2(0.0, 96.0), 620.0, Self::MOST),
        };
        let area = Area::new(Id::unique(("toasts", count)))
            .order(Order::Tooltip)
            .interactable(false)
            .fade_in(false);
        area.pivot(pivot).fixed_pos(at).show(context, |ui| {
            ui.set_width(width);
            ui.with_layout(egui::Layout::top_down(pivot.x()), |ui| {
                for (text, _) in self.0.iter().take(count).rev() {
                    let words = partyline_net::Text::cut(text, 320).to_string();
                    let galley = ui.painter().layout(
                        words,
                        theme::font(BODY),
                        theme::TEXT,
                        width - 4.0 * GRID,
                    );
                    let mut size = galley.size() + vec2(4.0 * GRID, 14.0);
                    // It takes the whole bar rather than cut a hint in two.
                    size.x = if bar.is_some_and(|(bar, free)| size.x > bar.right() - free) {
                        width
                    } else {
                        size.x
                    };
                    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
                    response.widget_info(|| WidgetInfo::labeled(Role::Status, true, text));
                    ui.painter().rect(
                        rect,
                        theme::RADIUS,
                        theme::RAISED,
                        (1.0, theme::ACCENT.gamma_multiply(0.7)),
                        egui::StrokeKind::Inside,
                    );
                    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, theme::TEXT);
                }
            });
        });
    }
}
