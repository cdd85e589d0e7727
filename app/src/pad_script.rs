//! Pad input from a file or a named pipe, for driving the window where there is no pad.
//!
//! A line is a button to tap, such as `a`; `+a` or `-a` to press or release it; `left-stick X Y` or
//! `right-stick X Y`; or `wait SECONDS`.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    time::Duration,
};

use partyline_lobby::{FileError, pad::PadEvent, parse_seconds};

fn parse(line: &str) -> Result<(Vec<PadEvent>, Duration), String> {
    let stick = |x: &str, y: &str| {
        let [x, y] = [x, y].map(|part| part.parse::<f32>().ok().filter(|part| part.abs() <= 1.0));
        x.zip(y).map(egui::Vec2::from).ok_or("a stick takes two numbers from -1 to 1")
    };
    let events =
        match line.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..]
        {
            [] => Vec::new(),
            ["wait", seconds] => return Ok((Vec::new(), parse_seconds(seconds)?)),
            ["left-stick", x, y] => vec![PadEvent::LeftStick(stick(x, y)?)],
            ["right-stick", x, y] => vec![PadEvent::RightStick(stick(x, y)?)],
            [word] if let Some(button) = word.strip_prefix('+') => {
                vec![PadEvent::Pressed(button.parse()?)]
            }
            [word] if let Some(button) = word.strip_prefix('-') => {
                vec![PadEvent::Released(button.parse()?)]
            }
            [word] => vec![PadEvent::Pressed(word.parse()?), PadEvent::Released(word.parse()?)],
            _ => {
                return Err("give a button, left-stick X Y, right-stick X Y or wait SECONDS".into());
            }
        };
    Ok((events, Duration::ZERO))
}

/// A file is checked whole before any of it runs. A pipe is read as it is written, and again after each writer.
pub fn events(path: &Path) -> Result<impl Iterator<Item = PadEvent> + Send + use<>, FileError> {
    let is_file = path.metadata().map_err(|error| FileError::new(path, None, error))?.is_file();
    let text =
        if is_file { partyline_lobby::read_text(path)?.to_lowercase() } else { String::new() };
    let checked = (1..).zip(text.lines()).map(|(number, line)| {
        parse(line).map_err(|cause| FileError::new(path, Some(number), cause))
    });
    let checked = checked.collect::<Result<Vec<_>, _>>()?;
    let pipe = Some(path.to_owned()).filter(|path| !is_file && !path.is_dir());
    let piped = std::iter::from_fn(move || File::open(pipe.as_ref()?).ok())
        .flat_map(|pipe| BufReader::new(pipe).lines().map_while(Result::ok));
    let piped = piped.filter_map(|line| {
        parse(&line)
            .inspect_err(|cause| tracing::warn!("a line of pad input was skipped: {cause}"))
            .ok()
    });

    Ok(checked.into_iter().chain(piped).flat_map(|(events, pause)| {
        std::thread::park_timeout(pause);
        events
    }))
}
