//! A capture for other tools. It is written as it is read, so memory does not grow with its length.

mod line;
mod order;
mod perfetto;
mod table;

use std::io::{self, Write};

use line::{Flattener, Line};
use partyline_net::capture::CaptureError;
use serde_json::json;

use super::Source;

/// What to export as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table with a heading, and a column for each measure. No cell can be taken for a formula.
    Csv,
    /// One JSON object a line.
    JsonLines,
    /// Perfetto's JSON trace format.
    Perfetto,
}

/// Why an export stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The capture could not be read.
    #[error(transparent)]
    Read(#[from] CaptureError),
    /// The export could not be written.
    #[error("the export could not be written: {0}")]
    Write(#[from] io::Error),
}

/// Whether a file that begins with these bytes is an export, in any of the formats.
pub fn is_an_export(beginning: &[u8]) -> bool {
    ["time_s,record,kind,", r#"{"time_s":"#, r#"{"displayTimeUnit":"ms","traceEvents":["#]
        .iter()
        .any(|start| beginning.starts_with(start.as_bytes()))
}

/// Exports the rest of a capture, and tells `progress` the share that is done.
pub fn export(
    reader: &mut dyn Source,
    format: Format,
    out: impl Write,
    mut progress: impl FnMut(f32),
) -> Result<(), ExportError> {
    let mut each_line = |write: &mut dyn FnMut(&Line) -> io::Result<()>| {
        let mut flattener = Flattener::default();
        let mut lines = order::InOrder::default();
        while let Some(batch) = reader.next_batch()? {
            for record in &batch.records {
                for line in flattener.lines(&batch.manifest, record) {
                    lines.add(line);
                }
                while let Some(line) = lines.next_due(record.micros) {
                    write(&line)?;
                }
            }
            progress(reader.progress());
        }

        while let Some(line) = lines.next_due(u64::MAX) {
            write(&line)?;
        }
        Ok::<_, ExportError>(())
    };

    let mut out = io::BufWriter::new(out);
    match format {
        Format::Csv => {
            let mut writer = csv::Writer::from_writer(&mut out);
            writer.write_record(table::heading()).map_err(plain)?;
            each_line(&mut |line| writer.write_record(table::cells(line)).map_err(plain))?;
            writer.flush()?;
        }
        Format::JsonLines => each_line(&mut |line| writeln!(out, "{}", object(line)))?,
        Format::Perfetto => {
            let mut trace = perfetto::Trace::begin(&mut out)?;
            each_line(&mut |line| trace.add(line))?;
            trace.end()?;
        }
    }
    Ok(out.flush()?)
}

fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn object(line: &Line) -> serde_json::Value {
    let mut object = json!({
        "time_s": line.at as f64 / 1e6,
        "record": line.record,
        "kind": line.kind,
        "name": line.name,
        "peer": line.peer,
        "direction": line.direction,
        "number": line.number,
        "bytes": line.bytes,
        "raw_bytes": line.raw_bytes,
        "duration_ms": line.lasts.map(|micros| micros as f64 / 1e3),
        "detail": line.detail,
    });

    for (name, value) in &line.figures {
        object[name] = json!(value);
    }
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value != "");
    }
    object
}
