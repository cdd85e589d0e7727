//! Packet captures as traces. A file is read twice: to find the game among its flows, and to count it.

mod copies;
mod file;
mod flows;
mod fragments;
mod headers;
mod replay;
mod segments;
mod survey;

use std::path::{Path, PathBuf};

pub use flows::{Flow, Server};
use partyline_net::{
    capture::{CaptureError, Cause, Gap},
    trace::Batch,
};

use super::{Findings, Source, units};
use file::End;
use replay::Replay;
use segments::Segments;
use survey::Survey;

pub(super) const NO_CAPTURE: &str = "it is not a Partyline capture, a pcap file or a pcapng file";
/// So much is done in one call, so that progress shows and a user can cancel.
const RECORDS_AT_ONCE: usize = 32_768;
const BATCH_RECORDS: usize = 1024;
const FLOWS_LISTED: usize = 64;
const FLOWS_IN_AN_ERROR: usize = 5;

enum Stage {
    Surveying(Survey),
    /// With how far the survey read. A file that is still being written must not be read further.
    Replaying(Box<Replay>, u64),
    Done,
}

pub(super) struct Importer {
    path: PathBuf,
    servers: Vec<Server>,
    segments: Segments,
    stage: Stage,
    /// The UDP and TCP packets of the whole file, and their payload.
    totals: [u64; 2],
    findings: Findings,
}

impl Importer {
    pub fn open(path: &Path, servers: &[Server]) -> Result<Self, Cause> {
        Ok(Self {
            path: path.into(),
            servers: servers.into(),
            segments: Segments::open(path)?,
            stage: Stage::Surveying(Survey::default()),
            totals: [0; 2],
            findings: Findings::default(),
        })
    }

    fn check_choice(&self, flows: &[Flow]) -> Result<(), Cause> {
        let is_missing = |server: &&Server| !flows.iter().any(|flow| server.is(flow.server));
        let Some(missing) = self.servers.iter().find(is_missing) else { return Ok(()) };

        let likeliest: Vec<_> =
            flows.iter().take(FLOWS_IN_AN_ERROR).map(ToString::to_string).collect();
        Err(Cause::Unusable(format!(
            "it has no packets of {missing}. Its likeliest servers are: {}",
            likeliest.join(", ")
        )))
    }

    fn end_survey(&mut self, survey: &Survey, end: End) -> Result<Stage, Cause> {
        let at = self.segments.file.position();
        let latest = self.segments.latest();
        let mut notes = self.segments.notes();

        match end {
            End::Damaged(how) if survey.packets == 0 => return Err(Cause::Damaged { at, how }),
            _ if survey.packets == 0 => {
                return Err(Cause::Unusable(self.segments.why_there_are_none()));
            }
            End::Damaged(how) => {
                notes.push(format!("It cannot be read on from byte {at}: {how}."));
                self.findings
                    .gaps
                    .push(Gap::to_the_end(at..self.segments.file.length.max(at), latest));
            }
            End::CutShort => self.findings.is_truncated = true,
            End::Whole => {}
        }

        let mut flows = flows::choose(survey, &self.servers);
        self.check_choice(&flows)?;
        let chosen = &flows[..flows.partition_point(|flow| flow.is_chosen)];
        let replay = Replay::new(survey, &self.servers, chosen, latest);

        flows.truncate(FLOWS_LISTED);
        self.findings.flows = flows;
        self.findings.notes = notes;
        self.totals = [survey.packets, survey.bytes];
        self.segments = Segments::open(&self.path)?;
        Ok(Stage::Replaying(Box::new(replay), at))
    }

    fn end_replay(&mut self, replay: &Replay) {
        let notes = &mut self.findings.notes;
        let [packets, bytes] = self.totals;

        if let others @ 1.. = packets.saturating_sub(replay.packets) {
            let payload = units::bytes(bytes.saturating_sub(replay.bytes) as f64);
            notes.push(format!(
                "Left out as other flows: {} with {payload}.",
                units::count(others, "packet")
            ));
        }
        if replay.cut_packets > 0 {
            notes.push(format!(
                "The snap length cut {}. Their sizes are exact.",
                units::count(replay.cut_packets, "packet")
            ));
        }
    }

    fn read(&mut self) -> Result<Option<Batch>, Cause> {
        match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::Surveying(mut survey) => {
                let result = (0..RECORDS_AT_ONCE).try_for_each(|_| {
                    self.segments.read(|micros, segment| survey.add(micros, segment))
                });
                self.stage = match result {
                    Ok(()) => Stage::Surveying(survey),
                    Err(end) => self.end_survey(&survey, end)?,
                };

                let mut nothing = replay::empty_trace("").take_batch();
                nothing.records.clear();
                Ok(Some(nothing))
            }
            Stage::Replaying(mut replay, ends) => {
                let mut is_over = false;
                for _ in 0..RECORDS_AT_ONCE {
                    is_over = self.segments.file.position() >= ends
                        || self
                            .segments
                            .read(|micros, segment| replay.add(micros, segment))
                            .is_err();
                    if is_over || replay.trace.waiting() >= BATCH_RECORDS {
                        break;
                    }
                }

                if is_over {
                    replay.trace.close_reading();
                    self.end_replay(&replay);
                }
                let batch = replay.trace.take_batch();
                if !is_over {
                    self.stage = Stage::Replaying(replay, ends);
                }
                Ok(Some(batch))
            }
            Stage::Done => Ok(None),
        }
    }
}

impl Source for Importer {
    fn next_batch(&mut self) -> Result<Option<Batch>, CaptureError> {
        self.read().map_err(|cause| cause.at(&self.path))
    }

    fn progress(&self) -> f32 {
        let share = self.segments.file.progress() / 2.0;
        if matches!(self.stage, Stage::Surveying(_)) { share } else { 0.5 + share }
    }

    fn findings(&self) -> Findings {
        self.findings.clone()
    }
}
