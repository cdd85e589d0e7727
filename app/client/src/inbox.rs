//! Passing a link to a window that is already open.
//!
//! Each window listens on a local socket in its profile's folder. A link is one line, and the window
//! answers with a byte, so that a sender does not leave its link with one that is frozen.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    time::Duration,
};

use interprocess::local_socket::{
    Listener, ListenerNonblockingMode, ListenerOptions, Name, Stream, prelude::*,
};

use partyline_net::OrLog;

const LONGEST_LINK_BYTES: u64 = 4096;
const PATIENCE: Duration = Duration::from_secs(3);

#[cfg(unix)]
fn socket_of(profile: &Path) -> io::Result<Name<'static>> {
    profile.join("inbox").to_fs_name::<interprocess::local_socket::GenericFilePath>()
}

/// A named pipe is in no folder, and other users cannot write to it.
#[cfg(not(unix))]
fn socket_of(profile: &Path) -> io::Result<Name<'static>> {
    let name = format!("partyline-{}", profile.display()).replace('\\', "/");
    name.to_ns_name::<interprocess::local_socket::GenericNamespaced>()
}

fn send(profile: &Path, link: &str) -> io::Result<()> {
    let mut window = Stream::connect(socket_of(profile)?)?;
    window.set_recv_timeout(Some(PATIENCE)).or_log("limit the wait for a window");
    writeln!(window, "{}", link.replace('\n', " "))?;
    window.read_exact(&mut [0])
}

/// Gives a link to a window that is open with the same `home`. Returns whether one took it.
pub fn hand_over_link(home: &Path, link: &str) -> bool {
    let mut profiles = fs::read_dir(home.join("profiles")).into_iter().flatten().flatten();
    profiles.any(|profile| send(&profile.path(), link).is_ok())
}

/// A window's end of it.
pub struct Inbox(Listener);

impl Inbox {
    /// The profile's lock is held, so a socket that is there was left by a copy that was killed.
    pub fn open(profile: &Path) -> io::Result<Self> {
        ListenerOptions::new()
            .name(socket_of(profile)?)
            .try_overwrite(true)
            .nonblocking(ListenerNonblockingMode::Accept)
            .create_sync()
            .map(Self)
    }

    /// The next link, if one is waiting.
    pub fn take(&self) -> Option<String> {
        let mut sender = self.0.accept().ok()?;
        sender.set_recv_timeout(Some(PATIENCE)).or_log("limit the wait for a link");

        // The answer fails if the sender has given up, and has opened a window of its own.
        let mut link = String::new();
        BufReader::new((&sender).take(LONGEST_LINK_BYTES))
            .read_line(&mut link)
            .and_then(|_| sender.write_all(&[0]))
            .inspect_err(|error| tracing::debug!(%error, "could not take a link"))
            .ok()?;
        Some(link.trim_end().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_goes_to_an_open_window_and_to_nobody_otherwise() {
        let home = tempfile::tempdir().unwrap();
        let profile = crate::Profile::open(home.path(), None).unwrap();
        assert!(!hand_over_link(home.path(), "early"));

        let inbox = Inbox::open(profile.folder()).unwrap();
        std::thread::scope(|threads| {
            let sender = threads.spawn(|| hand_over_link(home.path(), "link"));
            let taken = std::iter::repeat_with(|| inbox.take())
                .find(|link| link.is_some() || sender.is_finished());
            assert_eq!(taken.flatten().as_deref(), Some("link"));
            assert!(sender.join().unwrap());
        });

        drop(inbox);
        assert!(!hand_over_link(home.path(), "late"));
    }
}
