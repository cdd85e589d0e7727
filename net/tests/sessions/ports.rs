//! Ports, over real sockets on loopback. Each test waits for what it expects, and none for a time.

use std::{
    io::{ErrorKind, Read, Write},
    net::{Shutdown, TcpListener, TcpStream, UdpSocket},
    time::Duration,
};

use partyline_net::{provider::Lan, *};

use crate::support::until;

const PATIENCE: Duration = Duration::from_secs(60);

fn game() -> Game {
    Game::builder("other", "1")
        .port("play", Protocol::Udp)
        .port("files", Protocol::Tcp)
        .build()
        .unwrap()
}

/// Its own game is another, so every guest here also has to take up the host's.
fn machine() -> Session {
    let own = Game::builder("own", "1").build().unwrap();
    let session = Session::with_provider(&own, Settings::new("Player"), Lan::on_interface("lo"));
    session.set_other_games(vec![game()]);
    session
}

fn host() -> Session {
    let host = machine();
    let mut options = HostOptions::default();
    options.port = Some(0);
    options.game = Some("other".into());
    options.visibility = Visibility::InviteOnly;
    host.host(options).unwrap();
    until(&host, |now| now.state == State::Hosting);
    host
}

fn visitor(host: &Session, options: JoinOptions) -> Session {
    let guest = machine();
    let seated =
        |now: &Snapshot| now.lobby.as_ref().unwrap().players.iter().all(Player::is_present);
    guest.join((&host.snapshot().online.hosting.unwrap().invite).into(), options).unwrap();
    until(&guest, |now| now.state == State::Connected);
    until(host, seated);
    guest
}

fn connect(guest: &Session, server: &TcpListener) -> (TcpStream, TcpStream) {
    let near = TcpStream::connect(guest.listen_for_port("files", 0).unwrap()).unwrap();
    let far = server.accept().unwrap().0;
    for end in &[&near, &far] {
        end.set_read_timeout(Some(PATIENCE)).unwrap();
    }
    (near, far)
}

fn tcp_session() -> (Session, Session, TcpListener) {
    let host = host();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    host.forward_port("files", server.local_addr().unwrap().port()).unwrap();
    (visitor(&host, JoinOptions::default()), host, server)
}

#[test]
#[cfg(not(target_os = "macos"))]
fn the_largest_packet_crosses_real_sockets_and_a_guest_has_one_address_for_udp_and_tcp() {
    let (guest, host, listener) = tcp_session();
    let [server, client] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    host.forward_port("play", server.local_addr().unwrap().port()).unwrap();
    let port = guest.listen_for_port("play", 0).unwrap();
    // The host carries out its orders in turn, so once this is through, the UDP port is open too.
    let (_near, far) = connect(&guest, &listener);

    let mut buffer = vec![0; 70_000];
    for socket in [&server, &client] {
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
    }
    client.send_to(&[7; limits::PORT_PACKET_BYTES], port).unwrap();
    let (length, peer) = server.recv_from(&mut buffer).unwrap();
    server.send_to(&buffer[..length], peer).unwrap();

    assert_eq!(client.recv_from(&mut buffer).unwrap(), (limits::PORT_PACKET_BYTES, port));
    assert_ne!(far.peer_addr().unwrap().ip(), port.ip());
    // Wine sends UDP from 127.0.0.1, whichever loopback address a socket has.
    if cfg!(not(windows)) {
        assert_eq!(peer.ip(), far.peer_addr().unwrap().ip());
    }
}

#[test]
#[cfg(not(target_os = "macos"))]
fn a_host_that_forwards_to_its_own_guests_listener_makes_no_loop() {
    let host = host();
    let guest = visitor(&host, JoinOptions::default());
    let port = guest.listen_for_port("files", 0).unwrap();
    host.forward_port("files", port.port()).unwrap();

    let mut near = TcpStream::connect(port).unwrap();
    near.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(near.read(&mut [0]).unwrap(), 0);
    assert_eq!(guest.port_activity().dropped.len(), 0);
}

#[test]
fn tcp_lets_the_server_speak_first_and_answer_after_a_half_close() {
    let (guest, _host, server) = tcp_session();
    let (mut near, mut far) = connect(&guest, &server);
    far.write_all(b"hello").unwrap();

    let mut greeting = [0; 5];
    near.read_exact(&mut greeting).unwrap();
    near.write_all(&greeting).and_then(|()| near.shutdown(Shutdown::Write)).unwrap();

    let question = std::io::read_to_string(&mut far).unwrap();
    far.write_all(question.repeat(1000).as_bytes()).unwrap();
    drop(far);
    assert_eq!(std::io::read_to_string(near).unwrap(), "hello".repeat(1000));
}

#[test]
fn connections_that_are_not_read_stop_their_writers_and_nothing_else() {
    let (guest, host, server) = tcp_session();
    let stalled = [(); 6].map(|()| {
        let (mut near, far) = connect(&guest, &server);
        near.set_write_timeout(Some(Duration::from_millis(300))).unwrap();

        let mut written = 0;
        while let Ok(length) = near.write(&[7; 1 << 16]) {
            written += length;
            assert!(written < 200 << 20, "nothing pushes back");
        }
        (near, far, written)
    });

    guest.set_ready(true).unwrap();
    until(&host, |now| now.lobby.as_ref().unwrap().players[1].ready);
    for (near, mut far, written) in stalled {
        drop(near);
        assert_eq!(std::io::copy(&mut far, &mut std::io::sink()).unwrap(), written as u64);
    }
}

#[test]
fn observers_and_ports_that_are_not_forwarded_reach_nothing() {
    let (guest, host, server) = tcp_session();
    let is_reset = |session: &Session| {
        let ending = TcpStream::connect(session.listen_for_port("files", 0).unwrap())
            .and_then(|mut near| near.read(&mut [0]));
        ending.is_err_and(|error| error.kind() == ErrorKind::ConnectionReset)
    };
    assert!(is_reset(&visitor(&host, JoinOptions::observer())));
    host.close_ports();
    host.notify(None, "closed").unwrap();
    assert!((0..20).any(|_| {
        guest.wait_for_events(PATIENCE).iter().any(|event| matches!(event, Event::Notice(_)))
    }));

    assert!(is_reset(&guest));
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(host.forward_port("admin", 22).is_err() && guest.forward_port("files", 22).is_err());
}

#[test]
fn what_a_game_has_sent_arrives_although_the_ports_close_behind_it() {
    const BYTES: usize = 60_000;
    let (guest, host, server) = tcp_session();
    let (mut near, mut far) = connect(&guest, &server);
    host.emulate("rtt=400".parse().unwrap()).unwrap();
    for end in [&mut near, &mut far] {
        end.write_all(&[7; BYTES]).and_then(|()| end.shutdown(Shutdown::Write)).unwrap();
    }
    host.close_ports();
    guest.close_ports();

    for end in [&mut near, &mut far] {
        assert_eq!(std::io::copy(end, &mut std::io::sink()).unwrap(), BYTES as u64);
    }
}
