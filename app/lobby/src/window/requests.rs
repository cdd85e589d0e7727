//! Acting on what the screens have asked for.

use egui::Context;
use partyline_client::Action;
use partyline_inspector::view::Device;
use partyline_net::{Snapshot, internet::RelayChoice};

use super::{
    Page, Request, Window, chrome::Tab, confirm::Confirmation, game_picker::GamePicker, host_form,
    internet::InternetDialog, inviting, library::GameForm, party::PartyDialog,
    saved_games::SavedGames,
};
use crate::pad::{self, bindings::Effect};

const SECONDS_TO_PRESS_AGAIN: f64 = 3.0;

impl Window {
    pub(super) fn grant(&mut self, context: &Context, request: Request, snapshot: &Snapshot) {
        match request {
            Request::Do(action) => {
                match Confirmation::before(&action, snapshot, &self.controller) {
                    Some(question) => self.dialogs.confirmation = Some(question),
                    None => self.perform(action),
                }
            }
            Request::Confirm(question) => self.dialogs.confirmation = Some(*question),
            Request::Confirmed(action) => self.perform(action),
            Request::Continue(save) => {
                self.host_form.continue_from(*save, &self.controller);
                self.page = Page::HostForm;
            }
            Request::Ask(question) => self.dialogs.question = Some(question),
            Request::Show(tab) => self.tab = tab,
            Request::Tell(text) => self.toasts.add(text.into()),
            Request::OpenMenu => self.dialogs.menu_is_open = true,
            Request::OpenGamePicker => {
                self.controller.reload_games();
                let picker =
                    GamePicker::new(&self.controller, &self.controller.session().snapshot());
                self.dialogs.party = Some(PartyDialog::Games(picker));
            }
            Request::OpenPartyDialog(dialog) => self.dialogs.party = Some(dialog),
            Request::Bookmark => self.bookmark(context),
            Request::Open(Page::Controls) => self.page = Page::Controls,
            Request::Open(Page::SavedGames) => {
                self.saved_games = SavedGames::read(&self.controller);
                self.page = Page::SavedGames;
            }
            Request::Open(page) => self.open_page(page),
            Request::ShowGame(id) => {
                self.games.selected = Some(id);
                self.open_page(Page::Games);
            }
            Request::EditGame(id) => {
                self.game_form = GameForm::new(id.and_then(|id| self.controller.games().get(&id)));
                self.page = Page::GameForm;
            }
            Request::OpenFolder(folder) => {
                let opened = partyline_net::files::private_folder(&folder)
                    .and_then(|()| open::that_detached(&folder));
                self.toasts.add(match opened {
                    Ok(()) => format!("The folder is {}", folder.display()),
                    Err(error) => format!("{} could not be opened: {error}.", folder.display()),
                });
            }
            Request::AskForLink => self.dialogs.link = Some(Default::default()),
            Request::FollowLink(link) => self.link = Some(link),
            Request::OpenChat => self.chat.is_open = true,
            Request::Copy(text) => {
                context.copy_text(text);
                self.toasts.add("Copied.".into());
            }
            Request::OpenHostForm { solo, game } => {
                self.host_form = host_form::HostForm::new(&self.controller, snapshot, solo, game);
                self.tab = Tab::Lobby;
                self.page = Page::HostForm;
            }
            Request::OpenBrowser { observing } => {
                self.controller.reload_games();
                self.browser.open(observing);
                self.tab = Tab::Lobby;
                self.page = Page::Browser;
            }
            Request::Back if (self.tab, self.page) == (Tab::Lobby, Page::SavedGames) => {
                self.page = Page::HostForm;
            }
            Request::Back if (self.tab, self.page) == (Tab::Lobby, Page::GameForm) => {
                self.open_page(Page::Games);
            }
            Request::Back
                if self.page == Page::Controls
                    || (self.tab == Tab::Lobby && self.page != Page::Front) =>
            {
                self.page = Page::Front;
            }
            Request::Back if self.tab == Tab::Inspector && self.inspect.inspector.go_back() => {}
            Request::Back => {
                self.tab = if self.was_playing && snapshot.world.is_some() {
                    Tab::Play
                } else {
                    Tab::Lobby
                }
            }
            Request::CopyInvite if self.must_ask_before_inviting(snapshot) => {
                self.dialogs.internet = Some(InternetDialog::Question { copies_invite: true });
            }
            Request::CopyInvite => {
                self.owes_invite = true;
                self.copy_invite_when_ready(context);
                if self.owes_invite {
                    self.toasts.add("The link is copied as soon as it works from anywhere.".into());
                }
            }
            Request::AskForProgram => self.dialogs.asks_for_program = true,
            Request::OpenInternet(dialog) => self.dialogs.internet = Some(dialog),
            Request::Fail(error) => self.dialogs.error = Some(error),
            Request::OpenInviting => {
                self.dialogs.inviting = Some(inviting::Inviting::new(&self.controller));
            }
            Request::AskAbout(id) => self.dialogs.person = Some(id),
            Request::KeepPublicAddress(address) => {
                match self.controller.try_perform(Action::PublicAddress(address.clone())) {
                    Ok(()) => {
                        let mut preferences = self.controller.profile().preferences().clone();
                        preferences.public_address = address;
                        self.perform(Action::SetPreferences(Box::new(preferences)));
                    }
                    Err(error) => self.dialogs.error = Some(error),
                }
            }
            Request::Type(line) => self.controller.type_line(&line),
        }
    }

