//! Carries out actions on a session, for a window or for a headless run.

mod actions;
mod caretaker;
mod handing_over;
mod internet;
mod launching;
mod offering;
mod people;
mod recording;
mod remembering;
mod switching;

use partyline_net::OrLog;
use std::{sync::Arc, time::Duration};

use partyline_inspector::model::Model;
use partyline_net::{
    CommandOutcome, Event, SaveError, SaveSlot, Session, SessionError, State, people::PersonId,
};

use crate::{
    Action, GameConsole, Log, Output, Profile, Script,
    console::{self, Logs, Measurement},
    demo,
    saves::Saves,
};
use recording::Recording;

pub use caretaker::Caretaker;
pub use handing_over::successors;
pub use internet::NetworkOptions;
pub use people::about;

/// How often a script that is waiting is looked at.
const POLL: Duration = Duration::from_millis(20);
const MOST_TYPED_LINES: usize = 4096;
/// Without a window only totals are read from the model.
const HEADLESS_MODEL_BYTES: usize = 4 << 20;
const WINDOW_MODEL_BYTES: usize = 256 << 20;

fn invalid(why: impl AsRef<str>) -> SessionError {
    SessionError::Invalid(why.as_ref().into())
}

fn save_error(slot: &SaveSlot, cause: SaveError) -> SessionError {
    SessionError::Save { place: slot.to_string().into(), cause }
}

enum Demo {
    Off,
    Starting,
    Running(demo::Guests),
}

/// A session, its player's profile, and the console.
pub struct Controller {
    launching: launching::Launching,
    // Before the profile, so that the last save is written while the profile is still locked.
    session: Arc<Session>,
    profile: Profile,
    console: Box<dyn GameConsole>,
    model: Model,
    /// A script's pauses do not hold up what is typed.
    script: Script,
    typed: Script,
    /// The session is left once the launched game is gone.
    is_leaving: bool,
    after_leaving: Option<Action>,
    measurements: Vec<Measurement>,
    logs: Logs,
    log: Log,
    password: Option<String>,
    outputs: Vec<Output>,
    game_is_busy: bool,
    wants_to_quit: bool,
    demo: Demo,
    recording: Recording,
    switching: switching::Switching,
    handing_over: handing_over::HandingOver,
    internet: internet::Internet,
    offered_profile: Option<crate::games::Offer>,
    recent: crate::recent::Recent,
    /// Nobody is there to answer a question, or to start a game.
    is_unattended: bool,
    has_window: bool,
    /// A friend to invite once the session is open.
    to_invite: Option<PersonId>,
    /// Which provider is in use and why, for the settings screen.
    pub provider_note: Option<String>,
    /// To try again with a password.
    pub last_join: Option<(partyline_net::Target, partyline_net::JoinOptions)>,
}

impl Controller {
    /// Takes over a session that was made with the profile's [settings](Profile::settings).
    pub fn new(
        session: Session,
        mut profile: Profile,
        console: impl GameConsole + 'static,
    ) -> Self {
        let model = Model::with_capacity(HEADLESS_MODEL_BYTES);

        let console = Box::new(console);
        session.set_contacts(profile.take_contacts());
        session.set_internet(NetworkOptions::default().over(profile.preferences()));
        Self {
            launching: Default::default(),
            offered_profile: None,
            recent: crate::recent::Recent::load(profile.folder()),
            session: Arc::new(session),
            profile,
            console,
            model,
            script: Default::default(),
            is_leaving: false,
            typed: Default::default(),
            after_leaving: Default::default(),
            measurements: Default::default(),
            logs: Default::default(),
            log: Log::default(),
            password: Default::default(),
            outputs: Default::default(),
            game_is_busy: Default::default(),
            wants_to_quit: Default::default(),
            demo: Demo::Off,
            recording: Recording::Off,
            switching: Default::default(),
            handing_over: Default::default(),
            internet: Default::default(),
            is_unattended: false,
            has_window: false,
            to_invite: None,
            provider_note: None,
            last_join: None,
        }
    }

