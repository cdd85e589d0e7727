//! What the pad's gestures mean where the player is: in the menus, the game, the inspector or the keyboard.

use egui::{Context, Event, Key, Modifiers, RawInput};
use partyline_inspector::view::{Device, Move};

use partyline_client::{Button, bindings::Press};

use super::{Window, chrome::Tab, focus};
use crate::pad::{
    self, PadEvent,
    bindings::{Bindings, Effect},
    translate::{Control, Gesture, Translator},
};

/// How many times over a trigger zooms in a second, as a power of its step.
const ZOOM_STEPS_PER_SECOND: f64 = 2.5;
const SCRUB_VIEWS_PER_SECOND: f64 = 0.6;
const FRAME_SECONDS: f32 = 1.0 / 30.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Menus,
    Inspector,
    Game,
    Keyboard,
    Binding,
}

#[derive(Default)]
pub(super) struct Input {
    pub pad: Translator,
    pub bindings: Bindings,
    /// The game's keys that are down, each with what holds it.
    keys_down: Vec<(Control, Key)>,
    /// A long press counts only where its button went down.
    last_down: Option<(Button, Mode)>,
    had_focus: bool,
    last_frame: f64,
    pub wants_menu: bool,
    pub wants_bookmark: bool,
    pub shortcut: Option<Button>,
}

fn key_event(key: Key, pressed: bool, modifiers: Modifiers) -> Event {
    Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }
}

pub(super) fn tap(key: Key) -> [Event; 2] {
    [true, false].map(|pressed| key_event(key, pressed, Modifiers::NONE))
}

fn arrow(control: Control) -> Option<Key> {
    let (Control::Button(way) | Control::LeftStick(way)) = control else { return None };
    let arrows = [
        (Button::Up, Key::ArrowUp),
        (Button::Down, Key::ArrowDown),
        (Button::Left, Key::ArrowLeft),
        (Button::Right, Key::ArrowRight),
    ];
    arrows.into_iter().find(|(button, _)| *button == way).map(|(_, key)| key)
}

impl Window {
    /// Takes what a pad did. [`run`](Self::run) does this for the real ones.
    pub fn pad_event(&mut self, event: PadEvent) {
        self.input.pad.push(event);
    }

    fn has_a_seat(&self) -> bool {
        self.controller.session().snapshot().slot.is_some()
    }

    fn mode(&self, context: &Context) -> Mode {
        let (focused, has_dialog) =
            context.memory(|memory| (memory.focused(), memory.top_modal_layer().is_some()));
        match self.tab {
            Tab::Settings if self.settings.controls.is_listening() => Mode::Binding,
            _ if self.keyboard.is_open() => Mode::Keyboard,
            Tab::Play if focused == Some(focus::game_id()) => Mode::Game,
            Tab::Inspector if !has_dialog => Mode::Inspector,
            _ => Mode::Menus,
        }
    }

