//! What `GPUKERNEL_REMOTE_CACHE` names, and the credentials that go with it.

use std::env;
use std::path::{self, PathBuf};
use std::time::Duration;

use gpukernel_build::shared::Fallible;
use gpukernel_model::Diagnostic;
use ini::Ini;
use opendal::services::{Fs, S3, Webdav};
use opendal::{ErrorKind, HttpTransporter, Operator};
use opendal_http_transport_reqwest::ReqwestTransport;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::bounded::Bounded;
use crate::{environment, network};

const VARIABLE: &str = "GPUKERNEL_REMOTE_CACHE";

/// The codes with which S3 turns away the caller, whatever was asked for.
const BAD_CREDENTIALS: [&str; 7] = [
    "AccountProblem",
    "AllAccessDisabled",
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidToken",
    "RequestTimeTooSkewed",
    "SignatureDoesNotMatch",
];

/// A store. It has no `Debug`, so that no credential can reach a message by accident.
pub(super) enum Address {
    Folder(PathBuf),
    Webdav { endpoint: String, root: String, user: Option<String>, password: Option<String> },
    S3(Bucket),
}

#[derive(Default)]
pub(super) struct Bucket {
    name: String,
    prefix: String,
    region: Option<String>,
    endpoint: Option<String>,
    is_anonymous: bool,
    /// Whether credentials may come from the cloud's instance-metadata service.
    asks_instance: bool,
}

impl Address {
    pub(super) fn from_environment() -> Fallible<Option<Self>> {
        let Some(text) = environment::text(VARIABLE) else { return Ok(None) };
        Self::parse(&text).map(Some).map_err(|why| {
            Diagnostic::error(format!("cannot use `{VARIABLE}`: {why}"))
                .help("write `s3://BUCKET/PREFIX`, `https://HOST/FOLDER` or the path of a folder")
                .into()
        })
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        if !text.contains("://") {
            // A folder of that name would show the password to anyone who lists its parent.
            if text.split_once('@').is_some_and(|(before, _)| before.contains(':')) {
                return Err("it has a password, but no scheme");
            }
            return path::absolute(text).map(Self::Folder).map_err(|_| "it is no path");
        }
        let url = Url::parse(text).map_err(|_| "it is no URL")?;
        if url.scheme() != "file" && url[Position::BeforePath..].contains('@') {
            return Err("special characters in its password must be percent-encoded");
        }
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        match url.scheme() {
            "file" => url.to_file_path().map(Self::Folder).map_err(|()| "it is no local path"),
            "http" | "https" => Ok(Self::Webdav {
                endpoint: url.origin().ascii_serialization(),
                root: decode(url.path()),
                user: Some(decode(url.username())).filter(|user| !user.is_empty()),
                password: url.password().map(decode),
            }),
            "s3" if !url.username().is_empty() => {
                Err("S3 takes its keys from `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`")
            }
            "s3" => {
                let name = url.host_str().ok_or("it names no bucket")?.to_owned();
                let mut bucket = Bucket { name, prefix: decode(url.path()), ..Bucket::default() };
                for (key, value) in url.query_pairs() {
                    let switch = || value.parse().map_err(|_| "a switch is `true` or `false`");
                    match &*key {
                        "region" => bucket.region = Some(value.into()),
                        "endpoint" => bucket.endpoint = Some(value.into()),
                        "anonymous" => bucket.is_anonymous = switch()?,
                        "instance-metadata" => bucket.asks_instance = switch()?,
                        _ => {
                            return Err("its parameters can be `region`, `endpoint`, `anonymous` \
                                        and `instance-metadata`");
                        }
                    }
                }
                Ok(Self::S3(bucket))
            }
            _ => Err("its scheme is not `s3`, `https`, `http` or `file`"),
        }
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Folder(_) => "a shared folder",
            Self::Webdav { .. } => "a WebDAV server",
            Self::S3(_) => "an S3 bucket",
        }
    }

    /// What to try after a request has failed.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::Folder(_) => "check the folder that `GPUKERNEL_REMOTE_CACHE` names",
            Self::Webdav { .. } => {
                "check `GPUKERNEL_REMOTE_CACHE`, the credentials, and that the folder exists"
            }
            Self::S3(_) => {
                "check `GPUKERNEL_REMOTE_CACHE`, the region, and that AWS credentials are set"
            }
        }
    }

    /// Whether a failed read says only that the entry is not there.
    pub(super) fn means_a_miss(&self, error: &opendal::Error) -> bool {
        match (self, error.kind()) {
            (_, ErrorKind::NotFound) => true,
            // S3 does not tell a caller who may not list the bucket which keys are missing.
            (Self::S3(_), ErrorKind::PermissionDenied) => {
                !BAD_CREDENTIALS.iter().any(|code| error.message().contains(code))
            }
            _ => false,
        }
    }

    /// Connects. For a folder this touches the file system, and may block.
    pub(super) fn operator(
        &self,
        is_writable: bool,
        timeout: Duration,
    ) -> opendal::Result<Operator> {
        if !matches!(self, Self::Folder(_)) {
            // Each request has a limit of its own, which must be the one that runs out first.
            let client = network::client(timeout * 2).map_err(|cause| {
                opendal::Error::new(ErrorKind::ConfigInvalid, "no HTTP client").set_source(cause)
            })?;
            HttpTransporter::install_default(Bounded(ReqwestTransport::new(client)));
        }
        match self {
            // The service would make it.
            Self::Folder(folder) if !is_writable && !folder.is_dir() => {
                Err(opendal::Error::new(ErrorKind::NotFound, "no folder"))
            }
            Self::Folder(folder) => {
                let mut service = Fs::default().root(&folder.to_string_lossy());
                if is_writable {
                    service = service.atomic_write_dir(&folder.join("partial").to_string_lossy());
                }
                Operator::new(service)
            }
            Self::Webdav { endpoint, root, user, password } => {
                let given = |own: &Option<String>, suffix| {
                    own.clone()
                        .or_else(|| environment::text(&format!("{VARIABLE}_{suffix}")))
                        .unwrap_or_default()
                };
                // Entries lie side by side, so a server need know only GET and PUT.
                let service =
                    Webdav::default().endpoint(endpoint).root(root).disable_create_dir(true);
                let service =
                    service.username(&given(user, "USER")).password(&given(password, "PASSWORD"));
                Operator::new(service.token(&given(&None, "TOKEN")))
            }
            Self::S3(bucket) => Operator::new(bucket.service()),
        }
    }
}