    /// The session.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The player's profile.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What the inspector knows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Makes room for the detail that the inspector shows. The trace is read again from its start.
    pub fn keep_detail(&mut self) {
        self.model = Model::with_capacity(WINDOW_MODEL_BYTES);
    }

    /// Says that nobody sits at this program. It then takes a party that it is offered, and starts
    /// its own game as soon as the party changes to it.
    pub fn set_unattended(&mut self) {
        self.is_unattended = true;
    }

    /// Says that a window shows this controller. A host's `leave` and `quit` then offer the party to its guests.
    pub fn set_windowed(&mut self) {
        self.has_window = true;
    }

    /// The player's saves of the session's own game.
    pub fn saves(&self) -> Saves {
        Saves::of(&self.profile, self.session.game().manifest())
    }

    /// Whether the player still has the name that their profile was numbered with, and never chose it.
    pub fn must_ask_for_name(&self) -> bool {
        let name = self.session.name();
        let is_numbered =
            name.strip_prefix("Player ").is_some_and(|rest| rest.parse::<u32>().is_ok());
        let preferences = self.profile.preferences();
        is_numbered && name == preferences.name.as_str() && !preferences.name_chosen
    }

    /// Sets the password for each host and join that names none.
    pub fn set_password(&mut self, password: Option<String>) {
        self.password = password;
    }

    /// Sets what the settings screen says of the provider that is in use.
    pub fn set_provider_note(&mut self, note: String) {
        self.provider_note = Some(note);
    }

    /// Has bug reports take this log, to which the controller adds what it shows.
    pub fn set_log(&mut self, log: Log) {
        self.log = log;
    }

    /// The commands that the console offers as buttons.
    pub fn debug_commands(&self) -> Vec<String> {
        let first = ["status", "stats 5"].map(String::from).into_iter();
        first
            .chain(self.console.debug_commands())
            .chain(console::DEBUG_COMMANDS.iter().map(|line| (*line).into()))
            .collect()
    }

    /// Runs a script, in place of any that is running.
    pub fn run_script(&mut self, script: Script) {
        self.script = script;
    }

    /// Takes a line that was typed. It runs on the next [`update`](Self::update), in its turn.
    pub fn type_line(&mut self, line: &str) {
        let mistake = |why| Some(console::Line::Do(Box::new(Action::Mistake(why))));
        match console::parse(line, self.session.game(), &*self.console).unwrap_or_else(mistake) {
            // The lines before it may be waiting for the very game that it ends.
            Some(console::Line::Do(action))
                if matches!(*action, Action::ForceQuit) && self.is_closing() =>
            {
                self.perform(*action);
            }
            Some(line) if self.has_room_for_lines() => self.typed.push(line),
            Some(_) => {
                self.outputs.push(Output::Refused(invalid("Too many commands are waiting.")));
            }
            None => {}
        }
    }

    /// Whether more typed lines can wait their turn.
    pub fn has_room_for_lines(&self) -> bool {
        self.typed.len() < MOST_TYPED_LINES
    }

    /// Whether a command that is still waiting will host or join.
    pub fn will_start_a_session(&self) -> bool {
        self.script.will_start_a_session() || self.typed.will_start_a_session()
    }

    /// Tells the player something.
    pub fn notify(&mut self, text: &str) {
        self.outputs.push(Output::Notice(text.into()));
    }

    /// Whether `quit` was asked for.
    pub fn wants_to_quit(&self) -> bool {
        self.wants_to_quit
    }

    /// How soon [`update`](Self::update) is needed even if the session has nothing new.
    pub fn next_update_in(&self) -> Option<Duration> {
        let is_waiting =
            self.script.len() + self.typed.len() + self.measurements.len() + self.outputs.len() > 0;
        let is_logging = self.logs.traffic || self.logs.corrections;
        (is_waiting
            || is_logging
            || self.internet.is_waiting()
            || self.game_is_busy
            || self.is_leaving
            || self.is_closing()
            || self.switching.is_pending())
        .then_some(POLL)
        .into_iter()
        .chain(self.session.next_step_in())
        .chain(self.launching.look_again_in())
        .min()
    }

