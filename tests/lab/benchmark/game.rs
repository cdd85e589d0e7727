//! A test double of a game, which measures whatever lies between its server and its client. The
//! benchmark's own program runs as each, so that Partyline can launch them.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket},
    os::unix::net::{UnixListener, UnixStream},
    path::{Path, PathBuf},
    thread::{sleep, spawn},
    time::{Duration, Instant, SystemTime},
};

use serde::{Deserialize, Serialize};

const PACKET_BYTES: usize = 64;
/// A paced stream is written a hundred times a second.
const CHUNK_INTERVAL: Duration = Duration::from_millis(10);
/// A server that outlives a killed benchmark ends by itself.
const LIFETIME: Duration = Duration::from_secs(900);

/// What a client is told to do. It passes the same on to the server, as a connection's first line.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Task {
    /// Gives each round trip, in milliseconds. One that is lost counts as a second.
    UdpEchoes {
        count: u32,
        per_second: u32,
    },
    TcpEchoes {
        count: u32,
        per_second: u32,
    },
    /// Gives the bytes a second, after a second's start.
    Download {
        seconds: u64,
    },
    /// Gives the bytes a second, and then how long each chunk took to arrive, in milliseconds.
    Stream {
        seconds: u64,
        bytes_per_second: usize,
    },
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn write_line(mut stream: impl Write, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes())
}

fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

fn answer(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    let mut line = String::new();
    reader.read_line(&mut line)?;

    match serde_json::from_str(&line)? {
        Task::Download { .. } => loop {
            stream.write_all(&[7; 1 << 16])?;
        },
        Task::Stream { bytes_per_second, .. } => {
            let mut chunk = vec![7; bytes_per_second / 100];
            let mut due = wall_clock();
            loop {
                // A chunk is late from when it was due, also if the connection would not take it then.
                chunk[..8].copy_from_slice(&due.as_secs_f64().to_le_bytes());
                stream.write_all(&chunk)?;
                due += CHUNK_INTERVAL;
                sleep(due.saturating_sub(wall_clock()));
            }
        }
        _ => loop {
            let mut packet = [0; PACKET_BYTES];
            reader.read_exact(&mut packet)?;
            stream.write_all(&packet)?;
        },
    }
}

pub fn serve(port: u16) {
    let tcp = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).unwrap();
    let udp = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, port)).unwrap();
    spawn(move || {
        for stream in tcp.incoming().flatten() {
            spawn(|| answer(stream));
        }
    });
    spawn(move || {
        let mut packet = [0; PACKET_BYTES];
        while let Ok((_, from)) = udp.recv_from(&mut packet) {
            udp.send_to(&packet, from).ok();
        }
    });

    println!("Listening");
    sleep(LIFETIME);
}

fn call(server: SocketAddr, task: Task) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(server)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(20)))?;
    write_line(&stream, &task)?;
    Ok(stream)
}

fn time_echoes(
    count: u32,
    per_second: u32,
    mut echo: impl FnMut(u32) -> io::Result<()>,
) -> io::Result<Vec<f64>> {
    let began = Instant::now();
    let mut times = Vec::new();
    for number in 0..count {
        sleep((Duration::from_secs(number.into()) / per_second).saturating_sub(began.elapsed()));
        let sent = Instant::now();
        echo(number)?;
        times.push(ms(sent.elapsed()));
    }
    Ok(times)
}

fn udp_echo(socket: &UdpSocket, number: u32) -> io::Result<()> {
    let packet = [number as u8; PACKET_BYTES];
    socket.send(&packet)?;

    let mut answer = [0; PACKET_BYTES];
    while socket.recv(&mut answer).is_ok() && answer != packet {}
    Ok(())
}

fn download(mut stream: TcpStream, time: Duration) -> io::Result<f64> {
    let mut buffer = vec![0; 1 << 16];
    let began = Instant::now();
    let mut bytes = 0;
    while began.elapsed() < time {
        bytes += stream.read(&mut buffer)?;
    }
    Ok(bytes as f64 / began.elapsed().as_secs_f64())
}

fn perform(server: SocketAddr, udp: &UdpSocket, task: Task) -> io::Result<Vec<f64>> {
    match task {
        Task::UdpEchoes { count, per_second } => {
            time_echoes(count, per_second, |number| udp_echo(udp, number))
        }
        Task::TcpEchoes { count, per_second } => {
            let mut stream = call(server, task)?;
            let mut packet = [0; PACKET_BYTES];
            time_echoes(count, per_second, |_| {
                stream.write_all(&packet)?;
                stream.read_exact(&mut packet)
            })
        }
        Task::Download { seconds } => {
            let stream = call(server, task)?;
            download(stream.try_clone()?, Duration::from_secs(1))?;
            Ok(vec![download(stream, Duration::from_secs(seconds))?])
        }
        Task::Stream { seconds, bytes_per_second } => {
            let mut stream = call(server, task)?;
            let mut chunk = vec![0; bytes_per_second / 100];
            let began = Instant::now();
            let mut delays = Vec::new();
            while began.elapsed() < Duration::from_secs(seconds) {
                stream.read_exact(&mut chunk)?;
                let due = f64::from_le_bytes(*chunk.first_chunk().unwrap());
                delays.push(ms(wall_clock()) - due * 1000.0);
            }

            let rate = (delays.len() * chunk.len()) as f64 / began.elapsed().as_secs_f64();
            Ok([vec![rate], delays].concat())
        }
    }
}

/// It calls the benchmark at `control` once its first byte has come back, and then does as it is told.
pub fn visit(server: SocketAddr, control: &Path) {
    let udp = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).unwrap();
    udp.connect(server).unwrap();
    udp.set_read_timeout(Some(Duration::from_secs(1))).unwrap();

    let began = Instant::now();
    while let Err(error) = perform(server, &udp, Task::TcpEchoes { count: 1, per_second: 1 }) {
        assert!(began.elapsed() < Duration::from_secs(60), "{error}");
        sleep(Duration::from_millis(2));
    }

    let control = UnixStream::connect(control).unwrap();
    for line in BufReader::new(&control).lines().map_while(Result::ok) {
        let figures = perform(server, &udp, serde_json::from_str(&line).unwrap()).unwrap();
        write_line(&control, &figures).unwrap();
    }
}

/// Where clients call the benchmark. A socket in a folder is reached from any network namespace.
pub struct Control {
    folder: tempfile::TempDir,
    listener: UnixListener,
}

/// The benchmark's end of one client, which ends when this is dropped.
pub struct Client(BufReader<UnixStream>);

impl Control {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { listener: UnixListener::bind(folder.path().join("control")).unwrap(), folder }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("control")
    }

    pub fn accept(&self) -> Client {
        Client(BufReader::new(self.listener.accept().unwrap().0))
    }
}

impl Client {
    pub fn begin(&self, task: Task) {
        write_line(self.0.get_ref(), &task).unwrap();
    }

    pub fn finish(&mut self) -> Vec<f64> {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn perform(&mut self, task: Task) -> Vec<f64> {
        self.begin(task);
        self.finish()
    }
}
