//! A guest's lane in a battle: its snapshot's chunks, how far behind it is, and how fast it plays.

use egui::{Align2, Color32, Mesh, Painter, Rect, pos2, vec2};
use partyline_net::trace::{Peer, Viewpoint};

use crate::{
    model::{GuestLane, Micros, Moment, SECOND},
    view::{
        Scene,
        axis::Scale,
        theme::{self, BODY},
        widgets::{text_in, width_of},
    },
};

pub(super) const CHUNK: Color32 = Color32::from_rgb(0xc9, 0xe8, 0xff);

pub(super) fn paint_guest(
    painter: &Painter,
    place: Rect,
    scale: Scale,
    scene: &Scene,
    ((peer, name), guest, moments): (&(Peer, String), &GuestLane, &[Moment]),
    (end, most_behind): (Micros, u32),
) {
    /// Every guest's lane has one scale, which is a multiple of this.
    const SCALE_STEP: u32 = 5;
    const SCALE_WIDTH: f32 = 36.0;
    const FASTEST: f32 = 4.0;
    let model = scene.model;
    let colour =
        if model.viewpoint() == Viewpoint::Guest { theme::TEXT } else { theme::peer_colour(*peer) };
    // What a guest has played in the last second may simply not be reported yet.
    let known_until = if model.viewpoint() == Viewpoint::Guest {
        end
    } else {
        model.latest().saturating_sub(SECOND).min(end + SECOND)
    };
    let moments = &moments[..moments.partition_point(|moment| moment.at <= known_until)];
    let most = most_behind.clamp(1, 995).next_multiple_of(SCALE_STEP);
    let gutter = place.with_max_x(scale.left - 6.0);
    let label = gutter.with_min_x(gutter.left() + 4.0).with_max_x(gutter.right() - SCALE_WIDTH);
    text_in(painter, gutter, Align2::RIGHT_TOP, &most.to_string(), BODY, theme::MUTED);
    if place.height() >= 38.0 {
        text_in(painter, gutter, Align2::RIGHT_BOTTOM, "0", BODY, theme::MUTED);
    }

    let at = scene.axis.cursor.unwrap_or(Micros::MAX);
    let now = moments.get(moments.partition_point(|moment| moment.at <= at).wrapping_sub(1));
    let figures = now.map_or_else(String::new, |now| match (now.behind, now.rate > 1.05) {
        _ if now.is_away => "gone".into(),
        (0, false) => "in step".into(),
        (behind @ ..10, false) => format!("{behind} behind"),
        (behind, _) => format!("{behind} · {:.1}×", now.rate),
    });
    text_in(
        painter,
        label.with_max_x(label.right() - width_of(painter, &figures) - 4.0),
        Align2::LEFT_CENTER,
        name,
        BODY,
        colour,
    );
    text_in(painter, label, Align2::RIGHT_CENTER, &figures, BODY, theme::MUTED);

    let area = place.with_min_x(scale.left).shrink2(vec2(0.0, 2.0));
    let painter =
        painter.with_clip_rect(place.with_min_x(scale.left).intersect(painter.clip_rect()));
    painter.hline(area.x_range(), place.bottom() - 0.5, (1.0, theme::LINE));

    for stay in moments.chunk_by(|moment, _| !moment.is_away).filter(|stay| !stay[0].is_away) {
        let until =
            stay.last().filter(|last| last.is_away).map_or(end, |last| last.at).max(stay[0].at);
        painter.hline(
            scale.stretch(&(stay[0].at..until), area).x_range(),
            area.bottom(),
            (1.5, colour),
        );
    }

    let mut mesh = Mesh::default();
    let mut rates = Vec::new();
    let mut painted = (f32::MIN, 0);
    for (position, moment) in moments.iter().enumerate() {
        let stretch = scale.stretch(
            &(moment.at
                ..moments
                    .get(position + 1)
                    .map_or(known_until.min(end).max(moment.at), |next| next.at)),
            area,
        );

        if stretch.width() < 0.0
            || (stretch.right() < painted.0 + 1.0 && moment.behind <= painted.1)
        {
            continue;
        }

        painted = (stretch.right(), moment.behind);
        mesh.add_colored_rect(
            stretch.with_min_y(
                area.bottom() - area.height() * moment.behind.min(most) as f32 / most as f32,
            ),
            colour.gamma_multiply(0.55),
        );

        let y = area.bottom()
            - 1.0
            - (area.height() - 2.0) * ((moment.rate - 1.0) / (FASTEST - 1.0)).clamp(0.0, 1.0);
        if moment.rate > 1.05 {
            rates.push([pos2(stretch.left(), y), pos2(stretch.right(), y)]);
        }
    }

    painter.add(mesh);
    for line in rates {
        painter.line_segment(line, (2.0, theme::TEXT));
    }

    let mut chunk_x = f32::MIN;
    for x in
        guest.chunks.iter().map(|chunk| scale.x(chunk.0)).filter(|x| area.x_range().contains(*x))
    {
        if x >= chunk_x + 2.0 {
            chunk_x = x;
            painter.vline(x, area.shrink(3.0).y_range(), (3.0, CHUNK));
        }
    }

    for left in guest.departures.iter().filter(|left| scale.time().contains(left)).take(16) {
        painter.vline(scale.x(*left), area.y_range(), (2.0, theme::DANGER));
    }
}
