//! `partyline.com`. A shell does not wait for a program that has no console, such as `partyline.exe`.
//! It prefers a `.com` file of the same name, and this one starts the program and waits for it.

use std::{
    io::{self, Write},
    process::{self, Command},
};

/// The program shares the console, so it hears Ctrl+C too, and decides when both end.
#[cfg(windows)]
#[allow(unsafe_code, reason = "it calls the system")]
fn outlast_ctrl_c() {
    use windows_sys::Win32::{Foundation::TRUE, System::Console::SetConsoleCtrlHandler};

    extern "system" fn ignore(_: u32) -> i32 {
        TRUE
    }
    // SAFETY: the handler is a plain function.
    unsafe { SetConsoleCtrlHandler(Some(ignore), TRUE) };
}

fn main() -> io::Result<()> {
    #[cfg(windows)]
    outlast_ctrl_c();

    let program = std::env::current_exe()?.with_file_name("partyline.exe");
    match Command::new(&program).args(std::env::args_os().skip(1)).status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => {
            writeln!(
                io::stderr(),
                "partyline: {} could not be started: {error}",
                program.display()
            )?;
            process::exit(2)
        }
    }
}
