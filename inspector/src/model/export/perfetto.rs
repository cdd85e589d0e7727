//! Perfetto's JSON trace format: a process for each sort of record, and a track for each peer in it.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde_json::{Value, json};

use super::line::Line;
use crate::model::{Micros, series::seconds};

const MOST_TRACKS: usize = 4096;

pub(super) struct Trace<W> {
    out: W,
    events: u64,
    processes: Vec<&'static str>,
    tracks: BTreeMap<(usize, String), usize>,
    /// The end of the last reading whose counters are written, and that of the one being gathered.
    reading: (Micros, Option<Micros>),
    /// Since then, by process and counter.
    amounts: BTreeMap<(&'static str, String), f64>,
    /// The counters that are not at zero, each with the peer whose link it measures.
    raised: BTreeMap<(&'static str, String), Option<String>>,
    latest: Micros,
}

impl<W: Write> Trace<W> {
    pub fn begin(mut out: W) -> io::Result<Self> {
        write!(out, r#"{{"displayTimeUnit":"ms","traceEvents":["#)?;
        Ok(Self {
            out,
            events: 0,
            processes: Vec::new(),
            tracks: BTreeMap::new(),
            reading: (0, None),
            amounts: BTreeMap::new(),
            raised: BTreeMap::new(),
            latest: 0,
        })
    }

    pub fn end(mut self) -> io::Result<()> {
        self.close_reading()?;
        for (counter, _) in std::mem::take(&mut self.raised) {
            self.count(&counter, self.latest, 0.0)?;
        }
        writeln!(self.out, "\n]}}")
    }

    fn write(&mut self, event: &Value) -> io::Result<()> {
        self.events += 1;
        write!(self.out, "{}\n{event}", if self.events == 1 { "" } else { "," })
    }

    fn name(&mut self, what: &str, pid: usize, tid: usize, name: &str) -> io::Result<()> {
        self.write(&json!({
            "ph": "M",
            "name": what,
            "pid": pid,
            "tid": tid,
            "ts": 0,
            "args": { "name": name },
        }))
    }

    fn process(&mut self, name: &'static str) -> io::Result<usize> {
        if !self.processes.contains(&name) {
            self.processes.push(name);
            self.name("process_name", self.processes.len(), 0, name)?;
        }
        Ok(1 + self.processes.iter().position(|known| *known == name).unwrap_or(0))
    }

    fn count(
        &mut self,
        (process, name): &(&'static str, String),
        at: Micros,
        value: f64,
    ) -> io::Result<()> {
        let pid = self.process(process)?;
        self.write(&json!({ "name": name, "cat": process, "pid": pid, "ts": at, "ph": "C", "args": { "value": value } }))
    }

    fn gather(&mut self, process: &'static str, name: String, amount: f64) {
        if amount > 0.0 && self.amounts.len() < MOST_TRACKS {
            *self.amounts.entry((process, name)).or_default() += amount;
        }
    }

    /// A counter holds its value until the next, so each rate is written at its reading's start, and a
    /// counter that had nothing goes back to zero.
    fn close_reading(&mut self) -> io::Result<()> {
        let (began, Some(ended)) = self.reading else { return Ok(()) };
        self.reading = (ended, None);
        let amounts = std::mem::take(&mut self.amounts);

        let is_over =
            |counter: &_, link: &mut Option<_>| link.is_none() && !amounts.contains_key(counter);
        for (counter, _) in self.raised.extract_if(.., is_over).collect::<Vec<_>>() {
            self.count(&counter, began, 0.0)?;
        }
        for (counter, amount) in amounts {
            self.count(&counter, began, (amount / seconds(&(began..ended))).round())?;
            self.raised.insert(counter, None);
        }
        Ok(())
    }

    /// Returns whether the line is nothing but counters.
    fn add_counters(&mut self, line: &Line) -> io::Result<bool> {
        let is_of_the_reading = line.record == "socket" && self.reading.1 == Some(line.at);
        if !is_of_the_reading {
            self.close_reading()?;
        }

        let bytes = line.bytes.unwrap_or(0) as f64;
        match line.record {
            "message" => self.gather("rows", format!("{} {}, B/s", line.kind, line.name), bytes),
            "socket" => {
                self.reading.1 = Some(line.at);
                let way = format!("{} {}", line.peer, line.direction);
                self.gather("socket", format!("{way}, B/s"), bytes);
                for (name, amount) in &line.figures {
                    self.gather("socket", format!("{way}, {name}/s"), *amount);
                }
            }
            "link" | "step" => {
                for (name, value) in &line.figures {
                    let counter = (line.record, format!("{} {name}", line.peer).trim().to_owned());
                    self.count(&counter, line.at, *value)?;
                    if self.raised.len() < MOST_TRACKS {
                        self.raised.insert(counter, Some(line.peer.clone()));
                    }
                }
            }
            "mark" if line.kind == "left" => {
                let is_theirs =
                    |_: &_, link: &mut Option<String>| link.as_ref() == Some(&line.peer);
                for (counter, _) in self.raised.extract_if(.., is_theirs).collect::<Vec<_>>() {
                    self.count(&counter, line.at, 0.0)?;
                }
            }
            _ => {}
        }
        Ok(matches!(line.record, "socket" | "link" | "step" | "fates"))
    }

    fn track(&mut self, line: &Line, name: &str) -> io::Result<(usize, usize)> {
        let pid = self.process(line.record)?;
        // Thread ids start above those of the processes, which Perfetto takes for their main threads.
        let key = (pid, name.to_owned());
        let fresh = 100 + self.tracks.len();
        if !self.tracks.contains_key(&key) && self.tracks.len() < MOST_TRACKS {
            self.tracks.insert(key.clone(), fresh);
            self.name("thread_name", pid, fresh, name)?;
        }
        Ok((pid, self.tracks.get(&key).copied().unwrap_or(0)))
    }

    pub fn add(&mut self, line: &Line) -> io::Result<()> {
        self.latest = line.at;
        if self.add_counters(line)? {
            return Ok(());
        }

        let whose = if line.record == "revision" { &line.name } else { &line.peer };
        let track = Some(format!("{whose} {}", line.direction).trim().to_owned())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| "session".into());
        let (pid, tid) = self.track(line, &track)?;
        let name = if line.name.is_empty() { &line.kind } else { &line.name };
        let mut event = json!({
            "name": name,
            "cat": line.record,
            "pid": pid,
            "tid": tid,
            "ts": line.at,
            "ph": "i",
            "s": "t",
            "args": super::object(line),
        });

        // These can overlap on one track, which only asynchronous slices may.
        if let Some(lasts @ 1..) = line.lasts {
            let id = self.events.to_string();
            let edge = |phase, at: u64| {
                json!({
                    "name": format!("{track}: {}", line.kind),
                    "cat": line.record,
                    "pid": pid,
                    "tid": tid,
                    "ts": at,
                    "ph": phase,
                    "id2": { "local": id },
                })
            };

            let mut begin = edge("b", line.at);
            begin["args"] = event["args"].take();
            self.write(&begin)?;
            event = edge("e", line.at.saturating_add(lasts));
        }
        self.write(&event)
    }
}
