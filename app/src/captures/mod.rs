//! The commands that read a capture.

pub mod export;
mod output;
pub mod report;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use partyline_inspector::model::open_source;

use crate::{Failure, arguments::CaptureFile};

/// Fails for a file that is no capture, before any window opens.
pub fn check(CaptureFile { capture, server }: &CaptureFile) -> Result<(), Failure> {
    // What is read from a pipe could not be read again.
    if capture.exists() && !capture.is_file() && !capture.is_dir() {
        return Ok(());
    }
    open_source(capture, server).map(drop).map_err(Failure::usage)
}

/// Shows a share from 0 to 1 on standard error, if that is a terminal. It is gone when dropped.
fn progress_bar() -> impl Fn(f32) {
    const STEPS: f32 = 1000.0;
    let style = ProgressStyle::with_template("Reading {wide_bar} {percent:>3} %");
    let bar = ProgressBar::new(STEPS as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    move |share| bar.set_position((share * STEPS) as u64)
}
