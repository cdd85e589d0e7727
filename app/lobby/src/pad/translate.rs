//! From what a pad did to what the player meant: presses, repeats, long presses and stick directions.

use std::collections::VecDeque;

use egui::Vec2;

use super::{Family, PadEvent};
use partyline_client::{Button, bindings::Press};

const REPEAT_AFTER_SECONDS: f64 = 0.4;
const REPEAT_SECONDS: f64 = 0.09;
const LONG_PRESS_SECONDS: f64 = 0.5;
const STICK_PUSHED: f32 = 0.55;
/// Less than `STICK_PUSHED`, so that a stick at the edge does not chatter.
pub(super) const STICK_RELEASED: f32 = 0.3;
const MOST_WAITING: usize = 256;
const WAYS: [(Button, Vec2); 4] = [
    (Button::Up, Vec2::UP),
    (Button::Down, Vec2::DOWN),
    (Button::Left, Vec2::LEFT),
    (Button::Right, Vec2::RIGHT),
];

/// Where a button of the directional pad points.
pub(crate) fn direction(button: Button) -> Vec2 {
    WAYS.into_iter().find(|(way, _)| *way == button).map_or(Vec2::ZERO, |(_, along)| along)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Control {
    Button(Button),
    /// A stick that is pushed the way of this button of the directional pad.
    LeftStick(Button),
    RightStick(Button),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gesture {
    Down(Control),
    Repeat(Control),
    Up(Control),
    /// A button came up soon, or has now been down for long.
    Decided(Press),
}

struct Held {
    control: Control,
    since: f64,
    repeats_at: f64,
    is_long: bool,
}

#[derive(Default)]
pub(crate) struct Translator {
    pub family: Family,
    /// The left one and the right one.
    pub sticks: [Vec2; 2],
    waiting: VecDeque<PadEvent>,
    held: Vec<Held>,
}

impl Translator {
    /// Only a stick's latest place matters.
    pub fn push(&mut self, event: PadEvent) {
        use PadEvent::{LeftStick, RightStick};
        self.waiting.pop_back_if(|last| {
            matches!((*last, event), (LeftStick(_), LeftStick(_)) | (RightStick(_), RightStick(_)))
        });
        self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
        self.waiting.push_back(event);
    }

    pub fn is_busy(&self) -> bool {
        !(self.waiting.is_empty() && self.held.is_empty()) || self.sticks[1].length() > 0.2
    }

    pub fn is_down(&self, button: Button) -> bool {
        self.held.iter().any(|held| held.control == Control::Button(button))
    }

    /// Forgets what is waiting and what is held.
    pub fn let_go(&mut self) -> Vec<Gesture> {
        let connected =
            |event| if let PadEvent::Connected(family) = event { Some(family) } else { None };
        self.family =
            self.waiting.drain(..).filter_map(connected).next_back().unwrap_or(self.family);
        self.release_all()
    }

    fn release_all(&mut self) -> Vec<Gesture> {
        self.sticks = Default::default();
        self.held.drain(..).map(|held| Gesture::Up(held.control)).collect()
    }

    /// One frame's gestures. A frame takes one press, since the next may be meant for what that one brings up.
    pub fn advance(&mut self, now: f64) -> Vec<Gesture> {
        let mut gestures = Vec::new();
        while !gestures.iter().any(|gesture| matches!(gesture, Gesture::Down(_)))
            && let Some(event) = self.waiting.pop_front()
        {
            match event {
                PadEvent::Pressed(button) => {
                    self.set(Control::Button(button), true, now, &mut gestures);
                }
                PadEvent::Released(button) => {
                    self.set(Control::Button(button), false, now, &mut gestures);
                }
                PadEvent::LeftStick(place) => self.move_stick(0, place, now, &mut gestures),
                PadEvent::RightStick(place) => self.move_stick(1, place, now, &mut gestures),
                PadEvent::Connected(family) => self.family = family,
                PadEvent::Disconnected => gestures.extend(self.release_all()),
            }
        }

        for held in &mut self.held {
            if now >= held.repeats_at {
                held.repeats_at = now + REPEAT_SECONDS;
                gestures.push(Gesture::Repeat(held.control));
            }

            if let Control::Button(button) = held.control
                && !held.is_long
                && now >= held.since + LONG_PRESS_SECONDS
            {
                held.is_long = true;
                gestures.push(Gesture::Decided(Press::long(button)));
            }
        }
        gestures
    }

    /// A stick points one way at a time.
    fn move_stick(&mut self, stick: usize, place: Vec2, now: f64, gestures: &mut Vec<Gesture>) {
        self.sticks[stick] = place;
        let control = [Control::LeftStick, Control::RightStick][stick];
        let is_held = |way| self.held.iter().any(|held| held.control == control(way));
        let kept = WAYS.into_iter().find(|&(way, along)| {
            is_held(way) && place.dot(along) > STICK_RELEASED.max(0.5 * place.length())
        });
        let strongest = WAYS.into_iter().max_by(|a, b| place.dot(a.1).total_cmp(&place.dot(b.1)));
        let pushed = kept.or(strongest.filter(|(_, along)| place.dot(*along) > STICK_PUSHED));

        for way in WAYS {
            self.set(control(way.0), Some(way) == pushed, now, gestures);
        }
    }

    fn set(&mut self, control: Control, is_down: bool, now: f64, gestures: &mut Vec<Gesture>) {
        match (self.held.iter().position(|held| held.control == control), is_down) {
            (None, true) => {
                self.held.push(Held {
                    control,
                    since: now,
                    repeats_at: now + REPEAT_AFTER_SECONDS,
                    is_long: false,
                });
                gestures.push(Gesture::Down(control));
            }
            (Some(at), false) => {
                if let Held { control: Control::Button(button), is_long: false, .. } =
                    self.held.remove(at)
                {
                    gestures.push(Gesture::Decided(Press::tap(button)));
                }
                gestures.push(Gesture::Up(control));
            }
            _ => {}
        }
    }
}
