//! What each [`Action`] does.

use partyline_net::{Pretend, SessionError, State, Text, Visibility, WorldOptions, limits};

use crate::{
    action::{Action, Output},
    captures::Captures,
    console::{self, reports::Measurement},
    controller::{Controller, Demo, invalid, launching, save_error},
};

impl Controller {
    /// Does something now. If it cannot be done, an [`Output::Refused`] says why.
    pub fn perform(&mut self, action: Action) {
        if let Err(error) = self.try_perform(action) {
            // Its message can quote what was typed, which may be a secret in the wrong place.
            tracing::debug!(code = error.code(), "an action was refused");
            self.outputs.push(Output::Refused(error));
        }
    }

    /// A game from the console has a save of its own, apart from those that the player has named.
    pub(crate) fn with_save(&self, mut world: WorldOptions) -> WorldOptions {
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
            Action::PlaySolo(world) => {
                let world = self.with_save(world);
                session.play_solo(world.clone())?;
                self.switching = Default::default();
                if let Some(save) = world.save {
                    self.switching.keep_in(save);
                }
            }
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
                self.switching = Default::default();
            }
            Action::QuickJoin { label, search_for, options } => {
                session.quick_join(label.as_deref(), search_for, options)?;
                self.switching = Default::default();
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
                self.switching = Default::default();
            }
            Action::EndParty if session.snapshot().state != State::Hosting => {
                return Err(invalid("Only the host of a session can do that."));
            }
            Action::Leave | Action::EndParty => {
                self.leave();
                self.after_leaving = None;
            }
            Action::Mistake(why) => return Err(invalid(why)),
            Action::Quit => {
                self.wants_to_quit = true;
                self.close_game();
            }
            Action::SwitchGame { id, world } => self.switch_game(&id, world)?,
            Action::SuggestGame(id) => session.suggest_game(&self.id_to_suggest(&id)?)?,
            Action::HandOver { to, then } => {
                self.hand_over(to.as_deref(), then.map(|then| *then))?;
            }
            Action::KeepHosting => self.keep_hosting()?,
            Action::AnswerOffer(accepts) => self.answer_offer(accepts)?,
            Action::TakeOver => session.take_over()?,
            Action::Rename(name) => {
                let shown = Text::new(&name);
                if !shown.is_visible() || shown.chars().count() > limits::NAME_CHARS {
                    return Err(invalid(format!(
                        "A name has 1 to {} characters.",
                        limits::NAME_CHARS
                    )));
                }
                session.configure(|settings| settings.name = name);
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

                let stored = self.profile.set_preferences(*preferences);
                self.apply_internet();
                stored.map_err(|error| invalid(error.to_string()))?;
            }
            Action::SetRelay(relay) => self.set_relay(&relay)?,
            Action::SetRelayOnly(is_on) => self.set_relay_only(is_on)?,
            Action::Diagnose => self.start_diagnosis(),
            Action::FriendLink => self.ask_for_friend_link()?,
            Action::BefriendByLink(link) => self.befriend_by_link(*link)?,
            Action::Status => {
                let snapshot = session.snapshot();
                let game_lines = if self.runs_another_game(&snapshot) {
                    [launching::status(&snapshot), self.dropped_packets()].concat()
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
            Action::SetOption(name, value) => crate::games::choose(
                session,
                self.require_launcher()?.profile(),
                Some((&name, &value)),
            )?,
            Action::OfferProfile(slots) => self.offer_profile(&slots)?,
            Action::AdoptProfile { offer, game, server } => {
                self.adopt_profile(&offer, &game, &server)?;
            }
            Action::DeclineProfile => self.offered_profile = None,
            Action::RemoveGame(id) => {
                let kept = self.games().remove(&id)?;
                self.reload_games();
                let name = kept.file_name().unwrap_or_default().display();
                self.notify(&format!("Its profile is kept in the games folder, as {name}."));
            }
            Action::BugReport => {
                let folder = crate::bug_report::save(self, &self.log)
                    .map_err(|error| invalid(format!("{error}.")))?;
                self.outputs.push(Output::BugReport(folder));
            }
            Action::StopGame => self.require_launcher()?.stop_game()?,
            Action::ForceQuit => self.require_launcher()?.force_quit()?,
            Action::ShareOutput => self.require_launcher()?.share_failure()?,
            Action::Relaunch => self.require_launcher()?.relaunch()?,
            Action::RunProgram(typed) => self.run_program(&typed)?,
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
