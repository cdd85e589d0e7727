//! The party's chat, in the room and over the game.

use std::collections::VecDeque;

use egui::{Context, Id, ScrollArea, TextEdit, TextFormat, Ui, text::LayoutJob};
use partyline_client::Action;
use partyline_inspector::view::{
    theme::{self, BODY, CONTROL_HEIGHT, GRID},
    widgets::{self, dialog, focus_by_default, lead, muted},
};
use partyline_net::{Departure, Event, Session, Slot, State, Text, limits};

use super::Screen;

const LINES_KEPT: usize = 200;

#[derive(Default)]
pub(super) struct Chat {
    /// Who it is about, their name, and the rest of the line.
    lines: VecDeque<(Slot, String, String)>,
    draft: String,
    /// The room's field, once it has been drawn.
    field: Option<Id>,
    /// Whether it is open as a dialog.
    pub is_open: bool,
}

pub(super) fn describe_game(session: &Session) -> String {
    match session.snapshot().lobby.as_ref().and_then(|lobby| lobby.game.as_ref()) {
        Some(game) => format!("The game is now {}", game.name),
        None => "The party has no game now".into(),
    }
}

impl Chat {
    pub fn take(&mut self, event: &Event, session: &Session) {
        let nobody = Text::default();
        let (slot, name, rest) = match event {
            Event::Chat { slot, name, text } | Event::EarlierChat { slot, name, text } => {
                (slot, name, format!(": {text}"))
            }
            Event::PlayerRenamed { slot, was, name } => {
                // A name that is being typed changes with each letter.
                let is_same = |line: &(Slot, String, String)| {
                    line.0 == *slot && line.2 == format!(" is now {was}")
                };
                if let Some(last) = self.lines.back_mut().filter(|last| is_same(last)) {
                    last.2 = format!(" is now {name}");
                    return;
                }
                (slot, was, format!(" is now {name}"))
            }
            Event::HostChanged(name) => (&Slot::HOST, name, " is the host now".into()),
            Event::GameChanged(_) => (&Slot::HOST, &nobody, describe_game(session)),
            Event::PlayerJoined { slot, name } => (slot, name, " joined".into()),
            Event::PlayerLeft { slot, name, how } => (
                slot,
                name,
                if *how == Departure::Dropped { " lost the connection" } else { " left" }.into(),
            ),
            Event::State(State::Idle) => return *self = Self::default(),
            _ => return,
        };

        self.lines.drain(..self.lines.len().saturating_sub(LINES_KEPT));
        self.lines.push_back((*slot, name.to_string(), rest));
    }

    /// Gives the room's field whatever is typed. Call it before any control is drawn, since a space
    /// would press the one that has the focus.
    pub fn catch_typing(&self, context: &Context) {
        let is_typed =
            context.input(|input| input.events.iter().any(|it| matches!(it, egui::Event::Text(_))));
        if let Some(field) = self.field.filter(|_| is_typed && !context.text_edit_focused()) {
            context.memory_mut(|memory| memory.request_focus(field));
        }
    }

    fn show_lines(&self, ui: &mut Ui, height: f32, when_empty: &str) {
        let area =
            ScrollArea::vertical().id_salt("chat").max_height(height).min_scrolled_height(height);
        area.auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
            if self.lines.is_empty() {
                muted(ui, when_empty);
            }

            for (slot, name, rest) in &self.lines {
                let format = |colour| TextFormat::simple(theme::font(BODY), colour);
                let mut line = LayoutJob::default();
                line.append(name, 0.0, format(theme::slot_colour(*slot)));
                line.append(
                    rest,
                    0.0,
                    format(if rest.starts_with(':') { theme::TEXT } else { theme::MUTED }),
                );
                ui.label(line);
            }
            widgets::scroll_by_keys(ui);
        });
    }

    /// Gives the field, and whether Enter was pressed in it.
    fn show_field(&mut self, ui: &mut Ui, screen: &mut Screen) -> (egui::Response, bool) {
        let edit = TextEdit::singleline(&mut self.draft)
            .hint_text("Say something")
            .char_limit(limits::CHAT_CHARS);
        let field = widgets::field(ui, "Chat message", ui.available_width(), edit);
        let is_entered = widgets::entered(&field);
        if is_entered && !self.draft.trim().is_empty() {
            screen.act(Action::Say(std::mem::take(&mut self.draft)));
        }
        (field, is_entered)
    }

    pub fn show_in_room(&mut self, ui: &mut Ui, screen: &mut Screen) {
        lead(ui, "Chat");
        let height = ui.available_height() - CONTROL_HEIGHT - GRID;
        if screen.snapshot.slot.is_some() {
            self.show_lines(ui, height, "Just type to say hello.");
            self.field = Some(self.show_field(ui, screen).0.id);
        } else {
            self.show_lines(ui, height, "Nothing has been said yet.");
            muted(ui, "Observers read, and cannot chat.");
        }
    }

    /// Enter sends the line, and goes back to the game.
    pub fn show_as_dialog(&mut self, context: &Context, screen: &mut Screen) {
        let mut is_sent = false;
        let escaped = dialog(context, "Chat", 560.0, |ui| {
            self.show_lines(ui, 140.0, "Nothing has been said yet.");
            let (field, is_entered) = self.show_field(ui, screen);
            focus_by_default(field);
            is_sent = is_entered;
        });
        self.is_open = !(is_sent || escaped);
    }
}
