//! Who can see a session and come in.

use serde::{Deserialize, Serialize};

/// Who can see a session and come in, as player or observer. A password is asked for besides.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Anyone on the host's LAN, the host's friends, and whoever has an invite.
    #[default]
    Public,
    /// The host's friends, and whoever has an invite.
    Friends,
    /// Only whoever has an invite.
    InviteOnly,
    /// Anyone at all. A service such as Steam lists it to strangers.
    Worldwide,
}

impl Visibility {
    /// All four, the most open first.
    pub const ALL: [Self; 4] = [Self::Worldwide, Self::Public, Self::Friends, Self::InviteOnly];

    /// A stable word for scripts: `worldwide`, `public`, `friends` or `invite`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Worldwide => "worldwide",
            Self::Public => "public",
            Self::Friends => "friends",
            Self::InviteOnly => "invite",
        }
    }

    /// Whichever of the two lets fewer people in.
    pub fn stricter(self, other: Self) -> Self {
        Self::ALL.into_iter().rfind(|one| [self, other].contains(one)).unwrap_or(self)
    }
}

impl std::str::FromStr for Visibility {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|one| text.trim().eq_ignore_ascii_case(one.word()));
        found.ok_or("A visibility is worldwide, public, friends or invite.")
    }
}
