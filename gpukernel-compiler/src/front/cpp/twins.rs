//! Spares a chip its own translation, if its source is that of the chip before once preprocessed.

use std::time::Duration;

use gpukernel_model::{Chip, Specialization, Target};
use sha2::{Digest, Sha256};

use super::clang::Translation;
use super::dialect::Repairs;
use super::invocation::Invocation;
use super::{Platform, Side};
use crate::front::Request;
use crate::{Job, Source};

/// About how long it takes to preprocess CUDA's headers twice. With those precompiled, a small
/// source is translated sooner.
const TO_COMPARE: Duration = Duration::from_millis(400);

/// A translation, and all that it was made of.
pub(super) struct Twin {
    source: Source,
    job: Job,
    member: Option<u32>,
    platform: Platform,
    repairs: Repairs,
    translation: Translation,
    /// The digest of its preprocessed source, once another chip has asked.
    digest: Option<[u8; 32]>,
}

impl Twin {
    pub(super) fn of(
        &Invocation { request, platform, side, .. }: &Invocation<'_>,
        repairs: Repairs,
        translation: &Translation,
        took: Duration,
    ) -> Option<Self> {
        let is_worth_it = platform != Platform::Cuda || took > TO_COMPARE;
        (side == Side::Device && is_worth_it).then(|| Self {
            source: request.source.clone(),
            job: request.job.clone(),
            member: request.member,
            platform,
            repairs,
            translation: translation.clone(),
            digest: None,
        })
    }

    /// The translation, if `other` would give the same.
    pub(super) fn serve(&mut self, other: &Invocation<'_>) -> Option<Translation> {
        let Request { source, job, member, .. } = *other.request;
        let is_alike = (other.platform, other.side, member)
            == (self.platform, Side::Device, self.member)
            && (source, &job.root) == (&self.source, &self.job.root)
            && is_kin(&self.job.target, &job.target);
        is_alike.then_some(())?;
        if self.digest.is_none() {
            let request = Request { job: &self.job, ..*other.request };
            let own = Invocation::new(&request, self.platform, Side::Device).ok()?;
            self.digest = Some(self.preprocess(&own)?.0);
        }
        let (digest, Translation { headers, .. }) = self.preprocess(other)?;
        (Some(digest) == self.digest).then(|| Translation { headers, ..self.translation.clone() })
    }

    fn preprocess(&self, invocation: &Invocation<'_>) -> Option<([u8; 32], Translation)> {
        let ran = invocation.run(&self.repairs, None, &["-E"]).ok()?;
        let scratch = ran.run.scratch.path().to_string_lossy().into_owned();
        let translation = invocation.conclude(ran, self.repairs.needs).ok()?.ok()?;
        // Its lines count too, for the errors and the line tables. Latin-1 loses no byte.
        let text = String::from_iter(translation.bitcode.iter().map(|&it| char::from(it)));
        // AMD's chips are in no order by their builtins, so clang must check those for each.
        (!text.contains("__builtin_amdgcn_")).then_some(())?;
        Some((Sha256::digest(text.replace(&scratch, "")).into(), translation))
    }
}

/// Whether clang makes the same of the same text for both, but for the chip's name, which the back
/// end drops. It does not across NVIDIA's generations, which have attributes of their own. And the
/// second must have every builtin of the first.
fn is_kin(first: &Target, second: &Target) -> bool {
    let are_akin = match (first.chip(), second.chip()) {
        (Chip::Nvidia(a), Chip::Nvidia(b)) => {
            a.specialization() == Specialization::Portable
                && a.number() <= b.number()
                && a.number() / 10 == b.number() / 10
        }
        (Chip::Amd(_), Chip::Amd(_)) => first.subgroup_size() == second.subgroup_size(),
        (Chip::Cpu, Chip::Cpu) => true,
        (Chip::Nvidia(_) | Chip::Amd(_) | Chip::Cpu, _) => false,
    };
    are_akin && first.options() == second.options()
}
