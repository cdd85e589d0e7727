//! A test double for another studio's game: `toy_game MODE PORT [WORD...]`.
//!
//! - `serve` echoes UDP until it hears `quit`, and `visit` greets such a server. Both append whom they
//!   hear from to `heard.txt`.
//! - `send` writes a megabyte to its first TCP caller, and ends. `fetch` appends how much it got.
//! - `hand-over` starts a server and ends, as a launcher does. `crash` fails at once.
//!
//! The server is at the word `at=ADDRESS`, or else at 127.0.0.1. With `ready=SECONDS` it answers nobody
//! until it has printed `Now open`.
//!
//! With the word `save=SECONDS` it takes that long to end when it is asked to, by a signal or a
//! line of input. It writes how it was asked to `world.txt`, and then `saved`.

#![allow(clippy::unwrap_used, reason = "a test double fails its test by panicking")]
//!
//! Each copy appends its id, its arguments and Steam's app id to `launches.txt`, and ends by itself
//! after five minutes.

use std::{
    io::{self, Write},
    net::{TcpListener, UdpSocket},
    sync::atomic::{AtomicI32, Ordering::Relaxed},
    thread,
    time::Duration,
};

const LIFETIME: Duration = Duration::from_secs(300);

static SIGNAL: AtomicI32 = AtomicI32::new(0);

fn append(file: &str, line: &str) -> io::Result<()> {
    let mut file = std::fs::File::options().create(true).append(true).open(file)?;
    file.write_all(format!("{line}\n").as_bytes())
}

#[allow(clippy::disallowed_methods, reason = "the double is slow on purpose")]
fn pause(time: Duration) {
    thread::sleep(time);
}

fn save_and_end(asked: &str, time: Duration) -> ! {
    append("world.txt", asked).unwrap();
    pause(time);
    append("world.txt", "saved").unwrap();
    std::process::exit(0)
}

#[allow(unsafe_code, reason = "the standard library has no signal handlers")]
fn save_when_asked(time: Duration) {
    unsafe extern "C" {
        fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
    }
    extern "C" fn note(number: i32) {
        SIGNAL.store(number, Relaxed);
    }
    const INT_AND_TERM: [i32; 2] = [2, 15];
    for number in INT_AND_TERM {
        // SAFETY: the handler only stores to an atomic.
        unsafe { signal(number, note) };
    }

    thread::spawn(move || {
        while SIGNAL.load(Relaxed) == 0 {
            pause(Duration::from_millis(20));
        }
        save_and_end(&format!("signal {}", SIGNAL.load(Relaxed)), time)
    });
    thread::spawn(move || {
        let line = io::stdin().lines().next().and_then(Result::ok);
        save_and_end(&line.unwrap_or("end of input".into()), time)
    });
}

/// The handler of a signal interrupts a read.
fn receive(socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, std::net::SocketAddr)> {
    loop {
        match socket.recv_from(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn main() -> io::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let word = |key: &str| arguments.iter().find_map(|word| word.strip_prefix(key));
    if let Some(seconds) = word("save=") {
        save_when_asked(Duration::from_secs(seconds.parse().unwrap()));
    }
    let app_id = std::env::var("SteamAppId").ok();
    append("launches.txt", &format!("{} {arguments:?} {app_id:?}", std::process::id()))?;
    thread::spawn(|| {
        pause(LIFETIME);
        std::process::exit(1);
    });

    let address = format!("{}:{}", word("at=").unwrap_or("127.0.0.1"), arguments[1]);
    let mut buffer = [0; 100];
    match arguments[0].as_str() {
        "serve" => {
            let socket = UdpSocket::bind(address)?;
            if let Some(seconds) = word("ready=") {
                pause(Duration::from_secs(seconds.parse().unwrap()));
                socket.set_nonblocking(true)?;
                while socket.recv(&mut buffer).is_ok() {}
                socket.set_nonblocking(false)?;
                writeln!(io::stdout(), "Now open")?;
            }

            loop {
                let (length, from) = receive(&socket, &mut buffer)?;
                append("heard.txt", &from.ip().to_string())?;
                writeln!(io::stdout(), "heard {length} bytes")?;
                if &buffer[..length] == b"quit" {
                    return Ok(());
                }
                socket.send_to(&buffer[..length], from)?;
            }
        }
        "visit" => {
            let socket =
                UdpSocket::bind(if word("at=").is_some() { "0.0.0.0:0" } else { "127.0.0.1:0" })?;
            socket.set_broadcast(true)?;
            socket.send_to(b"hello", address)?;
            loop {
                let (_, from) = receive(&socket, &mut buffer)?;
                append("heard.txt", &from.ip().to_string())?;
            }
        }
        "fetch" => {
            let bytes = io::copy(&mut std::net::TcpStream::connect(address)?, &mut io::sink())?;
            append("heard.txt", &bytes.to_string())
        }
        "send" => TcpListener::bind(address)?.accept()?.0.write_all(&vec![7; 1 << 20]),
        "hand-over" => std::process::Command::new(std::env::current_exe()?)
            .args(["serve", &arguments[1]])
            .spawn()
            .map(drop),
        _ => {
            println!("\x1b[1;31mloading\x1b[2J");
            Err(io::Error::other("no such map"))
        }
    }
}
