//! Has a build with Steam look for Valve's library beside the program, and gives the Windows program
//! its icon and its version.

fn main() -> std::io::Result<()> {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|set| set == value);
    println!("cargo::rerun-if-changed=app/build.rs");
    println!("cargo::rerun-if-changed=assets/icon.ico");

    if is("CARGO_FEATURE_STEAM", "1") && is("CARGO_CFG_TARGET_OS", "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,$ORIGIN");
    }

    if is("CARGO_CFG_TARGET_OS", "windows") {
        // The firewall and the task manager show the description as the program's name.
        winresource::WindowsResource::new()
            .set_icon("assets/icon.ico")
            .set("FileDescription", "Partyline")
            .set("ProductName", "Partyline")
            .set("LegalCopyright", "The Partyline contributors")
            .compile()?;
    }
    Ok(())
}
