//! A guest's chat, which a cut of the link delays and does not lose.

use std::collections::VecDeque;

use super::Guest;
use crate::{
    base::{SessionError, Text, limits},
    core::{Event, context::Context, party::chat::ChatLog},
    link::{Lane, Orders},
    protocol::{
        chat::{ChatLine, Speaker},
        messages::ToHost,
    },
};

#[derive(Default)]
pub(super) struct Chat {
    /// This player's lines that the host has not confirmed, oldest first.
    pub undelivered: VecDeque<(u64, Text)>,
    lines_said: u64,
    /// The number of the next line to come from the host.
    pub next_line: Option<u64>,
    /// The lines before this one were said before the host's last welcome.
    first_new_line: u64,
    /// What has been said, for this machine to pass on if it takes over.
    pub log: ChatLog,
}

impl Chat {
    pub fn confirm(&mut self, number: u64) {
        self.undelivered.retain(|(waiting, _)| *waiting > number);
    }

    pub fn receive(&mut self, context: &mut Context, line: ChatLine, is_newcomer: bool) {
        self.next_line = Some(line.number.saturating_add(1));
        let Some(Speaker { line: id, slot, name }) = line.speaker else {
            return context.emit(Event::Notice(line.text));
        };

        let is_from_before = line.number < self.first_new_line;
        if is_from_before && self.log.has(id) {
            return;
        }

        let name = Text::name(&name);
        let text = Text::cut(&line.text, limits::CHAT_CHARS);
        self.log.add(None, Some(Speaker { line: id, slot, name: name.clone() }), text.clone());
        context.emit(if is_from_before && is_newcomer {
            Event::EarlierChat { slot, name, text }
        } else {
            Event::Chat { slot, name, text }
        });
    }

    /// Takes the host's word on where its lines will go on from.
    pub fn resume(&mut self, context: &mut Context, next_line: u64, first_new_line: u64) {
        self.first_new_line = first_new_line;
        if self.next_line.replace(next_line).is_some_and(|wanted| wanted < next_line) {
            context.notice("More was said while you were away than the host keeps, so the start of it is missing.");
        }
    }

    pub fn give_up(&mut self, context: &mut Context) {
        for (_, text) in self.undelivered.drain(..) {
            context.notice(format!("This may not have been delivered: {text}"));
        }
    }
}

impl Guest {
    pub fn say(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        text: Text,
    ) -> Result<(), SessionError> {
        if self.options.observe || !self.was_inside {
            self.require_seat().map_err(SessionError::invalid)?;
        }
        if self.chat.undelivered.len() >= limits::UNDELIVERED_LINES {
            return Err(SessionError::invalid(
                "Too many messages are waiting for the host. Try again in a moment.",
            ));
        }
        self.pace_request(context)?;

        let number = self.chat.lines_said;
        self.chat.lines_said += 1;
        self.chat.undelivered.push_back((number, text.clone()));
        if self.is_inside() {
            self.send(context, orders, Lane::Control, &ToHost::Chat { number, text });
        }
        Ok(())
    }

    pub(super) fn resend_chat(&mut self, context: &mut Context, orders: &mut Orders) {
        for (number, text) in self.chat.undelivered.clone() {
            // It has to go, and counts against what the player may say next.
            self.request_pace.take(context.now);
            self.send(context, orders, Lane::Control, &ToHost::Chat { number, text });
        }
    }
}
