//! Asking a game to end in a way that it can hear: its windows are closed, or its console gets Ctrl+C.

use windows_sys::{
    Win32::{
        Foundation::{HWND, LPARAM, TRUE},
        System::Console::{
            AttachConsole, FreeConsole, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
        },
        UI::WindowsAndMessaging::{
            EnumWindows, GetWindowThreadProcessId, IsWindowVisible, PostMessageW, WM_CLOSE,
        },
    },
    core::BOOL,
};

use super::job::{self, Job};

fn windows_of(processes: &[u32]) -> Vec<HWND> {
    unsafe extern "system" fn collect(window: HWND, all: LPARAM) -> BOOL {
        // SAFETY: it points to the list below.
        unsafe { (*(all as *mut Vec<HWND>)).push(window) };
        TRUE
    }

    let mut all = Vec::<HWND>::new();
    // SAFETY: the list outlives the call. A window that has gone only makes the others fail.
    unsafe {
        EnumWindows(Some(collect), &raw mut all as LPARAM);
        all.retain(|window| {
            let mut process = 0;
            GetWindowThreadProcessId(*window, &mut process);
            processes.contains(&process) && IsWindowVisible(*window) == TRUE
        });
    }
    all
}

extern "system" fn ignore(_: u32) -> BOOL {
    TRUE
}

/// Only for a process with no console of its own, since it has to join the game's. `event` is Ctrl+C or Ctrl+Break.
pub(super) fn ask_to_end(job: &Job, event: u32) {
    let members = job.members();
    let windows = windows_of(&members);

    // SAFETY: none of these takes a pointer to data.
    unsafe {
        for &window in &windows {
            PostMessageW(window, WM_CLOSE, 0, 0);
        }

        // Ctrl+C would end a game that has a window before it had saved.
        if windows.is_empty() && members.iter().any(|process| AttachConsole(*process) == TRUE) {
            SetConsoleCtrlHandler(Some(ignore), TRUE);
            GenerateConsoleCtrlEvent(event, 0);
            FreeConsole();
        }
    }
}

/// After Ctrl+C, a batch file whose game has ended waits for an answer to "Terminate batch job?".
pub(super) fn end_idle_shells(job: &Job) {
    let members = job.members();
    if !members.is_empty() && members.iter().all(|process| job::runs(*process, "cmd.exe")) {
        job.terminate();
    }
}
