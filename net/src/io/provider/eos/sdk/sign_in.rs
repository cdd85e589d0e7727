//! The steps of a sign-in. `Sdk::follow` leads from each to the next.

use std::{
    ffi::{CStr, CString},
    ptr::{null, null_mut},
};

use eos_sys::*;

use super::{Answer, Outcome, SUCCESS, Sdk, callback, copy_text, options};
use crate::protocol::account::Account;

impl Sdk {
    /// `SdkEvent::SignedIn` follows. It also renews a sign-in.
    pub fn sign_in(&self) {
        if let Some([address, name]) = &self.setup.dev_auth {
            let credentials = options!(
                EOS_AUTH_CREDENTIALS_API_LATEST,
                EOS_Auth_Credentials {
                    Id: address.as_ptr(),
                    Token: name.as_ptr(),
                    Type: EOS_ELoginCredentialType_EOS_LCT_Developer
                }
            );

            let login = options!(
                EOS_AUTH_LOGIN_API_LATEST,
                EOS_Auth_LoginOptions {
                    Credentials: &credentials,
                    ScopeFlags: EOS_EAuthScopeFlags_EOS_AS_BasicProfile
                }
            );

            let done = callback!(EOS_Auth_LoginCallbackInfo, |info| (
                info.ResultCode,
                Answer::Auth(info.LocalUserId)
            ));

            // SAFETY: the options outlive the call.
            unsafe { (self.api.EOS_Auth_Login)(self.auth, &login, self.data(), done) }
        } else {
            let create = options!(
                EOS_CONNECT_CREATEDEVICEID_API_LATEST,
                EOS_Connect_CreateDeviceIdOptions { DeviceModel: c"PC".as_ptr() }
            );

            let done = callback!(EOS_Connect_CreateDeviceIdCallbackInfo, |info| (
                info.ResultCode,
                Answer::DeviceId
            ));

            // SAFETY: the options outlive the call.
            unsafe {
                (self.api.EOS_Connect_CreateDeviceId)(self.connect, &create, self.data(), done);
            }
        }
    }

    /// With an Epic account's token, or else with the device id.
    pub(super) fn log_in(&self, token: Option<&CStr>) {
        let kind = token.map_or(EOS_EExternalCredentialType_EOS_ECT_DEVICEID_ACCESS_TOKEN, |_| {
            EOS_EExternalCredentialType_EOS_ECT_EPIC_ID_TOKEN
        });
        let credentials = options!(
            EOS_CONNECT_CREDENTIALS_API_LATEST,
            EOS_Connect_Credentials { Token: token.map_or(null(), CStr::as_ptr), Type: kind }
        );

        let name = options!(
            EOS_CONNECT_USERLOGININFO_API_LATEST,
            EOS_Connect_UserLoginInfo { DisplayName: self.setup.display_name.as_ptr() }
        );
        let login = options!(
            EOS_CONNECT_LOGIN_API_LATEST,
            EOS_Connect_LoginOptions {
                Credentials: &credentials,
                UserLoginInfo: if token.is_some() { null() } else { &name }
            }
        );

        let done = callback!(EOS_Connect_LoginCallbackInfo, |info| (
            info.ResultCode,
            Answer::User(info.LocalUserId, info.ContinuanceToken)
        ));

        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Connect_Login)(self.connect, &login, self.data(), done) }
    }

    pub(super) fn id_token(&self, account: EOS_EpicAccountId) -> Outcome<CString> {
        let wanted = options!(
            EOS_AUTH_COPYIDTOKEN_API_LATEST,
            EOS_Auth_CopyIdTokenOptions { AccountId: account }
        );

        let mut token = null_mut();
        // SAFETY: on success the token is the SDK's, and is read before it is released.
        unsafe {
            self.check((self.api.EOS_Auth_CopyIdToken)(self.auth, &wanted, &mut token))?;
            let text = copy_text((*token).JsonWebToken);
            (self.api.EOS_Auth_IdToken_Release)(token);
            Ok(text)
        }
    }

    pub(super) fn create_user(&self, token: EOS_ContinuanceToken) {
        let create = options!(
            EOS_CONNECT_CREATEUSER_API_LATEST,
            EOS_Connect_CreateUserOptions { ContinuanceToken: token }
        );

        let done = callback!(EOS_Connect_CreateUserCallbackInfo, |info| (
            info.ResultCode,
            Answer::User(info.LocalUserId, null_mut())
        ));

        // SAFETY: the token is from the login that ended in this same tick.
        unsafe { (self.api.EOS_Connect_CreateUser)(self.connect, &create, self.data(), done) }
    }

    pub(super) fn become_user(&mut self, user: EOS_ProductUserId) -> Outcome<Account> {
        let account = self.account_of(user).ok_or("its user id is not 32 hexadecimal digits")?;
        let expiry = options!(
            EOS_CONNECT_ADDNOTIFYAUTHEXPIRATION_API_LATEST,
            EOS_Connect_AddNotifyAuthExpirationOptions {}
        );

        let invites = options!(
            EOS_LOBBY_ADDNOTIFYLOBBYINVITERECEIVED_API_LATEST,
            EOS_Lobby_AddNotifyLobbyInviteReceivedOptions {}
        );

        let callers = options!(
            EOS_P2P_ADDNOTIFYPEERCONNECTIONREQUEST_API_LATEST,
            EOS_P2P_AddNotifyPeerConnectionRequestOptions {
                LocalUserId: user,
                SocketId: &self.socket
            }
        );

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
                self.watch_lobbies(),
            ]
        };

        self.notifications = Some(self.notifications.unwrap_or_else(listen));
        self.user = user;
        Ok(account)
    }
}
