//! A test double for another studio's game: `toy_game serve|visit|hand-over|crash PORT [WORD...]`.
//!
//! The server echoes UDP until it hears `quit`. Each copy appends its id, its arguments and Steam's
//! app id to `launches.txt`, and ends by itself after five minutes.

use std::{io::Write, net::UdpSocket, time::Duration};

fn main() -> std::io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let line =
        format!("{} {arguments:?} {:?}\n", std::process::id(), std::env::var("SteamAppId").ok());
    std::fs::File::options()
        .create(true)
        .append(true)
        .open("launches.txt")?
        .write_all(line.as_bytes())?;
    let (address, mut buffer) = (format!("127.0.0.1:{}", arguments[1]), [0; 100]);
    let socket = UdpSocket::bind(if arguments[0] == "serve" { &address } else { "127.0.0.1:0" })?;
    socket.set_read_timeout(Some(Duration::from_secs(300)))?;
    match arguments[0].as_str() {
        "serve" => loop {
            let (length, from) = socket.recv_from(&mut buffer)?;
            if &buffer[..length] == b"quit" {
                return Ok(());
            }
            socket.send_to(&buffer[..length], from)?;
        },
        "visit" => {
            socket.send_to(b"hello", address)?;
            loop {
                socket.recv(&mut buffer)?;
            }
        }
        "hand-over" => std::process::Command::new(std::env::current_exe()?)
            .args(["serve", &arguments[1]])
            .spawn()
            .map(drop),
        _ => {
            println!("\x1b[1;31mloading\x1b[2J");
            Err(std::io::Error::other("no such map"))
        }
    }
}
