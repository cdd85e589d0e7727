//! The ways from a game's client to its server that are compared: none, socat, nebula, dumbpipe and Partyline.

use std::{
    io::{BufRead, BufReader},
    net::Ipv4Addr,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use crate::{
    game::{Client, Control},
    lab::Home,
    support::*,
};

/// A program that is killed when this is dropped.
pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::null()).spawn().unwrap())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Also waits for the first line of its output that has this in it, and gives that.
    pub fn until(command: &mut Command, part: &str) -> (Self, String) {
        let (output, input) = std::io::pipe().unwrap();
        let running = Self::start(command.stdout(input.try_clone().unwrap()).stderr(input));
        // The command holds the pipe open, which would hide a program that has ended.
        command.stdout(Stdio::null()).stderr(Stdio::null());

        let mut lines = BufReader::new(output).lines().map_while(Result::ok);
        let line =
            lines.find(|line| line.contains(part)).unwrap_or_else(|| panic!("{command:?} ended"));
        std::thread::spawn(move || lines.count());
        (running, line)
    }
}

/// A client that has reached its server, and the programs in between.
pub struct Way {
    pub client: Client,
    /// From the start of the guest's programs.
    pub first_byte: Duration,
    _programs: Vec<Running>,
    _party: Option<Party>,
}

fn game(home: &Home) -> Command {
    home.command(std::env::current_exe().unwrap())
}

pub fn serve(home: &Home, port: u16) -> Running {
    Running::until(game(home).args(["serve", &port.to_string()]), "Listening").0
}

pub fn visit(home: &Home, server: &str, began: Instant, mut programs: Vec<Running>) -> Way {
    let control = Control::new();
    programs.push(Running::start(game(home).args(["visit", server]).arg(control.path())));
    Way { client: control.accept(), first_byte: began.elapsed(), _programs: programs, _party: None }
}

pub fn direct(host: &Home, guest: &Home) -> Way {
    let server = serve(host, 5000);
    visit(guest, &format!("{}:5000", host.public_address()), Instant::now(), vec![server])
}

/// Two relays on one machine, as a tunnel has one at each end. They serve one UDP socket.
pub fn socat(home: &Home) -> Way {
    let mut programs = vec![serve(home, 5100)];
    for port in [5101, 5102] {
        let next = format!("127.0.0.1:{}", port - 1);
        for ends in [
            [format!("UDP4-LISTEN:{port}"), format!("UDP4:{next}")],
            [format!("TCP4-LISTEN:{port},fork,nodelay"), format!("TCP4:{next},nodelay")],
        ] {
            programs.push(Running::start(
                home.command("socat").args(["-lf/dev/null", "-b65536"]).args(ends),
            ));
        }
    }
    visit(home, "127.0.0.1:5102", Instant::now(), programs)
}

fn socat_relay(home: &Home, listening: &str, next: &str) -> Running {
    Running::start(home.command("socat").args(["-lf/dev/null", listening, next]))
}

/// A client whose UDP goes through `programs`. Its first call is by TCP, which gets a relay here.
fn visit_by_udp(home: &Home, port: u16, server: u16, mut programs: Vec<Running>) -> Way {
    let ends = [format!("TCP4-LISTEN:{port},fork"), format!("TCP4:127.0.0.1:{server}")];
    programs.push(socat_relay(home, &ends[0], &ends[1]));
    visit(home, &format!("127.0.0.1:{port}"), Instant::now(), programs)
}

/// One of several clients of a server, with two UDP relays of its own. Also gives the process id of
/// the one at the server's end.
pub fn socat_for_one_of_many(home: &Home, server: u16, number: u16) -> (Way, u32) {
    let [near, far] = [6000 + number, 7000 + number];
    let relays = [(near, server), (far, near)].map(|(port, next)| {
        socat_relay(home, &format!("UDP4-LISTEN:{port}"), &format!("UDP4:127.0.0.1:{next}"))
    });

    let near_relay = relays[0].id();
    (visit_by_udp(home, far, server, relays.into()), near_relay)
}

/// The host's end of a tunnel that has nothing but quinn in it. It carries only UDP.
pub struct PlainQuinn {
    pub host: Running,
    server: u16,
    certificate: tempfile::TempPath,
}

impl PlainQuinn {
    const PORT: u16 = 5400;

    fn start(home: &Home, role: &str, certificate: &Path, ports: [u16; 2]) -> Running {
        let mut command = home.command("quic_relay");
        command.arg(role).arg(certificate).args(ports.map(|port| port.to_string()));
        Running::until(&mut command, "Ready").0
    }

    pub fn host(home: &Home, server: u16) -> Self {
        let certificate = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let host = Self::start(home, "host", &certificate, [Self::PORT, server]);
        Self { host, server, certificate }
    }

    pub fn admit(&self, home: &Home, number: u16) -> Way {
        let port = 8000 + number;
        let guest = Self::start(home, "guest", &self.certificate, [port, Self::PORT]);
        visit_by_udp(home, port, self.server, vec![guest])
    }
}

