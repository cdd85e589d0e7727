//! A battle's lanes: one for each unit, with its turns and marks, and one for each guest.

use egui::{
    Align2, Color32, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui, WidgetInfo,
    pos2, vec2,
};
use partyline_net::battle::{Control, Kind, Mode, UnitId};

use super::{
    battle::{Sieve, who},
    guest_lane::{CHUNK, paint_guest},
};
use crate::{
    model::{BattleLog, Logged, Micros, Moment},
    view::{
        Scene,
        axis::Scale,
        caption,
        plot::TimePlot,
        theme::{self, BODY, GRID},
        widgets::{pages_scrolled, paint_scroll_handle, text_in},
    },
};

pub(super) const GUTTER: f32 = 200.0;
pub(super) const LEGEND_HEIGHT: f32 = 30.0;
const LOWEST_LANE: f32 = 24.0;
const HIGHEST_LANE: f32 = 52.0;
/// A guest's lane is this much higher than a unit's.
const GUEST_SHARE: f32 = 1.3;

/// The unit on whose lane an event is marked.
fn marked_on(Logged { event, .. }: &Logged) -> Option<UnitId> {
    if matches!(event.kind, Kind::Hit | Kind::Heal | Kind::KnockOut) {
        event.target.or(event.unit)
    } else {
        event.unit
    }
}

/// Each kind has a shape of its own, so that colour is never the only signal.
fn paint_mark(painter: &Painter, at: Pos2, kind: Kind) {
    let outline = Stroke::new(1.0, theme::BACKDROP);
    let polygon = |corners: &[[f32; 2]], colour| {
        _ = painter.add(Shape::convex_polygon(
            corners.iter().map(|[x, y]| at + vec2(*x, *y)).collect(),
            colour,
            outline,
        ));
    };

    let cross = |arms: [[f32; 2]; 2], colour| {
        for [x, y] in arms {
            _ = painter.line_segment([at - vec2(x, y), at + vec2(x, y)], (3.0, colour));
        }
    };

    match kind {
        Kind::Hit => polygon(&[[0.0, -7.0], [6.0, 0.0], [0.0, 7.0], [-6.0, 0.0]], theme::DANGER),
        Kind::Heal => cross([[6.0, 0.0], [0.0, 6.0]], theme::GOOD),
        Kind::KnockOut => cross([[7.0, 7.0], [7.0, -7.0]], theme::TEXT),
        Kind::Timeout => polygon(&[[0.0, -9.0], [8.0, 7.0], [-8.0, 7.0]], theme::ACCENT),
        Kind::Takeover => {
            polygon(&[[-6.0, -6.0], [6.0, -6.0], [6.0, 6.0], [-6.0, 6.0]], theme::TEXT);
        }
        Kind::Return => polygon(&[[-6.0, -8.0], [8.0, 0.0], [-6.0, 8.0]], theme::TEXT),
        Kind::Accepted => _ = painter.circle(at, 4.5, theme::GOOD, outline),
        Kind::Refused => {
            painter.circle(at, 6.5, theme::BACKDROP, (2.0, theme::DANGER));
            painter
                .line_segment([at + vec2(-4.5, 4.5), at + vec2(4.5, -4.5)], (2.0, theme::DANGER));
        }
        _ => {}
    }
}

fn paint_span(painter: &Painter, place: Rect, colour: Color32, is_choosing: bool) {
    let place = place.with_max_x(place.right().max(place.left() + 1.5));
    if is_choosing {
        painter.rect(place, 0, colour.gamma_multiply(0.18), (1.0, colour), StrokeKind::Inside)
    } else {
        painter.rect_filled(place, 0, colour)
    };
}

