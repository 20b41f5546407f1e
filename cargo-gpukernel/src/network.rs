//! The one HTTP client, for `sdk install` and the remote cache. Nothing else uses the network.

use std::error::Error;
use std::time::Duration;

/// A client that gives up on a server that is silent for `patience`.
pub(crate) fn client(patience: Duration) -> reqwest::Result<reqwest::Client> {
    // This fails only if it has been done before.
    #[allow(
        deprecated,
        reason = "the other provider, aws-lc, adds minutes to every build from source"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("cargo-gpukernel/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(patience)
        .read_timeout(patience)
        .build()
}

/// `error` and its causes, the deepest last.
pub(crate) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}
