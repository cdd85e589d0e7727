//! Lobbies, searches and invites. An invite's id is its lobby's.

use std::ffi::CString;

use eos_sys::*;

use crate::world::*;

const LONGEST_VALUE: u32 = 1000;

/// # Safety
/// It is null or points to an attribute.
unsafe fn attribute(data: *const EOS_Lobby_AttributeData) -> (CString, CString) {
    // SAFETY: as the caller promises, and the union is read as the type that it says it has.
    unsafe {
        let data = checked!(data, EOS_LOBBY_ATTRIBUTEDATA_API_LATEST);
        assert_eq!(data.ValueType, EOS_EAttributeType_EOS_AT_STRING);
        (
            text(data.Key, EOS_LOBBYMODIFICATION_MAX_ATTRIBUTE_LENGTH),
            text(data.Value.AsUtf8, LONGEST_VALUE),
        )
    }
}

impl World {
    fn copy_of<H>(&mut self, handle: *mut H) -> &mut Lobby {
        let (_, Held::Lobby(lobby)) = self.held(handle) else {
            panic!("the handle is of another type")
        };
        lobby
    }

    fn owned<T>(&mut self, handle: *mut T, user: EOS_ProductUserId, id: &CString) -> &mut Lobby {
        self.signed_in(handle, user);
        self.lobbies
            .get_mut(id)
            .filter(|lobby| lobby.owner == user as usize)
            .expect("the lobby is the user's own")
    }
}

