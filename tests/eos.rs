//! `--provider eos`, on the test double of the SDK's library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use crate::support::*;

fn with_secret(secret: &str) -> Computer {
    let computer = Computer::new();
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name(format!("{DLL_PREFIX}eos_double{DLL_SUFFIX}"));
    let ids = ["product", "sandbox", "deployment", "client"]
        .map(|name| format!("{name}_id = 'hush-{name}'\n"))
        .concat();
    let folder = computer.home().join("profiles/player-1");

    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(
        folder.join("settings.toml"),
        format!(
            "provider = 'eos'\n[eos]\nlibrary = '{}'\n{ids}client_secret = {secret}\n",
            library.display()
        ),
    )
    .unwrap();
    computer
}

#[test]
fn a_host_signs_in_and_nothing_that_it_writes_has_a_credential() {
    let computer = with_secret("'hush-secret'");
    let (mut host, _) = computer.host(&["--provider", "eos"]);
    assert!(host.seen[0]["text"].as_str().unwrap().contains("Your id there is 0002"));
    for line in ["bug-report", "quit"] {
        host.type_line(line);
    }

    assert_eq!(host.exit_status(), 0);
    let report =
        computer.home().join("reports").read_dir().unwrap().next().unwrap().unwrap().path();
    let exported = computer
        .run(&["export", report.join("capture.plcap").to_str().unwrap(), "--format", "jsonl"])
        .stdout;
    let texts = ["log.txt", "versions.txt"]
        .map(|name| std::fs::read_to_string(report.join(name)).unwrap())
        .concat();

    assert!(
        !exported.is_empty()
            && !format!("{texts}{}{:?}", String::from_utf8_lossy(&exported), host.seen)
                .contains("hush")
    );
}

#[test]
fn a_failed_sign_in_is_an_error_and_a_missing_setting_falls_back_to_the_lan() {
    let refused = with_secret("'wrong'");
    let mut host = refused.start(&["host", "--provider", "eos"]);
    host.expect(json!({ "event": "error", "code": "not_signed_in" }));
    assert_eq!(host.exit_status(), 1);

    for (secret, cause) in [
        ("''", "lack client_secret"),
        ("123456789", "line 8: [eos] has no setting `client_secret`"),
    ] {
        let computer = with_secret(secret);
        let (host, _) = computer.host(&["--provider", "eos"]);
        let told = format!("{:?}", host.seen);
        assert!(
            told.contains(cause) && told.contains("LAN is used") && !told.contains("123456789"),
            "{told}"
        );
    }
}
