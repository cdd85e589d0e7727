//! The games that can be launched, and adding one.

use egui::{Align2, Id, RichText, ScrollArea, TextEdit, Ui, vec2};
use partyline_inspector::view::{
    FilePicker, Picked,
    theme::{self, BODY, CONTROL_HEIGHT, GRID, LEAD},
    widgets::{
        self, area, button, card_in, choice, field, focus_by_default, heading, muted, primary, row,
        split_left, text_in,
    },
};
use partyline_net::Protocol;

use super::{
    Page, Request, Screen,
    host_form::{FORM_WIDTH, entry, form},
};
use partyline_client::{GameProfile, Library, games::NewGame};

#[derive(Default)]
pub(super) struct Games {
    selected: Option<String>,
    /// Why each profile cannot be hosted, if it cannot. The disk is asked as the page opens.
    obstacles: Vec<(String, Option<String>)>,
}

fn host(profile: &GameProfile) -> Request {
    Request::OpenHostForm { solo: false, game: Some(profile.id().into()) }
}

impl Games {
    pub fn refresh(&mut self, library: &Library) {
        let obstacle = |profile: &GameProfile| {
            (profile.id().into(), profile.check_hostable().err().map(|why| why.to_string()))
        };
        self.obstacles = library.profiles().iter().map(obstacle).collect();
    }

    fn obstacle(&self, profile: &GameProfile) -> Option<&str> {
        self.obstacles.iter().find(|(id, _)| id == profile.id())?.1.as_deref()
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let library = screen.controller.games();
        let whole = ui.max_rect();
        let (left, right) = split_left(whole, whole.width() - 480.0);
        let selected =
            self.selected.as_ref().and_then(|id| library.get(id)).or(library.profiles().first());

        card_in(ui, left, |ui| {
            row(ui, |ui| {
                if button(ui, "Back").clicked() {
                    screen.requests.push(Request::Back);
                }
                if button(ui, "Add a game").clicked() {
                    screen.requests.push(Request::Open(Page::AddGame));
                }
                if button(ui, "Look again").clicked() {
                    screen.requests.push(Request::Open(Page::Games));
                }
                ui.add_space(GRID);
                heading(ui, "Your games");
            });

            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for profile in library.profiles() {
                    self.show_row(
                        ui,
                        screen,
                        profile,
                        selected.is_some_and(|selected| selected.id() == profile.id()),
                    );
                }

                for problem in library.problems() {
                    ui.label(RichText::new(format!("Not loaded: {problem}.")).color(theme::DANGER));
                }

                widgets::scroll_by_keys(ui);
                widgets::keep_focus_in_view(ui);
            });
        });

        card_in(ui, right, |ui| match selected {
            Some(profile) => self.show_details(ui, screen, profile),
            None => {
                widgets::empty_state(ui, "No games yet", "Add any game that can host on a port.");
            }
        });
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        profile: &GameProfile,
        is_selected: bool,
    ) {
        let is_installed = self.obstacle(profile).is_none();
        let (state, colour) = match profile.fault() {
            Some(_) => ("Has a mistake", theme::DANGER),
            None if is_installed => ("Installed", theme::GOOD),
            None if profile.check_network().is_err() => ("No private LAN", theme::MUTED),
            None => ("Not installed", theme::MUTED),
        };
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 8.0 * GRID));
        let response = widgets::tile(
            ui,
            Id::unique(("game", profile.id())),
            rect,
            &format!("{}, {state}", profile.name()),
            is_selected,
        );

        let inner = rect.shrink2(vec2(2.0 * GRID, 0.0));
        text_in(
            ui.painter(),
            inner.with_max_x(inner.right() - 128.0),
            Align2::LEFT_CENTER,
            profile.name(),
            LEAD,
            theme::TEXT,
        );

        text_in(ui.painter(), inner, Align2::RIGHT_CENTER, state, BODY, colour);
        if response.clicked() || response.has_focus() {
            self.selected = Some(profile.id().into());
        }

        if is_installed && widgets::opened(&response) {
            screen.requests.push(host(profile));
        }
        if is_selected {
            focus_by_default(response);
        }
    }

    fn show_details(&self, ui: &mut Ui, screen: &mut Screen, profile: &GameProfile) {
        let rect = ui.max_rect();
        let obstacle = self.obstacle(profile);
        heading(ui, profile.name());
        if let Some(why) = obstacle {
            ui.label(RichText::new(why).color(theme::DANGER));
            muted(ui, "Once it is there, choose Look again.");
        }

        let ports: Vec<_> =
            profile.ports.iter().map(|port| format!("{} {}", port.protocol, port.name)).collect();
        let options: Vec<_> = profile.options.iter().map(|option| option.label.as_str()).collect();
        widgets::fact(ui, "Players", &format!("Up to {}", profile.max_players));
        widgets::fact(ui, "Friends can join late", if profile.late_join { "Yes" } else { "No" });

        widgets::fact(
            ui,
            "The host picks",
            &if options.is_empty() { "Nothing".into() } else { options.join(", ") },
        );

        widgets::fact(
            ui,
            "Network",
            if profile.is_private { "A private LAN" } else { "Forwarded ports" },
        );
        if !ports.is_empty() {
            widgets::fact(ui, "Ports", &ports.join(", "));
        }
        widgets::fact(ui, "Id", profile.id());
        ui.separator();
        muted(
            ui,
            match &profile.file {
                Some(file) => {
                    format!("Each friend needs the game, and a copy of {}", file.display())
                }
                None if profile.is_started_by_hand() => {
                    "It needs no profile. Each of you runs a game on the party's private LAN, and finds the others in its LAN list.".into()
                }
                None => "Its profile is built in, so each friend needs only the game.".into(),
            },
        );

        area(ui, rect.with_min_y(rect.bottom() - CONTROL_HEIGHT), |ui| {
            let response =
                ui.add_enabled_ui(obstacle.is_none(), |ui| primary(ui, "Host this game")).inner;
            if response.clicked() {
                screen.requests.push(host(profile));
            }
        });
    }
}

