//! The inspector on screen, as a whole tab or as a panel beside a game.
//!
//! It reads a [`Model`] and returns what the user asked for; it never touches a session. Every page
//! shares one time axis, one cursor and one chosen peer.

mod axis;
mod caption;
mod comparison;
mod device;
mod embedded;
mod emulator;
mod files;
mod flows;
mod graph;
mod link_graph;
mod list;
mod marks;
mod pages;
mod peer_choice;
mod peers;
mod picker;
mod plot;
mod row_lanes;
mod table;
pub mod theme;
mod transport;
// The hidden items are shared with the lobby, and are not part of the API.
#[doc(hidden)]
pub mod widgets;

use std::path::{Path, PathBuf};

use axis::TimeAxis;
#[doc(hidden)]
pub use device::Device;
use egui::{Align, Layout, Rect, Ui};
pub use embedded::Embedded;
pub use emulator::EmulatorAccess;
pub use pages::Page;
use partyline_net::{Emulation, trace::Peer};
#[doc(hidden)]
pub use picker::{FilePicker, Picked};
use theme::{CONTROL_HEIGHT, GRID};
#[doc(hidden)]
pub use transport::{HINTS, Move};
use widgets::{area, chip, row};

use crate::model::{Filter, Model, RateSeries, SECOND, Server};

/// Something that only the inspector's owner can do.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Request {
    /// Set the emulator that the [`EmulatorAccess`] named.
    Emulate(Emulation),
    /// Write the live trace to a capture that is kept.
    SaveCapture,
    /// This capture was opened, so it belongs among the recent ones.
    Remember(PathBuf),
}

/// What every page works with.
struct Scene<'a> {
    model: &'a Model,
    axis: &'a mut TimeAxis,
    peer: &'a mut Option<Peer>,
    /// The traffic graph's, which is the same on every page.
    profile: &'a mut RateSeries,
    filter: &'a mut Filter,
    /// A page that the user asked to go to.
    jump: Option<pages::Jump>,
    closes_the_capture: bool,
}

/// None while a capture is being opened. It starts as the first page, so that merely appearing takes no focus from a game.
struct Followed(Option<Page>);

impl Default for Followed {
    fn default() -> Self {
        Self(Some(Page::default()))
    }
}

/// The inspector's own state: what is shown, selected and typed.
#[derive(Default)]
pub struct Inspector {
    page: Page,
    /// The page that a detail was opened from, and the page that it is on.
    came_from: Option<[Page; 2]>,
    axis: TimeAxis,
    peer: Option<Peer>,
    peer_choice: peer_choice::PeerChoice,
    filter: Filter,
    profile: RateSeries,
    pages: pages::Pages,
    files: files::Files,
    panel: (table::TableView, RateSeries),
    /// The identity of the model that was last drawn, and whether it was waiting for its history.
    drawn: (u64, bool),
    has_time_axis: bool,
    /// The page of the last frame. When it changes, the focus goes to the new page's button.
    followed_page: Followed,
}

impl Inspector {
    /// Opens a capture in the background, and shows it in place of the live session.
    pub fn open(&mut self, capture: &Path) {
        self.files.open(capture, files::Purpose::View);
    }

    /// The same for a packet capture, with the flows of these servers in place of the likeliest.
    pub fn open_flows(&mut self, capture: &Path, servers: Vec<Server>) {
        self.files.open_flows(capture, files::Purpose::View, servers);
    }

    /// Closes a detail, by going to the page that it was opened from. Returns whether one was open.
    pub fn go_back(&mut self) -> bool {
        if self.files.give_up() {
            return true;
        }
        let from = self.came_from.take().filter(|[_, to]| *to == self.page);
        from.map(|[from, _]| self.page = from).is_some()
    }

    /// Sets the captures that are offered for opening, newest first.
    pub fn set_recent(&mut self, captures: Vec<PathBuf>) {
        self.files.set_recent(captures);
    }

    /// The page that is showing.
    pub fn page(&self) -> Page {
        self.page
    }

    /// Whether what it last showed is something that a [`Move`] acts on.
    pub fn has_time_axis(&self) -> bool {
        self.has_time_axis
    }

