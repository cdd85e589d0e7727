//! The ground of a battle: the board, and the marks that show what a turn can do.

use egui::{Color32, Painter, Shape, Stroke};
use partyline_game::{
    combat::{BOARD, MOVE_CM, Skirmish},
    content::centre_of,
    heading::Point,
};
use partyline_inspector::view::theme;
use partyline_net::battle::{Mode, View};

use super::orders::Draft;
use crate::play::{
    Now,
    camera::Lens,
    pen::{noise, rgb, shade},
};

/// Grid and gauge battles have a stage of their own.
pub fn is_on_board(view: &View) -> bool {
    matches!(view.battle.mode, Mode::Grid | Mode::Gauge)
}

fn on_floor(view: &View, [x, y]: Point) -> [f32; 3] {
    [x, y, if is_on_board(view) { 0 } else { view.battle.state::<Skirmish>().height() }]
        .map(|cm| cm as f32)
}

pub fn paint_board(painter: &Painter, now: Now, view: &View, lens: Lens) {
    painter.rect_filled(now.rect, 0, rgb(0x141826));
    let is_grid = view.battle.mode == Mode::Grid;
    for tile in (0..BOARD[1]).flat_map(|row| (0..BOARD[0]).map(move |column| [column, row])) {
        let pen = lens.pen(painter, on_floor(view, centre_of(tile)));
        let edge = if is_grid { 48.0 } else { 51.0 };
        let light = 0.95
            + 0.06 * noise(tile, 0)
            + if is_grid && (tile[0] + tile[1]) % 2 == 0 { 0.12 } else { 0.0 };

        pen.block(
            [-edge, -edge, edge, edge],
            if is_grid { 6.0 } else { 0.0 },
            shade(rgb(0x565068), light),
        );

        if view.battle.state::<Skirmish>().rocks.contains(&tile) {
            pen.block([-40.0, -40.0, 40.0, 36.0], 14.0, rgb(0x2c2940));
            pen.block([-40.0, -4.0, 40.0, 56.0], 14.0, rgb(0x8d86a0));
        }
    }
}

pub(super) fn paint_marks(
    painter: &Painter,
    now: Now,
    view: &View,
    lens: Lens,
    draft: Option<Draft>,
) {
    let state = view.battle.state::<Skirmish>();
    let pen = |at| lens.pen(painter, on_floor(view, at));
    let Some((turn, fighter)) = view
        .battle
        .turn
        .filter(|turn| turn.is_choosing)
        .and_then(|turn| Some((turn, state.fighter(turn.unit)?)))
    else {
        return;
    };
    let pulse = 4.0 * (now.animation_seconds() * 5.0).sin();
    pen(fighter.at).glow([0.0, 0.0], 110.0, theme::ACCENT.gamma_multiply(0.55));
    pen(fighter.at).ring([50.0 + pulse, 22.0 + pulse / 2.0], theme::ACCENT);

    let Some(Draft { to, target, .. }) = draft else { return };
    let wash = Color32::from_white_alpha(26);
    match view.battle.mode {
        Mode::Grid => {
            for tile in state.tiles_in_range(turn.unit) {
                pen(centre_of(tile)).block([-46.0, -46.0, 46.0, 46.0], 6.0, wash);
            }
        }
        Mode::Free => {
            pen(fighter.at).oval([0.0, 0.0], [MOVE_CM as f32; 2], wash);
            pen(fighter.at).ring([MOVE_CM as f32; 2], Color32::from_white_alpha(90));
        }
        _ => {}
    }

    if to != fighter.at {
        let colour = if state.can_walk_to(turn.unit, to) { theme::TEXT } else { theme::DANGER };
        painter.extend(Shape::dashed_line(
            &[pen(fighter.at).origin, pen(to).origin],
            Stroke::new(2.5, colour),
            8.0,
            6.0,
        ));

        pen(to).ring([34.0, 15.0], colour);
        pen(to).oval([0.0, 0.0], [12.0, 5.0], colour);
    }

    if let Some(foe) = state.fighter(target) {
        // The notch is on the side that it faces, so the other side is its back.
        let [x, y] = foe.facing.times(100).map(|cm| cm as f32 / 100.0);
        let pen = pen(foe.at);
        pen.ring([62.0, 30.0], theme::DANGER);
        pen.limb([62.0 * x, -30.0 * y], [84.0 * x, -42.0 * y], 7.0, theme::DANGER);
    }
}
