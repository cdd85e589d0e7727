//! Whether this machine can put a game on the party's private LAN.

use std::sync::LazyLock;

use partyline_net::{SessionError, Slot, private_lan::Namespace};

const SWITCH: &str = "PARTYLINE_PRIVATE_LAN";

pub(super) fn open(slot: Slot) -> Result<Namespace, SessionError> {
    if std::env::var(SWITCH).is_ok_and(|value| value.eq_ignore_ascii_case("off")) {
        return Err(SessionError::Unavailable(format!("{SWITCH} is off.").into()));
    }
    Namespace::new(slot)
}

/// Says why it cannot. Only trying tells, and the answer lasts while the program runs.
pub(super) fn check() -> Result<(), SessionError> {
    static TRIAL: LazyLock<Result<(), SessionError>> = LazyLock::new(|| open(Slot::HOST).map(drop));
    TRIAL.clone()
}
