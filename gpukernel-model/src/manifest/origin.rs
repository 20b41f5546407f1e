//! What a set was made from: enough to tell, without the compiler, whether it is stale.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::File;

/// The settings and files that a set was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// `[package.metadata.gpukernel]`.
    pub settings: Value,
    /// `[workspace.metadata.gpukernel]`. Cargo drops it on publishing, and this copy stands in.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub workspace_settings: Value,
    /// The package's path from its workspace, unless both are in one folder.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub member: String,
    /// The extensions that made a file a source. A later release may know more, and must not take
    /// those files for new ones.
    pub extensions: Vec<String>,
    /// Every source, library and header that was read, by its path from the package. The digest of
    /// a text file leaves out its byte-order mark and the CR of each CRLF.
    pub inputs: Vec<File>,
    /// The paths that had no file, and where one could change what a source includes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
}
