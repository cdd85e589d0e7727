//! What Partyline costs a launched game, beside other programs that carry one.

use std::time::{Duration, Instant};

use crate::{
    game::{Client, Task},
    lab::{Lab, Router},
    parts::usage,
    ways::{self, Party, PlainQuinn, Way},
};

/// Each in words, and as a profile names it.
const MODES: [(&str, &str); 2] =
    [("Partyline, forwarded ports", "ports"), ("Partyline, private LAN", "private")];

const PLAIN_QUINN: &str = "Plain quinn";

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

fn megabits(way: &mut Way) -> f64 {
    way.client.perform(Task::Download { seconds: 4 })[0] * 8e-6
}

pub fn delay() {
    let lab = Lab::new();
    let home = lab.home(Router::Open);
    let quinn = PlainQuinn::host(&home, 5000);
    let mut ways = vec![
        ("Direct", ways::direct(&home, &home)),
        ("Two socat relays", ways::socat(&home)),
        (PLAIN_QUINN, quinn.admit(&home, 0)),
    ];
    for (name, network) in MODES {
        ways.push((name, Party::host(&home, network, &[]).way_from(&home)));
    }

    let tasks = [
        Task::UdpEchoes { count: 30, per_second: 60 },
        Task::UdpEchoes { count: 150, per_second: 600 },
        Task::TcpEchoes { count: 30, per_second: 60 },
    ];
    // The ways take turns, so that all meet the same state of the machine.
    let mut times = vec![[const { Vec::new() }; 3]; ways.len()];
    for _ in 0..10 {
        for ((_, way), times) in ways.iter_mut().zip(&mut times) {
            for (task, times) in tasks.into_iter().zip(times) {
                times.extend(way.client.perform(task));
            }
        }
    }

    println!("On one machine: the median round trip in ms, and what the way adds to it.\n");
    println!("| Way | UDP, 60 a second | UDP, 600 | TCP, 60 | Download, Mbit/s |");
    let medians: Vec<_> =
        times.into_iter().map(|times| times.map(|times| percentile(times, 50))).collect();
    for ((name, way), own) in ways.iter_mut().zip(&medians) {
        let cells =
            [0, 1, 2].map(|task| format!("{:.3}; {:.3}", own[task], own[task] - medians[0][task]));
        if *name == PLAIN_QUINN {
            println!("| {name} | {} | | |", cells[..2].join(" | "));
        } else {
            println!("| {name} | {} | {:.0} |", cells.join(" | "), megabits(way));
        }
    }
}

/// Gives two cells: the rate that arrived, and its delay.
fn stream(way: &mut Way, bytes_per_second: usize) -> String {
    let mut delays = way.client.perform(Task::Stream { seconds: 20, bytes_per_second });
    let kilobytes = delays.remove(0) / 1000.0;
    let [median, p99] = [50, 99].map(|percent| percentile(delays.clone(), percent));
    format!("{kilobytes:.0} | {median:.0}; {p99:.0}")
}

fn compare(lab: &Lab, name: &str, open: impl Fn() -> Way) {
    lab.lose(0);
    lab.set_round_trip(Duration::from_millis(40));
    let mut way = open();

    // A path that began at a relay has gone direct by the end of this.
    std::thread::sleep(Duration::from_secs(2));
    let round_trip =
        percentile(way.client.perform(Task::TcpEchoes { count: 60, per_second: 20 }), 50);
    let first_byte = way.first_byte.as_secs_f64();
    let megabits = megabits(&mut way);

    lab.lose(5);
    lab.set_round_trip(Duration::from_millis(150));
    // Each way has the time to learn that its path has changed.
    way.client.perform(Task::TcpEchoes { count: 40, per_second: 5 });
    let streams = [1_000_000, 10_000_000].map(|rate| stream(&mut way, rate)).join(" | ");
    println!("| {name} | {first_byte:.2} | {round_trip:.2} | {megabits:.0} | {streams} |");
}

