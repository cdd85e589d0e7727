//! The SDK's functions, found in its library at run time.

use std::{
    ffi::{c_char, c_void},
    path::Path,
};

use eos_sys::*;

pub(super) type Data = *mut c_void;

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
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
                let library = unsafe { libloading::Library::new(path) }.map_err(|error| format!("its library could not be loaded: {error}"))?;
                let (library, lacks) = (Box::leak(Box::new(library)), |name| format!("{} is not the SDK, or is too old: it lacks {name}", path.display()));
                Ok(Self {$(
                    // SAFETY: the type is the bindings' own for this name, and the library is never unloaded.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }.map_err(|_| lacks(stringify!($name)))?,
                )*})
            }
        }
    };
}

api! {
    EOS_Initialize(*const EOS_InitializeOptions) -> EOS_EResult;
    EOS_Shutdown() -> EOS_EResult;
    EOS_EResult_ToString(EOS_EResult) -> *const c_char;
    EOS_EResult_IsOperationComplete(EOS_EResult) -> EOS_Bool;
    EOS_ProductUserId_ToString(EOS_ProductUserId, *mut c_char, *mut i32) -> EOS_EResult;
    EOS_ProductUserId_FromString(*const c_char) -> EOS_ProductUserId;
    EOS_Platform_Create(*const EOS_Platform_Options) -> EOS_HPlatform;
    EOS_Platform_Tick(EOS_HPlatform);
    EOS_Platform_Release(EOS_HPlatform);
    EOS_Platform_GetAuthInterface(EOS_HPlatform) -> EOS_HAuth;
    EOS_Platform_GetConnectInterface(EOS_HPlatform) -> EOS_HConnect;
    EOS_Platform_GetLobbyInterface(EOS_HPlatform) -> EOS_HLobby;
    EOS_Platform_GetP2PInterface(EOS_HPlatform) -> EOS_HP2P;
    EOS_Auth_Login(EOS_HAuth, *const EOS_Auth_LoginOptions, Data, EOS_Auth_OnLoginCallback);
    EOS_Auth_CopyIdToken(EOS_HAuth, *const EOS_Auth_CopyIdTokenOptions, *mut *mut EOS_Auth_IdToken) -> EOS_EResult;
    EOS_Auth_IdToken_Release(*mut EOS_Auth_IdToken);
    EOS_Connect_CreateDeviceId(EOS_HConnect, *const EOS_Connect_CreateDeviceIdOptions, Data, EOS_Connect_OnCreateDeviceIdCallback);
    EOS_Connect_Login(EOS_HConnect, *const EOS_Connect_LoginOptions, Data, EOS_Connect_OnLoginCallback);
    EOS_Connect_CreateUser(EOS_HConnect, *const EOS_Connect_CreateUserOptions, Data, EOS_Connect_OnCreateUserCallback);
    EOS_Connect_AddNotifyAuthExpiration(EOS_HConnect, *const EOS_Connect_AddNotifyAuthExpirationOptions, Data, EOS_Connect_OnAuthExpirationCallback) -> u64;
    EOS_Connect_RemoveNotifyAuthExpiration(EOS_HConnect, u64);
    EOS_Lobby_CreateLobby(EOS_HLobby, *const EOS_Lobby_CreateLobbyOptions, Data, EOS_Lobby_OnCreateLobbyCallback);
    EOS_Lobby_DestroyLobby(EOS_HLobby, *const EOS_Lobby_DestroyLobbyOptions, Data, EOS_Lobby_OnDestroyLobbyCallback);
    EOS_Lobby_JoinLobby(EOS_HLobby, *const EOS_Lobby_JoinLobbyOptions, Data, EOS_Lobby_OnJoinLobbyCallback);
    EOS_Lobby_LeaveLobby(EOS_HLobby, *const EOS_Lobby_LeaveLobbyOptions, Data, EOS_Lobby_OnLeaveLobbyCallback);
    EOS_Lobby_UpdateLobbyModification(EOS_HLobby, *const EOS_Lobby_UpdateLobbyModificationOptions, *mut EOS_HLobbyModification) -> EOS_EResult;
    EOS_LobbyModification_SetPermissionLevel(EOS_HLobbyModification, *const EOS_LobbyModification_SetPermissionLevelOptions) -> EOS_EResult;
    EOS_LobbyModification_AddAttribute(EOS_HLobbyModification, *const EOS_LobbyModification_AddAttributeOptions) -> EOS_EResult;
    EOS_LobbyModification_Release(EOS_HLobbyModification);
    EOS_Lobby_UpdateLobby(EOS_HLobby, *const EOS_Lobby_UpdateLobbyOptions, Data, EOS_Lobby_OnUpdateLobbyCallback);
    EOS_Lobby_SendInvite(EOS_HLobby, *const EOS_Lobby_SendInviteOptions, Data, EOS_Lobby_OnSendInviteCallback);
    EOS_Lobby_AddNotifyLobbyInviteReceived(EOS_HLobby, *const EOS_Lobby_AddNotifyLobbyInviteReceivedOptions, Data, EOS_Lobby_OnLobbyInviteReceivedCallback) -> u64;
    EOS_Lobby_RemoveNotifyLobbyInviteReceived(EOS_HLobby, u64);
    EOS_Lobby_CopyLobbyDetailsHandleByInviteId(EOS_HLobby, *const EOS_Lobby_CopyLobbyDetailsHandleByInviteIdOptions, *mut EOS_HLobbyDetails) -> EOS_EResult;
    EOS_Lobby_CreateLobbySearch(EOS_HLobby, *const EOS_Lobby_CreateLobbySearchOptions, *mut EOS_HLobbySearch) -> EOS_EResult;
    EOS_LobbySearch_SetParameter(EOS_HLobbySearch, *const EOS_LobbySearch_SetParameterOptions) -> EOS_EResult;
    EOS_Lobby_AddNotifyLobbyMemberStatusReceived(EOS_HLobby, *const EOS_Lobby_AddNotifyLobbyMemberStatusReceivedOptions, Data, EOS_Lobby_OnLobbyMemberStatusReceivedCallback) -> u64;
    EOS_Lobby_RemoveNotifyLobbyMemberStatusReceived(EOS_HLobby, u64);
    EOS_LobbySearch_Find(EOS_HLobbySearch, *const EOS_LobbySearch_FindOptions, Data, EOS_LobbySearch_OnFindCallback);
    EOS_LobbySearch_GetSearchResultCount(EOS_HLobbySearch, *const EOS_LobbySearch_GetSearchResultCountOptions) -> u32;
    EOS_LobbySearch_CopySearchResultByIndex(EOS_HLobbySearch, *const EOS_LobbySearch_CopySearchResultByIndexOptions, *mut EOS_HLobbyDetails) -> EOS_EResult;
    EOS_LobbySearch_Release(EOS_HLobbySearch);
    EOS_LobbyDetails_CopyInfo(EOS_HLobbyDetails, *const EOS_LobbyDetails_CopyInfoOptions, *mut *mut EOS_LobbyDetails_Info) -> EOS_EResult;
    EOS_LobbyDetails_Info_Release(*mut EOS_LobbyDetails_Info);
    EOS_LobbyDetails_CopyAttributeByKey(EOS_HLobbyDetails, *const EOS_LobbyDetails_CopyAttributeByKeyOptions, *mut *mut EOS_Lobby_Attribute) -> EOS_EResult;
    EOS_Lobby_Attribute_Release(*mut EOS_Lobby_Attribute);
    EOS_LobbyDetails_Release(EOS_HLobbyDetails);
    EOS_P2P_SetPacketQueueSize(EOS_HP2P, *const EOS_P2P_SetPacketQueueSizeOptions) -> EOS_EResult;
    EOS_P2P_SetRelayControl(EOS_HP2P, *const EOS_P2P_SetRelayControlOptions) -> EOS_EResult;
    EOS_P2P_SendPacket(EOS_HP2P, *const EOS_P2P_SendPacketOptions) -> EOS_EResult;
    EOS_P2P_ReceivePacket(EOS_HP2P, *const EOS_P2P_ReceivePacketOptions, *mut EOS_ProductUserId, *mut EOS_P2P_SocketId, *mut u8, Data, *mut u32) -> EOS_EResult;
    EOS_P2P_AcceptConnection(EOS_HP2P, *const EOS_P2P_AcceptConnectionOptions) -> EOS_EResult;
    EOS_P2P_CloseConnection(EOS_HP2P, *const EOS_P2P_CloseConnectionOptions) -> EOS_EResult;
    EOS_P2P_AddNotifyPeerConnectionRequest(EOS_HP2P, *const EOS_P2P_AddNotifyPeerConnectionRequestOptions, Data, EOS_P2P_OnIncomingConnectionRequestCallback) -> u64;
    EOS_P2P_RemoveNotifyPeerConnectionRequest(EOS_HP2P, u64);
}
