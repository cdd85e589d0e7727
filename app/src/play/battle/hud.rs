//! What is written over a battle: whose turn it is, what was done, and everyone's health.

use egui::{Align2, Color32, Painter, Rect, Ui, vec2};
use partyline_game::combat::{FULL_GAUGE, Look, Skirmish};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets::{describe, text_in},
};
use partyline_net::battle::{Control, Kind, Mode, Playing, UnitId, View};

use super::Figure;
use crate::play::{
    Now,
    camera::Lens,
    hud::{RIGHT_COLUMN, headline, paint_bar, plate, show_party},
    labels::{Labels, short},
};

fn health_colour(figure: &Figure) -> Color32 {
    if figure.fighter.is_member() { theme::GOOD } else { theme::DANGER }
}

fn health_share(figure: &Figure) -> f32 {
    f32::from(figure.health) / f32::from(figure.fighter.full_health.max(1))
}

pub fn paint_gauges(painter: &Painter, view: &View, lens: Lens, figures: &[Figure]) {
    for figure in figures.iter().filter(|figure| figure.health > 0) {
        let bar = Rect::from_center_size(
            lens.pen(painter, figure.position).at([0.0, figure.stature()]),
            vec2(44.0, 6.0),
        );
        painter.rect_filled(bar.expand(1.5), 4, Color32::BLACK);
        paint_bar(painter, bar, health_share(figure), health_colour(figure));

        if view.battle.mode == Mode::Gauge {
            paint_bar(
                painter,
                bar.translate(vec2(0.0, -9.0)),
                figure.gauge / f32::from(FULL_GAUGE),
                theme::ACCENT,
            );
        }
    }
}

pub fn paint_number(
    labels: &mut Labels,
    lens: Lens,
    figure: &Figure,
    text: &str,
    colour: Color32,
    age: f32,
) {
    let rise = figure.stature() * lens.scale + 8.0 + 34.0 * age.sqrt();
    labels.number(
        lens.project(figure.position) - vec2(0.0, rise),
        text.into(),
        colour,
        (3.0 * (1.0 - age)).clamp(0.0, 1.0),
    );
}

fn name_of(view: &View, unit: Option<UnitId>) -> &str {
    unit.and_then(|unit| view.battle.unit(unit)).map_or("", |unit| &unit.name)
}

fn what_is_happening(now: Now, view: &View) -> String {
    let battle = &view.battle;
    if let Some(Playing { event, .. }) =
        view.playing.as_ref().filter(|playing| playing.event.kind != Kind::Ended)
    {
        let unit = name_of(view, event.unit);
        let target = name_of(view, event.target);
        let label = &event.label;
        return match event.kind {
            Kind::KnockOut => format!("{target} is knocked out"),
            _ if unit.is_empty() => label.to_string(),
            _ if target.is_empty() => format!("{unit} {}", label.to_lowercase()),
            _ => format!("{unit} on {target}: {label}"),
        };
    }

    let Some(turn) = battle.turn.filter(|_| battle.outcome.is_none()) else {
        return battle
            .outcome
            .as_deref()
            .unwrap_or("Swing at them, and step out of the red rings")
            .into();
    };

    let unit = name_of(view, Some(turn.unit));
    let seconds = view
        .time_left
        .map(|time| format!(" · {:.0} s", time.as_secs_f32().ceil()))
        .unwrap_or_default();

    let is_stand_in = battle.unit(turn.unit).is_some_and(|unit| unit.control != turn.chooser);
    let why = if is_stand_in { "Time ran out. " } else { "" };
    match turn.chooser {
        Control::Player(slot) if Some(slot) == now.snapshot.slot => {
            format!("{why}Your turn, as {unit}{seconds}")
        }
        Control::Player(slot) => format!(
            "{why}{} is choosing for {unit}{seconds}",
            short(now.world.player(slot).map_or("Someone", |player| &player.name))
        ),
        Control::Ai => format!("{why}{unit}'s turn"),
    }
}

