//! Leaving the service alone after it has said that there are too many requests.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Backoff {
    pause: Duration,
    until: Duration,
}

impl Backoff {
    pub fn allows(&self, now: Duration) -> bool {
        now >= self.until
    }

    /// Each refusal doubles the pause, until the service has been content for a good while.
    pub fn refused(&mut self, now: Duration) {
        // Requests that were on their way together are refused together.
        if !self.allows(now) {
            return;
        }

        let is_first = now > self.until + LONGEST_PAUSE;
        self.pause =
            if is_first { FIRST_PAUSE } else { (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE) };
        self.until = now + self.pause;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_while_the_service_refuses_and_starts_over_once_it_is_content() {
        let mut backoff = Backoff::default();
        let mut asked_at = Vec::new();
        for second in (0..400).chain(1000..1010) {
            if backoff.allows(Duration::from_secs(second)) {
                asked_at.push(second);
                backoff.refused(Duration::from_secs(second));
            }
        }
        assert_eq!(asked_at, [0, 8, 24, 56, 120, 240, 360, 1000, 1008]);
    }
}
