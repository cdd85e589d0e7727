//! Showing a failure to start to someone who started from a menu or a link, and so reads no terminal.

use std::io::IsTerminal;

#[cfg(windows)]
use crate::windows::show_message;

#[cfg(unix)]
fn show_message(message: &str) {
    use std::process::{Command, Stdio};

    /// The desktops' own message boxes, which need no OpenGL of ours. The message is the last argument.
    const MESSAGE_BOXES: [(&str, &[&str]); 3] = [
        ("kdialog", &["--title", "Partyline", "--error"]),
        ("zenity", &["--error", "--no-markup", "--title", "Partyline", "--text"]),
        ("xmessage", &["-center", "-title", "Partyline"]),
    ];

    // A sentence to a line, since xmessage does not wrap.
    let text = message.replace(". ", ".\n");
    MESSAGE_BOXES.iter().find(|(program, arguments)| {
        let mut message_box = Command::new(program);
        message_box.args(*arguments).arg(&text).stdin(Stdio::null()).stderr(Stdio::null());
        message_box.status().is_ok()
    });
}

/// Returns once the message has been dismissed, or at once if nothing can show it.
pub fn show(message: &str) {
    if !std::io::stderr().is_terminal() {
        show_message(&format!("Partyline stopped: {message}"));
    }
}
