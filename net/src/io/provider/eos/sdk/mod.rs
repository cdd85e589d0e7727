//! Safe calls into Epic's SDK. All of the provider's unsafe code is in this module.
//!
//! What every call rests on: an `Sdk` stays on its thread, and its handles are live until it is dropped.
//! The SDK copies options before it returns, and runs callbacks only inside `tick`, on that thread.

#![allow(
    unsafe_code,
    reason = "it is the boundary to a C library, and each block says why it is sound"
)]

mod api;
mod lobby;
mod p2p;
mod sign_in;

use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, CString, c_char},
    ptr::null_mut,
    rc::Rc,
};

use eos_sys::*;
use parking_lot::{Mutex, MutexGuard};

use super::setup::{Setup, read_account};
use crate::protocol::account::Account;
use api::{Api, Data};

pub(super) use lobby::Details;

pub(super) const LARGEST_PACKET: usize = EOS_P2P_MAX_PACKET_SIZE as usize;
const SUCCESS: EOS_EResult = EOS_EResult_EOS_Success;
const TRUE: EOS_Bool = EOS_TRUE as EOS_Bool;
const SOCKET_NAME: &[u8] = b"Partyline";
/// Past this the SDK drops packets, which QUIC takes as loss.
const QUEUED_BYTES: u64 = 4 << 20;

/// The SDK's options of this type and version, with zero in every field that is not given.
macro_rules! options {
    ($version:ident, $type:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        #[allow(clippy::needless_update, reason = "some have no other field")]
        let options = $type {
            ApiVersion: $version as i32,
            $($field: $value,)*
            ..Default::default()
        };
        options
    }};
}
use options;

/// An error is the name of the SDK's result.
pub(super) type Outcome<T = ()> = Result<T, String>;

pub(super) enum SdkEvent {
    SignedIn(Outcome<Account>),
    SignInExpires,
    LobbyCreated(Outcome<CString>),
    LobbyUpdated(Outcome),
    LobbyLost(CString),
    /// Something that was asked of a lobby failed.
    LobbyTrouble(&'static str, String),
    Found(Outcome<Vec<Details>>),
    Invited(Account, Details),
    Caller(Account),
}

/// What a callback was told. It only copies, since the SDK's pointers end with it.
enum Answer {
    DeviceId,
    Auth(EOS_EpicAccountId),
    User(EOS_ProductUserId, EOS_ContinuanceToken),
    Expiring,
    Lobby(CString),
    Done(Option<&'static str>),
    Updated,
    Left,
    Member(CString, EOS_ProductUserId, EOS_ELobbyMemberStatus),
    Found,
    Invite(EOS_ProductUserId, CString),
    Caller(EOS_ProductUserId),
}

type Answers = RefCell<Vec<(EOS_EResult, Answer)>>;

/// A callback that queues a result and an answer, which it makes from the SDK's data.
macro_rules! callback {
    ($type:ident, |$info:ident| $answer:expr) => {{
        unsafe extern "C" fn call(info: *const $type) {
            // SAFETY: the SDK passes its data, with the `ClientData` that it was given: the answers of a live `Sdk`.
            let ($info, answers) = unsafe {
                (&*info, &*(*info).ClientData.cast::<$crate::io::provider::eos::sdk::Answers>())
            };
            answers.borrow_mut().push($answer);
        }
        Some(call as unsafe extern "C" fn(*const $type))
    }};
}
use callback;

/// # Safety
/// `text` is null, or a C string that is live for this call.
unsafe fn copy_text(text: *const c_char) -> CString {
    // SAFETY: as the caller promises.
    if text.is_null() { CString::default() } else { unsafe { CStr::from_ptr(text) }.into() }
}

/// The SDK is started once in a process, and must not be called after it is shut down.
pub(super) struct Process {
    platforms: usize,
    pub is_ending: bool,
}

pub(super) fn process() -> MutexGuard<'static, Process> {
    static PROCESS: Mutex<Process> = Mutex::new(Process { platforms: 0, is_ending: false });
    PROCESS.lock()
}

/// The platform, which every lobby's details keep alive too.
struct Platform {
    api: Api,
    handle: EOS_HPlatform,
    /// After the platform in the order of dropping, which may still call back as it is released.
    answers: Box<Answers>,
}

impl Drop for Platform {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the handle and of everything that came from it.
        unsafe { (self.api.EOS_Platform_Release)(self.handle) };

        let mut process = process();
        process.platforms -= 1;
        if process.is_ending && process.platforms == 0 {
            // SAFETY: no platform is left, and `start` makes no other.
            unsafe { (self.api.EOS_Shutdown)() };
        }
    }
}