exports!(
    fn EOS_Lobby_CreateLobby(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_CreateLobbyOptions,
        data: Data,
        done: EOS_Lobby_OnCreateLobbyCallback,
    ) {
        let options = checked!(options, EOS_LOBBY_CREATELOBBY_API_LATEST);
        let mut world = world();
        assert!(
            (2..=EOS_LOBBY_MAX_LOBBY_MEMBERS).contains(&options.MaxLobbyMembers)
                && options.bAllowInvites != 0
        );

        let id = CString::new(format!("lobby{}", world.new_handle())).unwrap_or_default();
        let owner = options.LocalUserId as usize;
        let platform = world.signed_in(handle, options.LocalUserId);
        if platform.suffers(Mishap::CreationFails) {
            return answer!(
                platform,
                data,
                done,
                EOS_Lobby_CreateLobbyCallbackInfo,
                EOS_EResult_EOS_TimedOut
            );
        }

        platform.later(data as usize, done, &id, |data, id| EOS_Lobby_CreateLobbyCallbackInfo {
            ResultCode: OK,
            ClientData: data,
            LobbyId: id,
        });

        let deployment = platform.deployment.clone();
        let bucket = text(options.BucketId, LONGEST_VALUE);
        let permission = options.PermissionLevel;
        world.lobbies.insert(
            id.clone(),
            Lobby {
                id,
                deployment,
                bucket,
                owner,
                permission,
                members: [owner].into(),
                ..Lobby::default()
            },
        );
    }

    fn EOS_Lobby_DestroyLobby(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_DestroyLobbyOptions,
        data: Data,
        done: EOS_Lobby_OnDestroyLobbyCallback,
    ) {
        let options = checked!(options, EOS_LOBBY_DESTROYLOBBY_API_LATEST);
        let mut world = world();
        let id = world.owned(handle, options.LocalUserId, &text(options.LobbyId, 60)).id.clone();
        world.lobbies.remove(&id);
        answer!(world.platform(handle), data, done, EOS_Lobby_DestroyLobbyCallbackInfo, OK);
    }

    fn EOS_Lobby_JoinLobby(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_JoinLobbyOptions,
        data: Data,
        done: EOS_Lobby_OnJoinLobbyCallback,
    ) {
        let options = checked!(options, EOS_LOBBY_JOINLOBBY_API_LATEST);
        let mut world = world();
        let id = world.copy_of(options.LobbyDetailsHandle).id.clone();
        let user = options.LocalUserId as usize;
        let is_open = |lobby: &&mut Lobby| {
            lobby.permission != EOS_ELobbyPermissionLevel_EOS_LPL_INVITEONLY
                || lobby.invited.contains(&user)
        };

        let joined = world
            .lobbies
            .get_mut(&id)
            .filter(is_open)
            .map(|lobby| assert!(lobby.members.insert(user), "a lobby is joined once"));

        answer!(
            world.signed_in(handle, options.LocalUserId),
            data,
            done,
            EOS_Lobby_JoinLobbyCallbackInfo,
            joined.map_or(EOS_EResult_EOS_NotFound, |()| OK)
        );
    }

    fn EOS_Lobby_LeaveLobby(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_LeaveLobbyOptions,
        data: Data,
        done: EOS_Lobby_OnLeaveLobbyCallback,
    ) {
        let options = checked!(options, EOS_LOBBY_LEAVELOBBY_API_LATEST);
        let mut world = world();
        let was_in = world
            .lobbies
            .get_mut(&text(options.LobbyId, 60))
            .is_some_and(|lobby| lobby.members.remove(&(options.LocalUserId as usize)));
        let result = if was_in { OK } else { EOS_EResult_EOS_NotFound };

        answer!(
            world.signed_in(handle, options.LocalUserId),
            data,
            done,
            EOS_Lobby_LeaveLobbyCallbackInfo,
            result
        );
    }

    fn EOS_Lobby_UpdateLobbyModification(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_UpdateLobbyModificationOptions,
        out: *mut EOS_HLobbyModification,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_LOBBY_UPDATELOBBYMODIFICATION_API_LATEST);
        let mut world = world();
        let copy = world.owned(handle, options.LocalUserId, &text(options.LobbyId, 60)).clone();
        *out = world.give(handle, Held::Lobby(copy));
        OK
    }

    fn EOS_LobbyModification_SetPermissionLevel(
        handle: EOS_HLobbyModification,
        options: *const EOS_LobbyModification_SetPermissionLevelOptions,
    ) -> EOS_EResult {
        world().copy_of(handle).permission =
            checked!(options, EOS_LOBBYMODIFICATION_SETPERMISSIONLEVEL_API_LATEST).PermissionLevel;
        OK
    }

    fn EOS_LobbyModification_AddAttribute(
        handle: EOS_HLobbyModification,
        options: *const EOS_LobbyModification_AddAttributeOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_LOBBYMODIFICATION_ADDATTRIBUTE_API_LATEST);
        assert_eq!(options.Visibility, EOS_ELobbyAttributeVisibility_EOS_LAT_PUBLIC);
        world().copy_of(handle).attributes.extend([attribute(options.Attribute)]);
        OK
    }

    fn EOS_Lobby_UpdateLobby(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_UpdateLobbyOptions,
        data: Data,
        done: EOS_Lobby_OnUpdateLobbyCallback,
    ) {
        let mut world = world();
        let changed = world
            .copy_of(checked!(options, EOS_LOBBY_UPDATELOBBY_API_LATEST).LobbyModificationHandle)
            .clone();
        let platform = world.platform(handle);

        if platform.suffers(Mishap::UpdateFails) {
            return answer!(
                platform,
                data,
                done,
                EOS_Lobby_UpdateLobbyCallbackInfo,
                EOS_EResult_EOS_TimedOut
            );
        } else if platform.suffers(Mishap::LobbyCloses) {
            let (theirs, call) = platform.on_member.expect("the host watches its lobby");
            platform.later(theirs, call, &changed.id, move |data, id| {
                EOS_Lobby_LobbyMemberStatusReceivedCallbackInfo {
                    ClientData: data,
                    LobbyId: id,
                    TargetUserId: changed.owner as _,
                    CurrentStatus: EOS_ELobbyMemberStatus_EOS_LMS_DISCONNECTED,
                }
            });

            answer!(platform, data, done, EOS_Lobby_UpdateLobbyCallbackInfo, OK);
            return drop(world.lobbies.remove(&changed.id));
        }

        let lobby = world.owned(handle, changed.owner as _, &changed.id);
        lobby.permission = changed.permission;
        lobby.attributes = changed.attributes;
        answer!(world.platform(handle), data, done, EOS_Lobby_UpdateLobbyCallbackInfo, OK);
    }

    fn EOS_Lobby_SendInvite(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_SendInviteOptions,
        data: Data,
        done: EOS_Lobby_OnSendInviteCallback,
    ) {
        let options = checked!(options, EOS_LOBBY_SENDINVITE_API_LATEST);
        let mut world = world();
        let by = options.LocalUserId as usize;
        let friend = options.TargetUserId as usize;
        let lobby = world.owned(handle, options.LocalUserId, &text(options.LobbyId, 60));
        lobby.invited.insert(friend);

        let id = lobby.id.clone();
        let deployment = lobby.deployment.clone();
        if let Some(theirs) = world.platform_of(&deployment, friend)
            && let Some((data, call)) = theirs.on_invite
        {
            let info = move |data, id| EOS_Lobby_LobbyInviteReceivedCallbackInfo {
                ClientData: data,
                InviteId: id,
                LocalUserId: friend as _,
                TargetUserId: by as _,
            };
            theirs.later(data, call, &id, info);
        }
        answer!(world.platform(handle), data, done, EOS_Lobby_SendInviteCallbackInfo, OK);
    }

    fn EOS_Lobby_AddNotifyLobbyInviteReceived(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_AddNotifyLobbyInviteReceivedOptions,
        data: Data,
        call: EOS_Lobby_OnLobbyInviteReceivedCallback,
    ) -> u64 {
        checked!(options, EOS_LOBBY_ADDNOTIFYLOBBYINVITERECEIVED_API_LATEST);
        world().platform(handle).on_invite = Some((data as usize, call));
        world().give::<_, ()>(handle, Held::Notification) as u64
    }

    fn EOS_Lobby_RemoveNotifyLobbyInviteReceived(handle: EOS_HLobby, id: u64) {
        world().platform(handle).on_invite = None;
        world().release(id as Data);
    }

    fn EOS_Lobby_AddNotifyLobbyMemberStatusReceived(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_AddNotifyLobbyMemberStatusReceivedOptions,
        data: Data,
        call: EOS_Lobby_OnLobbyMemberStatusReceivedCallback,
    ) -> u64 {
        checked!(options, EOS_LOBBY_ADDNOTIFYLOBBYMEMBERSTATUSRECEIVED_API_LATEST);
        world().platform(handle).on_member = Some((data as usize, call));
        world().give::<_, ()>(handle, Held::Notification) as u64
    }

    fn EOS_Lobby_RemoveNotifyLobbyMemberStatusReceived(handle: EOS_HLobby, id: u64) {
        world().platform(handle).on_member = None;
        world().release(id as Data);
    }

    fn EOS_Lobby_CopyLobbyDetailsHandleByInviteId(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_CopyLobbyDetailsHandleByInviteIdOptions,
        out: *mut EOS_HLobbyDetails,
    ) -> EOS_EResult {
        let id = text(
            checked!(options, EOS_LOBBY_COPYLOBBYDETAILSHANDLEBYINVITEID_API_LATEST).InviteId,
            64,
        );

        let mut world = world();
        let Some(lobby) = world.lobbies.get(&id).cloned() else { return EOS_EResult_EOS_NotFound };
        *out = world.give(handle, Held::Lobby(lobby));
        OK
    }

    fn EOS_Lobby_CreateLobbySearch(
        handle: EOS_HLobby,
        options: *const EOS_Lobby_CreateLobbySearchOptions,
        out: *mut EOS_HLobbySearch,
    ) -> EOS_EResult {
        assert!(
            (1..=EOS_LOBBY_MAX_SEARCH_RESULTS)
                .contains(&checked!(options, EOS_LOBBY_CREATELOBBYSEARCH_API_LATEST).MaxResults)
        );
        *out = world().give(handle, Held::Search { bucket: None, found: Vec::new() });
        OK
    }

    fn EOS_LobbySearch_SetParameter(
        handle: EOS_HLobbySearch,
        options: *const EOS_LobbySearch_SetParameterOptions,
    ) -> EOS_EResult {
        let options = checked!(options, EOS_LOBBYSEARCH_SETPARAMETER_API_LATEST);
        let (key, value) = attribute(options.Parameter);
        assert!(
            key.as_bytes_with_nul() == EOS_LOBBY_SEARCH_BUCKET_ID
                && options.ComparisonOp == EOS_EComparisonOp_EOS_CO_EQUAL
        );

        if let (_, Held::Search { bucket, .. }) = world().held(handle) {
            *bucket = Some(value);
        }
        OK
    }

    fn EOS_LobbySearch_Find(
        handle: EOS_HLobbySearch,
        options: *const EOS_LobbySearch_FindOptions,
        data: Data,
        done: EOS_LobbySearch_OnFindCallback,
    ) {
        let searcher = checked!(options, EOS_LOBBYSEARCH_FIND_API_LATEST).LocalUserId;
        let mut world = world();
        let platform = world.held(handle).0 as Data;
        let lobbies = world.lobbies.clone();
        let own = world.signed_in(platform, searcher);
        let is_too_soon =
            |then: std::time::SystemTime| then.elapsed().is_ok_and(|pause| pause.as_secs() < 5);
        assert!(
            !own.throttled_at.is_some_and(is_too_soon),
            "a client backs off after too many requests"
        );

        if own.suffers(Mishap::TooManyRequests) {
            own.throttled_at = Some(std::time::SystemTime::now());
            return answer!(
                own,
                data,
                done,
                EOS_LobbySearch_FindCallbackInfo,
                EOS_EResult_EOS_TooManyRequests
            );
        }

        let deployment = own.deployment.clone();
        let (_, Held::Search { bucket, found }) = world.held(handle) else {
            panic!("the handle is of another type")
        };

        let bucket = bucket.clone().expect("a search has a parameter");
        let is_found = |lobby: &Lobby| {
            lobby.bucket == bucket
                && lobby.permission == EOS_ELobbyPermissionLevel_EOS_LPL_PUBLICADVERTISED
        };

        *found = lobbies
            .into_values()
            .filter(|lobby| lobby.deployment == deployment)
            .filter(is_found)
            .collect();
        answer!(world.platform(platform), data, done, EOS_LobbySearch_FindCallbackInfo, OK);
    }

    fn EOS_LobbySearch_GetSearchResultCount(
        handle: EOS_HLobbySearch,
        options: *const EOS_LobbySearch_GetSearchResultCountOptions,
    ) -> u32 {
        checked!(options, EOS_LOBBYSEARCH_GETSEARCHRESULTCOUNT_API_LATEST);
        if let (_, Held::Search { found, .. }) = world().held(handle) {
            found.len() as u32
        } else {
            0
        }
    }

    fn EOS_LobbySearch_CopySearchResultByIndex(
        handle: EOS_HLobbySearch,
        options: *const EOS_LobbySearch_CopySearchResultByIndexOptions,
        out: *mut EOS_HLobbyDetails,
    ) -> EOS_EResult {
        let index =
            checked!(options, EOS_LOBBYSEARCH_COPYSEARCHRESULTBYINDEX_API_LATEST).LobbyIndex;
        let mut world = world();
        let (platform, Held::Search { found, .. }) = world.held(handle) else {
            panic!("the handle is of another type")
        };

        let platform = *platform as Data;
        let lobby = found[index as usize].clone();
        *out = world.give(platform, Held::Lobby(lobby));
        OK
    }

    fn EOS_LobbyDetails_CopyInfo(
        handle: EOS_HLobbyDetails,
        options: *const EOS_LobbyDetails_CopyInfoOptions,
        out: *mut *mut EOS_LobbyDetails_Info,
    ) -> EOS_EResult {
        checked!(options, EOS_LOBBYDETAILS_COPYINFO_API_LATEST);
        let mut world = world();
        let platform = world.held(handle).0;
        let Lobby { id, bucket, owner, .. } = world.copy_of(handle).clone();
        let info = EOS_LobbyDetails_Info {
            LobbyId: id.as_ptr(),
            BucketId: bucket.as_ptr(),
            LobbyOwnerUserId: owner as _,
            ..Default::default()
        };

        *out = world.copy_out(platform, info, vec![id, bucket]);
        OK
    }

    fn EOS_LobbyDetails_CopyAttributeByKey(
        handle: EOS_HLobbyDetails,
        options: *const EOS_LobbyDetails_CopyAttributeByKeyOptions,
        out: *mut *mut EOS_Lobby_Attribute,
    ) -> EOS_EResult {
        let key =
            text(checked!(options, EOS_LOBBYDETAILS_COPYATTRIBUTEBYKEY_API_LATEST).AttrKey, 64);
        let mut world = world();
        let Some(value) = world.copy_of(handle).attributes.get(&key).cloned() else {
            return EOS_EResult_EOS_NotFound;
        };

        let mut data = EOS_Lobby_AttributeData {
            Key: key.as_ptr(),
            ValueType: EOS_EAttributeType_EOS_AT_STRING,
            ..Default::default()
        };
        data.Value.AsUtf8 = value.as_ptr();

        let platform = world.held(handle).0;
        *out = world.copy_out(
            platform,
            EOS_Lobby_Attribute { Data: Box::into_raw(Box::new(data)), ..Default::default() },
            vec![key, value],
        );
        OK
    }

    fn EOS_LobbyModification_Release(handle: EOS_HLobbyModification) {
        world().release(handle);
    }
    fn EOS_LobbySearch_Release(handle: EOS_HLobbySearch) {
        world().release(handle);
    }
    fn EOS_LobbyDetails_Release(handle: EOS_HLobbyDetails) {
        world().release(handle);
    }
    fn EOS_LobbyDetails_Info_Release(info: *mut EOS_LobbyDetails_Info) {
        world().release(info);
    }
    fn EOS_Lobby_Attribute_Release(attribute: *mut EOS_Lobby_Attribute) {
        world().release(attribute);
    }
);
