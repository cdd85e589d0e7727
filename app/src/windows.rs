//! What Windows asks of a program that has both a window and a command line.

#![allow(unsafe_code, reason = "it calls the system")]

use std::{
    io,
    ptr::{null, null_mut},
    sync::atomic::Ordering::Relaxed,
};

use windows_sys::{
    Win32::{
        Foundation::{HWND, LPARAM, LRESULT, TRUE, WPARAM},
        System::{
            Console::{
                ATTACH_PARENT_PROCESS, AttachConsole, CTRL_BREAK_EVENT, CTRL_C_EVENT,
                SetConsoleCtrlHandler,
            },
            Shutdown::ShutdownBlockReasonCreate,
        },
        UI::WindowsAndMessaging::{
            CreateWindowExW, DefWindowProcW, DispatchMessageW, GetMessageW, MB_ICONERROR, MSG,
            MessageBoxW, RegisterClassW, WM_CLOSE, WM_ENDSESSION, WNDCLASSW,
        },
    },
    core::{BOOL, w},
};

use crate::lifetime::IS_INTERRUPTED;

/// The program has no console of its own. Started from a terminal, it uses that one.
pub fn attach_to_the_terminal() {
    // SAFETY: it takes no pointer. It fails where there is no terminal, and leaves redirections alone.
    unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
}

/// Windows ends the process as soon as its handler returns, so this does not. The main thread saves, and exits.
fn hold_until_the_exit() -> ! {
    loop {
        std::thread::park();
    }
}

extern "system" fn on_console_event(event: u32) -> BOOL {
    IS_INTERRUPTED.store(true, Relaxed);
    if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) { TRUE } else { hold_until_the_exit() }
}

extern "system" fn on_message(
    window: HWND,
    message: u32,
    first: WPARAM,
    second: LPARAM,
) -> LRESULT {
    match message {
        WM_ENDSESSION if first != 0 => {
            IS_INTERRUPTED.store(true, Relaxed);
            // SAFETY: the window is this thread's, and the text is static.
            unsafe { ShutdownBlockReasonCreate(window, w!("Saving the game")) };
            hold_until_the_exit()
        }
        // This is how `taskkill` asks.
        WM_CLOSE => {
            IS_INTERRUPTED.store(true, Relaxed);
            0
        }
        // SAFETY: the arguments are as the system gave them.
        _ => unsafe { DefWindowProcW(window, message, first, second) },
    }
}

/// Only a window hears of logging off and shutting down, so this keeps one that is never shown.
fn listen_for_the_sessions_end() {
    let name = w!("PartylineSessionEnd");
    let class =
        WNDCLASSW { lpfnWndProc: Some(on_message), lpszClassName: name, ..WNDCLASSW::default() };
    let mut message = MSG::default();

    // SAFETY: the class and the message outlive the calls, and the name is static.
    unsafe {
        RegisterClassW(&class);
        CreateWindowExW(
            0,
            name,
            w!("Partyline"),
            0,
            0,
            0,
            0,
            0,
            null_mut(),
            null_mut(),
            null_mut(),
            null(),
        );

        while GetMessageW(&mut message, null_mut(), 0, 0) > 0 {
            DispatchMessageW(&message);
        }
    }
}

/// Has Ctrl+C, closing the console, logging off and shutting down end the run in good order.
pub fn catch_interruptions() -> io::Result<()> {
    std::thread::Builder::new()
        .name("partyline-session-end".into())
        .spawn(listen_for_the_sessions_end)?;

    // SAFETY: the handler is a plain function.
    if unsafe { SetConsoleCtrlHandler(Some(on_console_event), TRUE) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Returns once the message has been dismissed.
pub fn show_message(message: &str) {
    let text: Vec<u16> = message.encode_utf16().chain([0]).collect();
    // SAFETY: both texts end with a zero.
    unsafe { MessageBoxW(null_mut(), text.as_ptr(), w!("Partyline"), MB_ICONERROR) };
}