pub(super) struct Sdk {
    platform: Rc<Platform>,
    api: Api,
    auth: EOS_HAuth,
    connect: EOS_HConnect,
    lobby: EOS_HLobby,
    p2p: EOS_HP2P,
    user: EOS_ProductUserId,
    search: EOS_HLobbySearch,
    /// Of expiry, invites, callers and lobbies, from the first sign-in on.
    notifications: Option<[u64; 4]>,
    leavings: Cell<usize>,
    /// Whether the service has said that there are too many requests, until that is taken.
    pub is_throttled: bool,
    socket: EOS_P2P_SocketId,
    setup: Setup,
}

impl Sdk {
    pub fn start(setup: Setup) -> Outcome<Self> {
        let api = Api::load(&setup.library)?;
        let mut process = process();
        if process.is_ending {
            return Err("this process has had its last use of the SDK".into());
        }

        let queues = options!(
            EOS_P2P_SETPACKETQUEUESIZE_API_LATEST,
            EOS_P2P_SetPacketQueueSizeOptions {
                IncomingPacketQueueMaxSizeBytes: QUEUED_BYTES,
                OutgoingPacketQueueMaxSizeBytes: QUEUED_BYTES
            }
        );

        // On a direct connection each end learns the other's IP address, before any host can refuse.
        // The setting is for the whole platform, so it cannot spare friends.
        let relays = options!(
            EOS_P2P_SETRELAYCONTROL_API_LATEST,
            EOS_P2P_SetRelayControlOptions { RelayControl: EOS_ERelayControl_EOS_RC_ForceRelays }
        );

        let version = CString::new(env!("CARGO_PKG_VERSION")).unwrap_or_default();
        let start = options!(
            EOS_INITIALIZE_API_LATEST,
            EOS_InitializeOptions {
                ProductName: c"Partyline".as_ptr(),
                ProductVersion: version.as_ptr()
            }
        );

        let [product, sandbox, deployment, client, secret] =
            setup.ids.each_ref().map(|id| id.as_ptr());

        // The overlay would hook the window's graphics, and invites have a screen of our own.
        let create = options!(
            EOS_PLATFORM_OPTIONS_API_LATEST,
            EOS_Platform_Options {
                ProductId: product,
                SandboxId: sandbox,
                DeploymentId: deployment,
                Flags: EOS_PF_DISABLE_OVERLAY.into(),
                ClientCredentials: EOS_Platform_ClientCredentials {
                    ClientId: client,
                    ClientSecret: secret
                }
            }
        );

        let mut socket = options!(EOS_P2P_SOCKETID_API_LATEST, EOS_P2P_SocketId {});
        for (place, letter) in socket.SocketName.iter_mut().zip(SOCKET_NAME) {
            *place = *letter as c_char;
        }

        // SAFETY: the options and their strings outlive the calls, and the handle is checked before it is used.
        unsafe {
            let result = (api.EOS_Initialize)(&start);
            if ![SUCCESS, EOS_EResult_EOS_AlreadyConfigured].contains(&result) {
                return Err(format!("the SDK would not start ({})", name_of(&api, result)));
            }

            let handle = (api.EOS_Platform_Create)(&create);
            if handle.is_null() {
                return Err(
                    "the SDK refused the ids, or is older than this program's bindings".into()
                );
            }

            process.platforms += 1;
            let p2p = (api.EOS_Platform_GetP2PInterface)(handle);
            (api.EOS_P2P_SetPacketQueueSize)(p2p, &queues);
            (api.EOS_P2P_SetRelayControl)(p2p, &relays);

            Ok(Self {
                platform: Rc::new(Platform { api, handle, answers: Box::default() }),
                auth: (api.EOS_Platform_GetAuthInterface)(handle),
                connect: (api.EOS_Platform_GetConnectInterface)(handle),
                lobby: (api.EOS_Platform_GetLobbyInterface)(handle),
                p2p,
                user: null_mut(),
                search: null_mut(),
                notifications: None,
                leavings: Cell::new(0),
                is_throttled: false,
                api,
                socket,
                setup,
            })
        }
    }

    fn data(&self) -> Data {
        std::ptr::from_ref::<Answers>(&self.platform.answers).cast_mut().cast()
    }

    fn check(&self, result: EOS_EResult) -> Outcome {
        if result == SUCCESS { Ok(()) } else { Err(name_of(&self.api, result)) }
    }

