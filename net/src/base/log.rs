//! The debug log's share of errors that nobody can act on.

use std::{fmt::Display, panic::Location};

/// For a failure that changes nothing for the caller, and may still explain a later one.
pub trait OrLog {
    /// Drops the result, and logs an error as "could not `action`".
    fn or_log(self, action: &str);
}

impl<T, E: Display> OrLog for Result<T, E> {
    #[track_caller]
    fn or_log(self, action: &str) {
        if let Err(error) = self {
            let at = Location::caller();
            tracing::debug!(%at, "could not {action}: {error}");
        }
    }
}
