//! `export`: a capture for another tool.

use std::io::{self, IsTerminal, Write};

use partyline_inspector::model::export::{ExportError, Format, export, is_an_export};
use partyline_net::capture::Reader;

use super::output::{self, Kind};
use crate::{
    Failure,
    arguments::{Export, ExportFormat},
    print_error,
};

const EXPORT: Kind = Kind { name: "export", is_one: is_an_export };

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

    let result = match output {
        None => write(&mut io::stdout().lock()),
        Some(path) => output::write(path, EXPORT, write)?,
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
