//! People. A pose follows from replicated state alone, so a late joiner sees the same.

use egui::{Color32, Painter, Rect};
use partyline_game::{
    actors::{Bearing, Hat, Held, Mood, Roamer},
    body::{Action, Body, Gait},
    content::{Object, ObjectKind},
    heading::Heading,
};
use partyline_net::{Actor, CharacterId, coop::help::Stance};

use super::{
    foes::{self, Manner},
    pen::{DARK_WOOD, FLAME, IRON, Pen, rgb, shade},
};

pub const INK: Color32 = rgb(0x20222b);

/// A coat, skin and hair.
type Colours = [Color32; 3];

fn colours_of(character: CharacterId) -> Colours {
    let all = [
        [0xd9534f, 0xf2c9a0, 0xb5532a],
        [0x3d6fb4, 0x9c6644, 0x23201f],
        [0x8e6bc4, 0xe0ac82, 0xe8e4f0],
        [0xe8b83a, 0xc68a5e, 0x4a3224],
    ];
    all[usize::from(character.0) % all.len()].map(rgb)
}

#[derive(Clone, Copy)]
struct Pose {
    /// Which way it faces, as a length of one.
    facing: [f32; 2],
    /// How far the body is lowered.
    crouch: f32,
    /// How far one foot is ahead of the other.
    stride: f32,
    /// Where the hands are, from the hips. None lets them hang.
    hands: Option<[[f32; 2]; 2]>,
}

impl Pose {
    fn standing(facing: Heading) -> Self {
        Self {
            facing: facing.times(100).map(|part| part as f32 / 100.0),
            crouch: 0.0,
            stride: 0.0,
            hands: None,
        }
    }

    fn of(body: &Body, bearing: Option<&Bearing>, seconds: f32) -> Self {
        let pose = Self::standing(body.facing);
        let [x, y] = pose.facing;
        let ahead = |reach: f32, height: f32, apart: f32| {
            Some([-apart, apart].map(|side| [x * reach + side, height - y * reach * 0.6]))
        };
        let low = |gait| if gait == Gait::Crouch { 26.0 } else { 0.0 };

        match body.action {
            Action::Standing(Gait::Walk) if bearing == Some(&Bearing::Waving) => Self {
                hands: Some([[-30.0, 4.0], [36.0 + 9.0 * (seconds * 9.0).sin(), 74.0]]),
                ..pose
            },
            Action::Standing(gait) => Self { crouch: low(gait), ..pose },
            Action::Moving(gait) => Self {
                crouch: low(gait),
                stride: (seconds * if gait == Gait::Run { 18.0 } else { 12.0 }).sin(),
                ..pose
            },
            Action::Helping(Stance::Brace) => {
                Self { crouch: 22.0, hands: ahead(26.0, 8.0, 6.0), ..pose }
            }
            Action::Helping(Stance::ReachDown) => {
                Self { crouch: 32.0, hands: ahead(46.0, -34.0, 10.0), ..pose }
            }
            Action::Airborne { boosted: true, .. } | Action::Climbing { pulled: false, .. } => {
                Self { stride: 1.0, hands: Some([[-26.0, 92.0], [26.0, 92.0]]), ..pose }
            }
            Action::Climbing { .. } => {
                Self { stride: 1.0, hands: Some([[-34.0, 20.0], [8.0, 108.0]]), ..pose }
            }
            Action::Airborne { .. } | Action::Vaulting { .. } => Self {
                crouch: 10.0,
                stride: 1.0,
                hands: Some([[-42.0, 48.0], [42.0, 48.0]]),
                ..pose
            },
            Action::Shoving { ticks } => Self {
                crouch: 6.0,
                hands: ahead(if ticks < 8 { 56.0 } else { 28.0 }, 30.0, 14.0),
                ..pose
            },
            Action::Down { .. } => pose,
            Action::GettingUp { ticks } => {
                Self { crouch: 34.0 - 3.0 * f32::from(ticks.min(11)), ..pose }
            }
        }
    }
}

fn person(pen: Pen, [coat, skin, hair]: Colours, pose: Pose, hat: Hat, held: Held) {
    let Pose { facing: [x, y], crouch, stride, .. } = pose;
    let hips = pen.moved([0.0, 34.0 - crouch + stride.abs() * 3.0]);
    for side in [-1.0, 1.0] {
        pen.limb(
            [side * 10.0, 34.0 - crouch],
            [
                side * (10.0 + crouch * 0.4) + side * stride * x * 14.0,
                5.0 + (side * stride * 9.0).max(0.0),
            ],
            14.0,
            IRON,
        );
    }

    let hands = pose.hands.unwrap_or([[-29.0, 6.0 + stride * 7.0], [29.0, 6.0 - stride * 7.0]]);
    let arms = || {
        for (side, hand) in [-19.0, 19.0].into_iter().zip(hands) {
            hips.limb([side, 36.0], hand, 12.0, shade(coat, 0.8));
            hips.disc(hand, 7.5, skin);
        }
    };

    let faces_away = y < -0.5;
    if faces_away {
        arms();
    }

    hips.block([-22.0, -4.0, 22.0, 46.0], 14.0, coat);
    hips.block([-22.0, 4.0, 22.0, 10.0], 0.0, shade(coat, 0.6));

    let head = hips.moved([x * 3.0, 64.0]);
    head.disc([0.0, 3.0], 25.0, hair);
    if !faces_away {
        head.oval([x * 6.0, -5.0], [20.0, 17.0], skin);
        for eye in [-8.0, 8.0] {
            head.disc([x * 11.0 + eye * (1.0 - x.abs() * 0.3), -3.0], 3.0, INK);
        }
        arms();
    }

    let (brim, colour) = if hat == Hat::Cap {
        ([x * 12.0, 22.0], rgb(0x27406b))
    } else {
        ([0.0, 36.0], rgb(0xf5cf3d))
    };
    if hat != Hat::None {
        head.oval([brim[0], 14.0], [brim[1], 7.0], shade(colour, 0.8));
        head.oval([0.0, 21.0], [22.0, 12.0], colour);
    }

    let hand = hips.moved(hands[1]);
    match held {
        Held::Nothing => {}
        Held::Lantern => {
            hand.block([-9.0, -30.0, 9.0, -4.0], 4.0, IRON);
            hand.block([-6.0, -26.0, 6.0, -9.0], 3.0, FLAME);
        }
        Held::Spyglass => hand.limb([-6.0, -4.0], [22.0, 18.0], 9.0, rgb(0xc9a24b)),
    }
}

