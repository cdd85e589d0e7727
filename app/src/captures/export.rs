//! `export`: a capture for another tool.

use partyline_net::OrLog;
use std::{
    fs::{self, File},
    io::{self, IsTerminal, Write},
    path::Path,
};

use partyline_inspector::model::export::{ExportError, Format, export, is_an_export};
use partyline_net::{
    capture::Reader,
    files::{self, Output},
};

use crate::{
    Failure,
    arguments::{Export, ExportFormat},
    print_error,
};

/// Takes a file that is empty, or that holds an earlier export.
fn claim(path: &Path) -> io::Result<Output> {
    let output = Output::claim(path)?;
    let beginning = output.beginning()?;
    if beginning.is_empty() || is_an_export(&beginning) {
        Ok(output)
    } else {
        Err(io::Error::other(
            "it is not an earlier export, so it was left as it is. Name another file",
        ))
    }
}

/// The file is replaced only once the export is whole.
fn replace(
    output: Output,
    write: impl FnOnce(&mut dyn Write) -> Result<(), ExportError>,
) -> Result<(), ExportError> {
    let mut temporary = files::temporary_for(&output.path)?;
    write(&mut temporary)?;

    // Windows replaces no file that is open.
    if cfg!(windows) {
        drop(output.file);
    }

    temporary.persist(&output.path).map_err(io::Error::from)?;
    Ok(())
}

pub fn run(Export { capture, format, output }: &Export) -> Result<(), Failure> {
    let mut reader = Reader::open(capture).map_err(Failure::usage)?;
    let format = match format {
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Jsonl => Format::JsonLines,
        ExportFormat::Perfetto => Format::Perfetto,
    };
    let bar = (output.is_some() || !io::stdout().is_terminal()).then(super::progress_bar);
    let write = |out: &mut dyn Write| {
        export(&mut reader, format, out, move |share| {
            if let Some(bar) = &bar {
                bar(share);
            }
        })
    };

    let refused = |path: &Path, error| Failure::Usage(format!("{}: {error}", path.display()));
    let result = match output {
        None => write(&mut io::stdout().lock()),
        Some(path) if files::is_stream(path) => write(
            &mut File::options().write(true).open(path).map_err(|error| refused(path, error))?,
        ),
        Some(path) => {
            let is_new = !path.exists();
            let output = claim(path).map_err(|error| refused(path, error))?;
            replace(output, write).inspect_err(|_| {
                if is_new {
                    fs::remove_file(path).or_log("delete an unfinished export");
                }
            })
        }
    };

    match result {
        Ok(()) => {
            for gap in reader.gaps() {
                print_error(format!("{}: {gap}", capture.display()));
            }

            if reader.is_truncated() {
                print_error(format!(
                    "{} was cut short, and is exported up to its last whole block.",
                    capture.display()
                ));
            }
            Ok(())
        }
        Err(ExportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error @ ExportError::Read(_)) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::Failed(error.to_string())),
    }
}
