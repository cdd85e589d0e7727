//! The lobby of a session that this player hosts. Whatever fails or is lost is made again.

use std::{collections::BTreeSet, ffi::CString, time::Duration};

use super::{
    sdk::{Outcome, Sdk},
    setup::c_text,
};
use crate::{
    base::{PlayerKey, Visibility},
    protocol::{account::Account, invite::Invite},
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

type Advert = (PlayerKey, Visibility);

#[derive(Default)]
pub(super) struct OwnLobby {
    /// Friends to invite once the lobby has the host's key.
    pub to_invite: BTreeSet<Account>,
    id: Option<CString>,
    told: Option<Advert>,
    /// What a creation or an update that has not been answered is for.
    asked: Option<Advert>,
    failures: u32,
    due: Duration,
}

impl OwnLobby {
    pub fn is_gone(&self) -> bool {
        self.id.is_none() && self.asked.is_none()
    }

    /// Each of these passes on only the first failure in a row.
    pub fn created(&mut self, outcome: Outcome<CString>, now: Duration) -> Outcome {
        self.id = outcome.clone().ok();
        self.told = None;
        self.asked = None;
        outcome.map(drop).or_else(|why| self.fail(why, now))
    }

    pub fn updated(&mut self, outcome: Outcome, now: Duration) -> Outcome {
        self.told = self.asked.take().filter(|_| outcome.is_ok());
        outcome.map(|()| self.failures = 0).or_else(|why| self.fail(why, now))
    }

    pub fn lost(&mut self, id: &CString) {
        self.id.take_if(|own| own == id);
    }

    fn fail(&mut self, why: String, now: Duration) -> Outcome {
        self.due = now + (FIRST_PAUSE * (1 << self.failures.min(8))).min(LONGEST_PAUSE);
        self.failures += 1;
        if self.failures == 1 { Err(why) } else { Ok(()) }
    }

    pub fn keep_up(
        &mut self,
        sdk: &Sdk,
        bucket: &CString,
        wanted: Option<Advert>,
        now: Duration,
    ) -> Outcome {
        match (&self.id, wanted) {
            _ if self.asked.is_some() => {}
            (_, None) => {
                if let Some(id) = &std::mem::take(self).id {
                    sdk.destroy_lobby(id);
                }
            }
            _ if now < self.due => {}
            (None, Some((_, visibility))) => {
                self.asked = wanted;
                sdk.create_lobby(bucket, visibility);
            }
            (Some(id), Some((key, visibility))) if self.told != wanted => {
                let way_in = c_text(&Invite::new(key, &[]).to_string(), 1000);
                self.asked = wanted;
                return sdk
                    .update_lobby(id, visibility, &way_in)
                    .or_else(|why| self.updated(Err(why), now));
            }
            (Some(id), _) => {
                for friend in std::mem::take(&mut self.to_invite) {
                    sdk.invite(id, friend);
                }
            }
        }
        Ok(())
    }
}
