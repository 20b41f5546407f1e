//! Learns what the kernels in PTX use, which only assembling it tells.
//!
//! The figures stay out of the artifact set, so that its bytes do not depend on an assembler that
//! made none of its images.

use std::collections::BTreeMap;

use gpukernel_build::shared::digest;
use gpukernel_compiler::{Outcome, Tool, ptx_parts};
use gpukernel_model::{Chip, Resources};

use super::Session;
use crate::advice::{Medium, advised};
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::limits::Limits;
use crate::pool::{Batch, Reply, Task, Work};
use crate::shell::Subject;

/// PTX to measure.
pub(crate) struct Ptx<'a> {
    pub(crate) module: &'a str,
    pub(crate) chip: Chip,
    pub(crate) bytes: &'a [u8],
}

/// What each kernel uses, by its symbol.
pub(crate) type Measured = BTreeMap<String, Resources>;

impl Session<'_> {
    /// Measures each of `images`, or shows why it cannot.
    pub(crate) fn measure(&mut self, images: &[Ptx<'_>], limits: Limits) -> Result<Vec<Measured>> {
        // Each part is a task and a cache entry of its own.
        let texts = images.iter().map(|it| ptx_parts(&String::from_utf8_lossy(it.bytes)));
        let texts = Vec::from_iter(texts);
        let parts = images.iter().zip(&texts).flat_map(|(image, texts)| {
            texts.iter().map(|text| Ptx { bytes: text.as_bytes(), ..*image })
        });
        let mut measured = self.measure_each(&Vec::from_iter(parts), limits)?.into_iter();
        Ok(texts.iter().map(|it| measured.by_ref().take(it.len()).flatten().collect()).collect())
    }

    fn measure_each(&mut self, images: &[Ptx<'_>], limits: Limits) -> Result<Vec<Measured>> {
        if images.is_empty() {
            return Ok(Vec::new());
        }
        let ptxas = self.files.tool(Tool::Ptxas);
        self.inputs.extend(ptxas.map(Into::into));
        let assembler = ptxas.and_then(|path| self.files.digest(path).ok()).unwrap_or_default();
        let key = |ptx: &Ptx<'_>| {
            Key::new("measure", &[&assembler, &ptx.chip.to_string(), &digest::of_bytes(ptx.bytes)])
        };
        let cache = &self.files.cache;
        let mut outcomes: Vec<Option<Outcome<Measured>>> =
            images.iter().map(|ptx| cache.get(&key(ptx)).map(Ok)).collect();
        let misses: Vec<_> = (0..images.len()).filter(|&index| outcomes[index].is_none()).collect();
        let work = misses.iter().map(|&index| {
            let Ptx { module, chip, bytes } = images[index];
            let (ptx, toolkit) =
                (String::from_utf8_lossy(bytes).into(), self.files.toolkit.clone());
            Work {
                task: Task::Measure { ptx, chip, toolkit },
                source: None,
                group: index,
                cost: bytes.len() as u64,
                verb: "measuring",
                object: format!("`{module}` for {chip}"),
            }
        });
        let work: Vec<_> = work.collect();
        let batch = Batch { keep_going: true, ..self.batch("Measuring", limits) };
        self.pool.run(work, batch, self.shell, |done, _| {
            let index = misses[done.index];
            outcomes[index] = Some(done.outcome.map(|reply| {
                let Reply::Measured(measured) = reply else {
                    unreachable!("PTX is answered with figures")
                };
                cache.put(&key(&images[index]), &measured);
                measured
            }));
            Vec::new()
        })?;
        let mut shown = Vec::new();
        for (ptx, outcome) in images.iter().zip(outcomes.iter().flatten()) {
            for error in outcome.as_ref().err().into_iter().flatten() {
                if !shown.contains(&error) {
                    let subject = Subject { module: ptx.module, chips: &[ptx.chip] };
                    let why = "budgets and reports need PTX assembled";
                    // Only tools can be in the way, so it does not matter where the settings are.
                    let advised = advised(error.clone().note(why), Medium::Flags, Some(subject));
                    self.shell.diagnostic_of(&advised, Some(subject));
                    shown.push(error);
                }
            }
        }
        outcomes.into_iter().flatten().map(|outcome| outcome.or(Err(Failure::Reported))).collect()
    }
}
