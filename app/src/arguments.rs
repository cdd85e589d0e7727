//! The command line.

use std::{ffi::OsString, num::NonZeroU32, path::PathBuf, time::Duration};

use clap::{
    Args, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use partyline_inspector::model::Server;
use partyline_lobby::{NetworkOptions, parse_seconds};
use partyline_net::{Emulation, Invite, SessionError, Visibility, internet::RelayOptions, limits};

/// A co-op lobby and network inspector. With no command it opens the lobby window, and with
/// only an invite it asks whether to join.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub player: Player,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Play(Box<Role>),
    /// List the sessions on the network
    Find(Find),
    /// Ask one host for its details, and measure the link
    Ping(Ping),
    /// Say what this network allows, and what to do about it
    Doctor {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Run a relay, on a machine with a public address
    Relay(Relay),
    /// Have bots play on a virtual clock, and check that nothing is lost
    Sim(Sim),
    /// Open a capture, or a pcap or pcapng file, in the inspector
    Open(CaptureFile),
    /// Say where a capture's bytes went, and check it against a budget
    Report(Report),
    /// Write a capture out for another tool
    Export(Export),
    /// Print the script with which a shell completes these commands
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Role {
    /// Host three bot guests on loopback, with the inspector open
    Demo(Run),
    /// Host a session
    Host(Host),
    /// Join a session
    Join {
        #[command(flatten)]
        visit: Visit,
        /// The party member to ask for
        #[arg(long, value_name = "NAME")]
        character: Option<String>,
    },
    /// Watch a session and its traffic, without a seat
    Observe(Visit),
}

impl Role {
    pub fn run(&self) -> &Run {
        match self {
            Self::Demo(run) | Self::Host(Host { run, .. }) => run,
            Self::Join { visit, .. } | Self::Observe(visit) => &visit.run,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ProviderName {
    Lan,
    Steam,
    Eos,
}

/// Who is playing, and on which network.
#[derive(Args)]
#[command(next_help_heading = "Player and network")]
pub struct Player {
    /// The player's name
    #[arg(long, global = true, value_name = "TEXT")]
    pub name: Option<String>,
    /// Which identity to use [default: the first that no running copy has locked]
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Bind and discover on this interface only; `lo` keeps everything on the machine
    #[arg(long, global = true, value_name = "NAME")]
    pub interface: Option<String>,
    /// How sessions are found. One that cannot be used falls back to LAN [default: the setting]
    #[arg(long, global = true, ignore_case = true)]
    pub provider: Option<ProviderName>,
    /// How friends elsewhere reach you: relays' URLs, `public` for n0's relays, `direct` for a port on your router, or `off` [default: the setting]
    #[arg(long, global = true, value_name = "URL|public|direct|off")]
    pub relay: Vec<String>,
    /// Keep all traffic on the relay, so that no player learns your address [default: the setting]
    #[arg(long, global = true)]
    pub relay_only: bool,
    /// Take gamepad input from this file or named pipe too
    #[arg(long, global = true, value_name = "FILE")]
    pub pad_script: Option<PathBuf>,
    /// What Steam passes as `+connect_lobby`.
    #[arg(long, global = true, hide = true, value_name = "ID")]
    pub steam_lobby: Option<u64>,
}

impl Player {
    pub fn network_options(&self) -> Result<NetworkOptions, SessionError> {
        let mut options = NetworkOptions::default();
        options.relay =
            (!self.relay.is_empty()).then(|| self.relay.join(",").parse()).transpose()?;
        options.relay_only = self.relay_only;
        options.interface.clone_from(&self.interface);
        Ok(options)
    }
}

#[derive(Args)]
pub struct Relay {
    /// Its port, for TCP and for UDP; 0 for any
    #[arg(long, value_name = "N", default_value_t = RelayOptions::DEFAULT_PORT)]
    pub port: u16,
    /// The IP address or host name at which players find it [default: this machine's]
    #[arg(long, value_name = "ADDRESS")]
    pub public_address: Option<String>,
    /// The most that one client may send through it
    #[arg(long, value_name = "BYTES_PER_SECOND", default_value_t = RelayOptions::DEFAULT_BYTES_PER_SECOND)]
    pub rate: NonZeroU32,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = RelayOptions::DEFAULT_MAX_CLIENTS)]
    pub max_clients: usize,
    /// Stop after this long
    #[arg(long = "for", value_name = "SECONDS", value_parser = parse_seconds)]
    pub length: Option<Duration>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

/// What hosting, joining and observing share.
#[derive(Args, Default)]
pub struct Run {
    /// Open no window, and read console commands from standard input
    #[arg(long)]
    pub headless: bool,
    /// Print one JSON object a line; logs go to standard error
    #[arg(long)]
    pub json: bool,
    /// Set it as host; give it as guest or observer
    #[arg(long, value_name = "TEXT")]
    pub password: Option<String>,
    /// Let a bot play this seat
    #[arg(long)]
    pub bot: bool,
    /// Leave and exit after this long
    #[arg(long = "for", value_name = "SECONDS", value_parser = parse_seconds)]
    pub length: Option<Duration>,
    /// Run the console commands in this file
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    /// Write the capture here [default: in the `captures` folder]
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Impair the link: off, wifi, average, lossy, mobile, bad, or values such as rtt=150,loss=5
    #[arg(long, value_name = "SPEC")]
    pub emulate: Option<Emulation>,
}

#[derive(Args)]
pub struct Host {
    /// The UDP port; 0 takes any [default: the save's, else the first free one from 7643]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// How many people the party takes, the host included: up to 32, within the game's own maximum [default: the save's, else the game's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(2..=i64::from(limits::PARTY)))]
    pub max: Option<u8>,
    /// The label that browsers show [default: the save's]
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
    /// The game to host: a profile's id, or `none` to choose later [default: the sample game]
    #[arg(long, value_name = "ID")]
    pub game: Option<String>,
    /// Choose one of that game's options; it can be given several times
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_option, requires = "game")]
    pub option: Vec<(String, String)>,
    /// Start the game once this many players who can play it are in, the host included
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=i64::from(limits::PARTY)))]
    pub start_at: Option<u8>,
    /// Continue the game in this file, or start one there
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// The starting map of a new game
    #[arg(long, value_name = "NAME")]
    pub map: Option<String>,
    /// Who can see the session and come in; `public` is this LAN and friends [default: the save's, else public]
    #[arg(long, value_name = "WHO", ignore_case = true, value_parser = visibility())]
    pub visibility: Option<Visibility>,
    /// Go on without the password that the save was hosted with
    #[arg(long, conflicts_with = "password")]
    pub no_password: bool,
    /// Have each invite expire after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub invite_expires: Option<Duration>,
    /// Add this host name or address to invites, for a forwarded port or a VPN [default: the setting]
    #[arg(long, value_name = "ADDRESS")]
    pub public_address: Option<String>,
    /// Let observers set this host's emulator
    #[arg(long)]
    pub allow_emulate: bool,
    /// Give observers what is private, for debugging
    #[arg(long)]
    pub share_private: bool,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Visit {
    /// A host name or address with an optional port, an invite, or a code [default: search]
    pub target: Option<String>,
    /// Search only for a session with this label
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Find {
    /// How long to search
    #[arg(long = "for", value_name = "SECONDS", default_value = "2", value_parser = parse_seconds)]
    pub length: Duration,
    /// Print one JSON object for each session
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Ping {
    /// A host name or address with an optional port, or an invite
    pub target: String,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Sim {
    /// Decides everything that is random
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// The number of players
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(2..=4))]
    pub players: u8,
    /// How long they play
    #[arg(long, value_name = "N", default_value = "5", value_parser = parse_minutes)]
    pub minutes: Duration,
    /// Impair every link: a preset, or values such as rtt=150,loss=5
    #[arg(long, value_name = "SPEC", default_value = "off")]
    pub emulate: Emulation,
    /// Add cuts, crashes, leaves, changes of game and changes of host, chosen by the seed
    #[arg(long)]
    pub faults: bool,
    /// Also run doubles of a launched game through forwarded ports and a private LAN, and check every byte
    #[arg(long)]
    pub tunnel: bool,
    /// Write the host's capture here
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, PartialEq, Eq)]
pub struct CaptureFile {
    /// Partyline's own capture, or a pcap or pcapng file
    pub capture: PathBuf,
    /// In a pcap or pcapng file, count this server's flows; it can be given several times [default: the likeliest]
    #[arg(long, value_name = "[ADDRESS:]PORT")]
    pub server: Vec<Server>,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub file: CaptureFile,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Compare it with this earlier capture
    #[arg(long, value_name = "CAPTURE")]
    pub against: Option<PathBuf>,
    /// Exit with status 1 if a limit in this TOML file is passed
    #[arg(long, value_name = "FILE")]
    pub budget: Option<PathBuf>,
    /// Count from this many seconds into the capture
    #[arg(long, value_name = "SECONDS", value_parser = seconds_into_a_capture)]
    pub from: Option<f64>,
    /// Count up to this many seconds into it
    #[arg(long, value_name = "SECONDS", value_parser = seconds_into_a_capture)]
    pub to: Option<f64>,
    /// Count only the traffic of the peer with this name
    #[arg(long, value_name = "NAME")]
    pub peer: Option<String>,
    /// Write a web page with the graphs to this file, or with no file print it
    #[arg(long, value_name = "FILE")]
    pub html: Option<Option<PathBuf>>,
}

