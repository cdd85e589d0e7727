//! Captures: opening them, the recent ones, and two side by side.

use std::path::{Path, PathBuf};

use egui::{Align2, Rect, RichText, TextEdit, Ui};

use super::{
    FilePicker, Picked, Request,
    list::{List, cells},
    theme::{self, BODY, GRID},
    widgets::{
        self, button, caption, card_in, dialog, entered, field, focus_by_default, muted, primary,
        row, split_left, text_in,
    },
};
use crate::model::{Loading, Model, SECOND, Server, units};

const EXTENSIONS: &[&str] = &[partyline_net::capture::EXTENSION, "pcap", "pcapng", "cap", "gz"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    View,
    CompareWith,
}

#[derive(Default)]
pub(super) struct Files {
    pub opened: Option<(PathBuf, Model)>,
    /// Whether what is shown has just become another trace.
    pub is_fresh: bool,
    pub trouble: Option<String>,
    baseline: Option<(PathBuf, Model)>,
    loading: Option<(Loading, Purpose)>,
    /// Each with its size.
    recent: Vec<(PathBuf, u64)>,
    typed: String,
    list: List,
    differences: List,
    flows: List,
    /// A capture that was picked with a key or a button, which cannot leave the list without moving in it.
    picked: Option<PathBuf>,
    picker: Option<FilePicker>,
}

