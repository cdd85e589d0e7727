//! The applications and icons of a Linux desktop.

use std::path::PathBuf;

use super::{Installed, flatpak};

/// The best for a cover first.
const ICON_SIZES: [u16; 7] = [256, 128, 512, 192, 96, 64, 48];

/// The player's own first.
pub(super) fn data_folders() -> Vec<PathBuf> {
    let own = directories::BaseDirs::new().map(|folders| folders.data_dir().to_owned());
    let shared = std::env::var_os("XDG_DATA_DIRS").filter(|list| !list.is_empty());
    let shared = shared.unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    let exported = flatpak::installations().into_iter().map(|it| it.join("exports/share"));
    own.into_iter().chain(std::env::split_paths(&shared)).chain(exported).collect()
}

/// The PNG file of the icon with this name or path.
pub fn find_icon(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(name);
    if path.is_absolute() {
        return path.is_file().then_some(path);
    }

    let themed = ICON_SIZES.map(|size| format!("icons/hicolor/{size}x{size}/apps"));
    let folders = data_folders();
    let places = themed.iter().map(String::as_str).chain(["icons", "pixmaps"]);
    places
        .flat_map(|place| folders.iter().map(move |it| it.join(place).join(format!("{name}.png"))))
        .find(|path| path.is_file())
}

/// Takes off an `env`, and a shell that only silences the game, so that the first word is the game
/// itself. Gives the variables that were set.
#[cfg(target_os = "linux")]
fn take_off_wrappers(words: &mut Vec<String>) -> Vec<(String, String)> {
    let runs = |words: &[String], name: &str| {
        words.first().is_some_and(|it| it.rsplit('/').next() == Some(name))
    };
    if let [_, switch, line] = &words[..]
        && runs(words, "sh")
        && switch == "-c"
    {
        let is_silencing = |word: &&str| [">/dev/null", "2>/dev/null", "2>&1"].contains(word);
        let inner: Vec<_> =
            line.split_whitespace().filter(|word| !is_silencing(word)).map(String::from).collect();
        if inner.concat().chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
            *words = inner;
        }
    }

    if !runs(words, "env")
        || words.iter().skip(1).find(|it| !it.contains('=')).is_none_or(|it| it.starts_with('-'))
    {
        return Vec::new();
    }
    let settings = words[1..].iter().map_while(|word| word.split_once('='));
    let env: Vec<_> = settings.map(|(name, value)| (name.into(), value.into())).collect();
    words.drain(..=env.len());
    env
}

#[cfg(target_os = "linux")]
pub(super) fn applications(data_folders: &[PathBuf]) -> Vec<Installed> {
    use freedesktop_desktop_entry::{Iter, get_languages_from_env};

    let languages = get_languages_from_env();
    let folders = data_folders.iter().map(|folder| folder.join("applications"));
    let mut seen = std::collections::BTreeSet::new();
    let mut found = Vec::new();
    for entry in Iter::new(folders).entries(Some(&languages)) {
        if !seen.insert(entry.id().to_owned()) || entry.no_display() || entry.hidden() {
            continue;
        }

        let mut words = match entry.flatpak() {
            Some(id) => vec![format!("flatpak:{id}")],
            None => entry.parse_exec().unwrap_or_default(),
        };
        let env = take_off_wrappers(&mut words);

        // Steam's own list has its games, with their folders.
        if words.is_empty() || words.iter().any(|word| word.starts_with("steam://")) {
            continue;
        }

        found.push(Installed {
            name: entry.name(&languages).unwrap_or(entry.id().into()).into(),
            program: words.remove(0),
            arguments: words,
            env,
            folder: entry.path().filter(|path| !path.is_empty()).map(Into::into),
            icon: entry.icon().map(Into::into),
            is_a_game: entry.categories().is_some_and(|kinds| kinds.contains(&"Game")),
            steam_folder: None,
        });
    }
    found
}

#[cfg(not(target_os = "linux"))]
pub(super) fn applications(_: &[PathBuf]) -> Vec<Installed> {
    Vec::new()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_desktops_entries_give_their_commands_and_a_players_own_entry_hides_the_systems() {
        let [own, system] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for (folder, id, keys) in [
            (&system, "a", "Name=A\nExec=\"/opt/a game/a\" --lan %f\nCategories=Game;\nIcon=a"),
            (&system, "b", "Name=B\nExec=/usr/bin/flatpak run org.b.B\nX-Flatpak=org.b.B"),
            (&system, "c", "Name=C\nExec=c"),
            (&own, "c", "Name=C\nExec=c\nHidden=true"),
            (&own, "e", "Name=E\nExec=env A=1 /opt/e --x\nPath=/opt"),
            (&own, "f", "Name=F\nExec=sh -c \"f-1.16 -e >/dev/null 2>&1\""),
            (&own, "g", "Name=G\nExec=sh -c \"cd g && ./g\""),
            (&own, "d", "Name=D\nExec=steam steam://rungameid/70"),
        ] {
            let folder = folder.path().join("applications");
            std::fs::create_dir_all(&folder).unwrap();
            let text = format!("[Desktop Entry]\nType=Application\n{keys}\n");
            std::fs::write(folder.join(format!("{id}.desktop")), text).unwrap();
        }

        let mut found = applications(&[own.path().into(), system.path().into()]);
        found.sort_by_key(|it| it.name.clone());
        let commands: Vec<_> = found
            .iter()
            .map(|it| (it.program.as_str(), it.arguments.join(" "), it.is_a_game))
            .collect();
        assert_eq!(
            commands,
            [
                ("/opt/a game/a", "--lan".into(), true),
                ("flatpak:org.b.B", String::new(), false),
                ("/opt/e", "--x".into(), false),
                ("f-1.16", "-e".into(), false),
                ("sh", "-c cd g && ./g".into(), false)
            ]
        );
        assert_eq!(
            (&found[2].env[..], found[2].folder.as_deref()),
            (&[("A".into(), "1".into())][..], Some("/opt"))
        );
    }
}
