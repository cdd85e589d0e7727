//! Every process that a game has started, also one that has left its process group or lost its parent.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
};

use procfs::{
    Current, LoadAverage,
    process::{FDTarget, Process, Stat},
};

use super::MARK;

/// A process shows no environment while it is starting its program.
const LOOKS: u8 = 8;
/// Past this many new ids, it is quicker to list the processes than to try each id.
const MOST_IDS_TRIED: i32 = 64;
/// What a thread has for an exit signal, unless it is its process's first.
const OF_A_THREAD: i32 = -1;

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
    /// The id that the system had given out last, at the latest look. A sandbox may not tell.
    latest_id: Option<i32>,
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
        let (members, strangers) = Default::default();
        Self { root, mark, log, members, strangers, began, latest_id: None }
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

    /// The ids that may be new members'. Listing every process takes long enough to delay a game's packet.
    fn candidates(&mut self) -> BTreeSet<i32> {
        let latest = LoadAverage::current().ok().map(|load| load.latest_pid as i32);
        let before = std::mem::replace(&mut self.latest_id, latest.filter(|id| *id > 0));

        if let Some((before, latest)) = before.zip(self.latest_id)
            && (0..=MOST_IDS_TRIED).contains(&(latest - before))
        {
            let undecided = self.strangers.iter().filter(|(_, looks)| **looks < LOOKS);
            return undecided.map(|(id, _)| *id).chain(before + 1..=latest).collect();
        }

        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let listed = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        // The newest may not be listed yet.
        let newest = self.latest_id.into_iter().flat_map(|id| (id - MOST_IDS_TRIED).max(1)..=id);
        listed.chain(newest).collect()
    }

    pub fn refresh(&mut self) {
        self.members.retain(|id, known| {
            let now = stat_of(*id).filter(|stat| stat.starttime == known.starttime);
            now.map(|stat| *known = stat).is_some()
        });

        let candidates = self.candidates();
        self.strangers.retain(|id, _| candidates.contains(id));

        for id in candidates {
            let looks = self.strangers.get(&id).copied().unwrap_or(0);
            if looks == LOOKS || self.members.contains_key(&id) {
                continue;
            }

            match stat_of(id) {
                Some(stat)
                    if stat.starttime < self.began || stat.exit_signal == Some(OF_A_THREAD) =>
                {
                    self.strangers.insert(id, LOOKS);
                }
                Some(stat) if self.belongs(&stat) => {
                    self.strangers.remove(&id);
                    self.members.insert(id, stat);
                }
                // An id is given out a moment before its process shows.
                _ => _ = self.strangers.insert(id, looks + 1),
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

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        os::unix::process::CommandExt,
        process::{Command, Stdio},
    };

    use super::*;

    #[test]
    fn a_later_child_is_found_after_few_new_ids_and_after_many() {
        for others in [0, MOST_IDS_TRIED + 1] {
            let script = "read go; (echo $BASHPID; read end); true";
            let mut command = Command::new("bash");
            command.args(["-c", script]).process_group(0);
            let mut game = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let log = tempfile::tempfile().unwrap().metadata().unwrap();
            let mut tree = Tree::new(game.id() as i32, "mark".into(), &log);
            tree.refresh();
            assert_eq!(tree.members(), [game.id()]);

            writeln!(game.stdin.as_ref().unwrap()).unwrap();
            let mut child = String::new();
            BufReader::new(game.stdout.take().unwrap()).read_line(&mut child).unwrap();
            for _ in 0..others {
                std::thread::spawn(|| ()).join().unwrap();
            }
            tree.refresh();

            let expected = BTreeSet::from([game.id(), child.trim().parse().unwrap()]);
            assert_eq!(BTreeSet::from_iter(tree.members()), expected);
            game.wait().unwrap();
        }
    }

    #[test]
    fn a_members_threads_are_no_members() {
        let own = std::process::id();
        let log = tempfile::tempfile().unwrap().metadata().unwrap();
        let mut tree = Tree::new(rustix::process::getpgrp().as_raw_pid(), "mark".into(), &log);
        tree.refresh();

        let look = || {
            tree.refresh();
            (tree.members(), rustix::thread::gettid().as_raw_pid() as u32)
        };
        let (members, thread) = std::thread::scope(|scope| scope.spawn(look).join().unwrap());
        assert!(members.contains(&own) && !members.contains(&thread), "{members:?}");
    }
}
