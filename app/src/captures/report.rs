//! `report`: where a capture's bytes went, beside another capture and against a budget.

use std::path::Path;

use partyline_inspector::model::{
    Model, Part, SECOND,
    budget::{Budget, BudgetError, Verdict},
    report::{Report, is_a_report_page},
};
use partyline_lobby::{FileError, read_text};

use super::output::{self, Kind};
use crate::{Failure, arguments, print};

const PAGE: Kind = Kind { name: "report", is_one: is_a_report_page };

fn part_of(arguments: &arguments::Report) -> Result<Part, Failure> {
    let micros = |seconds: f64| (seconds * SECOND as f64) as u64;
    let part = Part {
        from: arguments.from.map_or(0, micros),
        to: arguments.to.map(micros),
        peer: arguments.peer.clone(),
        servers: arguments.file.server.clone(),
    };

    if part.to.is_some_and(|to| to <= part.from) {
        return Err(Failure::Usage("--to must be later than --from, and than 0.".into()));
    }
    Ok(part)
}

fn open(capture: &Path, part: &Part) -> Result<Model, Failure> {
    let bar = super::progress_bar();
    let show_progress = |share| {
        bar(share);
        true
    };

    let model = Model::summarize(capture, part.clone(), show_progress).map_err(Failure::usage)?;
    match model.missing_part() {
        Some(why) => Err(Failure::Usage(format!("{}: {why}", capture.display()))),
        None => Ok(model),
    }
}

fn mistake_in(file: &Path) -> impl Fn(BudgetError) -> Failure {
    move |error| Failure::usage(FileError::new(file, error.line, error.cause))
}

pub fn run(arguments: &arguments::Report) -> Result<(), Failure> {
    let read = |file| {
        let text = read_text(file).map_err(Failure::usage)?;
        Ok((file, text.parse::<Budget>().map_err(mistake_in(file))?))
    };
    let budget = arguments.budget.as_deref().map(read).transpose()?;
    let part = part_of(arguments)?;
    let model = open(&arguments.file.capture, &part)?;
    let earlier = arguments.against.as_deref().map(|capture| open(capture, &part)).transpose()?;
    let verdicts = match budget {
        Some((file, budget)) => budget.check(&model, earlier.as_ref()).map_err(mistake_in(file))?,
        None => Vec::new(),
    };

    let report = Report::new(&model, earlier.as_ref(), &verdicts);
    if let Some(Some(path)) = &arguments.html {
        let written = output::write(path, PAGE, |out| out.write_all(report.html().as_bytes()))?;
        written.map_err(|error| Failure::Failed(format!("{}: {error}", path.display())))?;
    }

    match (&arguments.html, arguments.json) {
        (Some(None), true) => {
            return Err(Failure::Usage("With --json, give --html a file to write.".into()));
        }
        (Some(None), false) => print(report.html()),
        (_, true) => print(report.json()),
        (_, false) => print(&report),
    }
    if verdicts.iter().any(Verdict::is_exceeded) { Err(Failure::Reported) } else { Ok(()) }
}
