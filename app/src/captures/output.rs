//! Writing an export or a report to a file, without destroying a file of another kind.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use partyline_net::{
    OrLog,
    files::{self, Output},
};

use crate::Failure;

/// What may be replaced.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    /// Tells by a file's first bytes.
    pub is_one: fn(&[u8]) -> bool,
}

/// Takes a file that is empty, or that holds an earlier one of its kind.
fn claim(path: &Path, kind: Kind) -> io::Result<Output> {
    let output = Output::claim(path)?;
    let beginning = output.beginning()?;
    if beginning.is_empty() || (kind.is_one)(&beginning) {
        return Ok(output);
    }

    let name = kind.name;
    Err(io::Error::other(format!(
        "it is not an earlier {name}, so it was left as it is. Name another file"
    )))
}

/// The file is replaced only once the new one is whole.
fn replace<E: From<io::Error>>(
    output: Output,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let mut temporary = files::temporary_for(&output.path)?;
    write(&mut temporary)?;

    // Windows replaces no file that is open.
    if cfg!(windows) {
        drop(output.file);
    }

    files::persist(temporary, &output.path)?;
    Ok(())
}

/// Fails if the file may not be written, and otherwise gives how the writing went.
pub fn write<E: From<io::Error>>(
    path: &Path,
    kind: Kind,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<Result<(), E>, Failure> {
    let refused = |error| Failure::Usage(format!("{}: {error}", path.display()));
    if files::is_stream(path) {
        return Ok(write(&mut File::options().write(true).open(path).map_err(refused)?));
    }

    let is_new = !path.exists();
    let result = replace(claim(path, kind).map_err(refused)?, write);
    if result.is_err() && is_new {
        fs::remove_file(path).or_log("delete an unfinished file");
    }
    Ok(result)
}
