//! The SDK's lobby calls. They are made only after a sign-in.

use std::{
    ffi::{CStr, CString},
    ptr::null_mut,
    rc::Rc,
};

use eos_sys::*;

use super::{Answer, Outcome, Platform, SUCCESS, Sdk, TRUE, callback, copy_text, options};
use crate::{
    base::{Visibility, limits},
    protocol::account::Account,
};

/// The attribute that holds an invite without its secret.
const WAY_IN: &CStr = c"PARTYLINE_HOST";

/// A lobby that was found, or that an invite is to.
pub(in crate::io::provider::eos) struct Details {
    platform: Rc<Platform>,
    handle: EOS_HLobbyDetails,
    pub id: CString,
    pub bucket: CString,
    pub owner: Option<Account>,
    pub way_in: String,
}

impl Drop for Details {
    fn drop(&mut self) {
        // SAFETY: the handle is this value's own, and the platform is kept alive for it.
        unsafe { (self.platform.api.EOS_LobbyDetails_Release)(self.handle) }
    }
}

fn permission(visibility: Visibility) -> EOS_ELobbyPermissionLevel {
    match visibility {
        Visibility::Worldwide => EOS_ELobbyPermissionLevel_EOS_LPL_PUBLICADVERTISED,
        // Its level for friends rests on Epic accounts' presence, which a device id does not have.
        Visibility::Public | Visibility::Friends | Visibility::InviteOnly => {
            EOS_ELobbyPermissionLevel_EOS_LPL_INVITEONLY
        }
    }
}

fn attribute(key: *const u8, value: &CStr) -> EOS_Lobby_AttributeData {
    options!(
        EOS_LOBBY_ATTRIBUTEDATA_API_LATEST,
        EOS_Lobby_AttributeData {
            Key: key.cast(),
            Value: _tagEOS_Lobby_AttributeData__bindgen_ty_1 { AsUtf8: value.as_ptr() },
            ValueType: EOS_EAttributeType_EOS_AT_STRING
        }
    )
}

