//! The bar at the bottom: the hints, and the latest notice. That goes above them if it does not fit beside them.

use egui::{Align2, Frame, Id, LayerId, Margin, Order, Painter, Panel, Rect, Ui, vec2};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets::{self, text_in, width_of},
};

use super::{hints::Hint, toasts::Notice};
use crate::pad::{Family, Shown};

const HEIGHT: f32 = 40.0;
const GLYPH_GAP: f32 = 4.0;
/// What everyone knows, and so goes first where room is short.
const OBVIOUS: [&str; 4] = ["Scroll", "Move", "Choose", "Back"];

fn width(painter: &Painter, family: Family, (glyphs, what): &Hint) -> f32 {
    glyphs.iter().map(|glyph| glyph.width(painter, family) + GLYPH_GAP).sum::<f32>()
        + width_of(painter, what)
}

pub(super) fn show(ui: &mut Ui, hints: Vec<Hint>, notice: Option<&str>) {
    let notice = notice.map(|text| Notice::new(ui.painter(), text, 0.8 * ui.available_width()));
    let family = Shown::of(ui.ctx()).family;
    let hints_width: f32 =
        hints.iter().map(|hint| width(ui.painter(), family, hint) + 2.0 * GRID).sum();
    let spare = vec2(ui.available_width() - 5.0 * GRID - hints_width, HEIGHT);
    let is_above = |size: &egui::Vec2| size.x > spare.x || size.y > spare.y;
    let above = notice.as_ref().map(Notice::size).filter(is_above).map_or(0.0, |size| size.y + 4.0);
    let height = HEIGHT + above;
    let frame = Frame::new().fill(theme::SURFACE).inner_margin(Margin::symmetric(16, 0));
    Panel::bottom("hints")
        .frame(frame)
        .exact_size(height)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            // Above a dialog's shade, since all this is for the dialog too.
            let painter =
                ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("hints")));
            let (top, mut room) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + above);
            match notice {
                Some(notice) if above > 0.0 => {
                    let place = Align2::RIGHT_BOTTOM.align_size_within_rect(notice.size(), top);
                    notice.paint(ui, &painter, place);
                }
                Some(notice) => {
                    let place = Align2::RIGHT_CENTER.align_size_within_rect(notice.size(), room);
                    notice.paint(ui, &painter, place);
                    room.max.x = place.left() - GRID;
                }
                None => {}
            }
            paint_hints(ui, &painter, room, hints);
        });
}

fn paint_hints(ui: &Ui, painter: &Painter, room: Rect, mut hints: Vec<Hint>) {
    let family = Shown::of(ui.ctx()).family;
    let spare = |hints: &[Hint]| {
        room.width() - hints.iter().map(|hint| width(painter, family, hint) + GRID).sum::<f32>()
    };
    for word in OBVIOUS {
        if spare(&hints) < GRID * hints.len() as f32 {
            hints.retain(|(_, what)| *what != word);
        }
    }

    while spare(&hints) < 0.0 && hints.pop().is_some() {}
    let gap = GRID + (spare(&hints) / hints.len().max(1) as f32).min(1.5 * GRID);
    let mut at = room.left_center();
    let mut spoken = Vec::new();
    for (glyphs, what) in &hints {
        for glyph in glyphs {
            at.x += glyph.paint(painter, at, family) + GLYPH_GAP;
        }
        text_in(painter, room.with_min_x(at.x), Align2::LEFT_CENTER, what, BODY, theme::MUTED);
        at += vec2(width_of(painter, what) + gap, 0.0);
        let names: Vec<_> = glyphs.iter().map(|glyph| glyph.words(family)).collect();
        spoken.push(format!("{} {what}", names.join(" ")));
    }
    widgets::describe(ui, room, "hints", &format!("Hints: {}", spoken.join(", ")));
}
