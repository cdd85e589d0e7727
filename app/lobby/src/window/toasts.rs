//! Notices that pass by themselves. The console keeps them all.

use std::{collections::VecDeque, sync::Arc};

use egui::{
    Context, Galley, Id, Painter, Rect, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets,
};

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

    pub fn expire(&mut self, context: &Context) {
        let now = context.input(|input| input.time);
        self.0.retain_mut(|(text, ends)| {
            now < *ends.get_or_insert(now + Self::SECONDS + text.len().min(200) as f64 / 40.0)
        });
        if let Some(soonest) = self.0.iter().filter_map(|(_, ends)| *ends).reduce(f64::min) {
            context.request_repaint_after_secs((soonest - now) as f32 + 0.05);
        }
    }

    pub fn latest(&self) -> Option<&str> {
        self.0.front().map(|(text, _)| text.as_str())
    }

    /// Stacks the latest that fit from the top left of `area`, oldest first. The very latest always shows.
    pub fn show_in(&self, ui: &Ui, area: Rect) {
        let mut notices: Vec<_> =
            self.0.iter().map(|(text, _)| Notice::new(ui.painter(), text, area.width())).collect();
        while notices.len() > 1
            && notices.iter().map(|notice| notice.size().y + GRID).sum::<f32>() > area.height()
        {
            notices.pop();
        }

        let mut corner = area.min;
        for notice in notices.into_iter().rev() {
            let place = Rect::from_min_size(corner, notice.size());
            notice.paint(ui, ui.painter(), place);
            widgets::cover(ui.ctx(), place);
            corner.y = place.bottom() + GRID;
        }
    }
}

/// One that has been laid out.
pub(super) struct Notice(Arc<Galley>);

impl Notice {
    const MARGIN: Vec2 = vec2(1.5 * GRID, 6.0);

    pub fn new(painter: &Painter, text: &str, most_width: f32) -> Self {
        let words = partyline_net::Text::cut(text, 320).to_string();
        Self(painter.layout(
            words,
            theme::font(BODY),
            theme::TEXT,
            most_width - 2.0 * Self::MARGIN.x,
        ))
    }

    pub fn size(&self) -> Vec2 {
        self.0.size() + 2.0 * Self::MARGIN
    }

    pub fn paint(self, ui: &Ui, painter: &Painter, place: Rect) {
        ui.interact(place, Id::unique(("notice", self.0.text())), Sense::hover())
            .widget_info(|| WidgetInfo::labeled(Role::Status, true, self.0.text()));
        painter.rect(
            place,
            theme::RADIUS,
            theme::RAISED,
            (1.0, theme::ACCENT.gamma_multiply(0.7)),
            StrokeKind::Inside,
        );
        painter.galley(place.min + Self::MARGIN, self.0, theme::TEXT);
    }
}
