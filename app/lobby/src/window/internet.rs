//! Playing over the internet: the question, the settings, and the test of the network.

use egui::{Context, ScrollArea, TextEdit, Ui};
use partyline_client::Action;
use partyline_inspector::view::{
    theme::GRID,
    widgets::{self, button, choice, dialog, focus_by_default, muted, primary, row},
};
use partyline_net::internet::RelayChoice;

use super::{Request, Screen, host_form::entry};

pub(super) enum InternetDialog {
    /// It copies the invite afterwards if that is what the player had asked for.
    Question {
        copies_invite: bool,
    },
    /// With the URL that is being typed. That is a secret, so the one in use is not shown.
    Relay(String),
    Doctor,
}

impl InternetDialog {
    /// Returns whether it was closed.
    pub fn show(&mut self, context: &Context, screen: &mut Screen) -> bool {
        match self {
            Self::Question { copies_invite } => show_question(context, screen, *copies_invite),
            Self::Relay(typed_url) => show_relay(context, screen, typed_url),
            Self::Doctor => show_doctor(context, screen),
        }
    }
}

pub(super) fn ask(screen: &mut Screen) {
    screen.requests.push(Request::OpenInternet(InternetDialog::Question { copies_invite: false }));
}

fn show_question(context: &Context, screen: &mut Screen, copies_invite: bool) -> bool {
    let mut is_answered = false;
    let escaped = dialog(context, "Play over the internet?", 760.0, |ui| {
        is_answered = ask_in(ui, screen, copies_invite);
    });
    is_answered || escaped
}

/// The question and its answers. Returns whether one was chosen.
pub(super) fn ask_in(ui: &mut Ui, screen: &mut Screen, copies_invite: bool) -> bool {
    ui.label("Friends in other homes can then join you, and see when you are online. They find you through a relay, which also carries the game when your routers allow no direct way.");
    ui.label("The public relays are run by n0, a company. They are for hobby use, and can be slow or away. A relay's operator sees your address, whom you talk to, when and how much. It cannot read your game or your chat.");
    muted(
        ui,
        "Partyline also asks your router to open a port. You can change all this in Settings.",
    );
    ui.add_space(GRID);

    let mut answer = None;
    let mut has_own_relay = false;
    row(ui, |ui| {
        if primary(ui, "Use the public relays").clicked() {
            answer = Some(RelayChoice::Public);
        }
        has_own_relay = button(ui, "I have a relay").clicked();
        if focus_by_default(button(ui, "This network only")).clicked() {
            answer = Some(RelayChoice::Off);
        }
    });

    if has_own_relay {
        screen.requests.push(Request::OpenInternet(InternetDialog::Relay(String::new())));
    }
    let Some(answer) = answer else { return has_own_relay };
    screen.act(Action::SetRelay(answer));
    if copies_invite {
        screen.requests.push(Request::CopyInvite);
    }
    true
}

fn show_doctor(context: &Context, screen: &mut Screen) -> bool {
    let diagnosis = screen.controller.diagnosis();
    let mut is_done = false;
    let escaped = dialog(context, "This network", 800.0, |ui| {
        ScrollArea::vertical().max_height(context.content_rect().height() - 240.0).show(ui, |ui| {
            let Some(diagnosis) = diagnosis else {
                return row(ui, |ui| {
                    widgets::spinner(ui);
                    ui.label("Asking the router and the relays. It takes a few seconds.");
                });
            };

            for (name, words) in diagnosis.findings() {
                widgets::fact(ui, &name, &words);
            }
            ui.add_space(GRID);
            for advice in &diagnosis.advice {
                ui.label(advice);
            }
            widgets::scroll_by_keys(ui);
        });

        row(ui, |ui| {
            is_done = focus_by_default(button(ui, "Close")).clicked();
            if diagnosis.is_some() && button(ui, "Test again").clicked() {
                screen.act(Action::Diagnose);
            }
        });
    });
    is_done || escaped
}

/// For the settings screen.
pub(super) fn show_buttons(ui: &mut Ui, screen: &mut Screen) {
    if button(ui, "Choose a relay").clicked() {
        screen.requests.push(Request::OpenInternet(InternetDialog::Relay(String::new())));
    }
    if button(ui, "Test this network").clicked() {
        screen.act(Action::Diagnose);
        screen.requests.push(Request::OpenInternet(InternetDialog::Doctor));
    }
}

fn show_relay(context: &Context, screen: &mut Screen, typed_url: &mut String) -> bool {
    let settings = screen.controller.session().internet();
    let mut is_done = false;
    let escaped = dialog(context, "Playing over the internet", 820.0, |ui| {
        entry(ui, "Reach me by", |ui| choose_relay(ui, screen, &settings.relay));
        muted(ui, describe(&settings.relay));

        entry(ui, "A relay's URL", |ui| {
            let edit = TextEdit::singleline(typed_url).hint_text("https://…").char_limit(2000);
            if widgets::entered(&widgets::field(ui, "URL of a relay", 420.0, edit))
                | button(ui, "Use it").clicked()
            {
                match typed_url.parse() {
                    Ok(relay) => {
                        typed_url.clear();
                        screen.act(Action::SetRelay(relay));
                    }
                    Err(error) => screen.requests.push(Request::Fail(error)),
                }
            }
        });

        entry(ui, "For streamers", |ui| {
            let mut relay_only = settings.relay_only;
            if widgets::switch(ui, &mut relay_only, "Relay only: no player learns my address") {
                screen.act(Action::SetRelayOnly(relay_only));
            }
        });
        row(ui, |ui| is_done = focus_by_default(button(ui, "Done")).clicked());
    });
    is_done || escaped
}

fn choose_relay(ui: &mut Ui, screen: &mut Screen, current: &RelayChoice) {
    let usual = [
        (RelayChoice::Off, "Nothing"),
        (RelayChoice::Public, "Public relays"),
        (RelayChoice::Direct, "My router"),
    ];
    let own = matches!(current, RelayChoice::Own(_)).then(|| (current.clone(), "My relay"));

    let mut chosen = current.clone();
    match (choice(ui, &mut chosen, usual.into_iter().chain(own)), chosen) {
        (false, _) => {}
        (true, RelayChoice::Public) => ask(screen),
        (true, chosen) => screen.act(Action::SetRelay(chosen)),
    }
}

fn describe(choice: &RelayChoice) -> String {
    match choice {
        RelayChoice::Public => {
            "Your links, codes and friends work from anywhere, through n0's relays.".into()
        }
        RelayChoice::Direct => {
            "Your links work from anywhere if the router opens a port by UPnP.".into()
        }
        RelayChoice::Own(relays) => {
            let names: Vec<_> = relays.iter().map(|relay| relay.name().to_string()).collect();
            format!(
                "Your links, codes and friends work from anywhere, through {}.",
                names.join(", ")
            )
        }
        _ => "Your links work on this network only. You can still follow a friend's.".into(),
    }
}
