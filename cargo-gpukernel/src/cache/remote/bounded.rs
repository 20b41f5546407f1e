//! A limit on the size of what a store may answer, its error pages included.

use std::io;

use bytesize::ByteSize;
use futures_util::StreamExt;
use http::{Request, Response};
use opendal::{Buffer, Error, ErrorKind, HttpBody, HttpTransport, Result};

/// Far more than the images of any one job.
const LARGEST: ByteSize = ByteSize::mib(256);

/// Refuses an entry of `size` bytes, if it is too large.
pub(super) fn check(size: u64) -> Result<()> {
    if size <= LARGEST.as_u64() {
        return Ok(());
    }
    let cause = io::Error::other(format!("its answer is larger than {LARGEST}"));
    Err(Error::new(ErrorKind::Unexpected, "too large").set_source(cause))
}

/// A transport that stops reading an answer once it is too large.
pub(super) struct Bounded<T>(pub(super) T);

impl<T: HttpTransport> HttpTransport for Bounded<T> {
    async fn fetch(&self, request: Request<Buffer>) -> Result<Response<HttpBody>> {
        let mut size = 0;
        let count = move |chunk: Result<Buffer>| {
            size += chunk.as_ref().map_or(0, Buffer::len) as u64;
            check(size).and(chunk)
        };
        let response = self.0.fetch(request).await?;
        Ok(response.map(|body| body.map_inner(|chunks| Box::new(chunks.map(count)))))
    }
}
