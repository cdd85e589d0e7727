//! Each part prints one table.

use std::{
    thread::{scope, sleep},
    time::{Duration, Instant},
};

use crate::{
    idle,
    lab::{Home, Lab, Router},
    support::*,
    tunnels,
};

pub const ALL: [(&str, fn()); 10] = [
    ("tunnel", tunnels::delay),
    ("peers", tunnels::peers),
    ("crowd", tunnels::crowd),
    ("idle", idle::with_friends),
    ("pairs", pairs),
    ("recovery", recovery),
    ("loss", loss),
    ("cost", cost),
    ("freedoom", freedoom),
    ("load", load),
];

const WAIT_FOR_DIRECT: f64 = 3.5;
const DIRECT: [Router; 2] = [Router::Home, Router::Home];
const RELAYED: [Router; 2] = [Router::Symmetric, Router::Symmetric];

fn time_of(event: &Value) -> f64 {
    event["t"].as_f64().unwrap()
}

/// A relay, a host and a guest, on an internet of their own.
struct Pair {
    host: Process,
    guest: Process,
    relay: Option<Process>,
    homes: [Home; 2],
    server: Home,
    lab: Lab,
}

impl Pair {
    fn new(kinds: [Router; 2], of_guest: &[&str]) -> Self {
        let lab = Lab::new();
        let server = lab.home(Router::Open);
        let (relay, url) = server.computer.relay(&[]);
        let homes = kinds.map(|kind| lab.home(kind));
        let (host, invite) = homes[0].computer.host(&["--relay", &url, "--record", "host.plcap"]);
        let mut guest = homes[1].computer.join(&[&[invite.as_str()], of_guest].concat());

        guest.until_path(1, if kinds[0].can_go_direct_with(kinds[1]) { "direct" } else { "relay" });
        sleep(Duration::from_secs(3));
        Self { host, guest, relay: Some(relay), homes, server, lab }
    }

    /// Until a line that the guest says now has come back to it from the host.
    fn seconds_to_echo(&mut self) -> String {
        let began = Instant::now();
        self.guest.type_line("say echo");
        self.host.expect(json!({ "event": "chat", "text": "echo" }));
        self.host.type_line("say back");
        self.guest.expect(json!({ "event": "chat", "text": "back" }));
        let has_rejoined = self.guest.states().contains(&"reconnecting");
        format!(
            "{:.1} s{}",
            began.elapsed().as_secs_f64(),
            if has_rejoined { ", rejoined" } else { "" }
        )
    }
}

fn pairs() {
    let lab = Lab::new();
    let server = lab.home(Router::Open);
    let (_relay, url) = server.computer.relay(&[]);
    println!("Seconds from the guest's start until it has joined; until its path is direct.\n");
    println!("| Host | Link ready | {} |", Router::ALL.map(|kind| format!("{kind:?}")).join(" | "));

    for host_kind in Router::ALL {
        let home = lab.home(host_kind);
        let (host, invite) = home.computer.host(&["--relay", &url]);
        let cells = Router::ALL.map(|kind| {
            let home = lab.home(kind);
            let mut guest = home.computer.join(&[&invite]);
            let joined = time_of(guest.seen.last().unwrap());
            let is_direct = |status: &Value| status["players"][0]["path"] == "direct";
            let status =
                guest.until(|status| is_direct(status) || time_of(status) > WAIT_FOR_DIRECT);
            guest.type_line("quit");
            guest.exit_status();

            match (is_direct(&status), kind.can_go_direct_with(host_kind)) {
                (true, _) => format!("{joined:.2}; {:.2}", time_of(&status)),
                (false, false) => format!("{joined:.2}; relayed"),
                (false, true) => format!("{joined:.2}; STILL RELAYED"),
            }
        });
        println!(
            "| {host_kind:?} | {:.2} | {} |",
            time_of(host.seen.last().unwrap()),
            cells.join(" | ")
        );
    }
}

fn cut_for_a_minute(pair: &mut Pair, home: usize) {
    pair.homes[home].set_cut(true);
    sleep(Duration::from_secs(60));
    pair.homes[home].set_cut(false);
}

