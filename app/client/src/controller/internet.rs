//! Playing across the internet: the relay that is in use, friend links, and testing the network.

use std::thread::JoinHandle;

use partyline_net::{
    SessionError,
    internet::{self, Diagnosis, FriendLink, InternetSettings, RelayChoice},
};

use super::invalid;
use crate::{Action, Controller, Output, Preferences};

/// What a command line says of the network, in place of the settings.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct NetworkOptions {
    /// The relay, until the player chooses another.
    pub relay: Option<RelayChoice>,
    /// Whether relay only is on, whatever the setting says.
    pub relay_only: bool,
    /// The only network interface to use.
    pub interface: Option<String>,
}

impl NetworkOptions {
    /// What is in force with these settings.
    pub fn over(&self, preferences: &Preferences) -> InternetSettings {
        let mut settings = InternetSettings::default();
        settings.relay = self.relay.clone().unwrap_or_else(|| preferences.relay_choice());
        settings.relay_only = self.relay_only || preferences.relay_only;
        settings.interface.clone_from(&self.interface);
        settings
    }
}

#[derive(Default)]
pub(super) struct Internet {
    options: NetworkOptions,
    /// The friend link has been asked for, and comes once the relay has answered.
    owes_friend_link: bool,
    test: Option<JoinHandle<Result<Diagnosis, SessionError>>>,
    diagnosis: Option<Diagnosis>,
}

impl Internet {
    pub fn is_waiting(&self) -> bool {
        self.owes_friend_link || self.test.is_some()
    }
}

impl Controller {
    /// Overrides the settings about the network for this run.
    pub fn set_network_options(&mut self, options: NetworkOptions) {
        self.internet.options = options;
        self.apply_internet();
    }

    /// Nothing blocks a session that stays on this machine.
    #[cfg(windows)]
    pub(super) fn check_the_firewall(&self, port: u16) {
        let is_local = self.internet.options.interface.as_deref() == Some("lo");
        if !is_local && matches!(self.demo, super::Demo::Off) {
            crate::windows::firewall::check(std::sync::Arc::downgrade(&self.session), port);
        }
    }

    pub(super) fn apply_internet(&self) {
        self.session.set_internet(self.internet.options.over(self.profile.preferences()));
    }

    /// Whether the player has yet to say if they want to play over the internet.
    pub fn must_ask_about_internet(&self) -> bool {
        self.internet.options.relay.is_none() && self.profile.preferences().relay.is_empty()
    }

    pub(super) fn set_relay(&mut self, relay: &RelayChoice) -> Result<(), SessionError> {
        self.internet.options.relay = None;
        let preferences =
            Preferences { relay: relay.to_string(), ..self.profile.preferences().clone() };
        self.try_perform(Action::SetPreferences(Box::new(preferences)))
    }

    pub(super) fn set_relay_only(&mut self, relay_only: bool) -> Result<(), SessionError> {
        self.internet.options.relay_only = false;
        let preferences = Preferences { relay_only, ..self.profile.preferences().clone() };
        self.try_perform(Action::SetPreferences(Box::new(preferences)))
    }

    /// A window has a switch for this. Without one, asking for friends says enough.
    fn show_to_friends(&self) -> Result<(), SessionError> {
        if !self.has_window {
            self.session.set_presence(true)
        } else if self.profile.preferences().visible_nearby {
            Ok(())
        } else {
            Err(invalid("You are hidden from friends. Show yourself first, in the Friends tab."))
        }
    }

    pub(super) fn befriend_by_link(&mut self, link: FriendLink) -> Result<(), SessionError> {
        self.show_to_friends()?;
        if let Some(relay) = link.address().relay().filter(|_| self.must_ask_about_internet()) {
            self.set_relay(&RelayChoice::Own(vec![relay.clone()]))?;
            self.notify(&format!(
                "You had chosen no relay, so your settings now have your friend's, {}.",
                relay.name()
            ));
        }

        self.session.befriend_by_link(link)?;
        self.notify("They are asked as soon as you are both online.");
        Ok(())
    }

    pub(super) fn ask_for_friend_link(&mut self) -> Result<(), SessionError> {
        if !self.session.internet().relay.has_relays() {
            return Err(invalid("A friend link needs a relay. Set one first."));
        }
        self.show_to_friends()?;
        self.internet.owes_friend_link = true;
        Ok(())
    }

    pub(super) fn start_diagnosis(&mut self) {
        let settings = self.session.internet();
        self.internet.diagnosis = None;
        self.internet
            .test
            .get_or_insert_with(|| std::thread::spawn(move || internet::diagnose(&settings)));
    }

    /// The result of the last [`Action::Diagnose`], once it has come.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.internet.diagnosis.as_ref()
    }

    pub(super) fn tend_internet(&mut self) {
        if let Some(test) = self.internet.test.take_if(|test| test.is_finished()) {
            match test.join().unwrap_or_else(|_| Err(invalid("The test of the network failed."))) {
                Ok(diagnosis) => self.internet.diagnosis = Some(diagnosis),
                Err(error) => self.outputs.push(Output::Refused(error)),
            }
        }

        if self.internet.owes_friend_link {
            let online = self.session.snapshot().online;
            let link = online.friend_link.map(|link| Output::Answer(link.to_string()));
            let answer =
                link.or(online.presence_trouble.map(|trouble| Output::Refused(trouble.into())));
            self.internet.owes_friend_link = answer.is_none();
            self.outputs.extend(answer);
        }
    }
}