fn name_of(path: &Path) -> String {
    partyline_net::Text::new(path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
        .to_string()
}

impl Files {
    pub fn open(&mut self, capture: &Path, purpose: Purpose) {
        self.open_flows(capture, purpose, Vec::new());
    }

    pub fn open_flows(&mut self, capture: &Path, purpose: Purpose, servers: Vec<Server>) {
        self.loading = Some((Loading::start(capture, servers), purpose));
        self.flows = List::default();
        self.trouble = None;
    }

    pub fn set_recent(&mut self, captures: Vec<PathBuf>) {
        let selected =
            self.list.selected.and_then(|at| self.recent.get(at)).map(|(path, _)| path.clone());
        self.recent = captures
            .into_iter()
            .filter_map(|path| path.metadata().ok().map(|file| (path, file.len())))
            .collect();

        self.list.selected =
            self.recent.iter().position(|(path, _)| Some(path) == selected.as_ref());
    }

    /// Whether there is something to show in place of any page.
    pub fn is_in_the_way(&self) -> bool {
        self.loading.is_some() || self.trouble.is_some()
    }

    /// Stops loading, or puts an error away. Returns whether there was either.
    pub fn give_up(&mut self) -> bool {
        self.loading.take().is_some() | self.trouble.take().is_some()
    }

    pub fn poll(&mut self, context: &egui::Context) -> Option<Request> {
        if let Some(dropped) = context
            .input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
        {
            self.open(&dropped, Purpose::View);
        }

        let (loading, purpose) = self.loading.as_ref()?;
        context.request_repaint_after(std::time::Duration::from_millis(50));

        let result = loading.poll()?;
        let path = loading.path().to_owned();
        let purpose = *purpose;
        self.loading = None;

        let opened = Some((
            path.clone(),
            result.inspect_err(|error| self.trouble = Some(error.to_string())).ok()?,
        ));
        match purpose {
            Purpose::View => {
                self.opened = opened;
                self.is_fresh = true;
            }
            Purpose::CompareWith => self.baseline = opened,
        }
        Some(Request::Remember(path))
    }

    pub fn show_progress(&mut self, ui: &mut Ui, rect: Rect) {
        card_in(ui, rect, |ui| {
            let (title, words) = match &self.loading {
                Some((loading, _)) => (
                    format!("Opening {}", name_of(loading.path())),
                    format!("{:.0} %", loading.progress() * 100.0),
                ),
                None => (
                    "That did not work".into(),
                    format!(
                        "{}. Try another file or folder.",
                        self.trouble.as_deref().unwrap_or_default().trim_end_matches('.')
                    ),
                ),
            };

            widgets::empty_state(ui, &title, &words);
            ui.vertical_centered(|ui| {
                if let Some((loading, _)) = &self.loading {
                    ui.add(
                        egui::ProgressBar::new(loading.progress())
                            .desired_width(480.0)
                            .desired_height(12.0)
                            .fill(theme::ACCENT),
                    );
                }

                let way_out = button(ui, if self.loading.is_some() { "Cancel" } else { "Go back" });
                if !ui.ctx().viewport(|viewport| viewport.prev_pass.widgets.contains(way_out.id)) {
                    way_out.request_focus();
                }

                if way_out.clicked() {
                    self.give_up();
                }
            });
        });
    }

    /// Returns a request, and whether the open capture was closed.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        opened: Option<&Path>,
        model: &Model,
    ) -> (Option<Request>, bool) {
        let (left, right) = split_left(rect, rect.width() * 0.44);
        card_in(ui, left, |ui| self.show_recent(ui, model.manifest().is_some()));
        card_in(ui, right, |ui| {
            let Some(manifest) = model.manifest() else {
                widgets::empty_state(
                    ui,
                    "Nothing to inspect yet",
                    "Host, join or observe a session, and its traffic appears here \
                     as it happens. Or open a capture.",
                );
                return (None, false);
            };

            let is_pressed = row(ui, |ui| {
                let is_pressed =
                    button(ui, if opened.is_some() { "Close it" } else { "Save a capture" })
                        .clicked();
                ui.add_space(GRID);

                ui.add(
                    egui::Label::new(
                        RichText::new(opened.map_or("The live session".into(), name_of))
                            .size(theme::LEAD),
                    )
                    .truncate(),
                );
                is_pressed
            });

            muted(
                ui,
                format!(
                    "{}, {} long, {}",
                    format!("{} {}", manifest.game_name, manifest.version).trim_end(),
                    units::clock(model.latest() / SECOND),
                    units::count(model.records(), "record")
                ),
            );

            if let Some(caveat) = super::pages::caveat(model) {
                ui.label(RichText::new(caveat).color(theme::DANGER));
            }
            match &self.baseline {
                Some((path, baseline)) => super::comparison::show(
                    ui,
                    &mut self.differences,
                    (&name_of(path), baseline),
                    model,
                ),
                None if !model.flows().is_empty() => {
                    for note in model.notes() {
                        muted(ui, note);
                    }
                    if let Some((path, server)) =
                        opened.zip(super::flows::show(ui, &mut self.flows, model.flows()))
                    {
                        self.open_flows(path, Purpose::View, vec![server]);
                    }
                }
                None => widgets::empty_state(
                    ui,
                    "Did a change make it worse?",
                    "Pick an earlier capture, and then Compare with it.",
                ),
            }

            (
                (is_pressed && opened.is_none()).then_some(Request::SaveCapture),
                is_pressed && opened.is_some(),
            )
        })
    }

    fn ask_what_for(&mut self, context: &egui::Context) {
        let Some(path) = self.picked.take() else { return };
        let mut purpose = None;
        let mut is_cancelled = false;
        is_cancelled |= dialog(context, "Capture", 520.0, |ui| {
            ui.label(name_of(&path));
            row(ui, |ui| {
                let opens =
                    focus_by_default(primary(ui, "Open it")).clicked().then_some(Purpose::View);
                purpose = opens.or(button(ui, "Compare").clicked().then_some(Purpose::CompareWith));
                is_cancelled = button(ui, "Cancel").clicked();
            });
        });

        match purpose {
            Some(purpose) => self.open(&path, purpose),
            None => self.picked = Some(path).filter(|_| !is_cancelled),
        }
    }

    fn show_recent(&mut self, ui: &mut Ui, can_compare: bool) {
        caption(ui, "Recent captures");
        let rest = ui.available_rect_before_wrap();
        let listed = rest.with_max_y(rest.bottom() - 144.0);
        let controls = rest.with_min_y(rest.bottom() - 136.0);

        if self.recent.is_empty() {
            widgets::area(ui, listed, |ui| {
                widgets::empty_state(ui, "None yet", "A session's capture appears here.");
            });
        }

        self.list.selected = self.list.selected.or(Some(0));
        let touch = self.list.show(
            ui,
            listed,
            "Captures on disk",
            self.recent.len(),
            |painter, position, place| {
                let (path, bytes) = &self.recent[position];
                let (name, [size]) = cells(place, [90.0]);
                text_in(painter, name, Align2::LEFT_CENTER, &name_of(path), BODY, theme::TEXT);
                text_in(
                    painter,
                    size,
                    Align2::RIGHT_CENTER,
                    &units::bytes(*bytes as f64),
                    BODY,
                    theme::MUTED,
                );
                name_of(path)
            },
        );

        if touch.moved_to.is_some() {
            self.typed.clear();
        }

        widgets::area(ui, controls, |ui| {
            let typed = row(ui, |ui| {
                let edit = TextEdit::singleline(&mut self.typed).hint_text("Or type a path");
                let typed = field(ui, "Path of a capture", ui.available_width() - 112.0, edit);
                if button(ui, "Browse").clicked() {
                    let folder = self.recent.first().and_then(|(path, _)| path.parent());
                    self.picker = Some(FilePicker::new("Pick a capture", folder, EXTENSIONS));
                }
                typed
            });

            if let Some(picked) = self.picker.as_mut().and_then(|picker| picker.show(ui.ctx())) {
                self.picker = None;
                if let Picked::File(path) = picked {
                    self.typed = path.to_string_lossy().into();
                }
            }

            let path = Some(self.typed.trim().trim_matches(['"', '\'']))
                .filter(|typed| !typed.is_empty())
                .map(PathBuf::from);
            let path =
                path.or_else(|| self.recent.get(self.list.selected?).map(|(path, _)| path.clone()));
            let is_picked = touch.picked.is_some() && touch.moved_to.is_none();
            let asks_why = is_picked && can_compare && !ui.input(|input| input.pointer.any_click());
            let is_entered = entered(&typed) || (is_picked && !asks_why);

            // Before it is set, so that the press that opens the dialog does not answer it too.
            self.ask_what_for(ui.ctx());
            if asks_why {
                self.picked.clone_from(&path);
            }

            let purpose = ui.add_enabled_ui(path.is_some(), |ui| {
                row(ui, |ui| {
                    let opens = primary(ui, "Open").clicked() || is_entered;
                    let compares = ui
                        .add_enabled_ui(can_compare, |ui| button(ui, "Compare with it"))
                        .inner
                        .clicked();
                    opens.then_some(Purpose::View).or(compares.then_some(Purpose::CompareWith))
                })
            });

            muted(ui, "Or drop a capture or a pcap file on the window.");
            if let Some((path, purpose)) = path.zip(purpose.inner) {
                self.open(&path, purpose);
            }
        });
    }
}
