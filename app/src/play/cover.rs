//! The picture on the home screen.

use egui::{Color32, Mesh, Painter, Rect, pos2};
use partyline_game::{actors::Held, heading::Heading};
use partyline_net::CharacterId;

use super::{
    figures,
    pen::{DARK_WOOD, FLAME, Pen, WOOD, noise, rgb},
    props,
};

fn gradient(painter: &Painter, rect: Rect, top: Color32, bottom: Color32) {
    let mut mesh = Mesh::default();
    for (corner, colour) in [
        (rect.left_top(), top),
        (rect.right_top(), top),
        (rect.left_bottom(), bottom),
        (rect.right_bottom(), bottom),
    ] {
        mesh.colored_vertex(corner, colour);
    }

    mesh.indices.extend([0, 1, 2, 1, 2, 3]);
    painter.add(mesh);
}

pub fn paint(painter: &Painter, rect: Rect) {
    let pen =
        Pen { painter, origin: pos2(rect.center().x, rect.bottom()), scale: rect.height() / 900.0 };
    let horizon = pen.at([0.0, 330.0]).y;
    let half = rect.width() / 2.0 / pen.scale;
    gradient(painter, rect.with_max_y(horizon), rgb(0x121a38), rgb(0x9a5a6a));
    gradient(painter, rect.with_min_y(horizon), rgb(0x3a4a78), rgb(0x101a30));

    for index in 0..90 {
        let [across, up, size] = [1, 2, 3].map(|salt| noise([index, 0], salt));
        pen.disc(
            [(across * 2.0 - 1.0) * half, 480.0 + up * 420.0],
            1.0 + size * 1.6,
            Color32::from_white_alpha((60.0 + 160.0 * up) as u8),
        );

        pen.moved([(up * 2.0 - 1.0) * half, size * 320.0]).limb(
            [-22.0, 0.0],
            [22.0, 0.0],
            2.0,
            Color32::from_white_alpha(22),
        );
    }

    for (x, y, size) in [(-380.0, 318.0, 0.7), (-250.0, 296.0, 1.0), (-110.0, 322.0, 0.55)] {
        let boat = Pen { scale: pen.scale * size, ..pen.moved([x, y]) };
        boat.polygon(&[[-36.0, 12.0], [36.0, 12.0], [24.0, -4.0], [-26.0, -4.0]], rgb(0x161a2c));
        boat.polygon(&[[0.0, 14.0], [0.0, 74.0], [30.0, 16.0]], rgb(0xd8c8c0));
    }

    pen.polygon(
        &[[130.0, 200.0], [200.0, 400.0], [half + 10.0, 430.0], [half + 10.0, 150.0]],
        rgb(0x22243a),
    );

    pen.polygon(
        &[[190.0, 385.0], [204.0, 412.0], [half + 10.0, 442.0], [half + 10.0, 405.0]],
        rgb(0x35513f),
    );

    let tower = Pen { scale: pen.scale * 1.25, ..pen.moved([310.0, 426.0]) };
    let lamp = [0.0, props::LAMP_HEIGHT];
    let mut beam = Mesh::default();
    beam.colored_vertex(tower.at(lamp), FLAME.gamma_multiply(0.6));

    for spread in [-150.0, 70.0] {
        beam.colored_vertex(tower.at([-720.0, lamp[1] + spread]), Color32::TRANSPARENT);
    }

    beam.add_triangle(0, 1, 2);
    painter.add(beam);
    props::lighthouse(tower, true);
    tower.glow(lamp, 130.0, FLAME.gamma_multiply(0.75));

    for pile in 0..12u8 {
        pen.moved([60.0 - 110.0 * f32::from(pile), 0.0]).block(
            [-9.0, 10.0, 9.0, 90.0],
            2.0,
            DARK_WOOD,
        );
    }

    pen.block([-half, 78.0, 100.0, 104.0], 4.0, WOOD);
    for (id, x) in (0..).zip([10.0, -90.0, -190.0, -290.0]) {
        let figure = Pen { scale: pen.scale * 1.15, ..pen.moved([x, 100.0]) };
        figures::standing(
            figure,
            CharacterId(id),
            Heading::EAST,
            if id == 0 { Held::Lantern } else { Held::Nothing },
        );
    }
    pen.glow([44.0, 128.0], 130.0, FLAME.gamma_multiply(0.4));
}
