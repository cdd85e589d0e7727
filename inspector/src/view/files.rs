//! Captures: opening them, the recent ones, and two side by side.

use std::path::{Path, PathBuf};

use egui::{Align2, Rect, RichText, TextEdit, Ui};

use super::{
    FilePicker, Picked, Request,
    list::{List, ROW_HEIGHT, cells},
    theme::{self, BODY, GRID},
    widgets::{
        self, button, caption, card_in, entered, fact, field, muted, primary, row, split_left,
        text_in,
    },
};
use crate::model::{Loading, Model, SECOND, compare, units};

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
    lists: [List; 2],
    picker: Option<FilePicker>,
}

fn name_of(path: &Path) -> String {
    partyline_net::Text::new(path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
        .to_string()
}

impl Files {
    pub fn open(&mut self, capture: &Path, purpose: Purpose) {
        (self.loading, self.trouble) = (Some((Loading::start(capture), purpose)), None);
    }

    pub fn set_recent(&mut self, captures: Vec<PathBuf>) {
        self.recent = captures
            .into_iter()
            .filter_map(|path| path.metadata().ok().map(|file| (path, file.len())))
            .collect();
    }

    /// Whether there is something to show in place of any page.
    pub fn is_in_the_way(&self) -> bool {
        self.loading.is_some() || self.trouble.is_some()
    }

    pub fn poll(&mut self, context: &egui::Context) -> Option<Request> {
        if let Some(dropped) = context
            .input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
        {
            self.open(&dropped, Purpose::View);
        }
        let (loading, purpose) = self.loading.as_ref()?;
        context.request_repaint_after(std::time::Duration::from_millis(50));
        let (result, path, purpose) = (loading.poll()?, loading.path().to_owned(), *purpose);
        self.loading = None;
        let opened = Some((
            path.clone(),
            result.inspect_err(|error| self.trouble = Some(error.to_string())).ok()?,
        ));
        match purpose {
            Purpose::View => (self.opened, self.is_fresh) = (opened, true),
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
                        "{}.",
                        self.trouble.as_deref().unwrap_or_default().trim_end_matches('.')
                    ),
                ),
            };
            widgets::empty_state(ui, &title, &words);
            ui.vertical_centered(|ui| {
                self.loading.as_ref().map(|(loading, _)| {
                    ui.add(
                        egui::ProgressBar::new(loading.progress())
                            .desired_width(480.0)
                            .desired_height(12.0)
                            .fill(theme::ACCENT),
                    )
                });
                if button(ui, if self.loading.is_some() { "Cancel" } else { "Go back" }).clicked() {
                    (self.loading, self.trouble) = (None, None);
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
        card_in(ui, left, |ui| self.show_recent(ui));
        card_in(ui, right, |ui| {
            let Some(manifest) = model.manifest() else {
                widgets::empty_state(
                    ui,
                    "Nothing to inspect yet",
                    "Host, join or observe a session, and its traffic appears here as it happens. Or open a capture.",
                );
                return (None, false);
            };
            let is_pressed = row(ui, |ui| {
                let is_pressed =
                    button(ui, if opened.is_some() { "Close it" } else { "Save a capture" })
                        .clicked();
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
                    "{} {}, {} long, {}",
                    manifest.game_name,
                    manifest.version,
                    units::clock(model.latest() / SECOND),
                    units::count(model.records(), "record")
                ),
            );
            super::pages::caveat(model)
                .map(|caveat| ui.label(RichText::new(caveat).color(theme::DANGER)));
            self.show_comparison(ui, model);
            (
                (is_pressed && opened.is_none()).then_some(Request::SaveCapture),
                is_pressed && opened.is_some(),
            )
        })
    }

    fn show_recent(&mut self, ui: &mut Ui) {
        caption(ui, "Recent captures");
        let rest = ui.available_rect_before_wrap();
        let (listed, controls) =
            (rest.with_max_y(rest.bottom() - 144.0), rest.with_min_y(rest.bottom() - 136.0));
        if self.recent.is_empty() {
            widgets::area(ui, listed, |ui| {
                widgets::empty_state(ui, "None yet", "A session's capture appears here.")
            });
        }
        self.lists[0].selected = self.lists[0].selected.or(Some(0));
        let touch = self.lists[0].show(
            ui,
            listed,
            "Captures on disk",
            self.recent.len(),
            |painter, position, place| {
                let ((path, bytes), (name, [size])) =
                    (&self.recent[position], cells(place, [90.0]));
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
                    self.picker = Some(FilePicker::new(
                        "Pick a capture",
                        folder,
                        Some(partyline_net::capture::EXTENSION),
                    ));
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
            let path = path
                .or_else(|| self.recent.get(self.lists[0].selected?).map(|(path, _)| path.clone()));
            let is_entered =
                entered(&typed) || (touch.picked.is_some() && touch.moved_to.is_none());
            let purpose = ui.add_enabled_ui(path.is_some(), |ui| {
                row(ui, |ui| {
                    let (opens, compares) = (
                        primary(ui, "Open").clicked() || is_entered,
                        button(ui, "Compare with it").clicked(),
                    );
                    opens.then_some(Purpose::View).or(compares.then_some(Purpose::CompareWith))
                })
            });
            muted(ui, "A capture can also be dropped on the window.");
            path.zip(purpose.inner)
                .into_iter()
                .for_each(|(path, purpose)| self.open(&path, purpose));
        });
    }

    fn show_comparison(&mut self, ui: &mut Ui, model: &Model) {
        let Some((path, baseline)) = &self.baseline else {
            return widgets::empty_state(
                ui,
                "Did a change make it worse?",
                "Pick an earlier capture and press Compare with it.",
            );
        };
        let tables = [baseline, model].map(Model::whole_table);
        let (rows, [before, after]) = (
            compare(&tables[0], &tables[1]),
            tables.each_ref().map(|table| table.rate(table.total())),
        );
        ui.add(
            egui::Label::new(
                RichText::new(format!("Against {}", name_of(path))).color(theme::ACCENT),
            )
            .truncate(),
        );
        ui.spacing_mut().item_spacing.y = 2.0;
        model
            .comparison_caveat(baseline)
            .map(|caveat| ui.label(RichText::new(caveat).color(theme::DANGER)));
        fact(
            ui,
            "On the socket",
            &format!(
                "{} before, {} now: {}",
                units::rate(before),
                units::rate(after),
                units::growth(before, after)
            ),
        );
        if let Some((before, after)) = baseline.command_ms(99.0).zip(model.command_ms(99.0)) {
            fact(ui, "Commands, p99", &format!("{before} ms before, {after} ms now"));
        }
        fact(
            ui,
            "Advice",
            &format!("{} before, {} now", baseline.advice().len(), model.advice().len()),
        );

        let rest = ui.available_rect_before_wrap();
        let (titles, listed) = (
            rest.with_min_y(rest.top() + GRID).with_max_y(rest.top() + GRID + ROW_HEIGHT),
            rest.with_min_y(rest.top() + GRID + ROW_HEIGHT),
        );
        let paint = |painter: &egui::Painter,
                     place: Rect,
                     name: &str,
                     figures: [String; 3],
                     colours: [egui::Color32; 2]| {
            let (first, places) = cells(
                place.with_min_x(rest.left() + 6.0).with_max_x(rest.right() - 18.0),
                [110.0, 110.0, 100.0],
            );
            text_in(painter, first, Align2::LEFT_CENTER, name, BODY, colours[0]);
            for ((place, figure), colour) in
                places.into_iter().zip(figures).zip([colours[0], colours[0], colours[1]])
            {
                text_in(painter, place, Align2::RIGHT_CENTER, &figure, BODY, colour);
            }
        };
        paint(
            ui.painter(),
            titles,
            "The largest change first",
            ["Before", "Now", "Change"].map(Into::into),
            [theme::MUTED; 2],
        );
        self.lists[1].show(ui, listed, "Comparison", rows.len(), |painter, position, place| {
            let (row, growth) =
                (&rows[position], units::growth(rows[position].before, rows[position].after));
            let colour = if row.after > row.before * 1.1 {
                theme::DANGER
            } else if row.after < row.before * 0.9 {
                theme::GOOD
            } else {
                theme::MUTED
            };
            paint(
                painter,
                place,
                &row.name,
                [units::rate(row.before), units::rate(row.after), growth.clone()],
                [theme::TEXT, colour],
            );
            format!("{}: {growth}", row.name)
        });
    }
}
