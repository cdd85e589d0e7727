//! The settings screen. A change applies and is stored at once.

use egui::{Context, TextEdit, Ui};
use partyline_inspector::view::widgets::{self, choice, field, focus_by_default, muted};
use partyline_net::limits;

use super::{
    Screen,
    host_form::{FORM_WIDTH, entry, form},
};
use partyline_client::{Action, Preferences, ProviderChoice};

const SMALLEST_SCREEN: egui::Vec2 = egui::vec2(1024.0, 640.0);

/// The usual values, and the current one if the file has another.
fn pick(ui: &mut Ui, name: &str, value: &mut u32, usual: &[u32], unit: &str) {
    let options: std::collections::BTreeSet<u32> = usual.iter().copied().chain([*value]).collect();
    entry(ui, name, |ui| {
        _ = choice(
            ui,
            value,
            options.into_iter().map(|option| {
                (option, if option == 0 { "Off".into() } else { format!("{option} {unit}") })
            }),
        );
    });
}

/// Other systems' packages register the links.
#[cfg(windows)]
fn show_links(ui: &mut Ui, screen: &mut Screen) {
    use partyline_client::windows::links;

    let mut is_wanted = links::are_registered();
    if widgets::switch(ui, &mut is_wanted, "Open them in Partyline")
        && let Err(error) = links::set_registered(is_wanted)
    {
        screen.act(Action::Mistake(format!("Windows did not let that be changed: {error}")));
    }
}

#[derive(Default)]
pub(super) struct Settings {
    /// What is in the name field while it has the focus. It may be empty for a moment.
    typed_name: Option<String>,
    /// Coming back from there, the focus is where it was.
    went_to_controls: bool,
    /// The window is too small for the size that was chosen.
    is_capped: bool,
    pub controls: super::controls::Controls,
}

impl Settings {
    /// 100 % fills the window as 1280×800 fills a Deck, whatever scale the system claims: on a Deck it
    /// can claim a huge one. Text gets no smaller than its size in pixels, and no larger than lets screens fit.
    pub fn apply_scale(&mut self, context: &Context, preferences: &Preferences) {
        let size = context.content_rect().size() * context.zoom_factor();
        let pixel = 1.0 / context.native_pixels_per_point().unwrap_or(1.0);
        let usual = (size / egui::vec2(1280.0, 800.0)).min_elem().max(pixel);
        let wanted = usual * preferences.scale_percent as f32 / 100.0;
        let zoom = wanted.min((size / SMALLEST_SCREEN).min_elem()).max(0.1);
        self.is_capped = zoom < wanted - 0.01;

        if (zoom - context.zoom_factor()).abs() > 0.005 {
            context.set_zoom_factor(zoom);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let profile = screen.controller.profile();
        let mut changed = profile.preferences().clone();
        form(ui, "Settings", FORM_WIDTH, |ui| {
            entry(ui, "Name", |ui| {
                let mut name = self.typed_name.take().unwrap_or_else(|| changed.name.clone());
                let response = field(
                    ui,
                    "Your name",
                    320.0,
                    TextEdit::singleline(&mut name).char_limit(limits::NAME_CHARS),
                );
                if !self.went_to_controls {
                    focus_by_default(response.clone());
                }

                if !name.trim().is_empty() {
                    changed.name = name.trim().into();
                }

                self.typed_name = response.has_focus().then_some(name);
            });

            pick(
                ui,
                "Size of everything",
                &mut changed.scale_percent,
                &[75, 90, 100, 110, 125],
                "%",
            );

            if self.is_capped {
                entry(ui, "", |ui| _ = muted(ui, "This is as large as the window has room for."));
            }

            entry(ui, "While playing", |ui| {
                widgets::switch(ui, &mut changed.overlay, "Ping and traffic");
                widgets::switch(ui, &mut changed.inspector_panel, "Inspector at the side");
            });

            entry(ui, "Gamepad", |ui| {
                let response = widgets::button(ui, "Change its buttons");
                if std::mem::take(&mut self.went_to_controls) {
                    focus_by_default(response.clone());
                }
                if response.clicked() {
                    self.went_to_controls = true;
                    screen.requests.push(super::Request::Open(super::Page::Controls));
                }
            });

            widgets::caption(ui, "Playing together");
            entry(ui, "Over the internet", |ui| super::internet::show_buttons(ui, screen));
            #[cfg(windows)]
            entry(ui, "Invite links", |ui| show_links(ui, screen));
            entry(ui, "Find players by", |ui| {
                let providers = [
                    (ProviderChoice::Auto, "Automatic"),
                    (ProviderChoice::Lan, "LAN"),
                    (ProviderChoice::Steam, "Steam"),
                    (ProviderChoice::Eos, "Epic"),
                ];
                choice(ui, &mut changed.provider, providers);
                muted(ui, "From next start");
            });

            if let Some(note) = &screen.controller.provider_note {
                muted(ui, note);
            }
            pick(ui, "Give up joining after", &mut changed.timeout_seconds, &[5, 15, 45], "s");
            pick(
                ui,
                "Hold a dropped seat for",
                &mut changed.reconnect_seconds,
                &[30, 120, 600],
                "s",
            );

            widgets::caption(ui, "Saves and captures");
            pick(ui, "Autosave every", &mut changed.autosave_seconds, &[20, 60, 300], "s");
            pick(
                ui,
                "Log sections larger than",
                &mut changed.large_section_kb,
                &[64, 256, 1024],
                "KB",
            );
            pick(ui, "Record sessions up to", &mut changed.capture_mb, &[0, 32, 256, 2000], "MB");

            muted(
                ui,
                format!(
                    "The profile {} keeps its key, settings and saves in {}",
                    profile.name(),
                    profile.folder().display()
                ),
            );
        });

        if changed != *profile.preferences() {
            screen.act(Action::SetPreferences(Box::new(changed)));
        }
    }
}
