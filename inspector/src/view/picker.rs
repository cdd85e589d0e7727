//! Picking a file from a list. A system's own dialog cannot be seen in the Steam Deck's game mode.

use std::path::{Path, PathBuf};

use egui::{Align2, Context, RichText, vec2};

use super::{
    list::List,
    theme::{self, BODY},
    widgets::{button, dialog, muted, row, text_in},
};

const MOST_ENTRIES: usize = 20_000;

/// How a [`FilePicker`] was closed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Picked {
    /// With this file.
    File(PathBuf),
    /// With none.
    Nothing,
}

/// A dialog that lists one folder at a time.
pub struct FilePicker {
    title: &'static str,
    extensions: &'static [&'static str],
    folder: PathBuf,
    /// Each with whether it is a file, so that folders sort first. The first row leads up.
    entries: Vec<(bool, PathBuf)>,
    trouble: Option<String>,
    list: List,
}

fn name_of(path: &Path) -> String {
    partyline_net::Text::new(path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
        .to_string()
}

impl FilePicker {
    /// One that starts in `folder`, or else at home, and lists the files with these extensions, or with none all.
    pub fn new(
        title: &'static str,
        folder: Option<&Path>,
        extensions: &'static [&'static str],
    ) -> Self {
        let mut picker = Self {
            title,
            extensions,
            folder: PathBuf::new(),
            entries: Vec::new(),
            trouble: None,
            list: List::default(),
        };

        picker.enter(
            folder
                .filter(|folder| folder.is_dir())
                .map(Into::into)
                .or_else(std::env::home_dir)
                .unwrap_or("/".into()),
        );
        picker
    }

    fn enter(&mut self, folder: PathBuf) {
        let listing = std::fs::read_dir(&folder);
        self.trouble =
            listing.as_ref().err().map(|error| format!("This folder cannot be read: {error}."));

        let is_wanted = |(is_file, path): &(bool, PathBuf)| {
            let is_its =
                |wanted| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(wanted));
            !is_file || self.extensions.is_empty() || self.extensions.iter().any(is_its)
        };

        let paths = listing
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| (!entry.path().is_dir(), entry.path()));
        self.entries = paths.filter(is_wanted).take(MOST_ENTRIES).collect();

        // Hidden ones go last, but they stay: Steam keeps its games under one.
        self.entries.sort_by_cached_key(|(is_file, path)| {
            (name_of(path).starts_with('.'), *is_file, name_of(path).to_lowercase())
        });

        // Windows has no folder that holds its drives.
        let drives = ('A'..='Z')
            .filter(|_| cfg!(windows))
            .map(|letter| PathBuf::from(format!("{letter}:\\")));
        let above: Vec<_> = folder
            .parent()
            .map_or_else(|| drives.filter(|drive| drive.is_dir()).collect(), |up| vec![up.into()]);
        self.entries.splice(..0, above.into_iter().map(|up| (false, up)));
        self.folder = folder;
        self.list = List::default();
        self.list.selected = Some(0);
    }

    /// Shows it. Once this gives an answer, it is done.
    pub fn show(&mut self, context: &Context) -> Option<Picked> {
        let mut picked = None;
        let mut next = None;
        let escaped = dialog(context, self.title, 760.0, |ui| {
            let whole = self.folder.to_string_lossy();
            let end: String =
                whole.chars().skip(whole.chars().count().saturating_sub(70)).collect();
            ui.add(egui::Label::new(RichText::new(end).color(theme::ACCENT)).truncate());

            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 352.0));
            ui.painter().rect_filled(rect, theme::RADIUS, theme::BACKDROP);

            let touch = self.list.show(
                ui,
                rect,
                "Files",
                self.entries.len(),
                |painter, position, place| {
                    let (is_file, path) = &self.entries[position];
                    let name = match is_file {
                        true => name_of(path),
                        false if Some(path.as_path()) == self.folder.parent() => {
                            "Up one folder".into()
                        }
                        false => format!("{} /", name_of(path)),
                    };

                    text_in(
                        painter,
                        place,
                        Align2::LEFT_CENTER,
                        &name,
                        BODY,
                        if name.starts_with('.') { theme::MUTED } else { theme::TEXT },
                    );
                    name
                },
            );

            if let Some(response) = context.read_response(List::id("Files")) {
                super::widgets::focus_by_default(response);
            }
            match touch.picked.map(|position| self.entries[position].clone()) {
                Some((true, file)) => picked = Some(Picked::File(file)),
                folder => next = folder.map(|(_, folder)| folder),
            }

            row(ui, |ui| {
                if button(ui, "Cancel").clicked() {
                    picked = Some(Picked::Nothing);
                }
                if button(ui, "Home folder").clicked() {
                    next = std::env::home_dir();
                }
                if let Some(trouble) = &self.trouble {
                    muted(ui, trouble);
                }
            });
        });

        if let Some(folder) = next {
            self.enter(folder);
        }
        picked.or(escaped.then_some(Picked::Nothing))
    }
}
