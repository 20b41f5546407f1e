//! Shares of the jobs, for the machines of a CI matrix.

use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::job_id::JobId;

/// The Kth of N shares. A job's share depends on its identity alone, so adding or editing a module
/// moves no other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Partition {
    share: u64,
    shares: u64,
}

impl Partition {
    pub(super) fn holds(self, job: &JobId) -> bool {
        let digest = Sha256::digest(serde_json::json!(job).to_string());
        let number = digest.iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte));
        number % self.shares + 1 == self.share
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        let (share, shares) = numbers.ok_or("write it like `2/4`")?;
        (1..=shares)
            .contains(&share)
            .then_some(Self { share, shares })
            .ok_or("K counts from 1 to N")
    }
}
