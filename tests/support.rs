//! Running copies of the program, and reading their events.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Output, Stdio},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

pub use serde_json::{Value, json};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
/// A process that outlives a killed test run ends by itself.
const LONGEST_RUN: &str = "300";

pub const WINDOWS_TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/windows/cargo");

/// One machine's Partyline folder.
pub struct Computer {
    home: tempfile::TempDir,
    namespace: Option<String>,
    variables: Vec<(&'static str, String)>,
    /// The Windows program, which then runs under Wine in place of this system's.
    windows_program: Option<String>,
}

/// Wine starts its desktop for the first program that needs one, and lets it keep that program's
/// output open. If that were a child, a test that reads the output to its end would wait for ever.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the call takes nothing, and cannot fail")]
fn start_the_desktop() {
    unsafe { windows_sys::Win32::UI::WindowsAndMessaging::GetDesktopWindow() };
}

impl Computer {
    pub fn new() -> Self {
        #[cfg(windows)]
        start_the_desktop();

        Self {
            home: tempfile::tempdir().unwrap(),
            namespace: None,
            variables: Vec::new(),
            windows_program: None,
        }
    }

    #[cfg(target_os = "linux")]
    pub fn with_variable(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// One that uses every interface of a network namespace, in place of loopback.
    #[cfg(target_os = "linux")]
    pub fn in_namespace(name: &str) -> Self {
        Self { namespace: Some(name.into()), ..Self::new() }
    }

    #[cfg(target_os = "linux")]
    pub fn run_under_wine(&mut self, program: String) {
        self.variables.push(("PARTYLINE_HOME", format!("Z:{}", self.home().display())));
        self.windows_program = Some(program);
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A label that no other test's session has.
    pub fn label(&self) -> String {
        self.home().file_name().unwrap().to_string_lossy().into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        // The lab's benchmark names a release build.
        let program = std::env::var("PARTYLINE_PROGRAM");
        let program = program.as_deref().unwrap_or(env!("CARGO_BIN_EXE_partyline"));
        let mut words = match &self.windows_program {
            Some(program) => vec![WINDOWS_TOOLS, "wine", program],
            None => vec![program],
        };
        match &self.namespace {
            Some(namespace) => words = [&["ip", "netns", "exec", namespace], &words[..]].concat(),
            None if arguments.contains(&"--interface") => {}
            None => words.extend(["--interface", "lo"]),
        }

        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .args(arguments)
            .env("PARTYLINE_HOME", self.home())
            .env("SteamAppId", "480")
            .envs(self.variables.iter().cloned())
            .current_dir(self.home());
        command
    }

    /// Runs a command to its end.
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).stdin(Stdio::null()).output().unwrap()
    }

    /// Runs a command that must succeed, and reads its lines as JSON.
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.run(&[arguments, &["--json"]].concat());
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
    }

    /// Starts a headless run.
    pub fn start(&self, arguments: &[&str]) -> Process {
        self.spawn(&[arguments, &["--headless"]].concat())
    }

    /// Starts a relay, and gives its URL.
    pub fn relay(&self, arguments: &[&str]) -> (Process, String) {
        let mut relay = self.spawn(&[&["relay"], arguments].concat());
        let url = relay.expect(json!({ "event": "relay" }))["url"].as_str().unwrap().into();
        (relay, url)
    }

    fn spawn(&self, arguments: &[&str]) -> Process {
        let length: &[&str] =
            if arguments.contains(&"--for") { &[] } else { &["--for", LONGEST_RUN] };
        let mut command = self.command(&[arguments, &["--json"], length].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, events) = mpsc::channel();

        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Process { child, events, seen: Vec::new() }
    }

    /// Starts a host on any port, and gives its invite.
    pub fn host(&self, arguments: &[&str]) -> (Process, String) {
        let mut host =
            self.start(&[&["host", "--port", "0", "--label", &self.label()], arguments].concat());
        let invite = host.expect(json!({ "event": "hosting" }))["invite"].as_str().unwrap().into();
        (host, invite)
    }

    /// Starts a guest, and waits until it is in.
    pub fn join(&self, arguments: &[&str]) -> Process {
        let mut guest = self.start(&[&["join"], arguments].concat());
        guest.expect(json!({ "event": "joined" }));
        guest
    }
}

pub struct Process {
    child: Child,
    events: Receiver<Value>,
    pub seen: Vec<Value>,
}

impl Process {
    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Waits for the next event that has these fields. A text need only be contained.
    #[track_caller]
    pub fn expect(&mut self, wanted: Value) -> Value {
        let has = |event: &Value, (key, value): (&String, &Value)| match (
            key.as_str(),
            event[key].as_str().zip(value.as_str()),
        ) {
            ("text" | "message", Some((text, part))) => text.contains(part),
            _ => event[key] == *value,
        };

        loop {
            let event = self
                .events
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|why| panic!("no {wanted} ({why}) after {:#?}", self.seen));
            assert!(event["event"].is_string() && event["t"].is_number(), "{event}");
            self.seen.push(event.clone());

            if wanted.as_object().unwrap().iter().all(|field| has(&event, field)) {
                return event;
            }
        }
    }

    #[track_caller]
    pub fn expect_notice(&mut self, text: &str) {
        self.expect(json!({ "event": "notice", "text": text }));
    }

    #[track_caller]
    pub fn status(&mut self) -> Value {
        self.type_line("status");
        self.expect(json!({ "event": "status" }))
    }

    /// Asks for the status until it is as wanted.
    #[track_caller]
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..600 {
            let status = self.status();
            self.seen.pop();
            if is_wanted(&status) {
                return status;
            }
            self.type_line("wait 0.1");
        }
        panic!("the status stayed at {:#}", self.status());
    }

    #[track_caller]
    pub fn until_text(&mut self, part: &str) {
        self.until(|status| status["text"].as_str().unwrap().contains(part));
    }

    /// Waits for the summary, which must be the last line, and gives the exit status.
    #[track_caller]
    pub fn exit_status(&mut self) -> i32 {
        self.expect(json!({ "event": "summary" }));
        assert!(self.events.recv_timeout(PATIENCE).is_err());
        self.child.wait().unwrap().code().unwrap()
    }

    #[allow(dead_code, reason = "the lab's benchmark uses it")]
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Types a line, and gives the text of its answer.
    #[track_caller]
    pub fn ask(&mut self, line: &str) -> String {
        self.type_line(line);
        self.expect(json!({ "event": "answer" }))["text"].as_str().unwrap().into()
    }

    /// Waits until the player in this slot has this path.
    #[track_caller]
    pub fn until_path(&mut self, slot: usize, path: &str) {
        self.until(|status| status["players"][slot]["path"] == path);
    }

    pub fn states(&self) -> Vec<&str> {
        self.seen
            .iter()
            .filter(|event| event["event"] == "state")
            .map(|event| event["state"].as_str().unwrap())
            .collect()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

/// Dropping it kills it, with no chance to say goodbye.
impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Stops the host's clock, and checks that each of the others comes to hold what the host holds.
#[track_caller]
pub fn assert_hashes_agree(host: &mut Process, others: &mut [&mut Process]) {
    let shared = |status: &Value| -> Vec<_> {
        status["sections"]
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .filter(|(_, section)| section["scope"] == "shared")
            .collect()
    };

    host.type_line("pretend-guest on");
    host.type_line("when synced");

    let ours = shared(&host.status());
    assert!(
        ["party", "story", "quests", "world", "map", "time"]
            .iter()
            .all(|name| ours.iter().any(|(other, _)| other == name))
    );

    for other in others.iter_mut() {
        other.until(|status| shared(status) == ours);
    }
}