fn restart_relay(pair: &mut Pair, after_seconds: u64) {
    pair.relay = None;
    sleep(Duration::from_secs(after_seconds));
    pair.relay = Some(pair.server.computer.relay(&[]).0);
}

fn recovery() {
    type Fault = (&'static str, fn(&mut Pair));
    let faults: [Fault; 6] = [
        ("A new address at the host", |pair| pair.homes[0].renumber()),
        ("A new address at the guest", |pair| pair.homes[1].renumber()),
        ("The relay restarts after 1 s", |pair| restart_relay(pair, 1)),
        ("The relay restarts after 60 s", |pair| restart_relay(pair, 60)),
        ("The host is cut off for 60 s", |pair| cut_for_a_minute(pair, 0)),
        ("The guest is cut off for 60 s", |pair| cut_for_a_minute(pair, 1)),
    ];

    println!("From the fault's end until a line of chat has gone there and back.\n");
    println!("| Fault | Direct | Relayed |");
    scope(|scope| {
        let start = |(name, strike): Fault| {
            let runs = [DIRECT, RELAYED].map(|kinds| {
                sleep(Duration::from_millis(500));
                scope.spawn(move || {
                    let mut pair = Pair::new(kinds, &[]);
                    strike(&mut pair);
                    pair.seconds_to_echo()
                })
            });
            (name, runs)
        };
        for (name, runs) in faults.map(start) {
            println!(
                "| {name} | {} |",
                runs.map(|run| run.join().unwrap_or("FAILED".into())).join(" | ")
            );
        }
    });
}

fn loss() {
    const COMMANDS: usize = 4000;
    println!("{COMMANDS} commands, 50 a second, with 5% loss each way on every link.\n");
    println!("| Way | p50 | p99 |");

    // A host with a public address is reached by bare UDP, which wins the race.
    let ways = [
        ("Bare UDP", [Router::Open, Router::Home]),
        ("iroh, direct", DIRECT),
        ("iroh, relayed", RELAYED),
    ];
    scope(|scope| {
        let measure = |kinds| {
            let mut pair = Pair::new(kinds, &[]);
            pair.lab.lose(5);
            sleep(Duration::from_secs(10));
            for _ in 0..COMMANDS {
                pair.guest.type_line("switch-leader");
                sleep(Duration::from_millis(20));
            }

            pair.guest.type_line("wait 3\nquit");
            pair.guest.exit_status();
            pair.host.type_line("quit");
            pair.host.exit_status();
            pair.homes[0].computer.json(&["report", "host.plcap"]).remove(0)["command_ms"].take()
        };
        for (name, run) in ways.map(|(name, kinds)| (name, scope.spawn(move || measure(kinds)))) {
            let times = run.join().unwrap();
            println!("| {name} | {} ms | {} ms |", times["p50"], times["p99"]);
        }
    });
}

fn cost() {
    const SECONDS: u64 = 20;
    println!("What a bot guest's home sends and receives in the sample, with IP headers.\n");
    println!("| Way | Bytes a second |");

    let ways = [
        ("Bare UDP", [Router::Open, Router::Home]),
        ("iroh, direct", DIRECT),
        ("iroh, relayed", RELAYED),
    ];
    let pairs = scope(|scope| {
        ways.map(|(_, kinds)| scope.spawn(move || Pair::new(kinds, &["--bot"])))
            .map(|run| run.join().unwrap())
    });
    let totals = || pairs.each_ref().map(|pair| pair.homes[1].traffic().iter().sum::<u64>());
    let before = totals();
    sleep(Duration::from_secs(SECONDS));
    for (((name, _), before), after) in ways.iter().zip(before).zip(totals()) {
        println!("| {name} | {} |", (after - before) / SECONDS);
    }
}

fn freedoom() {
    let lab = Lab::new();
    let server = lab.home(Router::Open);
    let (_relay, url) = server.computer.relay(&[]);
    let homes = Router::ALL.map(|kind| lab.home(kind));
    let [watchers, hosts, guests @ ..] = &homes;
    let game = ["--relay", &url, "--game", "freedoom", "--start-at", "4", "--record", "host.plcap"];
    let (mut host, invite) = hosts.computer.host(&game);
    let mut observer = watchers.computer.start(&["observe", &invite]);
    let mut guests = guests.each_ref().map(|home| home.computer.join(&[&invite]));

    let play = |host: &mut Process, observer: &mut Process| {
        for _ in 0..4 {
            observer.expect(json!({ "event": "launch", "standing": "playing" }));
        }
        host.type_line("wait 5\nstats 5");
        let stats = host.expect(json!({ "event": "stats" }));
        let rows = stats["rows"].as_array().unwrap();
        let port = rows.iter().find(|row| row["name"].as_str().unwrap().contains("game"));
        let players = host.status()["players"].take();
        let paths: Vec<_> = players.as_array().unwrap()[1..]
            .iter()
            .map(|player| player["path"].to_string())
            .collect();
        println!(
            "Four are playing. Paths: {}. The game's bytes in 5 s: {}",
            paths.join(", "),
            port.unwrap()
        );
    };
    play(&mut host, &mut observer);

    let began = Instant::now();
    host.type_line("hand-over 2");
    for member in guests.iter_mut().chain([&mut host, &mut observer]) {
        member.expect(json!({ "event": "host_changed" }));
    }
    println!("Everyone has followed a hand-over after {:.1} s.", began.elapsed().as_secs_f64());

    let successor = &mut guests[1];
    successor.until(|status| {
        status["players"].as_array().unwrap().iter().all(|player| player["ready"] == true)
    });
    successor.type_line("start");
    play(successor, &mut observer);
    successor.type_line("quit");
    for member in guests.iter_mut().chain([&mut host]) {
        member.exit_status();
    }
}

/// The seconds of CPU that a process has had, and its resident bytes.
pub fn usage(process: u32) -> (f64, f64) {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields: Vec<_> = stat.rsplit_once(") ").unwrap().1.split(' ').collect();
    let field = |number: usize| fields[number - 3].parse::<f64>().unwrap();
    ((field(14) + field(15)) / 100.0, field(24) * 4096.0)
}

fn load() {
    const PARTIES: usize = 50;
    const SECONDS: f64 = 30.0;
    let lab = Lab::new();
    let server = lab.home(Router::Open);
    let (relay, url) = server.computer.relay(&[]);
    let (_, idle_bytes) = usage(relay.id());

    let homes = [(); 4].map(|()| lab.home(Router::Home));
    let mut parties = Vec::new();
    for _ in 0..PARTIES {
        let computers = homes.each_ref().map(Home::second_computer);
        let (host, invite) = computers[0].host(&[
            "--relay",
            &url,
            "--relay-only",
            "--start-at",
            "4",
            "--game",
            "none",
        ]);
        let guests = [1, 2, 3]
            .map(|home| computers[home].start(&["join", &invite, "--relay-only", "--bot"]));
        parties.push((host, guests, computers));
        for guest in &mut parties.last_mut().unwrap().1 {
            guest.expect(json!({ "event": "joined" }));
        }
    }

    for (host, ..) in &mut parties {
        host.type_line("switch-game lantern-harbour");
    }
    sleep(Duration::from_secs(10));
    let (cpu_before, _) = usage(relay.id());
    let before = server.traffic();
    sleep(Duration::from_secs_f64(SECONDS));
    let (cpu, bytes) = usage(relay.id());
    let after = server.traffic();

    let mut steady = 0;
    for guest in parties.iter_mut().flat_map(|(_, guests, _)| guests) {
        let status = guest.status();
        let is_playing = status["playing"] == true && status["players"][0]["path"] == "relay";
        steady += usize::from(is_playing && !guest.states().contains(&"reconnecting"));
    }

    let each = PARTIES as f64;
    let [sent, received] = [0, 1].map(|way| (after[way] - before[way]) as f64 / SECONDS / each);
    println!("{steady} of {} guests played through the relay with no drop.\n", 3 * PARTIES);
    println!("| The relay, for each party | |");
    println!("| CPU | {:.3}% of a core |", (cpu - cpu_before) / SECONDS / each * 100.0);
    println!(
        "| Memory, beside {:.1} MB when idle | {:.0} KB |",
        idle_bytes / 1e6,
        (bytes - idle_bytes) / each / 1e3
    );
    println!("| Received; sent | {received:.0} B/s; {sent:.0} B/s |");
}