pub(super) struct AddGame {
    new: NewGame,
    picker: Option<FilePicker>,
    mistake: Option<String>,
}

impl Default for AddGame {
    fn default() -> Self {
        let new = NewGame {
            name: Default::default(),
            program: Default::default(),
            host_arguments: Default::default(),
            guest_arguments: Default::default(),
            protocol: Protocol::Udp,
            number: Default::default(),
        };
        Self { new, picker: None, mistake: None }
    }
}

impl AddGame {
    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let edit =
            |text, hint: &'static str| TextEdit::singleline(text).hint_text(hint).char_limit(1000);
        let NewGame { name, program, host_arguments, guest_arguments, protocol, number } =
            &mut self.new;
        let mut is_done = false;

        form(ui, "Add a game", FORM_WIDTH, |ui| {
            entry(ui, "Name", |ui| {
                _ = focus_by_default(field(
                    ui,
                    "Name of the game",
                    500.0,
                    edit(name, "The same for all your friends"),
                ));
            });

            entry(ui, "Program", |ui| {
                let beside =
                    std::path::Path::new(program.trim()).parent().map(std::path::Path::to_owned);
                field(ui, "Program of the game", 400.0, edit(program, "Its path or its command"));
                if button(ui, "Browse").clicked() {
                    self.picker =
                        Some(FilePicker::new("Pick the game's program", beside.as_deref(), None));
                }
            });

            entry(ui, "To host", |ui| {
                _ = field(
                    ui,
                    "Arguments to host",
                    500.0,
                    edit(host_arguments, "--host --port {port}"),
                );
            });

            entry(ui, "To join", |ui| {
                _ = field(
                    ui,
                    "Arguments to join",
                    500.0,
                    edit(guest_arguments, "--join {address}"),
                );
            });

            entry(ui, "Its port", |ui| {
                choice(
                    ui,
                    protocol,
                    [Protocol::Udp, Protocol::Tcp].map(|protocol| (protocol, protocol.to_string())),
                );

                field(
                    ui,
                    "Number of its port",
                    350.0,
                    edit(number, "A number, if it cannot be told one"),
                );
            });

            match &self.mistake {
                Some(mistake) => ui.label(RichText::new(mistake).color(theme::DANGER)),
                None => muted(
                    ui,
                    "Partyline fills in {port}, {address}, {players} and {name}. \
                     Without {address}, friends get an address to type into the \
                     game's own menu.",
                ),
            };
            row(ui, |ui| {
                is_done = primary(ui, "Add it").clicked();
                if button(ui, "Back").clicked() {
                    screen.requests.push(Request::Back);
                }
            });
        });

        match self.picker.as_mut().and_then(|picker| picker.show(ui.ctx())) {
            Some(Picked::File(path)) => {
                self.new.program = path.to_string_lossy().into();
                self.picker = None;
            }
            Some(Picked::Nothing) => self.picker = None,
            None => {}
        }

        match is_done.then(|| screen.controller.games().add(&self.new)) {
            Some(Ok(_)) => {
                *self = Self::default();
                screen.requests.push(Request::Open(Page::Games));
            }
            Some(Err(mistake)) => self.mistake = Some(mistake),
            None => {}
        }
    }
}
