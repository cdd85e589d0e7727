//! Taking a file for a capture, without destroying what it held.

use std::{fs::File, path::Path};

use super::{Cause, format::SIGNATURE};
use crate::base::files::{self, Output};

/// Claims a file, and says whether it holds a capture already.
pub(super) fn inspect(path: &Path) -> Result<(Output, bool), Cause> {
    let output = Output::claim(path)?;
    let beginning = output.beginning()?;
    if beginning.is_empty() || beginning.starts_with(&SIGNATURE) {
        Ok((output, !beginning.is_empty()))
    } else {
        Err(Cause::Occupied)
    }
}

/// Gives an empty file that is this recording's alone. An earlier capture there is renamed.
pub(super) fn claim(path: &Path) -> Result<File, Cause> {
    if files::is_stream(path) {
        return Ok(File::options().write(true).open(path)?);
    }

    let (output, holds_a_capture) = inspect(path)?;
    if !holds_a_capture {
        return Ok(output.file);
    }

    let extension = output.path.extension().unwrap_or_default();
    let aside = files::free_name(|number| {
        output.path.with_extension(format!("earlier-{number}")).with_added_extension(extension)
    });
    files::rename(&output.path, &aside)?;
    tracing::warn!("the earlier capture is kept as {}", aside.display());
    claim(&output.path)
}
