//! Games in Steam's libraries.

use std::path::PathBuf;

use steamlocate::SteamDir;

use super::Installed;

/// Steam keeps these among its games.
const TOOLS: [&str; 3] = ["Proton", "Steam Linux Runtime", "Steamworks"];

pub(super) fn installations() -> Vec<SteamDir> {
    steamlocate::locate_all().unwrap_or_default()
}

/// The folder of the game with this app id.
pub(in crate::games) fn folder_of(app_id: u32) -> Option<PathBuf> {
    installations().iter().find_map(|steam| {
        let (app, library) = steam.find_app(app_id).ok()??;
        Some(library.resolve_app_dir(&app))
    })
}

fn client_of(steam: &SteamDir) -> String {
    if cfg!(windows) {
        steam.path().join("steam.exe").to_string_lossy().into()
    } else if steam.path().components().any(|part| part.as_os_str() == "com.valvesoftware.Steam") {
        "flatpak:com.valvesoftware.Steam".into()
    } else {
        "steam".into()
    }
}

pub(super) fn games(installations: &[SteamDir]) -> Vec<Installed> {
    let mut seen = std::collections::BTreeSet::new();
    let mut games = Vec::new();
    for steam in installations {
        for library in steam.libraries().into_iter().flatten().flatten() {
            for app in library.apps().flatten() {
                let name = app.name.clone().unwrap_or_else(|| app.install_dir.clone());
                if TOOLS.iter().any(|tool| name.starts_with(tool)) || !seen.insert(app.app_id) {
                    continue;
                }

                games.push(Installed {
                    name,
                    program: client_of(steam),
                    arguments: vec!["-applaunch".into(), app.app_id.to_string()],
                    icon: Some(format!("steam_icon_{}", app.app_id)),
                    is_a_game: true,
                    steam_folder: Some(library.resolve_app_dir(&app)),
                    ..Installed::default()
                });
            }
        }
    }
    games
}
