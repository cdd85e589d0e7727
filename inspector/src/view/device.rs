//! Which device the user touched last. Hints, the focus ring and the size of rows follow it.

use egui::{Context, Event, Id};

/// Something to give input with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// Keys.
    #[default]
    Keyboard,
    /// A mouse or a trackpad.
    Mouse,
    /// A touch screen.
    Touch,
    /// A gamepad.
    Pad,
}

impl Device {
    /// The one that was used last.
    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique("device"))).unwrap_or_default()
    }

    /// Makes this the one that was used last.
    pub fn set(self, context: &Context) {
        context.data_mut(|data| data.insert_temp(Id::unique("device"), self));
    }

    /// The one that these events came from. A touch comes as a mouse's events too.
    pub fn behind(events: &[Event]) -> Option<Self> {
        let device = |event: &Event| match event {
            Event::Key { pressed: true, .. } => Some(Self::Keyboard),
            Event::PointerButton { .. } | Event::MouseWheel { .. } => Some(Self::Mouse),
            _ => None,
        };
        let is_touch = events.iter().any(|event| matches!(event, Event::Touch { .. }));
        is_touch.then_some(Self::Touch).or_else(|| events.iter().rev().find_map(device))
    }
}

/// The height of something that can be picked: this, or for a finger that of a button.
pub(super) fn target_height(context: &Context, usual: f32) -> f32 {
    if Device::of(context) == Device::Touch {
        usual.max(super::theme::CONTROL_HEIGHT)
    } else {
        usual
    }
}
