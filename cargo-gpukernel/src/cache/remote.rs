//! The cache that machines share. After its first failure, or once it has taken too long, it is
//! left alone for the rest of the command.
//!
//! Its address, and a server's answers, can hold credentials. No message repeats either.

mod address;
mod bounded;

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use gpukernel_build::shared::Fallible;
use gpukernel_model::Diagnostic;
use opendal::layers::RetryLayer;
use opendal::{ErrorKind, Operator};
use tokio::runtime::{self, Runtime};
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::{self, JoinSet};
use tokio::time;

use self::address::Address;
use super::{Key, LANES};
use crate::{environment, network};

const MODE_VARIABLE: &str = "GPUKERNEL_REMOTE_CACHE_MODE";
const TIMEOUT_VARIABLE: &str = "GPUKERNEL_REMOTE_CACHE_TIMEOUT";
const DEFAULT_TIMEOUT_SECONDS: u16 = 10;

/// How many times one request's time a package's look-ups may take together, as may the uploads
/// that are left at the end.
const PATIENCE: u32 = 3;

/// How often a request is sent again, and the pause before the first time. Busy stores turn some
/// away, and expect that.
const RETRIES: usize = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(50);

pub(crate) struct Remote {
    runtime: Runtime,
    store: Arc<Store>,
    uploads: Mutex<JoinSet<()>>,
    /// When the look-ups under way must end.
    deadline: Mutex<Instant>,
}

struct Store {
    address: Address,
    is_writable: bool,
    timeout: Duration,
    operator: OnceCell<Operator>,
    upload_lanes: Semaphore,
    failure: OnceLock<Diagnostic>,
}

impl Remote {
    /// The cache that the environment names, if any. Nothing is sent yet.
    pub(crate) fn open() -> Fallible<Option<Self>> {
        let Some(address) = Address::from_environment()? else { return Ok(None) };
        let is_writable = match environment::text(MODE_VARIABLE).as_deref() {
            None | Some("read-write") => true,
            Some("read-only") => false,
            Some(other) => {
                let error = Diagnostic::error(format!("`{MODE_VARIABLE}` cannot be `{other}`"));
                return Err(error.help("use `read-write` or `read-only`").into());
            }
        };
        let seconds = environment::parsed(TIMEOUT_VARIABLE)?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let store = Store {
            address,
            is_writable,
            timeout: Duration::from_secs(seconds.into()),
            operator: OnceCell::new(),
            upload_lanes: Semaphore::new(LANES),
            failure: OnceLock::new(),
        };
        Ok(Some(Self {
            runtime: runtime
                .map_err(|cause| Diagnostic::error(format!("cannot start a thread: {cause}")))?,
            store: store.into(),
            uploads: Mutex::default(),
            deadline: Instant::now().into(),
        }))
    }

    /// What it is, without saying where.
    pub(crate) fn describe(&self) -> String {
        let mode = if self.store.is_writable { "read-write" } else { "read-only" };
        format!("{}, {mode}", self.store.address.kind())
    }

    /// Starts the clock for a round of look-ups.
    pub(super) fn start_waiting(&self) {
        *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) =
            Instant::now() + self.store.timeout * PATIENCE;
    }

    pub(super) fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let deadline = *self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
        let limit = self.store.timeout.min(deadline.saturating_duration_since(Instant::now()));
        self.runtime.block_on(self.store.attempt("read", limit, async {
            let (operator, name) = (self.store.operator().await?, key.to_string());
            let read = async {
                if let Address::Folder(_) = self.store.address {
                    bounded::check(operator.stat(&name).await?.content_length())?;
                }
                operator.read(&name).await
            };
            match read.await {
                Err(error) if self.store.address.means_a_miss(&error) => Ok(None),
                outcome => outcome.map(|buffer| Some(buffer.to_vec())),
            }
        }))?
    }

    /// Starts an upload, which goes on beside the build.
    pub(super) fn write(&self, key: &Key, bytes: Vec<u8>) {
        if !self.store.is_writable || bounded::check(bytes.len() as u64).is_err() {
            return;
        }
        let (store, name) = (Arc::clone(&self.store), key.to_string());
        let upload = async move {
            let _lane = store.upload_lanes.acquire().await;
            let write = async { store.operator().await?.write(&name, bytes).await };
            store.attempt("write to", store.timeout, write).await;
        };
        let mut uploads = self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
        uploads.spawn_on(upload, self.runtime.handle());
    }

    /// Waits for the uploads, and gives the one warning, if there is one.
    pub(super) fn close(self) -> Option<Diagnostic> {
        let Self { runtime, store, uploads, .. } = self;
        let mut uploads = uploads.into_inner().unwrap_or_else(PoisonError::into_inner);
        runtime.block_on(store.attempt("write to", store.timeout * PATIENCE, async {
            while uploads.join_next().await.is_some() {}
            Ok(())
        }));
        // A thread that is stuck in a dead network folder must not hold up the exit.
        runtime.shutdown_background();
        store.failure.get().cloned()
    }
}

impl Store {
    async fn operator(self: &Arc<Self>) -> opendal::Result<&Operator> {
        let store = Arc::clone(self);
        let retry =
            RetryLayer::new().with_max_times(RETRIES).with_min_delay(FIRST_PAUSE).with_factor(5.0);
        let connect =
            move || Ok(store.address.operator(store.is_writable, store.timeout)?.layer(retry));
        let unexpected = |_| opendal::Error::new(ErrorKind::Unexpected, "cannot connect");
        self.operator
            .get_or_try_init(|| async { task::spawn_blocking(connect).await.map_err(unexpected)? })
            .await
    }

    /// Runs `request` for at most `limit`, unless the store has failed before.
    async fn attempt<T>(
        &self,
        verb: &str,
        limit: Duration,
        request: impl Future<Output = opendal::Result<T>>,
    ) -> Option<T> {
        if self.failure.get().is_some() {
            return None;
        }
        let slow = format!("if it is only slow, raise `{TIMEOUT_VARIABLE}`");
        let (why, help) = match time::timeout(limit, request).await {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(error)) if error.kind() == ErrorKind::PermissionDenied => (
                "permission was denied".to_owned(),
                format!(
                    "check the credentials; if they may only read, set `{MODE_VARIABLE}=read-only`"
                ),
            ),
            Ok(Err(error)) => (reason(&error), self.address.advice().to_owned()),
            Err(_) => ("it did not answer in time".to_owned(), slow),
        };
        let warning = Diagnostic::warning(format!("cannot {verb} the remote cache: {why}"));
        _ = self.failure.set(warning.note("the build went on without it").help(help));
        None
    }
}

/// Why a request failed, in words that are the system's or ours, never the server's.
fn reason(error: &opendal::Error) -> String {
    let of_system =
        network::causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).last();
    match (of_system, error.kind()) {
        (Some(cause), _) => cause.to_string(),
        (None, ErrorKind::NotFound) => "the bucket or folder does not exist".to_owned(),
        (None, ErrorKind::Unexpected) => "the request failed or was refused".to_owned(),
        (None, kind) => format!("the request failed ({kind})"),
    }
}
