//! Environment variables, and the folders that they can move.

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::str::FromStr;
use std::{env, fmt};

use etcetera::BaseStrategy;
use gpukernel_build::shared::{Fallible, cannot};
use gpukernel_model::Diagnostic;

pub(crate) const CACHE_DIR: &str = "GPUKERNEL_CACHE_DIR";
pub(crate) const CHECKS: &str = "GPUKERNEL_CHECKS";
pub(crate) const SDK_DIR: &str = "GPUKERNEL_SDK_DIR";

/// A variable's value. An empty one counts as unset, as CI systems pass unset secrets so.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable's value as text.
pub(crate) fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

/// A variable's value, parsed. An error repeats the value, so this is not for secrets.
pub(crate) fn parsed<T: FromStr<Err: fmt::Display>>(name: &str) -> Fallible<Option<T>> {
    let Some(value) = text(name) else { return Ok(None) };
    let bad = |cause| Diagnostic::error(format!("`{name}` cannot be `{value}`: {cause}")).into();
    value.parse().map(Some).map_err(bad)
}

/// The path in a variable, made absolute.
pub(crate) fn path(name: &str) -> Option<PathBuf> {
    path::absolute(variable(name)?).ok()
}

/// The user's cache, unless the user has no home.
pub(crate) fn cache_dir() -> Option<PathBuf> {
    path(CACHE_DIR)
        .or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("gpukernel")))
}

/// Where `sdk install` puts vendor files, unless the user has no home.
pub(crate) fn sdk_dir() -> Option<PathBuf> {
    path(SDK_DIR)
        .or_else(|| Some(etcetera::choose_base_strategy().ok()?.data_dir().join("gpukernel/sdk")))
}

/// The Cargo that started this command, or else the one on `PATH`.
pub(crate) fn cargo() -> PathBuf {
    variable("CARGO").unwrap_or_else(|| "cargo".into()).into()
}

pub(crate) fn current_dir() -> Fallible<PathBuf> {
    env::current_dir().map_err(cannot("find", ".".as_ref()))
}
