//! A guest's part: it launches once the host's game is ready, on the private LAN or aimed at forwarded ports.

use std::time::Duration;

use partyline_net::{Snapshot, State};

use super::{LauncherState, LocalRun, closing::ClosingStep};
use crate::{
    Output, Standing,
    games::{
        Failure, Phase, Round, numbering, private_lan, profile::Side, round::Report, sockets,
        stall::TrafficWatch,
    },
};

const INSTALL_CHECK_INTERVAL: Duration = Duration::from_secs(3);
const TIME_TO_RECOVER: Duration = Duration::from_secs(5);

impl LauncherState {
    pub(super) fn step_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        if let Some(run) = &self.run {
            if run.round != round.id || round.phase == Phase::Lobby {
                self.close(ClosingStep::Receiving { last_busy: self.now });
            } else if round.phase == Phase::Closing && self.profile.is_dedicated {
                // The server waits for its players to go.
                self.close(ClosingStep::Stopping);
            } else if !self.is_closing() {
                self.watch_as_guest(snapshot, round);
            }
            return;
        }
        if snapshot.state != State::Connected || self.is_leaving {
            return;
        }

        let standing = snapshot.me().and_then(|me| round.standing(me));
        let is_open = round.phase == Phase::Open;
        let is_new = self.last_round != Some(round.id) && is_open;
        let is_expected = standing == Some(&Standing::Launching)
            || (self.profile.late_join && !standing.is_some_and(Standing::is_unable));
        let is_asked_for = self.relaunch_in.take() == Some(round.id) && is_open;

        if is_asked_for || (is_new && is_expected && snapshot.said_ready) {
            self.launch_as_guest(snapshot, round);
        } else if is_new && standing.is_some_and(Standing::is_in) {
            // This player's last run of Partyline was in the round, or they took back their word.
            self.last_round = Some(round.id);
            self.report(round.id, Standing::Out);
        } else if self.now >= self.install_check_due && !standing.is_some_and(Standing::is_in) {
            self.install_check_due = self.now + INSTALL_CHECK_INTERVAL;
            self.check_ability(round, standing);
        }
    }

    fn check_ability(&mut self, round: &Round, standing: Option<&Standing>) {
        let obstacle = match self.profile.check_network() {
            Err(why) => Some((Standing::NoLan, Some(why))),
            Ok(()) => self.profile.check_installed(false).err().map(|_| (Standing::Missing, None)),
        };
        let (lack, why) = obstacle.unzip();

        if lack.as_ref() != standing.filter(|standing| standing.is_unable())
            && !matches!(standing, Some(Standing::Failed { .. }))
        {
            self.outputs.extend(why.flatten().map(|why| Output::Notice(why.to_string().into())));
            self.unsent = Some(Report(round.id, lack));
        }
    }

    pub(super) fn launch_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        let mut run = self.begin_run(round);
        let activity = self.session.port_activity();
        run.traffic =
            Some(TrafficWatch::new(self.now, &activity, self.profile.is_joined_from_its_menu()));

        let launched = self.connect(snapshot, round, &mut run).and_then(|()| {
            let game = self.start(Side::Guest, snapshot, round, &run)?;
            run.processes.extend(game);
            Ok(())
        });

        self.run = Some(run);
        match launched {
            Ok(()) => self.report(round.id, Standing::Launching),
            Err(failure) => self.drop_out(Some(failure)),
        }
    }

    fn connect(
        &self,
        snapshot: &Snapshot,
        round: &Round,
        run: &mut LocalRun,
    ) -> Result<(), Failure> {
        let profile = &self.profile;
        let has_every_number = round.ports.len() == profile.ports.len();
        // A game that a store's client or the player starts would not be inside.
        let is_ours_to_start = profile.ports.is_empty() || profile.command(Side::Guest).is_some();
        let is_private =
            round.is_private && profile.is_private && has_every_number && is_ours_to_start;

        match snapshot.slot.filter(|_| is_private).map(private_lan::open) {
            Some(Ok(lan)) => {
                run.lan = Some(lan);
                run.ports.clone_from(&round.ports);
                return self.join_lan(run);
            }
            Some(Err(why)) if profile.ports.is_empty() => return Err(why.into()),
            None if profile.ports.is_empty() => {
                return Err(Failure::new("The host has no private LAN."));
            }
            Some(Err(why)) => tracing::debug!("the game's ports are forwarded instead: {why}"),
            None => {}
        }

        let numbers = numbering::choose(profile, Side::Guest, &round.ports, sockets::can_bind)?;
        for (port, number) in profile.ports.iter().zip(&numbers) {
            self.session.listen_for_port(&port.name, *number)?;
        }
        run.ports = numbers;
        Ok(())
    }

    fn watch_as_guest(&mut self, snapshot: &Snapshot, round: &Round) {
        let Some(run) = &mut self.run else { return };
        if let Some(failure) = run.ending(self.now) {
            return self.drop_out(failure);
        }

        let Some(mut traffic) = run.traffic.take() else { return };
        traffic.note(self.now, &self.session.port_activity());
        let standing = traffic.judge(self.now, || run.is_connected(self.now));
        run.traffic = Some(traffic);

        // A link that is down, or a round that is ending, is no fault of this game's.
        if snapshot.state != State::Connected || round.phase != Phase::Open {
            run.judge_from = self.now + TIME_TO_RECOVER;
        }
        let is_due =
            |standing: &Standing| *standing == Standing::Playing || self.now >= run.judge_from;
        if let Some(standing) =
            standing.filter(|standing| is_due(standing) && *standing != run.standing)
        {
            run.standing = standing.clone();
            self.report(round.id, standing);
        }
    }
}
