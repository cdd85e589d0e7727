//! Reaching a player who is not looking at the window: a desktop notification, and the urgency hint.

use std::{
    sync::mpsc::{self, SyncSender},
    time::Duration,
};

use egui::{Context, UserAttentionType, ViewportCommand};
use partyline_client::{LaunchNews, Output, Standing};
use partyline_net::{Event, Slot, Snapshot};

/// Another player decides how often these come, so only a few wait, and they are spaced.
const MOST_WAITING: usize = 3;
const PAUSE: Duration = Duration::from_secs(1);

/// An invitation, a start or a failure, in words.
pub(super) fn news(output: &Output, snapshot: &Snapshot) -> Option<String> {
    let game = snapshot.lobby.as_ref().and_then(|lobby| lobby.game.as_ref());
    match output {
        Output::Launch(LaunchNews::Began(_)) => Some(format!("{} is starting.", game?.name)),
        Output::Launch(LaunchNews::Player(slot, name, Standing::Failed { why, .. })) => {
            let is_our_concern =
                *slot == Slot::HOST || [Some(*slot), Some(Slot::HOST)].contains(&snapshot.slot);
            is_our_concern.then(|| format!("{name}'s launch failed. {why}"))
        }
        Output::Event(Event::Error(error)) => Some(error.to_string()),
        Output::ProfileOffered(_) | Output::Event(Event::Invited(_) | Event::HostingOffered(_)) => {
            output.describe()
        }
        _ => None,
    }
}

/// A desktop's notifications can be slow to answer, so they have a thread.
pub(super) struct Notifier(SyncSender<String>);

impl Notifier {
    pub fn start() -> Self {
        let (sender, texts) = mpsc::sync_channel::<String>(MOST_WAITING);
        std::thread::spawn(move || {
            for text in texts {
                // A body is read as markup, and a summary is not.
                let mut notification = notify_rust::Notification::new();
                if let Err(error) =
                    notification.appname("Partyline").icon("partyline").summary(&text).show()
                {
                    tracing::debug!("the desktop took no notification: {error}");
                }
                std::thread::park_timeout(PAUSE);
            }
        });
        Self(sender)
    }

    pub fn call(&self, context: &Context, text: String) {
        context
            .send_viewport_cmd(ViewportCommand::RequestUserAttention(UserAttentionType::Critical));
        self.0.try_send(text).ok();
    }
}
