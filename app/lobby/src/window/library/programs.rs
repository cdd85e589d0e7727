//! Choosing a program: from those that are installed, from the disk, or by typing.

use std::path::Path;

use egui::{Align2, Context, Id, ScrollArea, TextEdit, Ui, vec2};
use partyline_client::games::{Installed, find_icon};
use partyline_inspector::view::{
    FilePicker, Picked,
    theme::{self, BODY, GRID},
    widgets::{self, button, dialog, field, focus_by_default, muted, row, text_in},
};

use crate::window::{covers, host_form::entry};

const ROW_HEIGHT: f32 = 48.0;

enum Step {
    List { programs: Vec<Installed>, filter: String },
    Files(Box<FilePicker>),
}

/// A line of a form, with the dialogs behind its button.
#[derive(Default)]
pub(in crate::window) struct ProgramField {
    step: Option<Step>,
}

fn show_program(ui: &mut Ui, position: usize, program: &Installed) -> egui::Response {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let response = widgets::tile(ui, Id::unique(("program", position)), rect, &program.name, false);
    let picture = rect.with_max_x(rect.left() + ROW_HEIGHT).shrink(4.0);
    let icon = program.icon.as_deref().unwrap_or_default();
    covers::paint(ui, picture, &format!("icon {icon}"), &program.name, || find_icon(icon));

    let source = match program {
        Installed { steam_folder: Some(_), .. } => "Steam",
        _ if program.program.starts_with("flatpak:") => "Flatpak",
        _ => "",
    };
    let inner = rect.with_min_x(picture.right()).shrink2(vec2(1.5 * GRID, 0.0));
    text_in(
        ui.painter(),
        inner.with_max_x(inner.right() - 72.0),
        Align2::LEFT_CENTER,
        &program.name,
        BODY,
        theme::TEXT,
    );
    text_in(ui.painter(), inner, Align2::RIGHT_CENTER, source, BODY, theme::MUTED);
    response
}

impl ProgramField {
    pub fn list(&mut self) {
        self.step = Some(Step::List { programs: Installed::list(), filter: String::new() });
    }

    pub fn browse(&mut self, folder: Option<&Path>) {
        self.step =
            Some(Step::Files(Box::new(FilePicker::new("Pick the game's program", folder, &[]))));
    }

    pub fn is_choosing(&self) -> bool {
        self.step.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, label: &str, typed: &mut String, hint: &str) {
        entry(ui, label, |ui| {
            let edit = TextEdit::singleline(typed).hint_text(hint).char_limit(1000);
            field(ui, label, ui.available_size_before_wrap().x - 112.0, edit);
            let choose = button(ui, "Choose");
            choose.widget_info(|| {
                egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Choose: {label}"))
            });
            if choose.clicked() {
                self.list();
            }
        });
    }

    /// Shows its dialog, if one is open, and gives what was chosen there.
    pub fn choose(&mut self, context: &Context, typed: &str) -> Option<Installed> {
        match self.step.as_mut()? {
            Step::List { .. } => self.show_list(context, typed),
            Step::Files(picker) => {
                let picked = picker.show(context)?;
                self.step = None;
                let Picked::File(path) = picked else { return None };
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
                Some(Installed {
                    name,
                    program: path.to_string_lossy().into(),
                    ..Installed::default()
                })
            }
        }
    }

    /// The same where other arguments will follow the program. One that is started through another,
    /// such as a shell, would hand them to that.
    pub fn choose_plain(&mut self, context: &Context, typed: &mut String) {
        if let Some(Step::List { programs, .. }) = &mut self.step {
            programs
                .retain(|program| program.arguments.is_empty() || program.steam_folder.is_some());
        }

        match self.choose(context, typed) {
            Some(Installed { steam_folder: Some(folder), .. }) => self.browse(Some(&folder)),
            Some(chosen) => *typed = chosen.program,
            None => {}
        }
    }

    fn show_list(&mut self, context: &Context, typed: &str) -> Option<Installed> {
        let Some(Step::List { programs, filter }) = &mut self.step else { return None };
        let mut chosen = None;
        let (mut browses, mut is_cancelled) = (false, false);
        let escaped = dialog(context, "Which program?", 680.0, |ui| {
            row(ui, |ui| {
                field(
                    ui,
                    "Filter the programs",
                    340.0,
                    TextEdit::singleline(filter).hint_text("Filter").char_limit(64),
                );
                browses = button(ui, "Browse the disk").clicked();
                is_cancelled = button(ui, "Type it").clicked();
            });

            let wanted = filter.trim().to_lowercase();
            let height = context.content_rect().height() - 280.0;
            ScrollArea::vertical()
                .max_height(height)
                .min_scrolled_height(height)
                .auto_shrink(false)
                .show(ui, |ui| {
                    let mut listed = programs
                        .iter()
                        .enumerate()
                        .filter(|(_, it)| it.name.to_lowercase().contains(&wanted))
                        .peekable();
                    if listed.peek().is_none() {
                        muted(ui, "No installed program is listed. Browse the disk for it.");
                    }
                    for (position, program) in listed {
                        if focus_by_default(show_program(ui, position, program)).clicked() {
                            chosen = Some(program.clone());
                        }
                    }
                    widgets::keep_focus_in_view(ui);
                });
        });

        if browses {
            self.browse(Path::new(typed.trim()).parent());
        } else if chosen.is_some() || is_cancelled || escaped {
            self.step = None;
        }
        chosen
    }
}
