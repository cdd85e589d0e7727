//! Perfetto's JSON trace format: a process for each sort of record, and a track for each peer in it.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde_json::{Value, json};

use super::line::Line;

const MOST_TRACKS: usize = 4096;

pub(super) struct Trace<W> {
    out: W,
    events: u64,
    processes: Vec<&'static str>,
    tracks: BTreeMap<(usize, String), usize>,
}

impl<W: Write> Trace<W> {
    pub fn begin(mut out: W) -> io::Result<Self> {
        write!(out, r#"{{"displayTimeUnit":"ms","traceEvents":["#)?;
        Ok(Self { out, events: 0, processes: Vec::new(), tracks: BTreeMap::new() })
    }

    pub fn end(mut self) -> io::Result<()> {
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

    fn track(&mut self, line: &Line, name: &str) -> io::Result<(usize, usize)> {
        if !self.processes.contains(&line.record) {
            self.processes.push(line.record);
            self.name("process_name", self.processes.len(), 0, line.record)?;
        }

        let pid = 1 + self.processes.iter().position(|record| *record == line.record).unwrap_or(0);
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

        match (line.record, line.lasts) {
            ("link" | "socket", _) => {
                let bytes = line.bytes.map(|bytes| ("bytes", bytes as f64));
                let values: serde_json::Map<_, _> = bytes
                    .iter()
                    .chain(&line.figures)
                    .map(|(name, value)| ((*name).to_owned(), json!(value)))
                    .collect();

                event = json!({
                    "name": track,
                    "cat": line.record,
                    "pid": pid,
                    "tid": tid,
                    "ts": line.at,
                    "ph": "C",
                    "args": values,
                });
            }
            // These can overlap on one track, which only asynchronous slices may.
            (_, Some(lasts @ 1..)) => {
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
            _ => {}
        }
        self.write(&event)
    }
}
