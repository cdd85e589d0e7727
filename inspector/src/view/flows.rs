//! A packet capture's flows, for the user to choose another.

use egui::{Align2, Ui};

use super::{
    list::{List, cells},
    theme::{self, BODY, CONTROL_HEIGHT, GRID},
    widgets::{area, button, caption, row, text_in},
};
use crate::model::{Flow, Server, units};

/// Gives the server that the user has chosen.
pub(super) fn show(ui: &mut Ui, list: &mut List, flows: &[Flow]) -> Option<Server> {
    caption(ui, "Its flows, by server. Pick one to inspect it");
    let rest = ui.available_rect_before_wrap();
    let (listed, below) = rest.split_top_bottom_at_y(rest.bottom() - CONTROL_HEIGHT - GRID);

    list.selected.get_or_insert(0);
    let touch = list.show(ui, listed, "Flows", flows.len(), |painter, position, place| {
        let flow = &flows[position];
        let (name, [state, clients, bytes]) = cells(place, [68.0, 128.0, 90.0]);
        let ink = if flow.is_chosen { theme::ACCENT } else { theme::TEXT };
        let figures = [
            (state, if flow.is_chosen { "shown" } else { "" }.into()),
            (clients, units::count(flow.clients.into(), "client")),
            (bytes, units::bytes(flow.bytes as f64)),
        ];

        text_in(painter, name, Align2::LEFT_CENTER, &flow.to_string(), BODY, ink);
        for (place, words) in &figures {
            text_in(painter, *place, Align2::RIGHT_CENTER, words, BODY, theme::MUTED);
        }
        format!("Flow of {flow}")
    });

    let client = flows.first()?.busiest_client;
    let is_swapped = area(ui, below.with_min_y(below.top() + GRID), |ui| {
        row(ui, |ui| button(ui, &format!("Take {client} for the server")).clicked())
    });

    let picked = touch.picked.map(|position| flows[position].server);
    picked.or(is_swapped.then_some(client)).map(Server::from)
}
