//! What becomes of a round whose game cannot be kept from the host's own network.

use std::time::Duration;

use super::LauncherState;
use crate::{Output, games::Failure};

const INTERVAL_AT_FIRST: Duration = Duration::from_millis(100);
/// A game may open its port again, as it changes the map.
const INTERVAL: Duration = Duration::from_millis(500);

impl LauncherState {
    pub(super) fn watch_fence(&mut self) -> Result<(), Failure> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let interval = if run.is_open { INTERVAL } else { INTERVAL_AT_FIRST };

        let fenced = run.fence.as_mut().zip(run.processes.first());
        if fenced.is_some_and(|(fence, game)| fence.is_due(game, self.now, interval)) {
            self.mend_fence()?;
        }
        Ok(())
    }

    pub(super) fn mend_fence(&mut self) -> Result<(), Failure> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let Some((fence, game)) = run.fence.as_mut().zip(run.processes.first()) else {
            return Ok(());
        };

        let protocols = self.profile.ports.iter().map(|port| port.protocol);
        let ports: Vec<_> = protocols.zip(run.ports.iter().copied()).collect();
        let mut targets = run.serving.targets.iter().flatten();
        let why = if targets.any(|target| !target.ip().is_loopback()) {
            "it does not listen on 127.0.0.1".into()
        } else if let Err(error) = fence.mend(&ports, game, self.now) {
            error.to_string()
        } else {
            return Ok(());
        };

        let cause = "The game could not be closed to the host's own network";
        // Partyline cannot stop a game that a store has started, so ending the round would close nothing.
        if self.profile.is_launcher {
            run.fence = None;
            let notice = format!("{cause}: {why}. People there can join it without an invite.");
            self.outputs.push(Output::Notice(notice.into()));
            return Ok(());
        }

        let advice = "In its profile, have it listen on `{host}` alone, or allow that network with `network = \"open\"`.";
        Err(Failure::with_detail(format!("{cause}."), format!("{cause}: {why}. {advice}")))
    }
}