/// It takes no relay but n0's, which the lab cannot reach. So its host needs a public address.
pub fn dumbpipe(host: &Home, guest: &Home) -> Way {
    let server = serve(host, 5200);
    let listening = ["listen-tcp", "--host", "127.0.0.1:5200"];
    let (listener, line) =
        Running::until(host.command("dumbpipe").args(listening), "dumbpipe connect-tcp");
    let ticket = line.rsplit(' ').next().unwrap();

    // It first waits 5 s for that relay. The lab is the cause of that, so the time begins afterwards.
    let connecting = ["connect-tcp", "--addr", "127.0.0.1:5201", ticket];
    let (caller, _) =
        Running::until(guest.command("dumbpipe").args(connecting), "Failed to connect");
    visit(guest, "127.0.0.1:5201", Instant::now(), vec![server, listener, caller])
}

const LIGHTHOUSE: &str = "10.99.0.1";

/// Makes a node's certificate and its settings, which are those of nebula's guide for homes behind routers.
fn nebula_node(folder: &Path, home: &Home, own: &str, lighthouse: Ipv4Addr) -> Command {
    let signing = ["sign", "-name", own, "-ip", &format!("{own}/24")];
    assert!(
        Command::new("nebula-cert").args(signing).current_dir(folder).status().unwrap().success()
    );

    let open = json!([{ "port": "any", "proto": "any", "host": "any" }]);
    let is_lighthouse = own == LIGHTHOUSE;
    let settings = json!({
        "pki": { "ca": "ca.crt", "cert": format!("{own}.crt"), "key": format!("{own}.key") },
        "static_host_map": { LIGHTHOUSE: [format!("{lighthouse}:4242")] },
        "lighthouse": { "am_lighthouse": is_lighthouse, "hosts": if is_lighthouse { json!([]) } else { json!([LIGHTHOUSE]) } },
        "listen": { "host": "0.0.0.0", "port": 4242, "read_buffer": 10 << 20, "write_buffer": 10 << 20 },
        "punchy": { "punch": true, "respond": true },
        "firewall": { "outbound": open, "inbound": open },
    });
    let file = format!("{own}.yml");
    std::fs::write(folder.join(&file), settings.to_string()).unwrap();

    let mut command = home.command("nebula");
    command.args(["-config", &file]).current_dir(folder);
    command
}

pub fn nebula(server: &Home, host: &Home, guest: &Home) -> Way {
    let folder = tempfile::tempdir().unwrap();
    let authority =
        Command::new("nebula-cert").args(["ca", "-name", "lab"]).current_dir(&folder).status();
    assert!(authority.unwrap().success());

    let [mut lighthouse, mut of_host, mut of_guest] =
        [(server, LIGHTHOUSE), (host, "10.99.0.2"), (guest, "10.99.0.3")]
            .map(|(home, own)| nebula_node(folder.path(), home, own, server.public_address()));
    let mut programs = vec![
        serve(host, 5300),
        Running::until(&mut lighthouse, "interface is active").0,
        Running::until(&mut of_host, "Handshake message received").0,
    ];
    // The host has still to tell the lighthouse where it is.
    std::thread::sleep(Duration::from_secs(1));

    let began = Instant::now();
    programs.push(Running::until(&mut of_guest, "Handshake message sent").0);
    visit(guest, "10.99.0.2:5300", began, programs)
}

/// A host whose launched game is running.
pub struct Party {
    pub host: Process,
    invite: String,
    profile: String,
    control: Control,
    guests: Vec<Process>,
    computers: Vec<Computer>,
}

fn computer_with(home: &Home, profile: &str) -> Computer {
    let computer = home.second_computer();
    std::fs::create_dir(computer.home().join("games")).unwrap();
    std::fs::write(computer.home().join("games/bench.toml"), profile).unwrap();
    computer
}

impl Party {
    /// `network` is the profile's: `ports` or `private`.
    pub fn host(home: &Home, network: &str, arguments: &[&str]) -> Self {
        let control = Control::new();
        let (program, path) = (std::env::current_exe().unwrap(), control.path());
        let profile = format!(
            "id = 'bench'
            network = '{network}'
            max_players = 32
            late_join = true
            host = [{program:?}, 'serve', '{{port}}']
            guest = [{program:?}, 'visit', '{{address}}', {path:?}]
            ports = [{{ name = 'udp', protocol = 'udp' }}, {{ name = 'tcp', protocol = 'tcp', follows = 'udp' }}]"
        );

        let computer = computer_with(home, &profile);
        let (mut host, invite) = computer.host(&[&["--game", "bench"], arguments].concat());
        host.type_line("start");
        host.expect(json!({ "event": "launch", "slot": 0, "standing": "playing" }));
        Self { host, invite, profile, control, guests: Vec::new(), computers: vec![computer] }
    }

    pub fn admit(&mut self, home: &Home) -> Client {
        let computer = self.computers.push_mut(computer_with(home, &self.profile));
        self.guests.push(computer.start(&["join", &self.invite]));
        self.control.accept()
    }

    pub fn way_from(mut self, home: &Home) -> Way {
        let began = Instant::now();
        Way {
            client: self.admit(home),
            first_byte: began.elapsed(),
            _programs: Vec::new(),
            _party: Some(self),
        }
    }
}
