//! What each kernel uses on each chip, and how that differs from a baseline.

mod occupancy;
mod table;

use std::collections::BTreeMap;

use gpukernel_build::shared::set::ArtifactSet;
use gpukernel_model::manifest::Image;
use gpukernel_model::{Chip, Format, Kernel, Resources};
use serde::Serialize;

pub(crate) use self::table::{markdown, terminal};
use crate::failure::Result;
use crate::limits::Limits;
use crate::session::{Ptx, Session};

/// One kernel on one chip. Its fields are those of the JSON message.
#[derive(Debug, Serialize)]
pub(crate) struct Row {
    package: Option<String>,
    module: String,
    kernel: String,
    chip: Chip,
    host: Option<String>,
    /// How it compares, if there is a baseline.
    change: Option<Change>,
    /// Its figures; for a removed kernel, those that it had.
    #[serde(flatten)]
    figures: Figures,
    baseline: Option<Figures>,
    /// Its instructions for tensor cores that the chip computes without any.
    emulated: Vec<String>,
}

/// What a kernel uses. The cpu has no figures of machine code.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Figures {
    registers: Option<u32>,
    scalar_registers: Option<u32>,
    spill_bytes: Option<u32>,
    stack_bytes: Option<u32>,
    shared_bytes: u32,
    param_bytes: u32,
    occupancy_percent: Option<u32>,
    /// The size of block that the occupancy is for.
    occupancy_threads: Option<u32>,
    /// The module's images for this chip, together.
    image_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Added,
    Removed,
    Changed,
    Unchanged,
}

/// The rows of `set`. PTX that has no machine code beside it is assembled for its figures.
pub(crate) fn rows(
    set: &ArtifactSet,
    limits: Limits,
    session: &mut Session<'_>,
) -> Result<Vec<Row>> {
    let same_target = |a: &Image, b: &Image| (a.chip, a.host()) == (b.chip, b.host());
    let targets = set.manifest.modules.iter().flat_map(|module| {
        module.images.chunk_by(same_target).map(move |images| (&*module.name, images))
    });
    let needs_measuring = |images: &[Image]| images.iter().all(|image| image.format == Format::Ptx);
    let unmeasured = targets.clone().filter(|(_, images)| needs_measuring(images));
    let ptx = unmeasured.map(|(module, images)| Ptx {
        module,
        chip: images[0].chip,
        bytes: &set.files[&images[0].path],
    });
    let mut measured = session.measure(&ptx.collect::<Vec<_>>(), limits)?.into_iter();

    let mut rows = Vec::new();
    for (module, images) in targets {
        let by_symbol =
            needs_measuring(images).then(|| measured.next()).flatten().unwrap_or_default();
        let image = images.iter().find(|image| image.format != Format::Ptx).unwrap_or(&images[0]);
        let image_bytes = images.iter().map(|image| set.files[&image.path].len() as u64).sum();
        rows.extend(image.kernels.iter().map(|kernel| {
            let resources = kernel.resources.or_else(|| by_symbol.get(&kernel.symbol).copied());
            Row {
                package: set.manifest.package.clone(),
                module: module.to_owned(),
                kernel: kernel.name.clone(),
                chip: image.chip,
                host: image.host().map(str::to_owned),
                change: None,
                figures: figures(image, kernel, resources, image_bytes),
                baseline: None,
                emulated: kernel.emulated.clone(),
            }
        }));
    }
    rows.sort_by(|a, b| (&a.module, &a.kernel).cmp(&(&b.module, &b.kernel)));
    Ok(rows)
}

fn figures(
    image: &Image,
    kernel: &Kernel,
    resources: Option<Resources>,
    image_bytes: u64,
) -> Figures {
    let threads = occupancy::threads(&kernel.bounds);
    let wave64 = image.options.wave64 == Some(true);
    let occupancy_percent = resources.and_then(|mut used| {
        let dynamic = kernel.bounds.min_dynamic_shared_bytes.unwrap_or(0);
        used.shared_bytes = used.shared_bytes.saturating_add(dynamic);
        occupancy::percent(image.chip, wave64, used, threads)
    });
    Figures {
        registers: resources.map(|it| it.registers),
        scalar_registers: resources.and_then(|it| it.scalar_registers),
        spill_bytes: resources.map(|it| it.spill_bytes),
        stack_bytes: resources.map(|it| it.stack_bytes),
        shared_bytes: resources.map_or(kernel.shared_bytes, |it| it.shared_bytes),
        param_bytes: kernel.param_bytes(),
        occupancy_percent,
        occupancy_threads: occupancy_percent.and(Some(threads)),
        image_bytes,
    }
}

/// Marks each of one package's rows against `baseline`, and adds those that only it has.
pub(crate) fn compare(rows: &mut Vec<Row>, baseline: Vec<Row>) {
    let key = |row: &Row| (row.module.clone(), row.kernel.clone(), row.chip, row.host.clone());
    let mut earlier: BTreeMap<_, _> = baseline.into_iter().map(|row| (key(&row), row)).collect();
    for row in rows.iter_mut() {
        row.baseline = earlier.remove(&key(row)).map(|row| row.figures);
        row.change = Some(match &row.baseline {
            None => Change::Added,
            Some(then) if *then == row.figures => Change::Unchanged,
            Some(_) => Change::Changed,
        });
    }
    rows.extend(earlier.into_values().map(|row| Row { change: Some(Change::Removed), ..row }));
}
