//! The dialog that runs a game once, to test it or to learn its ports.

use egui::{Context, RichText, Ui};
use partyline_client::games::{Failure, Findings, Trial, describe_ports};
use partyline_inspector::view::{
    theme,
    widgets::{self, button, dialog, focus_by_default, muted, primary, row},
};

/// The game runs for as long as it is open.
pub(super) struct TrialDialog {
    trial: Result<Trial, Failure>,
    /// Whether the ports that it finds are for a form.
    is_learning: bool,
}

pub(super) enum Outcome {
    Closed,
    Ports(String),
}

fn show_findings(ui: &mut Ui, findings: &Findings, ports: &str) {
    match &findings.failure {
        Some(failure) => {
            ui.colored_label(theme::DANGER, failure.detail.as_str());
            for line in failure.output.iter().rev().take(4).rev() {
                ui.label(RichText::new(line.as_str()).monospace().color(theme::MUTED));
            }
        }
        None if findings.has_ended => _ = ui.label("The game has ended."),
        None if ports.is_empty() => row(ui, |ui| {
            widgets::spinner(ui);
            ui.label("The game is running. Host a game in it, as you would on a LAN.");
        }),
        None => _ = ui.label("The game is running. It is asked to stop when you close this."),
    }

    if !ports.is_empty() {
        ui.colored_label(theme::GOOD, format!("It listens on {ports}."));
    } else if findings.failure.is_none() {
        muted(ui, "It has not listened on any port.");
    }
}

impl TrialDialog {
    pub fn new(trial: Result<Trial, Failure>, is_learning: bool) -> Self {
        Self { trial, is_learning }
    }

    pub fn show(&self, context: &Context) -> Option<Outcome> {
        let findings = match &self.trial {
            Ok(trial) => trial.findings(),
            Err(failure) => {
                Findings { has_ended: true, failure: Some(failure.clone()), ports: Vec::new() }
            }
        };
        let ports = describe_ports(
            findings.ports.iter().map(|(protocol, number)| (*protocol, Some(*number))),
        );
        context.request_repaint_after_secs(0.5);

        let mut outcome = None;
        let escaped = dialog(
            context,
            if self.is_learning { "Watching it host" } else { "Test" },
            720.0,
            |ui| {
                show_findings(ui, &findings, &ports);
                row(ui, |ui| {
                    if self.is_learning
                        && ui
                            .add_enabled_ui(!ports.is_empty(), |ui| primary(ui, "Use these ports"))
                            .inner
                            .clicked()
                    {
                        outcome = Some(Outcome::Ports(ports.clone()));
                    }
                    if focus_by_default(button(ui, "Close")).clicked() {
                        outcome = Some(Outcome::Closed);
                    }
                });
            },
        );
        outcome.or(escaped.then_some(Outcome::Closed))
    }
}
