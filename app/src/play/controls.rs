//! The keyboard, as movement input and commands.

use egui::{Key, Ui};
use partyline_game::{
    actors::Held,
    body::{Body, Gait, Input},
    commands::{Build, GiveOrder, Use, usable_near},
    heading::{Heading, distance},
    state::Order,
};
use partyline_lobby::pad::{self, Button, PadAction};
use partyline_net::{Choose, Session, ToActor};

use super::Now;

pub const HINTS: &[(&str, &str)] = &[
    ("WASD", "Move"),
    ("F", "Use"),
    ("Space", "Jump"),
    ("E", "Help"),
    ("G", "Call helper"),
    ("C", "Crouch"),
    ("Q", "Shove"),
    ("I", "Party and more keys"),
];

pub const PAD_ACTIONS: &[PadAction] = &[
    PadAction("Jump", Key::Space, Button::A),
    PadAction("Use or strike", Key::F, Button::X),
    PadAction("Crouch or guard", Key::C, Button::B),
    PadAction("Party", Key::I, Button::Y),
    PadAction("Shove or last target", Key::Q, Button::LeftShoulder),
    PadAction("Help or next target", Key::E, Button::RightShoulder),
    PadAction("Item or skill", Key::R, Button::LeftTrigger),
    PadAction("Run", Key::ShiftLeft, Button::RightTrigger),
    PadAction("Call a helper", Key::G, Button::LeftStick),
    PadAction("Build", Key::B, Button::RightStick),
    PadAction("Agree to travel", Key::Y, Button::Up),
    PadAction("Refuse to travel", Key::N, Button::Down),
];
pub const PAD_HINTS: &[(Key, &str)] = &[
    (Key::F, "Use"),
    (Key::Space, "Jump"),
    (Key::I, "Party"),
    (Key::ShiftLeft, "Run"),
    (Key::C, "Crouch"),
    (Key::E, "Help"),
    (Key::Q, "Shove"),
    (Key::G, "Call helper"),
];

pub fn more_keys(context: &egui::Context) -> String {
    let [run, hold, build] = [Key::ShiftLeft, Key::R, Key::B]
        .map(|key| pad::Sign::of(context, key).name().replace("ShiftLeft", "Shift"));
    format!(
        "{run} runs. {hold} changes what you hold. {build} builds a lamp post. Jumping at a low wall vaults it."
    )
}

/// A tap can fall between two ticks, so it is held for longer than one.
const TAP_SECONDS: f64 = 0.07;

#[derive(Default)]
pub struct Controls {
    sent: Input,
    /// Until when a jump and a shove count as held.
    taps: [f64; 2],
}

impl Controls {
    /// Only a change is passed on, so that the console's `walk` is not overruled on every frame.
    fn hold(&mut self, session: &Session, input: Input) {
        if std::mem::replace(&mut self.sent, input) != input {
            session.set_input(&input);
        }
    }

    pub fn release(&mut self, session: &Session) {
        self.hold(session, Input::default());
    }

    pub fn read(&mut self, ui: &Ui, now: Now, is_listening: bool) {
        let Some(body) = now.my_body().filter(|_| is_listening) else {
            return self.release(now.session);
        };

        let keys = ui.input(Clone::clone);
        let axis = |less: [Key; 2], more: [Key; 2]| {
            i32::from(more.iter().any(|key| keys.key_down(*key)))
                - i32::from(less.iter().any(|key| keys.key_down(*key)))
        };

        let stick = pad::left_stick(ui.ctx())
            .map(|stick| [stick.x, stick.y].map(|part| (part * 1000.0) as i32));
        let heading = Heading::of(stick.unwrap_or([
            axis([Key::A, Key::ArrowLeft], [Key::D, Key::ArrowRight]),
            axis([Key::W, Key::ArrowUp], [Key::S, Key::ArrowDown]),
        ]));
        let gait =
            match (keys.key_down(Key::C), keys.modifiers.shift || keys.key_down(Key::ShiftLeft)) {
                (true, _) => Gait::Crouch,
                (false, true) if heading.is_some() => Gait::Run,
                _ => Gait::Walk,
            };

        let pressed = |wanted: Key| {
            keys.events.iter().any(|event| {
                matches!(
                    event,
                    egui::Event::Key { key, pressed: true, repeat: false, .. } if *key == wanted
                )
            })
        };

        let is_fighting = now.snapshot.battle.is_some();
        let swings =
            is_fighting && (pressed(Key::F) || keys.key_down(Key::F) || keys.key_down(Key::Q));
        for (until, is_pressed) in
            self.taps.iter_mut().zip([pressed(Key::Space), pressed(Key::Q) || swings])
        {
            *until = if is_pressed { now.seconds + TAP_SECONDS } else { *until };
        }

        let [jump, shove] = self.taps.map(|until| now.seconds < until);
        let input = Input { heading, gait, jump, shove, help: keys.key_down(Key::E) };
        if input.heading.is_some() && now.snapshot.bot_playing {
            now.session.set_bot(false).ok();
        }

        self.hold(now.session, input);
        if !is_fighting {
            send_commands(now, body, pressed);
        }
    }
}

/// The host answers a refusal with a notice, so the results are not looked at here.
fn send_commands(
    Now { session, world, snapshot, .. }: Now,
    body: &Body,
    pressed: impl Fn(Key) -> bool,
) {
    if pressed(Key::F)
        && let Some((target, _)) = usable_near(world, body)
    {
        session.submit(&ToActor(target, Use));
    }

    if pressed(Key::B) {
        session.submit(&Build);
    }

    if pressed(Key::R) {
        let has_spyglass = world.get::<partyline_game::state::Party>().items.contains("spyglass");
        session.submit(&Choose(match snapshot.my_pawn().and_then(|pawn| world.value(pawn)) {
            Some(Held::Nothing) => Held::Lantern,
            Some(Held::Lantern) if has_spyglass => Held::Spyglass,
            _ => Held::Nothing,
        }));
    }

    if pressed(Key::G) {
        let others = world.moving::<Body>().filter(|(id, _)| Some(*id) != snapshot.my_pawn());
        let is_played = |id| world.actor(id).and_then(|actor| world.owner_of(actor)).is_some();
        if let Some((companion, _)) =
            others.min_by_key(|(id, other)| (is_played(*id), distance(other.at(), body.at())))
        {
            session.submit(&ToActor(companion.into(), GiveOrder(Order::Help)));
        }
    }
}