    /// Does whatever is due, and returns what there is to show.
    pub fn update(&mut self) -> Vec<Output> {
        for warning in &self.profile.take_warnings() {
            self.notify(warning);
        }
        self.listen();
        if self.is_leaving {
            self.leave();
        }
        self.tend_switch();
        self.tend_launcher();
        self.look_for_the_game();
        if self.is_free()
            && !self.wants_to_quit
            && let Some(action) = self.after_leaving.take()
        {
            self.perform(action);
        }

        while !self.wants_to_quit {
            let is_closing = self.is_leaving
                || self.is_closing()
                || self.switching.is_pending()
                || self.handing_over.has_a_sequel();
            let typed = self.typed.next_action(&self.session, is_closing);
            let Some(action) = typed.or_else(|| self.script.next_action(&self.session, is_closing))
            else {
                break;
            };

            let action = self.as_typed(action);
            self.perform(action);
            self.listen();
        }

        if let Some(launcher) = self.launcher() {
            launcher.allow_rounds();
        }
        self.game_is_busy = self.console.update(&self.session);
        self.tell_game_addresses();
        self.tend_internet();
        if let Demo::Running(guests) = &self.demo {
            guests.tend();
        }

        if !self.measurements.is_empty() {
            let now = self.session.snapshot().at;
            let traffic = self.session.traffic();
            let ended = self.measurements.extract_if(.., |measurement| measurement.ends <= now);
            self.outputs
                .extend(ended.map(|measurement| Output::Stats(measurement.finish(now, traffic))));
        }

        for output in &self.outputs {
            self.log.take(output);
        }
        std::mem::take(&mut self.outputs)
    }

    /// A launched game ends first, so that what it has yet to send and to save is not lost.
    fn leave(&mut self) {
        self.switching.cancel();
        self.is_leaving = !self.close_game();
        if !self.is_leaving {
            self.session.leave();
        }
    }

    /// Whether a session can be started now.
    fn is_free(&self) -> bool {
        self.session.snapshot().state == State::Idle && !self.is_closing()
    }

    fn listen(&mut self) {
        for event in self.session.events() {
            if !self.follow_launch(&event) {
                self.console.on_event(&self.session, &event);
            }

            #[cfg(windows)]
            if let Event::Hosting { port, .. } = event {
                self.check_the_firewall(port);
            }

            match (&event, &self.demo) {
                // A launched game's only commands are the launcher's own reports.
                (Event::CommandFinished { outcome: CommandOutcome::Unknown, .. }, _)
                    if self.launcher().is_none() =>
                {
                    self.notify("It is not known whether your last action took effect.");
                }
                (Event::Hosting { invite, .. }, Demo::Starting) => {
                    match demo::Guests::join(self.session.game(), invite, self.password.as_deref())
                    {
                        Ok(guests) => self.demo = Demo::Running(guests),
                        Err(error) => self.outputs.push(Output::Refused(error)),
                    }
                }
                (Event::State(State::Idle), Demo::Starting | Demo::Running(_)) => {
                    self.demo = Demo::Off;
                    self.session.set_bot(false).or_log("stop the bot");
                    self.session.configure(|settings| settings.remembers_players = true);
                }
                _ => {}
            }

            self.follow_people(&event);
            self.follow_offers(&event);
            self.remember(&event);
            self.follow_hand_over(&event);
            if let Event::State(state) = event {
                self.record_automatically(state);
            }
            self.outputs.push(Output::Event(event));
        }
        self.note_options();

        self.model.follow(&self.session, |manifest, record| {
            self.outputs.extend(self.logs.line(manifest, record).map(Output::Log));
            for measurement in &mut self.measurements {
                measurement.add(manifest, record);
            }
        });
    }
}
