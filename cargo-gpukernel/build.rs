//! Tells the command its own triple, and has the linker stamp it with an identity for cache keys.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").expect("Cargo sets TARGET");
    println!("cargo::rustc-env=HOST_TRIPLE={target}");
    if target.contains("-linux-") {
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    }
}