pub(super) fn legend(ui: &Ui, rect: Rect, mode: Mode) {
    let painter = ui.painter().with_clip_rect(rect);
    let mut at = rect.left_center() + vec2(GRID, 0.0);
    let mut entry = |words: &str, paint: &dyn Fn(Pos2)| {
        let galley = painter.layout_no_wrap(words.into(), theme::font(BODY), theme::MUTED);
        let next = at + vec2(galley.size().x + 31.0, 0.0);
        if next.x - 20.0 <= rect.right() {
            paint(at);
            painter.galley(at + vec2(13.0, -galley.size().y / 2.0), galley, theme::MUTED);
        }
        at = next;
    };

    let square = |at| Rect::from_center_size(at, vec2(14.0, 14.0));
    let grey = theme::control_colour(Control::Ai);
    let marks: &[_] = if mode == Mode::Action {
        &[
            ("claim", Kind::Accepted),
            ("refused", Kind::Refused),
            ("hit", Kind::Hit),
            ("out", Kind::KnockOut),
            ("AI takes over", Kind::Takeover),
        ]
    } else {
        entry("choosing", &|at| paint_span(&painter, square(at), grey, true));
        entry("acting", &|at| paint_span(&painter, square(at), grey, false));
        &[
            ("hit", Kind::Hit),
            ("heal", Kind::Heal),
            ("out", Kind::KnockOut),
            ("timeout", Kind::Timeout),
            ("AI", Kind::Takeover),
            ("back", Kind::Return),
        ]
    };

    for &(words, kind) in marks {
        entry(words, &|at| paint_mark(&painter, at, kind));
    }

    entry("chunk", &|at| _ = painter.vline(at.x, at.y - 8.0..=at.y + 8.0, (3.0, CHUNK)));
    entry("events behind", &|at| _ = painter.rect_filled(square(at), 0, grey.gamma_multiply(0.55)));
    entry("rate", &|at| _ = painter.hline(at.x - 7.0..=at.x + 7.0, at.y, (2.0, theme::TEXT)));
}

#[derive(Default)]
pub(super) struct Lanes {
    /// How far the lanes are scrolled, when there are more than fit.
    scroll: f32,
    /// Each guest's moments, kept with the battle's start and the count of what they were made from.
    moments: ((Micros, usize), Vec<Vec<Moment>>),
}

