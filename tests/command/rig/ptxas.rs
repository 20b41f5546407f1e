//! A CUDA toolkit whose `ptxas` misbehaves on request.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use support::{Project, Run, vendor_tool};

/// Settings under which every job runs `ptxas`.
pub(crate) const CUBINS: &str = "targets = ['sm_80']\nformats = ['cubin']";

/// Makes a root for `CUDA_HOME`, whose `ptxas` runs `commands` and then the real one. They find
/// the project's folder in `$PROJECT`.
pub(crate) fn toolkit(project: &Project, commands: &str) -> PathBuf {
    let (root, real) = (project.root().display(), vendor_tool("ptxas"));
    let script =
        format!("#!/bin/sh\nPROJECT='{root}'\n{commands}\nexec '{}' \"$@\"\n", real.display());
    // A file that this process had open for writing could be busy, in another test's fork.
    project.write("cuda/ptxas.sh", script);
    Command::new("install")
        .args(["-D", "cuda/ptxas.sh", "cuda/bin/ptxas"])
        .current_dir(project.root())
        .succeeds();
    let libdevice = project.path("cuda/nvvm/libdevice/libdevice.10.bc");
    if !libdevice.exists() {
        fs::create_dir_all(libdevice.parent().unwrap()).unwrap();
        symlink(vendor_tool("libdevice"), libdevice).unwrap();
    }
    project.path("cuda")
}

/// A toolkit whose `ptxas` leaves the file `overlap` if two ever run at once.
pub(crate) fn watching_for_overlap(project: &Project) -> PathBuf {
    let commands = r#"mkdir "$PROJECT/busy" || touch "$PROJECT/overlap"
                      sleep 0.1; rmdir "$PROJECT/busy"; touch "$PROJECT/ran""#;
    toolkit(project, commands)
}
