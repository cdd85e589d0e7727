//! A capture for other tools. It is written as it is read, so memory does not grow with its length.

mod line;
mod perfetto;

use std::io::{self, Write};

use line::{Flattener, Line};
use partyline_net::capture::{CaptureError, Reader};
use serde_json::json;

/// What to export as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table with a heading. No cell can be taken for a formula.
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
    reader: &mut Reader,
    format: Format,
    out: impl Write,
    mut progress: impl FnMut(f32),
) -> Result<(), ExportError> {
    let mut each_line = |write: &mut dyn FnMut(&Line) -> io::Result<()>| {
        let mut flattener = Flattener::default();
        while let Some(batch) = reader.next_batch()? {
            for record in &batch.records {
                flattener.lines(&batch.manifest, record).iter().try_for_each(&mut *write)?;
            }
            progress(reader.progress());
        }
        Ok::<_, ExportError>(())
    };

    let mut out = io::BufWriter::new(out);
    match format {
        Format::Csv => {
            let mut table = csv::Writer::from_writer(&mut out);
            let columns = [
                "time_s",
                "record",
                "kind",
                "name",
                "peer",
                "direction",
                "number",
                "bytes",
                "raw_bytes",
                "duration_ms",
                "detail",
            ];

            table.write_record(columns).map_err(plain)?;
            each_line(&mut |line| table.write_record(cells(line)).map_err(plain))?;
            table.flush()?;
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

/// A spreadsheet takes a cell that starts with one of these for a formula, quoted or not.
fn as_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.into()
    }
}

fn cells(line: &Line) -> [String; 11] {
    let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let figures = line.figures.iter().map(|(name, value)| format!("{name}={value}"));
    let detail: Vec<_> = Some(line.detail.clone())
        .filter(|detail| !detail.is_empty())
        .into_iter()
        .chain(figures)
        .collect();

    [
        format!("{:.6}", line.at as f64 / 1e6),
        line.record.into(),
        line.kind.clone(),
        as_text(&line.name),
        as_text(&line.peer),
        line.direction.into(),
        number(line.number),
        number(line.bytes),
        number(line.raw_bytes),
        line.lasts.map(|micros| format!("{:.3}", micros as f64 / 1e3)).unwrap_or_default(),
        as_text(&detail.join(" ")),
    ]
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