fn seconds_into_a_capture(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.ok_or("it takes a number of seconds from 0 up, such as 90 or 12.5")
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum ExportFormat {
    Csv,
    Jsonl,
    Perfetto,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub file: CaptureFile,
    /// A table, one JSON object a line, or Perfetto's JSON trace format
    #[arg(long, ignore_case = true)]
    pub format: ExportFormat,
    /// Write to this file [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// An invite in place of a command means `join`, and Steam has its own way to name a lobby. A link
/// that was wrapped, or a code with its space, may come as several arguments.
pub fn as_meant(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let steam =
        |argument| if argument == "+connect_lobby" { "--steam-lobby".into() } else { argument };
    let mut arguments: Vec<OsString> = arguments.map(steam).collect();
    let is_invite = |argument: &OsString| argument.to_str().is_some_and(Invite::looks_like);
    let is_visit = |argument: &OsString| argument == "join" || argument == "observe";
    let is_command = |argument: &OsString| {
        argument.to_str().is_some_and(|word| Command::has_subcommand(word) || word == "help")
    };

    if let Some(at) = arguments
        .iter()
        .position(is_invite)
        .filter(|at| *at > 0 && !arguments[1..*at].iter().any(is_command))
    {
        arguments.insert(at - usize::from(arguments[at - 1] == "--"), "join".into());
    }

    if let Some(at) = arguments
        .iter()
        .position(is_command)
        .filter(|at| is_visit(&arguments[*at]))
        .map(|at| at + 1)
    {
        let words: Vec<_> = arguments[at..]
            .iter()
            .map_while(|word| word.to_str().filter(|word| !word.starts_with('-')))
            .collect();
        let count = words.len();
        let target = words.join(" ");

        if count > 1
            && (Invite::looks_like(&target)
                || target.chars().all(|c| c == ' ' || c.is_ascii_digit()))
        {
            arguments.splice(at..at + count, [target.into()]);
        }
    }
    arguments
}

fn parse_minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse::<f64>().ok().filter(|minutes| *minutes > 0.0 && *minutes <= 10_000.0);
    minutes
        .map(|minutes| Duration::from_secs_f64(minutes * 60.0))
        .ok_or("give a number of minutes above 0, up to 10000")
}

fn parse_option(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.trim().into()))
        .ok_or("give a name and a value, as in map=3")
}

