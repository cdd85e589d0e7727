//! The buttons of a gamepad, and their words in the settings.

/// A button, by its place on a Steam Deck or an Xbox pad.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Button {
    /// The bottom face button.
    A,
    /// The right one.
    B,
    /// The left one.
    X,
    /// The top one.
    Y,
    /// L1.
    LeftShoulder,
    /// R1.
    RightShoulder,
    /// L2.
    LeftTrigger,
    /// R2.
    RightTrigger,
    /// L3: the left stick, pressed in.
    LeftStick,
    /// R3.
    RightStick,
    /// View, Select or Share.
    View,
    /// Start, Menu or Options.
    Start,
    /// Up on the D-pad.
    Up,
    /// Down on it.
    Down,
    /// Left on it.
    Left,
    /// Right on it.
    Right,
}

impl Button {
    /// Each with its word in the settings file.
    const WORDS: [(Self, &str); 16] = [
        (Self::A, "a"),
        (Self::B, "b"),
        (Self::X, "x"),
        (Self::Y, "y"),
        (Self::LeftShoulder, "l1"),
        (Self::RightShoulder, "r1"),
        (Self::LeftTrigger, "l2"),
        (Self::RightTrigger, "r2"),
        (Self::LeftStick, "l3"),
        (Self::RightStick, "r3"),
        (Self::View, "view"),
        (Self::Start, "start"),
        (Self::Up, "up"),
        (Self::Down, "down"),
        (Self::Left, "left"),
        (Self::Right, "right"),
    ];

    pub(crate) fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }
}

impl std::str::FromStr for Button {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found =
            Self::WORDS.into_iter().find(|(_, name)| name.eq_ignore_ascii_case(word.trim()));
        found.map(|(button, _)| button).ok_or_else(|| {
            format!("`{word}` is not one of {}", Self::WORDS.map(|(_, name)| name).join(", "))
        })
    }
}
