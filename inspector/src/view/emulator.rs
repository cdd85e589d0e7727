//! Setting the emulator.

use egui::{RichText, TextEdit, Ui};
use partyline_net::{Emulation, trace::Peer};

use super::{
    theme,
    widgets::{button, chip, entered, field, muted, row},
};
use crate::model::Model;

pub(super) const HEIGHT: f32 = 204.0;

/// Whose emulator the inspector's controls would set.
#[derive(Debug, Clone)]
pub enum EmulatorAccess {
    /// This machine's, which has these rules.
    Own(Vec<Emulation>),
    /// The observed host's.
    Host,
    /// Nobody's, for this reason.
    None(&'static str),
}

#[derive(Default)]
pub(super) struct Controls {
    typed: String,
    mistake: Option<String>,
}

/// The emulator's rules, and the one that applies to this peer.
fn in_force(
    model: &Model,
    peer: Option<Peer>,
    access: &EmulatorAccess,
) -> (Vec<Emulation>, Emulation) {
    let slot = peer.and_then(Peer::slot);
    let rules: Vec<Emulation> = match access {
        EmulatorAccess::Own(rules) => rules.clone(),
        // The host's trace says what it was last set to.
        _ => {
            let latest = model.marks().iter().rev().find_map(|(.., mark)| {
                if let partyline_net::trace::Mark::Emulation(text) = mark {
                    Some(text)
                } else {
                    None
                }
            });

            latest
                .iter()
                .flat_map(|text| text.split(';'))
                .filter_map(|rule| rule.parse().ok())
                .collect()
        }
    };

    let mut current = rules
        .iter()
        .rfind(|rule| rule.peer.is_none() || rule.peer == slot)
        .copied()
        .unwrap_or_default();
    current.cut_s = 0.0;
    (rules, current)
}

pub(super) fn next_preset(
    model: &Model,
    peer: Option<Peer>,
    access: &EmulatorAccess,
) -> Option<Emulation> {
    let names = Emulation::PRESETS.map(|(name, _)| name);
    let (_, current) = in_force(model, peer, access);
    let next = names
        .iter()
        .position(|name| current.preset() == Some(name))
        .map_or(0, |at| (at + 1) % names.len());
    let mut emulation: Emulation =
        names[next].parse().ok().filter(|_| !matches!(access, EmulatorAccess::None(_)))?;

    emulation.peer = peer.and_then(Peer::slot);
    Some(emulation)
}

impl Controls {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        model: &Model,
        peer: Option<Peer>,
        access: &EmulatorAccess,
    ) -> Option<Emulation> {
        let slot = peer.and_then(Peer::slot);
        let (rules, current) = in_force(model, peer, access);
        let whom = model
            .links()
            .find(|(other, _)| slot.is_some() && other.slot() == slot)
            .map_or("every link".into(), |(_, link)| format!("{} only", link.name));
        let whose = if matches!(access, EmulatorAccess::Own(_)) {
            "Emulator"
        } else {
            "The host's emulator"
        };
        ui.label(RichText::new(format!("{whose}: {whom}")).color(theme::ACCENT));

        let mut asked = None;
        ui.add_enabled_ui(!matches!(access, EmulatorAccess::None(_)), |ui| {
            ui.spacing_mut().button_padding.x = 12.0;
            row(ui, |ui| {
                for (name, _) in Emulation::PRESETS {
                    if chip(ui, current.preset() == Some(name), name).clicked() {
                        asked = Some(name.to_owned());
                    }
                }
            });

            row(ui, |ui| {
                let edit = TextEdit::singleline(&mut self.typed)
                    .hint_text("As in rtt=150,jitter=10,loss=5")
                    .char_limit(200);
                let typed =
                    field(ui, "Emulator values", (ui.available_width() - 250.0).max(80.0), edit);
                if entered(&typed) | button(ui, "Set").clicked() {
                    asked = Some(self.typed.clone());
                }

                if button(ui, "Spike").clicked() {
                    asked = Some(format!("{current},spike=1500,every=0"));
                }
                if button(ui, "Cut 8 s").clicked() {
                    asked = Some(format!("{current},cut=8"));
                }
            });
        });

        let result = asked.map(|text| text.parse::<Emulation>());
        if let Some(result) = &result {
            self.mistake = result.as_ref().err().map(ToString::to_string);
        }

        self.show_status(ui, model, access, &rules);
        let mut emulation = result?.ok()?;
        emulation.peer = emulation.peer.or(slot);
        Some(emulation)
    }

    fn show_status(
        &self,
        ui: &mut Ui,
        model: &Model,
        access: &EmulatorAccess,
        rules: &[Emulation],
    ) {
        let twice = model.links().find(|(_, link)| link.is_emulated_twice());
        let warning = twice.map(|(_, link)| {
            format!("Both ends of the link to {} emulate, so they add up.", link.name)
        });
        match (self.mistake.clone().or(warning), access) {
            (Some(trouble), _) => ui.label(RichText::new(trouble).color(theme::DANGER)),
            (None, EmulatorAccess::None(why)) => muted(ui, *why),
            (None, _) if rules.iter().all(Emulation::is_off) => {
                muted(ui, "Times are per round trip, and loss is each way.")
            }
            (None, _) => muted(
                ui,
                format!(
                    "Set: {}",
                    rules.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
                ),
            ),
        };
    }
}
