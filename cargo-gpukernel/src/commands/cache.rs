//! `cargo gpukernel cache`.

use bytesize::ByteSize;
use gpukernel_build::shared::cannot;
use gpukernel_model::Diagnostic;

use crate::cache::{Local, Remote};
use crate::cli::CacheCommand;
use crate::environment;
use crate::failure::Result;
use crate::shell::{Message, Shell};

pub(super) fn run(command: &CacheCommand, shell: &Shell) -> Result<()> {
    let local = Local::open()?.ok_or_else(|| {
        Diagnostic::error("there is no cache, for want of a home folder")
            .help(format!("set `{}`", environment::CACHE_DIR))
    })?;
    match command {
        CacheCommand::Info => info(&local, shell),
        CacheCommand::Clean => {
            let (entries, bytes) = size(&local);
            local.clean().map_err(cannot("clean", &local.folder))?;
            shell.status("Removed", format_args!("{entries} entries, {}", ByteSize(bytes)));
            Ok(())
        }
    }
}

pub(super) fn info(local: &Local, shell: &Shell) -> Result<()> {
    let (entries, bytes) = size(local);
    let (path, limit) = (local.folder.display().to_string(), local.limit);
    let remote = Remote::open()?.map_or_else(|| "none".to_owned(), |remote| remote.describe());
    shell.print(format_args!("{:<13} {path}", "cache"));
    shell.print(format_args!(
        "{:<13} {entries} entries, {} of {}",
        "cache size",
        ByteSize(bytes),
        ByteSize(limit)
    ));
    shell.print(format_args!("{:<13} {remote}", "remote cache"));
    shell.message(&Message::Cache { path, entries, bytes, limit });
    Ok(())
}

fn size(local: &Local) -> (usize, u64) {
    let usage = local.usage();
    (usage.len(), usage.iter().map(|entry| entry.bytes).sum())
}
