//! Remembers what was compiled, by the contents of all that went into it.
//!
//! A job's key cannot name the vendor tools and headers that it will turn out to read. So the key
//! leads either to a result that read none, or to the lists of what earlier compiles read; each
//! list, with today's digests, gives a second key that leads to a result.
//!
//! The cache is disposable. Whatever goes wrong with it is a miss, and at most a warning.

mod digests;
mod history;
mod key;
mod local;
mod remote;
mod workshop;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use gpukernel_build::shared::Fallible;
use gpukernel_compiler::Compiled;
use gpukernel_model::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub(crate) use self::digests::Digests;
pub(crate) use self::history::{History, Record};
pub(crate) use self::key::{Ingredients, Key, Needs};
pub(crate) use self::local::Local;
pub(crate) use self::remote::Remote;
pub(crate) use self::workshop::Workshop;

/// The most lists of needs that one key remembers.
const MOST_NEEDS: usize = 8;

/// How many requests wait for the remote cache at a time.
const LANES: usize = 16;

/// A job's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) compiled: Compiled,
    /// Where the module started in its file then.
    pub(crate) first_line: u32,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Result(Box<Stored>),
    Needs(Vec<Needs>),
}

/// Why a look-up found nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Miss {
    Absent,
    Damaged,
}

/// Where a result is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tier {
    Local,
    Remote,
}

/// Today's digests of what a list of needs names, unless something in it is gone.
pub(crate) type Resolve<'a> = &'a (dyn Fn(&Needs) -> Option<Ingredients> + Sync);

/// The caches of one command. The default has none.
#[derive(Default)]
pub(crate) struct Cache {
    local: Option<Local>,
    remote: Option<Remote>,
    /// What stands in for the folder of precompiled headers.
    temporary: OnceLock<Option<TempDir>>,
}

impl Cache {
    /// The caches that the environment names.
    pub(crate) fn open() -> Fallible<Self> {
        Ok(Self { local: Local::open()?, remote: Remote::open()?, temporary: OnceLock::new() })
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.local.is_some() || self.remote.is_some()
    }

    /// Waits for the folder in which Rust is compiled.
    pub(crate) fn workshop(&self) -> Fallible<Workshop> {
        Workshop::open(self.local.as_ref())
    }

    /// The folder in which workers keep precompiled headers. Without a cache it is this command's.
    pub(crate) fn headers(&self) -> PathBuf {
        let temporary = || {
            let folder = self.temporary.get_or_init(|| TempDir::with_prefix("gpukernel-").ok());
            folder.as_ref().map(|it| it.path().to_owned()).unwrap_or_default()
        };
        self.local.as_ref().map_or_else(temporary, |it| it.folder.join(local::HEADERS))
    }

    /// Reads a value that only this machine keeps.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        self.read(Tier::Local, key).ok()
    }

    /// Writes a value that only this machine keeps.
    pub(crate) fn put(&self, key: &Key, value: &impl Serialize) {
        self.write(Tier::Local, key, value);
    }

    /// Looks up the results of jobs. What only the remote cache has is copied to the local one.
    pub(crate) fn find(
        &self,
        keys: &[Key],
        resolve: Resolve<'_>,
    ) -> Vec<Result<(Stored, Tier), Miss>> {
        let mut found: Vec<_> =
            keys.iter().map(|key| self.find_in(Tier::Local, key, resolve)).collect();
        let missed: Vec<_> = (0..keys.len()).filter(|&index| found[index].is_err()).collect();
        let Some(remote) = self.remote.as_ref().filter(|_| !missed.is_empty()) else {
            return found;
        };

        remote.start_waiting();
        let next = AtomicUsize::new(0);
        let lane = || {
            let indices = std::iter::from_fn(|| missed.get(next.fetch_add(1, Ordering::Relaxed)));
            let answer =
                |&index: &usize| (index, self.find_in(Tier::Remote, &keys[index], resolve));
            indices.map(answer).collect::<Vec<_>>()
        };
        let answers: Vec<_> = thread::scope(|scope| {
            let lanes: Vec<_> = (0..LANES.min(missed.len())).map(|_| scope.spawn(lane)).collect();
            lanes.into_iter().flat_map(|lane| lane.join().unwrap_or_default()).collect()
        });
        for (index, answer) in answers {
            match &answer {
                Ok((stored, _)) => self.store(Tier::Local, &keys[index], stored, resolve),
                Err(Miss::Absent) => continue,
                Err(Miss::Damaged) => {}
            }
            found[index] = answer;
        }
        found
    }

    pub(crate) fn find_in(
        &self,
        tier: Tier,
        key: &Key,
        resolve: Resolve<'_>,
    ) -> Result<(Stored, Tier), Miss> {
        let lists = match self.read(tier, key)? {
            Entry::Result(stored) => return Ok((*stored, tier)),
            Entry::Needs(lists) => lists,
        };
        let mut miss = Miss::Absent;
        for digests in lists.iter().filter_map(resolve) {
            match self.read(tier, &key.with(&digests)) {
                Ok(Entry::Result(stored)) => return Ok((*stored, tier)),
                Err(Miss::Damaged) => miss = Miss::Damaged,
                Ok(Entry::Needs(_)) | Err(Miss::Absent) => {}
            }
        }
        Err(miss)
    }

    /// Stores a job's result in one tier. The remote one gets the local one's lists of needs.
    pub(crate) fn store(&self, tier: Tier, key: &Key, stored: &Stored, resolve: Resolve<'_>) {
        if !self.is_enabled() || tier == Tier::Remote && self.remote.is_none() {
            return;
        }
        let (needs, result) = (Needs::of(&stored.compiled), Entry::Result(stored.clone().into()));
        if needs.is_empty() {
            return self.write(tier, key, &result);
        }
        let Some(digests) = resolve(&needs) else { return };
        self.write(tier, &key.with(&digests), &result);
        let mut lists = match self.get(key) {
            Some(Entry::Needs(lists)) => lists,
            _ => Vec::new(),
        };
        lists.retain(|list| *list != needs);
        lists.insert(0, needs);
        lists.truncate(MOST_NEEDS);
        self.write(tier, key, &Entry::Needs(lists));
    }

    /// Waits for uploads, keeps the local cache to its size, and says what went wrong.
    pub(crate) fn close(self) -> Vec<Diagnostic> {
        let remote = self.remote.and_then(Remote::close);
        self.local.and_then(Local::close).into_iter().chain(remote).collect()
    }

    fn read<T: DeserializeOwned>(&self, tier: Tier, key: &Key) -> Result<T, Miss> {
        let bytes = match tier {
            Tier::Local => self.local.as_ref().and_then(|local| local.read(key)),
            Tier::Remote => self.remote.as_ref().and_then(|remote| remote.read(key)),
        };
        let bytes = bytes.ok_or(Miss::Absent)?;
        let (seal, payload) = bytes.split_first_chunk().ok_or(Miss::Damaged)?;
        if *seal != key.seal(payload) {
            return Err(Miss::Damaged);
        }
        rmp_serde::from_slice(payload).map_err(|_| Miss::Damaged)
    }

    fn write(&self, tier: Tier, key: &Key, value: &impl Serialize) {
        let sealed = || {
            let payload = rmp_serde::to_vec_named(value).ok()?;
            Some([&key.seal(&payload), payload.as_slice()].concat())
        };
        match (tier, &self.local, &self.remote) {
            (Tier::Local, Some(local), _) => _ = sealed().map(|bytes| local.write(key, &bytes)),
            (Tier::Remote, _, Some(remote)) => _ = sealed().map(|bytes| remote.write(key, bytes)),
            _ => {}
        }
    }
}
