//! Telling from its traffic whether a guest's game is really in the round.

use std::{fmt, time::Duration};

use partyline_net::PortActivity;
use serde::{Deserialize, Serialize};

use super::Standing;

/// Traffic is recent for this long.
const RECENT: Duration = Duration::from_secs(10);
/// A game of turns may say nothing for a minute, and its connection shows that it is still there.
const RECENT_WHILE_CONNECTED: Duration = Duration::from_secs(75);
const TIME_TO_START: Duration = Duration::from_secs(20);

/// Why a game that is running does not count as playing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stall {
    /// It was told where the host is, and has sent nothing.
    NeverSent,
    /// It has to be joined from its menu, and has sent nothing.
    NotJoined,
    /// It has stopped sending.
    WentQuiet,
    /// It has sent, and nothing has ever come back.
    NeverAnswered,
    /// It sends, and answers have stopped.
    NoLongerAnswered,
}

impl Stall {
    /// Whether it is this game that sends nothing, and not the host's.
    pub fn is_silent(self) -> bool {
        matches!(self, Self::NeverSent | Self::NotJoined | Self::WentQuiet)
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NeverSent => "The game has sent nothing. It may be loading, waiting at a prompt, or hung.",
            Self::NotJoined => "The game has sent nothing. The host's has to be joined from its menu.",
            Self::WentQuiet => "The game has stopped sending. It may have left the match, or hung.",
            Self::NeverAnswered => {
                "The host's game does not answer. It may be full, of another version, or not hosting yet."
            }
            Self::NoLongerAnswered => {
                "The host's game has stopped answering. It may be busy, or have dropped this player."
            }
        })
    }
}

pub(super) struct TrafficWatch {
    is_joined_from_its_menu: bool,
    began: Duration,
    /// The counts at the last look.
    seen: (u64, u64),
    last_sent: Option<Duration>,
    last_received: Option<Duration>,
    /// When it first sent after the last that it received.
    waiting_since: Option<Duration>,
}

impl TrafficWatch {
    pub fn new(now: Duration, activity: &PortActivity, is_joined_from_its_menu: bool) -> Self {
        Self {
            is_joined_from_its_menu,
            began: now,
            seen: (activity.sent, activity.received),
            last_sent: None,
            last_received: None,
            waiting_since: None,
        }
    }

    pub fn note(&mut self, now: Duration, activity: &PortActivity) {
        let (sent, received) =
            std::mem::replace(&mut self.seen, (activity.sent, activity.received));
        if activity.sent > sent {
            self.last_sent = Some(now);
            self.waiting_since.get_or_insert(now);
        }
        if activity.received > received {
            self.last_received = Some(now);
            self.waiting_since = None;
        }
    }

    /// Gives none while it is too soon to say anything new.
    pub fn judge(&self, now: Duration, is_connected: impl FnOnce() -> bool) -> Option<Standing> {
        let within = |time, at: Option<Duration>| at.is_some_and(|at| now < at + time);
        let [is_sending, is_receiving] =
            [self.last_sent, self.last_received].map(|at| within(RECENT, at));
        let stall = match (self.last_sent, self.last_received) {
            _ if is_sending && is_receiving => return Some(Standing::Playing),
            (None, _) if now < self.began + TIME_TO_START => return None,
            (None, _) if self.is_joined_from_its_menu => Stall::NotJoined,
            (None, _) => Stall::NeverSent,
            _ if within(RECENT, self.waiting_since) => return None,
            (_, None) => Stall::NeverAnswered,
            _ if within(RECENT_WHILE_CONNECTED, self.last_received) && is_connected() => {
                return None;
            }
            _ if is_sending => Stall::NoLongerAnswered,
            _ => Stall::WentQuiet,
        };
        Some(Standing::Stalled(stall))
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    /// Each change over 200 s, with its second, of a game that sends and receives in these seconds.
    fn story(sends: Range<u64>, receives: Range<u64>, is_connected: bool) -> Vec<(u64, Standing)> {
        let mut activity = PortActivity::default();
        let mut watch = TrafficWatch::new(Duration::ZERO, &activity, false);
        let mut changes: Vec<(u64, Standing)> = Vec::new();
        for second in 0..200 {
            activity.sent += u64::from(sends.contains(&second));
            activity.received += u64::from(receives.contains(&second));
            watch.note(Duration::from_secs(second), &activity);

            let standing = watch.judge(Duration::from_secs(second), || is_connected);
            if standing.as_ref() != changes.last().map(|(_, last)| last) {
                changes.extend(standing.map(|standing| (second, standing)));
            }
        }
        changes
    }

    #[test]
    fn playing_means_recent_traffic_both_ways() {
        use {Stall::*, Standing::*};

        assert_eq!(story(0..0, 0..0, false), [(20, Stalled(NeverSent))]);
        assert_eq!(story(2..3, 0..0, false), [(12, Stalled(NeverAnswered))]);
        assert_eq!(story(2..200, 30..200, false), [(12, Stalled(NeverAnswered)), (30, Playing)]);
        assert_eq!(story(0..200, 0..50, false), [(0, Playing), (60, Stalled(NoLongerAnswered))]);
        assert_eq!(story(0..50, 0..200, false), [(0, Playing), (59, Stalled(WentQuiet))]);
        assert_eq!(story(0..50, 0..50, true), [(0, Playing), (124, Stalled(WentQuiet))]);
    }
}
