//! Reads one request of the benchmark as JSON, runs another library on it, and writes the figures as JSON.

mod messages;
mod replicon;
#[path = "../../bench/src/baselines/request.rs"]
mod request;
mod wire;

use request::Request;

fn main() {
    let figures = match serde_json::from_reader(std::io::stdin().lock()).unwrap() {
        Request::Updates { tick, messages } => messages::updates(tick, messages),
        Request::Commands(commands) => messages::commands(commands),
        Request::Actors { is_lossy, tick, bodies } => replicon::actors(is_lossy, tick, &bodies),
    };
    println!("{}", serde_json::to_string(&figures).unwrap());
}