    /// What [`Move::Pause`] would do now, in a word or two.
    #[doc(hidden)]
    pub fn pause_does(&self) -> &'static str {
        match (self.files.opened.is_some(), self.axis.is_playing, self.axis.is_live()) {
            (true, true, _) => "Stop",
            (true, false, _) => "Play",
            (false, _, true) => "Pause",
            (false, _, false) => "Live",
        }
    }

    /// The capture that is shown in place of the live session.
    pub fn capture(&self) -> Option<&Path> {
        self.files.opened.as_ref().map(|(path, _)| path.as_path())
    }

    /// Shows a page.
    pub fn go_to(&mut self, page: Page) {
        self.page = page;
    }

    /// Moves through time, as a key or a button would, on the next frame.
    pub fn perform(&mut self, step: Move) {
        self.axis.asked.push(step);
    }

    /// Fills `ui` with the whole inspector. A capture that is dropped on the window opens.
    pub fn show(&mut self, ui: &mut Ui, live: &Model, access: &EmulatorAccess) -> Option<Request> {
        let mut request = self.files.poll(ui.ctx());
        let opened = self.files.opened.take();
        let model = opened.as_ref().map_or(live, |(_, model)| model);
        self.follow(model, opened.is_some());
        let whole = ui.available_rect_before_wrap();
        let top = area(ui, whole, |ui| {
            self.toolbar(ui, model);
            ui.min_rect().bottom() + GRID
        });

        let body = whole.with_min_y(top);
        let mut closes = false;
        self.has_time_axis = self.page != Page::Captures
            && model.manifest().is_some()
            && !self.files.is_in_the_way();

        if self.files.is_in_the_way() {
            self.files.show_progress(ui, body);
        } else if self.page == Page::Captures || model.manifest().is_none() {
            let (asked, is_closed) =
                self.files.show(ui, body, opened.as_ref().map(|(path, _)| path.as_path()), model);
            request = request.or(asked);
            closes = is_closed;
        } else {
            let access = if opened.is_some() {
                &EmulatorAccess::None("This is a capture, so there is no link to impair.")
            } else if model.origin().is_some() {
                &EmulatorAccess::None("The probe only watches, so there is no link to impair.")
            } else {
                access
            };
            let (asked, is_closed) = self.show_page(ui, body, model, access, opened.is_some());
            request = request.or(asked);
            closes = is_closed;
        }

        self.axis.asked.clear();
        self.files.is_fresh |= closes;
        self.files.opened = self.files.opened.take().or(opened.filter(|_| !closes));
        request
    }

    /// Forgets what belongs to another trace.
    fn follow(&mut self, model: &Model, is_capture: bool) {
        let (identity, was_waiting) =
            std::mem::replace(&mut self.drawn, (model.identity(), model.is_awaiting_history()));
        let is_fresh = std::mem::take(&mut self.files.is_fresh);
        // With its history, a trace's entries have other numbers.
        if was_waiting && !model.is_awaiting_history() {
            self.pages.forget_entries();
        }

        if is_fresh || identity != model.identity() {
            self.axis = if is_capture {
                TimeAxis::showing_all(model.latest())
            } else {
                TimeAxis::default()
            };

            self.pages = pages::Pages::default();
            self.page =
                if is_fresh && self.page == Page::Captures { Page::Traffic } else { self.page };
        }

        self.peer = self.peer.filter(|peer| model.links().any(|(other, _)| other == *peer));
        self.filter.peer = self.peer;
        self.filter.sections_only &= model.origin().is_none();
        if !self.page.suits(model.origin()) {
            self.page = Page::Traffic;
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, model: &Model) {
        let advice = self.pages.advice.refresh(model);
        let shown = (!self.files.is_in_the_way()).then_some(self.page);
        let has_jumped =
            std::mem::replace(&mut self.followed_page.0, shown) != shown && shown.is_some();
        row(ui, |ui| {
            ui.spacing_mut().button_padding.x = 12.0;
            for page in Page::ALL
                .into_iter()
                .filter(|page| model.manifest().is_some() || *page == Page::Captures)
                .filter(|page| page.suits(model.origin()))
            {
                let name = if page == Page::Advice && advice > 0 {
                    format!("Advice ({advice})")
                } else {
                    format!("{page:?}")
                };

                let is_showing = self.page == page || model.manifest().is_none();
                let response = chip(ui, is_showing, &name);
                if is_showing && has_jumped {
                    response.request_focus();
                }

                if if is_showing && !self.files.is_in_the_way() {
                    widgets::focus_by_default(response)
                } else {
                    response
                }
                .clicked()
                {
                    self.page = page;
                    self.files.trouble = None;
                }
            }

            if model.links().next().is_some() {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.peer_choice.show(ui, model, &mut self.peer);
                });
            }
        });
    }

    /// Returns a request, and whether the open capture was closed.
    fn show_page(
        &mut self,
        ui: &mut Ui,
        body: Rect,
        model: &Model,
        access: &EmulatorAccess,
        is_capture: bool,
    ) -> (Option<Request>, bool) {
        let Self { page, came_from, axis, peer, filter, profile, pages, .. } = self;
        let content = body.with_max_y(body.bottom() - CONTROL_HEIGHT - GRID);
        let bar = body.with_min_y(body.bottom() - CONTROL_HEIGHT);
        axis.begin_frame(ui, model.latest(), pages.subject(*page, model));

        let mut scene =
            Scene { model, axis, peer, profile, filter, jump: None, closes_the_capture: false };
        let mut preset = None;
        for step in transport::show(ui, bar, &mut scene, is_capture) {
            match step {
                Move::NextPreset => preset = emulator::next_preset(model, *scene.peer, access),
                Move::Detail if *page == Page::Battle => {
                    pages.battle.pick_at_the_cursor(&mut scene);
                }
                Move::Detail => scene.jump = pages::detail_at_the_cursor(&scene),
                step => pages.step(*page, &mut scene, step),
            }
        }

        let asked = scene.jump.take();
        let emulation =
            ui.push_id(*page as u8, |ui| pages.show(*page, ui, content, &mut scene, access)).inner;
        if let Some(jump) = scene.jump.take().or(asked) {
            let from = std::mem::replace(page, pages.jump(jump, &mut scene));
            *came_from = Some([from, *page]).filter(|_| from != *page).or(*came_from);
            ui.ctx().request_repaint();
        }
        (emulation.or(preset).map(Request::Emulate), scene.closes_the_capture)
    }

    /// Paints ping, loss and traffic in the bottom right corner of `rect`, for over a game.
    pub fn show_overlay(ui: &Ui, rect: Rect, model: &Model) {
        peers::show_overlay(ui, rect, model);
    }

    /// Works the short form while the game has the focus: up and down scroll, and sideways picks what it shows.
    #[doc(hidden)]
    pub fn steer_panel(&mut self, way: egui::Vec2) {
        const ROWS_A_STEP: f32 = 2.0;
        self.panel.0.list.scroll_by((way.y * ROWS_A_STEP) as isize);
        if way.x != 0.0 {
            self.filter.sections_only = way.x < 0.0;
        }
    }

    /// Fills `ui` with the short form, for beside a game.
    pub fn show_panel(&mut self, ui: &mut Ui, model: &Model) {
        const GRAPH_HEIGHT: f32 = 170.0;
        row(ui, |ui| {
            widgets::choice(
                ui,
                &mut self.filter.sections_only,
                [(true, "Sections"), (false, "Everything")],
            )
        });

        let filter = Filter { sections_only: self.filter.sections_only, ..Filter::default() };
        let (table, profile) = &mut self.panel;
        let (_, rect) = ui.allocate_space(egui::vec2(ui.available_width(), GRAPH_HEIGHT));
        let end = model.latest().max(30 * SECOND);
        let scale = axis::Scale::new(rect, plot::GUTTER, end - 30 * SECOND..end);
        graph::Traffic { rect, scale, filter, highlight: &[] }.draw(ui, model, profile, None);

        peers::show_briefly(ui, model);
        let period = table::Period { time: 0..model.latest() + 1, is_live: true };
        table.show(ui, ui.available_rect_before_wrap(), model, filter, &period);
    }
}