impl Bucket {
    fn service(&self) -> S3 {
        let of_environment =
            ["AWS_REGION", "AWS_DEFAULT_REGION"].into_iter().find_map(environment::text);
        let region = self
            .region
            .clone()
            .or(of_environment)
            .or_else(region_of_profile)
            .unwrap_or_else(|| "us-east-1".into());
        let mut service = S3::default().bucket(&self.name).root(&self.prefix).region(&region);
        if let Some(endpoint) = &self.endpoint {
            service = service.endpoint(endpoint);
        }
        if self.is_anonymous {
            service = service.skip_signature();
        }
        if self.asks_instance { service } else { service.disable_ec2_metadata() }
    }
}

/// The region in the configuration of AWS's own tools.
fn region_of_profile() -> Option<String> {
    let usual = || Some(env::home_dir()?.join(".aws/config"));
    let config =
        Ini::load_from_file_noescape(environment::path("AWS_CONFIG_FILE").or_else(usual)?).ok()?;
    let profile = environment::text("AWS_PROFILE").unwrap_or_else(|| "default".to_owned());
    let sections = [format!("profile {profile}"), profile];
    let region = sections.into_iter().find_map(|name| config.get_from(Some(name), "region"))?;
    // A comment may follow it.
    region.split_whitespace().next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bucket(text: &str) -> Bucket {
        let Ok(Address::S3(bucket)) = Address::parse(text) else { panic!("{text} is no bucket") };
        bucket
    }

    #[test]
    fn instance_metadata_is_off_unless_asked_for() {
        assert!(!bucket("s3://kernels/ci?region=eu-west-1").asks_instance);
        assert!(bucket("s3://kernels?instance-metadata=true").asks_instance);
    }

    #[test]
    fn credentials_are_kept_out_of_the_endpoint() {
        let Ok(Address::Webdav { endpoint, root, user, password }) =
            Address::parse("https://ci:p%40ss@cache.example:8443/a%20b")
        else {
            panic!("no WebDAV address");
        };
        assert_eq!([endpoint, root], ["https://cache.example:8443", "/a b"]);
        assert_eq!([user.unwrap(), password.unwrap()], ["ci", "p@ss"]);
    }

    #[test]
    fn a_password_that_would_pass_for_a_host_is_refused() {
        assert!(Address::parse("https://ci:12/34@cache.example/").is_err());
        assert!(Address::parse("ci:secret@cache.example/a").is_err());
        assert!(Address::parse("s3://key:secret@kernels").is_err());
    }
}
