//! `export`: a capture for another tool.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Write},
    path::Path,
};

use partyline_inspector::model::export::{ExportError, Format, export};
use partyline_net::capture::Reader;

use crate::{
    Failure,
    arguments::{Export, ExportFormat},
};

fn create(output: &Path) -> Result<File, Failure> {
    let refuse =
        |why: &dyn std::fmt::Display| Failure::Usage(format!("{}: {why}", output.display()));
    if output.is_file() && Reader::open(output).is_ok() {
        return Err(refuse(&"it is a capture, which the export would replace. Name another file"));
    }
    output
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| File::create(output))
        .map_err(|error| refuse(&error))
}

pub fn run(Export { capture, format, output }: &Export) -> Result<(), Failure> {
    let mut reader = Reader::open(capture).map_err(Failure::usage)?;
    let format = match format {
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Jsonl => Format::JsonLines,
        ExportFormat::Perfetto => Format::Perfetto,
    };
    let out: Box<dyn Write> = match output {
        Some(output) => Box::new(create(output)?),
        None => Box::new(io::stdout().lock()),
    };
    let bar = (output.is_some() || !io::stdout().is_terminal()).then(super::progress_bar);
    let result =
        export(&mut reader, format, out, move |share| bar.iter().for_each(|bar| bar(share)));
    match result {
        Ok(()) if reader.is_truncated() => {
            eprintln!(
                "{} was cut short, and is exported up to its last whole block.",
                capture.display()
            );
            Ok(())
        }
        Ok(()) => Ok(()),
        Err(ExportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error @ ExportError::Read(_)) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::Failed(error.to_string())),
    }
}