pub fn member(pen: Pen, character: CharacterId, actor: Option<&Actor>, body: &Body, seconds: f32) {
    let colours @ [coat, skin, hair] = colours_of(character);
    if let Action::Down { .. } = body.action {
        pen.limb([-20.0, 14.0], [-52.0, 10.0], 22.0, IRON);
        pen.block([-26.0, 0.0, 26.0, 36.0], 14.0, coat);
        pen.disc([44.0, 20.0], 24.0, hair);
        pen.disc([40.0, 24.0], 16.0, skin);
        return stars(pen.moved([42.0, 58.0]), seconds);
    }

    let hat = actor.and_then(Actor::get).copied().unwrap_or(Hat::None);
    let held = actor.and_then(Actor::get).copied().unwrap_or(Held::Nothing);
    person(pen, colours, Pose::of(body, actor.and_then(Actor::get), seconds), hat, held);
}

pub fn standing(pen: Pen, character: CharacterId, facing: Heading, held: Held) {
    person(pen, colours_of(character), Pose::standing(facing), Hat::None, held);
}

pub fn portrait(painter: &Painter, rect: Rect, character: CharacterId) {
    let scale = (rect.height() / 128.0).min(rect.width() / 90.0);
    let pen = Pen { painter, origin: rect.center_top() + egui::vec2(0.0, 142.0 * scale), scale };
    pen.glow([0.0, 76.0], 80.0, colours_of(character)[0].gamma_multiply(0.35));
    standing(pen, character, Heading::SOUTH, Held::Nothing);
}

pub fn stars(pen: Pen, seconds: f32) {
    for star in 0..3u8 {
        let (sine, cosine) = (seconds * 5.0 + f32::from(star) * 2.1).sin_cos();
        pen.disc([cosine * 22.0, sine * 7.0], 4.5, FLAME);
    }
}

fn crab(pen: Pen, crab: &Roamer, seconds: f32) {
    let is_rearing = crab.mood == Mood::Chasing;
    let is_out = crab.mood == Mood::Stunned;
    let manner = Manner {
        facing: crab.facing,
        is_moving: is_rearing || crab.mood == Mood::Roaming,
        is_rearing,
        is_out,
    };
    foes::crab(pen, rgb(if is_rearing { 0xf0532f } else { 0xc9603f }), manner, seconds);
}

pub fn roamer(pen: Pen, origin: &Object, roamer: &Roamer, seconds: f32, spirit_has_left: bool) {
    let stride = if roamer.mood == Mood::Roaming { (seconds * 8.0).sin() } else { 0.0 };
    let pose = Pose { stride, ..Pose::standing(roamer.facing) };
    match (origin.kind, origin.letter) {
        (ObjectKind::Crab, _) => crab(pen, roamer, seconds),
        (ObjectKind::Spirit, _) if spirit_has_left => {
            pen.oval([0.0, 0.0], [36.0, 16.0], shade(DARK_WOOD, 0.4));
        }
        (ObjectKind::Spirit, _) => {
            let pen = pen.moved([0.0, 46.0 + 6.0 * (seconds * 2.0).sin()]);
            let lean = 8.0 * (seconds * 7.0).sin();
            for (size, colour) in [(1.0, rgb(0xf07a2c)), (0.65, FLAME)] {
                pen.polygon(
                    &[[-25.0 * size, 10.0], [lean, 70.0 * size], [25.0 * size, 10.0]],
                    colour,
                );
                pen.disc([0.0, 0.0], 28.0 * size, colour);
            }

            for eye in [-8.0, 8.0] {
                pen.disc([eye, 2.0], 3.5, INK);
            }
        }
        (ObjectKind::Person, 'm') => {
            person(pen, [0x1f3a5c, 0xd9a27a, 0x9a9aa2].map(rgb), pose, Hat::Cap, Held::Nothing);
        }
        (ObjectKind::Person, _) => person(
            pen,
            [0x5e7d5a, 0xe8bf9a, 0xf0f0f0].map(rgb),
            pose,
            Hat::Souwester,
            Held::Nothing,
        ),
        _ => person(
            pen,
            [[0x8a7660, 0xc68a5e, 0x3a2a20], [0x6f8088, 0xf2c9a0, 0x8a6a3a]]
                [(origin.number >> 16) as usize % 2]
                .map(rgb),
            pose,
            Hat::None,
            Held::Nothing,
        ),
    }
}

pub fn shopkeeper(pen: Pen) {
    person(
        pen,
        [0xb8864a, 0x8a5a3c, 0x23201f].map(rgb),
        Pose::standing(Heading::SOUTH),
        Hat::None,
        Held::Nothing,
    );
}
