//! Passing a link to a window that is already open.
//!
//! Each window listens on a local socket in its profile's folder, which only its owner can enter.

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
    time::Duration,
};

use interprocess::local_socket::{
    Listener, ListenerNonblockingMode, ListenerOptions, Name, Stream, prelude::*,
};

const LONGEST_LINK_BYTES: u64 = 4096;
const SENDER_PATIENCE: Duration = Duration::from_secs(1);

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

/// Gives a link to a window that is open with the same `home`. Returns whether one took it.
pub fn hand_over_link(home: &Path, link: &str) -> bool {
    let send = |profile: &Path| Stream::connect(socket_of(profile)?)?.write_all(link.as_bytes());
    let mut profiles = fs::read_dir(home.join("profiles")).into_iter().flatten().flatten();
    profiles.any(|profile| send(&profile.path()).is_ok())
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
        let sender = self.0.accept().ok()?;
        // Windows has no such timeout.
        sender.set_recv_timeout(Some(SENDER_PATIENCE)).ok();
        io::read_to_string(sender.take(LONGEST_LINK_BYTES))
            .inspect_err(|error| tracing::debug!(%error, "could not read a link"))
            .ok()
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
        assert!(hand_over_link(home.path(), "link"));
        assert_eq!([inbox.take(), inbox.take()], [Some("link".into()), None]);

        drop(inbox);
        assert!(!hand_over_link(home.path(), "late"));
    }
}
