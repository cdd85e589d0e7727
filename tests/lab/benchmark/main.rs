//! Measures play across the internet, in the lab. `./dev lab` builds and runs it, and the methods
//! are in `docs/performance.md`.

#![allow(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    reason = "a benchmark may fail, and is timed"
)]

#[cfg(target_os = "linux")]
mod game;
#[cfg(target_os = "linux")]
mod idle;
#[cfg(target_os = "linux")]
#[path = "../mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod lab;
#[cfg(target_os = "linux")]
mod parts;
#[cfg(target_os = "linux")]
#[path = "../../support.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;
#[cfg(target_os = "linux")]
mod tunnels;
#[cfg(target_os = "linux")]
mod ways;

#[cfg(target_os = "linux")]
fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    match &Vec::from_iter(wanted.iter().map(String::as_str))[..] {
        ["serve", port] => return game::serve(port.parse().unwrap()),
        ["visit", address, control] => {
            return game::visit(address.parse().unwrap(), control.as_ref());
        }
        _ => {}
    }

    let names = parts::ALL.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the parts are {names:?}");

    for (name, measure) in parts::ALL {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            measure();
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("The lab needs Linux.");
}