    fn open_page(&mut self, page: Page) {
        self.controller.reload_games();
        self.games.refresh(self.controller.games());
        self.tab = Tab::Lobby;
        self.page = page;
    }

    fn must_ask_before_inviting(&self, snapshot: &Snapshot) -> bool {
        let is_lan_only =
            snapshot.online.hosting.as_ref().is_some_and(|hosting| hosting.invite.is_lan_only());
        is_lan_only && self.controller.must_ask_about_internet()
    }

    pub(super) fn copy_invite_when_ready(&mut self, context: &Context) {
        let session = self.controller.session();
        let Some(hosting) = session.snapshot().online.hosting else {
            self.owes_invite = false;
            return;
        };
        let is_settled = hosting.invite.internet().is_some()
            || hosting.trouble.is_some()
            || session.internet().relay == RelayChoice::Off;
        if !is_settled {
            return;
        }

        self.owes_invite = false;
        context.copy_text(hosting.invite.to_string());
        self.toasts.add(if hosting.invite.is_lan_only() {
            "Copied. It works on this network only.".into()
        } else {
            "Copied. A friend pastes it into their window.".into()
        });
    }

    fn perform(&mut self, action: Action) {
        if let Action::Demo = action {
            self.open_inspector_first();
        }

        let changes_saves = matches!(action, Action::RestoreSave(_) | Action::DeleteSave(_));
        let runs_a_program = matches!(action, Action::RunProgram(_));
        let changes_games = matches!(action, Action::RemoveGame(_));
        let is_major = changes_saves
            || action.starts_a_session()
            || matches!(
                action,
                Action::SwitchGame { .. }
                    | Action::HandOver { .. }
                    | Action::AnswerOffer(true)
                    | Action::BefriendByLink(_)
                    | Action::AdoptProfile { .. }
            );
        match self.controller.try_perform(action) {
            Err(error) if is_major => self.dialogs.error = Some(error),
            Err(error) => self.toasts.add(error.to_string()),
            Ok(()) if changes_saves => {
                self.saved_games = SavedGames::read(&self.controller);
                self.host_form.choose_latest(&self.controller);
            }
            Ok(()) if changes_games => self.games.refresh(self.controller.games()),
            Ok(()) if runs_a_program => {
                self.toasts.add("It has started, on the private LAN.".into());
            }
            Ok(()) => {}
        }
    }

    /// One press marks the moment, and one more saves a bug report.
    fn bookmark(&mut self, context: &Context) {
        let now = context.input(|input| input.time);
        if self.bookmarked_at.take().is_some_and(|then| now < then + SECONDS_TO_PRESS_AGAIN) {
            return self.perform(Action::BugReport);
        }

        self.bookmarked_at = Some(now);
        let is_set = self.controller.try_perform(Action::Bookmark(String::new())).is_ok();
        let press = self
            .input
            .bindings
            .press_of(Effect::Bookmark)
            .filter(|_| Device::of(context) == Device::Pad);
        let button =
            press.map_or("F8", |press| pad::glyphs::name(press.button, self.input.pad.family));
        let what = if is_set { "Bookmark set." } else { "There is no session to mark." };

        self.toasts.add_until(
            format!("{what} Press {button} again to save a bug report."),
            Some(now + SECONDS_TO_PRESS_AGAIN),
        );
    }
}
