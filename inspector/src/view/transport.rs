//! The bar under every page, and the keys that do the same: pausing, playing, stepping and zooming.

pub use crate::Move;
use egui::{Key, Rect, Sense, StrokeKind, Ui, vec2};

use super::{
    Scene,
    axis::Scale,
    theme::{self, GRID},
    widgets::{area, button, chip, cycle, sign_button},
};

/// The inspector's keys but P, and what they do, for a bar of hints.
pub const HINTS: &[(&str, &str)] = &[
    ("W S", "Zoom"),
    ("A D", "Scrub"),
    ("Q E", "Step"),
    ("M", "Range"),
    ("I", "Detail"),
    ("N", "Emulator"),
    ("Z X", "Pan"),
];

const KEYS: [(Key, Move); 16] = [
    (Key::P, Move::Pause),
    (Key::K, Move::Play),
    (Key::W, Move::Zoom(0.5)),
    (Key::S, Move::Zoom(2.0)),
    (Key::Num0, Move::ShowAll),
    (Key::Z, Move::Pan(-0.2)),
    (Key::X, Move::Pan(0.2)),
    (Key::A, Move::Scrub(-0.01)),
    (Key::D, Move::Scrub(0.01)),
    (Key::Q, Move::Step(-1)),
    (Key::E, Move::Step(1)),
    (Key::R, Move::StepTurn(-1)),
    (Key::T, Move::StepTurn(1)),
    (Key::M, Move::Mark),
    (Key::I, Move::Detail),
    (Key::N, Move::NextPreset),
];

/// Makes the moves that are the same on every page, and returns the rest.
pub(super) fn show(ui: &mut Ui, rect: Rect, scene: &mut Scene, is_capture: bool) -> Vec<Move> {
    let mut moves = std::mem::take(&mut scene.axis.asked);
    if !ui.ctx().text_edit_focused() && ui.memory(|memory| memory.allows_interaction(ui.layer_id()))
    {
        moves.extend(
            KEYS.into_iter()
                .filter(|(key, _)| {
                    ui.input(|input| input.key_pressed(*key) && !input.modifiers.command)
                })
                .map(|(_, step)| step),
        );
    }

    area(ui, rect, |ui| {
        ui.horizontal_centered(|ui| {
            ui.spacing_mut().button_padding.x = 12.0;
            let axis = &mut *scene.axis;
            if is_capture {
                scene.closes_the_capture = chip(ui, true, "Close the capture").clicked();
            } else {
                if chip(ui, axis.is_live(), "Live").clicked() {
                    moves.push(Move::Pause);
                }
            }

            if chip(ui, axis.is_playing, "Replay").clicked() {
                moves.push(Move::Play);
            }
            cycle(
                ui,
                &mut axis.speed,
                [1.0, 2.0, 4.0, 16.0, 0.25, 0.5].map(|speed| (speed, format!("{speed}×"))),
            );

            let signs = [
                ("‹", "Step back", Move::Step(-1)),
                ("›", "Step on", Move::Step(1)),
                ("−", "Zoom out", Move::Zoom(2.0)),
                ("+", "Zoom in", Move::Zoom(0.5)),
            ];

            moves.extend(
                signs
                    .into_iter()
                    .filter(|(sign, label, _)| sign_button(ui, sign, label).clicked())
                    .map(|(.., step)| step),
            );

            if button(ui, "All").clicked() {
                moves.push(Move::ShowAll);
            }
            if chip(ui, axis.range.is_some(), "Range").clicked() {
                moves.push(Move::Mark);
            }
            overview(ui, ui.available_rect_before_wrap(), scene);
        })
    });

    let axis = &mut *scene.axis;
    let latest = scene.model.latest();
    let mut steps = Vec::new();
    for step in moves {
        ui.ctx().request_repaint();
        match step {
            Move::Pause if !is_capture && axis.is_live() => axis.pause(),
            Move::Pause if !is_capture => axis.go_live(),
            Move::Pause | Move::Play => {
                axis.is_playing ^= true;
                axis.cursor = axis.cursor.filter(|at| *at < latest);
            }
            Move::Zoom(factor) => axis.zoom(factor, None),
            Move::ShowAll => axis.show_all(),
            Move::Pan(share) => axis.pan(share),
            Move::Scrub(share) => axis.put_cursor(axis.now().saturating_add_signed(
                ((axis.shown().end - axis.shown().start) as f64 * share) as i64,
            )),
            Move::Mark => axis.mark(),
            Move::Step(_) | Move::StepTurn(_) | Move::Detail | Move::NextPreset => steps.push(step),
        }
    }
    steps
}

/// The whole trace, with its battles and the part that is shown. Dragging it pans.
fn overview(ui: &Ui, rect: Rect, scene: &mut Scene) {
    let model = scene.model;
    let shown = scene.axis.shown();
    let scale = Scale::new(rect, 0.0, 0..model.latest().max(shown.end));
    let painter = ui.painter();
    let track = rect.shrink2(vec2(0.0, 1.5 * GRID));
    painter.rect_filled(track, 4, theme::SURFACE);

    painter.rect_filled(
        scale.stretch(&(0..model.detail_from()), track),
        4,
        theme::BACKDROP.lerp_to_gamma(theme::SURFACE, 0.4),
    );

    let mut painted_to = f32::MIN;
    for battle in model.battles() {
        let band = scale.stretch(
            &(battle.began..battle.ended.unwrap_or(model.latest())),
            track.shrink2(vec2(0.0, 7.0)),
        );
        if band.right() > painted_to + 1.0 {
            painted_to = band.right();
            painter.rect_filled(band.expand2(vec2(0.5, 0.0)), 1, theme::DANGER.gamma_multiply(0.7));
        }
    }

    let bookmarks = model
        .marks()
        .iter()
        .filter(|(.., mark)| matches!(mark, partyline_net::trace::Mark::Bookmark(_)));
    for (at, ..) in bookmarks {
        painter.vline(scale.x(*at), track.y_range(), (2.0, theme::TEXT));
    }

    let window = scale.stretch(&shown, track.expand2(vec2(0.0, 4.0))).expand2(vec2(1.0, 0.0));
    painter.rect(
        window,
        4,
        theme::ACCENT.gamma_multiply(0.12),
        (1.5, theme::ACCENT),
        StrokeKind::Inside,
    );

    if let Some(pointer) = ui
        .interact(rect, egui::Id::unique("overview"), Sense::CLICK | Sense::DRAG)
        .interact_pointer_pos()
    {
        let span = shown.end - shown.start;
        let start = scale.at(rect.x_range().clamp(pointer.x)).saturating_sub(span / 2);
        scene.axis.show(start..start + span);
    }
}
