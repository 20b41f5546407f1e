//! Tests of the command and the build script, as their users meet them.

mod rig;

mod build_script;
mod cache;
mod diagnostics;
mod docs;
mod editors;
mod faults;
mod init;
mod jobs;
mod layers;
mod limits;
mod ordinary;
mod packages;
mod pipeline;
mod prebuilt;
mod remote_cache;
mod report;
mod vendor_files;
