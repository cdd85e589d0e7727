//! The platform, and signing in.

use std::ffi::{CString, c_char};

use eos_sys::*;

use crate::world::*;

const TOKEN_PREFIX: &str = "token of ";

exports!(
    fn EOS_Initialize(options: *const EOS_InitializeOptions) -> EOS_EResult {
        let options = checked!(options, EOS_INITIALIZE_API_LATEST);
        text(options.ProductName, EOS_INITIALIZEOPTIONS_PRODUCTNAME_MAX_LENGTH);
        text(options.ProductVersion, EOS_INITIALIZEOPTIONS_PRODUCTVERSION_MAX_LENGTH);
        assert!(options.Reserved.is_null());

        if std::mem::replace(&mut world().is_initialised, true) {
            EOS_EResult_EOS_AlreadyConfigured
        } else {
            OK
        }
    }

    fn EOS_Shutdown() -> EOS_EResult {
        let mut world = world();
        assert!(
            world.platforms.is_empty() && std::mem::take(&mut world.is_initialised),
            "it is shut down once, and last"
        );
        OK
    }

    fn EOS_EResult_ToString(result: EOS_EResult) -> *const c_char {
        if result == EOS_EResult_EOS_InvalidCredentials {
            c"EOS_InvalidCredentials"
        } else {
            c"EOS_NotFound"
        }
        .as_ptr()
    }

    fn EOS_EResult_IsOperationComplete(result: EOS_EResult) -> EOS_Bool {
        (result != EOS_EResult_EOS_OperationWillRetry).into()
    }

    fn EOS_ProductUserId_ToString(
        user: EOS_ProductUserId,
        out: *mut c_char,
        length: *mut i32,
    ) -> EOS_EResult {
        let id = format!("{}\0", world().users[user as usize - 1]);
        assert!(*length as usize >= id.len());
        out.copy_from(id.as_ptr().cast(), id.len());
        *length = id.len() as i32;
        OK
    }

    fn EOS_ProductUserId_FromString(id: *const c_char) -> EOS_ProductUserId {
        world().user(text(id, EOS_PRODUCTUSERID_MAX_LENGTH).to_string_lossy().into()) as _
    }

    fn EOS_Platform_Create(options: *const EOS_Platform_Options) -> EOS_HPlatform {
        let options = checked!(options, EOS_PLATFORM_OPTIONS_API_LATEST);
        let mut world = world();
        let client = options.ClientCredentials;
        let ids = [
            options.ProductId,
            options.SandboxId,
            options.DeploymentId,
            client.ClientId,
            client.ClientSecret,
        ];
        let [_, _, deployment, _, secret] =
            ids.map(|id| text(id, EOS_PLATFORM_OPTIONS_PRODUCTID_MAX_LENGTH));
        assert!(world.is_initialised && options.Reserved.is_null() && options.bIsServer == 0);

        let thread = std::thread::current().id();
        let deployment = deployment.to_string_lossy().into();
        let is_refused = *secret == *c"wrong";
        let mishaps = if *secret == *c"unlucky" {
            vec![Mishap::LobbyCloses, Mishap::UpdateFails, Mishap::CreationFails]
        } else if *secret == *c"throttled" {
            vec![Mishap::TooManyRequests]
        } else {
            Vec::new()
        };

        let platform = Platform {
            mishaps,
            on_member: None,
            throttled_at: None,
            forces_relays: false,
            thread,
            deployment,
            is_refused,
            has_device_id: Default::default(),
            user: Default::default(),
            logins: Default::default(),
            due: Default::default(),
            on_expiry: Default::default(),
            on_invite: Default::default(),
            on_caller: Default::default(),
            accepted: Default::default(),
            callers: Default::default(),
            packets: Default::default(),
        };

        let handle = world.new_handle();
        world.platforms.insert(handle, platform);
        handle as _
    }

    fn EOS_Platform_Tick(handle: EOS_HPlatform) {
        let due = std::mem::take(&mut world().platform(handle).due);
        for call in due {
            call();
        }
    }

    fn EOS_Platform_Release(handle: EOS_HPlatform) {
        let world = &mut *world();
        let user = world.platform(handle).user;
        let deployment = world.platform(handle).deployment.clone();
        assert!(
            world.held.values().all(|(platform, _)| *platform != handle as usize),
            "a handle was not released"
        );

        let mut lobbies = world.lobbies.values().filter(|lobby| lobby.deployment == deployment);
        assert!(lobbies.all(|lobby| !lobby.members.contains(&user)), "a lobby was not left");
        world.platforms.remove(&(handle as usize));
    }

    fn EOS_Platform_GetAuthInterface(handle: EOS_HPlatform) -> EOS_HAuth {
        handle.cast()
    }
    fn EOS_Platform_GetConnectInterface(handle: EOS_HPlatform) -> EOS_HConnect {
        handle.cast()
    }
    fn EOS_Platform_GetLobbyInterface(handle: EOS_HPlatform) -> EOS_HLobby {
        handle.cast()
    }
    fn EOS_Platform_GetP2PInterface(handle: EOS_HPlatform) -> EOS_HP2P {
        handle.cast()
    }

    fn EOS_Auth_Login(
        handle: EOS_HAuth,
        options: *const EOS_Auth_LoginOptions,
        data: Data,
        done: EOS_Auth_OnLoginCallback,
    ) {
        let credentials = checked!(
            checked!(options, EOS_AUTH_LOGIN_API_LATEST).Credentials,
            EOS_AUTH_CREDENTIALS_API_LATEST
        );
        assert_eq!(credentials.Type, EOS_ELoginCredentialType_EOS_LCT_Developer);

        let result = if *text(credentials.Id, 255) == *c"localhost:6547" {
            OK
        } else {
            EOS_EResult_EOS_NotFound
        };

        let account = world().user(text(credentials.Token, 255).to_string_lossy().into());
        answer!(world().platform(handle), data, done, EOS_Auth_LoginCallbackInfo, result, LocalUserId: account as _);
    }

    fn EOS_Auth_CopyIdToken(
        handle: EOS_HAuth,
        options: *const EOS_Auth_CopyIdTokenOptions,
        out: *mut *mut EOS_Auth_IdToken,
    ) -> EOS_EResult {
        let account = checked!(options, EOS_AUTH_COPYIDTOKEN_API_LATEST).AccountId;
        let mut world = world();
        let token = CString::new(format!("{TOKEN_PREFIX}{}", world.users[account as usize - 1]))
            .unwrap_or_default();
        *out = world.copy_out(
            handle as usize,
            EOS_Auth_IdToken { JsonWebToken: token.as_ptr(), ..Default::default() },
            vec![token],
        );
        OK
    }

    fn EOS_Auth_IdToken_Release(token: *mut EOS_Auth_IdToken) {
        world().release(token);
    }

    fn EOS_Connect_CreateDeviceId(
        handle: EOS_HConnect,
        options: *const EOS_Connect_CreateDeviceIdOptions,
        data: Data,
        done: EOS_Connect_OnCreateDeviceIdCallback,
    ) {
        text(
            checked!(options, EOS_CONNECT_CREATEDEVICEID_API_LATEST).DeviceModel,
            EOS_CONNECT_CREATEDEVICEID_DEVICEMODEL_MAX_LENGTH,
        );

        let had_one = std::mem::replace(&mut world().platform(handle).has_device_id, true);
        let result = if had_one { EOS_EResult_EOS_DuplicateNotAllowed } else { OK };
        answer!(
            world().platform(handle),
            data,
            done,
            EOS_Connect_CreateDeviceIdCallbackInfo,
            result
        );
    }

    fn EOS_Connect_Login(
        handle: EOS_HConnect,
        options: *const EOS_Connect_LoginOptions,
        data: Data,
        done: EOS_Connect_OnLoginCallback,
    ) {
        let options = checked!(options, EOS_CONNECT_LOGIN_API_LATEST);
        let mut world = world();
        let credentials = checked!(options.Credentials, EOS_CONNECT_CREDENTIALS_API_LATEST);
        let name = if credentials.Type == EOS_EExternalCredentialType_EOS_ECT_DEVICEID_ACCESS_TOKEN
        {
            assert!(credentials.Token.is_null() && world.platform(handle).has_device_id);
            let name =
                checked!(options.UserLoginInfo, EOS_CONNECT_USERLOGININFO_API_LATEST).DisplayName;
            text(name, EOS_CONNECT_USERLOGININFO_DISPLAYNAME_MAX_LENGTH)
                .to_string_lossy()
                .into_owned()
        } else {
            assert!(
                credentials.Type == EOS_EExternalCredentialType_EOS_ECT_EPIC_ID_TOKEN
                    && options.UserLoginInfo.is_null()
            );

            text(credentials.Token, 4096)
                .to_string_lossy()
                .strip_prefix(TOKEN_PREFIX)
                .expect("the token is the SDK's")
                .into()
        };

        let user = world.user(id_of(&name));
        let deployment = world.platform(handle).deployment.clone();
        let is_known = world.known.contains(&(deployment, user));
        let platform = world.platform(handle);
        answer!(
            platform,
            data,
            done,
            EOS_Connect_LoginCallbackInfo,
            EOS_EResult_EOS_OperationWillRetry
        );

        if platform.is_refused {
            answer!(
                platform,
                data,
                done,
                EOS_Connect_LoginCallbackInfo,
                EOS_EResult_EOS_InvalidCredentials
            );
        } else if is_known {
            platform.user = user;
            platform.logins += 1;
            answer!(platform, data, done, EOS_Connect_LoginCallbackInfo, OK, LocalUserId: user as _);
        } else {
            answer!(platform, data, done, EOS_Connect_LoginCallbackInfo, EOS_EResult_EOS_InvalidUser, ContinuanceToken: user as _);
        }
    }

    fn EOS_Connect_CreateUser(
        handle: EOS_HConnect,
        options: *const EOS_Connect_CreateUserOptions,
        data: Data,
        done: EOS_Connect_OnCreateUserCallback,
    ) {
        let user = checked!(options, EOS_CONNECT_CREATEUSER_API_LATEST).ContinuanceToken as usize;
        let mut world = world();
        let deployment = world.platform(handle).deployment.clone();
        assert!(user != 0 && world.known.insert((deployment, user)));

        let platform = world.platform(handle);
        platform.user = user;
        platform.logins = 1;
        answer!(platform, data, done, EOS_Connect_CreateUserCallbackInfo, OK, LocalUserId: user as _);
    }

    // The first sign-in is always about to expire.
    fn EOS_Connect_AddNotifyAuthExpiration(
        handle: EOS_HConnect,
        options: *const EOS_Connect_AddNotifyAuthExpirationOptions,
        data: Data,
        call: EOS_Connect_OnAuthExpirationCallback,
    ) -> u64 {
        checked!(options, EOS_CONNECT_ADDNOTIFYAUTHEXPIRATION_API_LATEST);
        let mut world = world();
        assert!(world.platform(handle).on_expiry.replace((data as usize, call)).is_none());
        world.platform(handle).later(data as usize, call, c"", |data, _| {
            EOS_Connect_AuthExpirationCallbackInfo { ClientData: data, ..Default::default() }
        });
        world.give::<_, ()>(handle, Held::Notification) as u64
    }

    fn EOS_Connect_RemoveNotifyAuthExpiration(handle: EOS_HConnect, id: u64) {
        assert!(
            world().platform(handle).logins >= 2,
            "a sign-in that was about to expire was not renewed"
        );
        world().release(id as Data);
    }
);
