//! What every screen's controls must pass. Each check gives its complaints, so that one run shows them all.

use std::collections::{HashMap, HashSet};

use egui::{Id, Response};
use partyline_inspector::view::{Device, theme};

use super::deck::{Deck, WAYS};

impl Deck {
    pub fn touch_faults(&mut self) -> Vec<String> {
        Device::Touch.set(&self.window.ctx);
        self.frames(3);

        let is_small = |control: &egui::WidgetRect| {
            control.sense.senses_click()
                && control.rect.size().min_elem() < theme::CONTROL_HEIGHT - 0.5
        };
        let faults = self
            .controls()
            .into_iter()
            .filter(is_small)
            .map(|control| format!("the target at {:?} is too small", control.rect))
            .collect();

        Device::Pad.set(&self.window.ctx);
        self.frames(3);
        faults
    }

    fn is_in_full_view(&self, control: &Response) -> bool {
        self.window.ctx.content_rect().contains_rect(control.rect)
            && control.interact_rect.expand(1.0).contains_rect(control.rect)
    }

    /// The controls that are out of view, and that the focus does not bring into it.
    pub fn view_faults(&mut self) -> Vec<String> {
        let start = self.focused();
        let mut faults = Vec::new();
        for control in self
            .controls()
            .into_iter()
            .filter(|control| !control.interact_rect.expand(1.0).contains_rect(control.rect))
        {
            self.window.ctx.memory_mut(|memory| memory.request_focus(control.id));
            self.frames(5);

            let is_hidden = self
                .window
                .ctx
                .read_response(control.id)
                .is_some_and(|place| !self.is_in_full_view(&place));
            if is_hidden {
                faults.push(format!("{:?} stays out of view", self.focused_label()));
            }
        }

        self.window.ctx.memory_mut(|memory| start.map(|start| memory.request_focus(start)));
        self.frames(5);
        faults
    }

    /// Presses each direction on each control. The focus is put on a control to try it, and only presses count as ways.
    pub fn focus_faults(&mut self) -> Vec<String> {
        let Some(start) = self.focused() else { return vec!["nothing has the focus".into()] };
        let layer = self.window.ctx.read_response(start).map(|control| control.layer_id);
        let mut controls: std::collections::VecDeque<_> = self
            .controls()
            .into_iter()
            .filter(|control| Some(control.layer_id) == layer)
            .map(|control| control.id)
            .collect();

        let mut faults = Vec::new();
        let mut ways = HashSet::new();
        let mut names = HashMap::new();
        while let Some(control) = controls.pop_front() {
            for way in WAYS {
                // The frames also let a scroll area catch up with the focus.
                if self.focused() != Some(control) || way == WAYS[0] {
                    self.window.ctx.memory_mut(|memory| memory.request_focus(control));
                    self.frames(4);
                }

                if self.focused() != Some(control) {
                    break;
                }

                let name = names.entry(control).or_insert_with(|| self.focused_label());
                let place = self.window.ctx.read_response(control).unwrap();
                if !self.is_in_full_view(&place) {
                    faults.push(format!(
                        "{name:?} has the focus off the screen, at {:?} of {:?}",
                        place.interact_rect, place.rect
                    ));
                }

                if name.is_empty() {
                    faults.push(format!("the control at {:?} has no label", place.rect));
                }

                // A short list is left through its last row.
                for _ in 0..if place.sense.senses_click() { 1 } else { 3 } {
                    if self.focused() == Some(control) {
                        self.press(&[way]);
                    }
                }

                if self.focused().is_none() {
                    faults.push(format!("{way:?} from {name:?} loses the focus"));
                }

                ways.extend(self.focused().map(|next| (control, next)));
                // Moving in a list can bring up a detail, which is a control too.
                let is_new = |next: &Id| !names.contains_key(next) && !controls.contains(next);
                controls.extend(self.focused().filter(is_new));
            }
        }

        let backwards: HashSet<_> = ways.iter().map(|&(from, to)| (to, from)).collect();
        for (ways, what) in [(&ways, "cannot be reached"), (&backwards, "has no way back")] {
            let mut found: HashSet<Id> = [start].into();
            while let Some(&(_, to)) =
                ways.iter().find(|(from, to)| found.contains(from) && !found.contains(to))
            {
                found.insert(to);
            }

            faults.extend(
                names
                    .iter()
                    .filter(|(control, _)| !found.contains(control))
                    .map(|(_, name)| format!("{name:?} {what}")),
            );
        }

        self.window.ctx.memory_mut(|memory| memory.request_focus(start));
        self.frames(3);
        faults.dedup();
        faults
    }
}
