//! The keyboard on the screen. The text field keeps the focus, and gets keys as if they were typed.

use std::sync::Arc;

use egui::{
    Align2, Area, Context, Event, Id, Key, Order, RawInput, Rect, Role, Sense, WidgetInfo, vec2,
};
use partyline_inspector::view::{
    Device,
    theme::{self, BODY, GRID, LEAD},
    widgets::text_in,
};

use partyline_client::Button;

use super::{Platform, input::tap};
use crate::pad::translate::{Control, Gesture};

const COLUMNS: usize = 12;
const PAGES: [[&str; 4]; 2] = [
    ["1234567890-=", "qwertyuiop{}", "asdfghjkl:/\\", "zxcvbnm,._?'"],
    ["!@#$%^&*()+~", "QWERTYUIOP[]", "ASDFGHJKL;|\"", "ZXCVBNM<>`éñ"],
];
/// The last row's keys, each two columns wide.
const COMMANDS: [(&str, Cap); 6] = [
    ("Shift", Cap::Shift),
    ("Paste", Cap::Paste),
    ("Space", Cap::Type(' ')),
    ("Delete", Cap::Delete),
    ("Close", Cap::Close),
    ("Enter", Cap::Enter),
];
const ROWS: usize = 5;
const CELL: egui::Vec2 = vec2(68.0, 50.0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cap {
    Type(char),
    Shift,
    Paste,
    Delete,
    Close,
    Enter,
}

struct Open {
    field: Id,
    rect: Rect,
    page: usize,
    /// The row and the column.
    cursor: [usize; 2],
}

#[derive(Default)]
pub(super) struct Keyboard {
    pub platform: Option<Arc<dyn Platform>>,
    open: Option<Open>,
    /// The field that Steam's keyboard was opened for.
    steams: Option<Id>,
}

/// At the bottom, unless the field is there. A dialog moves up out of the way.
fn place_for(context: &Context, field: Rect) -> Rect {
    let screen = context.content_rect().shrink2(vec2(0.0, 44.0));
    let size = CELL * vec2(COLUMNS as f32, ROWS as f32) + vec2(2.0, 2.0) * GRID;
    let is_clear = field.bottom() < screen.bottom() - size.y
        || context.memory(|memory| memory.top_modal_layer().is_some());
    if is_clear { Align2::CENTER_BOTTOM } else { Align2::CENTER_TOP }
        .align_size_within_rect(size, screen)
}

impl Open {
    fn cap(&self, [row, column]: [usize; 2]) -> Cap {
        PAGES[self.page]
            .get(row)
            .and_then(|keys| keys.chars().nth(column))
            .map_or(COMMANDS[column / 2].1, Cap::Type)
    }

    fn place(&self, [row, column]: [usize; 2]) -> Rect {
        let (column, width) = if row == ROWS - 1 { (column / 2 * 2, 2.0) } else { (column, 1.0) };
        Rect::from_min_size(
            self.rect.min + vec2(GRID, GRID) + CELL * vec2(column as f32, row as f32),
            CELL * vec2(width, 1.0),
        )
        .shrink(3.0)
    }

    fn keys() -> impl Iterator<Item = [usize; 2]> {
        (0..ROWS).flat_map(|row| {
            (0..COLUMNS)
                .step_by(if row == ROWS - 1 { 2 } else { 1 })
                .map(move |column| [row, column])
        })
    }
}

impl Keyboard {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn is_steams(&self) -> bool {
        self.steams.is_some()
    }

    /// Opens one for the field that has the focus, on the other half of the screen.
    pub fn open(&mut self, context: &Context) {
        let Some(field) =
            context.memory(|memory| memory.focused()).and_then(|id| context.read_response(id))
        else {
            return;
        };

        let pixels = field.rect * context.pixels_per_point();
        let place = [pixels.left(), pixels.top(), pixels.width(), pixels.height()]
            .map(|length| length as i32);
        if self.platform.as_ref().is_some_and(|platform| platform.show_keyboard(place)) {
            return self.steams = Some(field.id);
        }

        self.open = Some(Open {
            field: field.id,
            rect: place_for(context, field.rect),
            page: 0,
            cursor: [1, 0],
        });
    }

    fn press(&mut self, context: &Context, cap: Cap, events: &mut Vec<Event>) {
        match cap {
            Cap::Type(character) => events.push(Event::Text(character.into())),
            Cap::Shift => {
                if let Some(open) = &mut self.open {
                    open.page ^= 1;
                }
            }
            Cap::Paste => context.send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Cap::Delete => events.extend(tap(Key::Backspace)),
            Cap::Close => self.open = None,
            Cap::Enter => {
                events.extend(tap(Key::Enter));
                self.open = None;
            }
        }
    }

    /// Takes the taps that land on it out of the input, where they would cost the field its focus.
    pub fn take_pointer(&mut self, context: &Context, raw: &mut RawInput, device: Option<Device>) {
        self.open.take_if(|_| device == Some(Device::Keyboard));
        let Some(open) = &mut self.open else { return };
        let rect = open.rect;
        let mut caps = Vec::new();
        for event in raw.events.extract_if(.., |event| {
            matches!(
                event,
                Event::PointerButton { pos, .. } | Event::Touch { pos, .. } if rect.contains(*pos)
            )
        }) {
            if let Event::PointerButton { pos, pressed: true, .. } = event
                && let Some(key) =
                    Open::keys().find(|key| open.place(*key).expand(3.0).contains(pos))
            {
                open.cursor = key;
                caps.push(open.cap(key));
            }
        }

        for cap in caps {
            self.press(context, cap, &mut raw.events);
        }
    }

    pub fn take_gesture(&mut self, context: &Context, gesture: Gesture, events: &mut Vec<Event>) {
        let Some(open) = &mut self.open else {
            return;
        };
        let (Gesture::Down(control) | Gesture::Repeat(control)) = gesture else {
            return;
        };

        let (Control::Button(button) | Control::LeftStick(button)) = control else { return };
        let [row, column] = &mut open.cursor;
        let stride = if *row == ROWS - 1 { 2 } else { 1 };
        let cap = match button {
            Button::Up => return *row = (*row + ROWS - 1) % ROWS,
            Button::Down => return *row = (*row + 1) % ROWS,
            Button::Left => return *column = (*column + COLUMNS - stride) % COLUMNS,
            Button::Right => return *column = (*column + stride) % COLUMNS,
            Button::LeftShoulder => return events.extend(tap(Key::ArrowLeft)),
            Button::RightShoulder => return events.extend(tap(Key::ArrowRight)),
            Button::X => Cap::Delete,
            _ if gesture == Gesture::Repeat(control) => return,
            Button::A => open.cap(open.cursor),
            Button::B => Cap::Close,
            Button::Y => Cap::Type(' '),
            Button::LeftTrigger => Cap::Shift,
            Button::Start | Button::RightTrigger => Cap::Enter,
            _ => return,
        };
        self.press(context, cap, events);
    }

    pub fn show(&mut self, context: &Context) {
        let focused = context.memory(|memory| memory.focused());
        self.open.take_if(|open| Some(open.field) != focused);
        self.steams.take_if(|field| Some(*field) != focused);

        let is_tapped =
            focused.and_then(|id| context.read_response(id)).is_some_and(|field| field.clicked());
        if is_tapped && Device::of(context) == Device::Touch && context.text_edit_focused() {
            self.open(context);
        }

        if let Some(open) = &mut self.open
            && let Some(field) = context.read_response(open.field)
        {
            open.rect = place_for(context, field.rect);
        }

        let screen = context.content_rect();
        let at_the_bottom =
            self.open.as_ref().filter(|open| open.rect.center().y > screen.center().y);
        partyline_inspector::view::widgets::set_covered_height(
            context,
            at_the_bottom.map_or(0.0, |open| screen.bottom() - open.rect.top()),
        );

        let Some(open) = &self.open else { return };
        Area::new(Id::unique("keyboard"))
            .order(Order::Tooltip)
            .fixed_pos(open.rect.min)
            .interactable(false)
            .fade_in(false)
            .show(context, |ui| {
                ui.allocate_space(open.rect.size());
                ui.painter().rect(
                    open.rect,
                    theme::RADIUS + 4,
                    theme::BACKDROP,
                    (1.0, theme::MUTED),
                    egui::StrokeKind::Inside,
                );

                for key in Open::keys() {
                    let place = open.place(key);
                    let is_command = key[0] == ROWS - 1;
                    let is_current = place == open.place(open.cursor);
                    let text = match open.cap(key) {
                        Cap::Type(character) if !is_command => character.into(),
                        _ => COMMANDS[key[1] / 2].0.to_owned(),
                    };

                    let (fill, ink) = if is_current {
                        (theme::ACCENT, theme::ON_ACCENT)
                    } else {
                        (theme::RAISED, theme::TEXT)
                    };
                    ui.painter().rect_filled(place, theme::RADIUS, fill);

                    text_in(
                        ui.painter(),
                        place,
                        Align2::CENTER_CENTER,
                        &text,
                        if is_command { BODY } else { LEAD },
                        ink,
                    );

                    ui.interact(place, Id::unique(("key", key)), Sense::hover()).widget_info(
                        || {
                            WidgetInfo::selected(
                                Role::Button,
                                true,
                                is_current,
                                format!("Key {text}"),
                            )
                        },
                    );
                }
            });
    }
}
