//! The header is generated from the functions.

use std::{fs, path::Path};

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    bindings.generate().unwrap().write(&mut generated);

    let header = root.join("include/partyline_probe.h");
    if std::env::var_os("PARTYLINE_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }

    let [kept, generated] = [fs::read(&header).unwrap(), generated]
        .map(|bytes| String::from_utf8(bytes).unwrap().replace('\r', ""));
    assert!(kept == generated, "run this test again with PARTYLINE_WRITE_HEADER=1");
}
