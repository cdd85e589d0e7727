//! The library's folders import one way.

use std::{fs, path::Path};

/// Each may use only itself and those before it.
const LAYERS: [&str; 12] = [
    "base",
    "game",
    "replication",
    "rules",
    "trace",
    "foreign",
    "protocol",
    "link",
    "core",
    "io",
    "session",
    "testing",
];

/// The first name of each path that starts at `crate::`, or that climbs to there with `super::`.
fn roots_named(source: &str, depth: usize) -> Vec<String> {
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<String>().replace(&"super::".repeat(depth), "crate::");
    let name_at = |text: &str| -> String {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };

    let mut roots = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut nesting = 0;
        roots.push(name_at(path));
        for (at, c) in path.char_indices() {
            nesting += i32::from(c == '{') - i32::from(c == '}');
            if nesting == 0 {
                break;
            }
            if nesting == 1 && matches!(c, '{' | ',') {
                roots.push(name_at(&path[at + 1..]));
            }
        }
    }

    roots.retain(|root| !root.is_empty());
    roots
}

fn check(folder: &Path, depth: usize, allowed: &[&str]) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            check(&path, depth + 1, allowed);
            continue;
        }

        let source = fs::read_to_string(&path).unwrap();
        let product = source.split("\nmod tests {").next().unwrap();
        for root in roots_named(product, depth + usize::from(!path.ends_with("mod.rs"))) {
            assert!(allowed.contains(&root.as_str()), "{} uses crate::{root}", path.display());
        }
    }
}

/// The re-exports of `lib.rs` are refused too, since they would hide where a name comes from.
#[test]
fn each_layer_imports_only_from_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(fs::read_dir(&source).unwrap().count(), LAYERS.len() + 1, "a layer is not listed");

    for (position, layer) in LAYERS.iter().enumerate() {
        check(&source.join(layer), 1, &LAYERS[..=position]);
    }
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let source = "use crate::{base::{a, b}, io};\nuse super::super::link::C;\nlet d = crate::D;";
    assert_eq!(roots_named(source, 2), ["base", "io", "link", "D"]);
}
