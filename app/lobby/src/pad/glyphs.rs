//! The names and signs of buttons, sticks and keys.

use egui::{Align2, Painter, Pos2, Rect, Shape, Stroke, vec2};
use partyline_inspector::view::theme::{self, BODY};

use super::Family;
use partyline_client::Button;

pub(super) const HEIGHT: f32 = 28.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Glyph<'a> {
    Key(&'a str),
    Button(Button),
    /// Moving the stick with this letter.
    Stick(&'static str),
    Hold,
}

pub(crate) fn name(button: Button, family: Family) -> &'static str {
    let names = match family {
        Family::Deck => ["A", "B", "X", "Y", "L1", "R1", "L2", "R2", "L3", "R3", "View", "Menu"],
        Family::Xbox => ["A", "B", "X", "Y", "LB", "RB", "LT", "RT", "LS", "RS", "View", "Menu"],
        Family::PlayStation => [
            "Cross", "Circle", "Square", "Triangle", "L1", "R1", "L2", "R2", "L3", "R3", "Share",
            "Options",
        ],
        Family::Nintendo => ["B", "A", "Y", "X", "L", "R", "ZL", "ZR", "LS", "RS", "−", "+"],
    };

    names
        .into_iter()
        .chain(["Up", "Down", "Left", "Right"])
        .nth(button as usize)
        .unwrap_or_default()
}

impl<'a> Glyph<'a> {
    pub fn words(&self, family: Family) -> &'a str {
        match *self {
            Self::Key(words) | Self::Stick(words) => words,
            Self::Button(button) => name(button, family),
            Self::Hold => "hold",
        }
    }

    fn is_round(self, family: Family) -> bool {
        let has_a_sign = matches!(family, Family::Deck | Family::Xbox);
        matches!(self, Self::Stick(_) | Self::Button(Button::A | Button::B | Button::X | Button::Y))
            || (has_a_sign && matches!(self, Self::Button(Button::View | Button::Start)))
    }

    pub fn width(self, painter: &Painter, family: Family) -> f32 {
        let text = painter
            .layout_no_wrap(self.words(family).into(), theme::font(BODY), theme::TEXT)
            .size()
            .x;
        if self.is_round(family) {
            HEIGHT
        } else {
            text + if self == Self::Hold { 0.0 } else { 12.0 }
        }
    }

    /// Paints it to the right of `at`, and gives its width.
    pub fn paint(self, painter: &Painter, at: Pos2, family: Family) -> f32 {
        let rect = Align2::LEFT_CENTER.anchor_size(at, vec2(self.width(painter, family), HEIGHT));
        let centre = rect.center();
        let line = Stroke::new(2.0, theme::BACKDROP);
        let ink = match self {
            Self::Hold => theme::MUTED,
            Self::Key(_) => {
                painter.rect_filled(rect, 5, theme::HOVERED);
                theme::TEXT
            }
            Self::Stick(_) => {
                painter.circle_stroke(centre, HEIGHT / 2.0 - 1.0, (2.0, theme::TEXT));
                theme::TEXT
            }
            Self::Button(_) => {
                painter.rect_filled(
                    rect,
                    if self.is_round(family) { HEIGHT / 2.0 } else { 8.0 },
                    theme::TEXT,
                );
                theme::BACKDROP
            }
        };

        let square = |offset, size| {
            Shape::rect_stroke(
                Rect::from_center_size(centre + offset, size),
                0,
                line,
                egui::StrokeKind::Middle,
            )
        };

        let stroke = |from: [f32; 2], to: [f32; 2]| {
            Shape::line_segment([centre + from.into(), centre + to.into()], line)
        };
        painter.extend(match self.words(family) {
            _ if !matches!(self, Self::Button(_)) => Vec::new(),
            "Cross" => vec![stroke([-6.0, -6.0], [6.0, 6.0]), stroke([-6.0, 6.0], [6.0, -6.0])],
            "Circle" => vec![Shape::circle_stroke(centre, 7.0, line)],
            "Square" => vec![square(vec2(0.0, 0.0), vec2(12.0, 12.0))],
            "Triangle" => vec![Shape::closed_line(
                [[0.0, -8.0], [7.0, 5.0], [-7.0, 5.0]].map(|corner| centre + corner.into()).into(),
                line,
            )],
            "View" => [-2.5, 2.5].map(|shift| square(vec2(shift, shift), vec2(9.0, 7.0))).into(),
            "Menu" => [-5.0, 0.0, 5.0].map(|y| stroke([-7.0, y], [7.0, y])).into(),
            _ => Vec::new(),
        });

        if !self.is_round(family) || self.words(family).len() == 1 {
            painter.text(centre, Align2::CENTER_CENTER, self.words(family), theme::font(BODY), ink);
        }
        rect.width()
    }
}
