//! Games that are installed as Flatpaks.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

/// An application, and the command inside it if that is not its usual one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::games) struct Flatpak {
    pub id: String,
    command: Option<String>,
}

/// The player's own, and the system's.
pub(super) fn installations() -> Vec<PathBuf> {
    let chosen = |name| std::env::var_os(name).map(PathBuf::from);
    let usual = || Some(directories::BaseDirs::new()?.data_dir().join("flatpak"));
    let system = chosen("FLATPAK_SYSTEM_DIR").unwrap_or_else(|| "/var/lib/flatpak".into());
    chosen("FLATPAK_USER_DIR").or_else(usual).into_iter().chain([system]).collect()
}

impl Flatpak {
    /// Reads `ID` or `ID/COMMAND`.
    pub fn parse(text: &str) -> Self {
        match text.split_once('/') {
            Some((id, command)) => Self { id: id.into(), command: Some(command.into()) },
            None => Self { id: text.into(), command: None },
        }
    }

    pub fn is_installed(&self) -> bool {
        installations().iter().any(|installation| {
            let files = installation.join("app").join(&self.id).join("current/active/files");
            match &self.command {
                // It may be a link that leads somewhere only inside the sandbox.
                Some(command) => files.join("bin").join(command).symlink_metadata().is_ok(),
                None => files.is_dir(),
            }
        })
    }

    /// What `flatpak` takes before the game's own arguments. Its sandbox would hide the game's folder.
    pub fn arguments(&self, data: &Path) -> Vec<OsString> {
        let mut shared = OsString::from("--filesystem=");
        shared.push(data);

        let command = self.command.iter().map(|command| format!("--command={command}").into());
        ["run".into(), shared].into_iter().chain(command).chain([self.id.clone().into()]).collect()
    }
}
