//! What each job of a package was last built from, and how long that took. No result depends on
//! it: it explains misses, and puts long jobs first.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cache, Ingredients, Key, Needs};
use crate::job_id::JobId;

/// The last build of one job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) ingredients: Ingredients,
    pub(crate) needs: Needs,
    /// The digests of what `needs` names.
    pub(crate) needed: Ingredients,
    /// How long it took, when it was last compiled here.
    pub(crate) micros: Option<u64>,
}

/// The records of one folder's jobs.
pub(crate) struct History {
    key: Key,
    records: BTreeMap<JobId, Record>,
    has_changed: bool,
}

impl History {
    pub(crate) fn load(cache: &Cache, root: &Path) -> Self {
        let key = Key::lasting("history", root.as_os_str().as_encoded_bytes());
        Self { key, records: cache.get(&key).unwrap_or_default(), has_changed: false }
    }

    pub(crate) fn get(&self, job: &JobId) -> Option<&Record> {
        self.records.get(job)
    }

    pub(crate) fn note(&mut self, job: &JobId, mut record: Record) {
        record.micros = record.micros.or_else(|| self.get(job)?.micros);
        self.has_changed |= self.get(job) != Some(&record);
        self.records.insert(job.clone(), record);
    }

    pub(crate) fn save(self, cache: &Cache) {
        if self.has_changed {
            cache.put(&self.key, &self.records);
        }
    }
}