pub fn peers() {
    let control = std::fs::read_to_string("/proc/sys/net/ipv4/tcp_congestion_control").unwrap();
    println!("The kernel's TCP uses {}.\n", control.trim());
    println!(
        "| Way | First byte, s | Round trip, ms | Download, Mbit/s | 1 MB/s on `lossy`: kB/s | Its delay, ms: median; p99 | 10 MB/s | Its delay |"
    );
    for (title, hosts_router) in
        [("A host with a public address", Router::Open), ("A host behind a router", Router::Home)]
    {
        println!("| {title} |");
        let lab = Lab::new();
        let [server, host, guest] =
            [Router::Open, hosts_router, Router::Home].map(|kind| lab.home(kind));
        let (_relay, url) = server.computer.relay(&["--for", "900"]);

        if hosts_router == Router::Open {
            compare(&lab, "No tunnel", || ways::direct(&host, &guest));
            compare(&lab, "dumbpipe", || ways::dumbpipe(&host, &guest));
        }
        compare(&lab, "nebula", || ways::nebula(&server, &host, &guest));
        for (name, network) in MODES {
            compare(&lab, name, || {
                Party::host(&host, network, &["--relay", &url]).way_from(&guest)
            });
        }
    }
}

/// Gives the median and the p99 of all their round trips.
fn play(clients: &mut [&mut Client], per_second: u32) -> [f64; 2] {
    // Players' frames are not in step with each other.
    let stagger = Duration::from_secs(1) / per_second / clients.len() as u32;
    for client in clients.iter() {
        client.begin(Task::UdpEchoes { count: 20 * per_second, per_second });
        std::thread::sleep(stagger);
    }

    let times: Vec<_> = clients.iter_mut().flat_map(|client| client.finish()).collect();
    [50, 99].map(|percent| percentile(times.clone(), percent))
}

/// How long a virtual machine's cores have been kept waiting by its host, all together.
fn stolen_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/stat").unwrap();
    stat.split_whitespace().nth(8).unwrap().parse::<f64>().unwrap() / 100.0
}

/// `at_the_host` has the processes that carry the packets at the server's end.
fn measure_crowd(name: &str, clients: &mut [&mut Client], at_the_host: &[u32]) {
    let cpu_seconds = || at_the_host.iter().map(|process| usage(*process).0).sum::<f64>();
    for rate in [60, 600] {
        let began = Instant::now();
        let (cpu_before, stolen_before) = (cpu_seconds(), stolen_seconds());
        let [median, p99] = play(clients, rate);

        let seconds = began.elapsed().as_secs_f64();
        let played = 20.0 * f64::from(rate) / seconds;
        let percent = (cpu_seconds() - cpu_before) / seconds * 100.0;
        let stolen = (stolen_seconds() - stolen_before) / seconds * 100.0;
        // Several processes share most of their pages, so a sum would say nothing.
        let memory = match at_the_host {
            [process] => format!("{:.0} MB", usage(*process).1 / 1e6),
            _ => String::new(),
        };
        println!(
            "| {name} | {rate} | {played:.0} | {median:.2}; {p99:.2} | {percent:.1}% | {memory} | {stolen:.1}% |"
        );
    }
}

pub fn crowd() {
    const GUESTS: usize = 31;
    let lab = Lab::new();
    let home = lab.home(Router::Open);
    println!("A host and {GUESTS} guests on one machine.\n");
    println!(
        "| Way | Packets a second asked of each | Played | Round trip, ms: median; p99 | The host's CPU | Its memory | CPU stolen from the machine |"
    );

    let _server = ways::serve(&home, 5000);
    let mut direct =
        [(); GUESTS].map(|()| ways::visit(&home, "127.0.0.1:5000", Instant::now(), Vec::new()));
    measure_crowd("Direct", &mut direct.each_mut().map(|way| &mut way.client), &[]);

    let (mut relayed, relays): (Vec<_>, Vec<_>) =
        (0..GUESTS as u16).map(|number| ways::socat_for_one_of_many(&home, 5000, number)).unzip();
    let mut clients: Vec<_> = relayed.iter_mut().map(|way| &mut way.client).collect();
    measure_crowd("Two socat relays each", &mut clients, &relays);
    drop((direct, relayed));

    let quinn = PlainQuinn::host(&home, 5000);
    let mut guests: Vec<_> = (0..GUESTS as u16).map(|number| quinn.admit(&home, number)).collect();
    let mut clients: Vec<_> = guests.iter_mut().map(|way| &mut way.client).collect();
    measure_crowd(PLAIN_QUINN, &mut clients, &[quinn.host.id()]);
    drop((guests, quinn));

    for (name, network) in MODES {
        let mut party = Party::host(&home, network, &[]);
        let mut clients = [(); GUESTS].map(|()| party.admit(&home));
        measure_crowd(name, &mut clients.each_mut(), &[party.host.id()]);
    }
}
