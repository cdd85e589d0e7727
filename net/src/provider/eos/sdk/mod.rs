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

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    ptr::{null, null_mut},
    rc::Rc,
};

use api::{Api, Data};
use eos_sys::*;
pub(super) use lobby::{Details, Wanted};

use super::setup::{Setup, read_account};
use crate::provider::Account;

pub(super) const LARGEST_PACKET: usize = EOS_P2P_MAX_PACKET_SIZE as usize;
const SUCCESS: EOS_EResult = EOS_EResult_EOS_Success;
const TRUE: EOS_Bool = EOS_TRUE as EOS_Bool;
const SOCKET_NAME: &[u8] = b"Partyline";

/// The SDK's options of this type and version, with zero in every field that is not given.
macro_rules! options {
    ($type:ident, $version:ident $(, $field:ident: $value:expr)* $(,)?) => {{
        #[allow(clippy::needless_update, reason = "some have no other field")]
        let options = $type { ApiVersion: $version as i32, $($field: $value,)* ..Default::default() };
        options
    }};
}
use options;

/// An error is the name of the SDK's result.
pub(super) type Outcome<T = ()> = Result<T, String>;

pub(super) enum News {
    SignedIn(Outcome<Account>),
    SignInExpires,
    LobbyCreated(Outcome<CString>),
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
            let ($info, answers) = unsafe { (&*info, &*(*info).ClientData.cast::<Answers>()) };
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
        unsafe { (self.api.EOS_Platform_Release)(self.handle) }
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
    /// Of expiry, invites and callers, from the first sign-in on.
    notifications: Option<[u64; 3]>,
    socket: EOS_P2P_SocketId,
    setup: Setup,
}