impl Lanes {
    /// Gives the position of an event that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        (rect, scale): (Rect, Scale),
        scene: &mut Scene,
        battle: &BattleLog,
        sieve: &mut Sieve,
        selected: Option<usize>,
    ) -> Option<usize> {
        let shares = battle.units.len() as f32 + battle.guests.len() as f32 * GUEST_SHARE;
        let height = ((rect.height() - GRID) / shares.max(1.0))
            .clamp(crate::view::device::target_height(ui.ctx(), LOWEST_LANE), HIGHEST_LANE);
        self.scroll -= ui
            .interact(rect.with_max_x(scale.left), egui::Id::unique("lanes"), Sense::DRAG)
            .drag_delta()
            .y;

        if ui.rect_contains_pointer(rect.with_max_x(scale.left)) {
            self.scroll -= ui.input(|input| input.smooth_scroll_delta.y);
        }

        let hidden = (shares * height + GRID - rect.height()).max(0.0);
        if hidden > 1.0 {
            self.scroll -= pages_scrolled(ui) * rect.height() / 2.0;
            let in_view = rect.height() / (rect.height() + hidden);
            paint_scroll_handle(
                ui.painter(),
                rect.expand2(vec2(GRID, 0.0)),
                in_view,
                (self.scroll / hidden).clamp(0.0, 1.0),
            );
        }

        self.scroll = self.scroll.clamp(0.0, hidden);
        let top = rect.top() - self.scroll;
        let lane = |unit: UnitId| {
            Rect::from_x_y_ranges(
                rect.x_range(),
                top + f32::from(unit.0) * height..=top + (f32::from(unit.0) + 1.0) * height,
            )
        };

        let id = egui::Id::unique("battle lanes");
        let ground = TimePlot {
            id,
            rect,
            scale,
            range: 0.0..=1.0,
            label: None,
            hover: &|_, _| Vec::new(),
            is_interactive: true,
        };
        let plotted = ground.show(ui, |_| {});
        let area = rect.with_min_x(scale.left);
        let painter = ui.painter().with_clip_rect(area.intersect(ui.clip_rect()));
        let end = battle.ended.unwrap_or(scene.model.latest());

        for unit in (0..battle.units.len() as u8).map(UnitId) {
            self.name_unit(
                ui,
                rect,
                lane(unit).with_max_x(scale.left - 4.0),
                scene,
                (battle, unit),
                sieve,
            );
            paint_control(&painter, lane(unit), scale, battle, unit, end);
        }
        let spans = &battle.turns
            [battle.turns.partition_point(|span| span.time.end < scale.time().start)..];
        for span in spans.iter().take_while(|span| span.time.start < scale.time().end) {
            let colour = theme::control_colour(span.chooser).gamma_multiply(
                if sieve.unit.is_none_or(|unit| unit == span.unit) { 1.0 } else { 0.3 },
            );
            paint_span(
                &painter,
                scale.stretch(
                    &(span.time.start..span.time.end.min(end)),
                    lane(span.unit).shrink2(vec2(0.0, height * 0.2)),
                ),
                colour,
                span.is_choosing,
            );
        }
        let pointed_at = paint_events(ui, &painter, scale, &lane, battle, *sieve, selected);

        let made_from = (
            battle.began,
            battle.events.len()
                + battle
                    .guests
                    .values()
                    .map(|lane| 1 + lane.plays.len() + lane.chunks.len() + lane.departures.len())
                    .sum::<usize>(),
        );

        if self.moments.0 != made_from {
            self.moments =
                (made_from, battle.guests.values().map(|lane| battle.moments(lane)).collect());
        }

        let first = top + battle.units.len() as f32 * height + GRID;
        painter.rect_filled(
            Rect::from_x_y_ranges(area.x_range(), first - GRID..=first),
            0,
            theme::SURFACE,
        );

        let most_behind =
            self.moments.1.iter().flatten().map(|moment| moment.behind).max().unwrap_or(0);
        for (position, ((key, guest), moments)) in
            battle.guests.iter().zip(&self.moments.1).enumerate()
        {
            let place = Rect::from_min_size(
                pos2(rect.left(), first + position as f32 * height * GUEST_SHARE),
                vec2(rect.width(), height * GUEST_SHARE),
            );
            paint_guest(
                &ui.painter().with_clip_rect(rect),
                place,
                scale,
                scene,
                (key, guest, moments),
                (end, most_behind),
            );
        }
        let is_clicked = scene.axis.follow(ui, &plotted, scale);
        pointed_at.filter(|_| is_clicked)
    }

    fn name_unit(
        &mut self,
        ui: &Ui,
        within: Rect,
        place: Rect,
        scene: &Scene,
        (battle, unit): (&BattleLog, UnitId),
        sieve: &mut Sieve,
    ) {
        let control = battle.control_at(unit, scene.axis.now());
        let response = ui.interact(
            place,
            egui::Id::unique(("lane", unit)),
            if within.intersects(place) {
                Sense::click()
            } else {
                Sense::focusable_noninteractive()
            },
        );

        response.widget_info(|| {
            WidgetInfo::selected(
                Role::Button,
                true,
                sieve.unit == Some(unit),
                format!(
                    "Lane of {}, played by {}",
                    battle.unit_name(unit),
                    who(
                        scene.model,
                        control,
                        scene.axis.now().clamp(
                            battle.began,
                            battle.ended.unwrap_or(Micros::MAX).max(battle.began)
                        )
                    )
                ),
            )
        });

        if response.clicked() {
            sieve.unit = (sieve.unit != Some(unit)).then_some(unit);
        }

        if response.has_focus()
            && crate::view::Device::of(ui.ctx()) != crate::view::Device::Touch
            && !ui.rect_contains_pointer(within)
        {
            self.scroll +=
                (place.bottom() - within.bottom()).max(0.0) + (place.top() - within.top()).min(0.0);
        }

        let painter = ui.painter().with_clip_rect(within);
        if sieve.unit == Some(unit) || response.hovered() {
            painter.rect_filled(
                place,
                5,
                if sieve.unit == Some(unit) { theme::ACCENT_WASH } else { theme::RAISED },
            );
        }

        let place = place.shrink2(vec2(4.0, 0.0));
        let player = who(
            scene.model,
            control,
            scene
                .axis
                .now()
                .clamp(battle.began, battle.ended.unwrap_or(Micros::MAX).max(battle.began)),
        );

        let width = painter
            .layout_no_wrap(player.clone(), theme::font(BODY), theme::TEXT)
            .size()
            .x
            .min(place.width() * 0.55)
            + 1.0;

        text_in(
            &painter,
            place.with_max_x(place.right() - width - 4.0),
            Align2::LEFT_CENTER,
            battle.unit_name(unit),
            BODY,
            theme::TEXT,
        );

        text_in(
            &painter,
            place.with_min_x(place.right() - width),
            Align2::RIGHT_CENTER,
            &player,
            BODY,
            theme::control_colour(control),
        );
    }
}

