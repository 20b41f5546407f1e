//! Holds kernels to `max-registers`, `max-spill-bytes` and `max-shared-bytes`.

use gpukernel_model::{Diagnostic, Format, Kernel, Resources};

use super::jobs::{Built, PlannedJob};
use super::{Ptx, Session};
use crate::failure::Result;
use crate::project::Project;
use crate::settings::Budget;

impl Session<'_> {
    /// An error for each budget that a kernel is over.
    pub(super) fn check_budgets(
        &mut self,
        project: &Project,
        built: &[Built<'_>],
    ) -> Result<Vec<Diagnostic>> {
        let unmeasured: Vec<_> = built.iter().map(ptx_to_measure).collect();
        let is_measured: Vec<_> = unmeasured.iter().map(Option::is_some).collect();
        let images: Vec<_> = unmeasured.into_iter().flatten().collect();
        let mut measured = self.measure(&images, project.settings.limits)?.into_iter();

        let mut errors = Vec::new();
        for ((job, compiled), is_measured) in built.iter().zip(is_measured) {
            let figures = is_measured.then(|| measured.next()).flatten().unwrap_or_default();
            for kernel in &compiled.kernels {
                let resources = kernel.resources.or_else(|| figures.get(&kernel.symbol).copied());
                let budgets = job.planned.layer.budgets.iter();
                errors
                    .extend(budgets.filter_map(|(&budget, &most)| {
                        check(job, kernel, resources, budget, most)
                    }));
            }
        }
        Ok(errors)
    }
}

/// A job's PTX, if it has a budget that nothing else can be checked against.
fn ptx_to_measure<'a>((job, compiled): &'a Built<'_>) -> Option<Ptx<'a>> {
    let is_needed = job.planned.layer.budgets.keys().any(|&budget| budget != Budget::SharedBytes)
        && compiled.kernels.iter().any(|kernel| kernel.resources.is_none());
    let image = compiled.images.iter().find(|image| is_needed && image.format == Format::Ptx)?;
    Some(Ptx { module: &job.found.info.name, chip: job.chip(), bytes: &image.bytes })
}

fn check(
    job: &PlannedJob<'_>,
    kernel: &Kernel,
    resources: Option<Resources>,
    budget: Budget,
    most: u32,
) -> Option<Diagnostic> {
    let (used, unit) = match budget {
        Budget::Registers => (resources.map(|it| it.registers), "registers"),
        Budget::SpillBytes => (resources.map(|it| it.spill_bytes), "bytes of spills"),
        Budget::SharedBytes => (
            Some(resources.map_or(kernel.shared_bytes, |it| it.shared_bytes)),
            "bytes of shared memory",
        ),
    };
    let (name, module, chip, key) = (&kernel.name, &job.found.info.name, job.chip(), budget.key());
    let message = match used {
        Some(used) if used <= most => return None,
        Some(used) => {
            format!("the kernel `{name}` uses {used} {unit} on {chip}, and `{key}` is {most}")
        }
        None => format!("cannot tell how many {unit} the kernel `{name}` uses on {chip}"),
    };
    let error = Diagnostic::error(message).at(job.planned.layer.places.get(key).cloned());
    let error = error.label(job.found.location.clone(), format!("it is in the module `{module}`"));
    Some(error.help("make the kernel use less, or raise the budget; `cargo gpukernel report` shows every kernel"))
}