/// Returns the room that is left for notices.
pub fn show(ui: &Ui, now: Now, view: &View, figures: &[Figure], labels: &mut Labels) -> Rect {
    let inner = now.rect.shrink(2.0 * GRID);
    let state = view.battle.state::<Skirmish>();
    let mut title = format!("{} · {}", state.title(), view.battle.mode);

    // A scuffle goes wherever the players do, so no column of the picture can be kept for a roster.
    if view.battle.mode == Mode::Action {
        let foes = figures
            .iter()
            .filter(|figure| !figure.fighter.is_member() && figure.health > 0)
            .count();
        title += &format!(" · {foes} left");
        let member = |id| figures.iter().find(|figure| figure.fighter.look == Look::Member(id));
        show_party(ui, now, inner, |id| member(id).map_or(0, |figure| figure.health));
    } else {
        show_roster(ui, now, view, figures, inner);
    }

    let notice_area = headline(ui, inner, &title, &what_is_happening(now, view));

    let note = match now.snapshot.me() {
        _ if view.rate > 1.8 => format!("Catching up at {:.1} times the speed", view.rate),
        Some(me) if me.spectating => "You are watching this battle, and join in after it".into(),
        Some(_) if now.snapshot.bot_playing => "A bot is playing. Move to take over.".into(),
        _ => return notice_area,
    };
    labels.tag(inner.center_bottom(), note, theme::MUTED);
    notice_area
}

/// Everyone, in the order of their turns.
fn show_roster(ui: &Ui, now: Now, view: &View, figures: &[Figure], inner: Rect) {
    const ROW: f32 = 38.0;
    let painter = ui.painter();
    let current = view.battle.turn.map(|turn| turn.unit);
    let coming = view.battle.state::<Skirmish>().turn_order();
    let mut figures: Vec<_> = figures.iter().collect();

    if current.is_some() {
        figures.sort_by_key(|figure| {
            (
                Some(figure.unit) != current,
                coming.iter().position(|id| *id == figure.unit).unwrap_or(usize::MAX),
            )
        });
    }

    let list = Align2::RIGHT_TOP.align_size_within_rect(
        vec2(RIGHT_COLUMN - 3.0 * GRID, figures.len() as f32 * ROW + 2.0 * GRID),
        inner,
    );
    plate(painter, list);

    for (position, figure) in figures.into_iter().enumerate() {
        let row = Rect::from_min_size(
            list.min + vec2(GRID, GRID + position as f32 * ROW),
            vec2(list.width() - 2.0 * GRID, ROW),
        );
        if Some(figure.unit) == current {
            painter.rect_filled(row, 6, theme::ACCENT_WASH);
        }

        let row = row.shrink2(vec2(GRID, 3.0));
        let name = name_of(view, Some(figure.unit));
        let player = view.battle.unit(figure.unit).and_then(|unit| {
            if let Control::Player(slot) = unit.control { now.world.player(slot) } else { None }
        });
        let (name, colour) = match player {
            _ if figure.health == 0 => (name.into(), theme::MUTED.gamma_multiply(0.6)),
            Some(player) => (format!("{name} ({})", player.name), theme::slot_colour(player.slot)),
            None if figure.fighter.is_member() => (format!("{name} (AI)"), theme::TEXT),
            None => (name.into(), theme::MUTED),
        };

        text_in(painter, row.with_max_x(row.right() - 30.0), Align2::LEFT_TOP, &name, BODY, colour);
        describe(
            ui,
            row,
            &format!("fighter {position}"),
            &format!("{name}: {} health", figure.health),
        );

        text_in(painter, row, Align2::RIGHT_TOP, &figure.health.to_string(), BODY, theme::TEXT);
        paint_bar(
            painter,
            row.with_min_y(row.bottom() - 7.0).with_max_y(row.bottom() - 2.0),
            health_share(figure),
            health_colour(figure),
        );
    }
}
