//! Pads, through gilrs, on a thread that sleeps until one of them does something.

use std::time::{Duration, SystemTime};

use egui::vec2;
use gilrs::{Axis, EventType, Gilrs};

use super::{Family, PadEvent};
use partyline_client::Button;

/// Steam Input can show one pad as two. The second's echo comes well within this.
const SILENCE_BEFORE_A_SWITCH: Duration = Duration::from_millis(500);
const STOP_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Listens to one pad at a time.
struct Chooser<Pad> {
    active: Option<(Pad, SystemTime)>,
    buttons_down: u32,
}

impl<Pad: Copy + PartialEq> Chooser<Pad> {
    /// Gives whether the pad has only now become the one, or none if it is not listened to.
    fn hear(&mut self, pad: Pad, at: SystemTime, event: PadEvent) -> Option<bool> {
        let is_new = self.active.is_none_or(|(active, _)| active != pad);
        let is_meant = match event {
            PadEvent::LeftStick(stick) | PadEvent::RightStick(stick) => stick.length() > 0.5,
            event => matches!(event, PadEvent::Pressed(_)),
        };

        let is_silent = |(_, last)| self.buttons_down == 0 && at >= last + SILENCE_BEFORE_A_SWITCH;
        if is_new && !(is_meant && self.active.is_none_or(is_silent)) {
            return None;
        }

        self.active = Some((pad, at));
        match event {
            PadEvent::Pressed(button) => self.buttons_down |= 1 << button as u32,
            PadEvent::Released(button) => self.buttons_down &= !(1 << button as u32),
            PadEvent::Disconnected => {
                self.active = None;
                self.buttons_down = 0;
            }
            _ => {}
        }
        Some(is_new)
    }
}

fn button(theirs: gilrs::Button) -> Option<Button> {
    use gilrs::Button::*;
    Some(match theirs {
        South => Button::A,
        East => Button::B,
        West => Button::X,
        North => Button::Y,
        LeftTrigger => Button::LeftShoulder,
        RightTrigger => Button::RightShoulder,
        LeftTrigger2 => Button::LeftTrigger,
        RightTrigger2 => Button::RightTrigger,
        LeftThumb => Button::LeftStick,
        RightThumb => Button::RightStick,
        Select => Button::View,
        Start => Button::Start,
        DPadUp => Button::Up,
        DPadDown => Button::Down,
        DPadLeft => Button::Left,
        DPadRight => Button::Right,
        _ => return None,
    })
}

fn family(usb_vendor: Option<u16>) -> Family {
    match usb_vendor {
        Some(0x28de) => Family::Deck,
        Some(0x054c) => Family::PlayStation,
        Some(0x057e) => Family::Nintendo,
        _ => Family::Xbox,
    }
}

/// Tells of pads as they come, go and are used, until `should_stop`.
pub(crate) fn listen(tell: impl Fn(PadEvent), should_stop: impl Fn() -> bool) {
    // Force feedback is not used, and its thread would wake twenty times a second.
    let mut gilrs: Gilrs = match gilrs::GilrsBuilder::new().with_force_feedback(false).build() {
        Ok(gilrs) => gilrs,
        Err(error) => return tracing::warn!("gamepads cannot be used: {error}"),
    };

    let mut chooser = Chooser { active: None, buttons_down: 0 };
    // So that a Deck shows its own glyphs before the first press.
    if let Some((_, pad)) = gilrs.gamepads().next() {
        tell(PadEvent::Connected(family(pad.vendor_id())));
    }

    while !should_stop() {
        let Some(gilrs::Event { id, event, time, .. }) =
            gilrs.next_event_blocking(Some(STOP_CHECK_INTERVAL))
        else {
            continue;
        };

        let pad = gilrs.gamepad(id);
        let stick = |x, y| vec2(pad.value(x), -pad.value(y));
        let event = match event {
            EventType::ButtonPressed(pressed, _) => button(pressed).map(PadEvent::Pressed),
            EventType::ButtonReleased(released, _) => button(released).map(PadEvent::Released),
            EventType::AxisChanged(Axis::LeftStickX | Axis::LeftStickY, ..) => {
                Some(PadEvent::LeftStick(stick(Axis::LeftStickX, Axis::LeftStickY)))
            }
            EventType::AxisChanged(Axis::RightStickX | Axis::RightStickY, ..) => {
                Some(PadEvent::RightStick(stick(Axis::RightStickX, Axis::RightStickY)))
            }
            EventType::Disconnected => Some(PadEvent::Disconnected),
            _ => None,
        };

        if let Some((event, is_new)) =
            event.and_then(|event| Some((event, chooser.hear(id, time, event)?)))
        {
            if is_new {
                tell(PadEvent::Connected(family(pad.vendor_id())));
            }
            tell(event);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pad_that_shows_twice_is_heard_once_and_another_takes_over_after_a_pause_or_an_unplugging()
    {
        let mut chooser = Chooser { active: None, buttons_down: 0 };
        let mut hear = |pad, ms, event| {
            chooser.hear(pad, SystemTime::UNIX_EPOCH + Duration::from_millis(ms), event)
        };
        let down = PadEvent::Pressed(Button::A);
        let up = PadEvent::Released(Button::A);
        assert_eq!(
            [hear(1, 0, down), hear(2, 4, down), hear(2, 900, down), hear(1, 990, up)],
            [Some(true), None, None, Some(false)]
        );

        assert_eq!(
            [hear(2, 2000, PadEvent::LeftStick(vec2(0.1, 0.0))), hear(2, 2001, down)],
            [None, Some(true)]
        );

        assert_eq!(
            [hear(2, 2002, PadEvent::Disconnected), hear(1, 2003, down)],
            [Some(false), Some(true)]
        );
    }
}
