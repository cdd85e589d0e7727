//! A test double of a router's UPnP service. It opens UDP ports, and never closes one.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use super::{Namespace, ROUTER_ADDRESS, run_in};

const DISCOVERY_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 255, 250);
const DISCOVERY_PORT: u16 = 1900;
const ARGUMENTS: [&str; 3] = ["NewExternalPort", "NewInternalClient", "NewInternalPort"];

fn element(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{name}>")
}

fn nested(names: &[&str], content: &str) -> String {
    names.iter().rev().fold(content.into(), |inner, name| element(name, &inner))
}

fn value_of<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    xml.split_once(&format!("<{name}>"))?.1.split('<').next()
}

/// Gives the path and the body.
fn read_request(stream: &TcpStream) -> Option<(String, String)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());

    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some((head.first()?.split(' ').nth(1)?.into(), body))
}

struct Gateway {
    namespace: String,
    public_address: Ipv4Addr,
    opened: Arc<AtomicU32>,
}

impl Gateway {
    fn answer(&self, path: &str, body: &str) -> String {
        let reply = |action: &str, content: &str| {
            nested(&["Envelope", "Body", &format!("{action}Response")], content)
        };
        match (path, ARGUMENTS.map(|name| value_of(body, name))) {
            ("/device", _) => {
                let service =
                    element("serviceType", "urn:schemas-upnp-org:service:WANIPConnection:1")
                        + &element("SCPDURL", "/actions")
                        + &element("controlURL", "/control");
                nested(&["root", "device", "serviceList", "service"], &service)
            }
            ("/actions", _) => {
                let argument = |name| {
                    element("argument", &(element("name", name) + &element("direction", "in")))
                };
                let action = element("name", "AddPortMapping")
                    + &element("argumentList", &ARGUMENTS.map(argument).concat());
                nested(&["scpd", "actionList", "action"], &action)
            }
            (_, [Some(outside), Some(client), Some(inside)]) => {
                let rule = format!(
                    "add rule ip nat opened iifname wan udp dport {outside} dnat to {client}:{inside}"
                );
                run_in(&self.namespace, &["nft", "-f", "-"], &rule);
                self.opened.fetch_add(1, Relaxed);
                reply("AddPortMapping", "")
            }
            _ if body.contains("DeletePortMapping") => reply("DeletePortMapping", ""),
            _ => reply(
                "GetExternalIPAddress",
                &element("NewExternalIPAddress", &self.public_address.to_string()),
            ),
        }
    }
}

pub fn serve(router: &Namespace, public_address: Ipv4Addr) -> Arc<AtomicU32> {
    let (discovery, web) = router.enter(|| {
        let discovery = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, DISCOVERY_PORT)).unwrap();
        discovery.join_multicast_v4(&DISCOVERY_GROUP, &ROUTER_ADDRESS).unwrap();
        (discovery, TcpListener::bind((ROUTER_ADDRESS, 0)).unwrap())
    });

    let found =
        format!("HTTP/1.1 200 OK\r\nLocation: http://{}/device\r\n\r\n", web.local_addr().unwrap());
    std::thread::spawn(move || {
        while let Ok((_, seeker)) = discovery.recv_from(&mut [0; 1500]) {
            discovery.send_to(found.as_bytes(), seeker).ok();
        }
    });

    let opened = Arc::<AtomicU32>::default();
    let gateway = Gateway { namespace: router.0.clone(), public_address, opened: opened.clone() };
    std::thread::spawn(move || {
        for mut stream in web.incoming().flatten() {
            let Some((path, body)) = read_request(&stream) else { continue };
            let xml = gateway.answer(&path, &body);
            let head =
                format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}", xml.len());
            stream.write_all(format!("{head}\r\n\r\n{xml}").as_bytes()).ok();
        }
    });
    opened
}