    fn account_of(&self, user: EOS_ProductUserId) -> Option<Account> {
        let mut text = [0u8; EOS_PRODUCTUSERID_MAX_LENGTH as usize + 1];
        // SAFETY: the id came from the SDK, which writes no more than the length that it is given.
        let result = unsafe {
            (self.api.EOS_ProductUserId_ToString)(
                user,
                text.as_mut_ptr().cast(),
                &mut (text.len() as i32),
            )
        };

        read_account(
            CStr::from_bytes_until_nul(&text).ok().filter(|_| result == SUCCESS)?.to_str().ok()?,
        )
    }

    fn user_of(&self, account: Account) -> EOS_ProductUserId {
        // SAFETY: it is a C string, in the form that the SDK writes.
        unsafe {
            (self.api.EOS_ProductUserId_FromString)(format!("{:032x}\0", account.0).as_ptr().cast())
        }
    }

    pub fn tick(&mut self) -> Vec<SdkEvent> {
        // SAFETY: the platform is live, and the answers are not borrowed meanwhile.
        unsafe { (self.api.EOS_Platform_Tick)(self.platform.handle) };
        self.platform
            .answers
            .take()
            .into_iter()
            .filter_map(|(result, answer)| self.follow(result, answer))
            .collect()
    }

    fn follow(&mut self, result: EOS_EResult, answer: Answer) -> Option<SdkEvent> {
        // SAFETY: it takes a number.
        if unsafe { (self.api.EOS_EResult_IsOperationComplete)(result) } != TRUE {
            return None;
        }

        self.is_throttled |= result == EOS_EResult_EOS_TooManyRequests;
        let outcome = self.check(result);
        let failed = |outcome: Outcome| outcome.err().map(|why| SdkEvent::SignedIn(Err(why)));
        match answer {
            Answer::DeviceId
                if result == EOS_EResult_EOS_DuplicateNotAllowed || outcome.is_ok() =>
            {
                self.log_in(None);
            }
            Answer::DeviceId => return failed(outcome),
            Answer::Auth(account) => {
                return failed(
                    outcome
                        .and_then(|()| self.id_token(account))
                        .map(|token| self.log_in(Some(&token))),
                );
            }
            Answer::User(_, token) if result == EOS_EResult_EOS_InvalidUser && !token.is_null() => {
                self.create_user(token);
            }
            Answer::User(user, _) => {
                return Some(SdkEvent::SignedIn(outcome.and_then(|()| self.become_user(user))));
            }
            Answer::Expiring => return Some(SdkEvent::SignInExpires),
            Answer::Lobby(id) => return Some(SdkEvent::LobbyCreated(outcome.map(|()| id))),
            Answer::Updated => return Some(SdkEvent::LobbyUpdated(outcome)),
            Answer::Left => self.leavings.update(|count| count.saturating_sub(1)),
            Answer::Member(id, user, status) => {
                let is_out = status == EOS_ELobbyMemberStatus_EOS_LMS_DISCONNECTED
                    && self.account_of(user) == self.account_of(self.user);
                return (is_out || status == EOS_ELobbyMemberStatus_EOS_LMS_CLOSED)
                    .then_some(SdkEvent::LobbyLost(id));
            }
            Answer::Done(what) => {
                return what
                    .zip(outcome.err())
                    .map(|(what, why)| SdkEvent::LobbyTrouble(what, why));
            }
            Answer::Found => return Some(SdkEvent::Found(self.take_results(outcome))),
            Answer::Invite(by, id) => {
                return Some(SdkEvent::Invited(self.account_of(by)?, self.details_of_invite(&id)?));
            }
            Answer::Caller(user) => return self.account_of(user).map(SdkEvent::Caller),
        }
        None
    }
}

fn name_of(api: &Api, result: EOS_EResult) -> String {
    // SAFETY: the SDK gives a string that lasts, for any number.
    unsafe { copy_text((api.EOS_EResult_ToString)(result)) }.to_string_lossy().into()
}

impl Drop for Sdk {
    fn drop(&mut self) {
        self.take_results(Err(String::new())).ok();
        if let Some([expiry, invites, callers, lobbies]) = self.notifications {
            // SAFETY: each id is from the matching call, on a platform that is still live.
            unsafe {
                (self.api.EOS_Connect_RemoveNotifyAuthExpiration)(self.connect, expiry);
                (self.api.EOS_Lobby_RemoveNotifyLobbyInviteReceived)(self.lobby, invites);
                (self.api.EOS_P2P_RemoveNotifyPeerConnectionRequest)(self.p2p, callers);
                (self.api.EOS_Lobby_RemoveNotifyLobbyMemberStatusReceived)(self.lobby, lobbies);
            }
        }
    }
}
