//! A job object: every process that a game starts is in it, and ends when its last handle closes.

use std::{
    ffi::OsString,
    io,
    os::windows::{
        ffi::OsStringExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::PathBuf,
    process::Child,
    ptr::{null, null_mut},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use partyline_net::OrLog;
use windows_sys::{
    Win32::{
        Foundation::{FALSE, HANDLE, INVALID_HANDLE_VALUE},
        System::{
            Diagnostics::ToolHelp::{
                CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First,
                Thread32Next,
            },
            JobObjects::*,
            SystemServices::{JOB_OBJECT_QUERY, JOB_OBJECT_TERMINATE},
            Threading::{
                OpenProcess, OpenThread, PROCESS_QUERY_LIMITED_INFORMATION,
                QueryFullProcessImageNameW, ResumeThread, THREAD_SUSPEND_RESUME,
            },
        },
    },
    core::BOOL,
};

const MOST_PROCESSES: usize = 1024;

/// The system's `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for the list.
#[repr(C)]
struct ProcessList {
    assigned: u32,
    listed: u32,
    ids: [usize; MOST_PROCESSES],
}

fn check(result: BOOL) -> io::Result<()> {
    if result == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// It is what a call has just returned: a handle that nothing else owns, or a failure.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// The standard library does not give out a child's thread.
fn resume(process: u32) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };

    // SAFETY: the handles are new, and the entry has its size.
    unsafe {
        let threads = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        check(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != process {
            check(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }

        let thread = own(OpenThread(THREAD_SUSPEND_RESUME, FALSE, entry.th32ThreadID))?;
        check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// Whether a process runs a program with this file name.
pub(super) fn runs(process: u32, name: &str) -> bool {
    let mut path = [0; 1024];
    let mut length = path.len() as u32;

    // SAFETY: the handle is new, and the length is the buffer's.
    let result = unsafe {
        own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, process)).and_then(|process| {
            check(QueryFullProcessImageNameW(
                process.as_raw_handle(),
                0,
                path.as_mut_ptr(),
                &mut length,
            ))
        })
    };

    let path = result.map(|()| PathBuf::from(OsString::from_wide(&path[..length as usize])));
    path.is_ok_and(|path| path.file_name().is_some_and(|file| file.eq_ignore_ascii_case(name)))
}

pub(super) struct Job {
    handle: OwnedHandle,
    /// By which the watchdog opens it.
    pub name: String,
}

impl Job {
    pub fn create() -> io::Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let started = jiff::Timestamp::now().as_microsecond();
        let name =
            format!("partyline-{}-{started}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));

        // A store's client that a game starts may ask to leave, and must then outlive it.
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;

        // SAFETY: the name ends with a zero, and the limits have the size that is given.
        unsafe {
            let handle = own(CreateJobObjectW(null(), wide(&name).as_ptr()))?;
            check(SetInformationJobObject(
                handle.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            ))?;
            Ok(Self { handle, name })
        }
    }

    pub fn open(name: &str) -> io::Result<Self> {
        // SAFETY: the name ends with a zero.
        let handle = unsafe {
            own(OpenJobObjectW(
                JOB_OBJECT_QUERY | JOB_OBJECT_TERMINATE,
                FALSE,
                wide(name).as_ptr(),
            ))?
        };
        Ok(Self { handle, name: name.into() })
    }

    /// Takes in a process that was started suspended, and lets it run.
    pub fn adopt(&self, child: &Child) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe {
            AssignProcessToJobObject(self.handle.as_raw_handle(), child.as_raw_handle())
        })?;
        resume(child.id())
    }

    /// Its processes, without the system's own that runs their console.
    pub fn members(&self) -> Vec<u32> {
        let mut list = ProcessList { assigned: 0, listed: 0, ids: [0; _] };

        // SAFETY: the list has the size that is given. If it is too short, it is filled and the call fails.
        unsafe {
            QueryInformationJobObject(
                self.handle.as_raw_handle(),
                JobObjectBasicProcessIdList,
                (&raw mut list).cast(),
                size_of_val(&list) as u32,
                null_mut(),
            );
        }

        let ids = list.ids.iter().take(list.listed as usize).map(|id| *id as u32);
        ids.filter(|process| !runs(*process, "conhost.exe")).collect()
    }

    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        check(unsafe { TerminateJobObject(self.handle.as_raw_handle(), 1) }).or_log("end the game");
    }
}
