//! The inspector in a game's own window.

use egui::Ui;
use partyline_net::{Role, Session, Snapshot};

use super::{EmulatorAccess, Inspector, Request, theme};
use crate::model::Model;

/// The inspector, wired to one session.
///
/// ```no_run
/// # fn frame(ui: &mut egui::Ui, session: &partyline_net::Session, inspector: &mut partyline_inspector::view::Embedded) {
/// egui::Window::new("Network").default_size([1240.0, 680.0]).show(ui.ctx(), |ui| inspector.show(ui, session));
/// # }
/// ```
pub struct Embedded {
    model: Model,
    inspector: Inspector,
}

impl Default for Embedded {
    fn default() -> Self {
        Self { model: Model::with_capacity(256 << 20), inspector: Inspector::default() }
    }
}

impl EmulatorAccess {
    /// What a machine in this session may set.
    pub fn of(snapshot: &Snapshot) -> Self {
        match (snapshot.role, &snapshot.lobby) {
            (Some(Role::Observer), Some(lobby)) if lobby.observers_may_emulate => Self::Host,
            (Some(Role::Observer), _) => {
                Self::None("The host can let observers set this, in its lobby.")
            }
            _ => Self::Own(snapshot.online.emulation.clone()),
        }
    }
}

impl Embedded {
    /// Reads what is new in the session's trace, and fills `ui` in the inspector's own theme. It
    /// need not be called while it is hidden: the session keeps its history.
    pub fn show(&mut self, ui: &mut Ui, session: &Session) {
        self.model.follow(session, |_, _| {});
        let access = EmulatorAccess::of(&session.snapshot());
        let rect = ui.available_rect_before_wrap();
        let mut themed = ui.new_child(egui::UiBuilder::new().max_rect(rect.shrink(theme::GRID)));
        theme::apply_to(themed.style_mut());
        themed.painter().rect_filled(rect, theme::RADIUS, theme::BACKDROP);

        let result = match (self.inspector.show(&mut themed, &self.model, &access), access) {
            (Some(Request::Emulate(emulation)), EmulatorAccess::Host) => {
                session.emulate_on_host(emulation).map_err(|error| error.to_string())
            }
            (Some(Request::Emulate(emulation)), _) => {
                session.emulate(emulation).map_err(|error| error.to_string())
            }
            (Some(Request::SaveCapture), _) => {
                let path = (1..)
                    .map(|number| std::path::PathBuf::from(format!("capture-{number}.plcap")))
                    .find(|path| !path.exists())
                    .unwrap_or_default();
                session
                    .save_trace(&path)
                    .map(|()| self.inspector.set_recent(vec![path]))
                    .map_err(|error| error.to_string())
            }
            _ => Ok(()),
        };

        self.inspector.files.trouble = result.err().or(self.inspector.files.trouble.take());
        ui.advance_cursor_after_rect(rect);
        ui.ctx().request_repaint_after(std::time::Duration::from_millis(250));
    }
}
