//! Two captures side by side.

use egui::{Align2, Rect, RichText, Ui};

use super::{
    list::{List, ROW_HEIGHT, cells},
    theme::{self, BODY, GRID},
    widgets::{fact, text_in},
};
use crate::model::{Model, compare, units};

pub(super) fn show(ui: &mut Ui, list: &mut List, (name, baseline): (&str, &Model), model: &Model) {
    let tables = [baseline, model].map(Model::whole_table);
    let rows = compare(&tables[0], &tables[1]);
    let [before, after] = tables.each_ref().map(|table| table.guest_rate(table.steady_total()));
    ui.add(
        egui::Label::new(RichText::new(format!("Against {name}")).color(theme::ACCENT)).truncate(),
    );
    ui.spacing_mut().item_spacing.y = 2.0;
    if let Some(caveat) = model.comparison_caveat(baseline) {
        ui.label(RichText::new(caveat).color(theme::DANGER));
    }

    fact(
        ui,
        "Each guest",
        &format!(
            "{} before, {} now: {}",
            units::rate(before),
            units::rate(after),
            units::growth(before, after)
        ),
    );

    if let Some((before, after)) = baseline.command_ms(99.0).zip(model.command_ms(99.0)) {
        fact(ui, "Commands, p99", &format!("{before} ms before, {after} ms now"));
    }

    fact(
        ui,
        "Advice",
        &format!("{} before, {} now", baseline.advice().len(), model.advice().len()),
    );

    let rest = ui.available_rect_before_wrap();
    let titles = rest.with_min_y(rest.top() + GRID).with_max_y(rest.top() + GRID + ROW_HEIGHT);
    let listed = rest.with_min_y(rest.top() + GRID + ROW_HEIGHT);
    let paint = |painter: &egui::Painter,
                 place: Rect,
                 name: &str,
                 figures: [String; 3],
                 colours: [egui::Color32; 2]| {
        let (first, places) = cells(
            place.with_min_x(rest.left() + 6.0).with_max_x(rest.right() - 18.0),
            [110.0, 110.0, 100.0],
        );
        text_in(painter, first, Align2::LEFT_CENTER, name, BODY, colours[0]);

        for ((place, figure), colour) in
            places.into_iter().zip(figures).zip([colours[0], colours[0], colours[1]])
        {
            text_in(painter, place, Align2::RIGHT_CENTER, &figure, BODY, colour);
        }
    };

    paint(
        ui.painter(),
        titles,
        "The largest change first",
        ["Before", "Now", "Change"].map(Into::into),
        [theme::MUTED; 2],
    );

    list.show(
        ui,
        listed.with_min_y(listed.top() + 4.0),
        "Comparison",
        rows.len(),
        |painter, position, place| {
            let row = &rows[position];
            let growth = units::growth(rows[position].before, rows[position].after);
            let colour = if row.after > row.before * 1.1 {
                theme::DANGER
            } else if row.after < row.before * 0.9 {
                theme::GOOD
            } else {
                theme::MUTED
            };

            paint(
                painter,
                place,
                &row.name,
                [units::rate(row.before), units::rate(row.after), growth.clone()],
                [theme::TEXT, colour],
            );
            format!("{}: {growth}", row.name)
        },
    );
}
