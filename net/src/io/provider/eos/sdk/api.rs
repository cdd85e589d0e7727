//! The SDK's functions, found in its library at run time.

use std::{
    ffi::{c_char, c_void},
    path::Path,
};

use eos_sys::*;

pub(super) type Data = *mut c_void;

macro_rules! api {
    ($(fn $name:ident($(_: $argument:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "these are the SDK's names")]
        #[derive(Clone, Copy)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        // This compiles only if each signature is that of the generated bindings. It links nothing.
        const _: Api = Api { $($name: eos_sys::$name,)* };

        impl Api {
            /// The library stays loaded, because the SDK cannot be started twice in one process.
            pub fn load(path: &Path) -> Result<Self, String> {
                // SAFETY: loading runs the library's own code, which the studio vouches for by naming it.
                let library = unsafe { libloading::Library::new(path) }
                    .map_err(|error| format!("its library could not be loaded: {error}"))?;
                let library = Box::leak(Box::new(library));
                let lacks = |name| {
                    format!("{} is not the SDK, or is too old: it lacks {name}", path.display())
                };

                Ok(Self {$(
                    // SAFETY: the type is the bindings' own for this name, and the library is never unloaded.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }
                        .map_err(|_| lacks(stringify!($name)))?,
                )*})
            }
        }
    };
}

api!(
    fn EOS_Initialize(_: *const EOS_InitializeOptions) -> EOS_EResult;
    fn EOS_Shutdown() -> EOS_EResult;
    fn EOS_EResult_ToString(_: EOS_EResult) -> *const c_char;
    fn EOS_EResult_IsOperationComplete(_: EOS_EResult) -> EOS_Bool;
    fn EOS_ProductUserId_ToString(_: EOS_ProductUserId, _: *mut c_char, _: *mut i32)
    -> EOS_EResult;
    fn EOS_ProductUserId_FromString(_: *const c_char) -> EOS_ProductUserId;
    fn EOS_Platform_Create(_: *const EOS_Platform_Options) -> EOS_HPlatform;
    fn EOS_Platform_Tick(_: EOS_HPlatform);
    fn EOS_Platform_Release(_: EOS_HPlatform);
    fn EOS_Platform_GetAuthInterface(_: EOS_HPlatform) -> EOS_HAuth;
    fn EOS_Platform_GetConnectInterface(_: EOS_HPlatform) -> EOS_HConnect;
    fn EOS_Platform_GetLobbyInterface(_: EOS_HPlatform) -> EOS_HLobby;
    fn EOS_Platform_GetP2PInterface(_: EOS_HPlatform) -> EOS_HP2P;
    fn EOS_Auth_Login(
        _: EOS_HAuth,
        _: *const EOS_Auth_LoginOptions,
        _: Data,
        _: EOS_Auth_OnLoginCallback,
    );
    fn EOS_Auth_CopyIdToken(
        _: EOS_HAuth,
        _: *const EOS_Auth_CopyIdTokenOptions,
        _: *mut *mut EOS_Auth_IdToken,
    ) -> EOS_EResult;
    fn EOS_Auth_IdToken_Release(_: *mut EOS_Auth_IdToken);
    fn EOS_Connect_CreateDeviceId(
        _: EOS_HConnect,
        _: *const EOS_Connect_CreateDeviceIdOptions,
        _: Data,
        _: EOS_Connect_OnCreateDeviceIdCallback,
    );
    fn EOS_Connect_Login(
        _: EOS_HConnect,
        _: *const EOS_Connect_LoginOptions,
        _: Data,
        _: EOS_Connect_OnLoginCallback,
    );
    fn EOS_Connect_CreateUser(
        _: EOS_HConnect,
        _: *const EOS_Connect_CreateUserOptions,
        _: Data,
        _: EOS_Connect_OnCreateUserCallback,
    );
    fn EOS_Connect_AddNotifyAuthExpiration(
        _: EOS_HConnect,
        _: *const EOS_Connect_AddNotifyAuthExpirationOptions,
        _: Data,
        _: EOS_Connect_OnAuthExpirationCallback,
    ) -> u64;
    fn EOS_Connect_RemoveNotifyAuthExpiration(_: EOS_HConnect, _: u64);
    fn EOS_Lobby_CreateLobby(
        _: EOS_HLobby,
        _: *const EOS_Lobby_CreateLobbyOptions,
        _: Data,
        _: EOS_Lobby_OnCreateLobbyCallback,
    );
    fn EOS_Lobby_DestroyLobby(
        _: EOS_HLobby,
        _: *const EOS_Lobby_DestroyLobbyOptions,
        _: Data,
        _: EOS_Lobby_OnDestroyLobbyCallback,
    );
    fn EOS_Lobby_JoinLobby(
        _: EOS_HLobby,
        _: *const EOS_Lobby_JoinLobbyOptions,
        _: Data,
        _: EOS_Lobby_OnJoinLobbyCallback,
    );
    fn EOS_Lobby_LeaveLobby(
        _: EOS_HLobby,
        _: *const EOS_Lobby_LeaveLobbyOptions,
        _: Data,
        _: EOS_Lobby_OnLeaveLobbyCallback,
    );
    fn EOS_Lobby_UpdateLobbyModification(
        _: EOS_HLobby,
        _: *const EOS_Lobby_UpdateLobbyModificationOptions,
        _: *mut EOS_HLobbyModification,
    ) -> EOS_EResult;
    fn EOS_LobbyModification_SetPermissionLevel(
        _: EOS_HLobbyModification,
        _: *const EOS_LobbyModification_SetPermissionLevelOptions,
    ) -> EOS_EResult;
    fn EOS_LobbyModification_AddAttribute(
        _: EOS_HLobbyModification,
        _: *const EOS_LobbyModification_AddAttributeOptions,
    ) -> EOS_EResult;
    fn EOS_LobbyModification_Release(_: EOS_HLobbyModification);
    fn EOS_Lobby_UpdateLobby(
        _: EOS_HLobby,
        _: *const EOS_Lobby_UpdateLobbyOptions,
        _: Data,
        _: EOS_Lobby_OnUpdateLobbyCallback,
    );
    fn EOS_Lobby_SendInvite(
        _: EOS_HLobby,
        _: *const EOS_Lobby_SendInviteOptions,
        _: Data,
        _: EOS_Lobby_OnSendInviteCallback,
    );
    fn EOS_Lobby_AddNotifyLobbyInviteReceived(
        _: EOS_HLobby,
        _: *const EOS_Lobby_AddNotifyLobbyInviteReceivedOptions,
        _: Data,
        _: EOS_Lobby_OnLobbyInviteReceivedCallback,
    ) -> u64;
    fn EOS_Lobby_RemoveNotifyLobbyInviteReceived(_: EOS_HLobby, _: u64);
    fn EOS_Lobby_CopyLobbyDetailsHandleByInviteId(
        _: EOS_HLobby,
        _: *const EOS_Lobby_CopyLobbyDetailsHandleByInviteIdOptions,
        _: *mut EOS_HLobbyDetails,
    ) -> EOS_EResult;
    fn EOS_Lobby_CreateLobbySearch(
        _: EOS_HLobby,
        _: *const EOS_Lobby_CreateLobbySearchOptions,
        _: *mut EOS_HLobbySearch,
    ) -> EOS_EResult;
    fn EOS_LobbySearch_SetParameter(
        _: EOS_HLobbySearch,
        _: *const EOS_LobbySearch_SetParameterOptions,
    ) -> EOS_EResult;
    fn EOS_Lobby_AddNotifyLobbyMemberStatusReceived(
        _: EOS_HLobby,
        _: *const EOS_Lobby_AddNotifyLobbyMemberStatusReceivedOptions,
        _: Data,
        _: EOS_Lobby_OnLobbyMemberStatusReceivedCallback,
    ) -> u64;
    fn EOS_Lobby_RemoveNotifyLobbyMemberStatusReceived(_: EOS_HLobby, _: u64);
    fn EOS_LobbySearch_Find(
        _: EOS_HLobbySearch,
        _: *const EOS_LobbySearch_FindOptions,
        _: Data,
        _: EOS_LobbySearch_OnFindCallback,
    );
    fn EOS_LobbySearch_GetSearchResultCount(
        _: EOS_HLobbySearch,
        _: *const EOS_LobbySearch_GetSearchResultCountOptions,
    ) -> u32;
    fn EOS_LobbySearch_CopySearchResultByIndex(
        _: EOS_HLobbySearch,
        _: *const EOS_LobbySearch_CopySearchResultByIndexOptions,
        _: *mut EOS_HLobbyDetails,
    ) -> EOS_EResult;
    fn EOS_LobbySearch_Release(_: EOS_HLobbySearch);
    fn EOS_LobbyDetails_CopyInfo(
        _: EOS_HLobbyDetails,
        _: *const EOS_LobbyDetails_CopyInfoOptions,
        _: *mut *mut EOS_LobbyDetails_Info,
    ) -> EOS_EResult;
    fn EOS_LobbyDetails_Info_Release(_: *mut EOS_LobbyDetails_Info);
    fn EOS_LobbyDetails_CopyAttributeByKey(
        _: EOS_HLobbyDetails,
        _: *const EOS_LobbyDetails_CopyAttributeByKeyOptions,
        _: *mut *mut EOS_Lobby_Attribute,
    ) -> EOS_EResult;
    fn EOS_Lobby_Attribute_Release(_: *mut EOS_Lobby_Attribute);
    fn EOS_LobbyDetails_Release(_: EOS_HLobbyDetails);
    fn EOS_P2P_SetPacketQueueSize(
        _: EOS_HP2P,
        _: *const EOS_P2P_SetPacketQueueSizeOptions,
    ) -> EOS_EResult;
    fn EOS_P2P_SetRelayControl(
        _: EOS_HP2P,
        _: *const EOS_P2P_SetRelayControlOptions,
    ) -> EOS_EResult;
    fn EOS_P2P_SendPacket(_: EOS_HP2P, _: *const EOS_P2P_SendPacketOptions) -> EOS_EResult;
    fn EOS_P2P_ReceivePacket(
        _: EOS_HP2P,
        _: *const EOS_P2P_ReceivePacketOptions,
        _: *mut EOS_ProductUserId,
        _: *mut EOS_P2P_SocketId,
        _: *mut u8,
        _: Data,
        _: *mut u32,
    ) -> EOS_EResult;
    fn EOS_P2P_AcceptConnection(
        _: EOS_HP2P,
        _: *const EOS_P2P_AcceptConnectionOptions,
    ) -> EOS_EResult;
    fn EOS_P2P_CloseConnection(
        _: EOS_HP2P,
        _: *const EOS_P2P_CloseConnectionOptions,
    ) -> EOS_EResult;
    fn EOS_P2P_AddNotifyPeerConnectionRequest(
        _: EOS_HP2P,
        _: *const EOS_P2P_AddNotifyPeerConnectionRequestOptions,
        _: Data,
        _: EOS_P2P_OnIncomingConnectionRequestCallback,
    ) -> u64;
    fn EOS_P2P_RemoveNotifyPeerConnectionRequest(_: EOS_HP2P, _: u64);
);
