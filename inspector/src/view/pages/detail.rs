//! The pieces of a detail card that several pages share.

use egui::{RichText, Ui};
use partyline_net::Field;

use crate::{
    model::{Change, Hop, units},
    view::{
        theme::{self, GRID},
        widgets::{caption, fact, muted},
    },
};

const MOST_LINES: usize = 40;

pub(super) fn title(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).size(theme::LEAD));
}

pub(super) fn part(ui: &mut Ui, name: &str) {
    ui.add_space(GRID);
    caption(ui, name);
}

/// A command's or an event's fields, one to a line.
pub(super) fn fields(ui: &mut Ui, value: &Field) {
    if !value.value.is_empty() || value.children.is_empty() {
        ui.label(if matches!(value.value.as_str(), "" | "()") {
            "It has none."
        } else {
            &value.value
        });
    }

    for field in value.children.iter().take(MOST_LINES) {
        pair(ui, &field.name, &field.summary(200));
    }
    more(ui, value.children.len());
}

fn fits(ui: &Ui, name: &str, value: &str) -> bool {
    (name.chars().count() + value.chars().count()) as f32 * 9.5 < ui.available_width()
}

/// On one line if it fits, and otherwise wrapped.
fn pair(ui: &mut Ui, name: &str, value: &str) {
    if fits(ui, name, value) {
        return fact(ui, name, value);
    }
    muted(ui, name);
    ui.label(value);
}

fn more(ui: &mut Ui, count: usize) {
    if count > MOST_LINES {
        muted(ui, format!("And {} more", count - MOST_LINES));
    }
}

pub(super) fn changes(ui: &mut Ui, changes: &[Change]) {
    if changes.is_empty() {
        muted(ui, "Nothing.");
    }

    for change in changes.iter().take(MOST_LINES) {
        let name = Some(change.path()).filter(|path| !path.is_empty()).unwrap_or("The whole");
        let words = change.words();
        match change {
            Change::Set { from, to, .. } if !fits(ui, name, &words) => {
                muted(ui, format!("{name} was {from}"));
                ui.label(format!("Now {to}"));
            }
            _ => pair(ui, name, &words),
        }
    }
    more(ui, changes.len());
}

/// Each hop with how long it took; the first has its time. A hop timed on another machine's clock has a ±.
pub(super) fn hops(ui: &mut Ui, hops: &[Hop]) {
    for hop in hops.iter().take(MOST_LINES) {
        let time = hop
            .took
            .map_or_else(|| units::moment(hop.at), |took| format!("+{}", units::span(took)));
        let doubt = hop
            .uncertainty
            .map(|uncertainty| format!(" ± {}", units::span(uncertainty)))
            .unwrap_or_default();
        pair(ui, &hop.what, &format!("{time}{doubt}"));
    }
}
