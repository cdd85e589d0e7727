//! Having `partyline://` links open in this program, for this user alone.

use std::io;

use windows_registry::CURRENT_USER;

const SCHEME: &str = r"Software\Classes\partyline";
const COMMAND: &str = r"Software\Classes\partyline\shell\open\command";

/// The `--` keeps whatever a link holds from being read as an option.
fn command() -> io::Result<String> {
    Ok(format!(r#""{}" -- "%1""#, std::env::current_exe()?.display()))
}

/// Whether links open in this very copy of the program.
pub fn are_registered() -> bool {
    let registered = CURRENT_USER.open(COMMAND).and_then(|key| key.get_string(""));
    registered.is_ok_and(|registered| command().is_ok_and(|ours| ours == registered))
}

/// Has links open in this program, or in none.
pub fn set_registered(is_wanted: bool) -> io::Result<()> {
    if !is_wanted {
        return Ok(CURRENT_USER.remove_tree(SCHEME)?);
    }

    let scheme = CURRENT_USER.create(SCHEME)?;
    scheme.set_string("", "URL:Partyline invite")?;
    scheme.set_string("URL Protocol", "")?;
    Ok(CURRENT_USER.create(COMMAND)?.set_string("", command()?)?)
}
