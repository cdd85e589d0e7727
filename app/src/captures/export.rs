//! `export`: a capture for another tool.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Write},
    path::Path,
};

use partyline_inspector::model::export::{ExportError, Format, export};
use partyline_net::capture::Reader;
use tempfile::TempPath;

use crate::{
    Failure,
    arguments::{Export, ExportFormat},
};

/// Gives the file to write, and its temporary name if it is to replace `output` once it is whole.
fn create(output: &Path) -> io::Result<(File, Option<TempPath>)> {
    if output.is_file() && Reader::open(output).is_ok() {
        return Err(io::Error::other(
            "it is a capture, which the export would replace. Name another file",
        ));
    } else if output.is_symlink() || (output.exists() && !output.is_file()) {
        return Ok((File::create(output)?, None));
    }
    let folder = std::path::absolute(output)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let (file, name) =
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.into_parts();
    Ok((file, Some(name)))
}

pub fn run(Export { capture, format, output }: &Export) -> Result<(), Failure> {
    let mut reader = Reader::open(capture).map_err(Failure::usage)?;
    let format = match format {
        ExportFormat::Csv => Format::Csv,
        ExportFormat::Jsonl => Format::JsonLines,
        ExportFormat::Perfetto => Format::Perfetto,
    };
    let (out, temporary): (Box<dyn Write>, _) = match output {
        Some(output) => {
            let created = create(output)
                .map_err(|error| Failure::Usage(format!("{}: {error}", output.display())));
            created.map(|(file, temporary)| (Box::new(file) as _, temporary))?
        }
        None => (Box::new(io::stdout().lock()), None),
    };
    let bar = (output.is_some() || !io::stdout().is_terminal()).then(super::progress_bar);
    let result =
        export(&mut reader, format, out, move |share| bar.iter().for_each(|bar| bar(share)));
    let put_in_place = |()| match temporary.zip(output.as_ref()) {
        Some((temporary, output)) => Ok(temporary.persist(output).map_err(io::Error::from)?),
        None => Ok(()),
    };
    match result.and_then(put_in_place) {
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