/// A line along the lane in the colour of whoever controls the unit.
fn paint_control(
    painter: &Painter,
    lane: Rect,
    scale: Scale,
    battle: &BattleLog,
    unit: UnitId,
    end: Micros,
) {
    let changes = &battle.control[unit.position()];
    for (position, &(since, control)) in changes.iter().enumerate() {
        let place =
            scale.stretch(&(since..changes.get(position + 1).map_or(end, |next| next.0)), lane);
        if place.is_positive() {
            painter.hline(
                place.x_range(),
                lane.center().y,
                (
                    if control == Control::Ai { 1.0 } else { 2.0 },
                    theme::control_colour(control).gamma_multiply(0.5),
                ),
            );
        }
    }
}

/// Gives the position of the event at the pointer.
fn paint_events(
    ui: &Ui,
    painter: &Painter,
    scale: Scale,
    lane: &dyn Fn(UnitId) -> Rect,
    battle: &BattleLog,
    sieve: Sieve,
    selected: Option<usize>,
) -> Option<usize> {
    const SORTS: usize = 16;
    let first = battle.events.partition_point(|logged| logged.at < scale.time().start);
    let pointer = ui.ctx().pointer_latest_pos();
    let in_view = battle
        .events
        .iter()
        .enumerate()
        .skip(first)
        .take_while(|(_, logged)| logged.at <= scale.time().end);

    let mut painted_to = vec![[f32::MIN; SORTS]; battle.units.len()];
    let mut marks = Vec::new();
    let mut nearest = None;
    for (position, logged) in in_view.filter(|(_, logged)| sieve.passes(logged)) {
        let Some(unit) = marked_on(logged).filter(|unit| unit.position() < battle.units.len())
        else {
            continue;
        };

        let at = pos2(scale.x(logged.at), lane(unit).center().y);
        let kind = logged.event.kind;
        if let Some(pointer) = pointer.filter(|pointer| lane(unit).y_range().contains(pointer.y)) {
            // A mark is picked from near by, and a span from anywhere along it.
            let is_mark = !matches!(kind, Kind::Turn | Kind::Chosen | Kind::Move | Kind::Other);
            let gap = if is_mark && (pointer.x - at.x).abs() < 10.0 {
                (pointer.x - at.x).abs()
            } else if pointer.x >= at.x {
                10.0 + pointer.x - at.x
            } else {
                f32::MAX
            };

            let is_in_a_span = || {
                battle.turns.iter().rev().take_while(|span| span.time.end > logged.at).any(|span| {
                    span.unit == unit
                        && span.time.contains(&logged.at)
                        && span.time.contains(&scale.at(pointer.x))
                })
            };

            if nearest.is_none_or(|(least, _)| gap <= least)
                && (gap < 10.0 || (gap < f32::MAX && is_in_a_span()))
            {
                nearest = Some((gap, position));
            }
        }

        let last = &mut painted_to[unit.position()][kind as usize % SORTS];
        if at.x >= *last + 2.0 || selected == Some(position) {
            *last = at.x;
            marks.push((position, at, unit));
        }
    }

    let pointed_at = nearest.map(|(_, position)| position);
    for &(position, at, unit) in &marks {
        let event = &battle.events[position].event;
        let Some(from) = event.unit.filter(|from| *from != unit && event.kind != Kind::KnockOut)
        else {
            continue;
        };
        let colour = if event.kind == Kind::Heal { theme::GOOD } else { theme::DANGER };
        let origin = pos2(at.x, lane(from).center().y);

        // A line for each blow would cross every lane between the two. So a blow is a stub that points
        // at its target, and is drawn whole only when it is asked about.
        if [selected, pointed_at].contains(&Some(position)) || sieve.unit.is_some() {
            painter.line_segment([origin, at], (1.5, colour));
        } else {
            let towards = vec2(0.0, (at.y - origin.y).signum() * lane(from).height());
            painter.line_segment([origin + 0.2 * towards, origin + 0.48 * towards], (2.0, colour));
        }
    }

    for &(position, at, _) in &marks {
        paint_mark(painter, at, battle.events[position].event.kind);
        if selected == Some(position) {
            painter.circle_stroke(at, 12.0, (2.0, theme::FOCUS));
        }
    }

    let position = pointed_at?;
    if caption::hover_in(ui, painter.clip_rect()).is_some() {
        let event = &battle.events[position].event;
        let names: Vec<_> = [event.unit, event.target]
            .into_iter()
            .flatten()
            .map(|unit| battle.unit_name(unit))
            .collect();
        caption::tooltip(ui, format!("{}: {}", names.join(" on "), event.label));
    }
    Some(position)
}
