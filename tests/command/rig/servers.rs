//! Real stores for the remote cache, on loopback. Each ends when it is dropped.

use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use support::{Project, repository};

use super::conda::SEAWEEDFS;
use super::eventually;

pub(crate) const USER: &str = "ci-user-name";
pub(crate) const PASSWORD: &str = "hunter2-secret";

pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
    pub(crate) folder: Project,
    /// The files that it makes outside its folder.
    leftovers: Vec<String>,
}

impl Server {
    /// nginx, with the WebDAV folder `/cache` for [`USER`].
    pub(crate) fn webdav() -> Self {
        let (folder, [port]) = (Project::empty(), free_ports());
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path temporary;"))
            .concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{
                 access_log access.log; {temporary}
                 server {{
                     listen 127.0.0.1:{port}; root files; dav_methods PUT; client_max_body_size 0;
                     auth_basic cache; auth_basic_user_file users;
                 }}
             }}"
        );
        folder.write("nginx.conf", config).write("users", format!("{USER}:{{PLAIN}}{PASSWORD}\n"));
        fs::create_dir_all(folder.path("files/cache")).unwrap();
        let mut nginx = Command::new(repository().join("target/test-tools/nginx/usr/sbin/nginx"));
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.root());
        Self::start(nginx, port, folder)
    }

    /// SeaweedFS, with the S3 bucket `kernels` for the key [`USER`].
    pub(crate) fn s3() -> Self {
        const PARTS: [&str; 4] = ["s3", "master", "volume", "filer"];
        let (folder, ports) = (Project::empty(), free_ports::<8>());
        let mut weed = Command::new(SEAWEEDFS.program("weed"));
        let options = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
                       -master.electionTimeout=200ms -master.heartbeatInterval=50ms \
                       -master.volumeSizeLimitMB=8 -volume.max=32 -volume.minFreeSpace=0 \
                       -s3 -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock";
        weed.args(options.split_whitespace()).env("HOME", folder.root());
        // It would wait for more volume servers before making a second volume.
        weed.env("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1");
        weed.env("AWS_ACCESS_KEY_ID", USER).env("AWS_SECRET_ACCESS_KEY", PASSWORD);
        for (part, ports) in PARTS.iter().zip(ports.chunks(2)) {
            weed.arg(format!("-{part}.port={}", ports[0]));
            weed.arg(format!("-{part}.port.grpc={}", ports[1]));
        }
        let mut server = Self::start(weed, ports[0], folder);
        let sockets = PARTS.iter().zip(ports.chunks(2));
        server.leftovers = sockets
            .map(|(part, it)| format!("/tmp/seaweedfs-{part}-grpc-{}.sock", it[1]))
            .collect();

        let mut shell = Command::new(SEAWEEDFS.program("weed"));
        shell.args(["shell", &format!("-master=127.0.0.1:{}.{}", ports[2], ports[3])]);
        shell.current_dir(server.folder.root()).env("HOME", server.folder.root());
        shell.env("TMPDIR", server.folder.root()).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut shell = shell.stderr(Stdio::null()).spawn().unwrap();
        shell.stdin.take().unwrap().write_all(b"s3.bucket.create -name kernels\n").unwrap();
        assert!(shell.wait().unwrap().success());
        server
    }

    fn start(mut command: Command, port: u16, folder: Project) -> Self {
        let log = File::create(folder.path("log")).unwrap();
        command.current_dir(folder.root()).stdout(Stdio::null()).stderr(log);
        let process = command.spawn().expect("the server is missing: run `cargo xtask test`");
        let mut server = Self { process, port, folder, leftovers: Vec::new() };
        eventually("the server to listen", || {
            assert!(server.process.try_wait().unwrap().is_none(), "{}", server.folder.read("log"));
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        self.leftovers.iter().for_each(|path| _ = fs::remove_file(path));
    }
}

/// Different ports that nothing listens on.
fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|listener| listener.local_addr().unwrap().port())
}