    /// Adds the pad's and the on-screen keyboard's part to a frame's input. Call it before each frame.
    pub fn feed(&mut self, context: &Context, raw: &mut RawInput) {
        self.take_outside_news(raw.focused);
        let now = raw
            .time
            .unwrap_or_else(|| context.input(|input| input.time) + f64::from(raw.predicted_dt));
        let seconds = (now - std::mem::replace(&mut self.input.last_frame, now)).min(0.1);

        self.input.bindings = crate::pad::bindings::bind(
            self.view.pad_actions(),
            &self.controller.profile().preferences().pad,
        );

        let device = Device::behind(&raw.events);
        // Steam's keyboard types as a real one does.
        if let Some(device) =
            &device.filter(|device| *device != Device::Keyboard || !self.keyboard.is_steams())
        {
            device.set(context);
        }
        self.keyboard.take_pointer(context, raw, device);

        // What was pressed while another window had the focus was meant for that window.
        let had_focus = std::mem::replace(&mut self.input.had_focus, raw.focused);
        let gestures = if raw.focused && had_focus {
            self.input.pad.advance(now)
        } else {
            self.input.pad.let_go()
        };

        let mode = self.mode(context);
        for gesture in gestures {
            self.take_gesture(context, mode, gesture, &mut raw.events);
        }

        if mode != Mode::Game {
            raw.events.extend(
                self.input
                    .keys_down
                    .drain(..)
                    .map(|(_, key)| key_event(key, false, Modifiers::NONE)),
            );
        }

        if mode == Mode::Inspector {
            self.zoom_and_scrub(seconds);
        }

        let game_key = |binding: &pad::bindings::Binding| {
            if let Effect::Game(key) = binding.effect {
                Some((key, binding.press.button))
            } else {
                None
            }
        };

        pad::Shown {
            family: self.input.pad.family,
            left_stick: if mode == Mode::Game {
                self.input.pad.sticks[0]
            } else {
                egui::Vec2::ZERO
            },
            keys: self.input.bindings.0.iter().filter_map(game_key).collect(),
        }
        .set(context);
    }

    /// Held buttons repeat, and nothing else would ask for the frames to do that in.
    pub(super) fn keep_pad_going(&self, context: &Context) {
        if self.input.pad.is_busy() {
            context.request_repaint_after_secs(FRAME_SECONDS);
        }
    }

    fn take_gesture(
        &mut self,
        context: &Context,
        mode: Mode,
        gesture: Gesture,
        events: &mut Vec<Event>,
    ) {
        if let Gesture::Down(control) = gesture {
            // A pointer that was left lying would light up a control, and hold a list's order.
            events.extend(context.pointer_latest_pos().map(|_| Event::PointerGone));
            Device::Pad.set(context);
            self.input.last_down =
                if let Control::Button(button) = control { Some((button, mode)) } else { None };
        }

        let bookmark = self
            .input
            .bindings
            .press_of(Effect::Bookmark)
            .map(|press| Control::Button(press.button));

        match (mode, gesture) {
            (_, Gesture::Decided(press)) if self.input.last_down != Some((press.button, mode)) => {}
            (Mode::Binding, Gesture::Decided(press)) => self.settings.controls.hear(press),
            (Mode::Binding, _) => {}
            (Mode::Keyboard, gesture) => self.keyboard.take_gesture(context, gesture, events),
            (_, Gesture::Down(Control::Button(Button::Start))) => self.input.wants_menu = true,
            (_, Gesture::Down(control)) if Some(control) == bookmark => {
                self.input.wants_bookmark = true;
            }
            (
                Mode::Game,
                Gesture::Down(Control::Button(Button::LeftShoulder | Button::RightShoulder)),
            ) if !self.has_a_seat() => self.menu_gesture(gesture, events),
            (
                Mode::Game,
                Gesture::Down(Control::RightStick(way)) | Gesture::Repeat(Control::RightStick(way)),
            ) => {
                if self.controller.profile().preferences().inspector_panel {
                    self.inspect.inspector.steer_panel(pad::translate::direction(way));
                }
            }
            (Mode::Game, gesture) => self.play_gesture(gesture, events),
            (_, Gesture::Down(Control::Button(Button::A))) if context.text_edit_focused() => {
                self.keyboard.open(context);
            }
            // The game's own screens keep the pad as the game does.
            (
                Mode::Menus,
                Gesture::Down(Control::Button(Button::LeftShoulder | Button::RightShoulder)),
            ) if self.tab == Tab::Play && focus::is_in_the_game(context) && self.has_a_seat() => {}
            (Mode::Menus, Gesture::Down(Control::Button(button @ (Button::X | Button::Y)))) => {
                self.input.shortcut = Some(button);
            }
            (_, gesture) => {
                self.menu_gesture(gesture, events);
                if mode == Mode::Inspector {
                    self.inspector_gesture(gesture);
                }
            }
        }
    }

