//! The inspector on screen, as a whole tab or as a panel beside a game.
//!
//! It reads a [`Model`] and returns what the user asked for; it never touches a session.

mod emulator;
mod graphs;
mod peers;
mod table;
pub mod theme;
pub mod widgets;

use std::ops::Range;

use egui::{Color32, Ui};
use partyline_net::{
    Emulation,
    trace::{Peer, Topic, Viewpoint},
};

use crate::model::{Group, Model, Row, units};
pub use emulator::EmulatorAccess;
use theme::GRID;
use widgets::{area, card_in, choice, row, split_left, split_top};

const SECONDS_SHOWN: u64 = 60;

/// What one frame shows, worked out once for the graphs and the table.
struct Frame<'a> {
    model: &'a Model,
    peer: Option<Peer>,
    /// Whole seconds, so that no bar is still growing.
    seconds: Range<u64>,
    lines: Vec<Line>,
}

/// A row with its colour and its bytes in each second shown, sent and received.
struct Line {
    row: Row,
    colour: Color32,
    series: Vec<[u64; 2]>,
}

/// The inspector's own state: what is selected and what is typed.
#[derive(Default)]
pub struct Inspector {
    peer: Option<Peer>,
    shows_everything: bool,
    paused_at: Option<u64>,
    emulator: emulator::Controls,
}

impl Inspector {
    fn frame<'a>(&mut self, model: &'a Model, seconds_shown: u64) -> Frame<'a> {
        self.peer = self.peer.filter(|peer| model.links().any(|(other, _)| other == *peer));
        self.paused_at = self.paused_at.filter(|second| *second <= model.latest().as_secs());
        let end = self.paused_at.unwrap_or(model.latest().as_secs());
        let seconds = end.saturating_sub(seconds_shown)..end;
        let mut series = model.series(seconds.clone(), self.peer);
        let line = |row: Row| {
            let colour = match row.topic {
                Topic::Declared(index) if row.group == Group::Sections => {
                    theme::series_colour(index.position())
                }
                // Duller, so that none is taken for the section with the same hue.
                Topic::Declared(index) => {
                    theme::series_colour(index.position()).lerp_to_gamma(theme::HOVERED, 0.4)
                }
                Topic::Input => Color32::from_gray(205),
                Topic::Repeats => Color32::from_gray(165),
                Topic::Feed => Color32::from_gray(85),
                _ => Color32::from_gray(125),
            };
            Line { series: series.remove(&row.topic).unwrap_or_default(), colour, row }
        };
        let mut lines: Vec<_> = model.rows(self.peer).into_iter().map(line).collect();
        // The table is the graph's legend, so what fills the graph goes on top.
        lines.sort_by_key(|line| match line.row.group {
            _ if !self.shows_everything => 0,
            Group::Actors => 0,
            Group::Session => 1,
            _ => 2,
        });
        Frame { model, peer: self.peer, seconds, lines }
    }

    fn graphed<'a>(&self, frame: &'a Frame) -> Vec<&'a Line> {
        frame
            .lines
            .iter()
            .filter(|line| self.shows_everything || line.row.group == Group::Sections)
            .collect()
    }

    fn choose_topics(&mut self, ui: &mut Ui) {
        choice(ui, &mut self.shows_everything, [(false, "Sections"), (true, "Everything")]);
    }

    /// Fills `ui` with the whole inspector. Returns an emulation that the user asked for.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        model: &Model,
        access: &EmulatorAccess,
    ) -> Option<Emulation> {
        if model.manifest().is_none() {
            widgets::empty_state(
                ui,
                "Nothing to inspect yet",
                "Host, join or observe a session, and its traffic appears here as it happens.",
            );
            return None;
        }
        let frame = self.frame(model, SECONDS_SHOWN);
        let whole = ui.max_rect();
        let (left, right) = split_left(whole, (whole.width() * 0.515).max(whole.width() - 680.0));
        card_in(ui, left, |ui| {
            row(ui, |ui| {
                self.choose_topics(ui);
                let pause = widgets::chip(ui, self.paused_at.is_some(), "Pause");
                if widgets::focus_by_default(pause).clicked() {
                    self.paused_at = self.paused_at.xor(Some(frame.seconds.end));
                }
                ui.add(
                    egui::Label::new(egui::RichText::new(socket_line(model)).color(theme::MUTED))
                        .truncate(),
                );
            });
            let graphs_height = ui.available_height() - peers::height(model);
            graphs::traffic(ui, &frame, &self.graphed(&frame), SECONDS_SHOWN, graphs_height * 0.5);
            graphs::links(ui, &frame, SECONDS_SHOWN, graphs_height * 0.5 - 2.0 * GRID);
            peers::show(ui, model, &mut self.peer);
        });
        let (top, bottom) = split_top(right, right.height() - emulator::HEIGHT);
        card_in(ui, top, |ui| table::show(ui, &frame, true));
        card_in(ui, bottom, |ui| self.emulator.show(ui, model, self.peer, access))
    }

    /// Fills `ui` with the short form, for beside a game.
    pub fn show_panel(&mut self, ui: &mut Ui, model: &Model) {
        self.paused_at = None;
        let frame = self.frame(model, SECONDS_SHOWN / 2);
        row(ui, |ui| self.choose_topics(ui));
        graphs::traffic(ui, &frame, &self.graphed(&frame), SECONDS_SHOWN / 2, 200.0);
        peers::show_briefly(ui, model);
        let rest = ui.available_rect_before_wrap();
        area(ui, rest, |ui| table::show(ui, &frame, false));
    }
}

fn socket_line(model: &Model) -> String {
    let [sent, received] = model.socket_rate().map(units::rate);
    let whose = if model.viewpoint() == Viewpoint::Observed { "Host" } else { "UDP" };
    format!("{whose} {sent} out, {received} in")
}
