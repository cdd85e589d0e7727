//! What every screen's text must pass. It is read from the shapes that were painted, in their order.

use egui::{Rect, Shape, epaint::ClippedShape};
use partyline_inspector::view::theme;

use super::deck::Deck;

/// Ink that is this close to other ink, or to a cover's edge, still reads.
const LEEWAY: f32 = 1.5;

struct Words {
    text: String,
    ink: Rect,
    clip: Rect,
    size: f32,
    is_shortened: bool,
    is_covered: bool,
}

impl Words {
    fn shown(&self) -> Rect {
        self.ink.intersect(self.clip).shrink(LEEWAY)
    }
}

fn collect(shape: &Shape, clip: Rect, screen: Rect, words: &mut Vec<Words>) {
    match shape {
        Shape::Vec(shapes) => {
            for shape in shapes {
                collect(shape, clip, screen, words);
            }
        }
        Shape::Text(text)
            if text.visual_bounding_rect().is_positive()
                && text.visual_bounding_rect().intersect(clip).shrink(LEEWAY).is_positive() =>
        {
            let sizes = text.galley.job.sections.iter().map(|section| section.format.font_id.size);
            let ink = text.visual_bounding_rect();
            let size = sizes.fold(f32::MAX, f32::min);

            words.push(Words {
                text: text.galley.text().into(),
                ink,
                clip,
                size,
                is_shortened: text.galley.elided,
                is_covered: false,
            });
        }
        Shape::Rect(fill) if fill.fill.a() > 128 => {
            let cover = fill.rect.intersect(clip);
            // What lies under a dialog's shade is not there to be read.
            if cover.area() > screen.area() / 3.0 && fill.fill.a() < 200 {
                words.retain(|words| !cover.intersects(words.shown()));
            }

            for words in words.iter_mut() {
                words.is_covered |= cover.intersect(words.shown()).is_positive();
            }
        }
        _ => {}
    }
}

impl Deck {
    /// `may_be_shortened` says which texts may end in an ellipsis.
    pub fn text_faults(&self, may_be_shortened: impl Fn(&str) -> bool) -> Vec<String> {
        let screen = self.window.ctx.content_rect().expand(1.0);
        let mut all = Vec::new();
        for ClippedShape { shape, clip_rect, .. } in &self.window.output().shapes {
            collect(shape, *clip_rect, screen, &mut all);
        }

        // The keyboard lies over the page by design.
        if self.shows("Key Shift") {
            all.retain(|words| !words.is_covered);
        }

        let mut faults = Vec::new();
        for (position, words @ Words { text, ink, clip, size, .. }) in all.iter().enumerate() {
            let shown = ink.intersect(*clip);
            let complaints = [
                (size * self.window.ctx.pixels_per_point() < theme::BODY, "is too small"),
                (!screen.contains_rect(shown) || shown.width() < ink.width() - 1.0, "is cut off"),
                (words.is_shortened && !may_be_shortened(text), "is shortened"),
                (words.is_covered, "is covered"),
            ];

            faults.extend(
                complaints
                    .iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, what)| format!("{text:?} {what}")),
            );

            let under = all[..position]
                .iter()
                .filter(|other| !other.is_covered && other.shown().intersects(words.shown()));
            faults.extend(under.map(|other| format!("{text:?} overlaps {:?}", other.text)));
        }
        faults
    }
}
