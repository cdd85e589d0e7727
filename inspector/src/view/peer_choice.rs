//! Narrowing the inspector to one peer.

use egui::{Align2, Id, Rect, ScrollArea, Ui, vec2};
use partyline_net::{Text, trace::Peer};

use super::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID},
    widgets::{self, button, dialog, focus_by_default, text_in, tile},
};
use crate::model::Model;

/// Past this many, stepping through them takes too many presses.
const MOST_TO_STEP_THROUGH: usize = 5;
const COLUMNS: usize = 4;

#[derive(Default)]
pub(super) struct PeerChoice {
    is_open: bool,
}

impl PeerChoice {
    pub fn show(&mut self, ui: &mut Ui, model: &Model, selected: &mut Option<Peer>) {
        let peers = model
            .links()
            .map(|(peer, link)| (Some(peer), format!("{} only", Text::cut(&link.name, 16))));
        let options: Vec<_> = [(None, "All peers".to_owned())].into_iter().chain(peers).collect();
        if options.len() <= MOST_TO_STEP_THROUGH + 1 {
            widgets::cycle(ui, selected, options);
            return;
        }

        let current = options.iter().find(|(peer, _)| peer == selected).unwrap_or(&options[0]);
        self.is_open |= button(ui, &format!("{} ›", current.1)).clicked();
        if !self.is_open {
            return;
        }

        let escaped = dialog(ui.ctx(), "Show the traffic of", 880.0, |ui| {
            let height = ui.ctx().content_rect().height() - 200.0;
            ScrollArea::vertical().max_height(height).show(ui, |ui| {
                for row in options.chunks(COLUMNS) {
                    self.show_row(ui, model, row, selected);
                }
                widgets::keep_focus_in_view(ui);
            });
        });
        self.is_open &= !escaped;
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        model: &Model,
        row: &[(Option<Peer>, String)],
        selected: &mut Option<Peer>,
    ) {
        let (_, line) = ui.allocate_space(vec2(ui.available_width(), CONTROL_HEIGHT));
        let width = line.width() / COLUMNS as f32;
        for (column, (peer, label)) in row.iter().enumerate() {
            let rect = Rect::from_min_size(
                line.min + vec2(column as f32 * width, 0.0),
                vec2(width - GRID, line.height()),
            );
            let is_selected = peer == selected;
            let response = tile(ui, Id::unique(("peer choice", peer)), rect, label, is_selected);

            let name = peer.map_or_else(|| label.clone(), |peer| model.peer_name(peer));
            let colour = peer.map_or(theme::TEXT, theme::peer_colour);
            text_in(
                ui.painter(),
                rect.shrink2(vec2(1.5 * GRID, 0.0)),
                Align2::LEFT_CENTER,
                &name,
                BODY,
                colour,
            );

            if response.clicked() {
                *selected = *peer;
                self.is_open = false;
            }
            if is_selected {
                focus_by_default(response);
            }
        }
    }
}
