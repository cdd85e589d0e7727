//! The console tab.

use std::collections::VecDeque;

use egui::{Color32, EventFilter, Key, Modifiers, RichText, ScrollArea, TextEdit, Ui};
use partyline_inspector::view::{
    Device,
    theme::{self, CONTROL_HEIGHT, GRID},
    widgets::{self, card_in, focus_by_default, split_top},
};
use partyline_net::{Event, Role};

use super::{Request, Screen};
use partyline_client::Output;

const LINES_KEPT: usize = 500;
const HISTORY_KEPT: usize = 100;

#[derive(Default)]
pub(super) struct Console {
    lines: VecDeque<(String, Color32)>,
    typed: String,
    /// Newest first.
    history: VecDeque<String>,
    recalled: Option<usize>,
    /// A command was just run, so its answer must come into view.
    goes_to_the_end: bool,
}

impl Console {
    fn print(&mut self, text: String, colour: Color32) {
        self.lines.drain(..self.lines.len().saturating_sub(LINES_KEPT));
        self.lines.push_back((text, colour));
    }

    pub fn take(&mut self, output: &Output) {
        let colour = match output {
            Output::Refused(_) | Output::Event(Event::Error(_)) => theme::DANGER,
            Output::Log(_) | Output::Event(_) => theme::MUTED,
            _ => theme::TEXT,
        };
        if let Some(text) = output.describe() {
            self.print(text, colour);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let (left, right) = widgets::split_left(ui.max_rect(), ui.max_rect().width() - 312.0);
        let hosted =
            screen.snapshot.lobby.as_ref().filter(|_| screen.snapshot.role == Some(Role::Host));
        let left = match hosted {
            Some(lobby) => {
                let (switches, rest) = split_top(left, CONTROL_HEIGHT);
                widgets::area(ui, switches, |ui| {
                    super::observers::show_switches(ui, screen, lobby);
                });
                rest
            }
            None => left,
        };

        let (log, prompt) = split_top(left, left.height() - CONTROL_HEIGHT - 2.0 * GRID);
        let has_pad = Device::of(ui.ctx()) == Device::Pad;
        card_in(ui, right, |ui| self.show_menu(ui, screen, has_pad));

        card_in(ui, log, |ui| {
            if self.lines.is_empty() {
                return widgets::empty_state(
                    ui,
                    "The console",
                    "Type help to list the commands. Scripts and headless runs take the same ones.",
                );
            }

            ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;

                for (text, colour) in &self.lines {
                    ui.add(
                        egui::Label::new(RichText::new(text).monospace().color(*colour))
                            .selectable(true)
                            .sense(egui::Sense::DRAG),
                    );
                }
                widgets::scroll_by_keys(ui);
                if std::mem::take(&mut self.goes_to_the_end) {
                    ui.scroll_to_cursor(Some(egui::Align::BOTTOM));
                }
            });
        });

        let pressed =
            |key| i32::from(ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let recalls = ui.ctx().text_edit_focused() && !has_pad;
        let step = if recalls { pressed(Key::ArrowUp) - pressed(Key::ArrowDown) } else { 0 };
        if step != 0 {
            let position = self.recalled.map_or(-1, |position| position as i32) + step;
            self.recalled = usize::try_from(position.min(self.history.len() as i32 - 1)).ok();
            self.typed =
                self.recalled.map(|position| self.history[position].clone()).unwrap_or_default();
        }

        widgets::area(ui, prompt, |ui| {
            let hint = if has_pad {
                "A command"
            } else {
                "A command. Up recalls one; Shift and Up scrolls"
            };
            let edit = TextEdit::singleline(&mut self.typed)
                .font(egui::TextStyle::Monospace)
                .hint_text(hint)
                .background_color(theme::SURFACE);

            let field = widgets::field(ui, "Console command", ui.available_width(), edit);
            ui.memory_mut(|memory| {
                memory.set_focus_lock_filter(
                    field.id,
                    EventFilter {
                        horizontal_arrows: true,
                        vertical_arrows: true,
                        ..Default::default()
                    },
                );
            });

            if step != 0 {
                // Without a stored cursor, the field puts it at the end.
                TextEdit::store_state(ui.ctx(), field.id, Default::default());
            }

            if widgets::entered(&field) && !self.typed.trim().is_empty() {
                let line = std::mem::take(&mut self.typed);
                self.run(screen, line);
            }
            if !has_pad {
                focus_by_default(field);
            }
        });
    }

    fn run(&mut self, screen: &mut Screen, line: String) {
        self.print(format!("> {line}"), theme::ACCENT);
        self.history.truncate(HISTORY_KEPT);
        self.history.push_front(line.clone());
        self.recalled = None;
        self.goes_to_the_end = true;
        screen.requests.push(Request::Type(line));
    }

    fn show_menu(&mut self, ui: &mut Ui, screen: &mut Screen, has_pad: bool) {
        widgets::lead(ui, "Debug commands");
        ScrollArea::vertical().id_salt("debug").auto_shrink(false).show(ui, |ui| {
            for line in screen.controller.debug_commands() {
                let response = widgets::wide_button(ui, &line);
                if if has_pad { focus_by_default(response) } else { response }.clicked() {
                    self.run(screen, line);
                }
            }
            widgets::keep_focus_in_view(ui);
        });
    }
}
