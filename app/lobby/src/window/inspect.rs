//! The inspector's tab, and what it asks of the lobby.

use egui::Ui;
use partyline_inspector::view::{self, EmulatorAccess, Inspector, Page};

use super::{Screen, chrome::Tab};
use partyline_client::Action;

/// How often the folder of captures is read while it is listed, in seconds.
const LISTING_INTERVAL: f64 = 1.0;

#[derive(Default)]
pub(super) struct Inspect {
    pub inspector: Inspector,
    listed_at: Option<f64>,
}

impl Inspect {
    /// A dropped file is for the inspector, whichever tab is showing.
    pub fn tab_for_input(ui: &Ui) -> Option<Tab> {
        ui.input(|input| !input.raw.dropped_files.is_empty()).then_some(Tab::Inspector)
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let Screen { snapshot, controller, .. } = *screen;
        let now = ui.input(|input| input.time);
        let is_listing =
            self.inspector.page() == Page::Captures || controller.model().manifest().is_none();
        if is_listing && self.listed_at.is_none_or(|then| now - then >= LISTING_INTERVAL) {
            self.inspector.set_recent(controller.recent_captures());
            self.listed_at = Some(now);
        }

        let access = EmulatorAccess::of(snapshot);
        match (self.inspector.show(ui, controller.model(), &access), access) {
            (Some(view::Request::Emulate(emulation)), EmulatorAccess::Host) => {
                screen.act(Action::EmulateOnHost(emulation));
            }
            (Some(view::Request::Emulate(emulation)), _) => screen.act(Action::Emulate(emulation)),
            (Some(view::Request::SaveCapture), _) => screen.act(Action::SaveCapture),
            (Some(view::Request::Remember(capture)), _) => controller.remember_capture(&capture),
            _ => {}
        }
    }
}