impl Sdk {
    pub fn start(setup: Setup) -> Outcome<Self> {
        let api = Api::load(&setup.library)?;
        let version = CString::new(env!("CARGO_PKG_VERSION")).unwrap_or_default();
        let start = options!(EOS_InitializeOptions, EOS_INITIALIZE_API_LATEST, ProductName: c"Partyline".as_ptr(), ProductVersion: version.as_ptr());
        let [product, sandbox, deployment, client, secret] =
            setup.ids.each_ref().map(|id| id.as_ptr());
        // The overlay would hook the window's graphics, and invites have a screen of our own.
        let create = options!(EOS_Platform_Options, EOS_PLATFORM_OPTIONS_API_LATEST,
            ProductId: product, SandboxId: sandbox, DeploymentId: deployment, Flags: EOS_PF_DISABLE_OVERLAY.into(),
            ClientCredentials: EOS_Platform_ClientCredentials { ClientId: client, ClientSecret: secret },
        );
        let mut socket = options!(EOS_P2P_SocketId, EOS_P2P_SOCKETID_API_LATEST);
        socket
            .SocketName
            .iter_mut()
            .zip(SOCKET_NAME)
            .for_each(|(place, letter)| *place = *letter as c_char);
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
            Ok(Self {
                platform: Rc::new(Platform { api, handle, answers: Box::default() }),
                auth: (api.EOS_Platform_GetAuthInterface)(handle),
                connect: (api.EOS_Platform_GetConnectInterface)(handle),
                lobby: (api.EOS_Platform_GetLobbyInterface)(handle),
                p2p: (api.EOS_Platform_GetP2PInterface)(handle),
                user: null_mut(),
                search: null_mut(),
                notifications: None,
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

    /// `News::SignedIn` follows. It also renews a sign-in.
    pub fn sign_in(&self) {
        if let Some([address, name]) = &self.setup.dev_auth {
            let credentials = options!(EOS_Auth_Credentials, EOS_AUTH_CREDENTIALS_API_LATEST,
                Id: address.as_ptr(), Token: name.as_ptr(), Type: EOS_ELoginCredentialType_EOS_LCT_Developer,
            );
            let login = options!(EOS_Auth_LoginOptions, EOS_AUTH_LOGIN_API_LATEST, Credentials: &credentials, ScopeFlags: EOS_EAuthScopeFlags_EOS_AS_BasicProfile);
            let done = callback!(EOS_Auth_LoginCallbackInfo, |info| (
                info.ResultCode,
                Answer::Auth(info.LocalUserId)
            ));
            // SAFETY: the options outlive the call.
            unsafe { (self.api.EOS_Auth_Login)(self.auth, &login, self.data(), done) }
        } else {
            let create = options!(EOS_Connect_CreateDeviceIdOptions, EOS_CONNECT_CREATEDEVICEID_API_LATEST, DeviceModel: c"PC".as_ptr());
            let done = callback!(EOS_Connect_CreateDeviceIdCallbackInfo, |info| (
                info.ResultCode,
                Answer::DeviceId
            ));
            // SAFETY: the options outlive the call.
            unsafe {
                (self.api.EOS_Connect_CreateDeviceId)(self.connect, &create, self.data(), done)
            }
        }
    }

    /// With an Epic account's token, or else with the device id.
    fn log_in(&self, token: Option<&CStr>) {
        let kind = token.map_or(EOS_EExternalCredentialType_EOS_ECT_DEVICEID_ACCESS_TOKEN, |_| {
            EOS_EExternalCredentialType_EOS_ECT_EPIC_ID_TOKEN
        });
        let credentials = options!(EOS_Connect_Credentials, EOS_CONNECT_CREDENTIALS_API_LATEST, Token: token.map_or(null(), CStr::as_ptr), Type: kind);
        let name = options!(EOS_Connect_UserLoginInfo, EOS_CONNECT_USERLOGININFO_API_LATEST, DisplayName: self.setup.display_name.as_ptr());
        let login = options!(EOS_Connect_LoginOptions, EOS_CONNECT_LOGIN_API_LATEST,
            Credentials: &credentials, UserLoginInfo: if token.is_some() { null() } else { &name },
        );
        let done = callback!(EOS_Connect_LoginCallbackInfo, |info| (
            info.ResultCode,
            Answer::User(info.LocalUserId, info.ContinuanceToken)
        ));
        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Connect_Login)(self.connect, &login, self.data(), done) }
    }

    fn id_token(&self, account: EOS_EpicAccountId) -> Outcome<CString> {
        let (wanted, mut token) = (
            options!(EOS_Auth_CopyIdTokenOptions, EOS_AUTH_COPYIDTOKEN_API_LATEST, AccountId: account),
            null_mut(),
        );
        // SAFETY: on success the token is the SDK's, and is read before it is released.
        unsafe {
            self.check((self.api.EOS_Auth_CopyIdToken)(self.auth, &wanted, &mut token))?;
            let text = copy_text((*token).JsonWebToken);
            (self.api.EOS_Auth_IdToken_Release)(token);
            Ok(text)
        }
    }

    fn create_user(&self, token: EOS_ContinuanceToken) {
        let create = options!(EOS_Connect_CreateUserOptions, EOS_CONNECT_CREATEUSER_API_LATEST, ContinuanceToken: token);
        let done = callback!(EOS_Connect_CreateUserCallbackInfo, |info| (
            info.ResultCode,
            Answer::User(info.LocalUserId, null_mut())
        ));
        // SAFETY: the token is from the login that ended in this same tick.
        unsafe { (self.api.EOS_Connect_CreateUser)(self.connect, &create, self.data(), done) }
    }

    fn become_user(&mut self, user: EOS_ProductUserId) -> Outcome<Account> {
        let account = self.account_of(user).ok_or("its user id is not 32 hexadecimal digits")?;
        let expiry = options!(
            EOS_Connect_AddNotifyAuthExpirationOptions,
            EOS_CONNECT_ADDNOTIFYAUTHEXPIRATION_API_LATEST
        );
        let invites = options!(
            EOS_Lobby_AddNotifyLobbyInviteReceivedOptions,
            EOS_LOBBY_ADDNOTIFYLOBBYINVITERECEIVED_API_LATEST
        );
        let callers = options!(EOS_P2P_AddNotifyPeerConnectionRequestOptions, EOS_P2P_ADDNOTIFYPEERCONNECTIONREQUEST_API_LATEST, LocalUserId: user, SocketId: &self.socket);
        let on_expiry =
            callback!(EOS_Connect_AuthExpirationCallbackInfo, |_info| (SUCCESS, Answer::Expiring));
        // SAFETY: the id is a C string for as long as the callback runs.
        let on_invite = callback!(EOS_Lobby_LobbyInviteReceivedCallbackInfo, |info| (
            SUCCESS,
            Answer::Invite(info.TargetUserId, unsafe { copy_text(info.InviteId) })
        ));
        let on_caller = callback!(EOS_P2P_OnIncomingConnectionRequestInfo, |info| (
            SUCCESS,
            Answer::Caller(info.RemoteUserId)
        ));
        // SAFETY: the options outlive the calls, and `drop` removes each notification.
        let listen = || unsafe {
            [
                (self.api.EOS_Connect_AddNotifyAuthExpiration)(
                    self.connect,
                    &expiry,
                    self.data(),
                    on_expiry,
                ),
                (self.api.EOS_Lobby_AddNotifyLobbyInviteReceived)(
                    self.lobby,
                    &invites,
                    self.data(),
                    on_invite,
                ),
                (self.api.EOS_P2P_AddNotifyPeerConnectionRequest)(
                    self.p2p,
                    &callers,
                    self.data(),
                    on_caller,
                ),
            ]
        };
        (self.user, self.notifications) = (user, Some(self.notifications.unwrap_or_else(listen)));
        Ok(account)
    }

    pub fn tick(&mut self) -> Vec<News> {
        // SAFETY: the platform is live, and the answers are not borrowed meanwhile.
        unsafe { (self.api.EOS_Platform_Tick)(self.platform.handle) };
        self.platform
            .answers
            .take()
            .into_iter()
            .filter_map(|(result, answer)| self.follow(result, answer))
            .collect()
    }

    fn follow(&mut self, result: EOS_EResult, answer: Answer) -> Option<News> {
        // SAFETY: it takes a number.
        if unsafe { (self.api.EOS_EResult_IsOperationComplete)(result) } != TRUE {
            return None;
        }
        let outcome = self.check(result);
        let failed = |outcome: Outcome| outcome.err().map(|why| News::SignedIn(Err(why)));
        match answer {
            Answer::DeviceId
                if result == EOS_EResult_EOS_DuplicateNotAllowed || outcome.is_ok() =>
            {
                self.log_in(None)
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
                self.create_user(token)
            }
            Answer::User(user, _) => {
                return Some(News::SignedIn(outcome.and_then(|()| self.become_user(user))));
            }
            Answer::Expiring => return Some(News::SignInExpires),
            Answer::Lobby(id) => return Some(News::LobbyCreated(outcome.map(|()| id))),
            Answer::Done(what) => {
                return what.zip(outcome.err()).map(|(what, why)| News::LobbyTrouble(what, why));
            }
            Answer::Found => return Some(News::Found(self.take_results(outcome))),
            Answer::Invite(by, id) => {
                return Some(News::Invited(self.account_of(by)?, self.details_of_invite(&id)?));
            }
            Answer::Caller(user) => return self.account_of(user).map(News::Caller),
        }
        None
    }

    /// A packet waits for the way to be found, which the first one sets off.
    pub fn send(&self, to: Account, channel: u8, packet: &[u8]) {
        let send = options!(EOS_P2P_SendPacketOptions, EOS_P2P_SENDPACKET_API_LATEST,
            LocalUserId: self.user, RemoteUserId: self.user_of(to), SocketId: &self.socket, Channel: channel,
            DataLengthBytes: packet.len() as u32, Data: packet.as_ptr().cast(), bAllowDelayedDelivery: TRUE,
            Reliability: EOS_EPacketReliability_EOS_PR_UnreliableUnordered,
        );
        // SAFETY: the options and the packet outlive the call.
        unsafe { (self.api.EOS_P2P_SendPacket)(self.p2p, &send) };
    }

    /// The next packet's sender, channel and bytes. The sender is none for a packet that is not ours.
    pub fn receive(&self) -> Option<(Option<Account>, u8, Vec<u8>)> {
        let wanted = options!(EOS_P2P_ReceivePacketOptions, EOS_P2P_RECEIVEPACKET_API_LATEST, LocalUserId: self.user, MaxDataSizeBytes: EOS_P2P_MAX_PACKET_SIZE);
        let (mut from, mut socket, mut channel, mut packet, mut length) =
            (null_mut(), self.socket, 0, [0; LARGEST_PACKET], 0);
        // SAFETY: each pointer is to a local, and the buffer has the size that the options say.
        let result = unsafe {
            (self.api.EOS_P2P_ReceivePacket)(
                self.p2p,
                &wanted,
                &mut from,
                &mut socket,
                &mut channel,
                packet.as_mut_ptr().cast(),
                &mut length,
            )
        };
        let packet = packet.get(..length as usize).filter(|_| result == SUCCESS)?;
        Some((
            self.account_of(from).filter(|_| {
                socket.SocketName[..=SOCKET_NAME.len()]
                    == self.socket.SocketName[..=SOCKET_NAME.len()]
            }),
            channel,
            packet.into(),
        ))
    }

    pub fn set_connected(&self, peer: Account, is_wanted: bool) {
        let peer = self.user_of(peer);
        let accept = options!(EOS_P2P_AcceptConnectionOptions, EOS_P2P_ACCEPTCONNECTION_API_LATEST, LocalUserId: self.user, RemoteUserId: peer, SocketId: &self.socket);
        let close = options!(EOS_P2P_CloseConnectionOptions, EOS_P2P_CLOSECONNECTION_API_LATEST, LocalUserId: self.user, RemoteUserId: peer, SocketId: &self.socket);
        // SAFETY: the options outlive the call.
        unsafe {
            if is_wanted {
                (self.api.EOS_P2P_AcceptConnection)(self.p2p, &accept)
            } else {
                (self.api.EOS_P2P_CloseConnection)(self.p2p, &close)
            }
        };
    }
}

fn name_of(api: &Api, result: EOS_EResult) -> String {
    // SAFETY: the SDK gives a string that lasts, for any number.
    unsafe { copy_text((api.EOS_EResult_ToString)(result)) }.to_string_lossy().into()
}

impl Drop for Sdk {
    fn drop(&mut self) {
        self.take_results(Err(String::new())).ok();
        if let Some([expiry, invites, callers]) = self.notifications {
            // SAFETY: each id is from the matching call, on a platform that is still live.
            unsafe {
                (self.api.EOS_Connect_RemoveNotifyAuthExpiration)(self.connect, expiry);
                (self.api.EOS_Lobby_RemoveNotifyLobbyInviteReceived)(self.lobby, invites);
                (self.api.EOS_P2P_RemoveNotifyPeerConnectionRequest)(self.p2p, callers);
            }
        }
    }
}
