//! `export`: a capture for another tool.

use std::io::{self, IsTerminal, Write};

use partyline_inspector::model::{
    export::{ExportError, Format, export, is_an_export},
    open_source,
};

use super::output::{self, Kind};
use crate::{
    Failure,
    arguments::{Export, ExportFormat},
    print_error,
};

const EXPORT: Kind = Kind { name: "export", is_one: is_an_export };

pub fn run(Export { file, format, output }: &Export) -> Result<(), Failure> {
    let capture = &file.capture;
    let mut reader = open_source(capture, &file.server).map_err(Failure::usage)?;
    let format = match format {
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Jsonl => Format::JsonLines,
        ExportFormat::Perfetto => Format::Perfetto,
    };
    let bar = (output.is_some() || !io::stdout().is_terminal()).then(super::progress_bar);
    let write = |out: &mut dyn Write| {
        export(reader.as_mut(), format, out, move |share| {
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
            let findings = reader.findings();
            for note in findings.gaps.iter().map(ToString::to_string).chain(findings.notes) {
                print_error(format!("{}: {note}", capture.display()));
            }
            if findings.is_truncated {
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
