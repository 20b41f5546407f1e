//! What an editor's clangd must be told to read a source as a build does.

use std::path::Path;

use gpukernel_model::{Backend, Diagnostic};

use super::headers::Ours;
use super::{Needs, Platform, Side, arguments};
use crate::front::Request;
use crate::program::Form;
use crate::{Job, Language, Outcome, Source, Tool};

/// The arguments for `source`, from the job's root. Our own headers are written to `folder`.
///
/// A build adds headers as a source turns out to need them. An editor gets all from the start.
pub fn clangd_arguments(source: &Source, job: &Job, folder: &Path) -> Outcome<Vec<String>> {
    let has = |tool| job.toolkit.get(tool).is_some();
    let platform = match (source.language, job.target.chip().backend()) {
        (Language::Cuda, Backend::Nvvm) if has(Tool::CudaHeaders) => Platform::Cuda,
        (Language::Hip, Backend::Rocdl) if has(Tool::HipHeaders) => Platform::Hip,
        _ => Platform::Core,
    };
    let is_core_of_cuda = (platform, source.language) == (Platform::Core, Language::Cuda);
    let needs = Needs {
        implicit: true,
        libraries: is_core_of_cuda && has(Tool::CudaHeaders),
        nvptx: is_core_of_cuda && job.target.chip().backend() == Backend::Rocdl,
    };
    let vendor = platform.tool(needs).and_then(|it| job.toolkit.header_folder(it));
    let (language, side) = (source.language, Side::Device);
    let request = Request { source, job, form: &Form::default(), member: None };
    let mut all = arguments::of(&request, platform, side, needs, vendor);
    let folder = folder.join(format!("{language:?}-{platform:?}").to_lowercase());
    let ours = Ours { language, platform, side, needs, vendor }.provide(&folder, false);
    all.extend(ours.map_err(|cause| {
        Diagnostic::error(format!("cannot write to `{}`: {cause}", folder.display()))
    })?);
    all.extend(job.target.options().clang_args.iter().cloned());
    Ok(all)
}