    fn menu_gesture(&self, gesture: Gesture, events: &mut Vec<Event>) {
        let (Gesture::Down(control) | Gesture::Repeat(control)) = gesture else { return };
        let key = match control {
            Control::RightStick(way @ (Button::Up | Button::Down)) => {
                let key = if way == Button::Up { Key::ArrowUp } else { Key::ArrowDown };
                return events.extend(
                    [true, false].map(|pressed| key_event(key, pressed, Modifiers::SHIFT)),
                );
            }
            _ if gesture == Gesture::Repeat(control) => arrow(control),
            Control::Button(Button::A) => Some(Key::Enter),
            Control::Button(Button::B) => Some(Key::Escape),
            Control::Button(Button::LeftShoulder) => Some(Key::PageUp),
            Control::Button(Button::RightShoulder) => Some(Key::PageDown),
            _ => arrow(control),
        };
        events.extend(key.into_iter().flat_map(tap));
    }

    fn play_gesture(&mut self, gesture: Gesture, events: &mut Vec<Event>) {
        let Input { bindings, keys_down, .. } = &mut self.input;
        match gesture {
            Gesture::Down(control) => {
                let bound = bindings.0.iter().find(|binding| {
                    binding.is_the_games() && Control::Button(binding.press.button) == control
                });
                let key = if let Some(Effect::Game(key)) = bound.map(|binding| binding.effect) {
                    Some(key)
                } else {
                    arrow(control)
                };

                keys_down.extend(key.map(|key| (control, key)));
                events.extend(key.map(|key| key_event(key, true, Modifiers::NONE)));
            }
            Gesture::Repeat(control) => {
                let held = keys_down
                    .iter()
                    .filter(|&&(other, key)| other == control && arrow(control) == Some(key));
                events.extend(held.map(|(_, key)| key_event(*key, true, Modifiers::NONE)));
            }
            Gesture::Up(control) => {
                let released = keys_down.extract_if(.., |(other, _)| *other == control);
                events.extend(released.map(|(_, key)| key_event(key, false, Modifiers::NONE)));
            }
            Gesture::Decided(_) => {}
        }
    }

    fn inspector_gesture(&mut self, gesture: Gesture) {
        let bindings = &self.input.bindings.0;
        for binding in bindings {
            let Effect::Inspector(step) = binding.effect else {
                continue;
            };

            let Press { button, .. } = binding.press;
            // A button that also has a long press can act only once it is known which this is.
            let has_two_uses = bindings.iter().any(|other| other.press == Press::long(button));
            let is_meant = match step {
                _ if has_two_uses => gesture == Gesture::Decided(binding.press),
                Move::Zoom(_) => false,
                Move::Step(_) => [Gesture::Down, Gesture::Repeat]
                    .iter()
                    .any(|kind| gesture == kind(Control::Button(button))),
                _ => gesture == Gesture::Down(Control::Button(button)),
            };

            if is_meant {
                self.inspect.inspector.perform(step);
            }
        }
    }

    fn zoom_and_scrub(&mut self, seconds: f64) {
        let Input { pad, bindings, .. } = &self.input;
        for binding in bindings.0.iter().filter(|binding| pad.is_down(binding.press.button)) {
            let is_shared =
                bindings.0.iter().any(|other| other.press == Press::long(binding.press.button));
            if let (Effect::Inspector(Move::Zoom(factor)), false) = (binding.effect, is_shared) {
                self.inspect
                    .inspector
                    .perform(Move::Zoom(factor.powf(seconds * ZOOM_STEPS_PER_SECOND)));
            }
        }

        // Cubed, so that a light push moves finely.
        let stick = pad.sticks[1];
        if stick.x.abs() > stick.y.abs().max(0.2) {
            self.inspect.inspector.perform(Move::Scrub(
                f64::from(stick.x).powi(3) * seconds * SCRUB_VIEWS_PER_SECOND,
            ));
        }
    }
}
