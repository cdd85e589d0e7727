//! Every process that a game has started, also one that has left its process group or lost its parent.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
};

use procfs::process::{FDTarget, Process, Stat};

use super::MARK;

/// A process shows no environment while it is starting its program.
const LOOKS: u8 = 8;

pub(super) struct Tree {
    root: i32,
    mark: String,
    /// The device and the inode of the game's log.
    log: (u64, u64),
    /// Those that are running, each with its start time, since an id is used again.
    members: BTreeMap<i32, Stat>,
    /// How often each other process has been looked at.
    strangers: BTreeMap<i32, u8>,
    began: u64,
}

fn stat_of(id: i32) -> Option<Stat> {
    // One whose first thread has ended shows as a zombie while its others run.
    let is_running = |stat: &Stat| stat.state != 'Z' || stat.num_threads > 1;
    Process::new(id).ok()?.stat().ok().filter(is_running)
}

impl Tree {
    pub fn new(root: i32, mark: String, log: &fs::Metadata) -> Self {
        let began =
            Process::new(root).and_then(|root| root.stat()).map_or(0, |stat| stat.starttime);
        let log = (log.dev(), log.ino());
        Self { root, mark, log, members: BTreeMap::new(), strangers: BTreeMap::new(), began }
    }

    /// A game can shed any one of these signs, and seldom all.
    fn belongs(&self, stat: &Stat) -> bool {
        let has_mark = || {
            let variables = Process::new(stat.pid).and_then(|process| process.environ());
            variables.is_ok_and(|all| all.get(OsStr::new(MARK)).is_some_and(|it| *it == *self.mark))
        };
        let writes_the_log = || {
            let output = fs::metadata(format!("/proc/{}/fd/1", stat.pid));
            output.is_ok_and(|output| (output.dev(), output.ino()) == self.log)
        };

        stat.pgrp == self.root
            || self.members.contains_key(&stat.ppid)
            || has_mark()
            || writes_the_log()
    }

    pub fn refresh(&mut self) {
        self.members.retain(|id, known| {
            let now = stat_of(*id).filter(|stat| stat.starttime == known.starttime);
            now.map(|stat| *known = stat).is_some()
        });

        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let present: BTreeSet<i32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        self.strangers.retain(|id, _| present.contains(id));

        for id in present {
            let looks = self.strangers.get(&id).copied().unwrap_or(0);
            if looks == LOOKS || self.members.contains_key(&id) {
                continue;
            }

            match stat_of(id).filter(|stat| stat.starttime >= self.began) {
                Some(stat) if self.belongs(&stat) => _ = self.members.insert(id, stat),
                Some(_) => _ = self.strangers.insert(id, looks + 1),
                None => _ = self.strangers.insert(id, LOOKS),
            }
        }
    }

    pub fn members(&self) -> Vec<u32> {
        self.members.keys().map(|id| *id as u32).collect()
    }

    /// Those that a signal to the process group misses.
    pub fn strays(&self) -> Vec<i32> {
        self.members.values().filter(|stat| stat.pgrp != self.root).map(|stat| stat.pid).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The inode of each socket that a member has, with that member.
    pub fn sockets(&self) -> Vec<(u64, u32)> {
        let mut sockets = Vec::new();
        for id in self.members.keys() {
            for open in Process::new(*id).and_then(|it| it.fd()).into_iter().flatten().flatten() {
                if let FDTarget::Socket(inode) = open.target {
                    sockets.push((inode, *id as u32));
                }
            }
        }
        sockets
    }
}