impl Sdk {
    /// Observers join it too, and a full lobby would vanish from searches.
    pub fn create_lobby(&self, bucket: &CStr, visibility: Visibility) {
        let create = options!(
            EOS_LOBBY_CREATELOBBY_API_LATEST,
            EOS_Lobby_CreateLobbyOptions {
                LocalUserId: self.user,
                MaxLobbyMembers: u32::from(limits::PARTY) + limits::OBSERVERS as u32 + 1,
                PermissionLevel: permission(visibility),
                bAllowInvites: TRUE,
                BucketId: bucket.as_ptr(),
                bDisableHostMigration: TRUE
            }
        );

        // SAFETY: the id is null or a C string for as long as the callback runs.
        let done = callback!(EOS_Lobby_CreateLobbyCallbackInfo, |info| (
            info.ResultCode,
            Answer::Lobby(unsafe { copy_text(info.LobbyId) })
        ));

        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Lobby_CreateLobby)(self.lobby, &create, self.data(), done) }
    }

    pub fn update_lobby(&self, id: &CStr, visibility: Visibility, way_in: &CStr) -> Outcome {
        let begin = options!(
            EOS_LOBBY_UPDATELOBBYMODIFICATION_API_LATEST,
            EOS_Lobby_UpdateLobbyModificationOptions {
                LocalUserId: self.user,
                LobbyId: id.as_ptr()
            }
        );

        let level = options!(
            EOS_LOBBYMODIFICATION_SETPERMISSIONLEVEL_API_LATEST,
            EOS_LobbyModification_SetPermissionLevelOptions {
                PermissionLevel: permission(visibility)
            }
        );

        let value = attribute(WAY_IN.as_ptr().cast(), way_in);
        let mut change = null_mut();
        let add = options!(
            EOS_LOBBYMODIFICATION_ADDATTRIBUTE_API_LATEST,
            EOS_LobbyModification_AddAttributeOptions {
                Attribute: &value,
                Visibility: EOS_ELobbyAttributeVisibility_EOS_LAT_PUBLIC
            }
        );

        let done =
            callback!(EOS_Lobby_UpdateLobbyCallbackInfo, |info| (info.ResultCode, Answer::Updated));

        // SAFETY: the handle is used only if it was given, and is released once, after its last use.
        unsafe {
            self.check((self.api.EOS_Lobby_UpdateLobbyModification)(
                self.lobby,
                &begin,
                &mut change,
            ))?;

            let outcome = self
                .check((self.api.EOS_LobbyModification_SetPermissionLevel)(change, &level))
                .and(self.check((self.api.EOS_LobbyModification_AddAttribute)(change, &add)));
            if outcome.is_ok() {
                let update = options!(
                    EOS_LOBBY_UPDATELOBBY_API_LATEST,
                    EOS_Lobby_UpdateLobbyOptions { LobbyModificationHandle: change }
                );
                (self.api.EOS_Lobby_UpdateLobby)(self.lobby, &update, self.data(), done);
            }

            (self.api.EOS_LobbyModification_Release)(change);
            outcome
        }
    }

    pub fn destroy_lobby(&self, id: &CStr) {
        let destroy = options!(
            EOS_LOBBY_DESTROYLOBBY_API_LATEST,
            EOS_Lobby_DestroyLobbyOptions { LocalUserId: self.user, LobbyId: id.as_ptr() }
        );

        let done =
            callback!(EOS_Lobby_DestroyLobbyCallbackInfo, |info| (info.ResultCode, Answer::Left));
        self.leavings.update(|count| count + 1);

        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Lobby_DestroyLobby)(self.lobby, &destroy, self.data(), done) }
    }

    /// Being in the lobby only shows friends where the player is, so a failure is not told.
    pub fn join_lobby(&self, details: &Details) {
        let join = options!(
            EOS_LOBBY_JOINLOBBY_API_LATEST,
            EOS_Lobby_JoinLobbyOptions {
                LobbyDetailsHandle: details.handle,
                LocalUserId: self.user
            }
        );

        let done = callback!(EOS_Lobby_JoinLobbyCallbackInfo, |info| (
            info.ResultCode,
            Answer::Done(None)
        ));

        // SAFETY: the options and the details outlive the call.
        unsafe { (self.api.EOS_Lobby_JoinLobby)(self.lobby, &join, self.data(), done) }
    }

    pub fn leave_lobby(&self, id: &CStr) {
        let leave = options!(
            EOS_LOBBY_LEAVELOBBY_API_LATEST,
            EOS_Lobby_LeaveLobbyOptions { LocalUserId: self.user, LobbyId: id.as_ptr() }
        );

        let done =
            callback!(EOS_Lobby_LeaveLobbyCallbackInfo, |info| (info.ResultCode, Answer::Left));
        self.leavings.update(|count| count + 1);

        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Lobby_LeaveLobby)(self.lobby, &leave, self.data(), done) }
    }

    /// Whether the service has yet to answer a `destroy_lobby` or a `leave_lobby`.
    pub fn is_leaving(&self) -> bool {
        self.leavings.get() > 0
    }

    /// `SdkEvent::LobbyLost` tells of the service dropping this user from a lobby, as after an outage.
    pub(super) fn watch_lobbies(&self) -> u64 {
        let changes = options!(
            EOS_LOBBY_ADDNOTIFYLOBBYMEMBERSTATUSRECEIVED_API_LATEST,
            EOS_Lobby_AddNotifyLobbyMemberStatusReceivedOptions {}
        );

        // SAFETY: the id is null or a C string for as long as the callback runs.
        let on_change = callback!(EOS_Lobby_LobbyMemberStatusReceivedCallbackInfo, |info| (
            SUCCESS,
            Answer::Member(
                unsafe { copy_text(info.LobbyId) },
                info.TargetUserId,
                info.CurrentStatus
            )
        ));

        // SAFETY: the options outlive the call, and `drop` removes the notification.
        unsafe {
            (self.api.EOS_Lobby_AddNotifyLobbyMemberStatusReceived)(
                self.lobby,
                &changes,
                self.data(),
                on_change,
            )
        }
    }

    pub fn invite(&self, id: &CStr, friend: Account) {
        let invite = options!(
            EOS_LOBBY_SENDINVITE_API_LATEST,
            EOS_Lobby_SendInviteOptions {
                LobbyId: id.as_ptr(),
                LocalUserId: self.user,
                TargetUserId: self.user_of(friend)
            }
        );

        let done = callback!(EOS_Lobby_SendInviteCallbackInfo, |info| (
            info.ResultCode,
            Answer::Done(Some("send the invite"))
        ));

        // SAFETY: the options outlive the call.
        unsafe { (self.api.EOS_Lobby_SendInvite)(self.lobby, &invite, self.data(), done) }
    }

    /// `SdkEvent::Found` follows. While one search runs, another is refused.
    pub fn search(&mut self, bucket: &CStr) -> Outcome {
        if !self.search.is_null() {
            return Err("a search is running".into());
        }

        let create = options!(
            EOS_LOBBY_CREATELOBBYSEARCH_API_LATEST,
            EOS_Lobby_CreateLobbySearchOptions { MaxResults: limits::LISTED_SESSIONS as u32 }
        );

        let find = options!(
            EOS_LOBBYSEARCH_FIND_API_LATEST,
            EOS_LobbySearch_FindOptions { LocalUserId: self.user }
        );

        let done =
            callback!(EOS_LobbySearch_FindCallbackInfo, |info| (info.ResultCode, Answer::Found));
        let mut search = null_mut();

        // SAFETY: the options outlive the calls, and the handle is kept until `take_results` releases it.
        unsafe {
            self.check((self.api.EOS_Lobby_CreateLobbySearch)(self.lobby, &create, &mut search))?;
            self.search = search;

            let value = attribute(EOS_LOBBY_SEARCH_BUCKET_ID.as_ptr(), bucket);
            let equal = options!(
                EOS_LOBBYSEARCH_SETPARAMETER_API_LATEST,
                EOS_LobbySearch_SetParameterOptions {
                    Parameter: &value,
                    ComparisonOp: EOS_EComparisonOp_EOS_CO_EQUAL
                }
            );

            let result = (self.api.EOS_LobbySearch_SetParameter)(search, &equal);
            self.check(result).or_else(|why| self.take_results(Err(why)).map(drop))?;
            (self.api.EOS_LobbySearch_Find)(search, &find, self.data(), done);
        }
        Ok(())
    }

    /// Ends the search, if there is one.
    pub(super) fn take_results(&mut self, outcome: Outcome) -> Outcome<Vec<Details>> {
        let search = Some(std::mem::take(&mut self.search))
            .filter(|search| !search.is_null())
            .ok_or("no search is running")?;
        let count = options!(
            EOS_LOBBYSEARCH_GETSEARCHRESULTCOUNT_API_LATEST,
            EOS_LobbySearch_GetSearchResultCountOptions {}
        );

        // SAFETY: the handle is live until it is released here, and each result is used only if it was given.
        unsafe {
            let copy = |index| {
                let wanted = options!(
                    EOS_LOBBYSEARCH_COPYSEARCHRESULTBYINDEX_API_LATEST,
                    EOS_LobbySearch_CopySearchResultByIndexOptions { LobbyIndex: index }
                );

                let mut details = null_mut();
                ((self.api.EOS_LobbySearch_CopySearchResultByIndex)(search, &wanted, &mut details)
                    == SUCCESS)
                    .then(|| self.read(details))
            };

            let found = outcome.map(|()| {
                (0..(self.api.EOS_LobbySearch_GetSearchResultCount)(search, &count))
                    .filter_map(copy)
                    .collect()
            });

            (self.api.EOS_LobbySearch_Release)(search);
            found
        }
    }

    pub(super) fn details_of_invite(&self, id: &CStr) -> Option<Details> {
        let wanted = options!(
            EOS_LOBBY_COPYLOBBYDETAILSHANDLEBYINVITEID_API_LATEST,
            EOS_Lobby_CopyLobbyDetailsHandleByInviteIdOptions { InviteId: id.as_ptr() }
        );

        let mut details = null_mut();
        // SAFETY: the options outlive the call, and the handle is used only if it was given.
        unsafe {
            ((self.api.EOS_Lobby_CopyLobbyDetailsHandleByInviteId)(
                self.lobby,
                &wanted,
                &mut details,
            ) == SUCCESS)
                .then(|| self.read(details))
        }
    }

    /// # Safety
    /// `handle` is live, and nobody else will release it.
    unsafe fn read(&self, handle: EOS_HLobbyDetails) -> Details {
        let mut details = Details {
            platform: self.platform.clone(),
            handle,
            id: Default::default(),
            bucket: Default::default(),
            owner: Default::default(),
            way_in: Default::default(),
        };

        let all =
            options!(EOS_LOBBYDETAILS_COPYINFO_API_LATEST, EOS_LobbyDetails_CopyInfoOptions {});
        let mut info = null_mut();
        let named = options!(
            EOS_LOBBYDETAILS_COPYATTRIBUTEBYKEY_API_LATEST,
            EOS_LobbyDetails_CopyAttributeByKeyOptions { AttrKey: WAY_IN.as_ptr() }
        );

        let mut found = null_mut();
        // SAFETY: each copy is read only if it was given, and before it is released. The lobby's owner
        // chose the attribute's type, so the union is read as text only if that is what it holds.
        unsafe {
            if (self.api.EOS_LobbyDetails_CopyInfo)(handle, &all, &mut info) == SUCCESS {
                details.id = copy_text((*info).LobbyId);
                details.bucket = copy_text((*info).BucketId);
                details.owner = self.account_of((*info).LobbyOwnerUserId);
                (self.api.EOS_LobbyDetails_Info_Release)(info);
            }

            if (self.api.EOS_LobbyDetails_CopyAttributeByKey)(handle, &named, &mut found) == SUCCESS
            {
                let text = (*found)
                    .Data
                    .as_ref()
                    .filter(|data| data.ValueType == EOS_EAttributeType_EOS_AT_STRING);
                details.way_in = text
                    .map(|data| copy_text(data.Value.AsUtf8).to_string_lossy().into())
                    .unwrap_or_default();
                (self.api.EOS_Lobby_Attribute_Release)(found);
            }
        }
        details
    }
}
