//! Relays and `doctor`, on loopback. `homes` plays through real routers.

#[cfg(target_os = "linux")]
mod homes;

use crate::support::*;

#[test]
fn a_relay_keeps_its_url_and_doctor_names_what_is_wrong_with_another() {
    let computer = Computer::new();
    let (relay, url) = computer.relay(&["--port", "0"]);
    let diagnosis = computer.json(&["doctor", "--relay", &url]).remove(0);
    assert!(
        diagnosis["udp"] == true && diagnosis["relays"][0]["rtt_ms"].is_number(),
        "{diagnosis}"
    );

    let (place, key) = url.rsplit_once('/').unwrap();
    let with_typo_at = |at: usize| {
        let wrong = if &key[at..=at] == "a" { "b" } else { "a" };
        format!("{place}/{}{wrong}{}", &key[..at], &key[at + 1..])
    };
    let code_for = |url: &str| {
        let output = computer.run(&["doctor", "--json", "--relay", url]);
        assert_eq!(output.status.code(), Some(1));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["relays"][0]["error"]["code"]
            .clone()
    };
    assert_eq!(
        [code_for(&with_typo_at(3)), code_for(&with_typo_at(35))],
        ["relay_pin", "relay_refused"]
    );
    assert_eq!(
        code_for("https://192.0.2.1"),
        "offline",
        "loopback keeps everything on the machine"
    );

    drop(relay);
    let (_relay, again) = computer.relay(&["--port", "0"]);
    assert_eq!(again.rsplit_once('/').unwrap().1, key);
}

#[test]
fn a_damaged_relay_key_and_a_bad_url_are_refused_by_name() {
    let computer = Computer::new();
    std::fs::write(computer.home().join("relay.key"), "partyline identity 1\n0707").unwrap();
    for (arguments, cause) in [
        (&["relay", "--port", "0", "--for", "1"][..], "relay.key: it is damaged"),
        (&["host", "--headless", "--for", "1", "--relay", "https://a.example/abc"], "cut off"),
        (&["doctor", "--relay", "yes"], "`public`"),
    ] {
        let output = computer.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{output:?}");
    }
}

#[test]
fn a_host_with_a_relay_is_still_joined_over_the_lan() {
    let [here, there] = [Computer::new(), Computer::new()];
    #[cfg_attr(not(unix), allow(unused, reason = "only Unix can signal it"))]
    let (mut relay, url) = here.relay(&["--port", "0"]);
    let (mut host, invite) = here.host(&["--relay", &url]);
    assert_eq!(host.seen.last().unwrap()["lan_only"], false);
    assert!(invite.len() < 280, "{invite}");

    let code = host.ask("invite-code");
    let _guest = there.join(&[&code]);
    host.until_path(1, "lan");

    #[cfg(unix)]
    {
        relay.signal("TERM");
        assert_eq!(relay.expect(json!({ "event": "summary" }))["bytes_sent"], 0);
        host.expect_notice("is down");
    }
}