/// The link, if it is all that was given, as when a browser opens one.
pub fn lone_link(arguments: impl Iterator<Item = OsString>) -> Option<String> {
    let given: Vec<_> = arguments.skip(1).skip_while(|argument| argument == "--").collect();
    let [link] = <[OsString; 1]>::try_from(given).ok()?;
    link.into_string().ok().filter(|link| Invite::looks_like(link))
}

/// Its words are listed, so that a shell can complete them.
fn visibility() -> impl TypedValueParser<Value = Visibility> {
    PossibleValuesParser::new(Visibility::ALL.map(Visibility::word)).try_map(|word| word.parse())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_a_link_from_a_browser_cannot_become_an_option() {
        let given = |words: &[&str]| Vec::from_iter(words.iter().map(OsString::from)).into_iter();
        let link = ["partyline", "--", "partyline://abc"];
        assert_eq!(lone_link(given(&link)).as_deref(), Some("partyline://abc"));

        let parse = |words: &[&str]| Arguments::try_parse_from(as_meant(given(words)));
        assert!(matches!(
            parse(&link).unwrap().command,
            Some(Command::Play(role)) if matches!(*role, Role::Join { .. })
        ));
        assert!(parse(&[&link[..], &["--record", "file"]].concat()).is_err());
    }
}
