//! The service's state, and the handles that are given out.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ffi::{CStr, CString, c_char, c_void},
    sync::{Mutex, MutexGuard},
    thread::ThreadId,
};

use eos_sys::*;

pub const OK: EOS_EResult = EOS_EResult_EOS_Success;
pub type Data = *mut c_void;
type Later = Box<dyn FnOnce() + Send>;

#[derive(Clone, Default)]
pub struct Lobby {
    pub id: CString,
    pub deployment: String,
    pub bucket: CString,
    pub owner: usize,
    pub permission: EOS_ELobbyPermissionLevel,
    pub attributes: BTreeMap<CString, CString>,
    pub members: BTreeSet<usize>,
    pub invited: BTreeSet<usize>,
}

/// What a handle stands for. A modification and details are each a copy of a lobby.
pub enum Held {
    Lobby(Lobby),
    Search {
        bucket: Option<CString>,

        found: Vec<Lobby>,
    },
    /// A struct that was copied out, with the texts that it points to.
    Copy(#[allow(dead_code, reason = "they only have to live")] Vec<CString>),
    Notification,
}

#[derive(PartialEq)]
pub enum Mishap {
    CreationFails,
    UpdateFails,
    LobbyCloses,
    TooManyRequests,
}

pub struct Platform {
    pub thread: ThreadId,
    pub deployment: String,
    pub is_refused: bool,
    pub mishaps: Vec<Mishap>,
    pub throttled_at: Option<std::time::SystemTime>,
    pub forces_relays: bool,
    pub has_device_id: bool,
    /// 0 until somebody is signed in.
    pub user: usize,
    pub logins: u32,
    pub due: Vec<Later>,
    pub on_expiry: Option<(usize, EOS_Connect_OnAuthExpirationCallback)>,
    pub on_invite: Option<(usize, EOS_Lobby_OnLobbyInviteReceivedCallback)>,
    pub on_member: Option<(usize, EOS_Lobby_OnLobbyMemberStatusReceivedCallback)>,
    pub on_caller: Option<(usize, EOS_P2P_OnIncomingConnectionRequestCallback)>,
    pub accepted: BTreeSet<usize>,
    pub callers: BTreeSet<usize>,
    pub packets: VecDeque<(usize, EOS_P2P_SocketId, u8, Vec<u8>)>,
}

pub struct World {
    pub is_initialised: bool,
    pub platforms: BTreeMap<usize, Platform>,
    /// Each with its platform.
    pub held: BTreeMap<usize, (usize, Held)>,
    pub lobbies: BTreeMap<CString, Lobby>,
    /// A user's handle is the position of the id here, from 1.
    pub users: Vec<String>,
    pub known: BTreeSet<(String, usize)>,
    last_handle: usize,
}

static WORLD: Mutex<World> = Mutex::new(World {
    is_initialised: false,
    platforms: BTreeMap::new(),
    held: BTreeMap::new(),
    lobbies: BTreeMap::new(),
    users: Vec::new(),
    known: BTreeSet::new(),
    last_handle: 0,
});

pub fn world() -> MutexGuard<'static, World> {
    WORLD.lock().expect("a broken rule aborts")
}

/// `0002`, and the name's first 14 bytes in hexadecimal, filled up with `f`.
pub fn id_of(name: &str) -> String {
    format!(
        "0002{:f<28}",
        name.bytes().take(14).map(|byte| format!("{byte:02x}")).collect::<String>()
    )
}

/// # Safety
/// It is null or a C string.
pub unsafe fn text(text: *const c_char, most_bytes: u32) -> CString {
    assert!(!text.is_null(), "a text that is needed is null");
    // SAFETY: as the caller promises.
    let text = unsafe { CStr::from_ptr(text) };
    assert!(
        (1..=most_bytes as usize).contains(&text.to_str().expect("a text is UTF-8").len()),
        "a text is empty or too long"
    );
    text.into()
}

impl World {
    pub fn new_handle(&mut self) -> usize {
        self.last_handle += 1;
        self.last_handle
    }

    pub fn user(&mut self, id: String) -> usize {
        if !self.users.contains(&id) {
            self.users.push(id.clone());
        }
        self.users.iter().take_while(|other| **other != id).count() + 1
    }

    /// An interface's handle is its platform's.
    pub fn platform<T>(&mut self, handle: *mut T) -> &mut Platform {
        let platform = self.platforms.get_mut(&(handle as usize)).expect("the platform is live");
        assert_eq!(
            platform.thread,
            std::thread::current().id(),
            "a platform is used from one thread"
        );
        platform
    }

    pub fn signed_in<T>(&mut self, handle: *mut T, user: EOS_ProductUserId) -> &mut Platform {
        let platform = self.platform(handle);
        assert!(
            platform.user != 0 && platform.user == user as usize,
            "the local user is the one who signed in"
        );
        platform
    }

    pub fn platform_of(&mut self, deployment: &str, user: usize) -> Option<&mut Platform> {
        self.platforms
            .values_mut()
            .find(|platform| platform.user == user && platform.deployment == deployment)
    }

    pub fn give<T, H>(&mut self, platform: *mut T, held: Held) -> *mut H {
        let handle = self.new_handle();
        self.held.insert(handle, (platform as usize, held));
        handle as *mut H
    }

    /// The struct stays allocated, so that its address is never another handle's.
    pub fn copy_out<T>(&mut self, platform: usize, value: T, texts: Vec<CString>) -> *mut T {
        let copy = Box::into_raw(Box::new(value));
        self.held.insert(copy as usize, (platform, Held::Copy(texts)));
        copy
    }

    pub fn held<H>(&mut self, handle: *mut H) -> &mut (usize, Held) {
        self.held.get_mut(&(handle as usize)).expect("the handle is live")
    }

    pub fn release<H>(&mut self, handle: *mut H) {
        self.held.remove(&(handle as usize)).expect("a handle is released once");
    }
}

impl Platform {
    pub fn suffers(&mut self, mishap: Mishap) -> bool {
        self.mishaps.pop_if(|next| *next == mishap).is_some()
    }

    /// Calls back on the next tick. `info` gets the client's data, and a text that ends with the call.
    pub fn later<I: 'static>(
        &mut self,
        data: usize,
        call: Option<unsafe extern "C" fn(*const I)>,
        text: &CStr,
        info: impl FnOnce(Data, *const c_char) -> I + Send + 'static,
    ) {
        let call = call.expect("a callback is given");
        let text = text.to_owned();
        // SAFETY: the callback gets the struct that its type names.
        self.due.push(Box::new(move || unsafe { call(&info(data as Data, text.as_ptr())) }));
    }
}

/// Calls back with a result and these fields.
macro_rules! answer {
    ($platform:expr, $data:expr, $call:expr, $type:ident, $result:expr $(, $field:ident: $value:expr)*) => {{
        let result = $result;
        $platform.later($data as usize, $call, c"", move |data, _| {
            #[allow(clippy::needless_update, reason = "some have no other field")]
            let info = $type { ResultCode: result, ClientData: data, $($field: $value,)* ..Default::default() };
            info
        })
    }};
}
pub(crate) use answer;
