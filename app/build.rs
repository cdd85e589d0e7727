//! Has a build with Steam look for Valve's library beside the program.

fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|set| set == value);
    println!("cargo::rerun-if-changed=app/build.rs");
    if is("CARGO_FEATURE_STEAM", "1") && is("CARGO_CFG_TARGET_OS", "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,$ORIGIN");
    }
}
