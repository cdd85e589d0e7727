//! Carries out actions on a session, for a window or for a headless run.

mod caretaker;
mod launching;
mod people;
mod recording;

use partyline_net::OrLog;
use std::{sync::Arc, time::Duration};

use partyline_inspector::model::Model;
use partyline_net::{
    CommandOutcome, Event, Pretend, SaveError, SaveSlot, Session, SessionError, State, Visibility,
    WorldOptions, people::PersonId,
};

use crate::{
    Action, GameConsole, Log, Output, Profile, Script,
    captures::Captures,
    console::{self, Logs, Measurement},
    demo,
    saves::Saves,
};
use recording::Recording;

pub use caretaker::Caretaker;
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
        Self {
            launching: Default::default(),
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

    /// The player's saves of the session's own game.
    pub fn saves(&self) -> Saves {
        Saves::of(&self.profile, self.session.game().manifest())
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
        (is_waiting || is_logging || self.game_is_busy || self.is_leaving || self.is_closing())
            .then_some(POLL)
            .into_iter()
            .chain(self.session.next_step_in())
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
        self.tend_launcher();
        if self.is_free()
            && !self.wants_to_quit
            && let Some(action) = self.after_leaving.take()
        {
            self.perform(action);
        }

        while !self.wants_to_quit {
            let is_closing = self.is_leaving || self.is_closing();
            let typed = self.typed.next_action(&self.session, is_closing);
            let Some(action) = typed.or_else(|| self.script.next_action(&self.session, is_closing))
            else {
                break;
            };

            self.perform(action);
            self.listen();
        }

        self.game_is_busy = self.console.update(&self.session);
        self.tell_game_addresses();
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

            match (&event, &self.demo) {
                (Event::CommandFinished { outcome: CommandOutcome::Unknown, .. }, _) => {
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
            if let Event::State(state) = event {
                self.record_automatically(state);
            }
            self.outputs.push(Output::Event(event));
        }

        self.model.follow(&self.session, |manifest, record| {
            self.outputs.extend(self.logs.line(manifest, record).map(Output::Log));
            for measurement in &mut self.measurements {
                measurement.add(manifest, record);
            }
        });
    }

    /// Does something now. If it cannot be done, an [`Output::Refused`] says why.
    pub fn perform(&mut self, action: Action) {
        if let Err(error) = self.try_perform(action) {
            tracing::debug!(code = error.code(), "an action was refused: {error}");
            self.outputs.push(Output::Refused(error));
        }
    }

    /// A game from the console has a save of its own, apart from those that the player has named.
    fn with_save(&self, mut world: WorldOptions) -> WorldOptions {
        world.save.get_or_insert_with(|| self.saves().for_the_console());
        world
    }

    /// Does something now, or says why it cannot be done.
    pub fn try_perform(&mut self, mut action: Action) -> Result<(), SessionError> {
        if let Action::Host(partyline_net::HostOptions { password, .. })
        | Action::Join(_, partyline_net::JoinOptions { password, .. })
        | Action::QuickJoin { options: partyline_net::JoinOptions { password, .. }, .. } =
            &mut action
        {
            *password = password.take().or_else(|| self.password.clone());
        }

        if action.starts_a_session() {
            if self.is_closing() && self.session.snapshot().state == State::Idle {
                self.after_leaving = Some(action);
                return Ok(());
            }
            self.tend_launcher();
            self.reload_games();
        }

        let session = &self.session;
        match action {
            Action::PlaySolo(world) => session.play_solo(self.with_save(world))?,
            Action::Host(mut options) => {
                options
                    .public_address
                    .get_or_insert_with(|| self.profile.preferences().public_address.clone());
                if options.visibility != Visibility::InviteOnly
                    && !self.profile.knows_who_is_blocked()
                {
                    options.visibility = Visibility::InviteOnly;
                    self.notify("The list of people whom you blocked cannot be read, so this session is by invite only.");
                }
                self.host(options)?;
            }
            Action::Join(target, options) => {
                session.join(target.clone(), options.clone())?;
                self.last_join = Some((target, options));
            }
            Action::QuickJoin { label, search_for, options } => {
                session.quick_join(label.as_deref(), search_for, options)?;
            }
            Action::LeaveAnd(action) if session.snapshot().state == State::Idle => {
                self.try_perform(*action)?;
            }
            Action::LeaveAnd(action) => {
                self.leave();
                self.after_leaving = Some(*action);
            }
            Action::Demo => {
                let mut options = partyline_net::HostOptions::default();
                options.label = Some("Demo".into());
                options.port = Some(0);
                options.observers_may_emulate = true;
                options.password.clone_from(&self.password);
                session.host(options).and_then(|()| session.set_bot(true))?;

                // Its bots have new keys each time, and would crowd out the people.
                session.configure(|settings| settings.remembers_players = false);
                self.demo = Demo::Starting;
            }
            Action::Leave => {
                self.leave();
                self.after_leaving = None;
            }
            Action::Mistake(why) => return Err(invalid(why)),
            Action::Quit => {
                self.wants_to_quit = true;
                self.close_game();
            }
            Action::Start => session.start()?,
            Action::Ready(ready) => session.set_ready(ready)?,
            Action::ChooseCharacter(character) => session.choose_character(character)?,
            Action::AddBot => _ = session.add_bot()?,
            Action::SetBot(playing) => session.set_bot(playing)?,
            Action::Say(text) => session.say(&text)?,
            Action::Notify(text) => session.notify(None, &text)?,
            Action::Kick(slot) => session.kick(slot)?,
            Action::Ban(slot) => session.ban(slot)?,
            Action::RemoveObserver(number) => session.remove_observer(number, false)?,
            Action::OpenToPlayers(open) => session.set_open_to_players(open)?,
            Action::OpenToObservers(open) => session.set_open_to_observers(open)?,
            Action::ObserversMayEmulate(allowed) => session.set_observers_may_emulate(allowed)?,
            Action::SharePrivate(share) => session.set_share_private(share)?,
            Action::Emulate(emulation) => session.emulate(emulation)?,
            Action::EmulateOnHost(emulation) => session.emulate_on_host(emulation)?,
            Action::Save => session.save()?,
            Action::RestoreSave(slot) => {
                slot.restore_previous().map_err(|cause| save_error(&slot, cause))?;
            }
            Action::DeleteSave(slot) => slot.delete().map_err(|cause| save_error(&slot, cause))?,
            Action::SaveCapture => {
                let saved = Captures::of(&self.profile).save(session);
                let path = saved.map_err(|error| invalid(error.to_string()))?;
                self.notify(&format!("The capture is in {}.", path.display()));
            }
            Action::PretendMultiplayer(on) => session
                .pretend(Pretend { multiplayer: on.then_some(true), ..session.snapshot().pretend }),
            Action::PretendGuest(on) => session
                .pretend(Pretend { authority: on.then_some(false), ..session.snapshot().pretend }),
            Action::SetPreferences(preferences) => {
                if preferences.visible_nearby != self.profile.preferences().visible_nearby {
                    session.set_presence(preferences.visible_nearby)?;
                }

                let renamed = preferences.name != self.profile.preferences().name;
                session.configure(|settings| {
                    preferences.apply_to(settings);
                    if renamed {
                        settings.name.clone_from(&preferences.name);
                    }
                });

                self.profile
                    .set_preferences(*preferences)
                    .map_err(|error| invalid(error.to_string()))?;
            }
            Action::Status => {
                let snapshot = session.snapshot();
                let game_lines = if self.runs_another_game(&snapshot) {
                    launching::status(&snapshot)
                } else {
                    self.console.status(&snapshot)
                };
                let text = console::status(&snapshot, &self.model, session.traffic(), game_lines);
                self.outputs.push(Output::Status(Box::new(snapshot), text));
            }
            Action::Stats(time) => self.measurements.push(Measurement::start(
                session.snapshot().at,
                time,
                &self.model,
                session.traffic(),
            )),
            Action::LogTraffic(on) => self.logs.traffic = on,
            Action::LogCorrections(on) => self.logs.corrections = on,
            Action::ShowLobby => self.outputs.push(Output::ShowLobby),
            Action::Help => self.outputs.push(Output::Answer(console::help(&*self.console))),
            Action::Invite => {
                let hosting = session
                    .snapshot()
                    .online
                    .hosting
                    .ok_or_else(|| invalid("Only the host has an invite to give."))?;
                self.outputs.push(Output::Answer(hosting.invite.to_string()));
            }
            Action::NewCode => self.outputs.push(Output::Answer(session.new_code()?.to_string())),
            Action::RevokeInvites => {
                session.revoke_invites()?;
                self.notify("The link, the code and all invitations have stopped working. There is a new link.");
            }
            Action::InviteLifetime(lifetime) => session.set_invite_lifetime(lifetime)?,
            Action::PublicAddress(address) => session.set_public_address(&address)?,
            Action::SetVisibility(visibility) => session.set_visibility(visibility)?,
            Action::SetPassword(password) => session.set_password(password.as_deref())?,
            Action::ShowInviteScreen => session.show_invite_screen()?,
            Action::Presence(is_on) => session.set_presence(is_on)?,
            Action::ListPeople => {
                self.outputs.push(Output::People(session.snapshot().online.people));
            }
            Action::Person(towards, who) => self.act_towards(towards, &who)?,
            Action::ListGames => {
                self.reload_games();
                self.outputs.push(Output::Games(self.games().clone()));
            }
            Action::SetOption(name, value) => super::games::choose(
                session,
                self.require_launcher()?.profile(),
                Some((&name, &value)),
            )?,
            Action::BugReport => {
                let folder = super::bug_report::save(self, &self.log)
                    .map_err(|error| invalid(format!("{error}.")))?;
                self.outputs.push(Output::BugReport(folder));
            }
            Action::StopGame => self.require_launcher()?.stop_game()?,
            Action::ForceQuit => self.require_launcher()?.force_quit()?,
            Action::ShareOutput => self.require_launcher()?.share_failure()?,
            Action::Relaunch => self.require_launcher()?.relaunch()?,
            Action::Bookmark(words) => {
                session.bookmark(if words.is_empty() { "look here" } else { &words })?;
            }
            Action::Game(name, _) if self.runs_another_game(&session.snapshot()) => {
                return Err(invalid(format!(
                    "`{name}` is not a command of the game that is running."
                )));
            }
            Action::Game(name, arguments) => {
                self.console.run(session, &name, &arguments).map_err(invalid)?;
            }
        }
        Ok(())
    }
}
